"""Learners that see the loss of one arm A, drawn from x. The usual estimate is ĝᵢ = gᵢ · 1{A = i}/xᵢ.

The bounds on E R(u) = E Σₜ⟨gₜ, xₜ − u⟩ are for a u that is fixed in advance. x₁ is the prior. A bound with
ln d or √d in it is for the uniform prior, and `omdcheck.claims.deployed` has its form for any other.
"""

import math
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from omdcheck.f64.arrays import Array, quietly, rate, require
from omdcheck.f64.learner import Bandit, MirrorDescent, RegularizedLeader, running_sums
from omdcheck.f64.quick import DescentWeights, InverseSquares, LeaderWeights
from omdcheck.f64.regularizers import LogBarrier, NegativeEntropy, Tsallis
from omdcheck.inputs import EXPLORATION_ERROR, estimator_name, integer, nonnegative, unit


class BanditOMD(MirrorDescent, Bandit):
    """Online mirror descent with any regularizer, for the adversarial bandit.

    Update: x⁺ = argmin η⟨ĝ, ·⟩ + B(·; x) over the set.
    Guarantee: that of `OMD` on every run, with ĝ for g. Since E ĝ = g, its expectation bounds E R(u).
    Source: Orabona, "Multi-Armed Bandit II" (2019), Lemma 2.

    >>> learner = BanditOMD(Tsallis(0.5), d=2, eta=0.5)
    >>> learner.update(arm=0, loss=1)
    >>> learner.probabilities().round(4)
    array([0.22, 0.78])
    """


class BanditFTRL(RegularizedLeader, Bandit):
    """Follow the regularized leader, for the adversarial bandit with an unknown horizon.

    Update: xₜ = argmin ηₜ⟨L̂ₜ₋₁, ·⟩ + B(·; x₁) over the set, with L̂ the total of ĝ and ηₜ = schedule(t), from t = 1.
    Guarantee: with the entropy, g ≥ 0 and rates that do not rise, E R(u) ≤ B(u; x₁)/η_T + Σₜ (ηₜ/2) Σᵢ gₜᵢ².
    Source: Bubeck and Cesa-Bianchi, "Regret Analysis of Stochastic and Nonstochastic Multi-armed Bandit Problems"
    (2012), Theorem 3.1, with the rates shifted by one round. Their Exp3 uses ηₜ in round t + 1, and this learner in
    round t. For their algorithm, pass `schedule=lambda t: eta(max(t - 1, 1))`.

    >>> learner = BanditFTRL(NegativeEntropy(), d=2, schedule=lambda t: 1 / t)
    >>> learner.update(arm=0, loss=1)
    >>> learner.probabilities().round(4)
    array([0.2689, 0.7311])
    """


class Exp3(DescentWeights, BanditOMD, quick=True):
    """Exponential weights for the adversarial bandit, with no explicit exploration. Compare `Exp3Gamma`.

    Update: x⁺ᵢ ∝ xᵢ exp(−ηĝᵢ).
    Guarantee: for losses in [0, L], E R(u) ≤ ln d/η + ηdL²T/2. See `exp3_eta` and `exp3_bound`.
    If feedback is late by D rounds in all, and comes with the probability of its draw, the bound grows by ηL²D.
    Source: Orabona, "Multi-Armed Bandit II" (2019), Algorithm 1.

    >>> learner = Exp3(d=2, eta=0.5)
    >>> learner.update(arm=0, loss=1)
    >>> learner.probabilities().round(4)
    array([0.2689, 0.7311])
    """

    def __init__(self, d: int, eta: float, *, prior: ArrayLike | None = None, replicas: int | None = None) -> None:
        super().__init__(NegativeEntropy(), d, eta, prior=prior, replicas=replicas)


class INF(InverseSquares, BanditOMD, quick=True):
    """The implicitly normalized forecaster, for the adversarial bandit. Its regret has no factor √ln d.

    Update: mirror descent on ĝ with the Tsallis entropy.
    Guarantee: for q = ½ and losses in [0, L], E R(u) ≤ 2√d/η + η√d L²T. See `inf_eta` and `inf_bound`.
    Source: Orabona, "Multi-Armed Bandit II" (2019), Theorem 4.

    >>> learner = INF(d=2, eta=0.5)
    >>> learner.update(arm=0, loss=1)
    >>> learner.probabilities().round(4)
    array([0.22, 0.78])
    """

    def __init__(
        self, d: int, eta: float, q: float = 0.5, *, prior: ArrayLike | None = None, replicas: int | None = None
    ) -> None:
        super().__init__(Tsallis(q), d, eta, prior=prior, replicas=replicas)


