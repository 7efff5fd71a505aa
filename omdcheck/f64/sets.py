"""The feasible sets. Each owns its projection, its start, its test of membership and its best point."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from omdcheck import inputs
from omdcheck.f64 import simplex
from omdcheck.f64.arrays import (
    TINY,
    Array,
    in_range,
    largest,
    left_over,
    quietly,
    rate,
    representable,
    require,
    total,
    vectors,
)
from omdcheck.f64.leader import Totals, TotalsOnSimplex
from omdcheck.f64.projection import project_dual
from omdcheck.f64.regularizers import Euclidean, NegativeEntropy, Regularizer
from omdcheck.inputs import NO_LEAST_POINT, NO_STEP_IN_BOX, PRIOR_ERROR, PRIOR_IN_BOX, Float64RangeError

ROUNDED_SUM = 2.0**-50
"""A prior whose sum is within these four ulps of 1 is played as given. Dividing by the sum would not mend it."""
ORDINARY_SIZE = 1e100
"""Within this and its inverse, a length can be squared or divided by another."""


class FeasibleSet(inputs.FeasibleSet, ABC):
    """A closed convex set. The public methods take a batch, with the coordinates along `axis`."""

    def excess(self, x: ArrayLike, axis: int = -1) -> Any:
        """The most by which x breaks one of the constraints. It is not positive if x lies in the set."""
        with quietly():
            return self._excess(self._vectors(axis, x=x))[None].swapaxes(0, axis).squeeze(axis)[()]

    def contains(self, x: ArrayLike, tolerance: float = 0, axis: int = -1) -> Any:
        """Whether x breaks no constraint by more than `tolerance`."""
        return self.excess(x, axis) <= float(inputs.real("tolerance", tolerance))

    def best_point(self, losses: ArrayLike, axis: int = -1) -> Array:
        """A point u of the set that minimises ⟨losses, u⟩. Raises `DomainError` where there is none."""
        with quietly():
            return self._best_point(self._vectors(axis, losses=losses)).swapaxes(0, axis)

    def _vectors(self, axis: int, **named: ArrayLike) -> Array:
        (x,) = vectors(axis, **named)
        self._check(Euclidean(), len(x))
        return x

    @abstractmethod
    def _excess(self, x: Array) -> Any: ...

    @abstractmethod
    def _best_point(self, losses: Array) -> Array: ...

    @abstractmethod
    def _start(self, psi: Regularizer, d: int) -> Array:
        """Where a learner starts if it has no prior."""

    @abstractmethod
    def _prior(self, psi: Regularizer, x: Array) -> Array:
        """Where a learner starts if its prior is x, which must lie in the set but for rounding."""

    @abstractmethod
    def _project(self, psi: Regularizer, y: Array) -> Array: ...

    @abstractmethod
    def _step(self, psi: Regularizer, x: Array, g: Array, eta: float) -> Array:
        """The u in the set that minimises η⟨g, u⟩ + B(u; x)."""

    def _descend(self, psi: Regularizer, x: Array, theta: Array, g: Array, eta: float) -> tuple[Array, Array]:
        """The same step for a learner, which keeps the dual θ of its point too. Returns both."""
        x = self._step(psi, x, g, eta)
        return x, psi._dual(x)

    def _anchored(self, psi: Regularizer, x: Array, theta: Array) -> tuple[Any, Any]:
        """A point a and ∇ψ(x) − ∇ψ(a), which together give a learner's point to all its digits."""
        return x, np.zeros_like(x)

    def _totals(self, psi: Regularizer, x1: Array) -> Totals:
        """How FTRL adds up its losses on this set."""
        return Totals(psi, x1)


