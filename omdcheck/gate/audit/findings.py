"""What each check found for one learner, in words."""

from dataclasses import replace
from typing import Any

import numpy as np

from omdcheck.catalog.laws.allowances import FALSE_ALARM
from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.outcome import Outcome, Violation
from omdcheck.finding import Finding, Listing, Table, Verdict
from omdcheck.gate.audit import causes
from omdcheck.gate.audit.conformance import Judged
from omdcheck.gate.audit.draws import GUESSES, Draws
from omdcheck.gate.audit.log import Log
from omdcheck.gate.audit.oracle import MOST_CELLS, Compared
from omdcheck.gate.audit.run import Run

_ARMS_SHOWN = 8
_ROWS_SHOWN = 4
"""A failure's table is this wide and this long, so that it fits a terminal."""
_NO_UPDATE = "No loss reaches the learner before its last draw, so the log shows no update."


def probabilities(judged: Judged) -> Finding:
    """A failure says only where it is. `with_expected` adds what should have been there, which takes longer."""
    run = judged.run
    unknown = run.model.unknown
    outcome = judged.judge.conformance
    statement = f"Each probability follows from the rows before it, by the update of {run.kind.name}."
    figures = {"estimated": {unknown: run.parameters[unknown]}} if unknown and run.rows_fitted else {}
    finding = Finding("probabilities", "holds", True, statement, cases=outcome.rows, figures=figures)
    if (row := run.first_invalid_trusted_row()) is not None:
        return _not_a_distribution(finding, run.log, row)
    if outcome.violation:
        return _failed(finding, run.log, outcome.violation.row, "")
    if not run.has_update:
        return _undecided(finding, _NO_UPDATE)
    if run.lacks_rate:
        message = f"The probabilities move too little to show a rate. Give it with --set {unknown}=VALUE."
        return _undecided(finding, message)
    after_an_update = judged.visible if run.timing.trusted else judged.visible[1:]
    if after_an_update.min() >= 1:
        return _undecided(
            finding, "The log has too few digits to show any fault. If it dropped final zeros, give --digits N."
        )
    return finding


def with_sensitivity(finding: Finding, visible: Array, unknown: str | None) -> Finding:
    """Add to a pass how small a fault would have been seen, given that figure for each row."""
    telling = visible[visible < 1]
    blind = len(visible) - len(telling)
    median, worst = np.quantile(telling, [0.5, 0.99], method="higher")
    message = (
        f"A relative error of {median:.2g} in the drawn arm's probability would have been seen in half of the rows, "
        f"and one of {worst:.2g} in 99%."
    )
    if blind:
        message += f" That leaves out {blind:,} of the {len(visible):,} rows, where the digits could hide any fault."
    if unknown:
        message += f" A wrong value of {unknown} would not have been seen."
    message = f"{message} {finding.message}".strip()
    figures = finding.figures | {"smallest_visible_fault": {"median": median, "99%": worst}, "blind_rows": blind}
    return replace(finding, message=message, cases=len(telling), closest=f"agrees to {median:.2g}", figures=figures)


def with_expected(finding: Finding, run: Run, violation: Violation) -> Finding:
    assert violation.exact
    unknown = run.model.unknown
    expected = None
    sentences = []
    if unknown:
        sentences.append(f"no value of {unknown} was found that fits the rows up to this one.")
    if run.rows_fitted:
        sentences.append("With the value that fits those before it,")
    if run.rows_fitted or not unknown:
        expected = violation.exact()
        sentences.append(
            f"arm {run.log.labels[violation.arm]} has probability {violation.got:.12g}, and should have "
            f"{expected[violation.arm]:.12g} (from {violation.low:.12g} to {violation.high:.12g})."
        )
    rows = _rows(run.log, violation.row, violation.arm, expected)
    return replace(finding, message=finding.message + " ".join(sentences), details=(rows,))


def with_cause(finding: Finding, cause: str | None) -> Finding:
    if cause is None:
        return finding
    figures = finding.figures | {"diagnosis": cause}
    return replace(finding, message=f"{finding.message} Likely cause: {cause}.", figures=figures)


