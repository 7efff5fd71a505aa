"""The kinds of domain. A domain draws the values of one argument, and carries them into an arithmetic.

In a case, a value is plain JSON. In a batch, the values of a continuous domain are an array with the cases on its last
axis, and a discrete domain has one value for all of them.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omdcheck import f64, sampling
from omdcheck.f64.arrays import Array
from omdcheck.inputs import Simplex
from omdcheck.language import patterns
from omdcheck.language.arithmetic import Arithmetic
from omdcheck.language.constants import simplest
from omdcheck.language.rationals import Integer
from omdcheck.language.reference import name_of
from omdcheck.language.value import Value, lift
from omdcheck.language.writing import shortened, written

Sizes = dict[str, int]
"""`d`, the number of coordinates, `T`, the number of rounds, and `n`, the number of rows of a matrix."""
Range = tuple[int, int | None]
End = Fraction | float
"""An end of a range. It is a float only where it is ±∞."""
SHORT = (0, 0.25, 0.5, 0.75, 1, 2, 3, 4, 8, 10, 20, 100)
"""The numbers that one would try on paper."""
SHORT_RUN = 6
"""A sequence of more rounds is drawn, moved and shown as a pattern, and not entry by entry."""
MOST_SHORTENED = 200
"""The numbers of a larger array are shortened all at once, and not one by one."""
ORDINARY = 30
"""Beyond this, a rate times a loss can be an exponent for which no ball has enough digits."""
SUM_ERROR = 1e-12
"""How far from 1 the floats of a point of the simplex may sum: over an ulp for each of a thousand coordinates."""
LARGEST_TOTAL = 10**6
"""Whole weights that sum to no more than this are shown as fractions."""


@dataclass(frozen=True, kw_only=True)
class Domain(ABC):
    axes: tuple[str, ...] = ()
    """The sizes along which a value runs."""
    d: Range | None = None
    T: Range | None = None
    n: Range | None = None

    @abstractmethod
    def sample(self, rng: np.random.Generator, sizes: Sizes, n: int) -> Any: ...

    @abstractmethod
    def lift(self, m: Arithmetic, value: Any) -> Any:
        """The argument that the claim gets for a value in a batch."""

    @abstractmethod
    def contains(self, value: Any, sizes: Sizes) -> bool:
        """Whether a case's value is in the domain. It may raise `TypeError` or `ValueError` instead of saying no."""

    @abstractmethod
    def simpler(self, value: Any) -> Iterator[Any]:
        """Values to try in its place, the simplest first."""

    def is_far_out(self, value: Any) -> bool:
        """Whether a value is beyond the ordinary numbers, on a side that has no bound."""
        return False

    def at(self, values: Any, lane: int) -> Any:
        """The value of one case, from the values of a batch."""
        return values

    def shown(self, value: Any) -> str:
        """The value in a sentence."""
        return repr(value)

    def pasted(self, value: Any) -> str:
        """The value as a Python expression, from whose result `read` gets it back."""
        return repr(value)

    def read(self, given: Any) -> Any:
        """The value of a case, from what a user gives for the argument. Raises `TypeError` or `ValueError`."""
        return given.item() if isinstance(given, np.generic) else given


