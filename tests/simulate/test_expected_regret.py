import json
import math
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from omdcheck import f64
from omdcheck.cli import app
from omdcheck.language.sampled import Sampled, expected_regret
from omdcheck.loading import UsageError
from omdcheck.simulate import betting
from omdcheck.simulate.adversaries import hard_tables
from omdcheck.simulate.sample import RegretSample
from omdcheck.verify.replicas import check
from tests.campaigns.expected_regret import CLAIMS, cut_to_half


def exp3(d, T, replicas):
    return f64.Exp3(d, f64.exp3_eta(d, T), replicas=replicas)


def bound(d, T):
    return math.sqrt(2 * d * T * math.log(d))


class Uniform:
    def __init__(self, d, T):
        self.x = [1 / d] * d

    def probabilities(self):
        return self.x

    def update(self, arm, loss):
        pass


class Greedy(Uniform):
    """It plays the arm of least mean loss so far, and an arm that it has not tried counts as 0."""

    def __init__(self, d, T):
        self.totals = [0.0] * d
        self.pulls = [1e-9] * d

    def probabilities(self):
        means = [total / pulls for total, pulls in zip(self.totals, self.pulls)]
        return [float(arm == means.index(min(means))) for arm in range(len(means))]

    def update(self, arm, loss):
        self.totals[arm] += loss
        self.pulls[arm] += 1


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)
def test_a_built_in_claim_is_refuted_with_its_bound_at_half_of_the_regret(claim):
    stated = check(claim, 1)
    assert stated.verdict == "holds"
    assert stated.figures["smallest_visible_excess"] < 0.5
    assert check(cut_to_half(claim, stated), 1).verdict == "refuted"


@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("false_alarm", [0.1, 1e-3, 1e-9])
def test_the_false_alarm_probability_is_within_its_limit(share, false_alarm):
    """Outcomes of 0 or 1 with a mean right on the bound, where the probability is a finite sum."""
    n = 256
    rejected = [k for k in range(n + 1) if betting.rejects(1.0 * (np.arange(n) < k), share, false_alarm)]
    assert 0 < sum(math.comb(n, k) * share**k * (1 - share) ** (n - k) for k in rejected) <= false_alarm


def test_the_test_sees_the_variance():
    steady = np.full(256, 1.2)
    spread = np.tile([0, 0, 0, 4.8], 64)
    assert betting.rejects(steady, 1, 1e-9)
    assert not betting.rejects(spread, 1, 1e-9)


@pytest.mark.parametrize("delta", [None, 0.05])
def test_the_smallest_visible_excess_is_where_the_verdict_changes(delta):
    noise = np.random.default_rng(0).uniform(-30, 30, 256)

    def at(regret):
        trial = RegretSample("table", noise, 100, least=-50, most=1000, delta=delta)
        moved = replace(trial, regrets=noise - trial.measured + regret)
        return check(Sampled("claim", "", lambda rng: [moved], "claims.py"), 0)

    excess = 100 * at(80).figures["smallest_visible_excess"]
    assert (at(100 + 0.98 * excess).verdict, at(100 + 1.02 * excess).verdict) == ("holds", "refuted")
    assert "may be chance" in at(100 + 0.98 * excess).message


def test_the_regret_of_uniform_play_is_measured_exactly():
    finding = check(expected_regret(Uniform, d=4, T=40)(lambda: 14), 0)
    assert finding.verdict == "refuted"
    assert finding.figures["regret"] == pytest.approx(40 * 3 / 4)


@pytest.mark.parametrize("delta", [None, 0.1])
def test_a_greedy_learner_is_refuted_whichever_arms_lead(delta):
    claim = expected_regret(Greedy, T=100, delta=delta, runs=48)(bound)
    assert [check(claim, seed).verdict for seed in range(3)] == ["refuted"] * 3


def test_a_bound_that_forgets_the_arms_fails_at_large_d_only():
    def without_d(d, T):
        return 2 * math.sqrt(T * math.log(d))

    assert check(expected_regret(exp3, d=2, T=300)(without_d), 0).verdict == "holds"
    finding = check(expected_regret(exp3, d=[2, 20], T=300)(without_d), 0)
    assert finding.verdict == "refuted"
    assert "d = 20" in finding.message


def test_a_bound_of_zero_can_be_refuted():
    assert check(expected_regret(exp3, T=50)(lambda best: 10 * math.sqrt(best)), 0).verdict == "refuted"


@pytest.mark.parametrize(("d", "T"), [(2, 2), (3, 1000), (50, 10)])
def test_every_table_has_losses_from_0_to_1(d, T):
    rng = np.random.default_rng(0)
    for rule in hard_tables(d, T, rng):
        table = rule.table(d, T, rng)
        assert table.shape == (T, d)
        assert 0 <= table.min() <= table.max() <= 1


def reporting(x):
    def learner(d, T):
        made = Uniform(d, T)
        made.x = x
        return made

    return learner


SHARED = Uniform(3, 20)


@pytest.mark.parametrize(
    ("learner", "claimed", "words"),
    [
        (reporting([math.nan, 0.5, 0.5]), bound, "not a distribution"),
        (reporting([-0.5, 1, 0.5]), bound, "not a distribution"),
        (reporting([1, 1, 1]), bound, "not a distribution"),
        (reporting([0.5, 0.5]), bound, "shape"),
        (lambda d, T: SHARED, bound, "the same object"),
        (lambda d, T: 1 / 0, bound, "test_expected_regret.py:"),
        (Uniform, lambda: math.nan, "finite number"),
        (Uniform, lambda T: T > 1, "finite number"),
        (Uniform, lambda T: T, "Raise T"),
    ],
)
def test_what_cannot_be_tested_is_undecided(learner, claimed, words):
    finding = check(expected_regret(learner, T=20)(claimed), 0)
    assert (finding.verdict, finding.passed) == ("undecided", False)
    assert words in finding.message


@pytest.mark.parametrize(
    "options", [{"d": 1}, {"d": []}, {"T": 1e3}, {"T": (1, None)}, {"T": 10**6}, {"delta": 1}, {"runs": 3}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(UsageError):
        expected_regret(exp3, **options)


def test_arguments_that_would_be_misread_are_refused():
    with pytest.raises(UsageError, match="named d and T"):
        expected_regret(f64.Exp3)
    with pytest.raises(UsageError, match="'eta'"):
        expected_regret(exp3)(lambda d, eta: 1)


def test_a_users_claim_is_found_refuted_and_replayed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "regret.py").write_text(
        "from omdcheck import expected_regret, f64\n"
        "@expected_regret(lambda d, T, replicas: f64.Exp3(d, 0.1, replicas=replicas), T=100)\n"
        "def too_small(T):\n"
        "    return T**0.25\n"
    )
    assert CliRunner().invoke(app, ["verify", "regret.py"]).exit_code == 1
    [entry] = json.loads((tmp_path / "reports/summary.json").read_bytes())["checks"]
    assert (entry["verdict"], entry["false_alarm_is_exact"]) == ("refuted", True)
    replayed = CliRunner().invoke(app, ["replay", "reports/too_small/case.json"])
    assert replayed.exit_code == 1
    assert f"{entry['regret']:.4g}" in replayed.output
