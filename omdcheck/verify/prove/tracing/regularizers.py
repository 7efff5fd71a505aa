"""The regularizers as formulas: ψ(x) = constant + Σ f(xᵢ), with f′, f″ and the inverse of f′."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from omdcheck.verify.prove.rules.terms import Formula
from omdcheck.verify.prove.tracing.refusals import closed
from omdcheck.verify.prove.tracing.symbolic import Symbolic, exp, log, vector, where

Function = Callable[[Symbolic], Symbolic]


@dataclass(frozen=True, eq=False)
class Formulas:
    f: Function
    slope: Function
    curvature: Function
    slope_inverse: Function
    constant: Symbolic | int = 0
    room: Function | None = None
    """It is positive just where its argument is a slope of f. None says nothing on which numbers are slopes."""
    separable: object = None
    """The user's `Separable`, if it is one."""


ENTROPY = Formulas(
    f=lambda x: x * log(x),
    slope=lambda x: log(x) + 1,
    curvature=lambda x: 1 / x,
    slope_inverse=lambda theta: exp(theta - 1),
)
LOG_BARRIER = Formulas(
    f=lambda x: -log(x),
    slope=lambda x: -1 / x,
    curvature=lambda x: 1 / x**2,
    slope_inverse=lambda theta: -1 / theta,
    room=lambda theta: -theta,
)
EUCLIDEAN = Formulas(
    f=lambda x: x**2 / 2,
    slope=lambda x: x,
    curvature=lambda x: 0 * x + 1,
    slope_inverse=lambda theta: theta,
)


def tsallis(q: Symbolic) -> Formulas:
    """At q = 1 it is the entropy."""
    return Formulas(
        f=lambda x: where(q < 1, -(x**q) / (1 - q), ENTROPY.f(x)),
        slope=lambda x: where(q < 1, -q / (1 - q) * x ** (q - 1), ENTROPY.slope(x)),
        curvature=lambda x: q * x ** (q - 2),
        slope_inverse=lambda theta: where(q < 1, (-(1 - q) / q * theta) ** (1 / (q - 1)), exp(theta - 1)),
        constant=where(q < 1, 1 / (1 - q), 0),
        room=lambda theta: where(q < 1, -theta, 1),
    )


@closed
class TracedPsi:
    """A regularizer within a traced claim."""

    def __init__(self, name: str, formulas: Formulas, q: Symbolic | None = None) -> None:
        self.name = name
        self.q = q
        self._formulas = formulas

    def _parameters(self) -> list[Formula]:
        return [] if self.q is None else [self.q._formula]

    def value(self, x: object) -> Symbolic:
        return self._formulas.f(vector(x)).sum() + self._formulas.constant

    def grad(self, x: object) -> Symbolic:
        return self._formulas.slope(vector(x))

    def hess_diag(self, x: object) -> Symbolic:
        return self._formulas.curvature(vector(x))

    def grad_inverse(self, theta: object) -> Symbolic:
        return self._formulas.slope_inverse(vector(theta))
