"""The values that a claim computes with while it is traced. A vector is one coordinate that stands for all of them.

Whatever is not written out here makes the claim untraceable, even if the claim catches the exception.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
import sympy

from omdcheck.language.constants import as_written, fraction
from omdcheck.language.derived import ALWAYS_ARRAYS, DERIVED, entry_of
from omdcheck.verify.prove.rules.algebra import Expr, rational
from omdcheck.verify.prove.rules.terms import Formula, Operation, Term, term
from omdcheck.verify.prove.tracing import arms, rounds
from omdcheck.verify.prove.tracing.record import RECORD
from omdcheck.verify.prove.tracing.refusals import closed, refuse, refusing_errors

Axes = tuple[str, ...]
"""The sizes along which an array runs: none, ("d",), ("T",) or ("T", "d")."""
FLOAT_ZERO = Term("multiply", (sympy.S.Zero, sympy.S.One))
"""The 0.0 of `np.zeros`, as opposed to the integer 0."""


def lift(x: object) -> Symbolic:
    """The one place where a Python number becomes a constant of a proof."""
    x = as_written(x)
    if isinstance(x, Symbolic):
        return x
    if isinstance(x, np.ndarray) and x.ndim == 0:
        x = x[()]
    if isinstance(x, list | tuple | np.ndarray):
        refuse("uses a vector of a fixed length")
    if isinstance(x, Comparison | bool | np.bool_):  # To NumPy, True + True is True.
        refuse("computes with a comparison or a boolean")
    if isinstance(x, str):
        refuse("computes with a string")
    try:
        if (exact := fraction(x)) is None:
            refuse(f"has a constant that Python may have rounded, {x!r}. Write it in the claim, or use a Fraction")
        return Symbolic(rational(exact))
    except TypeError:
        refuse(f"computes with a {type(x).__name__}")


def vector(x: object) -> Symbolic:
    if lift(x)._axes != (RECORD.get().axis,):
        refuse("gives something else where a vector is expected")
    return lift(x)


def scalar(x: object) -> Symbolic:
    if lift(x)._axes:
        refuse("gives a vector where a number is expected")
    return lift(x)


def as_vector(formula: Formula) -> Symbolic:
    return Symbolic(formula, (RECORD.get().axis,))


def applied(operation: Operation, *operands: Symbolic | Comparison) -> tuple[Term, Axes]:
    """The operands broadcast, as in NumPy."""
    axes = max((operand._axes for operand in operands), key=len)
    if any(operand._axes != axes[len(axes) - len(operand._axes) :] for operand in operands):
        refuse("matches rounds with coordinates")
    if axes and any(map(_is_one_coordinate, operands)):
        refuse("has a regularizer whose formulas use a whole vector")
    return term(operation, tuple(operand._formula for operand in operands)), axes


def _is_one_coordinate(x: Symbolic | Comparison) -> bool:
    """As a regularizer's formula gets it. Its formula would be matched with the same coordinate of a vector."""
    return not x._axes and not x._formula.free_symbols.isdisjoint(RECORD.get().coordinates)


def _require_own_numbers(x: Symbolic | Comparison) -> None:
    if isinstance(x, Symbolic) and x._may_be_shared:
        refuse("changes in place what may share its numbers with another array. Write a = a + b, or take a .copy()")


def _is_of_floats(formula: Formula) -> bool:
    """Whether NumPy surely holds this array as floats. One of integers would cut off what is assigned to it."""
    if not isinstance(formula, Term):
        return not formula.free_symbols.isdisjoint(RECORD.get().coordinates)
    operands = formula.operands[1:] if formula.operation == "where" else formula.operands
    return formula is FLOAT_ZERO or any(map(_is_of_floats, operands))


