"""Holding a run against an oracle: the user's own trusted code, which is given the log's arms and losses."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from omdcheck.catalog.laws.interval import Array, Interval, exactly
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.audit.model import Model
from omdcheck.gate.audit.run import Run
from omdcheck.gate.judge import oracle_allowances
from omdcheck.gate.judge.oracle import Agreement, Copy, compare
from omdcheck.gate.subjects import Fault, Script, Worker, subject
from omdcheck.loading import UsageError

MOST_CELLS = 10_000_000
"""Rows times arms that are compared. The comparison holds about a hundred bytes for each."""
_TIMEOUT = 10.0
"""Seconds for one call of the oracle, as the gate allows by default."""


@dataclass(frozen=True)
class Compared:
    run: Run
    agreement: Agreement
    expected: Array
    """The oracle's distributions."""
    fault: Fault | None
    """What ended the oracle's run early, if anything did."""

    def distributions(self) -> Interval:
        """For propensities alone: where the learner's distributions lie, in the rows that agreed.

        They may be as far from the oracle's as a right learner is allowed to be, for the drift that was seen.
        """
        rows = self.agreement.rows
        expected = self.expected[:rows]
        drawn = expected[np.arange(rows), self.run.log.arms[:rows]]
        drift = np.maximum.accumulate(abs(drawn - self.run.log.p[:rows, 0])) + self.run.model.accuracy.solver
        return exactly(expected).widened(oracle_allowances.SPREAD_FACTOR * drift[:, None])


@contextmanager
def running(source: str | None, model: Model) -> Iterator[Worker | None]:
    if source is None:
        yield None
        return
    if source.startswith("git:"):
        raise UsageError("A log has no code whose revision could be taken. Give --against FILE.py:NAME.")
    with Worker(subject.named(source), model.shape, _TIMEOUT) as worker:
        yield worker


def best_of(candidates: list[Run], worker: Worker) -> Compared:
    """The first candidate that does not differ from the oracle, or else the one that agrees for longest."""
    failures = []
    for run in candidates:
        compared = _compared(run, worker)
        if compared.agreement.difference is None:
            return compared
        failures.append(compared)
    return max(failures, key=lambda compared: compared.agreement.rows)


def agrees(run: Run, worker: Worker) -> bool:
    return _compared(run, worker).agreement.rows == len(run)


def _compared(run: Run, worker: Worker) -> Compared:
    if run.first_round > 1:
        raise UsageError(f"an oracle starts afresh, and the log starts in mid-run on {run.log.place(0)}.")
    trace = run.trace(0, MOST_CELLS // run.d)
    plain_runs = []

    def play(copy: Copy) -> Trace:
        try:
            played = worker.play(_script(run, trace, copy))
        except UsageError as error:
            raise UsageError(f"the oracle {worker.subject.source} cannot be run on it. {error}") from error
        if copy.number == 0:
            plain_runs.append(played)
        return played.trace

    agreement = compare(trace, play, run.model.accuracy, run.model.losses, give_propensities=True)
    return Compared(run, agreement, plain_runs[0].trace.p, plain_runs[0].fault)


def _script(run: Run, trace: Trace, copy: Copy) -> Script:
    rows = len(copy.losses)
    parameters = {
        name: value * copy.parameter_factor if isinstance(value, float) and not value.is_integer() else value
        for name, value in run.parameters.items()
    }
    is_late = trace.arrival is not None
    loss_times = run.log.loss_times
    return Script(
        parameters,
        copy.losses,
        arms=run.log.arms[:rows],
        seed=copy.number,
        delays=trace.arrivals[:rows] - np.arange(1, rows + 1) if is_late else None,
        feedback_order=np.arange(float(rows)) if loss_times is None else loss_times[:rows],
        propensities=copy.propensities,
    )
