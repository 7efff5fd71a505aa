"""Claims in pytest and Hypothesis."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import hypothesis
import pytest
from hypothesis.errors import InvalidArgument

from omdcheck import in_pytest
from omdcheck.inputs import DomainError
from omdcheck.language.claim import Claim
from omdcheck.language.evaluation import case_at
from omdcheck.language.sampled import Sampled
from omdcheck.verify.checking import check
from omdcheck.verify.replay import at_case

MOST_TARGETS = 8
"""Of one claim in one example. With many more, Hypothesis would have no examples left to improve any."""


def as_test(claim: Claim | Sampled) -> Callable[[pytest.Config], None]:
    """`test_name = as_test(a_claim)` runs the search of `omdcheck verify`, and writes the same report on a failure."""
    if not isinstance(claim, Claim | Sampled):
        raise TypeError(f"as_test takes a function under @claim, not {claim!r}.")

    def test(pytestconfig: pytest.Config) -> None:
        __tracebackhide__ = True
        settings = pytestconfig.getoption("omdcheck_settings", "quick")
        in_pytest.conclude(check(claim, in_pytest.seed(pytestconfig), settings))

    test.__doc__ = claim.statement
    vars(test)["_omdcheck_claim"] = claim  # As a decorator, this takes the claim's name, and a replay must find it.
    return test


def assert_holds(claim: Claim, /, **point: Any) -> None:
    """Assert a claim at one point, with no tolerance. This is the assertion for a test under Hypothesis's `@given`.

    Each call of `f64` must agree with `mp`, and ball arithmetic decides the statement. A failure writes a report on
    the point, which under Hypothesis is the shrunk one. A point outside the claim's domain is no example: Hypothesis
    draws another, and any other test fails. Hypothesis is steered toward the least slack.
    """
    __tracebackhide__ = True
    if not isinstance(claim, Claim):
        raise TypeError(f"assert_holds takes a function under @claim, not {claim!r}.")
    finding = at_case(claim, case_at(claim, point))
    if finding.verdict == "skipped":
        if hypothesis.currently_in_test_context():
            hypothesis.reject()
        raise DomainError(finding.message)
    if not finding.passed:
        in_pytest.fail(finding)
    if hypothesis.currently_in_test_context():
        _steer(claim, finding.slacks[0])


def _steer(claim: Claim, slack: float) -> None:
    """Hypothesis takes each label once in an example, and a test may assert one claim on every round of a run."""
    for call in range(1, MOST_TARGETS + 1):
        with suppress(InvalidArgument):
            hypothesis.target(-float(slack), label=f"−slack of {claim.id}, call {call}")
            return
