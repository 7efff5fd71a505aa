"""What the learner is said to be: its kind, its parameters and its accuracy, checked before the log is read."""

from dataclasses import dataclass, replace

from omdcheck import catalog
from omdcheck.catalog import LearnerKind
from omdcheck.catalog.laws.allowances import ACCURACY, Accuracy
from omdcheck.gate.audit.settings import MOST_ROUNDS, Settings
from omdcheck.gate.subjects import Shape, shape_of
from omdcheck.gate.subjects.parameters import read_accuracy, read_integer, read_losses, read_ranges
from omdcheck.gate.subjects.script import Parameters
from omdcheck.loading import UsageError

ANY_BANDIT = "bandit"
"""The kind that states no formula."""
_OWN_SETTINGS = ("losses", "accuracy", "batch")
"""The names of `--set` that are not parameters of the learner."""
_NOT_ESTIMATED = ("q",)
"""These keep their typical value unless they are given."""


@dataclass(frozen=True)
class Model:
    shape: Shape
    kind: LearnerKind | None
    """None for `--as bandit`."""
    parameters: Parameters
    """They lack `d` unless the user gave it, and hold a guess for the one that is `unknown`."""
    unknown: str | None
    """The parameter that is to be estimated."""
    accuracy: Accuracy
    losses: tuple[float, float]
    batch: int | None

    @property
    def d(self) -> int | None:
        return self.parameters.get("d")


def stated(settings: Settings) -> Model:
    given = {name: text for name, text in settings.parameters.items() if name not in _OWN_SETTINGS}
    bandits = [name for name, kind in catalog.LEARNERS.items() if kind.feedback == "bandit"]
    if settings.kind not in (*bandits, ANY_BANDIT):
        raise UsageError(
            f"{settings.kind} is not a bandit that can be audited. Give one of {', '.join(bandits)}, "
            f"or for any other algorithm, {ANY_BANDIT}."
        )
    if "delay" in given:
        raise UsageError("A log's delays are read from its times. Give --column time=NAME --column loss_time=NAME.")
    shape = shape_of(settings.kind, given)
    kind = shape.kind if isinstance(shape.kind, LearnerKind) else None
    parameters, unknown = _with_guesses(kind, given) if kind else (_keywords(shape, given), None)
    if unknown and settings.against:
        raise UsageError(f"The oracle needs a value for {unknown}. Give --set {unknown}=VALUE.")
    if not kind and not settings.against and parameters.keys() - {"d"}:
        raise UsageError(f"--as {ANY_BANDIT} has no parameters of its own. They are for an oracle: give --against.")

    accuracy = ACCURACY[settings.dtype]
    solver = read_accuracy(settings.parameters.get("accuracy"))
    batch = settings.parameters.get("batch")
    return Model(
        shape=shape,
        kind=kind,
        parameters=parameters,
        unknown=unknown,
        accuracy=accuracy if solver is None else replace(accuracy, solver=solver),
        losses=read_losses(shape, settings.parameters.get("losses")),
        batch=None if batch is None else read_integer("batch", batch, 1, MOST_ROUNDS),
    )


def _with_guesses(kind: LearnerKind, given: dict[str, str]) -> tuple[Parameters, str | None]:
    values = {name: kind.value(name, text) for name, text in given.items()}
    guesses = {parameter.name: parameter.typical for parameter in kind.parameters}
    unknown = [name for name in guesses if name not in values and name not in _NOT_ESTIMATED]
    if len(unknown) > 1:
        raise UsageError(f"Only one of {' and '.join(unknown)} can be estimated. Give --set {unknown[-1]}=VALUE.")
    return guesses | values, unknown[0] if unknown else None


def _keywords(shape: Shape, given: dict[str, str]) -> Parameters:
    values = {}
    for name, (low, high) in read_ranges(shape, given).items():
        if name in given and low != high:
            raise UsageError(f"{name} = {given[name]}, but a recorded run had one value, and not a range.")
        if name in given:
            values[name] = low
    return values
