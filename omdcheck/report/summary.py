"""A whole run, as the summaries see it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from omdcheck.finding import Finding
from omdcheck.report import files, text

Key = TypeVar("Key", bound=Hashable)
_MEANINGS = {
    "proved": "“proved” means true on the whole domain that the claim states.",
    "holds": "“holds” means no counterexample in that many cases: evidence, not proof.",
}


@dataclass(frozen=True)
class Remark:
    """What a row of the table leaves unexplained, said once for all the checks that share it."""

    findings: list[Finding]

    @property
    def first(self) -> Finding:
        """The finding that stands for the others."""
        return self.findings[0]

    @property
    def shown(self) -> list[Finding]:
        """The findings that a summary spells out."""
        return [self.first, *(finding for finding in self.findings[1:] if finding.prominent)]

    @property
    def folded(self) -> list[Finding]:
        """The findings that a summary only names."""
        return [finding for finding in self.findings[1:] if not finding.prominent]

    @property
    def is_shared_fault(self) -> bool:
        return self.first.is_alarming and len(self.findings) > 1

    @property
    def ids(self) -> str:
        return text.printable(", ".join(finding.id for finding in self.findings))

    @property
    def fault_heading(self) -> str:
        kind = "warning" if self.first.passed else "fault"
        return f"One {kind} in {len(self.findings):,} checks: {text.plain(self.first.fault)}"


@dataclass(frozen=True)
class Summary:
    """A run of one command."""

    findings: Sequence[Finding]
    out: Path
    header: dict[str, str]
    title: str
    complete: bool

    @property
    def shortfall(self) -> str:
        """Why the run cannot pass whatever its verdicts are, if that is so."""
        if not self.complete:
            return "The run was interrupted, so some checks were not made."
        return "" if any(finding.verdict != "skipped" for finding in self.findings) else "No check was made."

    @property
    def passed(self) -> bool:
        return not self.shortfall and all(finding.passed for finding in self.findings)

    @property
    def warnings(self) -> int:
        """How many checks passed with a warning."""
        return sum(finding.passed and bool(finding.warning) for finding in self.findings)

    @property
    def outcome(self) -> str:
        """The run in one line."""
        if not self.passed:
            opening = "Failed."
        elif self.warnings:
            opening = f"Passed, with {text.counted(self.warnings, 'warning')} that --strict would fail."
        else:
            opening = "Passed."
        return " ".join(filter(None, [opening, text.tally(self.findings), self.shortfall]))

    @property
    def meanings(self) -> str:
        """How much the verdicts that pass are worth."""
        verdicts = {finding.verdict for finding in self.findings}
        return " ".join(meaning for verdict, meaning in _MEANINGS.items() if verdict in verdicts)

    @property
    def settings(self) -> list[tuple[str, str]]:
        """The header, ready to show."""
        return [(text.plain(name), text.plain(value)) for name, value in self.header.items()]

    @property
    def sections(self) -> dict[str, list[Finding]]:
        """The findings under their headings, in the order of the run. Those with no heading come first."""
        in_order = sorted(self.findings, key=lambda finding: bool(finding.section))
        return _grouped(in_order, lambda finding: text.plain(finding.section))

    @property
    def featured(self) -> dict[str, list[Finding]]:
        """The findings that state one of the four properties, by its name."""
        return _grouped((finding for finding in self.findings if finding.featured), lambda finding: finding.featured)

    @property
    def alarms(self) -> list[Remark]:
        """The failures, then the warnings. Those that name the same fault make one remark."""
        alarming = sorted((found for found in self.findings if found.is_alarming), key=lambda found: found.passed)
        groups = _grouped(alarming, lambda found: (found.fault, found.passed) if found.fault else found.id)
        return [Remark(group) for group in groups.values()]

    @property
    def explained(self) -> list[Remark]:
        """The passes that need a word. Checks that are skipped for the same reason make one remark."""
        passes = [found for found in self.findings if not found.is_alarming]
        unusual = [found for found in passes if found.prominent or text.tone(found) == "unchecked"]
        groups = _grouped(unusual, lambda found: found.message if found.verdict == "skipped" else found.id)
        return [Remark(group) for group in groups.values()]

    def case_path(self, finding: Finding) -> Path | None:
        return files.case_path(finding, self.out) if finding.case else None


def _grouped(findings: Iterable[Finding], key: Callable[[Finding], Key]) -> dict[Key, list[Finding]]:
    groups: dict[Key, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(key(finding), []).append(finding)
    return groups
