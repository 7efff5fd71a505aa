"""Learners on a box for the gate's checks of regret. They are model-labelled as right or wrong."""

import numpy as np

from tests.subjects import linear

PROXIMAL_BOUND = "d * (2*(1 + sqrt(T))/alpha + alpha*sqrt(T))"
"""For each coordinate, the regularizers add up to at most 2/η_T on [−1, 1], and Σ ηₜgₜ²/2 to at most α√T."""


class Proximal(linear.Proximal):
    """FTRL-Proximal on [−1, 1]ᵈ, with ηₜ = α/(1 + √Σg²)."""

    def __init__(self, d, alpha):
        super().__init__(d, alpha, l1=0)

    def point(self):
        return np.clip(super().point(), -1, 1)


class FallsFromAHighRate(linear.AdaGrad):
    """Wrong: a rate of 4/t keeps up with any push but a late one."""

    t = 0

    def steps(self, gradient):
        self.t += 1
        return 4 * gradient / self.t


class Runaway(linear.AdaGrad):
    """Wrong: it climbs without end, and so does worse than any point of the box."""

    def update(self, gradient):
        self.x = self.x + gradient


class SlightlySlower(linear.Descent):
    def rate(self):
        return 0.99 * super().rate()


class Climbs(linear.Descent):
    def rate(self):
        return -super().rate()
