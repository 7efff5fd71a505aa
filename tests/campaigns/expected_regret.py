"""The statistical claims on many seeds, as they stand and with each bound cut to half of the measured regret.

Run: python -m tests.campaigns expected_regret [SEEDS]
"""

from dataclasses import replace
from functools import wraps

from omdcheck.claims import long_runs
from omdcheck.language.sampled import Sampled
from omdcheck.verify.replicas import check

CLAIMS = [value for value in vars(long_runs).values() if isinstance(value, Sampled)]


def cut_to_half(claim, finding):
    """The claim with its bound scaled to half of the regret that the finding measured."""
    scale = finding.figures["regret"] / finding.figures["bound"] / 2

    @wraps(claim.trials.bound)
    def bound(**sizes):
        return scale * claim.trials.bound(**sizes)

    return replace(claim, trials=replace(claim.trials, bound=bound))


def main(arguments: list[str]) -> int:
    seeds = int(arguments[0]) if arguments else 20
    wrong = 0
    for claim in CLAIMS:
        stated = [check(claim, seed) for seed in range(seeds)]
        cut = [check(cut_to_half(claim, finding), seed) for seed, finding in enumerate(stated)]
        held = sum(finding.verdict == "holds" for finding in stated)
        refuted = sum(finding.verdict == "refuted" for finding in cut)
        ratios = [finding.figures["regret"] / finding.figures["bound"] for finding in stated]
        visible = [finding.figures["smallest_visible_excess"] for finding in stated]
        print(
            f"{claim.id}: holds on {held} of {seeds}, refuted when cut on {refuted}; "
            f"regret/bound {min(ratios):.2f} to {max(ratios):.2f}; sees {min(visible):.0%} to {max(visible):.0%}",
            flush=True,
        )
        wrong += 2 * seeds - held - refuted
    return int(wrong > 0)
