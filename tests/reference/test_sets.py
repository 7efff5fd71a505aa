"""Boxes and balls: known values, `f64` against `mp` and Arb at every scale, and the input that they refuse."""

import math
from dataclasses import astuple
from fractions import Fraction

import numpy as np
import pytest
from flint import arb

from omdcheck import DomainError, accuracy, f64, mp
from omdcheck.mp.balls import working_at
from tests.campaigns.sets import REGULARIZERS, compare_at_every_scale
from tests.reference.asserts import both

SETS = [f64.Box(-1, [0.5, 2, 0.25]), f64.Ball(0.7), f64.Ball(0.7, 1), f64.Simplex(0.1, 0.6)]


def close(got, expected):
    np.testing.assert_allclose(np.array(got, float), expected, rtol=1e-14, atol=0)


@pytest.mark.parametrize("psi", REGULARIZERS, ids=str)
def test_steps_and_projections_meet_the_limits_at_every_scale(psi):
    assert compare_at_every_scale(psi, 41) > 20


def test_a_step_whose_product_with_the_point_overflows():
    x = accuracy.checked_call("omd_step", f64.LogBarrier(), [1e150], [1e170], 1, f64.Box())
    assert x[0] == pytest.approx(1e-170, abs=0, rel=1e-12)


def test_a_step_that_nearly_cancels_the_gradient_of_a_tiny_coordinate():
    """1 − q is rounded, and ln x would magnify that."""
    psi, x = f64.Tsallis(0.3), [1e-200]
    accuracy.checked_call("omd_step", psi, x, 0.9999 * psi.grad(x), 1, f64.Box())


@both
def test_known_projections_and_steps(ref):
    close(ref.project(ref.Euclidean(), [3, -4], ref.Ball()), [0.6, -0.8])
    close(ref.project(ref.Euclidean(), [3e200, -4e200], ref.Ball(1e-200)), [0.6e-200, -0.8e-200])
    close(ref.project(ref.Euclidean(), [3, -4, 1], ref.Ball(3, norm=1)), [1, -2, 0])
    close(ref.project(ref.Euclidean(), [0.25, -0.5], ref.Ball(1, norm=1)), [0.25, -0.5])
    close(ref.project(ref.NegativeEntropy(), [0, 0.5, 3], ref.Box(0.25, [1, 1, 2])), [0.25, 0.5, 2])
    close(ref.omd_step(2 * ref.Euclidean(), [0, 0], [5, 7], 2, ref.Box()), [-5, -7])
    close(ref.omd_step(ref.NegativeEntropy(), [1, 1], [1, -1], 1, ref.Box(high=2)), [1 / math.e, 2])
    close(ref.omd_step(ref.LogBarrier(), [1, 1], [1, -5], 1, ref.Box(0, 3)), [0.5, 3])


@pytest.mark.parametrize(
    ("psi", "onto"), [(f64.Tsallis(0.5), f64.Box(0.2, [0.5, 2, 0.25])), *[(f64.Euclidean(), onto) for onto in SETS[:2]]]
)
def test_a_step_is_what_scipy_finds(psi, onto):
    optimize = pytest.importorskip("scipy.optimize")
    x, g = np.array([0.3, 0.4, 0.22]), np.array([1, -0.6, -2])
    if isinstance(onto, f64.Box):
        limits = {"bounds": optimize.Bounds(onto.low, onto.high)}
    else:
        limits = {"constraints": {"type": "ineq", "fun": lambda u: onto.radius**2 - u @ u}}
    found = optimize.minimize(lambda u: g @ u + f64.bregman(psi, u, x), x, method="SLSQP", tol=1e-14, **limits)
    np.testing.assert_allclose(f64.omd_step(psi, x, g, 1, onto), found.x, rtol=1e-6)


@both
def test_a_learner_starts_where_psi_is_least(ref):
    close(ref.OMD(ref.Euclidean(), 3, 1, ref.Box([-2, -1, 1], [-1, 1, 2])).point(), [-1, 0, 1])
    close(ref.OMD(ref.NegativeEntropy(), 3, 1, ref.Box([0, 0, 1], [0.25, 1, 2])).point(), [0.25, 1 / math.e, 1])
    close(ref.FTRL(ref.LogBarrier() + 4 * ref.Euclidean(), 1, math.sqrt, ref.Box()).point(), [0.5])
    close(ref.OMD(ref.Tsallis(0.5), 1, 1, ref.Box(0, 1e200)).point(), [1e200])
    close(ref.OMD(ref.LogBarrier(), 1, 1, ref.Box(), prior=[3]).point(), [3])
    close(ref.OMD(ref.Euclidean(), 2, 1, ref.Ball()).point(), [0, 0])
    close(ref.Hedge(2, 1).point(), [0.5, 0.5])


