"""The quick path of the bandits: an estimate that is 0 at all arms but one need not be built as a vector.

It takes ordinary feedback only. Otherwise it changes nothing, and the general path makes the update or refuses it.
It writes into the state's arrays. Each method comes in two forms, for Python's floats and for arrays of replicas.
"""

import math
from abc import abstractmethod
from types import MethodType
from typing import Any, ClassVar

import numpy as np

from omdcheck.f64 import simplex
from omdcheck.f64.arrays import Array, largest, quietly
from omdcheck.f64.learner import (
    FLOATS,
    INTEGERS,
    Bandit,
    MirrorDescent,
    RegularizedLeader,
    draw,
    is_vector,
    running_sums,
)
from omdcheck.f64.regularizers import NegativeEntropy, Tsallis
from omdcheck.f64.sets import WHOLE_SIMPLEX
from omdcheck.f64.simplex import LEAST_TOTAL
from omdcheck.inputs import SMALLEST_PROBABILITY
from omdcheck.parameters import is_built_in, store

LARGEST_LOSS = 1e50
"""Under this, a loss over the smallest probability is far from overflow."""
LOWEST_DUAL = -1e300
"""Under this, the general path decides whether the state still fits in float64."""
LARGEST_LOG_WEIGHT = -math.log(LEAST_TOTAL)
"""Weights are normalised before one passes this, or their sum falls under `LEAST_TOTAL`."""

NUMBERS = FLOATS | INTEGERS

_accumulate = np.add.accumulate