def distributions(run: Run) -> Finding:
    """All that can be asked of the probabilities where neither a formula nor an oracle is given."""
    statement = "Each row's probabilities are at least 0, and sum to 1."
    finding = Finding("distributions", "holds", True, statement, cases=len(run))
    row = run.first_invalid_row(len(run))
    return finding if row is None else _not_a_distribution(finding, run.log, row)


def _not_a_distribution(finding: Finding, log: Log, row: int) -> Finding:
    written = log.p[row]
    message = f"the probabilities sum to {written.sum():.12g}, and the least is {written.min():.12g}."
    return _failed(finding, log, row, message, _rows(log, row, int(written.argmin())))


def oracle(compared: Compared, source: str) -> Finding:
    run = compared.run
    agreement = compared.agreement
    statement = f"Each probability is the one that {source} gives, after the same arms and losses."
    figures = {"rows_compared": agreement.rows}
    finding = Finding("oracle", "holds", True, statement, cases=agreement.rows, figures=figures)
    if difference := agreement.difference:
        message = (
            f"arm {run.log.labels[difference.arm]} has probability {difference.got:.12g}, and the oracle gives "
            f"{difference.expected:.12g}. Right code may differ from it by {difference.allowed:.2g}."
        )
        if difference.row == 0:
            message += " The oracle starts afresh, so the log must start at the learner's first round."
        rows = _rows(run.log, difference.row, difference.arm, compared.expected[difference.row])
        return _failed(finding, run.log, difference.row, message, rows, verdict="changed")
    if not run.has_update:
        return _undecided(finding, _NO_UPDATE)
    if agreement.rows == len(run):
        return replace(finding, closest=f"{agreement.closest:.0%} of the allowance")

    reason = agreement.ended or f"at most {MOST_CELLS:,} probabilities are compared"
    details: tuple[Listing, ...] = ()
    if fault := compared.fault:
        reason += f" (it {fault.how} in {fault.call}: {fault.what})"
        details = (Listing("Where the oracle broke", fault.listing),) if fault.listing else ()
    message = f"The comparison ends before {run.log.place(agreement.rows)}, since {reason}."
    finding = replace(finding, message=message, details=details, closest=f"{agreement.rows:,} of {len(run):,} rows")
    return finding if run.moves(agreement.rows) else _undecided(finding, f"{message} No update was compared.")


def propensity(run: Run, explain: bool) -> Finding:
    log = run.log
    precision = run.precision
    assert log.propensities is not None and precision.propensities is not None
    is_given = ~np.isnan(log.propensities)
    statement = "Each propensity is the probability of the drawn arm."
    finding = Finding("propensity", "holds", True, statement, cases=int(is_given.sum()))
    if not is_given.any():
        return skipped(finding, "Every propensity is empty.")
    of_drawn_arm = log.p[np.arange(len(log)), log.arms]
    p, p_error = precision.of_probabilities(of_drawn_arm, precision.p)
    given, given_error = precision.of_probabilities(log.propensities, precision.propensities)
    # The two may have been computed apart, each to the learner's accuracy.
    allowed = p_error + given_error + 2 * run.model.accuracy.solver * abs(p)
    is_wrong = is_given & ~(abs(given - p) <= allowed)
    if not is_wrong.any():
        return finding
    row = int(is_wrong.argmax())
    message = (
        f"the propensity is {log.propensities[row]:.12g}, and the drawn arm, {log.labels[log.arms[row]]}, has "
        f"probability {of_drawn_arm[row]:.12g}. They differ in {is_wrong.sum():,} of {finding.cases:,} rows."
    )
    finding = _failed(finding, log, row, message)
    return with_cause(finding, causes.of_propensities(run, row)) if explain else finding


