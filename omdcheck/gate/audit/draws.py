"""Whether the arms of a log were plausibly drawn from its distributions.

An event is something that a draw may do, and whose chance is known before the draw. Each is counted, and the count is
held to Chernoff's bound. The events are:

- that a given arm is drawn;
- that any arm above 1/d is drawn, which with many arms shows sooner that a sampler favours the likely ones;
- that the draw is the arm which some rule guesses from the earlier draws. Arms that take turns, or come from a short
  cycle of random numbers, have the right counts and yet can be guessed.

Each event is counted over all rounds, and apart for each level of its chance, since errors of both signs can cancel.

Propensities alone do not give those chances. `Draws.bet` tests what they can show.
"""

import bisect
import math
from dataclasses import dataclass

import numpy as np

from omdcheck.catalog.laws.allowances import FALSE_ALARM
from omdcheck.catalog.laws.interval import Array, Interval
from omdcheck.catalog.laws.outcome import Outcome
from omdcheck.catalog.laws.trace import Indices
from omdcheck.gate.judge.sampling import drawn_as_reported

_LEVELS = 32
_LEVELS_A_SQUARING = 4
"""The edges of the levels are 2^(1 − 2^(k/4)): 1, 0.88, 0.75, 0.62, 0.5, 0.38, 0.28, 0.19, 0.125, … down to 1e-64."""
_CONTEXTS = (1, 3, 12)
"""A guess looks back for the last time that so many arms came in the same order. A short context soon recurs, and a
long one tells apart the places in a long cycle."""
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
"""2⁶⁴ over the golden ratio, which spreads small numbers well. A collision only makes one guess poorer."""
_STAKES = 0.9 / 3.0 ** np.arange(14)
"""The shares of its wealth that each bet stakes. The best is a fraction of the event's chance, down to 1e-6."""

LIKELY_ARM = "an arm with a probability over 1/d"
GUESSES = (
    "the arm that is furthest behind its expected count",
    "the arm of the round before",
    "the arm that came next when the previous arm was last drawn",
    *(
        f"the arm that came next when the previous {length} arms were last drawn in that order"
        for length in _CONTEXTS[1:]
    ),
)


@dataclass(frozen=True)
class Bias:
    """By `row`, an event happened `count` times in `rounds` rounds, where `expected` times were expected."""

    row: int
    event: int | str
    """An arm, `LIKELY_ARM` or one of `GUESSES`."""
    count: int
    rounds: int
    expected: float
    level: tuple[float, float] | None
    """The event's chance in those rounds, unless they are all the rounds."""


