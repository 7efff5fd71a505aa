"""The functions that a claim gives to `m`, such as the step of a run. The tracer calls each on one symbolic input.

That call stands for all the real ones only if the function changes nothing outside itself. It cannot branch on a
symbol, so if this call changes nothing that the function can reach, then no call does.
"""

from __future__ import annotations

import dis
import numbers
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import (
    BuiltinFunctionType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np
import sympy

from omdcheck.f64.regularizers import Regularizer
from omdcheck.language import python
from omdcheck.language.own_code import module_of
from omdcheck.language.recompiling import nested_code
from omdcheck.verify.prove.tracing.record import RECORD
from omdcheck.verify.prove.tracing.refusals import refuse
from omdcheck.verify.prove.tracing.symbolic import Comparison, Symbolic

_UNCHANGING = (type(None), numbers.Number, str, bytes, range, np.generic, np.ufunc, np.dtype)
_WITHOUT_STATE = (
    *("builtins", "collections", "copy", "dataclasses", "fractions", "functools", "itertools", "math", "operator"),
    *("statistics", "types", "typing", "numpy", "scipy", "omdcheck"),
)
"""The libraries that a function may use. Others, such as `random` and `time`, can answer differently at each call."""
_OUR_PACKAGES = ("omdcheck.verify.", "omdcheck.language.")


def call_back(name: str, function: Callable[..., Any], *arguments: object) -> Any:
    record = RECORD.get()
    before = _reached_from(name, function)
    record.callbacks += 1
    returned = python.callee(function)(*arguments)
    record.callbacks -= 1
    after = _reached_from(name, function)
    if len(before) != len(after) or not all(map(_is_same, before, after)):
        refuse(f"has a `{name}` that changes something outside itself. Keep all that changes in the state")
    return returned


def _is_same(a: object, b: object) -> bool:
    return a is b or (isinstance(a, bytes) and isinstance(b, bytes) and a == b)


def _reached_from(name: str, function: object) -> list[object]:
    """All that a function can reach. Of a module or a class, that is the attributes which some reached code names."""
    names: set[str] = set()
    while True:
        reached, seen, names_before = [function], set(), len(names)
        for thing in reached:
            if id(thing) not in seen:
                seen.add(id(thing))
                parts = _parts(thing, names)
                if parts is None:
                    what = getattr(thing, "__name__", type(thing).__name__)
                    refuse(f"has a `{name}` that uses `{what}`, which may answer differently at each call")
                reached += parts
        if len(names) == names_before:
            return reached


def _parts(thing: Any, names: set[str]) -> list[Any] | None:
    """What a change to this object would replace. None if that cannot be seen, as in an iterator."""
    if isinstance(thing, Symbolic | Comparison):
        return [thing._formula]
    if (library := _library_of(thing)) is not None:
        return [] if _is_without_state(library) else None
    if isinstance(thing, _UNCHANGING) or type(thing).__module__.startswith(_OUR_PACKAGES):
        return []
    match thing:
        case np.ndarray():
            return list(thing.flat) if thing.dtype == object else [thing.tobytes()]
        case dict():
            return [*thing, *thing.values()]
        case list() | tuple() | set() | frozenset():
            return list(thing)
        case FunctionType():
            return _used_by(thing, names)
        case MethodType() | BuiltinFunctionType():
            return [thing.__self__, getattr(thing, "__func__", None)]
        case partial():
            return [thing.func, *thing.args, *thing.keywords.values()]
        case property():
            return [thing.fget, thing.fset]
        case sympy.Basic() | MemberDescriptorType():
            return []
        case ModuleType():
            return [value for name, value in vars(thing).items() if name in names]
        case type():
            named = [value for name, value in vars(thing).items() if name in names or isinstance(value, FunctionType)]
            return [*thing.__bases__, *named]
    if hasattr(thing, "__wrapped__"):  # a cache, or a static method
        return [thing.__wrapped__]
    if not (_is_users(type(thing).__module__) or isinstance(thing, SimpleNamespace | Regularizer)):
        return None
    slots = [getattr(thing, name, None) for cls in type(thing).__mro__ for name in vars(cls).get("__slots__", ())]
    return [type(thing), *slots, *getattr(thing, "__dict__", {}).values()]


def _is_without_state(module: str) -> bool:
    return module.partition(".")[0].lstrip("_") in _WITHOUT_STATE


def _library_of(thing: Any) -> str | None:
    """The name of its module, if it is a library, or a library's function or class."""
    if isinstance(thing, FunctionType | type):
        module = module_of(thing)
    elif isinstance(thing, ModuleType):
        module = thing.__name__
    else:
        return None
    return None if _is_users(module) else module


def _used_by(function: FunctionType, names: set[str]) -> list[Any]:
    own = sorted({name for code in nested_code(function.__code__) for name in code.co_names if name.isidentifier()})
    names.update(own)
    for code in nested_code(function.__code__):
        for instruction in dis.get_instructions(code):
            if instruction.opname == "IMPORT_NAME" and not _is_without_state(instruction.argval):
                refuse(f"imports `{instruction.argval}` within `{function.__name__}`. Import it at the top of the file")
    named = [function.__globals__[name] for name in own if name in function.__globals__]
    held = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The enclosing function has not assigned it yet.
            held.append(cell.cell_contents)
    return [*held, function.__defaults__, function.__kwdefaults__, vars(function), *named]


def _is_users(module: str) -> bool:
    reading = python.running()
    return reading is not None and reading.own_code.owns(module)
