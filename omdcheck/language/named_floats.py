"""Floats that Python computed on import, such as `REST = 1 - BETA`, read again from the formulas that made them.

Such a float is known by its identity, so it stays exact wherever it is imported or passed. Only arithmetic and the
elementary functions are evaluated again, so nothing with a side effect is. Any other float is one that we did not see.
"""

import ast
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import resolve_name
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from omdcheck.language import recompiling
from omdcheck.language.constants import ExactFloat, Unsupported
from omdcheck.language.own_code import is_library

Namespace = dict[str, Any]

FOLDED = (ast.Constant, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop)
"""What the compiler works out by itself. Equal results in one file become one and the same float."""
PURE = (*FOLDED, ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Load)


@dataclass(frozen=True, eq=False)
class Assignment:
    place: str
    """An expression for the float that it made, such as `RATE`, `Config.beta` or `step.__defaults__[0]`."""
    formula: ast.expr
    source: str

    @cached_property
    def is_pure(self) -> bool:
        """A bare name makes no float. It only passes one on."""
        computes = isinstance(self.formula, (*FOLDED, ast.Call))
        return computes and all(isinstance(node, PURE) for node in ast.walk(self.formula))

    def made(self, number: float, namespace: Namespace, hooks: ModuleType) -> bool:
        """Whether the formula is certainly what this float stands for."""
        calls = [node.func for node in ast.walk(self.formula) if isinstance(node, ast.Call)]
        with suppress(ArithmeticError, AttributeError, LookupError, NameError, TypeError, ValueError):
            if all(isinstance(call, ast.Name | ast.Attribute) and _is_elementary(call, namespace) for call in calls):
                is_shared = _is_folded(self.formula) and number in _with_several_meanings(self.source, hooks)
                return not is_shared and _evaluated(_plain(self.formula), namespace) == number
        return False

    def exactly(self, namespace: Namespace, hooks: ModuleType) -> Any:
        return _evaluated(recompiling.hooked_expression(self.formula, self.source, hooks), namespace)


class NamedFloats:
    """Those of some files, and of the user's files that they import, for one run."""

    def __init__(self, hooks: ModuleType) -> None:
        self._hooks = hooks
        self._read: set[int] = set()
        self._assignments: dict[int, tuple[float, Assignment, Namespace]] = {}
        self._numbers: dict[int, Any] = {}

    def exactly(self, number: float, namespaces: Iterable[Namespace]) -> Any:
        """The number as its formula gives it in the running arithmetic, or the float itself if it has none."""
        for namespace in list(namespaces):
            self._read_file(namespace)
        if id(number) in self._assignments and id(number) not in self._numbers:
            self._numbers[id(number)] = number  # A formula such as `RATE = float(RATE)` must not lead to itself.
            _, assignment, namespace = self._assignments[id(number)]
            if assignment.made(number, namespace, self._hooks):
                self._numbers[id(number)] = assignment.exactly(namespace, self._hooks)
        return self._numbers.get(id(number), number)

    def _read_file(self, namespace: Namespace) -> None:
        if id(namespace) in self._read:
            return
        self._read.add(id(namespace))
        cells = namespace.get("_ih")  # IPython's history
        sources = tuple(cells) if isinstance(cells, list) else (recompiling.source(namespace.get("__file__") or ""),)
        for module in _imported(sources, namespace):
            self._read_file(vars(module))
        for assignment in _assignments(sources):
            with suppress(AttributeError, LookupError, NameError, TypeError):
                if isinstance(number := _evaluated(_plain(assignment.place), namespace), float):
                    self._assignments.setdefault(id(number), (number, assignment, namespace))


def _evaluated(code: CodeType, namespace: Namespace) -> Any:
    return eval(code, {"__name__": __name__}, namespace)


@lru_cache(maxsize=4096)
def _plain(expression: str | ast.expr) -> CodeType:
    return compile(expression if isinstance(expression, str) else ast.Expression(expression), "<constant>", "eval")


def _is_elementary(name: ast.expr, namespace: Namespace) -> bool:
    if any(isinstance(node, ast.Call) for node in ast.walk(name)):
        return False
    function = _evaluated(_plain(name), namespace)
    is_from_math = getattr(function, "__self__", None) is math
    return is_from_math or isinstance(function, np.ufunc) or function in (abs, float, int, len, max, min, pow)


