"""A glance at a formula on a few points. It steers the search away from what is false, and proves nothing."""

import math
import operator
import random
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

from flint import arb, ctx, fmpq

from omdcheck.verify.prove.rules.algebra import CACHED, Exp, Expr
from omdcheck.verify.prove.rules.intervals import BITS, ExactInterval
from omdcheck.verify.prove.rules.region import Region, Signs

POINTS = 32
SPECIAL_POINTS = 8
DRAWS = 8 * POINTS
"""Points that break a fact are drawn again, up to this many in all."""
FAR = 1000
"""Stands in for an infinite end."""
DECADES = 6
"""How close to an end, or to 0, the points go."""

Point = dict[Expr, Any]
"""Balls for the variables, and for each formula that has been evaluated there."""


@lru_cache(CACHED)
def seen_signs(expr: Expr, region: Region) -> Signs:
    """The signs of the formula at the points, where they are certain."""
    with ctx.workprec(BITS):
        return frozenset(sign for point in _points(region) if (sign := _sign(expr, point)) is not None)


def falls_from(a: Expr, t: Expr, slope: Expr, region: Region) -> bool:
    """Whether, at some point, a formula with this slope in t falls as t moves away from a."""
    with ctx.workprec(BITS):
        return any((point[t] - _value(a, point)) * _value(slope, point) < 0 for point in _points(region))


@lru_cache(maxsize=256)
def _points(region: Region) -> list[Point]:
    drawn = {variable: _numbers(place, interval) for place, (variable, interval) in enumerate(region.intervals)}
    points: list[Point] = []
    for draw in range(DRAWS):
        point = {variable: numbers[draw] for variable, numbers in drawn.items()}
        if all(_sign(fact, point) in signs for fact, signs in region.facts):
            points.append(point)
        if len(points) == POINTS:
            break
    return points


@lru_cache(maxsize=1024)
def _numbers(seed: int, interval: ExactInterval) -> list[Any]:
    """One for each draw. The regions of one search have most of their intervals in common."""
    generator = random.Random(seed)
    low = _ball(interval.low if interval.low > -math.inf else min(interval.high, 0) - FAR)
    high = _ball(interval.high if interval.high < math.inf else max(interval.low, 0) + FAR)
    special = _special_numbers(interval)
    first = generator.choices(special, k=SPECIAL_POINTS) if special else []
    return first + [_number(generator, low, high) for _ in range(DRAWS - len(first))]


def _special_numbers(interval: ExactInterval) -> list[Any]:
    """Where sides tend to meet."""
    numbers = [Fraction(0), Fraction(1), interval.low, interval.high]
    return [_ball(number) for number in numbers if isinstance(number, Fraction) and number in interval]


def _number(generator: random.Random, low: Any, high: Any) -> Any:
    small = 10 ** (-DECADES * generator.random() ** 2)
    way = generator.randrange(4)
    if way == 0:
        return low + (high - low) * small
    if way == 1:
        return high - (high - low) * small
    modest = arb(generator.choice((-3, 3)) * small)
    if way == 2 and low < modest < high:
        return modest
    return low + (high - low) * generator.random()


def _ball(number: Fraction | float) -> Any:
    return arb(fmpq(*number.as_integer_ratio()))


def _sign(expr: Expr, point: Point) -> int | None:
    value = _value(expr, point)
    return 1 if value > 0 else -1 if value < 0 else 0 if value == 0 else None


def _value(expr: Expr, point: Point) -> Any:
    if expr not in point:
        values = [_value(argument, point) for argument in expr.args]
        if expr.is_Rational:
            point[expr] = arb(fmpq(expr.p, expr.q))
        elif expr.is_Pow:
            point[expr] = values[0] ** int(expr.exp)
        elif expr.is_Add or expr.is_Mul:
            point[expr] = reduce(operator.add if expr.is_Add else operator.mul, values)
        elif expr.is_Function:
            point[expr] = values[0].exp() if isinstance(expr, Exp) else values[0].log()
        else:
            point[expr] = arb.nan()
    return point[expr]
