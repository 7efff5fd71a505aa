"""What learners are made of: a kind of feedback, and a rule that turns loss vectors into points.

State has the coordinates on axis 0 and the replicas on axis 1. A step computes all of it before it stores any, so a
refused update changes nothing. Here arrays are replaced, never written into, so a shallow copy is independent too.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from omdcheck.f64 import sets
from omdcheck.f64.arrays import Array, finite, floats, is_moderate, quietly, rate, require
from omdcheck.f64.projection import project_dual
from omdcheck.f64.regularizers import Regularizer, regularizer
from omdcheck.f64.sets import WHOLE_SIMPLEX, Simplex
from omdcheck.inputs import (
    COULD_BE_DRAWN,
    PROBABILITY_OF_A_DRAW,
    SMALLEST_PROBABILITY,
    DomainError,
    FeasibleSet,
    check_simplex,
    check_unmasked,
    function_of_the_round,
    integer,
    own_set,
    refusal,
    scheduled_rate,
)
from omdcheck.parameters import store
from omdcheck.state import Stateful, restored

WIDE = 256
"""From this many replicas on, adding row to row is faster than NumPy's running sum down each column."""

INTEGERS = {int, np.int64}
FLOATS = {float, np.float64}


def _is_array(value: Any, shape: tuple[int, ...]) -> bool:
    return getattr(value, "dtype", None) == np.float64 and value.shape == shape and not np.isnan(value).any()


def is_vector(learner: "Learner", value: Any) -> bool:
    return _is_array(value, learner._full_shape())


def is_number(learner: "Learner", value: Any) -> bool:
    return _is_array(value, learner._full_shape()[1:])


class Learner(Stateful, ABC):
    """An estimator, a rule and a feasible set. It starts at the prior, or where the set says."""

    _reference_name = "f64"
    _parameter_checks: ClassVar = {
        "d": integer,
        "replicas": lambda name, count: None if count is None else integer(name, count),
        "psi": lambda name, psi: regularizer(psi),
        "onto": lambda name, onto: own_set(onto, sets.FeasibleSet),
    }
    _fixed_parameters: ClassVar = {"d", "replicas"}
    _cached_parameters: ClassVar = {"psi"}
    _variable_checks: ClassVar = {"x1": is_vector, "x": is_vector}
    _derived_attributes: ClassVar = {"_shape"}

    def __init__(self, psi: Any, d: int, onto: Any, prior: ArrayLike | None, replicas: int | None) -> None:
        self._is_made = False  # A subclass may start again, by calling this once more.
        self.d = d
        self.replicas = replicas
        self.psi: Regularizer = psi
        self.onto: sets.FeasibleSet = onto
        self._check_set(self.psi, self.onto)
        self._shape = self._full_shape()
        with quietly():
            start = self.onto._start(self.psi, self.d) if prior is None else prior
            x = np.ascontiguousarray(self._vector("prior", start)) + 0.0  # a copy, and with no −0
            self._x1 = x if prior is None else self.onto._prior(self.psi, x)
        self._x = self._x1.copy()
        self._refresh_derived()
        self._is_made = True

    def _full_shape(self) -> tuple[int, ...]:
        return (self.d,) if self.replicas is None else (self.d, self.replicas)

    def _refresh_derived(self) -> None:
        self._shape = self._full_shape()

    def _adopt_regularizer(self, psi: Regularizer) -> None:
        psi._within("prior", self._x1)

    def point(self) -> Array:
        """The point that it plays this round, of shape (d,) or (replicas, d)."""
        return self.probabilities() if type(self.onto) is Simplex else self._x.T.copy()

    def probabilities(self) -> Array:
        """This round's distribution, for a learner on a simplex."""
        if type(self.onto) is not Simplex:
            check_simplex(self.onto, "only there are the points probabilities. Call point()")
        return self._x.T.copy()

    @abstractmethod
    def _step(self, g: Array) -> None:
        """Move on by the loss vector g."""

    @abstractmethod
    def _state(self) -> dict[str, Any]:
        """All that changes from round to round, as the learner of `mp` takes it in `_restore`."""

    def _vector(self, name: str, values: ArrayLike) -> Array:
        """An argument of shape (d,) or (replicas, d), in the shape of the state."""
        array = floats(name, values)
        if array.shape == self._shape and is_moderate(array):
            return array
        finite(name, array)
        if array.shape == self._shape[::-1]:
            return array.T
        if array.shape != (self.d,):
            raise DomainError(f"{name} has shape {array.shape}, but it must have shape {self._shape[::-1]}")
        return np.broadcast_to(array[:, None], self._shape)


