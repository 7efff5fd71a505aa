"""The formats that programs read: `case.json`, `summary.json` and `junit.xml`."""

import json
import math
import platform
from dataclasses import asdict
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from omdcheck.finding import FORMAT, Finding, Listing, Table
from omdcheck.report import files, text
from omdcheck.report.summary import Summary


@cache
def versions() -> dict[str, str]:
    """The versions of all that a verdict depends on."""
    packages = ("omdcheck", "numpy", "mpmath", "python-flint", "hypothesis")
    return {**{name: metadata.version(name) for name in packages}, "python": platform.python_version()}


def strict_json(value: Any, indent: str = "") -> str:
    """Indented JSON with each vector on one line. NaN and the infinities become strings that `float` reads."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    inner = indent + "  "
    if isinstance(value, dict) and value:
        fields = (f"{inner}{strict_json(str(name))}: {strict_json(item, inner)}" for name, item in value.items())
        return "{\n" + ",\n".join(fields) + f"\n{indent}}}"
    if isinstance(value, list | tuple):
        items = [strict_json(item, inner) for item in value]
        if any(item[0] in "[{" for item in items):
            return "[\n" + ",\n".join(inner + item for item in items) + f"\n{indent}]"
        return f"[{', '.join(items)}]"
    if isinstance(value, float) and not math.isfinite(value):
        value = str(value)
    return json.dumps(value, ensure_ascii=False)


def case_json(finding: Finding, path: Path) -> str:
    if finding.case is None:
        raise ValueError(f"The finding {finding.id!r} has no case to write.")
    stored = {
        "format": FORMAT,
        "id": finding.id,
        "verdict": finding.verdict,
        "statement": finding.statement,
        "message": text.plain(finding.message),
        "warning": text.plain(finding.warning),
        "kind": finding.case.kind,
        "source": finding.case.source,
        "is_command": finding.case.is_command,
        "input": finding.case.input,
        "details": [_detail(detail) for detail in finding.details],
        "versions": versions(),
        "command": text.command(finding, path),
    }
    return strict_json(stored) + "\n"


def _detail(detail: Table | Listing) -> dict[str, Any]:
    return asdict(detail) | ({"text": text.plain(detail.text)} if isinstance(detail, Listing) else {})


def summary_json(run: Summary, written: dict[str, str]) -> str:
    summary = {
        "format": FORMAT,
        "passed": run.passed,
        "complete": run.complete,
        "title": run.title,
        "warnings": run.warnings,
        "header": dict(run.settings),
        "versions": versions(),
        "files": written,
        "checks": [_check(finding) for finding in run.findings],
    }
    return strict_json(summary) + "\n"


def _check(finding: Finding) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "id": finding.id,
        "passed": finding.passed,
        "verdict": finding.verdict,
        "cases": finding.cases,
        "closest": finding.closest,
        "message": text.plain(finding.message),
        "warning": text.plain(finding.warning),
        "statement": finding.statement,
    }
    optional = {
        "notes": [text.plain(note) for note in finding.notes],
        "section": finding.section,
        "fault": text.plain(finding.fault),
        "pictures": list(files.pictures(finding)),
        "case": finding.case and files.case_path(finding, Path()).as_posix(),
    }
    entry |= {name: value for name, value in optional.items() if value}
    return entry | {name: value for name, value in finding.figures.items() if name not in entry}


def junit(run: Summary) -> str:
    title = text.printable(run.title)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=title)
    properties = ElementTree.SubElement(suite, "properties")
    for name, value in [*run.settings, *versions().items()]:
        ElementTree.SubElement(properties, "property", name=name, value=value)
    for finding in run.findings:
        test = ElementTree.SubElement(suite, "testcase", classname=title, name=text.printable(finding.id))
        test.set("time", f"{finding.seconds:.3f}")
        result = _junit_result(test, finding)
        lines = text.first_lines(finding, run.case_path(finding))
        if finding.fault:
            lines.insert(0, ("Fault", text.plain(finding.fault)))
        result.text = "\n".join(map(": ".join, lines))
    if run.shortfall:
        test = ElementTree.SubElement(suite, "testcase", classname=title, name="the run as a whole", time="0.000")
        ElementTree.SubElement(test, "error", message=run.shortfall)
    suite.set("time", f"{sum(finding.seconds for finding in run.findings):.3f}")
    for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(count, str(len(list(suite.iter(tag)))))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode() + "\n"


def _junit_result(test: ElementTree.Element, finding: Finding) -> ElementTree.Element:
    """The element that holds what a test found. JUnit has no warning, so one goes to the test's standard error."""
    if not finding.passed:
        message = text.plain(finding.warning or finding.message)
        return ElementTree.SubElement(test, "failure", message=message, type=finding.verdict)
    if finding.verdict in ("known", "skipped"):
        return ElementTree.SubElement(test, "skipped", message=text.plain(finding.message))
    return ElementTree.SubElement(test, "system-err" if finding.warning else "system-out")
