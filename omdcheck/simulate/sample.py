"""The regrets of independent runs, with what is claimed of them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from omdcheck.f64.arrays import Array
from omdcheck.simulate import betting

ROOM = 1.15
"""The multiple of the bound that a mean of 256 runs must reach, on the most telling losses, to be seen."""


@dataclass(frozen=True, eq=False)
class RegretSample:
    label: str
    regrets: Array
    bound: float
    least: float
    """No run can have less regret than this, such as that of playing the best arm of each round."""
    most: float
    """No run can have more."""
    delta: float | None = None
    """If given, the claim is P(regret > bound) ≤ delta. Otherwise it is E regret ≤ bound."""
    rounding: float = 1e-6
    """How far rounding can move a regret. The default is for two sums of up to 50,000 losses in [0, 1]."""

    @property
    def measured(self) -> float:
        """The figure that the bound is claimed for: the mean regret, or its quantile at 1 − delta."""
        return float(self.regrets.mean() if self.delta is None else np.quantile(self.regrets, 1 - self.delta))

    @property
    def ratio(self) -> float:
        return float(over_bound(self.measured, self.bound))

    @property
    def is_above(self) -> bool:
        return self.measured > self.bound + self.rounding

    @property
    def can_fail(self) -> bool:
        """Whether the losses allow a regret so far above the bound that the test could see it."""
        return self.most > ROOM * self.bound

    @property
    def promise(self) -> float:
        """The mean as a multiple of the bound, both measured from `least`. The larger, the fewer runs refute it."""
        return float(over_bound(self.measured - self.least, self.bound - self.least))

    def refutes(self, false_alarm: float) -> bool:
        """Whether the regrets are too large to be chance."""
        limit = self.bound + self.rounding
        if self.delta is not None:
            return betting.rejects((self.regrets > limit).astype(float), self.delta, false_alarm)
        return betting.rejects(np.maximum(self.regrets - self.least, 0), limit - self.least, false_alarm)

    def settled(self, more: Iterator[float], false_alarm: float) -> Self:
        """With more regrets, for as long as the figure is above the bound, that may be chance, and there are more."""
        sample = self
        while sample.is_above and not sample.refutes(false_alarm) and (regret := next(more, None)) is not None:
            sample = replace(sample, regrets=np.append(sample.regrets, regret))
        return sample


Screened = TypeVar("Screened", bound=RegretSample)


def over_bound(regret: ArrayLike, bound: ArrayLike) -> Array:
    """Regrets as multiples of their bounds. A bound of 0 or less is either met or infinitely exceeded."""
    with np.errstate(all="ignore"):
        return np.where(np.greater(bound, 0), np.divide(regret, bound), np.where(np.greater(regret, bound), np.inf, 0))


def hardest(screened: Iterable[Screened]) -> list[Screened]:
    """The hardest losses on which no run can beat the comparator, and the hardest of the others.

    The test is far more sensitive on the first sort, so one of them is always kept. Losses on which the bound cannot
    fail are the last choice. Test those that are chosen on fresh runs, to keep the choice out of the test.
    """

    def hardness(sample: RegretSample) -> tuple[bool, float]:
        # Less the standard error of a mean, so that a sample does not win by its noise.
        error = 0 if sample.delta else sample.regrets.std(ddof=1) / math.sqrt(len(sample.regrets))
        return sample.can_fail, float(over_bound(sample.measured - error, sample.bound))

    easiest_first = sorted(screened, key=hardness)
    return list({sample.least >= -sample.rounding: sample for sample in easiest_first}.values())
