"""Priors, late feedback and narrow number types, on fixed cases in both references."""

import math
import pickle

import numpy as np
import pytest

from omdcheck import accuracy, f64, mp
from tests.reference.asserts import assert_same_run, both, refused
from tests.reference.learners import RECIPES, each, each_quick, each_recipe, make, normalised, play

PRIOR = [0.25, 0.4, 0.35]
BANDITS = [(name, args) for name, args in RECIPES if hasattr(getattr(f64, name), "sample")]
each_bandit = each(BANDITS)


@each_recipe
def test_the_prior_is_the_first_distribution_and_the_runs_from_it_agree(name, args):
    prior = [1.0] if args == (1,) else PRIOR
    learner, exact = (make(ref, name, args, prior=prior) for ref in (f64, mp))
    assert learner.probabilities().tolist() == prior
    assert_same_run(exact.probabilities(), prior)
    assert_same_run(play(exact, np.random.default_rng(0), 4), play(learner, np.random.default_rng(0), 4))
    feedback = (1, 0.75) if hasattr(learner, "sample") else ([0.5, -1, 2][: learner.d],)
    accuracy.checked_update((name, args, {"prior": prior}), learner, *feedback)


@pytest.mark.parametrize("prior", [[1e-100, 0.25, 0.75], [0, 0.25, 0.75], [1e-100, 1e-30, 1]], ids=str)
@pytest.mark.parametrize(
    ("name", "args"), [(name, args) for name, args in RECIPES if args[0] == 3 and name != "Exp3Gamma"], ids=str
)
def test_a_prior_may_all_but_rule_out_the_best_arm(name, args, prior):
    learner, exact = (make(ref, name, args, prior=prior) for ref in (f64, mp))
    for feedback in [(2, 1.0), (2, 0.5)] if hasattr(learner, "sample") else [([0, 0.5, 1],), ([-9, 1, 0],)]:
        accuracy.checked_update((name, args, {"prior": prior}), learner, *feedback)
        exact.update(*feedback)
    assert_same_run(exact.probabilities(), learner.probabilities())


def test_an_unlikely_arm_far_ahead_leaves_the_totals_of_the_others_whole():
    learner = f64.FTRL(f64.LogBarrier(), 3, lambda t: 1, prior=[1e-100, 0.5, 0.5])
    for losses in [-1e50, 0, 0], [0, 1, 0]:
        learner.update(losses)
    assert_same_run(learner.probabilities()[1:], f64.omd_step(f64.LogBarrier(), [0.5, 0.5], [1, 0], 1))


@both
def test_the_first_step_from_a_prior_is_the_textbooks(ref):
    losses = np.array([1, 0, 0.5])
    hedge = normalised(PRIOR * np.exp(-0.5 * losses))
    for learner, expected in [
        (ref.Hedge(3, 0.5, prior=PRIOR), hedge),
        (ref.FTRL(ref.NegativeEntropy(), 3, lambda t: 1 / t, prior=PRIOR), hedge),
        (ref.FixedShare(3, 0.5, 0.25, prior=PRIOR), 0.75 * hedge + 0.25 * np.array(PRIOR)),
        (ref.ProjectedGradient(3, 0.25, prior=PRIOR), PRIOR - 0.25 * (losses - 0.5)),
        (ref.AdaHedge(3, prior=PRIOR), normalised(PRIOR * np.exp(-math.log(3) / (losses @ PRIOR) * losses))),
    ]:
        learner.update(losses)
        assert_same_run(learner.probabilities(), expected)


@both
def test_exp3_gamma_starts_at_the_weights_that_exploration_leaves(ref):
    learner = ref.Exp3Gamma(2, 0.5, prior=[0.375, 0.625])
    learner.update(0, 0.25)
    assert_same_run(learner.probabilities(), 0.25 + normalised([0.25 * math.exp(0.5), 0.75]) / 2)
    uniform = ref.Exp3Gamma(2, 1, prior=[0.5, 0.5])
    assert_same_run(play(uniform, np.random.default_rng(0), 3), [0.5, 0.5])


