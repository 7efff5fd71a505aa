"""A report's command runs one test alone, so the seed must fix the cases, whatever else has been imported."""

import importlib

from hypothesis import given, seed
from hypothesis import strategies as st


def drawn():
    numbers = []

    @seed(0)
    @given(st.lists(st.floats(0, 1), min_size=20, max_size=20))
    def collect(case):
        numbers.extend(case)

    collect()
    return numbers


def test_an_import_does_not_change_the_cases_of_a_seed(tmp_path, monkeypatch):
    before = drawn()
    (tmp_path / "with_constants.py").write_text(f"CONSTANTS = {[n / 997 for n in range(1, 200)]}")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("with_constants")
    assert drawn() == before
