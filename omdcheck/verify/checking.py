"""From a claim to its verdict."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from omdcheck.claims import FOUR_PROPERTIES
from omdcheck.finding import Case, Finding
from omdcheck.inputs import integer
from omdcheck.language.claim import Claim
from omdcheck.language.deciding import judge
from omdcheck.language.sampled import Sampled
from omdcheck.language.timing import TimedOut
from omdcheck.loading import UsageError
from omdcheck.verify import findings, replicas
from omdcheck.verify.prove import require_extra, with_proof
from omdcheck.verify.search.stages import ClaimSearch
from omdcheck.verify.settings import SearchSettings, settings_named


def check(
    claim: Claim | Sampled,
    seed: int = 0,
    settings: str | SearchSettings = "quick",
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
    seed, settings = integer("seed", seed, 0), settings_named(settings)
    if prove:
        require_extra()

    def examine() -> Finding:
        if isinstance(claim, Sampled):
            return replicas.check(claim, seed)
        finding = verdict(ClaimSearch(claim, settings, seed).run())
        return with_proof(claim, finding) if prove else finding

    return concluded(claim, examine, strict)


def concluded(claim: Claim | Sampled, examine: Callable[[], Finding], strict: bool) -> Finding:
    """What an examination finds, with its place in a report. A proof covers every size, so a warning then lapses."""
    start = time.perf_counter()
    try:
        finding = examine()
    except TimedOut as error:
        finding = findings.timed_out(claim, error)
    except UsageError as error:  # It cannot be checked as it is written, and `omdcheck verify` exits with 2.
        finding = replace(findings.undecided(claim, str(error)), figures={"misused": True})
    if finding.verdict == "proved":
        finding = replace(finding, warning="")
    elif strict and finding.warning:
        finding = replace(finding, passed=False, case=finding.case or Case("claim", findings.source(claim), {}))
    section = findings.section(claim)
    featured = next((name for name, ids in FOUR_PROPERTIES.items() if section and claim.id in ids), "")
    return replace(finding, section=section, featured=featured, seconds=time.perf_counter() - start)


def verdict(search: ClaimSearch) -> Finding:
    """What a search that has run amounts to. A counterexample counts only once both references agree on it."""
    claim, evidence = search.claim, search.evidence
    if false := evidence.having("false"):
        worst = search.worst(search.work / 4)
        smallest = search.smallest(false[0])
        worst = min(worst, smallest, key=lambda decision: decision.relative)
        checked = [judge(claim, each.case) for each in ([smallest] if worst is smallest else [smallest, worst])]
        evidence.decisions += checked
        if all(each.outcome == "false" for each in checked) and not evidence.count("mismatch"):
            return findings.failure(claim, smallest, evidence, worst)
    if broken := evidence.having("mismatch") or evidence.having("undecided"):
        return findings.failure(claim, search.shrunk(broken[0], partial(judge, claim), search.settings.work), evidence)
    return findings.holds(claim, evidence) if evidence.is_enough else findings.untested(claim, evidence)
