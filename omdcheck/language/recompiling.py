"""A function compiled again from its source, so that its arithmetic and its calls pass through hooks.

Python works out `1 + 1e-25` and `1 - 0.5**60` as 1.0 before a claim sees them, and no reading can undo that. So, as
pytest does with `assert`, the source is rewritten. `python.py` has the hooks.
"""

import __future__

import ast
import linecache
import warnings
from collections.abc import Iterator
from copy import deepcopy
from decimal import Decimal, InvalidOperation
from functools import lru_cache, reduce
from operator import or_
from types import CodeType, ModuleType

from omdcheck.language.constants import is_short

HOOKS = "@omdcheck"
"""The constant that stands for the module of hooks until the code is compiled. The user's module gets no new name."""
FUTURE_FLAGS = reduce(or_, (getattr(__future__, name).compiler_flag for name in __future__.all_feature_names))
ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.MatMult)
ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
INEXACT_ON_INTEGERS = (ast.Div, ast.Pow)


class _Hooking(ast.NodeTransformer):
    """`0.5 * f(t) / T` becomes `dividing(operand(literal(0.5)) * operand(callee(f)(t))) / dividing(T)`."""

    def __init__(self, source: str) -> None:
        self._lines = source.encode().splitlines()

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if not isinstance(node.value, float):
            return node
        written = self._lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()
        if is_short(node.value) and _is_beyond_float64(written):
            return _hooked("refused_literal", ast.copy_location(ast.Constant(written), node))
        return _hooked("literal", node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        node.left = _as_operand(node.left, node.op)
        node.right = _as_operand(node.right, node.op)
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.Invert):
            node.operand = _hooked("inverting", node.operand)
        elif not isinstance(node.op, ast.Not):
            node.operand = _hooked("as_written", node.operand)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if all(isinstance(operation, ORDERS) for operation in node.ops):
            node.left, *node.comparators = (_hooked("as_written", side) for side in (node.left, *node.comparators))
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        """Before `rate /= t` comes `rate = as_written(rate)`, since the name may hold a constant of a module."""
        self.generic_visit(node)
        node.value = _as_operand(node.value, node.op)
        if not isinstance(node.target, ast.Name):
            return [node]
        written = _hooked("as_written", ast.copy_location(ast.Name(node.target.id, ast.Load()), node))
        return [ast.copy_location(ast.Assign([node.target], written), node), node]

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        node.func = _hooked("callee", node.func)
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.ExceptHandler:
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(_hooked("handling", ast.copy_location(ast.Constant(None), node))))
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.pattern:
        return node  # A pattern may hold only literals.


def _is_beyond_float64(written: str) -> bool:
    """Whether no float prints as this literal. 1e-400 is one such, but 0.10000000000000001 is 0.1 to 17 digits."""
    try:
        number = Decimal(written)
    except InvalidOperation:  # Before Python 3.12, a node inside an f-string may have the wrong position.
        return False
    places = len(number.as_tuple().digits) - 1
    return number not in (Decimal(repr(float(number))), Decimal(f"{float(number):.{places}e}"))


def _as_operand(node: ast.expr, operation: ast.operator) -> ast.expr:
    if not isinstance(operation, ARITHMETIC):
        return node
    return _hooked("dividing" if isinstance(operation, INEXACT_ON_INTEGERS) else "operand", node)


def _hooked(hook: str, node: ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Constant(HOOKS), hook, ast.Load())
    return ast.copy_location(ast.Call(function, [node], []), node)


def hooked(code: CodeType, hooks: ModuleType) -> CodeType | None:
    """The same code with hooks, or None if Python has no source that compiles to this code.

    It has none for the prompt before Python 3.13, for a notebook's cell under `%%time`, or for a file that has changed.
    """
    return _hooked_code(code, id(code), hooks)


@lru_cache(maxsize=4096)
def _hooked_code(code: CodeType, identity: int, hooks: ModuleType) -> CodeType | None:
    """The identity is part of the key, since `1 - 1e-25` and `1 + 1e-25` compile to code that compares as equal."""
    if has_hooks(code):
        return code
    was_rewritten_by_pytest = any("@pytest_ar" in inner.co_names for inner in nested_code(code))
    flags = code.co_flags & FUTURE_FLAGS
    for is_notebook_cell in (False, True):
        pairs = _compiled_both_ways(source(code.co_filename), code.co_filename, flags, is_notebook_cell)
        for plain, with_hooks in pairs.items():
            if _heading(plain) == _heading(code) and (was_rewritten_by_pytest or plain == code):
                return _linked(with_hooks, hooks)
    return None


def _heading(code: CodeType) -> tuple[object, ...]:
    return code.co_firstlineno, code.co_name, code.co_freevars


@lru_cache(maxsize=4096)
def hooked_expression(expression: ast.expr, source: str, hooks: ModuleType) -> CodeType:
    tree = ast.Expression(_Hooking(source).visit(deepcopy(expression)))
    return _linked(compile(ast.fix_missing_locations(tree), "<constant>", "eval"), hooks)


def _linked(code: CodeType, hooks: ModuleType) -> CodeType:
    constants = [_linked(each, hooks) if isinstance(each, CodeType) else each for each in code.co_consts]
    return code.replace(co_consts=tuple(hooks if isinstance(x, str) and x == HOOKS else x for x in constants))


def has_hooks(code: CodeType) -> bool:
    return ModuleType in map(type, code.co_consts)


def source(filename: str) -> str:
    linecache.checkcache(filename)
    return "".join(linecache.getlines(filename))


@lru_cache(maxsize=256)
def _compiled_both_ways(source: str, filename: str, flags: int, by_statement: bool) -> dict[CodeType, CodeType]:
    """The hooked code of each function, by its plain code. A notebook compiles its statements one by one."""

    def functions(tree: ast.Module) -> Iterator[CodeType]:
        for body in [[statement] for statement in tree.body] if by_statement else [tree.body]:
            yield from nested_code(compile(ast.Module(body, []), filename, "exec", flags, dont_inherit=True))

    with_hooks = ast.fix_missing_locations(_Hooking(source).visit(parsed(source)))
    try:
        with warnings.catch_warnings(action="ignore"):
            return dict(zip(functions(parsed(source)), functions(with_hooks), strict=True))
    except (SyntaxError, ValueError):
        return {}


def parsed(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # Python gave them when it first read the file.
            return ast.parse(source)
    except SyntaxError:
        return ast.Module([], [])


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)
