"""The numbers that the formulas of `mp` run on, and the guard digits that make their results right.

A formula asks `current()` for its context `c`. That is mpmath here, and Arb's balls when a claim is being decided.
Where terms can cancel, the formula tells `c`, which starts it again with more digits if too few were left.
"""

import copyreg
import math
import numbers
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from fractions import Fraction
from functools import cache, wraps
from itertools import pairwise
from typing import Any, ParamSpec, Protocol, TypeVar

import mpmath
from mpmath.libmp import MPZ

from omdcheck.inputs import ConvergenceError, DomainError, check_unmasked, integer, real, refusal

Number = Any
Vector = list[Number]
P = ParamSpec("P")
R = TypeVar("R")

SPARE = 10
"""Digits beyond those asked for that must survive cancellation. They cover the rounding of 10⁹ operations."""
GUARD = 30
"""Digits beyond those asked for at the first attempt."""
VANISHED = 1500
"""A sum that cancels this many digits is 0. Products of two floats span 1,300 digits, so those cannot do it."""
MOST_DIGITS = 100_000


class Context(Protocol):
    """What a formula may use besides + − × ÷ and comparisons, which on balls are true only when certain."""

    inf: Number
    epsilon: Number
    """The relative size of one rounding."""

    def number(self, name: str, value: Any) -> Number:
        """A finite argument, read exactly."""

    def run(self, formula: Callable[[], R]) -> R: ...

    def log(self, x: Number) -> Number: ...

    def x_log_x(self, x: Number) -> Number: ...

    def exp(self, x: Number) -> Number: ...

    def power(self, x: Number, a: Number) -> Number:
        """x^a for x ≥ 0, with its limit at 0."""

    def least(self, values: Sequence[Number]) -> Number: ...

    def at_least(self, a: Number, b: Number) -> bool:
        """a ≥ b, where they may well be equal."""

    def sum(self, terms: Sequence[Number]) -> Number:
        """A sum whose error need only be small beside its terms."""

    def add(self, terms: Sequence[Number]) -> Number:
        """A sum whose terms may cancel."""

    def guarded(self, result: Number, terms: Sequence[Number]) -> Number:
        """`result`, once there are digits enough for it to outweigh the rounding in `terms`."""

    def middle(self, x: Number) -> Number:
        """A point that stands for x, with no uncertainty of its own."""

    def negligible(self, x: Number, scale: Number) -> bool:
        """Whether x is no more than the rounding in numbers of that scale."""

    def enclose(self, point: Callable[[Number], Vector], v: Number, slope: Number) -> Vector:
        """point(v*), given v close to the v* at which its coordinates, all rising with v, sum to 1."""

    def upper(self, x: Number) -> Number:
        """A point that x does not exceed."""

    def enclose_inverse(self, f: Callable[[Number], Number], target: Number, x: Number, error: Number) -> Number:
        """The point at which the increasing f meets the target, given x > 0 and a guess at its relative error."""

    def root(self, f: Callable[[Number], Number], points: Vector) -> Number:
        """A root of the continuous f, between the first two neighbouring points at which its sign differs."""


class _TooFewDigits(Exception):
    def __init__(self, lost: float) -> None:
        self.lost = lost


@cache
def _mpmath(digits: int) -> Any:
    context = mpmath.MPContext()
    context.dps = digits
    copyreg.pickle(context.mpf, lambda x: (_unpickled, (digits, x._mpf_)))  # mpmath's own way rounds to 53 bits
    return context


def _unpickled(digits: int, bits: tuple[int, int, int, int]) -> Number:
    return _mpmath(digits).make_mpf(bits)


def from_bits(digits: int, bits: list[str]) -> Number:
    """A number as a learner's state holds it: mpmath's sign, mantissa, exponent and length, in hexadecimal."""
    sign, mantissa, exponent, length = (int(part, 16) for part in bits)
    return _unpickled(integer("digits", digits, 1, 3 * MOST_DIGITS), (sign, MPZ(mantissa), exponent, length))


