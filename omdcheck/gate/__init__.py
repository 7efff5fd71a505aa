"""The gate: check anyone's implementation against the algorithm that it claims to be, or against other code.

A subject goes one way through this package:

- `settings` and `config` read what the user states, and `plan` picks the subjects of a command line.
- `suite` selects from `checks`. Each check is a rule, applied to the runs of some scenarios.
- `session` plays each script once, through `subjects`, and makes a `trial` of it. With `--against`, a trial can also
  ask what the `oracle` made of the same run.
- `examine` finds a check's first failure. `causes` explains it, `shrink` makes it small, and `findings` words it.

The checks of `regret` need many runs each, and `replay` plays one stored failure again.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from omdcheck.finding import Finding
from omdcheck.loading import UsageError

if TYPE_CHECKING:
    import pytest

    from omdcheck.gate.suite import Suite

__all__ = ["check", "parametrize_with_checks"]


def check(subject: str | Callable[..., Any], kind: str, **settings: Any) -> list[Finding]:
    """Run the gate on a class, a function or a source such as "FILE.py:NAME", and return a finding for each check.

    The settings are those of `[tool.omdcheck]`, which is not read here: `seed`, `checks`, `known`, `rounds`, `losses`,
    `delay`, `dtype`, `accuracy`, `timeout`, `schedule`, `symmetric`, `strict`, `regret_bound`, `feasible_set`,
    `against`, `allow_change`, `margin`, `keep`, and a value or a range for `d` and for each parameter. Raises
    `UsageError` if the check cannot be made.
    """
    suite = _suite(subject, kind, settings)
    with suite.session.running():
        return [suite.finding(id) for id in suite.ids]


def parametrize_with_checks(subject: str | Callable[..., Any], kind: str, **settings: Any) -> "pytest.MarkDecorator":
    """Make one pytest test of each check. The test takes an argument `check`, and calls it.

        @parametrize_with_checks(MyExp3, "exp3", d=(2, 50))
        def test_exp3(check):
            check()

    A failure writes its report and fails the test. A known failure is an xfail.
    """
    import pytest

    from omdcheck import in_pytest

    suite = _suite(subject, kind, settings)
    name = suite.session.subject.source.rpartition(":")[2]

    def test_of(id: str) -> Callable[[], None]:
        def run() -> None:
            __tracebackhide__ = True
            options = in_pytest.running.get()
            with suite.session.running():
                finding = suite.finding(id, strict=options is not None and in_pytest.strict(options))
            if finding.figures.get("no_longer_fails"):
                warnings.warn(f"{id}: {finding.message}", stacklevel=2)
            in_pytest.conclude(replace(finding, id=f"{name}.{id}"))

        return run

    return pytest.mark.parametrize("check", [pytest.param(test_of(id), id=id) for id in suite.ids])


def _suite(subject: str | Callable[..., Any], kind: str, given: dict[str, Any]) -> "Suite":
    # These are imported late, since a worker that loads a test file imports this package and needs none of them.
    from omdcheck.gate.settings import read_settings
    from omdcheck.gate.subjects.subject import of
    from omdcheck.gate.suite import Suite, nothing_selected

    settings = read_settings(kind, given)
    if (settings.allow_change or settings.keep) and settings.against is None:
        raise UsageError("allow_change and keep are about a comparison. Name code to compare with: against=.")
    suite = Suite(of(subject), settings)
    if not suite.ids:
        raise nothing_selected()
    return suite
