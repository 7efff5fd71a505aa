"""Why a trace departs from its learner's law. Of the suspects that explain it, the plainest is named."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from omdcheck.catalog import LearnerKind
from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.evidence import Parameters
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.diagnosis import late, other_kinds, suspects, symptoms
from omdcheck.gate.diagnosis.window import ENOUGH, WINDOW, Cause, Suspect, Window
from omdcheck.gate.judge.judge import Judge

MOST_DELAYED_CELLS = 200_000
"""Probabilities in the window of a delayed trace, which may have to reach far back. It is read hundreds of times."""

Place = Callable[[int], str]


def of_update(
    kind: LearnerKind,
    parameters: Parameters,
    accuracy: Accuracy,
    trace: Trace,
    first_round: int = 1,
    other: tuple[Parameters, Trace] | None = None,
    row: int | None = None,
    trusted: int = 0,
    place: Place = "round {:,}".format,
) -> Cause | None:
    """The likely cause of the first wrong row, if the trace shows one.

    `other` is a second run of the same subject, which the cause must explain too. `row` is the first wrong row, if the
    caller knows it. That saves judging a long trace again. The first `trusted` rows are as in `Judge.trust`.
    `place` names a round, given its number.
    """
    kind = kind.for_settings(parameters)
    right = Suspect("", kind.law, kind.checked(parameters))
    if row is None:
        judge = Judge(kind, parameters, accuracy, first_round)
        if trusted:
            judge.trust(trace[:trusted])
        judge.feed(trace[trusted:])
        if judge.conformance.violation is None:
            return None
        row = judge.conformance.violation.row

    nearby = trace.p[row : row + WINDOW]
    is_finite = np.isfinite(nearby).reshape(len(nearby), -1).all(axis=1)
    finite_rows = len(nearby) if is_finite.all() else int(is_finite.argmin())
    if finite_rows == 0:
        return None
    whole = Window(trace[: row + finite_rows], accuracy, first_round, lead_in=trusted)
    with np.errstate(all="ignore"):
        if whole.trace.is_delayed or trusted:
            return _of_delayed(kind, right, whole, row, other, place)
        return _of_prompt(kind, right, whole, row, other, place)


def _of_prompt(
    kind: LearnerKind, right: Suspect, whole: Window, row: int, other: tuple[Parameters, Trace] | None, place: Place
) -> Cause | None:
    """A fault may begin in mid-run. So suspects are tried from the row before it, and then on the rows before that."""
    begins_late = row > WINDOW and kind.law.resumable
    window = Window(whole.trace[row - 1 :], whole.accuracy, whole.first_round + row - 1) if begins_late else whole
    is_wrong = window.wrong_steps(right)
    if is_wrong.sum() >= ENOUGH:
        for suspect in _suspects(kind, right, window):
            if not window.explained_by(suspect):
                continue
            if begins_late and not whole.explained_by(suspect):
                if is_wrong.mean() > 0.5:  # Otherwise it may fit a few stray rows by chance.
                    return Cause(f"from {place(window.first_round)} on, {suspect.text}")
            elif _explains_too(suspect, right, other, whole.accuracy):
                return Cause(suspect.text)
    if whole.trace.p.ndim == 1 or whole.trace.p_error is not None:
        return None  # Symptoms are read from the exact digits of whole distributions.
    symptom = symptoms.of_one_loss(whole, right) or symptoms.of_probabilities(window, right, is_wrong)
    return Cause(symptom) if symptom else None


def _of_delayed(
    kind: LearnerKind, right: Suspect, whole: Window, row: int, other: tuple[Parameters, Trace] | None, place: Place
) -> Cause | None:
    """Faults that concern late losses have no number to fit, so a single wrong row can show one."""
    window = _with_lead_in(whole, row)
    rows_cut = len(whole.trace) - len(window.trace)
    if kind.law.why_not_late or len(window.trace) * right.parameters["d"] > MOST_DELAYED_CELLS:
        return None
    if window.explained_by(right):
        return None  # The error added up over more rows than the window has.

    def candidates() -> Iterator[Suspect]:
        if kind.feedback == "bandit":
            yield late.divides_at_arrival(window, right, row - rows_cut)
        yield from late.of_timing(window, right)
        yield from late.miscounts_all(window, right)
        # With propensities alone the window reaches back to the first row, and a long one is too slow to fit to.
        is_short = window.trace.p.ndim == 2 or row <= WINDOW
        if is_short and window.wrong_steps(right).sum() >= ENOUGH:
            general = _suspects(kind, right, window)
            yield from (suspect for suspect in general if _explains_too(suspect, right, other, whole.accuracy))
        yield from late.miscounts_some(window, right, lambda row: place(whole.first_round + rows_cut + row))

    found = next(filter(window.explained_by, candidates()), None)
    return Cause(found.text, is_of_timing=found.is_of_timing) if found else None


def _with_lead_in(whole: Window, row: int) -> Window:
    """The rows around the first wrong one, led in by those in which the losses that they take in were drawn."""
    trace = whole.trace
    trusted = row - WINDOW
    if trusted <= whole.lead_in or trace.p.ndim == 1:
        return whole  # Propensities alone do not show the state in mid-run.
    arrivals = trace.arrivals
    arrives_within = (arrivals > trusted) & (arrivals < len(trace))
    start = min(int(arrives_within.argmax()), trusted) if arrives_within.any() else trusted
    elapsed = start if trace.counts_draws else int((arrivals[:start] <= trusted).sum())
    return Window(trace[start:], whole.accuracy, whole.first_round + elapsed, lead_in=trusted - start + 1)


def _suspects(kind: LearnerKind, right: Suspect, window: Window) -> Iterator[Suspect]:
    others = other_kinds.besides(kind)
    yield from suspects.of_signs(right)
    yield from other_kinds.as_given(others, right.parameters)
    if kind.feedback == "bandit":
        yield from suspects.of_importance_weights(right)
    yield from suspects.of_steps(kind, right)
    for family in suspects.families(kind, right):
        yield from window.fitted(family)
    # A rate that should follow the losses may stand still on one run, which would make it look like another kind.
    if kind.has_fixed_rate or kind.schedule:
        yield from other_kinds.with_other_parameters(others, right.parameters, window)


def _explains_too(suspect: Suspect, right: Suspect, other: tuple[Parameters, Trace] | None, accuracy: Accuracy) -> bool:
    """On a run of 0s and 1s, or of one arm, quite different laws agree. A second run tells them apart."""
    if other is None:
        return True
    parameters, trace = other
    changed = {name: value for name, value in suspect.parameters.items() if value != right.parameters.get(name)}
    return Window(trace, accuracy).explained_by(replace(suspect, parameters={**parameters, **changed}))
