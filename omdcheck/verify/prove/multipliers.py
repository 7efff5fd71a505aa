"""Multipliers with which a goal about sums may follow term by term. Nothing here is trusted."""

from __future__ import annotations

from collections.abc import Iterator

import sympy

from omdcheck.verify.prove.algebra import Expr, derivative, factored
from omdcheck.verify.prove.checker import (
    Goal,
    Rule,
    Termwise,
)
from omdcheck.verify.prove.obstacles import assumption
from omdcheck.verify.prove.reading import Undefined, Unsettled, read
from omdcheck.verify.prove.region import (
    POSITIVE,
)
from omdcheck.verify.prove.terms import Formula, Setting, plus, times


def to_separate(goal: Goal) -> Iterator[Rule]:
    """For a goal with sums."""
    if goal.setting is not None and goal.setting.has_totals(goal.formula):
        yield from map(Termwise, _multipliers(goal, goal.setting))


def _multipliers(goal: Goal, setting: Setting) -> Iterator[tuple[Expr, ...]]:
    """The tangent of f in the totals; then what the points of the simplex can take up, since each sums to 1."""
    f = goal.expr
    named = [total.value for total in setting.totals if total.value.is_Symbol]
    tried = set()
    nonlinear = {value: sympy.S.One for value in named if factored(derivative(f, value)).expr.has(*named)}
    for at in [{}, nonlinear] if nonlinear else [{}]:
        try:
            slopes = {value: read(derivative(f, value).xreplace(at), goal.region) for value in named}
            rest = read((f - sum(slope * value for value, slope in slopes.items())).xreplace(at), goal.region)
        except (Unsettled, Undefined):
            continue
        base = [slopes.get(total.value, sympy.S.Zero) for total in setting.totals]
        if any(slope.free_symbols & setting.coordinates for slope in base):
            continue
        for shares in _shares(goal, setting, base, rest):
            multipliers = tuple(factored(shares.get(k, slope)).expr for k, slope in enumerate(base))
            if multipliers not in tried:
                tried.add(multipliers)
                yield multipliers


def _shares(goal: Goal, setting: Setting, base: list[Expr], rest: Expr) -> Iterator[dict[int, Expr]]:
    """Multipliers for the totals that are 1, by their index. They add up to `rest`, or there are none."""
    ones = [k for k, total in enumerate(setting.totals) if total.value == 1]
    yield {}
    if rest.free_symbols & setting.coordinates:
        return
    yield from ({k: rest} for k in ones)
    points = {k: setting.totals[k].summand for k in ones if setting.totals[k].summand in setting.coordinates}
    for k, u in points.items():
        if (slope := _constant_slope(goal, setting, base, u, list(points.values()))) is not None:
            yield from ({k: -slope, j: rest + slope} for j in ones if j != k)


def _constant_slope(goal: Goal, setting: Setting, base: list[Expr], u: Expr, points: list[Expr]) -> Expr | None:
    """The part of the summand's slope in u that is the same at each coordinate, where the points coincide."""
    summand: Formula = sympy.S.Zero
    for multiplier, total in zip(base, setting.totals):
        if multiplier != 0:
            summand = plus(summand, times(multiplier, total.summand))
    try:
        typical = _typical_case(Goal(summand, goal.signs, goal.region.inside, setting))
        slope = read(derivative(typical.expr, u).xreplace(dict.fromkeys(points, u)), typical.region)
    except (Unsettled, Undefined):
        return None
    terms = sympy.Add.make_args(sympy.expand_mul(slope))
    return sympy.Add(*[term for term in terms if not term.free_symbols & setting.coordinates])


def _typical_case(goal: Goal) -> Goal:
    """The goal under its preconditions, and on the upper side of its first kink."""
    while (rule := assumption(goal)) and (premises := rule.premises(goal)):
        goal = premises[0]
    try:
        read(goal.formula, goal.region)
    except Unsettled as kink:
        return next(iter(goal.given(kink.expr, POSITIVE)), goal)
    return goal
