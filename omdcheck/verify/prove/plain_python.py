"""The part of a claim that never touches a symbol. The tracer cannot see it, so it must not lose or hide anything."""

from __future__ import annotations

import ast
import dis
import linecache
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FrameType
from typing import Any

from omdcheck.language import python, recompiling
from omdcheck.language.constants import CONSTANTS, Constants, ExactFloat, Unsupported, is_short
from omdcheck.verify.prove.algebra import CACHED
from omdcheck.verify.prove.symbolic import REFUSALS, can_catch

TYPE_QUESTIONS = frozenset(
    ["isinstance", "type", "hasattr", "callable", "__class__", "id", "is_", "is_not", "inv", "invert", "__invert__"]
)
"""They answer differently for a symbol and for a number, or for a comparison of symbols and for a bool."""
STORES = frozenset(["STORE_SUBSCR", "STORE_SLICE", "STORE_ATTR", "STORE_GLOBAL"])
ARITHMETIC = frozenset(["BINARY_OP", "UNARY_INVERT"])
CACHED_FILES = 64


class _OnlyWritten(Constants):
    """A plain float is never exact. It may equal a decimal of the source by rounding, as 1 + 1e-25 equals 1.0."""

    def exactly(self, number: object) -> Any:
        if isinstance(number, Decimal):
            raise Unsupported("Arithmetic on a Decimal is rounded.")
        is_plain_float = isinstance(number, float) and not isinstance(number, ExactFloat)
        return None if is_plain_float else super().exactly(number)


@contextmanager
def only_written_constants(function: Callable[..., Any]) -> Iterator[None]:
    """The exact floats are the literals of functions, and names such as `RATE = 0.1` at the top of the claim's file."""
    names = function.__globals__
    named = _named_literals(_source(function.__code__))
    plain = {name: names[name] for name, x in named.items() if type(names.get(name)) is float and names[name] == x}
    token = CONSTANTS.set(_OnlyWritten())
    names.update({name: python.literal(x) for name, x in plain.items()})
    try:
        yield
    finally:
        names.update(plain)
        CONSTANTS.reset(token)


@contextmanager
def reading_each_function() -> Iterator[None]:
    """Note a refusal for each function of the claim's own that runs and has a fault."""

    def on_event(frame: FrameType, event: str, argument: object) -> None:
        if event == "call" and _is_claims_own(frame) and (fault := _fault(frame.f_code)):
            REFUSALS.get().append(fault)

    earlier = sys.getprofile()
    sys.setprofile(on_event)
    try:
        yield
    finally:
        sys.setprofile(earlier)


def _is_claims_own(frame: FrameType) -> bool:
    """A claim may itself be installed like a library. Its file then has the hooks."""
    names = frame.f_globals
    return recompiling.HOOKS in names or python.is_claims_own(frame.f_code, names.get("__name__", ""))


def _fault(code: CodeType) -> str | None:
    """It completes "It …"."""
    if _asks_for_a_type(code):
        return "asks what type a value has"
    if can_catch(code):
        return "computes in a function that has `try` or `with`"
    if python.has_no_source(code) and _computes(code):
        return f"has no source for `{code.co_name}`, which would show what Python does with its constants"
    if python.runs_unread(code):
        return f"calls `{code.co_name}` in a roundabout way, so that its arithmetic is not exact"
    if literal := _literal_that_loses_digits(_source(code)):
        return f"has {literal} in its file, which Python reads as {float(literal)}. Write it with m.ratio"
    return None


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


def assigns_outside_itself(code: CodeType) -> bool:
    """Whether a function assigns to an item, an attribute, or a variable that is not its own."""
    return any(
        instruction.opname in STORES or (instruction.opname == "STORE_DEREF" and instruction.argval in code.co_freevars)
        for instruction in dis.get_instructions(code)
    )


@lru_cache(CACHED_FILES)
def _literal_that_loses_digits(source: str) -> str | None:
    """One such as 1e-400, which would pass for the short decimal that Python rounds it to."""
    lines = source.encode().splitlines()
    for node in ast.walk(_parsed(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, float) and is_short(node.value):
            written = lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()
            if Decimal(written) != Decimal(repr(node.value)):
                return written
    return None


@lru_cache(CACHED_FILES)
def _named_literals(source: str) -> dict[str, float]:
    """The names that a file assigns just once, at its top level, and to a float literal."""
    tree = _parsed(source)
    stores = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.alias)]
    assignments = Counter(stores + [node.asname or node.name for node in imports])
    last_star_import = max((node.lineno for node in imports if node.name == "*"), default=0)
    named = {}
    for statement in tree.body:
        if statement.lineno <= last_star_import:  # which may have replaced any name
            continue
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                match value:
                    case ast.Constant(float(number)):
                        named[name] = number
                    case ast.UnaryOp(ast.USub(), ast.Constant(float(number))):
                        named[name] = -number
    return {name: number for name, number in named.items() if assignments[name] == 1}


def _parsed(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # Python gave them when it first read the file.
        return ast.parse(source)


def _source(code: CodeType) -> str:
    return "".join(linecache.getlines(code.co_filename))
