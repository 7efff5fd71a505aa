"""The laws of the functions that can be gated: where a right result must lie, as a band of one row."""

from collections.abc import Callable

import numpy as np

from omdcheck import f64
from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.evidence import Parameters
from omdcheck.catalog.laws.geometry import EuclideanGeometry, PowerGeometry
from omdcheck.catalog.laws.interval import Array, exactly
from omdcheck.catalog.laws.outcome import Band

FunctionLaw = Callable[[list[Array], Parameters, Accuracy], Band]

ORDINARY_SIZE = 10
"""Ordinary inputs to a projection are about this large at most. Up to here, a subject need not shift them first."""

_OUT_OF_SUPPORT = 2
"""A coordinate that is over 1 below the largest projects to 0. So any that is further below can be taken as this."""


def kl(vectors: list[Array], parameters: Parameters, accuracy: Accuracy) -> Band:
    """Σ xᵢ ln(xᵢ/yᵢ), for two distributions."""
    x, y = vectors
    value = float(f64.bregman(f64.NegativeEntropy(), x, y))
    error = 0.0
    if np.isfinite(value):
        both = (x > 0) & (y > 0)
        size_of_terms = x[both] @ (abs(np.log(x[both])) + abs(np.log(y[both]))) + x.sum() + y.sum()
        # On the simplex Σ x ln(x/y) is as right as the form with − x + y, so the rounding in the two sums is allowed.
        error = accuracy.of_divergence(value, size_of_terms, len(x)) + abs(x.sum() - y.sum())

    def exact(row: int) -> Array:
        from omdcheck import mp  # Only a failure pays for this import.

        return np.array([float(mp.bregman(mp.NegativeEntropy(), x.tolist(), y.tolist()))])

    centre = np.full((1, 1), value)
    return Band(exactly(centre).widened(error), lambda: centre, exact)


def euclidean_projection(vectors: list[Array], parameters: Parameters, accuracy: Accuracy) -> Band:
    """Only coordinates within 1 of the largest count, and their differences are exact. So an offset excuses nothing."""
    (y,) = vectors
    geometry = EuclideanGeometry()
    theta = np.minimum(y.max() - y, _OUT_OF_SUPPORT)
    error = accuracy.of_euclidean(len(y), 1 + min(abs(y.max()), ORDINARY_SIZE))
    return Band(
        geometry.loosened(geometry.primal(exactly(theta[None])), error, accuracy),
        centre=lambda: geometry.distributions(theta[None]),
        exact=lambda row: geometry.precise_distribution(theta),
    )


def tsallis_projection(vectors: list[Array], parameters: Parameters, accuracy: Accuracy) -> Band:
    """The Bregman projection of y is the distribution of y's own dual point."""
    (y,) = vectors
    geometry = PowerGeometry(parameters["q"])
    theta = geometry.dual(exactly(y[None]))
    # The exponent q − 1 is itself rounded, and ln y magnifies that.
    rounding = accuracy.rounding(abs(theta.low) * (1 + abs(np.log(y))))
    error = geometry.error(accuracy, abs(theta.low.min()), len(y))
    return Band(
        geometry.loosened(geometry.primal(theta.widened(rounding)), error, accuracy),
        centre=lambda: geometry.distributions(theta.low),
        exact=lambda row: geometry.precise_distribution(theta.low[0]),
    )
