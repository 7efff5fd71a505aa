"""`m` for a claim that is being traced. It builds formulas, and notes what is known of their variables."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

from omdcheck.language import runs
from omdcheck.language.separable import Separable
from omdcheck.verify.prove.rules.reading import read
from omdcheck.verify.prove.rules.region import NONNEGATIVE, POSITIVE, ZERO
from omdcheck.verify.prove.rules.terms import Relation, relations
from omdcheck.verify.prove.tracing import arms, citing, induction, projections, regularizers, roots, symbolic
from omdcheck.verify.prove.tracing.callbacks import call_back
from omdcheck.verify.prove.tracing.projections import TracedBall, TracedBox, TracedSet, TracedSimplex, assume_exists
from omdcheck.verify.prove.tracing.record import RECORD, Unknown, inequalities_first
from omdcheck.verify.prove.tracing.refusals import closed, refuse
from omdcheck.verify.prove.tracing.regularizers import EUCLIDEAN, Formulas, TracedPsi
from omdcheck.verify.prove.tracing.symbolic import (
    Arm,
    Symbolic,
    as_comparison,
    as_vector,
    filled,
    is_infinity,
    lift,
    scalar,
    vector,
)


@closed
class Tracer:
    """The names of the arithmetic `m` that have a meaning for every d and every T at once."""

    # Numbers and vectors

    def ratio(self, numerator: object, denominator: object = 1) -> Symbolic:
        return lift(numerator) / denominator

    def uniform(self, d: object) -> Symbolic:
        return filled(d, Symbolic(symbolic.FLOAT_ZERO) + 1) / d

    def sum(self, terms: Any) -> Symbolic:
        if isinstance(terms, Symbolic):
            return terms.sum(axis=0) if terms._axes else vector(terms)
        return sum(map(lift, terms), lift(0))

    def dot(self, a: object, b: object) -> Symbolic:
        return lift(a).dot(b)

    def min(self, *values: Any) -> Symbolic:
        return _extreme(Symbolic.min, symbolic.minimum, values)

    def max(self, *values: Any) -> Symbolic:
        return _extreme(Symbolic.max, symbolic.maximum, values)

    def abs(self, x: object) -> Symbolic:
        return abs(lift(x))

    def exp(self, x: object) -> Symbolic:
        return symbolic.exp(x)

    def log(self, x: object) -> Symbolic:
        return symbolic.log(x)

    def sqrt(self, x: object) -> Symbolic:
        return symbolic.sqrt(x)

    def where(self, condition: object, a: object, b: object) -> Symbolic:
        return symbolic.where(condition, a, b)

    def assume(self, condition: Any) -> None:
        stated = [relations(as_comparison(each)._formula) for each in runs.conditions_in(condition)]
        for relation in inequalities_first([relation for each in stated for relation in each]):
            RECORD.get().assume(relation)

    def root(self, f: Callable[[Symbolic], object], *points: object) -> Symbolic:
        return roots.root(f, points)

    # Arms, runs and lemmas

    def basis(self, arm: object, d: object) -> Symbolic:
        if not isinstance(arm, Arm):
            refuse("indexes a vector with something other than an arm")
        return filled(d, 1) * as_vector(arm._hit)

    def draw(self, x: object, coin: object) -> Arm:
        """Any arm at all."""
        record, made_from = RECORD.get(), (vector(x)._formula, scalar(coin)._formula)
        if ("draw", made_from) not in record.scope.unknowns:
            for formula in made_from:
                record.require_finite(formula, "an arm can be drawn")
            index = Unknown(lambda point: point.m.draw(*map(point.value, made_from)), "the arm that is drawn")
            record.scope.unknowns["draw", made_from] = arms.new_arm(record, index, made_from)
        return Arm(record.scope.unknowns["draw", made_from])

    def expect(self, x: object, f: Callable[[Arm], object]) -> Symbolic:
        expectation = induction.drawing_from(x, "the first argument of m.expect")
        value = lift(call_back("m.expect", f, Arm(expectation.hit)))
        mean = expectation.of_vector(vector(value)._formula) if value._axes else expectation.of(value._formula)
        if mean is None:
            refuse("takes the expectation of a vector whose coordinates depend on which other arm is drawn")
        expectation.close()
        return Symbolic(mean, value._axes)

    def run(self, step: Any, start: object, rounds: object, potential: Any, keeps: Any = None) -> tuple[Symbolic, Any]:
        number = len(RECORD.get().rounds)
        return induction.Induction(step, start, +lift(rounds), potential, keeps, None, number).total_and_last()

    def expected_run(
        self, step: Any, start: object, rounds: object, potential: Any, draw: Any, keeps: Any = None
    ) -> Symbolic:
        number = len(RECORD.get().rounds)
        return induction.Induction(step, start, +lift(rounds), potential, keeps, draw, number).total_and_last()[0]

    def use(self, lemma: Any, /, **arguments: object) -> None:
        runs.check_citation(lemma, arguments)
        citing.cite(self, lemma, arguments)

    # Mirror descent

    def Simplex(self, floor: object = 0, cap: object = 1) -> TracedSimplex:
        return TracedSimplex(floor, cap)

    def Box(self, low: object = -math.inf, high: object = math.inf) -> TracedBox:
        return TracedBox(None if is_infinity(low, -1) else low, None if is_infinity(high, 1) else high)

    def Ball(self, radius: object = 1, norm: object = 2) -> TracedBall:
        order = RECORD.get().key(scalar(norm)._formula)
        if order not in (1, 2):
            refuse("has a ball whose norm is neither 1 nor 2")
        return TracedBall(radius, 1 if order == 1 else 2)

    def NegativeEntropy(self) -> TracedPsi:
        return TracedPsi("NegativeEntropy", regularizers.ENTROPY)

    def Tsallis(self, q: object) -> TracedPsi:
        q, region = scalar(q), RECORD.get().region
        above_zero, below_one = (region.signs(read(gap._formula, region)) for gap in (q, 1 - q))
        if not (above_zero <= POSITIVE and below_one <= NONNEGATIVE):
            refuse("has a Tsallis entropy whose q may lie outside (0, 1]")
        return TracedPsi("Tsallis", regularizers.tsallis(q), q)

    def LogBarrier(self) -> TracedPsi:
        return TracedPsi("LogBarrier", regularizers.LOG_BARRIER)

    def Euclidean(self) -> TracedPsi:
        return TracedPsi("Euclidean", EUCLIDEAN)

    def regularizer(self, separable: object) -> TracedPsi:
        if type(separable) is not Separable:
            refuse("has a regularizer that is neither built in nor a Separable")

        def traced(formula: Callable[[Any, Any], object] | None) -> Callable[[Symbolic], Symbolic]:
            return lambda x: self._on_each_coordinate(formula, x)

        f, slope = traced(separable.value), traced(separable.grad)
        curvature, slope_inverse = traced(separable.hess_diag), traced(separable.grad_inverse)
        return TracedPsi(separable.name, Formulas(f, slope, curvature, slope_inverse, separable=separable))

    def bregman(self, psi: TracedPsi, x: object, y: object) -> Symbolic:
        f, x, y = psi._formulas.f, vector(x), vector(y)
        return (f(x) - f(y) - psi.grad(y) * (x - y)).sum()

    def mirror_step(self, psi: TracedPsi, x: object, g: object, eta: object) -> Symbolic:
        if psi._formulas.separable is not None:  # Where gᵢ = 0, the reference returns xᵢ without asking the inverse.
            inverts = Relation(psi.grad_inverse(psi.grad(x))._formula, vector(x)._formula, ZERO)
            RECORD.get().require("the regularizer's grad_inverse inverts its grad", inverts, is_side_condition=True)
        return projections.from_gradient(psi, _stepped(psi, x, g, eta), assume_exists)

    def project(self, psi: TracedPsi, y: object, onto: TracedSet | None = None) -> Symbolic:
        return _projection(psi, psi.grad(y), onto, "project", [y])

    def omd_step(self, psi: TracedPsi, x: object, g: object, eta: object, onto: TracedSet | None = None) -> Symbolic:
        return _projection(psi, _stepped(psi, x, g, eta), onto, "omd_step", [x, g, eta])

    def _on_each_coordinate(self, formula: Callable[[Any, Any], object] | None, x: Symbolic) -> Symbolic:
        """A formula of the user's regularizer, which is written for one number."""
        if formula is None:
            refuse("takes a step with a regularizer that has no grad_inverse")
        record = RECORD.get()
        with record.inner_scope():  # The reference does not call a formula at every coordinate.
            variables = set(record.scope.intervals)
            result = scalar(call_back("regularizer", formula, self, Symbolic(x._formula)))
            if record.scope.intervals.keys() != variables:
                refuse("has a regularizer whose formulas take a sum or solve for something")
        return (x - x) + as_vector(result._formula)  # It has no value where x is infinite, as in the reference.


