"""Which d, T and n to try. Every size in a range can come up."""

from collections.abc import Iterable, Iterator

import numpy as np

from omdcheck.language.definition import DEFAULT_RANGES, Definition
from omdcheck.language.domain import SHORT_RUN, Sizes

Ranges = dict[str, tuple[int, int]]

LARGEST_SEARCHED = 1000
"""Where a range of sizes has no end."""
SMALL_SIZES = {"d": 15, "n": 15, "T": SHORT_RUN}
"""How many sizes at the start of a range count as small, and get most of the random cases."""
RUNGS = {"d": (100,), "n": (100,), "T": (16, 200)}
"""The steps by which a size grows."""
GENTLE_RUNGS = {"d": (32, 300), "n": (32, 300), "T": (8, 10, 13, 20, 25, 32, 64, 400)}
"""More steps for a claim that we do not know, so that a cost which doubles with each round is met early."""
TOGETHER = ({"T": 32, "d": 32}, {"T": 200, "d": 100})
MOST_NUMBERS = 1_000_000
"""In one argument of one case. A ball takes about 100 bytes."""


def searched(claim: Definition) -> Ranges:
    """The sizes to search, for each axis that the claim has."""
    stated = {axis: bounds for axis in DEFAULT_RANGES if (bounds := claim.range(axis))}
    return {axis: (low, high or max(low, LARGEST_SEARCHED)) for axis, (low, high) in stated.items()}


def small(ranges: Ranges) -> Ranges:
    return {axis: (low, min(high, low + SMALL_SIZES[axis] - 1)) for axis, (low, high) in ranges.items()}


def nearest(ranges: Ranges, **wanted: int) -> Sizes:
    """The sizes in the ranges that are nearest to those wanted, and otherwise to 2, which shows most faults."""
    return {axis: min(max(wanted.get(axis, 2), low), high) for axis, (low, high) in ranges.items()}


def exceeds(sizes: Sizes, others: Iterable[Sizes]) -> bool:
    """Whether the sizes are on every axis at least those of one of the others."""
    return any(all(sizes[axis] >= size for axis, size in other.items()) for other in others)


def stream(ranges: Ranges, rng: np.random.Generator) -> Iterator[Sizes]:
    """The least sizes, where counterexamples are easiest to read, in turn with the others. The largest come first."""
    streams = {axis: _one_axis(low, high, rng) for axis, (low, high) in ranges.items()}
    while True:
        yield {axis: next(each) for axis, each in streams.items()}


def _one_axis(low: int, high: int, rng: np.random.Generator) -> Iterator[int]:
    while True:
        for size in (high, *rng.permutation(range(low, high + 1))):
            least = min(low + int(rng.integers(3)), high)
            yield from rng.permutation([size, least]).tolist()


def ladder(ranges: Ranges, axis: str, is_gentle: bool) -> list[Sizes]:
    """Ever larger sizes of one axis, up to the end of its range, with the other axes small."""
    low, high = ranges[axis]
    rungs = sorted(RUNGS[axis] + (GENTLE_RUNGS[axis] if is_gentle else ()))
    steps = [*(size for size in rungs if low < size < high), high]
    return [nearest(ranges, **{axis: size}) for size in steps if size > SHORT_RUN]


def together(ranges: Ranges) -> list[Sizes]:
    """Sizes with both d and T large, where the ranges have them."""
    return [nearest(ranges, **both) for both in TOGETHER if both.items() <= nearest(ranges, **both).items()]


def untried(ranges: Ranges, tried: list[Sizes], rng: np.random.Generator) -> Iterator[Sizes]:
    """Each size of each axis that has not come up yet, the smaller ones mostly first, with the other axes small."""
    missing = [
        (size * rng.uniform(0.2, 1), axis, size)
        for axis, (low, high) in ranges.items()
        for size in sorted(set(range(low, high + 1)) - {sizes[axis] for sizes in tried})
    ]
    others = stream(small(ranges), rng)
    for _, axis, size in sorted(missing):
        yield next(others) | {axis: size}
