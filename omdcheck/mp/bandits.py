"""Learners that see one arm's loss. Each has its guarantee, source and example under its name in `omdcheck.f64`."""

from functools import partial
from typing import Any, ClassVar

from omdcheck.inputs import EXPLORATION_ERROR, estimator_name, nonnegative, positive, unit
from omdcheck.mp.context import Number, Vector, current, exact, formula, require, vector
from omdcheck.mp.learner import Bandit, MirrorDescent, RegularizedLeader
from omdcheck.mp.regularizers import LogBarrier, NegativeEntropy, Tsallis
from omdcheck.mp.tuning import sqrt
from omdcheck.parameters import store


class BanditOMD(MirrorDescent, Bandit):
    """x⁺ = argmin η⟨ĝ, ·⟩ + B(·; x) over the feasible set."""


class BanditFTRL(RegularizedLeader, Bandit):
    """xₜ = argmin ηₜ⟨L̂ₜ₋₁, ·⟩ + B(·; x₁) over the set, where L̂ is the total of ĝ and ηₜ = schedule(t)."""


class Exp3(BanditOMD):
    """x⁺ᵢ ∝ xᵢ exp(−ηĝᵢ)."""

    def __init__(self, d: int, eta: Any, *, prior: Any = None) -> None:
        super().__init__(NegativeEntropy(), d, eta, prior=prior)


class INF(BanditOMD):
    """Mirror descent on ĝ with the Tsallis entropy."""

    def __init__(self, d: int, eta: Any, q: Any = 0.5, *, prior: Any = None) -> None:
        super().__init__(Tsallis(q), d, eta, prior=prior)


class LogBarrierBandit(BanditOMD):
    """Mirror descent on ĝ with the log-barrier."""

    def __init__(self, d: int, eta: Any, *, prior: Any = None) -> None:
        super().__init__(LogBarrier(), d, eta, prior=prior)


class Exp3Gamma(BanditOMD):
    """x = (1 − γ) w/Σw + γ/d, and w_A is multiplied by exp(γr/(d x_A)), with the reward r = 1 − loss."""

    _parameter_checks: ClassVar = {"gamma": partial(unit, zero=False)}
    _fixed_parameters: ClassVar = {"eta"}  # It is γ, and the estimate is divided by d.
    _cached_parameters: ClassVar = {"gamma"}

    def __init__(self, d: int, gamma: Any, *, prior: Any = None) -> None:
        self.gamma = gamma
        super().__init__(NegativeEntropy(), d, self.gamma, prior=prior)
        if prior is not None:
            self._take_out_exploration(prior)

    def _assign_checked(self, name: str, value: Any) -> None:
        super()._assign_checked(name, value)
        if name == "gamma":
            store(self, "eta", value)

    @formula
    def _take_out_exploration(self, prior: Any) -> None:
        """Start at the weights for which x is the prior."""
        c = current()
        floor = float(self.gamma) / self.d
        least = floor * (1 - EXPLORATION_ERROR)
        require(lambda xi: float(xi) < least, "prior", vector("prior", prior), f"be at least gamma/d = {floor:g}")
        exploration = exact(self.gamma) / self.d
        weights = [-c.least([exact(0), c.add([exploration, -xi])]) for xi in self._x1]
        mass = c.sum(weights)
        if not c.at_least(exact(0), mass):  # at γ = 1 nothing is left over, and any weights will do
            self._v = [weight / mass for weight in weights]

    def _estimate(self, x: Vector, arm: int, loss: Number) -> Vector:
        reward = 1 - _bounded(loss)
        return super()._estimate(x, arm, -reward / self.d)

    def _play(self, v: Vector) -> Vector:
        gamma = exact(self.gamma)
        return [(1 - gamma) * vi + gamma / self.d for vi in v]


class Exp3IX(BanditFTRL):
    """x ∝ x₁ exp(−ηL̂), with ĝ_A = g_A/(x_A + γ)."""

    _parameter_checks: ClassVar = {"eta": positive, "gamma": nonnegative}
    _cached_parameters: ClassVar = {"eta"}

    def __init__(self, d: int, eta: Any, gamma: Any, *, prior: Any = None) -> None:
        self.eta, self.gamma = eta, gamma
        super().__init__(NegativeEntropy(), d, partial(_fixed_rate, self.eta), prior=prior)

    def _assign_checked(self, name: str, value: Any) -> None:
        super()._assign_checked(name, value)
        if name == "eta":
            self.schedule = partial(_fixed_rate, value)

    def _estimate(self, x: Vector, arm: int, loss: Number) -> Vector:
        gamma = exact(self.gamma)
        return super()._estimate([xi + gamma for xi in x], arm, loss)


class TsallisINF(BanditFTRL):
    """xᵢ = 4/(ηₜ(L̂ᵢ − ν))², with ηₜ = 2/√t for the estimator "iw" and 4/√t for "rv"."""

    _parameter_checks: ClassVar = {"estimator": estimator_name}
    _fixed_parameters: ClassVar = {"estimator"}

    def __init__(self, d: int, estimator: str = "iw", *, prior: Any = None) -> None:
        self.estimator = estimator
        super().__init__(Tsallis(0.5), d, partial(_half_rate, {"iw": 2, "rv": 4}[estimator]), prior=prior)

    def _estimate(self, x: Vector, arm: int, loss: Number) -> Vector:
        if self.estimator == "iw":
            return super()._estimate(x, arm, loss)
        eta_squared = exact(16) / self._t
        # From the current distribution: a baseline that depended on an earlier round's arm would bias the estimate.
        b = [exact(0.5 if current().at_least(xi, eta_squared) else 0) for xi in self.probabilities()]
        return [gi + bi for gi, bi in zip(super()._estimate(x, arm, _bounded(loss) - b[arm]), b)]


def _bounded(loss: Number) -> Number:
    require(lambda value: value < 0 or value > 1, "loss", [loss], "lie in [0, 1]")
    return loss


def _fixed_rate(eta: Any, t: int) -> Any:
    return eta


@formula
def _half_rate(scale: int, t: int) -> Number:
    """The lecture's η, which is half of Zimmert and Seldin's."""
    return scale / sqrt(exact(t)) / 2
