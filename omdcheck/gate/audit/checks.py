"""Making every check on one learner's log."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from omdcheck.catalog.laws.allowances import FALSE_ALARM
from omdcheck.catalog.laws.interval import Array, exactly
from omdcheck.gate import diagnosis
from omdcheck.gate.audit import hints, oracle, timing, updates
from omdcheck.gate.audit.draws import GUESSES, Draws
from omdcheck.gate.audit.findings import LogFinding
from omdcheck.gate.audit.oracle import ComparedRun
from omdcheck.gate.audit.reading import LogContents
from omdcheck.gate.audit.run import LoggedRun
from omdcheck.gate.audit.updates import JudgedRun
from omdcheck.gate.subjects import Worker
from omdcheck.loading import UsageError


@dataclass(frozen=True)
class ExaminedRun:
    run: LoggedRun
    """With the timing and the value of any unknown parameter that were found."""
    findings: list[LogFinding]
    shows_update: bool
    visible: Array | None
    """As in `JudgedRun`, if the kind has a formula and the log shows an update."""


@dataclass
class LogExaminer:
    """Examines the learners of one file in turn."""

    contents: LogContents
    oracle: Worker | None
    _explained: set[str] = field(default_factory=set)
    """The checks that some learner has failed. An explanation takes a second or so, and only the first is shown."""

    def examine(self, run: LoggedRun) -> ExaminedRun:
        possible = timing.candidates(run)
        judged = updates.best_of(possible, len(self.contents.logs)) if run.settings.kind else None
        compared = oracle.best_of([judged.run] if judged else possible, self.oracle) if self.oracle else None
        run = judged.run if judged else compared.run if compared else possible[0]

        found = []
        if judged:
            found.append(self._probabilities(judged))
        if compared:
            found.append(self._oracle(compared))
        if not found:
            found.append(_distributions(run))
        if run.log.propensities is not None:
            found.append(_propensity(run))
        found.append(self._sampling(run, judged, compared))
        if judged:
            found += updates.guarantees(judged)

        last = self.contents.table.remarks.open_line
        if last == run.log.lines[-1] and {finding.line for finding in found if finding.line} == {last}:
            raise UsageError(
                f"line {last} looks cut off: it has no line end, and is the only row that is wrong. "
                "Remove it, or end the line to have it judged."
            )
        self._explained |= {finding.id for finding in found if finding.line}
        shows_update = run.has_update and not run.fits_any_rate()
        return ExaminedRun(run, found, shows_update, judged.visible if judged and shows_update else None)

    def _probabilities(self, judged: JudgedRun) -> LogFinding:
        run = judged.run
        finding = updates.probabilities(judged)
        violation = judged.judge.conformance.violation
        if finding.id in self._explained:
            return finding
        if run.first_invalid_trusted_row() is not None:
            return finding.saying(hints.of_digits(run))
        if violation is None:
            return finding
        row = violation.row
        finding = updates.with_expected(finding, run, violation)
        if option := hints.of_events(run, row, self.contents):
            return finding.saying(option)
        # An option that widens the allowance would hide a fault that has been named, so those come last.
        cause = hints.cause(run, row)
        doubt = timing.doubt(run, row)
        if cause:
            return finding.caused_by(cause).saying(doubt or hints.of_kinds(run, row))
        if doubt:
            return finding.undecided(doubt)
        return finding.saying(hints.of_digits(run) or hints.of_kinds(run, row) or hints.by_appearance(run, row))

    def _oracle(self, compared: ComparedRun) -> LogFinding:
        assert self.oracle
        run = compared.run
        finding = oracle.finding(compared)
        difference = compared.agreement.difference
        if difference is None or finding.id in self._explained:
            return finding
        agrees = partial(oracle.agrees, oracle=self.oracle)
        if run.settings.kind is None and (option := hints.of_events(run, difference.row, self.contents, agrees)):
            return finding.saying(option)
        if doubt := timing.doubt(run, difference.row):
            return finding.undecided(doubt)
        if timing.has_tie(run, difference.row):
            return finding.saying("A loss has the time of this draw, and neither order fits all such ties.")
        return finding

    def _sampling(self, run: LoggedRun, judged: JudgedRun | None, compared: ComparedRun | None) -> LogFinding:
        """The draws are held to the distributions of the log, the law or the oracle, or else to the propensities."""
        finding = LogFinding("sampling", "holds", True, "The arms were drawn at random from the distributions.")
        if judged and judged.draws:
            return _of_draws(finding, run, judged.draws)
        order = timing.order_of_draws(run)
        draws = Draws(run.log.arms[order], run.d, len(self.contents.logs))
        solver = run.settings.accuracy.solver
        if run.log.is_full:
            for _, part in run.parts(0, len(run)):
                draws.feed(exactly(part.p).widened(part.p_error).widened(solver * abs(part.p)))
        elif compared:
            distributions = compared.distributions()
            for start, part in run.parts(0, compared.agreement.rows):
                draws.feed(distributions[start : start + len(part)])
        else:
            p, error = run.precision.of_probabilities(run.log.p[order, 0], run.precision.p)
            draws.bet((p + error) * (1 + solver))
            remark = "Propensities alone show only an arm that is drawn too often, or a draw that can be guessed."
            finding = finding.saying(remark)
        return _of_draws(finding, run, draws)


def _distributions(run: LoggedRun) -> LogFinding:
    """All that can be asked of the probabilities where neither a formula nor an oracle is given."""
    rule = "probabilities are at least 0, and sum to 1" if run.log.is_full else "propensity is from 0 to 1"
    finding = LogFinding("distributions", "holds", True, f"Each row's {rule}.", cases=len(run))
    row = run.first_invalid_row(len(run))
    return finding if row is None else updates.no_distribution(finding, run, row)


def _propensity(run: LoggedRun) -> LogFinding:
    log = run.log
    precision = run.precision
    assert log.propensities is not None and precision.propensities is not None
    is_given = ~np.isnan(log.propensities)
    statement = "Each propensity is the probability of the drawn arm."
    finding = LogFinding("propensity", "holds", True, statement, cases=int(is_given.sum()))
    if not is_given.any():
        return finding.skipped("Every propensity is empty.")
    of_drawn_arm = log.p[np.arange(len(log)), log.arms]
    p, p_error = precision.of_probabilities(of_drawn_arm, precision.p)
    given, given_error = precision.of_probabilities(log.propensities, precision.propensities)
    # The two may have been computed apart, each to the learner's accuracy.
    allowed = p_error + given_error + 2 * run.settings.accuracy.solver * abs(p)
    is_wrong = is_given & ~(abs(given - p) <= allowed)
    if not is_wrong.any():
        return finding
    row = int(is_wrong.argmax())
    message = (
        f"the propensity is {log.propensities[row]:.12g}, and the drawn arm, {log.labels[log.arms[row]]}, has "
        f"probability {of_drawn_arm[row]:.12g}. They differ in {is_wrong.sum():,} of {finding.cases:,} rows."
    )
    near = slice(row, row + diagnosis.WINDOW)
    mixing = run.kind.law.mixing(run.parameters) if run.settings.kind else 0
    cause = diagnosis.of_propensity(log.p[near], log.arms[near], log.propensities[near], mixing)
    return finding.failed(log, row, message).caused_by(cause.text if cause else None)


def _of_draws(finding: LogFinding, run: LoggedRun, draws: Draws) -> LogFinding:
    log = run.log
    bias = draws.bias
    finding = replace(finding, cases=draws.rows)
    if bias is None and draws.rows < len(run):
        return finding.skipped(f"The distributions are not known from {log.place(draws.rows)} on.")
    if bias is None:
        return replace(finding, closest=f"{draws.closest:.0%} of the limit")
    event = bias.event if isinstance(bias.event, str) else f"arm {log.labels[bias.event]}"
    among = f"where the chance of that was {bias.level[0]:.2g} to {bias.level[1]:.2g}" if bias.level else "so far"
    message = (
        f"{event} has been drawn in {bias.count:,} of the {bias.rounds:,} rounds {among}, against "
        f"{bias.expected:.5g} expected. A right sampler strays so far in under one log in {1 / FALSE_ALARM:,.0f}."
    )
    if event in GUESSES:
        message = f"the draws are too regular to be random: {message}"
    cause = None
    if log.is_full and bias.row * run.d <= hints.MOST_DIAGNOSED:
        cause = diagnosis.of_draws(log.p[: bias.row + 1], log.arms[: bias.row + 1])
    return finding.failed(log, bias.row, message).caused_by(cause.text if cause else None)
