"""The two projection solvers on fixed cases: they agree, keep to the set, and converge as Newton's method should."""

import numpy as np
import pytest

from omdcheck import accuracy, f64, mp
from omdcheck.f64 import roots, simplex
from omdcheck.mp import projection as mp_projection

PSIS = [f64.NegativeEntropy(), f64.LogBarrier(), f64.Euclidean(), *map(f64.Tsallis, [0.01, 0.5, 1 - 1e-12])]
SETS = [f64.Simplex(), f64.Simplex(floor=0.125), f64.Simplex(cap=0.3), f64.Simplex(0.15, 0.22)]
POINTS = [[0.1, 0.4, 0.15, 0.3, 0.05], [2, 2, 0.5, 0.5, 0], [1e-100, 1e-3, 1, 1e-30, 1e-3], [0.9, 1, 1.1, 1.05, 1e3]]
each_psi = pytest.mark.parametrize("psi", PSIS, ids=repr)
each_set = pytest.mark.parametrize("onto", SETS, ids=["whole", "floor", "cap", "both"])


@each_psi
@each_set
def test_projections_agree_alone_and_in_a_batch(psi, onto):
    apart = np.array([accuracy.checked_call("project", psi, y, onto) for y in POINTS])
    assert onto.floor <= apart.min() and apart.max() <= onto.cap
    together = f64.project(psi, np.transpose(POINTS), onto, axis=0).T
    np.testing.assert_allclose(together, apart, rtol=2 * accuracy.EXPONENTIAL.relative, equal_nan=False)


@each_psi
@each_set
def test_a_step_has_all_its_digits_after_a_few_newton_steps(monkeypatch, psi, onto):
    """Bisection would need 50 steps in float64, and 270 in `mp`."""
    args = POINTS[0], [1, 0.5, -2, 0, 3], 0.1, onto
    with mp.precision(100):
        truth = mp.omd_step(accuracy.twin(psi), *args)
    monkeypatch.setattr(roots, "STEPS", 8)
    monkeypatch.setattr(simplex, "NEWTON_STEPS", 5)
    monkeypatch.setattr(mp_projection, "NEWTON_STEPS", 10)
    assert all(abs(a - b) <= a / 10**50 for a, b in zip(truth, mp.omd_step(accuracy.twin(psi), *args), strict=True))
    accuracy.checked_call("omd_step", psi, *args)


@each_psi
@each_set
def test_a_thousand_steps_keep_to_the_set_exactly_and_converge_together(monkeypatch, psi, onto):
    """The second step starts with coordinates on the floor and the cap, and moves them by a few ulps."""
    monkeypatch.setattr(roots, "STEPS", 12)
    monkeypatch.setattr(simplex, "NEWTON_STEPS", 7)
    rng = np.random.default_rng(0)
    x = f64.project(psi, 10 ** (rng.random((1000, 5)) * rng.choice([-30, -3, -1, 1], (1000, 1))), onto)
    again = f64.omd_step(psi, x, rng.random(x.shape), 1e-15, onto)
    for each in x, again:
        assert onto.floor <= each.min() and each.max() <= onto.cap
        assert abs(each.sum(1) - 1).max() <= accuracy.DIRECT.relative


@each_psi
@pytest.mark.parametrize(("floor", "cap"), [(0.01, 0.7), (0.03, 0.6), (0.05, 0.55), (0.11, 0.45), (0.12, 0.47)])
def test_a_coordinate_held_by_a_bound_equals_it(psi, floor, cap):
    assert f64.omd_step(psi, [1, 1, 1], [-99, 0, 999], 1, f64.Simplex(floor, cap))[::2].tolist() == [cap, floor]


@each_psi
def test_a_coordinate_a_few_ulps_inside_a_bound_does_not_cross_it(psi):
    inward = np.outer(np.arange(16) * 2.0**-53, [0, -1, 0, 1])
    for floor, cap in np.linspace((0.01, 0.34), (0.1, 0.39), 12):
        x = f64.project(psi, (1 + inward) * [cap, cap, 1 - 2 * cap - floor, floor], f64.Simplex(floor, cap))
        assert floor <= x.min() and x.max() <= cap


