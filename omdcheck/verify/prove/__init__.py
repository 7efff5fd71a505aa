"""Proofs of claims that hold: `omdcheck verify --prove`. This module can be imported without SymPy."""

from importlib.util import find_spec

from omdcheck.finding import Finding
from omdcheck.language.claim import Claim
from omdcheck.loading import UsageError

__all__ = ["require_extra", "with_proof"]


def require_extra() -> None:
    """Raise `UsageError` unless SymPy is installed."""
    if find_spec("sympy") is None:
        raise UsageError('--prove needs SymPy. Install it from the folder of omdcheck with: pip install ".[prove]"')


def with_proof(claim: Claim, finding: Finding) -> Finding:
    """The finding as `proved`, with the steps, or with one more line on why it is not. Only a `holds` is changed."""
    require_extra()
    if finding.verdict != "holds" or not isinstance(claim, Claim):  # an expected regret is only ever sampled
        return finding
    from omdcheck.verify.prove.verdict import with_attempt

    return with_attempt(claim, finding)
