"""What a check found for one learner, and where in the file."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.finding import Finding, Table
from omdcheck.gate.audit.log import BanditLog

_ARMS_SHOWN = 8
_ROWS_SHOWN = 4
"""A failure's table is this wide and this long, so that it fits a terminal."""


@dataclass(frozen=True, repr=False)
class LogFinding(Finding):
    """A check starts as one that holds, and these methods give its other outcomes."""

    line: int | None = None
    """The first bad line, if it failed at one."""
    cause: str | None = None
    learner: str | None = None
    """With `--by`, the learner whose failure it tells of."""

    def skipped(self, reason: str) -> Self:
        return replace(self, verdict="skipped", passed=True, message=reason, cases=0)

    def undecided(self, reason: str) -> Self:
        return replace(self, verdict="undecided", passed=False).saying(reason)

    def failed(self, log: BanditLog, row: int, message: str, *details: Table) -> Self:
        place = log.place(row)
        if log.learner is not None or log.times is not None:
            place += f" (draw {row + 1})"
        elif log.unit == "line":
            place += f" (row {row + 1})"
        line = int(log.lines[row])
        failure = replace(self, verdict="wrong", passed=False, line=line, closest=log.place(row), details=details)
        return replace(failure, message=f"{place}: {message}", figures=self.figures | {"line": line, "row": row + 1})

    def saying(self, sentence: str | None) -> Self:
        return replace(self, message=" ".join(filter(None, [self.message.strip(), sentence])))

    def caused_by(self, cause: str | None) -> Self:
        if cause is None:
            return self
        return replace(self, cause=cause, figures=self.figures | {"diagnosis": cause}).saying(f"Likely cause: {cause}.")


def last_rows(log: BanditLog, last: int, arm: int, expected: Array | None = None) -> Table:
    shown = sorted({*range(min(len(log.labels), _ARMS_SHOWN)), arm}) if log.is_full else [arm]
    names = [f"p{log.labels[i]}" for i in shown] if log.is_full else ["propensity"]
    rows = []
    for row in range(max(last + 1 - _ROWS_SHOWN, 0), last + 1):
        feedback = "lost" if np.isnan(log.feedback[row]) else f"{log.feedback[row]:.12g}"
        p = log.p[row, shown] if log.is_full else log.p[row]
        rows.append((str(log.lines[row]), log.labels[log.arms[row]], feedback, *(f"{x:.12g}" for x in p)))
    if expected is not None:
        rows.append(("expected", "", "", *(f"{x:.12g}" for x in expected[shown])))
    columns = (log.unit, "arm", "reward" if log.is_reward else "loss", *names)
    return Table("The first bad row, and those before it", columns, tuple(rows))
