"""Holds a learner's trace against that of an oracle: any code that is trusted to be the same algorithm.

The oracle is given the subject's arms and losses. If the two agree to their accuracy, that is all. If not, right code
may still have drifted that far, so copies of the oracle are run on nudged losses to measure the drift. Each round then
either agrees, or differs by more than any drift explains, or ends the comparison because nothing more can be told.
`oracle_allowances.py` derives the limits.

Two versions of one program often give the very same floats for thousands of rounds. No rounding was amplified in those,
however far the copies drifted. So if the two then part abruptly, that is measured by copies that are nudged only there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.judge import oracle_allowances as allowances
from omdcheck.gate.judge.oracle_range import OracleRun

FIRST_COPIES = 4
"""The copies that are run as soon as the subject departs from the oracle."""
ALL_COPIES = 16
"""The copies that a difference must survive. More copies can only widen the allowance."""
LOOK_AHEAD = 4
"""The first copies go this many times as far as the departure, so that steady drift needs few more runs."""
SUSPECTED_ARMS = 3
"""A weight that the oracle lost shows most in its own arm. So many arms are examined for it, those that differ most."""

_Entry = TypeVar("_Entry", bound=np.generic)


@dataclass(frozen=True, eq=False)
class Copy:
    """One run of a new instance of the oracle, on the subject's first `len(losses)` arms."""

    number: int
    """0 is the oracle itself. Any other is nudged, and should get other random numbers too."""
    losses: Array
    propensities: Array | None = None
    """The subject's probability of each drawn arm, for an oracle that takes it. Only if `compare` was asked to."""
    parameter_factor: float = 1.0
    """Parameters that are not whole numbers should be multiplied by this. Ignoring it loses little."""


@dataclass(frozen=True)
class Difference:
    """The first entry that right code could not have given."""

    row: int
    arm: int
    got: float
    expected: float
    allowed: float
    oracle: tuple[float, ...] = ()
    """The oracle's whole row."""


@dataclass(frozen=True)
class Agreement:
    """How far a subject and an oracle agreed, and what came then."""

    rows: int
    difference: Difference | None = None
    ended: str | None = None
    """Why nothing could be told after `rows`, if the trace is longer and there is no difference."""
    closest: float = 0.0
    """The largest share of its allowance that an agreeing entry used."""


BROKE = "the oracle broke"
DRIFTED = "copies of the oracle on nudged losses had drifted apart"
OUT_OF_RANGE = "the oracle's weights may have left the range of a float"


def compare(
    subject: Trace,
    play: Callable[[Copy], Trace],
    accuracy: Accuracy,
    losses: tuple[float, float] = (0.0, 1.0),
    *,
    give_propensities: bool = False,
    of_points: bool = False,
) -> Agreement:
    """Compare a subject's trace with the oracle that `play` runs. `losses` is their stated range.

    `play` returns a row for each loss, or fewer if the oracle raised. Any row beyond those is ignored. If the subject
    has only the drawn arm's probability, only that is compared. A subject's NaN is a difference. A trace
    `of_points` may hold any vectors, and is compared in units of the oracle's largest coordinate.
    """
    with np.errstate(all="ignore"):
        whole = _RunComparison(subject, play, accuracy, losses, give_propensities, of_points)
        agreement = whole.result()
        parting = whole.identical_rows()
        parted_late = allowances.ABRUPT < parting < len(whole.expected)
        if agreement.difference or agreement.ended == OUT_OF_RANGE or not parted_late:
            return agreement
        start, end = parting - allowances.ABRUPT, parting + allowances.ABRUPT
        local = _RunComparison(subject[:end], play, accuracy, losses, give_propensities, of_points, start).result()
        return local if local.difference else agreement


def usable_rows(p: Array, accuracy: Accuracy, are_points: bool) -> int:
    """How many rows of an oracle are distributions, or else finite points, before the first that is not."""
    if are_points:
        return _first(~np.isfinite(p))
    with np.errstate(all="ignore"):
        broken = _as_table(~np.isfinite(p) | (p < -accuracy.solver))
        if p.ndim == 2:
            # An absolute accuracy, as that of a Euclidean projection, allows the sum an error for each arm.
            broken[:, 0] |= abs(p.sum(axis=1) - 1) > p.shape[1] * accuracy.of_sum(1)
    return _first(broken)


