"""Holds one result of a function against an oracle's, as `oracle.py` does for a learner's run."""

from collections.abc import Callable

import numpy as np

from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.interval import Array
from omdcheck.gate.judge import oracle_allowances as allowances
from omdcheck.gate.judge.oracle import ALL_COPIES, BROKE, Agreement, Difference

ILL_CONDITIONED = "the oracle's result jumps when its argument moves by a rounding error"

CopyCall = Callable[[int, Array, float], Array | None]
"""Calls the oracle. It takes the number of a copy, its arguments, and a factor for its fractional parameters."""


def compare_call(
    got: Array | None, expected: Array | None, arguments: Array, call: CopyCall, accuracy: Accuracy
) -> Agreement:
    """Compare a result with the oracle's. Either is None if there was none. `arguments` has a row for each vector.

    If the subject gave no result, or one of another length, the difference has NaN for what it got. No conditioning
    explains a result that is not finite.
    """
    if expected is None or not expected.size or not np.isfinite(expected).all():
        return Agreement(0, ended=BROKE)
    if got is None or got.shape != expected.shape:
        got = np.full(expected.shape, np.nan)
    errors = abs(got - expected)
    allowed = allowances.of_result(accuracy, arguments, expected)
    if np.isfinite(got).all() and not (errors <= allowed).all():
        spread = _spread(arguments, expected, call, accuracy)
        if spread > allowances.WIDEST_SPREAD * abs(expected).max():
            return Agreement(0, ended=ILL_CONDITIONED)
        allowed += allowances.SPREAD_FACTOR * spread
    if (errors <= allowed).all():
        return Agreement(1, closest=float(errors.max() / allowed))
    index = int(errors.argmax())  # A NaN, if there is one.
    difference = Difference(0, index, float(got[index]), float(expected[index]), allowed, tuple(expected.tolist()))
    return Agreement(0, difference)


def _spread(arguments: Array, expected: Array, call: CopyCall, accuracy: Accuracy) -> float:
    """How far the result moves with the arguments. A nudge that the oracle refuses has left its domain."""
    size = allowances.argument_nudge(accuracy, arguments.shape[-1])
    rng = np.random.default_rng(0)
    spread = 0.0
    for pair in range(ALL_COPIES // 2):
        # Code that subtracts the largest entry errs by a share of that one, and other code by a share of each.
        scale = abs(arguments).max() if pair % 2 else abs(arguments)
        directions = np.ones(arguments.shape) if pair < 2 else rng.uniform(-1, 1, arguments.shape)
        for sign in (1, -1):
            factor = 1 + sign * accuracy.rounding(1) if pair % 4 == 2 else 1.0
            result = call(2 * pair + (sign > 0) + 1, arguments + sign * size * scale * directions, factor)
            if result is not None and np.isfinite(result).all():
                moved = abs(result - expected).max(initial=0) if result.shape == expected.shape else np.inf
                spread = max(spread, float(moved))
    return spread
