"""Holding a run against an oracle: the user's own trusted code, which is given the log's arms and losses."""

from dataclasses import dataclass, replace

import numpy as np

from omdcheck.catalog.laws.interval import Interval, exactly
from omdcheck.finding import Listing
from omdcheck.gate.audit.findings import LogFinding, last_rows
from omdcheck.gate.audit.run import LoggedRun
from omdcheck.gate.audit.updates import NO_UPDATE
from omdcheck.gate.judge.oracle import Agreement
from omdcheck.gate.judge.oracle_allowances import SPREAD_FACTOR
from omdcheck.gate.oracle import compare_with
from omdcheck.gate.subjects import Run, Script, Worker
from omdcheck.loading import UsageError

MOST_CELLS = 10_000_000
"""Rows times arms that are compared. The comparison holds about a hundred bytes for each."""


@dataclass(frozen=True)
class ComparedRun:
    run: LoggedRun
    agreement: Agreement
    oracle_run: Run

    def distributions(self) -> Interval:
        """For propensities alone: where the learner's distributions lie, in the rows that agreed.

        They may be as far from the oracle's as a right learner is allowed to be, for the drift that was seen.
        """
        rows = self.agreement.rows
        expected = self.oracle_run.trace.p[:rows]
        drawn = expected[np.arange(rows), self.run.log.arms[:rows]]
        drift = np.maximum.accumulate(abs(drawn - self.run.log.p[:rows, 0])) + self.run.settings.accuracy.solver
        return exactly(expected).widened(SPREAD_FACTOR * drift[:, None])


def best_of(candidates: list[LoggedRun], oracle: Worker) -> ComparedRun:
    """The first candidate that does not differ from the oracle, or else the one that agrees for longest."""
    failures = []
    for run in candidates:
        compared = _compared(run, oracle)
        if compared.agreement.difference is None:
            return compared
        failures.append(compared)
    return max(failures, key=lambda compared: compared.agreement.rows)


def agrees(run: LoggedRun, oracle: Worker) -> bool:
    return _compared(run, oracle).agreement.rows == len(run)


def _compared(run: LoggedRun, oracle: Worker) -> ComparedRun:
    if run.first_round > 1:
        raise UsageError(f"an oracle starts afresh, and the log starts in mid-run on {run.log.place(0)}.")
    trace = run.trace(0, MOST_CELLS // run.d)
    rows = np.arange(len(trace))
    script = Script(
        run.parameters,
        trace.losses,
        arms=trace.arms,
        delays=None if trace.arrival is None else trace.arrivals - (rows + 1),
        feedback_order=rows.astype(float) if run.log.loss_times is None else run.log.loss_times[rows],
    )
    try:
        result = compare_with(oracle.play, script, trace, run.settings.accuracy, run.settings.losses, True)
    except UsageError as error:
        raise UsageError(f"the oracle {run.settings.against} cannot be run on it. {error}") from error
    return ComparedRun(run, *result)


def finding(compared: ComparedRun) -> LogFinding:
    run = compared.run
    agreement = compared.agreement
    statement = f"Each probability is the one that {run.settings.against} gives, after the same arms and losses."
    figures = {"rows_compared": agreement.rows}
    found = LogFinding("oracle", "holds", True, statement, cases=agreement.rows, figures=figures)
    if difference := agreement.difference:
        message = (
            f"arm {run.log.labels[difference.arm]} has probability {difference.got:.12g}, and the oracle gives "
            f"{difference.expected:.12g}. Right code may differ from it by {difference.allowed:.2g}."
        )
        if difference.row == 0:
            message += " The oracle starts afresh, so the log must start at the learner's first round."
        rows = last_rows(run.log, difference.row, difference.arm, np.array(difference.oracle))
        return replace(found.failed(run.log, difference.row, message, rows), verdict="changed")
    if not run.has_update:
        return found.undecided(NO_UPDATE)
    if agreement.rows == len(run):
        return replace(found, closest=f"{agreement.closest:.0%} of the allowance")

    reason = agreement.ended or f"at most {MOST_CELLS:,} probabilities are compared"
    details: tuple[Listing, ...] = ()
    if fault := compared.oracle_run.fault:
        reason += f" (it {fault.how} in {fault.call}: {fault.what})"
        details = (Listing("Where the oracle broke", fault.listing),) if fault.listing else ()
    message = f"The comparison ends before {run.log.place(agreement.rows)}, since {reason}."
    found = replace(found, message=message, details=details, closest=f"{agreement.rows:,} of {len(run):,} rows")
    return found if run.moves(agreement.rows) else found.undecided("No update was compared.")
