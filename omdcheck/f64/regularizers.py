"""The regularizers, coordinate by coordinate."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from omdcheck.f64.algebra import FIRST_GUESS, NO_SUCH_POINT
from omdcheck.f64.algebra import Regularizer as Regularizer
from omdcheck.f64.arrays import Array, require, total
from omdcheck.f64.roots import positive_inverse
from omdcheck.inputs import refusal, unit

SERIES_TERMS = 20
"""For |t| < 1, the first term left out of the divergence's series is under 21/22! < 1e-19 of the first."""
LARGEST_LOG_RATIO = 690
"""A ratio within e^±690, or 1e±300, is a normal float."""


class Power(Regularizer):
    """The family f″(x) = scale · x^(q−2): the log-barrier at q = 0, then Tsallis, and the entropy at q = 1."""

    q: float
    _scale = 1.0

    def _value(self, x: Array, axis: int) -> Any:
        q, r, t = self.q, 1 - self.q, np.log(x)
        if q == 0:
            return -total(t, axis)
        if q == 1:
            return total(np.where(x == 0, 0, x * t), axis)
        if q < 0.5:  # 1 − x^q cancels at the largest coordinate
            largest = np.equal.outer(np.arange(len(x)), x.argmax(0))
            return -total(np.where(largest & (abs(q * t) < 1), np.expm1(q * t), x**q - largest), axis) / r
        # 1 − Σ x^q cancels near q = 1. Where x^q is near x, take it as x and a correction.
        near = abs(r * t) < 1
        rest, x = total(np.where(near, x * np.expm1(-r * t), x**q), axis), np.where(near, x, 0)
        coarse = (x + 2.0**20) - 2.0**20  # these add up exactly: the division would magnify any rounding in Σ x
        return (((1 - total(coarse, axis)) - total(x - coarse, axis)) - rest) / r

    def _terms(self, x: Array) -> Array:
        if self.q in (0, 1) or len(x) == 1:
            return super()._terms(x)
        return (1 / len(x) - x**self.q) / (1 - self.q)

    def _grad(self, x: Array) -> Array:
        return np.log(x) + 1 if self.q == 1 else -self._scale / (1 - self.q) * self._slope(x)

    def _hess(self, x: Array) -> Array:
        return self._scale * self._slope(x) / x

    def _log_slope(self, x: Array) -> Array:
        return np.ones(x.shape) if self.q == 1 else self._scale * self._slope(x)

    def _grad_inverse(self, theta: Array) -> Array:
        if self.q == 1:
            return np.exp(theta - 1)
        require(theta < 0, "theta", theta, "be negative, as every gradient of this regularizer is")
        return (theta * (self.q - 1) / self._scale) ** (1 / (self.q - 1))

    def _slope(self, x: Array) -> Array:
        """x^(q−1)."""
        # Below q = ½, q − 1 is rounded, and ln x would magnify that.
        if self.q >= 0.5 or self.q == 0:
            return x ** (self.q - 1)
        return np.where(x == 0, np.inf, np.where(x == np.inf, 0, x**self.q / x))

    def _dual(self, x: Array) -> Array:
        # ∇ψ(x) − ∇ψ(1). Near q = 1, the constant ∇ψ(1) = −q/(1 − q) would swallow the digits of x.
        r = 1 - self.q
        if r == 0:
            return np.log(x)
        if r == 0.5:  # 1 − 1/√x, in a form that is quick and does not cancel
            return (x - 1) / (x + np.sqrt(x))
        exponent = -r * np.log(x)
        return -self._scale / r * np.where(abs(exponent) < 1, np.expm1(exponent), self._slope(x) - 1)

    def _primal(self, theta: Array, near: Any = FIRST_GUESS) -> Array:
        r = 1 - self.q
        return np.exp(theta if r == 0 else np.log1p(theta * (-r / self._scale)) / -r)

    def _rise(self, start: Array, x: Array) -> Array:
        r, t = 1 - self.q, _log_ratio(x, start)
        if r == 0:
            return t
        return np.copysign(self._scale / r * np.expm1(-r * abs(t)) * self._slope(np.minimum(start, x)), t)

    def _step(self, x: Array, step: Array) -> Array:
        r = 1 - self.q
        if r == 0:
            exponent = -step
        else:
            shrink = step / self._slope(x) * (r / self._scale)
            require(shrink > -1, "eta * g", step, "keep ∇ψ(x) − ηg negative, or the mirror step does not exist")
            exponent = np.log1p(shrink) / -r
            if (shrink == np.inf).any():  # beside it, the 1 is nothing
                log_result = (np.log(step) + math.log(r / self._scale)) / -r
                exponent = np.where(shrink < np.inf, exponent, log_result - np.log(x))
        half = np.exp(exponent / 2)  # the whole factor can overflow where its product with x does not
        return np.where(x == 0, 0, x * half * half)

    def _divergence(self, x: Array, y: Array) -> Array:
        q, t = self.q, _log_ratio(x, y)
        y_q = y**q
        rise = t if q == 0 else x - y if q == 1 else np.where(abs(q * t) < 1, y_q * np.expm1(q * t), x**q - y_q) / q
        terms = np.where(x == 0, 0, self._chord(x, y, t)) - rise
        # Between nearby points those two parts cancel. The series in t = ln(x/y) starts at t²/2.
        near = np.flatnonzero(abs(t) < 1)
        t = np.log1p((x - y).take(near) / y.take(near))
        series = np.zeros_like(t)
        for coefficient in self._series:
            series += coefficient
            series *= t
        terms.put(near, y_q.take(near) * (series * t))
        return np.where(y == 0, np.where(x == 0, 0, np.inf), self._scale * terms)

    def _chord(self, x: Array, y: Array, t: Array) -> Array:
        """x · (y^(q−1) − x^(q−1))/(1 − q), given t = ln(x/y). It is x·t at q = 1."""
        q, r = self.q, 1 - self.q
        if r == 0:
            return x * t
        # With small q, y^(q−1) alone can overflow.
        tangent = x * y ** (q - 1) if q >= 0.5 else (x / np.sqrt(y)) * (y**q / np.sqrt(y))
        x_q = x**q
        return np.where(abs(r * t) < 1, x_q * (np.expm1(r * t) / r), (tangent - x_q) / r)

    @cached_property
    def _series(self) -> list[float]:
        """(1 + q + … + q^(k−2))/k!, from the last k down to k = 2."""
        return [sum(self.q**j for j in range(k - 1)) / math.factorial(k) for k in range(SERIES_TERMS + 1, 1, -1)]


