"""A failing case, made as small and as short as it will go."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from omdcheck.language import patterns, writing
from omdcheck.language.definition import Definition, Inputs
from omdcheck.language.domain import SHORT_RUN

MOST_TRIES = 400
NUMBER_PRICE = 1
"""Of making and weighing one number of a case that may not even be tried."""

StillFails = Callable[[Inputs], tuple[bool, float]]
"""Whether a case fails in the same way, and what it cost to find out."""


def complexity(claim: Definition, case: Inputs) -> tuple[int, int, float]:
    """First how many numbers describe its long sequences, then its size, then how long its numbers are to write."""
    sizes = claim.sizes(case)
    long = _over_rounds(claim) if sizes.get("T", 0) > SHORT_RUN else []
    descriptions = {name: patterns.numbers(np.array(case[name], float)).tolist() for name in long}
    return sum(map(len, descriptions.values())), math.prod(sizes.values()), _length([*(case | descriptions).values()])


def _over_rounds(claim: Definition) -> list[str]:
    return [name for name, domain in claim.domains.items() if "T" in domain.axes]


def _length(value: Any) -> float:
    if isinstance(value, list):
        return sum(map(_length, value))
    return 0 if isinstance(value, str) else writing.length(value)


def shrinking(claim: Definition, case: Inputs, still_fails: StillFails, work: float) -> list[Inputs]:
    """Ever simpler cases that still fail, starting with this one."""
    steps = [case]
    seen: set[int] = set()
    tries = 0

    def improve(candidates: Iterator[Inputs]) -> bool:
        nonlocal work, tries
        least = complexity(claim, steps[-1])
        for candidate in candidates:
            if tries >= MOST_TRIES or work <= 0:
                break
            if (key := hash(repr(candidate))) in seen:
                continue
            seen.add(key)
            work -= NUMBER_PRICE * claim.numbers(claim.sizes(candidate))
            if claim.contains(candidate) and complexity(claim, candidate) < least:
                fails, cost = still_fails(candidate)
                tries += 1
                work -= cost
                if fails:
                    steps.append(candidate)
                    return True
        return False

    # A long run is simplified first. At its shortest it fails by so little that no simpler numbers would do.
    is_long = claim.sizes(case).get("T", 0) > SHORT_RUN
    order = (*_over_rounds(claim), None, *claim.domains) if is_long else (None, *claim.domains)
    while True:
        before = len(steps)
        for name in order:
            while improve(_smaller(claim, steps[-1]) if name is None else _simpler(claim, steps[-1], name)):
                pass
        if len(steps) == before:
            return steps


def _simpler(claim: Definition, case: Inputs, name: str) -> Iterator[Inputs]:
    return (case | {name: value} for value in claim.domains[name].simpler(case[name]))


def _smaller(claim: Definition, case: Inputs) -> Iterator[Inputs]:
    """The case without half of its rounds or coordinates, or without fewer. A long run is also squeezed."""
    for axis, size in claim.sizes(case).items():
        along = {name: domain.axes.index(axis) for name, domain in claim.domains.items() if axis in domain.axes}
        for dropped in _parts(size) if size > 1 else ():
            if axis == "T" and size > SHORT_RUN and dropped[-1] == size - 1:
                shorter = size - len(dropped)
                yield case | {name: patterns.resized(np.array(case[name]), shorter).tolist() for name in along}
            yield case | {name: np.delete(case[name], dropped, position).tolist() for name, position in along.items()}


def _parts(size: int) -> Iterator[list[int]]:
    yield list(range(size // 2, size))
    yield list(range(size // 2))
    if size > SHORT_RUN:
        yield from (list(range(size - (size >> halvings), size)) for halvings in range(2, size.bit_length() - 1))
    yield from ([i] for i in reversed(range(size)[-16:]))
