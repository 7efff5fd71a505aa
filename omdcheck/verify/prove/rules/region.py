"""A set of points, and the signs that a formula evidently has there."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, reduce

import sympy
from flint import fmpq

from omdcheck.verify.prove.rules.algebra import CACHED, Exp, Expr, Log, Polynomial, Ring, as_fraction, factored, linear
from omdcheck.verify.prove.rules.intervals import ABOVE_ZERO, FROM_ZERO, REALS, ExactInterval

Signs = frozenset[int]
"""Some of −1, 0 and 1."""
NEGATIVE, ZERO, POSITIVE = frozenset([-1]), frozenset([0]), frozenset([1])
NONNEGATIVE = ZERO | POSITIVE
NONPOSITIVE = ZERO | NEGATIVE
NONZERO = NEGATIVE | POSITIVE
ANY = NONZERO | ZERO

WITH_SIGNS = {
    POSITIVE: ABOVE_ZERO,
    NONNEGATIVE: FROM_ZERO,
    ZERO: ExactInterval(Fraction(0), Fraction(0)),
    NONPOSITIVE: -FROM_ZERO,
    NEGATIVE: -ABOVE_ZERO,
}
"""The sets of signs that are intervals."""

MOST_COEFFICIENTS = 100_000
"""Their number is a product over the variables, so a polynomial in very many has too many to look at."""


@dataclass(frozen=True)
class Region:
    """The points at which each variable is in its interval, and each fact's formula has one of its signs.

    What a method says of a formula is true at those of the points where the formula has a value.
    """

    intervals: tuple[tuple[Expr, ExactInterval], ...]
    facts: tuple[tuple[Expr, Signs], ...] = ()

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.intervals, self.facts))

    @cached_property
    def interval(self) -> dict[Expr, ExactInterval]:
        return dict(self.intervals)

    def with_interval(self, variable: Expr, interval: ExactInterval) -> Region:
        return Region(tuple((self.interval | {variable: interval}).items()), self.facts)

    @property
    def inside(self) -> Region:
        """Without the ends of its intervals."""
        opened = [
            (t, each if each.is_point else ExactInterval(each.low, each.high, True, True)) for t, each in self.intervals
        ]
        return Region(tuple(opened), self.facts)

    def with_facts_if(self, is_kept: Callable[[Expr, Signs], bool]) -> Region:
        return Region(self.intervals, tuple(fact for fact in self.facts if is_kept(*fact)))

    def signs(self, expr: Expr) -> Signs:
        """It has no sign but these."""
        sign, unknown = self._split(expr)
        signs = reduce(_times, [_raised(self._signs_of_factor(base), k) for base, k in unknown], POSITIVE)
        return _times(sign, signs & self._by_facts(_product(unknown)))

    def given(self, expr: Expr, signs: Signs) -> Region | None:
        """A region with all the points at which the formula has one of these signs. None if there is no such point."""
        evident = self.signs(expr)
        if not evident & signs:
            return None
        if evident <= signs:
            return self
        sign, unknown = self._split(expr)
        signs = _times(sign, signs)
        if len(unknown) > 1:
            return Region(self.intervals, (*self.facts, (_product(unknown), signs)))
        [(base, k)] = unknown
        signs = frozenset(each for each in self._signs_of_factor(base) if _raised(frozenset([each]), k) & signs)
        return self._narrowed(base, signs)

    def enclosure(self, expr: Expr) -> ExactInterval:
        """It has no value outside this."""
        if expr.is_Rational:
            return ExactInterval(as_fraction(expr), as_fraction(expr))
        if expr.is_Symbol:
            return self.interval[expr]
        if expr.is_Pow:
            return self.enclosure(expr.base) ** int(expr.exp)
        if isinstance(expr, Exp | Log):
            return _enclosure_of_atom(self, expr)
        return reduce(operator.add if expr.is_Add else operator.mul, map(self.enclosure, expr.args))

    def _narrowed(self, base: Expr, signs: Signs) -> Region | None:
        """A fact such as 2t − 1 > 0 narrows the interval of t. Any other is kept as it is."""
        for variable in base.free_symbols:
            line = linear(base, variable)
            if line and line[0].is_Rational and line[1].is_Rational and signs in WITH_SIGNS:
                slope, offset = line
                solved = (WITH_SIGNS[signs] + self.enclosure(-offset)) * self.enclosure(1 / slope)
                interval = self.interval[variable] & solved
                return None if interval.is_empty else self.with_interval(variable, interval)
        return Region(self.intervals, (*self.facts, (base, signs)))

    def _split(self, expr: Expr) -> tuple[Signs, list[tuple[Expr, int]]]:
        """The sign of its factors that keep one strict sign, and the other factors."""
        product = factored(expr)
        sign, unknown = _sign_of(product.constant), []
        for base, k in product.powers:
            signs = self._signs_of_factor(base)
            if signs in (POSITIVE, NEGATIVE):
                sign = _times(sign, _raised(signs, k))
            else:
                unknown.append((base, k))
        return sign, unknown

    def _signs_of_factor(self, base: Expr) -> Signs:
        return _signs_of_polynomial(self, base) & self._by_facts(base)

    def _by_facts(self, expr: Expr) -> Signs:
        signs = ANY
        for known, allowed in self.facts:
            if known == expr:
                signs &= allowed
            elif known == -expr:
                signs &= _times(NEGATIVE, allowed)
        return signs


@lru_cache(CACHED)
def _enclosure_of_atom(region: Region, atom: Expr) -> ExactInterval:
    argument = region.enclosure(atom.args[0])
    return argument.exp() if isinstance(atom, Exp) else argument.log()


@lru_cache(CACHED)
def _signs_of_polynomial(region: Region, expr: Expr) -> Signs:
    """Each atom is taken as a variable of its own, which runs over its enclosure."""
    generators, numerator, denominator = _in_ring(expr)
    intervals = [region.enclosure(generator) for generator in generators]
    if math.prod(int(degree) + 1 for degree in numerator.degrees()) > MOST_COEFFICIENTS:
        return ANY
    return _times(_signs_on_box(numerator, intervals), _signs_on_box(denominator, intervals))


@lru_cache(CACHED)
def _in_ring(expr: Expr) -> tuple[list[Expr], Polynomial, Polynomial]:
    ring = Ring(expr)
    return ring.generators, *ring.quotient(expr)


def _signs_on_box(polynomial: Polynomial, intervals: list[ExactInterval]) -> Signs:
    if polynomial.is_constant():
        return ZERO if polynomial.is_zero() else _sign_of(polynomial.leading_coefficient())
    index = next(i for i, degree in enumerate(polynomial.degrees()) if degree > 0)
    interval = intervals[index]
    halves = [interval & FROM_ZERO, interval & -FROM_ZERO] if interval.low < 0 < interval.high else [interval]
    signs: Signs = frozenset()
    for half in halves:
        signs |= _signs_along(polynomial, index, half, intervals)
        if signs == ANY:
            break
    return signs


def _signs_along(polynomial: Polynomial, index: int, interval: ExactInterval, intervals: list[ExactInterval]) -> Signs:
    """Write it as Σ cⱼ bⱼ(t), where the cⱼ are free of the variable t, and each bⱼ is positive inside the interval.

    On [a, b] the bⱼ are Bernstein's, (t − a)ʲ(b − t)ⁿ⁻ʲ/(b − a)ⁿ. On a half line that ends at a they are |t − a|ʲ.
    At an end, only the first or the last of them is not 0.
    """
    (start, start_is_open), (end, end_is_open) = interval.ends[:: 1 if interval.low > -math.inf else -1]
    step = end - start if interval.is_bounded else 1 if end > start else -1
    coefficients = _taylor(polynomial, index, fmpq(*start.as_integer_ratio()), fmpq(*step.as_integer_ratio()))
    n = len(coefficients) - 1
    if interval.is_bounded:
        coefficients = [sum(math.comb(n - k, j - k) * coefficients[k] for k in range(j + 1)) for j in range(n + 1)]
    each: list[Signs] = []
    for coefficient in coefficients:
        each.append(_signs_on_box(coefficient, intervals))
        if frozenset().union(*each) >= NONZERO:
            return ANY
    inside = reduce(_plus, each)
    return inside | (frozenset() if start_is_open else each[0]) | (frozenset() if end_is_open else each[-1])


def _taylor(polynomial: Polynomial, index: int, start: object, step: object) -> list[Polynomial]:
    """The coefficients of p(start + step · s), as a polynomial in s."""
    coefficients = []
    for k in range(1, int(polynomial.degrees()[index]) + 2):
        coefficients.append(polynomial.subs({index: start}))
        polynomial = polynomial.derivative(index) * step / k
    return coefficients


def _product(powers: list[tuple[Expr, int]]) -> Expr:
    return sympy.Mul(*[base**k for base, k in powers])


def _sign_of(number: Expr) -> Signs:
    return POSITIVE if number > 0 else NEGATIVE if number < 0 else ZERO


def _times(a: Signs, b: Signs) -> Signs:
    return frozenset(x * y for x in a for y in b)


def _plus(a: Signs, b: Signs) -> Signs:
    """For signs that are never opposite."""
    return frozenset(x or y for x in a for y in b)


def _raised(signs: Signs, exponent: int) -> Signs:
    return frozenset(sign ** abs(exponent) for sign in signs if sign or exponent > 0)


def interval_of(signs: Signs) -> ExactInterval:
    return WITH_SIGNS.get(signs, REALS)
