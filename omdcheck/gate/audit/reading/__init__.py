"""Reading a log. It goes one way: a file's bytes, a table of cells, the columns that matter, numbers, and arrays."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from omdcheck.gate.audit.log import BanditLog
from omdcheck.gate.audit.reading import columns, delimited, files, records, rows, vowpal
from omdcheck.gate.audit.reading.table import Cell, LogTable, key
from omdcheck.gate.audit.settings import FIELDS, AuditSettings
from omdcheck.loading import UsageError

_JSON_ARRAY = re.compile(r"\s*\[\s*[{\]]")
_HEAD = 2**20
"""The format is told from this many characters."""
_COLUMNS_LISTED = 20


@dataclass(frozen=True)
class LogContents:
    """All that was read from one file."""

    logs: list[BanditLog]
    """One for each learner."""
    notes: list[str]
    table: LogTable
    unused: list[int]
    """The other columns of the table."""

    def logs_with_an_update(self, settings: AuditSettings) -> list[BanditLog]:
        if logs := [log for log in self.logs if len(log) > 1]:
            return logs
        who = f"each value of {settings.by!r}" if settings.by else "it"
        raise UsageError(f"{who} has one row, and it takes two to show an update.")

    def unused_cells(self, most_columns: int, most_rows: int) -> dict[str, list[Cell]]:
        chosen = self.unused[:most_columns]
        try:
            cells = [row for _, row in islice(self.table.rows(chosen), most_rows)]
        except UsageError:  # One of them has a type that is not read.
            return {}
        return {self.table.header[column].strip(): list(values) for column, values in zip(chosen, zip(*cells))}


def read(path: Path, settings: AuditSettings) -> LogContents:
    table = _table(path, settings)
    return from_table(vowpal.dsjson(table, settings) if vowpal.is_dsjson(table) else table, settings)


def from_table(table: LogTable, settings: AuditSettings, most_rows: int | None = None) -> LogContents:
    if not table.header or next(table.rows([0]), None) is None:
        raise UsageError("there is a header but no row." if table.header else "there is no row.")
    found = columns.find(table, settings)
    used = set(found.used)
    unused = [column for column, name in enumerate(table.header) if column not in used and name not in table.checked]
    if unused:
        names = ", ".join(repr(table.header[column]) for column in unused[:_COLUMNS_LISTED])
        more = f" and {len(unused) - _COLUMNS_LISTED:,} more" if len(unused) > _COLUMNS_LISTED else ""
        table.remarks.notes.append(f"Columns not used: {names}{more}.")
    logs = rows.logs(table, found, settings, most_rows)
    return LogContents(logs, table.remarks.sentences(), table, unused)


def _table(path: Path, settings: AuditSettings) -> LogTable:
    """The format is told from the contents, since standard input has no name."""
    wanted = {key(settings.column(field)) for field in FIELDS} | ({key(settings.by)} if settings.by else set())
    if path.is_dir() or files.starts_with(path, b"PAR1"):
        try:
            from omdcheck.gate.audit.reading import parquet
        except ImportError as error:
            raise UsageError("reading Parquet needs pyarrow. It is the extra `parquet`: pip install pyarrow") from error
        return parquet.table(path, wanted)
    with files.text(path) as stream:
        head = stream.read(_HEAD)
    if not head.strip():
        raise UsageError("the file is empty.")
    lines = head.split("\n")
    if any("\0" in line for line in lines[: delimited.HEADER_WITHIN]):
        raise UsageError("this is not UTF-8 text, gzip or Parquet. Save it as CSV or JSON Lines in UTF-8.")
    if _JSON_ARRAY.match(head):
        return records.json_array(path, wanted)
    if any(line.lstrip().startswith("{") for line in lines[: delimited.HEADER_WITHIN]):
        amid_text = records.json_lines(path, wanted, may_have_text=True)
        return amid_text if vowpal.is_dsjson(amid_text) else records.json_lines(path, wanted)
    if vowpal.is_text(lines):
        return vowpal.examples(path)
    return delimited.table(path, settings.column("arm"))
