"""Reference implementations, checked theory and a CI gate for Online Mirror Descent and adversarial bandits.

Names are imported on first use, so that `from omdcheck import f64` costs NumPy and nothing else.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from omdcheck import domains, f64, mp
    from omdcheck.claims.general import general_claims
    from omdcheck.inputs import ConvergenceError, DomainError
    from omdcheck.language.claim import claim, eq, expect_refuted, leq
    from omdcheck.language.sampled import expected_regret
    from omdcheck.language.separable import Separable
    from omdcheck.verify.checking import check
    from omdcheck.verify.testing import as_test, assert_holds

__all__ = [
    "ConvergenceError",
    "DomainError",
    "Separable",
    "as_test",
    "assert_holds",
    "check",
    "claim",
    "domains",
    "eq",
    "expect_refuted",
    "expected_regret",
    "f64",
    "general_claims",
    "leq",
    "mp",
]

_HOMES = {
    "ConvergenceError": "inputs",
    "DomainError": "inputs",
    "Separable": "language.separable",
    "as_test": "verify.testing",
    "assert_holds": "verify.testing",
    "check": "verify.checking",
    "expected_regret": "language.sampled",
    "claim": "language.claim",
    "eq": "language.claim",
    "expect_refuted": "language.claim",
    "general_claims": "claims.general",
    "leq": "language.claim",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"omdcheck.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"omdcheck.{name}")
    raise AttributeError(f"module 'omdcheck' has no attribute {name!r}")
