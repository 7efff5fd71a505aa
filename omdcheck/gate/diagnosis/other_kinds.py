"""Whether a subject is a right implementation of another kind in the catalog."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from omdcheck.catalog import LEARNERS, LearnerKind, Parameter
from omdcheck.catalog.kinds import LEAST_PARAMETER
from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.evidence import Parameters
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.diagnosis.window import ENOUGH, WINDOW, Family, Suspect, Window

_SHORT_OF_THE_END = 0.99
"""A fit stops at this share of a parameter's largest value. As q nears 1, the Tsallis law becomes the entropy's with
an allowance that grows like 1/(1 − q), so it would explain any Exp3 that is slightly wrong."""


def which_kind(feedback: str, parameters: Parameters, accuracy: Accuracy, trace: Trace) -> str | None:
    """The kind that explains a whole trace, for a subject that claims none. `feedback` is "bandit" or "full"."""
    opening = Window(trace[:WINDOW], accuracy)
    whole = Window(trace, accuracy)
    if not np.isfinite(trace.p).all() or len(np.unique(opening.trace.p, axis=0)) <= ENOUGH:
        return None
    kinds = [kind for kind in LEARNERS.values() if kind.feedback == feedback]
    with np.errstate(all="ignore"):
        for suspect in chain(as_given(kinds, parameters), with_other_parameters(kinds, parameters, opening)):
            if opening.explained_by(suspect) and whole.explained_by(suspect):
                return suspect.text
    return None


def besides(kind: LearnerKind) -> list[LearnerKind]:
    """The other kinds with the same feedback."""
    return [other for other in LEARNERS.values() if other.feedback == kind.feedback and other.name != kind.name]


def as_given(kinds: list[LearnerKind], given: Parameters) -> Iterator[Suspect]:
    """Each kind with the parameters that the subject was given, if they suffice.

    Arguments are positional, so a kind with one parameter takes the first that was given, whatever its name.
    """
    numbers = [value for name, value in given.items() if name not in ("d", "schedule")]
    for kind in kinds:
        values = _shared(kind, given)
        if len(kind.parameters) == 1 and not values and numbers:
            values = _shared(kind, {kind.parameters[0].name: numbers[0]})
        if len(values) == len(kind.parameters):
            yield Suspect(f"this is `{kind.name}`", kind.law, kind.checked({"d": given["d"], **values}))


def with_other_parameters(kinds: list[LearnerKind], given: Parameters, window: Window) -> Iterator[Suspect]:
    """Each kind with the subject's schedule, or with one parameter that was not given and is fitted to the window."""
    schedule = {"schedule": given["schedule"]} if "schedule" in given else {}
    for kind in kinds:
        if schedule and kind.takes_schedule:
            yield from _completed(kind.for_settings(schedule), given, schedule, window)
        yield from _completed(kind, given, {}, window)


def _completed(kind: LearnerKind, given: Parameters, schedule: Parameters, window: Window) -> Iterator[Suspect]:
    shared = _shared(kind, given)
    missing = [parameter for parameter in kind.parameters if parameter.name not in shared]
    # Code for the Tsallis entropy often has q = ½ built in, which leaves the fit free for the rate.
    assumed = {parameter.name: parameter.typical for parameter in missing[1:] if parameter.name == "q"}

    def suspect(found: dict[str, float]) -> Suspect:
        settings = [f"{name} = {value:.6g}" for name, value in found.items()]
        if schedule:
            settings.append(f"the schedule {schedule['schedule']}")
        text = f"this is `{kind.name}` with {' and '.join(settings)}"
        return Suspect(text, kind.law, kind.checked({"d": given["d"], **shared, **found, **schedule}))

    def family(parameter: Parameter) -> Family:
        highest = min(_SHORT_OF_THE_END * parameter.most, 10 * parameter.high)
        return Family(parameter.low / 10, highest, lambda value: suspect({parameter.name: value} | assumed))

    if not missing and schedule:
        yield suspect({})
    if len(missing) - len(assumed) == 1:
        yield from window.fitted(family(missing[0]))


def _shared(kind: LearnerKind, given: Parameters) -> dict[str, float]:
    """The values that were given for the kind's own parameters, where they are in range."""
    values = {}
    for parameter in kind.parameters:
        value = given.get(parameter.name)
        if isinstance(value, int | float) and LEAST_PARAMETER <= value <= parameter.most:
            values[parameter.name] = float(value)
    return values
