"""Multipliers with which a goal about sums may follow term by term. Nothing here is trusted."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

import sympy

from omdcheck.verify.prove.hints import summands
from omdcheck.verify.prove.rules.algebra import Expr, derivative, factored, rational, size
from omdcheck.verify.prove.rules.checker import Goal, Rule, Termwise
from omdcheck.verify.prove.rules.reading import Undefined, Unsettled, read
from omdcheck.verify.prove.rules.terms import Setting, Source, Total, plus, times

REWRITINGS = 3
"""Of one sum by others. A coefficient in a sum is seldom more deeply nested."""


def to_separate(goal: Goal) -> Iterator[Rule]:
    """For a goal with sums."""
    if goal.setting is None or not goal.setting.has_totals(goal.formula):
        return
    tried = set()
    as_it_is = _Split(goal, goal.setting, (sympy.S.Zero,) * len(goal.setting.totals))
    for split in _tangents(as_it_is):
        for shares in _shares(split):
            multipliers = split.adding(shares).multipliers
            if multipliers not in tried:
                tried.add(multipliers)
                yield Termwise(multipliers)


@dataclass(frozen=True)
class _Split:
    """The goal's formula as a rest plus one sum, as the rule `Termwise` takes it apart."""

    goal: Goal
    setting: Setting
    multipliers: tuple[Expr, ...]

    @property
    def rest(self) -> Expr:
        taken = sum(mu * total.value for mu, total in zip(self.multipliers, self.setting.totals))
        return factored(self.goal.expr - taken).expr

    @property
    def summand(self) -> Goal | None:
        parts = [times(mu, total.summand) for mu, total in zip(self.multipliers, self.setting.totals) if mu != 0]
        return summands.typical(reduce(plus, parts, sympy.S.Zero), self.goal.region, self.setting)

    def adding(self, more: dict[int, Expr]) -> _Split:
        multipliers = tuple(factored(mu + more.get(k, 0)).expr for k, mu in enumerate(self.multipliers))
        return _Split(self.goal, self.setting, multipliers)


def _tangents(as_it_is: _Split) -> Iterator[_Split]:
    """The tangent of the rest in the totals: where they are, where those in which it bends are 1, and are equal."""
    setting = as_it_is.setting
    for rewrite in (lambda split: split, _in_simplest_sums):
        split = rewrite(as_it_is)
        slopes = {k: derivative(split.rest, total.value) for k, total in _named(setting)}
        bent = [setting.totals[k].value for k, slope in slopes.items() if setting.has_totals(factored(slope).expr)]
        for value in [None, sympy.S.One, *bent[: len(bent) > 1]] if bent else [None]:
            at = {} if value is None else dict.fromkeys(bent, value)
            with suppress(Unsettled, Undefined):
                tangent = {k: read(slope.xreplace(at), split.goal.region) for k, slope in slopes.items()}
                if all(slope.free_symbols.isdisjoint(setting.coordinates) for slope in tangent.values()):
                    yield split.adding(tangent)


def _in_simplest_sums(split: _Split) -> _Split:
    """Take out of the sum each part that is a known total, or a total times a function of totals."""
    goal, setting = split.goal, split.setting
    for _ in range(REWRITINGS):
        before = split
        split = split.adding(dict(enumerate(summands.constant_slopes(split.rest, setting))))
        for k, total in reversed(list(enumerate(setting.totals))):
            in_sum = summands.combined(split.multipliers, goal, setting)
            own = summands.of_summand(total.summand, goal, setting)
            if own and own.keys() <= in_sum.keys():
                longest = max(own, key=size)
                share = factored(in_sum[longest] / own[longest]).expr
                if total.value in setting.named_totals:
                    share = sympy.Add(*filter(setting.has_totals, _terms(share)))
                split = split.adding({k: -share})
        if split == before:
            break
    return split


def _shares(split: _Split) -> Iterator[dict[int, Expr]]:
    """Ways in which the totals of a known value can take up the rest, by their index."""
    setting = split.setting
    yield {}
    rest, summand = _level(split), split.summand
    if rest is None:
        return
    variables = rest.free_symbols | (summand.expr.free_symbols if summand else set())
    known = {
        k: total.value
        for k, total in enumerate(setting.totals)
        if total.value not in setting.named_totals
        and total.value != 0
        and (summand is None or (total.value.free_symbols | total.summand.free_symbols) & variables)
    }
    points = {k: setting.totals[k].summand for k in known if setting.totals[k].summand in setting.coordinates}

    def with_slopes(slopes: Callable[..., Iterator[Expr]]) -> Iterator[dict[int, Expr]]:
        for k, u in points.items() if summand else ():
            for slope in slopes(summand, setting, u, list(points.values())):
                yield from ({k: -slope, j: (rest + slope * known[k]) / known[j]} for j in known if j != k)

    yield from with_slopes(_slopes_of_a_projection)
    yield from ({k: rest / value} for k, value in known.items())
    yield from with_slopes(_slopes_where_least)


def _level(split: _Split) -> Expr | None:
    """The rest at the point of tangency, which is where it has no totals if there is such a point."""
    setting = split.setting
    if split.rest.free_symbols & setting.coordinates:
        return None
    at_one = dict.fromkeys(setting.named_totals, sympy.S.One)
    slopes = [factored(derivative(split.rest, value)).expr for value in setting.named_totals]
    with suppress(Unsettled, Undefined):
        if all(read(slope.xreplace(at_one), split.goal.region) == 0 for slope in slopes):
            return read(split.rest.xreplace(at_one), split.goal.region)
    return split.rest


def _slopes_where_least(summand: Goal, setting: Setting, u: Expr, points: list[Expr]) -> Iterator[Expr]:
    """Slopes in u that are the same at each coordinate: where the points coincide, anywhere, and at 1/d."""
    slope, coordinates = derivative(summand.expr, u), setting.coordinates
    places = [dict.fromkeys(points, u), {}]
    for d in [total.value for total in setting.totals if total.summand == 1]:
        for side in (1, 0):
            ends = {v: summand.region.interval[v].ends[side][0] for v in coordinates}
            at_ends = {v: rational(end) for v, end in ends.items() if isinstance(end, Fraction)}
            places.append(at_ends | dict.fromkeys(points, 1 / d))
    for place in places:
        with suppress(Unsettled, Undefined):
            terms = _terms(read(slope.xreplace(place), summand.region))
            yield sympy.Add(*[term for term in terms if term.free_symbols.isdisjoint(coordinates)])


def _slopes_of_a_projection(summand: Goal, setting: Setting, u: Expr, points: list[Expr]) -> Iterator[Expr]:
    """With a floor or a cap, what is left of the slope should be the formula whose sign says which one is reached."""
    slope, coordinates = derivative(summand.expr, u), setting.coordinates
    for gap in _gaps(summand, setting):
        for scale in summands.ratios(summands.monomials(slope, coordinates), summands.monomials(gap, coordinates))[:1]:
            if (constant := factored(slope - scale * gap).expr).free_symbols.isdisjoint(coordinates):
                yield constant


def _gaps(summand: Goal, setting: Setting) -> Iterator[Expr]:
    for precondition in setting.preconditions:
        try:
            read(precondition.formula, summand.region)
        except Unsettled as kink:
            yield from [kink.expr] if precondition.source is Source.DEFINITION else []
        except Undefined:
            pass


def _named(setting: Setting) -> list[tuple[int, Total]]:
    return [(k, total) for k, total in enumerate(setting.totals) if total.value in setting.named_totals]


def _terms(expr: Expr) -> tuple[Expr, ...]:
    return sympy.Add.make_args(sympy.expand_mul(expr))