def _in_place(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """`a += b` and its kin. A vector changes, under each of its names. A number is replaced, as NumPy's are."""

    def method(self: Symbolic | Comparison, other: object) -> Any:
        new = operation(self, other)
        _require_own_numbers(self)
        if not self._axes:
            return new
        if new._axes != self._axes:
            refuse("changes the shape of an array in place")
        self._formula = new._formula
        return self

    return method


@closed
class Symbolic:
    """A number or an array. The formula is that of one entry, which stands for all of them."""

    __slots__ = ("_axes", "_formula", "_may_be_shared")

    def __init__(self, formula: Formula, axes: Axes = (), may_be_shared: bool = False) -> None:
        self._may_be_shared = may_be_shared
        self._formula = formula
        self._axes = axes

    def _copy(self, memo: object = None) -> Symbolic:
        return Symbolic(self._formula, self._axes)

    @property
    def ndim(self) -> int:
        return len(self._axes)

    @property
    def shape(self) -> tuple[Symbolic, ...]:
        return tuple(Symbolic(RECORD.get().sizes[axis]) for axis in self._axes)

    @property
    def size(self) -> Symbolic:
        return functools.reduce(operator.mul, self.shape, lift(1))

    @property
    def T(self) -> Symbolic:
        if self.ndim > 1:
            refuse("transposes a sequence")
        return self

    def sum(self, axis: int | None = None) -> Symbolic:
        record = RECORD.get()
        if not self._axes:
            return self
        if self._axes == (record.axis,) and axis in (None, 0, -1):
            return Symbolic(arms.total(record, self._formula))
        if axis not in (None, 0, -self.ndim):
            refuse("sums each round of a sequence by itself. Do that in the step of m.run")
        over_rounds = Symbolic(rounds.total(record, self._formula, is_vector=self.ndim > 1), self._axes[1:])
        return over_rounds.sum() if axis is None else over_rounds

    def argmin(self) -> Arm:
        return Arm(arms.least_arm(RECORD.get(), vector(self)._formula))

    def argmax(self) -> Arm:
        return (-self).argmin()

    def min(self, axis: int | None = None) -> Symbolic:
        return self[self.argmin()] if self._axes else self

    def max(self, axis: int | None = None) -> Symbolic:
        return self[self.argmax()] if self._axes else self

    def __getitem__(self, index: object) -> Symbolic:
        """A coordinate at an arm, or within the step of a run, row t − 1 of a series or a sequence."""
        record = RECORD.get()
        if isinstance(index, Arm):
            return Symbolic(arms.at_arm(record, index._hit, vector(self)._formula))
        if self._axes[:1] != ("T",) or not isinstance(index, Symbolic) or index._axes:
            refuse("indexes a vector with something other than an arm")
        return Symbolic(rounds.row(record, self._formula, index._formula), self._axes[1:], self.ndim > 1)

    def __setitem__(self, index: object, value: object) -> None:
        if not isinstance(index, Arm):
            refuse("indexes a vector with something other than an arm")
        if not _is_of_floats(self._formula):
            refuse("assigns to an array that may hold integers. Start from np.zeros(d) or 0 * x")
        _require_own_numbers(self)
        hit = as_vector(index._hit)
        self._formula = (hit * scalar(value) + (1 - hit) * vector(self))._formula

    def _shift(self, axis: object) -> int:
        """What is taken from the coordinates so that their exponentials do not overflow. Symbols need nothing."""
        return 0

    copy = _copy

    def mean(self, axis: int | None = None) -> Any:
        return call(np.mean, (self, axis), {})

    def var(self, axis: int | None = None) -> Any:
        return call(np.var, (self, axis), {})

    def std(self, axis: int | None = None) -> Any:
        return call(np.std, (self, axis), {})

    def clip(self, *ends: Any, **named: Any) -> Any:
        return call(np.clip, (self, *ends), named)

    def dot(self, other: object) -> Symbolic:
        if self.ndim != 1 or lift(other)._axes != self._axes:
            refuse("takes a dot product of something other than two vectors")
        return (self * other).sum()

    __matmul__ = __rmatmul__ = dot

    def __add__(self, other: object) -> Symbolic:
        return Symbolic(*applied("add", self, lift(other)))

    def __radd__(self, other: object) -> Symbolic:
        return lift(other) + self

    def __sub__(self, other: object) -> Symbolic:
        return self + -lift(other)

    def __rsub__(self, other: object) -> Symbolic:
        return lift(other) - self

    def __mul__(self, other: object) -> Symbolic:
        return Symbolic(*applied("multiply", self, lift(other)))

    def __rmul__(self, other: object) -> Symbolic:
        return lift(other) * self

    def __truediv__(self, other: object) -> Symbolic:
        return self * lift(other) ** -1

    def __rtruediv__(self, other: object) -> Symbolic:
        return lift(other) / self

    def __pow__(self, exponent: object) -> Symbolic:
        match self._formula, lift(exponent)._formula, lift(exponent)._axes:
            case Term("power", (squares, sympy.S.Half)), 2, () if RECORD.get().signs_of(squares).low >= 0:
                return Symbolic(squares, self._axes)  # The square of a norm needs no root.
        return Symbolic(*applied("power", self, lift(exponent)))

    def __rpow__(self, base: object) -> Symbolic:
        return lift(base) ** self

    __iadd__, __isub__ = _in_place(operator.add), _in_place(operator.sub)
    __imul__, __itruediv__ = _in_place(operator.mul), _in_place(operator.truediv)
    __ipow__ = _in_place(operator.pow)

    def __neg__(self) -> Symbolic:
        return lift(-1) * self

    def __pos__(self) -> Symbolic:
        return self._copy()

    def __abs__(self) -> Symbolic:
        return Symbolic(*applied("abs", self))

    def __ge__(self, other: object) -> Comparison:
        return Comparison(*applied("nonnegative", self - other))

    def __le__(self, other: object) -> Comparison:
        return lift(other) >= self

    def __gt__(self, other: object) -> Comparison:
        return ~(self <= other)

    def __lt__(self, other: object) -> Comparison:
        return ~(self >= other)

    def __eq__(self, other: object) -> Comparison:  # type: ignore[override]
        return (self >= other) & (self <= other)

    def __ne__(self, other: object) -> Comparison:  # type: ignore[override]
        return ~(self == other)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **named: object) -> object:
        if method != "__call__":
            refuse(f"uses np.{ufunc.__name__}.{method}, which the prover does not know")
        return call(ufunc, inputs, named)

    def __array_function__(self, function: Any, types: object, arguments: Any, named: dict[str, object]) -> object:
        return call(function, arguments, named)


