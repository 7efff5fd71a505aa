"""Fixed cases on each side of every switch of formula: `f64` against `mp`, and `mp` against itself at more digits."""

from fractions import Fraction

import numpy as np
import pytest

from omdcheck import ConvergenceError, DomainError, Separable, accuracy, f64, mp
from omdcheck.mp import context
from tests.reference.asserts import assert_same, both

ORDERS = [1e-6, 0.3, 0.5, 0.9, 1 - 1e-12, 1]
PSIS = [f64.NegativeEntropy(), f64.LogBarrier(), f64.Euclidean(), *map(f64.Tsallis, ORDERS)]
each_psi = pytest.mark.parametrize("psi", PSIS, ids=repr)

POINTS = [[0.2, 0.3, 0.5], [1e-100, 1], [1 - 2**-30, 2**-30, 0], [3, 1e100], [1e-100], [1 / np.e], [-0.0, 2]]
POINTS += [[10.0**k] for k in (-320, -290, 270, 280, 290)]
PAIRS = [
    *[(0.7 * np.exp(t), 0.7) for t in (2e-16, -1e-8, 0.01, 0.99, -0.99, 1.01, -1.01, 1.99, -1.99, 5, -40)],
    *[(1e100, 1e-100), (1e-100, 1e100), (3e-100, 1e-100), (1e100, 3e100), (1e-200, 1e200), (1e-20, 1e-310)],
    *[(1e200, 1e-200), (1e200, 1e-250)],
    *[(ratio * y, y) for ratio in (0.35, 2.9) for y in (1e-250, 1e-150, 1e250)],
    *[(0, 0.5), (0.5, 0), (0, 0), (2, 2)],
]


@each_psi
def test_values_and_derivatives(psi):
    for x in POINTS:
        for method in ("value", "grad", "hess_diag"):
            accuracy.checked_call(method, psi, x)
        accuracy.checked_call("grad_inverse", psi, psi.grad(x))


@each_psi
def test_divergences_from_an_ulp_to_400_decades_apart(psi):
    for x, y in PAIRS:
        accuracy.checked_call("bregman", psi, [x], [y])
    accuracy.checked_call("bregman", psi, [2, 0, 0.5, 0.7], [2, 0, 3, 0.6])


@each_psi
def test_mirror_steps(psi):
    accuracy.checked_call("mirror_step", psi, [0.5, 0.25, 0.25, 1e-100, 0], [1, 0, -1e-7, 1e3, -9], 0.7)


def test_a_mirror_step_whose_factor_alone_would_overflow():
    accuracy.checked_call("mirror_step", f64.NegativeEntropy(), [1e-200, 1e200, 0], [-800, 800, -2000], 1)


@each_psi
@pytest.mark.parametrize(("axis", "d"), [(0, 4), (1, 17), (-1, 4), (-3, 17)])
def test_a_batch_runs_along_any_axis_and_broadcasts(psi, axis, d):
    rng = np.random.default_rng(0)
    x, g, one = rng.random((2, 3, d)), rng.random((1, 3, d)), rng.random(d)
    for call in (
        lambda x, g, **axis: psi.value(x, **axis),
        lambda x, g, **axis: psi.hess_diag(x, **axis),
        lambda x, g, **axis: psi.grad_inverse(psi.grad(x, **axis), **axis),
        lambda x, g, **axis: f64.bregman(psi, x, g, **axis) + f64.bregman(psi, one, x, **axis),
        lambda x, g, **axis: f64.mirror_step(psi, x, g, 0.5, **axis),
        lambda x, g, **axis: f64.project(psi, x, **axis),
        lambda x, g, **axis: f64.omd_step(psi, x, g, 0.5, **axis),
    ):
        apart = np.array([[call(xi, gi) for xi, gi in zip(rows, g[0])] for rows in x])
        together = call(np.moveaxis(x, -1, axis), np.moveaxis(g, -1, axis), axis=axis)
        assert_same(psi, np.moveaxis(together, axis, -1) if apart.ndim == 3 else together, apart)
        assert_same(psi, call(x, g), apart)


@each_psi
def test_members_of_a_batch_on_other_scales_do_not_disturb_each_other(psi):
    x, g = [0.5, 0.3, 0.2], [[1e12, 1e12 + 1, 1e12], [-1e12, -1e12, 1 - 1e12], [-1e3, 0, -1e3], [0, 1e-3, 1e6]]
    apart = [accuracy.checked_call("omd_step", psi, x, gi, 1) for gi in g]
    assert_same(psi, f64.omd_step(psi, x, g, 1), apart)


@both
def test_a_tiny_loss_counts_at_a_huge_rate(ref):
    x = ref.omd_step(ref.NegativeEntropy(), [1, 1, 1], [0, 2**-70, 1], 2**70)
    assert_same(None, np.array(x, dtype=float), [np.e / (1 + np.e), 1 / (1 + np.e), 0])


@pytest.mark.parametrize("axis", [0, 1])
def test_a_long_sum_is_as_accurate_along_either_axis(axis):
    x = np.moveaxis(np.full((10**5, 2), 0.1), 0, axis).copy()
    np.testing.assert_allclose(f64.Euclidean().value(x, axis), [500, 500], rtol=accuracy.DIRECT.relative)


