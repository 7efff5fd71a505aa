"""The checks that the settings select for one subject, what the settings make of each finding, and its header."""

import time
from dataclasses import replace
from functools import partial

from omdcheck.finding import Finding
from omdcheck.gate import causes, findings
from omdcheck.gate.checks.table import BEHAVIOUR, CHANGE, FEASIBLE, every_check, group_of
from omdcheck.gate.examine import CheckExaminer
from omdcheck.gate.regret import bound, change
from omdcheck.gate.session import Session
from omdcheck.gate.settings import BREAKAGES, Settings
from omdcheck.gate.subjects import Shape, Subject
from omdcheck.gate.subjects.revision import AbsentFromRevision
from omdcheck.gate.subjects.worker import require_posix
from omdcheck.loading import UsageError

GROUPS = (CHANGE, "validity", "behaviour", "conformance", "guarantee", "extremes")
_NEEDS = {BEHAVIOUR: "against", change.ID: "against", FEASIBLE: "feasible_set", bound.ID: "regret_bound"}
"""The checks that are made only if a setting is given. A project may name them, and give it only at times."""


def every_id(shape: Shape) -> list[str]:
    """The checks of a shape, with the measurements of regret, in the order in which they run."""
    comparison, *others = (check.id for check in every_check(shape))
    return [comparison, change.ID, *others, bound.ID] if shape.feedback else [comparison, *others]


class Suite:
    """Call `finding` for each of `ids`, within `session.running()`."""

    def __init__(self, subject: Subject, settings: Settings) -> None:
        require_posix()
        is_bare_function = settings.kind is None and settings.shape.feedback is None
        if is_bare_function and settings.against is None and settings.feasible_set is None:
            raise UsageError(
                "--as function has no formula to check. Name code to compare with: --against FILE.py:NAME."
            )
        self.session = Session(subject, settings)
        self.settings = settings
        self._check_names()
        self._possible = [id for id in every_id(settings.shape) if id not in _NEEDS or getattr(settings, _NEEDS[id])]
        wanted = settings.checks
        self.ids = [id for id in self._possible if not wanted or id in wanted or group_of(id) in wanted]
        self._checks = {check.id: check for check in every_check(settings.shape)}
        self._examiner = CheckExaminer(self.session, [self._checks[id] for id in self.ids if id in self._checks])
        self._comparison: Finding | None = None

    def finding(self, id: str, strict: bool = False) -> Finding:
        """A warning fails if either the caller or the settings are strict."""
        started = time.perf_counter()
        finding = self._examined(id)
        if id == self.ids[-1]:
            self.session.forget()
        if finding.passed and finding.warning and (strict or self.settings.strict):
            finding = replace(finding, verdict="undecided", passed=False)
        return replace(_with_known(finding, self.settings), seconds=time.perf_counter() - started)

    def _examined(self, id: str) -> Finding:
        if id == BEHAVIOUR:
            return self._compared()
        if id == change.ID:
            return self._change_of_regret()
        if id == bound.ID:
            return bound.examine(self.settings, self.session.play, partial(findings.case, self.session, id))
        return self._examiner.examine(self._checks[id])

    def _compared(self) -> Finding:
        """Behaviour is compared once, whichever check asks first."""
        if self._comparison is None:
            self._comparison = self._examiner.examine(self._checks[BEHAVIOUR])
        return self._comparison

    def _change_of_regret(self) -> Finding:
        """It takes hundreds of runs, so it is measured only where it can differ, or where it is asked for by name."""
        session, compared = self.session, self._compared()
        skipped = partial(Finding, change.ID, "skipped", True, change.statement(self.settings))
        if change.ID not in self.settings.checks:
            if compared.verdict in ("wrong", "crashed") and not _with_known(compared, self.settings).passed:
                return skipped("The subject breaks where the oracle does not, so its regret was not measured.")
            if compared.verdict == "holds" and 2 * compared.figures["cut_short"] < compared.figures["runs"]:
                return skipped("Behaviour did not change, so the regret was not measured.")
        changed, row = self._examiner.first_change or (None, 0)
        make_case = partial(findings.case, session, change.ID)
        try:
            return change.examine(self.settings, session.play, session.oracle.play, make_case, changed, row)
        except AbsentFromRevision:
            finding = skipped("There is no old version whose regret could be measured.")
            return finding if BEHAVIOUR in self.ids else replace(compared, id=change.ID)

    def _check_names(self) -> None:
        name = self.settings.shape.name
        ids = every_id(self.settings.shape)
        for wanted in self.settings.checks:
            # A shared list may name the regret of a change for a function too.
            if wanted not in (*GROUPS, *ids, change.ID):
                groups = dict.fromkeys(map(group_of, ids))
                raise UsageError(f"{name} has no group or check {wanted!r}. It has {', '.join((*groups, *ids))}.")
        for listed in self.settings.known:
            id, colon, breakage = listed.partition(":")
            if id not in ids or (colon and breakage not in BREAKAGES):
                raise UsageError(
                    f"The known failure {listed!r} is not a check of {name}, or one with :nan or :crash after it. "
                    f"It has {', '.join(ids)}."
                )

    def header(self) -> dict[str, str]:
        """The lines of a report that say what was and was not checked, each under its label."""
        session = self.session
        lines = {"Subject": f"{session.subject.source} as {session.shape.name}", "Checked": ", ".join(self._checked())}
        if self._comparison:
            lines["Against"] = f"{session.oracles_name}. {_reach(self._comparison, session.shape)}"
        lines["Not checked"] = ", ".join(self._not_checked())
        if session.has_started and (kind := causes.resemblance(session)):
            lines["Resembles"] = f"On its first run, {kind}. Gate it as that kind to have each update checked."
        return lines

    def _checked(self) -> list[str]:
        session, settings = self.session, self.settings
        parts = [_range(name, *ends) for name, ends in settings.ranges.items()]
        if settings.shape.feedback:
            parts.append(_range("losses", *settings.losses))
            if settings.delay:
                parts.append(_range("delay", *settings.delay))
            if settings.schedule:
                parts.append(f"rate {settings.schedule}")
            longest, most_arms = session.longest_run(), settings.ranges["d"][1]
            rounds = "up to 1 round" if longest == 1 else f"up to {longest:,} rounds"
            at_most_arms = session.longest_run(most_arms)
            if at_most_arms < longest:
                rounds += f" ({at_most_arms:,} at d = {most_arms})" if at_most_arms else f" (none at d = {most_arms})"
            parts.append(rounds)
        if session.has_started:
            parts.append(f"{session.accuracy.dtype} to {session.accuracy.solver:g}")
        return [*parts, f"seed {settings.seed}"]

    def _not_checked(self) -> list[str]:
        """A group of which nothing was selected is named as a whole."""
        settings = self.settings
        checked_groups = set(map(group_of, self.ids))
        left_out = [id for id in self._possible if id not in self.ids]
        parts = [id if group_of(id) in checked_groups else group_of(id) for id in left_out]
        for wanted in settings.checks:
            setting = _NEEDS.get(BEHAVIOUR if wanted == CHANGE else wanted)
            if setting and not getattr(settings, setting):
                parts.append(f"{wanted} (that needs --{setting.replace('_', '-')})")
        if settings.keep and settings.against:
            parts.append(f"changes within {' or '.join(settings.keep)} (both sides ran today's)")
        if settings.kind is None and settings.against is None:
            parts.append("whether each update is right (that needs a kind or --against)")
        if settings.kind is None and settings.shape.feedback and settings.regret_bound is None:
            parts.append("how large its regret is (that needs --regret-bound)")
        return [*dict.fromkeys(parts), "other input"]


