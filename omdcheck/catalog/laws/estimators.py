"""What each learner adds to its totals. Each function is a `law.Estimator`.

g holds the losses, x the distributions and `rate` the rates, with a row for each round. A is the arm that was drawn.
"""

import numpy as np

from omdcheck.catalog.laws.evidence import TraceEvidence
from omdcheck.catalog.laws.interval import Array


def observed(g: Array, x: Array, rate: Array, seen: TraceEvidence) -> Array:
    """The losses themselves, with full information."""
    return g


def optimistic(g: Array, x: Array, rate: Array, seen: TraceEvidence) -> Array:
    """The new losses, and the change in the hint. The hint is the last round's losses, and 0 at first."""
    return g + np.diff(g, axis=0, prepend=0)


def weighted(g: Array, x: Array, rate: Array, seen: TraceEvidence) -> Array:
    """The importance-weighted loss, g_A/x_A."""
    return np.where(seen.drawn, g / x, 0)


def weighted_reward(g: Array, x: Array, rate: Array, seen: TraceEvidence) -> Array:
    """The importance-weighted reward, (1 − g_A)/x_A, which counts as a negative loss."""
    return np.where(seen.drawn, (g - 1) / x, 0)


def implicit(g: Array, x: Array, rate: Array, seen: TraceEvidence) -> Array:
    """Implicit exploration, g_A/(x_A + γ)."""
    return np.where(seen.drawn, g / (x + seen.parameters["gamma"]), 0)


def reduced_variance(g: Array, x: Array, rate: Array, seen: TraceEvidence) -> Array:
    """(g_A − b_A)/x_A, and the baseline b for every arm. It is ½ where x ≥ η², with Zimmert and Seldin's η.

    Theirs is twice our rate. Near the threshold the two ends of x fall on different sides, so the law allows either.
    """
    baseline = np.where(x >= (2 * rate) ** 2, 0.5, 0)
    return np.where(seen.drawn, (g - baseline) / x, 0) + baseline
