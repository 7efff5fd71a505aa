"""Why a log breaks its law: a fault of the learner, or of the way in which it was recorded."""

import re
from dataclasses import replace

import numpy as np

from omdcheck.catalog.laws.trace import Indices
from omdcheck.gate import diagnosis
from omdcheck.gate.audit import after_update
from omdcheck.gate.audit.log import Log
from omdcheck.gate.audit.run import Run
from omdcheck.gate.diagnosis import WINDOW

MOST_DIAGNOSED = 200_000
"""Probabilities. The diagnosis reads them whole, and many times."""
_ROUND = re.compile(r"round (\d+(?:,\d{3})*)")


def of_update(run: Run, bad_row: int) -> str | None:
    if after_update.explains(run, bad_row):
        return after_update.CAUSE
    if run.model.unknown and not run.moves(bad_row):
        return None
    start = 0
    if run.log.is_full and run.timing.arrival is None:
        start = max(bad_row - 2 * WINDOW, 0)  # Such a log can be taken up at any row.
    if not run.log.is_full and bad_row * run.d > MOST_DIAGNOSED:
        return None
    trace = run.trace(start, bad_row + WINDOW)
    if trace.arrival is not None:
        trace = replace(trace, order=_order_of_arrival(run.log[: len(trace)]))
    cause = diagnosis.diagnose(
        run.kind,
        run.parameters,
        run.model.accuracy,
        trace,
        first_round=run.first_round + start,
        row=bad_row - start,
        trusted=max(run.timing.trusted - start, 0),
    )

    def place(match: re.Match[str]) -> str:
        """The rounds of a log that starts in mid-run may not be known. Its lines are."""
        return run.log.place(int(match[1].replace(",", "")) - run.first_round)

    return cause and _ROUND.sub(place, cause).replace("the draw in line", "the draw on line")


def _order_of_arrival(log: Log) -> Indices | None:
    """The rank of each loss, unless two arrive at one time. A batch without times is taken in the order of its rows."""
    if log.loss_times is None:
        return np.arange(len(log))
    arrived = log.loss_times[~log.is_lost]
    return log.loss_times.argsort().argsort() if len(np.unique(arrived)) == len(arrived) else None


def of_propensities(run: Run, bad_row: int) -> str | None:
    log = run.log[bad_row : bad_row + WINDOW]
    assert log.propensities is not None
    mixing = run.kind.law.mixing(run.parameters) if run.model.kind else 0
    cause = diagnosis.of_propensity(log.p, log.arms, log.propensities, mixing)
    return cause.text if cause else None


def of_draws(run: Run, bad_row: int) -> str | None:
    if not run.log.is_full or bad_row * run.d > MOST_DIAGNOSED:
        return None
    log = run.log[: bad_row + 1]
    cause = diagnosis.of_draws(log.p, log.arms)
    return cause.text.replace("sample()", "the sampler") if cause else None
