"""The errors that the judge allows a right subject, each with its derivation.

A subject is right if each distribution that it reports is within its stated accuracy of the exact update of its own
state, and that state is kept with the rounding of its float type. The state may be the totals, their logarithms, or the
last distribution itself, so all three are allowed for at once.
docs/contributing/judge.md shows where each allowance enters.
"""

import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from omdcheck.catalog.laws.interval import Array

Size = TypeVar("Size", float, Array)

ROUNDINGS = 4
"""Epsilons of error in a total, each round. An epsilon is two roundings, so this is eight: the casts of the loss and of
the rate, a division, a product, the addition, a shift by the leader, and the judge's own addition and product."""

FINEST = 1e-12
"""The least solver accuracy that a user may state. The judge's own solver is `f64`, which is not held to less."""

FALSE_ALARM = 1e-9
"""The most probability with which a right sampler fails the sampling check."""

UNKNOWN = 1e100
"""Stands for a bound that is infinite, as that on the total of an arm whose probability underflowed. It is
1/SMALLEST_PROBABILITY, the largest importance weight, and it leaves room to multiply without overflow."""


@dataclass(frozen=True)
class Accuracy:
    """What a subject is held to."""

    dtype: str
    """The float type that it computes in."""
    solver: float
    """The error of one distribution: relative in each coordinate, or absolute for the Euclidean projection."""

    @property
    def epsilon(self) -> float:
        return float(np.finfo(self.dtype).eps)

    @property
    def underflow(self) -> float:
        """Probabilities under this count as 0: a product with one epsilon would be subnormal, or flushed."""
        return float(np.finfo(self.dtype).tiny) / self.epsilon

    def rounding(self, size: Size) -> Size:
        """The error that one round adds to a number of this size."""
        return ROUNDINGS * self.epsilon * size

    def summation(self, d: int) -> float:
        """The relative error of a sum of d terms of one sign: half an epsilon for each addition."""
        return d * self.epsilon / 2

    def of_normaliser(self, leader: Size, q: float) -> Size:
        """The relative error of a distribution, when the leader's dual coordinate has the size `leader`.

        The normaliser lies beside that coordinate and is rounded like it. An error in it moves the sum by Σ 1/ψ″ times
        as much, which is at most 1/q, or 1 for the log-barrier. Dividing by the sum spreads that over every coordinate.
        """
        return self.solver + self.rounding(leader) / (q or 1)

    def of_sum(self, d: int) -> float:
        """How far from 1 a distribution may sum."""
        return self.solver + self.summation(d)

    def of_euclidean(self, d: int, size: Size) -> Size:
        """The absolute error of a Euclidean projection of numbers of this size: its threshold is a mean of up to d."""
        return self.solver + self.rounding(size) + self.summation(d) * size

    def of_limit(self, limit: float, d: int) -> float:
        """How far a coordinate or a norm may pass its limit, such as a floor or a radius.

        The error is relative, as after a division by a sum. Each coordinate may also be rounded like the number 1, as
        when it is what is left after a threshold is subtracted.
        """
        return self.of_sum(d) * abs(limit) + self.rounding(1) + self.summation(d)

    def of_divergence(self, value: float, terms: float, d: int) -> float:
        """The error of a divergence, whose terms x ln x, x ln y, x and y have sizes that add up to `terms`.

        The terms cancel between nearby points, and no textbook form avoids that, so their rounding is allowed in full.
        """
        return self.solver * value + self.rounding(terms) + self.summation(d) * terms

    def of_twins(self, rounds: int) -> float:
        """How far apart, relatively, two right runs on one input may be: each may err by `solver` in every round."""
        return 2 * rounds * self.solver


ACCURACY = {"float64": Accuracy("float64", 1e-8), "float32": Accuracy("float32", 3e-4)}
"""The default solver accuracy is half the digits of the type: the square root of its epsilon, to one figure."""


def sampling_limit(tests: int) -> float:
    """The most that n·KL(k/n ‖ p) may be, for any of `tests` counts k of n draws.

    By Chernoff's bound each tail of each count exceeds c with probability at most exp(−c). A union bound does the rest.
    """
    return math.log(2 * tests / FALSE_ALARM)