class LogBarrierBandit(BanditOMD):
    """Mirror descent with the log-barrier, for the adversarial bandit. Its stability term does not grow with d.

    Update: 1/x⁺ᵢ = 1/xᵢ + ηĝᵢ + λ, for the λ that makes the sum 1.
    Guarantee: for losses in [0, 1] and any ε in (0, 1], E R(u) ≤ (d − 1) ln(1/ε)/η + ηT/2 + εT.
    Source: Foster, Li, Lykouris, Sridharan and Tardos, "Learning in Games: Robustness of Fast Convergence" (2016).

    >>> learner = LogBarrierBandit(d=2, eta=0.5)
    >>> learner.update(arm=0, loss=1)
    >>> learner.probabilities().round(4)
    array([0.382, 0.618])
    """

    def __init__(self, d: int, eta: float, *, prior: ArrayLike | None = None, replicas: int | None = None) -> None:
        super().__init__(LogBarrier(), d, eta, prior=prior, replicas=replicas)


class Exp3Gamma(DescentWeights, BanditOMD, quick=True):
    """The original Exp3, which mixes in uniform exploration. It is what most libraries call Exp3.

    Update: x = (1 − γ) w/Σw + γ/d, and w_A is multiplied by exp(γr/(d x_A)), with the reward r = 1 − loss.
    The prior is the first x, so it must give each arm at least γ/d. The weights start at what is left over.
    Guarantee: for losses in [0, 1], the expected reward is within (e − 1) γ G_max + d ln d/γ of the best arm's, G_max.
    Source: Auer, Cesa-Bianchi, Freund and Schapire, "The Nonstochastic Multiarmed Bandit Problem" (2002).

    >>> learner = Exp3Gamma(d=2, gamma=0.5)
    >>> learner.update(arm=0, loss=0)
    >>> learner.probabilities().round(4)
    array([0.5612, 0.4388])
    """

    _parameter_checks: ClassVar = {"gamma": lambda name, gamma: float(unit(name, gamma, zero=False))}
    _cached_parameters: ClassVar = {"gamma"}
    _derived_attributes: ClassVar = {"_uniform_sums"}

    def __init__(self, d: int, gamma: float, *, prior: ArrayLike | None = None, replicas: int | None = None) -> None:
        self.gamma = gamma
        super().__init__(NegativeEntropy(), d, self.gamma / integer("d", d), prior=prior, replicas=replicas)
        if prior is not None:
            self._take_out_exploration(prior)

    def _refresh_derived(self) -> None:
        super()._refresh_derived()
        self._uniform_sums = running_sums(np.full((self.d, *[1] * (self._x1.ndim - 1)), 1 / self.d))

    def _assign_checked(self, name: str, value: Any) -> None:
        super()._assign_checked(name, value)
        if name == "gamma":
            self.eta = value / self.d

    @quietly()
    def _take_out_exploration(self, prior: ArrayLike) -> None:
        """Start at the weights for which x is the prior."""
        floor = self.gamma / self.d
        given = self._vector("prior", prior)
        require(given >= floor * (1 - EXPLORATION_ERROR), "prior", given, f"be at least gamma/d = {floor:g}")
        weights = np.maximum(self._x1 - floor, 0)
        weights = np.where(weights.any(0), weights, 1)  # at γ = 1 nothing is left over, and any weights will do
        self._theta = np.log(weights / weights.sum(0))

    def _weighted(self, loss: Any, probability: Any) -> Any:
        return (_bounded(loss) - 1) / probability

    def _step(self, g: Array) -> None:
        super()._step(g)
        self._x = self._played(self._x)

    def _played(self, share: Any) -> Any:
        return (1 - self.gamma) * share + self.gamma / self.d

    def _played_sums(self) -> Array:
        total = self._ends.item(-1) if self.replicas is None else self._ends[-1]
        if self.gamma == 1:
            return self._uniform_sums * total
        return self._ends + self._uniform_sums * (total * self.gamma / (1 - self.gamma))


