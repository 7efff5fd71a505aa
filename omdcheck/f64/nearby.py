"""A learner's projection, by Newton's method on (ln x, λ) together, from its last point.

It needs no inverse of the gradient, which for a sum of regularizers would itself be solved for at each step. It has no
safeguard either, so it gives up unless it converges quickly, with no floor or cap in the way.
"""

import numpy as np

from omdcheck.f64.algebra import Regularizer
from omdcheck.f64.arrays import Array, dot, largest, smallest, summed
from omdcheck.f64.roots import LAST_STEP

STEPS = 10
"""Four are the rule, and a loss with a large importance weight takes a few more."""
LONGEST_STEP = 2.0
"""In ln x. Far from the root, a full step would overshoot it by more than it gains."""
SMALLEST_START = 1e-280
"""No coordinate that starts above this can underflow within those steps."""
LARGEST_MULTIPLIER = 8.0
"""λ is rounded, and a coordinate's logarithm takes that error over its slope. So a λ of this many times the least slope
costs no coordinate more than three bits."""


def project(psi: Regularizer, theta: Array, floor: float, cap: float, x: Array) -> tuple[Array, Array] | None:
    """See `project_dual`. It is None if the projection is not near x."""
    if not _is_inside(x, max(floor, SMALLEST_START), cap):
        return None
    dual, multiplier = theta, 0.0
    for _ in range(STEPS):
        # Each ln xᵢ moves by (θᵢ − λ − ∇ψ(x)ᵢ)/slopeᵢ. To first order, this shift of λ makes the sum 1.
        slope = psi._log_slope(x)
        shortfall = dual - psi._dual(x)
        flexibility = x / slope
        shift = (dot(flexibility, shortfall) + (summed(x) - 1)) / summed(flexibility)
        step = (shortfall - shift) / slope
        size = largest(abs(step).ravel())
        if not size < np.inf:
            return None
        multiplier += shift
        dual = theta - multiplier
        x = x * np.exp(step if size < LONGEST_STEP else step.clip(-LONGEST_STEP, LONGEST_STEP))
        if size <= LAST_STEP:
            is_accurate = (abs(multiplier) <= LARGEST_MULTIPLIER * smallest(slope)).all()
            return (np.minimum(x, 1), dual) if is_accurate and _is_inside(x, floor, cap) else None
    return None


def _is_inside(x: Array, floor: float, cap: float) -> bool:
    return floor < smallest(x.ravel()) and (cap == 1 or largest(x.ravel()) < cap)
