"""What every format of a log is read into: named columns, and rows of cells. And what one cell can hold."""

import ast
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

Cell = object
"""Text from CSV. From JSON or Parquet also a number, a truth value, a list, a dict or None."""
Rows = Iterator[tuple[int, list[Cell]]]
"""Each row's line in the file, or its number where the format has no lines, and its cells."""

_TRUTH = {"true": 1.0, "false": 0.0}
_EMPTY = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null", "\\n"}
"""How spreadsheets, R, pandas and databases write a missing value."""
_NUMPY_FLOAT = re.compile(r"np\.float\d+\(([^()]*)\)")


@dataclass
class Remarks:
    """What the reading assumed or passed over, so that none of it goes unsaid. A file is read more than once."""

    notes: list[str] = field(default_factory=list)
    passed_over: dict[str, set[int]] = field(default_factory=dict)
    """The lines of each sort that were not used."""
    open_line: int | None = None
    """The last line, if nothing shows that it is whole."""

    def pass_over(self, sort: str, line: int) -> None:
        self.passed_over.setdefault(sort, set()).add(line)

    def sentences(self) -> list[str]:
        counts = [f"{sort} passed over: {len(at):,}, from line {min(at)}." for sort, at in self.passed_over.items()]
        return [*dict.fromkeys(self.notes), *counts]


@dataclass(frozen=True)
class LogTable:
    header: list[str]
    rows: Callable[[Sequence[int]], Rows]
    """Reads the file from its start, and gives the cells of these columns."""
    remarks: Remarks
    unit: str = "line"
    """What the numbers of the rows count: "line" or "row"."""
    columns: dict[str, str] = field(default_factory=dict)
    """The format's own names for any of the fields. The user's names come first."""
    d: int | None = None
    first_arm: int | None = None
    """The number of arms and the number of the first, if the format fixes them."""
    marks_lost_losses: bool = False
    """Whether an empty loss means, in this format, that the learner never had it."""
    checked: tuple[str, ...] = ()
    """Columns that the reader of the format uses itself."""

    def find(self, name: str) -> list[int]:
        """The columns that have this name."""
        return [column for column, other in enumerate(self.header) if key(other) == key(name)]


def key(name: str) -> str:
    """A column's name without its letter case and the spaces around it."""
    return name.strip().casefold()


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
