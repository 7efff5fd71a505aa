"""Steps for a goal that cannot be read yet, or that has a precondition to use. Nothing here is trusted."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import sympy

from omdcheck.verify.prove.hints.samples import seen_signs
from omdcheck.verify.prove.rules.algebra import Expr, factored, linear, rational, size
from omdcheck.verify.prove.rules.checker import (
    Assume,
    Cases,
    Goal,
    Lemma,
    Rule,
)
from omdcheck.verify.prove.rules.reading import Undefined, Unsettled, read
from omdcheck.verify.prove.rules.region import (
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    ZERO,
    Region,
)
from omdcheck.verify.prove.rules.terms import Precondition, Source, variables_of


def may_use_setting(goal: Goal) -> bool:
    """Whether more is known of the goal's variables than its region shows."""
    if goal.setting is None:
        return False
    if goal.setting.has_totals(goal.formula) or assumption(goal) or in_the_way_of_preconditions(goal):
        return True
    return any(bears_on(each, goal) and not _fits_a_region(each, goal) for each in goal.setting.preconditions)


def assumption(goal: Goal) -> Assume | None:
    """A precondition that bears on the goal, and that the region does not yet imply."""
    for index, precondition in _preconditions(goal):
        with suppress(Unsettled, Undefined):
            if not goal.region.signs(read(precondition.formula, goal.region)) <= precondition.signs:
                return Assume(index)
    return None


def bears_on(precondition: Precondition, goal: Goal) -> bool:
    """Whether it shares a variable with the goal, and is about no other vector. A definition is about its last."""
    assert goal.setting is not None
    own, goals = precondition.formula.free_symbols, goal.formula.free_symbols
    vectors = [each for each in goal.setting.region.interval if each in own and each in goal.setting.coordinates]
    about = vectors[-1:] if precondition.source is Source.DEFINITION else vectors
    return not own.isdisjoint(goals) and goals.issuperset(about)


def in_the_way_of_preconditions(goal: Goal) -> list[Expr]:
    """The formulas whose signs are needed before a precondition can be read."""
    unsettled = []
    for _, precondition in _preconditions(goal):
        try:
            read(precondition.formula, goal.region)
        except Unsettled as kink:
            if precondition.source is Source.ASSUMPTION or kink.expr.free_symbols <= goal.formula.free_symbols:
                unsettled.append(kink.expr)
        except Undefined:
            pass
    return unsettled


def to_settle(goal: Goal, expr: Expr) -> Iterator[Rule]:
    """Steps towards knowing the sign of a formula: prove the sign of one factor, or take cases on it."""
    region = goal.region
    open_factors = [base for base, _ in factored(expr).powers if len(region.signs(base)) > 1]
    if not open_factors:
        return
    h = min(open_factors, key=size)
    signs = region.signs(h)
    if signs == NONNEGATIVE or (signs != NONPOSITIVE and seen_signs(h, region) <= NONNEGATIVE):
        h = -h  # so that h ≥ 0 is the case in which it is 0
    has_totals = goal.setting is not None and goal.setting.has_totals(h)
    if has_totals or not _is_a_line(h):
        if end := _end_where_zero(h, region):
            yield end
            return
        for wanted in (POSITIVE, NONNEGATIVE):
            yield from (Lemma(g, wanted) for g in (-h, h)[: 1 + has_totals] if not region.signs(g) <= wanted)
    yield Cases(h)


def _preconditions(goal: Goal) -> list[tuple[int, Precondition]]:
    """Those to put into the region. An assumption goes in unless it is on vectors and the goal is not."""
    if goal.setting is None:
        return []
    coordinates = goal.setting.coordinates
    absent = frozenset() if goal.formula.free_symbols & coordinates else coordinates

    def is_relevant(each: Precondition) -> bool:
        is_stated = each.source is Source.ASSUMPTION and each.formula.free_symbols.isdisjoint(absent)
        variables = each.formula.free_symbols
        is_aside = each.source is Source.DEFINITION and variables.isdisjoint(coordinates)  # such as t ≤ T
        is_related = variables <= goal.formula.free_symbols if is_aside else bears_on(each, goal)
        return (is_stated or is_related) and _fits_a_region(each, goal)

    return [(index, each) for index, each in enumerate(goal.setting.preconditions) if is_relevant(each)]


def _fits_a_region(precondition: Precondition, goal: Goal) -> bool:
    """No sample point would meet an equation, or a lemma about sums. Those are for the rule `Use`."""
    assert goal.setting is not None
    is_on_sums = precondition.source in (Source.LEMMA, Source.INDUCTION) and goal.setting.has_totals(
        precondition.formula
    )
    return len(precondition.formula.free_symbols) == 1 or not (is_on_sums or precondition.signs == ZERO)


def _is_a_line(h: Expr) -> bool:
    return len(h.free_symbols) == 1 and all(part.is_Rational for part in linear(h, *h.free_symbols) or [h])


def _end_where_zero(h: Expr, region: Region) -> Cases | None:
    """Set apart an end of an interval, if h is 0 there once some other variables are at their ends too."""
    closed_ends = {
        t: [
            (side, rational(Fraction(end)))
            for side, (end, is_open) in zip((-1, 1), region.interval[t].ends)
            if not is_open
        ]
        for t in variables_of(h)
    }
    for t, ends in closed_ends.items():
        for side, end in ends:
            at_zero = {other: sympy.S.Zero for other in closed_ends if other != t and (-1, 0) in closed_ends[other]}
            for others in ({}, at_zero):
                with suppress(Unsettled, Undefined):
                    if read(h.xreplace(others | {t: end}), region) == 0:
                        return Cases(side * (t - end))
    return None
