"""Cases side by side, as float64 runs them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from omdcheck.f64.arrays import Array
from omdcheck.language.definition import Inputs
from omdcheck.language.domain import SHORT_RUN, Domain, Sizes
from omdcheck.language.paths import Lanes


@dataclass(frozen=True)
class Batch:
    """`width` cases of the same sizes. An array has them on its last axis, and any other value is shared by all."""

    domains: Mapping[str, Domain]
    sizes: Sizes
    values: Inputs

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: value for name, value in self.values.items() if isinstance(value, np.ndarray)}

    @property
    def varying(self) -> dict[str, Array]:
        """The arrays that differ between lanes. One whose last axis has length 1 is shared."""
        return {name: array for name, array in self.arrays.items() if array.shape[-1] > 1}

    @property
    def width(self) -> int:
        return max((array.shape[-1] for array in self.arrays.values()), default=1)

    @property
    def numbers(self) -> int:
        return sum(array.size for array in self.arrays.values())

    @cached_property
    def is_restless(self) -> NDArray[np.bool_]:
        """For each case of a long run, whether it changes by half of its peak in an average round."""
        runs = [array for name, array in self.varying.items() if "T" in self.domains[name].axes]
        if not runs or self.sizes["T"] <= SHORT_RUN:
            return np.zeros(self.width, bool)
        run = max(runs, key=np.size).reshape(self.sizes["T"], -1, self.width)
        return abs(np.diff(run, axis=0)).mean(0).max(0) > abs(run).max((0, 1)) / 2

    def having(self, values: Inputs) -> "Batch":
        return replace(self, values=self.values | values)

    def take(self, lanes: Lanes | Sequence[int]) -> "Batch":
        return self.having({name: array[..., lanes] for name, array in self.varying.items()})

    def case(self, lane: int) -> Inputs:
        return {name: domain.at(self.values[name], lane) for name, domain in self.domains.items()}
