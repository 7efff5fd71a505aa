"""The fast search in float64: random batches, and then a climb from the closest cases toward the least slack."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from omdcheck.f64.arrays import Array
from omdcheck.language.backend import Price, TooCostly
from omdcheck.language.definition import Definition, Inputs
from omdcheck.language.domain import SHORT_RUN, Reals, Sizes
from omdcheck.verify.search.batch import Batch
from omdcheck.verify.search.equations import meeting_equations
from omdcheck.verify.search.scoring import Aim, Scorer
from omdcheck.verify.search.sizes import exceeds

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
"""A generation of a climb keeps so many cases, and moves each in so many ways."""
PATIENCE = 8
LEAST_GAIN = 1e-3
"""A climb ends after so many generations in which its scores have not fallen by this share."""
FAR_MORE = 100
SIMPLE_CASES = 48
"""About as many as a domain has: a dozen shapes, each with four pairs of levels."""
MOVES_SHARED = 0.4
"""The share of a climb's generations that also move the numbers which a batch must share."""
SAMPLING_PRICE = Price(150, 0.05)
MOVING_PRICE = Price(200, 0.1)
LONG_RUN_PRICE = Price(1500, 0.1)
"""For each argument. Long runs have one price for both."""
UNSCORED = np.array([np.inf])


@dataclass(frozen=True)
class Lead:
    """The best cases of a batch for one aim, the very best first."""

    aim: Aim
    scores: Array
    batch: Batch

    @property
    def score(self) -> float:
        return float(self.scores[0])

    @property
    def case(self) -> Inputs:
        return self.batch.case(0)


