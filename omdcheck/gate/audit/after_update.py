"""A common fault of logging: each row holds the probabilities as they were after its own update."""

from dataclasses import replace

import numpy as np

from omdcheck.catalog.laws.interval import exactly
from omdcheck.gate.audit.estimate import conforms
from omdcheck.gate.audit.run import Run
from omdcheck.gate.diagnosis import ENOUGH, WINDOW

CAUSE = "each row holds the probabilities after its update, and not those that the arm was drawn from"


def explains(run: Run, bad_row: int) -> bool:
    """Whether the bad row, and the others, follow once each row's probabilities are taken for the next round's."""
    log = run.log
    stop = len(run) if log.is_full else min(len(run), WINDOW)
    shows_enough = bad_row + ENOUGH < stop and run.moves(stop - 1) >= ENOUGH
    if not shows_enough or run.timing.arrival is not None:
        return False
    if not log.is_full:
        return not run.model.unknown and _explains_propensities(run)
    moved = replace(log[1:], p=log.p[:-1])
    return conforms(replace(run, log=moved, first_round=run.first_round + 1))


def _explains_propensities(run: Run) -> bool:
    """The true propensities are then missing, so the law supplies them, one more row in each pass."""
    trace = run.trace(0, WINDOW)
    arms = run.log.arms[:WINDOW]
    logged = exactly(trace.p).widened(trace.p_error)
    for row in range(len(trace)):
        band = run.judge().feed(trace)
        if row and not band[row, arms[row - 1]].meets(logged[row - 1]):
            return False
        drawn = band[np.arange(len(trace)), arms]
        trace = replace(trace, p=drawn.middle, p_error=abs(drawn.high - drawn.low) / 2)
    return True
