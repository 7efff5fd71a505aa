"""The feasible sets. Each owns its projection, its start, its test of membership and its best point."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

from omdcheck import inputs
from omdcheck.inputs import NO_LEAST_POINT, NO_STEP_IN_BOX, PRIOR_ERROR, PRIOR_IN_BOX, refusal
from omdcheck.mp.context import Number, Vector, clip, current, exact, formula, greatest, require, vector
from omdcheck.mp.projection import minimise
from omdcheck.mp.regularizers import Euclidean, NegativeEntropy, Regularizer


class FeasibleSet(inputs.FeasibleSet, ABC):
    """A closed convex set."""

    @formula
    def excess(self, x: Any) -> Number:
        """The most by which x breaks one of the constraints. It is not positive if x lies in the set."""
        return greatest(self._excesses(self._vector("x", x)))

    def contains(self, x: Any, tolerance: Any = 0) -> bool:
        """Whether x breaks no constraint by more than `tolerance`."""
        return current().at_least(current().number("tolerance", tolerance), self.excess(x))

    @formula
    def best_point(self, losses: Any) -> Vector:
        """A point u of the set that minimises ⟨losses, u⟩. Raises `DomainError` where there is none."""
        return self._best_point(self._vector("losses", losses))

    def _vector(self, name: str, values: Any) -> Vector:
        x = vector(name, values)
        self._check(Euclidean(), len(x))
        return x

    @abstractmethod
    def _excesses(self, x: Vector) -> Vector:
        """By how much x breaks each constraint."""

    @abstractmethod
    def _best_point(self, losses: Vector) -> Vector: ...

    @abstractmethod
    def _start(self, psi: Regularizer, d: int) -> list[Any]:
        """Where a learner starts if it has no prior."""

    @abstractmethod
    def _prior(self, psi: Regularizer, x: Vector) -> Vector:
        """Where a learner starts if its prior is x, which must lie in the set but for rounding."""

    @abstractmethod
    def _step(self, psi: Regularizer, name: str, x: Vector, step: Vector) -> Vector:
        """The u in the set that minimises ⟨step, u⟩ + B(u; x), where x is the argument `name`."""

    def _project(self, psi: Regularizer, y: Vector) -> Vector:
        return self._step(psi, "y", y, [exact(0)] * len(y))


class Simplex(inputs.Simplex, FeasibleSet):
    """The set {x : Σ xᵢ = 1, floor ≤ xᵢ ≤ cap}. It takes any regularizer."""

    def _excesses(self, x: Vector) -> Vector:
        c = current()
        return [abs(c.add([-1, *x])), c.add([exact(self.floor), -c.least(x)]), c.add([greatest(x), -exact(self.cap)])]

    def _best_point(self, losses: Vector) -> Vector:
        """All arms get the floor. What is left fills the best ones up to the cap."""
        c, d = current(), len(losses)
        floor, cap = exact(self.floor), exact(self.cap)
        ranks = [sum(_comes_before(losses, j, i) for j in range(d)) for i in range(d)]
        return [clip(c.add([1, -rank * cap, -(d - 1 - rank) * floor]), floor, cap) for rank in ranks]

    def _start(self, psi: Regularizer, d: int) -> list[Any]:
        return [Fraction(1, d)] * d

    def _prior(self, psi: Regularizer, x: Vector) -> Vector:
        floor, cap = float(self.floor), float(self.cap)
        # As floats, so that a prior of "0.1" meets a floor of 0.1.
        require(lambda xi: xi < 0 or not floor <= float(xi) <= cap, "prior", x, f"lie in [{floor:g}, {cap:g}]")
        mass = current().sum(x)
        require(lambda total: abs(total - 1) > PRIOR_ERROR, "sum(prior)", [mass], "be 1")
        # This projection divides by the sum too, and keeps to the floor and the cap.
        return [xi / mass for xi in x] if (floor, cap) == (0, 1) else self._project(NegativeEntropy(), x)

    def _step(self, psi: Regularizer, name: str, x: Vector, step: Vector) -> Vector:
        terms = psi._gradient_terms(x)
        gradient = [sum(rest, first) for first, *rest in terms]
        if all(slope == -current().inf for slope in gradient):
            raise refusal(f"max({name})", 0, "be positive")
        theta = [slope - move for slope, move in zip(gradient, step)]
        return minimise(psi, theta, [term for coordinate in terms for term in coordinate] + step, self)


def _comes_before(values: Vector, i: int, j: int) -> bool:
    """Whether the i-th value is the smaller. The earlier of two equal ones counts as that."""
    if i > j:
        return not _comes_before(values, j, i)
    return i < j and current().at_least(values[j], values[i])


class Box(inputs.Box, FeasibleSet):
    """The set {x : lowᵢ ≤ xᵢ ≤ highᵢ}. It takes any regularizer. `Box()` is the whole space."""

    def _ends(self, psi: Regularizer, d: int) -> list[tuple[Number, Number]]:
        """For each coordinate, the ends of the part of the box on which ψ is defined."""
        inf = current().inf
        return [
            (
                greatest([-inf if low == -math.inf else exact(low), -inf if psi._is_quadratic else exact(0)]),
                inf if high == math.inf else exact(high),
            )
            for low, high in self._sides(d)
        ]

    def _excesses(self, x: Vector) -> Vector:
        c = current()
        sides = zip(x, self._ends(Euclidean(), len(x)))
        return [c.add(terms) for xi, (low, high) in sides for terms in ([low, -xi], [xi, -high])]

    def _best_point(self, losses: Vector) -> Vector:
        c, zero = current(), exact(0)
        u = []
        for loss, (low, high) in zip(losses, self._ends(Euclidean(), len(losses))):
            end = low if not c.at_least(zero, loss) else high if not c.at_least(loss, zero) else clip(zero, low, high)
            if abs(end) == c.inf:
                raise refusal("losses", float(loss), "favour a side on which the box is bounded")
            u.append(end)
        return u

    def _start(self, psi: Regularizer, d: int) -> list[Any]:
        x = [_with_gradient(arm, [exact(0)], *ends) for arm, ends in zip(psi._by_arm(d), self._ends(psi, d))]
        require(lambda xi: xi == current().inf, "high", x, NO_LEAST_POINT)
        return x

    def _prior(self, psi: Regularizer, x: Vector) -> Vector:
        for xi, (low, high) in zip(x, self._ends(psi, len(x))):
            if (xi < low or xi > high) and not float(low) <= float(xi) <= float(high):  # "0.1" meets an end of 0.1
                raise refusal("prior", float(xi), PRIOR_IN_BOX)
        return self._project(psi, x)

    def _step(self, psi: Regularizer, name: str, x: Vector, step: Vector) -> Vector:
        u = []
        for arm, xi, move, ends in zip(psi._by_arm(len(x)), x, step, self._ends(psi, len(x))):
            u.append(clip(xi, *ends) if move == 0 else _with_gradient(arm, [*arm._slope_terms(xi), -move], *ends))
            if u[-1] == current().inf:
                raise refusal("eta * g", float(move), NO_STEP_IN_BOX)
        return u


def _with_gradient(arm: Regularizer, terms: Vector, low: Number, high: Number) -> Number:
    """The x in [low, high] that minimises f(x) − θx, where θ is the sum of `terms`. It is ∞ if none does."""
    if not arm._is_quadratic:
        theta = current().add(terms)
        if theta <= arm._slope(low):
            return low
        if theta >= arm._slope(high):
            return high
    return clip(arm._from_gradient("theta", terms), low, high)


class Ball(inputs.Ball, FeasibleSet):
    """The set {x : ‖x‖ ≤ radius}, in the norm 1 or 2. It takes `Euclidean()` and its multiples."""

    def _length(self, x: Vector) -> Number:
        c = current()
        return c.sum([abs(xi) for xi in x]) if self.norm == 1 else c.power(c.sum([xi * xi for xi in x]), exact(0.5))

    def _excesses(self, x: Vector) -> Vector:
        return [current().add([self._length(x), -exact(self.radius)])]

    def _best_point(self, losses: Vector) -> Vector:
        c, d, zero = current(), len(losses), exact(0)
        if self.norm == 1:  # a vertex, on the axis of the largest loss
            sizes = [-abs(loss) for loss in losses]
            first = next(i for i in range(d) if not any(_comes_before(sizes, j, i) for j in range(d)))
            losses = [loss if i == first else zero for i, loss in enumerate(losses)]
        length = self._length(losses)
        return [zero] * d if c.at_least(zero, length) else [-exact(self.radius) * loss / length for loss in losses]

    def _start(self, psi: Regularizer, d: int) -> list[Any]:
        return [0] * d

    def _prior(self, psi: Regularizer, x: Vector) -> Vector:
        radius = exact(self.radius)
        rule = f"be at most {float(radius):g}"
        require(lambda length: length > radius * (1 + PRIOR_ERROR), "‖prior‖", [self._length(x)], rule)
        return self._project(psi, x)

    def _step(self, psi: Regularizer, name: str, x: Vector, step: Vector) -> Vector:
        c, radius = current(), exact(self.radius)
        y = [c.add([xi, -move / psi._curvature(xi)]) for xi, move in zip(x, step)]
        length = self._length(y)
        if length <= radius:
            return y
        if self.norm == 2:
            return [yi * radius / greatest([length, radius]) for yi in y]
        # On the surface, the sizes are the projection of |y| onto a simplex. For a y inside, those exceed |y|.
        sizes = [abs(yi) / radius for yi in y]
        shares = minimise(Euclidean(), sizes, [*sizes, *(xi / radius for xi in x)], WHOLE_SIMPLEX)
        return [clip(yi, -radius * share, radius * share) for yi, share in zip(y, shares)]


WHOLE_SIMPLEX = Simplex()
