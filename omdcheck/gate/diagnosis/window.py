"""Tries a law on some rows of a trace, and fits a number in it.

A law explains the rows only if they follow it as closely as a right subject must follow the right law.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.evidence import Parameters, TraceEvidence, evidence, recorded
from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.law import Law, Reading
from omdcheck.catalog.laws.outcome import Band
from omdcheck.catalog.laws.trace import Trace

WINDOW = 60
"""Rounds that are looked at on each side of the first wrong one: enough to tell laws apart, and quick to read often."""
ENOUGH = 3
"""Wrong rounds that a fitted number must explain. Any one round can be fitted."""

_GRID = 17
"""Starting values for a fit. Over the widest family, of 14 powers of ten, they are less than a factor of 10 apart."""
_MOST_STEPS = 10
"""From there the method of Gauss and Newton converges in a few steps, if the family explains the rows at all."""
_NUDGE = 1e-4
"""The relative step of its derivative: far above rounding, and small enough for a straight line."""
_CONVERGED = 1e-10
"""A relative step this small changes no probability by as much as the default accuracy."""
_NEGLIGIBLE = 1e-12
"""Probabilities under this carry no weight in a fit, so that one that underflowed cannot lead it."""
_VAGUE = 0.5
"""A band that is wider than this, out of all the probabilities from 0 to 1, explains nothing."""


@dataclass(frozen=True)
class Cause:
    """What a diagnosis returns."""

    text: str
    """A clause that can follow "Likely cause:"."""
    of_range: bool = False
    """Whether the formula is right, and a number left the range of its type."""
    is_of_timing: bool = False
    """Whether each loss is taken in rightly, but not at the time that the trace gives."""


@dataclass(frozen=True)
class Suspect:
    """A law that the subject may be following."""

    text: str
    """What to tell the user if it is."""
    law: Law
    parameters: Parameters
    retimed: Callable[[Trace], Trace] = lambda trace: trace
    """The trace as such a subject sees it, if its timing differs."""
    is_of_timing: bool = False


@dataclass(frozen=True)
class Family:
    """Suspects that differ in one positive number, from `low` to `high`."""

    low: float
    high: float
    member: Callable[[float], Suspect]


@dataclass(frozen=True)
class Window:
    """Consecutive rows of a trace."""

    trace: Trace
    accuracy: Accuracy
    first_round: int = 1
    lead_in: int = 0
    """Rows at the start that only supply late losses. After these, each row is held to the step band alone."""

    def evidence(self, suspect: Suspect) -> TraceEvidence:
        return evidence(suspect.retimed(self.trace), suspect.parameters, self.accuracy, self.first_round)

    def read(self, suspect: Suspect) -> Reading:
        return suspect.law.read(self.evidence(suspect))

    def explained_by(self, suspect: Suspect) -> bool:
        if self.first_round > 1 and not suspect.law.resumable:
            return False
        if self.trace.is_delayed and suspect.law.why_not_late:
            return False
        if self.trace.p.ndim == 1:
            return self._explains_propensities(suspect)
        return not self.wrong_rows(suspect).any()

    def wrong_rows(self, suspect: Suspect) -> NDArray[np.bool_]:
        """For each row, whether it lies outside any band of the suspect."""
        reading = self.read(suspect)
        bands = reading.bands
        if self.lead_in:
            bands = bands[-1:]
        elif reading.geometry.reaches_zero:
            bands = bands[:1]  # A distribution with zeros does not tell the totals behind it.
        return np.logical_or.reduce([self._outside(band) for band in bands])

    def wrong_steps(self, suspect: Suspect) -> NDArray[np.bool_]:
        """For each row, whether it does not follow from the row before. Propensities alone can only show the totals."""
        return self._outside(self._narrowest(suspect))

    def fitted(self, family: Family) -> Iterator[Suspect]:
        """The member that fits best, with its number rounded ever less, so that the roundest that explains is named."""
        best = self._least_squares(family)
        for value in dict.fromkeys(float(f"{best:.{digits}g}") for digits in (1, 3, 6, 17)):
            if family.low <= value <= family.high:
                yield family.member(value)

    def _explains_propensities(self, suspect: Suspect) -> bool:
        """A law that needs probabilities which were not recorded has bands so wide that any trace would meet them.

        Its own bands then supply those probabilities, at least one more row in each pass, until the bands are narrow.
        """
        seen = self.evidence(suspect)
        for _ in range(2 * WINDOW):
            band = suspect.law.read(seen).bands[0]
            if self._outside(band).any():
                return False
            is_vague = (band.x.high - band.x.low)[seen.drawn] > _VAGUE
            if not is_vague.any():
                return True
            narrowed = seen.x.shared_with(band.x)
            learned = (seen.x.high - seen.x.low).sum() - (narrowed.high - narrowed.low).sum()
            if learned < _VAGUE:
                return False  # The log has too few digits, and more passes would add nothing.
            seen = replace(seen, x=narrowed)
        return False

    def _narrowest(self, suspect: Suspect) -> Band:
        bands = self.read(suspect).bands
        return bands[-1] if self.trace.p.ndim == 2 else bands[0]

    def _outside(self, band: Band) -> NDArray[np.bool_]:
        d = band.x.low.shape[1]
        is_outside = ~recorded(self.trace, d).meets(band.x).all(axis=1)
        return is_outside & (np.arange(len(self.trace)) >= self.lead_in)

    def _residuals(self, suspect: Suspect) -> Array:
        """The relative difference between each recorded probability and the suspect's."""
        p = self.trace.p
        expected = self._narrowest(suspect).x.middle
        if p.ndim == 1:
            expected = expected[np.arange(len(p)), self.trace.arms]
        return ((expected - p) / (expected + p + _NEGLIGIBLE))[self.lead_in :].ravel()

    def _least_squares(self, family: Family) -> float:
        """The best of a coarse grid, improved by the method of Gauss and Newton."""

        def residuals(value: float) -> Array:
            return self._residuals(family.member(value))

        grid = np.geomspace(family.low, family.high, _GRID)
        value = float(min(grid, key=lambda value: (residuals(value) ** 2).sum()))
        for _ in range(_MOST_STEPS):
            here = residuals(value)
            nearby = value * (1 - _NUDGE)
            slope = (here - residuals(nearby)) / (value - nearby)
            step = slope @ here / (slope @ slope)
            if not abs(step) > _CONVERGED * value:
                break
            # The grid has already placed the value to within a factor of 10.
            value = float(np.clip(value - step, max(value / 10, family.low), min(value * 10, family.high)))
        return value