class Sweep:
    def __init__(self, claim: Definition, rng: np.random.Generator) -> None:
        self.claim = claim
        self.rng = rng
        self.scorer = Scorer(claim, rng)
        self.leads: list[Lead] = []
        self.candidates: list[Lead] = []
        """The cases that look false, until ball arithmetic takes them."""
        self.misleading: dict[str, float] = {}
        """By the label of a statement: the largest violation in float64 that ball arithmetic has dismissed."""
        self.ranked_sizes: list[Sizes] = []
        """The sizes of the batches in which some case got a rank."""
        self.tried: Sizes = {}
        """The largest of each size in a batch that was not too costly."""
        self.shared: set[str] = set()
        """The arguments of which a batch has one value, because the reference takes one: q, or a learner's rate."""
        self.refusal: TooCostly | None = None
        """Why the last batch was too costly, if it was."""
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
        width = _lanes_within(self.claim.numbers(sizes), width)
        values = {}
        for name, domain in self.claim.domains.items():
            draw = domain.short if short and isinstance(domain, Reals) else domain.sample
            values[name] = draw(self.rng, sizes, 1 if name in self.shared else width)
        batch = Batch(self.claim.domains, sizes, values)
        self._charge(batch, SAMPLING_PRICE)
        return batch

    def _charge(self, batch: Batch, price: Price) -> None:
        for name, array in batch.arrays.items():
            is_long = "T" in batch.domains[name].axes and len(array) > SHORT_RUN
            self.scorer.cost += (LONG_RUN_PRICE if is_long else price).of(array.size)

    def simple(self, batch: Batch) -> Batch:
        """The batch, with the simplest cases in the first half of its lanes.

        The largest argument goes through its simple arrays in order, and the others take theirs at random.
        """
        count = min((batch.width + 1) // 2, SIMPLE_CASES)
        values: Inputs = {}
        for name, array in sorted(batch.arrays.items(), key=lambda item: -item[1].size):
            domain = self.claim.domains[name]
            assert isinstance(domain, Reals)
            picks = (SIMPLE_CASES * self.rng.random(count) ** 3).astype(int) if values else np.arange(count)
            if name not in self.shared:
                simple = domain.simple(batch.sizes, picks) if domain.axes else domain.short(self.rng, {}, count // 2)
                values[name] = np.concatenate([simple, array[..., simple.shape[-1] :]], -1)
        return batch.having(values)

    def rank(self, batch: Batch, may_move: bool = True) -> tuple[Batch, dict[Aim, Array]]:
        """The cases that meet the claim's equations, and their scores. A batch that is too costly has none."""
        self.refusal = None
        try:
            return self._rank(batch, may_move)
        except TooCostly as error:
            self.refusal = error
            return batch, {}

    def _rank(self, batch: Batch, may_move: bool) -> tuple[Batch, dict[Aim, Array]]:
        if not self.scorer.has_equations:
            counts = self.scorer.inside, self.scorer.outside
            scores = self.scorer.scores(batch)
            if not self.scorer.has_equations:
                return batch, scores
            self.scorer.inside, self.scorer.outside = counts  # It met its first equation, and took that for granted.
        solved = meeting_equations(self.scorer, batch, self.rng, may_move)
        self.scorer.outside += batch.width - (solved.width if solved else 0)
        return (solved, self.scorer.scores(solved)) if solved else (batch, {})

    def try_batch(self, batch: Batch) -> list[Lead]:
        """Rank a batch, and keep its leads."""
        inside = self.scorer.inside
        batch, scores = self.rank(batch)
        if self.scorer.inside > inside:
            self.ranked_sizes.append(batch.sizes)
        if not self.refusal:
            self.tried = {axis: max(size, self.tried.get(axis, 0)) for axis, size in batch.sizes.items()}
        self._keep_candidates(batch, scores)
        leads = [lead for aim, score in scores.items() for lead in best(aim, score, batch)]
        self.leads += leads
        return leads

    def _keep_candidates(self, batch: Batch, scores: dict[Aim, Array]) -> None:
        """The worst by each measure, and the first, which is the simplest where the batch has simple cases."""
        for aim, score in scores.items():
            if aim.is_violation:
                worst, first = int(score.argmin()), int((score < 0).argmax())
                lanes = {worst, first} if aim.kind == "violation" else {worst}
                self.candidates += [Lead(aim, score[[lane]], batch.take([lane])) for lane in sorted(lanes)]

    def is_news(self, lead: Lead) -> bool:
        """Whether a case looks false by far more than any that was dismissed for its statement."""
        return lead.aim.kind == "excess" and -lead.score > FAR_MORE * self.misleading.get(lead.aim.label, 0)

    @property
    def has_news(self) -> bool:
        return any(map(self.is_news, self.candidates))

    def run(self, all_sizes: Iterable[Sizes], work: float, least: Sizes) -> None:
        """Rank random batches, each as wide as its share of the work allows.

        One batch may take all of the work, and one of the least sizes any. Sizes that proved too costly are left out.
        """
        numbers = float(SMALLEST_BATCH // 4)
        start = self.scorer.cost
        too_costly: list[Sizes] = []
        for done, drawn in enumerate(all_sizes):
            before = self.scorer.cost
            if before - start >= (work if done >= FEWEST_BATCHES + len(too_costly) else OVERRUN * work):
                break
            sizes = least if exceeds(drawn, too_costly) else drawn
            self.scorer.most_cost = np.inf if sizes == least else before + work
            batch = self.sample(sizes, max(int(numbers / self.claim.numbers(sizes)), FEWEST_LANES))
            for lead in self.try_batch(batch):  # The best of all may be trivially tight, and lead nowhere.
                self._middling.append(Lead(lead.aim, UNSCORED, batch.take(np.arange(min(batch.width, FEWEST_LANES)))))
            too_costly += [sizes] if self.refusal and sizes != least else []
            growth = min(work / BATCHES / (self.scorer.cost - before), 8)
            numbers = np.clip(numbers * growth, SMALLEST_BATCH, LARGEST_BATCH)
        self.scorer.most_cost = np.inf

    def climb(self, work: float) -> None:
        """From the best leads and from middling ones in turn. Each aim gets its share of the work."""
        end = self.scorer.cost + work
        ranked = [lead for lead in in_turn(self.leads) if self.is_worth_climbing(lead.aim)]
        middling = [lead for lead in self._middling if self.is_worth_climbing(lead.aim)]
        share = work / max(len({lead.aim for lead in ranked}), 2)
        for pair in zip_longest(ranked, middling):
            for lead in filter(None, pair):
                if self.scorer.cost < end and not self.has_news:
                    self.climbed(lead, min(share, end - self.scorer.cost))

    def is_worth_climbing(self, aim: Aim) -> bool:
        return not aim.is_violation and aim.label not in self.scorer.identities

    def climbed(self, lead: Lead, work: float) -> Lead:
        """Breed from the best cases until the work is spent, they stop gaining, or one comes to look false."""
        end = self.scorer.cost + work
        idle = 0
        while self.scorer.cost < end and idle < PATIENCE and (lead.aim.is_violation or not self.has_news):
            before, lead = lead.scores.mean(), self._next_generation(lead)
            after = lead.scores.mean()
            idle = 0 if after < np.inf and after + LEAST_GAIN * abs(after) < before else idle + 1
        self.leads += [lead] if lead.score < np.inf else []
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
        self._charge(children, MOVING_PRICE)
        children, scores = self.rank(children)
        self._keep_candidates(children, scores)
        improved = best(lead.aim, scores[lead.aim], children) if lead.aim in scores else []
        return min([*improved, lead], key=lambda each: each.score)

    def short_violations(self, all_sizes: Iterable[Sizes], work: float) -> Iterator[Inputs]:
        """Cases of short numbers that look false. Shrinking one argument at a time seldom gets to these."""
        end = self.scorer.cost + work
        for _, sizes in zip(range(BATCHES), all_sizes):
            if self.scorer.cost < end:
                is_long = sizes.get("T", 0) > SHORT_RUN
                batch = self.sample(sizes, 2 * SIMPLE_CASES if is_long else 512, short=True)
                batch, scores = self.rank(self.simple(batch) if is_long else batch, may_move=False)
                for aim, score in scores.items():
                    if aim.kind == "violation":
                        yield from map(batch.case, np.flatnonzero(score < 0)[:FEWEST_LANES])


def in_turn(leads: Iterable[Lead]) -> list[Lead]:
    """First the best lead for each aim, then the second best, and so on."""
    by_aim: dict[Aim, list[Lead]] = {}
    for lead in sorted(leads, key=lambda lead: lead.score):
        by_aim.setdefault(lead.aim, []).append(lead)
    return [lead for rank in zip_longest(*by_aim.values()) for lead in rank if lead]


def _lanes_within(numbers: int, wanted: int) -> int:
    return max(min(wanted, MOST_NUMBERS // numbers), 2)


def best(aim: Aim, scores: Array, batch: Batch) -> list[Lead]:
    """The lead of a batch, or none if no case has a rank.

    Most of its places go to restless runs, where there are any. The best of a batch is often a short run padded with
    zeros, and its copies would crowd out the runs that use their length before those could overtake it.
    """
    order = np.flatnonzero(scores < np.inf)
    order = order[np.argsort(scores[order], kind="stable")]
    others = order[2:][np.argsort(~batch.is_restless[order[2:]], kind="stable")]
    lanes = np.append(order[:2], others)[:KEPT]
    return [Lead(aim, scores[lanes], batch.take(lanes))] if len(lanes) else []
