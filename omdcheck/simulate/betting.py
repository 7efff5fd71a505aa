"""A test of the mean of nonnegative outcomes, whose false-alarm probability is bounded exactly at any sample size.

Let X₁, …, Xₙ be independent and nonnegative, with a mean of at most m. For a stake c in [0, 1], the factor
1 − c + c·Xᵢ/m is nonnegative and has a mean of at most 1. So has the product W of the factors, and so has the average
of W over several stakes. By Markov's inequality, that average reaches 1/α with a probability of at most α.

Outcomes that vary little make a large stake pay, so the test sees their variance. It needs no upper limit on them.
"""

import math

import numpy as np

from omdcheck.f64.arrays import Array

_STAKES = np.array([1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 7 / 8, 0.99])
"""The best stake is about the excess over the variance, in units of m. One of these is near it in any case that a few
thousand runs can decide. Averaging over them costs only ln 9 of the evidence."""


def evidence(outcomes: Array, mean: float) -> float:
    """The logarithm of the average wealth from betting that the outcomes' mean is above `mean`."""
    if mean <= 0:  # Such a claim allows no outcome above it.
        return math.inf if outcomes.max() > mean else 0.0
    log_wealth = np.log1p(_STAKES[:, None] * (outcomes / mean - 1)).sum(axis=1)
    return float(np.logaddexp.reduce(log_wealth)) - math.log(len(_STAKES))


def rejects(outcomes: Array, mean: float, false_alarm: float) -> bool:
    """Whether the outcomes show that their mean is above `mean`."""
    return evidence(outcomes, mean) >= -math.log(false_alarm)