class Quick(Bandit):
    """A bandit learner with a quick path.

    A class opts in with `quick=True`, and so vouches that the path does what its general path does. Its subclasses do
    not inherit that: any of their methods may change the estimate, the rule or the state, and the path would miss it.
    The path also steps aside for a hook, a regularizer, a set or a schedule other than those that it was written for.
    """

    _derived_attributes: ClassVar = {"_is_quick"}
    _has_opted_in = False
    _bypassed: ClassVar[tuple[Any, ...]] = ()
    """The two hooks that the path does not call, as omdcheck defines them."""

    def __init_subclass__(cls, *, quick: bool = False, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._has_opted_in = quick
        if is_built_in(cls):
            cls._bypassed = cls._step, cls._estimate

    def _refresh_derived(self) -> None:
        super()._refresh_derived()
        self._is_quick = (
            self._has_opted_in
            and [self._step, self._estimate] == [MethodType(hook, self) for hook in self._bypassed]
            and self.onto == WHOLE_SIMPLEX
            and self._has_its_rule()
        )

    @abstractmethod
    def _has_its_rule(self) -> bool:
        """Whether the regularizer and the rate are those that the path was written for."""

    def update(self, arm: Any, loss: Any, probability: Any = None) -> None:
        kind = type(self)
        if self._is_quick and (kind._step, kind._estimate) != kind._bypassed:  # The class has been patched since.
            self._refresh_derived()
        if not self._is_quick:
            is_done = False
        elif self.replicas is None:
            is_done = self._try_one(arm, loss, probability)
        else:
            is_done = self._try_each(arm, loss, probability)
        if not is_done:
            self._update_in_full(arm, loss, probability)

    def _update_in_full(self, arm: Any, loss: Any, probability: Any) -> None:
        super().update(arm, loss, probability)

    def _late_estimate(self, drawn: Any, loss: Array, probability: Array) -> Array:
        if self._is_quick:  # No hook reads x, so the weights that stand for it are left alone.
            return self._only(drawn, self._weighted(loss, probability))
        return super()._late_estimate(drawn, loss, probability)

    def _try_one(self, arm: Any, loss: Any, p: Any) -> bool:
        if not (type(arm) in INTEGERS and type(loss) in NUMBERS and 0 <= arm < self.d and abs(loss) < LARGEST_LOSS):
            return False
        if p is None:
            p = self._probability_of_one(arm)
        elif type(p) in NUMBERS and 0 < p <= 1:
            p = float(p)
        else:
            return False
        return p >= SMALLEST_PROBABILITY and self._move_one(arm, self._weighted(float(loss), p))

    @quietly()
    def _try_each(self, arms: Any, losses: Any, p: Any) -> bool:
        def is_row(values: Any, dtype: type) -> bool:
            return type(values) is np.ndarray and values.dtype == dtype and values.shape == (self.replicas,)

        if not (is_row(arms, np.int64) and is_row(losses, np.float64) and (p is None or is_row(p, np.float64))):
            return False
        if not (0 <= arms.min() <= arms.max() < self.d and largest(abs(losses)) < LARGEST_LOSS):
            return False
        drawn = arms * len(arms) + np.arange(len(arms))
        if p is None:
            p = self._probability_of_each(drawn)
        elif not largest(p) <= 1:
            return False
        return p.min() >= SMALLEST_PROBABILITY and self._move_each(drawn, self._weighted(losses, p))

    def _probability_of_one(self, arm: int) -> float:
        return self._x.item(arm)

    def _probability_of_each(self, drawn: Any) -> Array:
        return self._x.take(drawn)

    @abstractmethod
    def _move_one(self, arm: int, estimate: float) -> bool:
        """Take the estimate of one arm's loss, or return False."""

    @abstractmethod
    def _move_each(self, drawn: Any, estimates: Array) -> bool:
        """The same for every replica, given the flat indices of the arms."""


def _is_vector_or_none(learner: Bandit, value: Any) -> bool:
    return value is None or is_vector(learner, value)


class Weights(Quick):
    """For the entropy at a fixed rate. x is kept as weights and their running sums, so a round changes one weight.

    A weight is computed anew from the state of the rule, so it gathers no rounding, and can return from underflow.
    """

    _quick_weights: Array | None = None
    """None until the first round, and whenever x has been set by other means. A subclass may have `_weights` too."""
    _ends: Array

    _variable_checks: ClassVar = {"quick_weights": _is_vector_or_none}
    _derived_attributes: ClassVar = {"_x_as_set", "_ends"}

    @property
    def _x(self) -> Array:
        if self._quick_weights is None:
            return self._x_as_set
        with quietly():
            return self._played(self._quick_weights / self._ends[-1])

    @_x.setter
    def _x(self, x: Array) -> None:
        self._x_as_set = x
        self._quick_weights = None

    def _has_its_rule(self) -> bool:
        return self.psi == NegativeEntropy()

    def _refresh_derived(self) -> None:
        super()._refresh_derived()
        if self._quick_weights is not None:
            self._ends = running_sums(self._quick_weights)
            if not self._is_quick:
                self._x = self._played(self._quick_weights / self._ends[-1])

    def _assign_checked(self, name: str, value: Any) -> None:
        x = self._x
        super()._assign_checked(name, value)
        self._x = x  # This drops the weights, which were for the old value.

    def sample(self, rng: np.random.Generator) -> Any:
        return draw(running_sums(self._x) if self._quick_weights is None else self._played_sums(), rng)

    def _played(self, share: Any) -> Any:
        """The probability of an arm that has this share of the weight."""
        return share

    def _played_sums(self) -> Array:
        """The running sums of x, up to a factor."""
        return self._ends

    def _update_in_full(self, arm: Any, loss: Any, probability: Any) -> None:
        super()._update_in_full(arm, loss, probability)
        if self._is_quick:
            with quietly():
                self._quick_weights = np.exp(self._start_log_weights())
            self._ends = running_sums(self._quick_weights)

    def _probability_of_one(self, arm: int) -> float:
        if self._quick_weights is None:
            return self._x.item(arm)
        return self._played(self._quick_weights.item(arm) / self._ends.item(-1))

    def _probability_of_each(self, drawn: Any) -> Array:
        if self._quick_weights is None:
            return self._x.take(drawn)
        return self._played(self._quick_weights.take(drawn) / self._ends[-1])

    def _set_one(self, arm: int, log_weight: float) -> bool:
        """Change one weight, unless the weights are due to be normalised."""
        weights = self._quick_weights
        if weights is None or not LOWEST_DUAL < log_weight <= LARGEST_LOG_WEIGHT:
            return False
        weight = math.exp(log_weight)
        if weight < LEAST_TOTAL and self._ends.item(-1) - weights.item(arm) + weight < LEAST_TOTAL:
            return False
        weights[arm] = weight
        _accumulate(weights, 0, None, self._ends)
        return True

    def _set_each(self, drawn: Any, log_weights: Array) -> bool:
        weights = self._quick_weights
        if weights is None or not LOWEST_DUAL < log_weights.min() <= log_weights.max() <= LARGEST_LOG_WEIGHT:
            return False
        new = np.exp(log_weights)
        if (self._ends[-1] - weights.take(drawn) + new).min() < LEAST_TOTAL:
            return False
        weights.put(drawn, new)
        self._ends = running_sums(weights)
        return True

    @abstractmethod
    def _start_log_weights(self) -> Array:
        """The logarithms of the weights after a round on the general path. The largest is near 0."""


class DescentWeights(MirrorDescent, Weights):
    """In mirror descent, the logarithms of the weights are the state θ itself."""

    def _start_log_weights(self) -> Array:
        return self._theta

    def _move_one(self, arm: int, estimate: float) -> bool:
        theta = self._theta.item(arm) - self.eta * estimate
        if moved := self._set_one(arm, theta):
            self._theta[arm] = theta
        return moved

    def _move_each(self, drawn: Any, estimates: Array) -> bool:
        theta = self._theta.take(drawn) - self.eta * estimates
        if moved := self._set_each(drawn, theta):
            self._theta.put(drawn, theta)
        return moved

    def _state(self) -> dict[str, Any]:
        state = super()._state()
        return state if self._quick_weights is None else state | {"theta": self._theta - np.log(self._ends[-1])}


class LeaderWeights(RegularizedLeader, Weights):
    """In FTRL at a fixed rate, they are an offset less η times the totals."""

    eta: float
    _offsets: Any = None

    _variable_checks: ClassVar = {"offsets": _is_vector_or_none}

    def _start_log_weights(self) -> Array:
        theta1 = self._leader_step.theta1
        self._offsets = theta1 - largest(theta1 - self.eta * self._totals)
        return self._offsets - self.eta * self._totals

    def _move_one(self, arm: int, estimate: float) -> bool:
        if (offsets := self._offsets) is None:
            return False
        total = self._totals.item(arm) + estimate
        if moved := self._set_one(arm, offsets.item(arm) - self.eta * total):
            self._totals[arm] = total
            store(self, "_t", self._t + 1)
        return moved

    def _move_each(self, drawn: Any, estimates: Array) -> bool:
        if self._offsets is None:
            return False
        totals = self._totals.take(drawn) + estimates
        if moved := self._set_each(drawn, self._offsets.take(drawn) - self.eta * totals):
            self._totals.put(drawn, totals)
            store(self, "_t", self._t + 1)
        return moved


class InverseSquares(MirrorDescent, Quick):
    """For the Tsallis entropy at q = ½. There x = 1/(1 − θ)², and a small loss needs a small shift of θ to sum to 1."""

    def _has_its_rule(self) -> bool:
        return self.psi == Tsallis(0.5)

    def _move_one(self, arm: int, estimate: float) -> bool:
        step = self.eta * estimate
        if not 0 <= step < -LOWEST_DUAL:
            return False
        roots = simplex.ONE - self._theta
        roots[arm] = roots.item(arm) + step
        return self._normalise(roots)

    def _move_each(self, drawn: Any, estimates: Array) -> bool:
        steps = self.eta * estimates
        if not 0 <= steps.min() <= steps.max() < -LOWEST_DUAL:
            return False
        roots = simplex.ONE - self._theta
        roots.put(drawn, roots.take(drawn) + steps)
        return self._normalise(roots)

    @quietly()
    def _normalise(self, roots: Array) -> bool:
        if projected := simplex.inverse_squares(roots):
            store(self, "_x", projected[0])
            store(self, "_theta", projected[1])
        return projected is not None
