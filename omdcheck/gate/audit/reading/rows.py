"""Gathering a table's rows as numbers, apart for each learner. Every cell is checked here."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from omdcheck.gate.audit.reading import cells
from omdcheck.gate.audit.reading.columns import Columns
from omdcheck.gate.audit.reading.table import Cell, Table
from omdcheck.gate.audit.reading.times import Clock
from omdcheck.loading import UsageError

MOST_LEARNERS = 10_000
"""Each takes about 10 ms, however short its log. A column with more values is likely to name events or users."""


@dataclass
class Gathered:
    """The rows of one learner, in the order of the file. NaN stands for an empty cell, where that is allowed."""

    lines: "array[int]" = field(default_factory=lambda: array("q"))
    arms: "array[int]" = field(default_factory=lambda: array("q"))
    """Each drawn arm, as its place in `spellings`."""
    spellings: dict[str, int] = field(default_factory=dict)
    """The arms as they are written, in the order in which they first occur."""
    feedback: "array[float]" = field(default_factory=lambda: array("d"))
    p: "array[float]" = field(default_factory=lambda: array("d"))
    """One distribution after another."""
    propensities: "array[float]" = field(default_factory=lambda: array("d"))
    times: "array[float]" = field(default_factory=lambda: array("d"))
    loss_times: "array[float]" = field(default_factory=lambda: array("d"))
    first_vector: list[Cell] | dict[Cell, Cell] | None = None
    """The first distribution, if it is written in one cell. All others must have its shape."""


def gather(table: Table, columns: Columns, most_rows: int | None = None) -> dict[str | None, Gathered]:
    """The rows for each value of the column `by`, or all under None."""
    gatherer = _Gatherer(table, columns)
    for line, row in islice(table.rows(columns.used), most_rows):
        try:
            gatherer.add(line, row)
        except UsageError as error:
            raise UsageError(f"{table.unit} {line}: {error}") from error
    gatherer.clock.check_separators(table.unit)
    if gatherer.lost_with_time:
        feedback, loss_time = (table.header[columns.single[field]].strip() for field in ("feedback", "loss_time"))
        table.remarks.note(
            f"Rows with a time in {loss_time!r} and nothing in {feedback!r}: {gatherer.lost_with_time:,}. "
            "They were taken as lost. If the learner was given a default value there, write it in."
        )
    return gatherer.learners


class _Gatherer:
    def __init__(self, table: Table, columns: Columns) -> None:
        self.learners: dict[str | None, Gathered] = {}
        self.clock = Clock()
        self.lost_with_time = 0
        """How many rows have no loss, and yet a time for it."""
        self._unit = table.unit
        self._distribution = columns.distribution
        self._names = {field: table.header[column].strip() for field, column in columns.single.items()}
        self._p_names = [table.header[column].strip() for column in columns.used[len(columns.single) :]]
        self._may_lose = table.marks_lost_losses or "loss_time" in columns.single

    def add(self, line: int, row: list[Cell]) -> None:
        named = dict(zip(self._names, row))
        rows = self._learner(self._group(named["by"]) if "by" in named else None)
        rows.lines.append(line)
        rows.arms.append(rows.spellings.setdefault(str(named["arm"]), len(rows.spellings)))
        feedback = self._feedback(named["feedback"])
        rows.feedback.append(feedback)
        if self._distribution:
            self._add_distribution(rows, row[len(named) :])
        if "propensity" in named:
            may_be_empty = self._distribution is not None
            rows.propensities.append(_number(named["propensity"], self._names["propensity"], may_be_empty))
        if "time" in named:
            rows.times.append(self._time(named, "time", line))
        if "loss_time" in named:
            rows.loss_times.append(self._loss_time(named, line, math.isnan(feedback), rows.times[-1]))

    def _group(self, cell: Cell) -> str:
        name = "" if cell is None else str(cell).strip()
        if not name:
            raise UsageError(f"{self._names['by']!r} is empty, so the row belongs to no learner.")
        return name

    def _learner(self, name: str | None) -> Gathered:
        if name not in self.learners:
            if len(self.learners) == MOST_LEARNERS:
                raise UsageError(
                    f"{self._names['by']!r} has more than {MOST_LEARNERS:,} values, which is the limit for --by. "
                    "If each does name a learner, split the log."
                )
            self.learners[name] = Gathered()
        return self.learners[name]

    def _feedback(self, cell: Cell) -> float:
        try:
            return _number(cell, self._names["feedback"], self._may_lose)
        except UsageError as error:
            if not cells.is_empty(cell):
                raise
            raise UsageError(
                f"{error} If it never arrived, give the times: --column time=NAME --column loss_time=NAME."
            ) from None

    def _add_distribution(self, rows: Gathered, p: Sequence[Cell]) -> None:
        is_in_one_cell = len(p) == 1
        if is_in_one_cell:
            p = self._unpacked(rows, p[0])
        numbers = list(map(cells.number, p))
        if not math.isfinite(sum(numbers)):
            for arm, cell in enumerate(p):
                _number(cell, f"{self._p_names[0]}_{arm}" if is_in_one_cell else self._p_names[arm])
        rows.p.extend(numbers)

    def _unpacked(self, rows: Gathered, cell: Cell) -> list[Cell]:
        vector = cells.vector(cell)
        if rows.first_vector is None:
            if vector is None or len(vector) < 2:
                raise UsageError(f"{self._p_names[0]!r} is not a list or an object with two probabilities or more.")
            rows.first_vector = vector
        first = rows.first_vector
        if isinstance(first, list):
            if isinstance(vector, list) and len(vector) == len(first):
                return vector
            shape = f"a list of {len(first)} numbers"
        else:
            if isinstance(vector, dict) and vector.keys() == first.keys():
                return [vector[label] for label in first]
            shape = f"an object with the labels {', '.join(map(str, first)):.100}"
        raise UsageError(
            f"{self._p_names[0]!r} is not {shape}, as on {self._unit} {rows.lines[0]}. "
            "If the log holds several learners, give --by NAME."
        )

    def _time(self, named: dict[str, Cell], field: str, line: int) -> float:
        if cells.is_empty(named[field]):
            raise UsageError(f"{self._names[field]!r} is empty, so the row has no place in time.")
        return self.clock.read(named[field], self._names[field], line)

    def _loss_time(self, named: dict[str, Cell], line: int, is_lost: bool, time: float) -> float:
        if is_lost:
            self.lost_with_time += not cells.is_empty(named["loss_time"])
            return math.inf
        if cells.is_empty(named["loss_time"]):
            raise UsageError(
                f"{self._names['loss_time']!r} is empty, and {self._names['feedback']!r} is not. "
                "Leave both empty if it never reached the learner, or else give its time."
            )
        loss_time = self.clock.read(named["loss_time"], self._names["loss_time"], line)
        if loss_time < time:
            self.clock.check_separators(self._unit)
            raise UsageError(
                f"the loss arrives at {named['loss_time']}, before its draw at {named['time']}. "
                "Both times must come from one clock, in one unit and with the same digits."
            )
        return loss_time


def _number(cell: Cell, name: str, may_be_empty: bool = False) -> float:
    number = cells.number(cell)
    if math.isfinite(number):
        return number
    if may_be_empty and cells.is_empty(cell):
        return math.nan
    fault = "is empty" if cell in (None, "") else f"is {cell!r:.60}, which is not a finite number"
    raise UsageError(f"{name!r} {fault}.")
