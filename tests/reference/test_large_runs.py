"""Every learner with many arms, and after many rounds. The other tests have few of both."""

import numpy as np
import pytest

from omdcheck import accuracy, f64, mp
from tests.reference.test_learners import LEARNERS, assert_same_run, falling, play


def recipe(name, d):
    by_name = {
        ("OMD", "BanditOMD"): (f64.Euclidean(), d, 0.02, f64.Simplex(floor=0.5 / d)),
        ("FTRL", "BanditFTRL"): (f64.LogBarrier(), d, falling),
        ("AnytimeHedge", "AdaHedge"): (d,),
        ("TsallisINF",): (d, "rv"),
        ("FixedShare", "Exp3IX"): (d, 0.02, 0.01),
    }
    return name, next((args for names, args in by_name.items() if name in names), (d, 0.02)), {}


def run_side_by_side(name, d, rounds):
    """A learner of `f64`, once `mp` and two replicas have kept up with it on a run from the start.

    A bandit run would amplify rounding, so the others divide by the first learner's probabilities.
    """
    args, rng = recipe(name, d)[1], np.random.default_rng(0)
    learner, replicas = getattr(f64, name)(*args), getattr(f64, name)(*args, replicas=2)
    exact = getattr(mp, name)(*map(accuracy.twin, args))
    for t, losses in enumerate(rng.random((rounds, d))):
        if hasattr(learner, "sample"):
            arm = learner.sample(rng)
            probability = learner.probabilities()[arm]
            learner.update(arm, losses[arm])
            replicas.update(np.full(2, arm), np.full(2, losses[arm]), np.full(2, probability))
            exact.update(arm, losses[arm], probability)
        else:
            for each in learner, replicas, exact:
                each.update(losses)
        if t % 10 == 0 or t == rounds - 1:
            assert_same_run([exact.probabilities(), *replicas.probabilities()], [learner.probabilities()] * 3)
    return learner


@pytest.mark.parametrize("name", LEARNERS)
def test_a_run_with_many_arms_agrees(name):
    with mp.precision(16):
        learner = run_side_by_side(name, d=130, rounds=3)
    if hasattr(learner, "sample"):
        coins = np.random.default_rng(1).random(200)
        rng = np.random.default_rng(1)
        assert [learner.sample(rng) for _ in coins] == learner.probabilities().cumsum().searchsorted(coins).tolist()


@pytest.mark.parametrize("name", LEARNERS)
def test_a_run_of_many_rounds_agrees(name):
    with mp.precision(16):
        learner = run_side_by_side(name, d=2, rounds=220)
    rng = np.random.default_rng(1)
    play(learner, rng, 800)
    play(learner, rng, 2, lambda *feedback: accuracy.checked_update(recipe(name, 2), learner, *feedback))
