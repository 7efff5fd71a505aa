"""Puts the result of a check into words and tables, and its run into a case."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.outcome import Outcome
from omdcheck.finding import Case, Finding, Listing, Table, Verdict
from omdcheck.gate import options
from omdcheck.gate.checks.table import BEHAVIOUR, CHANGE, FEASIBLE, Check, group_of
from omdcheck.gate.diagnosis import Cause
from omdcheck.gate.judge.oracle import BROKE
from omdcheck.gate.regret import bound, change
from omdcheck.gate.session import Session
from omdcheck.gate.subjects import Script
from omdcheck.gate.trial import Failure, Ruling, Trial

_FORMULAS = {FEASIBLE: ["feasible_set"], change.ID: ["feasible_set"], bound.ID: ["feasible_set", "regret_bound"]}
"""The settings that only the cases of some checks hold."""
SHOWN_ROWS = 10
SHOWN_NUMBERS = 5
"""Of a table, and of one of its cells. The case has them all."""


@dataclass(frozen=True)
class Explanation:
    """What is known of a failure, beyond the run that shows it."""

    cause: Cause | None = None
    is_fragile: bool = False
    """Whether the subject is right on all ordinary input."""
    sequel: str | None = None
    """What the error went on to do, before its run was shrunk."""
    looser_accuracy: float | None = None
    """An accuracy at which the check would pass."""
    passes_in_float32: bool = False
    """Whether a comparison would pass at the accuracy of float32."""


def skipped(check: Check, reason: str) -> Finding:
    return Finding(check.id, "skipped", True, check.statement, reason)


def total(rulings: list[tuple[Trial, Ruling]]) -> Outcome:
    return sum((replace(ruling.outcome, violation=None) for _, ruling in rulings), Outcome())


def held(session: Session, check: Check, rulings: list[tuple[Trial, Ruling]]) -> Finding:
    """The finding of a check of which no run failed."""
    if check.id == BEHAVIOUR:
        return _agreed(session, check, rulings)
    return _passed(check, total(rulings))


def _passed(check: Check, total: Outcome) -> Finding:
    if not total.rows:
        return skipped(check, total.unjudged or check.if_nothing_to_check)
    is_guarantee = check.group == "guarantee"
    closest = ""
    if np.isfinite(total.closest):
        closest = f"lhs/rhs {total.closest:.4f}" if is_guarantee else f"{total.closest:.1e} of the limit"
    message = f"Some runs were left out. {total.unjudged}" if total.unjudged else ""
    figures = {"skipped_comparators": total.skipped} if is_guarantee else {}
    return Finding(check.id, "holds", True, check.statement, message, total.rows, closest, figures=figures)


def _agreed(session: Session, check: Check, rulings: list[tuple[Trial, Ruling]]) -> Finding:
    """It says how far the comparison reached. A function's call counts as a run of one round."""
    has_rounds = session.shape.feedback is not None
    runs = [ruling for trial, ruling in rulings if ruling.outcome.rows or ruling.ended]
    ended = Counter(ruling.ended for ruling in runs if ruling.ended)
    longest = max((ruling.outcome.rows for ruling in runs), default=0)
    faults = (trial.comparison.run.fault for trial, ruling in rulings if ruling.ended == BROKE)
    how_it_broke = next((f"{fault.how}: {fault.what}" for fault in faults if fault), "gives a NaN or no distribution")
    explained = {BROKE: f"{BROKE} (it {how_it_broke})"}
    reasons = ", and ".join(f"{count} because {explained.get(why, why)}" for why, count in ended.most_common())

    agreed = total(rulings)
    if has_rounds:
        reach = f"{agreed.rows:,} rounds of {len(runs):,} runs agreed, up to round {longest:,}."
        if ended:
            earliest = min(ruling.outcome.rows for ruling in runs if ruling.ended) + 1
            reach += f" Some runs were cut short, at round {earliest:,} at the earliest: {reasons}."
    else:
        reach = f"{agreed.rows:,} of {len(runs):,} calls agreed."
        if ended:
            reach += f" Others were left out: {reasons}."

    figures = {"runs": len(runs), "longest": longest, "cut_short": ended.total()}
    # A learner's first distribution follows no update, so it shows nothing of the algorithm.
    if ended and ended.total() == len(runs) and longest <= (1 if has_rounds else 0):
        if set(ended) == {BROKE}:
            raise session.oracle.unusable(f"On every input it {how_it_broke}")
        message = f"Nothing could be compared, as when the code uses random numbers of its own. {reach}"
        return Finding(check.id, "undecided", False, check.statement, message, figures=figures)
    return replace(_passed(check, agreed), verdict="holds", message=reach, figures=figures)


