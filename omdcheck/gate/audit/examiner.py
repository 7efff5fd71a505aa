"""Making every check on one learner's log, and explaining the first failure of its update."""

from dataclasses import dataclass, field, replace
from functools import partial

from omdcheck.catalog.laws.interval import Array, exactly
from omdcheck.finding import Finding
from omdcheck.gate.audit import candidates, causes, conformance, findings, hints, oracle, ties
from omdcheck.gate.audit.conformance import Judged
from omdcheck.gate.audit.draws import Draws
from omdcheck.gate.audit.estimate import conforms
from omdcheck.gate.audit.oracle import Compared
from omdcheck.gate.audit.reading import Contents
from omdcheck.gate.audit.run import Run
from omdcheck.gate.audit.settings import Settings
from omdcheck.gate.subjects import Worker
from omdcheck.loading import UsageError


@dataclass(frozen=True)
class Examined:
    run: Run
    """With the timing and the value of any unknown parameter that were found."""
    findings: list[Finding]
    shows_update: bool
    visible: Array | None
    """As in `Judged`, if the kind has a formula and the log shows an update."""


@dataclass
class Examiner:
    """Examines the learners of one file in turn."""

    contents: Contents
    settings: Settings
    oracle_worker: Worker | None
    _explained: set[str] = field(default_factory=set)
    """The checks that some learner has failed. A diagnosis takes a second or so, and only the first is shown."""

    def examine(self, run: Run) -> Examined:
        possible = candidates.candidates(run, self.settings.first_round)
        judged = None
        compared = None
        if run.model.kind:
            judged = conformance.best_of(possible, len(self.contents.logs))
        if self.oracle_worker:
            compared = oracle.best_of([judged.run] if judged else possible, self.oracle_worker)
        run = judged.run if judged else compared.run if compared else possible[0]

        of_update = []
        if judged:
            of_update.append(self._probabilities(judged))
        if compared:
            of_update.append(self._oracle(compared))
        found = of_update or [findings.distributions(run)]
        if run.log.propensities is not None:
            found.append(findings.propensity(run, explain="propensity" not in self._explained))
        found.append(findings.sampling(run, self._draws(run, judged, compared)))
        if judged:
            found += findings.guarantees(judged)

        self._refuse_cut_line(run, found)
        self._explained |= {finding.id for finding in found if "line" in finding.figures}
        shows_update = run.has_update and not run.fits_any_rate()
        return Examined(run, found, shows_update, judged.visible if judged and shows_update else None)

    def _refuse_cut_line(self, run: Run, found: list[Finding]) -> None:
        bad_lines = {finding.figures["line"] for finding in found if "line" in finding.figures}
        if bad_lines == {self.contents.open_line} and self.contents.open_line == run.log.lines[-1]:
            raise UsageError(
                f"line {self.contents.open_line} looks cut off: it has no line end, and is the only row that is wrong. "
                "Remove it, or end the line to have it judged."
            )

    def _probabilities(self, judged: Judged) -> Finding:
        run = judged.run
        finding = findings.probabilities(judged)
        violation = judged.judge.conformance.violation
        if finding.id in self._explained:
            return finding
        if run.first_invalid_trusted_row() is not None:
            return _with_sentences(finding, *hints.of_digits(run))
        if violation is None:
            return finding
        row = violation.row
        finding = findings.with_expected(finding, run, violation)
        if option := hints.that_fits(run, row, self.contents, self.settings, conforms):
            return _with_sentences(finding, option)

        cause = causes.of_update(run, row)
        doubt = ties.doubt(run, row)
        if cause:
            # An option that widens the allowance would hide the fault that has been named.
            may_be_a_delay = "late" in cause
            appearance = hints.by_appearance(run, row, self.settings) if may_be_a_delay else None
            return _with_sentences(findings.with_cause(finding, cause), doubt, appearance)
        if doubt:
            return _in_doubt(finding, doubt)
        hint = " ".join(hints.of_digits(run)) or hints.by_appearance(run, row, self.settings)
        hint = hint or hints.of_events(run, row)
        return _with_sentences(finding, hint, _earlier_losses(run))

    def _oracle(self, compared: Compared) -> Finding:
        assert self.settings.against and self.oracle_worker
        finding = findings.oracle(compared, self.settings.against)
        difference = compared.agreement.difference
        if difference is None or finding.id in self._explained:
            return finding
        if compared.run.model.kind is None:
            agrees = partial(oracle.agrees, worker=self.oracle_worker)
            if option := hints.that_fits(compared.run, difference.row, self.contents, self.settings, agrees):
                return _with_sentences(finding, option)
        if doubt := ties.doubt(compared.run, difference.row):
            return _in_doubt(finding, doubt)
        if ties.has_tie(compared.run, difference.row):
            return _with_sentences(finding, "A loss has the time of this draw, and neither order fits all such ties.")
        return finding

    def _draws(self, run: Run, judged: Judged | None, compared: Compared | None) -> Draws:
        """The draws are held to the log's own distributions, or else to those of the law, or else the oracle's."""
        if judged and judged.draws:
            return judged.draws
        draws = conformance.new_draws(run, len(self.contents.logs))
        if run.log.is_full:
            for _, part in run.parts(0, len(run)):
                draws.feed(exactly(part.p).widened(part.p_error).widened(run.model.accuracy.solver * abs(part.p)))
        elif compared:
            distributions = compared.distributions()
            for start, part in run.parts(0, compared.agreement.rows):
                draws.feed(distributions[start : start + len(part)])
        return draws


def _earlier_losses(run: Run) -> str | None:
    if run.first_round == 1 or run.log.loss_times is None:
        return None
    return "The log starts in mid-run, so a very late loss from before its first row would show in the same way."


def _with_sentences(finding: Finding, *sentences: str | None) -> Finding:
    return replace(finding, message=" ".join([finding.message, *filter(None, sentences)]))


def _in_doubt(finding: Finding, reason: str) -> Finding:
    return replace(_with_sentences(finding, reason), verdict="undecided")
