"""One claim's search. Float64 proposes cases, stage by stage, and ball arithmetic decides them.

Only a proved counterexample, a bug in a reference or a claim that always raises ends it early. A candidate that the
balls dismiss is set aside.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice, repeat
from typing import Self

import numpy as np

from omdcheck.language.claim import Claim
from omdcheck.language.deciding import Decision, decide, judge
from omdcheck.language.definition import Inputs
from omdcheck.language.domain import SHORT_RUN
from omdcheck.loading import UsageError
from omdcheck.verify.search import sizes
from omdcheck.verify.search.batch import Batch
from omdcheck.verify.search.evidence import MOST_COST_OF_A_PROOF, ClaimEvidence
from omdcheck.verify.search.growth import Growth
from omdcheck.verify.search.shrink import complexity, shrinking
from omdcheck.verify.search.sweep import Lead, Sweep, in_turn
from omdcheck.verify.settings import BUILT_IN_SHARE, SearchSettings

RISING_WORK = {"d": 1, "n": 1, "T": 3}
BREEDING_WORK = 5
BUILT_IN_BREEDING_WORK = 1.5
"""As multiples of the sweep's work. The built-in claims are many, and run learners."""
WORK_TO_REACH = 5
"""For getting to the sizes of the settings' `reach`, as a multiple of their whole `work`, even for a built-in claim."""
MOST_CANDIDATES = 200
"""Of one statement's smallest candidates, so many are sorted by how simple they are."""
TANGLED = 16
"""A long run is hard to read if it takes more numbers than this to describe."""
UNAIDED = {"T": 16}, {"d": 32}
"""The sizes at which simple cases go straight to the balls, in case float64 cannot see their violation."""


