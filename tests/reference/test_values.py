"""Values known from closed forms, and the extremes that the references promise to survive."""

import math
import pickle
import sys
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from omdcheck import accuracy, f64, mp
from omdcheck.inputs import SMALLEST_PROBABILITY
from tests.reference.asserts import both


def assert_digits(got, expected):
    """Equal to the 11 or 12 digits that are written."""
    np.testing.assert_allclose(np.array(got, dtype=float), expected, rtol=2e-11, atol=0, equal_nan=False)


@both
def test_one_step_from_the_centre(ref):
    for psi, x0 in [(ref.NegativeEntropy(), 0.26894142137), (ref.Tsallis(0.5), 0.219951567142)]:
        assert_digits(ref.omd_step(psi, [0.5, 0.5], [2, 0], 0.5), [x0, 1 - x0])
    assert_digits(ref.omd_step(ref.LogBarrier(), [0.5, 0.5], [2, 0], 0.5)[0], (3 - math.sqrt(5)) / 2)


@both
def test_mirror_steps_in_closed_form(ref):
    x, g = [0.25, 0.25], [1, 0]
    assert_digits(ref.mirror_step(ref.NegativeEntropy(), x, g, 2), [0.25 / math.e**2, 0.25])
    assert_digits(ref.mirror_step(ref.Tsallis(0.5), x, g, 2), [1 / 16, 0.25])
    assert_digits(ref.mirror_step(ref.LogBarrier(), x, g, 2), [1 / 6, 0.25])


@both
def test_projections_under_a_cap(ref):
    y, onto = [0.7, 0.2, 0.1], ref.Simplex(cap=0.5)
    assert_digits(ref.project(ref.NegativeEntropy(), y, onto), [1 / 2, 1 / 3, 1 / 6])
    assert_digits(ref.project(ref.Euclidean(), y, onto), [0.5, 0.3, 0.2])
    assert_digits(ref.project(ref.Tsallis(0.5), y, onto), [0.5, 0.353099258722, 0.146900741278])


@both
def test_lemma_1_is_strict_under_a_floor(ref):
    psi, y, u = ref.NegativeEntropy(), [0.9, 0.1], [0.5, 0.5]
    x = ref.project(psi, y, ref.Simplex(floor=0.25))
    sides = ref.bregman(psi, u, y), ref.bregman(psi, u, x) + ref.bregman(psi, x, y)
    assert_digits(sides, [0.510825623766, 0.236172551599])


@both
def test_the_one_step_update_exists_where_the_mirror_step_does_not(ref):
    assert_digits(ref.omd_step(ref.Tsallis(0.5), [0.25, 0.75], [-4, 0], 1)[0], 0.942890982869)


@both
def test_divergence_where_the_textbook_formula_fails(ref):
    psi, x = ref.NegativeEntropy(), np.array([0.25, 0.75])
    assert ref.bregman(psi, x, x + np.array([2**-30, -(2**-30)])) == pytest.approx(2**-60 * 8 / 3, rel=1e-8, abs=0)
    assert_digits(ref.bregman(psi, [1], [1e-310]), 310 * math.log(10) - 1)


@both
def test_a_zero_coordinate_gives_the_limit(ref):
    entropy, tsallis, barrier = ref.NegativeEntropy(), ref.Tsallis(0.5), ref.LogBarrier()
    assert [psi.value([1, 0]) for psi in (entropy, tsallis, barrier)] == [0, 0, math.inf]
    assert ref.bregman(barrier, [1, 0], [0.5, 0.5]) == math.inf
    assert_digits(ref.bregman(entropy, [1, 0], [0.5, 0.5]), math.log(2))
    for psi in (entropy, tsallis, barrier):
        assert (psi.grad([0])[0], psi.hess_diag([0])[0], psi.grad_inverse([-math.inf])[0]) == (-math.inf, math.inf, 0)
        assert (ref.bregman(psi, [0.5, 0.5], [1, 0]), ref.bregman(psi, [1, 0], [1, 0])) == (math.inf, 0)
        assert list(ref.mirror_step(psi, [1, 0], [0, -5], 1)) == list(ref.omd_step(psi, [1, 0], [1, 0], 9)) == [1, 0]
        assert_digits(ref.project(psi, [1, 0, 0], ref.Simplex(floor=0.125)), [0.75, 0.125, 0.125])
        assert_digits(ref.project(psi, [1, 0, 0], ref.Simplex(cap=0.5)), [0.5, 0.25, 0.25])
        assert list(ref.project(psi, [1, 1, 0], ref.Simplex(cap=0.5))) == [0.5, 0.5, 0]
        assert_digits(ref.project(psi, [1, 0], ref.Simplex(cap=0.75)), [0.75, 0.25])


@both
def test_large_offsets_and_ties(ref):
    assert list(ref.project(ref.Euclidean(), [1e16, 0])) == [1, 0]
    assert_digits(ref.project(ref.Euclidean(), [1e15] * 3), [1 / 3] * 3)
    assert_digits(ref.omd_step(ref.Tsallis(0.5), [0.25, 0.75], [1e200, 1e200], 1), [0.25, 0.75])


