"""The faults that the campaigns plant in the references still fit the code. `make faults` runs them."""

import ast

import pytest

from omdcheck.verify.discovery import selected
from tests.campaigns import families
from tests.campaigns.planted import FAULTS, ROOT, SUITES, planted

CLAIMS = {f"{module.rpartition('.')[2]}-{claim.id}" for module, claim in selected([], [])}
FILES = [path for suite in SUITES for path in ROOT.glob(f"{suite}/test_*.py")]
TESTS = "".join(path.name + path.read_text(encoding="utf-8") for path in FILES)
"""pytest's -k matches the names of files as well as those of tests."""


@pytest.mark.parametrize(("file", "right", "wrong", "test"), FAULTS + families.FAULTS)
def test_a_fault_can_be_planted(file, right, wrong, test):
    ast.parse(planted(ROOT, file, right, wrong)[1])
    assert test in CLAIMS or all(word.partition("[")[0] in TESTS for word in test.split())
