"""What else a log says: its propensities, the order of its draws, and how its digits were shortened."""

import math
from functools import cache

import numpy as np
import pytest

from omdcheck import f64
from omdcheck.catalog.laws.interval import exactly
from omdcheck.gate.audit.draws import Draws
from tests.audit.service import audited, failures, propensities_alone, rounded, serve

EXP3 = {"columns": {}, "d": 3, "eta": 0.05}


@cache
def log():
    return list(serve(f64.Exp3(3, 0.05), 200))


def with_propensity(propensity, rows=None):
    return [row | {"propensity": propensity(row)} for row in rows or log()]


def test_a_propensity_may_have_other_digits_than_the_distribution_or_be_left_out():
    for rows in (
        with_propensity(lambda row: round(row["p"][row["arm"]], 3)),
        rounded(with_propensity(lambda row: row["p"][row["arm"]]), ".4f"),
    ):
        assert audited(rows, **EXP3)[1]["propensity"].verdict == "holds"
    sparse = with_propensity(lambda row: row["p"][row["arm"]] if row["ts"] % 2 else None)
    assert audited(sparse, **EXP3)[1]["propensity"].cases == 100
    assert "propensity" not in audited(log(), **EXP3)[1]


def test_a_propensity_that_is_not_the_drawn_arms_fails():
    found = failures(with_propensity(lambda row: max(row["p"])), **EXP3)
    assert list(found) == ["propensity"] and "the largest probability" in found["propensity"].figures["diagnosis"]
    once = with_propensity(lambda row: row["p"][row["arm"]] * (1 + 1e-6 * (row["ts"] == 90)))
    assert failures(once, **EXP3)["propensity"].figures["line"] == 91


def test_a_propensity_under_another_name_is_checked_too():
    rows = [row | {"prob": max(row["p"])} for row in log()]
    assert "propensity" in failures(rows, **EXP3 | {"columns": {"propensity": "prob"}})


def by_coins(coins, p):
    return np.cumsum(p).searchsorted(coins)


def furthest_behind(p, rounds):
    """Smooth weighted round robin, as a load balancer has it."""
    credit = np.zeros(len(p))
    for _ in range(rounds):
        credit += p
        arm = credit.argmax()
        credit[arm] -= 1
        yield arm


def bias(arms, p):
    draws = Draws(np.array(arms), len(p))
    for part in np.array_split(np.tile(p, (len(arms), 1)), 3):
        draws.feed(exactly(part))
    return draws.bias


UNEVEN = [0.6, 0.25, 0.1, 0.05]
REGULAR = {
    "turns": lambda rng: (np.arange(100) % 4, [0.25] * 4),
    "turns among many": lambda rng: (np.arange(600) % 300, [1 / 300] * 300),
    "weighted turns": lambda rng: (list(furthest_behind(UNEVEN, 500)), UNEVEN),
    "shuffled decks": lambda rng: (np.concatenate([rng.permutation(4) for _ in range(250)]), [0.25] * 4),
    "the golden ratio": lambda rng: (by_coins(np.arange(500) * 0.6180339887 % 1, UNEVEN), UNEVEN),
    "a generator seeded again": lambda rng: (by_coins(np.tile(rng.random(200), 3), UNEVEN), UNEVEN),
    "each coin used twice": lambda rng: (by_coins(rng.random(400).repeat(2), UNEVEN), UNEVEN),
}


@pytest.mark.parametrize("name", REGULAR)
def test_draws_with_the_right_counts_that_can_be_guessed_fail(name):
    rng = np.random.default_rng(0)
    arms, p = REGULAR[name](rng)
    assert isinstance(bias(arms, p).event, str)
    assert bias(rng.permutation(arms), p) is None


@pytest.mark.parametrize("p", [UNEVEN, [0.5, 0.5], [0.999, 0.001], [0.001] * 1000])
def test_no_guess_sees_the_draw_that_it_is_for(p):
    assert bias(by_coins(np.random.default_rng(0).random(1500), p), p) is None


def test_arms_that_take_turns_fail_the_sampling():
    rows = [{"arm": t % 3, "loss": 0, "p": [1 / 3] * 3} for t in range(200)]
    for written in (rows, propensities_alone(rows)):
        found = failures(written, **EXP3)
        assert list(found) == ["sampling"] and "too regular to be random" in found["sampling"].message


def of_propensities(arms, p):
    rows = [{"arm": int(arm), "loss": 0, "propensity": float(chance)} for arm, chance in zip(arms, p)]
    return failures(rows, "bandit", {}, d=3)


def test_propensities_alone_show_a_biased_sampler_whatever_the_algorithm():
    rng = np.random.default_rng(0)
    stated = np.array([0.8, 0.199, 0.001])
    for actual, arm in (([0.9, 0.1, 0], 0), ([0.79, 0.19, 0.02], 2)):
        arms = by_coins(rng.random(2000), actual)
        found = of_propensities(arms, stated[arms])
        assert list(found) == ["sampling"] and f"arm {arm} has been drawn in" in found["sampling"].message
    assert "too regular" in of_propensities(np.arange(200) % 3, [1 / 3] * 200)["sampling"].message
    assert "the propensity is 1.25" in of_propensities([0, 1], [0.5, 1.25])["distributions"].message


@pytest.mark.parametrize("decimals", [1, 17])
def test_propensities_alone_pass_where_the_distribution_leaps_about(decimals):
    rng = np.random.default_rng(0)
    p = rng.dirichlet([0.2] * 3, 3000)
    arms = (p.cumsum(axis=1) < rng.random((3000, 1))).sum(axis=1)
    assert not of_propensities(arms, p[np.arange(3000), arms].round(decimals))


@pytest.mark.usefixtures("no_diagnosis")
def test_digits_that_were_cut_off_get_a_hint_whose_option_still_shows_a_fault():
    def cut(rows):
        return [row | {"p": [math.floor(p * 10**4) / 10**4 for p in row["p"]]} for row in rows]

    assert "give --truncated." in failures(cut(log()), **EXP3)["probabilities"].message
    assert not failures(cut(log()), options={"truncated": True}, **EXP3)
    wrong = cut(row | {"p": [p * (1.01 if row["ts"] == 90 else 1) for p in row["p"]]} for row in log())
    assert failures(wrong, options={"truncated": True}, **EXP3)["probabilities"].figures["line"] == 91
    assert "--truncated" not in failures(wrong, **EXP3)["probabilities"].message
