"""From a claim to its verdict: Hypothesis and the float64 searches propose cases, and ball arithmetic decides them."""

import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, repeat

import numpy as np

from omdcheck.finding import Finding
from omdcheck.inputs import integer
from omdcheck.language.backend import TooCostly
from omdcheck.language.claim import Claim
from omdcheck.language.deciding import Decision, decide, judge
from omdcheck.language.definition import LARGEST, SHORT_RUN, Inputs
from omdcheck.language.sampled import Sampled
from omdcheck.language.timing import TimedOut
from omdcheck.loading import UsageError
from omdcheck.verify import findings, replicas
from omdcheck.verify.prove import require_extra, with_proof
from omdcheck.verify.search import sizes
from omdcheck.verify.search.batch import Batch
from omdcheck.verify.search.drawing import drawn
from omdcheck.verify.search.evidence import Evidence
from omdcheck.verify.search.long_runs import LongRuns
from omdcheck.verify.search.shrink import complexity, shrinking
from omdcheck.verify.search.sweep import Sweep
from omdcheck.verify.settings import BUILT_IN_SHARE, Settings, settings_named

LONGEST_UNSTRUCTURED = 40
"""A stated range of T that ends by here is searched with independent entries throughout, as well as with patterns."""
LONG_RUN_WORK = 4
BUILT_IN_LONG_RUN_WORK = 2.5
"""The work for long runs, as a multiple of the sweep's. The built-in claims are many, and run learners."""
MOST_COST_OF_A_PROOF = 30e6
"""Half a minute, for one long case that looks false."""
ALWAYS_AFFORDABLE = 32
"""No larger d or n is tried before the cost of a case of half that size is known."""


def check(
    claim: Claim | Sampled,
    seed: int = 0,
    settings: str | Settings = "quick",
    *,
    strict: bool = False,
    prove: bool = False,
) -> Finding:
    """Search for a counterexample to a claim, and return the finding. It needs no file, and writes none.

    `settings` is "quick" or "thorough". The same arguments give the same finding. With `strict`, a warning fails the
    check. With `prove`, a claim that holds goes on to the prover.
    """
    if not isinstance(claim, Claim | Sampled):
        raise TypeError(f"check takes a function under @claim, not {claim!r}.")
    seed, settings, start = integer("seed", seed, 0), settings_named(settings), time.perf_counter()
    if prove:
        require_extra()
    if isinstance(claim, Sampled):
        finding = replicas.check(claim, seed)
    else:
        try:
            finding = Search(claim, settings, seed).finding(strict)
        except TimedOut as error:
            finding = findings.timed_out(claim, error)
        except UsageError as error:
            finding = findings.misused(claim, error)
        finding = with_proof(claim, finding) if prove else finding
    return replace(finding, section=findings.section(claim), seconds=time.perf_counter() - start)


