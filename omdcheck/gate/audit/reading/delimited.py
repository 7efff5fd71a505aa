"""CSV, with any usual separator."""

import csv
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from omdcheck.gate.audit.reading.files import LONGEST_LINE, last_byte, lines
from omdcheck.gate.audit.reading.table import LogTable, Remarks, Rows, key
from omdcheck.loading import UsageError

HEADER_WITHIN = 50
"""The header is looked for in this many lines, which leaves room for a title and comments."""
_SEPARATORS = ",;\t| "
"""In the order in which they are tried. The space is last, since it may stand in a title."""
_CLOSING = b'\n\r\t }])"'
"""A line that ends in one of these does not end inside a number."""
_CELLS_COMPARED = 10
"""A last cell looks cut off if it is shorter than each of this many above it."""


def table(file: Path, arm: str) -> LogTable:
    """The header is the first line that has a column named `arm`, and the separator is the one that gives it that."""
    # A list of 6,000 probabilities is over the default limit.
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    head = list(islice(lines(file), HEADER_WITHIN))
    header_line, header, separator = _header(head, arm)
    remarks = Remarks()
    if any(line.strip(_SEPARATORS + "\n") for line in head[: header_line - 1]):
        remarks.notes.append(f"The header is on line {header_line}, and the text above it was not read.")

    def rows(columns: Sequence[int]) -> Rows:
        last_cells = deque[str](maxlen=_CELLS_COMPARED + 2)
        has_index = False
        line = 0
        for line, cells in _body(file, header_line, header, separator, remarks):
            if not last_cells and _starts_with_index(cells, len(header)):
                has_index = True
                remarks.notes.append("Rows have one cell more than the header, so the first was taken for an index.")
            _check_width(line, cells, len(header) + has_index)
            last_cells.append(cells[-1])
            yield line, [cells[column + has_index] for column in columns]
        if last_cells and len(header) - 1 in columns and last_byte(file) not in _CLOSING:
            _note_open_line(line, list(last_cells), remarks)

    return LogTable(header, rows, remarks)


def _header(head: list[str], arm: str) -> tuple[int, list[str], str]:
    """The header's line, its cells and the separator."""
    widest: list[str] = []
    for separator in _SEPARATORS:
        for number, line in enumerate(head, 1):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if len(cells) > 1 and key(arm) in map(key, cells):
                return number, cells, separator
            if len(cells) > len(widest) and (separator != " " or len(widest) < 2):
                widest = cells
    raise UsageError(
        f"no header with a column {arm!r} in the first {HEADER_WITHIN} lines. "
        f"The widest is {', '.join(widest)!r:.200}. If the column has another name, give --column arm=NAME."
    )


def _body(
    file: Path, header_line: int, header: list[str], separator: str, remarks: Remarks
) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold data. A quoted cell may span several lines."""
    reader = csv.reader(islice(lines(file), header_line, None), delimiter=separator, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            if not any(map(str.strip, cells)):
                remarks.pass_over("Empty rows", line)
            elif cells[-1] == header[-1] and cells[1:] == header[1:]:  # The first cell may have a byte-order mark.
                remarks.pass_over("Repeated headers", line)
            else:
                yield line, cells
            line = header_line + 1 + reader.line_num
    except csv.Error as error:
        raise UsageError(f"line {line} is cut off or has a stray quote ({error}).") from error


def _check_width(line: int, cells: list[str], width: int) -> None:
    is_short = len(cells) < width
    if is_short or any(map(str.strip, cells[width:])):
        cause = "It is cut off, or is not a row" if is_short else "A cell that holds the separator needs quotes"
        raise UsageError(f"line {line} should have {width} cells, and has {len(cells)}. {cause}: {cells!r:.100}")


def _starts_with_index(cells: list[str], width: int) -> bool:
    """R's write.table numbers the rows, and gives that column no name."""
    has_split_list = any(cell.count("[") != cell.count("]") for cell in cells)
    return len(cells) == width + 1 and cells[-1].strip() != "" and not has_split_list


def _note_open_line(line: int, last_cells: list[str], remarks: Remarks) -> None:
    remarks.open_line = line
    last = last_cells[-1]
    above = last_cells[1:-1]  # The first may be the log's first row, where 1/d is often short.
    if above and len(last) < min(map(len, above)):
        remarks.notes.append(
            f"Line {line} may be cut off: it has no line end, and {last!r} is shorter than the cells above it."
        )
