"""Asks `omdcheck.gate.diagnosis` why a trial failed, and what follows from it."""

from dataclasses import replace

import numpy as np

from omdcheck.catalog import FunctionKind, LearnerKind
from omdcheck.catalog.laws.allowances import ACCURACY, Accuracy
from omdcheck.catalog.laws.interval import Array
from omdcheck.gate import diagnosis
from omdcheck.gate.checks import formula, sampling, validity
from omdcheck.gate.checks.table import BEHAVIOUR, FEASIBLE, INDEPENDENT, OWN_DRAWS, PICKLE, Check, first_scenario
from omdcheck.gate.diagnosis import Cause, FunctionCall
from omdcheck.gate.feasible import described
from omdcheck.gate.session import Session
from omdcheck.gate.subjects import Script
from omdcheck.gate.trial import SAMPLING, SUM, Failure, Trial, apply

OTHER_CALLS = 20
"""A wrong formula is named only if it also gives a function's results on this many plain inputs."""
SMALL_DIFFERENCE = 1e-6
"""A difference that starts under this may be rounding in float32, whose epsilon is 1.2e-7, or a solver's tolerance."""


class Diagnostician:
    """Finds likely causes. One wrong formula fails many checks, so each run is diagnosed only once."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._of_formula: dict[Script, Cause | None] = {}

    def cause(self, check: Check, trial: Trial, failure: Failure) -> Cause | None:
        kind = trial.kind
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
        if kind is None or check.rule is validity.leaves_arguments or check.id in (BEHAVIOUR, FEASIBLE, PICKLE):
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
                trace = shown.run.trace
                self._of_formula[script] = diagnosis.of_update(
                    kind, script.parameters, shown.accuracy, trace, other=other
                )
            if cause := self._of_formula[script]:
                return cause
        return None

    def _of_function(self, kind: FunctionKind, trial: Trial, failure: Failure) -> Cause | None:
        def passes(vectors: Array) -> bool:
            again = self.session.new_trial(replace(trial.run.played, rows=vectors))
            return apply(formula.follows_formula, again).failure is None

        plain = self.session.scripts(first_scenario(trial.shape))[:OTHER_CALLS]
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


def passes_in_float32(check: Check, trial: Trial, failure: Failure) -> bool:
    """Whether a difference from the oracle starts small, and the whole run agrees to the accuracy of float32."""
    if failure.difference is None or not abs(failure.difference.got - failure.difference.expected) < SMALL_DIFFERENCE:
        return False
    loosely = check.judge(replace(trial, accuracy=ACCURACY["float32"]))
    return not (loosely.failure or loosely.ended)


def _call(trial: Trial) -> FunctionCall:
    script, p = trial.run.played, trial.run.trace.p
    return FunctionCall(script.rows, script.parameters, p[0] if len(p) else None)


def of_range(trial: Trial, failure: Failure) -> Cause | None:
    """Whether a learner's formula is right, and its weights left the range of a float."""
    kind, trace, fault = trial.kind, trial.run.trace, failure.fault
    if not isinstance(kind, LearnerKind) or not len(trace) or (fault and fault.how not in ("raised", "failed")):
        return None
    parameters = trial.run.played.parameters
    raised_at = fault.row if fault else None
    return diagnosis.of_range(kind, parameters, trial.accuracy, trace, trial.conformance.violation, raised_at)


def of_sampler(trial: Trial) -> Cause | None:
    samples, kind = trial.run.samples, trial.shape.kind
    if samples is None or trial.breakdown():
        return None
    p = sampling.sampled_from(trial, samples)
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
    if trial.shape.feedback is None or not trial.shape.returns_distribution or failure.belongs_to:
        return None
    right = trial.right_probabilities if trial.kind else None
    sentence = diagnosis.what_follows(trial.run.trace, failure.row, trial.accuracy, right)
    breakdown = trial.breakdown()
    if not sentence and breakdown and (breakdown.row > failure.row or breakdown.crashed):
        sentence = breakdown.message
    if not sentence:
        return None
    # The report shows the shrunk run, and not this one.
    return f"{sentence.removesuffix('.')} (in a run with {described(trial.run.played.parameters)})."


def resemblance(session: Session) -> str | None:
    """For a learner that claims no formula: the kind that explains its first run, if one does."""
    shape = session.shape
    if shape.kind or shape.feedback is None or not shape.returns_distribution or session.first_trial.breakdown():
        return None
    run = session.first_trial.run
    return diagnosis.which_kind(shape.feedback, run.played.parameters, session.accuracy, run.trace)
