"""Hypothesis strategies that reach the hard places on purpose. They draw plain floats and lists of floats."""

import math
from types import ModuleType
from typing import Any

import numpy as np
from hypothesis import strategies as st

from omdcheck import f64, sampling

__all__ = [
    "dimensions", "feasible_sets", "importance_weighted", "losses", "numbers", "rates", "regularizers",
    "simplex_points", "tsallis_orders",
]  # fmt: skip

DRAWN_ONE_BY_ONE = 6
"""A longer vector is described by a seed. Hypothesis is slow to draw many floats, and cannot draw 1,000."""


def dimensions(low: int = 1, high: int = 16) -> st.SearchStrategy[int]:
    """d, mostly small, with both ends."""
    return st.one_of(
        st.integers(low, min(high, low + 3)), st.integers(low, min(high, low + 15)), st.integers(low, high)
    )


def numbers(low: float, high: float) -> st.SearchStrategy[float]:
    """Floats in [low, high], on a linear and a log scale, and the ends."""
    least, greatest = sampling.searched(low, high)
    return st.one_of(
        st.floats(least, greatest, allow_subnormal=0 < min(abs(low), abs(high)) < 1e-307).map(lambda x: x + 0.0),
        seeded(sampling.numbers, low, high, (1,)),
        st.sampled_from([float(end) for end in (low, high) if math.isfinite(end)] or [0.0]),
    )


def rates(low: float = 1e-12, high: float = 1e6) -> st.SearchStrategy[float]:
    """η on a log scale, from tiny to huge."""
    logarithms = st.floats(*map(math.log, sampling.searched(low, high)))
    return numbers(low, high) | logarithms.map(lambda t: min(max(math.exp(t), low), high))


def losses(d: int, low: float = 0, high: float = 1) -> st.SearchStrategy[list[float]]:
    """Vectors in [low, high]^d, with ties, near ties, one-hot vectors and corners."""
    by_seed = seeded(sampling.numbers, low, high, (d, 1))
    return by_seed if d > DRAWN_ONE_BY_ONE else st.lists(numbers(low, high), min_size=d, max_size=d) | by_seed


def simplex_points(d: int, boundary: bool = False) -> st.SearchStrategy[list[float]]:
    """Points that sum to 1 up to rounding: the centre, ties, coordinates of 1e-100 and, with `boundary`, vertices."""
    points = seeded(sampling.weights, d, 1, boundary)
    if d <= DRAWN_ONE_BY_ONE:
        weight = st.sampled_from([1, sampling.TINY, *[0] * boundary]) | st.floats(sampling.TINY, 1)
        points = st.lists(weight, min_size=d, max_size=d).map(lambda w: w if any(w) else [1, *w[1:]]) | points
    return points.map(lambda w: [max(wi / math.fsum(w), sampling.TINY) if wi else 0.0 for wi in w])


@st.composite
def importance_weighted(draw: st.DrawFn, x: list[float]) -> list[float]:
    """ĝ for an arm that could be drawn from x: its loss over its probability, and 0 elsewhere."""
    arm = draw(st.sampled_from([i for i, p in enumerate(x) if p >= sampling.TINY]))
    loss = draw(numbers(0, 1))
    return [loss / p if i == arm else 0.0 for i, p in enumerate(x)]


def tsallis_orders() -> st.SearchStrategy[float]:
    """q in (0, 1], with ½, 1, and values very near each end."""
    return st.sampled_from([0.5, 1.0, 1 - 1e-12, 1e-6]) | st.floats(0.01, 1)


def regularizers(reference: ModuleType = f64) -> st.SearchStrategy[Any]:
    """The four regularizers of `f64`, or of `mp`."""
    fixed = [reference.NegativeEntropy(), reference.Euclidean(), reference.LogBarrier()]
    return st.sampled_from(fixed) | tsallis_orders().map(reference.Tsallis)


def feasible_sets(d: int) -> st.SearchStrategy[f64.Simplex]:
    """The whole simplex, and floors and caps from idle to as tight as can be. No set is empty in exact arithmetic."""
    return st.just(f64.Simplex()) | st.integers(0, 2**32).map(
        lambda seed: f64.Simplex(*sampling.floor_and_cap(np.random.default_rng(seed), d))
    )


def seeded(sampler: Any, *args: Any) -> st.SearchStrategy[Any]:
    """The first case of a batch from one of the functions of `sampling`."""
    return st.integers(0, 2**32).map(lambda seed: sampler(np.random.default_rng(seed), *args)[..., 0].tolist())
