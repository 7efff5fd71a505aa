"""The verdict on a claim that is tested over many runs."""

import math
from bisect import bisect_left
from dataclasses import replace

import numpy as np

from omdcheck.finding import Case, Finding, Listing, Table
from omdcheck.language.sampled import Sampled
from omdcheck.loading import UsageError, users_place, users_traceback
from omdcheck.simulate.sample import RegretSample
from omdcheck.verify.findings import source

FALSE_ALARM = 1e-9
"""The most that the probability can be of refuting a true claim. The samples share it equally."""
_EXCESSES = np.geomspace(1e-3, 1e6, 4000).tolist()
"""The excesses, as shares of the bound, among which the smallest visible one is sought. They are 0.5% apart."""


def check(claim: Sampled, seed: int) -> Finding:
    """Run the claim's samples, and refute it if the regrets of any are too large to be chance."""
    case = Case("claim", source(claim), {"seed": seed})
    try:
        samples = claim.trials(np.random.default_rng(seed))
    except Exception as error:
        return _could_not_run(claim, case, error)
    false_alarm = FALSE_ALARM / len(samples)
    refuting = [sample for sample in samples if sample.refutes(false_alarm)]
    telling = refuting or [sample for sample in samples if sample.can_fail]
    if not telling:
        message = "The bound is near T or above it, so no learner could have failed the test. Raise T."
        return Finding(claim.id, "undecided", False, claim.statement, message, case=case)

    closest = max(telling, key=lambda sample: sample.ratio)
    runs = sum(len(sample.regrets) for sample in samples)
    figures = {
        "false_alarm_probability": FALSE_ALARM,
        "false_alarm_is_exact": True,
        "regret": closest.measured,
        "bound": closest.bound,
        "smallest_visible_excess": _visible_excess(closest, false_alarm),
    }
    passed = not refuting
    return Finding(
        id=claim.id,
        verdict="holds" if passed else "refuted",
        passed=passed,
        statement=claim.statement,
        message=_message(closest, bool(refuting), false_alarm),
        cases=runs,
        closest=f"{'mean' if closest.delta is None else 'quantile'}/bound = {closest.ratio:.2g}",
        case=None if passed else case,
        details=(_table(samples, false_alarm),),
        figures=figures,
    )


def _visible_excess(sample: RegretSample, false_alarm: float) -> float:
    """The least share of the bound by which regrets of the same spread would have to exceed it, to refute the claim."""

    def is_visible(excess: float) -> bool:
        moved = sample.regrets - sample.measured + sample.bound * (1 + excess)
        return replace(sample, regrets=moved).refutes(false_alarm)

    position = bisect_left(_EXCESSES, True, key=is_visible)
    if sample.bound <= 0 or position == len(_EXCESSES):
        return math.inf
    is_possible = sample.bound * (1 + _EXCESSES[position]) <= sample.most
    return _EXCESSES[position] if is_possible else math.inf


def _message(closest: RegretSample, is_refuted: bool, false_alarm: float) -> str:
    figure = "mean regret" if closest.delta is None else f"{1 - closest.delta:.6g} quantile of the regret"
    found = f"Over {len(closest.regrets):,} runs, the {figure} is {closest.measured:.4g}"
    found += f" against a bound of {closest.bound:.4g} ({closest.label})."
    excess = _visible_excess(closest, false_alarm)
    if is_refuted:
        conclusion = "That is too far above it to be chance, so the bound or the learner is wrong."
    elif math.isfinite(excess):
        conclusion = f"The smallest excess that the test could have seen there is {excess:.0%} of the bound."
    else:
        conclusion = "The test could have seen no excess there."
    if not is_refuted and closest.ratio > 1:
        conclusion = f"That is above it, but may be chance: more runs would tell. {conclusion}"
    guarantee = f"It refutes a true claim with a probability of at most {FALSE_ALARM:.0e}".replace("e-0", "e-")
    return f"{found} {conclusion} The test is statistical. {guarantee}, and that limit is exact, not approximate."


def _table(samples: list[RegretSample], false_alarm: float) -> Table:
    figure = "Mean regret" if samples[0].delta is None else "Quantile of the regret"
    rows = tuple(
        (
            sample.label,
            f"{sample.measured:.4g}",
            f"{sample.regrets.std(ddof=1):.3g}",
            f"{sample.bound:.4g}",
            f"{_visible_excess(sample, false_alarm):.0%}".replace("inf%", "none"),
        )
        for sample in samples
    )
    return Table("The hardest losses", ("Losses", figure, "Spread of a run", "Bound", "Smallest visible excess"), rows)


def _could_not_run(claim: Sampled, case: Case, error: Exception) -> Finding:
    if isinstance(error, UsageError):
        return Finding(claim.id, "undecided", False, claim.statement, str(error), case=case)
    place = users_place(error)
    message = f"The runs stopped{f' at {place}' if place else ''} with {type(error).__name__}: {error}"
    details = (Listing("Where it stopped", users_traceback(error)),) if place else ()
    return Finding(claim.id, "undecided", False, claim.statement, message, case=case, details=details)
