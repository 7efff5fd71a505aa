"""Learners that see every loss. R(u) = Σₜ⟨gₜ, xₜ − u⟩ is the regret against u, and B the divergence of ψ.

x₁ is the prior. A bound with ln d in it is for the uniform prior, and `omdcheck.claims.deployed` has its form for any
other.
"""

import math
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from omdcheck.f64.arrays import Array, coordinate, in_range, largest, quietly, representable, smallest
from omdcheck.f64.learner import FullInformation, Leader, MirrorDescent, RegularizedLeader, is_number, is_vector
from omdcheck.f64.regularizers import Euclidean, NegativeEntropy, Regularizer
from omdcheck.f64.sets import WHOLE_SIMPLEX, Box
from omdcheck.inputs import FeasibleSet, check_bounded_box, integer, unit
from omdcheck.parameters import store


class OMD(MirrorDescent, FullInformation):
    """Online mirror descent with any regularizer, for linear losses on a simplex, a box or a ball.

    Update: x⁺ = argmin η⟨g, ·⟩ + B(·; x) over the set.
    Guarantee: R(u) ≤ B(u; x₁)/η + (η/2) Σₜ gₜᵀ∇²ψ(zₜ)⁻¹gₜ, for some zₜ between xₜ and x̃ₜ₊₁, wherever x̃ exists.
    Source: Orabona, "Multi-Armed Bandit II" (2019), Lemma 2.

    >>> learner = OMD(NegativeEntropy(), d=2, eta=0.5)
    >>> learner.update([2, 0])
    >>> learner.probabilities().round(4)
    array([0.2689, 0.7311])
    """


class FTRL(RegularizedLeader, FullInformation):
    """Follow the regularized leader, for linear losses when the horizon is unknown and the rate must change.

    Update: xₜ = argmin ηₜ⟨Lₜ₋₁, ·⟩ + B(·; x₁) over the set, with L the total loss and ηₜ = schedule(t), from t = 1.
    Guarantee: with the entropy and rates that do not rise, R(u) ≤ B(u; x₁)/η_T + Σₜ ηₜ range(gₜ)²/8. Mirror descent
    with the same rates is another algorithm, and lacks it.
    Source: Orabona, "A Modern Introduction to Online Learning", chapter 7.

    >>> learner = FTRL(NegativeEntropy(), d=2, schedule=lambda t: math.log(16) / t)
    >>> learner.update([1, 0])
    >>> learner.probabilities().round(4)
    array([0.2, 0.8])
    """


class Hedge(OMD):
    """Exponential weights, for prediction with expert advice over a known horizon.

    Update: x⁺ᵢ ∝ xᵢ exp(−ηgᵢ).
    Guarantee: for g ≥ 0, R(u) ≤ ln d/η + (η/2) ΣΣ xₜᵢgₜᵢ². See `hedge_eta` and `hedge_bound`.
    Source: Orabona, "Multi-Armed Bandit II" (2019), Theorem 3.

    >>> learner = Hedge(d=2, eta=math.log(3))
    >>> learner.update([1, 0])
    >>> learner.probabilities().round(4)
    array([0.25, 0.75])
    """

    def __init__(self, d: int, eta: float, *, prior: ArrayLike | None = None, replicas: int | None = None) -> None:
        super().__init__(NegativeEntropy(), d, eta, prior=prior, replicas=replicas)


class ProjectedGradient(OMD):
    """Projected online gradient descent on the simplex, for any real losses.

    Update: x⁺ is the Euclidean projection of x − ηg.
    Guarantee: R(u) ≤ ‖u − x₁‖²/(2η) + (η/2) Σₜ ‖gₜ − mean gₜ‖².
    Source: Zinkevich, "Online Convex Programming and Generalized Infinitesimal Gradient Ascent" (2003).

    >>> learner = ProjectedGradient(d=2, eta=0.5)
    >>> learner.update([1, 0])
    >>> learner.probabilities()
    array([0.25, 0.75])
    """

    def __init__(self, d: int, eta: float, *, prior: ArrayLike | None = None, replicas: int | None = None) -> None:
        super().__init__(Euclidean(), d, eta, prior=prior, replicas=replicas)