class Search:
    """The stages of one claim's search. Each gets a share of the work."""

    def __init__(self, claim: Claim, settings: Settings, seed: int) -> None:
        self.claim = claim
        self.settings = settings
        self._is_built_in = claim.home.startswith("omdcheck.")
        self.work = settings.work * (BUILT_IN_SHARE if self._is_built_in else 1)
        self.rng = np.random.default_rng([seed, zlib.crc32(claim.id.encode())])
        self.evidence = Evidence(claim)
        self.sweep = Sweep(claim, self.rng)
        self.ranges = claim.ranges(settings.largest_d)
        self._decide = partial(decide, claim)
        self._judge = partial(judge, claim)
        if claim.numbers(sizes.smallest(self.ranges)) > sizes.MOST_NUMBERS:
            raise UsageError(
                f"{claim.place}: the smallest case of {claim.id} has an argument of over {sizes.MOST_NUMBERS:,} "
                "numbers, which is the limit. Give a range of sizes, such as T=(1, None)."
            )
        self.sweep.prepare({axis: min(low + 1, high) for axis, (low, high) in self.ranges.items()})

    def finding(self, strict: bool) -> Finding:
        claim, evidence = self.claim, self.evidence
        # A claim that fails late is refuted sooner if the long runs come first. One that fails early is easier to read.
        starts_long = self._long_range() is not None and not self._looks_false_at_a_glance()
        late = self.search_long_runs() if starts_long else None
        counts = strict or claim.states("T")
        if not (late and counts):
            self.search_short_runs()
            if failure := self.failure():
                return failure
        if not starts_long:
            late = self.search_long_runs()
        if late and counts:
            return findings.failure(claim, late, evidence)
        if failure := self.failure():
            return failure
        if not evidence.is_enough:
            return findings.untested(claim, evidence)
        finding = findings.holds(claim, evidence)
        return findings.with_warning(finding, claim, late, evidence) if late else finding

    def search_short_runs(self) -> None:
        """All of the search, for a claim that has no rounds."""
        evidence, sweep, work = self.evidence, self.sweep, self.work
        ranges = self._short_ranges()
        ranges = {axis: (low, self._affordable(axis, ranges)) for axis, (low, _) in ranges.items()}
        self._sizes = sizes.stream(self.claim, ranges, self.rng)

        seed = int(self.rng.integers(2**32))
        evidence.examine(drawn(self.claim, ranges, self.settings.examples, seed), self._judge, work, least=10)
        sweep.run(self._sizes, work)
        sweep.cover(sizes.untried(self.claim, ranges, sweep.ranked_sizes, self.rng), work / 4)
        inside = sweep.scorer.inside + len(evidence.decisions) - evidence.count("outside")
        evidence.share_inside = inside / (inside + sweep.scorer.outside + evidence.count("outside"))
        sweep.climb(work / 2)

        leads = sweep.ranked()
        violations = sorted((lead for lead in leads if lead.score < 0), key=lambda lead: lead.batch.numbers)
        simplest = self._simplest_first(lead.case for lead in violations[:200])
        evidence.examine(simplest, self._decide, work / 8, least=4)
        suspects = sweep.scorer.suspects
        evidence.examine((suspects[i] for i in self.rng.permutation(len(suspects))), self._decide, work / 8, least=3)
        goals = len({lead.goal for lead in leads})
        evidence.examine((lead.case for lead in leads), self._decide, work / 4, least=goals + 1)
        if sweep.scorer.has_equations:  # Short numbers can meet several equations exactly, and are easier to read.
            exact = self._simplest_first(sweep.short_violations(self._sizes, work / 2))
            evidence.examine(exact[:8], self._decide, work / 8, least=4)
        if not evidence.count("false"):  # What float64 cannot see: any scale at all may hide a violation.
            evidence.examine(self._random_cases(), self._decide, work / 2, least=4)
        self._count(sweep)

    def search_long_runs(self, shrinks: bool = True) -> Decision | None:
        """A counterexample on a long run, if there is one."""
        if (lengths := self._long_range()) is None:
            return None
        is_stated = self.claim.states("T")
        runs = LongRuns(self.claim, self.ranges | {"T": lengths}, self.rng, self.sweep)
        runs.search((BUILT_IN_LONG_RUN_WORK if self._is_built_in else LONG_RUN_WORK) * self.work)
        self._count(runs.sweep)
        self.evidence.rise = runs.rise()

        long = Evidence(self.claim)
        with suppress(TimedOut):
            for lead in runs.violations()[:3]:
                if late := self._proved_on_a_long_run(lead.case, long, shrinks):
                    return late
            within_budget = partial(decide, self.claim, most_cost=8 * self.work)
            closest = runs.sweep.ranked()
            long.examine((lead.case for lead in closest), within_budget, self.work / 4, least=1)
            long.examine(runs.sweep.scorer.suspects[:2], within_budget, self.work / 4, least=1)
        for decision in long.decisions:
            if decision.outcome == "false" and self._judge(decision.case).outcome == "false":
                return decision
            # Beyond its released domain, a claim that states no T may raise. And balls widen from round to round.
            if decision.outcome in ("true", "tie") or (is_stated and (decision.traceback or decision.relative < 0)):
                self.evidence.decisions.append(decision)
        return None

    def _long_range(self) -> tuple[int, int] | None:
        if "T" not in self.ranges:
            return None
        low, high = self.ranges["T"] if self.claim.states("T") else (1, LARGEST["T"])
        return (max(low, SHORT_RUN + 1), high) if high > SHORT_RUN else None

    def _looks_false_at_a_glance(self) -> bool:
        """Whether a brief sweep of the smallest cases sees a violation, or nothing that it can rank."""
        small = {axis: (low, min(low + SHORT_RUN - 1, high)) for axis, (low, high) in self.ranges.items()}
        self.sweep.run(sizes.stream(self.claim, small, self.rng), self.work / 16)
        return not self.sweep.leads or any(lead.score < 0 for lead in self.sweep.leads)

    def _proved_on_a_long_run(self, case: Inputs, long: Evidence, shrinks: bool) -> Decision | None:
        """Balls are slow here, so the case is shrunk in float64. They decide the smallest, or else the first."""
        steps = shrinking(self.claim, case, self._looks_false, 2 * self.settings.work) if shrinks else [case]
        smallest_two = list(reversed(steps[-2:]))
        for candidate in smallest_two if len(steps) <= 2 else [*smallest_two, case]:
            decision = decide(self.claim, candidate, MOST_COST_OF_A_PROOF)
            if decision.outcome == "false":
                checked = self._judge(candidate)
                self.evidence.decisions += [checked] if self.claim.states("T") and checked.outcome != "false" else []
                return checked if checked.outcome == "false" else None
            long.decisions.append(decision)
        return None

    def _looks_false(self, case: Inputs) -> tuple[bool, float]:
        scorer = self.sweep.scorer
        before = scorer.cost
        batch = Batch(self.claim.domains, self.claim.sizes(case), self.claim.as_batch(case))
        scores = self.sweep.rank(batch, may_move=False)[1]
        return any(score.min() < 0 for score in scores.values()), scorer.cost - before + 2 * batch.numbers

    def _short_ranges(self) -> sizes.Ranges:
        if "T" not in self.ranges or self.ranges["T"][1] <= LONGEST_UNSTRUCTURED:
            return self.ranges
        low, high = self.ranges["T"]
        return self.ranges | {"T": (low, min(low + SHORT_RUN - 1, high))}

    def _affordable(self, axis: str, ranges: sizes.Ranges) -> int:
        """The largest size, up to the end of its range, at which two cases cost no more than the sweep's work."""
        low, high = ranges[axis]
        size = min(max(low, ALWAYS_AFFORDABLE if axis != "T" else SHORT_RUN), high)
        scorer = self.sweep.scorer
        with suppress(TooCostly):
            while size < high:
                larger = min(2 * size, high)
                scorer.most_cost = scorer.cost + self.settings.work
                list(scorer.runs(self.sweep.sample(sizes.smallest(ranges) | {axis: larger}, 2)))
                size = larger
        scorer.most_cost = float("inf")
        return size

    def _random_cases(self) -> Iterator[Inputs]:
        for each in self._sizes:
            batch = self.sweep.sample(each, 16 if self.claim.numbers(each) < 1000 else 2)
            if self.sweep.scorer.has_equations:
                batch = self.sweep.rank(batch)[0]
            yield from islice(map(batch.case, self.rng.permutation(batch.width)), 4)

    def _simplest_first(self, cases: Iterator[Inputs]) -> list[Inputs]:
        return sorted(cases, key=partial(complexity, self.claim))

    def _count(self, sweep: Sweep) -> None:
        self.evidence.ranked += sweep.scorer.inside
        self.evidence.ranked_sizes += sweep.ranked_sizes

    def failure(self) -> Finding | None:
        """The finding, if some case has been false, has shown a bug in a reference, or could not be decided."""
        evidence = self.evidence
        if false := evidence.having("false"):
            smallest = self._smallest_counterexample(false[0])
            worst = min([*false, smallest], key=lambda decision: decision.relative)
            checked = [self._judge(case) for case in (smallest.case, worst.case)[: 1 + (worst is not smallest)]]
            evidence.decisions += checked
            if all(each.outcome == "false" for each in checked) and not evidence.count("mismatch"):
                return findings.failure(self.claim, smallest, evidence, worst)
        if broken := evidence.having("mismatch") or evidence.having("undecided"):
            return findings.failure(self.claim, self._shrunk(broken[0], self._judge, self.settings.work), evidence)
        return None

    def _smallest_counterexample(self, false: Decision) -> Decision:
        smallest = self._shrunk(false, self._decide, self.settings.work)
        short = self.sweep.short_violations(repeat(self.claim.sizes(smallest.case)), self.work / 4)
        for case in self._simplest_first(short)[:3]:
            if complexity(self.claim, case) < complexity(self.claim, smallest.case):
                other = self._decide(case)
                smallest = self._shrunk(other, self._decide, self.work) if other.outcome == "false" else smallest
        return smallest

    def _shrunk(self, failure: Decision, how: Callable[[Inputs], Decision], work: float) -> Decision:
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
