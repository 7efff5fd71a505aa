"""The search over long runs. T rises step by step, for as long as the budget goes, on sequences that have structure."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from omdcheck.language.backend import TooCostly
from omdcheck.language.definition import Definition
from omdcheck.language.domain import Sizes
from omdcheck.language.timing import TimedOut
from omdcheck.verify.search import sizes as choosing
from omdcheck.verify.search.pattern_domain import Patterns, lengthened, on_patterns
from omdcheck.verify.search.scoring import Goal
from omdcheck.verify.search.sizes import Ranges
from omdcheck.verify.search.sweep import GENERATIONS, Lead, Sweep

WIDTH = 256
"""Lanes of a batch. A run of many rounds spends its time in Python, so that fewer would cost nearly as much."""
GENTLE_UNTIL = 32
GENTLE_GROWTH = 1.25
GROWTH = 1.6
"""T grows by these factors. It starts gently, so that a cost that doubles with each round is met while it is small."""
RISING_SHARE = 0.6
"""Of the work, for getting to the largest T. The rest is for the last climb, and for the lengths in between."""
MOST_TRIES = 6
"""Random batches at one length, each followed by a short climb."""
SHORT_CLIMB = 3
MOST_SECONDS = 20.0
"""For one batch. Where it takes longer, T stops growing."""
UNCOUNTED = 20
"""A length that takes over a second, and this many times its counted cost, has its time go into plain Python. The
budget cannot see that, so T stops growing."""
STILL_RISING = 1e-3
"""lhs/rhs is still rising if it gains this much from half of the largest T on."""


@dataclass(frozen=True)
class Rise:
    """The largest lhs/rhs up to half of the largest T, and at that T."""

    earlier: float
    last: float
    T: int


class LongRuns:
    def __init__(self, claim: Definition, ranges: Ranges, rng: np.random.Generator, short: Sweep) -> None:
        self._ranges = ranges
        self._rng = rng
        self.sweep = Sweep(on_patterns(claim), rng)
        self.sweep.shared = short.shared
        self._scorer = self.sweep.scorer
        self._scorer.has_equations = short.scorer.has_equations
        self._scorer.most_seconds = min(MOST_SECONDS, self._scorer.most_seconds)
        self._best: dict[Goal, Lead] = {}
        """At the largest T so far."""

    def search(self, work: float) -> None:
        with suppress(TooCostly, TimedOut):
            self._rise(work)
        if self.violations() or not self.sweep.ranked_sizes:
            return
        tried = {sizes["T"] for sizes in self.sweep.ranked_sizes}
        with suppress(TooCostly, TimedOut):
            self._scorer.most_cost = 1.5 * work
            share = (work - self._scorer.cost) / (len(self._best) + 1)
            for lead in self._best.values():
                self.sweep.leads.append(self.sweep.climbed(lead, GENERATIONS, share))
            between = self._rng.permutation(sorted(set(range(min(tried), max(tried))) - tried)).tolist()
            self.sweep.cover((self._sizes(T, is_small=True) for T in between), work - self._scorer.cost)

    def violations(self) -> list[Lead]:
        """The leads that look false, the clearest first."""
        return sorted((lead for lead in self.sweep.leads if lead.score < 0), key=lambda lead: lead.score)

    def rise(self) -> Rise | None:
        """How lhs/rhs grew toward the largest T, if it was still growing there."""
        leads = [lead for lead in self.sweep.leads if self._is_telling(lead.goal) and lead.goal.has_positive_rhs]
        T = max((lead.batch.sizes["T"] for lead in leads), default=0)
        rises = []
        for goal in dict.fromkeys(lead.goal for lead in leads):
            earlier = [_ratio(lead) for lead in leads if lead.goal == goal and lead.batch.sizes["T"] <= T / 2]
            last = [_ratio(lead) for lead in leads if lead.goal == goal and lead.batch.sizes["T"] == T]
            if earlier and last and max(last) > max(earlier) + STILL_RISING:
                rises.append(Rise(max(earlier), max(last), T))
        return max(rises, key=lambda rise: rise.last, default=None)

    def _is_telling(self, goal: Goal) -> bool:
        return goal.label not in self._scorer.identities

    def _rise(self, work: float) -> None:
        lengths = list(_lengths(*self._ranges["T"], self._rng))
        cost_of_a_round = 0.0
        had_violation = False
        for i, T in enumerate(lengths):
            left = RISING_SHARE * work - self._scorer.cost
            if i and cost_of_a_round * T > work - self._scorer.cost:
                return
            # What the longer runs will need for one batch each is set aside, and they share the rest with this one.
            spare = max(left - cost_of_a_round * sum(lengths[i:]), left / 4) / (len(lengths) - i)
            self._scorer.most_cost = work if i else 10 * work
            cost, seconds = self._scorer.cost, time.process_time()
            cost_of_a_round = self._at_length(T, spare) / T
            seconds = time.process_time() - seconds
            # One more length gives a violation a margin, which simpler numbers will need.
            if had_violation or seconds > max(1, UNCOUNTED * (self._scorer.cost - cost) / 1e6):
                return
            had_violation = bool(self.violations())

    def _at_length(self, T: int, spare: float) -> float:
        """Try new patterns and the best of the shorter ones. Returns the cost of the first batch."""
        start = self._scorer.cost
        leads = self.sweep.try_batch(self._sizes(T, is_small=True), WIDTH)
        first = self._scorer.cost - start
        end = self._scorer.cost + spare
        for lead in list(self._best.values()):
            leads += self._stretched(lead, T) if self._scorer.cost < max(end, start + 1.5 * first) else []
        self._best = {}
        self._keep(leads)
        for attempt in range(MOST_TRIES):
            if self._scorer.cost + first > end:
                break
            if attempt % 2 == 0:
                starts = list(self._best.values())
            else:
                starts = self.sweep.try_batch(self._sizes(T, is_small=attempt > 1), WIDTH)
            starts = [lead for lead in starts if self._is_telling(lead.goal)]
            self._keep([self.sweep.climbed(lead, SHORT_CLIMB, end - self._scorer.cost) for lead in starts])
        return first

    def _keep(self, leads: list[Lead]) -> None:
        self.sweep.leads += leads
        for lead in leads:
            # A case with rhs ≤ 0 is a tie, or else says little about tightness, until it is a violation.
            is_promising = lead.goal.has_positive_rhs or not any(each.goal.has_positive_rhs for each in leads)
            is_better = lead.goal not in self._best or lead.score < self._best[lead.goal].score
            if self._is_telling(lead.goal) and is_promising and is_better:
                self._best[lead.goal] = lead

    def _stretched(self, lead: Lead, T: int) -> list[Lead]:
        batch = lead.batch
        patterns = [name for name, domain in batch.domains.items() if isinstance(domain, Patterns)]
        longer = batch.having({name: lengthened(batch.values[name], T) for name in patterns})
        unranked = Lead(lead.goal, math.inf, replace(longer, sizes=batch.sizes | {"T": T}))
        climbed = self.sweep.climbed(unranked, 1, math.inf)
        return [climbed] if climbed.score < math.inf else []

    def _sizes(self, T: int, is_small: bool) -> Sizes:
        """Two arms show most faults, and are the easiest to read."""
        sizes = {
            axis: min(max(low, 2), high) if is_small else int(self._rng.integers(low, min(high, low + 14) + 1))
            for axis, (low, high) in self._ranges.items()
        }
        return choosing.within_limit(self.sweep.claim, sizes | {"T": T}, self._ranges | {"T": (T, T)}, self._rng)


def _lengths(low: int, high: int, rng: np.random.Generator) -> Iterator[int]:
    """From low to high, by factors that vary with the seed."""
    T = low
    while high > T:
        yield T
        growth = GENTLE_GROWTH if T < GENTLE_UNTIL else GROWTH
        T = math.ceil(T * growth ** rng.uniform(0.8, 1.2))
    yield high


def _ratio(lead: Lead) -> float:
    """lhs/rhs, from the relative slack (rhs − lhs)/(|lhs| + |rhs|). It is 0 for a negative lhs."""
    return (1 - lead.score) / (1 + lead.score) if lead.score > -1 else math.inf
