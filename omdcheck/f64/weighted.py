"""The Bregman projection for a regularizer that weighs each arm differently.

It is xᵢ = clip(∇ψᵢ⁻¹(θᵢ − λ), floor, cap), as for any other. But a larger θᵢ no longer means a larger xᵢ, and an arm
of small weight needs θᵢ − λ to more digits than any one coordinate could carry. So λ is measured from the θⱼ that is
nearest to it. Then no (θᵢ − θⱼ) + (θⱼ − λ) cancels.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from omdcheck.f64.algebra import Regularizer
from omdcheck.f64.arrays import Array, coordinate, left_over, total
from omdcheck.f64.roots import ROUNDING, first_rank, increasing_root


def project(psi: Regularizer, theta: Array, floor: float, cap: float, near: Array | None) -> tuple[Array, Array]:
    """See `project_dual`."""
    d = len(theta)
    column = np.ones((d,) + (1,) * (theta.ndim - 1))
    low, uniform, high = (psi._dual(level * column) for level in (floor, 1 / d, cap))
    is_zero = theta == -np.inf

    last = column / d if near is None else near

    def point(dual: Array) -> Array:
        nonlocal last
        at_bound = np.where(dual >= high, cap, floor)
        is_inside = (low < dual) & (dual < high)
        last = psi._primal(np.clip(dual, low, high), np.where(is_inside, last, at_bound))
        return np.where(is_inside, np.clip(last, floor, cap), at_bound)

    def masses(dual: Array, x: Array) -> tuple[Array, Array]:
        """What the arms below the cap hold, and what the arms at the cap leave for them."""
        is_capped = (dual > high) & (cap < 1)
        return total(np.where(is_capped, 0, x), 0), left_over(is_capped.sum(0), cap)

    def is_too_heavy(dual: Array) -> Any:
        held, left = masses(dual, point(dual))
        return held >= left

    gaps = theta - _nearest_to_the_multiplier(theta, is_too_heavy)

    def trial(shift: Array) -> tuple[Array, Array, Any]:
        """Newton's step on ln(held/left), which for the entropy is linear."""
        dual = gaps + shift
        x = point(dual)
        held, left = masses(dual, x)
        is_moving = (dual > low) & ((dual <= high) | (cap == 1))
        slope = np.where(is_moving, 1 / psi._hess(x), 0).sum(0)
        step = np.log(left / held) * held / slope
        is_balanced = (abs(held - left) <= 2 * ROUNDING * left) & ((left > 0) | ~is_moving.any(0))
        is_root = is_balanced | (abs(step) <= ROUNDING * abs(shift))
        return held - left, np.where(is_root, shift, shift + step), is_root

    # At the least shift no arm is above 1/d. At the most, one holds all of the mass, or each is at the cap.
    at_uniform, at_cap = uniform - gaps, high - gaps
    least = at_uniform.min(0)
    most = at_cap.min(0) if cap == 1 else np.where(is_zero, -np.inf, at_cap).max(0)
    # And λ is no nearer to another θ.
    least = np.maximum(least, np.where(gaps > 0, -gaps / 2, -np.inf).max(0))
    most = np.minimum(most, np.where(gaps < 0, -gaps / 2, np.inf).min(0))
    if near is None:
        start = coordinate(at_uniform, abs(gaps).argmin(0))
    else:  # the likeliest arm starts where it was
        start = coordinate(psi._dual(near) - gaps, near.argmax(0))
    start = np.fmax(np.minimum(start, most), least)
    dual = np.clip(gaps + increasing_root(trial, start, least, most), low, high)
    x = point(dual)
    if is_zero.any():  # The cap may push mass onto the zeros, which share it equally.
        share = left_over(d - is_zero.sum(0), cap) / is_zero.sum(0)
        is_pushed = is_zero & (share > floor)
        x = np.where(is_pushed, share, x)
        dual = np.where(is_pushed, psi._dual(x), dual)
    return x, dual


def _nearest_to_the_multiplier(theta: Array, is_too_heavy: Callable[[Array], Any]) -> Array:
    """The finite θⱼ that is nearest to λ, by bisection over the points halfway between neighbours."""
    ranked = -np.sort(-theta, axis=0)
    last = (theta > -np.inf).sum(0) - 1

    def is_above(rank: Any) -> Any:
        upper, lower = coordinate(ranked, rank), coordinate(ranked, np.minimum(rank + 1, last))
        return is_too_heavy((theta - upper) + (upper / 2 - lower / 2))

    return coordinate(ranked, first_rank(is_above, last))