class AnytimeHedge(FTRL):
    """Exponential weights for an unknown horizon.

    Update: xₜ ∝ x₁ exp(−ηₜLₜ₋₁), with ηₜ = 2√(ln d/t).
    Guarantee: for losses in [0, 1], R(u) ≤ √(T ln d) after every round T.
    Source: Chernov and Zhdanov, "Prediction with Expert Advice under Discounted Loss" (2010).

    >>> learner = AnytimeHedge(d=2)
    >>> learner.update([1, 0])
    >>> learner.probabilities().round(4)
    array([0.2355, 0.7645])
    """

    def __init__(self, d: int, *, prior: ArrayLike | None = None, replicas: int | None = None) -> None:
        super().__init__(NegativeEntropy(), d, partial(_anytime_rate, _log_arms(d)), prior=prior, replicas=replicas)


class AdaHedge(Leader, FullInformation):
    """Exponential weights that need neither the horizon nor the scale of the losses.

    Update: xₜ ∝ x₁ exp(−ηₜLₜ₋₁), with ηₜ = ln d/Δₜ₋₁. Δ adds up the gaps ⟨x, g⟩ + ln⟨x, exp(−ηg)⟩/η.
    Guarantee: for any real losses, R(u) ≤ 2Δ and R(u) ≤ 2√(V ln d) + S(4/3 ln d + 2), where V = Σₜ Var_xₜ(gₜ) and S is
    the largest range of a round's losses.
    Source: de Rooij, van Erven, Grünwald and Koolen, "Follow the Leader If You Can, Hedge If You Must" (2014).

    >>> learner = AdaHedge(d=2)
    >>> learner.update([1, 0])
    >>> learner.probabilities().round(4)
    array([0.2, 0.8])
    """

    _fixed_parameters: ClassVar = {"psi", "onto"}
    _variable_checks: ClassVar = {"delta": is_number}

    def __init__(self, d: int, *, prior: ArrayLike | None = None, replicas: int | None = None) -> None:
        super().__init__(NegativeEntropy(), d, WHOLE_SIMPLEX, prior, replicas)
        self._delta = np.zeros(self._x.shape[1:])

    def _step(self, g: Array) -> None:
        # Measured from the leader's loss, a small gap is not the difference of two large numbers.
        g = self._leader_step.on_support(g) - coordinate(g, self._x.argmax(0))
        mix_loss = self._soft_minimum(self._totals + g) - self._soft_minimum(self._totals)
        gap = np.maximum((self._x * g).sum(0) - mix_loss, 0)
        delta = in_range((self._delta + gap)[None], g)[0]
        self._follow(g, _log_arms(self.d) / delta)
        store(self, "_delta", delta)

    def _soft_minimum(self, totals: Array) -> Array:
        """−ln Σ x₁ exp(−ηL)/η, up to a constant. The totals remember arms whose probability has underflowed."""
        temperature = self._delta / _log_arms(self.d)
        least = smallest(totals)
        behind = totals - least
        weights = self._x1 / largest(self._x1) * np.where(behind == 0, 1, np.exp(-behind / temperature))
        return least - temperature * np.log(weights.sum(0))

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"delta": self._delta}


class OptimisticHedge(Hedge):
    """Exponential weights with a hint m of the next loss, for sequences that are predictable.

    Update: v⁺ ∝ v exp(−ηg), and x ∝ v exp(−ηm). The hint is the last loss unless another is given, and 0 at first.
    Guarantee: for any real losses, R(u) ≤ B(u; v₁)/η + (η/8) Σₜ range(gₜ − mₜ)² − Σₜ B(xₜ; vₜ)/η.
    Source: Rakhlin and Sridharan, "Online Learning with Predictable Sequences" (2013).

    >>> learner = OptimisticHedge(d=2, eta=math.log(3))
    >>> learner.update([1, 0])
    >>> learner.probabilities().round(4)
    array([0.1, 0.9])
    """

    @quietly()
    def update(self, losses: ArrayLike, hint: ArrayLike | None = None) -> None:
        """Take this round's losses, and a guess at the next round's."""
        g = self._vector("losses", losses)
        if hint is None:
            self._step(g)
        else:
            self._step(g, self._vector("hint", hint))

    def _step(self, g: Array, hint: Array | None = None) -> None:
        v, theta = self.onto._descend(self.psi, self._x, self._theta, g, self.eta)
        store(self, "_x", self.onto._descend(self.psi, v, theta, g if hint is None else hint, self.eta)[0])
        store(self, "_theta", theta)


