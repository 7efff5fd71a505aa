"""The plain Python in a claim, made exact: its literals, its arithmetic, `math`, and NumPy on constants.

A recompiled function calls `literal`, `refused_literal`, `operand`, `dividing`, `inverting`, `as_written`, `callee`
and `handling` where `recompiling.py` has put them. Where no claim is running, they change nothing.
"""

import math
import numbers
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, partial, reduce, wraps
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType
from typing import Any, cast

import numpy as np

from omdcheck.language import supported  # noqa: F401 - it fills the table
from omdcheck.language.backend import Backend
from omdcheck.language.constants import RUNNING, RunningNumbers, Unsupported, as_written, decimal, is_short
from omdcheck.language.named_floats import NamedFloats
from omdcheck.language.own_code import CACHE, OwnCode
from omdcheck.language.rationals import Integer, Ratio, Rational, inexact
from omdcheck.language.value import METHODS, Value, apply, in_float64, is_floating, lift
from omdcheck.mp.balls import ONE_THREAD

HOOKS = sys.modules[__name__]
NUMERICAL_LIBRARIES = ("math", "numpy", "scipy", "statistics")
"""Their functions compute in float64, so their results are rounded."""
FRACTION_PRICE = 12
"""Of one exact operation on Python's own numbers, in the units of `Backend.cost`."""
LEFT_ALONE = (math.floor, math.ceil, math.trunc)
"""These ask their arguments to do the work, and so are exact already."""


@dataclass(eq=False)
class ExactReading(RunningNumbers):
    """What the search and the prover share of one run. Each adds its own numbers."""

    own_code: OwnCode = field(init=False, default_factory=lambda: OwnCode(HOOKS))
    caches: dict[Any, Any] = field(init=False, default_factory=dict)
    """A cache for this run alone, in place of each of the user's."""
    _named: NamedFloats = field(init=False, default_factory=lambda: NamedFloats(HOOKS))

    def as_written(self, number: float) -> Any:
        if number is math.e or number is np.e:
            return np.exp(self.lift(1))
        if number is math.pi or number is np.pi:
            return self.pi()
        return self._named.exactly(number, self.own_code.namespaces.values())

    @contextmanager
    def of(self, function: Callable[..., Any]) -> Iterator[None]:
        """Within this block, the function and the rest of the user's code compute with these numbers."""
        with ONE_THREAD:
            token = RUNNING.set(self)
            try:
                exactly(function)
                yield
            finally:
                RUNNING.reset(token)
                self.own_code.close()


@dataclass(eq=False)
class ValueReading(ExactReading):
    backend: Backend

    def lift(self, number: object) -> Value:
        return lift(self.backend, number)

    def call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        returned = apply(self.backend, function, args, kwargs)
        # Indices, counts and masks that depend on no argument stay plain, for any function to take.
        is_plain = isinstance(returned, Value) and returned.is_constant and not returned.is_real
        return returned.plain() if is_plain else returned

    def as_written(self, number: float) -> Any:
        return number if self.backend.rounds_fractions else super().as_written(number)

    def held(self, exact: Fraction) -> Fraction:
        self.backend.cost += FRACTION_PRICE
        return Fraction(float(exact)) if self.backend.rounds_fractions else exact

    def pi(self) -> Any:
        return 4 * np.arctan(self.lift(1))

    @contextmanager
    def of(self, function: Callable[..., Any]) -> Iterator[None]:
        try:
            with super().of(function):
                yield
        finally:
            self.backend.has_ended = True


def running() -> ExactReading | None:
    return cast(ExactReading | None, RUNNING.get())


def exactly(function: Any) -> Any:
    """A claim's function, a lemma's or a formula, which has hooks from now to the end of the run."""
    if (reading := running()) and isinstance(function, FunctionType):
        reading.own_code.adopt(function)
    return callee(function)


def _hook(hook: Callable[[Any], Any]) -> Callable[[Any], Any]:
    @wraps(hook)
    def while_running(x: Any) -> Any:
        return x if RUNNING.get() is None else hook(x)

    return while_running


@_hook
def literal(number: float) -> float:
    """A long literal, such as 0.6931471805599453, was pasted from a rounded result, and stays a plain float."""
    return Rational(decimal(number)) if is_short(number) else number


def refused_literal(written: str) -> float:
    if RUNNING.get() is None:
        return float(written)
    raise Unsupported(f"Python reads {written} as {float(written)}. Write it with m.ratio, from two integers.")


def operand(x: Any) -> Any:
    """An operand of + − × and the like."""
    if type(x) in (Value, Rational, int) or RUNNING.get() is None:
        return x
    if isinstance(x, Fraction):
        return Ratio(x)
    x = as_written(x)
    return inexact(x) if is_floating(x) and not isinstance(x, Rational) else x


@_hook
def dividing(x: Any) -> Any:
    """An operand of / or **, which turn integers into floats."""
    if isinstance(x, int | np.integer):
        return Integer(x)
    return inexact(x) if isinstance(x, np.ndarray) and x.dtype.kind in "biu" else operand(x)


@_hook
def inverting(x: Any) -> Any:
    """The operand of ~. A comparison of integer arguments is a plain bool, and both ~True and ~False are true."""
    if isinstance(x, bool):
        raise Unsupported("On a plain bool, such as a comparison of integers, ~ does not negate. Write `not` for it.")
    return x


@_hook
def handling(_: None) -> None:
    """At the start of an `except`. A refusal is no error of the claim's, so the claim may not go on another way."""
    if isinstance(error := sys.exception(), Unsupported):
        raise error