def _is_folded(formula: ast.AST) -> bool:
    return all(isinstance(node, FOLDED) for node in ast.walk(formula))


@lru_cache(maxsize=256)
def _with_several_meanings(source: str, hooks: ModuleType) -> set[float]:
    """The floats that a file writes in ways that differ, as it does 1.0 if it also has `1 + 1e-25`."""
    meanings = defaultdict(set)
    for node in ast.walk(recompiling.parsed(source)):
        if isinstance(node, ast.Constant | ast.BinOp | ast.UnaryOp) and _is_folded(node):
            with suppress(ArithmeticError, TypeError, ValueError):
                if isinstance(number := _evaluated(_plain(node), {}), float):
                    meanings[number].add(_meaning(Assignment("", node, source), hooks))
    return {number for number, found in meanings.items() if len(found) > 1}


def _meaning(folded: Assignment, hooks: ModuleType) -> object:
    """Its fraction, or else its text."""
    with suppress(Unsupported):
        if isinstance(number := folded.exactly({}, hooks), ExactFloat):
            return number.fraction
    return ast.get_source_segment(folded.source, folded.formula)


def _imported(sources: tuple[str, ...], namespace: Namespace) -> Iterator[ModuleType]:
    names = [thing.__name__ for thing in namespace.values() if type(thing) is ModuleType]
    for name in _imported_from(sources):
        with suppress(ImportError):
            names.append(resolve_name(name, namespace.get("__package__")))
    return (sys.modules[name] for name in names if name in sys.modules and not is_library(name))


@lru_cache(maxsize=256)
def _imported_from(sources: tuple[str, ...]) -> list[str]:
    nodes = (node for source in sources for node in ast.walk(recompiling.parsed(source)))
    return ["." * node.level + (node.module or "") for node in nodes if isinstance(node, ast.ImportFrom)]


@lru_cache(maxsize=256)
def _assignments(sources: tuple[str, ...]) -> list[Assignment]:
    """Those at the top level that were the last to bind their names."""
    found: dict[str, Assignment] = {}
    rebound = set()
    for source in sources:
        tree = recompiling.parsed(source)
        rebound |= {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
        for statement in tree.body:
            bound = _bound_by(statement)
            found = {place: each for place, each in found.items() if bound.isdisjoint(["*", _name_in(place)])}
            found |= {place: Assignment(place, formula, source) for place, formula in _assigned_by(statement)}
    return [each for place, each in found.items() if each.is_pure and _name_in(place) not in rebound]


def _name_in(place: str) -> str:
    return place.partition(".")[0].partition("[")[0]


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    nodes = list(ast.walk(statement))
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return stored | {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}


def _assigned_by(statement: ast.stmt) -> Iterator[tuple[str, ast.expr]]:
    """Each place that the statement fills, with its formula."""
    match statement:
        case ast.Assign([ast.Name(name), *_], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
            yield from _items(name, value)
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            for target, value in zip(targets, values):
                yield from _items(target.id, value) if isinstance(target, ast.Name) else ()
        case ast.FunctionDef(name, arguments):
            yield from _items(f"{name}.__defaults__", ast.Tuple(arguments.defaults))
            for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults):
                yield from _items(f"{name}.__kwdefaults__[{argument.arg!r}]", default) if default else ()
        case ast.ClassDef(name, body=body):
            yield from ((f"{name}.{place}", formula) for each in body for place, formula in _assigned_by(each))


def _items(place: str, formula: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    match formula:
        case ast.Tuple(items) | ast.List(items):
            for i, item in enumerate(items):
                yield from _items(f"{place}[{i}]", item)
        case ast.Dict(keys, items):
            for key, item in zip(keys, items):
                yield from _items(f"{place}[{key.value!r}]", item) if isinstance(key, ast.Constant) else ()
        case ast.Call(keywords=[_, *_] as keywords):  # such as `Config(beta=0.9)`
            for keyword in keywords:
                yield from _items(f"{place}.{keyword.arg}", keyword.value) if keyword.arg else ()
        case _:
            yield place, formula
