"""A formula with sums, seen as one sum of monomials in the coordinates. Nothing here is trusted."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import sympy

from omdcheck.verify.prove.hints.obstacles import assumption
from omdcheck.verify.prove.rules.algebra import CACHED, Expr, derivative, factored
from omdcheck.verify.prove.rules.checker import Goal
from omdcheck.verify.prove.rules.reading import Undefined, Unsettled, read
from omdcheck.verify.prove.rules.region import ANY, POSITIVE, Region
from omdcheck.verify.prove.rules.terms import Formula, Setting

Monomials = dict[Expr, Expr]
"""For each product of factors that vary with the coordinate, its coefficient, which does not."""


@lru_cache(CACHED)
def typical(formula: Formula, region: Region, setting: Setting) -> Goal | None:
    """The formula away from the ends of the intervals, under its preconditions, and above its first kink."""
    goal = Goal(formula, ANY, region.inside, setting)
    try:
        while (rule := assumption(goal)) and (premises := rule.premises(goal)):
            goal = premises[0]
        try:
            read(formula, goal.region)
        except Unsettled as kink:
            goal = next(iter(goal.given(kink.expr, POSITIVE)), goal)
        read(formula, goal.region)
    except (Unsettled, Undefined):
        return None
    return goal


@lru_cache(CACHED)
def monomials(expr: Expr, coordinates: frozenset[Expr]) -> Monomials:
    product = factored(expr)
    numerator = sympy.Mul(*[base**k for base, k in product.powers if k > 0 and base.free_symbols & coordinates])
    found: Monomials = defaultdict(lambda: sympy.S.Zero)
    for term in sympy.Add.make_args(sympy.expand(numerator, deep=False, power_exp=False, power_base=False)):
        coefficient, monomial = (term * (product.expr / numerator)).as_independent(*coordinates, as_Add=False)
        found[monomial] += coefficient
    return _without_zeros(found)


def of_summand(summand: Formula, goal: Goal, setting: Setting) -> Monomials:
    """Empty if it cannot be read."""
    case = typical(summand, goal.region, setting)
    return {} if case is None else monomials(case.expr, setting.coordinates)


def combined(multipliers: Iterable[Expr], goal: Goal, setting: Setting) -> Monomials:
    """Of Σₖ μₖaₖ, for the summands aₖ of the setting's totals."""
    found: Monomials = defaultdict(lambda: sympy.S.Zero)
    for multiplier, total in zip(multipliers, setting.totals):
        for monomial, coefficient in of_summand(total.summand, goal, setting).items() if multiplier != 0 else ():
            found[monomial] += multiplier * coefficient
    return _without_zeros(found)


def constant_slopes(expr: Expr, setting: Setting) -> list[Expr]:
    """For each total, the formula's slope in it if that depends on no total, and otherwise 0."""
    slopes = [
        factored(derivative(expr, total.value)).expr if total.value in setting.named_totals else sympy.S.Zero
        for total in setting.totals
    ]
    return [sympy.S.Zero if setting.has_totals(slope) else slope for slope in slopes]


def ratios(a: Monomials, b: Monomials) -> list[Expr]:
    """The numbers μ for which a − μb loses a monomial, with those first that take away the most."""
    found = [factored(a[monomial] / b[monomial]).expr for monomial in a if monomial in b]
    return sorted(dict.fromkeys(found), key=found.count, reverse=True)


def _without_zeros(found: Monomials) -> Monomials:
    return {monomial: factored(each).expr for monomial, each in found.items() if factored(each).constant != 0}
