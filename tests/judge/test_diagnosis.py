"""Other kinds, samplers, and what an error goes on to do. The zoo of tests/subjects covers the wrong formulas."""

from dataclasses import replace

import numpy as np
import pytest

from omdcheck import f64
from omdcheck.catalog import LEARNERS
from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate import diagnosis
from omdcheck.gate.judge.judge import Judge
from tests.judge.runs import D, diagnose, logged, record

DOUBLE = ACCURACY["float64"]


def cause(name, parameters, trace):
    return diagnose(LEARNERS[name], {"d": D, **parameters}, DOUBLE, trace)


@pytest.mark.parametrize(
    ("name", "parameters", "subject", "named"),
    [
        ("exp3", {"eta": 0.1}, f64.INF(D, 0.1), "this is `inf` with q = 0.5"),
        ("exp3", {"eta": 0.1}, f64.TsallisINF(D), "this is `tsallis-inf`"),
        ("exp3", {"eta": 0.1}, f64.Exp3IX(D, 0.1, 0.05), "it adds 0.05 to the divisor, which makes it `exp3-ix`"),
        ("exp3", {"eta": 0.1}, f64.Exp3Gamma(D, 0.25), "this is `exp3-gamma` with gamma = 0.25"),
        ("tsallis-inf", {}, f64.INF(D, 0.2), "this is `inf` with eta = 0.2 and q = 0.5"),
        (
            "tsallis-inf",
            {},
            f64.BanditFTRL(f64.NegativeEntropy(), D, lambda t: t**-0.5),
            "this is `exp3` with the schedule 1/sqrt(t)",
        ),
        ("hedge", {"eta": 0.3}, f64.FixedShare(D, 0.3, 0.02), "this is `fixed-share` with alpha = 0.02"),
        ("anytime-hedge", {}, f64.Hedge(D, 0.4), "this is `hedge` with eta = 0.4"),
    ],
)
def test_another_kind_is_named(name, parameters, subject, named):
    assert cause(name, parameters, record(subject, rounds=30, bandit=LEARNERS[name].feedback == "bandit")) == named


def test_a_subject_that_claims_no_kind_is_given_one_only_if_all_of_its_run_fits():
    trace = record(f64.Exp3(D, 0.07), rounds=80)
    assert diagnosis.which_kind("bandit", {"d": D}, DOUBLE, trace) == "this is `exp3` with eta = 0.07"
    assert diagnosis.which_kind("bandit", {"d": D, "rate": 0.07}, DOUBLE, trace) == "this is `exp3`"
    trace.p[70] = trace.p[69]
    assert diagnosis.which_kind("bandit", {"d": D, "name": "x"}, DOUBLE, trace) is None
    assert diagnosis.which_kind("bandit", {"d": D}, DOUBLE, record(f64.Exp3Gamma(D, 1))) is None


class PreviousProbability:
    def __init__(self):
        self.totals, self.before = np.zeros(D), np.full(D, 1 / D)

    def probabilities(self):
        return np.exp(-0.05 * self.totals) / np.exp(-0.05 * self.totals).sum()

    def update(self, arm, loss):
        divisor, self.before = self.before[arm], self.probabilities()
        self.totals[arm] += loss / divisor


def test_a_law_that_propensities_leave_open_does_not_explain_every_fault():
    def from_propensities(subject):
        return cause("exp3", {"eta": 0.05}, logged(record(subject), propensities=True))

    assert from_propensities(f64.Exp3(D, 0.1)) == "it matches Exp3 with η doubled"
    assert from_propensities(PreviousProbability()) == "it divides by the previous round's probability"


def test_one_random_number_for_every_round_is_named():
    trace = record(f64.Exp3(D, 0.1))
    same_coin = (trace.p.cumsum(axis=1) < 0.6).sum(axis=1)
    assert "same random number" in diagnosis.of_draws(trace.p, same_coin).text
    assert diagnosis.of_draws(trace.p, trace.arms) is None
    assert diagnosis.of_draws(trace.p[:5], same_coin[:5]) is None


def test_a_coarse_random_number_is_named():
    rng, p = np.random.default_rng(0), np.full(1000, 1e-3)
    coarse = np.bincount(rng.integers(100, size=1000) * 10, minlength=1000)
    assert "only 100 of the 1,000 arms" in diagnosis.of_counts(p, coarse).text
    assert diagnosis.of_counts(p, rng.multinomial(1000, p)) is None


def test_a_wrong_propensity_is_named():
    trace = record(f64.Exp3Gamma(D, 0.2))
    right = trace.p[range(60), trace.arms]

    def named(propensities):
        found = diagnosis.of_propensity(trace.p, trace.arms, propensities, mixing=0.2)
        return found and found.text

    assert "the largest probability" in named(trace.p.max(axis=1))
    assert "before mixing" in named((right - 0.05) / 0.8)
    assert "importance weight" in named(1 / right)
    assert named(right) is named(right * 0.9) is None


