"""The adversaries against which the regret of a change is measured. Each loss is at one end of the stated range."""

from dataclasses import dataclass, replace

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.gate.subjects.script import Script

GAPS = {"stochastic": 0.2, "switching": 0.5, "adaptive": 0.8}
"""For each adversary, how much less likely a good arm is to lose than a bad one.

The first is small enough that finding the best arm takes much of a run. The second makes it costly to stay with an old
leader. The third leaves some chance in a game that would otherwise be the same in every run.
"""


def facing(adversary: str, script: Script, losses: tuple[float, float]) -> Script:
    """This script with the adversary's losses. Two learners that play it get the same random numbers."""
    rounds, d = len(script.rows), script.parameters["d"]
    # The script's seed alone gives the coins by which a bandit's arms are drawn, so these need another stream.
    coins = np.random.default_rng([script.seed, 1]).random((rounds, d))
    as_good = np.where(coins < (1 - GAPS[adversary]) / 2, losses[1], losses[0])
    as_bad = np.where(coins < (1 + GAPS[adversary]) / 2, losses[1], losses[0])
    if adversary == "adaptive":
        return replace(script, adversary=_AgainstFavourites(as_good, as_bad))
    best = np.full(rounds, d - 1)
    if adversary == "switching":
        best[: rounds // 3] = 0
    return replace(script, rows=np.where(np.arange(d) == best[:, None], as_good, as_bad))


@dataclass(frozen=True, eq=False)
class _AgainstFavourites:
    """In each round, the bad arms are the half that the learner finds likelier."""

    as_good: Array
    as_bad: Array

    def losses(self, row: int, p: Array, last_arm: int | None) -> Array:
        favourites = p.argsort(kind="stable")[-(len(p) // 2) :]
        losses = self.as_good[row].copy()
        losses[favourites] = self.as_bad[row][favourites]
        return losses
