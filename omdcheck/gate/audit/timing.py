"""Where a log starts, and when each loss reached the learner. Late, batched and lost losses become `Trace.arrival`.

A log can leave this open in a few ways, such as the order of a loss and a draw at equal times. So there is a short list
of candidates, and the log is right if it follows its law under one of them.
"""

from dataclasses import replace

import numpy as np

from omdcheck.catalog.laws.interval import exactly
from omdcheck.catalog.laws.trace import NEVER, Indices
from omdcheck.gate.audit.estimate import conforms
from omdcheck.gate.audit.log import BanditLog
from omdcheck.gate.audit.run import LoggedRun, LossTiming
from omdcheck.gate.diagnosis import ENOUGH, WINDOW
from omdcheck.loading import UsageError

LOSSES_FIRST = "losses first"
DRAWS_FIRST = "draws first"
_DELAYS_TRUSTED = 2
"""A loss from before the log may have taken longer than any within it. It is allowed this many times as long."""
_ANY_LATER_ROUND = 2
"""With a fixed rate, any round after the first is like any other."""


def candidates(run: LoggedRun) -> list[LoggedRun]:
    """The run under each timing that its log allows, the likeliest first."""
    run = replace(run, first_round=1, timing=LossTiming())
    log, kind, batch = run.log, run.settings.kind, run.settings.batch or 1
    first_round = _first_round(run) if kind else run.settings.first_round or 1
    # The first row that starts a batch. Where the round is not known, the first change of distribution shows it.
    batch_start = (1 - first_round if first_round else int(next(iter(log.changes()), 0))) % batch

    timings = _at_equal_times(log, batch, batch_start)
    if kind and kind.schedule:
        timings = [
            replace(timing, counts_draws=counts_draws)
            for timing in timings
            for counts_draws in ([None] if timing.arrival is None else [False, True])
        ]
    if first_round != 1:
        # The state is read off the first row that has taken in every earlier loss. For row 0 the judge does that.
        settled_rows = sorted({batch_start, _past_earlier_losses(log, batch, batch_start)})
        trusted = [min(row + 1, len(log) - 1) if row else 0 for row in settled_rows]
        timings = [replace(timing, trusted=rows) for rows in trusted for timing in timings]
    if kind and kind.law.why_not_late:
        timings = [timing for timing in timings if timing.arrival is None]
        if not timings:
            raise UsageError(
                f"some {log.feedback_name} are late or lost, which {kind.name} cannot be checked for. "
                f"{kind.law.why_not_late} To compare the log with your own code, give --as bandit --against SOURCE."
            )
    return [replace(run, first_round=first_round or _ANY_LATER_ROUND, timing=timing) for timing in timings]


def _first_round(run: LoggedRun) -> int | None:
    """None for a log that starts in mid-run, at a round that is not known and does not matter."""
    stated = run.settings.first_round
    starts_uniform = replace(run, log=run.log[:1]).rows_conforming() == 1
    if stated == 1 or (stated is None and starts_uniform):
        return 1
    if run.log.is_full and (stated or not run.kind.schedule):
        return stated
    if stated is None and is_recorded_after_update(run, 0):
        return 1
    remedy = "the rate depends on the round. Give its number with --first-round N."
    if not run.log.is_full:
        remedy = (
            "propensities alone do not show a learner's state in mid-run. If the run does start there, "
            "check that each propensity was recorded before its update, and give --first-round 1."
        )
    unordered = " If the rows are not in order, give --column time=NAME." if run.log.times is None else ""
    raise UsageError(f"{run.log.place(0)} is not the uniform start with d = {run.d}, and {remedy}{unordered}")


def _at_equal_times(log: BanditLog, batch: int, batch_start: int) -> list[LossTiming]:
    """One timing with losses first and one with draws first, or only one if they are alike."""
    prompt = np.arange(1, len(log) + 1)

    def arrival(order: str) -> Indices | None:
        rows = prompt
        if log.times is not None and log.loss_times is not None:
            next_draws = np.searchsorted(log.times, log.loss_times, "left" if order == LOSSES_FIRST else "right")
            rows = np.maximum(rows, next_draws)  # No loss comes before its own draw, even at an equal time.
        rows = np.where(log.is_lost, NEVER, rows + (batch_start - rows) % batch)
        return None if np.array_equal(rows, prompt) else rows

    early, late = arrival(LOSSES_FIRST), arrival(DRAWS_FIRST)
    if late is None or (early is not None and np.array_equal(early, late)):
        return [LossTiming(early)]
    return [LossTiming(early, LOSSES_FIRST), LossTiming(late, DRAWS_FIRST)]


def _past_earlier_losses(log: BanditLog, batch: int, batch_start: int) -> int:
    """The row by which any loss from before the log should have arrived. At least half of the log is left."""
    if log.times is None or log.loss_times is None:
        return batch_start
    longest_delay = (log.loss_times - log.times).max(initial=0, where=~log.is_lost)
    row = int(np.searchsorted(log.times, log.times[0] + _DELAYS_TRUSTED * longest_delay, "right"))
    row += (batch_start - row) % batch
    return max(min(row, len(log) // 2), batch_start)


def is_recorded_after_update(run: LoggedRun, bad_row: int) -> bool:
    """Whether the bad row, and the others, follow once each row's probabilities are taken for the next round's."""
    log = run.log
    stop = len(run) if log.is_full else min(len(run), WINDOW)
    shows_enough = bad_row + ENOUGH < stop and run.moves(stop - 1) >= ENOUGH
    if not shows_enough or run.timing.arrival is not None:
        return False
    if log.is_full:
        return conforms(replace(run, log=replace(log[1:], p=log.p[:-1]), first_round=run.first_round + 1))
    if run.settings.unknown:
        return False

    # The true propensities are then missing, so the law supplies them, one more row in each pass.
    trace = run.trace(0, stop)
    logged = exactly(trace.p).widened(trace.p_error)
    for row in range(stop):
        band = run.judge().feed(trace)
        if row and not band[row, log.arms[row - 1]].meets(logged[row - 1]):
            return False
        drawn = band[np.arange(stop), log.arms[:stop]]
        trace = replace(trace, p=drawn.middle, p_error=abs(drawn.high - drawn.low) / 2)
    return True
