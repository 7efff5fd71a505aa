"""What a catalog entry holds, and how the settings that a user gives for it are checked."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from omdcheck.catalog.laws import rates
from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.evidence import Parameters
from omdcheck.catalog.laws.functions import FunctionLaw
from omdcheck.catalog.laws.guarantees import PerRound, WholeRun
from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.law import Law
from omdcheck.loading import UsageError

MOST_ARMS = 100_000
"""The judge holds about 400 bytes for each probability, so one round at this size takes 40 MB."""
LEAST_PARAMETER = 1e-30
LARGEST_PARAMETER = 1e12
"""These two lie far beyond any rate in use, and keep products with a rate far from `allowances.UNKNOWN`."""


@dataclass(frozen=True)
class Parameter:
    """A positive number that a subject is given."""

    name: str
    low: float
    high: float
    """The gate draws from `low` to `high`, unless the user states another range."""
    typical: float
    """A value at which a few dozen rounds move the distribution visibly."""
    fast: float
    """A value at which a few thousand rounds take the weights beyond the range of a float."""
    most: float = LARGEST_PARAMETER
    """The largest value that is accepted."""


@dataclass(frozen=True, kw_only=True)
class Kind:
    """What a subject claims to be."""

    name: str
    parameters: tuple[Parameter, ...] = ()
    schedule: str | None = None
    """The rate of round t, as an expression, for a learner that has one. A user may state another."""
    has_absolute_accuracy: bool = False
    """Whether its solver's error is absolute in each coordinate, as a Euclidean projection's is, and not relative."""

    @property
    def settable(self) -> list[str]:
        """The names that need a value."""
        names = ["d", *(parameter.name for parameter in self.parameters)]
        if self.schedule:
            names.append("schedule")
        return names

    @property
    def takes_schedule(self) -> bool:
        return self.schedule is not None

    def for_settings(self, given: Parameters) -> Self:
        """The form of this kind that a user's settings select. Most kinds have only one."""
        return self

    def value(self, name: str, given: object) -> Any:
        """One setting, checked, from a number or its text: an integer for d, text for a schedule, or else a float."""
        if name == "schedule" and self.takes_schedule:
            rates.evaluate(str(given), t=np.ones(1), d=2)
            return str(given)
        if name not in self.settable:
            raise UsageError(f"{self.name} has no parameter {name!r}. It has {', '.join(self.settable)}.")
        number = _number(given)
        if name == "d":
            if not (2 <= number <= MOST_ARMS and number.is_integer()):
                raise UsageError(f"d = {given}, but it must be an integer from 2 to {MOST_ARMS:,}.")
            return int(number)
        most = next(parameter.most for parameter in self.parameters if parameter.name == name)
        if not LEAST_PARAMETER <= number <= most:
            raise UsageError(f"{name} = {given}, but it must be a number from {LEAST_PARAMETER:g} to {most:g}.")
        return number

    def values_in(self, given: Parameters) -> list[float]:
        """Those of its parameters that are given, in the order of a call."""
        return [given[parameter.name] for parameter in self.parameters if parameter.name in given]

    def checked(self, given: Parameters) -> dict[str, Any]:
        """A value for d and every parameter, checked, with the kind's own schedule unless another is given."""
        kind = self.for_settings(given)
        values = {name: kind.value(name, value) for name, value in given.items()}
        if kind.schedule:
            values.setdefault("schedule", kind.schedule)
        for name in kind.settable:
            if name not in values:
                raise UsageError(f"{kind.name} needs a value for {name}.")
        return values


def _number(given: Any) -> float:
    """NaN stands for anything that is no number, since it lies in no range."""
    try:
        return math.nan if isinstance(given, bool) else float(given)
    except (TypeError, ValueError, OverflowError):
        return math.nan


@dataclass(frozen=True, kw_only=True)
class LearnerKind(Kind):
    """A learner, described once for the gate, the audit, the simulator and the docs."""

    reference: str
    """The name of its class, in `f64` and in `mp`."""
    feedback: Literal["full", "bandit"]
    tuned: Callable[[int, int], dict[str, float]] = lambda d, T: {}
    """Its parameters for d arms and T rounds."""
    bound: Callable[..., float]
    """bound(d, T, **parameters): the proved bound on the expected regret against any one arm, for losses in [0, 1]."""
    law: Law
    whole_run: WholeRun
    per_round: PerRound | None = None
    scheduled_run: WholeRun | None = None
    """For a learner that takes a schedule in place of `eta`: its guarantee when it does."""
    constants: tuple[str, ...] = ()
    """Arguments that follow the parameters."""
    unit_losses: bool = False
    """Whether the update is defined only for losses in [0, 1]."""
    damping: Callable[[Parameters], float] = lambda parameters: 0.0
    """What the estimate adds to the probability that it divides by."""

    @property
    def has_fixed_rate(self) -> bool:
        """Whether its parameters set the rate. Otherwise a schedule does, or the losses do."""
        return self.schedule is None and self.law.rate is not rates.adaptive

    @property
    def takes_schedule(self) -> bool:
        return self.schedule is not None or self.scheduled_run is not None

    def for_settings(self, given: Parameters) -> Self:
        """With a `schedule`, `eta` is dropped, and round t plays FTRL at ηₜ on the totals of the earlier rounds."""
        if self.scheduled_run is None or given.get("schedule") is None:
            return self
        if given.get("eta") is not None:
            raise UsageError(f"{self.name} takes eta or a schedule, and both were given.")
        return replace(
            self,
            parameters=tuple(parameter for parameter in self.parameters if parameter.name != "eta"),
            schedule=self.value("schedule", given["schedule"]),
            tuned=lambda d, T: {name: value for name, value in self.tuned(d, T).items() if name != "eta"},
            bound=lambda d, T, **parameters: math.inf,  # None is proved for an arbitrary schedule.
            law=replace(self.law, rate=rates.scheduled),
            whole_run=self.scheduled_run,
            per_round=None,  # The inequality for one step needs the same rate before it and after.
        )

    def arguments(self, parameters: Parameters) -> tuple[float | str, ...]:
        """What a subject, or the reference, is called with."""
        return parameters["d"], *self.for_settings(parameters).values_in(parameters), *self.constants


@dataclass(frozen=True, kw_only=True)
class FunctionKind(Kind):
    """A function of vectors, which are followed by its parameters."""

    vectors: tuple[str, ...]
    """The names of the vectors."""
    statement: str
    is_projection: bool
    """Whether it returns a distribution, and not one number."""
    law: FunctionLaw
    ordinary: dict[str, Callable[[np.random.Generator, int], list[Array]]]
    extreme: dict[str, Callable[[np.random.Generator, int, Accuracy], list[Array]]]
    """Families of inputs, by the name of their check. Each draws the vectors for one call with d coordinates."""
    admitted: Callable[[Array], Array]
    """Moves vectors into the domain. It leaves those alone that are in it."""

    def arguments(self, vectors: list[Array], parameters: Parameters) -> tuple[Any, ...]:
        """What a subject is called with: arrays, and then numbers."""
        return *vectors, *self.values_in(parameters)
