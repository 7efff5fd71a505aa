"""An arm in a traced claim: one of the coordinates, of which nothing else is known.

An arm A is named by a vector `hit` that is 1 at A and 0 elsewhere. The value of a vector v at A is a variable, v_A.
"""

from __future__ import annotations

from fractions import Fraction
from functools import partial
from typing import Any

import sympy

from omdcheck.verify.prove.rules.algebra import Expr
from omdcheck.verify.prove.rules.intervals import ExactInterval
from omdcheck.verify.prove.rules.region import NONNEGATIVE
from omdcheck.verify.prove.rules.terms import (
    Formula,
    Precondition,
    Relation,
    Source,
    Term,
    minus,
    plus,
    substituted,
    times,
    variables_of,
)
from omdcheck.verify.prove.tracing.record import Picks, Record, Unknown

UNIT = ExactInterval(Fraction(0), Fraction(1))


def new_arm(record: Record, index: Unknown, made_from: tuple[Formula, ...] = ()) -> Expr:
    """Its vector `hit`. `index.value` gives the arm's number."""
    name = record.new_name("A")
    meaning = f"is 1 for i = {name} and 0 elsewhere, where {name} is {index.meaning}"
    definition = Unknown(lambda point: point.m.basis(index.value(point), point.size), meaning)
    hit = record.unknown("hit", UNIT, definition, made_from, is_vector=True)
    record.set_arms(hit, record.arms_of(hit) | {hit})
    record.scope.arms[hit] = Picks(name, {hit: sympy.S.One})
    return hit


def at_arm(record: Record, hit: Expr, formula: Formula) -> Formula:
    """The coordinate of a vector at the arm. What is known of all coordinates is known of that one."""
    earlier = record.scope.arms[hit]
    picks = dict(earlier.variables)
    for vector in variables_of(formula):
        if vector in record.coordinates and vector not in picks:
            definition = Unknown(partial(_coordinate, hit, vector), mentions=(hit, vector))
            name, interval = f"{vector.name}_{earlier.arm}", record.scope.intervals[vector]
            picks[vector] = record.unknown(name, interval, definition, (hit, vector))
    record.scope.arms[hit] = Picks(earlier.arm, picks, (*earlier.vectors, formula))
    record.know_at(picks, record.coordinates, known_at=earlier.variables)
    _know_terms_below_sums(record)
    return substituted(formula, picks)


def _know_terms_below_sums(record: Record) -> None:
    """Where a nonnegative vector has been both indexed and summed, v_A ≤ Σᵢ vᵢ."""
    for hit, picks in list(record.scope.arms.items()):
        for vector in picks.vectors:
            key = "below its sum", hit, vector
            if key not in record.scope.unknowns and record.signs_of(vector).low >= 0 and record.has_summed(vector):
                record.scope.unknowns[key] = True
                below = Relation(substituted(vector, picks.variables), record.total(vector), NONNEGATIVE)
                if not record.is_evident(below):
                    record.know(Precondition(below, Source.DEFINITION))


def _coordinate(hit: Expr, vector: Expr, point: Any) -> Any:
    return point.total(times(hit, vector))


def total(record: Record, summand: Formula) -> Formula:
    """Σᵢ f(i) = Σᵢ f₀(i) + f(A) − f₀(A), where f₀ is what f is at the arms other than A."""
    for hit in variables_of(summand):
        if (miss := _at_a_miss(record, hit, summand)) is not None:
            return plus(total(record, miss), minus(at_arm(record, hit, summand), at_arm(record, hit, miss)))
    value = record.total(summand)
    _know_terms_below_sums(record)
    return value


def least_arm(record: Record, vector: Formula) -> Expr:
    """An arm at which the vector is least."""
    if ("least", record.key(vector)) not in record.scope.unknowns:
        record.require_finite(vector, "each coordinate is finite")
        index = Unknown(lambda point: point.value(vector).argmin(), "an arm where a vector is least or greatest")
        hit = new_arm(record, index, (vector,))
        record.know(Precondition(Relation(at_arm(record, hit, vector), vector, NONNEGATIVE), Source.DEFINITION))
        record.scope.unknowns["least", record.key(vector)] = hit
    return record.scope.unknowns["least", record.key(vector)]


