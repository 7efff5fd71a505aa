import json

import pytest

from omdcheck.loading import UsageError
from omdcheck.replay import replay


@pytest.fixture
def dispatched(tmp_path, monkeypatch):
    """The case that the audit is given for a case with this input."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("omdcheck.gate.audit.replay", lambda id, case: case)

    def of(given, **named):
        path = tmp_path / "case.json"
        path.write_text(json.dumps({"format": 1, "id": "a", "kind": "audit", "source": "log.csv", "input": given}))
        return replay(path, **named)

    return of


@pytest.mark.parametrize("oracle", ["theirs:A", "../oracle.py:A", "git:main"])
def test_only_the_user_can_vouch_for_an_oracle(dispatched, oracle):
    stored = {"against": oracle, "trusts_oracle": True}
    with pytest.raises(UsageError, match=f"--against {oracle}"):
        dispatched(stored)
    case = dispatched(stored, against="mine:B")
    assert (case.oracle, case.trusts_oracle) == ("mine:B", True)


def test_an_oracle_under_the_current_directory_needs_no_word(dispatched):
    case = dispatched({"against": "oracle.py:A"})
    assert (case.oracle, case.trusts_oracle) == ("oracle.py:A", False)


def test_an_oracle_that_is_no_text_is_refused(dispatched):
    with pytest.raises(UsageError, match="malformed: `against`"):
        dispatched({"against": ["theirs:A"]})


def test_an_oracle_is_refused_for_a_case_that_had_none(dispatched):
    with pytest.raises(UsageError, match="compared with other code"):
        dispatched({}, against="mine:B")
