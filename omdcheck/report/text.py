"""The words that every format shares."""

import re
import shlex
import sys
import sysconfig
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from omdcheck import loading
from omdcheck.finding import Finding, first_paragraph
from omdcheck.finding import printable as printable

COLUMNS = ("Check", "Verdict", "Cases", "Closest call")
SAME_FAULT = "Checks that show it"
"""The label of the list of checks under a fault."""

_PREDICATES = {
    "holds": ("holds", "hold"),
    "proved": ("is proved", "are proved"),
    "refuted": ("is refuted", "are refuted"),
    "refuted, as expected": ("is refuted as expected", "are refuted as expected"),
    "mismatch": ("finds that the references disagree", "find that the references disagree"),
    "undecided": ("is undecided", "are undecided"),
    "wrong": ("finds a wrong result", "find a wrong result"),
    "changed": ("finds a change", "find a change"),
    "changed, as allowed": ("finds a change that is allowed", "find a change that is allowed"),
    "fragile": ("fails at extremes only", "fail at extremes only"),
    "crashed": ("ends in a crash", "end in a crash"),
    "known": ("is a known failure", "are known failures"),
    "skipped": ("is skipped", "are skipped"),
    "warning": ("gives a warning", "give a warning"),
}
"""What is said of one check, and of several, with each verdict."""


def plain(text: str) -> str:
    """Printable text whose paths start at the current directory, or at the folder that they are imported from."""
    installed = [Path(folder) for folder in sys.path if folder.endswith(("site-packages", "dist-packages"))]
    roots = {Path.cwd(), Path(loading.__file__).parents[1], Path(sysconfig.get_path("stdlib")), *installed}
    longest_first = sorted((str(root) for root in roots if root.name), key=len, reverse=True)
    return printable(re.sub(rf"(?<![\w./-])({'|'.join(map(re.escape, longest_first))})[/\\]", "", text))


def counted(number: int, noun: str) -> str:
    """Such as "1 warning" or "1,200 warnings"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def tally(findings: Sequence[Finding]) -> str:
    """A sentence such as "Of 64 checks, 1 is refuted and 63 hold.", with the failures first."""
    in_order = sorted(findings, key=lambda finding: (finding.passed, not finding.warning))
    counts = Counter("warning" if found.passed and found.warning else found.shown_verdict for found in in_order)
    clauses = []
    for verdict, count in counts.items():
        of_one, of_several = _PREDICATES[verdict]
        predicate = of_one if count == 1 else of_several
        if count == len(findings):
            subject = {1: "The one check", 2: "Both checks"}.get(count, f"All {count:,} checks")
            return f"{subject} {predicate}."
        clauses.append(f"{count:,} {predicate}")
    return f"Of {len(findings):,} checks, {', '.join(clauses[:-1])} and {clauses[-1]}." if clauses else ""


def headline(finding: Finding) -> str:
    """The first paragraph of the statement, on one line."""
    return first_paragraph(plain(finding.statement))


def row(finding: Finding) -> tuple[str, str, str, str]:
    """A finding's cells under `COLUMNS`."""
    return printable(finding.id), finding.shown_verdict, f"{finding.cases:,}", printable(finding.closest)


def tone(finding: Finding) -> Literal["alarming", "unchecked", "proved", "passed"]:
    """Which of four colours a verdict has."""
    if finding.is_alarming:
        return "alarming"
    if finding.verdict in ("known", "skipped", "changed"):
        return "unchecked"
    return "proved" if finding.verdict == "proved" else "passed"


def command(finding: Finding, case_path: Path | None) -> str | None:
    """The shell command that shows a finding again."""
    if finding.rerun or finding.case is None or case_path is None:
        return finding.rerun
    path = loading.portable(case_path)
    words = ["omdcheck", "replay", f"./{path}" if path.startswith("-") else path]
    for option, name in finding.case.untrusted().items():
        words += [option, name]
    return shlex.join(words)


def first_lines(finding: Finding, case_path: Path | None) -> list[tuple[str, str]]:
    """What was expected, what happened, on which input, and how to run the check again, each with its label."""
    answers = [(label, plain(answer)) for label, answer in finding.answers()]
    again = command(finding, case_path)
    return answers + ([("Run again", printable(again))] if again else [])