class Digits:
    """mpmath, working at `digits + guard` digits for results of `digits`."""

    def __init__(self, digits: int, guard: int = 0) -> None:
        self.digits, self.guard = digits, guard
        self.mp = _mpmath(digits + guard)
        self.inf = self.mp.inf
        self.epsilon = self.mp.eps

    def number(self, name: str, value: Any) -> Number:
        if hasattr(value, "_mpf_") and self.mp.isfinite(value):
            return self.mp.make_mpf(value._mpf_)
        value = real(name, value)
        if isinstance(value, numbers.Integral):
            return self.mp.convert(int(value))
        if isinstance(value, Fraction):
            if value.denominator.bit_count() == 1:
                return self.mp.ldexp(self.mp.convert(value.numerator), 1 - value.denominator.bit_length())
            self._afford(math.log10(abs(value.numerator) * value.denominator + 1))  # to tell it from its neighbours
            return self.mp.convert(value.numerator) / self.mp.convert(value.denominator)
        return self.mp.convert(float(value))

    def run(self, formula: Callable[[], R]) -> R:
        if self.guard:  # within another formula, which does the guarding and the rounding
            return formula()
        guard = GUARD
        while guard <= MOST_DIGITS:
            try:
                with using(Digits(self.digits, guard)):
                    return self._rounded(formula())
            except _TooFewDigits as short:
                guard = GUARD * 2 ** math.ceil(math.log2((short.lost + GUARD) / GUARD))  # few sizes, few contexts
        raise ConvergenceError(f"the result needs more than {MOST_DIGITS} guard digits")

    def _rounded(self, result: Any) -> Any:
        if isinstance(result, list):
            return [self._rounded(value) for value in result]
        return None if result is None else +self.mp.make_mpf(result._mpf_)

    def _afford(self, lost: float) -> None:
        if lost + SPARE > self.guard:
            raise _TooFewDigits(lost)

    def log(self, x: Number) -> Number:
        return self.mp.log(x)

    def x_log_x(self, x: Number) -> Number:
        return x * self.mp.log(x) if x else x

    def exp(self, x: Number) -> Number:
        return self.mp.exp(x)

    def power(self, x: Number, a: Number) -> Number:
        return self.inf if x == 0 and a < 0 else x**a

    def least(self, values: Sequence[Number]) -> Number:
        return min(values)

    def at_least(self, a: Number, b: Number) -> bool:
        return Digits(self.digits)._rounded(a) >= Digits(self.digits)._rounded(b)

    def sum(self, terms: Sequence[Number]) -> Number:
        return self.mp.fsum(terms)

    def add(self, terms: Sequence[Number]) -> Number:
        return self.guarded(self.sum(terms), terms)

    def guarded(self, result: Number, terms: Sequence[Number]) -> Number:
        sizes = [self.mp.mag(term) for term in terms if term and not self.mp.isinf(term)]
        if not sizes or self.mp.isinf(result):
            return result
        working = self.digits + self.guard
        lost = (max(sizes) - self.mp.mag(result)) * math.log10(2) if result else math.inf
        if lost < working - SPARE:
            self._afford(lost)
            return result
        if self.guard < VANISHED:  # nothing but rounding is left, so the true loss is unknown
            raise _TooFewDigits(min(4 * working, VANISHED))
        return self.mp.zero

    def middle(self, x: Number) -> Number:
        return x

    def negligible(self, x: Number, scale: Number) -> bool:
        return abs(x) <= scale * self.mp.eps

    def enclose(self, point: Callable[[Number], Vector], v: Number, slope: Number) -> Vector:
        return point(v)

    def upper(self, x: Number) -> Number:
        return x

    def enclose_inverse(self, f: Callable[[Number], Number], target: Number, x: Number, error: Number) -> Number:
        return x

    def root(self, f: Callable[[Number], Number], points: Vector) -> Number:
        values = [f(point) for point in points]
        for (a, fa), (b, fb) in pairwise(zip(points, values)):
            if fa * fb < 0:
                return self._root_between(f, a, b, fa, fb)
        if 0 in values:
            return points[values.index(0)]
        raise ConvergenceError("the function given to root has the same sign at all of its points")

    def _root_between(self, f: Callable[[Number], Number], a: Number, b: Number, fa: Number, fb: Number) -> Number:
        """Ridders' method, which at least halves the bracket at each step, and converges quadratically."""
        vanishing = abs(b - a) * self.mp.mpf(10) ** -VANISHED
        while abs(b - a) > (tolerance := 4 * self.epsilon * max(abs(a), abs(b)) + vanishing):
            middle = (a + b) / 2
            at_middle = f(middle)
            guess = middle + (middle - a) * self.mp.sign(fa) * at_middle / self.mp.sqrt(at_middle**2 - fa * fb)
            # Stay clear of the ends, so that the bracket closes from both sides.
            guess = min(max(guess, min(a, b) + tolerance / 2), max(a, b) - tolerance / 2)
            for point, value in (middle, at_middle), (guess, f(guess)):
                if value == 0:
                    return point
                if (point - a) * (point - b) < 0:
                    a, fa, b, fb = (point, value, b, fb) if value * fa > 0 else (a, fa, point, value)
        return (a + b) / 2


_CURRENT: ContextVar[Context | None] = ContextVar("context", default=None)


def current() -> Context:
    return _CURRENT.get() or Digits(50)


@contextmanager
def using(context: Context) -> Iterator[None]:
    token = _CURRENT.set(context)
    try:
        yield
    finally:
        _CURRENT.reset(token)


def precision(digits: int) -> AbstractContextManager[None]:
    """Within this `with` block, results have `digits` decimal digits instead of 50."""
    return using(Digits(integer("digits", digits, 1, MOST_DIGITS)))


def formula(function: Callable[P, R]) -> Callable[P, R]:
    """Run a function with as many guard digits as it turns out to need. It must change nothing until its end."""

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
        return current().run(lambda: function(*args, **kwargs))

    return guarded


def exact(value: Any) -> Number:
    """A constant, a learner's state or an argument that has been checked, as a number of the current context."""
    return current().number("value", value)


def greatest(values: Sequence[Number]) -> Number:
    return -current().least([-value for value in values])


def clip(x: Number, low: Number, high: Number) -> Number:
    c = current()
    return -c.least([-low, -c.least([x, high])])


def vector(name: str, values: Any, length: int | None = None, *, may_be: Number | None = None) -> Vector:
    """A vector argument, read exactly. Its coordinates must be finite, or the infinity `may_be`."""
    check_unmasked(name, values)
    if (
        isinstance(values, str | bytes | set | dict)
        or not hasattr(values, "__len__")
        or getattr(values, "ndim", 1) != 1
    ):
        raise refusal(name, values, "be a vector")
    if not len(values):
        raise refusal(name, [], "have at least one coordinate")
    if length not in (None, len(values)):
        raise DomainError(f"{name} has length {len(values)}, but it must have length {length}")
    c = current()
    return [may_be if may_be is not None and value == may_be else c.number(name, value) for value in values]


def require(broken: Callable[[Number], bool], name: str, values: Vector, rule: str) -> None:
    """Refuse the first of `values` that certainly breaks the rule."""
    for value in values:
        if broken(value):
            raise refusal(name, float(value), rule)
