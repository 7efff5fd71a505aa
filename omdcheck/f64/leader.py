"""The step of FTRL: from the total loss L to argmin η⟨L, ·⟩ + B(·; x₁) over a feasible set."""

import math
from typing import Any

import numpy as np

from omdcheck.f64.arrays import Array, coordinate, in_range, largest, representable, smallest
from omdcheck.f64.projection import project_dual
from omdcheck.f64.regularizers import Regularizer
from omdcheck.f64.simplex import without_offset


class Totals:
    """On any set, it is one step of mirror descent from x₁."""

    def __init__(self, psi: Regularizer, x1: Array) -> None:
        self.psi, self.x1 = psi, x1

    def follow(self, onto: Any, totals: Array, g: Array, eta: Any, near: Array) -> tuple[Array, Array]:
        """The next point and the totals, once g is added to them. `near` is the last point."""
        totals = representable("the total loss", totals + g)
        return onto._step(self.psi, self.x1, totals, eta), totals


class TotalsOnSimplex(Totals):
    """Here only their differences matter. So they are kept less that of the best arm below the cap. η may be ∞."""

    def __init__(self, psi: Regularizer, x1: Array) -> None:
        super().__init__(psi, x1)
        self.theta1 = psi._dual(x1)
        self.is_level = bool((self.theta1 == self.theta1[0]).all())
        """Whether all arms start at one dual value, which then moves no distribution."""

    def follow(self, onto: Any, totals: Array, g: Array, eta: Any, near: Array) -> tuple[Array, Array]:
        totals = totals + without_offset(self.on_support(g))
        has_cap = onto.cap < 1
        if not has_cap:
            totals -= self._total_of_leader(totals, eta)
        in_range(totals, g)
        theta = -eta * totals
        if not (isinstance(eta, float) and eta < math.inf):
            theta[totals == 0] = 0  # not ∞ · 0
        if not self.is_level:
            theta += self.theta1
        x = project_dual(self.psi, theta, onto, near)[0]
        if has_cap:  # An arm at the cap may be any distance ahead, and its total would swallow the others' digits.
            totals -= coordinate(totals, np.where(x < float(onto.cap), theta, -np.inf).argmax(0))
        return x, totals

    def on_support(self, g: Array) -> Array:
        """g, where each arm that the prior rules out has the loss of the likeliest. So its total never leads."""
        if self.is_level:
            return g
        return np.where(self.theta1 == -np.inf, coordinate(g, self.x1.argmax(0)), g)

    def _total_of_leader(self, totals: Array, eta: Any) -> Any:
        """The total of the arm with the largest dual value."""
        if self.is_level:
            return smallest(totals)
        head_start = (self.theta1 - largest(self.theta1)) / eta
        return coordinate(totals, np.fmax(head_start - totals, -np.inf).argmax(0))  # fmax drops the NaN of −∞/∞
