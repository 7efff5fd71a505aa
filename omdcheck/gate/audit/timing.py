"""Where a log starts, and when each loss reached the learner. Late, batched and lost losses become `Trace.arrival`.

A log can leave this open in a few ways, such as the order of a loss and a draw at equal times. So there is a short list
of candidates, and the log is right if it follows its law under one of them. Where neither order fits throughout, as
when a clock has too few digits, each row shows the order of its own tie.
"""

import copy
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, combinations, islice

import numpy as np

from omdcheck.catalog.laws.interval import exactly
from omdcheck.catalog.laws.trace import NEVER, Indices
from omdcheck.gate.audit.estimate import conforms
from omdcheck.gate.audit.log import BanditLog
from omdcheck.gate.audit.run import LoggedRun, LossTiming
from omdcheck.gate.diagnosis import ENOUGH, WINDOW
from omdcheck.gate.judge.judge import Judge
from omdcheck.loading import UsageError

LOSSES_FIRST = "losses first"
DRAWS_FIRST = "draws first"
_AS_EACH_ROW_SHOWS = "some losses first and some draws first, as each row shows"
_DELAYS_TRUSTED = 2
"""A loss from before the log may have taken longer than any within it. It is allowed this many times as long."""
_ANY_LATER_ROUND = 2
"""With a fixed rate, any round after the first is like any other."""
_MOST_TRIES = 32
"""Orders that are tried at one draw. That is all of them, for up to five losses at its time."""
_MOST_PASSES = 10
_SPARE_ROWS = 500_000
"""The search may judge the log so many times over, and so many rows more, which take a few seconds."""
_ROWS_A_CALL = 200
"""A call to the judge costs about as much as this many rows."""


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


def has_tie(run: LoggedRun, row: int) -> bool:
    """Whether the loss of an earlier row arrives at the very time of this row's draw."""
    log = run.log
    return log.times is not None and log.loss_times is not None and bool((log.loss_times[:row] == log.times[row]).any())


def tie_by_tie(run: LoggedRun) -> LoggedRun:
    """From a run with losses first: wherever a row is bad, put off some tied losses until after its draw.

    That changes only the rows of that time, and every loss must still be taken in once.
    """
    log = run.log
    assert log.times is not None and log.loss_times is not None
    arrival = np.arange(1, len(run) + 1) if run.timing.arrival is None else run.timing.arrival.copy()
    run = replace(run, timing=replace(run.timing, arrival=arrival, at_equal_times=_AS_EACH_ROW_SHOWS))
    by_loss_time = np.argsort(log.loss_times, kind="stable")
    loss_times = log.loss_times[by_loss_time]
    judging = _Rewindable(run)

    def mends(row: int, later: Indices) -> bool:
        arrival[later] += 1
        judging.forget_from(int(later.min()))
        if judging.first_bad_row(row + 1) > row:
            return True
        arrival[later] -= 1
        judging.forget_from(int(later.min()))
        return False

    while (row := judging.first_bad_row(len(run))) < len(run):
        if judging.cost > _MOST_PASSES * len(run) + _SPARE_ROWS:
            return replace(run, timing=replace(run.timing, open_from=row))
        time = log.times[row]
        tied = by_loss_time[loss_times.searchsorted(time, "left") : loss_times.searchsorted(time, "right")]
        if not any(mends(row, later) for later in _subsets(tied[arrival[tied] == row])):
            break
    return run


def _subsets(rows: Indices) -> Iterator[Indices]:
    """The likeliest first: the losses of the latest draws."""
    ordered = tuple(rows.tolist())
    latest = (ordered[start:] for start in range(len(ordered)))
    others = (
        subset for size in range(1, len(ordered)) for subset in combinations(ordered, size) if subset != ordered[-size:]
    )
    return map(np.array, islice(chain(latest, others), _MOST_TRIES))


class _Rewindable:
    """Judges a run whose arrivals change as it goes, and goes back only as far as a change requires."""

    def __init__(self, run: LoggedRun) -> None:
        self.cost = 0
        self._run = run
        self._checkpoints: list[tuple[int, Judge]] = []
        """Each is a row, and a judge that has found all the rows before it right."""

    def forget_from(self, row: int) -> None:
        while self._checkpoints and self._checkpoints[-1][0] > row:
            self._checkpoints.pop()

    def first_bad_row(self, stop: int) -> int:
        """Or `stop`, if there is none before it."""
        if not self._checkpoints:
            self._checkpoints.append((self._run.timing.trusted, self._run.judge()))
        first, judge = self._checkpoints[-1]
        for start, part in self._run.parts(first, stop):
            judge = copy.copy(judge)
            judge.feed(part)
            self.cost += len(part) + _ROWS_A_CALL
            if judge.conformance.violation:
                return judge.conformance.violation.row
            self._checkpoints.append((start + len(part), judge))
        return stop


def order_of_draws(run: LoggedRun) -> Indices:
    """The rows, shuffled among draws of one time and one distribution, whose order the log does not record.

    An export may have sorted those by arm, which would look far from random. Shuffling leaves random draws random.
    """
    log, timing = run.log, run.timing
    if log.times is None or timing.arrival is None or timing.counts_draws:
        return np.arange(len(log))
    starts_anew = np.diff(log.times, prepend=-np.inf) > 0
    starts_anew[timing.arrival[timing.arrival < len(log)]] = True
    starts_anew[: timing.trusted + 1] = True
    coins = np.random.default_rng(0).random(len(log))
    return np.lexsort((coins, starts_anew.cumsum()))


def doubt(run: LoggedRun, bad_row: int) -> str | None:
    """A sentence, if the bad row may be no fault at all, because equal times hide the order of the events there."""
    log = run.log
    if log.times is None:
        return None
    remedy = "Record the times with more digits, or number the events."
    if run.timing.open_from is not None and bad_row >= run.timing.open_from:
        return f"Too many losses share their time with a draw for their order to be found. {remedy}"
    for time in log.times[max(bad_row - 1, 0) : bad_row + 1]:
        draws = int((log.times == time).sum())
        order_matters = log.loss_times is None or run.timing.counts_draws or (log.loss_times == time).any()
        if draws > 1 and order_matters:
            return f"Here {draws:,} draws have the same time, so the order of the events is not known. {remedy}"
    return None