def underflowing(mixing=0.0):
    """Hedge with weights that are only ever divided by their sum. Arm 0 falls far behind, and then should lead."""
    losses = np.repeat([[1.0, 0], [0, 1]], [80, 120], axis=0)
    weights, p = np.full(2, 0.5), []
    for g in losses:
        p.append((1 - mixing) * weights + mixing / 2)
        weights = weights * np.exp(-10 * g)
        weights /= weights.sum()
    return Trace(np.array(p), losses)


@pytest.mark.parametrize("mixing", [0, 0.1])
def test_an_arm_that_never_comes_back_is_dead(mixing):
    kind = replace(LEARNERS["hedge"], law=replace(LEARNERS["hedge"].law, mixing=lambda parameters: mixing))
    trace, judge = underflowing(mixing), Judge(kind, {"d": 2, "eta": 10})
    right = judge.feed(trace)
    found = diagnosis.what_follows(trace, judge.conformance.violation.row, DOUBLE, right)
    assert f"arm 0 is dead: its probability stays at {mixing / 2:g}, and should come back to" in found
    # While the arm deserves no more, nothing has followed.
    assert diagnosis.what_follows(trace[:81], 10, DOUBLE, right[:81]) is None


@pytest.mark.parametrize(("error", "is_named"), [(1, True), (1.5, False)])
def test_a_weight_that_is_subnormal_before_the_largest_is_named_unless_more_is_wrong(error, is_named):
    """Both totals grow together, and then arm 1 falls behind. With no rescaling, its weight alone is subnormal."""
    losses = np.repeat([[0.99, 1], [0, 1], [0, 0]], [18, 1, 1], axis=0)
    weights = np.exp(-39 * (losses.cumsum(0) - losses))
    weights[-1, 1] *= error
    trace = Trace(weights / weights.sum(1, keepdims=True), losses)
    kind, parameters = LEARNERS["hedge"], {"d": 2, "eta": 39}
    judge = Judge(kind, parameters)
    judge.feed(trace)
    found = diagnosis.of_range(kind, parameters, DOUBLE, trace, judge.conformance.violation)
    assert judge.conformance.violation.row == 19
    assert (found and found.text) == (
        "its weights are not rescaled, and that of arm 1 underflows" if is_named else None
    )


def test_a_later_nan_follows_and_an_error_that_stays_small_has_no_consequence():
    trace = record(f64.Exp3(D, 0.1))
    assert diagnosis.what_follows(trace, 5, DOUBLE) is None
    trace.p[40:, 2] = np.nan
    assert diagnosis.what_follows(trace, 5, DOUBLE) == "In round 41, the probability of arm 2 is nan."
    assert diagnosis.what_follows(trace, 40, DOUBLE) is None


@pytest.mark.parametrize(("noise", "accuracy"), [(5e-6, 1e-5), (0.05, None)])
def test_the_accuracy_that_would_allow_a_noisy_solver(noise, accuracy):
    trace = record(f64.Hedge(D, 0.1), bandit=False)
    noisy = replace(trace, p=trace.p * (1 + noise * np.random.default_rng(1).choice([-1, 1], trace.p.shape)))

    def passes(stated):
        judge = Judge(LEARNERS["hedge"], {"d": D, "eta": 0.1}, stated)
        judge.feed(noisy)
        return judge.conformance.violation is None

    assert diagnosis.looser_accuracy(DOUBLE, passes) == accuracy


def test_a_fitted_number_is_shown_with_the_digits_that_make_it_wrong():
    assert cause("exp3", {"eta": 0.1}, record(f64.Exp3(D, 0.1000001))).endswith("multiplied by 1.000001")
    assert "q = 0.5000003," in cause("inf", {"eta": 0.3, "q": 0.5}, record(f64.INF(D, 0.3, 0.5000003), rounds=20))


def test_a_padded_sum_is_not_taken_for_another_start():
    padded = record(f64.Hedge(D, 0.1), rounds=10, bandit=False)
    assert "pads the sum" in cause("hedge", {"eta": 0.1}, replace(padded, p=padded.p / (1 + 1e-6)))
    prior = record(f64.Hedge(D, 0.1, prior=[0.1, 0.2, 0.3, 0.4]), rounds=10, bandit=False)
    assert cause("hedge", {"eta": 0.1}, prior) == "it does not start from the uniform distribution"


def test_exp3_with_few_digits_is_not_taken_for_inf_near_q_1():
    trace = record(f64.Exp3(D, 0.3), rounds=40)
    assert "float32" in cause("exp3", {"eta": 0.3}, replace(trace, p=trace.p.astype(np.float32).astype(float)))


def test_an_adaptive_rate_that_stands_still_on_one_run_is_not_called_another_kind():
    assert cause("adahedge", {}, record(f64.Hedge(D, 4.4), rounds=10, bandit=False)) is None
