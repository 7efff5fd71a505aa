"""The zoo at one seed: a subject of each kind and for each check, or all with `--omdcheck-settings thorough`.

`tests/campaigns/gate.py` runs every check at full length on many seeds.
"""

import pytest

from omdcheck import gate
from tests.subjects.zoo import BY_NAME, MISSED, RIGHT, WRONG

NEED_A_SAMPLER = {"validity.sampling", "validity.own-draws"}


def pytest_generate_tests(metafunc):
    for name, entries in (("right", RIGHT), ("wrong", WRONG)):
        if name in metafunc.fixturenames:
            if metafunc.config.getoption("omdcheck_settings") != "thorough":
                entries = first_of_each(entries)
            metafunc.parametrize(name, [case(entry) for entry in entries])


def first_of_each(entries):
    seen = set()
    for entry in entries:
        if not {entry.kind, entry.check} <= seen:
            seen |= {entry.kind, entry.check}
            yield entry


def case(entry):
    why = MISSED.get(entry.name)
    return pytest.param(entry, id=entry.name, marks=[pytest.mark.xfail(reason=why, strict=True)] if why else [])


def test_a_right_subject_passes(right):
    findings = gate.check(right.source, right.kind, rounds=300, d=(2, 100))
    assert [(finding.id, finding.message) for finding in findings if not finding.passed] == []
    assert {finding.id for finding in findings if finding.verdict != "holds"} <= NEED_A_SAMPLER


def test_a_wrong_subject_fails(wrong):
    (finding,) = gate.check(wrong.source, wrong.kind, checks=[wrong.check], timeout=2)
    assert finding.verdict in ("wrong", "fragile", "crashed")
    assert finding.case.source.endswith(f":{wrong.name}")


@pytest.mark.parametrize(
    ("name", "check"), [("Exp3WrongLate", "extremes.long-run"), ("AdaHedgeInBits", "extremes.offsets")]
)
def test_a_wrong_formula_is_not_blamed_on_underflow(name, check):
    (finding,) = gate.check(BY_NAME[name].source, BY_NAME[name].kind, checks=[check], seed=2)
    assert finding.verdict == "wrong"
    assert "underflow" not in finding.message
