"""The rules of proof, and the checker that replays them. A proof is plain data, and the search for it is not trusted.

A rule turns a goal into the goals that imply it, after checking its own side conditions.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from typing import get_args

from omdcheck.verify.prove.rules.algebra import Expr, Log, derivative, linear, rational
from omdcheck.verify.prove.rules.intervals import ExactInterval
from omdcheck.verify.prove.rules.reading import Undefined, Unsettled, read
from omdcheck.verify.prove.rules.region import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    WITH_SIGNS,
    ZERO,
    Region,
    Signs,
    interval_of,
)
from omdcheck.verify.prove.rules.terms import Formula, Setting, plus, times


class Rejected(Exception):
    """A step does not follow."""


@dataclass(frozen=True)
class Goal:
    """At every point of the region, the formula has a finite value, with one of these signs."""

    formula: Formula
    signs: Signs
    region: Region
    setting: Setting | None = None
    """If given, only the points of the claim's domain are meant. A rule that moves a variable leaves that domain."""

    @property
    def expr(self) -> Expr:
        return read(self.formula, self.region)

    def given(self, expr: Expr, signs: Signs) -> list[Goal]:
        """The goal at the points where `expr` has these signs, or nothing if there is no such point."""
        region = self.region.given(expr, signs)
        return [] if region is None else [replace(self, region=region)]


@dataclass(frozen=True)
class Evident:
    """The sign can be read off the factors."""

    def premises(self, goal: Goal) -> list[Goal]:
        _require(goal.region.signs(goal.expr) <= goal.signs, "the sign is not evident")
        return []


@dataclass(frozen=True)
class Cases:
    """Either h ≥ 0 or h < 0."""

    h: Expr

    def premises(self, goal: Goal) -> list[Goal]:
        h = read(self.h, goal.region)
        return goal.given(h, NEGATIVE) + goal.given(h, NONNEGATIVE)


@dataclass(frozen=True)
class Lemma:
    """Prove that h has these signs, and then use that."""

    h: Expr
    signs: Signs

    def premises(self, goal: Goal) -> list[Goal]:
        h = read(self.h, goal.region)
        return [replace(goal, formula=h, signs=self.signs), *goal.given(h, self.signs)]


@dataclass(frozen=True)
class Assume:
    """Use one of the claim's preconditions."""

    index: int

    def premises(self, goal: Goal) -> list[Goal]:
        precondition = _setting(goal).preconditions[self.index]
        return goal.given(read(precondition.formula, goal.region), precondition.signs)


@dataclass(frozen=True)
class Use:
    """f = (f − μh) + μh, for a precondition h ≥ 0 and μ ≥ 0. If h = 0, then μ may be any number."""

    index: int
    multiplier: Expr

    def premises(self, goal: Goal) -> list[Goal]:
        precondition = _setting(goal).preconditions[self.index]
        h, mu = read(precondition.formula, goal.region), read(self.multiplier, goal.region)
        rest = replace(goal, formula=read(goal.expr - mu * h, goal.region))
        if precondition.signs == ZERO:
            return [rest]
        _require_inequality(goal)
        if precondition.signs == goal.signs == POSITIVE:
            return [replace(rest, signs=NONNEGATIVE), replace(goal, formula=mu)]
        return [rest, replace(goal, formula=mu, signs=NONNEGATIVE)]


@dataclass(frozen=True)
class Product:
    """f = ab, where both are nonnegative, or both positive."""

    a: Expr
    b: Expr

    def premises(self, goal: Goal) -> list[Goal]:
        _require_inequality(goal)
        a, b = read(self.a, goal.region), read(self.b, goal.region)
        _require(read(a * b - goal.expr, goal.region) == 0, "that is not the product")
        return [replace(goal, formula=a), replace(goal, formula=b)]


@dataclass(frozen=True)
class Logarithms:
    """f = a − b, where both are positive, so f has the sign of ln a − ln b."""

    a: Expr
    b: Expr

    def premises(self, goal: Goal) -> list[Goal]:
        _require(read(self.a - self.b - goal.expr, goal.region) == 0, "that is not the difference")
        logarithms = [read(Log(side), goal.region) for side in (self.a, self.b)]
        return [replace(goal, formula=logarithms[0] - logarithms[1])]


@dataclass(frozen=True)
class Termwise:
    """For totals Sₖ = Σᵢ aₖᵢ and any numbers μₖ, f = (f − Σₖ μₖSₖ) + Σᵢ (Σₖ μₖaₖᵢ). Prove each part, whatever d is."""

    multipliers: tuple[Expr, ...]

    def premises(self, goal: Goal) -> list[Goal]:
        setting = _setting(goal)
        _require(goal.signs in (ZERO, NONNEGATIVE, POSITIVE), "a sum need not keep these signs")
        _require(len(self.multipliers) == len(setting.totals), "each total needs one multiplier")
        multipliers = [read(multiplier, goal.region) for multiplier in self.multipliers]
        _require(not any(mu.free_symbols & setting.coordinates for mu in multipliers), "a multiplier varies with i")
        used = [(mu, total) for mu, total in zip(multipliers, setting.totals) if mu != 0]
        rest = goal.expr - sum(mu * total.value for mu, total in used)
        summand = reduce(plus, [times(mu, total.summand) for mu, total in used], rational(0))

        # What is known of one coordinate so far need not be true of the others.
        everywhere = goal.region.with_facts_if(lambda fact, _: not fact.free_symbols & setting.coordinates)
        for coordinate in setting.coordinates:
            everywhere = everywhere.with_interval(coordinate, setting.region.interval[coordinate])
        return [
            Goal(rest, goal.signs | ZERO, goal.region, setting),
            Goal(summand, goal.signs, everywhere, setting),
        ]


