"""Which columns of a table hold the arm, the loss, the probabilities and the times."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass

from omdcheck.gate.audit.reading.table import LogTable, key, number, vector
from omdcheck.gate.audit.settings import TIMES, AuditSettings
from omdcheck.loading import UsageError

_ABOUT_ONE = 0.1
"""Columns are taken for a distribution, unasked, only if their first row sums to 1 within this."""


@dataclass(frozen=True)
class LogColumns:
    single: dict[str, int]
    """The column of `arm` and `feedback`, and of any of `propensity`, `time`, `loss_time` and `by`."""
    is_reward: bool
    p: list[int]
    """A column for each arm, in the arms' order. Or one whose cells hold lists or objects. Or none."""
    p_counts_from_one: bool

    @property
    def used(self) -> list[int]:
        return [*self.single.values(), *self.p]


def find(table: LogTable, settings: AuditSettings) -> LogColumns:
    names = {**table.columns, **settings.columns}
    is_reward = _has_rewards(table, settings)
    fields = ["arm", "reward" if is_reward else "loss", *(field for field in TIMES if field in names)]
    if "propensity" in names or table.find("propensity"):
        fields.append("propensity")
    single = {
        "feedback" if field in ("loss", "reward") else field: _required(table, names.get(field, field), field)
        for field in fields
    }
    if settings.by is not None:
        single["by"] = _required(table, settings.by, "by")

    if "propensity" in single and "p" not in settings.columns:
        return LogColumns(single, is_reward, *_beside_propensities(table, settings))
    p, counts_from_one = _distribution(table, settings)
    if not p and ("propensity" not in single or "propensity" in settings.columns):
        raise _no_probabilities(table, settings.column("p"))
    return LogColumns(single, is_reward, p, counts_from_one)


def _has_rewards(table: LogTable, settings: AuditSettings) -> bool:
    """A field that the user named comes first, and then losses before rewards."""
    if "loss" in settings.columns or "reward" in settings.columns:
        return "loss" not in settings.columns
    if "loss" in table.columns or table.find("loss"):
        return False
    if not table.find("reward"):
        raise _missing(table, "'loss' or 'reward'", "--column loss=NAME")
    return True


def _required(table: LogTable, name: str, field: str) -> int:
    found = table.find(name)
    if len(found) > 1:
        raise UsageError(f"the header has {len(found)} columns named {name!r}.")
    if not found:
        raise _missing(table, repr(name), "--by NAME" if field == "by" else f"--column {field}=NAME")
    return found[0]


def _missing(table: LogTable, what: str, remedy: str) -> UsageError:
    return UsageError(
        f"the header has no column {what} among {', '.join(table.header)[:200]!r}. For another name, give {remedy}."
    )


def _no_probabilities(table: LogTable, p: str) -> UsageError:
    if table.find(p):
        return UsageError(f"{p!r} is not a list in the first row. For propensities, give --column propensity={p}.")
    remedy = "--column propensity=NAME or p=PREFIX, or --arms A,B if columns are named after the arms"
    return _missing(table, f"'propensity', and no {p}0, {p}1, …,", remedy)


def _beside_propensities(table: LogTable, settings: AuditSettings) -> tuple[list[int], bool]:
    """The log can be audited without a distribution, so columns that make none, such as p50 and p95, are left alone."""
    with suppress(UsageError):
        p, counts_from_one = _distribution(table, settings)
        if len(p) < 2 or math.isclose(sum(map(number, next(table.rows(p))[1])), 1, abs_tol=_ABOUT_ONE):
            return p, counts_from_one
    return [], False


def _distribution(table: LogTable, settings: AuditSettings) -> tuple[list[int], bool]:
    """The columns of the probabilities, and whether their names count from 1."""
    prefix = settings.column("p")
    for column in table.find(prefix)[:1]:
        _, (first_cell,) = next(table.rows([column]))
        if len(vector(first_cell) or ()) > 1:
            return [column], False
    # Columns such as p_red and p_blue, or else red and blue.
    for names in (_suffixes(table.header, prefix), [(key(name), column) for column, name in enumerate(table.header)]):
        p = [column for label in settings.arms for name, column in names if name == key(label)]
        if p and len(p) == len(settings.arms):
            check_arms(len(p), settings)
            return p, False
    return _by_number(table.header, prefix, settings)


def check_arms(in_log: int, settings: AuditSettings) -> None:
    if settings.values.get("d", in_log) != in_log:
        raise UsageError(f"d is set to {settings.values['d']}, but the log has probabilities for {in_log} arms.")


def _suffixes(header: list[str], prefix: str) -> list[tuple[str, int]]:
    """What follows the prefix in each column's name that has it, and the column."""
    pattern = re.compile(re.escape(key(prefix)) + r"[_. ]?(.+)")
    return [(match[1], column) for column, name in enumerate(header) if (match := pattern.fullmatch(key(name)))]


def _by_number(header: list[str], prefix: str, settings: AuditSettings) -> tuple[list[int], bool]:
    """Columns such as p0 and p1, or p_1 and p_2."""
    numbered = sorted((int(suffix), column) for suffix, column in _suffixes(header, prefix) if suffix.isdecimal())
    if not numbered:
        return [], False
    first = min(numbered[0][0], 1)
    columns: list[int] = []
    for arm, column in numbered:
        expected = first + len(columns)
        if arm < expected:
            raise UsageError(f"the header has two columns {prefix}{arm}.")
        if arm > expected and len(columns) == settings.values.get("d"):
            break
        if arm > expected:
            remedy = f"--set d={len(columns)}" if len(columns) > 1 else "--column propensity=NAME or p=PREFIX"
            raise UsageError(
                f"the header has {header[column]!r} and no column {prefix}{expected}. If the numbers are the "
                f"arms' labels, give --arms {','.join(str(arm) for arm, _ in numbered):.100}. "
                f"If that column is not a probability, give {remedy}."
            )
        columns.append(column)
    if len(columns) == 1:
        raise UsageError(f"the header has no column {prefix}{first + 1}, and a bandit has two arms or more.")
    check_arms(len(columns), settings)
    return columns, first == 1
