"""The cases that ball arithmetic has decided in one search, and what they add up to."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from omdcheck.language.deciding import LADDER, Decision, Outcome, decide
from omdcheck.language.definition import Definition, Inputs
from omdcheck.language.domain import Reals, Sizes
from omdcheck.mp.balls import TIE_BITS
from omdcheck.verify.search import sizes
from omdcheck.verify.search.shrink import complexity

CASE_PRICE = 200
"""Of making a case, and of keeping its decision."""
MOST_OVERRUN = 1e6
"""A stage decides its least number of cases even past its budget, unless that takes a second more."""
MOST_COST_OF_A_PROOF = 30e6
"""Half a minute, for one case that looks false."""
LEAST_INSIDE = 0.02
LEAST_DECIDED = 5
"""With a smaller share of random cases in its domain, or fewer decided, a claim has not been put to the test."""


How = Callable[[Definition, Inputs, float, int], Decision]
"""`decide` or `judge`."""


@dataclass
class ClaimEvidence:
    claim: Definition
    decisions: list[Decision] = field(default_factory=list)
    most_cost: float = math.inf
    """For one case that does not look false, unless it has the least sizes."""
    set_aside: int = 0
    """How many cases the balls left open because they are large, or far out in a range with no bound."""
    ranked: int = 0
    """How many cases in the domain float64 has ranked."""
    share_inside: float = 1
    ranked_sizes: list[Sizes] = field(default_factory=list)
    tried: Sizes = field(default_factory=dict)
    """The largest d, T and n that the search tried, whether or not a case was in the domain."""
    stops: dict[str, str] = field(default_factory=dict)
    """Why the search did not take d or T as far as it should."""
    rise: tuple[str, list[Decision]] | None = None
    """A statement that was still getting tighter with T, and its closest cases on a shorter run and on the longest."""
    had_false_alarms: bool = False
    """Whether ball arithmetic dismissed a case that looked false in float64."""
    was_cut_short: bool = False
    """Whether cases were so costly that some stage decided fewer than its least number."""
    _largest: tuple[int, float] = (1, 0)
    """The size of the largest case that was decided, and its cost."""
    _too_costly: list[Sizes] = field(default_factory=list)

    def examine(self, cases: Iterable[Inputs], work: float, least: int = 1, how: How = decide) -> list[Decision]:
        """Decide the affordable ones of these cases in turn, until the work is spent."""
        decisions: list[Decision] = []
        spent = 0.0
        for case in cases:
            if spent >= work and len(decisions) >= least:
                break
            if spent >= work + MOST_OVERRUN:
                self.was_cut_short = True
                break
            spent += CASE_PRICE
            if self.likely_cost(self.claim.sizes(case)) < self.most_cost:
                decisions.append(self._examined(case, how))
                spent += decisions[-1].cost
        return decisions

    def _examined(self, case: Inputs, how: How) -> Decision:
        """Balls widen from round to round. So a large case that they leave open counts only if it looks false."""
        at, ranges = self.claim.sizes(case), sizes.searched(self.claim)
        is_least = sizes.exceeds(sizes.nearest(ranges), [at])
        is_far_out = self._is_far_out(case)
        most_cost = math.inf if is_least and not is_far_out else self.most_cost
        decision = how(self.claim, case, most_cost, TIE_BITS if is_far_out else LADDER[-1])
        is_large = any(at[axis] > high for axis, (_, high) in sizes.small(ranges).items())
        if decision.is_too_costly and not is_least:
            self._too_costly.append(at)
        self._add(decision, is_far_out or (decision.relative >= 0 and (is_large or at in self._too_costly)))
        return decision

    def settle(self, case: Inputs) -> Decision:
        """Decide a case that looks false, at nearly any cost."""
        is_far_out = self._is_far_out(case)
        decision = decide(self.claim, case, MOST_COST_OF_A_PROOF, TIE_BITS if is_far_out else LADDER[-1])
        self._add(decision, is_far_out)
        return decision

    def _add(self, decision: Decision, may_stay_open: bool) -> None:
        if decision.outcome == "undecided" and not decision.traceback and may_stay_open:
            self.set_aside += 1
            return
        self.decisions.append(decision)
        if decision.is_decided:
            self._largest = max(self._largest, (math.prod(self.claim.sizes(decision.case).values()), decision.cost))

    def _is_far_out(self, case: Inputs) -> bool:
        return any(domain.is_far_out(case[name]) for name, domain in self.claim.domains.items())

    def likely_cost(self, at: Sizes) -> float:
        """Of deciding a case of these sizes, in proportion to the largest so far. No smaller one is ever refused."""
        size, cost = self._largest
        if sizes.exceeds(at, self._too_costly):
            return math.inf
        return cost * math.prod(at.values()) / size if math.prod(at.values()) > size else 0

    def having(self, outcome: Outcome) -> list[Decision]:
        """The simplest first."""
        found = [each for each in self.decisions if each.outcome == outcome]
        return sorted(found, key=lambda each: complexity(self.claim, each.case))

    def count(self, *outcomes: Outcome) -> int:
        return sum(each.outcome in outcomes for each in self.decisions)

    @property
    def decided(self) -> list[Decision]:
        return [each for each in self.decisions if each.is_decided]

    @property
    def cases(self) -> int:
        return max(self.ranked, len(self.decided))

    @property
    def reached(self) -> Sizes:
        """The largest d, T and n at which some case was in the domain."""
        tried = [*self.ranked_sizes, *(self.claim.sizes(each.case) for each in self.decided)]
        return {axis: max(each[axis] for each in tried) for axis in (tried[0] if tried else ())}

    @property
    def trivial(self) -> int:
        """How many of the decided cases met their equations only because their numbers repeat."""
        return sum(self._is_trivial(each) for each in self.decided)

    def _is_trivial(self, decision: Decision) -> bool:
        """x = y meets ⟨x, g⟩ = ⟨y, g⟩, and says nothing. An equation such as a = b accounts for one repeat."""
        if not decision.equations or decision.was_moved:
            return False
        boxes = [name for name, domain in self.claim.domains.items() if isinstance(domain, Reals)]
        numbers = np.concatenate([[0.0], *(np.ravel(decision.case[name]) for name in boxes)])
        return len(numbers) - len(np.unique(numbers)) > decision.equations

    @property
    def is_enough(self) -> bool:
        """Whether the claim has been put to the test."""
        decided = self.count("true", "tie")
        is_broad = self.share_inside >= LEAST_INSIDE and decided >= (1 if self.was_cut_short else LEAST_DECIDED)
        return is_broad and decided > self.trivial
