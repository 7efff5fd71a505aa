"""Sums, extremes and order, along an axis or over a whole array."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import accumulate

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from omdcheck.language.backend import Backend, Data
from omdcheck.language.derived import Axis
from omdcheck.language.supported import conditions, ufuncs
from omdcheck.language.supported.shapes import concatenate
from omdcheck.language.value import Value, lift, result, stack, supports

Combine = Callable[[Backend, object, object], Value]


def _is_whole_array(a: Value, axis: Axis) -> bool:
    """NumPy lets a scalar have the axis of a vector."""
    return axis is None or (not a.ndim and axis in (0, -1))


def _reduced(reduce: Callable[[Value], Value], backend: Backend, a: object, axis: Axis, keepdims: bool) -> Value:
    """Gather the axes into one at the front, and reduce that."""
    a = lift(backend, a)
    axes = normalize_axis_tuple(range(a.ndim) if axis is None or _is_whole_array(a, axis) else axis, a.ndim)
    gathered = np.moveaxis(a.data, axes, range(len(axes))) if axes != (0,) else a.data
    rows = gathered.reshape(math.prod(gathered.shape[: len(axes)]), *gathered.shape[len(axes) :])
    reduced = reduce(Value(backend, rows, a.is_constant))
    return Value(backend, np.expand_dims(reduced.data, axes), reduced.is_constant) if keepdims else reduced


def _reduction(*functions: object) -> Callable[[Callable[[Value], Value]], Callable[[Value], Value]]:
    """Enter a function that reduces axis 0 in the table, for any axes."""

    def enter(reduce: Callable[[Value], Value]) -> Callable[[Value], Value]:
        @supports(*functions)
        def along(backend: Backend, a: object, axis: Axis = None, *, keepdims: bool = False) -> Value:
            return _reduced(reduce, backend, a, axis, keepdims)

        return reduce

    return enter


def _folded(combine: Callable[[Data, Data], Data], rows: Value) -> Value:
    """Combine the rows in pairs, and then the pairs, which takes few operations on long arrays."""
    data = rows.data
    if not len(data):
        raise ValueError("An empty array has no least or greatest entry.")
    while len(data) > 1:
        half = len(data) // 2
        combined = combine(data[:half], data[half : 2 * half])
        data = np.concatenate([combined, data[-1:]]) if len(data) % 2 else combined
        rows.backend.charge(rows.backend.operation_price.of(data.size))
    return result(data[0].copy(), rows)


@_reduction(np.sum)
def total(rows: Value) -> Value:
    if not len(rows):
        zeros = np.zeros((*rows.shape[1:], 1), np.int64)
        return Value(rows.backend, rows.backend.exact(zeros) if rows.is_real else zeros, True)
    data = rows.data
    rows.backend.charge(rows.backend.operation_price.per_number * data.size)
    return result(np.add.reduce(data), rows)


@_reduction(np.median)
def median(rows: Value) -> Value:
    ordered = sort(rows.backend, rows, 0) * Fraction(1)
    return (ordered[(len(rows) - 1) // 2] + ordered[len(rows) // 2]) / 2


@_reduction(np.prod)
def product(rows: Value) -> Value:
    if not len(rows):
        return total(rows) + 1
    return _folded(rows.backend.multiply, rows) if rows.is_real else _running(ufuncs.multiply, rows * 1)[-1]


@_reduction(np.min)
def least(rows: Value) -> Value:
    return _folded(rows.backend.minimum if rows.is_real else np.minimum, rows)


@_reduction(np.max)
def greatest(rows: Value) -> Value:
    return _folded(rows.backend.maximum if rows.is_real else np.maximum, rows)


@_reduction(np.count_nonzero)
def count(rows: Value) -> Value:
    return total(conditions.truth(rows.backend, rows))


@_reduction(np.any)
def some(rows: Value) -> Value:
    return count(rows) > 0


def _every(rows: Value) -> Value:
    return count(rows) == len(rows)


@supports(np.all)
def every(backend: Backend, a: object, axis: Axis = None, *, keepdims: bool = False) -> Value:
    decide = partial(_reduced, _every, backend, lift(backend, a).__copy__(), axis, keepdims)
    return conditions.Equations(backend, a.sides, a.others, decide) if conditions.has_equations(a) else decide()


@supports(np.size)
def size(backend: Backend, a: object, axis: Axis = None) -> int:
    a = lift(backend, a)
    if axis is None or _is_whole_array(a, axis):
        return a.size
    return math.prod(a.shape[each] for each in normalize_axis_tuple(axis, a.ndim))


@_reduction(np.argmin)
def argmin(rows: Value) -> Value:
    if not len(rows):
        raise ValueError("An empty array has no least or greatest entry.")
    return result(rows.backend.argmin(rows.reals), rows)


@_reduction(np.argmax)
def argmax(rows: Value) -> Value:
    return argmin(Value(rows.backend, _negated(rows.reals), rows.is_constant))


def _negated(data: Data) -> Data:
    """−data, in which balls that were one and the same still are, so that their tie needs no assuming."""
    if data.dtype != object:
        return -data
    opposites = {id(ball): -ball for ball in data.flat}
    return np.frompyfunc(lambda ball: opposites[id(ball)], 1, 1)(data)


def _along(transform: Callable[[Value], Value], backend: Backend, a: object, axis: int | None) -> Value:
    """Apply a transformation of axis 0 to another axis, or with no axis to all the numbers in a row."""
    a = lift(backend, a)
    if _is_whole_array(a, axis):
        return transform(a.flatten())
    position = normalize_axis_index(axis or 0, a.ndim)
    transformed = transform(Value(backend, np.moveaxis(a.data, position, 0), a.is_constant))
    return Value(backend, np.moveaxis(transformed.data, 0, position), transformed.is_constant)


def _running(combine: Combine, rows: Value) -> Value:
    return stack(rows.backend, list(accumulate(rows, partial(combine, rows.backend))))


@supports(np.cumsum)
def cumsum(backend: Backend, a: object, axis: int | None = None) -> Value:
    return _along(lambda rows: result(rows.data.cumsum(0), rows), backend, a, axis)


@supports(np.cumprod)
def cumprod(backend: Backend, a: object, axis: int | None = None) -> Value:
    return _along(lambda rows: _running(ufuncs.multiply, rows * 1), backend, a, axis)


@supports(np.sort)
def sort(backend: Backend, a: object, axis: int | None = -1) -> Value:
    def of_rows(rows: Value) -> Value:
        return result(backend.sort(rows.data) if rows.is_real and rows.size else np.sort(rows.data, 0), rows)

    return _along(of_rows, backend, a, axis)


@supports(np.ndarray.sort)
def sort_in_place(backend: Backend, a: Value, axis: int = -1) -> None:
    a[...] = sort(backend, a, axis)


@supports(np.argsort)
def argsort(backend: Backend, a: object, axis: int | None = -1, kind: str | None = None) -> Value:
    """Tied numbers keep their order, which is one of the answers of every `kind`."""
    return _along(lambda rows: result(backend.argsort(rows.reals), rows), backend, a, axis)


@supports(np.diff)
def diff(
    backend: Backend, a: object, n: int = 1, axis: int = -1, prepend: object = None, append: object = None
) -> Value:
    a = lift(backend, a)
    edge = np.ones([1 if i == axis % a.ndim else length for i, length in enumerate(a.shape)], bool)
    parts = [lift(backend, part) for part in (prepend, a, append) if part is not None]
    padded = concatenate(backend, [part if part.ndim else part * edge for part in parts], axis)

    def of_rows(rows: Value) -> Value:
        for _ in range(n):
            rows = rows[1:] != rows[:-1] if rows.is_boolean else rows[1:] - rows[:-1]
        return rows

    return _along(of_rows, backend, padded, axis) if n else a


def _reduce(combine: Combine, backend: Backend, a: object, axis: Axis = 0, *, keepdims: bool = False) -> Value:
    return _reduced(lambda rows: _running(combine, rows)[-1], backend, a, axis, keepdims)


def _accumulate(combine: Combine, backend: Backend, a: object, axis: int = 0) -> Value:
    return _along(partial(_running, combine), backend, a, axis)


for _ufunc, _combine in ((np.minimum, ufuncs.minimum), (np.maximum, ufuncs.maximum), (np.logaddexp, ufuncs.logaddexp)):
    supports(_ufunc.reduce)(partial(_reduce, _combine))
    supports(_ufunc.accumulate)(partial(_accumulate, _combine))
