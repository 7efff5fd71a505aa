"""Double and halve each constant in the judge's guarantees, one at a time: python -m tests.campaigns faults [TEXT].

Each such fault must part a guarantee from its claim, in a case of tests/judge/test_guarantees.py. The constants are
found in the source, so those of a new guarantee are included. For the references, see the campaign `planted`.
"""

import ast
import functools
import inspect
import textwrap
from contextlib import contextmanager
from dataclasses import dataclass
from types import FunctionType
from unittest import mock

import numpy as np

from omdcheck.catalog.laws import geometry, guarantees
from tests.judge.guarantee_cases import CASES

FORMULAS = [
    *(each for _, each in inspect.getmembers(guarantees, inspect.isfunction) if each.__module__ == guarantees.__name__),
    geometry.Geometry.distance_from_start,
    geometry.Geometry.against_comparators,
    geometry.PowerGeometry._scale.fget,
    *(
        method
        for each in (geometry.PowerGeometry, geometry.EuclideanGeometry)
        for method in (each.potential, each.stability)
    ),
]


@dataclass(frozen=True)
class WrongLiteral:
    """One number in a function, times a factor."""

    function: FunctionType
    index: int
    factor: float

    def __str__(self):
        number = constants(parsed(self.function))[self.index]
        line = self.function.__code__.co_firstlineno + number.lineno - 1
        place = f"{self.function.__qualname__}, line {line}, column {number.col_offset}"
        return f"{place}: {ast.unparse(number)} × {self.factor}"

    @contextmanager
    def planted(self):
        """The code is swapped in place, since the catalog holds the function itself."""
        tree = parsed(self.function)
        number = constants(tree)[self.index]
        namespace = dict(self.function.__globals__)
        exec(compile(ast.fix_missing_locations(_Scale(number, self.factor).visit(tree)), "fault", "exec"), namespace)
        right = self.function.__code__
        self.function.__code__ = namespace[self.function.__name__].__code__
        try:
            yield
        finally:
            self.function.__code__ = right


@dataclass(frozen=True)
class WrongSmoothing:
    factor: float

    def __str__(self):
        return f"SMOOTHING × {self.factor}"

    def planted(self):
        return mock.patch.object(geometry, "SMOOTHING", geometry.SMOOTHING * self.factor)


@dataclass
class _Scale(ast.NodeTransformer):
    number: ast.expr
    factor: float

    def visit(self, node):
        return ast.BinOp(node, ast.Mult(), ast.Constant(self.factor)) if node is self.number else super().visit(node)


def parsed(function):
    tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    tree.body[0].decorator_list = []
    return tree


def constants(node):
    """The numbers in a formula, and e. Zero has no double, and an index or an axis is no part of the mathematics."""
    match node:
        case ast.Constant(value=int() | float() as value):
            return [node] if value else []
        case ast.Attribute(value=ast.Name(id="math"), attr="e"):
            return [node]
        case ast.Subscript(value=value):
            return constants(value)
        case ast.keyword(arg="axis" | "keepdims"):
            return []
    return [number for child in ast.iter_child_nodes(node) for number in constants(child)]


FACTORS = (2, 0.5)
FAULTS = [
    *(
        WrongLiteral(function, index, factor)
        for function in FORMULAS
        for index in range(len(constants(parsed(function))))
        for factor in FACTORS
    ),
    *map(WrongSmoothing, FACTORS),
]


def caught_by(fault):
    """The first case that fails with the fault, or None."""
    assert cases_hold(), "A case fails with no fault."
    with fault.planted(), np.errstate(all="ignore"):
        return next((name for name, case in CASES.items() if not case.holds()), None)


@functools.cache
def cases_hold():
    return all(case.holds() for case in CASES.values())


def main(arguments):
    only = " ".join(arguments)
    found = {str(fault): caught_by(fault) for fault in FAULTS if only in str(fault)}
    for fault, case in found.items():
        print(f"{fault}: {f'caught by {case}' if case else 'NOT CAUGHT'}")
    caught = sum(case is not None for case in found.values())
    print(f"{caught} of {len(found)} wrong constants were caught.")
    return int(not found or caught < len(found))
