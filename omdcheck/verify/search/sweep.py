"""The fast search in float64: random batches, and then a climb from the closest cases toward the least slack."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from omdcheck.f64.arrays import Array
from omdcheck.language.backend import Price
from omdcheck.language.definition import Definition, Inputs
from omdcheck.language.domain import Reals, Sizes
from omdcheck.verify.search.batch import Batch
from omdcheck.verify.search.equations import meeting_equations
from omdcheck.verify.search.scoring import RUN_PRICE, Goal, Scorer

BATCHES = 32
"""How many batches a sweep aims at. Sizes and discrete arguments change only between batches."""
FEWEST_BATCHES = 8
"""It makes this many even past its budget, unless that takes `OVERRUN` times the budget."""
OVERRUN = 4
SMALLEST_BATCH = 1024
LARGEST_BATCH = 30_000
"""Numbers in one argument. Below these, Python's own work takes most of the time. Beyond, arrays leave the cache."""
FEWEST_LANES = 32
MOST_NUMBERS = 600_000
"""A batch has fewer lanes than that where they would give one argument more numbers: 5 MB."""
KEPT = 8
CHILDREN = 32
GENERATIONS = 30
"""A climb keeps so many cases, moves each in so many ways, and does that so many times."""
MOVES_SHARED = 0.4
"""The share of a climb's generations that also move the numbers which a batch must share."""
SAMPLING_PRICE = Price(150, 0.05)
MOVING_PRICE = Price(200, 0.1)
"""For each argument."""


@dataclass(frozen=True)
class Lead:
    """The closest cases of a batch for one goal, the best first. A negative score looks like a violation."""

    goal: Goal
    score: float
    batch: Batch

    @property
    def case(self) -> Inputs:
        return self.batch.case(0)