class FullInformation(Learner):
    """A learner that sees the loss of every arm."""

    @quietly()
    def update(self, losses: ArrayLike) -> None:
        """Take this round's losses, of shape (d,) or (replicas, d). One vector goes to every replica."""
        self._step(self._vector("losses", losses))


class Bandit(Learner):
    """A learner that sees the loss of the arm that it drew."""

    _x_now: Array | None = None
    """The current distribution, for as long as `_x` shows `_estimate` the probability of an earlier draw."""

    _derived_attributes: ClassVar = {"_x_now"}

    def _check_set(self, psi: Regularizer, onto: FeasibleSet) -> None:
        super()._check_set(psi, onto)
        check_simplex(onto, "a bandit draws its arm from a distribution")

    def sample(self, rng: np.random.Generator) -> Any:
        """Draw an arm, or one for each replica. The learner does not change."""
        return draw(running_sums(self._x), rng)

    @quietly()
    def update(self, arm: ArrayLike, loss: ArrayLike, probability: ArrayLike | None = None) -> None:
        """Take the arm that was drawn and its loss: numbers, or arrays of shape (replicas,).

        `probability` is that with which the arm was drawn, if it is not the current one, as when feedback is late.
        """
        arms, losses = self._checked_feedback(arm, loss)
        drawn = arms if self.replicas is None else (arms, np.arange(self.replicas))
        if probability is None:
            require(self._x[drawn] >= SMALLEST_PROBABILITY, "arm", arms, COULD_BE_DRAWN)
            self._step(self._estimate(drawn, losses))
        else:
            p = self._one_for_each_replica("probability", floats("probability", probability))
            require((p >= SMALLEST_PROBABILITY) & (p <= 1), "probability", p, PROBABILITY_OF_A_DRAW)
            self._step(self._late_estimate(drawn, losses, p))

    def _checked_feedback(self, arm: Any, loss: Any) -> tuple[Any, Any]:
        is_plain = self.replicas is None and type(arm) in INTEGERS and type(loss) in FLOATS
        if is_plain and 0 <= arm < self.d and math.isfinite(loss):
            return np.int64(arm), np.float64(loss)
        check_unmasked("arm", arm)
        losses = finite("loss", loss)
        arms = self._one_for_each_replica("arm", np.asarray(arm))
        rule = f"be an integer from 0 to {self.d - 1}"
        if arms.dtype.kind not in "iu":
            raise refusal("arm", arm, rule)
        require((arms >= 0) & (arms < self.d), "arm", arms, rule)
        return arms, self._one_for_each_replica("loss", losses)

    def _one_for_each_replica(self, name: str, array: Array) -> Array:
        if array.shape != self._shape[1:]:
            raise DomainError(f"{name} has shape {array.shape}, but it must have shape {self._shape[1:]}")
        return array

    def _late_estimate(self, drawn: Any, loss: Array, probability: Array) -> Array:
        """Every `_estimate`, a subclass's too, reads the probability in `self._x[drawn]`. So put it there meanwhile."""
        current = self._x
        as_drawn = current.copy()
        as_drawn[drawn] = probability
        self._x, self._x_now = as_drawn, current
        try:
            return self._estimate(drawn, loss)
        finally:
            self._x, self._x_now = current, None

    def _estimate(self, drawn: Any, loss: Array) -> Array:
        """ĝ: the weighted loss at the index `drawn`, and 0 elsewhere."""
        return self._only(drawn, self._weighted(loss, self._x[drawn]))

    def _weighted(self, loss: Any, probability: Any) -> Any:
        """The estimate for the arm that was drawn, from floats or from arrays."""
        return loss / probability

    def _only(self, drawn: Any, value: Array) -> Array:
        g = np.zeros(self._shape)
        g[drawn] = value
        return g


