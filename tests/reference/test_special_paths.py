"""Each path that `f64` has for speed, against its general path."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omdcheck import ConvergenceError, DomainError, accuracy, f64, strategies
from omdcheck.f64 import nearby, projection, roots, simplex
from omdcheck.f64.arrays import quietly
from omdcheck.f64.learner import WIDE, Bandit, running_sums
from tests.reference.inputs import dimensions, positive_vectors

LIMIT = 2 * accuracy.EXPONENTIAL.relative
"""Between two results that are each within the limit of the truth."""
with_shortcut = pytest.mark.parametrize("make", [f64.Exp3, f64.INF])
alone_or_not = pytest.mark.parametrize("replicas", [None, 3])


@given(psi=strategies.regularizers(), d=dimensions(), data=st.data())
def test_the_whole_simplex_needs_no_floor_or_cap(psi, d, data):
    is_flat = isinstance(psi, f64.Euclidean)
    y = np.array(data.draw(strategies.losses(d, -1, 1) if is_flat else positive_vectors(d).filter(any)))
    with quietly():
        theta = psi._dual(y)
        (x, dual), (general, _) = (
            projection.project_dual(psi, theta, f64.Simplex()),
            projection._between(psi, theta, 0, 1),
        )
        absolute = 2 * accuracy.EUCLIDEAN if is_flat else 1 / accuracy.RANGE
        np.testing.assert_allclose([x, psi._primal(dual)], [general] * 2, rtol=LIMIT, atol=absolute, equal_nan=False)
    assert x.max() <= 1


@pytest.mark.parametrize("psi", [f64.Euclidean(), f64.LogBarrier(), f64.Tsallis(0.5), f64.Tsallis(0.9)], ids=repr)
@pytest.mark.parametrize("lead", [1e-3, 0.9, 1 - 1e-6])
def test_a_leader_among_a_hundred_thousand_stays_where_it_is(psi, lead):
    """Long sums are where rounding gathers, and a lone leader is where Newton's method bends most."""
    x = np.append(lead, np.full(10**5, (1 - lead) / 10**5))
    y = x + 0.1 if isinstance(psi, f64.Euclidean) else psi.grad_inverse(psi.grad(x) - 0.1)
    absolute = accuracy.EUCLIDEAN if isinstance(psi, f64.Euclidean) else 0
    np.testing.assert_allclose(f64.project(psi, y), x, rtol=LIMIT, atol=absolute)


def test_the_solver_for_the_whole_simplex_raises_if_it_does_not_converge(monkeypatch):
    monkeypatch.setattr(simplex, "NEWTON_STEPS", 1)
    with pytest.raises(ConvergenceError):
        f64.project(f64.Tsallis(0.3), [0.1, 0.2, 0.4])


@with_shortcut
@alone_or_not
@given(
    d=strategies.dimensions(1, 30), eta=strategies.rates(1e-6, 30), low=st.sampled_from([0, -1]), seed=st.integers(0)
)
def test_a_shortcut_takes_the_general_step(make, replicas, d, eta, low, seed):
    learner, rng = make(d, eta, replicas=replicas), np.random.default_rng(seed)
    for _ in range(8):
        general, arm, loss = copy.copy(learner), learner.sample(rng), rng.uniform(low, 1, replicas)
        learner.update(arm, loss)
        Bandit.update(general, arm, loss)
        x = learner.probabilities()
        np.testing.assert_allclose(x, general.probabilities(), rtol=LIMIT, atol=1 / accuracy.RANGE, equal_nan=False)
        np.testing.assert_allclose(learner._state()["theta"], general._state()["theta"], rtol=LIMIT, atol=LIMIT)
        assert x.max() <= 1


@with_shortcut
@alone_or_not
def test_an_ordinary_round_takes_the_shortcut(monkeypatch, make, replicas):
    learner, rng = make(10, 0.02, replicas=replicas), np.random.default_rng(0)
    learner.update(learner.sample(rng), rng.random(replicas))  # the first round sets up the weights
    monkeypatch.delattr(Bandit, "update")
    for _ in range(200):
        learner.update(learner.sample(rng), rng.random(replicas))
    assert np.ptp(learner.probabilities()) > 0.01