class _RunComparison:
    def __init__(
        self,
        subject: Trace,
        play: Callable[[Copy], Trace],
        accuracy: Accuracy,
        losses: tuple[float, float],
        give_propensities: bool,
        of_points: bool,
        first_nudged: int = 0,
    ) -> None:
        self.of_points = of_points
        self.first_nudged = first_nudged
        self.subject = subject
        self.play = play
        self.accuracy = accuracy
        self.low, self.high = losses
        self.scale = max(self.high - self.low, abs(self.low), abs(self.high))
        self.propensities = self._of_drawn_arms(subject.p) if give_propensities else None
        self.expected = self._distributions(Copy(0, subject.losses, self.propensities))
        self.unit = float(abs(self.expected).max(initial=0) or 1) if of_points else 1.0
        self.spread = np.zeros_like(self.expected)
        """For each probability, how far from it the farthest copy was."""
        self.errors = abs(_as_table(subject.p)[: len(self.expected)] - self._visible(self.expected))
        if subject.p_error is not None:
            self.errors = np.maximum(self.errors - _as_table(subject.p_error)[: len(self.expected)], 0)

    def result(self) -> Agreement:
        """Copies are costly, so they are run only as far as is needed to explain each departure in turn."""
        rows = len(self.expected)
        unaided = self._first_excess()
        measured = confirmed = 0
        while (row := self._first_excess()) < (horizon := self._horizon()):
            if row >= measured:
                measured = min(LOOK_AHEAD * (row + 1), rows)
                self._run_copies(range(1, FIRST_COPIES + 1), measured)
            elif row >= confirmed:
                confirmed = min(row + row // LOOK_AHEAD + 1, measured)
                self._run_copies(range(FIRST_COPIES + 1, ALL_COPIES + 1), confirmed)
            elif self.of_points or self.first_nudged or self._is_trusted(row):
                return self._differed(row)
            else:
                return self._agreed(row, OUT_OF_RANGE)
        # Rows that agree with no help from the copies count even where those have drifted apart.
        return self._agreed(max(horizon, unaided), DRIFTED if horizon < rows else BROKE)

    def _agreed(self, rows: int, reason: str) -> Agreement:
        return Agreement(rows, None, reason if rows < len(self.subject) else None, self._closest(rows))

    def _differed(self, row: int) -> Agreement:
        allowed = self._allowed(row + 1)[row]
        column = int(np.argmax(self.errors[row] / allowed))  # A NaN, if there is one.
        arm = column if self.subject.p.ndim == 2 else int(self._arms[row])
        got = float(_as_table(self.subject.p)[row, column])
        expected = float(self._visible(self.expected)[row, column])
        difference = Difference(row, arm, got, expected, float(allowed[column]), tuple(self.expected[row].tolist()))
        return Agreement(row, difference, None, self._closest(row))

    def _closest(self, rows: int) -> float:
        return float((self.errors[:rows] / self._allowed(rows)).max(initial=0))

    def _first_excess(self) -> int:
        return _first(~(self.errors <= self._allowed(len(self.errors))))

    def identical_rows(self) -> int:
        """How many rows the two began with that are equal in every bit. A log's rounded numbers cannot show that."""
        if self.subject.p_error is not None or self.subject.p.ndim == 1:
            return 0
        return _first(self.subject.p[: len(self.expected)] != self.expected)

    def _horizon(self) -> int:
        return _first(self.spread > allowances.WIDEST_SPREAD * self.unit)

    def _allowed(self, rows: int) -> Array:
        """The copies may happen to cross the oracle in one entry, so their spread is pooled over arms and rounds.

        It is pooled both as an absolute and as a relative spread, and the narrower counts. So a small probability of
        exponential weights is held to its own size, and one of a Euclidean projection is not.
        """
        size = abs(self.expected[:rows]) / self.unit + self.accuracy.solver
        absolute = np.maximum.accumulate(self.spread[:rows].max(axis=1))
        relative = np.maximum.accumulate((self.spread[:rows] / size).max(axis=1))
        drift = np.minimum(absolute[:, None], relative[:, None] * size)
        unamplified = allowances.unamplified(self.accuracy, self._visible(size), np.arange(float(rows))[:, None])
        return self.unit * unamplified + allowances.SPREAD_FACTOR * self._visible(drift)

    @cached_property
    def nudges(self) -> Array:
        """How far each loss is moved."""
        rows = len(self.expected)
        shares = allowances.nudge(self.accuracy, np.arange(float(rows)))
        if self.subject.arms is None:
            shares = shares[:, None]
        else:
            # The subject divides by its own probability, which magnifies an absolute error in a small one.
            error = np.fmin(self._of_drawn_arms(self.errors), allowances.carried(self.accuracy))
            if self.propensities is not None and self.subject.p_error is not None:
                error = error + self._of_drawn_arms(self.subject.p_error[:rows])
            shares = shares + error * self._weights
        nudges = np.minimum(shares, allowances.LARGEST_NUDGE) * self.scale
        return nudges if self.subject.loss_error is None else nudges + self.subject.loss_error[:rows]

    @cached_property
    def _is_nudged(self) -> NDArray[np.bool_]:
        """The losses that arrive from `first_nudged` on, and each arm's last before those, to break any tie of arms."""
        is_nudged = self.subject.arrivals > self.first_nudged
        if self.subject.arms is None:
            return is_nudged[:, None]
        last_of_arm = {self._arms[row]: row for row in np.flatnonzero(~is_nudged)}
        is_nudged[list(last_of_arm.values())] = True
        return is_nudged

    def _run_copies(self, numbers: range, rows: int) -> None:
        for number in numbers:
            # An oracle may refuse what is out of range. So half of the pairs stay within it, and only those must last.
            stays_in_range = (number - 1) % 4 < 2
            p = self._distributions(self._copy(number, rows, stays_in_range))
            self.spread[: len(p)] = np.maximum(self.spread[: len(p)], abs(p - self.expected[: len(p)]))
            if stays_in_range:
                self.spread[len(p) : rows] = np.inf

    def _copy(self, number: int, rows: int, stays_in_range: bool) -> Copy:
        """Copies come in pairs with opposite nudges, so that one of each pair crosses any threshold that is near."""
        pair, is_second = divmod(number - 1, 2)
        sign = -1 if is_second else 1
        moves = sign * self._directions(pair, rows) * self.nudges[:rows] * self._is_nudged[:rows]
        given = self.subject.losses[:rows]
        propensities = None if self.propensities is None else self.propensities[:rows]
        if stays_in_range:
            losses = np.clip(given + moves, np.minimum(given, self.low), np.maximum(given, self.high))
            return Copy(number, losses, propensities)
        return Copy(number, given + moves, propensities, 1 + sign * self.accuracy.rounding(1))

    def _directions(self, pair: int, rows: int) -> Array:
        """Each loss's share of its nudge, in [−1, 1]. A shorter copy gets the first rows of a longer one's."""
        rng = np.random.default_rng(pair)
        shape = self.subject.losses[:rows].shape
        if pair % 3 == 1:
            return rng.uniform(-1, 1, shape)  # as rounding errs
        if pair == 3:
            return np.ones(shape)  # as a total of all the losses errs, for a threshold on it
        # As a biased solver errs: an arm is pushed the same way in every round. No two arms stay tied.
        d = shape[1] if self.subject.arms is None else max(self.expected.shape[1], int(self._arms.max()) + 1)
        by_arm = rng.permutation(np.linspace(-1, 1, max(d, 2)))
        return np.broadcast_to(by_arm, shape) if self.subject.arms is None else by_arm[self._arms[:rows]]

    def _is_trusted(self, row: int) -> bool:
        """Whether the oracle has kept the digits of the arms that differ most in this row."""
        rows = row + 1
        excess = self.errors[row] / self._allowed(rows)[row]
        if np.isnan(excess).any():
            return True  # No fault of the oracle's explains a NaN in the subject.
        arms = np.argsort(-excess)[:SUSPECTED_ARMS] if self.subject.p.ndim == 2 else self._arms[row:rows]

        def play(losses: Array) -> Array:
            propensities = None if self.propensities is None else self.propensities[: len(losses)]
            return self._distributions(Copy(ALL_COPIES + 1, losses, propensities))

        oracle = OracleRun(
            feedback=self.subject[:rows],
            p=self.expected[:rows],
            spread=self.spread[:rows],
            nudges=self.nudges[:rows],
            importance_weights=self._weights[:rows],
            play=play,
            losses=(self.low, self.high),
            scale=self.scale,
            accuracy=self.accuracy,
        )
        return oracle.is_sound(arms.tolist())

    @cached_property
    def _weights(self) -> Array:
        """The importance weight of each round's loss."""
        if self.subject.arms is None:
            return np.ones(len(self.expected))
        return 1 / np.maximum(self._of_drawn_arms(self.expected), self.accuracy.underflow)

    @property
    def _arms(self) -> NDArray[np.int64]:
        assert self.subject.arms is not None
        return self.subject.arms

    def _distributions(self, copy: Copy) -> Array:
        p = self.play(copy).p[: len(copy.losses)]
        return _as_table(p[: usable_rows(p, self.accuracy, self.of_points)])

    def _of_drawn_arms(self, table: Array) -> Array:
        table = _as_table(table)
        return table[:, 0] if table.shape[1] == 1 else table[np.arange(len(table)), self._arms[: len(table)]]

    def _visible(self, table: Array) -> Array:
        """The entries that the subject's trace has too."""
        return table if self.subject.p.ndim == 2 else self._of_drawn_arms(table)[:, None]


def _as_table(values: NDArray[_Entry]) -> NDArray[_Entry]:
    return values if values.ndim == 2 else values[:, None]


def _first(mask: NDArray[np.bool_]) -> int:
    """The first row with a true entry, or the number of rows if there is none."""
    return int(np.unravel_index(mask.argmax(), mask.shape)[0]) if mask.any() else len(mask)
