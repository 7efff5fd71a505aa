"""Random inputs in batches, with the cases on the last axis. Half are plain, and half go to the hard places."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from omdcheck.f64.arrays import Array

DECADES = 40
"""How far below the largest size a log scale reaches, where the domain runs to 0 and so gives it no end."""
WIDE = 1e12
"""A range wider than this is also sampled at every scale about its point nearest to 0, most of all at ordinary ones."""
TINY = 1e-100
"""The least weight of a simplex point that is not on the boundary."""


def nearest_to_zero(low: float, high: float) -> float:
    return min(max(0.0, low), high)


def searched(low: float, high: float) -> tuple[float, float]:
    """The range, with an end at ±∞ brought in to where the log scale stops."""
    far = min(10.0**DECADES * max(abs(nearest_to_zero(low, high)), 1), 1e305)
    return low if math.isfinite(low) else -far, high if math.isfinite(high) else far


def corners(low: float, high: float) -> tuple[float, float]:
    """The ends of the range, with an ordinary number in place of one at ±∞."""
    ordinary = max(2 * abs(nearest_to_zero(low, high)), 1)
    return low if math.isfinite(low) else -ordinary, high if math.isfinite(high) else ordinary


def numbers(rng: np.random.Generator, low: float, high: float, shape: tuple[int, ...]) -> Array:
    """Numbers in [low, high]: uniform, on a log scale, at and near the ends, tied, nearly tied and one-hot."""
    if high - low <= WIDE:
        return _bounded_numbers(rng, low, high, shape)
    rest = nearest_to_zero(low, high)
    unit = _bounded_numbers(rng, -float(low < rest), float(high > rest), shape)
    x = (rest + unit * scales(rng, shape[-1]) * max(abs(rest), 1)).clip(*searched(low, high))
    if math.isinf(high - low):
        return x
    return np.where(rng.random(shape[-1]) < 0.5, x, _bounded_numbers(rng, low, high, shape))


def scales(rng: np.random.Generator, n: int) -> Array:
    """Sizes from 1 up on a log scale. Three in four are below 100."""
    return 10 ** (DECADES * rng.random(n) ** 10.5)


def unbounded_integer(rng: np.random.Generator, low: int, high: int) -> int:
    """An integer whose distance from the one nearest to 0 is on a log scale."""
    rest = min(max(0, low), high)
    end = [end for end in (low, high) if end != rest][rng.integers(-1, 1)]
    distance = int((abs(end - rest) + 1) ** (rng.random() ** 3)) - 1
    return min(max(rest + distance * (1 if end > rest else -1), low), high)


def _bounded_numbers(rng: np.random.Generator, low: float, high: float, shape: tuple[int, ...]) -> Array:
    x = rng.uniform(low, high, shape)
    half = shape[-1] // 2 if shape[-1] > 1 else int(rng.integers(2))
    x[..., :half] = _hard_numbers(rng, low, high, (*shape[:-1], half))
    # Shuffled, so that a hard value of one argument meets plain and hard values of another.
    return np.roll(x, rng.integers(shape[-1]), -1)


def _hard_numbers(rng: np.random.Generator, low: float, high: float, shape: tuple[int, ...]) -> Array:
    n, rest = shape[-1], nearest_to_zero(low, high)
    end = np.where(rng.random(shape) < 0.5, low, high)
    plain = rng.uniform(low, high, shape)
    # The log scale runs from each end to the point nearest to 0, and is shared by a case or is each coordinate's own.
    span = np.log(max(abs(low), abs(high)) / abs(rest)) if rest else DECADES * np.log(10)
    own, shared = (np.exp(-span * rng.random(size) ** rng.choice([1, 3], n)) for size in (shape, n))
    far = end if rest == 0 and low < 0 < high else np.full(shape, high if abs(high) > abs(low) else low)
    kinds = [
        far * own,
        far * shared * (rng.random(shape) if len(shape) > 1 else 1),
        np.where(rng.random(shape) < 0.3, rest, end),
        end + (plain - end) * 10 ** (-16 * rng.random(n)),
    ]
    if len(shape) > 1:
        first = np.take(np.where(rng.random(n) < 0.5, plain, kinds[2]), [0], -2)
        hot = np.arange(shape[-2])[:, None] == rng.integers(shape[-2], size=(*shape[:-2], 1, n))
        kinds += [
            first + (plain - first) * np.where(rng.random(n) < 0.5, 0, 10 ** (-16 * rng.random(n))),
            np.where(hot, np.where(rng.random(n) < 0.5, far * shared, end), rest),
        ]
    x = np.choose(rng.integers(len(kinds), size=n), kinds).clip(low, high)
    if len(shape) > 2:  # the same losses in every round, or two that alternate
        kind = rng.random(n)
        x = np.where(kind < 0.25, x[:1], np.where(kind < 0.5, x[np.arange(shape[0]) % 2], x))
    return x


def weights(rng: np.random.Generator, d: int, n: int, boundary: bool) -> Array:
    """Points of the simplex: uniformly spread, near and at the centre, near the vertices, and with tiny coordinates."""
    w = rng.standard_exponential((d, n))
    half = n // 2 if n > 1 else rng.integers(2)
    plain, hot = w[:, :half], np.arange(d)[:, None] == rng.integers(d, size=half)
    small = TINY ** (rng.random(half) ** 3)
    kinds = [
        plain**8,
        TINY ** (rng.random((d, half)) ** 4),
        1 + plain * np.where(rng.random(half) < 0.5, 0, 10 ** (-16 * rng.random(half))),
        np.where(hot, 1, small * np.where(rng.random(half) < 0.5, 1, plain)),
        np.where(hot, small, np.ceil(plain)),
    ]
    w[:, :half] = np.choose(rng.integers(len(kinds), size=half), kinds)
    w = np.maximum(w / w.sum(0), TINY)
    if boundary:
        w[:, :half] *= hot | (rng.random((d, half)) < rng.choice([0, 0.5, 1], half))
    return np.roll(w, rng.integers(n), -1)


def moved(rng: np.random.Generator, x: Array, low: float, high: float) -> Array:
    """Each case moved within [low, high], by a step of any size from the whole range down to rounding."""
    n = x.shape[-1]
    step = 10 ** (0.5 - 10 * rng.random(n) ** 2) * rng.standard_normal(x.shape)
    width = high - low if high - low <= WIDE else 1 + abs(x).reshape(-1, n).max(0)
    ends = [end for end in (low, 0, high) if math.isfinite(end)]
    kinds = [
        x,
        x + step * width,
        x * np.exp(3 * step),
        x * np.exp(3 * step.reshape(-1, n)[0]),
        np.where(rng.random(x.shape) < 0.5, rng.choice(ends, n), x),
        x + (x.mean(-2, keepdims=True) - x) * rng.random(n) if x.ndim > 1 else x + step * x,
    ]
    chosen = np.choose(rng.choice(len(kinds), n, p=[0.25, 0.2, 0.25, 0.15, 0.05, 0.1]), kinds)
    return np.where(rng.random(x.shape) < rng.choice([0.3, 1], n), chosen, x).clip(*searched(low, high))


def runs(rng: np.random.Generator, low: float, high: float, shape: tuple[int, ...]) -> Array:
    """Long sequences, of shape (T, d, n). Independent entries average a violation away, so most are a few stretches,
    which may be scaled toward 0, or be times a power of t or a geometric factor.
    """
    T, d, n = shape
    t = np.arange(1.0, T + 1)[:, None]
    x = _periodic(rng, t - 1, *(_rows(rng, low, high, d, n) for _ in range(2)))
    for share in (0.6, 0.3):
        x = np.where(rng.random(n) < share, _with_a_stretch(rng, x, low, high), x)
    power = np.where(rng.random(n) < 0.25, rng.uniform(-2, 2, n), 0)
    decay = np.where(rng.random(n) < 0.1, rng.choice([-1, 1], n) * float(T) ** -rng.random(n), 0)
    logarithm = power * np.log(t) + decay * t
    scale = np.where(rng.random(n) < 0.6, 1, 10 ** (-4 * rng.random(n)))
    x = x * (scale * np.exp(logarithm - logarithm.max(0)))[:, None]
    is_independent = rng.random(n) < 0.1
    x[..., is_independent] = rng.uniform(*corners(low, high), (T, d, is_independent.sum()))
    return x.clip(low, high)


def bred(rng: np.random.Generator, x: Array, low: float, high: float) -> Array:
    """Long sequences, each with one change: a stretch is new, or its numbers move, or the whole is tilted."""
    T, d, n = x.shape
    t = np.arange(1.0, T + 1)[:, None]
    step = 10 ** (-2 * rng.random(n)) * rng.standard_normal((3, d, n))
    is_moved = _stretch(rng, T, n)[2] | (rng.random(n) < 0.5)
    kind = rng.choice(5, n, p=[0.6, 0.1, 0.1, 0.1, 0.1])  # a new stretch, a factor, a shift, a tilt, or none
    factor = np.exp(np.where(is_moved & (kind == 1), 2 * step[0, 0], 0) + (kind == 3) * step[1, 0] * np.log(t / T**0.5))
    shift = (is_moved & (kind == 2))[:, None] * (step[2] * abs(x[rng.integers(T)]).max(0))
    changed = np.where(kind == 0, _with_a_stretch(rng, x, low, high), x * factor[:, None] + shift)
    return changed.clip(*searched(low, high))


def lengthened(rng: np.random.Generator, x: Array, T: int) -> Array:
    """Sequences over T rounds. In each, two neighbouring rounds at a random place go on in turn."""
    t, added = np.arange(T)[:, None], T - len(x)
    place = rng.integers(len(x) - 1, size=x.shape[-1])
    source = np.where(t < place, t, np.where(t < place + added, place + (t - place) % 2, t - added))
    return np.take_along_axis(x, source.reshape(T, *[1] * (x.ndim - 2), -1), 0)


def _with_a_stretch(rng: np.random.Generator, x: Array, low: float, high: float) -> Array:
    """Each sequence with a constant or periodic stretch written over it or put into it, or with one taken out."""
    T, d, n = x.shape
    since, length, is_inside = _stretch(rng, T, n)
    way = rng.choice([0, -1, 1], n, p=[0.5, 0.35, 0.15])
    source = np.arange(T)[:, None] + (since >= 0) * way * length
    source = np.where(source < T, source, T - 2 + (source - T) % 2).clip(0)  # The last two rounds go on in turn.
    own = x[rng.integers(T, size=(2, n)), :, np.arange(n)].swapaxes(1, 2)
    rows = (np.where(rng.random(n) < 0.4, row, _rows(rng, low, high, d, n)) for row in own)
    return np.where(
        (is_inside & (way < 1))[:, None], _periodic(rng, since, *rows), np.take_along_axis(x, source[:, None], 0)
    )


def _stretch(rng: np.random.Generator, T: int, n: int) -> tuple[Any, Any, Any]:
    """A stretch of log-uniform length, often near an end: the rounds since its start, its length, and where it is."""
    length = (T ** rng.random(n)).astype(int)
    near = (T ** rng.random(n)).astype(int) - 1
    start = np.choose(rng.integers(3, size=n), [near, T - length - near, rng.integers(T, size=n)]).clip(0)
    since = np.arange(T)[:, None] - start
    return since, length, (since >= 0) & (since < length)


def _periodic(rng: np.random.Generator, since: Array, first: Array, second: Array) -> Array:
    """The first row throughout, or the two in turn, each for one round or for several."""
    T, n = len(since), first.shape[-1]
    counts = np.where(rng.random(n) < 0.7, 1, (T / 2) ** (rng.random((2, n)) ** 2)).astype(int).clip(1)
    is_first = (since % counts.sum(0) < counts[0]) | (rng.random(n) < 0.4)
    return np.where(is_first[:, None], first, second)


def _rows(rng: np.random.Generator, low: float, high: float, d: int, n: int) -> Array:
    """Losses for one round. Most are corners of the range."""
    corner = rng.choice([*corners(low, high)] * 3 + [nearest_to_zero(low, high)], (d, n))
    return np.where(rng.random(n) < 0.7, corner, numbers(rng, low, high, (d, n)))


def floor_and_cap(rng: np.random.Generator, d: int) -> tuple[float, float]:
    """A floor, a cap or both, from idle to as tight as can be, for a set that is not empty in exact arithmetic."""
    centre = Fraction(1, d)
    tightest_floor, tightest_cap = inward(Fraction(0), centre)[1], inward(centre, Fraction(1))[0]
    floor = tightest_floor * rng.choice([0, 0, 0.5, rng.random(), rng.random(), 10 ** (-30 * rng.random()), 1])
    share = 1 / rng.integers(1, d + 1)  # k coordinates at this cap leave the others next to nothing
    cap = rng.choice([1, 1, share, tightest_cap ** rng.random(), tightest_cap * (1 + rng.random()), 0.5])
    return float(floor), float(np.clip(cap, tightest_cap, 1))


def inward(low: Fraction | float, high: Fraction | float) -> tuple[float, float]:
    """The least and the greatest float in [low, high]. The float 0.1 is not in [0, 1/10]."""
    a, b = float(low), float(high)
    return (a if a >= low else math.nextafter(a, math.inf)), (b if b <= high else math.nextafter(b, -math.inf))