@dataclass(frozen=True, kw_only=True)
class Reals(Domain):
    """Real numbers in [low, high]: one, or an array of them."""

    low: float
    high: float
    """The least and the greatest float of the range, or ±∞ on a side with no bound. Every value is finite."""
    ends: tuple[End, End] | None = None
    """The range as it was stated. An end that Python had rounded is moved outward by its doubt."""

    @property
    def searched(self) -> tuple[float, float]:
        """The ends of the part that a search covers, which are finite."""
        return sampling.searched(self.low, self.high)

    def sample(self, rng: np.random.Generator, sizes: Sizes, n: int) -> Array:
        shape = (*[sizes[axis] for axis in self.axes], n)
        if self._is_long(shape):
            return sampling.runs(rng, self.low, self.high, (shape[0], math.prod(shape[1:-1]), n)).reshape(shape)
        return sampling.numbers(rng, self.low, self.high, shape)

    def simple(self, sizes: Sizes, picks: NDArray[np.int_]) -> Array:
        """Of the simplest arrays, those with these numbers."""
        return patterns.simple([sizes[axis] for axis in self.axes], *self._levels(), picks).clip(self.low, self.high)

    def _levels(self) -> tuple[float, float]:
        return sampling.corners(self.low, self.high)

    def _is_long(self, shape: tuple[int, ...]) -> bool:
        return "T" in self.axes and shape[0] > SHORT_RUN

    def short(self, rng: np.random.Generator, sizes: Sizes, n: int) -> Array:
        """A sample of the numbers that one would write on paper."""
        inside = [x for x in (*SHORT, *(-x for x in SHORT[1:])) if self.low <= x <= self.high]
        return rng.choice(np.array(inside or self._levels(), float), (*[sizes[axis] for axis in self.axes], n))

    def moved(self, rng: np.random.Generator, values: Array) -> Array:
        if self._is_long(values.shape):
            runs = values.reshape(len(values), -1, values.shape[-1])
            return sampling.bred(rng, runs, self.low, self.high).reshape(values.shape)
        return sampling.moved(rng, values, self.low, self.high)

    def lift(self, m: Arithmetic, value: Array) -> Any:
        return Value(m.backend, m.backend.exact(value))

    def is_far_out(self, value: Any) -> bool:
        return math.isinf(self.high - self.low) and np.abs(value).max() > ORDINARY * max(map(abs, self._levels()))

    def room(self, values: Array) -> Array:
        """How far each number can move either way and stay in the domain, up to its own size."""
        return np.minimum(np.minimum(values - self.low, self.high - values), abs(values))

    def kept_inside(self, values: Array) -> Array:
        return values.clip(*self.searched)

    def at(self, values: Array, lane: int) -> Any:
        return values[..., min(lane, values.shape[-1] - 1)].tolist()

    def contains(self, value: Any, sizes: Sizes) -> bool:
        x = np.array(value, dtype=float)
        return bool((np.isfinite(x) & (x >= self.low) & (x <= self.high)).all())

    def simpler(self, value: Any) -> Iterator[Any]:
        x = np.array(value, dtype=float)
        if self._is_long(x.shape):
            yield from (simpler.tolist() for simpler in patterns.simpler(x, *self._levels()))
            return
        for short in shortened(x):  # all at once, which keeps ties and takes few tries
            yield short.tolist()
        for index in np.ndindex(x.shape if 1 < x.size <= MOST_SHORTENED else (0,)):
            for short in shortened(x[index]):
                changed = x.copy()
                changed[index] = short
                yield changed.tolist()

    def shown(self, value: Any) -> str:
        x = np.array(value, dtype=float)
        return patterns.described(x) if self._is_long(x.shape) else written(value, "()", abridged=True)

    def pasted(self, value: Any) -> str:
        x = np.array(value, dtype=float)
        return patterns.expression(x) if x.ndim and len(x) > SHORT_RUN else written(value, "[]")

    def read(self, given: Any) -> Any:
        x = np.array(given, dtype=float)
        if x.ndim != len(self.axes) or not x.size or not np.isfinite(x).all():
            wanted = ("a finite number", "a vector of finite numbers", "a matrix of finite numbers")[len(self.axes)]
            raise ValueError(f"it must be {wanted}")
        return x.tolist()