@dataclass(frozen=True)
class Least:
    """f is least where t = a: from there to t, it has a value at every point, and it does not fall."""

    t: Expr
    a: Expr
    rises_strictly: bool = False
    """Then f > 0 follows from f(a) ≥ 0, if t is never a."""

    def premises(self, goal: Goal) -> list[Goal]:
        _require_inequality(goal)
        f, t, a = goal.expr, self.t, read(self.a, goal.region)
        _require(t.is_Symbol and not a.has(t), "the point must not move with the variable")
        sides = goal.region.signs(t - a)
        _require(not (self.rises_strictly and 0 in sides), "the variable may be at the point")
        premises = [Goal(f.xreplace({t: a}), NONNEGATIVE if self.rises_strictly else goal.signs, goal.region)]
        between = self._between(goal.region, a)
        for side in sorted(sides - ZERO):
            slope = Goal(side * derivative(f, t), POSITIVE if self.rises_strictly else NONNEGATIVE, between)
            premises += Goal(f, ANY, between).given(side * (t - a), NONNEGATIVE)
            premises += slope.given(side * (t - a), POSITIVE)
        return premises

    def _between(self, region: Region, a: Expr) -> Region:
        """With each point of the region, it has all those on the way to t = a."""

        def holds_on_the_way(fact: Expr, signs: Signs) -> bool:
            if not fact.has(self.t):
                return True
            is_convex = linear(fact, self.t) is not None and signs in WITH_SIGNS
            return is_convex and region.signs(fact.xreplace({self.t: a})) <= signs

        interval = region.interval[self.t] | (region.enclosure(a) & interval_of(region.signs(a)))
        return region.with_facts_if(holds_on_the_way).with_interval(self.t, interval)


@dataclass(frozen=True)
class Concave:
    """f is concave in t, so it is least at one end of t's interval."""

    t: Expr

    def premises(self, goal: Goal) -> list[Goal]:
        _require_inequality(goal)
        f, t, interval = goal.expr, self.t, goal.region.interval[self.t]
        _require(interval.is_bounded, "the interval has no end")
        closed = _without(goal.region, t).with_interval(t, ExactInterval(interval.low, interval.high))
        at_ends = [Goal(f.xreplace({t: rational(Fraction(end))}), goal.signs, goal.region) for end, _ in interval.ends]
        return [*at_ends, Goal(f, ANY, closed), Goal(-derivative(derivative(f, t), t), NONNEGATIVE, closed)]


@dataclass(frozen=True)
class Substitute:
    """Put w = h, so that t = inverse. Show that h lies in the interval, and prove f for every w there."""

    t: Expr
    w: Expr
    h: Expr
    inverse: Expr
    interval: ExactInterval

    def premises(self, goal: Goal) -> list[Goal]:
        _require(self.t.is_Symbol and self.w.is_Symbol and self.w not in goal.region.interval, "w is not new")
        _require(self.interval.is_exact and not self.interval.is_empty, "the interval is rounded, or empty")
        h = read(self.h, goal.region)
        region = _without(goal.region, self.t).with_interval(self.w, self.interval)
        inverse = read(self.inverse, region)
        _require(read(inverse.xreplace({self.w: h}) - self.t, goal.region) == 0, "that is not the inverse")
        inside = [
            Goal(side * (h - rational(Fraction(end))), POSITIVE if is_open else NONNEGATIVE, goal.region)
            for side, (end, is_open) in zip((1, -1), self.interval.ends)
            if abs(end) != math.inf
        ]
        return [*inside, Goal(goal.expr.xreplace({self.t: inverse}), goal.signs, region)]


Rule = Evident | Cases | Lemma | Assume | Use | Product | Logarithms | Termwise | Least | Concave | Substitute


@dataclass(frozen=True)
class Proof:
    rule: Rule
    proofs: tuple[Proof, ...] = ()
    """One for each of the rule's premises."""


@dataclass(frozen=True)
class Checked:
    """A goal that the checker has accepted, with how. Reports are written from these."""

    goal: Goal
    rule: Rule
    premises: tuple[Checked, ...]


def check(goal: Goal, proof: Proof) -> Checked:
    """Replay a proof. Raises `Rejected` unless every step follows."""
    _require(type(proof.rule) in get_args(Rule), "that is not one of the rules")
    try:
        premises = proof.rule.premises(goal)
    except (Unsettled, Undefined) as error:
        raise Rejected("a formula may have no value, or a kink") from error
    _require(len(premises) == len(proof.proofs), "each premise needs one proof")
    return Checked(goal, proof.rule, tuple(map(check, premises, proof.proofs)))


def _without(region: Region, variable: Expr) -> Region:
    return region.with_facts_if(lambda fact, _: not fact.has(variable))


def _setting(goal: Goal) -> Setting:
    if goal.setting is None:
        raise Rejected("the goal has left the claim's domain")
    return goal.setting


def _require_inequality(goal: Goal) -> None:
    _require(goal.signs in (NONNEGATIVE, POSITIVE), "the rule is for f ≥ 0 or f > 0")


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise Rejected(otherwise)
