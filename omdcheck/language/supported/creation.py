"""New arrays. Those of floats are `Value`s from the start, so that a claim can assign its own numbers to them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from omdcheck.language.backend import Backend, Data
from omdcheck.language.constants import Unsupported
from omdcheck.language.value import Value, as_plain, lift, supports


def _as_type(a: Value, dtype: Any) -> Value:
    """A copy, of the type that NumPy calls `dtype`."""
    if dtype is None or np.dtype(dtype) == object:
        return a.__copy__()
    if np.dtype(dtype) == np.float64:
        return Value(a.backend, a.reals.copy(), a.is_constant)
    if np.dtype(dtype) == bool:
        return (a != 0).__copy__()
    if np.dtype(dtype) == np.int64 and not a.is_real:
        return a * 1
    raise Unsupported(f"A claim cannot turn these numbers into {np.dtype(dtype)}. Keep float, and use np.floor to cut.")


@supports(np.array, np.copy, np.ndarray.astype)
def array(backend: Backend, a: object, dtype: Any = None) -> Value:
    return _as_type(lift(backend, a), dtype)


@supports(np.asarray)
def asarray(backend: Backend, a: object, dtype: Any = None) -> Value:
    a = lift(backend, a)
    return a if dtype is None or (np.dtype(dtype) == np.float64 and a.is_real) else _as_type(a, dtype)


@supports(np.float64)
def float64(backend: Backend, a: object) -> Value:
    return _as_type(lift(backend, a), float)


def _of_whole_numbers(function: Callable[..., Data], backend: Backend, *args: object, **kwargs: object) -> Value:
    shape = as_plain(args[0]) if args else ()
    is_square = function in (np.eye, np.identity, np.tri) and len(args) == 1 and "M" not in kwargs
    backend.make_room(int(np.prod(shape)) ** (2 if is_square else 1))
    made = function(*as_plain(args), **as_plain(kwargs))
    return _as_type(lift(backend, made.astype(np.int64)), made.dtype)


for _function in (np.zeros, np.ones, np.eye, np.identity, np.tri):
    supports(_function)(partial(_of_whole_numbers, _function))
supports(np.empty)(partial(_of_whole_numbers, np.zeros))


@supports(np.full)
def full(backend: Backend, shape: object, fill_value: object, dtype: Any = None) -> Value:
    filler = lift(backend, fill_value)
    data = np.broadcast_to(filler.data, (*np.empty(as_plain(shape), bool).shape, filler.data.shape[-1]))
    backend.make_room(data.size)
    return _as_type(Value(backend, data, filler.is_constant), dtype)


@supports(np.full_like)
def full_like(backend: Backend, a: object, fill_value: object, dtype: Any = None) -> Value:
    a = lift(backend, a)
    return full(backend, a.shape, fill_value, dtype or a.dtype)


@supports(np.zeros_like, np.empty_like)
def zeros_like(backend: Backend, a: object, dtype: Any = None) -> Value:
    return full_like(backend, a, 0, dtype)


@supports(np.ones_like)
def ones_like(backend: Backend, a: object, dtype: Any = None) -> Value:
    return full_like(backend, a, 1, dtype)


@supports(np.arange)
def arange(backend: Backend, *ends: object, dtype: Any = None) -> Value:
    start = ends[0] if len(ends) > 1 else 0
    step = ends[2] if len(ends) > 2 else 1
    count = len(np.arange(*as_plain(ends)))
    numbers = lift(backend, np.arange(count)) * step + start
    return _as_type(numbers, dtype or (float if lift(backend, ends).is_real else None))


@supports(np.linspace)
def linspace(backend: Backend, start: object, stop: object, num: int = 50) -> Value:
    start, stop = lift(backend, start), lift(backend, stop)
    if start.ndim or stop.ndim:
        raise Unsupported("A claim can use linspace between two numbers only. Use a loop.")
    return start + (stop - start) * np.arange(num) / max(num - 1, 1)
