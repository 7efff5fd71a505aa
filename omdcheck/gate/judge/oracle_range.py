"""Whether an oracle can be believed late in a run, or may have lost digits to the range of a float.

A textbook keeps weights exp(−ηL). One that underflows is lost for good, or sticks at the least float, and no NaN shows
it. The subject must not be blamed for that. It cannot happen while η times the total loss is small. After that, a lost
weight gives itself away by being deaf: a nudge to its arm's losses no longer moves the distribution.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.judge import oracle_allowances as allowances

RATE_ROWS = 10
"""The rate is read from this many rows that respond to a nudge. Later ones would add the amplification to it."""


@dataclass(frozen=True, eq=False)
class OracleRun:
    """An oracle's run up to the row that is in question, and the means to play it again."""

    feedback: Trace
    """The subject's trace, up to the same row."""
    p: Array
    spread: Array
    """How far the nudged copies were from `p`."""
    nudges: Array
    importance_weights: Array
    play: Callable[[Array], Array]
    """From other losses to the oracle's distributions, which end where it breaks."""
    losses: tuple[float, float]
    scale: float
    """The most that a loss or a reward can be."""
    accuracy: Accuracy

    def is_sound(self, arms: list[int]) -> bool:
        """Whether the weights of these arms still have their digits in the last row."""
        rate = self._rate()
        at_risk = rate * self.scale * self._largest_totals() > allowances.safe_exponent(self.accuracy)
        if not at_risk.any() or self._subject_leapt(arms):
            return True
        first_at_risk = int(at_risk.argmax())
        least = allowances.DEAF * min(rate * self.scale, 1) * float(allowances.nudge(self.accuracy, np.zeros(1))[0])
        return all(self._has_its_digits(arm, first_at_risk, least) for arm in arms)

    def _subject_leapt(self, arms: list[int]) -> bool:
        """Whether the subject leapt in the last row, as at an overflow that a guard hides, and left a live oracle.

        A weight of the oracle's that is lost moves nothing at all. One that comes back too soon moves the oracle first.
        """
        subject = self.feedback.p
        if subject.ndim == 1 or len(subject) < 2:
            return False
        leap, oracles_step = abs(subject[-1] - subject[-2]).max(), abs(self.p[-1] - self.p[-2]).max()
        if not leap > allowances.LEAP * oracles_step:
            return False
        return all(self._responds(arm, len(self.p), self.accuracy.rounding(1))[-1] for arm in arms)

    def _has_its_digits(self, arm: int, first_at_risk: int, least_response: float) -> bool:
        """A sound weight can be deaf for a while, when it is too small to show. It then still has to remember."""
        was_never_deaf = self._responds(arm, len(self.p), least_response)[self._first_heard(arm, first_at_risk) :].all()
        return bool(was_never_deaf or self._responds(arm, first_at_risk // 2, least_response)[-1])

    def _first_heard(self, arm: int, first_at_risk: int) -> int:
        """The first row at risk that has had feedback on this arm, or else the last row."""
        rows = len(self.p)
        arrival = self.feedback.arrivals
        own = arrival if self.feedback.arms is None else arrival[self.feedback.arms == arm]
        return min(max(int(own.min(initial=rows)), first_at_risk), rows - 1)

    def _responds(self, arm: int, nudged_rows: int, least_response: float) -> NDArray[np.bool_]:
        """For each row, whether it moves when the arm's losses in the first rows are nudged.

        A weight with few digits left either stays or jumps by its last digit, so a jump does not count.
        """
        given, arms = self.feedback.losses, self.feedback.arms
        moves = self._inward(given) * self.nudges * (np.arange(given.shape[1]) == arm if arms is None else arms == arm)
        moves[nudged_rows:] = 0
        moved = self.play(given + moves)
        if len(moved) < len(self.p):
            return np.zeros(len(self.p), bool)
        change = abs(moved - self.p)
        responds = ((change > least_response * self.p) & (self.p > self.accuracy.underflow)).any(axis=1)
        usual = np.maximum.accumulate(self.spread.max(axis=1)) + self.accuracy.solver
        return responds & (change.max(axis=1) <= allowances.SPREAD_FACTOR * usual)

    def _rate(self) -> float:
        """About how far the logarithm of a weight moves for a unit of estimated loss. It errs on the high side.

        A fast learner may leave the uniform distribution in one step, and then hardly respond. So the rate is also read
        from short runs with every loss at one end of the range, where most learners stay put.
        """
        rates = [self._rate_from(self.p, self.spread)]
        for end in self.losses:
            level = np.full(self.feedback.losses[:RATE_ROWS].shape, end)
            shares = np.random.default_rng(0).random(level.shape)
            plain = self.play(level)
            nudged = self.play(level + self._inward(level) * shares * self.nudges[:RATE_ROWS])
            rows = min(len(plain), len(nudged))
            rates.append(self._rate_from(plain[:rows], abs(nudged[:rows] - plain[:rows])))
        return max(rates)

    def _rate_from(self, p: Array, change: Array) -> float:
        # Mixing with the uniform distribution hides a weight's moves. The range that its probability covered does not.
        covered = np.ptp(self.p, axis=0) / self.p.shape[1]
        size = np.where(covered > self.accuracy.solver, np.minimum(p, covered), p)
        response = np.where(size > self.accuracy.underflow, change / size, 0).max(axis=1)
        pushes = self.nudges.reshape(len(self.p), -1).max(axis=1) * self.importance_weights
        rates = response[1:] / np.cumsum(pushes)[: len(response[1:])]
        is_smooth = (response[1:] > 0) & (response[1:] < allowances.JUMP)
        return float(rates[is_smooth][:RATE_ROWS].max(initial=0))

    def _largest_totals(self) -> Array:
        """Before each row, the most that any arm's estimated total can be, in units of the largest loss."""
        arms = self.feedback.arms
        if arms is None:
            return np.arange(float(len(self.p)))
        totals = np.zeros(len(self.p))
        for arm in np.unique(arms):
            own = np.cumsum(np.where(arms == arm, self.importance_weights, 0))
            totals[1:] = np.maximum(totals[1:], own[:-1])
        return totals

    def _inward(self, losses: Array) -> Array:
        """The sign of a nudge that keeps each loss in its range."""
        return np.where(losses < sum(self.losses) / 2, 1.0, -1.0)
