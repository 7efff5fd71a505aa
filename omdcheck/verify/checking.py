"""From a claim to its verdict."""

import time
from functools import partial

from omdcheck.finding import Finding
from omdcheck.inputs import integer
from omdcheck.language.claim import Claim
from omdcheck.language.deciding import judge
from omdcheck.language.sampled import Sampled
from omdcheck.language.timing import TimedOut
from omdcheck.loading import UsageError
from omdcheck.verify import findings, replicas
from omdcheck.verify.prove import require_extra, with_proof
from omdcheck.verify.search.stages import Search
from omdcheck.verify.settings import Settings, settings_named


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
            search = Search(claim, settings, seed)
            search.run()
            finding = verdict(search)
        except TimedOut as error:
            finding = findings.timed_out(claim, error)
        except UsageError as error:
            finding = findings.misused(claim, error)
        finding = with_proof(claim, finding) if prove else finding
    return findings.concluded(claim, finding, strict, time.perf_counter() - start)


def verdict(search: Search) -> Finding:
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
