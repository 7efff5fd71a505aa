"""One learner's log, together with all that is assumed about it: a trace that the judge can take."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from omdcheck.catalog import LearnerKind
from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.catalog.laws.interval import exactly
from omdcheck.catalog.laws.trace import Indices, Trace
from omdcheck.gate.audit.digits import LogPrecision
from omdcheck.gate.audit.log import BanditLog
from omdcheck.gate.audit.settings import AuditSettings
from omdcheck.gate.judge.judge import Judge
from omdcheck.gate.subjects.script import Parameters
from omdcheck.loading import UsageError

_CELLS_AT_ONCE = 30_000
"""The judge's arrays for this many probabilities stay in the processor's cache."""
_FEWEST_ROWS = 8
"""Each part repeats a row of the part before, which is mostly wasted if it has fewer than this."""
_FIRST_PART = 64
"""Parts grow from this many rows, so that a search for the rate learns of a poor value cheaply."""


@dataclass(frozen=True)
class LossTiming:
    arrival: Indices | None = None
    """For each row, the first row whose distribution has taken in its loss. None if that is always the next."""
    at_equal_times: str | None = None
    """Whether losses or draws come first, in words. None if the order makes no difference."""
    counts_draws: bool | None = None
    """Whether the t of a schedule counts the draws, or else the losses taken in. None if that makes no difference."""
    trusted: int = 0
    """How many rows at the start are not judged, since losses from before the log may arrive among them."""
    open_from: int | None = None
    """The row at which the search for the order at equal times gave up, if it did."""


@dataclass(frozen=True)
class LoggedRun:
    log: BanditLog
    settings: AuditSettings
    precision: LogPrecision
    parameters: Parameters
    """Those of the settings, with `d`, and with the best value so far for the unknown one."""
    first_round: int = 1
    """Over 1 it may be a stand-in, so it is never shown."""
    timing: LossTiming = field(default_factory=LossTiming)
    rows_fitted: int = 0
    """How many rows the value of the unknown parameter explains, or 0 if they are too few to show a value."""

    def __len__(self) -> int:
        return len(self.log)

    @property
    def kind(self) -> LearnerKind:
        assert self.settings.kind, "Only a kind with a formula is given to the judge."
        return self.settings.kind

    @property
    def d(self) -> int:
        return len(self.log.labels)

    @property
    def lacks_rate(self) -> bool:
        """Whether the user gave no rate, and none fits the whole log."""
        return self.settings.unknown is not None and self.rows_fitted < len(self)

    @property
    def has_update(self) -> bool:
        """Whether some judged row has taken in a loss."""
        arrival = self.timing.arrival
        return arrival is None or bool(((arrival >= self.timing.trusted) & (arrival < len(self))).any())

    def fits_any_rate(self) -> bool:
        """Whether no rate shows because no loss so far would move the learner. That is not so if it is stuck."""
        if not self.lacks_rate or self.rows_conforming() < len(self):
            return False
        typical = replace(self, parameters=self.parameters | self.settings.values)
        return typical.rows_conforming() == len(self)

    def with_value(self, name: str, value: float) -> "LoggedRun":
        return replace(self, parameters=self.parameters | {name: value})

    def trace(self, start: int, stop: int) -> Trace:
        """Some rows, each number with its uncertainty."""
        log = self.log[start:stop]
        p, p_error = self.precision.of_probabilities(log.p if log.is_full else log.p[:, 0], self.precision.p)
        loss_error = self.precision.feedback_error(log.feedback)
        arrival = self.timing.arrival
        return Trace(
            p=p,
            losses=np.where(log.is_lost, 0, log.losses),
            arms=log.arms,
            p_error=p_error,
            loss_error=None if loss_error is None else np.where(log.is_lost, 0, loss_error),
            arrival=None if arrival is None else arrival[start:stop] - start,
            counts_draws=bool(self.timing.counts_draws),
        )

    def parts(self, start: int, stop: int) -> Iterator[tuple[int, Trace]]:
        """Some rows in parts, each with the number of its first row."""
        most = max(_CELLS_AT_ONCE // self.d, _FEWEST_ROWS)
        size = min(_FIRST_PART, most)
        while start < stop:
            yield start, self.trace(start, min(start + size, stop))
            start += size
            size = min(2 * size, most)

    def judge(self) -> Judge:
        """A new judge, which has had the rows that are taken on trust."""
        judge = Judge(self.kind, self.parameters, self.settings.accuracy, self.first_round)
        for _, part in self.parts(0, self.timing.trusted):
            judge.trust(part)
        return judge

    def rows_conforming(self) -> int:
        """The number of rows before the first bad one."""
        judge = self.judge()
        for _, part in self.parts(self.timing.trusted, len(self)):
            judge.feed(part)
            if judge.conformance.violation:
                return judge.conformance.violation.row
        return len(self)

    def first_invalid_row(self, stop: int) -> int | None:
        """The first row before `stop` whose probabilities are not a distribution, or whose propensity is in none."""
        # An unknown algorithm may have an absolute error in each arm.
        slack = slack_of_sum = self.d * self.settings.accuracy.of_sum(1)
        if self.precision.p.float32 and self.settings.kind is None:
            # It may also have divided by the sum in float32, as Vowpal Wabbit does.
            slack_of_sum += ACCURACY["float32"].summation(self.d) + ACCURACY["float32"].rounding(1)
        for start, part in self.parts(0, stop):
            p = exactly(part.p).widened(part.p_error)
            if self.log.is_full:
                sums_to_one = (p.low.sum(axis=1) <= 1 + slack_of_sum) & (p.high.sum(axis=1) >= 1 - slack_of_sum)
                is_valid = sums_to_one & (part.p.min(axis=1) >= -slack)
            else:
                is_valid = (part.p >= 0) & (p.low <= 1 + slack_of_sum)
            if not is_valid.all():
                return start + int(is_valid.argmin())
        return None

    def first_invalid_trusted_row(self) -> int | None:
        """The rows that are taken on trust in mid-run need follow from nothing, but they must be distributions."""
        return self.first_invalid_row(max(self.timing.trusted, 1)) if self.first_round > 1 else None

    def moves(self, stop: int) -> int:
        """How often the probabilities change in the judged rows before `stop`."""
        return len(self.log[self.timing.trusted : stop].changes())


def run_of(log: BanditLog, settings: AuditSettings, precision: LogPrecision) -> LoggedRun:
    """A log as a run with prompt losses, if it is one that such a learner can have written."""
    kind = settings.kind
    if not log.is_full and kind and kind.law.estimates_every_arm:
        raise UsageError(f"{kind.name} updates every arm by its probability, so propensities alone cannot check it.")
    low, high = settings.losses
    is_outside = (log.losses < low) | (log.losses > high)
    if is_outside.any():
        row = int(is_outside.argmax())
        loss = "the loss (1 − reward)" if log.is_reward else "the loss"
        remedy = "" if kind and kind.unit_losses else " If the learner had such losses, give --set losses=LOW..HIGH."
        raise UsageError(f"{log.place(row)}: {loss} is {log.losses[row]:g}, outside [{low:g}, {high:g}].{remedy}")
    parameters = settings.values | {"d": len(log.labels)}
    return LoggedRun(log, settings, precision, kind.checked(parameters) if kind else parameters)
