"""The user's own functions, which have hooks for as long as a claim runs.

Hooks go into the code of the function itself, and into all the functions of its file. So it does not matter how Python
comes to call one: as a property, from a dataclass, as an operator or as a library's callback.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache, partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from omdcheck.language import recompiling
from omdcheck.language.leftovers import SavedStore
from omdcheck.loading import is_installed

CACHE: Any = type(cache(abs))
"""The type of a function under `functools.cache` or `lru_cache`."""


@lru_cache(maxsize=4096)
def is_library(module: str) -> bool:
    """Whether the module of this name is part of Python, of omdcheck or of an installed package."""
    if module.partition(".")[0] == "omdcheck":
        return not module.startswith("omdcheck.claims.")
    spec = getattr(sys.modules.get(module), "__spec__", None)
    return spec is not None and (spec.origin in ("built-in", "frozen") or is_installed(spec.origin or ""))


def _is_own(module: str | None, home: str) -> bool:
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
        self._stores: dict[int, SavedStore] = {}
        self._misses: dict[Any, int] = {}
        """The count of each cache. It rises only by a call that no hook sees, as from a property or a library."""

    def adopt(self, function: FunctionType) -> None:
        """Hook the function of a claim. Its module counts as the user's own even where it is installed."""
        if not module_of(function).startswith("omdcheck."):
            self._homes.add(module_of(function))
        self.hook(function)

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
        # With hooks, each file comes here when it is first called. Without them, all must be found at the start.
        for part in _reached(function, through_imports=self._hooks is None):
            if type(part) is CACHE:
                self._misses.setdefault(part, part.cache_info().misses)
            elif type(part) is not FunctionType:
                self._stores[id(part)] = self._stores.get(id(part)) or SavedStore(part)
            elif part not in self._plain_code:
                self._plain_code[part] = part.__code__
                if self._hooks is not None:
                    part.__code__ = recompiling.hooked(part.__code__, self._hooks) or part.__code__

    def close(self) -> None:
        """Take the hooks out, and the numbers that the run has left behind."""
        for function, code in self._plain_code.items():
            function.__code__ = code
        for cached, misses in self._misses.items():
            if self._hooks is not None and cached.cache_info().misses != misses:
                cached.cache_clear()
        if any(store.has_new_numbers() for store in self._stores.values()):
            for store in self._stores.values():  # all of them, since one may say that another has been filled
                store.restore()


@lru_cache(maxsize=256)
def _reached(start: FunctionType | type, through_imports: bool) -> list[Any]:
    """The user's functions, caches and stores that `start` holds, or that its file has a name for."""
    home = module_of(start)
    waiting: list[Any] = [start, *_named(getattr(start, "__globals__", {}))]
    seen: dict[int, Any] = {}
    while waiting:
        thing = waiting.pop()
        if id(thing) not in seen:
            seen[id(thing)] = thing
            waiting += _parts(thing, home)
            if through_imports and type(thing) in (FunctionType, ModuleType):
                namespace = vars(thing) if type(thing) is ModuleType else thing.__globals__
                waiting += [namespace, *_named(namespace)] if _is_own(namespace.get("__name__"), home) else []
    return [thing for thing in seen.values() if _can_change(thing, home)]


def _can_change(thing: Any, home: str) -> bool:
    """Whether a run may give it hooks, or leave a number in it."""
    if issubclass(type(thing), FunctionType | type):
        return _is_own(module_of(thing), home)
    return issubclass(type(thing), dict | list | CellType) or _is_cache_of_arguments(thing, home)


def _is_cache_of_arguments(thing: Any, home: str) -> bool:
    """One that can be called with no arguments may load data, and is left as it is."""
    if type(thing) is not CACHE or type(function := thing.__wrapped__) is not FunctionType:
        return False
    return _is_own(thing.__module__, home) and function.__code__.co_argcount > len(function.__defaults__ or ())


def _named(namespace: dict[str, Any]) -> list[Any]:
    return [thing for name, thing in namespace.items() if not name.startswith("__")]


def _parts(thing: Any, home: str) -> Iterator[Any]:
    """It goes by `type`, since `isinstance` would wake a lazy object."""
    kind = type(thing)
    if kind is FunctionType:
        yield from thing.__defaults__ or ()
        if _is_own(module_of(thing), home):
            yield thing.__globals__
        if _is_own(thing.__module__, home):
            yield from thing.__closure__ or ()
    elif kind is CellType:
        with suppress(ValueError):  # an empty cell
            yield thing.cell_contents
    elif _is_cache_of_arguments(thing, home):
        yield thing.__wrapped__
    elif kind in (staticmethod, classmethod, MethodType):
        yield thing.__func__
    elif kind in (partial, cached_property):
        yield thing.func
    elif kind is property:
        yield from (thing.fget, thing.fset)
    elif issubclass(kind, type):
        yield from thing.__bases__
        members = vars(thing).items() if _is_own(thing.__module__, home) else ()
        yield from (member for name, member in members if not (name.startswith("__") and type(member) is dict))
    elif _is_own(kind.__module__, home):
        attributes = getattr(thing, "__dict__", {})
        yield from (kind, attributes, *attributes.values())