class Sweep:
    def __init__(self, claim: Definition, rng: np.random.Generator) -> None:
        self.claim = claim
        self.rng = rng
        self.scorer = Scorer(claim, rng)
        self.leads: list[Lead] = []
        self.ranked_sizes: list[Sizes] = []
        """The sizes of the batches in which some case got a rank."""
        self.shared: set[str] = set()
        """The arguments of which a batch has one value, because the reference takes one: q, or a learner's rate."""
        self._middling: list[Lead] = []

    def prepare(self, sizes: Sizes) -> None:
        """Find out, on small cases, what a batch must share and whether the claim has equations."""
        if self._is_batchable(sizes):
            return
        boxes = [name for name, domain in self.claim.domains.items() if isinstance(domain, Reals)]
        self.shared = set(boxes)
        for name in boxes:
            self.shared.remove(name)
            if not self._is_batchable(sizes):
                self.shared.add(name)

    def _is_batchable(self, sizes: Sizes) -> bool:
        """Three tries, each on two copies of one case, which cannot part ways."""
        return all(self.scorer.is_batchable(self.sample(sizes, 4).take([0, 0])) for _ in range(3))

    def sample(self, sizes: Sizes, width: int, short: bool = False) -> Batch:
        """Random cases. With `short`, of the numbers that one would write on paper."""
        values = {}
        for name, domain in self.claim.domains.items():
            draw = domain.short if short and isinstance(domain, Reals) else domain.sample
            values[name] = draw(self.rng, sizes, 1 if name in self.shared else width)
        batch = Batch(self.claim.domains, sizes, values)
        self.scorer.cost += sum(SAMPLING_PRICE.of(array.size) for array in batch.arrays.values())
        return batch

    def rank(self, batch: Batch, may_move: bool = True) -> tuple[Batch, dict[Goal, Array]]:
        """The cases that meet the claim's equations, and their scores."""
        if not self.scorer.has_equations:
            counts = self.scorer.inside, self.scorer.outside
            scores = self.scorer.scores(batch)
            if not self.scorer.has_equations:
                return batch, scores
            self.scorer.inside, self.scorer.outside = counts  # It met its first equation, and took that for granted.
        solved = meeting_equations(self.scorer, batch, self.rng, may_move)
        self.scorer.outside += batch.width - (solved.width if solved else 0)
        return (solved, self.scorer.scores(solved)) if solved else (batch, {})

    def try_batch(self, sizes: Sizes, width: int) -> list[Lead]:
        """Rank one random batch, and keep its leads."""
        width = _lanes_within(self.claim.numbers(sizes), width)
        inside = self.scorer.inside
        batch, scores = self.rank(self.sample(sizes, width))
        if self.scorer.inside > inside:
            self.ranked_sizes.append(sizes)
        leads = []
        for goal, score in scores.items():
            leads += best(goal, score, batch)
            some = self.rng.permutation(batch.width)[:FEWEST_LANES]  # The best of all may be trivially tight.
            self._middling += best(goal, score[some], batch.take(some))
        self.leads += leads
        return leads

    def run(self, all_sizes: Iterable[Sizes], work: float) -> None:
        """Rank random batches, each as wide as its share of the work allows."""
        numbers = float(SMALLEST_BATCH // 4)
        start = self.scorer.cost
        for done, sizes in enumerate(all_sizes):
            before = self.scorer.cost
            if before - start >= (work if done >= FEWEST_BATCHES else OVERRUN * work):
                return
            self.try_batch(sizes, max(int(numbers / self.claim.numbers(sizes)), FEWEST_LANES))
            growth = min(work / BATCHES / (self.scorer.cost - before), 8)
            numbers = np.clip(numbers * growth, SMALLEST_BATCH, LARGEST_BATCH)

    def cover(self, all_sizes: Iterable[Sizes], work: float) -> None:
        """A narrow batch at each of these sizes, as far as the work goes."""
        end = self.scorer.cost + work
        for sizes in all_sizes:
            if self.scorer.cost >= end:
                return
            self.try_batch(sizes, KEPT)

    def climb(self, work: float) -> None:
        """From the best leads and from middling ones in turn. No one lead gets more than half of the work."""
        end = self.scorer.cost + work
        for pair in zip_longest(self._inequalities(self.ranked()), self._inequalities(self._middling)):
            for lead in filter(None, pair):
                if self.scorer.cost < end:
                    self.leads.append(self.climbed(lead, GENERATIONS, min(work / 2, end - self.scorer.cost)))

    def _inequalities(self, leads: list[Lead]) -> list[Lead]:
        return [lead for lead in leads if lead.goal.label not in self.scorer.identities]

    def climbed(self, lead: Lead, generations: int, work: float) -> Lead:
        end = self.scorer.cost + work
        for _ in range(generations):
            if self.scorer.cost < end:
                lead = self._next_generation(lead)
        return lead

    def _next_generation(self, lead: Lead) -> Lead:
        width = _lanes_within(self.claim.numbers(lead.batch.sizes), KEPT * CHILDREN)
        kept = min(lead.batch.width, width // 2)
        moves_shared = self.rng.random() < MOVES_SHARED
        values = {}
        for name, parents in lead.batch.arrays.items():
            domain = self.claim.domains[name]
            assert isinstance(domain, Reals)
            if name not in self.shared:
                parents = parents[..., np.arange(width) % parents.shape[-1]]
                values[name] = domain.moved(self.rng, parents)
                values[name][..., :kept] = parents[..., :kept]
            elif moves_shared:
                values[name] = domain.moved(self.rng, parents)
        children = lead.batch.having(values)
        self.scorer.cost += sum(MOVING_PRICE.of(array.size) for array in children.arrays.values()) + RUN_PRICE
        children, scores = self.rank(children)
        improved = best(lead.goal, scores[lead.goal], children) if lead.goal in scores else []
        return min([*improved, lead], key=lambda each: each.score)

    def short_violations(self, all_sizes: Iterable[Sizes], work: float) -> Iterator[Inputs]:
        """Cases of short numbers that look false. Shrinking one argument at a time seldom gets to these."""
        end = self.scorer.cost + work
        for _, sizes in zip(range(BATCHES), all_sizes):
            if self.scorer.cost < end:
                sample = self.sample(sizes, _lanes_within(self.claim.numbers(sizes), 512), short=True)
                batch, scores = self.rank(sample, may_move=False)
                for score in scores.values():
                    yield from map(batch.case, np.flatnonzero(score < 0)[:FEWEST_LANES])

    def ranked(self) -> list[Lead]:
        """The leads: first the best for each goal, then the second best, and so on."""
        by_goal: dict[Goal, list[Lead]] = {}
        for lead in sorted(self.leads, key=lambda lead: lead.score):
            by_goal.setdefault(lead.goal, []).append(lead)
        return [lead for rank in zip_longest(*by_goal.values()) for lead in rank if lead]


def _lanes_within(numbers: int, wanted: int) -> int:
    return max(min(wanted, MOST_NUMBERS // numbers), 2)


def best(goal: Goal, scores: Array, batch: Batch) -> list[Lead]:
    """The lead of a batch, or none if no case has a rank."""
    lanes = np.argpartition(scores, min(KEPT, batch.width) - 1)[:KEPT]
    lanes = lanes[np.argsort(scores[lanes], kind="stable")]
    return [Lead(goal, float(scores[lanes[0]]), batch.take(lanes))] if scores[lanes[0]] < np.inf else []