class Exp3IX(LeaderWeights, BanditFTRL, quick=True):
    """Exp3 with implicit exploration, for a bound that holds with high probability.

    Update: x ∝ x₁ exp(−ηL̂), with ĝ_A = g_A/(x_A + γ).
    Guarantee: for losses in [0, 1] and η = 2γ = √(2 ln d/(dT)), with probability 1 − δ the regret is at most
    2√(2dT ln d) + (√(2dT/ln d) + 1) ln(2/δ).
    Source: Neu, "Explore No More: Improved High-Probability Regret Bounds for Non-Stochastic Bandits" (2015).

    >>> learner = Exp3IX(d=2, eta=1, gamma=0.5)
    >>> learner.update(arm=0, loss=1)
    >>> learner.probabilities().round(4)
    array([0.2689, 0.7311])
    """

    _parameter_checks: ClassVar = {"eta": rate, "gamma": lambda name, gamma: float(nonnegative(name, gamma))}
    _cached_parameters: ClassVar = {"eta"}

    def __init__(
        self, d: int, eta: float, gamma: float, *, prior: ArrayLike | None = None, replicas: int | None = None
    ) -> None:
        self.eta, self.gamma = eta, gamma
        super().__init__(NegativeEntropy(), d, partial(_constant, self.eta), prior=prior, replicas=replicas)

    def _assign_checked(self, name: str, value: Any) -> None:
        super()._assign_checked(name, value)
        if name == "eta":
            self.schedule = partial(_constant, value)

    def _has_its_rule(self) -> bool:
        schedule = self.schedule
        is_constant = isinstance(schedule, partial) and (schedule.func, schedule.args) == (_constant, (self.eta,))
        return is_constant and super()._has_its_rule()

    def _weighted(self, loss: Any, probability: Any) -> Any:
        return loss / (probability + self.gamma)


class TsallisINF(BanditFTRL):
    """The anytime INF, which is near optimal for both stochastic and adversarial losses in [0, 1].

    Update: xᵢ = 4/(ηₜ(L̂ᵢ − ν))², for the ν < min L̂ that makes the sum 1. This η is twice that of `INF`.
    With `"iw"`, ηₜ = 2/√t and ĝ is as usual. With `"rv"`, ηₜ = 4/√t and ĝᵢ = 1{A = i}(gᵢ − bᵢ)/xᵢ + bᵢ, where
    bᵢ = ½ · 1{xᵢ ≥ ηₜ²}.
    Guarantee: E R(u) ≤ 4√(dT) + 1 with `"iw"`, and 2√(dT) + 14 d ln T + 16 with `"rv"`. The paper's lemma for one
    round sums to that 14, although one version is reported to print 10.
    Source: Zimmert and Seldin, "Tsallis-INF: An Optimal Algorithm for Stochastic and Adversarial Bandits" (2021).

    >>> learner = TsallisINF(d=2)
    >>> learner.update(arm=0, loss=1)
    >>> learner.probabilities().round(4)
    array([0.1594, 0.8406])
    """

    _parameter_checks: ClassVar = {"estimator": estimator_name}
    _fixed_parameters: ClassVar = {"estimator"}

    def __init__(
        self, d: int, estimator: str = "iw", *, prior: ArrayLike | None = None, replicas: int | None = None
    ) -> None:
        self.estimator = estimator
        schedule = partial(_inverse_root, 1 if estimator == "iw" else 2)
        super().__init__(Tsallis(0.5), d, schedule, prior=prior, replicas=replicas)

    def _estimate(self, drawn: Any, loss: Array) -> Array:
        if self.estimator == "iw":
            return super()._estimate(drawn, loss)
        # A baseline that depended on which arm an earlier round drew would bias the estimate.
        x = self._x if self._x_now is None else self._x_now
        baseline = np.where(x >= 16 / self._t, 0.5, 0)
        return baseline + super()._estimate(drawn, _bounded(loss) - baseline[drawn])


def _bounded(loss: Any) -> Any:
    is_inside = (loss >= 0) & (loss <= 1)
    if is_inside is not True:
        require(np.asarray(is_inside), "loss", loss, "lie in [0, 1]")
    return loss


def _constant(eta: float, t: int) -> float:
    return eta


def _inverse_root(scale: float, t: int) -> float:
    return scale / math.sqrt(t)
