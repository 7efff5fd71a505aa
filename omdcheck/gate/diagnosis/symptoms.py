"""Causes that no wrong law describes, and that show in the numbers themselves."""

import numpy as np
from numpy.typing import NDArray

from omdcheck.catalog.laws.interval import Array, exactly
from omdcheck.gate.diagnosis.window import ENOUGH, Suspect, Window

_MOSTLY = 0.75
"""The share of the rounds with a special loss that must go wrong. A few may happen to change too little to be seen."""
_FAR_FROM_THE_ENDS = 1e-3
"""Nearer to 0 or 1, a probability may be a round number through underflow alone."""
_MOST_DECIMALS = 11
"""Rounding to more decimals than this is within the finest accuracy that can be stated."""
_ROUND = 1e-15
"""A rounded probability is within a few epsilons of a round number."""
_FLOOR = 0.01
"""A floor is under this share of 1/d, and dividing by the sum moves it by less than this share of itself."""


def of_one_loss(window: Window, right: Suspect) -> str | None:
    """Whether the steps go wrong after a loss of exactly 0 or 1, and only then."""
    losses = window.trace.losses.reshape(len(window.trace), -1)[:-1]
    is_wrong = window.wrong_steps(right)[1:]

    def is_to_blame(loss: float) -> bool:
        has_it = (losses == loss).any(axis=1)
        with_it = is_wrong[has_it]
        without_it = is_wrong[~has_it]
        has_enough_of_each = with_it.sum() >= ENOUGH and len(without_it) >= ENOUGH
        return bool(has_enough_of_each and with_it.mean() > _MOSTLY and not without_it.any())

    blamed = [loss for loss in (0, 1) if is_to_blame(loss)]
    # A loss of 0 may hide any fault, by changing nothing. So 1 is named only if other losses were seen.
    if blamed == [0] or (blamed == [1] and len(np.unique(losses)) > ENOUGH):
        return f"it goes wrong only on a loss of exactly {blamed[0]}"
    return None


def of_probabilities(window: Window, right: Suspect, is_wrong: NDArray[np.bool_]) -> str | None:
    """Too few digits, a wrong start, a floor or a wrong normaliser. `is_wrong` marks the wrong steps."""
    p = window.trace.p
    if cause := _lost_digits(p, window.accuracy.dtype):
        return cause
    if window.first_round == 1 and is_wrong[0]:
        if (p[0] == p[0, 0]).all():
            return "it does not normalise its probabilities, or it pads the sum that it divides by"
        return "it does not start from the uniform distribution"
    if is_wrong.sum() < ENOUGH:
        return None
    return _floor(p, is_wrong) or _normaliser(window, right)


def _lost_digits(p: Array, dtype: str) -> str | None:
    telling = np.unique(p[(p > _FAR_FROM_THE_ENDS) & (p < 1 - _FAR_FROM_THE_ENDS)])
    if len(telling) <= 2 * ENOUGH:  # Two arms give two numbers a round.
        return None
    if dtype == "float64" and (p.astype(np.float32) == p).all():
        return "it computes in float32 and returns float64: state dtype float32"
    for decimals in range(1, _MOST_DECIMALS + 1):
        if (abs(p - p.round(decimals)) < _ROUND).all():
            return f"its probabilities are rounded to {decimals} decimals"
    return None


def _floor(p: Array, is_wrong: NDArray[np.bool_]) -> str | None:
    """Whether every wrong row has the same small least probability."""
    floor = p.min()
    is_on_floor = np.isclose(p.min(axis=1), floor, rtol=_FLOOR, atol=0)
    if 0 < floor < _FLOOR / p.shape[1] and is_on_floor[is_wrong].all():
        return f"it puts a floor of about {floor:.2g} under the probabilities"
    return None


def _normaliser(window: Window, right: Suspect) -> str | None:
    """With any normaliser, and any later division by the sum, the subject's dual point is affine in the right one.

    So it is with any rate, and a trace cannot tell the two apart.
    """
    reading = window.read(right)
    p = window.trace.p
    # An affine map has two numbers, so it takes four arms to leave as many again as a check.
    if not reading.geometry.has_poles or p.shape[1] < 4 or not (p > 0).all():
        return None
    own = reading.geometry.dual(exactly(p)).low
    rate = reading.rate.low
    from_totals = rate[1:] * reading.totals.middle[1:]
    from_last_row = own[:-1] + rate[:-1] * reading.arrived.middle
    for expected in (from_totals, from_last_row):
        slopes = _affine_slopes(expected, own[1:], window.accuracy.solver)
        if slopes is not None and (slopes < 0).all():
            return "it treats losses as rewards, or its normaliser takes the root beyond the poles"
        if slopes is not None and (slopes > 0).all():
            return "the totals are right, but its rate follows another schedule, or its normaliser stops too soon"
    return None


def _affine_slopes(expected: Array, own: Array, error: float) -> Array | None:
    """The slope of `own` against `expected` in each row that can tell, if each such row lies on a straight line."""
    x = expected - expected.mean(axis=1, keepdims=True)
    y = own - own.mean(axis=1, keepdims=True)
    # Through two points, or points closer than a tenth of the leader's coordinate, any change looks affine.
    tenths = (x / own.min(axis=1, keepdims=True)).round(1)
    can_tell = np.array([len(np.unique(row)) > 2 for row in tenths])
    slope = (x * y).sum(axis=1, keepdims=True) / (x * x).sum(axis=1, keepdims=True)
    misfit = abs(y - slope * x).max(axis=1) / own.max(axis=1)
    if can_tell.sum() >= ENOUGH and (misfit[can_tell] < error).all():
        return slope[can_tell]
    return None
