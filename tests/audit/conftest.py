import pytest

from omdcheck.gate import diagnosis
from omdcheck.gate.audit import hints


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def no_other_kinds(request, monkeypatch):
    """Estimating a rate for every other kind takes half a second, which only the tests of that hint spend."""
    if "other_kinds" not in request.fixturenames:
        monkeypatch.setattr(hints, "of_kinds", lambda *arguments: None)


@pytest.fixture
def other_kinds():
    """Ask for this to have them tried."""


@pytest.fixture
def no_diagnosis(monkeypatch):
    """For a test of hints. Trying every suspect takes about a second for each wrong log."""
    monkeypatch.setattr(diagnosis, "of_update", lambda *arguments, **keywords: None)


@pytest.fixture
def no_hints(monkeypatch):
    """For a test of verdicts alone. Each hint audits the log again."""
    for name in ("cause", "of_events", "of_digits"):
        monkeypatch.setattr(hints, name, lambda *arguments: None)
