"""The regularizers ψ, on intervals. Each owns all that the judge needs to know about it.

A dual point θ stands for the distribution argmin ⟨θ, x⟩ + ψ(x) over the simplex, so θ is −∇ψ(x) up to a constant. The
leader is the arm with the least θ, and so the most probability.
Arrays have a row for each round and a column for each arm.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from omdcheck import f64
from omdcheck.catalog.laws.allowances import UNKNOWN, Accuracy
from omdcheck.catalog.laws.interval import Array, Interval

SMOOTHING = 0.01
"""The log-barrier is infinite at an arm, so its comparator is the arm mixed with this much of the uniform point.
Any share gives a true inequality. This one costs 1% of the regret, and ln(100 d) for each arm in B(u; x₁)."""


@dataclass(frozen=True)
class Geometry(ABC):
    """A regularizer that is a sum of one term for each arm."""

    q: float
    """The power of x in ψ: 0 for the log-barrier, up to 1 for the entropy, and 2 for the Euclidean regularizer."""

    @property
    def is_entropy(self) -> bool:
        return self.q == 1

    @property
    def has_poles(self) -> bool:
        """Whether the sum of the coordinates has poles as a function of the normaliser, and false roots beyond them."""
        return self.q < 1

    @property
    def reaches_zero(self) -> bool:
        """Whether a probability can be exactly 0. It then does not tell how far behind its arm is."""
        return self.q > 1

    @property
    def smoothing(self) -> float:
        """The share of the uniform distribution in a comparator."""
        return SMOOTHING if self.q == 0 else 0

    @abstractmethod
    def psi(self, reference: ModuleType = f64) -> Any:
        """The regularizer, from `f64` or from `mp`. The two share no base class."""

    @abstractmethod
    def dual(self, x: Interval) -> Interval:
        """The dual points of distributions."""

    @abstractmethod
    def primal(self, theta: Interval) -> Interval:
        """The distributions of dual points."""

    @abstractmethod
    def unnormalised(self, theta: Array) -> Array:
        """The points of which these are the duals, before any projection onto the simplex."""

    @abstractmethod
    def error(self, accuracy: Accuracy, leader: Array, d: int) -> Array:
        """The error that a right subject may leave in a distribution, given the size of the leader's θ."""

    @abstractmethod
    def loosened(self, x: Interval, error: Array | float, accuracy: Accuracy) -> Interval:
        """All the points within that error of x."""

    @abstractmethod
    def dual_sensitivity(self, gaps: Array) -> Array:
        """A bound on the change in θ for each unit of that error, for arms that are these gaps behind the leader."""

    @abstractmethod
    def potential(self, x: Array) -> Array:
        """B(u; x) − ψ(u) + ⟨∇ψ(x), u⟩, up to a constant. It does not depend on u, and rises with every coordinate."""

    @abstractmethod
    def stability(self, x: Array, g: Interval, eta: Array) -> Array:
        """The most that a step from x by the losses g adds to the regret bound. It is infinite where none is known."""

    def distance_from_start(self, d: int) -> float:
        """B(u; x₁), from the uniform x₁ to the comparator u of any one arm."""
        uniform = np.ones(d) / d
        comparator = self.smoothing * uniform
        comparator[0] += 1 - self.smoothing
        return float(f64.bregman(self.psi(), comparator, uniform))

    def against_comparators(self, against_arms: Array) -> Array:
        """A quantity that is affine in u, at each arm's comparator, from its values at the arms themselves."""
        if not self.smoothing:
            return against_arms
        return (1 - self.smoothing) * against_arms + self.smoothing * against_arms.mean(axis=1, keepdims=True)

    def distributions(self, theta: Array) -> Array:
        """The distributions of exact dual points, in float64."""
        d = theta.shape[-1]
        gaps = theta - theta.min(axis=-1, keepdims=True)
        return f64.omd_step(self.psi(), np.full(d, 1 / d), gaps, 1)

    def precise_distribution(self, theta: Array) -> Array:
        """The distribution of one dual point, from the high-precision reference."""
        from omdcheck import mp  # Only a failure pays for this import.

        uniform = [1 / len(theta)] * len(theta)
        return np.array([float(x) for x in mp.omd_step(self.psi(mp), uniform, theta.tolist(), 1)])


