"""Every learner with many arms, and after many rounds. The other tests have few of both."""

import numpy as np
import pytest

from omdcheck import accuracy, f64, mp
from tests.reference.asserts import assert_same_run
from tests.reference.learners import LEARNERS, fixed_arguments, parameters, play


def recipe(name, d):
    psi, onto = (
        (f64.Euclidean(), f64.Simplex(0.5 / d)) if "eta" in parameters(name) else (f64.LogBarrier(), f64.Simplex())
    )
    return name, fixed_arguments(name, d=d, psi=psi, onto=onto, eta=0.02, gamma=0.02, alpha=0.01, estimator="rv"), {}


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
