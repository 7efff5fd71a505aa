"""Intervals with exact ends, which may be open or infinite. Arb encloses exp and ln, and nothing else is rounded."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import arb, ctx, fmpq

End = Fraction | float
"""The only floats are −∞ and ∞."""

BITS = 256
"""About 77 digits, so a margin of 1e-60 can be seen."""
LARGEST_EXPONENT = Fraction(2000)
"""exp is bounded only on one side beyond ± this, where its exact bounds would be numbers of thousands of bits."""


@dataclass(frozen=True)
class ExactInterval:
    """An open end is not reached. An infinite end is open."""

    low: End
    high: End
    low_is_open: bool = False
    high_is_open: bool = False

    @property
    def is_point(self) -> bool:
        return self.low == self.high

    @property
    def is_bounded(self) -> bool:
        return self.low > -math.inf and self.high < math.inf

    @property
    def is_exact(self) -> bool:
        """Whether each end is a fraction or infinite. The arithmetic here takes any float for an infinite end."""
        low_is_exact = _is_fraction(self.low) or self.low == -math.inf
        high_is_exact = _is_fraction(self.high) or self.high == math.inf
        return low_is_exact and high_is_exact

    @property
    def is_empty(self) -> bool:
        return self.low > self.high or (self.is_point and (self.low_is_open or self.high_is_open))

    @property
    def ends(self) -> list[tuple[End, bool]]:
        return [(self.low, self.low_is_open), (self.high, self.high_is_open)]

    def __contains__(self, number: Fraction) -> bool:
        return not (self & ExactInterval(number, number)).is_empty

    def __and__(self, other: ExactInterval) -> ExactInterval:
        low, low_is_open = max((self.low, self.low_is_open), (other.low, other.low_is_open))
        high, high_is_closed = min((self.high, not self.high_is_open), (other.high, not other.high_is_open))
        return ExactInterval(low, high, low_is_open, not high_is_closed)

    def __or__(self, other: ExactInterval) -> ExactInterval:
        """The least interval that contains both."""
        return _hull(self.ends + other.ends)

    def __neg__(self) -> ExactInterval:
        return ExactInterval(-self.high, -self.low, self.high_is_open, self.low_is_open)

    def __add__(self, other: ExactInterval) -> ExactInterval:
        low = -math.inf if -math.inf in (self.low, other.low) else self.low + other.low
        high = math.inf if math.inf in (self.high, other.high) else self.high + other.high
        return ExactInterval(low, high, self.low_is_open or other.low_is_open, self.high_is_open or other.high_is_open)

    def __mul__(self, other: ExactInterval) -> ExactInterval:
        return _hull(_product(a, b) for a in self.ends for b in other.ends)

    def __pow__(self, exponent: int) -> ExactInterval:
        if exponent < 0:
            return (self**-exponent).reciprocal()
        powers = [(end**exponent, is_open) for end, is_open in self.ends]
        if exponent % 2 == 0 and self.low < 0 < self.high:
            powers.append((Fraction(0), False))
        return _hull(powers)

    def reciprocal(self) -> ExactInterval:
        """Of its numbers other than 0."""
        if self.low < 0 < self.high or self.low == self.high == 0:
            return REALS
        if self.low < 0:
            return -(-self).reciprocal()
        low = Fraction(0) if self.high == math.inf else 1 / self.high
        high = math.inf if self.low == 0 else 1 / self.low
        return ExactInterval(low, high, self.high_is_open, self.low_is_open or self.low == 0)

    def exp(self) -> ExactInterval:
        result = ABOVE_ZERO
        if self.low > -LARGEST_EXPONENT:
            low = _bounds(arb.exp, min(self.low, LARGEST_EXPONENT))[0]
            result &= ExactInterval(low, math.inf, self.low_is_open, True)
        if self.high < LARGEST_EXPONENT:
            high = _bounds(arb.exp, max(self.high, -LARGEST_EXPONENT))[1]
            result &= ExactInterval(-math.inf, high, True, self.high_is_open)
        return result

    def log(self) -> ExactInterval:
        """Of its positive numbers."""
        result = REALS
        if self.low > 0:
            result &= ExactInterval(_bounds(arb.log, self.low)[0], math.inf, self.low_is_open, True)
        if 0 < self.high < math.inf:
            result &= ExactInterval(-math.inf, _bounds(arb.log, self.high)[1], True, self.high_is_open)
        return result


REALS = ExactInterval(-math.inf, math.inf, True, True)
ABOVE_ZERO = ExactInterval(Fraction(0), math.inf, True, True)
FROM_ZERO = ExactInterval(Fraction(0), math.inf, False, True)


def _is_fraction(end: End) -> bool:
    """Of Python's integers. One of NumPy's would wrap around."""
    return isinstance(end, Fraction) and isinstance(end.numerator, int) and isinstance(end.denominator, int)


def _hull(ends: Iterable[tuple[End, bool]]) -> ExactInterval:
    candidates = list(ends)
    low, low_is_open = min(candidates)
    high, high_is_closed = max((end, not is_open) for end, is_open in candidates)
    return ExactInterval(low, high, low_is_open, not high_is_closed)


def _product(a: tuple[End, bool], b: tuple[End, bool]) -> tuple[End, bool]:
    """Of two ends. A product is 0 as soon as one factor is, whether or not the other end is reached."""
    (x, x_is_open), (y, y_is_open) = a, b
    if x == 0 or y == 0:
        is_reached = (x == 0 and not x_is_open) or (y == 0 and not y_is_open)
        return Fraction(0), not is_reached
    if isinstance(x, float) or isinstance(y, float):
        return math.inf if (x > 0) == (y > 0) else -math.inf, True
    return x * y, x_is_open or y_is_open


def _bounds(function: Callable[[Any], Any], number: End) -> tuple[Fraction, Fraction]:
    """They are equal at exp(0) and ln(1), which Arb gives exactly."""
    with ctx.workprec(BITS):
        ball = function(arb(fmpq(*number.as_integer_ratio())))
        return _exact(ball.lower()), _exact(ball.upper())


def _exact(point: Any) -> Fraction:
    mantissa, exponent = point.man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)
