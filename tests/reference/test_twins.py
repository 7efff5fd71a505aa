"""Every learner with fixed arguments: its two references run alike, and so do its replicas."""

import copy
import pickle
from itertools import product

import numpy as np
import pytest

from omdcheck import accuracy, f64, mp
from omdcheck.f64.learner import Bandit
from tests.reference.asserts import assert_same, assert_same_run
from tests.reference.learners import each_recipe, play


@each_recipe
def test_a_run_agrees_and_then_a_step_from_its_state(name, args):
    learner, exact = getattr(f64, name)(*args), getattr(mp, name)(*map(accuracy.twin, args))
    assert_same_run(exact.probabilities(), learner.probabilities())
    for seed in range(2):
        learner, exact = pickle.loads(pickle.dumps((learner, exact)))
        assert_same_run(play(exact, np.random.default_rng(seed), 2), play(learner, np.random.default_rng(seed), 2))
    feedback = (1, 0.75) if hasattr(learner, "sample") else ([0.5, -1, 2][: learner.d],)
    accuracy.checked_update((name, args, {}), learner, *feedback)


@each_recipe
def test_replicas_run_as_they_would_alone(name, args):
    together, apart = getattr(f64, name)(*args, replicas=4), [getattr(f64, name)(*args) for _ in range(4)]
    for seed, losses in enumerate(np.random.default_rng(0).random((5, 4, together.d))):
        feedback = [losses]
        if hasattr(together, "sample"):
            feedback, rng = [together.sample(np.random.default_rng(seed)), losses[:, 0]], np.random.default_rng(seed)
            assert feedback[0].tolist() == [learner.sample(rng) for learner in apart]
        together.update(*feedback)
        for learner, *own in zip(apart, *feedback):
            learner.update(*own)
    assert_same_run([learner.probabilities() for learner in apart], together.probabilities())


@pytest.mark.parametrize("make", [f64.Exp3, f64.INF])
@pytest.mark.parametrize("replicas", [None, 3])
@pytest.mark.parametrize(
    ("d", "eta", "low"), [(1, 0.3, 0), (2, 3, 0), (5, 0.01, 0), (5, 0.3, -1), (3, 30, -1), (30, 1, 0)]
)
def test_small_and_large_steps_of_a_shortcut_are_the_general_ones(make, replicas, d, eta, low):
    learner, rng = make(d, eta, replicas=replicas), np.random.default_rng(0)
    for _ in range(8):
        general, arm, loss = copy.copy(learner), learner.sample(rng), rng.uniform(low, 1, replicas)
        learner.update(arm, loss)
        Bandit.update(general, arm, loss)
        assert_same(learner.psi, learner.probabilities(), general.probabilities())
        assert learner.probabilities().max() <= 1


@pytest.mark.parametrize(("d", "losers", "first"), [(3, [0], 2.0), (10, range(1, 10), 1.0)])
def test_inf_is_accurate_whichever_step_is_its_solvers_last(d, losers, first):
    start = f64.INF(d, 1)
    for arm in losers:
        start.update(arm, first)
    for arm, loss in product((0, 1), np.geomspace(1e-6, 100, 100)):
        learner, general = copy.copy(start), copy.copy(start)
        learner.update(arm, loss)
        Bandit.update(general, arm, loss)
        assert_same(learner.psi, learner.probabilities(), general.probabilities())


@pytest.mark.parametrize("replicas", [None, 2])
def test_exp3_goes_on_when_its_last_weight_underflows(replicas):
    learner, each = f64.Exp3(2, 1, replicas=replicas), np.ones(replicas or (), dtype=int)[()]
    learner.update(0 * each, 400.0 * each)
    learner.update(1 * each, 800.0 * each)
    assert_same_run(learner.probabilities(), np.multiply.outer(each, [0.5, 0.5]))


@pytest.mark.parametrize(
    ("name", "args", "losses"),
    [
        ("Hedge", (2, 1), [[[1e308, 0], [0, -1e308]]]),
        ("AnytimeHedge", (2,), [[[1e15, 0], [0, 0]], [[0, 1e15], [0, 0]], [[0.3, 0], [0, 0.3]]]),
        ("AdaHedge", (2,), [[[1, 1], [1, 0]], [[1e12, 1e12 + 1], [0.3, 0]], [[1e12 + 1, 1e12], [0, 0.7]]]),
        ("AdaHedge", (2,), [[[1, 0], [0, 0.3]], [[1e12, 1e12 + 0.5], [-1e12, -1e12 - 1]]]),
        ("AdaHedge", (3,), [[[0.3, 8**k, k % 2], [8**k, 0.3, k % 2]] for k in range(16)]),
    ],
    ids=["widest range", "huge totals", "ties and offsets", "offsets after a gap", "runaway arm"],
)
def test_huge_losses_cost_no_replica_its_digits(name, args, losses):
    together, apart = getattr(f64, name)(*args, replicas=2), [getattr(mp, name)(*args) for _ in range(2)]
    for rows in losses:
        together.update(rows)
        for learner, row in zip(apart, rows):
            learner.update(row)
        assert_same_run([learner.probabilities() for learner in apart], together.probabilities())


def test_the_state_of_mirror_descent_is_the_gradient_less_that_at_one():
    assert f64.ProjectedGradient(4, 1)._state()["theta"].tolist() == [-0.75] * 4


def test_one_vector_of_losses_goes_to_every_replica():
    together, alone = f64.Hedge(3, 1, replicas=2), f64.Hedge(3, 1)
    for learner in together, alone:
        learner.update([1, 0, 2])
    assert_same_run(together.probabilities(), [alone.probabilities()] * 2)


def test_a_hint_takes_the_place_of_the_last_loss():
    accuracy.checked_update(("OptimisticHedge", (2, 0.5), {}), f64.OptimisticHedge(2, 0.5), [1, 0], [-1, 2])


@pytest.mark.parametrize("ref", [f64, mp], ids=["f64", "mp"])
@pytest.mark.parametrize(("estimator", "t", "lead"), [("rv", 31, 2), ("rv", 32, 1), ("iw", 32, 2)])
def test_the_reduced_variance_estimator_takes_a_baseline_once_x_reaches_eta_squared(ref, estimator, t, lead):
    """x = ½ meets η² = 16/t in round 32. With the baseline, a loss of 1 is estimated as (1.5, 0.5), not (2, 0)."""
    learner = ref.TsallisINF(2, estimator)
    for _ in range(t - 1):
        learner.update(0, 0)
    learner.update(0, 1)
    eta = {"iw": 1, "rv": 2}[estimator] / (t + 1) ** 0.5
    assert_same_run(learner.probabilities(), f64.omd_step(f64.Tsallis(0.5), [0.5, 0.5], [lead, 0], eta))


def test_the_baseline_goes_only_to_the_arms_that_have_reached_eta_squared():
    learner = f64.TsallisINF(2, "rv")
    for arm, loss in [(0, 0)] * 28 + [(0, 1)] * 2:
        learner.update(arm, loss)
    assert learner.probabilities()[0] < 16 / 31 < learner.probabilities()[1]
    for arm in (1, 0):
        accuracy.checked_update(("TsallisINF", (2, "rv"), {}), learner, arm, 0.25)


@pytest.mark.parametrize("ref", [f64, mp], ids=["f64", "mp"])
def test_a_loss_of_zero_moves_no_arm(ref):
    learner = ref.Exp3(2, 1)
    learner.update(0, 0)
    assert list(learner.probabilities()) == [0.5, 0.5]
