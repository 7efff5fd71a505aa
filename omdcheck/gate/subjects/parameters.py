"""Reading what a user states about a subject: values and ranges, as text or as Python values."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import numpy as np

from omdcheck.catalog import LearnerKind
from omdcheck.catalog.kinds import MOST_ARMS
from omdcheck.catalog.laws.allowances import FINEST
from omdcheck.gate.subjects.script import Parameters
from omdcheck.gate.subjects.shape import Shape
from omdcheck.loading import UsageError

Value = int | float | bool | str
Ranges = dict[str, tuple[Any, Any]]
"""The two ends for `d` and for each parameter. A single value is both ends, and only numbers have two that differ."""

DEFAULT_ARMS = (2, 1000)
LARGEST_LOSS = 1e12
"""Far above any real loss. A million of these, each over the least probability, still add up in float32."""
LONGEST_DELAY = 1_000_000
"""As long as the longest run."""
COARSEST_ACCURACY = 0.1
"""With more error than this allowed, nearly any update would pass."""
_NUMBER = r"\s*[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?\s*"
_MISWRITTEN_RANGE = re.compile(rf"[\[(]?{_NUMBER}(?:[-,:]|\.\.\.){_NUMBER}[\])]?", re.IGNORECASE)
"""Such as 0,1 or 0-1, which would be passed on as text, and 0...1, which would be read as 0 to 0.1."""


def read_ranges(shape: Shape, given: Mapping[str, object]) -> Ranges:
    """The range of `d` and of each parameter. `given` holds only those, and a kind has defaults for the rest."""
    ranges: Ranges = {"d": DEFAULT_ARMS}
    kind = shape.kind
    if kind is None:
        return ranges | {name: _keyword_range(name, value) for name, value in given.items()}
    ranges |= {parameter.name: (parameter.low, parameter.high) for parameter in kind.parameters}
    for name, value in given.items():
        low, high = _ends(name, value)
        ranges[name] = _ordered(name, kind.value(name, low), kind.value(name, high))
    return ranges


def checked_parameters(shape: Shape, stored: Mapping[str, object]) -> Parameters:
    """The value of `d` and of some parameters, from a stored case."""
    if shape.kind:
        return {name: shape.kind.value(name, value) for name, value in stored.items()}
    if not all(name.isidentifier() and isinstance(value, Value) for name, value in stored.items()):
        raise UsageError("A parameter must have a name, and be a number, true, false or text.")
    return {**stored, "d": read_integer("d", stored["d"], 2, MOST_ARMS)}


def read_losses(shape: Shape, given: object = None) -> tuple[float, float]:
    """The range of the losses."""
    ends = _ends("losses", shape.default_losses if given is None else given)
    low, high = _ordered("losses", *(read_number("losses", end, -LARGEST_LOSS, LARGEST_LOSS) for end in ends))
    if isinstance(shape.kind, LearnerKind) and shape.kind.unit_losses and not 0 <= low <= high <= 1:
        raise UsageError(f"losses = {low:g}..{high:g}, but {shape.name} is defined for losses in [0, 1].")
    return low, high


def read_accuracy(given: object = None) -> float | None:
    return None if given is None else read_number("accuracy", given, FINEST, COARSEST_ACCURACY)


def read_delay(given: object = None) -> tuple[int, int] | None:
    if given is None:
        return None
    return _ordered("delay", *(read_integer("delay", end, 0, LONGEST_DELAY) for end in _ends("delay", given)))


def read_number(name: str, given: Any, low: float, high: float) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(given, bool) and low <= float(given) <= high:
            return float(given)
    raise UsageError(f"{name} = {given!r}, but it must be a number from {low:g} to {high:g}.")


def read_integer(name: str, given: Any, low: int, high: float = math.inf) -> int:
    if not (str(given).strip().isdecimal() and low <= int(given) <= high):
        rule = f"from {low} to {high:,}" if high < math.inf else f"of at least {low}"
        raise UsageError(f"{name} = {given!r}, but it must be an integer {rule}.")
    return int(given)


def read_truth(name: str, given: object) -> bool:
    value = keyword_value(given) if isinstance(given, str) else given
    if not isinstance(value, bool):
        raise UsageError(f"{name} = {given!r}, but it must be true or false.")
    return value


def keyword_value(text: str) -> Value:
    """What the text of `--set NAME=TEXT` stands for: an integer, a float, a truth value, or else the text itself."""
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _keyword_range(name: str, given: object) -> tuple[Value, Value]:
    """The range of a parameter that only the subject knows. It is one of integers if both ends are written so."""
    if not name.isidentifier():
        raise UsageError(f"{name!r} cannot be the name of a parameter.")
    ends = _ends(name, given)
    if name == "d":
        return _ordered(name, *(read_integer(name, end, 2, MOST_ARMS) for end in ends))
    low, high = (_keyword(name, end) for end in ends)
    if type(low) is type(high) and low == high:
        return low, high
    if isinstance(low, bool | str) or isinstance(high, bool | str):
        raise UsageError(f"{name} = {given!r}, but both ends of a range must be numbers.")
    if isinstance(low, float) or isinstance(high, float):
        return _ordered(name, float(low), float(high))
    return _ordered(name, low, high)


def _keyword(name: str, given: object) -> Value:
    """A value that a case can store exactly."""
    value = keyword_value(given) if isinstance(given, str) else given
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    raise UsageError(
        f"{name} = {given!r}, but it must be a finite number, true, false or text. "
        "To pass anything else, gate a small function that builds the subject with it."
    )


def _ends(name: str, given: object) -> tuple[object, object]:
    """A range is two values, the text LOW..HIGH, or one value for both ends."""
    if isinstance(given, str):
        if _MISWRITTEN_RANGE.fullmatch(given):
            raise UsageError(f"{name} = {given!r}, but a range is written with two dots, as in 0.1..0.5.")
        ends: list[object] = [*given.split("..")]
    else:
        ends = list(given) if isinstance(given, list | tuple) else [given]
    if len(ends) not in (1, 2):
        raise UsageError(f"{name} = {given!r}, but it must be one value, or the two ends of a range.")
    return ends[0], ends[-1]


def _ordered(name: str, low: Any, high: Any) -> tuple[Any, Any]:
    if low > high:
        raise UsageError(f"The range of {name}, {low:g}..{high:g}, is empty.")
    return low, high
