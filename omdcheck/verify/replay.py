"""One case of a claim, again: a stored one, or one that a test gives."""

from dataclasses import replace
from functools import partial

from omdcheck.finding import Case, Finding, MalformedCase
from omdcheck.language.claim import Claim
from omdcheck.language.deciding import Decision, judge
from omdcheck.language.definition import Inputs
from omdcheck.language.timing import TimedOut
from omdcheck.loading import UsageError, split
from omdcheck.verify import findings, pool
from omdcheck.verify.checking import check
from omdcheck.verify.discovery import named
from omdcheck.verify.search.evidence import ClaimEvidence
from omdcheck.verify.settings import SETTINGS


def replay(id: str, case: Case) -> Finding:
    """Judge the stored input. A failure of the search as a whole has none, and its search is run again."""
    where, claim = split(case.source)[0], named(case.source)
    if not isinstance(claim, Claim) or not case.input:
        seed = case.input.get("seed", 0)
        if type(seed) is not int or seed < 0:
            raise MalformedCase(f"Its seed is {seed!r}, but it must be a nonnegative integer.")
        (finding,) = pool.check_all([(where, claim)], partial(check, seed=seed), 1, SETTINGS["quick"].most_seconds)
        if finding.figures.get("misused"):
            raise UsageError(finding.message)
        return finding
    if not claim.is_well_formed(case.input):
        raise MalformedCase(f"Its input is no value for each of {', '.join(claim.domains)}.")
    return at_case(replace(claim, home=where), case.input)


def at_case(claim: Claim, case: Inputs) -> Finding:
    """Is the code right on this case, and is the statement true there? Outside the domain, it is `skipped`."""
    try:
        decision = judge(claim, case) if claim.contains(case) else Decision(case, "outside")
    except TimedOut as error:
        return findings.timed_out(claim, error)
    if decision.outcome in findings.VERDICTS:
        return replace(findings.failure(claim, decision, ClaimEvidence(claim, [decision])), passed=False)
    if decision.outcome == "outside":
        message = f"This case is not in the claim's domain: {decision.reason or 'an argument is out of its range'}."
        return Finding(claim.id, "skipped", True, claim.statement, message)
    message = f"It is true at {findings.shown(claim, case)}."
    return Finding(claim.id, "holds", True, claim.statement, message, 1, slacks=(findings.least_slack(decision),))


def prove_false(source: str, case: Inputs) -> str:
    """Prove that the claim `FILE.py:ID` is false at a case, and say how. Raises `AssertionError` if that fails."""
    finding = replay(source, Case("claim", source, case))
    if finding.verdict != "refuted":
        raise AssertionError(finding.message)
    return finding.message