@alone_or_not
@pytest.mark.parametrize("loss", [1.0, -1.0])
def test_weights_are_normalised_before_they_leave_float64(replicas, loss):
    learner, each = f64.Exp3(2, 0.5, replicas=replicas), np.ones(replicas or (), dtype=int)[()]
    for _ in range(2000):
        learner.update(learner.probabilities().T.argsort(0)[int(loss > 0)], loss * each)  # this keeps them level
    assert 0.1 < learner.probabilities().min() < 0.9


@with_shortcut
@alone_or_not
@pytest.mark.parametrize(("arm", "loss"), [(-1, 1.0), (3, 1.0), (1, 1.0), (0, np.nan), (0, np.inf), (0, 1e308)])
def test_a_shortcut_refuses_what_the_general_path_does(make, replicas, arm, loss):
    def last(value, others):
        return value if replicas is None else np.array([others] * (replicas - 1) + [value])

    learner = make(3, 10, replicas=replicas)
    learner.update(last(1, 0), last(1e60, 0.0))
    before = pickle.dumps(learner)
    with pytest.raises(DomainError):
        learner.update(last(arm, 0), last(loss, 0.0))
    assert pickle.dumps(learner) == before


@pytest.mark.parametrize("shape", [(5,), (5, WIDE - 1), (5, WIDE), (1, WIDE)])
def test_running_sums_do_not_depend_on_the_width(shape):
    x = np.random.default_rng(0).random(shape)
    assert np.array_equal(running_sums(x), x.cumsum(0))


@alone_or_not
@pytest.mark.parametrize(("u", "arm"), [(0, 1), (0.5 - 2**-54, 1), (0.5, 3), (1 - 2**-53, 3)])
def test_an_arm_of_no_weight_is_never_drawn(replicas, u, arm):
    class Fixed:
        def random(self, size=None):
            return u if size is None else np.full(size, u)

    learner = f64.Exp3(5, 1, replicas=replicas)
    for dead in 0, 2, 4:
        learner.update(np.full(replicas or (), dead), np.full(replicas or (), 1e4))
    assert np.all(learner.sample(Fixed()) == arm)


SUMS = [
    f64.Tsallis(0.5) + f64.NegativeEntropy(),
    f64.Tsallis(1 - 1e-9) + 1e-6 * f64.LogBarrier() + f64.Euclidean(),
    [1e-3, 1, 1, 30, 1e3] * f64.LogBarrier(),
]


@alone_or_not
@pytest.mark.parametrize("psi", SUMS, ids=str)
def test_an_ordinary_round_with_a_sum_solves_for_no_inverse(monkeypatch, psi, replicas):
    learner, rng = f64.BanditOMD(psi, 5, 0.002, replicas=replicas), np.random.default_rng(0)
    monkeypatch.setattr(roots, "STEPS", 0)
    for _ in range(30):
        learner.update(learner.sample(rng), rng.random(replicas))
    assert np.ptp(learner.probabilities()) > 1e-3


@pytest.mark.parametrize("psi", SUMS, ids=str)
@pytest.mark.parametrize("onto", [f64.Simplex(), f64.Simplex(1e-3, 0.6)], ids=["whole", "floor and cap"])
def test_newtons_method_from_the_last_point_agrees_or_steps_aside(psi, onto):
    rng, outcomes = np.random.default_rng(0), set()
    for size in np.geomspace(1e-6, 1e6, 30):
        x = f64.project(f64.NegativeEntropy(), 10 ** (rng.random(5) * rng.choice([-0.2, -30])), onto)
        with quietly():
            theta = psi._dual(x) - size * psi._log_slope(x).min() * rng.normal(size=5)
            projected = nearby.project(psi, theta, onto.floor, onto.cap, x)
            outcomes.add(projected is None)
            if projected:
                np.testing.assert_allclose(projected[0], projection.project_dual(psi, theta, onto)[0], rtol=LIMIT)
    assert outcomes == {False, True}
