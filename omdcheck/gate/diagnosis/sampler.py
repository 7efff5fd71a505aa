"""Why a sampler's draws, or the propensities that it returns, do not match its distributions."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from omdcheck.catalog.laws.allowances import ACCURACY, FALSE_ALARM
from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.trace import Indices
from omdcheck.gate.diagnosis.window import ENOUGH, Cause

_MANY_ARMS = 50
"""With fewer arms than this in reach, drawing under half of them says little about the random number."""


def of_sampler(p: Array, mixing: float, fits: Callable[[Array], bool]) -> Cause | None:
    """The distributions that the arms were drawn from instead of p. `fits` tests the draws against such an array."""
    if not np.isfinite(p).all():
        return None
    d = p.shape[1]
    likeliest = np.arange(d) == p.argmax(axis=1, keepdims=True)
    candidates = {
        "uniformly": np.full_like(p, 1 / d),
        "the most likely arm, always": likeliest.astype(float),
        "from the previous round's distribution": _previous(p),
    }
    if 0 < mixing < 1:
        candidates["from the weights, before mixing"] = _before_mixing(p, mixing)
    return next((Cause(f"sample() draws {text}") for text, other in candidates.items() if fits(other)), None)


def of_draws(p: Array, arms: Indices) -> Cause | None:
    """Whether one random number, looked up in each row's running sums, gives the arm of every round."""
    n, d = p.shape
    drawn = np.arange(n), arms
    upper = p.cumsum(axis=1)[drawn]
    lower = upper - p[drawn]
    # One number can give at most n·d sequences of arms. A right sampler must be unlikely to draw any that is this rare.
    with np.errstate(all="ignore"):
        is_rare = np.log(p[drawn]).sum() < math.log(FALSE_ALARM / (n * d))
    if is_rare and lower.max() <= upper.min():
        return Cause("the sampler uses the same random number in every round, as when its generator is seeded again")
    return None


def of_counts(p: Array, counts: Array) -> Cause | None:
    """Whether many draws from one distribution kept to far fewer arms than they should have reached."""
    draws = counts.sum()
    reached = int((counts > 0).sum())
    expected = (1 - (1 - p) ** draws).sum()
    if expected >= _MANY_ARMS and 1 < reached < expected / 2:
        return Cause(
            f"sample() reached only {reached:,} of the {len(p):,} arms in {draws:,.0f} draws, where about "
            f"{expected:,.0f} were expected, as when its random number has too few digits"
        )
    return None


def of_propensity(p: Array, arms: Indices, propensities: Array, mixing: float = 0) -> Cause | None:
    """What was given in place of the drawn arm's probability. Each row of p is the distribution of one draw."""
    n, d = p.shape
    drawn = np.arange(n), arms

    def matches(values: Array) -> NDArray[np.bool_]:
        # The coarser accuracy is enough to tell these apart, and it admits float32 and a log's rounding.
        return np.isclose(propensities, values, rtol=ACCURACY["float32"].solver, atol=0)

    if (~matches(p[drawn])).sum() < ENOUGH:
        return None
    candidates = {
        "always 1/d": np.full(n, 1 / d),
        "always 1": np.ones(n),
        "the largest probability, whichever arm is drawn": p.max(axis=1),
        "that of the first arm, whichever is drawn": p[:, 0],
        "the importance weight, which is 1 over the probability": 1 / np.maximum(p[drawn], np.finfo(float).tiny),
        "that of the previous round": _previous(p)[drawn],
    }
    if 0 < mixing < 1:
        candidates["the weight before mixing"] = _before_mixing(p, mixing)[drawn]
    return next(
        (Cause(f"the propensity is {text}") for text, other in candidates.items() if matches(other).all()), None
    )


def _previous(p: Array) -> Array:
    return np.concatenate([p[:1], p[:-1]])


def _before_mixing(p: Array, mixing: float) -> Array:
    return (p - mixing / p.shape[1]) / (1 - mixing)
