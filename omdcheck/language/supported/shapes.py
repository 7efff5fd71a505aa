"""Arrays in another shape, and arrays joined together."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from omdcheck.language.backend import Backend, Data
from omdcheck.language.constants import Unsupported
from omdcheck.language.supported.conditions import where
from omdcheck.language.value import Value, alike, as_plain, lift, result, supports


def _positions(a: Value) -> Data:
    return np.arange(a.size).reshape(a.shape)


def _rearranged(function: Callable[..., Data], backend: Backend, a: object, *args: Any, **kwargs: Any) -> Value:
    """NumPy itself rearranges the positions of the numbers, and the numbers follow."""
    a = lift(backend, a)
    if any(isinstance(option, str) and option.upper() in ("A", "K") for option in (*args, *kwargs.values())):
        raise Unsupported("The orders 'A' and 'K' depend on how an array lies in memory. Give 'C' or 'F'.")
    positions = function(_positions(a), *as_plain(args), **as_plain(kwargs))
    backend.make_room(np.size(positions) * a.data.shape[-1])
    return Value(backend, a.data.reshape(a.size, a.data.shape[-1])[positions], a.is_constant)


def _reshaped(function: Callable[..., Data], backend: Backend, a: object, *args: Any, **kwargs: Any) -> Value:
    """As `_rearranged`, where NumPy may return a view. Whether it does depends on the layout in memory."""
    return _rearranged(function, backend, a, *args, **kwargs).maybe_view_of(lift(backend, a))


COPYING: list[Any] = [np.roll, np.tile, np.repeat, np.delete, np.ndarray.flatten]
MAYBE_VIEWING: list[Any] = [
    np.reshape,
    np.ndarray.reshape,
    np.ravel,
    np.flip,
    np.squeeze,
    np.expand_dims,
    np.diagonal,
    np.atleast_1d,
]

for _function in COPYING:
    supports(_function)(partial(_rearranged, _function))
for _function in MAYBE_VIEWING:
    supports(_function)(partial(_reshaped, _function))


@supports(np.transpose, np.ndarray.transpose)
def transpose(backend: Backend, a: object) -> Value:
    return lift(backend, a).T


@supports(np.shape)
def shape(backend: Backend, a: object) -> tuple[int, ...]:
    return lift(backend, a).shape


@supports(np.ndim)
def ndim(backend: Backend, a: object) -> int:
    return lift(backend, a).ndim


@supports(np.isscalar)
def isscalar(backend: Backend, a: object) -> bool:
    return not a.ndim if isinstance(a, Value) else np.isscalar(a)


@supports(np.ndarray.tolist)
def tolist(backend: Backend, a: Value) -> Any:
    return [tolist(backend, row) for row in a] if a.ndim else a


@supports(np.ndarray.item)
def item(backend: Backend, a: Value) -> Value:
    return _rearranged(np.ndarray.item, backend, a)


@supports(np.concatenate)
def concatenate(backend: Backend, arrays: Iterable[object], axis: int = 0) -> Value:
    parts = [lift(backend, part) for part in arrays]
    width = max(part.data.shape[-1] for part in parts)
    backend.make_room(width * sum(part.size for part in parts))
    widened = [np.broadcast_to(data, (*data.shape[:-1], width)) for data in alike(parts)]
    return result(np.concatenate(widened, normalize_axis_index(axis, parts[0].ndim)), *parts)


@supports(np.stack)
def stack(backend: Backend, arrays: Iterable[object], axis: int = 0) -> Value:
    return concatenate(backend, [_rearranged(np.expand_dims, backend, part, axis) for part in arrays], axis)


@supports(np.vstack)
def vstack(backend: Backend, arrays: Iterable[object]) -> Value:
    return concatenate(backend, [_rearranged(np.atleast_2d, backend, part) for part in arrays])


@supports(np.hstack)
def hstack(backend: Backend, arrays: Iterable[object]) -> Value:
    parts = [_rearranged(np.atleast_1d, backend, part) for part in arrays]
    return concatenate(backend, parts, 0 if parts[0].ndim == 1 else 1)


@supports(np.column_stack)
def column_stack(backend: Backend, arrays: Iterable[object]) -> Value:
    return vstack(backend, [lift(backend, part).T for part in arrays]).T


@supports(np.tril)
def lower_triangle(backend: Backend, a: object, k: int = 0) -> Value:
    return where(backend, np.tril(np.ones(lift(backend, a).shape, bool), k), a, False)


@supports(np.triu)
def upper_triangle(backend: Backend, a: object, k: int = 0) -> Value:
    return where(backend, np.triu(np.ones(lift(backend, a).shape, bool), k), a, False)


@supports(np.append)
def append(backend: Backend, arr: object, values: object, axis: int | None = None) -> Value:
    if axis is None:
        return concatenate(backend, [_rearranged(np.ravel, backend, part) for part in (arr, values)])
    return concatenate(backend, [arr, values], axis)


@supports(np.diag)
def diag(backend: Backend, v: object) -> Value:
    v = lift(backend, v)
    return v.diagonal() if v.ndim == 2 else where(backend, np.eye(len(v), dtype=bool), v, False)
