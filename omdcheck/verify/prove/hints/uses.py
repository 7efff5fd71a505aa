"""Multiples of preconditions to take away from a goal. Nothing here is trusted."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy

from omdcheck.verify.prove.hints import obstacles, summands
from omdcheck.verify.prove.hints.moves import FREE, LIKELY, Move
from omdcheck.verify.prove.rules.algebra import Exp, Expr, Log, derivative, factored, size
from omdcheck.verify.prove.rules.checker import Goal, Use
from omdcheck.verify.prove.rules.reading import Undefined, Unsettled, read
from omdcheck.verify.prove.rules.region import NONNEGATIVE, ZERO
from omdcheck.verify.prove.rules.terms import Precondition, Setting, Source, variables_of

MULTIPLIERS = 2
"""How many are tried for one precondition."""
MOST_DIVISOR = 8
"""In symbols. A multiplier that divides by more than this takes one part away, and makes all the others longer."""


def to_use(goal: Goal, used: frozenset[int], may_separate: bool) -> list[Move]:
    """Those that leave the least come first. What the claim cites, or a run gives, is meant to be used, and is free."""
    setting = goal.setting
    if setting is None:
        return []
    ranked = []
    for index, precondition in enumerate(setting.preconditions):
        through_sums = may_separate and setting.has_totals(goal.expr) and setting.has_totals(precondition.formula)
        if index in used or not (through_sums or obstacles.bears_on(precondition, goal)):
            continue
        with suppress(Unsettled, Undefined):
            h = read(precondition.formula, goal.region)
            if len(h.free_symbols) > 1 or (through_sums and h.free_symbols):
                is_meant = precondition.source in (Source.LEMMA, Source.INDUCTION) or precondition.signs == ZERO
                options = _options(goal, setting, precondition, h, through_sums)
                ranked += [(left, Use(index, mu), FREE if is_meant else LIKELY) for left, mu in options]
    return [(rule, cost) for _, rule, cost in sorted(ranked, key=lambda each: (each[2], each[0]))]


def _options(
    goal: Goal, setting: Setting, precondition: Precondition, h: Expr, through_sums: bool
) -> list[tuple[int, Expr]]:
    """The best multipliers, each after the size of what it leaves."""
    f = goal.expr
    candidates = list(_eliminating(f, h))
    if through_sums:
        in_f, in_h = (summands.combined(summands.constant_slopes(each, setting), goal, setting) for each in (f, h))
        candidates += summands.ratios(in_f, in_h)[:MULTIPLIERS]
        if len(in_h) == 1:  # A bound on a square pays for a product too, as in (a − b)² ≤ 2a² + 2b².
            candidates += [2 * mu for mu in summands.ratios(in_f, in_h)]
        if not candidates and precondition.signs == ZERO and precondition.source is Source.DEFINITION:
            candidates = [sympy.S.One, sympy.S.NegativeOne]
    options = []
    for mu in dict.fromkeys(candidates):
        with suppress(Unsettled, Undefined):
            mu = read(mu, goal.region)
            has_its_sign = precondition.signs == ZERO or (goal.signs != ZERO and goal.region.signs(mu) <= NONNEGATIVE)
            if has_its_sign and not (through_sums and mu.free_symbols & setting.coordinates):
                options.append((size(read(f - mu * h, goal.region)), mu))
    return sorted(options, key=lambda each: each[0])[:MULTIPLIERS]


def _eliminating(f: Expr, h: Expr) -> Iterator[Expr]:
    """The μ for which f − μh is free of a variable, an exponential or a logarithm in which both are linear."""
    placeholder = sympy.Symbol("placeholder")
    shared = [variable for variable in variables_of(h) if f.has(variable)]
    for part in shared + sorted(f.atoms(Exp, Log) & h.atoms(Exp, Log), key=sympy.default_sort_key):
        slopes = [factored(derivative(each.xreplace({part: placeholder}), placeholder)).expr for each in (f, h)]
        if 0 not in slopes and not slopes[1].has(placeholder):
            mu = factored(slopes[0] / slopes[1]).expr
            if not mu.has(placeholder) and size(mu) <= size(slopes[0]) + MOST_DIVISOR:
                yield mu
