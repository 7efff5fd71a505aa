"""A failing case, made as small and as short as it will go."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from omdcheck.language import writing
from omdcheck.language.definition import Definition, Inputs
from omdcheck.language.patterns import Patterned

MOST_TRIES = 400
LONGEST_LIST = 200
"""The numbers of a longer list are not weighed one by one. Its case is shrunk in size alone."""

StillFails = Callable[[Inputs], tuple[bool, float]]
"""Whether a case fails in the same way, and what it cost to find out."""


def complexity(claim: Definition, case: Inputs) -> tuple[int, float]:
    """First the number of coordinates, then how long the numbers are to write."""
    return math.prod(claim.sizes(case).values()), _length(list(case.values()))


def _length(value: Any) -> float:
    if isinstance(value, Patterned):
        return _length(value.pattern.numbers())
    if isinstance(value, list):
        return sum(map(_length, value)) if _is_short(value) else math.inf
    return 0 if isinstance(value, str) else writing.length(value)


def _is_short(value: list[Any]) -> bool:
    row = value[0] if value and isinstance(value[0], list) else [0]
    return len(value) * len(row) <= LONGEST_LIST or isinstance(value, Patterned) or len(value) <= 16


def shrinking(claim: Definition, case: Inputs, still_fails: StillFails, work: float) -> list[Inputs]:
    """Ever simpler cases that still fail, starting with this one."""
    steps = [case]
    tried: set[int] = set()

    def improve(candidates: Iterator[Inputs]) -> bool:
        nonlocal work
        least = complexity(claim, steps[-1])
        for candidate in candidates:
            if len(tried) >= MOST_TRIES or work <= 0:
                break
            if complexity(claim, candidate) < least and claim.contains(candidate):
                if (key := hash(repr(candidate))) in tried:
                    continue
                tried.add(key)
                fails, cost = still_fails(candidate)
                work -= cost
                if fails:
                    steps.append(candidate)
                    return True
        return False

    # A long run is simplified first. At its shortest it fails by so little that no simpler numbers would do.
    is_long = any(isinstance(value, Patterned) for value in case.values())
    order = (*claim.domains, None) if is_long else (None, *claim.domains)
    while True:
        before = len(steps)
        for name in order:
            while improve(_smaller(claim, steps[-1]) if name is None else _simpler(claim, steps[-1], name)):
                pass
        if len(steps) == before:
            return steps


def _simpler(claim: Definition, case: Inputs, name: str) -> Iterator[Inputs]:
    if not isinstance(case[name], list) or _is_short(case[name]):
        yield from (case | {name: value} for value in claim.domains[name].simpler(case[name]))


def _smaller(claim: Definition, case: Inputs) -> Iterator[Inputs]:
    """The case without half of its rounds or coordinates, or without fewer."""
    has_patterns = any(isinstance(value, Patterned) for value in case.values())
    for axis, size in claim.sizes(case).items():
        along = {name: domain.axes.index(axis) for name, domain in claim.domains.items() if axis in domain.axes}
        if axis == "T" and has_patterns:
            yield from _shorter_runs(case, list(along), size)
        elif size > (claim.range(axis) or (1,))[0]:
            for dropped in _parts(size):
                yield case | {name: _without(case[name], dropped, position) for name, position in along.items()}


def _parts(size: int) -> Iterator[list[int]]:
    yield list(range(size // 2, size))
    yield list(range(size // 2))
    if size > 16:
        yield from (list(range(size - (size >> halvings), size)) for halvings in range(2, size.bit_length() - 1))
    yield from ([i] for i in reversed(range(size)[-16:]))


def _without(value: Any, dropped: list[int], axis: int) -> Any:
    if isinstance(value, Patterned):
        return value.pattern.without_coordinates(dropped).values()
    return np.delete(value, dropped, axis).tolist()


def _shorter_runs(case: Inputs, names: list[str], T: int) -> Iterator[Inputs]:
    for halvings in range(1, T.bit_length()):
        shorter = T - (T >> halvings)
        yield case | {name: case[name].pattern.squeezed_to(shorter).values() for name in names}
        yield case | {name: case[name].pattern.cut_to(shorter).values() for name in names}
