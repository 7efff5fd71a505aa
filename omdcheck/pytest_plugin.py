"""Reports for failed tests. Every pytest run in the environment imports this, so heavy imports wait for a failure."""

from __future__ import annotations

import shlex
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from omdcheck.in_pytest import CheckFailed, rerun_arguments, running, save, seed

if TYPE_CHECKING:
    from omdcheck.finding import Finding

SECTION = "omdcheck report"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("omdcheck")
    group.addoption("--omdcheck-out", default="reports", metavar="DIR", help="where reports go (default: reports)")
    group.addoption("--omdcheck-settings", default="quick", choices=("quick", "thorough"), help="how hard to search")
    group.addoption("--omdcheck-strict", action="store_true", help="fail a check that passes with a warning")
    parser.addini("omdcheck_report_paths", "folders in which any failed test gets a report", type="paths")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    token = running.set(item.config)
    try:
        return (yield)
    finally:
        running.reset(token)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
    report = yield
    if report.failed:
        _write(item, report, call.excinfo.value if call.excinfo else None)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    report = yield
    if report.failed:
        _write(collector, report, None)
    return report


def _write(node: pytest.Item | pytest.Collector, report: Any, error: BaseException | None) -> None:
    """Each process writes its own tests' folders, so under xdist only a line of text travels with the report."""
    config = node.config
    covered = any(node.path.is_relative_to(folder) for folder in config.getini("omdcheck_report_paths"))
    findings = _findings_in(error)
    if not findings and covered:
        findings = [_failed_test(node, report, error)]
    for finding in findings:
        if note := save(finding, config):
            report.sections.append((SECTION, note))


def _findings_in(error: BaseException | None) -> list[Finding]:
    """Hypothesis raises a group of errors when a test fails in several ways."""
    if isinstance(error, BaseExceptionGroup):
        return [finding for member in error.exceptions for finding in _findings_in(member)]
    return [error.finding] if isinstance(error, CheckFailed) else []


def _failed_test(node: pytest.Item | pytest.Collector, report: Any, error: BaseException | None) -> Finding:
    from omdcheck.finding import Case, Finding, Listing
    from omdcheck.loading import portable

    _, separator, name = node.nodeid.partition("::")
    source = portable(node.path) + separator + name
    options = {"seed": seed(node.config), "settings": node.config.getoption("omdcheck_settings")}
    example = "\n".join(getattr(error, "__notes__", [])) or "None: the test failed without a drawn input."
    return Finding(
        id=node.nodeid,
        verdict="wrong" if isinstance(error, AssertionError) else "crashed",
        passed=False,
        statement=getattr(getattr(node, "function", None), "__doc__", None) or f"{source} passes.",
        message=f"{type(error).__name__}: {str(error).strip()[:1000]}" if error else "See the traceback.",
        case=Case("test", source, options | {"example": example}),
        rerun=shlex.join(["pytest", *rerun_arguments(source, **options)]),
        details=(Listing("Falsifying example", example), Listing("Traceback", report.longreprtext)),
    )