def sampling(run: Run, draws: Draws) -> Finding:
    statement = "The arms were drawn at random from the distributions."
    finding = Finding("sampling", "holds", True, statement, cases=draws.rows)
    bias = draws.bias
    if bias is None and draws.rows < len(run):
        return skipped(finding, f"The distributions are not known from {run.log.place(draws.rows)} on.")
    if bias is None:
        return replace(finding, closest=f"{draws.closest:.0%} of the limit")
    event = bias.event if isinstance(bias.event, str) else f"arm {run.log.labels[bias.event]}"
    among = f"where the chance of that was {bias.level[0]:.2g} to {bias.level[1]:.2g}" if bias.level else "so far"
    message = (
        f"{event} has been drawn in {bias.count:,} of the {bias.rounds:,} rounds {among}, against "
        f"{bias.expected:.5g} expected. A right sampler strays so far in under one log in {1 / FALSE_ALARM:,.0f}."
    )
    if event in GUESSES:
        message = f"the draws are too regular to be random: {message}"
    return with_cause(_failed(finding, run.log, bias.row, message), causes.of_draws(run, bias.row))


def guarantees(judged: Judged) -> list[Finding]:
    run = judged.run
    found = []
    if run.kind.per_round:
        finding = Finding("guarantee-per-round", "holds", True, run.kind.per_round.statement)
        obstacle = None if run.log.is_full else "It needs the full distributions."
        found.append(_guarantee(finding, run, judged.judge.per_round, obstacle))
    finding = Finding("guarantee-whole-run", "holds", True, run.kind.whole_run.statement)
    obstacle = "The log starts mid-run." if run.first_round > 1 else None
    return [*found, _guarantee(finding, run, judged.judge.whole_run, obstacle)]


def _guarantee(finding: Finding, run: Run, outcome: Outcome, obstacle: str | None) -> Finding:
    if run.lacks_rate:
        obstacle = f"It needs {run.model.unknown}, and no value was found for the whole log."
    if reason := outcome.unjudged or obstacle:
        return skipped(finding, reason)
    finding = replace(finding, cases=outcome.rows)
    if violation := outcome.violation:
        message = (
            f"against arm {run.log.labels[violation.arm]}, the left side is at least {violation.got:.9g} "
            f"and the right side at most {violation.high:.9g}."
        )
        return _failed(finding, run.log, violation.row, message, _rows(run.log, violation.row, violation.arm))
    if not outcome.rows:
        return skipped(finding, "Its right side is infinite on these rows.")
    closest = f"lhs/rhs = {outcome.closest:.4g}" if np.isfinite(outcome.closest) else ""
    return replace(finding, closest=closest)


def skipped(finding: Finding, reason: str) -> Finding:
    return replace(finding, verdict="skipped", passed=True, message=reason, cases=0)


def _undecided(finding: Finding, reason: str) -> Finding:
    return replace(finding, verdict="undecided", passed=False, message=reason)


def _failed(finding: Finding, log: Log, row: int, message: str, *details: Table, verdict: Verdict = "wrong") -> Finding:
    is_in_file_order = log.learner is None and log.times is None
    place = log.place(row)
    if not is_in_file_order:
        place += f" (draw {row + 1})"
    elif log.unit == "line":
        place += f" (row {row + 1})"
    figures: dict[str, Any] = {"line": int(log.lines[row]), "row": row + 1}
    return replace(
        finding,
        verdict=verdict,
        passed=False,
        message=f"{place}: {message}",
        closest=log.place(row),
        details=details,
        figures=finding.figures | figures,
    )


def _rows(log: Log, last: int, arm: int, expected: Array | None = None) -> Table:
    shown = sorted({*range(min(len(log.labels), _ARMS_SHOWN)), arm}) if log.is_full else [arm]
    names = [f"p{log.labels[i]}" for i in shown] if log.is_full else ["propensity"]
    rows = []
    for row in range(max(last + 1 - _ROWS_SHOWN, 0), last + 1):
        feedback = "lost" if np.isnan(log.feedback[row]) else f"{log.feedback[row]:.12g}"
        p = log.p[row, shown] if log.is_full else log.p[row]
        rows.append((str(log.lines[row]), log.labels[log.arms[row]], feedback, *(f"{x:.12g}" for x in p)))
    if expected is not None:
        rows.append(("expected", "", "", *(f"{x:.12g}" for x in expected[shown])))
    columns = (log.unit, "arm", "reward" if log.is_reward else "loss", *names)
    return Table("The first bad row, and those before it", columns, tuple(rows))
