"""Reading a log. It goes one way: a file's bytes, a table of cells, the columns that matter, numbers, and a `Log`."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from omdcheck.catalog.laws.trace import Indices
from omdcheck.gate.audit.log import Log
from omdcheck.gate.audit.reading import cells, columns, delimited, labels, records, rows, vowpal
from omdcheck.gate.audit.reading.columns import Columns
from omdcheck.gate.audit.reading.files import File
from omdcheck.gate.audit.reading.rows import Gathered
from omdcheck.gate.audit.reading.table import Table, key
from omdcheck.gate.audit.settings import FIELDS, Settings
from omdcheck.loading import UsageError

_PARQUET_MAGIC = b"PAR1"
_JSON_ARRAY = re.compile(r"\s*\[\s*[{\]]")
_HEAD = 2**20
"""The format is told from this many characters."""
_COLUMNS_LISTED = 20


@dataclass(frozen=True)
class Contents:
    """All that was read from one file."""

    logs: list[Log]
    """One for each learner."""
    notes: tuple[str, ...]
    open_line: int | None
    """The last line, if nothing shows that it is whole."""
    table: Table
    unused: list[int]
    """The other columns of the table."""


def read(file: File, settings: Settings, d: int | None) -> Contents:
    """Read a log whole. `d` is the number of arms, if the user gave it."""
    return from_table(_table(file, settings), settings, d)


def from_table(table: Table, settings: Settings, d: int | None, most_rows: int | None = None) -> Contents:
    if not table.header or next(table.rows([0]), None) is None:
        raise UsageError("there is a header but no row." if table.header else "there is no row.")
    found = columns.find(table, settings, d)
    used = set(found.used)
    unused = [column for column, name in enumerate(table.header) if column not in used and name not in table.checked]
    remarks = table.remarks
    if unused:
        remarks.note(f"Columns not used: {_listed([table.header[column] for column in unused])}.")
    logs = _logs(rows.gather(table, found, most_rows), table, found, settings, d)
    if alike := _spelt_alike([log.learner for log in logs if log.learner]):
        remarks.note(f"{_listed(alike)} were taken for different learners, although they differ only in spelling.")
    if remarks.empty_rows:
        remarks.note(f"Empty rows passed over: {remarks.empty_rows:,}.")
    return Contents(logs, tuple(remarks.notes), remarks.open_line, table, unused)


def _spelt_alike(names: list[str]) -> list[str]:
    """The first two that differ only in letter case, in the form of an accent or by a final point."""
    first_spelling: dict[str, str] = {}
    for name in names:
        earlier = first_spelling.setdefault(key(unicodedata.normalize("NFKC", name)).rstrip("."), name)
        if earlier != name:
            return [earlier, name]
    return []


def _listed(names: list[str]) -> str:
    shown = ", ".join(map(repr, names[:_COLUMNS_LISTED]))
    return shown if len(names) <= _COLUMNS_LISTED else f"{shown} and {len(names) - _COLUMNS_LISTED:,} more"


def _table(file: File, settings: Settings) -> Table:
    table = _container(file, settings)
    return vowpal.dsjson(table, settings) if vowpal.is_dsjson(table) else table


def _container(file: File, settings: Settings) -> Table:
    """The format is told from the contents, since standard input has no name."""
    wanted = {key(settings.column(field)) for field in FIELDS} | ({key(settings.by)} if settings.by else set())
    with file.binary() as stream:
        if stream.read(len(_PARQUET_MAGIC)) == _PARQUET_MAGIC:
            return _parquet(file, wanted)
    with file.text() as stream:
        head = stream.read(_HEAD)
    if not head.strip():
        raise UsageError("the file is empty.")
    lines = head.split("\n")
    if any("\0" in line for line in lines[: delimited.HEADER_WITHIN]):
        raise UsageError("this is not UTF-8 text, gzip or Parquet. Save it as CSV or JSON Lines in UTF-8.")
    if _JSON_ARRAY.match(head):
        return records.json_array(file, wanted)
    if any(line.lstrip().startswith("{") for line in lines[: delimited.HEADER_WITHIN]):
        return records.json_lines(file, wanted)
    if vowpal.is_text(lines):
        return vowpal.text(file)
    return delimited.table(file, settings.column("arm"))


def _parquet(file: File, wanted: set[str]) -> Table:
    try:
        from omdcheck.gate.audit.reading import parquet
    except ImportError as error:
        raise UsageError("reading Parquet needs pyarrow. It is the extra `parquet`: pip install pyarrow") from error
    return parquet.table(file, wanted)


def _logs(
    learners: dict[str | None, Gathered], table: Table, found: Columns, settings: Settings, d: int | None
) -> list[Log]:
    sizes = {name: _count_arms(gathered, table, settings, d) for name, gathered in learners.items()}
    drawn = {name: list(map(cells.label, gathered.spellings)) for name, gathered in learners.items()}
    named: dict[str | None, list[str]] = {}
    for name, gathered in learners.items():
        keys = list(map(str, gathered.first_vector)) if isinstance(gathered.first_vector, dict) else []
        if keys or settings.arms:
            named[name] = labels.given(keys or settings.arms, sizes[name])
        elif not found.distribution and not labels.are_numbers(drawn[name], sizes[name]):
            named[name] = labels.in_any_order(drawn[name], sizes[name])

    # One program wrote the file, so all its learners count their arms from the same number.
    numbered = [name for name in learners if name not in named]
    first = table.first_arm if settings.first_arm is None else settings.first_arm
    if numbered and first is None:
        fixed = found.distribution.first_number if found.distribution else None
        first = labels.first_number([(drawn[name], sizes[name]) for name in numbered], fixed, table.remarks)
    for name in numbered:
        named[name] = [str((first or 0) + arm) for arm in range(sizes[name])]
    return [_log(name, gathered, named[name], table, found, settings) for name, gathered in learners.items()]


def _count_arms(gathered: Gathered, table: Table, settings: Settings, d: int | None) -> int:
    in_log = len(gathered.p) // len(gathered.lines) or table.d
    if in_log:
        columns.check_arms(in_log, d)
    count = in_log or d or len(settings.arms)
    if not count:
        raise UsageError("a log of propensities does not show the number of arms. Give --set d=N.")
    return count


def _log(
    name: str | None, gathered: Gathered, arm_labels: list[str], table: Table, found: Columns, settings: Settings
) -> Log:
    lines = np.asarray(gathered.lines)
    propensities = np.asarray(gathered.propensities) if gathered.propensities else None
    p = np.asarray(gathered.p or gathered.propensities).reshape(len(lines), -1)
    if isinstance(gathered.first_vector, dict) and settings.arms:
        wanted = labels.given(settings.arms, len(arm_labels))
        if set(wanted) != set(arm_labels):
            raise UsageError(f"--arms names other arms than the log's {', '.join(arm_labels):.100}.")
        p = p[:, [arm_labels.index(label) for label in wanted]]
        arm_labels = wanted
    log = Log(
        learner=name,
        unit=table.unit,
        labels=tuple(arm_labels),
        is_reward=found.is_reward,
        lines=lines,
        arms=_arms(gathered, arm_labels, table.unit),
        feedback=np.asarray(gathered.feedback),
        p=p,
        propensities=propensities if found.distribution else None,
        times=np.asarray(gathered.times) if gathered.times else None,
        loss_times=np.asarray(gathered.loss_times) if gathered.loss_times else None,
    )
    return log.in_order_of_time()


def _arms(gathered: Gathered, arm_labels: list[str], unit: str) -> Indices:
    arm_of = {label: arm for arm, label in enumerate(arm_labels)}
    arms = []
    for spelling, code in gathered.spellings.items():
        label = cells.label(spelling)
        if label not in arm_of:
            line = gathered.lines[gathered.arms.index(code)]
            raise UsageError(
                f"{unit} {line}: the arm {label[:60]!r} is not one of the {len(arm_labels)} arms "
                f"({', '.join(arm_labels)[:100]}). "
                "If no column or cell is missing, give --first-arm, or list the arms in order with --arms A,B,…"
            )
        arms.append(arm_of[label])
    return np.array(arms, np.int64)[np.asarray(gathered.arms)]