@dataclass(frozen=True, kw_only=True)
class Points(Reals):
    """Points of the simplex. A value is weights, which are divided by their sum in the arithmetic at hand."""

    boundary: bool

    def sample(self, rng: np.random.Generator, sizes: Sizes, n: int) -> Array:
        return sampling.weights(rng, sizes["d"], n, self.boundary)

    def short(self, rng: np.random.Generator, sizes: Sizes, n: int) -> Array:
        w = rng.choice([0.0, 1, 1, 1, 2, 3, 9][not self.boundary :], (sizes["d"], n))
        return np.where(w.any(0), w, 1)

    def simple(self, sizes: Sizes, picks: NDArray[np.int_]) -> Array:
        w = super().simple(sizes, picks)
        return np.where(w.any(0), w, 1)

    def _levels(self) -> tuple[float, float]:
        return self.low, 1

    def moved(self, rng: np.random.Generator, values: Array) -> Array:
        w = sampling.moved(rng, values, self.low, 1)
        return self.kept_inside(np.where(w.any(0), w, values))

    def kept_inside(self, values: Array) -> Array:
        w = np.maximum(values, self.low)
        w = np.where(w.any(0), w, 1)
        return np.maximum(w / w.sum(0), self.low)

    def lift(self, m: Arithmetic, value: Array) -> Any:
        weights = super().lift(m, value)
        if value.shape[-1] > 1 or value.dtype == object:
            return weights / m.sum(weights)
        # Equal weights become one and the same ball, so that their tie needs no assuming.
        _, first, positions = np.unique(value[:, 0], return_index=True, return_inverse=True)
        return (weights[first] / m.sum(weights))[positions]

    def contains(self, value: Any, sizes: Sizes) -> bool:
        return super().contains(value, sizes) and any(value)

    def simpler(self, value: Any) -> Iterator[Any]:
        x = np.array(value)
        for whole in (*(np.round(x / x.sum() * parts) for parts in (2, 4, 10)), x / x[x > 0].min()):
            yield np.round(whole).tolist()
        for weights in super().simpler(value):
            total = math.fsum(weights)
            yield weights if total <= 0 or _is_whole(weights) else [weight / total for weight in weights]

    def shown(self, value: Any) -> str:
        total = math.fsum(value)
        if _is_whole(value) and total > 1:
            return f"{super().shown(value)}/{total:.0f}"
        return super().shown(_normalised(value))

    def pasted(self, value: Any) -> str:
        if len(set(value)) == 1 and len(value) > SHORT_RUN:
            return f"[1/{len(value)}] * {len(value)}"
        if not _is_whole(value):
            return super().pasted(_normalised(value))
        shares = [Fraction(int(weight), int(sum(value))) for weight in value]
        return f"[{', '.join(written(float(p)) if p.denominator in (2, 4, 5, 10) else str(p) for p in shares)}]"

    def read(self, given: Any) -> Any:
        x = super().read(given)
        if min(x) < 0 or abs(math.fsum(x) - 1) > SUM_ERROR:
            raise ValueError("it must be a distribution: nonnegative, with a sum of 1")
        shares = [simplest(p) for p in x]
        fractions = [share for share in shares if share is not None]
        total = math.lcm(*(share.denominator for share in fractions))
        is_fractions = len(fractions) == len(x) and sum(fractions) == 1 and total <= LARGEST_TOTAL
        return [float(share * total) for share in fractions] if is_fractions else x


def _is_whole(weights: list[float]) -> bool:
    return all(float(weight).is_integer() for weight in weights) and sum(weights) <= LARGEST_TOTAL


def _normalised(weights: list[float]) -> list[float]:
    total = math.fsum(weights)
    return weights if abs(total - 1) <= SUM_ERROR else [weight / total for weight in weights]