@both
def test_exp3_gamma_takes_a_prior_that_is_gamma_over_d_as_written(ref):
    prior = [0.11, 0.11, 0.11, 0.11, 0.56]  # as floats, 0.11 < 0.55/5
    assert_same_run(play(ref.Exp3Gamma(5, 0.55, prior=prior), np.random.default_rng(0), 3), prior)
    with refused("prior = .*", "be at least gamma/d = 0.11"):
        ref.Exp3Gamma(5, 0.55 + 1e-14, prior=prior)


@each_recipe
def test_each_replica_may_have_a_prior_of_its_own(name, args):
    priors = [[1.0], [1.0]] if args == (1,) else [PRIOR, PRIOR[::-1]]
    together = make(f64, name, args, prior=priors, replicas=2)
    apart = [make(f64, name, args, prior=prior) for prior in priors]
    for losses in np.random.default_rng(0).random((3, 2, together.d)):
        feedback = [np.array([0, 2]), losses[:, 0]] if hasattr(together, "sample") else [losses]
        together.update(*feedback)
        for learner, *own in zip(apart, *feedback):
            learner.update(*own)
    assert_same_run([learner.probabilities() for learner in apart], together.probabilities())


@both
@pytest.mark.parametrize("floor", [0, 0.125])
def test_a_prior_in_single_precision_is_normalised_within_the_set(ref, floor):
    prior = np.array([0.125, 0.3, 0.575], np.float32) * np.float32([1, 1, 1 + 2**-22])
    x = np.array(ref.OMD(ref.LogBarrier(), 3, 1, ref.Simplex(floor), prior=prior).probabilities(), float)
    assert abs(x.sum() - 1) < 1e-15 and x.min() >= floor and abs(x - prior).max() < 1e-6


def test_a_learner_keeps_no_hold_on_its_prior():
    prior = np.array(PRIOR)
    learner = f64.FixedShare(3, 1, 1, prior=prior)
    prior[:] = 0
    assert play(learner, np.random.default_rng(0), 2).tolist() == PRIOR


@both
@pytest.mark.parametrize(
    ("given", "rule", "call"),
    [
        (r"sum\(prior\) = 1.1", "be 1", lambda r: r.Hedge(2, 1, prior=[0.5, 0.6])),
        (r"sum\(prior\) = 0.999999\d*", "be 1", lambda r: r.Exp3(2, 1, prior=[0.5, 0.4999991])),
        ("prior = -0.5", r"lie in \[0, 1\]", lambda r: r.ProjectedGradient(3, 1, prior=[-0.5, 0.75, 0.75])),
        ("prior = 0.25", r"lie in \[0.3, 1\]", lambda r: r.OMD(r.Euclidean(), 3, 1, r.Simplex(0.3), prior=PRIOR)),
        (
            "prior = 0.4",
            r"lie in \[0, 0.35\]",
            lambda r: r.FTRL(r.Euclidean(), 3, abs, r.Simplex(0, 0.35), prior=PRIOR),
        ),
        ("prior = 0.25", "be at least gamma/d = 0.3", lambda r: r.Exp3Gamma(3, 0.9, prior=PRIOR)),
        ("prior has .*3.*", "have .*2.*", lambda r: r.TsallisINF(2, prior=PRIOR)),
    ],
)
def test_a_prior_outside_the_set_is_refused(ref, given, rule, call):
    with refused(given, rule):
        call(ref)


@both
@pytest.mark.parametrize(
    ("name", "args", "weight"),
    [("Exp3", (2, 0.5), -2), ("Exp3IX", (2, 0.5, 0.125), -1), ("Exp3Gamma", (2, 0.5), 1)],
    ids=["Exp3", "Exp3IX", "Exp3Gamma"],
)
def test_a_late_loss_is_divided_by_the_probability_of_its_draw(ref, name, args, weight):
    learner = make(ref, name, args)
    for rounds in 1, 2:  # on the general path, and then on the quick one
        learner.update(0, 0.5, probability=0.125)
        x = normalised([math.exp(rounds * weight), 1])
        assert_same_run(learner.probabilities(), 0.25 + x / 2 if name == "Exp3Gamma" else x)


@each_bandit
@pytest.mark.parametrize("probability", [1, 0.3, 1e-100])
def test_a_late_step_agrees(name, args, probability):
    learner = make(f64, name, args)
    for arm in 0, 1, 0:
        accuracy.checked_update((name, args, {}), learner, arm, 0.5, probability=probability)


