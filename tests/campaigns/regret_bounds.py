"""Right learners against their published bounds, as they stand and cut to half of the measured regret.

Run: python -m tests.campaigns regret_bounds [SEEDS [ROUNDS [NAME ...]]]
The defaults are 20 seeds and the gate's rounds.
"""

from omdcheck import f64
from omdcheck.gate.settings import ROUNDS
from tests.regret import learners, on_sets
from tests.regret.playing import player, stated_and_halved
from tests.subjects import linear

BOUNDS = [
    (learners.RegretMatching, "experts", "sqrt(d*T)", {}),
    (learners.RegretMatchingPlus, "experts", "sqrt(d*T)", {}),
    (f64.Hedge, "hedge", "log(d)/eta + eta*T/8", {}),
    (f64.AnytimeHedge, "anytime-hedge", "sqrt(T*log(d))", {}),
    (f64.AdaHedge, "adahedge", "sqrt(T*log(d)) + 4/3*log(d) + 2", {}),
    (f64.ProjectedGradient, "projected-gradient", "(1 - 1/d)/(2*eta) + eta*d*T/8", {"eta": 0.05}),
    (learners.AnytimeExp3, "bandit", "2*sqrt(d*T*log(d))", {}),
    (f64.Exp3, "exp3", "log(d)/eta + eta*d*T/2", {"eta": 0.03}),
    (f64.Exp3Gamma, "exp3-gamma", "(exp(1) - 1)*gamma*T + d*log(d)/gamma", {"gamma": 0.05}),
    (f64.TsallisINF, "tsallis-inf", "4*sqrt(d*T) + 1", {}),
    (linear.Descent, "linear", "3*sqrt(d*T)", {"feasible_set": "ball(1)"}),
    (linear.AdaGrad, "linear", "2*d*sqrt(2*T)", {"feasible_set": "box(-1, 1)"}),
    (on_sets.Proximal, "linear", on_sets.PROXIMAL_BOUND, {"feasible_set": "box(-1, 1)", "alpha": 1.4}),
]


def main(arguments: list[str]) -> int:
    seeds = int(arguments[0]) if arguments else 20
    rounds = int(arguments[1]) if arguments[1:] else ROUNDS
    misjudged = 0
    for learner, kind, formula, given in BOUNDS:
        if arguments[2:] and learner.__name__ not in arguments[2:]:
            continue
        with player(learner, kind) as play:
            findings = [
                stated_and_halved(play, kind, regret_bound=formula, seed=seed, rounds=rounds, **given)
                for seed in range(seeds)
            ]
        passes = sum(not stated.is_alarming for stated, _ in findings)
        fails = sum(halved.verdict == "wrong" for _, halved in findings)
        ratios = [stated.figures["regret"] / stated.figures["bound"] for stated, _ in findings]
        print(
            f"{learner.__name__}: passes on {passes} of {seeds}, and fails when cut on {fails}; "
            f"regret/bound {min(ratios):.2f} to {max(ratios):.2f}",
            flush=True,
        )
        misjudged += 2 * seeds - passes - fails
    return int(misjudged > 0)
