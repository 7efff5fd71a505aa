"""A test of the mean of nonnegative outcomes, whose false-alarm probability is bounded exactly at any sample size.

Let X₁, …, Xₙ be independent and nonnegative, with a mean of at most m. For a stake c in [0, 1], the factor
1 − c + c·Xᵢ/m is nonnegative and has a mean of at most 1. So has the product W of the factors, and so has the average
of W over several stakes. By Ville's inequality, that average ever reaches 1/α with a probability of at most α. So the
test may be made again after each new outcome.

Outcomes that vary little make a large stake pay, so the test sees their variance. It needs no upper limit on them.
"""

import math
from bisect import bisect_left

import numpy as np

from omdcheck.f64.arrays import Array

_STAKES = np.array([1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 7 / 8, 0.99])
"""The best stake is about the excess over the variance, in units of m. One of these is near it in any case that a few
thousand runs can decide. Averaging over them costs only ln 9 of the evidence."""
_SHARES = np.linspace(0, 1, 10_001)
"""The shares of the outcomes' own mean among which the end of an interval is sought."""


def rejects(outcomes: Array, mean: float, false_alarm: float) -> bool:
    """Whether the outcomes show that their mean is above `mean`."""
    if mean <= 0:  # Such a claim allows no outcome above it.
        return bool(outcomes.max() > mean)
    log_wealth = np.log1p(_STAKES[:, None] * (outcomes / mean - 1)).sum(axis=1)
    return bool(np.logaddexp.reduce(log_wealth) >= math.log(len(_STAKES) / false_alarm))


def lowest_mean(outcomes: Array, least: float, false_alarm: float) -> float:
    """The lower end of an interval for the mean of outcomes that cannot be under `least`."""
    above = np.maximum(outcomes - least, 0)
    means = _SHARES * above.mean()
    first_kept = bisect_left(means, True, key=lambda mean: not rejects(above, mean, false_alarm))
    return least + float(means[max(first_kept - 1, 0)])
