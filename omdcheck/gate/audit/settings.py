"""What the user says about a run, checked before the log is read. It may also come from a stored case."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from omdcheck import catalog
from omdcheck.catalog import LearnerKind
from omdcheck.catalog.laws.allowances import ACCURACY, Accuracy
from omdcheck.gate import options
from omdcheck.gate.options import option
from omdcheck.gate.subjects import Shape, shape_of
from omdcheck.gate.subjects.parameters import read_accuracy, read_integer, read_losses, read_ranges, read_truth
from omdcheck.gate.subjects.script import Parameters
from omdcheck.loading import UsageError

BANDITS = [name for name, kind in catalog.LEARNERS.items() if kind.feedback == "bandit"]
TIMES = ("time", "loss_time")
"""These are read only where the user names their columns, since they change what the log means."""
FIELDS = ("arm", "loss", "reward", "p", "propensity", *TIMES)
_MOST_ROUNDS = 10**15
"""A float holds every whole number up to here."""
_MOST_DIGITS = 17
"""So many tell any two floats apart."""


def _read_text(name: str, given: object, among: Collection[str] = ()) -> str:
    if not isinstance(given, str) or (among and given not in among):
        raise UsageError(f"{name} = {given!r:.100}, but it must be {' or '.join(among) or 'text'}.")
    return given


def _read_pairs(name: str, given: object, keys: Collection[str] = ()) -> dict[str, str]:
    if not isinstance(given, dict):
        raise UsageError(f"{name} = {given!r:.100}, but it must be names with values.")
    return {_read_text(name, key, keys): _read_text(key, text) for key, text in given.items()}


def _read_labels(name: str, given: object) -> list[str]:
    if not isinstance(given, list) or len(given) == 1:
        raise UsageError(f"{name} = {given!r:.100}, but it must be two labels or more.")
    return [_read_text(name, label) for label in given]


@dataclass(frozen=True)
class AuditSettings:
    """What the learner is said to be, and then the options as given. docs/gate/audit.md gives the meaning of each."""

    shape: Shape
    values: Parameters
    """The learner's parameters. They lack `d` unless the user gave it, and hold a guess for the `unknown` one."""
    unknown: str | None
    """The parameter that is to be estimated."""
    accuracy: Accuracy
    losses: tuple[float, float]
    batch: int | None

    parameters: Mapping[str, str] = option({}, _read_pairs)
    columns: Mapping[str, str] = option({}, _read_pairs, keys=FIELDS)
    arms: Sequence[str] = option([], _read_labels)
    first_arm: int | None = option(None, read_integer, low=0, high=1)
    first_round: int | None = option(None, read_integer, low=1, high=_MOST_ROUNDS)
    digits: int | None = option(None, read_integer, low=1, high=_MOST_DIGITS)
    loss_digits: int | None = option(None, read_integer, low=1, high=_MOST_DIGITS)
    dtype: str = option("float64", _read_text, among=ACCURACY)
    by: str | None = option(None, _read_text)
    against: str | None = option(None, _read_text)
    truncated: bool = option(False, read_truth)

    @property
    def kind(self) -> LearnerKind | None:
        """None for `--as bandit`, which states no formula."""
        return self.shape.kind if isinstance(self.shape.kind, LearnerKind) else None

    def column(self, field: str) -> str:
        """What the log calls a field."""
        return self.columns.get(field, field)

    def stored(self) -> dict[str, Any]:
        return {"kind": self.shape.name} | options.stored(self, options.names(AuditSettings))

    def but(self, **changes: Any) -> "AuditSettings":
        return read_settings(self.stored() | changes)


def read_settings(given: Mapping[str, Any]) -> AuditSettings:
    """From the `kind` and any options. Of the `parameters`, `losses`, `accuracy` and `batch` are not the learner's."""
    chosen = options.read(AuditSettings, given)
    texts = dict(chosen.get("parameters", {}))
    losses, solver, batch = (texts.pop(name, None) for name in ("losses", "accuracy", "batch"))
    if "delay" in texts:
        raise UsageError("A log's delays are read from its times. Give --column time=NAME --column loss_time=NAME.")
    shape = shape_of(_read_text("kind", given.get("kind"), among=[*BANDITS, "bandit"]), texts)
    values, unknown = _values(shape, texts)
    accuracy = ACCURACY[chosen.get("dtype", "float64")]
    accuracy = replace(accuracy, solver=read_accuracy(solver) or accuracy.solver)
    batch_size = None if batch is None else read_integer("batch", batch, 1, _MOST_ROUNDS)
    settings = AuditSettings(shape, values, unknown, accuracy, read_losses(shape, losses), batch_size, **chosen)

    if "loss_time" in settings.columns and "time" not in settings.columns:
        raise UsageError("loss_time is compared with the times of the draws. Give --column time=NAME too.")
    if settings.against and settings.against.startswith("git:"):
        raise UsageError("A log has no code whose revision could be taken. Give --against FILE.py:NAME.")
    if settings.against and unknown:
        raise UsageError(f"The oracle needs a value for {unknown}. Give --set {unknown}=VALUE.")
    if not settings.against and not settings.kind and values.keys() - {"d"}:
        raise UsageError("--as bandit has no parameters of its own. They are for an oracle: give --against.")
    return settings


def _values(shape: Shape, texts: dict[str, str]) -> tuple[Parameters, str | None]:
    """The learner's parameters, and the one that is unknown. `q` keeps its typical value unless it is given."""
    values = {parameter.name: parameter.typical for parameter in shape.kind.parameters} if shape.kind else {}
    unknown = [name for name in values if name not in texts and name != "q"]
    if len(unknown) > 1:
        raise UsageError(f"Only one of {' and '.join(unknown)} can be estimated. Give --set {unknown[-1]}=VALUE.")
    ranges = read_ranges(shape, texts)
    for name, text in texts.items():
        values[name], highest = ranges[name]
        if values[name] != highest:
            raise UsageError(f"{name} = {text}, but a recorded run had one value, and not a range.")
    return values, unknown[0] if unknown else None
