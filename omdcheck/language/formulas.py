"""A formula that is written as in a claim, as a function of the numbers of `f64` or of `mp`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from omdcheck.language import python
from omdcheck.language.arithmetic import Arithmetic
from omdcheck.language.backend import Backend, Data
from omdcheck.language.floats import Floats
from omdcheck.language.paths import Lanes, Path, each_path
from omdcheck.language.precise import Precise
from omdcheck.language.value import Value, lift
from omdcheck.mp.context import Number

Formula = Callable[[Any, Any], Any]


def on_array(formula: Formula, x: Any) -> Data:
    """The formula at each number of a float64 array."""
    flat = np.ravel(x)
    values = np.empty(len(flat))

    def run(lanes: Lanes, path: Path) -> Data:
        return np.broadcast_to(_evaluated(formula, Floats(path), flat[lanes]), lanes.shape)

    for ending in each_path(run, len(flat), lambda: True):
        if ending.result is None:
            assert ending.error is not None
            raise ending.error
        values[ending.lanes] = ending.result[ending.columns]
    return values.reshape(np.shape(x))


def on_number(formula: Formula, x: Number) -> Number:
    return _evaluated(formula, Precise(), np.array([x], dtype=object)).item()


def _evaluated(formula: Formula, backend: Backend, x: Data) -> Data:
    backend.is_in_formula = True
    if isinstance(outer := python.running(), python.ValueReading):  # Its rounded constants count as the claim's own.
        backend.doubt, backend.rounded_floats = outer.backend.doubt, outer.backend.rounded_floats
    with python.ValueReading(backend).of(formula):
        return backend.defined(lift(backend, formula(Arithmetic(backend), Value(backend, x))).reals)
