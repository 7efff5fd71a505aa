"""From a table's rows to a log for each learner. Every cell is checked here, and each label is given its arm."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from omdcheck.gate.audit.log import BanditLog
from omdcheck.gate.audit.reading.columns import LogColumns, check_arms
from omdcheck.gate.audit.reading.table import Cell, LogTable, is_empty, label, number, vector
from omdcheck.gate.audit.reading.times import TimeReader
from omdcheck.gate.audit.settings import AuditSettings
from omdcheck.loading import UsageError

MOST_LEARNERS = 10_000
"""Each takes about 10 ms, however short its log. A column with more values is likely to name events or users."""
_NO_LABEL = ("", "None", "NA", "nan")
"""What an empty cell of arms reads as."""


@dataclass
class _Gathered:
    """The rows of one learner, in the order of the file."""

    lines: "array[int]" = field(default_factory=lambda: array("q"))
    arms: "array[int]" = field(default_factory=lambda: array("q"))
    """Each drawn arm, as its place in `spellings`."""
    spellings: dict[str, int] = field(default_factory=dict)
    """The arms as they are written, in the order in which they first occur."""
    numbers: "defaultdict[str, array[float]]" = field(default_factory=lambda: defaultdict(lambda: array("d")))
    """The other fields. NaN stands for an empty cell, where that is allowed. `p` has one distribution after another."""
    first_vector: list[Cell] | dict[Cell, Cell] | None = None
    """The first distribution, if it is written in one cell. All others must have its shape."""


def logs(table: LogTable, columns: LogColumns, settings: AuditSettings, most_rows: int | None) -> list[BanditLog]:
    gatherer = _Gatherer(table, columns, settings.arms)
    for line, row in islice(table.rows(columns.used), most_rows):
        try:
            gatherer.add(line, row)
        except UsageError as error:
            raise UsageError(f"{table.unit} {line}: {error}") from error
    gatherer.times.check_separators(table.unit)
    if gatherer.lost_with_time:
        table.remarks.notes.append(
            f"Rows with a time in {gatherer.names['loss_time']!r} and nothing in {gatherer.names['feedback']!r}: "
            f"{gatherer.lost_with_time:,}. They were taken as lost. If the learner had a default value, write it in."
        )

    learners = gatherer.learners
    sizes = {name: _count_arms(rows, table, settings) for name, rows in learners.items()}
    labels = {name: _labels(rows, sizes[name], settings) for name, rows in learners.items()}
    numbered = [(learners[name], sizes[name]) for name in learners if not labels[name]]
    first = _first_number(numbered, table, columns, settings) if numbered else 0
    return [
        _log(name, rows, labels[name] or [str(first + arm) for arm in range(sizes[name])], table, columns)
        for name, rows in learners.items()
    ]


class _Gatherer:
    def __init__(self, table: LogTable, columns: LogColumns, listed: Sequence[str]) -> None:
        self.learners: defaultdict[str | None, _Gathered] = defaultdict(_Gathered)
        self.times = TimeReader()
        self.lost_with_time = 0
        """How many rows have no loss, and yet a time for it."""
        self.names = {field: table.header[column].strip() for field, column in columns.single.items()}
        self._p_names = [table.header[column].strip() for column in columns.p]
        self._unit = table.unit
        self._listed = _distinct(listed)
        self._may_lose = table.marks_lost_losses or "loss_time" in columns.single

    def add(self, line: int, row: list[Cell]) -> None:
        cells = dict(zip(self.names, row))
        rows = self._learner(cells["by"]) if "by" in cells else self.learners[None]
        rows.lines.append(line)
        rows.arms.append(rows.spellings.setdefault(str(cells["arm"]), len(rows.spellings)))
        remedy = " If it never arrived, give the times: --column time=NAME --column loss_time=NAME."
        feedback = _number(cells["feedback"], self.names["feedback"], self._may_lose, remedy)
        rows.numbers["feedback"].append(feedback)
        if self._p_names:
            rows.numbers["p"].extend(self._distribution(rows, row[len(cells) :]))
        if "propensity" in cells:
            may_be_empty = bool(self._p_names)
            rows.numbers["propensity"].append(_number(cells["propensity"], self.names["propensity"], may_be_empty))
        if "time" in cells:
            if is_empty(cells["time"]):
                raise UsageError(f"{self.names['time']!r} is empty, so the row has no place in time.")
            time = self.times.read(cells["time"], self.names["time"], line)
            rows.numbers["time"].append(time)
            if "loss_time" in cells:
                rows.numbers["loss_time"].append(self._loss_time(cells, line, math.isnan(feedback), time))

    def _learner(self, cell: Cell) -> _Gathered:
        name = "" if cell is None else str(cell).strip()
        if not name:
            raise UsageError(f"{self.names['by']!r} is empty, so the row belongs to no learner.")
        if name not in self.learners and len(self.learners) == MOST_LEARNERS:
            raise UsageError(
                f"{self.names['by']!r} has more than {MOST_LEARNERS:,} values, which is the limit for --by. "
                "If each does name a learner, split the log."
            )
        return self.learners[name]

    def _distribution(self, rows: _Gathered, p: Sequence[Cell]) -> list[float]:
        is_in_one_cell = len(p) == 1
        if is_in_one_cell:
            p = self._unpacked(rows, p[0])
        numbers = list(map(number, p))
        if not math.isfinite(sum(numbers)):
            for arm, cell in enumerate(p):
                _number(cell, f"{self._p_names[0]}_{arm}" if is_in_one_cell else self._p_names[arm])
        return numbers

    def _unpacked(self, rows: _Gathered, cell: Cell) -> list[Cell]:
        p = vector(cell)
        if rows.first_vector is None and isinstance(p, dict) and self._listed:
            key_of = {label(str(arm)): arm for arm in p}
            if set(key_of) != set(self._listed):
                raise UsageError(f"--arms names other arms than the log's {', '.join(key_of):.100}.")
            rows.first_vector = dict.fromkeys(key_of[arm] for arm in self._listed)
        first = rows.first_vector = rows.first_vector or p
        if first is None or len(first) < 2:
            raise UsageError(f"{self._p_names[0]!r} is not a list or an object with two probabilities or more.")
        if isinstance(first, list) and isinstance(p, list) and len(p) == len(first):
            return p
        if isinstance(first, dict) and isinstance(p, dict) and p.keys() == first.keys():
            return [p[arm] for arm in first]
        labelled = f"an object with the labels {', '.join(map(str, first)):.100}"
        shape = labelled if isinstance(first, dict) else f"a list of {len(first)} numbers"
        raise UsageError(
            f"{self._p_names[0]!r} is not {shape}, as on {self._unit} {rows.lines[0]}. "
            "If the log holds several learners, give --by NAME."
        )

    def _loss_time(self, cells: dict[str, Cell], line: int, is_lost: bool, time: float) -> float:
        if is_lost:
            self.lost_with_time += not is_empty(cells["loss_time"])
            return math.inf
        if is_empty(cells["loss_time"]):
            raise UsageError(
                f"{self.names['loss_time']!r} is empty, and {self.names['feedback']!r} is not. "
                "Leave both empty if it never reached the learner, or else give its time."
            )
        loss_time = self.times.read(cells["loss_time"], self.names["loss_time"], line)
        if loss_time < time:
            self.times.check_separators(self._unit)
            raise UsageError(
                f"the loss arrives at {cells['loss_time']}, before its draw at {cells['time']}. "
                "Both times must come from one clock, in one unit and with the same digits."
            )
        return loss_time


def _number(cell: Cell, name: str, may_be_empty: bool = False, remedy_if_empty: str = "") -> float:
    value = number(cell)
    if math.isfinite(value) or (may_be_empty and is_empty(cell)):
        return value
    fault = "is empty" if cell in (None, "") else f"is {cell!r:.60}, which is not a finite number"
    raise UsageError(f"{name!r} {fault}.{remedy_if_empty if is_empty(cell) else ''}")


def _count_arms(rows: _Gathered, table: LogTable, settings: AuditSettings) -> int:
    in_log = len(rows.numbers["p"]) // len(rows.lines) or table.d
    if in_log:
        check_arms(in_log, settings)
    count = in_log or settings.values.get("d") or len(settings.arms)
    if not count:
        raise UsageError("a log of propensities does not show the number of arms. Give --set d=N.")
    return count


def _labels(rows: _Gathered, d: int, settings: AuditSettings) -> list[str] | None:
    """What the log calls each arm, or None if it counts them."""
    if named := _distinct(rows.first_vector if isinstance(rows.first_vector, dict) else settings.arms):
        if len(named) != d:
            raise UsageError(f"--arms names {len(named)} different arms, and the log has {d}.")
        return named
    drawn = _distinct(rows.spellings)
    are_counted = drawn[0].removeprefix("-").isdecimal() and any(each.isdecimal() and int(each) <= d for each in drawn)
    if are_counted or rows.numbers["p"]:
        return None
    # Every learner of the catalog treats its arms alike, so propensities can be checked in any order of the arms.
    named = [each for each in drawn if each not in _NO_LABEL][:d]
    return named + [f"(never drawn, {i + 1})" for i in range(d - len(named))]


def _distinct(spellings: Iterable[Cell]) -> list[str]:
    return list(dict.fromkeys(label(str(spelling)) for spelling in spellings))


def _first_number(
    learners: list[tuple[_Gathered, int]], table: LogTable, columns: LogColumns, settings: AuditSettings
) -> int:
    """Whether arms count from 0 or from 1. One program wrote the file, so all its learners count alike."""
    stated = table.first_arm if settings.first_arm is None else settings.first_arm
    if stated is not None:
        return stated
    has_zero = any("0" in _distinct(rows.spellings) for rows, _ in learners)
    has_last = any(str(d) in _distinct(rows.spellings) for rows, d in learners)
    first = int(columns.p_counts_from_one or (has_last and not has_zero))
    if not has_zero:
        table.remarks.notes.append(f"Arms were taken to count from {first}. --first-arm says otherwise.")
    return first


def _log(name: str | None, rows: _Gathered, labels: list[str], table: LogTable, columns: LogColumns) -> BanditLog:
    arm_of = {each: arm for arm, each in enumerate(labels)}
    for spelling, code in rows.spellings.items():
        if label(spelling) not in arm_of:
            raise UsageError(
                f"{table.unit} {rows.lines[rows.arms.index(code)]}: the arm {label(spelling)[:60]!r} is not one of the "
                f"{len(labels)} arms ({', '.join(labels)[:100]}). "
                "If no column or cell is missing, give --first-arm, or list the arms in order with --arms A,B,…"
            )
    numbers = {field: np.asarray(values) for field, values in rows.numbers.items()}
    log = BanditLog(
        learner=name,
        unit=table.unit,
        labels=tuple(labels),
        is_reward=columns.is_reward,
        lines=np.asarray(rows.lines),
        arms=np.array([arm_of[label(spelling)] for spelling in rows.spellings])[np.asarray(rows.arms)],
        feedback=numbers["feedback"],
        p=numbers["p" if columns.p else "propensity"].reshape(len(rows.lines), -1),
        propensities=numbers.get("propensity") if columns.p else None,
        times=numbers.get("time"),
        loss_times=numbers.get("loss_time"),
    )
    return log.in_order_of_time()
