"""How near `--threshold` comes to the sharp constant √2 of gradient descent with an adaptive rate.

python -m tests.campaigns threshold [SEED]
"""

from dataclasses import replace

from omdcheck import domains
from omdcheck.verify import threshold
from omdcheck.verify.settings import SETTINGS
from tests.verify.hidden_claims import FALSE

LEAST = 1.25


def main(arguments: list[str]) -> int:
    (claim,) = (each for each in FALSE if each.id == "false_adaptive_gradient_constant")
    claim = replace(claim, domains=claim.domains | {"c": domains.scalar(1, 1.5)})
    finding = threshold.find(claim, "c", int(arguments[0]) if arguments else 0, SETTINGS["quick"], strict=False)
    print(finding.figures["threshold"])
    return int(finding.figures["threshold"]["refuted_at"] < LEAST)
