"""A subclass of a learner has its own methods honoured, and so has a learner whose parameters are replaced."""

import copy
import math

import numpy as np
import pytest

from omdcheck import f64, mp
from omdcheck.f64.learner import Bandit
from tests.reference.asserts import assert_same_run, both
from tests.reference.learners import each_quick, make, normalised


class Implicit:
    """An estimate of a subclass's own, which counts its calls."""

    calls = 0

    def _estimate(self, drawn, loss):
        self.calls += 1
        return self._only(drawn, loss / (self._x[drawn] + 0.5))


class Halved:
    def _step(self, g):
        super()._step(g / 2)


@pytest.mark.parametrize("probability", [None, 0.25])
@pytest.mark.parametrize("replicas", [None, 2])
@pytest.mark.parametrize(("base", "psi"), [(f64.Exp3, f64.NegativeEntropy()), (f64.INF, f64.Tsallis(0.5))])
def test_a_subclass_has_its_own_estimate_honoured(base, psi, replicas, probability):
    class Own(base):
        _estimate, calls = Implicit._estimate, 0

    class Grandchild(Own):
        pass

    class Mixed(Implicit, base):
        pass

    each = np.ones(replicas or (), dtype=int)[()]
    for learner in (kind(2, 0.1, replicas=replicas) for kind in (Own, Grandchild, Mixed)):
        x = [0.5, 0.5]
        for _ in range(3):
            learner.update(0 * each, 1.0 * each, probability and probability * each)
            x = f64.omd_step(psi, x, [1 / ((probability or x[0]) + 0.5), 0], 0.1)
        assert_same_run(learner.probabilities(), np.multiply.outer(each, x))
        assert learner.calls == 3


@each_quick
def test_a_subclass_has_its_own_step_honoured(name, args):
    learner, exact = (type("Own", (Halved, getattr(ref, name)), {})(*args) for ref in (f64, mp))
    for arm in 0, 1, 0:
        learner.update(arm, 0.5)
        halved = exact._estimate(exact.probabilities(), arm, mp.Euclidean().grad([0.5])[0])
        getattr(mp, name)._step(exact, [gi / 2 for gi in halved])
    assert_same_run(exact.probabilities(), learner.probabilities())


def updated(learner):
    for arm in 0, 1, 2, 0, 1, 2:
        learner.update(arm, [0.1, 0.9, 0.5][arm])
    return learner.probabilities()


@each_quick
def test_a_subclass_has_its_own_feasible_set_honoured(name, args):
    class Floored(getattr(f64, name)):
        def __init__(self, *args):
            super().__init__(*args)
            self.onto = f64.Simplex(floor=0.33)

    assert updated(Floored(*args)).min() >= 0.33 > updated(make(f64, name, args)).min()


def test_a_subclass_may_discount_the_state_in_update():
    class Discounted(f64.Exp3IX):
        def update(self, arm, loss):
            self._totals = self._totals / 2
            super().update(arm, loss)

    totals = np.zeros(3)
    for arm in 0, 1, 2, 0, 1, 2:
        x = normalised(np.exp(-0.3 * totals))
        totals /= 2
        totals[arm] += [0.1, 0.9, 0.5][arm] / (x[arm] + 0.2)
    assert_same_run(updated(Discounted(3, 0.3, 0.2)), normalised(np.exp(-0.3 * totals)))


def test_a_subclass_may_keep_weights_of_its_own():
    class Own(f64.Exp3Gamma):
        _weights = np.ones(3)

        def _step(self, g):
            self._weights = self._weights * np.exp(-self.eta * g)
            self._x = (1 - self.gamma) * normalised(self._weights) + self.gamma / 3

    assert_same_run(updated(Own(3, 0.5)), updated(f64.Exp3Gamma(3, 0.5)))


def test_a_subclass_in_mp_may_change_what_a_step_stores():
    class Shared(mp.Hedge):
        def _settle(self, v):
            super()._settle([vi / 2 + 0.25 for vi in v])

    learner = Shared(2, math.log(3))
    learner.update([1, 0])
    assert_same_run(learner.probabilities(), [0.375, 0.625])


@both
def test_a_new_gamma_applies_from_the_next_update(ref):
    learner, weights = ref.Exp3Gamma(2, 0.5), np.ones(2)
    x = normalised(weights)
    for gamma in 0.4, 0.3, 0.3, 0.2:
        learner.gamma = gamma
        assert_same_run(learner.probabilities(), x)
        learner.update(0, 0.5)
        weights[0] *= math.exp(gamma / 2 * 0.5 / x[0])
        x = (1 - gamma) * normalised(weights) + gamma / 2


@each_quick
def test_a_subclass_that_asks_for_the_quick_path_has_it(monkeypatch, name, args):
    learner = type("Own", (getattr(f64, name),), {}, quick=True)(*args)
    learner.update(0, 0.5)
    general = copy.copy(learner)
    Bandit.update(general, 1, 0.5, 0.25)
    monkeypatch.delattr(Bandit, "update")
    learner.update(1, 0.5, 0.25)
    assert_same_run(learner.probabilities(), general.probabilities())


@pytest.mark.parametrize("replicas", [None, 2])
def test_exp3_ix_follows_a_schedule_that_is_put_in_place_of_its_own(replicas):
    learner, each = f64.Exp3IX(2, 1, 0, replicas=replicas), np.ones(replicas or (), dtype=int)[()]
    learner.schedule = lambda t: 1 if t < 5 else 0.125
    for _ in range(4):
        learner.update(0 * each, 0.5 * each, 1.0 * each)
    assert_same_run(learner.probabilities(), np.multiply.outer(each, normalised([math.exp(-0.25), 1])))
