"""CSV, with any usual separator."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from omdcheck.gate.audit.reading.files import LONGEST_LINE, File
from omdcheck.gate.audit.reading.table import Remarks, Rows, Table, key
from omdcheck.loading import UsageError

HEADER_WITHIN = 50
"""The header is looked for in this many lines, which leaves room for a title and comments."""
_SEPARATORS = ",;\t| "
"""In the order in which they are tried. The space is last, since it may stand in a title."""
_CLOSING = tuple('\n\t }])"')
"""A line that ends in one of these does not end inside a number."""
_CELLS_COMPARED = 10
"""A last cell looks cut off if it is shorter than each of this many above it."""

_TextRows = Iterator[tuple[int, list[str]]]


def table(file: File, arm: str) -> Table:
    """The header is the first line that has a column named `arm`, and the separator is the one that gives it that."""
    # A list of 6,000 probabilities is over the default limit.
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    header_line, header, separator = _header(list(islice(file.lines(), HEADER_WITHIN)), arm)
    remarks = Remarks()
    if any(line.strip(_SEPARATORS + "\n") for line in islice(file.lines(), header_line - 1)):
        remarks.note(f"The header is on line {header_line}, and the text above it was not read.")

    def rows(columns: Sequence[int]) -> Rows:
        remarks.empty_rows = 0
        last_line = deque[str](maxlen=1)
        last_cells = deque[str](maxlen=_CELLS_COMPARED + 2)
        lines = _remembered(islice(file.lines(), header_line - 1, None), last_line)
        body: _TextRows = islice(_split(lines, separator, header_line, remarks), 1, None)
        body = _without_headers(body, header, remarks)
        line = 0
        for line, cells in _rectangular(body, len(header), remarks):
            last_cells.append(cells[-1])
            yield line, [cells[column] for column in columns]
        if last_cells and len(header) - 1 in columns and not last_line[0].endswith(_CLOSING):
            _note_open_line(line, list(last_cells), remarks)

    return Table(header, rows, remarks)


def _header(lines: list[str], arm: str) -> tuple[int, list[str], str]:
    """The header's line, its cells and the separator."""
    widest: list[str] = []
    for separator in _SEPARATORS:
        for number, line in enumerate(lines, 1):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if len(cells) > 1 and key(arm) in map(key, cells):
                return number, cells, separator
            if len(cells) > len(widest) and (separator != " " or len(widest) < 2):
                widest = cells
    raise UsageError(
        f"no header with a column {arm!r} in the first {HEADER_WITHIN} lines. "
        f"The widest is {', '.join(widest)!r:.200}. If the column has another name, give --column arm=NAME."
    )


def _remembered(lines: Iterable[str], memory: deque[str]) -> Iterator[str]:
    for line in lines:
        memory.append(line)
        yield line


def _split(lines: Iterable[str], separator: str, first_line: int, remarks: Remarks) -> _TextRows:
    """The rows that are not empty. A quoted cell may span several lines."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            else:
                remarks.empty_rows += 1
            line = first_line + reader.line_num
    except csv.Error as error:
        raise UsageError(f"line {line} is cut off or has a stray quote ({error}).") from error


def _without_headers(rows: _TextRows, header: list[str], remarks: Remarks) -> _TextRows:
    """Files that were joined each bring a header. Its first cell may have a byte-order mark, so it is not compared."""
    for line, cells in rows:
        if cells[-1] == header[-1] and cells[1:] == header[1:]:
            remarks.note("The header is repeated, as in files that were joined. The copies were passed over.")
        else:
            yield line, cells


def _rectangular(rows: _TextRows, width: int, remarks: Remarks) -> _TextRows:
    """The rows, each checked to have a cell for every column of the header."""
    has_index = None
    for line, cells in rows:
        if has_index is None:
            has_index = _starts_with_index(cells, width)
            if has_index:
                remarks.note("Rows have one cell more than the header, so the first was taken for an index.")
        expected = width + 1 if has_index else width
        if len(cells) < expected or any(map(str.strip, cells[expected:])):
            is_short = len(cells) < expected
            cause = "It is cut off, or is not a row" if is_short else "A cell that holds the separator needs quotes"
            raise UsageError(f"line {line} should have {expected} cells, and has {len(cells)}. {cause}: {cells!r:.100}")
        yield line, cells[1:] if has_index else cells


def _starts_with_index(cells: list[str], width: int) -> bool:
    """R's write.table numbers the rows, and gives that column no name."""
    has_split_list = any(cell.count("[") != cell.count("]") for cell in cells)
    return len(cells) == width + 1 and cells[-1].strip() != "" and not has_split_list


def _note_open_line(line: int, last_cells: list[str], remarks: Remarks) -> None:
    remarks.open_line = line
    last = last_cells[-1]
    above = last_cells[1:-1]  # The first may be the log's first row, where 1/d is often short.
    if above and len(last) < min(map(len, above)):
        remarks.note(
            f"Line {line} may be cut off: it has no line end, and {last!r} is shorter than the cells above it."
        )
