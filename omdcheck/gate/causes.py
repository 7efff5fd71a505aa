"""Asks `omdcheck.gate.diagnosis` why a trial failed, and what follows from it."""

from dataclasses import replace

import numpy as np

from omdcheck.catalog import FunctionKind, LearnerKind
from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.interval import Array
from omdcheck.gate import diagnosis, scenarios
from omdcheck.gate.checks import INDEPENDENT, OWN_DRAWS, Check
from omdcheck.gate.diagnosis import Cause, FunctionCall
from omdcheck.gate.rules import formula, sampling, validity
from omdcheck.gate.session import Session
from omdcheck.gate.subjects import Script
from omdcheck.gate.trial import SAMPLING, SUM, Failure, Trial, apply

OTHER_CALLS = 20
"""A wrong formula is named only if it also gives a function's results on this many plain inputs."""


class Diagnostician:
    """Finds likely causes. One wrong formula fails many checks, so each run is diagnosed only once."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._of_formula: dict[Script, Cause | None] = {}

    def cause(self, check: Check, trial: Trial, failure: Failure) -> Cause | None:
        kind = self.session.shape.kind
        if check.id == INDEPENDENT:
            is_shared = not failure.fault and self.session.shares_state
            return (
                Cause("instances share state, as through a class attribute or a default argument")
                if is_shared
                else None
            )
        if check.id == OWN_DRAWS:
            needs_asking = not self.session.first_trial.breakdown()
            return Cause("sample() or update() uses what only probabilities() computes") if needs_asking else None
        if check.id == SAMPLING:
            return of_sampler(trial)
        if check.rule is validity.leaves_arguments or kind is None:
            return None
        if isinstance(kind, FunctionKind):
            return self._of_function(kind, trial, failure)
        return of_range(trial, failure) or self._of_learner(kind, trial, failure)

    def _of_learner(self, kind: LearnerKind, trial: Trial, failure: Failure) -> Cause | None:
        first = self.session.first_trial
        if failure.fault or not len(first.run.trace):
            return None
        # A fault of the formula is read best from the plainest run that shows it.
        for shown in (first, trial):
            script = shown.run.played
            if script not in self._of_formula:
                other = first.run.played.parameters, first.run.trace
                text = diagnosis.diagnose(kind, script.parameters, shown.accuracy, shown.run.trace, other=other)
                self._of_formula[script] = Cause(text) if text else None
            if cause := self._of_formula[script]:
                return cause
        return None

    def _of_function(self, kind: FunctionKind, trial: Trial, failure: Failure) -> Cause | None:
        def passes(vectors: Array) -> bool:
            again = self.session.new_trial(replace(trial.run.played, rows=vectors))
            return apply(formula.follows_formula, again).failure is None

        plain = self.session.scripts(scenarios.first_scenario(trial.shape))[:OTHER_CALLS]
        others = [] if failure.crashed else [_call(self.session.trial_of(script)) for script in plain]
        return diagnosis.of_function(kind, trial.accuracy, _call(trial), others, passes)

    def looser_accuracy(self, check: Check, failure: Failure) -> float | None:
        """An accuracy at which every run of the check passes, and sums to 1 as well."""
        is_about_digits = check.covers_every_failure or check.id == SUM
        if failure.fault or not is_about_digits:
            return None
        rules = [check.rule, validity.sums_to_one] if self.session.shape.returns_distribution else [check.rule]

        def passes(accuracy: Accuracy) -> bool:
            scripts = (script for scenario in check.scenarios for script in self.session.scripts(scenario))
            trials = (replace(self.session.trial_of(script), accuracy=accuracy) for script in scripts)
            return not any(apply(rule, trial).failure for trial in trials for rule in rules)

        return diagnosis.looser_accuracy(self.session.accuracy, passes)


def _call(trial: Trial) -> FunctionCall:
    script, p = trial.run.played, trial.run.trace.p
    return FunctionCall(script.rows, script.parameters, p[0] if len(p) else None)


def of_range(trial: Trial, failure: Failure) -> Cause | None:
    """Whether a learner's formula is right, and its weights left the range of a float."""
    kind, trace, fault = trial.shape.kind, trial.run.trace, failure.fault
    if not isinstance(kind, LearnerKind) or not len(trace) or (fault and fault.how != "raised"):
        return None
    parameters = trial.run.played.parameters
    raised_at = fault.row if fault else None
    return diagnosis.of_range(kind, parameters, trial.accuracy, trace, trial.conformance.violation, raised_at)


def of_sampler(trial: Trial) -> Cause | None:
    samples, kind = trial.run.samples, trial.shape.kind
    if samples is None or trial.breakdown():
        return None
    p = trial.run.trace.p[: len(samples.arms)]
    mixing = kind.law.mixing(trial.run.played.parameters) if isinstance(kind, LearnerKind) else 0
    if sampling.wrong_propensity(trial, samples, p):
        # The diagnosis takes one draw from each distribution. The least likely arm tells the most.
        rarest = np.take_along_axis(p, samples.arms, axis=1).argmin(1)
        draw = np.arange(len(p)), rarest
        return diagnosis.of_propensity(p, samples.arms[draw], samples.propensities[draw], mixing)

    def fits(other: Array) -> bool:
        return not sampling.draws_fit(trial, samples, other).failure

    if cause := diagnosis.of_sampler(p, mixing, fits):
        return cause
    if samples.arms.shape[1] == 1:
        return diagnosis.of_draws(p, samples.arms[:, 0])
    return diagnosis.of_counts(p[0], samples.counts(p.shape[1])[0])


def what_follows(trial: Trial, failure: Failure) -> str | None:
    """A sentence on what a small error goes on to do in the rest of its run, if that is much worse."""
    if trial.shape.feedback is None or failure.belongs_to:
        return None
    right = trial.right_probabilities if trial.shape.kind else None
    consequence = diagnosis.what_follows(trial.run.trace, failure.row, trial.accuracy, right)
    breakdown = trial.breakdown()
    if consequence:
        sentence = consequence.text
    elif breakdown and (breakdown.row > failure.row or breakdown.crashed):
        sentence = breakdown.message
    else:
        return None
    # The report shows the shrunk run, and not this one.
    parameters = trial.run.played.parameters.items()
    named = ", ".join(
        f"{name} = {value:g}" if type(value) is float else f"{name} = {value}" for name, value in parameters
    )
    return f"{sentence.removesuffix('.')} (in a run with {named})."


def resemblance(session: Session) -> str | None:
    """For a learner that claims no formula: the kind that explains its first run, if one does."""
    if session.shape.kind or session.shape.feedback is None or session.first_trial.breakdown():
        return None
    run = session.first_trial.run
    return diagnosis.which_kind(session.shape.feedback, run.played.parameters, session.accuracy, run.trace)
