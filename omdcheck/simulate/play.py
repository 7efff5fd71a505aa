"""Playing many independent runs of a learner at once. Only running totals are kept, so memory does not grow with T."""

from collections.abc import Callable, Mapping
from functools import partial
from inspect import Parameter
from typing import Any

import numpy as np

from omdcheck import loading
from omdcheck.f64.arrays import Array
from omdcheck.f64.learner import draw, running_sums
from omdcheck.loading import UsageError

SUM_ERROR = 1e-4
"""How far from 1 a distribution may sum. This catches a missing division, and lets float32 through."""


def expected_losses(p: Array, losses: Array) -> Array:
    """⟨x, g⟩ for each row. For a bandit that has the mean of the drawn arm's loss, with less variance."""
    return np.einsum("ij,ij->i", p, losses)


class Replicas:
    """Runs of one learner, side by side. A run's regret against arm i is `paid − totals[:, i]`."""

    def __init__(self, make: partial[Any], count: int, d: int, arms_rng: np.random.Generator | None) -> None:
        """A bandit's arms are drawn with `arms_rng`. Without it, the learner has full information."""
        takes_replicas = "replicas" in parameters_of(make.func)
        self._learner = make(replicas=count) if takes_replicas else _Instances([make() for _ in range(count)])
        self._arms_rng = arms_rng
        self.totals = np.zeros((count, d))
        self.paid = np.zeros(count)
        self.paid_on_draws = np.zeros(count)

    def play(self, t: int, adversary: Callable[[int, Array], Any]) -> None:
        """Play round t. The adversary gets t and the distributions, and gives losses for all runs or for each."""
        p = self._distributions(t)
        losses = np.broadcast_to(adversary(t, p), p.shape).astype(np.float64)
        self.paid += expected_losses(p, losses)
        self.totals += losses
        if self._arms_rng is None:
            self._learner.update(losses)
            return
        arms = draw(running_sums(p.T), self._arms_rng)
        drawn = losses[np.arange(len(arms)), arms]
        self.paid_on_draws += drawn
        self._learner.update(arms, drawn)

    def _distributions(self, t: int) -> Array:
        p = np.asarray(self._learner.probabilities(), dtype=np.float64)
        if p.shape != self.totals.shape:
            raise UsageError(
                f"In round {t:,}, probabilities() has shape {p.shape}, but over all replicas it must have shape "
                f"(replicas, d) = {self.totals.shape}."
            )
        sums = np.einsum("ij->i", p)
        if not (p.min() >= 0 and abs(sums - 1).max() <= SUM_ERROR):
            raise UsageError(f"In round {t:,}, probabilities() has a row that is not a distribution.")
        p = p / sums[:, None]
        p.flags.writeable = False  # the adversary sees it
        return p


class _Instances:
    """Separate learners, behind the calls of one learner with replicas."""

    def __init__(self, instances: list[Any]) -> None:
        if len(set(map(id, instances))) < len(instances):
            raise UsageError("The learner is the same object twice. The runs must be independent: make a new one.")
        self.instances = instances

    def probabilities(self) -> list[Array]:
        return [np.array(instance.probabilities(), dtype=np.float64) for instance in self.instances]

    def update(self, *feedback: Array) -> None:
        # As in the gate, an arm and its loss are Python numbers, and a vector of losses is an array.
        by_replica = [values.tolist() if values.ndim == 1 else values for values in feedback]
        for instance, *own in zip(self.instances, *by_replica):
            instance.update(*own)


def parameters_of(make: Callable[..., Any]) -> Mapping[str, Parameter]:
    """Empty for compiled code that does not tell them."""
    try:
        return loading.signature(make).parameters
    except (TypeError, ValueError):
        return {}
