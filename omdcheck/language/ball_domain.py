"""The domain of the vectors in a ball about the origin."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from omdcheck.f64.arrays import Array
from omdcheck.language.arithmetic import Arithmetic
from omdcheck.language.domain import SUM_ERROR, Reals, Sizes


@dataclass(frozen=True, kw_only=True)
class InBall(Reals):
    """A value is any vector. One that lies outside is scaled onto the boundary, in the arithmetic at hand."""

    radius: Fraction
    norm: int

    def sample(self, rng: np.random.Generator, sizes: Sizes, n: int) -> Array:
        """In many dimensions nearly all of a cube lies outside its ball, so half of the cases are drawn in."""
        x = super().sample(rng, sizes, n)
        return np.where(rng.random(n) < 0.5, x, x / np.maximum(self._radii(x), 1) * rng.random(n))

    def lift(self, m: Arithmetic, value: Array) -> Any:
        x = super().lift(m, value)
        length = m.sum(abs(x)) if self.norm == 1 else m.sqrt(m.sum(x**2))
        return x / m.max(length / self.radius, 1)

    def shown(self, value: Any) -> str:
        return super().shown(value) + (", scaled onto the ball" if self._radii(value) > 1 else "")

    def pasted(self, value: Any) -> str:
        return super().pasted(np.divide(value, max(self._radii(value), 1)).tolist())

    def read(self, given: Any) -> Any:
        x = super().read(given)
        if self._radii(x) > 1 + SUM_ERROR:
            raise ValueError(f"its {self.norm}-norm must be at most {float(self.radius):g}")
        return x

    def _radii(self, x: Any) -> Any:
        """The length of a vector, or of each in a batch, as a multiple of the radius."""
        return np.linalg.norm(np.divide(x, float(self.radius)), self.norm, axis=0)
