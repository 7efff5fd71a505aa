"""Equal times where neither order fits throughout, as when a clock has too few digits.

A loss that shares its time with a draw may have come just before it or just after. Each row shows which, so the order
is found tie by tie. It changes only the rows of that time, and every loss must still be taken in once.
"""

import copy
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, combinations, islice

import numpy as np

from omdcheck.catalog.laws.trace import Indices
from omdcheck.gate.audit.run import LoggedRun
from omdcheck.gate.judge.judge import Judge

_AS_EACH_ROW_SHOWS = "some losses first and some draws first, as each row shows"
_MOST_TRIES = 32
"""Orders that are tried at one draw. That is all of them, for up to five losses at its time."""
_MOST_PASSES = 10
_SPARE_ROWS = 500_000
"""The search may judge the log so many times over, and so many rows more, which take a few seconds."""
_ROWS_A_CALL = 200
"""A call to the judge costs about as much as this many rows."""


def has_tie(run: LoggedRun, row: int) -> bool:
    """Whether the loss of an earlier row arrives at the very time of this row's draw."""
    log = run.log
    return log.times is not None and log.loss_times is not None and bool((log.loss_times[:row] == log.times[row]).any())


def tie_by_tie(run: LoggedRun) -> LoggedRun:
    """From a run with losses first: wherever a row is bad, put off some tied losses until after its draw."""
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