def without_old_version(session: Session, check: Check, reason: str) -> Finding:
    """The finding of a comparison whose subject is new, was renamed, or was called differently."""
    if session.shape.feedback and (breakdown := session.first_trial.breakdown()):
        verdict: Verdict = "crashed" if breakdown.crashed else "wrong"
        figures = {"breaks": session.first_trial.breakage(breakdown)}
        return Finding(check.id, verdict, False, check.statement, f"{breakdown.message} {reason}", figures=figures)
    message = (
        f"{reason} So nothing was compared. To compare, gate an adapter that works with both versions, and name its "
        "file with --keep. That file must hold none of the code under test."
    )
    return _as_change(session, Finding(check.id, "changed", False, check.statement, message))


def _as_change(session: Session, finding: Finding) -> Finding:
    if session.settings.allow_change:
        return replace(finding, passed=True, prominent=True)
    return replace(
        finding, message=f"{finding.message} If the change is intended, pass --allow-change.", prominent=True
    )


def failed(
    session: Session, check: Check, trial: Trial, failure: Failure, total: Outcome, explanation: Explanation
) -> Finding:
    verdict: Verdict = "crashed" if failure.crashed else "fragile" if explanation.is_fragile else "wrong"
    script = trial.witness(failure)
    has_rounds = trial.shape.feedback is not None
    message = failure.message
    details: list[Table | Listing] = []
    figures: dict[str, Any] = {"round": failure.row + 1} if has_rounds else {}

    if (violation := failure.violation) and violation.exact:
        expected = violation.exact()
        right = float(expected[violation.arm])
        message += f", and should be {right!r}."
        if not violation.low <= right <= violation.high:
            verdict = "mismatch"
            message += f" But float64 puts it between {violation.low} and {violation.high}. That is a bug in omdcheck."
        columns = {"Expected": expected, "Got": trial.run.trace.p[violation.row]}
        details.append(_side_by_side("Expected, from 50 digits, and got", columns, violation.arm))
        figures |= {"expected": right, "got": violation.got}
    if (difference := failure.difference) and len(trial.run.trace.p[failure.row]) == len(difference.oracle):
        columns = {"Oracle": np.array(difference.oracle), "Subject": trial.run.trace.p[failure.row]}
        details.append(_side_by_side("Where they differ", columns, difference.arm))
        figures |= {"expected": difference.expected, "got": difference.got, "allowed": difference.allowed}
    if breakage := trial.breakage(failure):
        figures["breaks"] = breakage
    if trial.has_own_defaults:
        message += " The subject was left to its own defaults."
    if explanation.sequel and np.isfinite(trial.run.trace.p[: failure.row + 1]).all():  # Or it says the same twice.
        first_step = message[0].lower() + message[1:]
        message = f"{explanation.sequel} It goes wrong before that: in the smallest run, {first_step}"
    if explanation.cause:
        message += f" Likely cause: {explanation.cause.text}."
        figures["diagnosis"] = explanation.cause.text
    if looser := explanation.looser_accuracy:
        message += f" If its solver is meant to be no more accurate, say so: it passes with accuracy={looser:g}."
        figures["passes_at_accuracy"] = looser
    if explanation.passes_in_float32:
        message += (
            " If either side computes in float32, or has a solver that stops early, say so with --dtype float32 or "
            "--set accuracy: the difference is that small."
        )

    if has_rounds and len(script.rows) and not script.own_draws:
        details.append(_last_rounds(trial, script))
    if failure.fault and failure.fault.listing:
        details.append(Listing("Where it stopped", failure.fault.listing))
    stored = session.shape.store(script)
    if script.samples or check.id == BEHAVIOUR:
        stored["seed"] = script.seed
    if explanation.is_fragile:
        stored["fragile"] = True
    finding = Finding(
        check.id,
        verdict,
        False,
        check.statement,
        message,
        cases=total.rows,
        closest=f"round {failure.row + 1:,}" if has_rounds else f"d = {script.parameters['d']}",
        case=case(session, check.id, stored),
        details=tuple(details),
        figures=figures,
        fault=_name_of_fault(check, trial, failure, explanation),
    )
    return _as_change(session, replace(finding, verdict="changed")) if failure.is_change else finding


