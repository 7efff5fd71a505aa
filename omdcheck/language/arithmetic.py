"""`m`, the arithmetic that a claim is given."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from omdcheck import f64
from omdcheck.language import indexing, python, reference
from omdcheck.language.backend import Backend, Data
from omdcheck.language.constants import Unsupported
from omdcheck.language.reference import ClaimedSet, Psi
from omdcheck.language.runs import Runs, conditions_in
from omdcheck.language.statement import Statement
from omdcheck.language.supported import conditions, creation, linalg, reductions, ufuncs
from omdcheck.language.value import Value, apply, lift

DRAW_SUM_ERROR = 1e-6
"""In float64 a distribution may be this far from one. The balls, which decide, allow nothing."""


class Arithmetic(Runs):
    """The reference's names, and the functions below. `sum`, `max` and `min` run over the first axis."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def ratio(self, numerator: object, denominator: object = 1) -> Value:
        """An exact fraction."""
        return ufuncs.divide(self.backend, numerator, denominator)

    def vector(self, coordinates: Iterable[object]) -> Value:
        """The vector with these coordinates."""
        vector = lift(self.backend, coordinates)
        return Value(self.backend, vector.reals.copy(), vector.is_constant)

    def uniform(self, d: int) -> Value:
        """(1/d, …, 1/d)."""
        return Value(self.backend, np.repeat(self.backend.fraction(Fraction(1, d))[None], d, 0), True)

    def basis(self, arm: int | Value, d: int) -> Value:
        """The vector with 1 at `arm` and 0 elsewhere."""
        index = lift(self.backend, arm)
        if index.data.dtype.kind != "i" or index.ndim:
            raise Unsupported("An arm must be one integer. Use m.draw or np.argmin.")
        return self.vector(Value(self.backend, indexing.one_hot(index.data, d), index.is_constant))

    def sum(self, terms: Iterable[object]) -> Value:
        return reductions.total(self._rows(terms))

    def dot(self, a: object, b: object) -> Value:
        """NumPy's product for a sequence and a vector. Otherwise it is `m.sum(a * b)`."""
        a, b = lift(self.backend, a), lift(self.backend, b)
        return linalg.matmul(self.backend, a, b) if {a.ndim, b.ndim} == {1, 2} else self.sum(a * b)

    def min(self, *values: Any) -> Value:
        """The least entry of one vector, or the least of several arguments, coordinate by coordinate."""
        return reductions.least(self._rows(values[0] if len(values) == 1 else values))

    def max(self, *values: Any) -> Value:
        return reductions.greatest(self._rows(values[0] if len(values) == 1 else values))

    def abs(self, x: object) -> Value:
        return ufuncs.absolute(self.backend, x)

    def exp(self, x: object) -> Value:
        return ufuncs.elementary("exp", self.backend, x)

    def log(self, x: object) -> Value:
        return ufuncs.elementary("log", self.backend, x)

    def sqrt(self, x: object) -> Value:
        return apply(self.backend, np.sqrt, (x,), {})

    def where(self, condition: object, a: object, b: object) -> Value:
        """a where the condition holds and b elsewhere. The side that is not chosen may be undefined."""
        return conditions.where(self.backend, condition, a, b)

    def assume(self, condition: object) -> None:
        """A precondition, or any iterable of them. A case that breaks one, in any coordinate, is outside the domain."""
        if conditions.has_equations(condition):
            self.backend.equations += condition.sides
            if self.backend.assumes_equations:
                self.assume(condition.others)
                return
        if isinstance(condition, Iterable) and not isinstance(condition, Value | np.ndarray | str):
            for each in condition.values() if isinstance(condition, dict) else condition:
                self.assume(each)
            return
        self.backend.path.require(conditions.truth(self.backend, condition).data, "a precondition does not hold")

    def expect(self, x: Value, f: Callable[[int], object]) -> Value:
        """E f(A) for an arm A drawn from x, as the exact sum over the arms that can be drawn."""
        f = python.callee(f)
        return self.sum(p * f(arm) for arm, p in enumerate(lift(self.backend, x)) if p > 0)

    def draw(self, x: Value, coin: object) -> Value:
        """The arm that a number in [0, 1] picks from x, by the inverse of the distribution function."""
        running = reductions.cumsum(self.backend, x)[:-1]
        is_passed = running < coin
        if (lift(self.backend, coin).reals == 0).any():  # That coin must still pass the arms of probability 0.
            is_passed = is_passed | (running <= 0)
        return reductions.total(is_passed)

    def root(self, f: Callable[[Value], object], *points: object) -> Value:
        """A root of the continuous f, between the first two neighbouring points at which its sign differs."""
        backend, f = self.backend, python.callee(f)

        def used(x: object) -> Data:
            return backend.defined(lift(backend, x).reals)

        found = backend.root(lambda t: used(f(Value(backend, t))), [used(point) for point in points])
        return Value(backend, backend.result(found))

    def as_reals(self, part: Any) -> Value:
        return Value(self.backend, lift(self.backend, part).reals.copy())

    def as_statements(self, given: Callable[[], object]) -> list[Statement]:
        """An equation or a ≤ keeps its sides, so that a tie need not be decided. Any other condition is 0 or 1."""
        self.backend.keeps_sides = True
        stated = list(conditions_in(given()))
        self.backend.keeps_sides = False
        return [conditions.as_statement(self.backend, condition) for condition in stated]

    def is_distribution(self, x: Value) -> bool:
        """Unless it certainly is none."""
        allowed = 0 if x.data.dtype == object else DRAW_SUM_ERROR
        is_off = (abs(self.backend.defined((x.sum() - 1).data)) > allowed) | (x.data < -allowed).any(0)
        return not self.backend.path.choose(is_off.astype(bool))

    def Simplex(self, floor: object = 0, cap: object = 1) -> ClaimedSet:
        return ClaimedSet(kind="Simplex", floor=lift(self.backend, floor), cap=lift(self.backend, cap))

    def Box(self, low: object = -np.inf, high: object = np.inf) -> ClaimedSet:
        return ClaimedSet(kind="Box", low=+lift(self.backend, low), high=+lift(self.backend, high))

    def Ball(self, radius: object = 1, norm: int = 2) -> ClaimedSet:
        return ClaimedSet(kind="Ball", radius=lift(self.backend, radius), norm=norm)

    def NegativeEntropy(self) -> Psi:
        return Psi(self.backend, self.backend.reference.NegativeEntropy(), "NegativeEntropy")

    def Tsallis(self, q: object) -> Psi:
        order = lift(self.backend, q)
        return Psi(self.backend, reference.made(self.backend, "Tsallis", order), "Tsallis", order)

    def LogBarrier(self) -> Psi:
        return Psi(self.backend, self.backend.reference.LogBarrier(), "LogBarrier")

    def Euclidean(self) -> Psi:
        return Psi(self.backend, self.backend.reference.Euclidean(), "Euclidean")

    def regularizer(self, separable: Any) -> Psi:
        """A `Separable` or a regularizer of `f64`, with `value`, `grad`, `hess_diag` and `grad_inverse` for a claim."""
        return Psi(self.backend, reference.native(self.backend, separable), reference.name_of(separable))

    def bregman(self, psi: object, x: object, y: object) -> Value:
        return reference.call(self.backend, "bregman", psi, [x, y])

    def mirror_step(self, psi: object, x: object, g: object, eta: object) -> Value:
        g, eta = self._one_rate(g, eta)
        return reference.call(self.backend, "mirror_step", psi, [x, g], eta)

    def project(self, psi: object, y: object, onto: ClaimedSet | None = None) -> Value:
        return reference.call(self.backend, "project", psi, [y], onto or self.Simplex())

    def omd_step(self, psi: object, x: object, g: object, eta: object, onto: ClaimedSet | None = None) -> Value:
        g, eta = self._one_rate(g, eta)
        return reference.call(self.backend, "omd_step", psi, [x, g], eta, onto or self.Simplex())

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """The learners, and their tuned rates and bounds."""
        if name not in f64.__all__:
            raise AttributeError(f"The arithmetic m has no {name!r}. NumPy's functions work on a claim's arguments.")
        backend = self.backend

        def make_learner(*args: object, **kwargs: object) -> reference.ClaimedLearner:
            return reference.learner(backend, name, tuple(python.callee(arg) for arg in args), kwargs)

        def evaluate(*args: object, **kwargs: object) -> Value:
            return Value(backend, backend.result(np.array([reference.made(backend, name, *args, **kwargs)])))

        return make_learner if name[0].isupper() else evaluate

    def _rows(self, given: object) -> Value:
        """An array as it is, or several terms as the rows of one. A scalar among vectors is repeated."""
        if isinstance(given, Iterable) and not isinstance(given, Value | np.ndarray | str | dict | set):
            terms = [lift(self.backend, term) for term in given]
            shape = np.broadcast_shapes(*{term.shape for term in terms})
            given = [term if term.shape == shape else creation.full(self.backend, shape, term) for term in terms]
        rows = lift(self.backend, given)
        if not rows.ndim:
            raise TypeError("Expected a vector, got a scalar.")
        return rows

    def _one_rate(self, g: object, eta: object) -> tuple[object, Value]:
        """The reference takes one rate for a whole batch. Where the rates differ, fold them into the losses."""
        eta = lift(self.backend, eta)
        if eta.ndim:
            raise TypeError("The rate must be a scalar. For a rate for each arm, divide the regularizer by the rates.")
        if eta.data.shape[-1] == 1:
            return g, eta
        self.assume(eta > 0)
        return eta * g, lift(self.backend, 1)
