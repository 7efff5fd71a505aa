"""Arb's balls as a context for the formulas of `mp`. Every result encloses the true value, so a sign is a proof."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import reduce
from typing import Any

from flint import arb, ctx, fmpq

from omdcheck.inputs import real, refusal
from omdcheck.mp.context import Number, R, Vector, using

TIE_BITS = 1024
TIE_RADIUS = 1e-200
"""At `TIE_BITS` or more, a ball around 0 this narrow is a tie. 1,024 bits are 308 digits, so 108 may be lost."""
WIDENINGS = 12
"""How often an end of an enclosure moves out, each time four times as far, before more bits are asked for."""
ONE_THREAD = threading.RLock()
"""Held by whoever changes what all threads share: Arb's precision, or the code of a claim's functions."""


class TooWide(ArithmeticError):
    """The balls cannot answer at this precision."""


class Balls:
    """See `Context`. Arb's precision is global, so use this only through `working_at`."""

    inf = arb.pos_inf()

    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.epsilon = arb(2) ** -bits
        self.assumed_tie = False
        """Whether two numbers were taken as equal without proof. What follows from that is no proof either."""

    def number(self, name: str, value: Any) -> Number:
        if not isinstance(value, arb):
            exact = Fraction(real(name, value))
            return arb(value) if isinstance(value, float) else arb(fmpq(exact.numerator, exact.denominator))
        if value.is_finite():
            return value
        if abs(value) == self.inf:
            raise refusal(name, float(value), "be finite")
        raise TooWide

    def run(self, formula: Callable[[], R]) -> R:
        return formula()

    def log(self, x: Number) -> Number:
        return -self.inf if x == 0 else x.log()

    def x_log_x(self, x: Number) -> Number:
        if x.contains(0) and x < 0.25:  # where −x ln x still rises
            return x if x == 0 else (x.upper() * self.log(x.upper())).union(0)
        return x * x.log()

    def exp(self, x: Number) -> Number:
        return x.exp()

    def power(self, x: Number, a: Number) -> Number:
        if a == 0:
            return arb(1)
        if (x == 0 or x == self.inf) and a != 0:
            return arb(0) if (x == 0) == (a > 0) else self.inf
        if x.is_finite() and x.contains(0) and a > 0:  # Arb gives NaN for the part below 0, which is only rounding
            return self.power(x.upper(), a).union(0)
        return x**a

    def least(self, values: Sequence[Number]) -> Number:
        return reduce(lambda a, b: a if a <= b else b if b <= a else a.min(b), values)  # exact where it can be

    def is_tie(self, difference: Number) -> bool:
        """Whether a ball that holds 0 is narrow enough to be taken for 0."""
        return difference == 0 or (self.bits >= TIE_BITS and difference.is_finite() and difference.rad() < TIE_RADIUS)

    def at_least(self, a: Number, b: Number) -> bool:
        if a >= b or a < b:
            return a >= b
        if not self.is_tie(a - b):
            raise TooWide
        self.assumed_tie = True
        return True

    def sum(self, terms: Sequence[Number]) -> Number:
        return sum(terms, arb(0))

    add = sum

    def guarded(self, result: Number, terms: Sequence[Number]) -> Number:
        return result

    def middle(self, x: Number) -> Number:
        return x.mid()

    def negligible(self, x: Number, scale: Number) -> bool:
        return x.contains(0)

    def enclose(self, point: Callable[[Number], Vector], v: Number, slope: Number) -> Vector:
        x = point(v)
        residual = self.sum([-1, *x])
        if residual == 0:
            return x
        reach = 2 * (residual.abs_upper() / slope + v * arb(2) ** (1 - self.bits))
        for _ in range(3):
            under, over = point((v - reach).mid()), point((v + reach).mid())
            if self.sum([-1, *under]) <= 0 <= self.sum([-1, *over]):
                return [a if a == b else a.union(b) for a, b in zip(under, over)]
            reach *= 256
        # The sum is flat here. All coordinates move one way with v, so none is further off than their sum is.
        return [xi + residual.union(-residual) for xi in x]

    def upper(self, x: Number) -> Number:
        return x.upper()

    def enclose_inverse(self, f: Callable[[Number], Number], target: Number, x: Number, error: Number) -> Number:
        """Two exact points at which f is certainly under and over the whole of the target. Nothing else is trusted."""
        if error == 0 and f(x) == target:
            return x
        reach = 2 * (error.abs_upper() + 2 * self.epsilon)

        def ends(power: int) -> Iterator[Number]:
            return ((x * (1 + reach * 4**count) ** power).mid() for count in range(WIDENINGS))

        under = next((end for end in ends(-1) if f(end) <= target), arb(0))
        over = next((end for end in ends(+1) if f(end) >= target), None)
        if over is None:
            raise TooWide
        return under.union(over)

    def root(self, f: Callable[[Number], Number], points: Vector) -> Number:
        """A ball around a root of the continuous f, between the first two neighbours of opposite sign."""
        values = [f(points[0])]
        for a, b in zip(points, points[1:]):  # noqa: RUF007
            values.append(f(b))
            if values[-2] * values[-1] < 0:
                sign = 1 if values[-1] > 0 else -1
                return self._narrow(lambda t: sign * f(t), a, b, sign * values[-2], sign * values[-1])  # noqa: B023
        for point, value in zip(points, values):
            if value.contains(0) and self.is_tie(value):
                self.assumed_tie |= not value == 0  # noqa: SIM201
                return point
        raise TooWide

    def _narrow(self, f: Callable[[Number], Number], a: Number, b: Number, fa: Number, fb: Number) -> Number:
        """Secant steps through the two best points, kept inside a bracket with f(a) < 0 < f(b)."""
        best = [(a.mid(), fa.mid()), (b.mid(), fb.mid())]
        for step in range(self.bits):
            (s, fs), (t, ft) = best
            slope = (ft - fs) / (t - s)
            guess = (t - ft / slope).mid()
            if guess in (a, b):  # converged from one side: step just over the root, or only halving would close in
                guess = (guess + (a + b - 2 * guess).sgn() * abs(guess) * arb(2) ** (2 - self.bits)).mid()
            if step % 5 == 0 or not (guess - a) * (guess - b) < 0:
                guess = ((a + b) / 2).mid()
            value = f(guess)
            if value.contains(0) or guess in (a, b):
                reach = 4 * (value.abs_upper() / slope + abs(guess) * arb(2) ** -self.bits * slope.sgn())
                for _ in range(3):
                    under, over = (guess - reach).mid(), (guess + reach).mid()
                    under, over = [end if a.union(b).contains(end) else edge for end, edge in ((under, a), (over, b))]
                    if f(under) <= 0 <= f(over):
                        return under.union(over)
                    reach *= 256
                break
            a, b = (guess, b) if value < 0 else (a, guess)
            best = sorted([*best, (guess, value.mid())], key=lambda pair: -abs(pair[1]))[1:]
        return a.union(b)


@contextmanager
def working_at(bits: int) -> Iterator[Balls]:
    """Within this block, the formulas of `mp` run on balls of this precision."""
    with ONE_THREAD, ctx.workprec(bits), using(balls := Balls(bits)):
        yield balls
