"""Where a claim's arguments range.

The vectors of one case share a dimension `d`, its sequences a number of rounds `T`, and its matrices a number of rows
`n`. Each can be given on any one argument, as a number or as a range such as `(2, 5)`. A claim that states no
T is about every T from 1, and one that states no d about every d from 2. An end of `np.inf` means no bound.
"""

import math
from fractions import Fraction
from typing import Any

from omdcheck import sampling
from omdcheck.f64.regularizers import Regularizer
from omdcheck.inputs import exact_fraction
from omdcheck.inputs import integer as _integer
from omdcheck.language.ball_domain import InBall
from omdcheck.language.constants import DOUBT, simple_readings
from omdcheck.language.definition import LARGEST
from omdcheck.language.domain import Domain, FeasibleSets, Options, Points, Range, Reals, Regularizers
from omdcheck.language.reference import name_of
from omdcheck.language.separable import OwnRegularizer

__all__ = [
    "arm",
    "ball",
    "choice",
    "feasible_set",
    "integer",
    "matrix",
    "regularizer",
    "scalar",
    "sequence",
    "series",
    "simplex",
    "vector",
]

LARGEST_END = 1e300
"""So that the width of a range is a float."""
LARGEST_RADIUS = 1e150
"""So that its square is a float."""
LARGEST_INTEGER = 10**18
_Size = int | tuple[int, int | float | None] | None
_BUILT_IN = ("NegativeEntropy", "Euclidean", "LogBarrier", "Tsallis")


def scalar(low: Any, high: Any) -> Domain:
    """A number in [low, high], searched on a linear and a log scale, and at its ends."""
    return _box(low, high)


def vector(low: Any, high: Any, *, d: _Size = None) -> Domain:
    """A vector with every coordinate in [low, high]."""
    return _box(low, high, axes=("d",), d=_range("d", d))


def simplex(*, boundary: bool = False, d: _Size = None) -> Domain:
    """A point whose coordinates sum to exactly 1. They are positive, unless `boundary` lets them be 0."""
    low = 0 if boundary else sampling.TINY
    return Points(low=low, high=LARGEST_END, boundary=boundary, axes=("d",), d=_range("d", d))


def ball(radius: Any = 1, norm: int = 2, *, d: _Size = None) -> Domain:
    """A vector whose 1-norm or 2-norm is at most the radius. The search reaches the boundary exactly."""
    if norm not in (1, 2) or not 0 < radius <= LARGEST_RADIUS:
        raise ValueError(f"A ball needs a norm of 1 or 2 and 0 < radius ≤ 1e150, got {norm!r} and {radius!r}.")
    inner, outer = _enclosure(radius)
    reach = 2 * float(inner)
    return InBall(
        low=-reach, high=reach, ends=(-outer, outer), radius=inner, norm=int(norm), axes=("d",), d=_range("d", d)
    )


def sequence(low: Any, high: Any, *, T: _Size = None, d: _Size = None) -> Domain:
    """A loss vector for each round, with coordinates in [low, high]."""
    return _box(low, high, axes=("T", "d"), d=_range("d", d), T=_range("T", T))


def series(low: Any, high: Any, *, T: _Size = None) -> Domain:
    """A number in [low, high] for each round, such as a rate, or a coin for `m.draw`."""
    return _box(low, high, axes=("T",), T=_range("T", T))


def matrix(low: Any, high: Any, n: _Size = None, *, d: _Size = None) -> Domain:
    """An n × d array with every entry in [low, high]. `n` is `(2, 6)` by default."""
    return _box(low, high, axes=("n", "d"), d=_range("d", d), n=_range("n", n))


def integer(low: int | float | None, high: int | float | None) -> Domain:
    """A Python integer from low to high, both included. An end of `None` means no bound."""
    has_low, has_high = low not in (None, -math.inf), high not in (None, math.inf)
    least = _integer("low", low, -LARGEST_INTEGER, LARGEST_INTEGER) if has_low else -2 * LARGEST_INTEGER
    greatest = (
        _integer("high", high, max(least, -LARGEST_INTEGER), LARGEST_INTEGER) if has_high else 2 * LARGEST_INTEGER
    )
    ends = Fraction(least) if has_low else -math.inf, Fraction(greatest) if has_high else math.inf
    return Options(values=range(least, greatest + 1), ends=ends)


def arm() -> Domain:
    """A Python integer from 0 to d − 1."""
    return Options(values=None)


def choice(*values: int | float | str) -> Domain:
    """One of these integers, constants or strings."""
    if not values or not all(isinstance(value, int | float | str) for value in values):
        raise ValueError(f"choice takes one or more integers, floats or strings, not {values!r}.")
    return Options(values=values)


def regularizer(*choices: str | OwnRegularizer | Regularizer) -> Domain:
    """One of these, by default the reference's four. Name those as strings; "Tsallis" comes with any q in (0, 1]."""
    named: dict[str, Any] = {}
    for psi in choices or _BUILT_IN:
        if isinstance(psi, Regularizer) or (isinstance(psi, OwnRegularizer) and psi.name not in _BUILT_IN):
            if named.setdefault(name_of(psi), psi) != psi:
                raise ValueError(f"Two regularizers have the name {name_of(psi)!r}. Give each a name of its own.")
        elif isinstance(psi, str) and psi in _BUILT_IN:
            named[psi] = None
        else:
            raise ValueError(f"Expected one of {_BUILT_IN}, or a Separable with another name, got {psi!r}.")
    return Regularizers(choices=named)


def feasible_set() -> Domain:
    """The simplex, with or without a floor and a cap."""
    return FeasibleSets()


def _box(low: Any, high: Any, **shape: Any) -> Domain:
    low, high = (exact_fraction(end) if isinstance(end, Fraction) else end for end in (low, high))
    bounds = [end for end, no_bound in ((low, -math.inf), (high, math.inf)) if end != no_bound]
    if not (low <= high and all(abs(end) <= LARGEST_END for end in bounds)):
        raise ValueError(
            f"A domain needs low ≤ high, each within ±1e300 or else no bound, got low = {low!r} and high = {high!r}."
        )
    lowest, low_inside = (-math.inf, -math.inf) if low == -math.inf else _enclosure(low)
    high_inside, highest = (math.inf, math.inf) if high == math.inf else _enclosure(high)
    least, greatest = sampling.inward(low_inside, high_inside)
    if least > greatest:
        raise ValueError(f"No float lies in [{low}, {high}]. Write the number in the claim, or use domains.choice.")
    return Reals(low=least, high=greatest, ends=(lowest, highest), **shape)


def _enclosure(end: Any) -> tuple[Fraction, Fraction]:
    """The least and the most that an end can mean. They differ for a float such as math.log(2)."""
    readings = simple_readings(float(end)) if isinstance(end, float) else [exact_fraction(end)]
    if readings:
        return min(readings), max(readings)
    doubt = abs(Fraction(end)) * DOUBT
    return Fraction(end) - doubt, Fraction(end) + doubt


def _range(name: str, size: _Size) -> Range | None:
    if size is None:
        return None
    largest = LARGEST[name]
    low, high = size if isinstance(size, tuple | list) else (size, size)
    low = _integer(name, low, 1, largest)
    return low, None if high in (None, math.inf) else _integer(name, high, low, largest)
