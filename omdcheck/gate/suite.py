"""The checks that the settings select for one subject, and what the settings make of each finding."""

import time
from dataclasses import replace
from typing import Protocol

from omdcheck.finding import Finding
from omdcheck.gate import change
from omdcheck.gate.checks import Check, every_check, group_of
from omdcheck.gate.examine import Examiner
from omdcheck.gate.session import Session
from omdcheck.gate.settings import Settings
from omdcheck.gate.subjects import Subject
from omdcheck.gate.subjects.worker import require_posix
from omdcheck.loading import UsageError

CHANGE = "change"
GROUPS = (CHANGE, "validity", "behaviour", "conformance", "guarantee", "extremes")


class Comparison(Protocol):
    """A check against other code, from `omdcheck.gate.change`."""

    @property
    def id(self) -> str: ...

    def examine(self, session: Session) -> Finding: ...


class Suite:
    """Call `finding` for each of `ids`, within `session.running()`."""

    def __init__(self, subject: Subject, settings: Settings) -> None:
        require_posix()
        if settings.kind is None and settings.shape.feedback is None and settings.against is None:
            raise UsageError(
                "--as function has no formula to check. Name code to compare with: --against FILE.py:NAME."
            )
        self.session = Session(subject, settings)
        self.settings = settings

        # Comparisons come first, so that an oracle that does not load is found at once.
        checks: list[Check | Comparison] = [*_comparisons(settings), *every_check(settings.shape)]
        self.every_check = {check.id: check for check in checks}
        self._check_names()
        self.ids = [id for id in self.every_check if self._is_selected(id)]
        selected = [self.every_check[id] for id in self.ids]
        self._examiner = Examiner(self.session, [check for check in selected if isinstance(check, Check)])

    def finding(self, id: str, strict: bool = False) -> Finding:
        """A warning fails if either the caller or the settings are strict."""
        started = time.perf_counter()
        check = self.every_check[id]
        finding = self._examiner.examine(check) if isinstance(check, Check) else check.examine(self.session)
        finding = _with_known(finding, self.settings.known.get(id))
        if isinstance(check, Check) and check.only_warns and not finding.passed:
            finding = _as_warning(finding, strict or self.settings.strict)
        return replace(finding, seconds=time.perf_counter() - started)

    def _is_selected(self, id: str) -> bool:
        wanted = self.settings.checks
        return not wanted or id in wanted or group_of(id) in wanted

    def _check_names(self) -> None:
        """A project may name the comparisons, and give `against` only for its pull requests."""
        name = self.settings.shape.name
        ids = list(self.every_check)

        def is_offered(wanted: str) -> bool:
            return wanted in ids or (self.settings.against is None and group_of(wanted) == CHANGE)

        for wanted in self.settings.checks:
            if wanted not in GROUPS and not is_offered(wanted):
                groups = dict.fromkeys(map(group_of, ids))
                raise UsageError(f"{name} has no group or check {wanted!r}. It has {', '.join((*groups, *ids))}.")
        for listed in self.settings.known:
            if not is_offered(listed):
                raise UsageError(f"The known failure {listed!r} is not a check of {name}. It has {', '.join(ids)}.")


def nothing_selected() -> UsageError:
    return UsageError(
        "No check is selected. A function has no guarantee, a subject with no formula has no conformance, "
        "and the checks of a change need --against."
    )


def _comparisons(settings: Settings) -> list[Comparison]:
    return [] if settings.against is None else list(change.checks(settings))


def _with_known(finding: Finding, reason: str | None) -> Finding:
    """A mismatch is a fault of omdcheck's own, which no user can have known of."""
    if reason is None or finding.verdict == "mismatch":
        return finding
    if finding.passed:
        message = f"{finding.message} This is listed as a known failure ({reason}), but it did not fail.".strip()
        return replace(finding, message=message, figures=finding.figures | {"no_longer_fails": True})
    return replace(finding, verdict="known", passed=True, message=f"{reason.rstrip('.')}. {finding.message}")


def _as_warning(failed: Finding, strict: bool) -> Finding:
    warned = replace(failed, warning=failed.message)
    return warned if strict else replace(warned, verdict="holds", passed=True)