def nothing_selected() -> UsageError:
    return UsageError(
        "No check is selected. A function has no guarantee, a subject with no formula has no conformance, "
        "and some checks need --against, --regret-bound or --feasible-set."
    )


def _with_known(finding: Finding, settings: Settings) -> Finding:
    """A mismatch is a fault of omdcheck's own, which no user can have known of."""
    any_entry = settings.known_as(finding.id, None)
    if any_entry is None or finding.verdict == "mismatch":
        return finding
    if finding.passed:
        note = f"This is listed as a known failure ({settings.known[any_entry]}), but it did not fail."
        figures = finding.figures | {"no_longer_fails": True}
        return replace(finding, message=f"{finding.message} {note}".strip(), figures=figures)
    breakage = finding.figures.get("breaks", "crash" if finding.verdict == "crashed" else None)
    if entry := settings.known_as(finding.id, breakage):
        message = f"{settings.known[entry].rstrip('.')}. {finding.message}"
        return replace(finding, verdict="known", passed=True, message=message)
    what = "a crash" if breakage == "crash" else "a number that is not finite"
    advice = f'Its entry in `known` does not excuse {what}. To accept it, add "{finding.id}:{breakage}" = "REASON".'
    return replace(finding, message=f"{finding.message} {advice}")


def _reach(comparison: Finding, shape: Shape) -> str:
    if comparison.verdict in ("holds", "undecided"):
        return comparison.message
    if not comparison.closest:
        return "There is no old version to compare with."
    what = "Behaviour changed" if comparison.verdict == "changed" else "The subject breaks where the oracle does not"
    return f"{what}: the smallest {'run' if shape.feedback else 'input'} found shows it at {comparison.closest}."


def _range(name: str, low: object, high: object) -> str:
    ends = (f"{end:g}" if isinstance(end, float) else str(end) for end in dict.fromkeys((low, high)))
    return f"{name} {'..'.join(ends)}"