@dataclass(frozen=True, kw_only=True)
class Options(Domain):
    """One of a few plain values, the simplest first."""

    values: range | tuple[Any, ...] | None
    """None for the arms, from 0 to d − 1. Where integers have no bound, these are the ones that a search covers."""
    ends: tuple[End, End] | None = None
    """A range of integers as it was stated."""

    def is_far_out(self, value: Any) -> bool:
        return math.inf in map(abs, self.ends or ()) and abs(value) > ORDINARY

    def _among(self, sizes: Sizes) -> Any:
        return range(sizes["d"]) if self.values is None else self.values

    def sample(self, rng: np.random.Generator, sizes: Sizes, n: int) -> Any:
        values = self._among(sizes)
        if self.ends and not all(map(math.isfinite, self.ends)):
            return sampling.unbounded_integer(rng, values[0], values[-1])
        any_index, low_index = rng.integers(len(values)), int((len(values) + 1) ** rng.random()) - 1
        return values[rng.choice(np.array([any_index, any_index, low_index, -rng.integers(2)]))]

    def lift(self, m: Arithmetic, value: Any) -> Any:
        if isinstance(value, float):
            return lift(m.backend, simplest(value) or value if math.isfinite(value) else value)
        return Integer(value) if type(value) is int else value

    def contains(self, value: Any, sizes: Sizes) -> bool:
        if self.ends:
            return type(value) is int and self.ends[0] <= value <= self.ends[1]
        return (isinstance(self.values, tuple) or type(value) is int) and value in self._among(sizes)

    def simpler(self, value: Any) -> Iterator[Any]:
        yield from (0, 1, -1) if self.ends else ()
        yield from (self.values or range(value))[:8]
        if not isinstance(self.values, tuple):
            yield from (value // 2, value - 1)


@dataclass(frozen=True, kw_only=True)
class Regularizers(Domain):
    """A value is `[name]`, or `["Tsallis", q]`."""

    choices: dict[str, Any]
    """By name: a regularizer of the user's, or None for one of the reference's four."""

    def sample(self, rng: np.random.Generator, sizes: Sizes, n: int) -> Any:
        name = list(self.choices)[rng.integers(len(self.choices))]
        orders = [0.5, 1 - 1e-12, 10 ** (-6 * rng.random()), *rng.uniform(0.01, 1, 3)]
        return [name, float(rng.choice(orders))] if name == "Tsallis" else [name]

    def lift(self, m: Arithmetic, value: Any) -> Any:
        name, *orders = value
        if self.choices[name] is not None:
            return m.regularizer(self.choices[name])
        return getattr(m, name)(*[Fraction(q) for q in orders])

    def contains(self, value: Any, sizes: Sizes) -> bool:
        name, *orders = value
        return name in self.choices and len(orders) == (name == "Tsallis") and all(0 < q <= 1 for q in orders)

    def simpler(self, value: Any) -> Iterator[Any]:
        yield from ([name] for name in self.choices if name != "Tsallis")
        for q in value[1:]:
            yield from (["Tsallis", float(short)] for short in shortened(np.array(q)))

    def shown(self, value: Any) -> str:
        return f"{value[0]}({', '.join(map(repr, value[1:]))})"

    def pasted(self, value: Any) -> str:
        return f"f64.{self.shown(value)}" if self.choices.get(value[0]) is None else repr(value[0])

    def read(self, given: Any) -> Any:
        if isinstance(given, str | list | tuple):
            value = [given] if isinstance(given, str) else list(given)
        elif name_of(given) in self.choices:
            value = [name_of(given)]
        else:
            value = ["Tsallis", float(given.q)] if isinstance(given, f64.Tsallis) else [type(given).__name__]
        if not self.contains(value, {}):
            raise ValueError(f"it must be one of the regularizers {', '.join(self.choices)}")
        return value


@dataclass(frozen=True, kw_only=True)
class FeasibleSets(Domain):
    """A value is `[floor, cap]`."""

    def sample(self, rng: np.random.Generator, sizes: Sizes, n: int) -> Any:
        return list(sampling.floor_and_cap(rng, sizes["d"]))

    def lift(self, m: Arithmetic, value: Any) -> Any:
        return m.Simplex(*map(Fraction, value))

    def contains(self, value: Any, sizes: Sizes) -> bool:
        floor, cap = map(Fraction, value)
        return 0 <= floor <= Fraction(1, sizes["d"]) <= cap <= 1

    def simpler(self, value: Any) -> Iterator[Any]:
        floor, cap = value
        yield from ([float(short), cap] for short in shortened(np.array(floor)))
        yield from ([floor, float(short)] for short in shortened(np.array(cap)))

    def shown(self, value: Any) -> str:
        return f"Simplex(floor={value[0]!r}, cap={value[1]!r})"

    def pasted(self, value: Any) -> str:
        return f"f64.{self.shown(value)}"

    def read(self, given: Any) -> Any:
        floor, cap = (given.floor, given.cap) if isinstance(given, Simplex) else given
        return [float(floor), float(cap)]
