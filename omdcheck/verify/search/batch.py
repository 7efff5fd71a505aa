"""Cases side by side, as float64 runs them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from omdcheck.f64.arrays import Array
from omdcheck.language.definition import Inputs
from omdcheck.language.domain import Domain, Sizes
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

    def having(self, values: Inputs) -> "Batch":
        return replace(self, values=self.values | values)

    def take(self, lanes: Lanes | Sequence[int]) -> "Batch":
        return self.having({name: array[..., lanes] for name, array in self.varying.items()})

    def case(self, lane: int) -> Inputs:
        return {name: domain.at(self.values[name], lane) for name, domain in self.domains.items()}
