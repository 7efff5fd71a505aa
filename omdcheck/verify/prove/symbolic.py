"""The values that a claim computes with while it is traced. A vector is one coordinate that stands for all of them.

Whatever is not written out here makes the claim untraceable, even if the claim catches the exception.
"""

from __future__ import annotations

import dis
import functools
import inspect
import operator
from collections.abc import Callable
from contextvars import ContextVar
from copy import copy
from types import CodeType
from typing import Any, NoReturn, TypeVar

import numpy as np

from omdcheck.language.constants import as_written, fraction
from omdcheck.language.derived import DERIVED, entry_of
from omdcheck.verify.prove.algebra import CACHED, rational
from omdcheck.verify.prove.terms import Formula, Operation, Term, term

Class = TypeVar("Class", bound=type)

REFUSALS: ContextVar[list[str]] = ContextVar("refusals")
"""Of the claim that is being traced, whether or not it has caught them."""

_OPERATORS = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow", "lshift", "rshift")
_REFUSED = {
    "branches on a value, with `if`, `max` or the like": ["bool"],
    "takes the length of a vector": ["len"],
    "indexes a vector": ["getitem", "setitem", "delitem"],
    "loops over a vector": ["iter", "reversed", "contains"],
    "needs an argument as a plain number": ["index", "int", "float", "complex", "round", "floor", "ceil", "trunc"],
    "needs an argument as text, as a key or as a plain array": ["repr", "str", "format", "hash", "array"],
    "pickles a value": ["reduce", "reduce_ex"],
    "uses an operator that the prover does not know": [
        *(side + name for name in (*_OPERATORS, "and", "or", "xor") for side in ("", "r")),
        *("neg", "pos", "abs", "invert", "lt", "le", "gt", "ge", "eq", "ne", "call", "array_ufunc", "array_function"),
        "imatmul",
    ],
}
"""Python's special methods, by what a claim does in calling one."""
_RETURNING_THEIR_ARGUMENT = {"__array_function__", *(f"__i{name}__" for name in (*_OPERATORS, "and", "or"))}
"""The operators in place, and NumPy's functions, of which `asarray` returns what it is given."""


class Untraceable(BaseException):
    """The message completes "It …". Like a cancellation, this passes through a claim's `except Exception`."""


def refuse(reason: str) -> NoReturn:
    REFUSALS.get([]).append(reason)
    raise Untraceable(reason)


@functools.lru_cache(CACHED)
def can_catch(code: CodeType) -> bool:
    return any(instruction.opname == "PUSH_EXC_INFO" for instruction in dis.get_instructions(code))


def closed(cls: Class) -> Class:
    """Make a class refuse all that it does not define, and turn each error of its methods into a refusal.

    A claim can change a vector in place, so each method returns a new one, unless it is itself an operator in place.
    """
    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member):
            setattr(cls, name, _refusing_errors(member, copies=name not in _RETURNING_THEIR_ARGUMENT))
    for reason, names in _REFUSED.items():
        for name in names:
            if vars(cls).get(f"__{name}__") is None:
                setattr(cls, f"__{name}__", lambda *arguments, reason=reason, **named: refuse(reason))
    cls.__getattr__ = _refuse_attribute  # type: ignore[attr-defined]
    cls.__copy__ = cls.__deepcopy__ = _copied  # type: ignore[attr-defined]
    return cls


def _copied(self: Any, memo: object = None) -> Any:
    """Only a vector can change, so nothing else needs a copy. A deep one would keep its own record of the sums."""
    return type(self)(self._formula, self._summation) if isinstance(self, Symbolic | Comparison) else self


def _refusing_errors(method: Callable[..., Any], copies: bool = False) -> Callable[..., Any]:
    @functools.wraps(method)
    def refusing(*arguments: object, **named: object) -> object:
        try:
            returned = method(*arguments, **named)
        except Exception as error:
            refuse(f"calls `{method.__name__.strip('_')}` in a way that the prover cannot follow ({error})")
        return _copied(returned) if copies else returned

    return refusing


def _refuse_attribute(self: object, name: str) -> NoReturn:
    if name.startswith("__"):  # NumPy and `copy` look for optional protocols
        raise AttributeError(name)
    refuse(f"uses `{name}`, which the prover does not know")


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
            refuse("has a constant that Python may have rounded. Write it in the claim, or at the top of its file")
        return Symbolic(rational(exact))
    except TypeError:
        refuse(f"computes with a {type(x).__name__}")


