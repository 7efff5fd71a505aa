"""What one cell holds: a number, a distribution, a label or nothing."""

import ast
import math
import re
from typing import Any

from omdcheck.gate.audit.reading.table import Cell, key

_TRUTH = {"true": 1.0, "false": 0.0}
_EMPTY = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null", "\\n"}
"""How spreadsheets, R, pandas and databases write a missing value."""
_NUMPY_FLOAT = re.compile(r"np\.float\d+\(([^()]*)\)")


def is_empty(cell: Cell) -> bool:
    if isinstance(cell, str):
        return key(cell) in _EMPTY
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def number(cell: Any) -> float:
    """The number in a cell, or else NaN."""
    try:
        # No program writes a probability or a loss with a thousands separator, so a comma is a decimal one.
        return float(cell.replace(",", ".") if isinstance(cell, str) else cell)
    except (TypeError, ValueError, OverflowError):
        return _TRUTH.get(key(str(cell)), math.nan)


def vector(cell: Cell) -> list[Cell] | dict[Cell, Cell] | None:
    """The list or the dict in a cell, as JSON, Python, NumPy or PostgreSQL writes one, or else None."""
    if isinstance(cell, str):
        text = _NUMPY_FLOAT.sub(r"\1", cell.strip())
        brackets = text[:1] + text[-1:]
        if brackets in ("[]", "()") or (brackets == "{}" and ":" not in text):
            return list(text[1:-1].replace(",", " ").split())
        try:
            cell = ast.literal_eval(text)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return None
    return cell if isinstance(cell, list | dict) else None


def label(text: str) -> str:
    """An arm's label, with one spelling for each whole number: pandas writes 2 as 2.0."""
    text = text.strip()
    if not text.isdecimal() and number(text).is_integer():
        return str(int(number(text)))
    return text
