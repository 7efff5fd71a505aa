"""Steps for a goal that cannot be read yet, or that has a precondition to use. Nothing here is trusted."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import sympy

from omdcheck.verify.prove.algebra import Expr, factored, linear, rational, size
from omdcheck.verify.prove.checker import (
    Assume,
    Cases,
    Goal,
    Lemma,
    Rule,
)
from omdcheck.verify.prove.reading import Undefined, Unsettled, read
from omdcheck.verify.prove.region import (
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    Region,
)
from omdcheck.verify.prove.samples import seen_signs
from omdcheck.verify.prove.terms import Precondition, variables_of


def may_use_setting(goal: Goal) -> bool:
    if goal.setting is None:
        return False
    return goal.setting.has_totals(goal.formula) or bool(assumption(goal) or in_the_way_of_preconditions(goal))


def assumption(goal: Goal) -> Assume | None:
    """A precondition that bears on the goal, and that the region does not yet imply."""
    for index, precondition in _preconditions(goal):
        with suppress(Unsettled, Undefined):
            if not goal.region.signs(read(precondition.formula, goal.region)) <= precondition.signs:
                return Assume(index)
    return None


def in_the_way_of_preconditions(goal: Goal) -> list[Expr]:
    """The formulas whose signs are needed before a precondition can be read."""
    unsettled = []
    for _, precondition in _preconditions(goal):
        try:
            read(precondition.formula, goal.region)
        except Unsettled as error:
            unsettled.append(error.expr)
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
    """One on the coordinates has no bearing on a goal that has none."""
    if goal.setting is None:
        return []
    absent = frozenset() if goal.formula.free_symbols & goal.setting.coordinates else goal.setting.coordinates
    return [(k, each) for k, each in enumerate(goal.setting.preconditions) if not each.formula.free_symbols & absent]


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