def applied(operation: Operation, *operands: Symbolic | Comparison) -> tuple[Term, Summation | None]:
    """The result is a vector if any operand is."""
    summations = [operand._summation for operand in operands if operand._summation is not None]
    return term(operation, tuple(operand._formula for operand in operands)), next(iter(summations), None)


Summation = Callable[[Formula], Formula]
"""What gives the total of a summand its name."""


def _in_place(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """`a += b` and its kin. A vector changes, under each of its names. A number is replaced, as NumPy's are."""

    def method(self: Symbolic | Comparison, other: object) -> Any:
        new = operation(self, other)
        if self._summation is None:
            return new
        self._formula = new._formula
        return self

    return method


@closed
class Symbolic:
    """A number, or a vector if it has a summation."""

    __slots__ = ("_formula", "_summation")

    def __init__(self, formula: Formula, summation: Summation | None = None) -> None:
        self._formula = formula
        self._summation = summation

    @property
    def ndim(self) -> int:
        return int(self._summation is not None)

    @property
    def T(self) -> Symbolic:
        return self

    def sum(self, axis: int | None = None, *, keepdims: bool = False) -> Symbolic:
        """With `keepdims` NumPy gives a vector of one number, which broadcasts as that number does."""
        if axis not in (None, 0, -1):
            refuse("sums along an axis that a vector does not have")
        return self if self._summation is None else Symbolic(self._summation(self._formula))

    def _shift(self, axis: object) -> int:
        """What is taken from the coordinates so that their exponentials do not overflow. Symbols need nothing."""
        return 0

    copy = _copied
    mean = functools.partialmethod(np.mean)
    var = functools.partialmethod(np.var)
    std = functools.partialmethod(np.std)
    clip = functools.partialmethod(np.clip)

    def dot(self, other: object) -> Symbolic:
        if self._summation is None or lift(other)._summation is None:
            refuse("takes a dot product of something that is not a vector")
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
        return Symbolic(*applied("power", self, lift(exponent)))

    def __rpow__(self, base: object) -> Symbolic:
        return lift(base) ** self

    __iadd__, __isub__ = _in_place(operator.add), _in_place(operator.sub)
    __imul__, __itruediv__ = _in_place(operator.mul), _in_place(operator.truediv)
    __ipow__ = _in_place(operator.pow)

    def __neg__(self) -> Symbolic:
        return lift(-1) * self

    def __pos__(self) -> Symbolic:
        return self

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

    __slots__ = ("_formula", "_summation")

    def __init__(self, formula: Term, summation: Summation | None) -> None:
        self._formula = formula
        self._summation = summation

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


def minimum(a: object, b: object) -> Symbolic:
    return (lift(a) + b - abs(lift(a) - b)) / 2


def maximum(a: object, b: object) -> Symbolic:
    return (lift(a) + b + abs(lift(a) - b)) / 2


def size(x: object, axis: int | None = None) -> Symbolic:
    """The number of coordinates, as a sum of ones."""
    return Symbolic(lift(1)._formula, lift(x)._summation).sum(axis)


def _as_floats(x: object, dtype: object = float) -> Symbolic:
    if dtype not in (float, np.float64):
        refuse("turns its numbers into another type than float")
    return lift(x)


@_refusing_errors
def call(function: Any, arguments: tuple[object, ...], named: dict[str, object]) -> object:
    """A function of NumPy, SciPy or `math`."""
    entry = entry_of(function)
    if entry in _OPERATIONS and not named:
        return _OPERATIONS[entry](*map(lift, arguments))
    if entry in _FUNCTIONS:
        return _FUNCTIONS[entry](*arguments, **named)
    if entry in DERIVED:
        return DERIVED[entry](lift, *arguments, **named)
    refuse(f"uses `{getattr(function, '__name__', 'a function')}` in a way that the prover does not know")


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
    np.sum: lambda x, *axis, **options: lift(x).sum(*axis, **options),
    np.asarray: _as_floats,
    np.array: lambda x, dtype=float: copy(_as_floats(x, dtype)),
    np.copy: copy,
}
"""The other primitives. All else comes from `DERIVED`."""
