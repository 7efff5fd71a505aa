"""Products of vectors and matrices, linear systems, determinants and eigenvalues."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from omdcheck.language.backend import Backend
from omdcheck.language.constants import Unsupported
from omdcheck.language.derived import DERIVED
from omdcheck.language.supported.conditions import where
from omdcheck.language.value import Value, lift, result, supports


@supports(np.matmul)
def matmul(backend: Backend, a: object, b: object) -> Value:
    a, b = lift(backend, a), lift(backend, b)
    if not (1 <= a.ndim <= 2 and 1 <= b.ndim <= 2):
        raise Unsupported(f"@ takes vectors and matrices, not the shapes {a.shape} and {b.shape}. Use * or a loop.")
    if a.shape[-1] != b.shape[0]:
        raise ValueError(f"The shapes {a.shape} and {b.shape} do not fit in a matrix product.")
    products = a * b if b.ndim == 1 else a[..., None] * b
    add_up = np.any if products.is_boolean else np.sum
    return add_up(products, a.ndim - 1)


@supports(np.outer)
def outer(backend: Backend, a: object, b: object) -> Value:
    return lift(backend, a).flatten()[:, None] * lift(backend, b).flatten()


@supports(np.trace)
def trace(backend: Backend, a: object) -> Value:
    return np.sum(np.diagonal(lift(backend, a)), -1)


@supports(np.linalg.norm)
def norm(backend: Backend, x: object, ord: Any = None, axis: int | None = None, keepdims: bool = False) -> Value:
    """The orders 0 and ±∞ have formulas of their own, also where they come from `domains.choice`."""
    if isinstance(ord, Value) and ord.is_constant and abs(float(ord)) in (0, np.inf):
        ord = float(ord)
    return DERIVED[np.linalg.norm](partial(lift, backend), x, ord, axis, keepdims)


def _square(backend: Backend, a: object) -> Value:
    a = lift(backend, a)
    if a.ndim != 2 or a.shape[0] != a.shape[1]:
        raise ValueError(f"Expected a square matrix, got the shape {a.shape}.")
    backend.charge(backend.operation_price.of(a.data.size * len(a)))
    return a


@supports(np.linalg.solve)
def solve(backend: Backend, a: object, b: object) -> Value:
    a, b = _square(backend, a), lift(backend, b)
    if b.ndim == 1:
        return solve(backend, a, b[:, None])[:, 0]
    if b.ndim != 2 or len(b) != len(a):
        raise ValueError(f"The shapes {a.shape} and {b.shape} do not fit in a linear system.")
    return result(backend.solve(a.reals, b.reals), a, b)


@supports(np.linalg.inv)
def inverse(backend: Backend, a: object) -> Value:
    return solve(backend, a, np.eye(len(lift(backend, a)), dtype=int))


@supports(np.linalg.det)
def determinant(backend: Backend, a: object) -> Value:
    a = _square(backend, a)
    return result(backend.determinant(a.reals), a)


@supports(np.linalg.eigvalsh)
def eigenvalues(backend: Backend, a: object) -> Value:
    """As NumPy does, it reads only the lower triangle."""
    a = _square(backend, a)
    symmetric = where(backend, np.tri(len(a), dtype=bool), a, a.T)
    return result(backend.eigenvalues(symmetric.reals), a)


class SignAndLogarithm(NamedTuple):
    sign: Value
    logabsdet: Value


@supports(np.linalg.slogdet)
def slogdet(backend: Backend, a: object) -> SignAndLogarithm:
    value: Any = determinant(backend, a)
    return SignAndLogarithm(np.sign(value), np.log(abs(value)))
