"""The value of one argument at which a claim's verdict changes: its best constant, or the edge of its condition."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from omdcheck import sampling
from omdcheck.finding import Finding, Table
from omdcheck.language.claim import Claim
from omdcheck.language.deciding import Decision, decide, judge
from omdcheck.language.definition import Inputs
from omdcheck.language.domain import Reals
from omdcheck.language.sampled import Sampled
from omdcheck.verify import findings
from omdcheck.verify.checking import concluded, verdict
from omdcheck.verify.search.stages import BREEDING_WORK, ClaimSearch
from omdcheck.verify.settings import SearchSettings

WIDTH = 2e-4
"""The two values that are reported differ by at most this share of their size."""
WIDENING = 4
"""Where whole searches keep gaining a little, as on long runs, each after the second widens that share so much."""
NEAR_ZERO = 1e-9
"""Or by this share of the range, for a threshold at 0."""
GRID = 7
"""How many values, with both ends, are tried first. They show whether the verdict changes more than once."""
PROBE_SHARE = 0.25
"""Of a whole search's work, for each value but the one that is reported to hold."""
MOST_PROBES = 100
"""Bisection needs at most about 45."""


def has_scalar(claim: Claim | Sampled, name: str) -> bool:
    domain = claim.domains.get(name) if isinstance(claim, Claim) else None
    return isinstance(domain, Reals) and not domain.axes


@dataclass(frozen=True)
class Probe:
    """The search at one value."""

    value: float
    search: ClaimSearch
    counterexample: Decision | None
    is_whole: bool


class Undecided(Exception):
    def __init__(self, value: float, finding: Finding) -> None:
        self.value = value
        self.finding = finding


def find(claim: Claim, name: str, seed: int, settings: SearchSettings, strict: bool) -> Finding:
    """A proved counterexample on one side of the threshold, and a whole search that finds none on the other."""
    return concluded(claim, _Bisection(claim, name, seed, settings).finding, strict)


