"""Puts the result of a check into words and tables, and its run into a case."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.outcome import Outcome
from omdcheck.catalog.laws.trace import Trace
from omdcheck.finding import Case, Finding, Listing, Table, Verdict
from omdcheck.gate import options
from omdcheck.gate.cases import STORED
from omdcheck.gate.checks import Check
from omdcheck.gate.diagnosis import Cause
from omdcheck.gate.session import Session
from omdcheck.gate.settings import Settings
from omdcheck.gate.subjects import Script
from omdcheck.gate.trial import Failure, Trial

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


def skipped(check: Check, reason: str) -> Finding:
    return Finding(check.id, "skipped", True, check.statement, reason)


def held(check: Check, total: Outcome) -> Finding:
    if not total.rows:
        return skipped(check, total.unjudged or check.if_nothing_to_check)
    is_guarantee = check.group == "guarantee"
    closest = ""
    if np.isfinite(total.closest):
        closest = f"lhs/rhs {total.closest:.4f}" if is_guarantee else f"{total.closest:.1e} of the limit"
    message = f"Some runs were left out. {total.unjudged}" if total.unjudged else ""
    figures = {"skipped_comparators": total.skipped} if is_guarantee else {}
    return Finding(check.id, "holds", True, check.statement, message, total.rows, closest, figures=figures)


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
        details.append(_expected_and_got(expected, trial.run.trace.p[violation.row], violation.arm))
        figures |= {"expected": right, "got": violation.got}
    if explanation.sequel and np.isfinite(trial.run.trace.p[: failure.row + 1]).all():  # Or it says the same twice.
        first_step = message[0].lower() + message[1:]
        message = f"{explanation.sequel} It goes wrong before that: in the smallest run, {first_step}"
    if explanation.cause:
        message += f" Likely cause: {explanation.cause.text}."
        figures["diagnosis"] = explanation.cause.text
    if looser := explanation.looser_accuracy:
        message += f" If its solver is meant to be no more accurate, say so: it passes with accuracy={looser:g}."
        figures["passes_at_accuracy"] = looser

    if has_rounds and len(script.rows) and not script.own_draws:
        details.append(last_rounds(trial.run.trace, script))
    if failure.fault and failure.fault.listing:
        details.append(Listing("Where it stopped", failure.fault.listing))
    return Finding(
        check.id,
        verdict,
        False,
        check.statement,
        message,
        cases=total.rows,
        closest=f"round {failure.row + 1:,}" if has_rounds else f"d = {script.parameters['d']}",
        case=_case(session, check, script, explanation.is_fragile),
        details=tuple(details),
        figures=figures,
        fault=_name_of_fault(check, trial, failure, explanation),
    )


def _name_of_fault(check: Check, trial: Trial, failure: Failure, explanation: Explanation) -> str:
    """Failures that get the same name are reported once."""
    if explanation.cause and explanation.cause.of_range:
        return "its weights leave the range of a float"
    if failure.fault:
        exception = f" {failure.fault.what.partition(':')[0]}" if failure.fault.how == "raised" else ""
        ending = " no usable answer" if failure.fault.how == "returned" else exception
        return f"{failure.fault.call} {failure.fault.how}{ending}"
    if explanation.cause:
        return explanation.cause.text
    if explanation.is_fragile:
        return ""  # Nothing says that two weaknesses at different extremes are one.
    if trial.shape.kind and (check.covers_every_failure or check.group == "guarantee"):
        return f"it departs from {trial.shape.name}"
    return "it gives no distribution" if check.covers_every_failure or failure.belongs_to else ""


def stored_settings(settings: Settings) -> dict[str, Any]:
    """Those that a replay needs, where they are not the default."""
    return options.stored(settings, STORED)


def _case(session: Session, check: Check, script: Script, is_fragile: bool) -> Case | None:
    if not session.subject.replayable:
        return None
    stored = {"as": session.shape.name, **session.shape.store(script), **stored_settings(session.settings)}
    stored["check"] = check.id
    if is_fragile:
        stored["fragile"] = True
    return Case("gate", session.subject.source, stored, session.subject.is_command)


def _expected_and_got(expected: Array, got: Array, wrong: int) -> Table:
    shown = sorted({wrong, *range(min(len(got), SHOWN_ROWS))})
    rows = tuple((str(index), repr(float(expected[index])), repr(float(got[index]))) for index in shown)
    return Table("Expected, from 50 digits, and got", ("Index", "Expected", "Got"), rows)


def last_rounds(trace: Trace, script: Script) -> Table:
    """The end of a script, beside the distributions that it was played on."""
    rounds = len(script.rows)
    shown = range(max(0, rounds - SHOWN_ROWS), min(rounds, len(trace)))
    columns = {
        "Round": [f"{row + 1:,}" for row in shown],
        "Probabilities": [_numbers(trace.p[row]) for row in shown],
    }
    if trace.arms is not None:
        columns["Arm"] = [str(trace.arms[row]) for row in shown]
    columns["Losses" if trace.arms is None else "Loss"] = [_numbers(script.rows[row]) for row in shown]
    if script.delays is not None:
        columns["Delay"] = [str(script.delays[row]) for row in shown]
    title = "The run" if rounds <= SHOWN_ROWS else "The end of the run"
    return Table(title, tuple(columns), tuple(zip(*columns.values())))


def _numbers(values: Array) -> str:
    shown = [f"{value:.6g}" for value in values.flat[:SHOWN_NUMBERS]]
    return ", ".join([*shown, "…"] if values.size > SHOWN_NUMBERS else shown)
