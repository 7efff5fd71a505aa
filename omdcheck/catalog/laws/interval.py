"""Arrays that are known only to lie between two bounds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Interval:
    """Two arrays of one shape. The bounds are rounded to nearest, not outwards: `allowances.ROUNDINGS` covers that."""

    low: Array
    high: Array

    @property
    def middle(self) -> Array:
        return (self.low + self.high) / 2

    @property
    def is_exact(self) -> bool:
        """Whether this came from `exactly`, so that one bound can stand for both."""
        return self.low is self.high

    @property
    def least_magnitude(self) -> Array:
        """The absolute value of the bound that is nearer to 0."""
        return np.minimum(abs(self.low), abs(self.high))

    def __getitem__(self, index: Any) -> "Interval":
        return Interval(self.low[index], self.high[index])

    def __add__(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high)

    def widened(self, by: ArrayLike | None) -> "Interval":
        """The interval with this much more room on each side. None stands for no room."""
        if by is None:
            return self
        return Interval(self.low - np.asarray(by), self.high + np.asarray(by))

    def clipped(self, low: float, high: float) -> "Interval":
        return Interval(np.clip(self.low, low, high), np.clip(self.high, low, high))

    def times(self, positive: "Interval") -> "Interval":
        if positive.is_exact:
            return Interval(self.low * positive.low, self.high * positive.low)
        return Interval(
            np.minimum(self.low * positive.low, self.low * positive.high),
            np.maximum(self.high * positive.low, self.high * positive.high),
        )

    def over(self, positive: "Interval") -> "Interval":
        return self.times(Interval(1 / positive.high, 1 / positive.low))

    def meets(self, other: "Interval") -> NDArray[np.bool_]:
        """Whether the two share a point, entry by entry. A NaN meets nothing."""
        return (self.high >= other.low) & (self.low <= other.high)

    def shared_with(self, other: "Interval") -> "Interval":
        """The points that lie in both. Where there is none, `low` is above `high`."""
        return Interval(np.maximum(self.low, other.low), np.minimum(self.high, other.high))

    def running_sum(self) -> "Interval":
        """The sum of each row and all the rows above it."""
        return Interval(self.low.cumsum(axis=0), self.high.cumsum(axis=0))


def exactly(values: Array) -> Interval:
    return Interval(values, values)


def stacked(*parts: Interval) -> Interval:
    """The rows of the parts, one after another."""
    return Interval(np.concatenate([part.low for part in parts]), np.concatenate([part.high for part in parts]))
