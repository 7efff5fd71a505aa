"""One attempt on a claim: trace it, search for the proof of each obligation, check that, and cross-check the trace."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field

from omdcheck.language.claim import Claim
from omdcheck.verify import witness
from omdcheck.verify.prove.rules.checker import Checked, check
from omdcheck.verify.prove.rules.terms import Source
from omdcheck.verify.prove.search import MOST_STEPS, OutOfSteps, ProofSearch
from omdcheck.verify.prove.tracing import crosscheck
from omdcheck.verify.prove.tracing.arguments import Variant, variants
from omdcheck.verify.prove.tracing.record import Obligation, Record
from omdcheck.verify.prove.tracing.refusals import Untraceable
from omdcheck.verify.prove.tracing.trace import trace

MOST_STEPS_FOR_A_CLAIM = 4 * MOST_STEPS
"""After so many in all, the statements that are left are not tried."""
STEPS_FOR_EXISTENCE = 15
"""For showing that a step of mirror descent always exists, so that the verdict need not be conditional on it."""

_PROVED_BUILT_IN: set[Claim] = set()
"""A user's lemma is proved again for each claim that cites it, since its helpers may have changed in between."""


class NotProved(Exception):
    """The message says why, as a clause."""


@dataclass(frozen=True)
class Gap:
    """What stands between a claim and its proof."""

    reason: str
    obligation: Obligation | None = None
    """The goal on which the proof is stuck, if it is one goal."""
    lemma: str = ""
    """The id of a lemma that has no proof."""


@dataclass
class Attempt:
    """On one variant of a claim."""

    variant: Variant
    record: Record | None = None
    proofs: list[tuple[Obligation, Checked]] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    conditions: list[tuple[Source, Obligation]] = field(default_factory=list)
    """What its proofs are conditional on."""

    @property
    def statements_proved(self) -> int:
        return sum(self.record is not None and goal.label in self.record.statements for goal, _ in self.proofs)


def attempt(claim: Claim) -> list[Attempt]:
    return _Prover({}).attempts(claim)


def is_proved(attempts: list[Attempt]) -> bool:
    return bool(attempts) and all(each.proofs and not each.gaps for each in attempts)


class _Prover:
    """For one claim."""

    def __init__(self, cited: dict[Claim, bool | None]) -> None:
        self._cited = cited
        """Whether each claim that has been met is proved. None while it is being proved."""
        self._steps = 0.0

    def attempts(self, claim: Claim) -> list[Attempt]:
        self._cited[claim] = None
        try:
            attempts = [self._attempt(claim, variant) for variant in variants(claim)]
        except Untraceable as refusal:
            attempts = [Attempt({}, gaps=[Gap(f"it {refusal}")])]
        self._cited[claim] = is_proved(attempts)
        if self._cited[claim] and claim.home.startswith("omdcheck."):
            _PROVED_BUILT_IN.add(claim)
        return attempts

    def _attempt(self, claim: Claim, variant: Variant) -> Attempt:
        try:
            record = trace(claim, variant)
        except Untraceable as refusal:
            return Attempt(variant, gaps=[Gap(f"it {refusal}")])
        found = Attempt(
            variant, record, gaps=[gap for lemma in dict.fromkeys(record.lemmas) if (gap := self._gap(lemma))]
        )
        for obligation in [] if found.gaps else record.obligations:
            try:
                found.proofs.append((obligation, self._checked(obligation)))
            except NotProved as failure:
                found.gaps.append(Gap(str(failure), obligation))
                if obligation.label not in record.statements:  # What comes after it may rest on it.
                    break
        if found.statements_proved and (fault := crosscheck.disagreement(claim, variant, record)):
            return Attempt(variant, record, gaps=[Gap(f"it {fault}")])
        if found.statements_proved and (objection := witness.objection(claim, variant)):
            return Attempt(variant, record, gaps=[Gap(objection.rstrip("."))])
        found.conditions = [each for each in record.conditions if not self._always_exists(*each)]
        return found

    def _always_exists(self, source: Source, condition: Obligation) -> bool:
        with suppress(NotProved):
            return source is Source.EXISTENCE and bool(self._checked(condition, STEPS_FOR_EXISTENCE))
        return False

    def _gap(self, lemma: Claim) -> Gap | None:
        if lemma in _PROVED_BUILT_IN:
            return None
        if lemma not in self._cited:
            _Prover(self._cited).attempts(lemma)
        if self._cited[lemma] is None:
            return Gap(f"it cites {lemma.id} in a circle", lemma=lemma.id)
        return None if self._cited[lemma] else Gap(f"it rests on {lemma.id}, which is not proved", lemma=lemma.id)

    def _checked(self, obligation: Obligation, most_steps: int | None = None) -> Checked:
        """The only way from a goal to a proof that counts, and it leads through the checker."""
        if self._steps > MOST_STEPS_FOR_A_CLAIM:
            raise NotProved(f"the {MOST_STEPS_FOR_A_CLAIM:,} steps that one claim may take were used up")
        search, goal = ProofSearch(most_steps), obligation.goal
        try:
            if proof := search.run(goal):
                return check(goal, proof)
            why = "the rules lead to no proof"
        except OutOfSteps as limit:
            why = f"no proof was found in {limit}"
        except Exception as error:  # such as a formula that is nested too deeply
            raise NotProved(f"its formulas are beyond the prover ({type(error).__name__})") from error
        finally:
            self._steps += search.steps
        if search.undefined:
            why = f"it may {search.undefined} somewhere in its domain. Narrow the domain, or use m.assume"
        raise NotProved(why)
