"""JSON Lines and JSON arrays. A field inside another is a column too, with a name such as `decision.backend`."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from omdcheck.gate.audit.reading import files
from omdcheck.gate.audit.reading.table import Cell, LogTable, Remarks, Rows, key
from omdcheck.loading import UsageError

LARGEST_ARRAY = 2**30
"""Characters. An array is parsed whole, which takes about five times its size in memory."""
_HEADER_FROM = 1000
"""The columns are the fields of this many records, since a record whose loss never arrived may lack the field."""

_Records = Iterator[tuple[int, dict[str, Cell]]]
_Path = tuple[str | int, ...]


def json_lines(file: Path, wanted: Collection[str], may_have_text: bool = False) -> LogTable:
    """`wanted` holds the keys of the columns that will be asked for by name."""
    remarks = Remarks()

    def records() -> _Records:
        for line, text in enumerate(files.lines(file), 1):
            if text.isspace():
                remarks.pass_over("Empty rows", line)
            elif may_have_text and not text.lstrip(" \t\ufeff").startswith("{"):
                remarks.pass_over("Lines that are no record", line)
            else:
                yield line, _record(line, text)

    return _table(records, wanted, remarks, "line")


def _record(line: int, text: str) -> dict[str, Cell]:
    try:
        record = json.loads(text.removeprefix("\ufeff"))  # Files that were joined may each bring a byte-order mark.
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise UsageError(
            f"line {line} is cut off, or is not JSON Lines, with one whole object a line: {text.strip()[:80]!r}"
        )
    return record


def json_array(file: Path, wanted: Collection[str]) -> LogTable:
    with files.text(file) as stream:
        text = stream.read(LARGEST_ARRAY + 1)
    if len(text) > LARGEST_ARRAY:
        raise UsageError(f"a JSON array may have {LARGEST_ARRAY:,} characters. Save a longer log as JSON Lines.")
    try:
        array = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"the JSON array is cut off or malformed: {error}.") from error
    for row, record in enumerate(array, 1):
        if not isinstance(record, dict):
            raise UsageError(f"row {row} of the array is not an object: {record!r:.80}")
    return _table(lambda: enumerate(array, 1), wanted, Remarks(), "row")


def _table(records: Callable[[], _Records], wanted: Collection[str], remarks: Remarks, unit: str) -> LogTable:
    paths: dict[str, _Path] = {}
    for _, record in islice(records(), _HEADER_FROM):
        paths.update((_name(path), path) for path in _paths(record, wanted))
    header = list(paths)

    def rows(columns: Sequence[int]) -> Rows:
        chosen = [paths[header[column]] for column in columns]
        for line, record in records():
            yield line, [_cell(record, path) for path in chosen]

    return LogTable(header, rows, remarks, unit)


def _name(path: _Path) -> str:
    return ".".join(map(str, path))


def _paths(record: dict[str, Cell], wanted: Collection[str]) -> Iterator[_Path]:
    """The paths to a record's values. An object that is wanted stays whole, and so does a list unless a part is."""
    waiting: list[tuple[_Path, Cell]] = [((name,), value) for name, value in reversed(record.items())]
    while waiting:
        path, value = waiting.pop()
        name = key(_name(path))
        if name in wanted or not isinstance(value, dict):
            yield path
        if isinstance(value, dict | list):
            has_wanted_part = any(other.startswith(name + ".") for other in wanted)
            if has_wanted_part or (isinstance(value, dict) and name not in wanted):
                parts = list(value.items() if isinstance(value, dict) else enumerate(value))
                waiting += [((*path, step), part) for step, part in reversed(parts)]


def _cell(record: Any, path: _Path) -> Cell:
    try:
        for step in path:
            record = record[step]
    except (LookupError, TypeError):
        return None
    return record
