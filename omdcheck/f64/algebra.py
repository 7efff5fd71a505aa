"""What every regularizer has, and the sums and multiples that `+` and `*` make of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from omdcheck.f64.arrays import Array, floats, quietly, rate, require, total, vectors
from omdcheck.f64.roots import positive_inverse
from omdcheck.inputs import arms_weighed, check_weights_fit, read_weights

FIRST_GUESS = 0.25
"""Where the search for the inverse of a gradient starts. Most results are probabilities."""
NO_SUCH_POINT = "be a gradient of the regularizer, or the mirror step does not exist"


class Regularizer(ABC):
    """ψ(x) = Σ f(xᵢ), for a strictly convex f. Every method takes a batch, with the coordinates along `axis`."""

    __array_ufunc__ = None  # so that an array times a regularizer comes to `__rmul__`

    _arms: int | None = None
    """How many arms it has weights for, or None if it treats all arms alike."""
    _is_quadratic = False
    """Whether it is made of `Euclidean` alone. Then its gradient is linear, and x may be negative."""

    def __add__(self, other: Any) -> "Regularizer":
        other = getattr(other, "_f64", other)
        return Sum(self, other) if isinstance(other, Regularizer) else NotImplemented

    def __radd__(self, other: Any) -> "Regularizer":
        if isinstance(other, int) and other == 0:  # where Python's `sum` starts
            return self
        other = getattr(other, "_f64", other)
        return Sum(other, self) if isinstance(other, Regularizer) else NotImplemented

    def __mul__(self, weight: Any) -> "Regularizer":
        return Multiple(weight, self)

    __rmul__ = __mul__

    def value(self, x: ArrayLike, axis: int = -1) -> Any:
        """ψ(x)."""
        with quietly():
            return self._value(self._point(x, axis), axis)

    def grad(self, x: ArrayLike, axis: int = -1) -> Array:
        """∇ψ(x)."""
        with quietly():
            return self._grad(self._point(x, axis)).swapaxes(0, axis)

    def hess_diag(self, x: ArrayLike, axis: int = -1) -> Array:
        """The diagonal of ∇²ψ(x)."""
        with quietly():
            return self._hess(self._point(x, axis)).swapaxes(0, axis)

    def grad_inverse(self, theta: ArrayLike, axis: int = -1) -> Array:
        """The x with ∇ψ(x) = θ. Where ∇ψ(0) = −∞, a coordinate of −∞ gives 0."""
        theta = floats("theta", theta)
        with quietly():
            is_steep = (self._grad(np.zeros(self._arms or 1)) == -np.inf).all()
            vectors(axis, theta=np.where(is_steep & (theta == -np.inf), 0, theta))
            return self._grad_inverse(theta.swapaxes(0, axis)).swapaxes(0, axis)

    def _point(self, x: ArrayLike, axis: int) -> Array:
        return self._within("x", vectors(axis, x=x)[0])

    def _within(self, name: str, x: Array) -> Array:
        require(x >= 0, name, x, "be nonnegative")
        return x + 0.0  # 1/−0 would be −∞

    @abstractmethod
    def _value(self, x: Array, axis: int) -> Any: ...

    @abstractmethod
    def _grad(self, x: Array) -> Array: ...

    @abstractmethod
    def _hess(self, x: Array) -> Array: ...

    @abstractmethod
    def _grad_inverse(self, theta: Array) -> Array: ...

    @abstractmethod
    def _divergence(self, x: Array, y: Array) -> Array:
        """The terms of B(x; y)."""

    def _terms(self, x: Array) -> Array:
        """The terms of ψ(x), each with an equal share of any constant."""
        return self._value(x[None], 0)

    def _log_slope(self, x: Array) -> Array:
        """x f″(x), the derivative of the gradient in ln x."""
        return x * self._hess(x)

    def _rise(self, start: Array, x: Array) -> Array:
        """∇ψ(x) − ∇ψ(start)."""
        return self._grad(x) - self._grad(start)

    def _solved_grad_inverse(self, theta: Array) -> Array:
        """The inverse of the gradient, by Newton's method."""
        zero = np.zeros((len(theta),) + (1,) * (theta.ndim - 1))
        is_beyond = (theta < self._grad(zero)) | (theta >= self._grad(zero + np.inf))
        require(~is_beyond, "theta", theta, NO_SUCH_POINT)
        return positive_inverse(self._grad, self._log_slope, theta, FIRST_GUESS)

    def _dual(self, x: Array) -> Array:
        """∇ψ(x), up to a constant."""
        return self._grad(x)

    def _primal(self, theta: Array, near: Any = FIRST_GUESS) -> Array:
        """The inverse of `_dual`. Where that is solved for, a guess at the result saves steps."""
        return self._grad_inverse(theta)

    def _step(self, x: Array, step: Array) -> Array:
        """The point whose gradient is ∇ψ(x) − step."""
        return self._grad_inverse(self._grad(x) - step)