def callee(function: Any) -> Any:
    """What a claim calls in place of a function."""
    reading = running()
    if reading is None:
        return function
    if isinstance(function, BuiltinFunctionType | type) and function in BUILT_INS:
        return BUILT_INS[function]
    if type(function) is CACHE:
        return _cached_for_one_run(reading, function)
    if type(function) is MethodType and type(function.__func__) is CACHE:
        return MethodType(callee(function.__func__), function.__self__)
    if type(function) is partial:
        return partial(callee(function.func), *function.args, **function.keywords)
    if isinstance(function, MethodDescriptorType) and function.__objclass__ is np.ndarray:
        return lambda array, *args, **kwargs: callee(getattr(array, function.__name__))(*args, **kwargs)
    library = "numpy" if isinstance(function, np.ufunc) else getattr(function, "__module__", None) or ""
    if library.partition(".")[0] in NUMERICAL_LIBRARIES and function not in LEFT_ALONE:
        return partial(_call_library, reading, function)
    if isinstance(getattr(function, "__self__", None), np.ndarray | np.random.Generator):
        return partial(_call_method, reading, function)
    code = function.__func__ if isinstance(function, MethodType) else function
    reading.own_code.hook(code if isinstance(code, FunctionType | type) else type(code))
    return function


def _cached_for_one_run(reading: ExactReading, cached: Any) -> Callable[..., Any]:
    """The user's cache must get no number of ours. A call with no arguments loads data, and is left to that cache."""
    if not reading.own_code.owns(cached.__module__):
        return cached
    if cached not in reading.caches:
        reading.caches[cached] = cache(callee(cached.__wrapped__))

    def call(*args: object, **kwargs: object) -> Any:
        if not (args or kwargs):
            return Context().run(cached)
        is_key = not any(hasattr(type(each), "ndim") for each in (*args, *kwargs.values()))  # unlike our numbers
        return (reading.caches[cached] if is_key else reading.caches[cached].__wrapped__)(*args, **kwargs)

    return call


def _call_library(reading: ExactReading, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return reading.call(function, tuple(list(arg) if isinstance(arg, Iterator) else arg for arg in args), kwargs)


def _call_method(reading: ExactReading, method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A method of a plain array, such as one of integers, or of a random generator."""
    if not isinstance(reading, ValueReading):
        return reading.call(method, args, kwargs)
    owner = method.__self__
    computes_floats = method.__name__ in (METHODS if is_floating(owner) else ("dot", "mean", "std", "var"))
    if isinstance(owner, np.ndarray) and (computes_floats or method.__name__ == "astype"):
        return getattr(reading.lift(owner), method.__name__)(*args, **kwargs)
    return in_float64(reading.backend, method, args, kwargs)


def _like_numpys(x: Any) -> Any:
    """Something of the type that plain Python and NumPy would have in its place."""
    if isinstance(x, Value):
        return np.zeros(x.shape, x.dtype)[()]
    return int(x) if isinstance(x, Integer) else float(x) if isinstance(x, Rational) else x


def _float(x: Any = 0) -> Any:
    if isinstance(x, Value):
        return x.item() * Fraction(1)
    if isinstance(x, int):
        return Rational(Fraction(x))
    is_symbol = not isinstance(x, np.generic | np.ndarray) and getattr(x, "ndim", None) == 0
    return x if isinstance(x, Rational) or is_symbol else float(x)


def _pow(base: Any, exponent: Any, modulus: int | None = None) -> Any:
    return dividing(base) ** dividing(exponent) if modulus is None else pow(int(base), int(exponent), modulus)


def _extreme(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """Python's `min` and `max`. On scalars they need no `if`, at which a batch would part and a proof would stop."""
    if len(args) == 1 and not options and _is_symbolic_vector(args[0]):
        return getattr(args[0], function.__name__)()
    items = list(args[0]) if len(args) == 1 and isinstance(args[0], Iterable) else list(args)
    are_scalars = all(isinstance(item, numbers.Real) or getattr(item, "ndim", None) == 0 for item in items)
    are_known = all(isinstance(item, numbers.Real) or (isinstance(item, Value) and item.is_constant) for item in items)
    if options or are_known or not are_scalars:
        return function(items, **options)
    return reduce(callee(np.minimum if function is min else np.maximum), items)


def _sum(terms: Any, start: Any = 0) -> Any:
    return start + terms.sum(axis=0) if _is_symbolic_vector(terms) else sum(map(operand, terms), start)


def _is_symbolic_vector(x: object) -> bool:
    """An array of the prover has a symbol for its length, so Python cannot count its items or loop over them."""
    return hasattr(type(x), "_axes") and bool(x._axes)  # type: ignore[attr-defined]


BUILT_INS: dict[Any, Callable[..., Any]] = {
    len: lambda x: x.shape[0] if _is_symbolic_vector(x) else len(x),
    abs: lambda x: abs(as_written(x)),
    float: _float,
    pow: _pow,
    min: partial(_extreme, min),
    max: partial(_extreme, max),
    sum: _sum,
    math.prod: lambda factors, start=1: math.prod(map(operand, factors), start=start),
    map: lambda function, *iterables: map(callee(function), *iterables),
    type: lambda x, *rest: type(x, *rest) if rest else type(_like_numpys(x)),
    isinstance: lambda x, types: isinstance(x, types) or isinstance(_like_numpys(x), types),
    hasattr: lambda x, name: hasattr(_like_numpys(x), name),
}
"""What a claim calls in place of these functions of Python."""