class Simplex(inputs.Simplex, FeasibleSet):
    """The set {x : Σ xᵢ = 1, floor ≤ xᵢ ≤ cap}. It takes any regularizer."""

    def _excess(self, x: Array) -> Any:
        beyond_a_bound = np.maximum(float(self.floor) - x.min(0), x.max(0) - float(self.cap))
        return np.maximum(beyond_a_bound, abs(total(x, 0) - 1))

    def _best_point(self, losses: Array) -> Array:
        """Each arm, from the best on, takes all that the better ones and the floors of the worse ones leave."""
        floor, cap = float(self.floor), float(self.cap)
        better = losses.argsort(0, kind="stable").argsort(0)
        worse = len(losses) - 1 - better
        return np.clip(left_over(better, cap) - worse * floor, floor, cap)

    def _start(self, psi: Regularizer, d: int) -> Array:
        return np.full(d, 1 / d)

    def _prior(self, psi: Regularizer, x: Array) -> Array:
        floor, cap = float(self.floor), float(self.cap)
        require((floor <= x) & (x <= cap), "prior", x, f"lie in [{floor:g}, {cap:g}]")
        mass = total(x, 0)
        require(abs(mass - 1) <= PRIOR_ERROR, "sum(prior)", mass, "be 1")
        is_normalised = abs(mass - 1) <= ROUNDED_SUM
        if is_normalised.all():
            return x
        # This projection divides by the sum, and keeps to the floor and the cap.
        return np.where(is_normalised, x, self._project(NegativeEntropy(), x))

    def _project(self, psi: Regularizer, y: Array) -> Array:
        return project_dual(psi, _dual(psi, "y", y), self)[0]

    def _step(self, psi: Regularizer, x: Array, g: Array, eta: float) -> Array:
        theta = _dual(psi, "x", x) - representable("eta * g", eta * simplex.without_offset(g))
        require(theta < np.inf, "∇ψ(x) − eta * g", theta, "lie in the range of float64", Float64RangeError)
        return project_dual(psi, theta, self)[0]

    def _descend(self, psi: Regularizer, x: Array, theta: Array, g: Array, eta: float) -> tuple[Array, Array]:
        return project_dual(psi, in_range(theta - eta * simplex.without_offset(g), g, theta), self, x)

    def _anchored(self, psi: Regularizer, x: Array, theta: Array) -> tuple[Any, Any]:
        return np.ones(x.shape, int), theta - psi._dual(np.ones_like(x))

    def _totals(self, psi: Regularizer, x1: Array) -> Totals:
        return TotalsOnSimplex(psi, x1)


def _dual(psi: Regularizer, name: str, x: Array) -> Array:
    if type(psi) is Euclidean:
        return x
    theta = psi._dual(x)
    rule = "be positive, with a gradient in the range of float64"
    require(theta.max(0) > -np.inf, f"max({name})", x.max(0), rule, Float64RangeError)
    return theta


class Box(inputs.Box, FeasibleSet):
    """The set {x : lowᵢ ≤ xᵢ ≤ highᵢ}. It takes any regularizer. `Box()` is the whole space.

    ψ is separable, so each coordinate is a problem of its own, and a projection clips.
    """

    @cached_property
    def _arrays(self) -> tuple[Array, Array]:
        return np.array(self.low, float), np.array(self.high, float)

    def _ends(self, psi: Regularizer, x: Array) -> tuple[Array, Array]:
        """The ends of the part of the box on which ψ is defined, in a shape that goes with x."""
        low, high = self._arrays
        if x.ndim > 1:
            column = (-1,) + (1,) * (x.ndim - 1)
            low, high = low.reshape(column), high.reshape(column)
        return (low, high) if psi._is_quadratic else (np.maximum(low, 0) + 0.0, high + 0.0)  # with no −0

    def _excess(self, x: Array) -> Any:
        low, high = self._ends(Euclidean(), x)
        return np.maximum(low - x, x - high).max(0)

    def _best_point(self, losses: Array) -> Array:
        low, high = self._ends(Euclidean(), losses)
        u = np.select([losses > 0, losses < 0], [low, high], np.clip(0, low, high))
        require(np.isfinite(u), "losses", losses, "favour a side on which the box is bounded")
        return u

    def _start(self, psi: Regularizer, d: int) -> Array:
        one = np.ones(d)
        low, high = (end * one for end in self._ends(psi, one))
        is_low, is_high = psi._grad(low) >= 0, psi._grad(high) <= 0
        stationary = psi._grad_inverse(np.where(is_low | is_high, psi._grad(one), 0))
        x = np.select([is_low, is_high], [low, high], np.clip(stationary, low, high))
        require(np.isfinite(x), "high", high, NO_LEAST_POINT)
        return x

    def _prior(self, psi: Regularizer, x: Array) -> Array:
        require(self._project(psi, x) == x, "prior", x, PRIOR_IN_BOX)
        return x

    def _project(self, psi: Regularizer, y: Array) -> Array:
        return y.clip(*self._ends(psi, y))

    def _step(self, psi: Regularizer, x: Array, g: Array, eta: float) -> Array:
        return self._moved(psi, x, representable("eta * g", eta * g))

    def _moved(self, psi: Regularizer, x: Array, step: Array) -> Array:
        """The point whose gradient is ∇ψ(x) − step, or the end that it would pass."""
        if psi._is_quadratic:
            return representable("the next point", self._project(psi, psi._step(x, step)))
        low, high = (np.broadcast_to(end, x.shape) for end in self._ends(psi, x))
        is_low = (-step <= psi._rise(x, low)) & (step > 0)
        is_high = (-step >= psi._rise(x, high)) & (step < 0)
        require(~is_high | (high < np.inf), "eta * g", step, NO_STEP_IN_BOX)
        stays = is_low | is_high | (step == 0)
        free = np.where(stays, x, psi._step(np.where(stays, 1, x), np.where(stays, 0, step)))
        return representable("the next point", np.select([is_low, is_high], [low, high], np.clip(free, low, high)))

    def _descend(self, psi: Regularizer, x: Array, theta: Array, g: Array, eta: float) -> tuple[Array, Array]:
        if psi._is_quadratic:
            return super()._descend(psi, x, theta, g, eta)
        step = representable("eta * g", eta * g)
        anchor, rise = self._anchored(psi, x, theta)
        x = self._moved(psi, anchor, step - rise)
        # θ goes on falling where x has underflowed, so that the coordinate can return.
        low, high = (psi._dual(np.broadcast_to(end, x.shape).clip(0, 1)) for end in self._ends(psi, x))
        representable("∇ψ(x) − eta * g", np.where((x < TINY) & (theta > -np.inf), theta - step, 0))
        return x, np.where(x < TINY, np.clip(theta - step, low, high), psi._dual(x))

    def _anchored(self, psi: Regularizer, x: Array, theta: Array) -> tuple[Any, Any]:
        """The point itself is the more accurate of the two, until it underflows."""
        has_underflowed = (x < TINY) & (theta != psi._dual(x))
        return np.where(has_underflowed, 1, x), np.where(has_underflowed, theta - psi._dual(np.ones_like(x)), 0)