@closed
class Comparison:
    """A condition, for `m.assume` and `where`."""

    __slots__ = ("_axes", "_formula")

    def __init__(self, formula: Term, axes: Axes) -> None:
        self._formula = formula
        self._axes = axes

    def _copy(self, memo: object = None) -> Comparison:
        return Comparison(self._formula, self._axes)

    def __and__(self, other: object) -> Comparison:
        return Comparison(*applied("and", self, as_comparison(other)))

    def __or__(self, other: object) -> Comparison:
        return ~(~self & ~as_comparison(other))

    def __invert__(self) -> Comparison:
        return Comparison(*applied("not", self))

    __rand__ = __and__
    __ror__ = __or__
    __iand__, __ior__ = _in_place(operator.and_), _in_place(operator.or_)
    __array_function__ = Symbolic.__array_function__


@closed
class Arm:
    """An arm, which serves only as an index."""

    __slots__ = ("_hit",)

    def __init__(self, hit: Expr) -> None:
        self._hit = hit


def as_comparison(condition: object) -> Comparison:
    if isinstance(condition, bool | np.bool_):
        return lift(int(condition)) > 0
    if not isinstance(condition, Comparison):
        refuse("uses a condition that is not a comparison")
    return condition


def where(condition: object, a: object, b: object) -> Symbolic:
    return Symbolic(*applied("where", as_comparison(condition), lift(a), lift(b)))


def exp(x: object) -> Symbolic:
    return Symbolic(*applied("exp", lift(x)))


def log(x: object) -> Symbolic:
    return Symbolic(*applied("log", lift(x)))


def sqrt(x: object) -> Symbolic:
    return np.sqrt(lift(x))


def is_infinity(x: object, sign: int) -> bool:
    return isinstance(x, float) and math.isinf(x) and math.copysign(1, x) == sign


def minimum(a: object, b: object) -> Symbolic:
    if is_infinity(b, 1):
        return +lift(a)
    return (lift(a) + b - abs(lift(a) - b)) / 2


def maximum(a: object, b: object) -> Symbolic:
    if is_infinity(b, -1):
        return +lift(a)
    return (lift(a) + b + abs(lift(a) - b)) / 2


