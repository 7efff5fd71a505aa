"""The part of a claim that never touches a symbol. The tracer cannot see it, so it must not lose or hide anything."""

from __future__ import annotations

import dis
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FrameType
from typing import Any

from omdcheck.language import python, recompiling
from omdcheck.verify.prove.rules.algebra import CACHED
from omdcheck.verify.prove.tracing import symbolic
from omdcheck.verify.prove.tracing.record import RECORD
from omdcheck.verify.prove.tracing.refusals import REFUSALS, refuse

TYPE_QUESTIONS = frozenset(
    ["isinstance", "type", "hasattr", "callable", "__class__", "id", "is_", "is_not", "inv", "invert", "__invert__"]
)
"""They answer differently for a symbol and for a number, or for a comparison of symbols and for a bool."""
ARITHMETIC = frozenset(["BINARY_OP", "UNARY_INVERT"])


@dataclass(eq=False)
class SymbolicReading(python.ExactReading):
    def lift(self, number: object) -> Any:
        return symbolic.lift(number)

    def call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if kwargs.get("keepdims"):
            refuse("makes an array of one number. Leave out keepdims")
        return symbolic.call(function, args, kwargs)

    def pi(self) -> Any:
        return symbolic.Symbolic(RECORD.get().pi)


@contextmanager
def reading(function: Callable[..., Any]) -> Iterator[None]:
    """Within this block, the user's code computes on symbols. Each function of it that has a fault is refused.

    These faults can change a claim at one point only, where the witness would not see them.
    """
    symbols = SymbolicReading()

    def on_event(frame: FrameType, event: str, argument: object) -> None:
        is_own = event == "call" and symbols.own_code.owns(frame.f_globals.get("__name__", ""))
        if is_own and (fault := _fault(frame.f_code)):
            REFUSALS.get().append(fault)

    if not hasattr(function, "__code__") or recompiling.hooked(function.__code__, python.HOOKS) is None:
        refuse("has no source that would show what Python does with its constants")
    earlier = sys.getprofile()
    with symbols.of(function):
        sys.setprofile(on_event)
        try:
            yield
        finally:
            sys.setprofile(earlier)


def _fault(code: CodeType) -> str | None:
    """It completes "It …"."""
    if _asks_for_a_type(code):
        return "asks what type a value has"
    if _can_catch(code):
        return "computes in a function that has `try` or `with`"
    with_hooks = recompiling.hooked(code, python.HOOKS)
    if with_hooks is None and _computes(code):
        return f"has no source for `{code.co_name}`, which would show what Python does with its constants"
    if with_hooks not in (None, code):
        return f"calls `{code.co_name}` in a roundabout way, so that its arithmetic is not exact"
    return None


@lru_cache(CACHED)
def _can_catch(code: CodeType) -> bool:
    return any(instruction.opname == "PUSH_EXC_INFO" for instruction in dis.get_instructions(code))


@lru_cache(CACHED)
def _asks_for_a_type(code: CodeType) -> bool:
    for earlier, instruction in pairwise(dis.get_instructions(code)):
        compares_with_none = earlier.opname == "LOAD_CONST" and earlier.argval is None
        if instruction.opname == "MATCH_CLASS" or (instruction.opname == "IS_OP" and not compares_with_none):
            return True
    return not TYPE_QUESTIONS.isdisjoint(code.co_names)


@lru_cache(CACHED)
def _computes(code: CodeType) -> bool:
    """The methods that Python writes for a dataclass have no source either, but they only store their arguments."""
    return any(instruction.opname in ARITHMETIC for instruction in dis.get_instructions(code))
