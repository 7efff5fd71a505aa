"""What every format of a log is read into: named columns, and rows of cells."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

Cell = object
"""Text from CSV. From JSON or Parquet also a number, a truth value, a list, a dict or None."""
Rows = Iterator[tuple[int, list[Cell]]]
"""Each row's line in the file, or its number where the format has no lines, and its cells."""


@dataclass
class Remarks:
    """What the reading passed over or assumed, so that none of it goes unsaid."""

    notes: list[str] = field(default_factory=list)
    empty_rows: int = 0
    open_line: int | None = None
    """The last line, if nothing shows that it is whole."""

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


@dataclass(frozen=True)
class Table:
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
