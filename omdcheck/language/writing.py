"""Numbers as a counterexample shows them, and shorter numbers to try in their place."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from omdcheck.f64.arrays import Array

MOST_SHOWN = 24
"""Entries of a list in a sentence. The report's other parts have them all."""


def written(value: Any, brackets: str = "[]", abridged: bool = False) -> str:
    """A number, or nested lists of them, with every digit."""
    if not isinstance(value, list | tuple):
        return repr(value).removesuffix(".0")
    if abridged and len(value) > MOST_SHOWN:
        start = ", ".join(written(item, brackets, abridged) for item in value[: MOST_SHOWN // 4])
        return f"{brackets[0]}{start}, … {len(value):,} in all{brackets[1]}"
    return brackets[0] + ", ".join(written(item, brackets, abridged) for item in value) + brackets[1]


@lru_cache(4096)
def length(number: float) -> float:
    """How much it takes to write a number, and to work with it on paper."""
    if number == 0:
        return 0
    digits = len(repr(abs(number)).split("e")[0].replace(".", "").strip("0"))
    is_inexact = not float(number * 1024).is_integer()  # On paper, 0.1 would not be the number that was proved.
    has_fraction = number % 1 > 0
    octaves = abs(math.log2(abs(number)))
    return digits + 1.5 * is_inexact + 0.25 * (number < 0) + 0.25 * has_fraction + octaves / 8


def shortened(x: Any) -> Iterator[Array]:
    """Shorter numbers near x: those that float64 holds exactly, nearer to 1, then decimals of ever more digits."""
    for constant in (0.0, 1.0, -1.0, 0.5):
        yield np.full(np.shape(x), constant)
    for parts in (1, 2, 4):
        yield np.round(np.multiply(x, parts)) / parts + 0.0
    for scale in (1e6, 1e2, 10, 0.1):
        yield _rounded(np.multiply(x, scale), 1)
    for digits in (1, 2, 3, 4, 6, 9, 12):
        yield _rounded(x, digits)


def _rounded(x: Any, digits: int) -> Array:
    return np.reshape([float(f"{number:.{digits - 1}e}") for number in np.ravel(x)], np.shape(x))