@both
def test_caps_that_leave_next_to_nothing(ref):
    psi = ref.NegativeEntropy()
    assert_digits(ref.project(psi, [1, 1e-10, 1e-100], ref.Simplex(cap=0.5)), [0.5, 0.5, 0.5e-90])
    assert_digits(ref.project(psi, [1, 1, 1, 1e-100], ref.Simplex(cap=1 / 3))[3], 2.0**-54)


@both
def test_the_float_nearest_to_one_over_d_stands_for_it(ref):
    for d, onto in [(10, ref.Simplex(floor=0.1)), (3, ref.Simplex(cap=1 / 3))]:
        assert_digits(ref.project(ref.Tsallis(0.5), range(1, d + 1), onto), [1 / d] * d)


def test_mp_solves_a_set_that_is_only_within_rounding_of_a_point():
    """The float 1/3 is below a third, and the float 0.2 is above a fifth."""
    assert mp.project(mp.LogBarrier(), [1, 2, 3], mp.Simplex(floor=1 / 3)) == [1 / 3, 1 / 3, 1 - 2 * (1 / 3)]
    assert mp.project(mp.LogBarrier(), range(1, 6), mp.Simplex(cap=0.2)) == [1 - 4 * 0.2, 0.2, 0.2, 0.2, 0.2]


def test_mp_gives_the_exact_centre_where_rounding_has_emptied_the_set():
    for d, onto in [(3, mp.Simplex(cap=1 / 3)), (5, mp.Simplex(floor=0.2))]:
        assert all(abs(d * xi - 1) < 1e-49 for xi in mp.project(mp.LogBarrier(), range(1, d + 1), onto))


@both
def test_an_arm_of_the_smallest_probability_can_have_been_drawn(ref):
    learner = ref.BanditOMD(ref.NegativeEntropy(), 2, 1000, ref.Simplex(floor=SMALLEST_PROBABILITY))
    learner.update(0, 1)
    assert learner.probabilities()[0] == SMALLEST_PROBABILITY
    learner.update(0, -1)
    assert learner.probabilities()[1] == SMALLEST_PROBABILITY


@both
def test_q_near_1_is_the_entropy(ref):
    x, g = [0.25, 0.75], [3, -1]
    for call in (
        lambda psi: ref.omd_step(psi, x, g, 1),
        lambda psi: ref.bregman(psi, x, x[::-1]),
        lambda p: p.value(x),
    ):
        expected = np.array(call(ref.NegativeEntropy()), dtype=float)
        assert_digits(call(ref.Tsallis(1 - 1e-12)), expected)
        assert_digits(call(ref.Tsallis(1)), expected)


@both
@pytest.mark.parametrize(
    "make",
    [
        lambda ref: ref.Hedge(3, 1),
        lambda ref: ref.FixedShare(3, 1, 0),
        lambda ref: ref.OptimisticHedge(3, 1),
        lambda ref: ref.AnytimeHedge(3),
        lambda ref: ref.AdaHedge(3),
        lambda ref: ref.OMD(ref.NegativeEntropy(), 3, 1, ref.Simplex(cap=0.75)),
    ],
)
def test_an_arm_returns_from_a_weight_of_e_to_the_minus_1200(ref, make):
    learner = make(ref)
    for losses in [[12, 0, 0]] * 100 + [[0, 12, 12]] * 100 + [[0, 0, 0]]:
        learner.update(losses)
    assert_digits(learner.probabilities(), [1 / 3] * 3)


def test_a_long_run_of_gains_does_not_overflow():
    """A plain weight would reach e^20000."""
    learner = f64.Exp3(2, 1)
    for _ in range(20_000):
        learner.update(0, -1.0)
    assert list(learner.probabilities()) == [1, 0]
    assert learner._state()["theta"][1] == pytest.approx(-20_000, abs=2)


@both
def test_adahedge_adapts_its_rate(ref):
    learner, first = ref.AdaHedge(2), []
    for losses in ([1, 0], [1, 0], [0, 1]):
        learner.update(losses)
        first.append(learner.probabilities()[0])
    assert_digits(first, [0.2, 0.084802677035, 0.255115634981])


@both
def test_ftrl_is_not_mirror_descent_when_the_rate_changes(ref):
    psi, rates = ref.NegativeEntropy(), {1: math.log(4), 2: math.log(2), 3: 1}
    learner, x = ref.FTRL(psi, 2, rates.get), [0.5, 0.5]
    for t, losses in enumerate(([1, 0], [0, 1]), 1):
        learner.update(losses)
        x = ref.omd_step(psi, x, losses, rates[t])
    assert_digits([x[0], learner.probabilities()[0]], [1 / 3, 1 / 2])


