import pytest

from omdcheck.finding import Finding
from omdcheck.verify.prove import with_proof


@pytest.fixture
def prove():
    """What `--prove` makes of a claim, as if the search for a counterexample had found none."""
    pytest.importorskip("sympy")
    return lambda claim: with_proof(claim, Finding(claim.id, "holds", True, claim.statement, "No counterexample."))
