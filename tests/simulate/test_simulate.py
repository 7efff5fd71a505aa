import csv
import math
import tracemalloc

import numpy as np
import pytest

from omdcheck import DomainError, catalog, f64
from omdcheck.loading import UsageError
from omdcheck.simulate import Interrupted, Player, simulate
from omdcheck.simulate.run import bytes_needed


class Uniform:
    def __init__(self, d, *parameters, replicas):
        self.p = np.full((replicas, d), 1 / d)

    def probabilities(self):
        return self.p

    def update(self, *feedback):
        pass


UNIFORM = Player("bandit", Uniform)


class PlainHedge:
    """An adapter as the gate takes it, which knows nothing of replicas."""

    def __init__(self, d, eta=1.0):
        self.eta, self.totals = eta, np.zeros(d)

    def probabilities(self):
        weights = np.exp(-self.eta * self.totals)
        return list(weights / weights.sum())

    def update(self, losses):
        self.totals += losses


class PlainExp3(PlainHedge):
    def update(self, arm, loss):
        assert (type(arm), type(loss)) == (int, float)
        self.totals[arm] += loss / self.probabilities()[arm]


@pytest.mark.parametrize(
    ("reference", "kind", "make"),
    [
        ("exp3", "exp3", PlainExp3),
        ("exp3", "bandit", PlainExp3),
        ("hedge", "experts", PlainHedge),
        ("hedge", "experts", lambda d, **parameters: PlainHedge(d, **parameters)),
        ("hedge", "experts", lambda d, **parameters: PlainHedge(d, parameters["eta"])),
        ("hedge", "experts", lambda d, **parameters: f64.Hedge(d, **parameters)),
    ],
)
def test_a_plain_adapter_has_the_regret_of_the_reference_that_runs_all_replicas_at_once(reference, kind, make):
    players = [Player(reference, settings={"eta": 0.1}), Player(kind, make, {"eta": 0.1})]
    expected, got = simulate(players, d=3, rounds=30, replicas=5).curves
    assert got.regret == pytest.approx(expected.regret)
    assert got.standard_error[-1] == pytest.approx(expected.standard_error[-1])


def test_hedge_has_the_regret_worked_out_by_hand():
    # It plays (½, ½), (¼, ¾) and (1/10, 9/10).
    player = Player("hedge", settings={"eta": math.log(3)})
    (curve,) = simulate([player], [[1, 0], [1, 0], [0, 1]], replicas=3).curves
    assert curve.round.tolist() == [1, 2, 3]
    assert curve.arm.tolist() == [1, 1, 1]
    assert curve.regret == pytest.approx([0.5, 0.75, 0.65])
    assert curve.bound == pytest.approx(math.log(2) / math.log(3) + math.log(3) / 2 * curve.round)
    assert curve.name == "hedge eta=1.09861"


def test_a_bandit_learner_has_the_mean_regret_of_its_two_possible_runs():
    # After arm 0, x₀ is 1/(1 + e²); after arm 1 it stays ½.
    (curve,) = simulate([Player("exp3", settings={"eta": 1})], [[1, 0], [1, 0]], replicas=10_000).curves
    low, high = 0.5 + 1 / (1 + math.e**2), 1
    assert (curve.low[-1], curve.high[-1]) == pytest.approx((low, high))
    assert curve.standard_error[-1] == pytest.approx((high - low) / 2 / 100, rel=0.01)
    assert abs(curve.regret[-1] - (low + high) / 2) < 5 * curve.standard_error[-1]


def test_the_comparator_is_one_arm_for_all_replicas():
    def opposite(t, p, rng):
        return np.eye(2)

    # Each replica is 5 behind its own best arm, but no arm fixed in advance is ahead.
    (curve,) = simulate([UNIFORM], opposite, d=2, rounds=10, replicas=2).curves
    assert curve.regret[-1] == 0
    assert math.isnan(curve.bound[-1])


@pytest.mark.parametrize(
    ("adversary", "arms", "regret"), [("stochastic", (3, 3), 0.75 * 30), ("switching", (0, 3), 20 - 30 / 4)]
)
def test_the_best_arm_leads_by_the_gap(adversary, arms, regret):
    (curve,) = simulate([UNIFORM], adversary, d=4, rounds=30, gap=1).curves
    assert (curve.arm[9], curve.arm[-1]) == arms
    assert curve.regret[-1] == regret


def test_the_adaptive_adversary_punishes_the_favourite():
    # Hedge swings between (½, ½) and (¼, ¾), and each arm loses in every other round.
    (curve,) = simulate([Player("hedge", settings={"eta": math.log(3)})], "adaptive", d=2, rounds=10).curves
    assert curve.regret[-1] == pytest.approx(5 * (0.5 + 0.75) - 5)


