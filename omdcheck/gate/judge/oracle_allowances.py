"""How far a subject may be from an oracle: every allowance of that comparison, each with its derivation.

Right code errs a little in each round, and a learner can amplify what it got wrong, by a factor that only the algorithm
knows. So the factor is measured. Copies of the oracle are run on losses that are nudged by more than right code errs,
and a subject may be some times as far from the oracle as the farthest copy.
"""

import math

import numpy as np

from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.interval import Array

CARRIED_SHARE = {"float64": 1.0, "float32": 0.01}
"""The share of the accuracy that a round may leave in the state for good. In float64 the accuracy is for a solver,
whose result may be the next round's state. In float32 it is mostly for large totals, whose rounding is allowed for
apart, and a hundredth of it is still 25 epsilons."""

NUDGE_FACTOR = 30
"""A nudge is this many carried errors. A loss moves a logarithm of a weight by the rate η times as much, so with the
factor below, the copies cover an error in the weights themselves for rates down to 1/300. A slower learner amplifies
little in a run of a few thousand rounds, and `carried` times the rounds covers it."""

SPREAD_FACTOR = 10
"""A subject may be this many times as far from the oracle as the farthest copy. The copies go in a few directions, and
the subject's error may lie in one that grows faster."""

LARGEST_NUDGE = 0.01
"""As a share of the range of the losses. Beyond it a copy would play another game."""

WIDEST_SPREAD = 0.01
"""Once a copy has a probability this far from the oracle's, the allowance is 0.1, errors no longer grow in proportion,
and the copies no longer tell how far right code can be."""

ABRUPT = 16
"""Two that were identical in every bit are compared again over this many rounds on each side of their parting. Rounding
that had not yet shown was not amplified, so the nudges of these rounds exceed it. Nor is a lost weight suspected there:
code that rounds alike for so long computes its weights alike, and loses the same ones unless it was changed."""

DEAF = 1e-3
"""A probability is deaf if it moves by under this share of what one round's nudge would move a weight."""

JUMP = 0.5
"""A probability that a nudge moves by this share of itself has jumped, as at a tie. That says nothing of a rate."""

LEAP = 2
"""A subject has leapt if one round moved it this many times as far as the oracle. While they agree, the ratio is 1."""


def carried(accuracy: Accuracy) -> float:
    """The relative error that one round may leave in the state of right code."""
    return CARRIED_SHARE[accuracy.dtype] * accuracy.solver + accuracy.rounding(1)


def unamplified(accuracy: Accuracy, p: Array, rows: Array) -> Array:
    """How far two right learners may be from each other, at a probability p in these rows, if no error grows.

    Each reports p to its accuracy, which is absolute because right Euclidean projections differ in which entries are
    exactly 0. Each may also have carried an error out of every earlier round.
    """
    return 2 * (accuracy.solver + rows * carried(accuracy) * p)


def nudge(accuracy: Accuracy, rows: Array) -> Array:
    """How far a copy's loss is moved in these rows, as a share of the range of the losses.

    The second term is half an epsilon of a total of so many losses: the rounding when one more is added to it.
    """
    return NUDGE_FACTOR * carried(accuracy) + rows * accuracy.epsilon / 2


def safe_exponent(accuracy: Accuracy) -> float:
    """Weights exp(±x) keep all their digits for x up to this. It is half of the range, as the rate is an estimate."""
    return -math.log(accuracy.underflow) / 2


def argument_nudge(accuracy: Accuracy, d: int) -> float:
    """How far a function's argument is moved, relatively: the rounding of a few steps, and of a sum of d terms."""
    return accuracy.rounding(1) + d * accuracy.epsilon / 2


def of_result(accuracy: Accuracy, arguments: Array, result: Array) -> float:
    """How far two right results of a function may be from each other, if the function amplifies no error.

    The accuracy is relative to the largest entry. A result can also be what is left when terms cancel, and those are
    taken to be as large as the arguments, or 1.
    """
    terms = max(1.0, float(np.abs(arguments).max()))
    largest = float(np.abs(result).max(initial=0))
    return 2 * (accuracy.solver * largest + argument_nudge(accuracy, arguments.shape[-1]) * terms)
