"""The check `change.behaviour`: on every run, the subject gives what the oracle gives."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.catalog.laws.interval import Array
from omdcheck.finding import Finding, Listing, Table
from omdcheck.gate import findings, shrink
from omdcheck.gate.change import cases, runs
from omdcheck.gate.change.compare import Comparer, Comparison
from omdcheck.gate.change.oracle import Oracle
from omdcheck.gate.judge.oracle import BROKE, Difference
from omdcheck.gate.session import Session
from omdcheck.gate.subjects import Script

ID = "change.behaviour"
STATEMENT = "The subject gives what the oracle gives, but for what rounding explains."

SHRINKING_ROUNDS = 60_000
"""What the oracle and its copies may play while a difference is shrunk, which takes a few seconds."""
SMALL_DIFFERENCE = 1e-6
"""A difference that starts under this may be rounding in float32, whose epsilon is 1.2e-7, or a solver's tolerance."""


@dataclass(frozen=True)
class Result:
    finding: Finding
    reach: str
    """How far the comparison reached, in a few sentences."""
    is_same: bool
    """Whether there is no difference, and most runs could have shown one."""


@dataclass
class _Reach:
    """The runs that showed no difference. A function's call counts as a run of one round."""

    runs: int = 0
    rounds: int = 0
    longest: int = 0
    closest: float = 0.0
    ended: Counter[str] = field(default_factory=Counter)
    """How many were cut short, for each reason."""
    earliest_end: int | None = None
    oracles_fault: str | None = None
    """The first exception of the oracle that cut a run short."""

    def add(self, comparison: Comparison) -> None:
        agreement = comparison.agreement
        agreed = min(agreement.rows, len(comparison.run.played.rows))
        self.runs += 1
        self.rounds += agreed
        self.longest = max(self.longest, agreed)
        self.closest = max(self.closest, agreement.closest)
        if agreement.ended:
            self.ended[agreement.ended] += 1
            self.earliest_end = min(agreement.rows + 1, self.earliest_end or agreement.rows + 1)
        if agreement.ended == BROKE and comparison.oracle_run.fault and not self.oracles_fault:
            self.oracles_fault = f"{comparison.oracle_run.fault.how}: {comparison.oracle_run.fault.what}"

    def is_empty(self, has_rounds: bool) -> bool:
        """Whether no answer was compared, or for a learner, none that follows an update."""
        return self.ended.total() == self.runs and self.longest <= (1 if has_rounds else 0)

    def described(self, has_rounds: bool) -> str:
        reasons = ", and ".join(f"{count} because {self._explained(why)}" for why, count in self.ended.most_common())
        if not has_rounds:
            left_out = f" Others were left out: {reasons}." if self.ended else ""
            return f"{self.runs - self.ended.total():,} of {self.runs:,} calls agreed.{left_out}"
        agreed = f"{self.rounds:,} rounds of {self.runs:,} runs agreed, up to round {self.longest:,}."
        if not self.ended:
            return agreed
        return f"{agreed} Some runs were cut short, at round {self.earliest_end:,} at the earliest: {reasons}."

    def _explained(self, why: str) -> str:
        return f"{why} (it {self.oracles_fault})" if why == BROKE and self.oracles_fault else why


def examine(session: Session, oracle: Oracle) -> Result:
    comparer = Comparer(oracle, session.settings, session.accuracy)
    has_rounds = session.shape.feedback is not None
    reach = _Reach()
    departed: Comparison | None = None
    for script in (script for scenario in runs.of_shape(session.shape) for script in session.scripts(scenario)):
        run = session.run_of(script)
        if departed and not run.fault and np.isfinite(run.trace.p).all():
            continue  # One more change would say nothing new.
        comparison = comparer.compare(run)
        if comparison.departure is None:
            reach.add(comparison)
        elif has_rounds or comparison.departure != "changed":
            departed = comparison
            break
        else:
            # No other check knows a function's domain, so this one goes on to look for a NaN or a crash there.
            departed = departed or comparison
    if departed is None:
        if reach.is_empty(has_rounds) and set(reach.ended) == {BROKE}:
            raise oracle.unusable(f"on every input it {reach.oracles_fault or 'gives a NaN or no distribution'}")
        if reach.is_empty(has_rounds) and not has_rounds:
            # A learner is then judged by its regret. A function would pass with nothing checked.
            raise oracle.unusable(f"nothing could be compared. {reach.described(has_rounds)}")
        return _agreed(reach, has_rounds)
    finding = _departed(session, oracle, _shrunk(session, comparer, departed))
    if finding.verdict == "changed" and not finding.passed:
        finding = replace(finding, message=f"{finding.message} {_advice(comparer, departed)}")
    compared = reach.rounds + departed.agreement.rows + 1
    return Result(replace(finding, cases=compared), _outcome(finding, has_rounds), is_same=False)


def replayed(session: Session, oracle: Oracle, script: Script) -> Finding:
    trial = session.replayed(script)
    comparison = Comparer(oracle, session.settings, trial.accuracy).compare(trial.run)
    if comparison.departure:
        return _departed(session, oracle, comparison)
    reach = _Reach()
    reach.add(comparison)
    finding = _agreed(reach, session.shape.feedback is not None).finding
    # The difference was in the last row, so a run that ends sooner says nothing of it.
    return replace(finding, verdict="skipped") if reach.ended else finding


