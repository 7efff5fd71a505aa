"""Why a function's result is wrong: it is another formula, or it is fragile in one known way."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from omdcheck import f64
from omdcheck.catalog import FunctionKind
from omdcheck.catalog.functions import normalised
from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.evidence import Parameters
from omdcheck.catalog.laws.functions import ORDINARY_SIZE
from omdcheck.catalog.laws.interval import Array
from omdcheck.gate.diagnosis.window import Cause

_LARGE_OFFSET = 100 * ORDINARY_SIZE
"""An offset that costs two digits more than any ordinary input does."""


@dataclass(frozen=True)
class FunctionCall:
    vectors: Array
    """One in each row."""
    parameters: Parameters
    result: Array | None
    """None if the call gave no answer."""


def of_function(
    kind: FunctionKind,
    accuracy: Accuracy,
    failing: FunctionCall,
    others: list[FunctionCall],
    passes: Callable[[Array], bool],
) -> Cause | None:
    """The cause of a failing call.

    A wrong formula is named if it gives the subject's results on the `others` too. A weakness is named if the subject
    `passes` once the vectors no longer touch it.
    """

    def gives(formula: Callable[..., Array], call: FunctionCall) -> bool:
        if call.result is None:
            return False
        with np.errstate(all="ignore"):
            wanted = formula(*kind.arguments(list(call.vectors), call.parameters))
            return np.allclose(call.result, wanted, rtol=accuracy.solver, atol=accuracy.solver, equal_nan=True)

    for text, formula in _WRONG_FORMULAS.get(kind.name, {}).items():
        if others and all(gives(formula, call) for call in (failing, *others)):
            return Cause(text)

    if not kind.is_projection and failing.result is not None and np.isfinite(failing.result).all():
        return None  # Avoiding zeros and subnormals would also avoid a clamp or an epsilon, which leave it finite.
    for text, avoid in _WEAKNESSES.get(kind.name, {}).items():
        vectors = avoid(failing.vectors).astype(accuracy.dtype).astype(float)
        if not np.array_equal(vectors, failing.vectors) and passes(vectors):
            return Cause(text)
    return None


def _kl(x: Array, y: Array) -> Array:
    return f64.bregman(f64.NegativeEntropy(), x, y)


def _without_zeros(vectors: Array) -> Array:
    is_zero = vectors[0] == 0
    return normalised(np.where(is_zero, 1.0, vectors)) if is_zero.any() else vectors


def _without_subnormals(vectors: Array) -> Array:
    is_tiny = (vectors > 0) & (vectors < np.finfo(np.float32).tiny)
    return normalised(np.where(is_tiny, 1.0, vectors)) if is_tiny.any() else vectors


def _without_offset(vectors: Array) -> Array:
    return vectors - vectors.max() if abs(vectors.max()) > _LARGE_OFFSET else vectors


_WRONG_FORMULAS: dict[str, dict[str, Callable[..., Array]]] = {
    "kl": {
        "the arguments are swapped": lambda x, y: _kl(y, x),
        "the logarithm is to base 2": lambda x, y: _kl(x, y) / np.log(2),
        "the logarithm is to base 10": lambda x, y: _kl(x, y) / np.log(10),
        "this is the cross-entropy, without Σ x ln x": lambda x, y: -x[x > 0] @ np.log(y[x > 0]),
        "the terms are averaged, not summed": lambda x, y: _kl(x, y) / len(x),
    },
    "project-euclidean": {
        "it clips at 0 and divides by the sum, which is no projection": lambda y: normalised(np.maximum(y, 0)),
        "it shifts by the mean and clips at 0, once": lambda y: np.maximum(y - (y.sum() - 1) / len(y), 0),
        "this is the softmax": lambda y: normalised(np.exp(y - y.max())),
    },
    "project-tsallis": {
        "it divides by the sum, where the Bregman projection is needed": lambda y, q: normalised(y),
        "it uses q = 0.5, whatever q is given": lambda y, q: f64.project(f64.Tsallis(0.5), y),
        "it uses 1 − q in place of q": lambda y, q: f64.project(f64.Tsallis(1 - q or 1), y),
        "this is the Euclidean projection": lambda y, q: f64.project(f64.Euclidean(), y),
    },
}
"""For each kind, formulas that are often written in its place."""

_WEAKNESSES: dict[str, dict[str, Callable[[Array], Array]]] = {
    "kl": {
        "0 · ln 0 is not taken as 0": _without_zeros,
        "a ratio overflows or underflows before its logarithm is taken": _without_subnormals,
    },
    "project-euclidean": {
        "there is no shift by the maximum, so a large offset swallows the digits": _without_offset,
    },
}
"""For each kind, causes of failure, each with a change to the vectors that avoids that cause and no other."""