class ClaimSearch:
    """Each stage gets a share of the work."""

    def __init__(self, claim: Claim, settings: SearchSettings, seed: int) -> None:
        self.claim = claim
        self.settings = settings
        self._is_built_in = claim.home.startswith("omdcheck.")
        self.work = settings.work * (BUILT_IN_SHARE if self._is_built_in else 1)
        self.rng = np.random.default_rng([seed, zlib.crc32(claim.id.encode())])
        self.evidence = ClaimEvidence(claim, most_cost=2 * self.work)
        self.ranges = sizes.searched(claim)
        if claim.numbers(sizes.nearest(self.ranges)) > sizes.MOST_NUMBERS:
            raise UsageError(
                f"{claim.place}: the smallest case of {claim.id} has an argument of over {sizes.MOST_NUMBERS:,} "
                "numbers, which is the limit. Give a range of sizes, such as T=(1, None)."
            )
        self.sweep = Sweep(claim, self.rng)
        self.sweep.scorer.batch_work = self.work / 4
        self.sweep.prepare(sizes.nearest(self.ranges))
        self._growth = Growth(self.sweep, self.ranges, self.work, is_gentle=not self._is_built_in)
        self._small_sizes = sizes.stream(sizes.small(self.ranges), self.rng)
        self._decide = partial(decide, claim)
        self._spent_on_the_misleading = 0.0

    def run(self, start: Inputs | None = None) -> Self:
        """Fill the evidence. `start` is a case to climb from before all else."""
        evidence = self.evidence
        for _ in self._stages(start):
            self._decide_candidates()
            if evidence.count("false", "mismatch"):
                break
        evidence.ranked, evidence.ranked_sizes = self.sweep.scorer.inside, self.sweep.ranked_sizes
        evidence.stops = self._growth.stops
        evidence.tried = self.sweep.tried
        evidence.had_false_alarms = bool(self.sweep.misleading)
        return self

    def _stages(self, start: Inputs | None) -> Iterator[None]:
        growth, work = self._growth, self.work
        breeding_work = (BUILT_IN_BREEDING_WORK if self._is_built_in else BREEDING_WORK) * work
        if start:
            for lead in self.sweep.try_batch(self._batch_of(start)):
                self.sweep.climbed(lead, breeding_work / 2)
            yield
        yield from self._at_small_sizes()
        if not self.evidence.decided and self.evidence.count("undecided"):
            return
        known = len(self.sweep.leads)
        for axis in self.ranges:
            reach, work_to_reach = self.settings.reach.get(axis, 0), WORK_TO_REACH * self.settings.work
            yield from growth.rise(axis, RISING_WORK[axis] * work, reach, work_to_reach)
        self.evidence.examine(self.sweep.scorer.suspects, work / 2)
        yield
        for wanted in UNAIDED:
            if wanted.items() <= (unaided := sizes.nearest(self.ranges, **wanted)).items():
                batch = self.sweep.simple(self.sweep.sample(unaided, 64))
                self.evidence.examine(map(batch.case, range(batch.width // 2)), work / 4)
        yield
        yield from growth.breed(breeding_work)
        yield from growth.roam(work / 2)
        self.evidence.examine((lead.case for lead in in_turn(self._looking_true(self.sweep.leads[known:]))), work / 4)
        if rising := growth.rising():
            decisions = [each for lead in rising for each in self.evidence.examine([lead.case], work)]
            self.evidence.rise = rising[0].aim.label, decisions
        yield

    def _at_small_sizes(self) -> Iterator[None]:
        evidence, sweep, work = self.evidence, self.sweep, self.work
        evidence.examine(islice(self._random_cases(1), self.settings.examples), work, least=10, how=judge)
        if evidence.decisions and all(each.outcome == "undecided" and each.traceback for each in evidence.decisions):
            return  # The claim raises at every case, and its author should not wait to hear that.
        sweep.run(self._small_sizes, work, sizes.nearest(self.ranges))
        inside = sweep.scorer.inside + len(evidence.decisions) - evidence.count("outside")
        evidence.share_inside = inside / (inside + sweep.scorer.outside + evidence.count("outside"))
        yield
        sweep.climb(work / 2)
        if sweep.scorer.has_equations:  # Short numbers can meet several equations exactly.
            exact = self._simplest_first(sweep.short_violations(self._small_sizes, work / 2))
            evidence.examine(exact[:8], work / 8, least=4)
        yield
        suspects, sweep.scorer.suspects = sweep.scorer.suspects, []
        evidence.examine((suspects[i] for i in self.rng.permutation(len(suspects))), work / 8, least=3)
        leads = in_turn(self._looking_true(sweep.leads))
        aims = len({lead.aim for lead in leads})
        evidence.examine((lead.case for lead in leads), work / 4, least=aims + 1)
        yield
        # What float64 cannot see: any scale at all may hide a violation.
        evidence.examine(self._random_cases(4), work / 2, least=4)
        sweep.scorer.suspects = []
        yield

    def _decide_candidates(self) -> None:
        """For each statement, the simplest first. Those that may be more of the same rounding have a budget."""
        sweep, evidence = self.sweep, self.evidence
        candidates, sweep.candidates = sorted(sweep.candidates, key=lambda lead: lead.batch.numbers), []
        for label in dict.fromkeys(lead.aim.label for lead in candidates):
            leads = [lead for lead in candidates if lead.aim.label == label]
            cases = self._simplest_first(lead.case for lead in leads[:MOST_CANDIDATES])
            largest = min((lead for lead in leads if lead.aim.kind == "excess"), key=lambda lead: lead.score)
            if sweep.is_news(largest):
                for case in [largest.case] if label in sweep.misleading else [cases.pop(0), largest.case]:
                    if evidence.settle(case).outcome == "false":
                        return
                sweep.misleading[label] = -largest.score
            if self._spent_on_the_misleading < self.work:
                decisions = self.evidence.examine([*cases[:1], largest.case, *cases[1:]], self.work / 8, least=3)
                self._spent_on_the_misleading += sum(each.cost for each in decisions)

    def _random_cases(self, of_one_size: int) -> Iterator[Inputs]:
        """Where balls are slow, of the least sizes. Every fourth batch is of numbers that one would write on paper."""
        least = sizes.nearest(self.ranges)
        for i, drawn in enumerate(self._small_sizes):
            each = drawn if i and self.evidence.likely_cost(drawn) < self.work else least
            batch = self.sweep.sample(each, 16 if self.claim.numbers(each) < 1000 else 2, short=i % 4 == 3)
            if self.sweep.scorer.has_equations:
                batch = self.sweep.rank(batch)[0]
            yield from map(batch.case, self.rng.permutation(batch.width)[:of_one_size])

    @staticmethod
    def _looking_true(leads: list[Lead]) -> list[Lead]:
        return [lead for lead in leads if not lead.aim.is_violation]

    def _simplest_first(self, cases: Iterable[Inputs]) -> list[Inputs]:
        return sorted(cases, key=partial(complexity, self.claim))

    def _batch_of(self, case: Inputs) -> Batch:
        return Batch(self.claim.domains, self.claim.sizes(case), self.claim.as_batch(case))

    # Once a case has failed

    def worst(self, work: float) -> Decision:
        """The counterexample that fails by the most, after a climb from the clearest."""
        false = self.evidence.having("false")
        self.sweep.try_batch(self._batch_of(false[0].case))
        violated = {each.label for each in false[0].comparisons if each.truth == "false"}
        leads = [lead for lead in self.sweep.leads if lead.aim.kind == "violation" and lead.aim.label in violated]
        for clearest in in_turn(leads)[:1]:
            false.append(decide(self.claim, self.sweep.climbed(clearest, work).case, MOST_COST_OF_A_PROOF))
        return min((each for each in false if each.outcome == "false"), key=lambda each: each.relative)

    def smallest(self, false: Decision) -> Decision:
        """The simplest counterexample that shrinking gets to. Where balls are slow, float64 does most of it."""
        if complexity(self.claim, false.case)[0] > TANGLED:
            false = self._simplest_run(false)
        if false.cost > self.settings.work / 100:
            steps = shrinking(self.claim, false.case, self._looks_false, 2 * self.settings.work)
            decisions = (decide(self.claim, case, MOST_COST_OF_A_PROOF) for case in steps[:0:-1][:2])
            false = next((each for each in decisions if each.outcome == "false"), false)
        smallest = self.shrunk(false, self._decide, self.settings.work)
        at = self.claim.sizes(smallest.case)
        short = self.sweep.short_violations(repeat(at), self.work / 4) if at.get("T", 0) <= SHORT_RUN else ()
        for case in self._simplest_first(short)[:3]:
            if complexity(self.claim, case) < complexity(self.claim, smallest.case):
                other = self._decide(case)
                smallest = self.shrunk(other, self._decide, self.work) if other.outcome == "false" else smallest
        return smallest

    def _simplest_run(self, false: Decision) -> Decision:
        """A simple run may fail too, if it is a few times longer. It is easier to read than any other shrinks to."""
        at = self.claim.sizes(false.case)
        lengths = {sizes.nearest(self.ranges, T=factor * at["T"])["T"] for factor in (1, 4)}
        self.sweep.scorer.suspects = []  # Simple runs have ties, and noise often excuses their violations.
        simple = list(self.sweep.short_violations([at | {"T": T} for T in sorted(lengths)], self.work))
        cases = self._simplest_first([false.case, *simple, *self.sweep.scorer.suspects])
        decisions = (decide(self.claim, case, MOST_COST_OF_A_PROOF) for case in cases[: cases.index(false.case)][:2])
        return next((each for each in decisions if each.outcome == "false"), false)

    def _looks_false(self, case: Inputs) -> tuple[bool, float]:
        before = self.sweep.scorer.cost
        batch, scores = self.sweep.rank(self._batch_of(case), may_move=False)
        looks_false = any(self.sweep.is_news(Lead(aim, score, batch)) for aim, score in scores.items())
        return looks_false, self.sweep.scorer.cost - before

    def shrunk(self, failure: Decision, how: Callable[[Inputs], Decision], work: float) -> Decision:
        """The simplest case found on which `how` comes out the same way."""
        simplest = failure

        def still_fails(case: Inputs) -> tuple[bool, float]:
            nonlocal simplest
            decision = how(case)
            is_alike = decision.outcome == failure.outcome and bool(decision.traceback) == bool(failure.traceback)
            simplest = decision if is_alike else simplest
            return is_alike, decision.cost

        shrinking(self.claim, failure.case, still_fails, work)
        return simplest
