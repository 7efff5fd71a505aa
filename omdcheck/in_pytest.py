"""How a finding ends a pytest test. The plugin then writes its report.

Every pytest run in the environment imports this, so heavy imports wait for a failure.
"""

from __future__ import annotations

import warnings
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import pytest

if TYPE_CHECKING:
    from omdcheck.finding import Finding

running: ContextVar[pytest.Config | None] = ContextVar("running", default=None)
"""The options of the test that is running. The plugin sets it, since a check of the gate is called with none."""


class CheckFailed(AssertionError):
    """A claim or a gate check failed within a test."""

    finding: Finding


class CheckWarning(UserWarning):
    """A check passed with a warning. `--omdcheck-strict` makes it a failure."""


def conclude(finding: Finding) -> None:
    """Fail, skip or pass the running test as the finding says. A known failure is an xfail."""
    __tracebackhide__ = True
    if not finding.passed:
        fail(finding)
    if finding.warning:
        _warn(finding)
    if finding.verdict == "known":
        pytest.xfail(finding.message)
    if finding.verdict == "skipped":
        pytest.skip(finding.message)


def fail(finding: Finding) -> NoReturn:
    """Fail the running test with this finding."""
    from omdcheck.report.pages import markdown

    __tracebackhide__ = True
    error = CheckFailed(markdown(finding, None))
    error.finding = finding
    raise error


def _warn(finding: Finding) -> None:
    from dataclasses import replace

    __tracebackhide__ = True
    config = running.get()
    if config and strict(config):
        fail(replace(finding, passed=False))
    note = save(finding, config) if config else ""
    warnings.warn(f"{finding}\n{note}".strip(), CheckWarning, stacklevel=3)


def save(finding: Finding, config: pytest.Config) -> str:
    """Write a finding's folder, and return a line that says where it is. A finding with no case has neither."""
    from omdcheck.loading import portable
    from omdcheck.report import write_case

    if finding.case is None:
        return ""
    try:
        path = write_case(finding, Path(config.invocation_params.dir, config.getoption("omdcheck_out")))
    except OSError as problem:
        return f"The report on {finding.id} could not be written: {problem}"
    return f"Report: {portable(path.with_name('report.md'))}"


def seed(config: pytest.Config) -> int:
    """One option seeds Hypothesis and omdcheck's search alike."""
    given = str(config.getoption("hypothesis_seed", None) or 0)
    if not given.isdecimal():
        raise pytest.UsageError(f"omdcheck needs a whole number from 0 as --hypothesis-seed, not {given!r}.")
    return int(given)


def strict(config: pytest.Config) -> bool:
    """Whether `--omdcheck-strict` was given."""
    return bool(config.getoption("omdcheck_strict", False))


def rerun_arguments(node: str, seed: int, settings: str) -> list[str]:
    """The arguments with which pytest runs one test again on the same cases."""
    return [node, f"--hypothesis-seed={seed}", f"--omdcheck-settings={settings}"]
