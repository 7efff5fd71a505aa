"""Long sequences with a short description.

Counterexamples on long runs are simple: a few stretches that are constant or periodic, or a power of t. The search
tries those first and shrinks toward them, and a report prints the description that it finds in the values.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from omdcheck import sampling
from omdcheck.f64.arrays import Array
from omdcheck.language.writing import shortened, written

LONGEST_PERIOD = 4
MOST_STRETCHES = 12
"""A sequence of more has no short description."""


class Stretch(NamedTuple):
    """The numbers or vectors of a few rounds, so many times over."""

    rows: list[Any]
    times: int


@lru_cache(64)
def envelopes(T: int) -> dict[str, Array]:
    """Curves whose greatest value is 1, by the Python expression in t that gives exactly their values."""
    curves: dict[str, Callable[[int], float]] = {
        "t**-0.5": lambda t: t**-0.5,
        "(1/t)": lambda t: 1 / t,
        f"(t/{T})": lambda t: t / T,
        f"(t/{T})**2": lambda t: (t / T) ** 2,
        "t**-2": lambda t: t**-2,
        "0.9**(t - 1)": lambda t: 0.9 ** (t - 1),
        f"0.9**({T} - t)": lambda t: 0.9 ** (T - t),
    }
    return {text: np.array([curve(t) for t in range(1, T + 1)]) for text, curve in curves.items()}


def simple(shape: list[int], low: float, high: float, picks: NDArray[np.int_]) -> Array:
    """The simplest arrays, by their place in this order: constant, alternating, with one switch, and the envelopes.

    Each of these shapes comes with about four pairs of levels or of rows.
    """
    length, *width = shape
    t = np.arange(length)
    shapes = np.column_stack([t >= 0, t % 2 == 0, t < length / 2, t == 0, t == length - 1, *envelopes(length).values()])
    rest, far = sampling.nearest_to_zero(low, high), max(high, low, key=abs)
    pairs: list[Any] = list(dict.fromkeys([(high, low), (low, high), (far, rest), (far, far / length)]))
    if width:
        one, half = np.arange(*width) == 0, np.arange(*width) < width[0] / 2
        rows = [np.where(one, low, high), np.where(one, far, rest), np.where(half, high, low)]
        pairs = [*((row, row[::-1]) for row in rows), (np.full(width, high), np.full(width, low))]
    weights = shapes[:, picks // len(pairs) % shapes.shape[1]].reshape(length, *[1] * len(width), -1)
    first, second = np.moveaxis(np.array(pairs)[picks % len(pairs)], 0, -1)
    return np.where(weights > 0, weights * first, second)


def _as_envelope(values: Array) -> tuple[Array, str] | None:
    """The row and the envelope whose product the values are."""
    for text, curve in envelopes(len(values)).items() if values.any() else ():
        row = values[curve.argmax()]
        if np.array_equal(values, np.multiply.outer(curve, row)):
            return row, text
    return None


def _stretches(values: Array) -> list[Stretch]:
    """From the left, each as long as it can be."""
    rows = values.tolist()
    found: list[Stretch] = []
    start = 0
    while start < len(rows):
        longest = Stretch([rows[start]], 1)
        for period in range(1, LONGEST_PERIOD + 1):
            end = start + period
            while end < len(rows) and rows[end] == rows[end - period]:
                end += 1
            times = (end - start) // period
            if times > 1 and times * period > _rounds(longest):
                longest = Stretch(rows[start : start + period], times)
        found.append(longest)
        start += _rounds(longest)
    return found


def _rounds(stretch: Stretch) -> int:
    return len(stretch.rows) * stretch.times


def numbers(values: Array) -> Array:
    """The numbers that it takes to write a sequence down, with a 1 for each stretch and four for an envelope."""
    if product := _as_envelope(values):
        return np.append(product[0], [1] * 4)
    stretches = _stretches(values)
    return np.append([row for stretch in stretches for row in stretch.rows], [1] * len(stretches))


def described(values: Array) -> str:
    """Such as "[0 for 40 rounds, then 1 for 10 rounds]"."""
    if product := _as_envelope(values):
        row = written(product[0].tolist(), "()", abridged=True)
        return f"[{'' if row == '1' else f'{row} · '}{product[1].replace('**', '^')} for t = 1, …, {len(values)}]"
    stretches = _stretches(values)
    if len(stretches) > MOST_STRETCHES:
        return written(values.tolist(), "()", abridged=True)
    return f"[{', then '.join(map(_in_words, stretches))}]"


def _in_words(stretch: Stretch) -> str:
    rows = " and ".join(written(row, "()", abridged=True) for row in stretch.rows)
    if stretch.times == 1:
        return rows
    return f"{rows}{' in turn' if len(stretch.rows) > 1 else ''} for {_rounds(stretch)} rounds"


def expression(values: Array) -> str:
    """Python that gives exactly these values."""
    if product := _as_envelope(values):
        row, envelope = written(product[0].tolist()), product[1]
        entry = f"[v * {envelope} for v in {row}]" if values.ndim > 1 else f"{row} * {envelope}".removeprefix("1 * ")
        return f"[{entry} for t in range(1, {len(values) + 1})]"
    parts = []
    for is_repeated, stretches in groupby(_stretches(values), lambda stretch: stretch.times > 1):
        if is_repeated:
            parts += [f"{written(rows)} * {times}" for rows, times in stretches]
        else:
            parts.append(written([rows[0] for rows, _ in stretches]))
    return min(written(values.tolist()), " + ".join(parts), key=len)


def resized(values: Array, T: int) -> Array:
    """The same shape over T rounds. Odd rounds stay odd, so that a stretch that alternates still does."""
    if product := _as_envelope(values):
        position = list(envelopes(len(values))).index(product[1])
        return np.multiply.outer(list(envelopes(T).values())[position], product[0])
    t = np.arange(T)
    return values[(t // 2 * (len(values) // 2) // ((T + 1) // 2) * 2 + t % 2).clip(max=len(values) - 1)]


def simpler(values: Array, low: float, high: float) -> Iterator[Array]:
    """Sequences of the same length with a shorter description."""
    T = len(values)
    corners = np.where(values - low < high - values, low, high)
    peak = abs(values).reshape(T, -1).max(1).argmax()
    for row in (corners[peak], values[peak], values[0], values[-1]):
        yield from (np.multiply.outer(curve, row) for curve in (np.ones(T), *envelopes(T).values()))
    yield corners
    if product := _as_envelope(values):
        yield from (np.multiply.outer(envelopes(T)[product[1]], row) for row in shortened(product[0]))
        return
    yield from shortened(values)
    ends = np.cumsum([_rounds(stretch) for stretch in _stretches(values)])
    for start, end in pairwise(ends[: 4 * MOST_STRETCHES]):  # The stretch before goes on in place of this one.
        for period in (1, 2) if start > 1 else (1,):
            yield np.concatenate(
                [values[:start], values[start - period + np.arange(end - start) % period], values[end:]]
            )
    for number in np.unique(values)[:MOST_STRETCHES]:
        yield from (np.where(values == number, short, values) for short in shortened(number))
