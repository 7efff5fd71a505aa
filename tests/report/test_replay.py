import json

import pytest

from omdcheck.loading import UsageError
from omdcheck.replay import replay


@pytest.fixture
def dispatched(tmp_path, monkeypatch):
    """The input that the audit is given for a case with this input."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("omdcheck.gate.audit.replay.replay", lambda id, case: case.input)

    def of(given, **named):
        path = tmp_path / "case.json"
        path.write_text(json.dumps({"format": 1, "id": "a", "kind": "audit", "source": "log.csv", "input": given}))
        return replay(path, **named)

    return of


def test_only_the_user_can_vouch_for_an_oracle(dispatched):
    stored = {"against": "theirs:A", "against_named_by_user": True}
    with pytest.raises(UsageError, match="--against theirs:A"):
        dispatched(stored)
    assert dispatched(stored, against="mine:B") == {"against": "mine:B", "against_named_by_user": True}


def test_an_oracle_is_refused_for_a_case_that_had_none(dispatched):
    with pytest.raises(UsageError, match="compared with other code"):
        dispatched({}, against="mine:B")