def test_a_tiny_step_lifts_no_coordinate_over_the_cap():
    g = np.random.default_rng(0).random((200, 3))
    assert f64.omd_step(f64.Tsallis(0.5), [0.34, 0.34, 1 - 2 * 0.34], g, 1e-15, f64.Simplex(0.1, 0.34)).max() <= 0.34


@pytest.mark.parametrize("axis", [0, 1])
def test_a_long_euclidean_projection_is_as_accurate_in_a_batch(axis):
    x = np.array([np.append(lead, np.full(10**4, (1 - lead) / 10**4)) for lead in (0.9, 0.3)])
    got = f64.project(f64.Euclidean(), np.moveaxis(x + 0.1, 1, axis).copy(), axis=axis)
    np.testing.assert_allclose(np.moveaxis(got, axis, 1), x, rtol=0, atol=accuracy.EUCLIDEAN)


@pytest.mark.parametrize("y", [[2.37] + [0.14] * 19, [4.57] + [0.18] * 19, [8.16] + [0.09] * 19])
def test_kinks_at_the_floor_that_throw_newtons_method_out_of_its_bracket(y):
    accuracy.checked_call("project", f64.LogBarrier(), y, f64.Simplex(floor=0.04))


def test_a_kink_at_which_newtons_method_alone_would_cycle():
    x = f64.project(f64.LogBarrier(), [0.3] + [0.1] * 99, f64.Simplex(floor=0.0099))
    np.testing.assert_allclose(
        [x.sum(), 1 / x[1] - 1 / x[0]], [1, 1 / 0.1 - 1 / 0.3], rtol=accuracy.EXPONENTIAL.relative
    )


@each_psi
def test_sets_of_one_point_and_nearly_so(psi):
    for y, onto in [
        ([3], f64.Simplex()),
        ([3, 1], f64.Simplex(floor=0.5)),
        ([3, 1], f64.Simplex(cap=0.5)),
        ([3, 1], f64.Simplex(0.5 - 1e-9, 0.5 + 1e-10)),
        ([3, 1, 2], f64.Simplex(floor=1 / 3)),
        ([3, 1, 2, 5, 4], f64.Simplex(cap=0.2)),
    ]:
        accuracy.checked_call("project", psi, y, onto)


@pytest.mark.parametrize("psi", [f64.NegativeEntropy(), f64.Tsallis(0.5), f64.LogBarrier()], ids=repr)
def test_a_leader_far_ahead_at_the_cap_costs_the_others_no_digits(psi):
    recipe = "FTRL", (psi, 3, lambda t: 1, f64.Simplex(cap=0.6)), {}
    learner = f64.FTRL(*recipe[1])
    for losses in [0, 0.1, 0.3], [-1e9, 0, 0], [0, 0.7, 0]:
        accuracy.checked_update(recipe, learner, losses)


def test_arms_far_ahead_and_far_behind_leave_the_totals_between_them_whole():
    learner = f64.FTRL(f64.NegativeEntropy(), 4, lambda t: 1, f64.Simplex(cap=0.6))
    for losses in [0, 0.1, 0.3, 0], [-1e9, 0, 0, 1e9], [0, 0.8, 0, 0]:
        learner.update(losses)
    expected = [0.6, 0.4 / (1 + np.exp(0.6)), 0.4 / (1 + np.exp(-0.6)), 0]
    np.testing.assert_allclose(learner.probabilities(), expected, rtol=accuracy.EXPONENTIAL.relative)


def test_totals_that_grow_large_together_under_a_cap_cost_no_digits():
    learner = f64.FTRL(f64.NegativeEntropy(), 3, lambda t: 1, f64.Simplex(cap=0.9), replicas=2)
    for losses in [[0, 1e16, 1e16], [0, 1, 1]], [[1e16, 0, 0], [1, 0, 0]], [0.3, 0, 0]:
        learner.update(losses)
    expected = 1 / (1 + 2 * np.exp(0.3))
    np.testing.assert_allclose(learner.probabilities()[:, 0], expected, rtol=accuracy.EXPONENTIAL.relative)
