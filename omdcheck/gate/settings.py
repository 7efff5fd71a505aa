"""What the user states about a subject, checked once, whether it came from Python, a file or the command line."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from omdcheck.catalog import FunctionKind, LearnerKind
from omdcheck.catalog.laws import formulas, rates
from omdcheck.catalog.laws.allowances import ACCURACY, FINEST
from omdcheck.catalog.laws.interval import Array
from omdcheck.gate import options
from omdcheck.gate.feasible import StatedSet, described, feasible_set
from omdcheck.gate.options import option
from omdcheck.gate.subjects import Shape, revision, shape_of
from omdcheck.gate.subjects.parameters import (
    COARSEST_ACCURACY,
    Ranges,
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
MARGIN = 0.01
"""By default a change may add this share of T times the range of the losses to the regret."""

BREAKAGES = ("nan", "crash")
"""What an entry of `known` may add to the name of its check, after a colon."""
MOST_CORNERS_CHECKED = 256
"""A formula is tried at this many corners of the ranges before any run. That is all of them for seven parameters."""


def _read_dtype(name: str, given: Any) -> str:
    if given not in tuple(ACCURACY):
        raise UsageError(f"{name} = {given!r}, but it must be {' or '.join(map(repr, ACCURACY))}.")
    return given


def _read_texts(name: str, given: object, of: str) -> tuple[str, ...]:
    texts = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(text, str | Path) for text in texts):
        raise UsageError(f"{name} = {given!r}, but it must be a list of {of}.")
    return tuple(map(str, texts))


def _read_formula(name: str, given: object) -> str:
    if isinstance(given, bool) or not isinstance(given, str | int | float):
        raise UsageError(f"{name} = {given!r}, but it must be a formula, as text.")
    return str(given)


def _read_known(name: str, given: object) -> dict[str, str]:
    if not (isinstance(given, Mapping) and all(isinstance(why, str) and why.strip() for why in given.values())):
        raise UsageError(
            f"{name} = {given!r}, but it must give a reason for each check that is known to fail. "
            'In TOML, quote the name of the check: known = { "extremes.ties" = "The reason" }.'
        )
    return dict(given)


def _read_oracle(name: str, given: Any) -> str | Callable[..., Any]:
    if not (callable(given) or (isinstance(given, str) and given.strip())):
        raise UsageError(f"{name} = {given!r}, but it must be FILE.py:NAME, package.module:NAME or git:REVISION.")
    return given


@dataclass(frozen=True)
class Settings:
    """docs/gate/gate.md gives the meaning of each."""

    shape: Shape
    ranges: Ranges
    losses: tuple[float, float]
    delay: tuple[int, int] | None = option(None, lambda name, given: read_delay(given))
    rounds: int = option(ROUNDS, read_integer, low=1, high=MOST_ROUNDS)
    dtype: str | None = option(None, _read_dtype)
    accuracy: float | None = option(None, read_number, low=FINEST, high=COARSEST_ACCURACY)
    timeout: float = option(TIMEOUT, read_number, low=0.1, high=86_400)
    seed: int = option(0, read_integer, low=0)
    checks: tuple[str, ...] = option((), _read_texts, of="groups and checks")
    known: Mapping[str, str] = option({}, _read_known)
    symmetric: bool = option(True, read_truth)
    strict: bool = option(False, read_truth)
    against: str | Callable[..., Any] | None = option(None, _read_oracle)  # noqa: RUF009
    allow_change: bool = option(False, read_truth)
    margin: float = option(MARGIN, read_number, low=0, high=1)
    regret_bound: str | None = option(None, _read_formula)
    feasible_set: str | None = option(None, _read_formula)
    keep: tuple[str, ...] = option((), _read_texts, of="files and folders")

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

    def known_as(self, id: str, breakage: str | None) -> str | None:
        """The entry of `known` that excuses a failure of a check. A NaN or a crash needs one that says so."""
        wanted = [f"{id}:{breakage}"] if breakage else [id, *(f"{id}:{each}" for each in BREAKAGES)]
        return next((entry for entry in wanted if entry in self.known), None)

    def bound(self, parameters: Parameters, rounds: int) -> Array:
        """The stated bound on the regret after each of so many rounds."""
        assert self.regret_bound is not None
        T = np.arange(1.0, rounds + 1)
        bound = formulas.evaluate("regret bound", self.regret_bound, parameters | {"T": T}) + np.zeros(rounds)
        if not np.isfinite(bound).all():
            first = int(np.isfinite(bound).argmin())
            raise UsageError(
                f"The regret bound {self.regret_bound!r} is {bound[first]} at T = {first + 1}, "
                f"{described(parameters)}. It must be finite."
            )
        return bound

    def feasible(self, parameters: Parameters) -> StatedSet:
        """The set in which the subject's points must lie."""
        return feasible_set(self.feasible_set or ("simplex" if self.shape.returns_distribution else "box"), parameters)