class Draws:
    """Feed it the distributions of one log, in parts and in order."""

    def __init__(self, arms: Indices, d: int, learners: int = 1) -> None:
        """The file's `learners` share one chance of a false alarm."""
        self.rows = 0
        self.closest = 0.0
        self.bias: Bias | None = None
        self._arms = arms
        self._d = d
        self._learners = learners
        self._events = d + 1 + len(GUESSES)
        self._guesses = _guesses_from_order(arms)
        self._expected = np.zeros(d)
        self._counts = np.zeros(d)
        self._tallies = np.zeros((4, _LEVELS + 1, self._events))
        """Rounds, counts, and the least and most expected counts, by level and event. The last level is all."""
        # Probabilities depend on earlier draws, so Chernoff's bound is needed for every number of rounds and of
        # draws that a tally might reach. That also lets the test be made after any row.
        self._tests = learners * self._tallies[0].size * len(arms) * (len(arms) + 1)

    def feed(self, p: Interval) -> None:
        rows = len(p.low)
        if self.bias or not rows:
            return
        happened, chance = self._outcomes(p.clipped(0, 1))

        def tallies(rows: int) -> Array:
            return self._tallies + _tallied(happened[:rows], chance[:rows])

        after = tallies(rows)
        outcome = self._test(after)
        if outcome.violation:
            rows = bisect.bisect(range(rows), False, lo=1, key=lambda n: bool(self._test(tallies(n)).violation))
            after = tallies(rows)
            outcome = self._test(after)
        self._tallies = after
        self.rows += rows
        self.closest = max(self.closest, outcome.closest)
        if outcome.violation:
            self.bias = self._bias(outcome.violation.row)

    def bet(self, propensities: Array) -> None:
        """Test the whole log, given only an upper bound on each drawn arm's probability p.

        Take any arm a that is named before the draw. Then X = 1{a is drawn}/p has a mean of at most 1, so a bettor
        whose wealth is multiplied by 1 − s + s·X in each round gains nothing on average. By Ville's inequality that
        wealth ever reaches W with probability at most 1/W. A union bound covers the events and the stakes s.
        """
        limit = math.log(self._learners * self._events * len(_STAKES) / FALSE_ALARM)
        weights = 1 / np.clip(propensities, _edge(_LEVELS), 1)
        by_arm = np.split(self._arms.argsort(kind="stable"), np.bincount(self._arms).cumsum())
        by_guess = (np.flatnonzero(guesses == self._arms) for guesses in self._guesses.T)
        self.rows = len(self._arms)
        wins: list[tuple[int | str, Indices]] = [*enumerate(by_arm), *zip(GUESSES[1:], by_guess)]
        for event, won in wins:
            # The wealth peaks in rounds that are won, and each of the others costs the stake.
            lost = won - np.arange(len(won))
            log_wealth = np.zeros(len(won))
            for stake in _STAKES:
                gained = np.log1p(stake * (weights[won] - 1)).cumsum()
                log_wealth = np.maximum(log_wealth, gained + lost * math.log1p(-stake))
            self.closest = max(self.closest, log_wealth.max(initial=0) / limit)
            is_too_rich = (log_wealth > limit) & (won < self.rows)
            if is_too_rich.any():
                last = int(is_too_rich.argmax())
                self.rows = int(won[last]) + 1
                expected = self.rows / weights[won[: last + 1]].mean()
                self.bias = Bias(self.rows - 1, event, last + 1, self.rows, expected, None)

    def _outcomes(self, p: Interval) -> tuple[Array, Interval]:
        """For each of the next rows and each event: whether it happened, and its chance."""
        rows = slice(self.rows, self.rows + len(p.low))
        drawn = (self._arms[rows, None] == np.arange(self._d)).astype(float)
        expected = self._expected + p.middle.cumsum(axis=0)
        counts = self._counts + drawn.cumsum(axis=0)
        self._expected = expected[-1]
        self._counts = counts[-1]
        # The earlier counts are whole numbers, so not even their rounding tells the guess of the draw that it is for.
        furthest_behind = (expected - (counts - drawn)).argmax(axis=1)
        guesses = np.column_stack([furthest_behind, self._guesses[rows]])
        is_likely = p.low > 1 / self._d

        def by_event(by_arm: Array) -> Array:
            of_likely_arms = np.minimum((by_arm * is_likely).sum(axis=1), 1)
            return np.column_stack([by_arm, of_likely_arms, np.take_along_axis(by_arm, guesses, axis=1)])

        return by_event(drawn), Interval(by_event(p.low), by_event(p.high))

    def _test(self, tallies: Array) -> Outcome:
        rounds, counts, least, most = tallies[:, tallies[0] > 0, None]
        return drawn_as_reported(counts, rounds, Interval(least / rounds, most / rounds), tests=self._tests)

    def _bias(self, tested: int) -> Bias:
        """From the place of a tally among those that were tested."""
        level, event = np.argwhere(self._tallies[0])[tested].tolist()
        rounds, count, least, most = self._tallies[:, level, event]
        edges = None
        if level < _LEVELS:
            edges = _edge(level + 1) if level + 1 < _LEVELS else 0.0, _edge(level)
        name = event if event < self._d else (LIKELY_ARM, *GUESSES)[event - self._d]
        return Bias(self.rows - 1, name, int(count), int(rounds), float(np.clip(count, least, most)), edges)


def _tallied(happened: Array, chance: Interval) -> Array:
    events = happened.shape[1]
    cells = (_level(chance.high) * events + np.arange(events)).ravel()
    summands = np.ones_like(happened), happened, chance.low, chance.high
    by_level = np.reshape(
        [np.bincount(cells, each.ravel(), _LEVELS * events) for each in summands], (4, _LEVELS, events)
    )
    return np.concatenate([by_level, by_level.sum(axis=1, keepdims=True)], axis=1)


def _edge(level: int) -> float:
    """The highest chance of a level."""
    return 2 ** (1 - 2 ** (level / _LEVELS_A_SQUARING))


def _level(chance: Array) -> Indices:
    level = _LEVELS_A_SQUARING * np.log2(1 - np.log2(np.maximum(chance, _edge(_LEVELS))))
    return np.minimum(level, _LEVELS - 1).astype(np.int64)


def _guesses_from_order(arms: Indices) -> Indices:
    """A column for each of `GUESSES` but the first. Where a rule has nothing to go on yet, it guesses arm 0."""
    guesses = np.zeros((len(arms), 1 + len(_CONTEXTS)), np.int64)
    guesses[1:, 0] = arms[:-1]
    context = np.zeros(len(arms), np.uint64)
    for length in range(1, max(_CONTEXTS) + 1):
        context[length:] = context[length:] * _HASH_FACTOR + (arms[:-length] + 1).astype(np.uint64)
        if length in _CONTEXTS:
            order = np.argsort(context, kind="stable")
            recurs = context[order[1:]] == context[order[:-1]]
            guesses[order[1:][recurs], 1 + _CONTEXTS.index(length)] = arms[order[:-1][recurs]]
    return guesses
