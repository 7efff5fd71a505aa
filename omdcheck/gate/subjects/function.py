"""The shape of a function of vectors, such as a divergence or a projection."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from omdcheck.catalog import FunctionKind
from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.subjects.parameters import checked_parameters
from omdcheck.gate.subjects.record import Call, Observations, SharedRecord
from omdcheck.gate.subjects.script import Parameters, Run, Script
from omdcheck.gate.subjects.shape import Arguments, Driver, Shape, kept_columns, keywords, stored_array

_OUTSIDE_THE_DOMAIN = 1e-3
"""A stored vector may be this far from the domain, relatively. One that was rounded to float32 is far closer."""


class FunctionShape(Shape):
    """One call, which returns a number or a vector."""

    feedback = None
    is_given_arrays = True
    kind: FunctionKind | None

    def __init__(self, name: str, kind: FunctionKind | None) -> None:
        super().__init__(name)
        self.kind = kind
        self.vectors = kind.vectors if kind else ("y",)
        """The names of the vectors that it takes."""

    @property
    def returns_distribution(self) -> bool:
        return self.kind is not None and self.kind.is_projection

    @property
    def adapter(self) -> str:
        shape = self.result_shape(2)
        result = "a number or a vector" if shape is None else "d numbers" if shape else "a number"
        return f"def NAME({', '.join([*self.vectors, *self.parameter_names])}): ...  # returns {result}"

    def call(self, vectors: list[Array], parameters: Parameters) -> Arguments:
        if self.kind:
            return self.kind.arguments(vectors, parameters), {}
        return tuple(vectors), keywords(parameters)

    def result_shape(self, d: int) -> tuple[int, ...] | None:
        """None if it may be a number or any vector."""
        if self.kind is None:
            return None
        return (d,) if self.kind.is_projection else ()

    def place(self, row: int) -> str:
        return "For this input"

    def entry(self, index: int) -> str:
        return "the result" if self.result_shape(2) == () else f"coordinate {index}"

    def driver(self, subject: Callable[..., Any], script: Script, record: SharedRecord) -> Driver:
        return _FunctionDriver(self, subject, script, record)

    def read(self, script: Script, record: SharedRecord, observed: Observations) -> Run:
        result = np.zeros((0, 1)) if observed.result is None else observed.result.reshape(1, -1)
        trace = Trace(result, np.zeros(len(result)))
        return Run(trace, script, observed.fault, record.is_float32, observed.changed_row)

    def first_rounds(self, script: Script, rounds: int) -> Script:
        return script

    def with_fewer_arms(self, script: Script, d: int) -> Script:
        rows = script.rows[:, kept_columns(script.rows.min(0), d)]
        return replace(script, parameters=script.parameters | {"d": d}, rows=self._in_domain(rows))

    def admitted(self, rows: Array, losses: tuple[float, float]) -> Array:
        return self._in_domain(rows)

    def _in_domain(self, rows: Array) -> Array:
        return self.kind.admitted(rows) if self.kind else rows

    def store(self, script: Script) -> dict[str, Any]:
        return {"parameters": script.parameters, **dict(zip(self.vectors, script.rows.tolist()))}

    def _restore(self, stored: Mapping[str, Any]) -> Script:
        parameters = checked_parameters(self, stored["parameters"])
        rows = stored_array([stored[name] for name in self.vectors], (parameters["d"],))
        if not np.allclose(self._in_domain(rows), rows, rtol=_OUTSIDE_THE_DOMAIN, atol=0):
            raise ValueError(f"the vectors are outside the domain of {self.name}")
        return Script(parameters, rows)


class _FunctionDriver(Driver):
    shape: FunctionShape

    def make_calls(self) -> None:
        originals = self.script.rows
        vectors = [row.copy() for row in originals]
        self.record.begin_call(Call.FUNCTION)
        answer = self.call_subject(partial(self.shape.call, vectors), self.script.parameters)
        self.observed.result = self.numbers(answer, self.shape.result_shape(self.script.parameters["d"]))
        if any(given.tobytes() != original.tobytes() for given, original in zip(vectors, originals)):
            self.observed.changed_row = 0
