"""A run that is ready to be judged, and what a rule says of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from omdcheck.catalog import FunctionKind, LearnerKind
from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.interval import Interval, exactly
from omdcheck.catalog.laws.outcome import Outcome, Violation, within
from omdcheck.gate.judge.judge import Judge
from omdcheck.gate.judge.oracle import Difference
from omdcheck.gate.oracle import OracleComparison
from omdcheck.gate.settings import Settings
from omdcheck.gate.subjects import RAREST, Fault, Run, Script, Shape
from omdcheck.gate.subjects.record import Call

FINITE = "validity.finite"
NONNEGATIVE = "validity.nonnegative"
SUM = "validity.sum"
SAMPLING = "validity.sampling"
"""The checks that a failure can belong to, when another check meets it."""
CELLS_OF_A_PART = 50_000
"""Rounds times arms that the judge reads at once, where its law allows. Larger parts are slower."""


@dataclass(frozen=True)
class Failure:
    """How a run broke a rule."""

    message: str
    rounds: int
    """How many rounds of the script are needed to show it."""
    row: int
    """The row of the trace in which it shows."""
    violation: Violation | None = None
    """For a departure from the formula: the number, and where it should lie."""
    fault: Fault | None = None
    belongs_to: str | None = None
    """The check whose business this is, if it may be another than the one that met it."""
    difference: Difference | None = None
    """For a departure from the oracle: the number, and the oracle's."""
    is_change: bool = False
    """Whether nothing is wrong, except that the oracle does otherwise."""

    @property
    def crashed(self) -> bool:
        return self.fault is not None and self.fault.how != "returned"


@dataclass(frozen=True)
class Ruling:
    """What a rule says of one trial."""

    outcome: Outcome
    failure: Failure | None = None
    ended: str | None = None
    """Why a comparison with the oracle could tell nothing more."""


@dataclass(frozen=True)
class Trial:
    """A run, and the accuracy that it is held to."""

    settings: Settings
    accuracy: Accuracy
    run: Run
    rerun: Run | None = None
    """The same arms and losses again: beside other instances, by way of pickle, or in the usual order of calls."""
    compare: Callable[[Run, Accuracy], OracleComparison] | None = None
    """Plays the oracle beside a run, if there is one."""

    @property
    def shape(self) -> Shape:
        return self.settings.shape

    @property
    def kind(self) -> LearnerKind | FunctionKind | None:
        """None if the subject claims no formula, or ran with defaults whose values only it knows."""
        return None if self.has_own_defaults else self.shape.kind

    @property
    def has_own_defaults(self) -> bool:
        return not self.settings.ranges.keys() <= self.run.played.parameters.keys()

    @cached_property
    def comparison(self) -> OracleComparison:
        assert self.compare is not None
        return self.compare(self.run, self.accuracy)

    @cached_property
    def _judged(self) -> tuple[Judge, Interval]:
        assert isinstance(self.shape.kind, LearnerKind)
        judge = Judge(self.shape.kind, self.run.played.parameters, self.accuracy)
        trace = self.run.trace
        rows = max(CELLS_OF_A_PART // trace.p.shape[1], 1) if self.shape.kind.law.resumable else len(trace)
        parts = [judge.feed(trace[start : start + rows]) for start in range(0, len(trace), rows)]
        return judge, Interval(np.vstack([part.low for part in parts]), np.vstack([part.high for part in parts]))

    @property
    def judge(self) -> Judge:
        """For a learner with a formula: the judge, when it has read the whole trace."""
        return self._judged[0]

    @property
    def right_probabilities(self) -> Interval:
        return self._judged[1]

    @cached_property
    def conformance(self) -> Outcome:
        """Whether the subject followed its formula."""
        if not isinstance(self.shape.kind, FunctionKind):
            return self.judge.conformance
        script = self.run.played
        with np.errstate(all="ignore"):
            band = self.shape.kind.law(list(script.rows), script.parameters, self.accuracy)
            return within((band,), exactly(self.run.trace.p))[0]

    def about(self, row: int, index: int) -> str:
        """The start of a sentence about one number of the trace, with its value."""
        return f"{self.shape.place(row)}, {self.shape.entry(index)} is {float(self.run.trace.p[row, index])!r}"

    def witness(self, failure: Failure) -> Script:
        """The part of the script that shows a failure."""
        script = self.run.played
        if self.rerun:
            script = replace(script, twin=self.rerun.played.twin, pickled=self.rerun.played.pickled)
        return self.shape.first_rounds(script, failure.rounds)

    def breakage(self, failure: Failure) -> Literal["crash", "nan"] | None:
        """Whether a failure is a call that gave no answer, or an answer that is not finite."""
        if failure.fault:
            return "crash"
        runs = (self.run, self.rerun or self.run)
        return None if all(np.isfinite(run.trace.p[failure.row : failure.row + 1]).all() for run in runs) else "nan"

    @property
    def is_whole(self) -> bool:
        return self.run.is_whole and (self.rerun is None or self.rerun.is_whole)

    def breakdown(self) -> Failure | None:
        """Why the run or its rerun could not go on, if it could not."""
        return self._breakdown_of(self.run) or (self._breakdown_of(self.rerun) if self.rerun else None)

    def _breakdown_of(self, run: Run) -> Failure | None:
        if fault := run.fault:
            separator = " " if fault.how in ("raised", "returned") else ": "
            message = f"{self.shape.place(fault.row)}, {fault.call} {fault.how}{separator}{fault.what.rstrip('.')}."
            needs_this_round = fault.call in (Call.UPDATE.label, Call.SAMPLE.label) or run.played.twin is not None
            rounds = fault.row + 1 if needs_this_round else fault.row
            return Failure(message, rounds, fault.row, fault=fault, belongs_to=FINITE)
        are_distributions = self.shape.returns_distribution
        if not (are_distributions or self.shape.feedback):
            return None
        p = run.trace.p
        is_finite = np.isfinite(p)
        unusable = np.flatnonzero(~is_finite.all(1) | (are_distributions & (p.max(1) < RAREST)))
        if not len(unusable):
            return None
        index = int(unusable[0])
        row = len(run.played.rows) if run.played.own_draws else index
        belongs_to = FINITE if not is_finite[index].all() else NONNEGATIVE if p[index].min() < 0 else SUM
        what = "distribution" if are_distributions else "point"
        shown = np.array2string(p[index], threshold=6, separator=", ")
        message = f"{self.shape.place(row)}, the subject gave {shown}, which is no {what}."
        return Failure(message, row, row, belongs_to=belongs_to)


Rule = Callable[[Trial], Ruling]
"""What a check requires of one run."""


def apply(rule: Rule, trial: Trial) -> Ruling:
    """What a rule says. A run that broke down never passes, since the rest of it went unchecked."""
    with np.errstate(all="ignore"):
        result = rule(trial) if len(trial.run.trace) else Ruling(Outcome())
    return replace(result, failure=result.failure or trial.breakdown())
