"""What learners are made of: a kind of feedback, and a rule that turns loss vectors into points.

A learner keeps its state with its guard digits, and works at the precision in force when it is called.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate
from typing import Any, ClassVar

from omdcheck.inputs import (
    COULD_BE_DRAWN,
    PROBABILITY_OF_A_DRAW,
    SMALLEST_PROBABILITY,
    FeasibleSet,
    check_simplex,
    function_of_the_round,
    integer,
    own_set,
    positive,
    refusal,
    scheduled_rate,
)
from omdcheck.mp import sets
from omdcheck.mp.context import Number, Vector, current, exact, formula, from_bits, require, vector
from omdcheck.mp.mirror import omd_step
from omdcheck.mp.regularizers import Regularizer, regularizer
from omdcheck.mp.sets import WHOLE_SIMPLEX, Simplex
from omdcheck.state import Stateful, restored


def is_number(learner: "Learner", value: Any) -> bool:
    return type(value) in (int, Fraction) or hasattr(value, "_mpf_")


def is_vector(learner: "Learner", value: Any) -> bool:
    return isinstance(value, list) and len(value) == learner.d and all(is_number(learner, each) for each in value)


class Learner(Stateful, ABC):
    """An estimator, a rule and a feasible set. It starts at the prior, or where the set says."""

    _reference_name = "mp"
    _parameter_checks: ClassVar = {
        "d": integer,
        "psi": lambda name, psi: regularizer(psi),
        "onto": lambda name, onto: own_set(onto, sets.FeasibleSet),
    }
    _fixed_parameters: ClassVar = {"d"}
    _variable_checks: ClassVar = {"x1": is_vector, "x": is_vector}
    _x1: Vector

    def __init__(self, psi: Any, d: int, onto: Any, prior: Any) -> None:
        self._is_made = False  # A subclass may start again, by calling this once more.
        self.d = d
        self.psi: Regularizer = psi
        self.onto: sets.FeasibleSet = onto
        self._check_set(self.psi, self.onto)
        self._start_at(prior)
        self._x = self._x1
        self._is_made = True

    @formula
    def _start_at(self, prior: Any) -> None:
        if prior is None:
            self._x1 = self.onto._start(self.psi, self.d)
        else:
            self._x1 = self.onto._prior(self.psi, vector("prior", prior, self.d))

    @formula
    def point(self) -> Vector:
        """The point that it plays this round."""
        return self.probabilities() if isinstance(self.onto, Simplex) else [exact(xi) for xi in self._x]

    @formula
    def probabilities(self) -> Vector:
        """This round's distribution, for a learner on a simplex."""
        check_simplex(self.onto, "only there are the points probabilities. Call point()")
        return [exact(xi) for xi in self._x]

    @abstractmethod
    def _step(self, g: Vector) -> None:
        """Move on by the loss vector g."""

    @abstractmethod
    def _restore(self, **state: Any) -> None:
        """Take up the state of the learner of `f64`, so that the two can be compared on one step."""


class FullInformation(Learner):
    """A learner that sees the loss of every arm."""

    @formula
    def update(self, losses: Any) -> None:
        """Take this round's losses."""
        self._step(vector("losses", losses, self.d))


class Bandit(Learner):
    """A learner that sees the loss of the arm that it drew."""

    def _check_set(self, psi: Regularizer, onto: FeasibleSet) -> None:
        super()._check_set(psi, onto)
        check_simplex(onto, "a bandit draws its arm from a distribution")

    def sample(self, rng: Any) -> int:
        """Draw an arm with a NumPy generator. The learner does not change."""
        return bisect_right(list(accumulate(self.probabilities()))[:-1], float(rng.random()))

    @formula
    def update(self, arm: int, loss: Any, probability: Any = None) -> None:
        """Take the arm that was drawn and its loss.

        `probability` is that with which the arm was drawn, if it is not the current one, as when feedback is late.
        """
        arm = integer("arm", arm, 0, self.d - 1)
        loss = current().number("loss", loss)
        x = self.probabilities()
        if probability is not None:
            x[arm] = current().number("probability", probability)
            require(lambda p: p > 1 or _is_too_rare(p), "probability", [x[arm]], PROBABILITY_OF_A_DRAW)
        elif _is_too_rare(x[arm]):
            raise refusal("arm", arm, COULD_BE_DRAWN)
        self._step(self._estimate(x, arm, loss))

    def _estimate(self, x: Vector, arm: int, loss: Number) -> Vector:
        """ĝᵢ = gᵢ · 1{A = i}/xᵢ."""
        return [loss / xi if i == arm else 0 * loss for i, xi in enumerate(x)]