@both
def test_tuned_rates_and_bounds(ref):
    d, T, L, log_d = 10, 1000, 3, math.log(10)
    assert_digits(ref.hedge_bound(d, T, L=L), L * math.sqrt(2 * T * log_d))
    assert_digits(ref.exp3_bound(d, T, L=L), L * math.sqrt(2 * d * T * log_d))
    assert_digits(ref.inf_bound(d, T, L=L), 2 * L * math.sqrt(2 * d * T))
    assert_digits([ref.hedge_eta(d, T), ref.exp3_eta(d, T)], [math.sqrt(2 * log_d / T), math.sqrt(2 * log_d / d / T)])
    assert_digits([ref.hedge_bound(d, T, 2), ref.exp3_bound(d, T, 2)], [log_d / 2 + T, log_d / 2 + d * T])
    assert_digits([ref.inf_eta(d, T), ref.inf_bound(d, T, 2)], [math.sqrt(2 / T), math.sqrt(d) * (1 + 2 * T)])
    assert_digits([ref.inf_eta(16, 6, L, 0.25), ref.inf_bound(16, 6, L=L, q=0.25)], [2 / 9, 96])
    assert (ref.inf_eta(d, T, L, 1), ref.inf_bound(d, T, 2, L, 1)) == (
        ref.exp3_eta(d, T, L),
        ref.exp3_bound(d, T, 2, L),
    )
    assert (ref.hedge_eta(1, T), ref.hedge_bound(1, T, 2)) == (ref.hedge_eta(2, T), T)
    assert_digits(ref.hedge_eta(2, 2), math.sqrt(math.log(2)))


@both
def test_sampling_follows_the_distribution_and_changes_nothing(ref):
    class Fixed:
        def __init__(self, u):
            self.random = lambda size=None: u

    learner = ref.BanditOMD(ref.Euclidean(), 3, 1)
    learner.update(0, 1)
    assert [learner.sample(Fixed(u)) for u in (0, 0.49, 0.51, 1 - 2**-53)] == [1, 1, 2, 2]
    assert list(learner.probabilities()) == [0, 0.5, 0.5]


def test_inputs_are_not_changed_and_results_are_not_state():
    x, g = np.array([0.25, 0.75]), np.array([1.0, 0])
    x.flags.writeable = g.flags.writeable = False
    for psi in (f64.NegativeEntropy(), f64.Tsallis(0.5), f64.LogBarrier(), f64.Euclidean()):
        learner = f64.OMD(psi, 2, 0.1)
        learner.update(g)
        results = [psi.grad(x), psi.grad_inverse(-x), f64.project(psi, x), f64.mirror_step(psi, x, 0 * g, 1)]
        for result in (*results, f64.omd_step(psi, x, g, 1), learner.probabilities()):
            result[:] = np.nan
        assert np.isfinite(learner.probabilities()).all()


def test_mp_reads_each_kind_of_number_exactly():
    square = mp.Euclidean().value
    assert square(["0.1"]) == square([Fraction(1, 10)]) != square([0.1]) == square([Fraction(0.1)])
    assert square([np.float32(0.5)]) == square([mpmath.mpf(0.5)]) == square([np.int64(1)]) / 4 == 0.125
    close = mp.bregman(mp.NegativeEntropy(), ["1." + "0" * 199 + "1"], [1])
    assert abs(close * 10**400 - 0.5) < 1e-45


@both
def test_a_parameter_may_be_a_decimal_string_and_a_rate_any_positive_float(ref):
    assert ref.Tsallis("0.5") == ref.Tsallis(0.5)
    for eta in (5e-324, sys.float_info.max):
        assert_digits(ref.mirror_step(ref.Euclidean(), [0], [-1], eta), [eta])


def test_mp_has_its_own_precision():
    with mpmath.workdps(5):
        at_50 = mp.NegativeEntropy().value([2])
        with mp.precision(100):
            at_100 = mp.NegativeEntropy().value([2])
        with mp.precision(50):
            assert mp.NegativeEntropy().value([2]) == at_50
        assert mpmath.mp.dps == 5
    with mpmath.workdps(120):
        truth = 2 * mpmath.log(2)
        assert 1e-60 < abs(truth - at_50) < 1e-50 and abs(truth - at_100) < 1e-100
        assert mp.NegativeEntropy().value([2]) == at_50


def test_a_result_of_mp_keeps_its_digits_in_a_pickle():
    with mp.precision(77):
        value = mp.NegativeEntropy().value([2])
    assert pickle.loads(pickle.dumps(value)) == value


@both
def test_a_rate_may_be_a_fraction_of_numpy_integers(ref):
    def step(eta):
        return list(ref.mirror_step(ref.NegativeEntropy(), [0.5, 0.5], [1, 0], eta))

    assert step(Fraction(np.int64(1), np.int64(4_000_000_001))) == step(Fraction(1, 4_000_000_001))


def test_both_references_export_the_same_names():
    assert set(mp.__all__) - set(f64.__all__) == {"precision"} and set(f64.__all__) < set(mp.__all__)


@pytest.mark.parametrize("wrong", [1 + 1e-11, np.nan])
def test_the_comparison_with_mp_can_fail(monkeypatch, wrong):
    project = f64.project
    monkeypatch.setattr(f64, "project", lambda *args: project(*args) * wrong)
    with pytest.raises(accuracy.Mismatch, match="coordinate 0"):
        accuracy.checked_call("project", f64.Tsallis(0.5), [0.3, 0.2])