@pytest.mark.parametrize("adversary", ["stochastic", "switching", "adaptive"])
def test_every_tuned_learner_stays_under_its_bound(adversary):
    gap = None if adversary == "adaptive" else 1
    *curves, idle = simulate([*catalog.LEARNERS, Player("hedge", Uniform)], adversary, d=3, rounds=120, gap=gap).curves
    for curve in curves:
        assert (curve.regret <= curve.bound).all(), curve.name
    assert idle.regret[-1] > idle.bound[-1]


def test_a_seed_fixes_the_result_and_learners_share_their_luck():
    def run(learners, seed):
        return [curve.regret.tolist() for curve in simulate(learners, rounds=20, seed=seed).curves]

    assert run(["inf", "exp3", Player("exp3", f64.Exp3)], 1)[1:] == run("exp3", 1) * 2 != run("exp3", 2) * 2


def peak_bytes(learners, **options):
    tracemalloc.start()
    try:
        simulate(learners, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_the_rounds():
    short, long = (peak_bytes(["hedge"], d=2, replicas=2000, rounds=rounds) for rounds in (200, 1000))
    assert long < 1.2 * short


@pytest.mark.parametrize(
    "learners", [*([name] for name in catalog.LEARNERS), list(catalog.LEARNERS), ["exp3-ix"] * 9], ids="+".join
)
@pytest.mark.parametrize(("d", "replicas"), [(2, 10_000), (500, 40)])
def test_the_estimate_of_memory_is_an_upper_bound(learners, d, replicas):
    assert peak_bytes(learners, d=d, replicas=replicas, rounds=3) < bytes_needed(d, replicas, len(learners))


def test_ctrl_c_keeps_the_finished_rounds(tmp_path):
    def impatient(t, p, rng):
        if t == 11:
            raise KeyboardInterrupt
        return [0, 1]

    with pytest.raises(Interrupted) as stop:
        simulate([UNIFORM, "exp3"], impatient, d=2, rounds=10**12)
    stop.value.partial.write_csv(tmp_path / "regret.csv")
    rows = list(csv.DictReader((tmp_path / "regret.csv").read_text().splitlines()))
    assert [(row["learner"], int(row["round"])) for row in rows] == [
        (name, t) for name in ("Uniform", "exp3") for t in (1, 2, 4, 8)
    ]
    assert float(rows[3]["regret"]) == 4


def returning(p):
    return Player("experts", type("Mine", (Uniform,), {"probabilities": lambda self: p}))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"d": 10**6, "replicas": 10**6}, r"would need up to [\d,]+ GiB"),
        ({"learners": []}, "at least one learner"),
        ({"learners": ["kl"]}, "kl is a function"),
        ({"learners": ["bandit"]}, "a learner of your own"),
        ({"learners": [Player("exp3", settings={"q": 1})]}, "no parameter 'q'"),
        ({"learners": [Player("exp3", settings={"eta": -1})]}, "eta = -1"),
        ({"learners": [f64.Exp3]}, "Player"),
        ({"learners": [Player("exp3", lambda d: None)]}, "(?s)when it was built.*1 positional argument"),
        ({"learners": [Player("bandit", PlainExp3, {"gamma": 1})]}, "PlainExp3 has no parameter 'gamma'"),
        ({"learners": [returning([0.5, 0.5])]}, r"Mine stopped. In round 1, probabilities\(\) has shape \(2,\)"),
        ({"learners": [returning([[0.5, 0.6]])]}, "not a distribution"),
        ({"learners": [returning([[1.5, -0.5]])]}, "not a distribution"),
        ({"learners": [returning([[math.nan, 1]])]}, "not a distribution"),
        ({"adversary": "kind"}, "no adversary 'kind'"),
        ({"adversary": "adaptive", "gap": 0.1}, "have a gap"),
        ({"adversary": lambda t, p, rng: [0, t]}, "round 2, the adversary has a loss of 2"),
        ({"adversary": lambda t, p, rng: [0]}, r"shape \(1,\)"),
        ({"adversary": [0, 1]}, r"shape \(2,\)"),
        ({"adversary": [[0, 1], [0, math.nan]]}, "The array has a loss of nan"),
        ({"adversary": [[0, 1, 1]]}, "have 3 columns"),
        ({"adversary": [[0, 1]], "rounds": 2}, "rounds = 2"),
        ({"gap": 2}, "gap = 2"),
        ({"replicas": 0}, "replicas = 0"),
        ({"d": 1}, "d = 1"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises((UsageError, DomainError), match=message):
        simulate(**{"d": 2, "replicas": 1} | arguments)
