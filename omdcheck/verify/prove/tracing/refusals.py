"""How tracing refuses what it cannot follow. A refusal stands even if the claim catches the exception."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from copy import copy
from typing import Any, NoReturn, TypeVar

Class = TypeVar("Class", bound=type)

REFUSALS: ContextVar[list[str]] = ContextVar("refusals")
"""Of the claim that is being traced, whether or not it has caught them."""

_OPERATORS = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow", "lshift", "rshift")
_REFUSED = {
    "branches on a value. Write np.where for `if`, and & for `and` or for a chain of comparisons": ["bool"],
    "needs the length of a vector as a plain number": ["len"],
    "indexes a value": ["getitem", "setitem", "delitem"],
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
_RETURNING_THEIR_ARGUMENT = {
    "__array_function__",
    "__getitem__",
    *(f"__i{name}__" for name in (*_OPERATORS, "and", "or")),
}
"""The operators in place, indexing, which may give a view, and NumPy's functions, of which `asarray` copies nothing."""


class Untraceable(BaseException):
    """The message completes "It …". Like a cancellation, this passes through a claim's `except Exception`."""


def refuse(reason: str) -> NoReturn:
    REFUSALS.get([]).append(reason)
    raise Untraceable(reason)


def closed(cls: Class) -> Class:
    """Make a class refuse all that it does not define, and turn each error of its methods into a refusal.

    A claim can change a vector in place, so each method returns a new one, unless it is itself an operator in place.
    """
    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member) and name != "_copy":
            setattr(cls, name, refusing_errors(member, copies=name not in _RETURNING_THEIR_ARGUMENT))
    for reason, names in _REFUSED.items():
        for name in names:
            if vars(cls).get(f"__{name}__") is None:
                setattr(cls, f"__{name}__", lambda *arguments, reason=reason, **named: refuse(reason))
    cls.__getattr__ = _refuse_attribute  # type: ignore[attr-defined]
    cls.__copy__ = cls.__deepcopy__ = vars(cls).get("_copy", _itself)  # type: ignore[attr-defined]
    return cls


def _itself(self: object, memo: object = None) -> object:
    """Only a vector can change, so nothing else needs a copy."""
    return self


def refusing_errors(method: Callable[..., Any], copies: bool = False) -> Callable[..., Any]:
    @functools.wraps(method)
    def refusing(*arguments: object, **named: object) -> object:
        try:
            returned = method(*arguments, **named)
        except Exception as error:
            refuse(f"calls `{method.__name__.strip('_')}` in a way that the prover cannot follow ({error})")
        return copy(returned) if copies and hasattr(type(returned), "_copy") else returned

    return refusing


def _refuse_attribute(self: object, name: str) -> NoReturn:
    if name.startswith("__"):  # NumPy and `copy` look for optional protocols
        raise AttributeError(name)
    refuse(f"uses `{name}`, which the prover does not know")
