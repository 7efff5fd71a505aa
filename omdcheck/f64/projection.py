"""The Bregman projection onto a simplex with a floor and a cap, from a point of the dual space.

The projection is xᵢ = clip(∇ψ⁻¹(θᵢ − λ), floor, cap), for the λ that makes the sum 1. Solving for λ would cancel
against large θ. So the unknown is v, the largest coordinate below the cap, and every θᵢ is measured from that one's.
"""

from typing import Any

import numpy as np

from omdcheck.f64 import nearby, simplex, weighted
from omdcheck.f64.arrays import Array, coordinate, largest, left_over
from omdcheck.f64.regularizers import Euclidean, Power, Regularizer
from omdcheck.f64.roots import first_rank, increasing_root
from omdcheck.inputs import Simplex

CONVERGED = 2.0**-49
"""Eight ulps. Rounding alone moves a Newton step by about this much, and the step is still taken."""


def project_dual(psi: Regularizer, theta: Array, onto: Simplex, near: Array | None = None) -> tuple[Array, Array]:
    """The projection x of the point whose dual is θ, and the dual of x, which stays finite where x underflows.

    `near` is a distribution that x is likely to be close to, such as the last round's. It only saves time.
    """
    d = len(theta)
    floor, cap = float(onto.floor), float(onto.cap)
    if 1 / d in (floor, cap):
        x = np.full(theta.shape, 1 / d)
        return x, psi._dual(x)
    if floor == 0 and cap == 1:
        if type(psi) is Euclidean:
            return simplex.threshold(theta)
        if Power in type(psi).__mro__:  # `isinstance` is slow on an abstract class
            return _on_whole_simplex(psi, theta, near)  # type: ignore[arg-type]
    if near is not None and not psi._is_quadratic and (projected := nearby.project(psi, theta, floor, cap, near)):
        return projected
    if psi._arms is not None:
        return weighted.project(psi, theta, floor, cap, near)
    return _between(psi, theta, floor, cap, near)


def _on_whole_simplex(psi: Power, theta: Array, near: Array | None) -> tuple[Array, Array]:
    if psi.q == 1:
        is_nearby = near is not None and theta.ndim == 1
        return (is_nearby and simplex.nearby_softmax(theta)) or simplex.softmax(theta)
    if psi.q == 0.5 and near is not None:
        roots = largest(theta) - theta
        roots += largest(near) ** -0.5  # the largest probability starts where it was
        if projected := simplex.inverse_squares(roots):
            return projected
    return simplex.power(psi, theta)


def _between(
    psi: Regularizer, theta: Array, floor: float, cap: float, near: Array | None = None
) -> tuple[Array, Array]:
    """The general path: any floor and cap, and any regularizer that treats all arms alike."""
    d = len(theta)
    low, high = psi._dual(np.array([floor, cap]))
    gaps = _gaps(theta, theta.max(0) if cap == 1 else _largest_uncapped(psi, theta, cap, low, high))
    capped, pivots = gaps > 0, gaps == 0
    mass, free = left_over(capped.sum(0), cap), d - capped.sum(0)

    least, most = mass / free, np.minimum(cap, mass - (free - 1) * floor)
    start = most if near is None else np.clip(np.where(pivots, near, 0).max(0), least, most)
    last = least if near is None else near

    def point(v: Array) -> tuple[Array, Array]:
        nonlocal last
        dual = np.where(capped, high, np.maximum(psi._dual(v) + gaps, low))
        last = psi._primal(dual, np.where(pivots, v, last))
        return np.where(pivots, v, last), dual

    def trial(v: Array) -> tuple[Array, Array, Any]:
        x, dual = point(v)
        moving = ~capped & ((dual > low) | pivots)
        slope = np.where(moving, psi._hess(v) / psi._hess(x), 0).sum(0)
        excess = np.where(capped, 0, x).sum(0) - mass
        guess = np.minimum(np.maximum(v - excess / slope, least), most)
        return excess, guess, np.minimum(abs(guess - v) / v, abs(excess) / mass) <= CONVERGED

    x, dual = point(increasing_root(trial, start, least, most))
    return np.where(capped, cap, np.where(dual > low, np.clip(x, floor, cap), floor)), dual


def _gaps(theta: Array, pivot: Array) -> Array:
    return np.where(theta == pivot, 0, theta - pivot)  # two zeros of the primal point are tied, not NaN apart


def _largest_uncapped(psi: Regularizer, theta: Array, cap: float, low: float, high: float) -> Array:
    """Its θ, by bisection: a coordinate is capped if mass is still left over when it reaches the cap."""
    ranked = -np.sort(-theta, axis=0)

    def is_uncapped(rank: Any) -> Any:
        gaps = _gaps(theta, coordinate(ranked, rank))
        below = np.where(gaps < 0, psi._primal(np.clip(high + gaps, low, high)), 0).sum(0)
        return ~(below < left_over((gaps >= 0).sum(0), cap))

    return coordinate(ranked, first_rank(is_uncapped, np.full(theta.shape[1:], len(theta) - 1)))
