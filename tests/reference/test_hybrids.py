"""Sums and multiples of regularizers, and a `Separable` with no inverse: `f64` against `mp`, and balls against both."""

import pickle
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st

from omdcheck import ConvergenceError, DomainError, Separable, accuracy, claim, domains, eq, f64, mp, strategies
from omdcheck.f64 import roots
from omdcheck.mp import inverse
from omdcheck.mp.balls import TooWide, working_at
from omdcheck.mp.context import current, formula
from tests.reference.asserts import assert_encloses, assert_same, both, refused
from tests.reference.inputs import hybrids, nearby, positive_vectors, steps

fewer = settings(max_examples=settings().max_examples // 5)
ENTROPY, HALF, BARRIER, SQUARE = f64.NegativeEntropy(), f64.Tsallis(0.5), f64.LogBarrier(), f64.Euclidean()
WEIGHTS = [1, 0.01, 3, 100]
HYBRIDS = [
    HALF + ENTROPY,
    f64.Tsallis(0.3) + 0.01 * BARRIER,
    f64.Tsallis(1 - 1e-12) + SQUARE,
    WEIGHTS * ENTROPY,
    2 * (WEIGHTS * HALF + BARRIER),
    WEIGHTS * SQUARE + SQUARE,
]
each_hybrid = pytest.mark.parametrize("psi", HYBRIDS, ids=repr)
POINTS = [[0.125, 0.25, 0.25, 0.375], [1e-100, 0, 1e-3, 1], [1e100, 2e100, 1e-30, 3], [0, 0, 0, 2]]
G = [3, -0.01, -1, 0.5]
SETS = [f64.Simplex(), f64.Simplex(floor=0.125), f64.Simplex(cap=0.3), f64.Simplex(0.2, 0.27)]


def value(m, x):
    return x * m.log(x) - 2 * m.sqrt(x)


def grad(m, x):
    return m.log(x) + 1 - 1 / m.sqrt(x)


def hess_diag(m, x):
    return 1 / x + 0.5 / x**1.5


OWN = Separable("own", value, grad, hess_diag)
"""`HALF + ENTROPY`, less a constant."""
SHIFTED = Separable("shifted", lambda m, x: x * x / 2 + x, lambda m, x: x + 1, lambda m, x: 1)


@pytest.mark.parametrize("name", [name for name in accuracy.LIMITS if name != "update"])
@fewer
@given(d=strategies.dimensions(1, 5), data=st.data())
def test_a_call_with_a_hybrid_agrees(name, d, data):
    psi = data.draw(hybrids(d))
    if name in ("mirror_step", "omd_step"):
        args = data.draw(steps(d))
    elif name == "bregman":
        args = data.draw(nearby(d) | st.tuples(positive_vectors(d), positive_vectors(d)))
    else:
        x = data.draw(positive_vectors(d))
        args = [psi.grad(x) if name == "grad_inverse" else x]
    onto = [data.draw(strategies.feasible_sets(d))] if name in ("project", "omd_step") else []
    with suppress(DomainError):  # raised only where both references find that there is no such point
        accuracy.checked_call(name, psi, *args, *onto)


@each_hybrid
def test_fixed_calls_agree_alone_and_in_a_batch(psi):
    for name in "value", "grad", "hess_diag":
        apart = [accuracy.checked_call(name, psi, x) for x in POINTS]
        assert_same(psi, getattr(psi, name)(np.transpose(POINTS), axis=0).T, apart)
    gradients = psi.grad(POINTS)
    assert_same(psi, psi.grad_inverse(gradients), [accuracy.checked_call("grad_inverse", psi, t) for t in gradients])
    apart = [accuracy.checked_call("mirror_step", psi, x, np.abs(G), 0.1) for x in POINTS]
    assert_same(psi, f64.mirror_step(psi, POINTS, np.abs(G), 0.1), apart)
    assert_same(
        psi, f64.bregman(psi, POINTS, POINTS[0]), [accuracy.checked_call("bregman", psi, x, POINTS[0]) for x in POINTS]
    )


@each_hybrid
@pytest.mark.parametrize("onto", SETS, ids=["whole", "floor", "cap", "both"])
def test_projections_agree_alone_and_in_a_batch(psi, onto):
    apart = np.array([accuracy.checked_call("omd_step", psi, x, G, 0.3, onto) for x in POINTS])
    assert onto.floor <= apart.min() and apart.max() <= onto.cap and abs(apart.sum(1) - 1).max() < 1e-14
    np.testing.assert_allclose(f64.omd_step(psi, POINTS, G, 0.3, onto), apart, rtol=1e-11, atol=1e-300)


def test_arms_of_small_weight_beside_a_heavy_one_keep_their_digits():
    psi = [1e12, 1, 1] * ENTROPY
    x = f64.omd_step(psi, [0.5, 0.25, 0.25], [1e12, 0, 1], 1)
    light = (1 - 0.5 / np.e) / (1 + np.exp([-1, 1]))  # λ is about ½, which moves the heavy arm by 1e-12 at most
    np.testing.assert_allclose(x, [0.5 / np.e, *light], rtol=1e-11)


def test_the_multiplier_is_found_between_dual_values_that_are_far_apart():
    psi = SQUARE + [2, 0.5, 3, 2] * HALF
    accuracy.checked_call("project", psi, [7e99, 9e99, 1e99, 6e99], f64.Simplex(cap=0.8))


@both
def test_a_hybrid_has_the_values_of_its_formula(ref):
    x = np.array([0.25, 4])
    psi = np.array([1, 3]) * ref.Tsallis(0.5) + ref.LogBarrier() * Fraction(1, 2) + 2 * ref.Euclidean()
    expected = {
        "value": 2 * 2 - 2 * (0.5 + 3 * 2) + x @ x,  # the constant 2 takes the mean weight
        "grad": -np.array([1, 3]) / x**0.5 - 0.5 / x + 2 * x,
        "hess_diag": np.array([0.5, 1.5]) / x**1.5 + 0.5 / x**2 + 2,
    }
    for name, values in expected.items():
        np.testing.assert_allclose(np.array(getattr(psi, name)(x), float), values, rtol=1e-15)
    np.testing.assert_allclose(np.array(psi.grad_inverse(expected["grad"]), float), x, rtol=1e-15)
    assert repr(psi).startswith(("[1, 3] * Tsallis(q=0.5) + 1/2 * Log", "[1.0, 3.0] * Tsallis(q=0.5) + 0.5 * Log"))
    assert pickle.loads(pickle.dumps(psi)) == psi


@both
def test_a_multiple_of_the_regularizer_divides_the_rate(ref):
    slower = ref.omd_step(4 * ref.Tsallis(0.3), POINTS[0], G, 1)
    assert_same(HALF, np.array(slower, float), f64.omd_step(f64.Tsallis(0.3), POINTS[0], G, 0.25))


@both
def test_a_separable_needs_no_inverse_and_joins_either_reference(ref):
    entropy = ref.NegativeEntropy()
    for own, built_in in [
        (OWN, HALF + ENTROPY),
        (OWN + entropy, HALF + 2 * ENTROPY),
        (entropy + np.array(WEIGHTS) * OWN, ENTROPY + WEIGHTS * (HALF + ENTROPY)),
        (sum([OWN, 2 * OWN]), 3 * (HALF + ENTROPY)),
    ]:
        for name, *args in ("omd_step", POINTS[0], G, 0.3), ("mirror_step", POINTS[1], G, 0.1):
            assert_same(HALF, np.array(getattr(ref, name)(own, *args), float), getattr(f64, name)(built_in, *args))
    with pytest.raises(TypeError):
        entropy + (mp if ref is f64 else f64).LogBarrier()


def test_a_claims_argument_may_weigh_a_separable():
    @claim(w=domains.vector(1, 2), x=domains.simplex())
    def weighs_the_gradient(m, w, x):
        return eq((w * SHIFTED + m.Euclidean()).grad(x), w * (x + 1) + x)

    assert weighs_the_gradient(w=[1, 2], x=[0.25, 0.75])


def test_a_learner_with_a_separable_in_a_sum_has_a_twin_and_pickles():
    psi = OWN + WEIGHTS * BARRIER
    learner, exact = pickle.loads(pickle.dumps((f64.OMD(psi, 4, 0.3), mp.OMD(accuracy.twin(psi), 4, 0.3))))
    learner.update(G)
    exact.update(G)
    assert_same(HALF, learner.probabilities(), np.array(exact.probabilities(), float))


@both
def test_a_solved_inverse_reaches_zero_where_the_slope_is_finite(ref):
    grad_inverse = accuracy.function(ref, "grad_inverse")
    assert_same(HALF, np.array(grad_inverse(SHIFTED, [1, 1.5, 1e100]), float), [0, 0.5, 1e100])
    assert_same(SQUARE, np.array(ref.project(SHIFTED, [0.75, 0.75, 0]), float), [0.5, 0.5, 0])


@both
@pytest.mark.parametrize(
    ("given", "rule", "call"),
    [
        ("weight = 0", "be positive", lambda r, psi: 0 * psi),
        ("weight = -1", "be positive", lambda r, psi: [1, -1] * psi),
        ("weight = -1", "be positive", lambda r, psi: -1 * OWN),
        ("weight = nan", "be a finite real number", lambda r, psi: np.array([1, np.nan]) * psi),
        (r"weight = \[1, 2\]", "be a finite real number", lambda r, psi: [[1, 2]] * psi),
        (r"weight = \[\]", "have at least one coordinate", lambda r, psi: [] * psi),
        ("weight has length 2", "have length 3, .*", lambda r, psi: [1, 2] * psi + [1, 2, 3] * psi),
        ("weight has length 2", "have length 3, .*", lambda r, psi: [1, 2] * ([1, 2, 3] * OWN)),
        ("weight has length 1", "have length 2, .*", lambda r, psi: ([1] * psi).value([1, 2])),
        ("weight has length 2", "have length 1, .*", lambda r, psi: r.project([1, 2] * psi, [1])),
        ("weight has length 2", "have length 3, .*", lambda r, psi: r.OMD([1, 2] * psi, 3, 1)),
        ("weight has length 2", "have length 3, .*", lambda r, psi: r.BanditFTRL(psi + [1, 2] * psi, 3, abs)),
        ("x = -1", "be nonnegative", lambda r, psi: (r.Euclidean() + 2 * psi).value([-1])),
        ("theta = 0", "be a gradient .*", lambda r, psi: (psi + r.LogBarrier()).grad_inverse([0])),
        ("theta = 0.5", "be a gradient .*", lambda r, psi: (SHIFTED + r.Euclidean()).grad_inverse([0.5])),
        (".* = .*", ".*(does not exist|no such point)", lambda r, psi: r.mirror_step(psi + psi, [1], [-1], 1)),
    ],
)
def test_bad_weights_and_points_are_refused(ref, given, rule, call):
    with refused(given, rule):
        call(ref, ref.Tsallis(0.25))


@pytest.mark.parametrize(("ref", "solver"), [(f64, roots), (mp, inverse)], ids=["f64", "mp"])
def test_the_inverse_takes_few_steps_and_raises_if_it_has_not_enough(monkeypatch, ref, solver):
    psi = ref.Tsallis(0.5) + ref.NegativeEntropy()
    x = [1e-100, 1e-5, 0.3, 7, 1e100]
    monkeypatch.setattr(solver, "STEPS", 16)
    assert_same(HALF, np.array(psi.grad_inverse(psi.grad(x)), float), x)
    monkeypatch.setattr(solver, "STEPS", 2)
    with pytest.raises(ConvergenceError, match="did not converge in 2 steps"):
        psi.grad_inverse(psi.grad(x))


@pytest.mark.parametrize("digits", [50, 600])
def test_mp_solves_for_the_inverse_to_all_its_digits(digits):
    psi, x = 2 * mp.Euclidean() + mp.LogBarrier(), Fraction(4, 5)
    with mp.precision(digits):
        (root,) = psi.grad_inverse([2 * x - 1 / x])
        assert abs(root * 5 - 4) * 10 ** (digits - 1) < 1


def test_mp_finds_a_coordinate_whose_logarithm_is_itself_huge():
    x = mp.project(mp.NegativeEntropy() + mp.Euclidean(), [1, 1e71, 1e56], mp.Simplex(cap=0.6))
    assert float(x[0].context.log(x[0])) == pytest.approx(-1e56) and float(x[2]) == pytest.approx(0.4)


@pytest.mark.parametrize("psi", [*map(accuracy.twin, HYBRIDS[:2] + HYBRIDS[3:]), OWN + mp.LogBarrier()], ids=repr)
def test_balls_enclose_the_steps_of_a_hybrid(psi):
    x = POINTS[0]
    assert_encloses(lambda: [psi.value(x), *psi.grad_inverse(psi.grad(x)), *mp.mirror_step(psi, x, G, 0.01)])
    for onto in SETS[0], SETS[3]:
        assert_encloses(lambda onto=onto: mp.omd_step(psi, x, G, Fraction(1, 30), onto))


def test_balls_enclose_the_inverse_at_every_point_of_a_wide_target_and_weight():
    with working_at(128):
        (x,) = (mp.NegativeEntropy() * arb(2, 0.01) + mp.Tsallis(0.5)).grad_inverse([arb(-3, 0.1)])
        (near_zero,) = accuracy.function(mp, "grad_inverse")(SHIFTED, [arb(1, 0.001)])
        assert near_zero.contains(0) and near_zero.contains(0.001) and near_zero < 0.01 and x.rad() < 0.03
        for weight, theta in (1.99, -3.1), (1.99, -2.9), (2.01, -3.1), (2.01, -2.9):
            assert x.contains((weight * ENTROPY + HALF).grad_inverse([theta]).item())


def test_an_enclosure_does_not_trust_the_second_derivative():
    """That gives the guess at the error, which is a thousand times too small here."""
    with working_at(128) as balls:
        root = arb(2).root(3)
        assert balls.enclose_inverse(lambda x: x**3, arb(2), (root + 1e-20).mid(), arb(1e-23)).contains(root)


@pytest.mark.parametrize("factor", [1e-3, 1e3, 1e60])
def test_a_second_derivative_that_is_far_off_gives_no_enclosure(factor):
    with working_at(128), pytest.raises((TooWide, ConvergenceError)):
        inverse.Inverse(lambda x: x**3, lambda x: factor * 3 * x**2)(arb(2))


def test_mpmath_finds_a_root_to_all_its_digits_and_refuses_to_guess():
    @formula
    def root(f, *points):
        c = current()
        return c.root(f, [c.number("point", point) for point in points])

    assert abs(root(lambda t: t * t - 2, -1, 0, 1000) ** 2 - 2) < 1e-49
    assert abs(root(lambda t: t**-0.5 - 3, 1e-12, 1e3) * 9 - 1) < 1e-49
    assert root(lambda t: t - 1, 1, 2) == 1 and abs(root(lambda t: t + t**3, -1, 2)) < 1e-300
    with pytest.raises(ConvergenceError, match="same sign"):
        root(lambda t: t, 1, 2)


@pytest.mark.parametrize("weight", [0.37, [0.37, 0.74, 0.37]], ids=str)
@pytest.mark.parametrize("onto", [f64.Simplex(), f64.Simplex(cap=0.625)], ids=["whole", "capped"])
def test_a_multiple_of_a_separable_can_take_an_arm_to_zero(weight, onto):
    """In float64, 0.37 · 0.1/0.37 is under 0.1, the least of its gradients."""
    tilted = Separable(
        "tilted",
        value=lambda m, x: x * x / 2 + x / 10,
        grad=lambda m, x: x + m.ratio(1, 10),
        hess_diag=lambda m, x: 1 + 0 * x,
        grad_inverse=lambda m, theta: theta - m.ratio(1, 10),
    )
    step = [0.5, 0.25, 0.25], [9, 0, 0.5], 1, onto
    expected = f64.omd_step(weight * SQUARE, *step)  # a linear term moves no step
    assert expected[0] == 0
    assert f64.omd_step(weight * tilted, *step) == pytest.approx(expected, rel=0, abs=1e-14)
