"""Which estimates a learner adds to its totals between one row of a trace and the next.

An estimate is built in the row of its draw, and added in the row of its arrival. A prompt loss, a delayed one, a batch
and a loss that never comes differ only in that row.
"""

from dataclasses import dataclass

import numpy as np

from omdcheck.catalog.laws.evidence import TraceEvidence
from omdcheck.catalog.laws.interval import Array, Interval, stacked
from omdcheck.catalog.laws.trace import Indices, ever_arrives


@dataclass(frozen=True)
class Waiting:
    """The estimates of m losses that have not arrived yet.

    Each keeps only the w arms whose loss was seen, so that a bandit's takes the same memory at any d.
    """

    arrival: Indices
    """(m,): the row that takes each in."""
    arms: Indices
    """(m, w)."""
    estimates: Interval
    """(m, w)."""
    scale: Array
    """(m, 1): the size of each loss, from `_scale`."""

    def __getitem__(self, which: Indices) -> "Waiting":
        return Waiting(self.arrival[which], self.arms[which], self.estimates[which], self.scale[which])

    def __add__(self, later: "Waiting") -> "Waiting":
        return Waiting(
            np.concatenate([self.arrival, later.arrival]),
            np.concatenate([self.arms, later.arms]),
            stacked(self.estimates, later.estimates),
            np.concatenate([self.scale, later.scale]),
        )


@dataclass(frozen=True)
class Arrived:
    """What is taken in on the way from each of n rows to the next. Each array has n − 1 rows."""

    estimates: Interval
    """The sum of the estimates."""
    size: Array
    """The sum of their sizes, with nothing cancelled. Rounding is in proportion to this."""
    count: Array | None = None
    """How many losses they come from, as a column. None stands for one in each row."""
    waiting: Waiting | None = None
    """The losses from before the last row that arrive after it, with their arrivals counted from that row."""


def arrived(seen: TraceEvidence, estimates: Interval, waiting: Waiting | None) -> Arrived:
    """Move each row's estimates to the row of their arrival, with those that were `waiting` at the first row."""
    if seen.arrival is None:
        return Arrived(estimates[:-1], (estimates.least_magnitude + _scale(seen))[:-1])

    n, d = seen.drawn.shape
    arms = np.nonzero(seen.drawn)[1].reshape(n, -1)
    of_each_row = Waiting(seen.arrival, arms, estimates[np.arange(n)[:, None], arms], _scale(seen))
    # No row follows the last. If a later part does, it begins with that row again.
    losses = of_each_row[np.arange(n - 1)]
    if waiting is not None:
        losses = waiting + losses

    due = losses[np.flatnonzero(losses.arrival < n)]
    step = due.arrival - 1
    cells = (step[:, None] * d + due.arms).ravel()

    def by_step_and_arm(values: Array) -> Array:
        return np.bincount(cells, values.ravel(), minlength=(n - 1) * d).reshape(n - 1, d).astype(float)

    def by_step(values: Array) -> Array:
        return np.bincount(step, values.ravel(), minlength=n - 1)[:, None].astype(float)

    later = losses[np.flatnonzero((losses.arrival >= n) & ever_arrives(losses.arrival))]
    still_waiting = Waiting(later.arrival - (n - 1), later.arms, later.estimates, later.scale)
    return Arrived(
        estimates=Interval(by_step_and_arm(due.estimates.low), by_step_and_arm(due.estimates.high)),
        size=by_step_and_arm(due.estimates.least_magnitude) + by_step(due.scale),
        count=by_step(np.ones_like(due.scale)),
        waiting=still_waiting if len(later.arrival) else None,
    )


def _scale(seen: TraceEvidence) -> Array:
    """A subject may add up rewards, or losses less a baseline. So each loss may move every total by 1, or by itself."""
    return np.maximum(abs(seen.g.high).max(axis=1, keepdims=True), 1)
