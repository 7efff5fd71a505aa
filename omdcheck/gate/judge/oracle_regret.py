"""Whether a subject's regret is worse than an oracle's by more than a margin, from runs with the same random numbers.

Each pair of runs gives one difference of regrets, and the pairs are independent. Student's t gives an interval for
their mean. It is exact for normal differences and approximate for others: a bound that held for any distribution would
need hundreds of runs at a margin of 1%.
"""

import math
from dataclasses import dataclass

import mpmath
import numpy as np

from omdcheck.catalog.laws.interval import Array

FALSE_ALARM = 1e-3
"""The probability of failing a subject that is worse by exactly the margin everywhere. For a better one it is less."""
SAMPLE_SIZES = (16, 64)
"""The test is made after so many pairs of runs. It goes on only while the margin lies inside the interval."""


@dataclass(frozen=True)
class Estimate:
    """A mean, and an interval for its expectation."""

    mean: float
    low: float
    high: float


def tail_probability(adversaries: int) -> float:
    """How often one interval may lie wholly above the truth: the false alarms are shared among all the tests."""
    return FALSE_ALARM / (adversaries * len(SAMPLE_SIZES))


def estimate(values: Array, tail: float) -> Estimate:
    """The interval misses the expectation with probability `tail` on each side."""
    mean = float(values.mean())
    radius = student_quantile(len(values) - 1, tail) * float(values.std(ddof=1)) / math.sqrt(len(values))
    return Estimate(mean, mean - radius, mean + radius)


def student_quantile(degrees: int, tail: float) -> float:
    """The t that Student's distribution exceeds with probability `tail`, which is I(ν/(ν + t²); ν/2, ½)/2."""

    def excess(t: float) -> float:
        return mpmath.fp.betainc(degrees / 2, 0.5, 0, degrees / (degrees + t * t), regularized=True) / 2 - tail

    return float(mpmath.fp.findroot(excess, (1, 100), solver="bisect", tol=1e-9, verify=False))


def regret_curve(p: Array, losses: Array) -> Array:
    """After each round, Σₜ⟨xₜ, gₜ⟩ less the total of the best arm so far.

    For a bandit that has the same expectation as the losses of the drawn arms, and less noise.
    """
    paid = np.einsum("ij,ij->i", p, losses) / p.sum(axis=1)
    return paid.cumsum() - losses.cumsum(axis=0).min(axis=1)
