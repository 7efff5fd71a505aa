"""What the user states about a subject, checked once, whether it came from Python, a file or the command line."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from omdcheck.catalog import FunctionKind, LearnerKind
from omdcheck.catalog.laws import rates
from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.gate.subjects import Shape, shape_of
from omdcheck.gate.subjects.parameters import (
    Ranges,
    read_accuracy,
    read_delay,
    read_integer,
    read_losses,
    read_number,
    read_ranges,
    read_truth,
)
from omdcheck.gate.subjects.script import Parameters
from omdcheck.loading import UsageError

ROUNDS = 12_000
"""The default length of the longest run. It is past 10,000, where code often rescales or restarts."""
MOST_ROUNDS = 1_000_000
TIMEOUT = 10.0
"""Seconds for one call. A right learner needs milliseconds, but its first call may compile."""
TIMEOUTS = (0.1, 86_400)
MARGIN = 0.01
"""By default a change may add this share of T times the range of the losses to the regret."""

OPTIONS = (
    "seed", "checks", "known", "rounds", "losses", "dtype", "accuracy", "timeout",
    "delay", "symmetric", "strict", "against", "allow_change", "margin",
)  # fmt: skip
"""The gate's own settings. Any other name is `d`, a schedule, or a parameter of the subject."""


@dataclass(frozen=True)
class Settings:
    """docs/gate/gate.md gives the meaning of each."""

    shape: Shape
    ranges: Ranges
    losses: tuple[float, float]
    delay: tuple[int, int] | None
    rounds: int
    dtype: str | None
    accuracy: float | None
    timeout: float
    seed: int
    checks: tuple[str, ...]
    known: dict[str, str]
    symmetric: bool
    strict: bool
    against: str | Callable[..., Any] | None
    allow_change: bool
    margin: float

    @property
    def kind(self) -> LearnerKind | FunctionKind | None:
        """None for a subject that claims only a shape of call."""
        return self.shape.kind

    @property
    def schedule(self) -> str | None:
        return self.kind.schedule if self.kind else None

    @property
    def mean_delay(self) -> int:
        return sum(self.delay) // 2 if self.delay else 0

    def parameters(self, **wanted: Any) -> Parameters:
        """The supported values that are nearest to those wanted, or else to the typical ones."""
        typical = {parameter.name: parameter.typical for parameter in self.kind.parameters} if self.kind else {}
        values: Parameters = {}
        for name, (low, high) in self.ranges.items():
            if low == high:
                values[name] = low
                continue
            middle = float(f"{between(low, high, 0.5):.3g}")  # Reports show it, so it has few digits.
            value = wanted.get(name, typical.get(name, middle))
            nearest = min(max(value, low), high)
            values[name] = round(nearest) if isinstance(low, int) else float(nearest)
        if self.schedule:
            values["schedule"] = self.schedule
        return values


def between(low: float, high: float, share: float) -> float:
    """The point that is this share of the way through a range: on a log scale, if the range is positive."""
    if low > 0:
        return float(np.exp(np.log(low) + share * (np.log(high) - np.log(low))))
    return low + share * (high - low)


def read_settings(kind: str, given: Mapping[str, Any]) -> Settings:
    """Check what was given, and fill in the rest."""
    given = {name: value for name, value in given.items() if value is not None}
    shape = _shape(kind, given)
    parameters = {name: value for name, value in given.items() if name not in OPTIONS}
    if shape.kind:
        parameters.pop("schedule", None)
    settings = Settings(
        shape=shape,
        ranges=read_ranges(shape, parameters),
        losses=read_losses(shape, given.get("losses")),
        delay=read_delay(given.get("delay")),
        rounds=read_integer("rounds", given.get("rounds", ROUNDS), 1, MOST_ROUNDS),
        dtype=_dtype(given.get("dtype")),
        accuracy=read_accuracy(given.get("accuracy")),
        timeout=read_number("timeout", given.get("timeout", TIMEOUT), *TIMEOUTS),
        seed=read_integer("seed", given.get("seed", 0), 0, math.inf),
        checks=_checks(given.get("checks", ())),
        known=_known(given.get("known", {})),
        symmetric=read_truth("symmetric", given.get("symmetric", True)),
        strict=read_truth("strict", given.get("strict", False)),
        against=_against(given.get("against")),
        allow_change=read_truth("allow_change", given.get("allow_change", False)),
        margin=read_number("margin", given.get("margin", MARGIN), 0, 1),
    )
    _check_together(settings)
    return settings


def _shape(kind: str, given: Mapping[str, Any]) -> Shape:
    """A kind with a formula knows its parameters. Those of any other are checked against the subject itself."""
    shape = shape_of(kind, given)
    if shape.kind is None:
        return shape
    accepted = (*shape.kind.settable, *OPTIONS)
    for name in given:
        if name not in accepted:
            raise UsageError(f"{name!r} is not a setting of {shape.name}. Its settings are {', '.join(accepted)}.")
    return shape


def _check_together(settings: Settings) -> None:
    if settings.delay and settings.shape.feedback is None:
        raise UsageError(f"A delay is for learners, and {settings.shape.name} is a function.")
    if settings.delay and settings.delay[0] >= settings.rounds:
        raise UsageError(
            f"With a delay of {settings.delay[0]:,}, no feedback would arrive in {settings.rounds:,} rounds. "
            "Raise --rounds."
        )
    if settings.schedule:
        # The last distribution of a run belongs to one round more than the run has.
        t = np.arange(1.0, settings.rounds + 2)
        for d in settings.ranges["d"]:
            rates.evaluate(settings.schedule, t, d)


def _dtype(given: Any) -> str | None:
    if given is not None and given not in tuple(ACCURACY):
        raise UsageError(f"dtype = {given!r}, but it must be {' or '.join(map(repr, ACCURACY))}.")
    return given


def _checks(given: object) -> tuple[str, ...]:
    names = [given] if isinstance(given, str) else given
    if not (isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)):
        raise UsageError(f"checks = {given!r}, but it must be a list of groups and checks.")
    return tuple(names)


def _known(given: object) -> dict[str, str]:
    if not (isinstance(given, Mapping) and all(isinstance(why, str) and why.strip() for why in given.values())):
        raise UsageError(
            f"known = {given!r}, but it must give a reason for each check that is known to fail. "
            'In TOML, quote the name of the check: known = { "extremes.ties" = "The reason" }.'
        )
    return dict(given)


def _against(given: Any) -> str | Callable[..., Any] | None:
    if not (given is None or callable(given) or (isinstance(given, str) and given.strip())):
        raise UsageError(f"against = {given!r}, but it must be FILE.py:NAME, package.module:NAME or git:REVISION.")
    return given
