"""Which columns of a table hold the arm, the loss, the probabilities and the times."""

import math
import re
from dataclasses import dataclass

from omdcheck.gate.audit.reading import cells
from omdcheck.gate.audit.reading.table import Table, key
from omdcheck.gate.audit.settings import TIMES, Settings
from omdcheck.loading import UsageError

_ABOUT_ONE = 0.1
"""Columns are taken for a distribution, unasked, only if their first row sums to 1 within this."""


@dataclass(frozen=True)
class Distribution:
    """Where the probabilities of all the arms are."""

    columns: list[int]
    """One for each arm, in the arms' order. Or a single column, each of whose cells holds a list or an object."""
    first_number: int = 0
    """Whether the columns' names count from 0 or from 1."""

    @property
    def is_in_one_cell(self) -> bool:
        return len(self.columns) == 1


@dataclass(frozen=True)
class Columns:
    single: dict[str, int]
    """The column of `arm` and `feedback`, and of any of `propensity`, `time`, `loss_time` and `by`."""
    is_reward: bool
    distribution: Distribution | None

    @property
    def used(self) -> list[int]:
        return [*self.single.values(), *(self.distribution.columns if self.distribution else ())]


def find(table: Table, settings: Settings, d: int | None) -> Columns:
    """`d` is the number of arms, if the user gave it."""
    names = table.columns | settings.columns
    is_reward = _has_rewards(table, settings)
    feedback = "reward" if is_reward else "loss"
    single = {
        "arm": _required(table, names.get("arm", "arm"), "--column arm=NAME"),
        "feedback": _required(table, names.get(feedback, feedback), f"--column {feedback}=NAME"),
    }
    propensity = names.get("propensity", "propensity")
    if "propensity" in settings.columns or table.find(propensity):
        single["propensity"] = _required(table, propensity, "--column propensity=NAME")
    for field in TIMES:
        if field in settings.columns:
            single[field] = _required(table, settings.columns[field], f"--column {field}=NAME")
    if settings.by is not None:
        single["by"] = _required(table, settings.by, "--by NAME")

    if "propensity" in single and "p" not in settings.columns:
        distribution = _beside_propensities(table, settings, d)
    else:
        distribution = _distribution(table, settings, d)
        if distribution is None and ("propensity" not in single or "propensity" in settings.columns):
            raise _no_probabilities(table, settings.column("p"))
    return Columns(single, is_reward, distribution)


def _has_rewards(table: Table, settings: Settings) -> bool:
    """A field that the user named comes first, and then losses before rewards."""
    if "loss" in settings.columns or "reward" in settings.columns:
        return "loss" not in settings.columns
    if "loss" in table.columns or table.find("loss"):
        return False
    if not table.find("reward"):
        raise _missing(table, "'loss' or 'reward'", "--column loss=NAME")
    return True


def _required(table: Table, name: str, remedy: str) -> int:
    found = table.find(name)
    if len(found) > 1:
        raise UsageError(f"the header has {len(found)} columns named {name!r}.")
    if not found:
        raise _missing(table, repr(name), remedy)
    return found[0]


def _missing(table: Table, what: str, remedy: str) -> UsageError:
    return UsageError(
        f"the header has no column {what} among {', '.join(table.header)[:200]!r}. For another name, give {remedy}."
    )


def _no_probabilities(table: Table, p: str) -> UsageError:
    if table.find(p):
        return UsageError(f"{p!r} is not a list in the first row. For propensities, give --column propensity={p}.")
    remedy = "--column propensity=NAME or p=PREFIX, or --arms A,B if columns are named after the arms"
    return _missing(table, f"'propensity', and no {p}0, {p}1, …,", remedy)


def _beside_propensities(table: Table, settings: Settings, d: int | None) -> Distribution | None:
    """The log can be audited without a distribution, so columns that make none, such as p50 and p95, are left alone."""
    try:
        distribution = _distribution(table, settings, d)
    except UsageError:
        return None
    if distribution is None or distribution.is_in_one_cell:
        return distribution
    _, first_row = next(table.rows(distribution.columns))
    total = sum(map(cells.number, first_row))
    return distribution if math.isclose(total, 1, abs_tol=_ABOUT_ONE) else None


def _distribution(table: Table, settings: Settings, d: int | None) -> Distribution | None:
    prefix = settings.column("p")
    for column in table.find(prefix)[:1]:
        _, (first_cell,) = next(table.rows([column]))
        if len(cells.vector(first_cell) or ()) > 1:
            return Distribution([column])
    found = _by_label(table.header, prefix, settings.arms) or _by_number(table.header, prefix, d)
    if found:
        check_arms(len(found.columns), d)
    return found


def check_arms(in_log: int, d: int | None) -> None:
    if d not in (None, in_log):
        raise UsageError(f"d is set to {d}, but the log has probabilities for {in_log} arms.")


def _suffixes(header: list[str], prefix: str) -> list[tuple[str, int]]:
    """What follows the prefix in each column's name that has it, and the column."""
    pattern = re.compile(re.escape(key(prefix)) + r"[_. ]?(.+)")
    return [(match[1], column) for column, name in enumerate(header) if (match := pattern.fullmatch(key(name)))]


def _by_label(header: list[str], prefix: str, labels: list[str]) -> Distribution | None:
    """Columns such as p_red and p_blue, or else red and blue."""
    whole_names = [(key(name), column) for column, name in enumerate(header)]
    for names in (_suffixes(header, prefix), whole_names):
        columns = [column for label in labels for name, column in names if name == key(label)]
        if labels and len(columns) == len(labels):
            return Distribution(columns)
    return None


def _by_number(header: list[str], prefix: str, d: int | None) -> Distribution | None:
    """Columns such as p0 and p1, or p_1 and p_2."""
    numbered = sorted((int(suffix), column) for suffix, column in _suffixes(header, prefix) if suffix.isdecimal())
    if not numbered:
        return None
    first = min(numbered[0][0], 1)
    columns: list[int] = []
    for number, column in numbered:
        expected = first + len(columns)
        if number < expected:
            raise UsageError(f"the header has two columns {prefix}{number}.")
        if number > expected and len(columns) == d:
            break
        if number > expected:
            remedy = f"--set d={len(columns)}" if len(columns) > 1 else "--column propensity=NAME or p=PREFIX"
            raise UsageError(
                f"the header has {header[column]!r} and no column {prefix}{expected}. If the numbers are the "
                f"arms' labels, give --arms {','.join(str(number) for number, _ in numbered):.100}. "
                f"If that column is not a probability, give {remedy}."
            )
        columns.append(column)
    if len(columns) == 1:
        raise UsageError(f"the header has no column {prefix}{first + 1}, and a bandit has two arms or more.")
    return Distribution(columns, first)