class Ball(inputs.Ball, FeasibleSet):
    """The set {x : ‖x‖ ≤ radius}, in the norm 1 or 2. It takes `Euclidean()` and its multiples."""

    @cached_property
    def _radius(self) -> float:
        return rate("radius", self.radius)

    def _length(self, x: Array) -> Any:
        if self.norm == 1:
            return total(abs(x), 0)
        return np.ldexp(*_split_length(x))

    def _excess(self, x: Array) -> Any:
        return self._length(x) - self._radius

    def _best_point(self, losses: Array) -> Array:
        if self.norm == 2:
            return np.where(losses.any(0), _with_length(-losses, self._radius), 0) + 0.0
        is_largest = np.equal.outer(np.arange(len(losses)), abs(losses).argmax(0))
        return np.where(is_largest, -np.sign(losses) * self._radius, 0) + 0.0

    def _start(self, psi: Regularizer, d: int) -> Array:
        return np.zeros(d)

    def _prior(self, psi: Regularizer, x: Array) -> Array:
        length = self._length(x)
        require(length / self._radius <= 1 + PRIOR_ERROR, "‖prior‖", length, f"be at most {self._radius:g}")
        return self._project(psi, x)

    def _project(self, psi: Regularizer, y: Array) -> Array:
        radius = self._radius
        if self.norm == 1:
            sizes = abs(y)
            gaps = np.maximum((sizes - largest(sizes)) / radius, -1)  # a coordinate further behind ends at 0 too
            on_surface = radius * simplex.threshold(gaps)[0]
            return np.where(total(sizes, 0) <= radius, y, np.copysign(on_surface, y) + 0.0)
        if y.ndim == 1:
            length = math.sqrt(y.dot(y))
            if min(length, radius) > 1 / ORDINARY_SIZE and length < ORDINARY_SIZE:
                return y * min(radius / length, 1)
        return np.where(self._length(y) <= radius, y, _with_length(y, radius))

    def _step(self, psi: Regularizer, x: Array, g: Array, eta: float) -> Array:
        return self._project(psi, representable("x − eta * g", psi._step(x, eta * g)))


def _split_length(x: Array) -> tuple[Any, Any]:
    """m and e with ‖x‖₂ = m · 2^e. The squares of x itself may overflow or underflow."""
    exponent = np.frexp(largest(abs(x)))[1]
    return np.sqrt(total(np.ldexp(x, -exponent) ** 2, 0)), exponent


def _with_length(x: Array, length: float) -> Array:
    """x · length/‖x‖₂, with the powers of 2 kept apart until the end."""
    (digits, exponents), (wanted, wanted_exponent) = np.frexp(x), math.frexp(length)
    given, given_exponent = _split_length(x)
    return np.ldexp(digits * (wanted / given), exponents + wanted_exponent - given_exponent)


WHOLE_SIMPLEX = Simplex()
