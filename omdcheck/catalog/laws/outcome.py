"""What the judge returns for each rule, and the two comparisons that decide it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray

from omdcheck.catalog.laws.allowances import UNKNOWN
from omdcheck.catalog.laws.interval import Array, Interval

_INFINITE = np.sqrt(UNKNOWN)
"""A right side above this has `UNKNOWN` in it. The root leaves room for a small factor, such as a rate."""


@dataclass(frozen=True)
class Band:
    """Where right distributions lie, with a row for each round."""

    x: Interval
    centre: Callable[[], Array]
    """The right distributions. Near 0 and 1 they are not the middle of the band."""
    exact: Callable[[int], Array]
    """The distribution of one row, from the high-precision reference."""


@dataclass(frozen=True)
class Violation:
    """The first place where a trace breaks a rule: `got` should lie from `low` to `high`."""

    row: int
    """Counted from 0, over all the parts of the trace."""
    arm: int
    got: float
    low: float
    high: float
    exact: Callable[[], Array] | None = None
    """For the law: the whole distribution of that row, from the high-precision reference."""


@dataclass(frozen=True)
class Outcome:
    """How one rule fared. Rows after a violation mean little, and are not counted."""

    rows: int = 0
    """How many rows it said anything about."""
    skipped: int = 0
    """How many comparators it said nothing about, as when their probability had underflowed."""
    closest: float = -np.inf
    """For the law, the largest share of the allowance that was used. For a guarantee, the largest lhs/rhs."""
    violation: Violation | None = None
    unjudged: str | None = None
    """Why the rule is not known for a trace, if it is not. Such a trace counts no rows."""

    def __add__(self, later: "Outcome") -> "Outcome":
        if self.violation:
            return self
        return Outcome(
            rows=self.rows + later.rows,
            skipped=self.skipped + later.skipped,
            closest=max(self.closest, later.closest),
            violation=later.violation,
            unjudged=self.unjudged or later.unjudged,
        )


def within(bands: Sequence[Band], x: Interval, skip: int = 0, offset: int = 0) -> tuple[Outcome, Interval]:
    """Whether x meets every band, and the part that the bands share.

    The first `skip` rows are left out, and the next has the number `offset`.
    """
    x_is_exact = x.is_exact
    x = x[skip:]
    allowed = [band.x[skip:] for band in bands]
    shared = reduce(Interval.shared_with, allowed)

    misses = [(place, index) for index, each in enumerate(allowed) if (place := _first(~x.meets(each)))]
    rows = len(x.low)
    violation = None
    if misses:
        (row, arm), index = min(misses, key=lambda miss: miss[0][0])
        got = x.low[row, arm] if x_is_exact else x[row].middle[arm]
        low, high = allowed[index].low[row, arm], allowed[index].high[row, arm]
        violation = Violation(offset + row, arm, float(got), low, high, partial(bands[index].exact, skip + row))
        rows = row + 1
    closest = _share_used(x[:rows], allowed[0][:rows], bands[0].centre()[skip:][:rows])
    return Outcome(rows, 0, closest, violation), shared


def _share_used(x: Interval, allowed: Interval, centre: Array) -> float:
    """The furthest that x goes from the centre of its band, where the edge is 1."""
    above = (x.low - centre) / (allowed.high - centre)
    below = (centre - x.high) / (centre - allowed.low)
    used = np.maximum(above, below)
    # A probability that underflowed lies on the edge of its band, and has used none of it.
    return float(used.max(initial=0, where=(allowed.low > 0) & np.isfinite(used)))


def at_most(lhs: Array, rhs: Array, offset: int) -> Outcome:
    """Whether lhs ≤ rhs wherever rhs is finite. The first row has the number `offset`. A NaN fails."""
    lhs, rhs = np.broadcast_arrays(lhs, rhs)
    is_bounded = ~(rhs >= _INFINITE)
    violation = None
    if place := _first(is_bounded & ~(lhs <= rhs)):
        row, arm = place
        violation = Violation(offset + row, arm, float(lhs[place]), -np.inf, float(rhs[place]))
        lhs, rhs, is_bounded = (array[: row + 1] for array in (lhs, rhs, is_bounded))
    return Outcome(
        rows=int(is_bounded.any(axis=1).sum()),
        skipped=int((~is_bounded).sum()),
        closest=float((lhs / rhs).max(initial=-np.inf, where=is_bounded & (rhs > 0))),
        violation=violation,
    )


def _first(is_bad: NDArray[np.bool_]) -> tuple[int, int] | None:
    """The row and the arm of the first bad entry."""
    return divmod(int(is_bad.argmax()), is_bad.shape[1]) if is_bad.any() else None