def _stepped(psi: TracedPsi, x: object, g: object, eta: object) -> Symbolic:
    """∇ψ(x) − ηg. A rate that is not positive is outside the domain."""
    assume_exists(scalar(eta) > 0)
    return psi.grad(x) - scalar(eta) * vector(g)


def _projection(
    psi: TracedPsi, theta: Symbolic, onto: TracedSet | None, name: str, arguments: list[object]
) -> Symbolic:
    """`name` and `arguments` are the call of the reference, which the cross-check makes."""
    chosen, formulas = TracedSimplex() if onto is None else onto, [lift(argument)._formula for argument in arguments]
    if not isinstance(chosen, TracedSet):
        refuse("projects onto a set that was not made by m")

    def solver(point: Any) -> Any:
        values = [point.vector(formula) for formula in formulas[:2]] + [point.value(each) for each in formulas[2:]]
        return getattr(point.m, name)(point.regularizer(psi), *values, point.feasible_set(chosen))

    return projections.projection(psi, theta, chosen, solver)


def _extreme(of_one: Callable[..., Symbolic], of_two: Callable[..., Symbolic], values: tuple[Any, ...]) -> Symbolic:
    if len(values) == 1 and isinstance(values[0], Symbolic):
        return of_one(vector(values[0]))
    return reduce(of_two, map(lift, values[0] if len(values) == 1 else values))