class Expectation:
    """Sums over the arms A, each weighted by its probability.

    In such a sum v_A is just the coordinate of v. Any other number that depends on A becomes a vector with a coordinate
    for each arm, of which nothing is known but what lemmas said of that number.
    """

    def __init__(self, record: Record, probabilities: Formula) -> None:
        self._record = record
        self._probabilities = probabilities
        self._known_before = len(record.scope.preconditions)
        self._vectors: dict[Expr, Expr] = {}
        self.hit: Expr = new_arm(record, Unknown(lambda point: point.arms.get(self.hit, 0), "the arm that is drawn"))

    def of(self, number: Formula) -> Formula:
        """E f(A) = Σₐ xₐ f(a)."""
        record = self._record
        if self.hit not in record.arms_of(number):
            return number
        match number:
            case Term("add", (a, b)):
                return plus(self.of(a), self.of(b))
            case Term("multiply", (a, b)) if self.hit not in record.arms_of(a) & record.arms_of(b):
                return times(self.of(a), self.of(b))  # One of the two is a constant.
        return total(record, times(self._probabilities, substituted(number, self._for_each_arm(number))))

    def _for_each_arm(self, number: Formula) -> dict[Expr, Expr]:
        """For each variable of the formula that depends on A, the vector of its values."""
        record = self._record
        for vector, pick in record.scope.arms[self.hit].variables.items():
            if self.hit not in record.arms_of(vector):
                self._vectors[pick] = vector
        for variable in variables_of(number):
            if self.hit in record.arms_of(variable) and variable not in self._vectors:
                self._vectors[variable] = self._as_vector(variable)
        return self._vectors

    def of_vector(self, vector: Formula) -> Formula | None:
        """E f(A)ᵢ = xᵢ f(i)ᵢ + (1 − xᵢ) f₀(i). None unless coordinate i depends only on whether A = i."""
        record, x = self._record, self._probabilities
        miss = _at_a_miss(record, self.hit, vector)
        back = {pick: each for each, pick in record.scope.arms[self.hit].variables.items() if each != self.hit}
        at_hit = substituted(vector, back | {self.hit: sympy.S.One})
        if miss is None or self.hit in record.arms_of(at_hit):
            return None
        return plus(times(x, at_hit), times(minus(sympy.S.One, x), miss))

    def close(self) -> None:
        """What a lemma said of each arm is true on average too. All else that was known of the arm is forgotten."""
        record = self._record
        for known in record.scope.preconditions[self._known_before :]:
            is_about_numbers = known.formula.free_symbols.isdisjoint(record.coordinates)
            if known.source is Source.LEMMA and is_about_numbers and self.hit in record.arms_of(known.formula):
                sides = self.of(known.relation.lhs), self.of(known.relation.rhs)
                record.know(Precondition(Relation(*sides, known.signs), Source.LEMMA, known.lemma))
        scope = record.scope
        scope.preconditions = [each for each in scope.preconditions if self.hit not in record.arms_of(each.formula)]
        scope.totals = [each for each in scope.totals if self.hit not in record.arms_of(each.summand)]
        scope.sums = {core: value for core, value in scope.sums.items() if self.hit not in record.arms_of(value)}
        del scope.arms[self.hit]

    def _as_vector(self, number: Expr) -> Expr:
        record = self._record
        definition = Unknown(
            lambda point: point.m.vector([point.with_arm(self.hit, arm).value(number) for arm in range(point.size)]),
            f"is {number.name} when the arm i is drawn",
            mentions=(number,),
        )
        vector = record.unknown(f"{number.name}′", record.scope.intervals[number], definition, is_vector=True)
        record.set_arms(vector, record.arms_of(number) - {self.hit})
        return vector


def _at_a_miss(record: Record, hit: Expr, vector: Formula) -> Expr | None:
    """The vector at the arms other than this one, if that evidently does not depend on which arm this is."""
    if hit not in record.scope.arms:
        return None
    miss = record.normal_form(substituted(vector, {hit: sympy.S.Zero}))
    return None if miss is None or hit in record.arms_of(miss) else miss
