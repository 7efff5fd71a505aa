"""A run of the gate from the command line: which subjects, each with which settings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from omdcheck import catalog
from omdcheck.finding import Finding
from omdcheck.gate import config, header
from omdcheck.gate.checks import every_check
from omdcheck.gate.settings import OPTIONS, read_settings
from omdcheck.gate.subjects import Subject, shape_of
from omdcheck.gate.subjects.shapes import WITHOUT_FORMULA
from omdcheck.gate.suite import CHANGE, Suite, nothing_selected
from omdcheck.loading import UsageError

Given = dict[str, Any]
"""Settings by name, as yet unchecked."""


@dataclass(frozen=True)
class Plan:
    suites: dict[str, Suite]
    """By the name that starts the ids of their findings. A subject from the command line has the empty name."""

    def __len__(self) -> int:
        return sum(len(suite.ids) for suite in self.suites.values())

    def run(self) -> Iterator[Finding]:
        for name, suite in self.suites.items():
            with suite.session.running():
                for id in suite.ids:
                    yield _under_name(name, suite.finding(id))

    def header(self, found: list[Finding]) -> dict[str, str]:
        """A subject on its own gets several lines. Of several, each gets one."""
        lines: dict[str, str] = {}
        for name, suite in self.suites.items():
            described = header.describe(suite)
            if name:
                lines[name] = "; ".join(f"{label.lower()} {text}" for label, text in described.items())
            else:
                lines |= described
        if stale := [finding.id for finding in found if finding.figures.get("no_longer_fails")]:
            lines["Listed as known, but no longer failing"] = ", ".join(stale)
        return lines


def _under_name(name: str, finding: Finding) -> Finding:
    if not name:
        return finding
    return replace(finding, id=f"{name}.{finding.id}", fault=finding.fault and f"{name}: {finding.fault}")


def plan(subject: Subject | None, kind: str | None, given: Given) -> Plan:
    """One subject, with what pyproject.toml says of it, or else all that are listed there. `given` wins."""
    shared, entries = config.read()
    if kind is not None:
        kind = shape_of(kind).name
        entries = [entry for entry in entries if entry.kind == kind]
    if subject is None:
        made = Plan(_all_listed(entries, shared, given))
    else:
        made = Plan({"": _one(subject, kind, entries, shared, given)})
    if not len(made):
        raise nothing_selected()
    if given.keys() & {"allow_change", "margin"} and all(s.settings.against is None for s in made.suites.values()):
        raise UsageError("--allow-change and --margin are about a comparison. Name code to compare with: --against.")
    return made


def _one(subject: Subject, kind: str | None, entries: list[config.Entry], shared: Given, given: Given) -> Suite:
    listed = [entry for entry in entries if entry.subject == subject]
    if kind is None and len(listed) != 1:
        kinds = ", ".join([*catalog.KINDS, *WITHOUT_FORMULA])
        raise UsageError(f"Say what the subject is, with --as KIND. The kinds are {kinds}.")
    if listed:
        return _listed(listed[0], listed[0].settings, given)
    assert kind is not None
    return Suite(subject, read_settings(kind, _merged(config.shared_with(kind, shared), given)))


def _all_listed(entries: list[config.Entry], shared: Given, given: Given) -> dict[str, Suite]:
    """A parameter or a check goes to the subjects that have it. If none has it, each is given it, and refuses."""
    if not entries:
        raise UsageError(
            "Name a subject, as in `omdcheck gate FILE.py:NAME --as exp3`, or list some in [tool.omdcheck] in "
            "pyproject.toml."
        )
    names = [_names_of(entry) for entry in entries]
    suites = {}
    for entry, own_names in zip(entries, names):
        of_others = set().union(*names) - own_names
        own = {name: value for name, value in given.items() if name not in of_others}
        from_file = dict(entry.settings)
        # A list of checks that is meant for every subject is cut down. A subject's own list is not.
        holder = own if "checks" in own else from_file if from_file.get("checks") is shared.get("checks") else {}
        if isinstance(checks := holder.get("checks"), list) and checks:
            holder["checks"] = [name for name in checks if str(name) not in of_others]
            if not holder["checks"]:
                continue
        suites[entry.name] = _listed(entry, from_file, own)
    return suites


def _names_of(entry: config.Entry) -> set[str]:
    """The parameters and the checks that a listed subject has."""
    shape = shape_of(entry.kind, entry.settings)
    parameters = shape.kind.settable if shape.kind else ["d", *entry.settings.keys() - set(OPTIONS)]
    return {*parameters, *(["delay"] if shape.feedback else []), *(check.id for check in every_check(shape))}


def _listed(entry: config.Entry, from_file: Given, given: Given) -> Suite:
    try:
        return Suite(entry.subject, read_settings(entry.kind, _merged(from_file, given)))
    except UsageError as error:
        raise UsageError(f"For {entry.name} in [tool.omdcheck]: {error}") from error


def _merged(from_file: Given, given: Given) -> Given:
    """A comparison that the command line asks for is made, even if the file's list of checks does not name it."""
    merged = from_file | given
    checks = from_file.get("checks")
    if "against" in given and "checks" not in given and checks and isinstance(checks, list | str):
        merged["checks"] = [CHANGE, checks] if isinstance(checks, str) else [CHANGE, *checks]
    return merged
