"""Holding a run against the law and the guarantees of its kind, under the first timing that fits."""

from dataclasses import dataclass, replace

import numpy as np

from omdcheck.catalog.laws.interval import Array, Interval
from omdcheck.catalog.laws.outcome import Outcome, Violation
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.audit import timing
from omdcheck.gate.audit.draws import Draws
from omdcheck.gate.audit.estimate import estimated
from omdcheck.gate.audit.findings import LogFinding, last_rows
from omdcheck.gate.audit.run import LoggedRun
from omdcheck.gate.judge.judge import Judge

NO_UPDATE = "No loss reaches the learner before its last draw, so the log shows no update."


@dataclass(frozen=True)
class JudgedRun:
    run: LoggedRun
    judge: Judge
    visible: Array
    """For each judged row, the least relative error in the drawn arm's probability that is sure to leave its band."""
    draws: Draws | None
    """For propensities alone: the test of the draws, against the distributions that the law supplies."""

    @property
    def rows_conforming(self) -> int:
        violation = self.judge.conformance.violation
        return violation.row if violation else len(self.run)


def best_of(candidates: list[LoggedRun], learners: int) -> JudgedRun:
    """The first candidate that conforms, or else the one that does so for longest."""
    if len(candidates) == 1:
        return _judged(estimated(candidates[0]), learners)
    failures = []
    for run in candidates:
        judged = _judged(estimated(run), learners, stop_at_bad_row=True)
        if judged.rows_conforming == len(run):
            return judged
        failures.append(judged)
    best = max(failures, key=lambda judged: judged.rows_conforming)
    if timing.has_tie(best.run, best.rows_conforming) and not best.run.settings.batch:
        # Putting off a loss that was dropped mends one row. So the search counts only if it gets further than that.
        to_beat = best.rows_conforming + 1
        for run in candidates:
            if run.timing.at_equal_times == timing.LOSSES_FIRST:
                judged = _tie_by_tie(replace(run, parameters=best.run.parameters), learners)
                if judged.rows_conforming == len(run):
                    return judged
                if judged.rows_conforming > max(to_beat, best.rows_conforming):
                    best = judged
    return _judged(best.run, learners)


def _tie_by_tie(run: LoggedRun, learners: int) -> JudgedRun:
    """The order at equal times and an unknown rate each need the other, so they are found in turns."""
    reached = -1
    while True:
        judged = _judged(estimated(timing.tie_by_tie(run)), learners, stop_at_bad_row=True)
        is_final = not run.settings.unknown or judged.run.timing.open_from is not None
        if is_final or not reached < judged.rows_conforming < len(run):
            return judged
        reached = judged.rows_conforming
        run = judged.run


def _judged(run: LoggedRun, learners: int, stop_at_bad_row: bool = False) -> JudgedRun:
    judge = run.judge()
    draws = None if run.log.is_full else Draws(run.log.arms[timing.order_of_draws(run)], run.d, learners)
    visible = []
    for start, part in run.parts(run.timing.trusted, len(run)):
        band = judge.feed(part)
        visible.append(_visible(part, band))
        violation = judge.conformance.violation
        if draws:
            # The law knows the distributions only for as long as the propensities agree with it.
            draws.feed(band[: max(violation.row - start, 0)] if violation else band)
        if violation and stop_at_bad_row:
            break
    return JudgedRun(run, judge, np.concatenate(visible), draws)


def _visible(part: Trace, band: Interval) -> Array:
    assert part.p_error is not None
    drawn = np.arange(len(part)), part.arms
    error = part.p_error[drawn] if part.p.ndim == 2 else part.p_error
    width = band.high[drawn] - band.low[drawn] + 2 * error
    with np.errstate(all="ignore"):
        return np.nan_to_num(width / band[drawn].middle, nan=np.inf)


def probabilities(judged: JudgedRun) -> LogFinding:
    """A failure says only where it is. `with_expected` adds what should have been there, which takes longer."""
    run = judged.run
    unknown = run.settings.unknown
    outcome = judged.judge.conformance
    statement = f"Each probability follows from the rows before it, by the update of {run.kind.name}."
    figures = {"estimated": {unknown: run.parameters[unknown]}} if unknown and run.rows_fitted else {}
    finding = LogFinding("probabilities", "holds", True, statement, cases=outcome.rows, figures=figures)
    if (row := run.first_invalid_trusted_row()) is not None:
        return no_distribution(finding, run, row)
    if outcome.violation:
        return finding.failed(run.log, outcome.violation.row, "")
    if not run.has_update:
        return finding.undecided(NO_UPDATE)
    if run.lacks_rate:
        return finding.undecided(f"The probabilities move too little to show a rate. Give it: --set {unknown}=VALUE.")
    after_an_update = judged.visible if run.timing.trusted else judged.visible[1:]
    if after_an_update.min() >= 1:
        return finding.undecided("The log has too few digits to show any fault. If it dropped zeros, give --digits N.")
    return finding


def no_distribution(finding: LogFinding, run: LoggedRun, row: int) -> LogFinding:
    p = run.log.p[row]
    what = f"probabilities sum to {p.sum():.12g}, and the least" if run.log.is_full else "propensity"
    return finding.failed(run.log, row, f"the {what} is {p.min():.12g}.", last_rows(run.log, row, int(p.argmin())))


def with_expected(finding: LogFinding, run: LoggedRun, violation: Violation) -> LogFinding:
    assert violation.exact
    unknown = run.settings.unknown
    expected = None
    if unknown:
        finding = finding.saying(f"no value of {unknown} was found that fits the rows up to this one.")
    if run.rows_fitted:
        finding = finding.saying("With the value that fits those before it,")
    if run.rows_fitted or not unknown:
        expected = violation.exact()
        finding = finding.saying(
            f"arm {run.log.labels[violation.arm]} has probability {violation.got:.12g}, and should have "
            f"{expected[violation.arm]:.12g} (from {violation.low:.12g} to {violation.high:.12g})."
        )
    return replace(finding, details=(last_rows(run.log, violation.row, violation.arm, expected),))


def guarantees(judged: JudgedRun) -> list[LogFinding]:
    run = judged.run
    found = []
    if run.kind.per_round:
        finding = LogFinding("guarantee-per-round", "holds", True, run.kind.per_round.statement)
        obstacle = None if run.log.is_full else "It needs the full distributions."
        found.append(_guarantee(finding, run, judged.judge.per_round, obstacle))
    finding = LogFinding("guarantee-whole-run", "holds", True, run.kind.whole_run.statement)
    obstacle = "The log starts mid-run." if run.first_round > 1 else None
    return [*found, _guarantee(finding, run, judged.judge.whole_run, obstacle)]


def _guarantee(finding: LogFinding, run: LoggedRun, outcome: Outcome, obstacle: str | None) -> LogFinding:
    if run.lacks_rate:
        obstacle = f"It needs {run.settings.unknown}, and no value was found for the whole log."
    if reason := outcome.unjudged or obstacle:
        return finding.skipped(reason)
    finding = replace(finding, cases=outcome.rows)
    if violation := outcome.violation:
        message = (
            f"against arm {run.log.labels[violation.arm]}, the left side is at least {violation.got:.9g} "
            f"and the right side at most {violation.high:.9g}."
        )
        return finding.failed(run.log, violation.row, message, last_rows(run.log, violation.row, violation.arm))
    if not outcome.rows:
        return finding.skipped("Its right side is infinite on these rows.")
    return replace(finding, closest=f"lhs/rhs = {outcome.closest:.4g}" if np.isfinite(outcome.closest) else "")
