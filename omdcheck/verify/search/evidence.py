"""The cases that ball arithmetic has decided in one search, and what they add up to."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from omdcheck.language.deciding import Decision, Outcome
from omdcheck.language.definition import Definition, Inputs
from omdcheck.language.domain import Reals, Sizes
from omdcheck.verify.search.shrink import complexity

CASE_PRICE = 200
"""Of making a case, and of keeping its decision."""
MOST_OVERRUN = 1e6
"""A stage decides its least number of cases even past its budget, unless that takes a second more."""
LEAST_INSIDE = 0.02
LEAST_DECIDED = 5
"""With a smaller share of random cases in its domain, or fewer decided, a claim has not been put to the test."""


@dataclass
class ClaimEvidence:
    claim: Definition
    decisions: list[Decision] = field(default_factory=list)
    ranked: int = 0
    """How many cases in the domain float64 has ranked."""
    share_inside: float = 1
    ranked_sizes: list[Sizes] = field(default_factory=list)
    stops: dict[str, str] = field(default_factory=dict)
    """Why the search did not take d or T as far as it should."""
    tried: Sizes = field(default_factory=dict)
    """The largest d, T and n that the search tried, whether or not a case was in the domain."""
    rise: tuple[str, list[Decision]] | None = None
    """A statement that was still getting tighter with T, and its closest cases on a shorter run and on the longest."""
    had_false_alarms: bool = False
    """Whether ball arithmetic dismissed a case that looked false in float64."""
    was_cut_short: bool = False
    """Whether cases were so costly that some stage decided fewer than its least number."""
    _largest: tuple[int, float] = (1, 0)
    """The size of the largest case that was decided, and its cost."""

    def examine(self, cases: Iterable[Inputs], how: Callable[[Inputs], Decision], work: float, least: int) -> None:
        """Decide cases in turn, until the work is spent."""
        spent = 0.0
        for done, case in enumerate(cases):
            if spent >= work and done >= least:
                return
            if spent >= work + MOST_OVERRUN:
                self.was_cut_short = True
                return
            self.add(how(case))
            spent += self.decisions[-1].cost + CASE_PRICE

    def add(self, *decisions: Decision) -> None:
        self.decisions += decisions
        for each in (each for each in decisions if each.is_decided):
            self._largest = max(self._largest, (math.prod(self.claim.sizes(each.case).values()), each.cost))

    def likely_cost(self, sizes: Sizes) -> float:
        """Of deciding a case of these sizes, in proportion to the largest so far."""
        size, cost = self._largest
        return cost * math.prod(sizes.values()) / size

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
        return {axis: max(sizes[axis] for sizes in tried) for axis in (tried[0] if tried else ())}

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