@dataclass(frozen=True)
class PowerGeometry(Geometry):
    """The log-barrier at q = 0, the Tsallis entropies, and Shannon's entropy at q = 1. Their errors are relative."""

    def psi(self, reference: ModuleType = f64) -> Any:
        return reference.Tsallis(self.q) if self.q else reference.LogBarrier()

    @property
    def _scale(self) -> float:
        """The c in ψ″(x) = c·x^(q − 2)."""
        return self.q or 1

    def dual(self, x: Interval) -> Interval:
        return Interval(-self.psi().grad(x.high), np.minimum(-self.psi().grad(x.low), UNKNOWN))

    def primal(self, theta: Interval) -> Interval:
        """xᵢ is least when its own θᵢ is highest and the normaliser is that of the lowest θ, and the reverse."""
        low = self.unnormalised(theta.high - self._normaliser(theta.low))
        high = self.unnormalised(theta.low - self._normaliser(theta.high))
        return Interval(low, high)

    def _normaliser(self, theta: Array) -> Array:
        """The λ for which ∇ψ(x) = λ − θ. It is read off the leader, whose probability cannot underflow."""
        leader = self.distributions(theta).max(axis=-1, keepdims=True)
        return self.psi().grad(leader) + theta.min(axis=-1, keepdims=True)

    def unnormalised(self, theta: Array) -> Array:
        """No coordinate exceeds 1, which also keeps the gradient away from its pole."""
        gradient_at_one = self.psi().grad([1])[0]
        return self.psi().grad_inverse(np.minimum(-theta, gradient_at_one))

    def error(self, accuracy: Accuracy, leader: Array, d: int) -> Array:
        exp_and_sum = 2  # Each is rounded like a number of size 1.
        start = abs(self.psi().grad([1 / d])[0])  # A subject's dual point may include that of the uniform start.
        return accuracy.of_normaliser(exp_and_sum + leader + start, self.q)

    def loosened(self, x: Interval, error: Array | float, accuracy: Accuracy) -> Interval:
        low = np.maximum(x.low / (1 + error) - accuracy.underflow, 0)
        high = x.high * (1 + error) + accuracy.underflow
        return Interval(low, high)

    def dual_sensitivity(self, gaps: Array) -> Array:
        """This is xψ″(x). It is largest for the leader at x = 1/d, and grows by 1 − q for each unit of gap."""
        d = gaps.shape[-1]
        return self._scale * d ** (1 - self.q) + (1 - self.q) * gaps

    def potential(self, x: Array) -> Array:
        terms = x**self.q if self.q else np.log(x)
        return terms.sum(axis=-1, keepdims=True)

    def stability(self, x: Array, g: Interval, eta: Array) -> Array:
        """(η/2) gᵀ∇²ψ(x)⁻¹g, which needs g ≥ 0. For other losses the entropy has Hoeffding's η·range(g)²/8."""
        inverse_hessian = x ** (2 - self.q) / self._scale
        local_norm = eta / 2 * (inverse_hessian * g.high**2).sum(axis=1, keepdims=True)
        widest = g.high.max(axis=1, keepdims=True) - g.low.min(axis=1, keepdims=True)
        for_any_sign = eta / 8 * widest**2 if self.is_entropy else np.inf
        return np.where((g.high >= 0).all(axis=1, keepdims=True), local_norm, for_any_sign)


@dataclass(frozen=True)
class EuclideanGeometry(Geometry):
    """ψ(x) = ‖x‖²/2. Its errors are absolute, since its coordinates reach 0."""

    q: float = 2

    def psi(self, reference: ModuleType = f64) -> Any:
        return reference.Euclidean()

    def dual(self, x: Interval) -> Interval:
        return Interval(-x.high, -x.low)

    def primal(self, theta: Interval) -> Interval:
        """A coordinate moves by its own change and by the threshold's, which is no more than the largest change."""
        x = self.distributions(theta.middle)
        radius = (theta.high - theta.low) / 2
        return Interval(x, x).widened(radius + radius.max(axis=-1, keepdims=True)).clipped(0, 1)

    def unnormalised(self, theta: Array) -> Array:
        """Negative coordinates become the least positive float, so that a row of zeros can be divided by its sum."""
        return np.maximum(-theta, np.finfo(float).tiny)

    def error(self, accuracy: Accuracy, leader: Array, d: int) -> Array:
        return accuracy.of_euclidean(d, 1 + leader)

    def loosened(self, x: Interval, error: Array | float, accuracy: Accuracy) -> Interval:
        return x.widened(error)

    def dual_sensitivity(self, gaps: Array) -> Array:
        return np.ones_like(gaps)

    def potential(self, x: Array) -> Array:
        nonnegative = np.maximum(x, 0)  # A lower bound on a probability may be negative.
        return (nonnegative**2).sum(axis=-1, keepdims=True) / 2

    def stability(self, x: Array, g: Interval, eta: Array) -> Array:
        """(η/2) ‖g − mean g‖², for losses of any sign."""
        centred = g.high - g.high.mean(axis=1, keepdims=True)
        return eta / 2 * (centred**2).sum(axis=1, keepdims=True)


ENTROPY = PowerGeometry(1)