def _name_of_fault(check: Check, trial: Trial, failure: Failure, explanation: Explanation) -> str:
    """Failures that get the same name are reported once."""
    if explanation.cause and explanation.cause.of_range:
        return "its weights leave the range of a float"
    if failure.fault:
        what = "no usable answer" if failure.fault.how == "returned" else failure.fault.exception
        return f"{failure.fault.call} {failure.fault.how} {what}".rstrip()
    if explanation.cause:
        return explanation.cause.text
    if explanation.is_fragile:
        return ""  # Nothing says that two weaknesses at different extremes are one.
    if trial.kind and (check.covers_every_failure or check.group == "guarantee"):
        return f"it departs from {trial.shape.name}"
    what = "distribution" if trial.shape.returns_distribution else "point"
    return f"it gives no {what}" if check.covers_every_failure or failure.belongs_to else ""


def case(session: Session, check: str, played: dict[str, Any]) -> Case | None:
    """What a replay needs, given what was played. None if the subject or the oracle is code that no file defines."""
    subject, settings = session.subject, session.settings
    stored: dict[str, Any] = {"as": session.shape.name}
    if group_of(check) == CHANGE:
        stored |= {"against": session.oracle.stored, **options.stored(settings, ["keep"])}
        if session.shape.feedback:
            stored["range_of_losses"] = list(settings.losses)
    if not subject.replayable or None in stored.values():
        return None
    needed = options.stored(settings, ["dtype", "accuracy", "timeout", *_FORMULAS.get(check, [])])
    stored |= {**played, **needed, "check": check}
    return Case("gate", subject.source, stored, subject.is_command)


def _side_by_side(title: str, columns: dict[str, Array], wrong: int) -> Table:
    d = min(map(len, columns.values()))
    shown = sorted({wrong, *range(min(d, SHOWN_ROWS))})
    rows = tuple((str(index), *(repr(float(column[index])) for column in columns.values())) for index in shown)
    return Table(title, ("Index", *columns), rows)


def _last_rounds(trial: Trial, script: Script) -> Table:
    """The end of a script, beside the distributions that it was played on."""
    trace, rounds = trial.run.trace, len(script.rows)
    played, losses = ("Probabilities", "Losses") if trial.shape.returns_distribution else ("Point", "Gradient")
    shown = range(max(0, rounds - SHOWN_ROWS), min(rounds, len(trace)))
    columns = {
        "Round": [f"{row + 1:,}" for row in shown],
        played: [_numbers(trace.p[row]) for row in shown],
    }
    if trace.arms is not None:
        columns["Arm"] = [str(trace.arms[row]) for row in shown]
    columns[losses if trace.arms is None else "Loss"] = [_numbers(script.rows[row]) for row in shown]
    if script.delays is not None:
        columns["Delay"] = [str(script.delays[row]) for row in shown]
    title = "The run" if rounds <= SHOWN_ROWS else "The end of the run"
    return Table(title, tuple(columns), tuple(zip(*columns.values())))


def _numbers(values: Array) -> str:
    shown = [f"{value:.6g}" for value in values.flat[:SHOWN_NUMBERS]]
    return ", ".join([*shown, "…"] if values.size > SHOWN_NUMBERS else shown)