def _is_too_rare(probability: Number) -> bool:
    """Certainly, and as a float too: "1e-100" is a little less than the float of that name."""
    return probability < SMALLEST_PROBABILITY and float(probability) < SMALLEST_PROBABILITY


class MirrorDescent(Learner):
    """v⁺ = argmin η⟨g, ·⟩ + B(·; v). Most learners play v itself."""

    _parameter_checks: ClassVar = {"eta": positive}
    _variable_checks: ClassVar = {"v": is_vector}

    def __init__(self, psi: Any, d: int, eta: Any, onto: FeasibleSet = WHOLE_SIMPLEX, *, prior: Any = None) -> None:
        self.eta = eta
        super().__init__(psi, d, onto, prior)
        self._v = self._x

    @formula
    def _adopt_regularizer(self, psi: Regularizer) -> None:
        psi._point("x", self._v)

    def _step(self, g: Vector) -> None:
        self._settle(self._descend(self._v, g))

    def _descend(self, v: list[Any], g: Vector) -> Vector:
        return omd_step(self.psi, v, g, self.eta, self.onto)

    def _settle(self, v: Vector) -> None:
        """Store v, and the distribution that is played for it."""
        self._x, self._v = self._play(v), v

    def _play(self, v: Vector) -> Vector:
        return v

    @formula
    def _restore(self, **state: Any) -> None:
        self._settle(list(map(_risen, self.psi._by_arm(self.d), state["anchor"], state["theta"])))


def _risen(arm: Regularizer, anchor: Any, rise: Any) -> Number:
    """The x with f′(x) = f′(anchor) + rise."""
    if rise == -math.inf:
        return exact(0)
    return exact(anchor) if rise == 0 else arm._from_gradient("theta", [exact(rise), *arm._slope_terms(exact(anchor))])


class Leader(Learner):
    """xₜ = argmin ηₜ⟨Lₜ₋₁, ·⟩ + B(·; x₁), which is one step of mirror descent from the prior with the totals L."""

    _variable_checks: ClassVar = {"totals": is_vector, "t": lambda learner, t: type(t) is int and t >= 1}

    def __init__(self, psi: Any, d: int, onto: FeasibleSet, prior: Any) -> None:
        super().__init__(psi, d, onto, prior)
        self._totals: list[Any] = [0] * self.d
        self._t = 1

    @formula
    def _adopt_regularizer(self, psi: Regularizer) -> None:
        psi._point("prior", self._x1)

    def _totals_after(self, g: Vector) -> Vector:
        return [exact(total) + gi for total, gi in zip(self._totals, g)]

    def _follow(self, totals: Vector, t: int, eta: Any) -> None:
        x = omd_step(self.psi, self._x1, totals, eta, self.onto)
        self._x, self._totals, self._t = x, totals, t


class RegularizedLeader(Leader):
    """The same, with ηₜ = schedule(t)."""

    _parameter_checks: ClassVar = {"schedule": function_of_the_round}

    def __init__(
        self, psi: Any, d: int, schedule: Callable[[int], Any], onto: FeasibleSet = WHOLE_SIMPLEX, *, prior: Any = None
    ) -> None:
        if "schedule" not in self._own_methods:
            self.schedule = schedule
        super().__init__(psi, d, onto, prior)
        scheduled_rate(schedule, 1)

    def _step(self, g: Vector) -> None:
        self._follow(self._totals_after(g), self._t + 1, scheduled_rate(self.schedule, self._t + 1))

    @formula
    def _restore(self, **state: Any) -> None:
        self._follow([exact(total) for total in state["totals"]], state["t"], self.schedule(state["t"]))


def restore(state: dict[str, Any]) -> Any:
    """The learner whose `state()` this is. At the same precision, it goes on as that one would have, to the bit."""
    return restored(state, Learner, Regularizer, sets.FeasibleSet, mpf=from_bits)
