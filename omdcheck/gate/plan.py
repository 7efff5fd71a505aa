"""A run of the gate from the command line: which subjects, each with which settings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from typing import Any

from omdcheck import catalog
from omdcheck.finding import Finding
from omdcheck.gate import config
from omdcheck.gate.checks.table import CHANGE
from omdcheck.gate.settings import NOT_FOR_SET, is_parameter, read_settings
from omdcheck.gate.subjects import Subject, shape_of
from omdcheck.gate.subjects.shapes import WITHOUT_FORMULA
from omdcheck.gate.suite import Suite, every_id, nothing_selected
from omdcheck.loading import UsageError


class Origin(IntEnum):
    """Where a setting was stated. Each overrides those before it."""

    SHARED = auto()
    """In `[tool.omdcheck]`."""
    OWN_TABLE = auto()
    """In the table of one listed subject."""
    SET = auto()
    """With `--set`."""
    OPTION = auto()
    """With an option of its own."""


@dataclass(frozen=True)
class Stated:
    """A setting that is as yet unchecked."""

    name: str
    value: Any
    origin: Origin

    @property
    def is_parameter(self) -> bool:
        return is_parameter(self.name, self.value) or (self.origin is Origin.SET and self.name in NOT_FOR_SET)


def stated(origin: Origin, values: dict[str, Any]) -> list[Stated]:
    return [Stated(name, value, origin) for name, value in values.items() if value is not None]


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
            described = suite.header()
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


def plan(subject: Subject | None, kind: str | None, given: list[Stated]) -> Plan:
    """One subject, with what pyproject.toml says of it, or else all that are listed there."""
    shared, entries = config.read()
    for_all = stated(Origin.SHARED, shared) + given
    if kind is not None:
        kind = shape_of(kind).name
        entries = [entry for entry in entries if entry.kind == kind]
    made = Plan(_all_listed(entries, for_all) if subject is None else {"": _one(subject, kind, entries, for_all)})
    if not len(made):
        raise nothing_selected()
    is_about_comparison = any(
        each.name in ("allow_change", "margin", "keep") for each in given if not each.is_parameter
    )
    if is_about_comparison and all(suite.settings.against is None for suite in made.suites.values()):
        raise UsageError(
            "--allow-change, --margin and --keep are about a comparison. Name code to compare with: --against."
        )
    return made


def _one(subject: Subject, kind: str | None, entries: list[config.Entry], for_all: list[Stated]) -> Suite:
    listed = [entry for entry in entries if entry.subject == subject]
    if kind is None and len(listed) != 1:
        kinds = ", ".join([*catalog.KINDS, *WITHOUT_FORMULA])
        raise UsageError(f"Say what the subject is, with --as KIND. The kinds are {kinds}.")
    if listed:
        return _listed(listed[0], for_all)
    assert kind is not None
    return _suite(subject, kind, for_all)


def _all_listed(entries: list[config.Entry], for_all: list[Stated]) -> dict[str, Suite]:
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
        applying = [each for each in for_all if each.name not in of_others or each.origin is Origin.OPTION]
        checks = _winner("checks", applying + stated(Origin.OWN_TABLE, entry.settings))
        if checks and checks.origin is not Origin.OWN_TABLE and isinstance(checks.value, list) and checks.value:
            own_checks = [name for name in checks.value if str(name) not in of_others]
            if not own_checks:
                continue
            applying.append(replace(checks, value=own_checks))
        suites[entry.name] = _listed(entry, applying)
    return suites


def _names_of(entry: config.Entry) -> set[str]:
    """The parameters and the checks that a listed subject has."""
    shape = shape_of(entry.kind, entry.settings)
    own_parameters = [each.name for each in stated(Origin.OWN_TABLE, entry.settings) if each.is_parameter]
    parameters = shape.kind.settable if shape.kind else ["d", *own_parameters]
    return {*parameters, *(["delay"] if shape.feedback else []), *every_id(shape)}


def _listed(entry: config.Entry, for_all: list[Stated]) -> Suite:
    try:
        return _suite(entry.subject, entry.kind, for_all + stated(Origin.OWN_TABLE, entry.settings))
    except UsageError as error:
        raise UsageError(f"For {entry.name} in [tool.omdcheck]: {error}") from error


def _suite(subject: Subject, kind: str, given: list[Stated]) -> Suite:
    if shape_of(kind).feedback is None:
        for_learners = ("delay", "regret_bound", "feasible_set")
        given = [each for each in given if not (each.origin is Origin.SHARED and each.name in for_learners)]
    options = {each.name: each.value for each in _in_order(given) if not each.is_parameter}
    parameters = {each.name: each.value for each in _in_order(given) if each.is_parameter}
    settings = read_settings(kind, options, parameters)

    # A comparison that the command line asks for is made, even if the file's list of checks does not name it.
    against, checks = _winner("against", given), _winner("checks", given)
    if against and settings.checks and checks and checks.origin < Origin.SET <= against.origin:
        settings = replace(settings, checks=(CHANGE, *settings.checks))
    return Suite(subject, settings)


def _in_order(given: list[Stated]) -> list[Stated]:
    return sorted(given, key=lambda each: each.origin)


def _winner(name: str, given: list[Stated]) -> Stated | None:
    return {each.name: each for each in _in_order(given)}.get(name)
