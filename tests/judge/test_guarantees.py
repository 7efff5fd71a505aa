"""The guarantees of the gate and the audit are the claims of the verifier, number for number."""

import pytest

from omdcheck.catalog import LEARNERS
from omdcheck.gate.judge.judge import Judge
from tests.judge.guarantee_cases import ACCURATE, CASES


@pytest.mark.parametrize("name", CASES)
def test_a_guarantee_has_the_sides_of_its_claim(name):
    case = CASES[name]
    assert case.holds(), f"The judge has {case.judged()}, and the claim {case.expected}."


@pytest.mark.parametrize("name", CASES)
def test_the_judge_compares_those_sides(name):
    run, guarantee = CASES[name].run, CASES[name].guarantee
    lhs, rhs = getattr(run, guarantee)()
    judge = Judge(run.kind, run.parameters, ACCURATE)
    judge.feed(run.trace)
    outcome = getattr(judge, guarantee)
    assert (judge.conformance.violation, outcome.violation, outcome.rows) == (None, None, len(lhs))
    assert outcome.closest == pytest.approx((lhs / rhs)[rhs > 0].max(), rel=1e-9)


@pytest.mark.parametrize("kind", LEARNERS.values(), ids=LEARNERS)
def test_every_guarantee_has_a_case(kind):
    assert f"{kind.name}: whole_run" in CASES
    assert kind.per_round is None or f"{kind.name}: per_round" in CASES
    assert kind.scheduled_run is None or f"{kind.name}, scheduled: whole_run" in CASES
