"""Python's own numbers within a claim, kept exact.

They are still an `int` and a `float`, so any function takes them. Where a result is irrational, it becomes a `Value`.
"""

import math
import numbers
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Self

import numpy as np

from omdcheck.language.constants import RUNNING, ExactFloat, Unsupported, fraction
from omdcheck.language.floats import nearest_float

MOST_BITS = 8192
"""A longer fraction goes on as a `Value`. In a loop its length could double with every round."""


def inexact(number: object) -> Any:
    """A constant as a number of the arithmetic in which the claim is running."""
    reading = RUNNING.get()
    if reading is None:
        raise Unsupported("A constant is not an exact fraction. Write it with m.sqrt, m.log or m.exp.")
    return reading.lift(number)


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _computed(operation: Callable[[Any, Any], Any], a: object, b: object) -> Any:
    """`a op b`, exactly."""
    if not isinstance(a, numbers.Real) or not isinstance(b, numbers.Real):
        return NotImplemented
    x, y = fraction(a), fraction(b)
    if (x is None or y is None) and RUNNING.get() is None:  # one that a claim has left behind
        return operation(float(a), float(b))
    if x is None or y is None:
        return operation(inexact(a), inexact(b))
    if operation is operator.pow and (y.denominator != 1 or abs(y) * _bits(x) > MOST_BITS):
        return inexact(x) ** y
    answer = operation(x, y)
    if isinstance(answer, bool):
        return answer
    return Rational(Fraction(answer)) if _bits(answer) <= MOST_BITS else inexact(answer)


def _operator(operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda self, other: _computed(operation, self, other)


def _reflected(operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda self, other: _computed(operation, other, self)


class Rational(ExactFloat):
    """A float whose arithmetic is that of its fraction."""

    __slots__ = ()

    def __new__(cls, number: Fraction | float | str) -> Self:
        exact = number if type(number) is Fraction else Fraction(number)
        made = super().__new__(cls, nearest_float(exact))
        made.fraction = reading.held(exact) if (reading := RUNNING.get()) else exact
        return made

    __add__, __radd__ = _operator(operator.add), _reflected(operator.add)
    __sub__, __rsub__ = _operator(operator.sub), _reflected(operator.sub)
    __mul__, __rmul__ = _operator(operator.mul), _reflected(operator.mul)
    __truediv__, __rtruediv__ = _operator(operator.truediv), _reflected(operator.truediv)
    __floordiv__, __rfloordiv__ = _operator(operator.floordiv), _reflected(operator.floordiv)
    __mod__, __rmod__ = _operator(operator.mod), _reflected(operator.mod)
    __pow__, __rpow__ = _operator(operator.pow), _reflected(operator.pow)
    __lt__, __le__ = _operator(operator.lt), _operator(operator.le)
    __gt__, __ge__ = _operator(operator.gt), _operator(operator.ge)
    __eq__, __ne__ = _operator(operator.eq), _operator(operator.ne)
    __hash__ = float.__hash__

    def __neg__(self) -> "Rational":
        return Rational(-self.fraction)

    def __pos__(self) -> "Rational":
        return self

    conjugate = __pos__
    real = property(__pos__)

    def __abs__(self) -> "Rational":
        return Rational(abs(self.fraction))

    def __bool__(self) -> bool:
        return bool(self.fraction)

    def __divmod__(self, divisor: Any) -> tuple[Any, Any]:
        return self // divisor, self % divisor

    def __rdivmod__(self, dividend: Any) -> tuple[Any, Any]:
        return dividend // self, dividend % self

    def as_integer_ratio(self) -> tuple[int, int]:
        """`Fraction` reads a float, and compares itself with one, through this."""
        return self.fraction.as_integer_ratio()

    def is_integer(self) -> bool:
        return self.fraction.denominator == 1

    def __floor__(self) -> int:
        return math.floor(self.fraction)

    def __ceil__(self) -> int:
        return math.ceil(self.fraction)

    def __trunc__(self) -> int:
        return math.trunc(self.fraction)

    __int__ = __trunc__

    def __round__(self, digits: Any = None) -> Any:
        return round(self.fraction) if digits is None else Rational(round(self.fraction, digits))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: object) -> Any:
        reading = RUNNING.get()
        if reading is None:
            return NotImplemented
        return reading.call(ufunc if method == "__call__" else getattr(ufunc, method), inputs, options)


def _keeping_exact(name: str, base: type = int) -> Callable[..., Any]:
    """A method of `int` or `Fraction`. Python's own would round the number as soon as it met a float."""

    def method(self: int | Fraction, other: object) -> Any:
        if isinstance(other, float):
            return getattr(Rational(Fraction(self.numerator, self.denominator)), name)(other)
        answer = getattr(base, name)(self, other)
        return Integer(answer) if base is int and type(answer) is int else answer

    return method


class Integer(int):
    """An integer whose quotients and negative powers are exact."""

    __slots__ = ()

    __add__, __radd__ = _keeping_exact("__add__"), _keeping_exact("__radd__")
    __sub__, __rsub__ = _keeping_exact("__sub__"), _keeping_exact("__rsub__")
    __mul__, __rmul__ = _keeping_exact("__mul__"), _keeping_exact("__rmul__")
    __floordiv__, __rfloordiv__ = _keeping_exact("__floordiv__"), _keeping_exact("__rfloordiv__")
    __truediv__, __rtruediv__ = _operator(operator.truediv), _reflected(operator.truediv)

    def __pow__(self, exponent: Any) -> Any:  # type: ignore[override]
        return _power(self, exponent)

    def __rpow__(self, base: Any) -> Any:  # type: ignore[override]
        return _power(base, self)

    def __neg__(self) -> "Integer":
        return Integer(-int(self))


class Ratio(Fraction):
    """A fraction that stays exact beside a float, and under any power."""

    __slots__ = ()

    __add__, __sub__ = _keeping_exact("__add__", Fraction), _keeping_exact("__sub__", Fraction)
    __mul__, __truediv__ = _keeping_exact("__mul__", Fraction), _keeping_exact("__truediv__", Fraction)
    __floordiv__, __mod__ = _keeping_exact("__floordiv__", Fraction), _keeping_exact("__mod__", Fraction)

    def __pow__(self, exponent: Any) -> Any:
        if isinstance(exponent, int | Fraction) and exponent.denominator == 1:
            return Fraction(self) ** int(exponent)
        return _computed(operator.pow, self, exponent)


def _power(base: object, exponent: object) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and 0 <= exponent <= MOST_BITS // (base.bit_length() or 1):
        return Integer(int(base) ** int(exponent))
    return _computed(operator.pow, base, exponent)