class FixedShare(Hedge):
    """Exponential weights that can follow a best expert who changes.

    Update: x⁺ = (1 − α) · (Hedge's step from x) + αx₁, for α in [0, 1].
    Guarantee: against any sequence of arms with k switches, the regret is at most
    [ln d + k ln(d/α) − (T − 1 − k) ln(1 − α + α/d)]/η + Σₜ η range(gₜ)²/8.
    Source: Herbster and Warmuth, "Tracking the Best Expert" (1998).

    >>> learner = FixedShare(d=2, eta=math.log(3), alpha=0.2)
    >>> learner.update([1, 0])
    >>> learner.probabilities().round(4)
    array([0.3, 0.7])
    """

    _parameter_checks: ClassVar = {"alpha": lambda name, alpha: float(unit(name, alpha))}
    _fixed_parameters: ClassVar = {"psi", "onto"}

    def __init__(
        self, d: int, eta: float, alpha: float, *, prior: ArrayLike | None = None, replicas: int | None = None
    ) -> None:
        self.alpha = alpha
        super().__init__(d, eta, prior=prior, replicas=replicas)

    def _step(self, g: Array) -> None:
        x, theta = self.onto._descend(self.psi, self._x, self._theta, g, self.eta)
        theta += np.log1p(-self.alpha)
        x *= 1 - self.alpha
        store(self, "_theta", np.logaddexp(theta, np.log(self.alpha) + np.log(self._x1)))
        store(self, "_x", x + self.alpha * self._x1)


class AdaGrad(FullInformation):
    """Gradient descent on a bounded box, with a rate for each coordinate. It needs neither T nor the scale of g.

    Update: x⁺ᵢ = clip(xᵢ − ηᵢgᵢ), with ηᵢ = Dᵢ/√(2Sᵢ). Dᵢ = highᵢ − lowᵢ, and Sᵢ adds up gᵢ², this round's included.
    A coordinate stays where it is while Sᵢ = 0.
    Guarantee: for any real gradients and any start, R(u) ≤ Σᵢ Dᵢ √(2 Σₜ gₜᵢ²) after every round.
    Source: Duchi, Hazan and Singer, "Adaptive Subgradient Methods for Online Learning and Stochastic Optimization"
    (2011), with a width for each coordinate.

    >>> learner = AdaGrad(d=2, onto=Box(-1, 1))
    >>> learner.update([3, 0])
    >>> learner.update([-4, 0])
    >>> learner.point().round(4)
    array([0.1314, 0.    ])
    """

    onto: Box

    _fixed_parameters: ClassVar = {"psi", "onto"}
    _variable_checks: ClassVar = {"roots": is_vector}

    def __init__(
        self, d: int, onto: FeasibleSet, *, prior: ArrayLike | None = None, replicas: int | None = None
    ) -> None:
        super().__init__(Euclidean(), d, onto, prior, replicas)
        self._roots = np.zeros(self._shape)
        """√S. The squares themselves could overflow or underflow."""

    def _check_set(self, psi: Regularizer, onto: FeasibleSet) -> None:
        super()._check_set(psi, onto)
        check_bounded_box(onto, self.d)

    def _step(self, g: Array) -> None:
        roots = representable("the root of the sum of squares", np.hypot(self._roots, g))
        low, high = self.onto._ends(self.psi, g)
        share = np.where(roots > 0, g / roots, 0)
        self._x = self.onto._step(self.psi, self._x, (high / 2 - low / 2) * share, math.sqrt(2))
        self._roots = roots

    def _state(self) -> dict[str, Any]:
        return {"x": self._x, "roots": self._roots}


def _log_arms(d: int) -> float:
    return math.log(max(integer("d", d), 2))  # one arm is played at any rate, but the rate must be positive


def _anytime_rate(log_arms: float, t: int) -> float:
    return 2 * math.sqrt(log_arms / t)
