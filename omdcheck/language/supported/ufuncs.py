"""Arithmetic and the elementary functions, number by number."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from omdcheck.language.backend import Backend, Data
from omdcheck.language.constants import Unsupported, fraction
from omdcheck.language.value import Value, lift, pair, result, supports

LARGEST_INTEGER = 2**53
"""A larger result of whole numbers goes on as a real number, where NumPy's would soon wrap around."""
ELEMENTARY: list[Any] = [
    np.exp, np.expm1, np.log, np.log1p, np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arctan,
    np.sinh, np.cosh, np.tanh, np.arcsinh, np.arccosh, np.arctanh, math.gamma, math.lgamma, math.erf, math.erfc,
]  # fmt: skip
"""The functions that each backend has of its own."""


def _keeping_whole(ufunc: np.ufunc, on_reals: Callable[[Data, Data], Data], a: Value, b: Value) -> Value:
    """An operation whose result is whole, or boolean, if its operands are."""
    are_whole = not (a.is_real or b.is_real)
    if are_whole and (abs(ufunc(a.data.astype(float), b.data)) < LARGEST_INTEGER).all():
        return result(ufunc(a.data, b.data), a, b)
    return result(on_reals(a.reals, b.reals), a, b)


@supports(np.add)
def add(backend: Backend, a: object, b: object) -> Value:
    a, b = pair(backend, a, b)
    if a.is_boolean and b.is_boolean and not a.ndim and not b.ndim:
        raise Unsupported("The sum of two conditions is their `or` in NumPy, and a count in Python. Use | or sum([…]).")
    return _keeping_whole(np.add, np.add, a, b)


@supports(np.subtract)
def subtract(backend: Backend, a: object, b: object) -> Value:
    a, b = pair(backend, a, b)
    if a.is_boolean and b.is_boolean:  # NumPy refuses this, and Python counts.
        a = a * 1
    return _keeping_whole(np.subtract, np.subtract, a, b)


@supports(np.multiply)
def multiply(backend: Backend, a: object, b: object) -> Value:
    return _keeping_whole(np.multiply, backend.multiply, *pair(backend, a, b))


@supports(np.divide)
def divide(backend: Backend, a: object, b: object) -> Value:
    a, b = pair(backend, a, b)
    return result(backend.divide(a.reals, b.reals), a, b)


@supports(np.floor_divide)
def floor_divide(backend: Backend, a: object, b: object) -> Value:
    a, b = pair(backend, a, b)
    if a.is_real or b.is_real:
        return floor(backend, a / b)
    backend.path.require(b.data != 0, "it divides by zero")
    return result(a.data.astype(np.int64) // b.data, a, b)


@supports(np.remainder)
def remainder(backend: Backend, a: object, b: object) -> Value:
    return a - floor_divide(backend, a, b) * b


@supports(np.power)
def power(backend: Backend, base: object, exponent: object) -> Value:
    base = lift(backend, base)
    exact = fraction(exponent) if isinstance(exponent, int | float | Fraction) else None
    if exact is not None and exact.denominator == 1:
        return _whole_power(base * 1 if base.is_boolean else base, int(exact))
    base, exponent = pair(backend, base, exponent)
    return result(backend.power(base.reals, exponent.reals), base, exponent)


def _whole_power(base: Value, n: int) -> Value:
    """By repeated squaring, which needs no positive base."""
    if n < 0:
        return 1 / _whole_power(base, -n)
    if n < 2:
        return +base if n else base * 0 + 1
    half = _whole_power(base, n // 2) if n > 3 else base
    return half * half * base if n % 2 else half * half


@supports(np.minimum)
def minimum(backend: Backend, a: object, b: object) -> Value:
    return _keeping_whole(np.minimum, backend.minimum, *pair(backend, a, b))


@supports(np.maximum)
def maximum(backend: Backend, a: object, b: object) -> Value:
    return _keeping_whole(np.maximum, backend.maximum, *pair(backend, a, b))


@supports(np.positive)
def positive(backend: Backend, a: object) -> Value:
    return lift(backend, a).__copy__()


@supports(np.negative)
def negative(backend: Backend, a: object) -> Value:
    a = lift(backend, a)
    return Value(backend, -(a * 1).data if a.is_boolean else -a.data, a.is_constant)


@supports(np.absolute)
def absolute(backend: Backend, a: object) -> Value:
    a = lift(backend, a)
    return Value(backend, abs(a.data), a.is_constant)


@supports(np.floor)
def floor(backend: Backend, a: object) -> Value:
    a = lift(backend, a)
    return Value(backend, backend.floor(a.data), a.is_constant) if a.is_real else +a


def elementary(name: str, backend: Backend, a: object) -> Value:
    a = lift(backend, a)
    return result(backend.elementary(name, a.reals), a)


@supports(np.logaddexp)
def logaddexp(backend: Backend, a: object, b: object) -> Value:
    larger, smaller = maximum(backend, a, b), minimum(backend, a, b)
    return larger + np.log1p(np.exp(smaller - larger))


@supports(np.reciprocal)
def reciprocal(backend: Backend, a: object) -> Value:
    a = lift(backend, a)
    if not a.is_real:
        raise Unsupported("NumPy's reciprocal of an integer is an integer. Write 1 / x.")
    return 1 / a


for _function in ELEMENTARY:
    supports(_function)(partial(elementary, _function.__name__))