@both
def test_ftrl_is_lazy_where_mirror_descent_is_not(ref):
    eager = ref.OMD(ref.Euclidean(), 1, 1, ref.Box(-1, 1))
    lazy = ref.FTRL(ref.Euclidean(), 1, lambda t: 1, ref.Box(-1, 1))
    for g in 3, -0.5:
        eager.update([g])
        lazy.update([g])
    close([*eager.point(), *lazy.point()], [-0.5, -1])


@both
def test_a_coordinate_of_a_box_returns_from_underflow(ref):
    learner = ref.OMD(ref.NegativeEntropy(), 2, 1, ref.Box(0, 1), prior=[1, 0])
    for g in 730, 1270, -1000, -999:
        learner.update([g, g])
    np.testing.assert_allclose(np.array(learner.point(), float), [1 / math.e, 0], rtol=1e-12)


@both
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_adagrad_takes_the_same_steps_at_any_scale(ref, scale):
    learner = ref.AdaGrad(2, ref.Box(-1, 1))
    for g in 0, 3, -4:
        learner.update([g * scale, 0])
    close(learner.point(), [0.8 * math.sqrt(2) - 1, 0])


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_each_update_meets_the_limits(scale):
    box, rng = f64.Box(-scale, [scale / 2, 2 * scale, 3 * scale]), np.random.default_rng(0)
    recipes = [("AdaGrad", (3, box), 1 / scale)]
    for psi in REGULARIZERS:
        size = psi._log_slope(np.full(3, scale / 2))
        for onto in [box, f64.Ball(scale), f64.Ball(scale, 1)] if psi._is_quadratic else [box]:
            recipes += [("OMD", (psi, 3, 0.7, onto), size), ("FTRL", (psi, 3, lambda t: 1 / t, onto), size)]
    for name, args, size in recipes:
        learner = getattr(f64, name)(*args)
        for g in rng.normal(size=(3, 3)) * size:
            accuracy.checked_update((name, args, {}), learner, g)


@pytest.mark.parametrize("onto", SETS, ids=str)
def test_a_batch_gives_what_its_members_give(onto):
    psi, (x, g) = f64.Euclidean(), np.random.default_rng(0).normal(size=(2, 4, 5, 3))
    calls = [
        lambda x, g, **axis: f64.omd_step(psi, x, g, 0.3, onto, **axis),
        lambda x, g, **axis: onto.best_point(g, **axis),
    ]
    for call in calls:
        expected = [[call(*pair) for pair in zip(*rows)] for rows in zip(x, g)]
        np.testing.assert_allclose(call(x, g), expected, atol=1e-15)
        np.testing.assert_allclose(call(x.T, g.T, axis=0).T, expected, atol=1e-15)
    np.testing.assert_allclose(onto.excess(x), [[onto.excess(point) for point in row] for row in x])


@pytest.mark.parametrize("onto", SETS, ids=str)
def test_no_point_of_the_set_beats_the_best_one(onto):
    rng, exact = np.random.default_rng(0), getattr(mp, type(onto).__name__)(*astuple(onto))
    points = f64.project(f64.Euclidean(), 3 * rng.normal(size=(300, 3)), onto)
    for losses in [*rng.normal(size=(5, 3)), [0, 0, 0], [1, -1, 1]]:
        best = onto.best_point(losses)
        assert onto.contains(best, 1e-15) and best @ losses <= (points @ losses).min() + 1e-15
        np.testing.assert_allclose(np.array(exact.best_point(losses), float), best, atol=1e-15)
        assert float(exact.excess(losses)) == pytest.approx(onto.excess(losses))
        assert exact.contains(best, 1e-15) and not exact.contains(best + 3) and not onto.contains(best + 3)


@pytest.mark.parametrize("onto", [*SETS, f64.Ball(3), f64.Ball(Fraction(7, 10), 1), f64.Box()], ids=str)
def test_arb_encloses_each_step(onto):
    x, g = ["0.1", "0.2", "0.4"], [1, 0, -3]
    calls = [
        lambda: mp.omd_step(mp.Euclidean(), x, g, "0.1", onto),
        lambda: mp.project(mp.Euclidean(), x, onto),
    ]
    if isinstance(onto, f64.Box):
        calls.append(lambda: mp.omd_step(mp.Tsallis(0.5) + mp.NegativeEntropy(), x, g, "0.1", onto))
        calls.append(lambda: mp.OMD(mp.NegativeEntropy(), 3, 1, onto).point())
    for call in calls:
        truths = call()
        with working_at(100):
            balls = call()
        with working_at(200):
            for ball, truth in zip(balls, truths):
                assert ball.rad() < 1e-20 and ball.overlaps(arb(str(truth), 1e-45))


