"""One attempt on a claim: trace it, search for each statement's proof, check that, and cross-check the trace."""

from __future__ import annotations

from dataclasses import dataclass, field

from omdcheck.language.claim import Claim
from omdcheck.verify import witness
from omdcheck.verify.prove import crosscheck
from omdcheck.verify.prove.checker import Checked, Goal, check, totals_are_finite
from omdcheck.verify.prove.search import MOST_STEPS, OutOfSteps, Search
from omdcheck.verify.prove.symbolic import Untraceable
from omdcheck.verify.prove.trace import Trace, Variant, trace, variants

MOST_STEPS_FOR_A_CLAIM = 4 * MOST_STEPS
"""After so many in all, the statements that are left are not tried."""


class NotProved(Exception):
    """The message says why, as a clause."""


@dataclass
class Outcome:
    """For one variant of a claim."""

    variant: Variant
    trace: Trace | None = None
    proofs: dict[str, Checked] = field(default_factory=dict)
    """By the label of the statement."""
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each of the other statements has none. With no trace, there is one reason, and its label is empty."""


def attempt(claim: Claim) -> list[Outcome]:
    try:
        every_variant = variants(claim)
    except Untraceable as refusal:
        return [Outcome({}, reasons={"": f"it {refusal}"})]
    prover = _Prover()
    return [prover.outcome(claim, variant) for variant in every_variant]


def is_proved(outcomes: list[Outcome]) -> bool:
    return bool(outcomes) and all(outcome.proofs and not outcome.reasons for outcome in outcomes)


class _Prover:
    def __init__(self) -> None:
        self._steps = 0.0

    def outcome(self, claim: Claim, variant: Variant) -> Outcome:
        try:
            traced = trace(claim, variant)
        except Untraceable as refusal:
            return Outcome(variant, reasons={"": f"it {refusal}"})
        outcome = Outcome(variant, traced)
        try:
            for goal in totals_are_finite(traced.setting):
                self._checked(goal, "that each sum is finite")
            for identity in traced.identities:
                self._checked(identity.goal(traced.setting), "that the regularizer's grad_inverse inverts its grad")
            self._prove_statements(traced, outcome)
            if outcome.proofs and (fault := crosscheck.disagreement(claim, traced)):
                raise NotProved(f"it {fault}")
            if outcome.proofs and (objection := witness.objection(claim, variant)):
                raise NotProved(objection.rstrip("."))
        except NotProved as failure:
            return Outcome(variant, traced, reasons=dict.fromkeys(traced.statements, str(failure)))
        return outcome

    def _prove_statements(self, traced: Trace, outcome: Outcome) -> None:
        for label, statement in traced.statements.items():
            try:
                outcome.proofs[label] = self._checked(statement.goal(traced.setting), "")
            except NotProved as failure:
                outcome.reasons[label] = str(failure)

    def _checked(self, goal: Goal, what: str) -> Checked:
        """The only way from a goal to a proof that counts, and it leads through the checker."""
        if self._steps > MOST_STEPS_FOR_A_CLAIM:
            raise NotProved(f"the {MOST_STEPS_FOR_A_CLAIM:,} steps that one claim may take were used up")
        search = Search()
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
        elif what:
            why += f" {what}" if why.endswith("proof") else f", not even {what}"
        raise NotProved(why)
