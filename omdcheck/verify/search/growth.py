"""The search at large sizes. d and T grow step by step on simple cases, and then long runs are bred."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from omdcheck import sampling
from omdcheck.language.backend import TooLarge
from omdcheck.language.domain import Sizes
from omdcheck.language.timing import TimedOut
from omdcheck.verify.search import sizes as choosing
from omdcheck.verify.search.scoring import Aim
from omdcheck.verify.search.sizes import Ranges
from omdcheck.verify.search.sweep import Lead, Sweep, in_turn

WIDEST = 256
NARROWEST = 16
"""Lanes of a batch. A run of many rounds spends its time in Python, so that fewer would cost nearly as much."""
NUMBER_PRICE = 8
"""A guess at what one number of one round costs a claim, by which the width of a batch is chosen."""
MOST_TRIES = 3
"""Batches at one size, while no case is in the domain."""
MOST_SECONDS = 20.0
"""For one batch. Where it takes longer, the size stops growing."""
UNCOUNTED = 20
"""A batch that takes over a second, and this many times its counted cost, has its time go into plain Python. The
budget cannot see that, so the size stops growing."""
SHORTEST_BRED = 64
LEAST_GENERATIONS = 4
"""Runs are bred from that length on, but not where the work would buy fewer."""
OVER_BUDGET = "A batch of cases would cost more than the budget."
STILL_RISING = 1e-3
"""A statement is still getting tighter if its relative slack falls by this much from half of the largest T on."""


class Growth:
    """Each method that yields does so whenever there may be candidates for ball arithmetic to decide."""

    def __init__(self, sweep: Sweep, ranges: Ranges, work: float, is_gentle: bool) -> None:
        self._is_gentle = is_gentle
        self._sweep = sweep
        self._scorer = sweep.scorer
        self._ranges = ranges
        self._work = work
        self._costs: dict[int, float] = {}
        """Of one batch, by the T that its ladder has reached."""
        self._affordable = choosing.small(ranges)
        self.stops: dict[str, str] = {}
        """Why cost stopped an axis short of the size that it had to reach."""

    def rise(self, axis: str, work: float, reach: int, work_to_reach: float) -> Iterator[None]:
        """Up the ladder of one axis. Until the size `reach` there is more work to spend."""
        start = self._scorer.cost
        last, cost = choosing.nearest(self._ranges), 0.0
        others: Sizes = {}
        for rung in choosing.ladder(self._ranges, axis, self._is_gentle):
            sizes = rung | others
            is_needed = self._affordable[axis][1] < min(reach, self._ranges[axis][1])
            left = (max(work, work_to_reach) if is_needed else work) - (self._scorer.cost - start)
            before = self._scorer.cost
            stop = self._try(sizes, left) if cost * self._load(sizes) / self._load(last) < left else OVER_BUDGET
            if isinstance(self._sweep.refusal, TooLarge) and axis != "T" and "T" in sizes and not others:
                others = {"T": self._ranges["T"][0]}  # It may fit with fewer rounds.
                sizes |= others
                stop = self._try(sizes, left)
            if stop:
                self.stops |= {axis: f"At {axis} = {sizes[axis]:,}: {stop}"} if is_needed else {}
                return
            last, cost = sizes, self._scorer.cost - before
            self._affordable[axis] = self._ranges[axis][0], max(sizes[axis], self._affordable[axis][1])
            self._costs |= {sizes["T"]: cost} if axis == "T" else {}
            yield

    def roam(self, work: float) -> Iterator[None]:
        """Both d and T large at once, and then the sizes that the ladders stepped over."""
        end = self._scorer.cost + work
        for sizes in choosing.together(self._affordable):
            if 2 * self._costs.get(sizes["T"], 0) < end - self._scorer.cost:
                self._try(sizes, end - self._scorer.cost)
                yield
        for sizes in choosing.untried(self._affordable, self._sweep.ranked_sizes, self._sweep.rng):
            if self._sweep.has_news or self._try(sizes, end - self._scorer.cost, is_brief=True):
                break
        yield

    def _try(self, sizes: Sizes, work: float, is_brief: bool = False) -> str:
        """Rank simple and random cases, or briefly a few random ones. Returns what was too costly, if anything."""
        sweep, scorer = self._sweep, self._scorer
        if sweep.claim.numbers(sizes) > choosing.MOST_NUMBERS:
            return f"An argument would have over {choosing.MOST_NUMBERS:,} numbers."
        cost, seconds, most_seconds = scorer.cost, time.process_time(), scorer.most_seconds
        scorer.most_cost, scorer.most_seconds = cost + work, min(MOST_SECONDS, most_seconds)
        try:
            for _ in range(1 if is_brief else MOST_TRIES):
                batch = sweep.sample(sizes, NARROWEST if is_brief else self._width(sizes))
                if sweep.try_batch(batch if is_brief else sweep.simple(batch)) or sweep.refusal:
                    break
        except TimedOut:
            return f"A batch of cases took over {MOST_SECONDS:g} seconds."
        finally:
            scorer.most_cost, scorer.most_seconds = math.inf, most_seconds
        if sweep.refusal:
            return str(sweep.refusal) if isinstance(sweep.refusal, TooLarge) else OVER_BUDGET
        is_slow = time.process_time() - seconds > max(1, UNCOUNTED * (scorer.cost - cost) / 1e6)
        return "A batch of cases spent over a second in plain Python." if is_slow else ""

    def _width(self, sizes: Sizes) -> int:
        in_one_round = self._sweep.claim.numbers(sizes | {"T": 1})
        return int(np.clip(self._work / NUMBER_PRICE / in_one_round, NARROWEST, WIDEST))

    def _load(self, sizes: Sizes) -> int:
        """What the cost of a batch is likely to be in proportion to."""
        return self._sweep.claim.numbers(sizes) * self._width(sizes)

    def breed(self, work: float) -> Iterator[None]:
        """Up the ladder of T again. At each length the best runs, so far or lengthened from the last, are bred."""
        sweep = self._sweep
        end = self._scorer.cost + work
        lengths = [T for T in self._costs if T >= SHORTEST_BRED or max(self._costs) == T]
        best: dict[Aim, Lead] = {}
        for done, T in enumerate(lengths):
            sizes = choosing.nearest(self._ranges, T=T)
            leads = [lead for lead in sweep.leads if lead.batch.sizes == sizes and sweep.is_worth_climbing(lead.aim)]
            # A case with rhs ≤ 0 says little about tightness, if there are others.
            aims = {lead.aim.label: lead.aim for lead in sorted(leads, key=lambda lead: lead.aim.kind == "ratio")}
            for i, aim in enumerate(aims.values()):
                share = (end - self._scorer.cost) * T**0.5 / sum(each**0.5 for each in lengths[done:])
                share /= len(aims) - i
                if share > LEAST_GENERATIONS * self._costs[T]:
                    start = in_turn(lead for lead in leads if lead.aim == aim)[0]
                    best[aim] = sweep.climbed(self._lengthened(best[aim], start) if aim in best else start, share)
                    yield

    def rising(self) -> tuple[Lead, Lead] | None:
        """For a statement that is still getting tighter: its best leads up to half of the largest T, and at that T."""
        T = max(self._costs, default=0)
        leads = in_turn(lead for lead in self._sweep.leads if T and lead.aim.kind == "ratio")
        for last in (lead for lead in leads if lead.batch.sizes["T"] == T and self._sweep.is_worth_climbing(lead.aim)):
            earlier = next((lead for lead in leads if lead.aim == last.aim and lead.batch.sizes["T"] <= T / 2), None)
            if earlier and last.score < earlier.score - STILL_RISING:
                return earlier, last
        return None

    def _lengthened(self, shorter: Lead, fresh: Lead) -> Lead:
        """The shorter runs, lengthened in many ways, and ranked beside the fresh ones of that length."""
        sizes = fresh.batch.sizes
        batch = shorter.batch.take(np.arange(self._width(sizes)) % shorter.batch.width)
        values = {}
        for name, array in batch.arrays.items():
            is_run = "T" in batch.domains[name].axes
            values[name] = sampling.lengthened(self._sweep.rng, array, sizes["T"]) if is_run else array.copy()
            if name in batch.varying:
                values[name][..., : fresh.batch.width] = fresh.batch.values[name]
        leads = self._sweep.try_batch(replace(batch.having(values), sizes=sizes))
        return next((lead for lead in leads if lead.aim == fresh.aim), fresh)