@both
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ref: ref.Box(1, 0), "empty"),
        (lambda ref: ref.Box([0, 2], 1), "empty"),
        (lambda ref: ref.Box(math.inf), "empty"),
        (lambda ref: ref.Box(high=-math.inf), "empty"),
        (lambda ref: ref.Box(math.nan), "low = nan"),
        (lambda ref: ref.Box([], []), "at least one"),
        (lambda ref: ref.Box([[0, 0]], 1), "low = "),
        (lambda ref: ref.Box([0, 0], [1, 1, 1]), "low has length 2"),
        (lambda ref: ref.project(ref.Euclidean(), [1, 2], ref.Box([0])), "low has length 1"),
        (lambda ref: ref.project([1, 2, 3] * ref.Euclidean(), [1, 2], ref.Box()), "weight has length 3"),
        (lambda ref: ref.Ball(0), "radius = 0"),
        (lambda ref: ref.Ball(-1), "radius = -1"),
        (lambda ref: ref.Ball(math.inf), "radius = inf"),
        (lambda ref: ref.Ball(1, 3), "norm = 3"),
        (lambda ref: ref.project(ref.NegativeEntropy(), [1, 2], ref.Ball()), "psi = NegativeEntropy"),
        (lambda ref: ref.OMD([1, 2] * ref.Euclidean(), 2, 1, ref.Ball()), "one number times"),
        (lambda ref: ref.project(ref.NegativeEntropy(), [1, 2], ref.Box(-2, -1)), "high = -1"),
        (lambda ref: ref.OMD(ref.LogBarrier(), 2, 1, ref.Box()), "no least point"),
        (lambda ref: ref.FTRL(ref.Tsallis(0.5), 2, math.sqrt, ref.Box(0, [1, math.inf])), "no least point"),
        (lambda ref: ref.omd_step(ref.LogBarrier(), [1], [-1], 1, ref.Box()), "unbounded box"),
        (lambda ref: ref.BanditOMD(ref.Euclidean(), 2, 1, ref.Box(0, 1)), "a bandit"),
        (lambda ref: ref.BanditFTRL(ref.Euclidean(), 2, math.sqrt, ref.Ball()), "a bandit"),
        (lambda ref: ref.OMD(ref.Euclidean(), 2, 1, ref.Box(0, 1)).probabilities(), r"Call point\(\)"),
        (lambda ref: ref.OMD(ref.Euclidean(), 2, 1, ref.Box(0, 1), prior=[0, 2]), "prior = 2"),
        (lambda ref: ref.OMD(ref.NegativeEntropy(), 2, 1, ref.Box(), prior=[-1, 2]), "prior = -1"),
        (lambda ref: ref.OMD(ref.Euclidean(), 2, 1, ref.Ball(), prior=[1, 0.01]), "at most 1"),
        (lambda ref: ref.AdaGrad(2, ref.Box(0)), "finite ends"),
        (lambda ref: ref.AdaGrad(2, ref.Ball()), "finite ends"),
        (lambda ref: ref.Box(0).best_point([1, -1]), "losses = -1"),
    ],
)
def test_bad_input_is_named(ref, call, message):
    with pytest.raises(DomainError, match=message):
        call(ref)


@both
@pytest.mark.parametrize(
    "call",
    [
        lambda ref, masked: ref.Hedge(2, 1).update(masked),
        lambda ref, masked: ref.Hedge(2, 1, prior=masked),
        lambda ref, masked: ref.Hedge(2, masked[0]),
        lambda ref, masked: ref.Exp3(2, 1).update(0, masked[0]),
        lambda ref, masked: ref.Exp3(2, 1).update(0, 1, masked[0]),
        lambda ref, masked: ref.Exp3(2, 1).update(np.ma.masked_array(0, mask=True), 1),
        lambda ref, masked: ref.project(ref.Euclidean(), masked),
        lambda ref, masked: ref.project(ref.Euclidean(), [masked, masked]),
        lambda ref, masked: ref.Euclidean().grad_inverse(masked),
        lambda ref, masked: ref.Euclidean() * masked,
        lambda ref, masked: ref.Box(masked),
    ],
)
def test_a_masked_array_is_refused(ref, call):
    with pytest.raises(DomainError, match="masked array"):
        call(ref, np.ma.masked_array([0.5, 0.5], mask=[True, False]))


@both
def test_a_learner_on_a_box_may_have_every_coordinate_at_zero(ref):
    learner = ref.OMD(ref.NegativeEntropy(), 2, 1, ref.Box(0, 1), prior=[0, 0])
    learner.update([1, -1])
    assert list(learner.point()) == [0, 0]


@both
def test_a_tolerance_must_be_a_number(ref):
    with pytest.raises(DomainError, match="tolerance = nan"):
        ref.Ball().contains([0, 0], tolerance=np.nan)
