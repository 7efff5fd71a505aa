"""Formulas that a user writes, such as a schedule or a regret bound.

A formula is parsed and never run, since a stored case may hold it.
"""

import ast
import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.loading import UsageError

LONGEST = 200
"""Characters. That is ample for any formula, and keeps its nesting far from Python's limit on recursion."""

_OPERATORS: dict[type[ast.operator], np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
_FUNCTIONS: dict[str, np.ufunc] = {
    "sqrt": np.sqrt,
    "log": np.log,
    "exp": np.exp,
    "floor": np.floor,
    "min": np.minimum,
    "max": np.maximum,
}


def evaluate(what: str, formula: str, variables: Mapping[str, Any]) -> Array:
    """The value of a formula, which may be NaN or infinite. `what` names it in a message, as in "schedule".

    Of the `variables`, it may use those that are numbers or arrays.
    """
    numbers = {name: np.asarray(value, float) for name, value in variables.items() if not isinstance(value, str)}
    try:
        with np.errstate(all="ignore"):
            return np.asarray(_value(parsed(formula), numbers))
    except (SyntaxError, ValueError, OverflowError, NameError) as error:
        fault = f"names {error.name!r}, which has no value" if isinstance(error, NameError) else "is not understood"
        raise UsageError(
            f"The {what} {formula!r} {fault}. Write at most {LONGEST} characters, with numbers, "
            f"{', '.join(numbers)}, + - * / ** and {', '.join(_FUNCTIONS)}."
        ) from None


@functools.lru_cache
def parsed(formula: str) -> ast.expr:
    """Raises `SyntaxError` or `ValueError` for text that is no expression."""
    if len(formula) > LONGEST:
        raise SyntaxError
    return ast.parse(formula.strip(), mode="eval").body


def _value(node: ast.expr, variables: dict[str, Array]) -> Array | float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(id=name):
            if name not in variables:
                raise NameError(name=name)
            return variables[name]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand, variables)
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
            return _OPERATORS[type(operator)](_value(left, variables), _value(right, variables))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
            if len(arguments) == _FUNCTIONS[name].nin:
                return _FUNCTIONS[name](*(_value(argument, variables) for argument in arguments))
    raise SyntaxError
