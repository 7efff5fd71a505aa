"""Holds a trace against a learner's law and guarantees. It can take a long trace in parts."""

from dataclasses import replace

import numpy as np

from omdcheck.catalog import LearnerKind
from omdcheck.catalog.laws.allowances import ACCURACY, Accuracy
from omdcheck.catalog.laws.evidence import Parameters, TraceEvidence, evidence, recorded
from omdcheck.catalog.laws.interval import Array, Interval
from omdcheck.catalog.laws.law import Reading, State
from omdcheck.catalog.laws.outcome import Outcome, at_most, within
from omdcheck.catalog.laws.trace import Trace

NO_LATE_GUARANTEE = "The inequality needs each loss before the next draw, and none is known for losses that come late."


class Judge:
    """Feed it the parts of one trace in order. `conformance`, `per_round` and `whole_run` cover all that it has had.

    If `first_round` is over 1, the state is read off the first distribution, no earlier loss may still be on its way,
    and the whole run is not judged. With a fixed rate, any number over 1 will do. Only a learner whose law is resumable
    can start so, or take more than one part.
    """

    def __init__(
        self,
        learner: LearnerKind,
        parameters: Parameters,
        accuracy: Accuracy = ACCURACY["float64"],
        first_round: int = 1,
    ) -> None:
        self.learner = learner.for_settings(parameters)
        self.parameters = self.learner.checked(parameters)
        self.accuracy = accuracy
        self.first_round = first_round
        self.conformance = Outcome()
        self.per_round = Outcome()
        self.whole_run = Outcome()

        self._rows = 0
        self._is_whole_run = first_round == 1
        self._is_delayed = False
        self._last_row: Trace | None = None
        self._last_t = first_round
        self._state: State | None = None
        self._regret: Array | float = 0.0
        self._cost: Array | float = 0.0

    def feed(self, part: Trace) -> Interval:
        """Judge the next rows. Returns where each right probability lies, as (n, d)."""
        # A row is judged from the row before it, so the last row of one part is read again with the next.
        trace = part if self._last_row is None else self._last_row + part
        repeated = len(trace) - len(part)
        self._is_delayed |= trace.is_delayed
        with np.errstate(all="ignore"):
            allowed = self._judge(trace, repeated)
        self._rows += len(part)
        self._last_row = part[-1:]
        return allowed

    def trust(self, part: Trace) -> None:
        """Begin with rows that are not judged. They supply the losses that are still on their way after them.

        The state is read off the last of these rows. So the rest can be judged even where losses from before the trace
        arrived within them. The whole run is not judged.
        """
        self.feed(part)
        self.conformance = Outcome(unjudged=self.conformance.unjudged)
        self.per_round = Outcome(unjudged=self.per_round.unjudged)
        self.whole_run = Outcome(unjudged=self.whole_run.unjudged)
        self._is_whole_run = False
        if self._state:
            self._state = replace(self._state, totals=None)

    def _judge(self, trace: Trace, repeated: int) -> Interval:
        law = self.learner.law
        d = self.parameters["d"]
        if self._is_delayed:
            self.per_round = _unjudged(self.per_round, NO_LATE_GUARANTEE)
            self.whole_run = _unjudged(self.whole_run, NO_LATE_GUARANTEE)
        if self._is_delayed and law.why_not_late:
            self.conformance = _unjudged(self.conformance, law.why_not_late)
            shape = len(trace) - repeated, d
            return Interval(np.zeros(shape), np.ones(shape))

        waiting = self._state.waiting if self._state else None
        seen = evidence(trace, self.parameters, self.accuracy, self._last_t, waiting.arrival if waiting else None)
        reading = law.read(seen, self._state)
        outcome, allowed = within(reading.bands, recorded(trace, d), skip=repeated, offset=self._rows)
        self.conformance += outcome
        if not self._is_delayed:
            self._judge_each_round(reading, seen, repeated)
            self._judge_whole_run(reading, seen, repeated)
        self._state = reading.last
        self._last_t = int(seen.t[-1, 0])
        return allowed

    def _judge_each_round(self, reading: Reading, seen: TraceEvidence, repeated: int) -> None:
        """A violation is placed in the later of its two rows, where it shows."""
        if self.learner.per_round and len(seen.t) > 1:
            lhs, rhs = self.learner.per_round.sides(reading, seen)
            self.per_round += at_most(lhs, rhs, offset=self._rows - repeated + 1)

    def _judge_whole_run(self, reading: Reading, seen: TraceEvidence, repeated: int) -> None:
        if not self._is_whole_run:
            return
        regret, cost, budget = np.broadcast_arrays(*self.learner.whole_run.terms(reading, seen))
        total_regret = self._regret + regret[repeated:].cumsum(axis=0)
        total_cost = self._cost + cost[repeated:].cumsum(axis=0)
        self.whole_run += at_most(total_regret, budget[repeated:] + total_cost, offset=self._rows)
        self._regret = total_regret[-1]
        self._cost = total_cost[-1]


def _unjudged(so_far: Outcome, reason: str) -> Outcome:
    """A violation from before the first late loss stands. A pass so far would say too much about the whole trace."""
    return so_far if so_far.violation else Outcome(unjudged=reason)
