"""A value of the one unknown parameter under which a log conforms, or failing that conforms for longest.

A fit to the first rows would not do: its error is soon more than a long log allows. So the judge leads the search:
the value is fitted to the rows up to the first that fails, as in Newton's method, until none does.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from omdcheck.catalog.kinds import LEAST_PARAMETER
from omdcheck.catalog.laws.interval import Interval, exactly
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.audit.run import LoggedRun
from omdcheck.gate.diagnosis import ENOUGH
from omdcheck.gate.judge.judge import Judge

STILL = 1e-9
"""The search starts here, where a learner barely moves. A log that conforms to this shows no rate."""
_NUDGE = 1e-9
_LEAST_NUDGE = 1e-11
"""The step of a derivative, relative and absolute. A band is the overlap of two, and a longer step crosses kinks."""
_NEAR = 1e-5
"""Within this relative change the bands are linear enough that, where no change fits, no value does."""
_MOST_STEPS = 40
"""Newton's method needs about ten. Bisection takes the rest to gain nine digits."""
_LONGEST_FALL = 10
"""One step divides the value by at most this, which keeps it positive."""


@dataclass(frozen=True)
class _Fit:
    rows: int
    """How many rows conform."""
    value: float


def estimated(run: LoggedRun) -> LoggedRun:
    name = run.settings.unknown
    if name is None:
        return run
    most = next(parameter.most for parameter in run.kind.parameters if parameter.name == name)
    best = _search(run, name, STILL, most)
    # At γ = 1 the distribution does not move either, so two values of γ can fit one step. Search from both ends.
    if most == 1 and best.rows < len(run):
        from_above = _search(run, name, 1 - _NEAR, most)
        best = from_above if from_above.rows >= best.rows else best
    is_shown = best.value != STILL and (best.rows == len(run) or run.moves(best.rows) >= ENOUGH)
    return replace(run.with_value(name, best.value), rows_fitted=best.rows if is_shown else 0)


def conforms(run: LoggedRun) -> bool:
    """Whether every row follows, under some value of any unknown parameter."""
    if run.first_invalid_trusted_row() is not None:
        return False
    return not estimated(run).lacks_rate if run.settings.unknown else run.rows_conforming() == len(run)


def _search(run: LoggedRun, name: str, value: float, most: float) -> _Fit:
    best = _Fit(0, value)
    low, high = -math.inf, math.inf
    for _ in range(_MOST_STEPS):
        rows = run.with_value(name, value).rows_conforming()
        if rows > best.rows:
            best = _Fit(rows, value)
        if rows == len(run):
            break
        change, fits = _step(run, name, value, most, best.rows + 1)
        if not math.isfinite(change) or (not fits and abs(change) < _NEAR * value):
            break
        if fits:
            # The far edge of what fits is poorly known, so steps can leap over it for ever. Bisection bounds them.
            low, high = (value, high) if change > 0 else (low, value)
            change = math.copysign(min(abs(change), abs(high - low) / 2), change)
        value = min(max(value + change, value / _LONGEST_FALL, LEAST_PARAMETER), most)
    return best


def _step(run: LoggedRun, name: str, value: float, most: float, rows: int) -> tuple[float, bool]:
    """The middle one of the changes that fit the first rows. If none does, the change of least squares.

    Also returns whether it would put every probability in its band, were the bands linear in the value.
    """
    nudge = max(_NUDGE * value, _LEAST_NUDGE) * (1 if value < most / 2 else -1)
    judge = run.with_value(name, value).judge()
    nudged_judge = run.with_value(name, value + nudge).judge()
    least, greatest = -math.inf, math.inf
    sum_of_products = 0.0
    sum_of_squares = 0.0
    for _, part in run.parts(run.timing.trusted, rows):
        logged = exactly(part.p).widened(part.p_error)
        band = _band_of_logged(judge, part)
        nudged = _band_of_logged(nudged_judge, part)
        # Each of a band's two edges asks that slope · change ≤ room.
        slope = np.stack([nudged.low - band.low, band.high - nudged.high]) / nudge
        room = np.stack([logged.high - band.low, band.high - logged.low])
        with np.errstate(all="ignore"):
            least = (room / slope).max(initial=least, where=slope < 0)
            greatest = (room / slope).min(initial=greatest, where=slope > 0)
            width = abs(band.high - band.low) + logged.high - logged.low
            slope_of_middle = (slope[0] - slope[1]) / width
            residual = (room[0] - room[1]) / width
            sum_of_products += (slope_of_middle * residual).sum()
            sum_of_squares += (slope_of_middle**2).sum()
    if not least <= greatest:
        return (sum_of_products / sum_of_squares if sum_of_squares else math.nan), False
    if not math.isfinite(greatest):
        greatest = 3 * abs(least)  # No row bounds it from above, so aim for twice the least change.
    return (max(least, -value) + min(greatest, most - value)) / 2, True


def _band_of_logged(judge: Judge, part: Trace) -> Interval:
    """The bands of those probabilities that the log has."""
    band = judge.feed(part)
    return band if part.p.ndim == 2 else band[np.arange(len(part)), part.arms]
