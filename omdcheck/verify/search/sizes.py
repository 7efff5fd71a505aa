"""Which d, T and n to try. Every size in a range can come up."""

import math
from collections.abc import Iterator

import numpy as np

from omdcheck.language.definition import Definition
from omdcheck.language.domain import Sizes

Ranges = dict[str, tuple[int, int]]

USUAL_NUMBERS = 100_000
"""Where the ranges leave a choice, no argument of a case has more numbers. A ball takes about 100 bytes."""
MOST_NUMBERS = 1_000_000
"""Where they leave none, this is the limit."""


def smallest(ranges: Ranges) -> Sizes:
    return {axis: low for axis, (low, _) in ranges.items()}


def stream(claim: Definition, ranges: Ranges, rng: np.random.Generator) -> Iterator[Sizes]:
    """Small sizes, where counterexamples are easiest to read, in turn with all the others. The largest come first."""
    streams = {axis: _one_axis(low, high, rng) for axis, (low, high) in ranges.items()}
    while True:
        yield within_limit(claim, {axis: next(each) for axis, each in streams.items()}, ranges, rng)


def _one_axis(low: int, high: int, rng: np.random.Generator) -> Iterator[int]:
    while True:
        for size in (high, *_spread(low, high, rng)):
            small = min(low + int(rng.integers(3)), high)
            yield from rng.permutation([size, small]).tolist()


def _spread(low: int, high: int, rng: np.random.Generator) -> list[int]:
    """The first sixteen sizes, and sixteen at random on a log scale, shuffled."""
    on_log_scale = np.exp(rng.uniform(math.log(low), math.log(high + 1), 16)).astype(int).clip(low, high)
    return rng.permutation(np.unique([*range(low, min(low + 16, high)), *on_log_scale])).tolist()


def untried(claim: Definition, ranges: Ranges, tried: list[Sizes], rng: np.random.Generator) -> Iterator[Sizes]:
    """Each size of each axis that has not come up yet, in random order, with the other axes small."""
    missing = [
        (axis, size)
        for axis, (low, high) in ranges.items()
        for size in sorted(set(range(low, high + 1)) - {sizes[axis] for sizes in tried})
    ]
    small = {axis: min(max(low, 2), high) for axis, (low, high) in ranges.items()}
    for i in rng.permutation(len(missing)):
        axis, size = missing[i]
        yield within_limit(claim, small | {axis: size}, ranges, rng)


def within_limit(claim: Definition, sizes: Sizes, ranges: Ranges, rng: np.random.Generator) -> Sizes:
    """The sizes, halved at random for as long as a case has too many numbers."""
    while claim.numbers(sizes) > USUAL_NUMBERS:
        reducible = [axis for axis, size in sizes.items() if size > ranges[axis][0]]
        if not reducible:
            break
        axis = reducible[rng.integers(len(reducible))]
        sizes = sizes | {axis: max(sizes[axis] // 2, ranges[axis][0])}
    return sizes
