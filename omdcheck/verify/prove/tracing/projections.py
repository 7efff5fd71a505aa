"""Projections in a traced claim, by the conditions of Karush, Kuhn and Tucker.

The projection of the point with the gradient θ is the least point of ψ(x) − ⟨θ, x⟩ on the set.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

from omdcheck.verify.prove.rules.algebra import Expr
from omdcheck.verify.prove.rules.intervals import ABOVE_ZERO, REALS, ExactInterval
from omdcheck.verify.prove.rules.terms import Precondition, Source, relations
from omdcheck.verify.prove.tracing.record import RECORD, Unknown
from omdcheck.verify.prove.tracing.refusals import closed, refuse
from omdcheck.verify.prove.tracing.regularizers import EUCLIDEAN, TracedPsi
from omdcheck.verify.prove.tracing.symbolic import (
    Comparison,
    Symbolic,
    as_comparison,
    as_vector,
    lift,
    maximum,
    minimum,
    scalar,
    where,
)

Solver = Callable[[Any], Any]
"""Calls the reference at one point of the cross-check, and returns its projection."""


@closed
class TracedSimplex:
    def __init__(self, floor: object = 0, cap: object = 1) -> None:
        self.floor, self.cap = scalar(floor), scalar(cap)

    def _ends(self) -> list[Symbolic | None]:
        return [self.floor, self.cap]

    def _exists(self) -> Comparison:
        d = Symbolic(RECORD.get().sizes[RECORD.get().axis])
        return (self.floor >= 0) & (self.floor * d <= 1) & (self.cap * d >= 1) & (self.cap <= 1)

    def _projection(self, psi: TracedPsi, theta: Symbolic, solver: Solver) -> Symbolic:
        """The x with ∇ψ(x) = θ − λ, cut off at the floor and the cap, for a number λ that makes its sum 1."""
        record = RECORD.get()

        def multiplier(point: Any) -> Any:
            x = solver(point)
            gaps = point.value(theta._formula) - point.regularizer(psi).grad(x)
            return point.m.where(x < point.value(self.cap._formula), gaps, gaps.min()).max()

        definition = Unknown(multiplier, "is the multiplier of a projection onto the simplex, and may be any number")
        made_from = theta._formula, self.floor._formula, self.cap._formula, *psi._parameters()
        shifted = theta - Symbolic(record.unknown("lambda#", REALS, definition, made_from))
        if record.key(self.floor._formula) != 0 or record.key(self.cap._formula) != 1:
            x = _between(psi, shifted, self.floor, self.cap, solver, ExactInterval(Fraction(0), Fraction(1)))
        elif psi._formulas is EUCLIDEAN:
            x = maximum(shifted, 0)
        else:  # Its slope is −∞ at 0, so the floor is never reached.
            x = from_gradient(psi, shifted, know)
        record.has_total(x._formula, sympy.S.One)
        return x


@closed
class TracedBox:
    """An end of None is no bound."""

    def __init__(self, low: object, high: object) -> None:
        self._low, self._high = (None if end is None else +lift(end) for end in (low, high))

    def _ends(self) -> list[Symbolic | None]:
        return [self._low, self._high]

    def _exists(self) -> Comparison:
        return as_comparison(self._low is None or self._high is None or self._low <= self._high)

    def _projection(self, psi: TracedPsi, theta: Symbolic, solver: Solver) -> Symbolic:
        if psi._formulas is EUCLIDEAN:
            x = theta if self._low is None else maximum(theta, self._low)
            return x if self._high is None else minimum(x, self._high)
        if self._high is None:
            x = from_gradient(psi, theta, assume_exists)
            return x if self._low is None else maximum(x, self._low)
        for relation in relations((self._high > 0)._formula):  # At 0 there is a projection, but it has no gradient.
            RECORD.get().require("the upper end of the box is positive", relation, is_side_condition=True)
        return _between(psi, theta, lift(0) if self._low is None else self._low, self._high, solver, REALS)


@closed
class TracedBall:
    def __init__(self, radius: object, norm: int) -> None:
        self.radius, self.norm = scalar(radius), norm

    def _ends(self) -> list[Symbolic | None]:
        return [self.radius, lift(self.norm)]

    def _exists(self) -> Comparison:
        return self.radius > 0

    def _holds(self, x: Symbolic) -> Comparison:
        return abs(x).sum() <= self.radius if self.norm == 1 else x @ x <= self.radius**2

    def _projection(self, psi: TracedPsi, theta: Symbolic, solver: Solver) -> Symbolic:
        """A point x of the ball with ⟨θ − x, u − x⟩ ≤ 0, for each vector u that is known to lie in the ball."""
        record = RECORD.get()
        if psi._formulas is not EUCLIDEAN:
            refuse("projects onto a ball with a regularizer other than the Euclidean")
        members = [as_vector(u) for u in record.scope.intervals if u in record.coordinates and self._has(u)]
        made_from = theta._formula, self.radius._formula
        x = as_vector(
            record.unknown("p#", REALS, Unknown(solver, "is a projection onto a ball"), made_from, is_vector=True)
        )
        know(self._holds(x))
        key = "projections", record.key(self.radius._formula), self.norm
        earlier = record.scope.unknowns.get(key, ())
        for gradient, point, u in [(theta, x, u) for u in members] + [(*pair, x) for pair in earlier]:
            know((gradient - point) @ (u - point) <= 0)
        record.scope.unknowns[key] = (*earlier, (+theta, x))
        return x

    def _has(self, u: Expr) -> bool:
        """Whether the vector is known to lie in it."""
        record = RECORD.get()
        if u in record.by_round and record.axis == "d":
            return False
        with record.inner_scope():
            [inside] = relations(self._holds(as_vector(u))._formula)
            known = [record.key(each.formula) for each in record.scope.preconditions]
            return record.is_evident(inside) or record.key(inside.formula) in known


TracedSet = TracedSimplex | TracedBox | TracedBall


def projection(psi: TracedPsi, theta: Symbolic, onto: TracedSet, solver: Solver) -> Symbolic:
    record = RECORD.get()
    if psi._formulas.separable is not None:
        refuse("projects with a regularizer of its own")
    ends = [None if end is None else end._formula for end in onto._ends()]
    defining = [theta._formula, *psi._parameters(), *ends]
    key = "projection", psi.name, type(onto).__name__, tuple(None if x is None else record.key(x) for x in defining)
    if key not in record.scope.unknowns:
        assume_exists(onto._exists())
        record.require_finite(theta._formula, "the gradient of the point that is projected is finite")
        record.scope.unknowns[key] = onto._projection(psi, theta, solver)._formula
    return as_vector(record.scope.unknowns[key])


def from_gradient(psi: TracedPsi, theta: Symbolic, note: Callable[[Comparison], None]) -> Symbolic:
    """The point with this gradient. `note` is told what must be true of θ for there to be one."""
    record = RECORD.get()
    if psi._formulas.room is not None:
        note(psi._formulas.room(theta) > 0)
    point = psi.grad_inverse(theta)
    if point._formula not in record.points and point._formula != theta._formula:
        record.points[point._formula] = sympy.Symbol(record.new_name("z#"))
    return point


def assume_exists(condition: Comparison) -> None:
    for relation in relations(condition._formula):
        RECORD.get().assume(relation, Source.EXISTENCE)


def _between(
    psi: TracedPsi, theta: Symbolic, low: Symbolic, high: Symbolic, solver: Solver, interval: ExactInterval
) -> Symbolic:
    """The point with this gradient, cut off at both ends. Where its own gradient is another, it is at an end."""
    record = RECORD.get()
    if psi._formulas is not EUCLIDEAN:
        interval &= ABOVE_ZERO
    made_from = theta._formula, low._formula, high._formula, *psi._parameters()
    x = as_vector(
        record.unknown(
            "p#",
            interval,
            Unknown(solver, "is a Bregman projection, between the ends of its set"),
            made_from,
            is_vector=True,
        )
    )
    gap = psi.grad(x) - theta
    know((low <= x) & (x <= high))
    know(where(gap < 0, x - high, 0) >= 0)
    know(where(gap > 0, low - x, 0) >= 0)
    return x


def know(condition: Comparison) -> None:
    for relation in relations(condition._formula):
        RECORD.get().know(Precondition(relation, Source.DEFINITION))
