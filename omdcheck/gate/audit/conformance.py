"""Holding a run against the law of its kind, under the first timing that fits."""

from dataclasses import dataclass, replace

import numpy as np

from omdcheck.catalog.laws.interval import Array, Interval
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.audit import ties
from omdcheck.gate.audit.draws import Draws
from omdcheck.gate.audit.estimate import estimated
from omdcheck.gate.audit.run import Run
from omdcheck.gate.audit.timing import LOSSES_FIRST, arms_in_random_order_within_ties
from omdcheck.gate.judge.judge import Judge


@dataclass(frozen=True)
class Judged:
    run: Run
    judge: Judge
    visible: Array
    """For each judged row, the least relative error in the drawn arm's probability that is sure to leave its band."""
    draws: Draws | None
    """For propensities alone: the test of the draws, against the distributions that the law supplies."""

    @property
    def rows_conforming(self) -> int:
        violation = self.judge.conformance.violation
        return violation.row if violation else len(self.run)


def best_of(candidates: list[Run], learners: int) -> Judged:
    """The first candidate that conforms, or else the one that does so for longest."""
    if len(candidates) == 1:
        return _judged(estimated(candidates[0]), learners)
    failures = []
    for run in candidates:
        judged = _judged(estimated(run), learners, stop_at_bad_row=True)
        if judged.rows_conforming == len(run):
            return judged
        failures.append(judged)
    best = max(failures, key=lambda judged: judged.rows_conforming)
    if ties.has_tie(best.run, best.rows_conforming) and not best.run.model.batch:
        # Putting off a loss that was dropped mends one row. So the search counts only if it gets further than that.
        to_beat = best.rows_conforming + 1
        for run in candidates:
            if run.timing.at_equal_times == LOSSES_FIRST:
                judged = _tie_by_tie(replace(run, parameters=best.run.parameters), learners)
                if judged.rows_conforming == len(run):
                    return judged
                if judged.rows_conforming > max(to_beat, best.rows_conforming):
                    best = judged
    return _judged(best.run, learners)


def _tie_by_tie(run: Run, learners: int) -> Judged:
    """The order at equal times and an unknown rate each need the other, so they are found in turns."""
    reached = -1
    while True:
        judged = _judged(estimated(ties.tie_by_tie(run)), learners, stop_at_bad_row=True)
        is_final = not run.model.unknown or judged.run.timing.open_from is not None
        if is_final or not reached < judged.rows_conforming < len(run):
            return judged
        reached = judged.rows_conforming
        run = judged.run


def new_draws(run: Run, learners: int) -> Draws:
    return Draws(arms_in_random_order_within_ties(run.log, run.timing), run.d, learners)


def _judged(run: Run, learners: int, stop_at_bad_row: bool = False) -> Judged:
    judge = run.judge()
    draws = None if run.log.is_full else new_draws(run, learners)
    visible = []
    for start, part in run.judged_parts(len(run)):
        band = judge.feed(part)
        visible.append(_visible(part, band))
        violation = judge.conformance.violation
        if draws:
            # The law knows the distributions only for as long as the propensities agree with it.
            draws.feed(band[: max(violation.row - start, 0)] if violation else band)
        if violation and stop_at_bad_row:
            break
    return Judged(run, judge, np.concatenate(visible), draws)


def _visible(part: Trace, band: Interval) -> Array:
    assert part.p_error is not None
    drawn = np.arange(len(part)), part.arms
    error = part.p_error[drawn] if part.p.ndim == 2 else part.p_error
    width = band.high[drawn] - band.low[drawn] + 2 * error
    with np.errstate(all="ignore"):
        return np.nan_to_num(width / band[drawn].middle, nan=np.inf)