class _Bisection:
    def __init__(self, claim: Claim, name: str, seed: int, settings: SearchSettings) -> None:
        domain = claim.domains[name]
        assert isinstance(domain, Reals)
        self._claim = replace(claim, expected="holds", correction=None)
        self._name = name
        self._domain = domain
        self._seed = seed
        self._settings = settings
        self._gains = 0
        """How many whole searches have found a counterexample."""
        self._latest: Inputs | None = None
        """The last counterexample, from which the next search climbs."""
        self._probes: list[Probe] = []

    def finding(self) -> Finding:
        try:
            return self._bisected()
        except Undecided as stop:
            return replace(
                stop.finding, passed=False, message=f"At {self._name} = {stop.value!r}: {stop.finding.message}"
            )

    def _bisected(self) -> Finding:
        self._try_the_grid()
        for _ in range(MOST_PROBES):
            ordered = sorted(self._probes, key=lambda probe: probe.value)
            changes = [(a, b) for a, b in pairwise(ordered) if (a.counterexample is None) != (b.counterexample is None)]
            if len(changes) != 1:
                return self._no_threshold(ordered, len(changes))
            false, true = sorted(changes[0], key=lambda probe: probe.counterexample is None)
            if not self._is_narrow(false.value, true.value):
                self._narrow(false, true)
            elif true.is_whole:
                return self._found(false, true)
            else:
                self._probes.remove(true)
                self._probe(true.value, is_whole=True)
        return findings.undecided(
            self._claim, f"The verdict did not settle after {MOST_PROBES} values of {self._name}."
        )

    def _try_the_grid(self) -> None:
        """A value at which next to no case is in the domain, as at the far end of a condition, is left out."""
        low, high = self._domain.searched
        spaced = np.geomspace if _spans_decades(low, high) else np.linspace
        stop = None
        for value in dict.fromkeys(spaced(low, high, GRID).clip(low, high).tolist()):
            try:
                self._probe(value)
            except Undecided as undecided:
                stop = undecided
                if not undecided.finding.figures.get("untested"):
                    raise
        if stop and not self._probes:
            raise stop

    def _narrow(self, false: Probe, true: Probe) -> None:
        """Take the counterexample as far toward the other side as it stays one, and search again.

        Where it went some way, the value is likely a constant, and the next search is right beside it. Every other
        search halves what is left, so that the gap closes in any case.
        """
        assert false.counterexample is not None
        pushed = self._pushed(false.counterexample, true.value)
        reached = pushed.case[self._name]
        if reached != false.value:
            self._probes.append(replace(false, value=reached, counterexample=pushed))
        if self._is_narrow(reached, true.value):
            return
        if not self._is_narrow(reached, false.value, share=10) and not self._probes[-2].is_whole:
            beside = true.value
            while not self._is_narrow(reached, beside):
                beside = _between(reached, beside)
            self._probe(beside, is_whole=True)
        else:
            self._probe(_between(reached, true.value))

    def _pushed(self, false: Decision, beyond: float) -> Decision:
        while not self._is_narrow(false.case[self._name], beyond, share=1 / 4):
            middle = _between(false.case[self._name], beyond)
            decision = decide(self._claim, false.case | {self._name: middle})
            if decision.outcome == "false":
                false = decision
            else:
                beyond = middle
        return false

    def _is_narrow(self, a: float, b: float, share: float = 1) -> bool:
        width = share * WIDTH * WIDENING ** max(self._gains - 2, 0)
        low, high = sampling.corners(self._domain.low, self._domain.high)
        floor = NEAR_ZERO * (high - low) if low <= 0 <= high else 0
        return abs(a - b) <= max(width * min(abs(a), abs(b)), floor)

    def _probe(self, value: float, is_whole: bool = False) -> None:
        fixed = replace(self._domain, low=value, high=value, ends=(Fraction(value), Fraction(value)))
        claim = replace(self._claim, domains=self._claim.domains | {self._name: fixed})
        settings = self._settings if is_whole else replace(self._settings, work=PROBE_SHARE * self._settings.work)
        search = ClaimSearch(claim, settings, self._seed).run(self._latest and self._latest | {self._name: value})
        evidence = search.evidence
        counterexample = None
        if evidence.count("false"):
            counterexample = search.worst((BREEDING_WORK if is_whole else 1) * search.work)
            self._latest = counterexample.case
            self._gains += is_whole
            self._refute_others(counterexample, search)
        elif evidence.count("mismatch", "undecided") or not evidence.is_enough:
            raise Undecided(value, verdict(search))
        self._probes.append(Probe(value, search, counterexample, is_whole))

    def _refute_others(self, counterexample: Decision, search: ClaimSearch) -> None:
        """A search may have missed what a later one finds, so each counterexample is tried at the values that held."""
        for i, probe in enumerate(self._probes):
            if probe.counterexample is None:
                decision = decide(self._claim, counterexample.case | {self._name: probe.value})
                if decision.outcome == "false":
                    self._probes[i] = replace(probe, search=search, counterexample=decision)

    def _found(self, false: Probe, true: Probe) -> Finding:
        assert false.counterexample is not None
        name = self._name
        checked = judge(self._claim, false.counterexample.case)
        refuted = findings.failure(self._claim, checked, false.search.evidence)
        if refuted.verdict != "refuted":
            return refuted
        holding = findings.holds(self._claim, true.search.evidence)
        message = (
            f"The verdict changes between {name} = {false.value:.6g}, where it is refuted, "
            f"and {name} = {true.value:.6g}, where the search found no counterexample. "
            "That side is only what the search could not beat, and is no proof. "
            f"{refuted.message} At {name} = {true.value!r}: {holding.message}"
        )
        return replace(
            holding,
            message=message,
            notes=(f"Refuted at {name} = {false.value:.6g}. The other side is only what the search could not beat.",),
            closest=f"{name} {'≥' if true.value > false.value else '≤'} {true.value:.5g}",
            case=refuted.case,
            shown_input=refuted.shown_input,
            details=(*refuted.details, self._table()),
            figures=holding.figures
            | {"threshold": {"argument": name, "refuted_at": false.value, "holds_at": true.value}},
        )

    def _no_threshold(self, ordered: list[Probe], changes: int) -> Finding:
        name, first, last = self._name, ordered[0], ordered[-1]
        ends = f"{name} = {first.value:.6g} and {name} = {last.value:.6g}"
        if changes:
            tried = ", ".join(f"{_verdict(probe)} at {probe.value:.6g}" for probe in _where_it_changes(ordered))
            message = f"It is not monotone in {name}, so it has no one threshold: {tried}. Narrow the range of {name}."
        elif first.counterexample is None:
            message = f"It is true at both ends, as far as the search can tell: {ends}. Widen the range of {name}."
        else:
            message = f"It is false at both ends: {ends}. Widen the range of {name}, or mend the claim."
        false = next((probe for probe in ordered if probe.counterexample), None)
        if false is None or false.counterexample is None:
            return replace(findings.undecided(self._claim, message), details=(self._table(),))
        refuted = findings.failure(self._claim, judge(self._claim, false.counterexample.case), false.search.evidence)
        return replace(refuted, message=f"{message} {refuted.message}", details=(*refuted.details, self._table()))

    def _table(self) -> Table:
        ordered = sorted(self._probes, key=lambda probe: probe.value)
        return Table("The values tried", (self._name, "Verdict"), tuple((repr(p.value), _verdict(p)) for p in ordered))


def _verdict(probe: Probe) -> str:
    return "holds" if probe.counterexample is None else "refuted"


def _where_it_changes(ordered: list[Probe]) -> list[Probe]:
    return [ordered[0], *(later for earlier, later in pairwise(ordered) if _verdict(earlier) != _verdict(later))]


def _spans_decades(a: float, b: float) -> bool:
    return a * b > 0 and not 0.01 < a / b < 100


def _between(a: float, b: float) -> float:
    """The middle, on a log scale where the two are far apart, with no more digits than it needs."""
    middle = math.copysign(math.sqrt(abs(a)) * math.sqrt(abs(b)), a) if _spans_decades(a, b) else (a + b) / 2
    rounded = (float(f"{middle:.{places}e}") for places in range(17))
    return next(short for short in rounded if abs(short - middle) <= min(abs(middle - a), abs(middle - b)) / 8)
