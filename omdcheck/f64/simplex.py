"""The projection onto the whole simplex, which needs no search for an active floor or cap.

Each function takes a dual point θ, and returns the projection x and the dual of x.
"""

import math

import numpy as np

from omdcheck.f64.arrays import Array, dot, largest, smallest, summed
from omdcheck.f64.regularizers import Power
from omdcheck.inputs import ConvergenceError

NEWTON_STEPS = 100
LAST_STEP = 2.0**-27
"""A Newton step that changes no coordinate by more than this, relatively, leaves an error of its square."""
LEAST_TOTAL = 1e-6
"""Over this sum of weights, a probability above 1e-300 has a weight of 53 bits. Under its inverse, a weight's
logarithm loses four bits at most."""
HALLEY_STEPS = 4
"""From a nearby start, two steps are the rule. A start that needs more than four was not nearby."""
LAST_HALLEY_STEP = 2.0**-18
"""A step of Halley's method leaves an error of at most its cube."""
FARTHEST_SHIFT = 0.5
"""No root starts under 1, so a shift of less than this keeps all of them clear of the pole at 0."""

ONE = np.array(1.0)  # NumPy would convert a float anew in each call


def without_offset(g: Array) -> Array:
    """g less the part that all its coordinates share, which moves no distribution but would swallow its digits."""
    if g.ndim == 1:
        least = g.item(g.argmin())
        offset = least if least >= 0 else min(g.item(g.argmax()), 0.0)
        return g - offset if offset else g
    return g - np.minimum(np.maximum(g.min(0), 0), g.max(0))


def softmax(theta: Array) -> tuple[Array, Array]:
    """exp(θ)/Σ exp(θ), and its logarithm."""
    gaps = theta - largest(theta)
    weights = np.exp(gaps)
    total = summed(weights)
    weights /= total
    gaps -= np.log(total)
    return weights, gaps


def nearby_softmax(theta: Array) -> tuple[Array, Array] | None:
    """The same for one θ whose weights are of ordinary size as they stand, and None for any other."""
    weights = np.exp(theta)
    total = summed(weights)
    if not LEAST_TOTAL < total < 1 / LEAST_TOTAL:
        return None
    weights /= total
    return weights, theta - math.log(total)


def threshold(theta: Array) -> tuple[Array, Array]:
    """max(θ − λ, 0). Each k gives the λ at which the largest k would sum to 1, and the largest of those is right."""
    x = theta - largest(theta)
    levels = -x
    levels.sort(0)
    levels[0] = 1
    np.add.accumulate(levels, out=levels)
    np.divide(levels.T, np.arange(1.0, len(x) + 1), out=levels.T)
    x += smallest(levels)
    # The running sum's rounding is in every coordinate alike. A Newton step takes it out.
    excess = summed(np.maximum(x, 0.0, out=levels)) - 1
    x -= excess / summed(np.sign(levels, out=levels))
    return np.maximum(x, 0.0, out=x), x


def power(psi: Power, theta: Array) -> tuple[Array, Array]:
    """xᵢ = (1 + uᵢ + λ)^(−1/r), where r = 1 − q and uᵢ ≥ 0 is the scaled distance behind the leader.

    (Σx)^(−r) is increasing, concave and nearly linear in λ ≥ 0. So Newton's method on it converges from any start.
    """
    r, leader = 1 - psi.q, largest(theta)
    unit, gaps = r / psi._scale, leader - theta
    behind = gaps * unit
    # Start with the leader where it is, but between 1/d and 1.
    shift = np.maximum(np.minimum(leader * -unit, np.expm1(r * np.log(len(theta)))), 0)
    x, slope = np.empty_like(behind), np.empty_like(behind)
    for _ in range(NEWTON_STEPS):
        np.add(behind, 1 + shift, out=slope)
        if r == 0.5:
            np.square(np.reciprocal(slope, out=x), out=x)
        else:
            np.log1p(np.add(behind, shift, out=x), out=x)
            np.exp(np.divide(x, -r, out=x), out=x)
        np.divide(x, slope, out=slope)
        total = x.sum(0)
        step = total * np.expm1(r * np.log(total)) / (r * slope.sum(0))
        shift = np.maximum(shift + r * step, 0)
        if (abs(step) <= LAST_STEP * (1 + shift)).all():
            x -= np.multiply(slope, step, out=slope)
            return np.minimum(x, 1, out=x), np.subtract(shift / -unit, gaps, out=gaps)
    raise ConvergenceError(f"the projection did not converge in {NEWTON_STEPS} steps")


def inverse_squares(roots: Array) -> tuple[Array, Array] | None:
    """The projection for the Tsallis entropy at q = ½, from `roots` = 1 − θ ≥ 1, or None if it is not nearby.

    There xᵢ = 1/(rootsᵢ − shift)². This is Halley's method on (Σx)^(−½) = 1, and it overwrites `roots`.
    """
    inverse = np.reciprocal(roots)
    x = inverse * inverse
    shifted = 0.0
    for _ in range(HALLEY_STEPS):
        squares = dot(inverse, inverse)
        cubes = dot(x, inverse)
        mean = cubes / squares
        newton = (1 - squares**0.5) / mean
        step = newton / (1 + 1.5 * newton * (dot(x, x) / cubes - mean))
        size = abs(step) if roots.ndim == 1 else abs(step).max()
        shifted += size
        if not shifted < FARTHEST_SHIFT:
            break
        roots -= step
        np.square(np.reciprocal(roots, inverse), x)
        if size <= LAST_HALLEY_STEP:
            return np.minimum(x, ONE, out=x), np.subtract(ONE, roots, roots)
    return None