class MirrorDescent(Learner):
    """x⁺ = argmin η⟨g, ·⟩ + B(·; x). The state is the dual of x, from which an underflowed weight can return."""

    _parameter_checks: ClassVar = {"eta": rate}
    _variable_checks: ClassVar = {"theta": is_vector}

    def __init__(
        self,
        psi: Any,
        d: int,
        eta: float,
        onto: FeasibleSet = WHOLE_SIMPLEX,
        *,
        prior: ArrayLike | None = None,
        replicas: int | None = None,
    ) -> None:
        self.eta = eta
        super().__init__(psi, d, onto, prior, replicas)
        with quietly():
            self._theta = self.psi._dual(self._x1)

    def _step(self, g: Array) -> None:
        x, theta = self.onto._descend(self.psi, self._x, self._theta, g, self.eta)
        store(self, "_x", x)
        store(self, "_theta", theta)

    @quietly()
    def _adopt_regularizer(self, psi: Regularizer) -> None:
        point = self._x
        if isinstance(self.onto, Simplex):  # There, not every learner plays the point of θ.
            point = project_dual(self.psi, self._theta, WHOLE_SIMPLEX, point)[0]
        self._theta = psi._dual(psi._within("x", point))

    def _state(self) -> dict[str, Any]:
        """`theta` is ∇ψ(x) − ∇ψ(anchor)."""
        with quietly():
            anchor, theta = self.onto._anchored(self.psi, self._x, self._theta)
        return {"anchor": anchor, "theta": theta}


class Leader(Learner):
    """xₜ = argmin ηₜ⟨Lₜ₋₁, ·⟩ + B(·; x₁), for any way to choose the rates. The state is the round and the totals L."""

    _variable_checks: ClassVar = {"totals": is_vector, "t": lambda learner, t: type(t) is int and t >= 1}
    _derived_attributes: ClassVar = {"_leader_step"}

    def __init__(self, psi: Any, d: int, onto: FeasibleSet, prior: ArrayLike | None, replicas: int | None) -> None:
        super().__init__(psi, d, onto, prior, replicas)
        self._totals = np.zeros(self._shape)
        self._t = 1

    @quietly()
    def _refresh_derived(self) -> None:
        super()._refresh_derived()
        self._leader_step: Any = self.onto._totals(self.psi, self._x1)

    @quietly()
    def _adopt_regularizer(self, psi: Regularizer) -> None:
        super()._adopt_regularizer(psi)
        if isinstance(self.onto, Simplex) and self._t > 1:
            returns = (self.psi._dual(self._x1) == -np.inf) & (psi._dual(self._x1) > -np.inf)
            require(~returns, "psi", str(psi), "keep out an arm that the prior ruled out, whose losses were not kept")

    def _follow(self, g: Array, eta: Any) -> None:
        """Add g to the totals, and play the next round's point at the rate η."""
        x, totals = self._leader_step.follow(self.onto, self._totals, g, eta, self._x)
        store(self, "_x", x)
        store(self, "_totals", totals)
        store(self, "_t", self._t + 1)

    def _state(self) -> dict[str, Any]:
        return {"totals": self._totals, "t": self._t}


class RegularizedLeader(Leader):
    """The same, with ηₜ = schedule(t)."""

    _parameter_checks: ClassVar = {"schedule": function_of_the_round}

    def __init__(
        self,
        psi: Any,
        d: int,
        schedule: Callable[[int], float],
        onto: FeasibleSet = WHOLE_SIMPLEX,
        *,
        prior: ArrayLike | None = None,
        replicas: int | None = None,
    ) -> None:
        if "schedule" not in self._own_methods:
            self.schedule = schedule
        super().__init__(psi, d, onto, prior, replicas)
        scheduled_rate(schedule, 1)

    def _step(self, g: Array) -> None:
        self._follow(g, rate("eta", scheduled_rate(self.schedule, self._t + 1)))


def restore(state: dict[str, Any]) -> Any:
    """The learner whose `state()` this is. It goes on as that one would have, to the bit."""
    return restored(state, Learner, Regularizer, sets.FeasibleSet)


def running_sums(x: Array) -> Array:
    if x.ndim == 1 or x.shape[1] < WIDE:
        return np.add.accumulate(x)
    ends = x.copy()
    for before, row in pairwise(ends):
        row += before
    return ends


def draw(ends: Array, rng: np.random.Generator) -> Any:
    """An arm for each replica, from the running sums of its weights. They need not end at 1."""
    if ends.ndim == 1:
        return int(ends.searchsorted(rng.random() * ends.item(-1), "right"))
    return (ends <= rng.random(ends.shape[1]) * ends[-1]).sum(0, dtype=np.int32).astype(np.int64)
