"""What the worker notes as it drives a subject."""

import mmap
import os
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.gate.subjects.script import Fault, Script


class Call(IntEnum):
    """The calls that are made to a subject."""

    CONSTRUCTOR = 0
    PROBABILITIES = 1
    UPDATE = 2
    SAMPLE = 3
    FUNCTION = 4
    POINT = 5

    @property
    def label(self) -> str:
        """Its name in a message."""
        return f"the {self.name.lower()}" if self in (Call.CONSTRUCTOR, Call.FUNCTION) else f"{self.name.lower()}()"


_CALLS_BEGUN, _LAST_CALL, _CURRENT_ROW, _ROWS_WRITTEN, _IS_FLOAT32 = _COUNTERS = range(5)
_BYTES = 8
"""Of a counter, and of a float."""


class SharedRecord:
    """A learner's trace, and the call in progress. It is in shared memory, to outlive a worker that hangs or dies."""

    def __init__(self, descriptor: int, script: Script) -> None:
        rows = len(script.rows) + 1
        d = script.parameters["d"]
        header = _BYTES * len(_COUNTERS)
        size = header + _BYTES * rows * (d + 2)
        if os.fstat(descriptor).st_size < size:
            os.ftruncate(descriptor, size)
        memory = mmap.mmap(descriptor, size)
        self._counters = memoryview(memory)[:header].cast("q")
        cells = np.frombuffer(memory, offset=header)
        self.arms = cells[:rows]
        self.losses = cells[rows : 2 * rows]
        self.p = cells[2 * rows :].reshape(rows, d)

    def clear(self) -> None:
        for counter in _COUNTERS:
            self._counters[counter] = 0

    def begin_row(self, row: int) -> None:
        self._counters[_CURRENT_ROW] = row

    def begin_call(self, call: Call) -> None:
        self._counters[_LAST_CALL] = call
        self._counters[_CALLS_BEGUN] += 1

    def add_distribution(self, p: Array) -> Array:
        """Write the next row. Returns the copy, which the subject cannot change."""
        row = self._counters[_ROWS_WRITTEN]
        self.p[row] = p
        self._counters[_ROWS_WRITTEN] = row + 1
        return self.p[row]

    def note_float32(self) -> None:
        self._counters[_IS_FLOAT32] = 1

    @property
    def calls_begun(self) -> int:
        """While this grows, the subject has not hung."""
        return self._counters[_CALLS_BEGUN]

    @property
    def last_call(self) -> Call:
        return Call(self._counters[_LAST_CALL])

    @property
    def current_row(self) -> int:
        return self._counters[_CURRENT_ROW]

    @property
    def rows_written(self) -> int:
        return self._counters[_ROWS_WRITTEN]

    @property
    def is_float32(self) -> bool:
        return bool(self._counters[_IS_FLOAT32])


@dataclass
class Observations:
    """The rest of what the worker saw. It is sent when the run ends, so it is lost if the worker dies."""

    fault: Fault | None = None
    result: Array | None = None
    """What a function returned."""
    changed_row: int | None = None
    takes_probability: bool = False
    draws: list[list[tuple[int, float | None]]] = field(default_factory=list)
    """For each distribution, the arm and any propensity that each call of `sample` returned."""
    loss_vectors: list[Array] = field(default_factory=list)
    """What an adversary chose for a learner with full information."""
    optional: tuple[str, ...] = ()
    has_own_sampler: bool = False
    why_not_pickled: str | None = None