def _log_ratio(x: Array, y: Array) -> Array:
    """ln(x/y). The ratio can overflow or underflow where its logarithm is of ordinary size."""
    t = np.log(x / y)
    is_ordinary = abs(t) < LARGEST_LOG_RATIO
    return t if is_ordinary.all() else np.where(is_ordinary, t, np.log(x) - np.log(y))


@dataclass(frozen=True)
class NegativeEntropy(Power):
    """ψ(x) = Σ xᵢ ln xᵢ, with 0 ln 0 = 0."""

    q = 1.0


@dataclass(frozen=True)
class Tsallis(Power):
    """ψ(x) = (1 − Σ xᵢ^q)/(1 − q), for 0 < q ≤ 1. `Tsallis(1)` is the entropy."""

    q: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "q", float(unit("q", self.q, zero=False)))
        object.__setattr__(self, "_scale", self.q)


@dataclass(frozen=True)
class LogBarrier(Power):
    """ψ(x) = −Σ ln xᵢ."""

    q = 0.0


@dataclass(frozen=True)
class Euclidean(Regularizer):
    """ψ(x) = ½ Σ xᵢ², for any real x."""

    _is_quadratic = True

    def _within(self, name: str, x: Array) -> Array:
        return x

    def _value(self, x: Array, axis: int) -> Any:
        return total(x * (x / 2), axis)

    def _grad(self, x: Array) -> Array:
        return x.copy()

    def _hess(self, x: Array) -> Array:
        return np.ones_like(x)

    def _grad_inverse(self, theta: Array) -> Array:
        return theta.copy()

    def _divergence(self, x: Array, y: Array) -> Array:
        return (x - y) * ((x - y) / 2)


@dataclass(frozen=True, repr=False)
class Custom(Regularizer):
    """A user's `Separable` on arrays. It is as accurate as its formulas."""

    f: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    curvature: Callable[[Array], Array]
    slope_inverse: Callable[[Array], Array] | None
    source: Any = None
    """The `Separable` itself, which serves `mp` too."""

    def __repr__(self) -> str:
        return getattr(self.source, "name", "Custom")

    def _value(self, x: Array, axis: int) -> Any:
        return total(self.f(x), axis)

    def _grad(self, x: Array) -> Array:
        return self.slope(x)

    def _hess(self, x: Array) -> Array:
        return self.curvature(x)

    def _grad_inverse(self, theta: Array) -> Array:
        if self.slope_inverse is None:
            return self._solved_grad_inverse(theta)
        x = self.slope_inverse(theta)
        in_range = (x >= 0) & (theta >= self.slope(np.zeros(1))[0])
        require(in_range, "theta", theta, NO_SUCH_POINT)
        return x

    def _primal(self, theta: Array, near: Any = FIRST_GUESS) -> Array:
        if self.slope_inverse is None:
            return positive_inverse(self.slope, self._log_slope, theta, near)
        # A projection asks only for gradients, but at x = 0 rounding may leave θ or its inverse just out of range.
        at_zero = self.slope(np.zeros(1))[0]
        return np.where(theta <= at_zero, 0, np.maximum(self.slope_inverse(np.maximum(theta, at_zero)), 0))

    def _divergence(self, x: Array, y: Array) -> Array:
        return np.where(x == y, 0, self.f(x) - self.f(y) - self.slope(y) * (x - y))


def regularizer(psi: Any) -> Regularizer:
    """The float64 form of the argument `psi`."""
    psi = getattr(psi, "_f64", psi)
    if not isinstance(psi, Regularizer):
        raise refusal("psi", psi, "be a regularizer of omdcheck.f64, such as f64.NegativeEntropy(), or a Separable")
    return psi
