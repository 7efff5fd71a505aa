"""Times, as numbers or in ISO 8601. Only their order matters, so it is kept exactly, or the time is refused."""

import math
import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal, InvalidOperation
from typing import Any

from omdcheck.gate.audit.reading.table import Cell
from omdcheck.loading import UsageError

_MICROSECOND = timedelta(microseconds=1)
_NANOSECONDS = re.compile(r"[.,]\d{6}(\d{1,3})")
"""The digits that Python's datetime drops."""
_NEARLY_ISO = re.compile(
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
    r"(?:[T ]+(?P<hour>\d\d?)(?P<rest>:[\d:.,]+) *(?P<half>[AP]M)? *"
    r"(?:(?P<offset>Z|[-+][\d:]+)(?: *\[[^]]+]+| *[A-Z]{2,5}| [-+]\d+)?|(?P<utc>UTC|GMT))?)?",
    re.IGNORECASE,
)
"""The year comes first, so it has one reading: 2024/1/2 9:05. After an offset, the name of the zone adds nothing, as
in Go's 09:05:00 +0100 CET and Java's 09:05+01:00[Europe/Paris]."""
_NAMED_ZONE = re.compile(r"\d *([A-Z]{3,5}|\[?\w+/[A-Z].*)$")
_YEAR_LAST = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d{2,4}\b")
_HAS_THOUSANDS = re.compile(r"-?\d{1,3}([\s',.]\d{3})+([.,]\d*)?")
_MAY_BE_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
"""1,234 and 1.234 are each a little over one in some countries, and over a thousand in others."""


class TimeReader:
    """Turns the times of one log into floats in the same order.

    They count from the first time that it reads, since a float cannot hold the nanoseconds since 1970.
    """

    def __init__(self) -> None:
        self._origin: Any = None
        self._first_cell: Cell = None
        self._spellings: defaultdict[str, dict[str, tuple[int, str]]] = defaultdict(dict)
        """For each column, each way in which it writes numbers, with the first line and cell that do."""

    def read(self, cell: Cell, column: str, line: int) -> float:
        value = _parsed(cell)
        if value is None:
            raise UsageError(f"{column!r} is {cell!r:.60}, {_why_unreadable(str(cell))}")
        if self._origin is None:
            self._origin = value if isinstance(value, datetime) else int(float(value))
            self._first_cell = cell
        if _form(value) != _form(self._origin):
            raise UsageError(
                f"{column!r} is {cell!r:.60}, which is {_form(value)}, and the first time, {self._first_cell!r:.60}, "
                f"is {_form(self._origin)}. Write all times in one way."
            )
        if isinstance(value, datetime):
            finer = _NANOSECONDS.search(str(cell))
            nanoseconds = int(finer[1].ljust(3, "0")) if finer else 0
            return float((value - self._origin) // _MICROSECOND * 1000 + nanoseconds)
        if isinstance(cell, str):
            self._spellings[column].setdefault(_spelling(cell.strip()), (line, cell))
        return float(value - self._origin)

    def check_separators(self, unit: str) -> None:
        """Refuse a column whose order would change if its commas or points separate thousands."""
        for column, seen in self._spellings.items():
            for mark in ",.":
                doubtful = seen.get(f"{mark} or thousands")
                if doubtful and mark not in seen and len(seen) > 1:
                    line, cell = doubtful
                    raise UsageError(
                        f"{unit} {line}: {column!r} is {cell!r}, where {mark!r} may separate thousands or decimals. "
                        "Write the times with no separator of thousands, and the same number of decimals in each."
                    )


def _form(time: object) -> str:
    return f"a date with {'a' if time.tzinfo else 'no'} time zone" if isinstance(time, datetime) else "a number"


def _spelling(text: str) -> str:
    mark = "," if "," in text else "." if "." in text else ""
    return f"{mark} or thousands" if mark and _MAY_BE_GROUPED.fullmatch(text) else mark


def _parsed(cell: Cell) -> int | float | Decimal | datetime | None:
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    text = str(cell).strip()
    if ":" not in text:
        with suppress(InvalidOperation):
            number = Decimal(text.replace(",", "."))
            return number if number.is_finite() and math.isfinite(number) else None
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _nearly_iso(text)


def _nearly_iso(text: str) -> datetime | None:
    parts = _NEARLY_ISO.fullmatch(text)
    if not parts:
        return None
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].upper() == "PM" else 0)
    date = f"{parts['year']}-{parts['month']:0>2}-{parts['day']:0>2}"
    zone = "Z" if parts["utc"] else (parts["offset"] or "").upper()
    try:
        return datetime.fromisoformat(f"{date}T{hour:02}{parts['rest'] or ':00'}{zone}")
    except ValueError:
        return None


def _why_unreadable(text: str) -> str:
    remedy = "Write times as plain numbers, or in ISO 8601, as 2024-03-01T09:30:00.250Z."
    if _YEAR_LAST.match(text.strip()):
        return f"a date whose day and month could be in either order. {remedy}"
    if _NAMED_ZONE.search(text.strip()):
        return f"whose zone has a name and no offset from UTC, which leaves the time in doubt. {remedy}"
    if _HAS_THOUSANDS.fullmatch(text.strip()):
        return f"which has a separator of thousands. {remedy}"
    return f"which cannot be read as a time. {remedy}"
