"""The functions that can be gated, and the families of inputs that describe their domains.

A family draws the vectors for one call with d coordinates. An extreme one sizes its numbers by the epsilon of the
subject's float type, so that it is as hard in either type.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from omdcheck.catalog.kinds import FunctionKind
from omdcheck.catalog.laws import functions as laws
from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.functions import ORDINARY_SIZE
from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.learners import Q

_SPREADS = (0.1, 3, 20)
"""The range of the logarithms of a distribution: nearly uniform, uneven, or with probabilities down to 1e-9."""


def normalised(rows: Array) -> Array:
    """The magnitudes of each row, over their sum. A row of zeros becomes uniform."""
    rows = abs(rows) + (rows == 0).all(axis=-1, keepdims=True)
    return rows / rows.sum(axis=-1, keepdims=True)


def made_positive(rows: Array) -> Array:
    return np.where(rows > 0, rows, 1.0)


def _distribution(rng: Generator, d: int, zeros: NDArray[np.bool_] | None = None) -> Array:
    weights = np.exp(rng.uniform(-1, 0, d) * rng.choice(_SPREADS))
    if zeros is not None:
        weights[zeros] = 0
    return weights / weights.sum()


def _some(rng: Generator, d: int) -> NDArray[np.bool_]:
    """Marks at least one coordinate, and not all."""
    return rng.permutation(np.arange(d) < rng.integers(1, d))


def _sign(rng: Generator) -> int:
    return rng.choice([1, -1])


def _huge(rng: Generator, accuracy: Accuracy) -> float:
    """A size at which adding 1 loses from a third of the digits to all of them."""
    return accuracy.epsilon ** -rng.uniform(0.3, 1.2)


# Two distributions, for a divergence.


def pair(rng: Generator, d: int) -> list[Array]:
    return [_distribution(rng, d), _distribution(rng, d)]


def pair_with_zeros(rng: Generator, d: int) -> list[Array]:
    """The zeros are in x, in both, or in y, where the divergence is infinite."""
    zeros = _some(rng, d)
    in_x, in_y = [(zeros, None), (zeros, zeros), (None, zeros)][rng.integers(3)]
    return [_distribution(rng, d, in_x), _distribution(rng, d, in_y)]


def pair_with_a_subnormal(rng: Generator, d: int, accuracy: Accuracy) -> list[Array]:
    """A ratio with the subnormal coordinate overflows or underflows, where its logarithm does not."""
    is_subnormal = np.arange(d) == rng.integers(d)
    with_subnormal = _distribution(rng, d, zeros=is_subnormal)
    with_subnormal[is_subnormal] = float(np.finfo(accuracy.dtype).tiny) * 10 ** rng.uniform(-4, 0)
    ordinary = _distribution(rng, d)
    return [ordinary, with_subnormal] if _sign(rng) > 0 else [with_subnormal, ordinary]


def nearby_pair(rng: Generator, d: int, accuracy: Accuracy) -> list[Array]:
    """The two differ by anything from under one rounding to 1%, so the terms of a divergence cancel."""
    x = _distribution(rng, d)
    y = x * (1 + rng.normal(size=d) * 10 ** rng.uniform(-17, -2))
    return [x, y / y.sum()]


# One vector, for a projection.


def real(rng: Generator, d: int) -> list[Array]:
    """Coordinates of either sign, about 0, the uniform distribution or ±1."""
    deviations = rng.uniform(-1, 1, d) * ORDINARY_SIZE ** rng.uniform(-3, 1)
    return [deviations + rng.choice([0, 1 / d, -1, 1])]


def positive(rng: Generator, d: int) -> list[Array]:
    return [_distribution(rng, d) * ORDINARY_SIZE ** rng.uniform(-1, 1)]


def on_simplex(rng: Generator, d: int) -> list[Array]:
    return [_distribution(rng, d)]


def on_simplex_or_its_boundary(rng: Generator, d: int) -> list[Array]:
    zeros = _some(rng, d)
    return [_distribution(rng, d, zeros if rng.integers(2) else None)]


def off_simplex_by_sum(rng: Generator, d: int) -> list[Array]:
    """The sum is just off 1, where a test for being on the simplex already may be too lenient."""
    return [_distribution(rng, d) * (1 + _sign(rng) * 10 ** rng.uniform(-8, -2))]


def off_simplex_by_sum_or_sign(rng: Generator, d: int) -> list[Array]:
    """Half of the time the sum is 1, and some coordinates may be negative."""
    if rng.integers(2):
        return off_simplex_by_sum(rng, d)
    (y,) = real(rng, d)
    return [y - y.mean() + 1 / d]


def tied(family: Callable[[Generator, int], list[Array]]) -> Callable[[Generator, int, Accuracy], list[Array]]:
    """Vectors that repeat up to three values from another family."""

    def draw(rng: Generator, d: int, accuracy: Accuracy) -> list[Array]:
        (y,) = family(rng, d)
        values = y[: rng.integers(1, 4)]
        return [rng.choice(values, d)]

    return draw


def offset(rng: Generator, d: int, accuracy: Accuracy) -> list[Array]:
    """Ordinary differences on top of a huge common offset."""
    (y,) = real(rng, d)
    return [y + _sign(rng) * _huge(rng, accuracy)]


def wide(rng: Generator, d: int, accuracy: Accuracy) -> list[Array]:
    """Huge differences."""
    return [rng.uniform(-1, 1, d) * _huge(rng, accuracy)]


def lopsided(rng: Generator, d: int, accuracy: Accuracy) -> list[Array]:
    """Some coordinates are as small as the square of an epsilon."""
    (y,) = positive(rng, d)
    return [y * accuracy.epsilon ** (_some(rng, d) * rng.uniform(0, 2, d))]


def scaled(rng: Generator, d: int, accuracy: Accuracy) -> list[Array]:
    """A distribution times up to a million, or a millionth, in float64."""
    return [_distribution(rng, d) * accuracy.epsilon ** rng.uniform(-0.4, 0.4)]


FUNCTIONS = (
    FunctionKind(
        name="kl",
        vectors=("x", "y"),
        statement="The result is Σ xᵢ ln(xᵢ/yᵢ), with 0 ln 0 = 0",
        is_projection=False,
        law=laws.kl,
        ordinary={"values": pair, "zeros": pair_with_zeros},
        extreme={"tiny": pair_with_a_subnormal, "nearby": nearby_pair},
        admitted=normalised,
    ),
    FunctionKind(
        name="project-euclidean",
        vectors=("y",),
        statement="The result is the point of the simplex that is nearest to y",
        is_projection=True,
        has_absolute_accuracy=True,
        law=laws.euclidean_projection,
        ordinary={
            "values": real,
            "feasible": on_simplex_or_its_boundary,
            "almost-feasible": off_simplex_by_sum_or_sign,
        },
        extreme={"offsets": offset, "wide": wide, "ties": tied(real)},
        admitted=lambda rows: rows,
    ),
    FunctionKind(
        name="project-tsallis",
        vectors=("y",),
        parameters=(Q,),
        statement="The result is the x in the simplex that minimises the Tsallis divergence B(x; y)",
        is_projection=True,
        law=laws.tsallis_projection,
        ordinary={
            "values": positive,
            "feasible": on_simplex,
            "almost-feasible": off_simplex_by_sum,
        },
        extreme={"tiny": lopsided, "scale": scaled, "ties": tied(positive)},
        admitted=made_positive,
    ),
)