def size(x: object, axis: int | None = None) -> Symbolic:
    return lift(x).size if axis is None else lift(x).shape[axis]


def filled(shape: object, value: object, dtype: object = float) -> Symbolic:
    """A vector with this value at each coordinate. Its length must be the claim's d."""
    record = RECORD.get()
    [length] = shape if isinstance(shape, tuple) else [shape]
    if record.axis not in record.sizes or record.key(scalar(length)._formula) != record.key(record.sizes[record.axis]):
        refuse("uses a vector of a fixed length")
    applied("add", as_vector(rational(0)), scalar(value))
    return as_vector(_as_floats(value, dtype)._formula)


def _reduced(reduction: Callable[..., Symbolic], x: object, axis: int | None, keepdims: bool) -> Symbolic:
    """The derived functions ask for a vector of one number, which broadcasts as that number does."""
    if keepdims and lift(x).ndim > 1:
        refuse("keeps the axes of a sequence")
    return reduction(lift(x), axis)


def _as_floats(x: object, dtype: object = float) -> Symbolic:
    if dtype not in (float, np.float64):
        refuse("turns its numbers into another type than float")
    return lift(x)


def _as_array(x: object, dtype: object = None) -> Symbolic:
    """NumPy gives back the same array, unless it must turn integers into floats."""
    array = _as_floats(x, dtype or float)
    array._may_be_shared |= bool(dtype and array._axes) and not _is_of_floats(array._formula)
    return array


@refusing_errors
def call(function: Any, arguments: tuple[object, ...], named: dict[str, object]) -> object:
    """A function of NumPy, SciPy or `math`."""
    entry = entry_of(function)
    if entry in _OPERATIONS and not named:
        return _OPERATIONS[entry](*map(lift, arguments))
    if entry in _FUNCTIONS:
        made = _FUNCTIONS[entry](*arguments, **named)
    elif entry in DERIVED:
        made = DERIVED[entry](lift, *arguments, **named)
    else:
        refuse(f"uses `{getattr(function, '__name__', 'a function')}` in a way that the prover does not know")
    is_number = isinstance(made, Symbolic) and not made._axes
    return Symbolic(lift(made)._formula, may_be_shared=entry in ALWAYS_ARRAYS) if is_number else made


_OPERATIONS: dict[object, Callable[..., object]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.power: operator.pow,
    np.negative: operator.neg,
    np.positive: operator.pos,
    np.absolute: abs,
    np.matmul: operator.matmul,
    np.greater_equal: operator.ge,
    np.greater: operator.gt,
    np.less_equal: operator.le,
    np.less: operator.lt,
    np.equal: operator.eq,
    np.not_equal: operator.ne,
}
"""NumPy's names for the operators."""
_FUNCTIONS: dict[object, Callable[..., object]] = {
    np.exp: exp,
    np.log: log,
    np.minimum: minimum,
    np.maximum: maximum,
    np.where: where,
    np.size: size,
    np.sum: lambda x, axis=None, keepdims=False: _reduced(Symbolic.sum, x, axis, keepdims),
    np.min: lambda x, axis=None, keepdims=False: _reduced(Symbolic.min, x, axis, keepdims),
    np.max: lambda x, axis=None, keepdims=False: _reduced(Symbolic.max, x, axis, keepdims),
    np.argmin: lambda x: lift(x).argmin(),
    np.argmax: lambda x: lift(x).argmax(),
    np.zeros: lambda shape, dtype=float: filled(shape, Symbolic(FLOAT_ZERO), dtype),
    np.ones: lambda shape, dtype=float: filled(shape, Symbolic(FLOAT_ZERO) + 1, dtype),
    np.full: lambda shape, value: filled(shape, Symbolic(FLOAT_ZERO) + value if isinstance(value, float) else value),
    np.zeros_like: lambda x: 0 * vector(x),
    np.ones_like: lambda x: 0 * vector(x) + 1,
    np.asarray: _as_array,
    np.array: lambda x, dtype=float: copy(_as_floats(x, dtype)),
    np.copy: copy,
}
"""The other primitives. All else comes from `DERIVED`."""
