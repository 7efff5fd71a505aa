"""The plain Python in a claim, made exact: its literals, its arithmetic, `math`, and NumPy on constants.

A recompiled function calls `literal`, `refused_literal`, `operand`, `dividing`, `inverting`, `callee` and `handling`
where `recompiling.py` has put them.
"""

import math
import numbers
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache, partial, reduce
from types import BuiltinFunctionType, CodeType, FunctionType, MethodDescriptorType, MethodType
from typing import Any, NoReturn

import numpy as np

from omdcheck.language import recompiling, supported  # noqa: F401 - `supported` fills the table
from omdcheck.language.backend import RUNNING
from omdcheck.language.constants import CONSTANTS, Constants, Unsupported, decimal, is_short
from omdcheck.language.rationals import FOREIGN, Foreign, Integer, Ratio, Rational, inexact
from omdcheck.language.value import (
    METHODS,
    Value,
    apply,
    in_float64,
    is_floating,
    lift,
)

NUMERICAL_LIBRARIES = ("math", "numpy", "scipy", "statistics")
"""Their functions compute in float64, so their results are rounded."""
LEFT_ALONE = (math.floor, math.ceil, math.trunc, math.prod)
"""These ask their arguments to do the work, and so are exact already."""


def exactly(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function with hooks, where its source can be had."""
    if isinstance(function, MethodType):
        return MethodType(exactly(function.__func__), function.__self__)
    if not isinstance(function, FunctionType) or (code := _hooked(function.__code__)) is None:
        return function
    function.__globals__[recompiling.HOOKS] = sys.modules[__name__]
    made = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
    made.__kwdefaults__ = function.__kwdefaults__
    return made


def runs_unread(code: CodeType) -> bool:
    """Whether this code lacks hooks that it needs. A function that a library calls back is not compiled again."""
    return _hooked(code) not in (None, code)


def has_no_source(code: CodeType) -> bool:
    return recompiling.HOOKS not in code.co_names and _hooked(code) is None


def _hooked(code: CodeType) -> CodeType | None:
    return None if recompiling.HOOKS in code.co_names else _recompiled(code, id(code))


@lru_cache(maxsize=4096)
def _recompiled(code: CodeType, identity: int) -> CodeType | None:
    """The identity is part of the key, since `1 - 1e-25` and `1 + 1e-25` compile to code that compares as equal."""
    return recompiling.hooked(code)


def literals_of(function: Callable[..., Any]) -> frozenset[float]:
    return _literals(function.__code__, id(function.__code__)) if hasattr(function, "__code__") else frozenset()


@lru_cache(maxsize=4096)
def _literals(code: CodeType, identity: int) -> frozenset[float]:
    return recompiling.literals(code)


@contextmanager
def with_exact_fractions(function: Callable[..., Any], foreign: Foreign) -> Iterator[Callable[..., Any]]:
    """The function, to be called with a caller's own numbers. Any constant that is no fraction is left to `foreign`."""
    token = CONSTANTS.set(Constants(literals_of(function)))
    foreign_token = FOREIGN.set(foreign)
    try:
        yield exactly(function)
    finally:
        FOREIGN.reset(foreign_token)
        CONSTANTS.reset(token)


@lru_cache(maxsize=4096)
def literal(number: float) -> float:
    """A long literal, such as 0.6931471805599453, was pasted from a rounded result, and stays a plain float."""
    return Rational(decimal(number)) if is_short(number) else number


def refused_literal(written: str) -> NoReturn:
    raise Unsupported(f"Python reads {written} as {float(written)}. Write it with m.ratio, from two integers.")


def operand(x: Any) -> Any:
    """An operand of + − × and the like."""
    if isinstance(x, Fraction):
        return Ratio(x)
    if isinstance(x, Value | Rational) or not is_floating(x):
        return x
    exact = CONSTANTS.get(Constants()).exactly(x) if isinstance(x, float) else None
    return inexact(x) if exact is None else Rational(exact)


def dividing(x: Any) -> Any:
    """An operand of / or **, which turn integers into floats."""
    if isinstance(x, int | np.integer):
        return Integer(x)
    return inexact(x) if isinstance(x, np.ndarray) and x.dtype.kind in "biu" else operand(x)


def inverting(x: Any) -> Any:
    """The operand of ~. A comparison of integer arguments is a plain bool, and both ~True and ~False are true."""
    if isinstance(x, bool):
        raise Unsupported("On a plain bool, such as a comparison of integers, ~ does not negate. Write `not` for it.")
    return x


def callee(function: Any) -> Any:
    """What a claim calls in place of a function."""
    if _is_part_of_the_claim(function):
        return exactly(function)
    if isinstance(function, BuiltinFunctionType | type) and function in BUILT_INS:
        return BUILT_INS[function]
    if type(function) is type and _is_part_of_the_claim(function.__init__):  # type: ignore[misc]
        return partial(_construct, function)
    if callable(function) and _is_part_of_the_claim(type(function).__call__):
        return exactly(function.__call__)
    if type(function) is partial and not _is_part_of_the_claim(function.func):
        return partial(callee(function.func), *function.args, **function.keywords)
    if isinstance(function, MethodDescriptorType) and function.__objclass__ is np.ndarray:
        return lambda array, *args, **kwargs: callee(getattr(array, function.__name__))(*args, **kwargs)
    library = "numpy" if isinstance(function, np.ufunc) else getattr(function, "__module__", None) or ""
    if library.partition(".")[0] in NUMERICAL_LIBRARIES and function not in LEFT_ALONE:
        return partial(_call_library, function)
    if isinstance(getattr(function, "__self__", None), np.ndarray | np.random.Generator):
        return partial(_call_method, function)
    return function


def _is_part_of_the_claim(function: object) -> bool:
    if not isinstance(function, FunctionType | MethodType) or not hasattr(function, "__code__"):
        return False
    return is_claims_own(function.__code__, function.__module__ or "")


def is_claims_own(code: CodeType, module: str) -> bool:
    """Whether this code belongs to a claim or its helpers, and not to a library."""
    if module.startswith("omdcheck."):
        return module.startswith("omdcheck.claims.")
    return not _is_installed(code.co_filename)


@lru_cache(maxsize=1024)
def _is_installed(filename: str) -> bool:
    return "site-packages" in filename or filename.startswith((sysconfig.get_path("stdlib"), "<frozen"))


def handling(_: None) -> None:
    """At the start of an `except`. A refusal is no error of the claim's, so the claim may not go on another way."""
    if isinstance(error := sys.exception(), Unsupported):
        raise error


def _construct(cls: Any, *args: Any, **kwargs: Any) -> Any:
    made = cls.__new__(cls, *args, **kwargs)
    if isinstance(made, cls):
        exactly(cls.__init__)(made, *args, **kwargs)
    return made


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
    return x if isinstance(x, Rational) else float(x)


def _pow(base: Any, exponent: Any, modulus: int | None = None) -> Any:
    return dividing(base) ** dividing(exponent) if modulus is None else pow(int(base), int(exponent), modulus)


def _extreme(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """Python's `min` and `max`. On scalars they need no `if`, at which a batch would part and a proof would stop."""
    items = list(args[0]) if len(args) == 1 and isinstance(args[0], Iterable) else list(args)
    are_scalars = all(isinstance(item, numbers.Real) or getattr(item, "ndim", None) == 0 for item in items)
    are_known = all(isinstance(item, numbers.Real) or (isinstance(item, Value) and item.is_constant) for item in items)
    if options or are_known or not are_scalars:
        return function(items, **options)
    return reduce(partial(_call_library, np.minimum if function is min else np.maximum), items)


BUILT_INS: dict[Any, Callable[..., Any]] = {
    float: _float,
    pow: _pow,
    min: partial(_extreme, min),
    max: partial(_extreme, max),
    map: lambda function, *iterables: map(callee(function), *iterables),
    type: lambda x, *rest: type(x, *rest) if rest else type(_like_numpys(x)),
    isinstance: lambda x, types: isinstance(x, types) or isinstance(_like_numpys(x), types),
    hasattr: lambda x, name: hasattr(_like_numpys(x), name),
}
"""What a claim calls in place of these functions of Python."""


def _call_library(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    backend, foreign = RUNNING.get(), FOREIGN.get()
    if backend is None and foreign is not None:
        return foreign.call(function, args, kwargs)
    if backend is None:
        return _unless_rounded(function(*args, **kwargs))
    args = tuple(list(arg) if isinstance(arg, Iterator) else arg for arg in args)
    returned = apply(backend, function, args, kwargs)
    # Indices, counts and masks that depend on no argument stay plain, for any function to take.
    is_plain = isinstance(returned, Value) and returned.is_constant and not returned.is_real
    return returned.plain() if is_plain else returned


def _call_method(method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """A method of a plain array, such as one of integers, or of a random generator."""
    backend, foreign = RUNNING.get(), FOREIGN.get()
    if backend is None:
        takes_only_integers = all(isinstance(arg, int | np.integer) for arg in (*args, *kwargs.values()))
        if foreign is None or takes_only_integers:
            return _unless_rounded(method(*args, **kwargs))
        return foreign.call(method, args, kwargs)  # NumPy would round an exact constant to its float.
    owner = method.__self__  # type: ignore[attr-defined]
    computes_floats = method.__name__ in (METHODS if is_floating(owner) else ("dot", "mean", "std", "var"))
    if isinstance(owner, np.ndarray) and (computes_floats or method.__name__ == "astype"):
        return getattr(lift(backend, owner), method.__name__)(*args, **kwargs)
    return in_float64(backend, method, args, kwargs)


def _unless_rounded(returned: Any) -> Any:
    return inexact(returned) if is_floating(returned) else returned