OPTIONS = ("losses", *options.names(Settings))
"""The gate's own settings. Any other name is `d`, a schedule, or a parameter of the subject."""
NOT_FOR_SET = ("regret_bound", "feasible_set", "keep")
"""With `--set`, these too are names of the subject's parameters."""


def between(low: float, high: float, share: float) -> float:
    """The point that is this share of the way through a range: on a log scale, if the range is positive."""
    if low > 0:
        return float(np.exp(np.log(low) + share * (np.log(high) - np.log(low))))
    return low + share * (high - low)


def is_parameter(name: str, value: object) -> bool:
    """Whether a setting is `d`, a schedule or a parameter of the subject. No file to `keep` is named by a number."""
    ends = value if isinstance(value, list | tuple) and value else [value]
    return name not in OPTIONS or (name == "keep" and all(isinstance(end, int | float) for end in ends))


def read_settings(kind: str, given: Mapping[str, Any], parameters: Mapping[str, Any] | None = None) -> Settings:
    """Check what was given, and fill in the rest. The `parameters` are the subject's, whatever their names."""
    parameters = {name: value for name, value in given.items() if is_parameter(name, value)} | dict(parameters or {})
    parameters = {name: value for name, value in parameters.items() if value is not None}
    given = {name: value for name, value in given.items() if not is_parameter(name, value)}
    shape = _shape(kind, parameters)
    if shape.kind:
        parameters.pop("schedule", None)
    ranges = read_ranges(shape, parameters)
    settings = Settings(shape, ranges, read_losses(shape, given.get("losses")), **options.read(Settings, given))
    _check_together(settings)
    _check_formulas(settings)
    return settings


def _shape(kind: str, parameters: Mapping[str, Any]) -> Shape:
    """A kind with a formula knows its parameters. Those of any other are checked against the subject itself."""
    shape = shape_of(kind, parameters)
    for name in parameters:
        if shape.kind and name not in shape.kind.settable:
            if name in NOT_FOR_SET:
                raise UsageError(f"{shape.name} has no parameter {name!r}. Use the option --{name.replace('_', '-')}.")
            accepted = ", ".join([*shape.kind.settable, *OPTIONS])
            raise UsageError(f"{name!r} is not a setting of {shape.name}. Its settings are {accepted}.")
    return shape


def _check_together(settings: Settings) -> None:
    shape = settings.shape
    if settings.delay and shape.feedback is None:
        raise UsageError(f"A delay is for learners, and {shape.name} is a function.")
    if settings.regret_bound is not None and shape.feedback is None:
        raise UsageError(f"A regret bound is for learners, and {shape.name} is a function.")
    if settings.keep and settings.against is not None and not str(settings.against).startswith(revision.PREFIX):
        raise UsageError("--keep lays files over an old revision, so it needs --against git:REVISION.")
    if settings.delay and settings.delay[0] >= settings.rounds:
        raise UsageError(
            f"With a delay of {settings.delay[0]:,}, no feedback would arrive in {settings.rounds:,} rounds. "
            "Raise --rounds."
        )


def _check_formulas(settings: Settings) -> None:
    """Each is refused before any run, if it has no usable value at a corner of the ranges."""
    if settings.schedule:
        # The last distribution of a run belongs to one round more than the run has.
        t = np.arange(1.0, settings.rounds + 2)
        for d in settings.ranges["d"]:
            rates.evaluate(settings.schedule, t, d)
    for corner in _corners(settings.ranges):
        feasible = settings.feasible(corner)
        if settings.shape.returns_distribution and not feasible.is_simplex:
            raise UsageError(f"A subject of kind {settings.shape.name} gives distributions, so its set is a simplex.")
        if settings.regret_bound is not None:
            settings.bound(corner, settings.rounds)
            if not feasible.is_bounded:
                raise UsageError("An unbounded set has no best point, and so no regret. Name a bounded --feasible-set.")


def _corners(ranges: Ranges) -> Iterator[Parameters]:
    every_corner = itertools.product(*(dict.fromkeys(ends) for ends in ranges.values()))
    return (dict(zip(ranges, values)) for values in itertools.islice(every_corner, MOST_CORNERS_CHECKED))