@dataclass(frozen=True, repr=False)
class Multiple(Regularizer):
    """Σ wᵢ f(xᵢ), with one weight for all arms or a weight for each. A constant in ψ takes the mean weight."""

    weight: float | tuple[float, ...]
    psi: Regularizer

    def __post_init__(self) -> None:
        object.__setattr__(self, "weight", read_weights(self.weight, rate))
        count = len(self.weight) if isinstance(self.weight, tuple) else None
        object.__setattr__(self, "_arms", arms_weighed(count, self.psi._arms))
        object.__setattr__(self, "_is_quadratic", self.psi._is_quadratic)

    def __repr__(self) -> str:
        weight = list(self.weight) if isinstance(self.weight, tuple) else self.weight
        return f"{weight} * ({self.psi})" if isinstance(self.psi, Sum | Multiple) else f"{weight} * {self.psi}"

    @cached_property
    def _array(self) -> Array:
        return np.array(self.weight)

    def _weights(self, x: Array) -> Any:
        """The weights, in a shape that goes with x."""
        if not isinstance(self.weight, tuple):
            return self.weight
        check_weights_fit(self._arms, len(x))
        return self._array.reshape((-1,) + (1,) * (x.ndim - 1))

    def _within(self, name: str, x: Array) -> Array:
        return self.psi._within(name, x)

    def _value(self, x: Array, axis: int) -> Any:
        if isinstance(self.weight, tuple):
            return total(self._terms(x), axis)
        return self.weight * self.psi._value(x, axis)

    def _terms(self, x: Array) -> Array:
        return self._weights(x) * self.psi._terms(x)

    def _grad(self, x: Array) -> Array:
        return self._weights(x) * self.psi._grad(x)

    def _hess(self, x: Array) -> Array:
        return self._weights(x) * self.psi._hess(x)

    def _log_slope(self, x: Array) -> Array:
        return self._weights(x) * self.psi._log_slope(x)

    def _grad_inverse(self, theta: Array) -> Array:
        return self.psi._grad_inverse(theta / self._weights(theta))

    def _divergence(self, x: Array, y: Array) -> Array:
        return self._weights(x) * self.psi._divergence(x, y)

    def _dual(self, x: Array) -> Array:
        return self._weights(x) * self.psi._dual(x)

    def _primal(self, theta: Array, near: Any = FIRST_GUESS) -> Array:
        return self.psi._primal(theta / self._weights(theta), near)

    def _rise(self, start: Array, x: Array) -> Array:
        return self._weights(x) * self.psi._rise(start, x)

    def _step(self, x: Array, step: Array) -> Array:
        return self.psi._step(x, step / self._weights(x))


@dataclass(frozen=True, repr=False)
class Sum(Regularizer):
    """The sum of two regularizers. Its gradient has no inverse in closed form, so that is solved for."""

    left: Regularizer
    right: Regularizer

    def __post_init__(self) -> None:
        object.__setattr__(self, "_arms", arms_weighed(self.left._arms, self.right._arms))
        object.__setattr__(self, "_is_quadratic", self.left._is_quadratic and self.right._is_quadratic)

    def __repr__(self) -> str:
        return f"{self.left} + {self.right}"

    def _within(self, name: str, x: Array) -> Array:
        return self.right._within(name, self.left._within(name, x))

    def _value(self, x: Array, axis: int) -> Any:
        return self.left._value(x, axis) + self.right._value(x, axis)

    def _terms(self, x: Array) -> Array:
        return self.left._terms(x) + self.right._terms(x)

    def _grad(self, x: Array) -> Array:
        return self.left._grad(x) + self.right._grad(x)

    def _hess(self, x: Array) -> Array:
        return self.left._hess(x) + self.right._hess(x)

    def _log_slope(self, x: Array) -> Array:
        return self.left._log_slope(x) + self.right._log_slope(x)

    def _divergence(self, x: Array, y: Array) -> Array:
        return self.left._divergence(x, y) + self.right._divergence(x, y)

    def _dual(self, x: Array) -> Array:
        return self.left._dual(x) + self.right._dual(x)

    def _rise(self, start: Array, x: Array) -> Array:
        return self.left._rise(start, x) + self.right._rise(start, x)

    def _grad_inverse(self, theta: Array) -> Array:
        if self._is_quadratic:
            return theta / self._hess(theta)
        return self._solved_grad_inverse(theta)

    def _primal(self, theta: Array, near: Any = FIRST_GUESS) -> Array:
        if self._is_quadratic:
            return theta / self._hess(theta)
        return positive_inverse(self._dual, self._log_slope, theta, near)

    def _step(self, x: Array, step: Array) -> Array:
        if self._is_quadratic:
            return x - step / self._hess(x)
        # ∇ψ(x) − step would lose the step to a large constant in ∇ψ, so solve for the change in the gradient.
        stays = (self._grad(x) == -np.inf) | (step == 0)
        is_beyond = (-step < self._rise(x, 0 * x)) | (-step >= self._rise(x, x + np.inf))
        rule = "keep ∇ψ(x) − ηg a gradient of the regularizer, or the mirror step does not exist"
        require(stays | ~is_beyond, "eta * g", step, rule)
        target = np.where(stays, np.nan, -step)
        return np.where(stays, x, positive_inverse(lambda y: self._rise(x, y), self._log_slope, target, x))
