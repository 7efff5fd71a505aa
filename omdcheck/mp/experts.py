"""Learners that see every loss. Each has its guarantee, source and example under the same name in `omdcheck.f64`."""

from functools import partial
from typing import Any, ClassVar

from omdcheck.inputs import FeasibleSet, check_bounded_box, integer, unit
from omdcheck.mp.context import Number, Vector, current, exact, formula, vector
from omdcheck.mp.learner import FullInformation, Leader, MirrorDescent, RegularizedLeader, is_number, is_vector
from omdcheck.mp.mirror import omd_step
from omdcheck.mp.regularizers import Euclidean, NegativeEntropy, Regularizer
from omdcheck.mp.sets import WHOLE_SIMPLEX, Box
from omdcheck.mp.tuning import log_arms, sqrt


class OMD(MirrorDescent, FullInformation):
    """x⁺ = argmin η⟨g, ·⟩ + B(·; x) over the feasible set."""


class FTRL(RegularizedLeader, FullInformation):
    """xₜ = argmin ηₜ⟨Lₜ₋₁, ·⟩ + B(·; x₁) over the set, where L is the total loss and ηₜ = schedule(t)."""


class Hedge(OMD):
    """x⁺ᵢ ∝ xᵢ exp(−ηgᵢ)."""

    def __init__(self, d: int, eta: Any, *, prior: Any = None) -> None:
        super().__init__(NegativeEntropy(), d, eta, prior=prior)


class ProjectedGradient(OMD):
    """x⁺ is the Euclidean projection of x − ηg."""

    def __init__(self, d: int, eta: Any, *, prior: Any = None) -> None:
        super().__init__(Euclidean(), d, eta, prior=prior)


class AnytimeHedge(FTRL):
    """xₜ ∝ x₁ exp(−ηₜLₜ₋₁), with ηₜ = 2√(ln d/t)."""

    def __init__(self, d: int, *, prior: Any = None) -> None:
        super().__init__(NegativeEntropy(), d, partial(_anytime_rate, integer("d", d)), prior=prior)


@formula
def _anytime_rate(d: int, t: int) -> Number:
    return 2 * sqrt(log_arms(d) / t)


class AdaHedge(Leader, FullInformation):
    """xₜ ∝ x₁ exp(−ηₜLₜ₋₁), with ηₜ = ln d/Δₜ₋₁. Δ adds up the gaps ⟨x, g⟩ + ln⟨x, exp(−ηg)⟩/η."""

    _fixed_parameters: ClassVar = {"psi", "onto"}
    _variable_checks: ClassVar = {"delta": is_number}

    def __init__(self, d: int, *, prior: Any = None) -> None:
        super().__init__(NegativeEntropy(), d, WHOLE_SIMPLEX, prior)
        self._delta: Any = 0

    def _step(self, g: Vector) -> None:
        c = current()
        x = self.probabilities()
        delta = exact(self._delta)
        best = c.least([gi for xi, gi in zip(x, g) if not xi == 0])  # noqa: SIM201 - on balls, != must be certain
        excess = [gi - best for gi in g]  # the gap is the same for these
        terms = [delta, c.sum([xi * gi for xi, gi in zip(x, excess)])]
        if not c.at_least(exact(0), delta):  # while Δ = 0 every arm leads, and the second term is 0 in the limit
            eta = log_arms(self.d) / delta
            terms.append(c.log(c.sum([xi * c.exp(-eta * gi) for xi, gi in zip(x, excess)])) / eta)
        self._adapt(self._totals_after(g), self._t + 1, c.add(terms))

    def _adapt(self, totals: Vector, t: int, delta: Number) -> None:
        is_tied = current().at_least(exact(0), delta)  # and tied totals give x₁ at any rate
        self._follow(totals, t, 1 if is_tied else log_arms(self.d) / delta)
        self._delta = delta

    @formula
    def _restore(self, **state: Any) -> None:
        self._adapt([exact(total) for total in state["totals"]], state["t"], exact(state["delta"]))


class OptimisticHedge(Hedge):
    """v⁺ ∝ v exp(−ηg), and x ∝ v exp(−ηm), where the hint m is the last loss unless another is given."""

    @formula
    def update(self, losses: Any, hint: Any = None) -> None:
        """Take this round's losses, and a guess at the next round's."""
        g = vector("losses", losses, self.d)
        if hint is None:
            self._step(g)
        else:
            self._step(g, vector("hint", hint, self.d))

    def _step(self, g: Vector, hint: Vector | None = None) -> None:
        v = self._descend(self._v, g)
        x = self._descend(v, g if hint is None else hint)
        self._x, self._v = x, v


class FixedShare(Hedge):
    """x⁺ = (1 − α) · (Hedge's step from x) + αx₁."""

    _parameter_checks: ClassVar = {"alpha": unit}
    _fixed_parameters: ClassVar = {"psi", "onto"}

    def __init__(self, d: int, eta: Any, alpha: Any, *, prior: Any = None) -> None:
        self.alpha = alpha
        super().__init__(d, eta, prior=prior)

    def _step(self, g: Vector) -> None:
        alpha = exact(self.alpha)
        v = self._descend(self._v, g)
        self._settle([(1 - alpha) * vi + alpha * exact(share) for vi, share in zip(v, self._x1)])


class AdaGrad(FullInformation):
    """x⁺ᵢ = clip(xᵢ − Dᵢgᵢ/√(2Sᵢ)), where Dᵢ is the width of the box, and Sᵢ adds up gᵢ², this round's included."""

    onto: Box

    _fixed_parameters: ClassVar = {"psi", "onto"}
    _variable_checks: ClassVar = {"squares": is_vector}

    def __init__(self, d: int, onto: FeasibleSet, *, prior: Any = None) -> None:
        super().__init__(Euclidean(), d, onto, prior)
        self._squares: list[Any] = [0] * self.d

    def _check_set(self, psi: Regularizer, onto: FeasibleSet) -> None:
        super()._check_set(psi, onto)
        check_bounded_box(onto, self.d)

    def _step(self, g: Vector) -> None:
        c, zero = current(), exact(0)
        squares = [exact(total) + gi * gi for total, gi in zip(self._squares, g)]
        step = [
            zero if gi == 0 or c.at_least(zero, total) else c.add([high, -low]) * gi / sqrt(2 * total)
            for gi, total, (low, high) in zip(g, squares, self.onto._ends(self.psi, self.d))
        ]
        self._x, self._squares = omd_step(self.psi, self._x, step, 1, self.onto), squares

    @formula
    def _restore(self, **state: Any) -> None:
        self._x, self._squares = vector("x", state["x"]), [root * root for root in vector("roots", state["roots"])]