@each_bandit
@pytest.mark.parametrize("replicas", [None, 2])
def test_giving_the_current_probability_changes_nothing(name, args, replicas):
    plain, told = make(f64, name, args, replicas=replicas), make(f64, name, args, replicas=replicas)
    rng = np.random.default_rng(0)
    for _ in range(5):
        arm, loss = plain.sample(rng), rng.random(replicas)
        probability = plain.probabilities()[arm if replicas is None else (range(replicas), arm)]
        plain.update(arm, loss)
        told.update(arm, loss, probability)
    assert_same_run(told.probabilities(), plain.probabilities())


@both
def test_the_baseline_of_a_late_loss_comes_from_the_current_distribution(ref):
    """x = ½ is over η² = 16/40, and the probability of the draw is under it. So ĝ = (½/¼ + ½, ½)."""
    learner = ref.TsallisINF(2, "rv")
    for t in range(1, 40):
        learner.update(0, 0.5 * (t >= 32))  # a loss that equals the baseline moves no arm
    learner.update(0, 1, probability=0.25)
    assert_same_run(learner.probabilities(), f64.omd_step(f64.Tsallis(0.5), [0.5, 0.5], [2, 0], 2 / 41**0.5))


@both
@each_quick
@pytest.mark.parametrize("probability", [0, -0.5, 1.5, 1e-101, math.nan, math.inf, [0.5, 0.5], "half"], ids=str)
def test_a_bad_probability_is_refused_and_changes_nothing(ref, name, args, probability):
    learner = make(ref, name, args)
    play(learner, np.random.default_rng(0), 2)
    before = pickle.dumps(learner)
    with refused("probability .*", ".*"):
        learner.update(0, 0.5, probability)
    assert pickle.dumps(learner) == before


@each_quick
@pytest.mark.parametrize("bad", [0, 1.5, math.nan])
def test_one_bad_probability_refuses_the_update_of_every_replica(name, args, bad):
    learner, arms, losses = make(f64, name, args, replicas=2), np.array([0, 1]), np.full(2, 0.5)
    learner.update(arms, losses)
    before = pickle.dumps(learner)
    with refused("probability = .*", r"lie in \(0, 1\], .*"):
        learner.update(arms, losses, np.array([0.5, bad]))
    assert pickle.dumps(learner) == before


@pytest.mark.parametrize(("name", "args"), [("Exp3", (3, 1)), ("Exp3Gamma", (3, 0.5))])
def test_a_late_loss_that_is_refused_changes_nothing(name, args):
    learner = make(f64, name, args)
    play(learner, np.random.default_rng(0), 2)
    before = pickle.dumps(learner)
    with refused(".*loss = .*", ".*"):
        learner.update(0, 1e300, probability=1e-100)
    assert pickle.dumps(learner) == before


def test_a_plain_exp3_and_the_reference_given_its_probabilities_stay_together():
    d, eta, rng = 5, 0.02, np.random.default_rng(0)
    totals, reference, free = np.zeros(d), f64.Exp3(d, eta), f64.Exp3(d, eta)
    worst = worst_if_free = 0
    for losses in rng.random((10_000, d)):
        p = normalised(np.exp(-eta * (totals - totals.min())))
        worst = max(worst, abs(reference.probabilities() / p - 1).max())
        arm = int(p.cumsum().searchsorted(rng.random()))
        totals[arm] += losses[arm] / p[arm]
        reference.update(arm, losses[arm], probability=p[arm])
        if worst_if_free < 1e-3:
            worst_if_free = abs(free.probabilities() / p - 1).max()
            free.update(arm, losses[arm])
    assert worst < 1e-9 and worst_if_free > 1e-3


@pytest.mark.parametrize("name", ["hedge_bound", "exp3_bound", "inf_bound", "hedge_eta", "exp3_eta", "inf_eta"])
def test_narrow_types_are_read_exactly_and_worked_on_in_float64(name):
    narrow = {"d": np.int8(100), "T": np.int16(1000), "L": np.float32(0.75)}
    narrow |= {"q": np.float32(0.375)} if "inf" in name else {}
    plain = {key: value.item() for key, value in narrow.items()}
    for ref in f64, mp:
        assert float(getattr(ref, name)(**narrow)) == pytest.approx(getattr(f64, name)(**plain), rel=1e-15)
