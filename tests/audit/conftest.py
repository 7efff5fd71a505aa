import pytest

from omdcheck.gate import diagnosis


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_diagnosis(monkeypatch):
    """For a test of verdicts alone. Trying every suspect takes about a second for each wrong log."""
    monkeypatch.setattr(diagnosis, "diagnose", lambda *arguments, **keywords: None)
