"""Plays the oracle on one run of the subject, and has the judge compare the two."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from omdcheck.catalog.laws.allowances import ACCURACY, Accuracy
from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.change.oracle import Oracle
from omdcheck.gate.judge.oracle import BROKE, DRIFTED, Agreement, Copy, compare, usable_rows
from omdcheck.gate.judge.oracle_function import compare_call
from omdcheck.gate.settings import Settings
from omdcheck.gate.subjects import Run, Script
from omdcheck.gate.subjects.script import Parameters

Departure = Literal["changed", "wrong", "crashed"]
"""The subject gave another answer than the oracle; or one that is not finite; or none."""


@dataclass(frozen=True)
class Comparison:
    """One run of the subject beside the oracle's."""

    run: Run
    oracle_run: Run
    agreement: Agreement
    accuracy: Accuracy
    departure: Departure | None


class Comparer:
    """Compares the runs of one subject with one oracle."""

    def __init__(self, oracle: Oracle, settings: Settings, subject_accuracy: Accuracy) -> None:
        self.oracle = oracle
        self.settings = settings
        self.accuracy = subject_accuracy
        """That of the coarser of the two float types."""
        self.rounds_played = 0
        """By the oracle and its copies."""

    def compare(self, run: Run) -> Comparison:
        oracle_run = self._play(run.played)
        if oracle_run.is_float32 and self.accuracy.dtype != "float32":
            coarser = ACCURACY["float32"]
            self.accuracy = replace(coarser, solver=self.settings.accuracy or coarser.solver)
        if self.settings.shape.feedback is None:
            agreement = self._of_function(run, oracle_run)
        else:
            agreement = self._of_learner(run, oracle_run)
        return Comparison(run, oracle_run, agreement, self.accuracy, self._departure(run, oracle_run, agreement))

    def _departure(self, run: Run, oracle_run: Run, agreement: Agreement) -> Departure | None:
        answers = len(run.trace)
        if agreement.difference and answers:
            return "changed" if np.isfinite(run.trace.p[agreement.difference.row]).all() else "wrong"
        # A crash is the subject's fault only where the oracle, in step with it, went on.
        return "crashed" if run.fault and agreement.ended is None and len(oracle_run.trace) > answers else None

    def _of_learner(self, run: Run, oracle_run: Run) -> Agreement:
        def play(copy: Copy) -> Trace:
            if copy.number == 0 and copy.propensities is None:
                return _while_in_step(oracle_run.trace, run.trace)
            rounds = len(copy.losses) - 1  # The last row's feedback would show only in the row after it.
            script = replace(
                _varied(run.played[:rounds], copy.number, copy.parameter_factor),
                rows=copy.losses[:rounds],
                propensities=None if copy.propensities is None else copy.propensities[:rounds],
            )
            return _while_in_step(self._play(script).trace, run.trace)

        agreement = compare(run.trace, play, self.accuracy, self.settings.losses)
        if agreement.ended == DRIFTED and oracle_run.takes_probability:
            # Given the subject's probabilities, the oracle has the same estimates, and does not drift.
            guided = compare(run.trace, play, self.accuracy, self.settings.losses, give_propensities=True)
            agreement = guided if guided.rows >= agreement.rows else agreement
        if run.fault and agreement.ended is None and usable_rows(oracle_run.trace.p, self.accuracy) <= len(run.trace):
            return replace(agreement, ended=BROKE)
        return agreement

    def _of_function(self, run: Run, oracle_run: Run) -> Agreement:
        script = run.played

        def call(arguments: Array, parameter_factor: float) -> Array | None:
            if arguments is script.rows:
                return _result(oracle_run)
            return _result(self._play(replace(_varied(script, self.rounds_played, parameter_factor), rows=arguments)))

        return compare_call(_result(run), script.rows, call, self.accuracy)

    def _play(self, script: Script) -> Run:
        self.rounds_played += len(script.rows)
        return self.oracle.play(script)


def _result(run: Run) -> Array | None:
    return run.trace.p[0] if len(run.trace) else None


def _varied(script: Script, number: int, factor: float) -> Script:
    """The script of a copy. With another seed, an oracle that uses random numbers shows how much they matter."""
    parameters: Parameters = {
        name: value * factor if isinstance(value, float) and not value.is_integer() else value
        for name, value in script.parameters.items()
    }
    return replace(script, parameters=parameters, seed=script.seed + number)


def _while_in_step(oracle: Trace, subject: Trace) -> Trace:
    """The oracle's trace up to the round, if any, in which the subject's arm was too rare to be fed to it."""
    if oracle.arms is None or subject.arms is None:
        return oracle
    rows = min(len(oracle), len(subject))
    others = np.flatnonzero(oracle.arms[:rows] != subject.arms[:rows])
    return oracle[: others[0] + 1] if len(others) else oracle
