"""A trace as a law takes it: intervals, with a row for each round and a column for each arm."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.interval import Array, Interval, exactly
from omdcheck.catalog.laws.trace import Indices, Trace

Parameters = Mapping[str, Any]
"""The integer `d`, the learner's parameters by name, and the text of its `schedule` if it has one."""


@dataclass(frozen=True)
class TraceEvidence:
    """What a trace tells about each of n rounds."""

    parameters: Parameters
    accuracy: Accuracy
    t: Array
    """(n, 1): the t at which a schedule gives each row's rate. Without delays it is the number of the round."""
    x: Interval
    """(n, d): the distributions. A probability that was not recorded lies in [0, 1]."""
    g: Interval
    """(n, d), or (n, 1) for a bandit: the losses."""
    drawn: NDArray[np.bool_]
    """(n, d): the arms whose loss was seen."""
    arrival: Indices | None = None
    """(n,): as in `Trace`. None if each row takes in the loss of the row before it, and no other."""


def evidence(
    trace: Trace, parameters: Parameters, accuracy: Accuracy, first_round: int = 1, earlier: Indices | None = None
) -> TraceEvidence:
    """The evidence of a trace. `earlier` has the arrivals of any losses that were drawn before its first row."""
    n = len(trace)
    d = parameters["d"]
    if trace.arrival is not None and (trace.arrival <= np.arange(n)).any():
        raise ValueError("A loss cannot arrive until the row after its draw.")

    x = recorded(trace, d)
    if not (x.low.min() >= 0 and x.high.max() <= 1):
        # What is no probability is taken as unknown here. It still fails, since `recorded` is what meets the bands.
        x = Interval(np.nan_to_num(x.low, nan=0), np.nan_to_num(x.high, nan=1)).clipped(0, 1)
    loss_error = None if trace.loss_error is None else trace.loss_error.reshape(n, -1)
    g = exactly(trace.losses.reshape(n, -1)).widened(loss_error)
    drawn = np.ones((n, d), bool) if trace.arms is None else trace.arms[:, None] == np.arange(d)

    is_delayed = trace.is_delayed or earlier is not None
    elapsed = np.arange(n)
    if is_delayed and not trace.counts_draws:
        arrivals = trace.arrivals if earlier is None else np.concatenate([earlier, trace.arrivals])
        elapsed = np.bincount(arrivals[arrivals < n], minlength=n).cumsum()
    t = (first_round + elapsed[:, None]).astype(float)
    return TraceEvidence(parameters, accuracy, t, x, g, drawn, trace.arrivals if is_delayed else None)


def recorded(trace: Trace, d: int) -> Interval:
    """What the trace tells of each probability, as (n, d)."""
    x = exactly(trace.p).widened(trace.p_error)
    if trace.p.ndim == 2:
        return x
    assert trace.arms is not None
    drawn = trace.arms[:, None] == np.arange(d)
    return Interval(np.where(drawn, x.low[:, None], 0), np.where(drawn, x.high[:, None], 1))
