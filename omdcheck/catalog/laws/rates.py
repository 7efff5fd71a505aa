"""The rate of each round: fixed, on a schedule that a user may state, or AdaHedge's. Each is a `law.Rate`."""

import math
from collections.abc import Callable

import numpy as np

from omdcheck.catalog.laws import formulas
from omdcheck.catalog.laws.allowances import UNKNOWN
from omdcheck.catalog.laws.evidence import Parameters, TraceEvidence
from omdcheck.catalog.laws.interval import Array, Interval, exactly
from omdcheck.catalog.laws.law import Rate
from omdcheck.loading import UsageError


def fixed(eta: Callable[[Parameters], float]) -> Rate:
    return lambda seen: exactly(np.full_like(seen.t, eta(seen.parameters)))


def scheduled(seen: TraceEvidence) -> Interval:
    return exactly(evaluate(seen.parameters["schedule"], seen.t, seen.parameters["d"]))


def evaluate(schedule: str, t: Array, d: int) -> Array:
    """The rates that a formula in t and d gives."""
    rates = formulas.evaluate("schedule", schedule, {"t": t, "d": d}) + np.zeros_like(t)
    is_rate = (rates > 1 / UNKNOWN) & (rates < UNKNOWN)
    if not is_rate.all():
        first = is_rate.argmin()
        raise UsageError(
            f"The schedule {schedule} gives {rates.flat[first]} at t = {t.flat[first]:.0f}, d = {d}. "
            "A rate must be positive and finite."
        )
    return rates


_BELOW_UNDERFLOW = 1.05
"""A sum of weights that vanishes is taken as the underflow threshold to this power, so that it has a logarithm. The
result is under any probability that counts, and is still a normal float64: 1e-292 becomes 3e-307."""


def adaptive(seen: TraceEvidence) -> Interval:
    """AdaHedge's η = ln d/Δ, where Δ adds up the mixability gaps ⟨x, g⟩ + ln⟨x, exp(−ηg)⟩/η of the subject's own x.

    A gap rises with the rate. So the upper bound on Δ, which gives the slowest rate, gives the least next gap.
    """
    accuracy = seen.accuracy
    n, d = seen.x.low.shape
    log_d = math.log(d)
    g = seen.g.low
    size = np.maximum(abs(g).max(axis=1), 1).cumsum()

    # Where a probability underflowed, the greatest gap takes it as the most that it could be, and the least gap as 0.
    x_most = seen.x.high + accuracy.underflow
    x_most = x_most / x_most.sum(axis=1, keepdims=True)
    x_least = np.maximum(x_most - 2 * accuracy.underflow, 0)
    centred = g - (x_most * g).sum(axis=1, keepdims=True)
    mean_deviation = (x_most * abs(centred)).sum(axis=1)
    best = centred.min(axis=1)
    behind_best = centred - best[:, None]
    least_sum = accuracy.underflow**_BELOW_UNDERFLOW

    def gap(row: int, x: Array, eta: float) -> float:
        return math.log(max(x[row] @ np.exp(-eta * behind_best[row]), least_sum)) / eta - best[row]

    rates = Interval(np.empty((n, 1)), np.empty((n, 1)))
    delta_low = 0.0
    delta_high = 0.0
    for row in range(n):
        slowest = log_d / max(delta_high, 1 / UNKNOWN)
        fastest = log_d / max(delta_low, 1 / UNKNOWN)
        rates.low[row] = slowest
        rates.high[row] = fastest
        least_gap = gap(row, x_least, slowest)
        greatest_gap = gap(row, x_most, fastest)

        # An error in x enters both terms of the gap. However large, it moves neither by more than the losses' spread.
        x_error = min(accuracy.of_normaliser(fastest * (size[row] - 1), q=1), 1)
        from_x = 2 * x_error * (mean_deviation[row] + greatest_gap)
        # In the paper's form a gap is a difference of two soft minima of the totals, so it is rounded like them.
        from_rounding = accuracy.rounding(size[row] + (d + log_d) / slowest)
        doubt = from_x + from_rounding
        delta_low = delta_low + max(least_gap - doubt, 0)
        delta_high = delta_high + greatest_gap + doubt
    return rates
