"""The user's own functions, which have hooks for as long as a claim runs.

Hooks go into the code of the function itself, and into all the functions of its file. So it does not matter how Python
comes to call one: as a property, from a dataclass, as an operator or as a library's callback.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from omdcheck.language import recompiling
from omdcheck.loading import is_installed


@lru_cache(maxsize=4096)
def is_library(module: str) -> bool:
    """Whether the module of this name is part of Python, of omdcheck or of an installed package."""
    if module.partition(".")[0] == "omdcheck":
        return not module.startswith("omdcheck.claims.")
    spec = getattr(sys.modules.get(module), "__spec__", None)
    return spec is not None and (spec.origin in ("built-in", "frozen") or is_installed(spec.origin or ""))


def _is_own(module: str | None, home: str | None) -> bool:
    return module == home or not is_library(module or "")


def module_of(code: FunctionType | type) -> str:
    """The module in which it was written, which for a decorator's wrapper is not its `__module__`."""
    return code.__module__ if isinstance(code, type) else code.__globals__.get("__name__", "")


class OwnCode:
    """What one run has changed in the user's modules. With no `hooks`, it changes no function."""

    def __init__(self, hooks: ModuleType | None) -> None:
        self._hooks = hooks
        self._homes: set[str] = set()
        self.namespaces: dict[int, dict[str, Any]] = {}
        """The globals of each file that has hooks, by their identity."""
        self._plain_code: dict[FunctionType, CodeType] = {}
        self._lengths: dict[int, tuple[dict[Any, Any], int]] = {}
        """Each dictionary that could be a cache, with the length that it had."""

    def adopt(self, module: str) -> None:
        """The module of a claim counts as the user's own even where it is installed."""
        if not module.startswith("omdcheck."):
            self._homes.add(module)

    def owns(self, module: str) -> bool:
        return module in self._homes or not is_library(module)

    def hook(self, function: FunctionType | type) -> None:
        """If it is the user's own, give hooks to a function or a class, and to all else in its file."""
        if not self.owns(module_of(function)):
            return
        if isinstance(function, FunctionType):
            is_new_file = id(function.__globals__) not in self.namespaces
            self.namespaces[id(function.__globals__)] = function.__globals__
            if not is_new_file and (function in self._plain_code or recompiling.has_hooks(function.__code__)):
                return
        for part in _reached(function):
            if isinstance(part, dict):
                self._lengths.setdefault(id(part), (part, len(part)))
            elif part not in self._plain_code:
                self._plain_code[part] = part.__code__
                if self._hooks is not None:
                    part.__code__ = recompiling.hooked(part.__code__, self._hooks) or part.__code__

    def close(self) -> None:
        """Take the hooks out, and drop the numbers that the run has cached. They mean nothing to another run."""
        for function, code in self._plain_code.items():
            function.__code__ = code
        for cache, length in self._lengths.values():
            for key in list(cache)[length:] if len(cache) > length else ():
                if isinstance(cache[key], float | tuple | list) or hasattr(type(cache[key]), "ndim"):
                    del cache[key]


@lru_cache(maxsize=256)
def _reached(start: FunctionType | type) -> list[FunctionType | dict[Any, Any]]:
    """The user's functions and dictionaries that `start` holds, or that its file has a name for."""
    home = module_of(start)
    waiting = [start, *_named(getattr(start, "__globals__", {}))]
    seen: dict[int, Any] = {}
    while waiting:
        thing = waiting.pop()
        if id(thing) not in seen:
            seen[id(thing)] = thing
            waiting += _parts(thing, home)
    functions = [thing for thing in seen.values() if type(thing) is FunctionType]
    dictionaries = [thing for thing in seen.values() if issubclass(type(thing), dict)]
    return [*(each for each in functions if _is_own(module_of(each), home)), *dictionaries]


def _named(namespace: dict[str, Any]) -> list[Any]:
    return [thing for name, thing in namespace.items() if not name.startswith("__")]


def _parts(thing: Any, home: str | None) -> Iterator[Any]:
    """It goes by `type`, since `isinstance` would wake a lazy object."""
    kind = type(thing)
    if kind is FunctionType:
        yield from thing.__defaults__ or ()
        for cell in thing.__closure__ or () if _is_own(thing.__module__, home) else ():
            with suppress(ValueError):  # an empty cell
                yield cell.cell_contents
    elif kind in (staticmethod, classmethod, MethodType):
        yield thing.__func__
    elif kind in (partial, cached_property):
        yield thing.func
    elif kind is property:
        yield from (thing.fget, thing.fset)
    elif issubclass(kind, type):
        for cls in thing.__mro__:
            members = vars(cls).items() if _is_own(cls.__module__, home) else ()
            yield from (member for name, member in members if not (name.startswith("__") and type(member) is dict))
    elif _is_own(kind.__module__, home):
        attributes = getattr(thing, "__dict__", {})
        yield from (kind, attributes, *attributes.values())