@pytest.mark.parametrize("lost", [5, 25, 38, 68, 75, 200])
def test_mp_keeps_its_digits_however_many_cancel(lost):
    small, large = Fraction(1, 2 ** (lost * 10 // 3)), 2 ** (lost * 10 // 3)
    entropy, euclidean, third = mp.NegativeEntropy(), mp.Euclidean(), Fraction(1, 3)
    calls = [
        lambda: mp.Tsallis(1 - small).value([0.25, 0.75]),
        lambda: mp.mirror_step(mp.Tsallis(1 - small), [0.25], [1], 1)[0],
        lambda: mp.mirror_step(mp.Tsallis(1 - small), [1e100], [1], 1)[0],
        lambda: mp.omd_step(mp.Tsallis(small), [0.25, 0.75], [1 + small, 1], 0.1)[0],
        lambda: mp.project(euclidean, [0.75, 0.5, Fraction(1, 8) + small, 0.125])[2],
        lambda: mp.mirror_step(euclidean, [third + small], [1], third)[0],
        lambda: mp.omd_step(entropy, [0.25, 0.75], [large + 1, large], 0.1)[0],
        lambda: mp.project(euclidean, [third + 1 - small, third])[1],
        lambda: mp.project(entropy, [1, 1, 1, small**2], mp.Simplex(cap=third - small))[3],
    ]
    for call in calls:
        with mp.precision(100 + lost):
            truth = call()
        assert truth != 0 and abs(truth - call()) <= abs(truth) / 10**50


@pytest.mark.parametrize("bits", [150, 660])
def test_mp_keeps_the_digits_of_what_a_cap_leaves_over(bits):
    """The last two coordinates share 3s, and with the log-barrier the difference of their inverses stays 1/(2s)."""
    small = Fraction(1, 2**bits)
    x = mp.project(mp.LogBarrier(), [1, 1, small / 2, 2 * small / 3], mp.Simplex(cap=(1 - 3 * small) / 2))
    assert abs(x[2] * 2**bits - 1) < 1e-49 and abs(x[3] * 2**bits - 2) < 1e-49


def test_mp_takes_only_a_sum_that_cancels_entirely_for_zero():
    assert mp.mirror_step(mp.Euclidean(), [2**4900 + 1], [2**4900], 1) == [1]  # 1,475 digits cancel
    assert mp.Tsallis(0.5).value([Fraction(1, 9), Fraction(4, 9)]) == 0
    assert mp.project(mp.Euclidean(), ["0.7", "0.5", "0.1"])[2] == 0
    assert all(mp.project(mp.Euclidean(), [Fraction(n, 7) for n in (k + 4, k + 2, k + 1, k)])[3] == 0 for k in range(7))


def test_mp_gives_up_when_it_runs_out_of_digits(monkeypatch):
    monkeypatch.setattr(context, "MOST_DIGITS", 120)
    assert mp.Euclidean().grad([Fraction(1, 3**180)])[0] > 0
    with pytest.raises(ConvergenceError, match="more than 120 guard digits"):
        mp.Euclidean().grad([Fraction(1, 3**250)])


SQUARE = Separable("square", lambda m, x: x * x / 2, lambda m, x: x, lambda m, x: 1, lambda m, theta: theta)
BARRIER = Separable("barrier", lambda m, x: -m.log(x), lambda m, x: -1 / x, lambda m, x: x**-2, lambda m, t: -1 / t)


@both
@pytest.mark.parametrize(("own", "built_in", "outside"), [(SQUARE, "Euclidean", -0.5), (BARRIER, "LogBarrier", 0.0)])
def test_a_separable_gives_what_the_same_regularizer_built_in_gives(ref, own, built_in, outside):
    x, y, g = [0.25, 0.75, 0], [0.5, 2, 0], [0.5, -1, 0]
    calls = [("value", x), ("grad", x), ("hess_diag", x), ("bregman", x, y), ("mirror_step", x, g, 0.25)]
    for name, *args in [*calls, ("omd_step", x, g, 0.25, ref.Simplex(0.125, 0.75)), ("project", y)]:
        got, expected = (accuracy.function(ref, name)(psi, *args) for psi in (own, getattr(ref, built_in)()))
        np.testing.assert_allclose(np.array(got, float), np.array(expected, float), rtol=accuracy.DIRECT.relative)
    inverse = accuracy.function(ref, "grad_inverse")
    assert list(inverse(own, accuracy.function(ref, "grad")(own, [0, 2]))) == [0, 2]
    with pytest.raises(DomainError, match=rf"^theta = {outside}, but it must be a gradient of .*(exist|point)$"):
        inverse(own, [outside])


def test_mp_finds_coordinates_at_and_near_zero_where_the_slope_is_not_zero():
    shifted = Separable("shifted", lambda m, x: x * x / 2 + x, lambda m, x: x + 1, lambda m, x: 1, lambda m, t: t - 1)
    assert all(mp.project(shifted, [Fraction(n, 7) for n in (k + 4, k + 2, k + 1, k)])[3] == 0 for k in range(7))
    assert abs(mp.project(shifted, [1, 2.0**-200])[1] * 2**201 - 1) < 1e-49


def test_mp_keeps_a_zero_where_the_inverse_of_the_slope_has_no_value():
    """At θ = −∞, the formula for the inverse is ∞ − ∞."""
    hybrid = Separable(
        "hybrid",
        lambda m, x: x * x / 2 - m.log(x),
        lambda m, x: x - 1 / x,
        lambda m, x: 1 + x**-2,
        lambda m, t: (t + m.sqrt(t * t + 4)) / 2,
    )
    assert mp.mirror_step(hybrid, [0, 1], [1, 1.5], 1) == [0, 0.5]
    assert mp.project(hybrid, [0, 2], mp.Simplex(floor=0.25)) == [0.25, 0.75]
