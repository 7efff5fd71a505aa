"""Roots of increasing functions, for a whole array at once: Newton's method, kept inside a bracket."""

from collections.abc import Callable
from typing import Any

import numpy as np

from omdcheck.f64.arrays import HUGE, TINY, Array
from omdcheck.inputs import ConvergenceError

TRUSTED_STEPS = 16
"""After this many steps, every other one halves the bracket, whatever Newton's method proposes."""
STEPS = TRUSTED_STEPS + 2 * 66
"""There are 2⁶⁴ floats, so 64 halvings close any bracket. Two more are to spare."""
LAST_STEP = 2.0**-32
"""A Newton step in ln x of this size leaves an error of its square, times a factor that may be as large as 2,000."""
TANGENT_STEP = 0.5
"""Over a longer step in ln x, a power of x is far from its tangent."""
ROUNDING = 2.0**-51
"""Two ulps. A function that is this close to its target cannot be told from it."""

Trial = Callable[[Array], tuple[Array, Array, Any]]
"""Maps a point to the function's value there, the next point to try, and whether that point is the root."""


def increasing_root(trial: Trial, start: Array, least: Any, most: Any) -> Array:
    """The root in [least, most] of an increasing function, or the end that is nearest to it."""
    x = start
    under = np.nextafter(least, -np.inf)
    over = np.nextafter(most, np.inf)
    done = np.zeros(np.shape(x), dtype=bool)
    for count in range(STEPS):
        value, guess, is_root = trial(x)
        under = np.where(value < 0, x, under)
        over = np.where(value >= 0, x, over)
        guess = np.minimum(np.maximum(guess, least), most)
        is_trusted = count < TRUSTED_STEPS or count % 2 == 0
        is_taken = done | is_root | ((under < guess) & (guess < over) & is_trusted)
        if not is_taken.all():
            middle = _middle(under, over)
            done = done | (~is_root & ((middle == under) | (middle == over)))  # no float is left between them
            if is_trusted:  # By rank, the middle of 0 and 1 is 1e-154.
                middle = np.where(np.sign(under) == np.sign(over), middle, under / 2 + over / 2)
            guess = np.where(is_taken, guess, middle)
        x = np.where(done, x, guess)
        done = done | is_root
        if done.all():
            return x
    raise ConvergenceError(f"the search for a root did not converge in {STEPS} steps")


def first_rank(holds: Callable[[Any], Any], last: Any) -> Any:
    """The least of 0, 1, … `last` at which a condition holds, by bisection. It counts as holding at `last`."""
    first = np.zeros_like(last)
    while (first < last).any():
        middle = (first + last) // 2
        is_past = holds(middle) | (first == last)
        first, last = np.where(is_past, first, middle + 1), np.where(is_past, middle, last)
    return first


def _middle(a: Array, b: Array) -> Array:
    """The float that has as many floats between it and a as between it and b."""

    def rank(x: Array) -> Any:
        return np.where(x < 0, -1, 1) * np.asarray(abs(x)).view(np.int64)

    middle = (rank(a) >> 1) + (rank(b) >> 1) + (rank(a) & rank(b) & 1)
    return np.sign(middle) * np.asarray(abs(middle)).view(np.float64)


def positive_inverse(
    f: Callable[[Array], Array], log_slope: Callable[[Array], Array], target: Array, start: Any
) -> Array:
    """The x > 0 with f(x) = target, for an increasing f whose derivative in ln x is `log_slope`.

    It is 0 or ∞ where the target lies beyond the values that f takes on the normal floats.
    """
    column = np.ones(target.shape[:1] + (1,) * (target.ndim - 1))
    underflows = (target <= f(TINY * column)) | (target == -np.inf)
    overflows = (target >= f(HUGE * column)) | (target == np.inf)
    has_no_root = underflows | overflows | np.isnan(target)

    last_step = np.zeros_like(target)

    def trial(x: Array) -> tuple[Array, Array, Any]:
        nonlocal last_step
        value, slope = f(x), log_slope(x)
        excess = value - target
        step = np.where(slope < np.inf, -excess / slope, np.nan)
        is_last = abs(step) <= LAST_STEP
        is_root = is_last | has_no_root | (abs(excess) <= ROUNDING * abs(target))
        is_long = (abs(step) > TANGENT_STEP) & ~is_root
        if is_long.any():
            step = np.where(is_long, _long_step(value, slope, target), step)
            swings_back = is_long & (step / last_step < -0.5) & (last_step != 0)
            step = np.where(swings_back, -last_step / 2, step)
        last_step = step
        return excess, np.where(is_root & ~is_last, x, x * np.exp(step)), is_root

    x = increasing_root(trial, np.broadcast_to(np.fmax(np.minimum(start, HUGE), TINY), target.shape), TINY, HUGE)
    return np.select([underflows, overflows, has_no_root], [0, np.inf, np.nan], x)


def _long_step(value: Array, slope: Array, target: Array) -> Array:
    """Newton's step on asinh(f/scale), which is nearly linear in ln x wherever f is a power of x."""
    scale = np.where(target == 0, slope, np.minimum(abs(target), slope))
    return (np.arcsinh(target / scale) - np.arcsinh(value / scale)) * (np.hypot(scale, value) / slope)
