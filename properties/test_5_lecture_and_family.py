"""The rest of the lecture, its misprints, and the guarantees of the wider family: a test for each built-in claim.

The statements and their domains are in omdcheck/claims/, with a module for each section. Select a section or a claim
by its name, as in `-k tsallis` or `-k theorem_4`. A line that is false as printed passes when the search refutes it.
"""

from dataclasses import replace

import pytest

from omdcheck import check, in_pytest
from omdcheck.claims import SECTIONS
from omdcheck.verify.discovery import claims_in
from omdcheck.verify.settings import SETTINGS

CLAIMS = {f"{section}-{claim.id}": claim for section in SECTIONS for claim in claims_in(f"omdcheck.claims.{section}")}
SHORT = replace(SETTINGS["quick"], examples=5, work=SETTINGS["quick"].work / 4, reach={})
"""These tests run one after another, so their search is shorter than that of `make verify`."""


@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
def test_claim(claim, pytestconfig):
    if pytestconfig.getoption("omdcheck_settings") == "thorough":
        settings = SETTINGS["thorough"]
    elif getattr(claim, "expected", None) == "refuted":  # The short search could miss its counterexample.
        settings = SETTINGS["quick"]
    else:
        settings = SHORT
    in_pytest.conclude(check(claim, in_pytest.seed(pytestconfig), settings))