def _agreed(reach: _Reach, has_rounds: bool) -> Result:
    described = reach.described(has_rounds)
    figures = {"runs": reach.runs, "longest": reach.longest, "cut_short": reach.ended.total()}
    if reach.is_empty(has_rounds):
        message = f"Nothing could be compared. {described}"
        return Result(Finding(ID, "skipped", True, STATEMENT, message, figures=figures), described, is_same=False)
    closest = f"{reach.closest:.1e} of the limit"
    finding = Finding(ID, "holds", True, STATEMENT, described, reach.rounds, closest, figures=figures)
    return Result(finding, described, is_same=2 * reach.ended.total() < reach.runs)


def _outcome(finding: Finding, has_rounds: bool) -> str:
    what = "Behaviour changed" if finding.verdict == "changed" else "The subject breaks where the oracle does not"
    return f"{what}: the smallest {'run' if has_rounds else 'input'} found shows it at {finding.closest}."


def _advice(comparer: Comparer, found: Comparison) -> str:
    """A looser accuracy is named only for a difference that starts small, and only if the whole run passes with it."""
    advice = "If the change is intended, pass --allow-change."
    difference = found.agreement.difference
    if difference is None or not abs(difference.got - difference.expected) < SMALL_DIFFERENCE:
        return advice
    loosely = Comparer(comparer.oracle, comparer.settings, ACCURACY["float32"]).compare(found.run)
    if loosely.departure or loosely.agreement.ended:
        return advice
    return (
        f"{advice} If either side computes in float32, or has a solver that stops early, say so with --dtype float32 "
        "or --set accuracy: the difference is that small."
    )


def _witness(session: Session, comparison: Comparison) -> Script:
    """The rounds that lead to the row in which the subject departs."""
    return session.shape.first_rounds(comparison.run.played, comparison.agreement.rows)


def _shrunk(session: Session, comparer: Comparer, found: Comparison) -> Comparison:
    how = found.run.fault.how if found.departure == "crashed" and found.run.fault else None
    if how == "hung":
        return found  # Each attempt would wait for the timeout.
    smallest = found
    budget = comparer.rounds_played + SHRINKING_ROUNDS

    def still_fails(script: Script) -> Script | None:
        nonlocal smallest
        if comparer.rounds_played > budget:
            return None
        comparison = comparer.compare(session.play(script))
        if comparison.departure != found.departure:
            return None
        smallest = comparison
        return _witness(session, comparison)

    cost = shrink.COST_OF_A_PROCESS if how == "died" or session.shares_state else shrink.COST_OF_A_RUN
    shrink.shrink(session.settings, _witness(session, found), still_fails, cost)
    return smallest


def _departed(session: Session, oracle: Oracle, comparison: Comparison) -> Finding:
    assert comparison.departure
    shape, run = session.shape, comparison.run
    script = _witness(session, comparison)
    difference = comparison.agreement.difference
    row = comparison.agreement.rows
    details: list[Table | Listing] = []
    figures: dict[str, object] = {}

    if comparison.departure == "crashed":
        assert run.fault
        row = run.fault.row
        message = f"{shape.place(row)}, {run.fault.call} {run.fault.how}: {run.fault.what}. The oracle goes on."
        if run.fault.listing:
            details.append(Listing("Where it stopped", run.fault.listing))
    else:
        assert difference
        message = _described(session, comparison, difference)
        if len(run.trace.p[row]) == len(difference.oracle):
            figures |= {"expected": difference.expected, "got": difference.got, "allowed": difference.allowed}
            details.append(_side_by_side(run.trace.p[row], difference))

    if shape.feedback is not None:
        figures["round"] = row + 1
        if len(script.rows):
            details.append(findings.last_rounds(run.trace, script))
    elif comparison.departure != "changed" and shape.kind is None:
        message += " If this input is outside the function's domain, let the oracle raise on it."
    is_allowed = comparison.departure == "changed" and session.settings.allow_change
    return Finding(
        ID,
        comparison.departure,
        is_allowed,
        STATEMENT,
        message,
        closest=f"round {row + 1:,}" if shape.feedback else f"d = {script.parameters['d']}",
        case=cases.case(session, oracle, ID, shape.store(script) | {"seed": script.seed}),
        details=tuple(details),
        figures=figures,
        prominent=comparison.departure == "changed",
    )


def _described(session: Session, comparison: Comparison, difference: Difference) -> str:
    shape = session.shape
    got = comparison.run.trace.p[difference.row]
    place = shape.place(difference.row)
    if len(got) != len(difference.oracle):
        return f"{place}, the result has length {len(got)}, and the oracle's has length {len(difference.oracle)}."
    entry = "the result" if len(got) == 1 else shape.entry(difference.arm)
    message = f"{place}, {entry} is {difference.got!r}, and the oracle's is {difference.expected!r}."
    if comparison.departure == "changed":
        message += f" Rounding in {comparison.accuracy.dtype} explains {difference.allowed:.1e} of that at most."
    return message


def _side_by_side(got: Array, difference: Difference) -> Table:
    shown = sorted({difference.arm, *range(min(len(got), findings.SHOWN_ROWS))})
    rows = tuple((str(i), repr(difference.oracle[i]), repr(float(got[i]))) for i in shown)
    return Table("Where they differ", ("Index", "Oracle", "Subject"), rows)
