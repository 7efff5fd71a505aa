"""Every learner of `f64` against its twin in `mp`: a step at a time from the same state, and under symmetries."""

import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from omdcheck import DomainError, accuracy, f64, mp, strategies
from omdcheck.inputs import SMALLEST_PROBABILITY
from tests.reference.asserts import assert_same_run
from tests.reference.inputs import hybrids, priors
from tests.reference.learners import LEARNERS, arguments, play


def prior_for(name, d, args):
    """A strategy for a first distribution that this learner can have."""
    if name == "Exp3Gamma":
        return priors(d).map(lambda x: [(1 - args[1]) * xi + args[1] / d for xi in x])
    return priors(d, args[-1] if hasattr(args[-1], "cap") else None)


each_learner = pytest.mark.parametrize("name", LEARNERS)
fewer = settings(max_examples=settings().max_examples // 10)


class SameStep(RuleBasedStateMachine):
    """Whatever state `f64` has reached, its next step is the one that `mp` takes from there."""

    def __init__(self, name):
        super().__init__()
        self.name = name

    @initialize(d=st.sampled_from([3, 2, 4, 5, 6, 1]), data=st.data())
    def start(self, d, data):
        """Hypothesis may switch any rule off for a whole run, so each run starts with ordinary steps."""
        psi = strategies.regularizers() | hybrids(d)
        args = data.draw(arguments(self.name, d, st.floats(0.01, 3) | strategies.rates(), psi))
        prior = data.draw(st.none() | prior_for(self.name, d, args))
        self.recipe = (self.name, args, {"prior": prior})
        self.learner = getattr(f64, self.name)(*args, prior=prior)
        play(self.learner, np.random.default_rng(0), 3, partial(accuracy.checked_update, self.recipe, self.learner))

    @rule(data=st.data())
    def update(self, data):
        x = self.learner.probabilities()
        if hasattr(self.learner, "sample"):
            arm = data.draw(st.sampled_from(np.flatnonzero(x > 2 * SMALLEST_PROBABILITY).tolist()))
            low = 0 if self.name in ("Exp3Gamma", "TsallisINF") else -2
            feedback = arm, data.draw(strategies.numbers(low, 1))
        else:
            vectors = 2 if self.name == "OptimisticHedge" and data.draw(st.booleans()) else 1
            feedback = [data.draw(strategies.losses(len(x), -10, 10)) for _ in range(vectors)]
        accuracy.checked_update(self.recipe, self.learner, *feedback, digits=50)

    @precondition(lambda self: hasattr(self.learner, "sample"))
    @rule(loss=strategies.numbers(0, 1), probability=strategies.numbers(SMALLEST_PROBABILITY, 1), data=st.data())
    def update_late(self, loss, probability, data):
        """The arm may have any probability by now, even 0."""
        arm = data.draw(st.integers(0, self.learner.d - 1))
        accuracy.checked_update(self.recipe, self.learner, arm, loss, probability=probability, digits=50)

    @rule(seed=st.integers(0, 99))
    def play_on(self, seed):
        play(self.learner, np.random.default_rng(seed), rounds=15)

    @rule()
    def refuse(self):
        before = pickle.dumps(self.learner)
        with pytest.raises(DomainError):
            self.learner.update(*((0, np.nan) if hasattr(self.learner, "sample") else ([np.nan] * self.learner.d,)))
        assert pickle.dumps(self.learner) == before

    @invariant()
    def is_a_distribution(self):
        x = self.learner.probabilities()
        assert x.min() >= 0 and abs(x.sum() - 1) <= accuracy.EXPONENTIAL.relative


def moderate(name):
    """Arguments with which a few rounds do not amplify rounding, so that whole runs can be compared."""
    return strategies.dimensions(1, 5).flatmap(lambda d: arguments(name, d, st.floats(0.01, 0.3)))


@each_learner
def test_each_step_agrees_from_the_same_state(name):
    run_state_machine_as_test(lambda: SameStep(name), settings=fewer)


@each_learner
@fewer
@given(seed=st.integers(0, 99), data=st.data())
def test_short_runs_agree_from_the_start(name, seed, data):
    args = data.draw(moderate(name))
    exact = play(getattr(mp, name)(*map(accuracy.twin, args)), np.random.default_rng(seed), 10)
    assert_same_run(exact, play(getattr(f64, name)(*args), np.random.default_rng(seed), 10))


@each_learner
@fewer
@given(seed=st.integers(0, 99), data=st.data())
def test_replicas_are_independent_and_permuted_arms_permute_them(name, seed, data):
    args, rng = data.draw(moderate(name)), np.random.default_rng(seed)
    together, apart = getattr(f64, name)(*args, replicas=3), [getattr(f64, name)(*args) for _ in range(3)]
    order = rng.permutation(together.d)
    for _ in range(10):
        losses = rng.random((3, together.d))
        if hasattr(together, "sample"):
            arms = together.sample(rng)
            together.update(arms, losses[:, 0])
            for learner, arm, loss in zip(apart, arms, losses[:, 0]):
                learner.update(order.tolist().index(arm), loss)
        else:
            together.update(losses)
            for learner, loss in zip(apart, losses):
                learner.update(loss[order])
    assert_same_run([learner.probabilities() for learner in apart], together.probabilities()[:, order])


@pytest.mark.parametrize("name", [name for name in LEARNERS if not hasattr(getattr(f64, name), "sample")])
@fewer
@given(seed=st.integers(0, 99), data=st.data())
def test_shifting_each_rounds_losses_changes_nothing(name, seed, data):
    args, rng = data.draw(moderate(name)), np.random.default_rng(seed)
    plain, shifted = getattr(f64, name)(*args), getattr(f64, name)(*args)
    for _ in range(10):
        losses = rng.integers(1024, size=plain.d) / 1024  # so that the shift is exact
        plain.update(losses)
        shifted.update(losses + rng.integers(-(2**40), 2**40))
    assert_same_run(shifted.probabilities(), plain.probabilities())
