"""The values that a claim computes with while it is traced. A vector is one coordinate that stands for all of them.

Whatever is not written out here makes the claim untraceable, even if the claim catches the exception.
"""

from __future__ import annotations

import dis
import functools
import inspect
import math
import operator
from collections.abc import Callable
from contextvars import ContextVar
from types import CodeType
from typing import Any, NoReturn, TypeVar

import numpy as np

from omdcheck.language.constants import fraction
from omdcheck.language.python import SAME_AS_NUMPY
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
    ],
}
"""Python's special methods, by what a claim does in calling one."""


class Untraceable(BaseException):
    """The message completes "It …". Like a cancellation, this passes through a claim's `except Exception`."""


def refuse(reason: str) -> NoReturn:
    REFUSALS.get([]).append(reason)
    raise Untraceable(reason)


def _refuse_if_caught() -> None:
    """On real numbers, a call may raise at some points. A claim that can catch that may go on to state anything."""
    frame = inspect.currentframe()
    while frame is not None and (module := frame.f_globals.get("__name__", "")) != "omdcheck.verify.prove.trace":
        if not module.startswith(("omdcheck.verify.prove.", "omdcheck.language.")) and can_catch(frame.f_code):
            refuse("computes in a function that has `try` or `with`")
        frame = frame.f_back


@functools.lru_cache(CACHED)
def can_catch(code: CodeType) -> bool:
    return any(instruction.opname == "PUSH_EXC_INFO" for instruction in dis.get_instructions(code))


def closed(cls: Class) -> Class:
    """Make a class refuse all that it does not define, and turn each error of its methods into a refusal."""
    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member):
            setattr(cls, name, _refusing_errors(member))
    for reason, names in _REFUSED.items():
        for name in names:
            if vars(cls).get(f"__{name}__") is None:
                setattr(cls, f"__{name}__", lambda *arguments, reason=reason, **named: refuse(reason))
    cls.__getattr__ = _refuse_attribute  # type: ignore[attr-defined]
    cls.__copy__ = cls.__deepcopy__ = _itself  # type: ignore[attr-defined]
    return cls


def _itself(self: object, memo: object = None) -> object:
    """A claim cannot change these values, so it needs no copy. A real copy would keep its own record of the sums."""
    return self


def _refusing_errors(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def refusing(*arguments: object, **named: object) -> object:
        _refuse_if_caught()
        try:
            return method(*arguments, **named)
        except Exception as error:
            refuse(f"calls `{method.__name__.strip('_')}` in a way that the prover cannot follow ({error})")

    return refusing


def _refuse_attribute(self: object, name: str) -> NoReturn:
    if name.startswith("__"):  # NumPy and `copy` look for optional protocols
        raise AttributeError(name)
    refuse(f"uses `{name}`, which the prover does not know")


def lift(x: object) -> Symbolic:
    """The one place where a Python number becomes a constant of a proof."""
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
        return Symbolic(rational(fraction(x)))
    except TypeError:
        if isinstance(x, float):
            refuse("has a constant that Python may have rounded. Write it in the claim, with m.sqrt, m.log or m.exp")
        refuse(f"computes with a {type(x).__name__}")


def applied(operation: Operation, *operands: Symbolic | Comparison) -> tuple[Term, Summation | None]:
    """The result is a vector if any operand is."""
    summations = [operand._summation for operand in operands if operand._summation is not None]
    return term(operation, tuple(operand._formula for operand in operands)), next(iter(summations), None)


Summation = Callable[[Formula], Formula]
"""What gives the total of a summand its name."""


@closed
class Symbolic:
    """A number, or a vector if it has a summation."""

    __slots__ = ("_formula", "_summation")

    def __init__(self, formula: Formula, summation: Summation | None = None) -> None:
        self._formula = formula
        self._summation = summation

    def sum(self) -> Symbolic:
        return self if self._summation is None else Symbolic(self._summation(self._formula))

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
    return lift(x) ** (lift(1) / 2)


def minimum(a: object, b: object) -> Symbolic:
    return (lift(a) + b - abs(lift(a) - b)) / 2


def maximum(a: object, b: object) -> Symbolic:
    return (lift(a) + b + abs(lift(a) - b)) / 2


@_refusing_errors
def call(function: Any, arguments: tuple[object, ...], named: dict[str, object]) -> object:
    """A function of NumPy or of `math`."""
    name = getattr(function, "__name__", "a function")
    if getattr(math, name, None) is function:
        function = SAME_AS_NUMPY.get(name, function)
    if function not in _FUNCTIONS or named:
        refuse(f"uses `{name}` in a way that the prover does not know")
    if function is np.where:
        return where(*arguments)
    return _FUNCTIONS[function](*map(lift, arguments))


_FUNCTIONS: dict[object, Callable[..., object]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.power: operator.pow,
    np.float_power: operator.pow,
    np.negative: operator.neg,
    np.positive: operator.pos,
    np.absolute: abs,
    np.fabs: abs,
    np.matmul: operator.matmul,
    np.greater_equal: operator.ge,
    np.greater: operator.gt,
    np.less_equal: operator.le,
    np.less: operator.lt,
    np.equal: operator.eq,
    np.not_equal: operator.ne,
    np.minimum: minimum,
    np.maximum: maximum,
    np.exp: exp,
    np.log: log,
    np.sqrt: sqrt,
    np.square: lambda x: x**2,
    np.expm1: lambda x: exp(x) - 1,
    np.exp2: lambda x: 2**x,
    np.log1p: lambda x: log(1 + x),
    np.log2: lambda x: log(x) / log(2),
    np.log10: lambda x: log(x) / log(10),
    np.logaddexp: lambda x, y: log(exp(x) + exp(y)),
    np.cosh: lambda x: (exp(x) + exp(-x)) / 2,
    np.sinh: lambda x: (exp(x) - exp(-x)) / 2,
    np.tanh: lambda x: (exp(2 * x) - 1) / (exp(2 * x) + 1),
    math.log: lambda x, base=None: log(x) if base is None else log(x) / log(base),
    np.sum: Symbolic.sum,
    np.dot: Symbolic.dot,
    np.where: where,
    np.clip: lambda x, low, high: minimum(maximum(x, low), high),
}
