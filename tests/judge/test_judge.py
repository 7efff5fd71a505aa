"""The judge and the catalog, on traces of the references, with no worker."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from omdcheck import f64, mp
from omdcheck.catalog import LEARNERS
from omdcheck.catalog.laws import rates
from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.catalog.laws.interval import exactly
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.judge.judge import Judge
from omdcheck.gate.judge.sampling import drawn_as_reported
from omdcheck.loading import UsageError
from tests.judge.runs import diagnose

BANDITS = [name for name, learner in LEARNERS.items() if learner.feedback == "bandit"]


def given(name, rounds=400):
    return {"d": 4, **LEARNERS[name].tuned(4, rounds)}


def record(name, rounds=400, subject=None):
    learner, rng = LEARNERS[name], np.random.default_rng(0)
    subject = subject or getattr(f64, learner.reference)(*learner.arguments(given(name, rounds)))
    p, losses, arms = [], rng.random((rounds, 4)) ** [2, 1, 1, 1], []
    for g in losses:
        p.append(subject.probabilities())
        if learner.feedback == "bandit":
            arms.append(subject.sample(rng))
        subject.update(*((arms[-1], g[arms[-1]]) if arms else (g,)))
    return Trace(np.array(p), losses[range(rounds), arms], np.array(arms)) if arms else Trace(np.array(p), losses)


def judged(name, *parts, parameters=None, **options):
    judge = Judge(LEARNERS[name], parameters or given(name), **options)
    for part in parts:
        judge.feed(part)
    return judge


def nudged(trace, row, factor):
    p = trace.p.copy()
    p[(row, 1)[: p.ndim]] *= factor
    return replace(trace, p=p)


@pytest.mark.parametrize("name", LEARNERS)
def test_the_reference_uses_a_sliver_of_its_allowance_and_a_millionth_is_seen(name):
    trace = record(name)
    judge = judged(name, trace)
    assert (judge.conformance.rows, judge.conformance.violation) == (400, None)
    assert judge.conformance.closest < 1e-3
    assert (judge.whole_run.rows, judge.whole_run.violation, judge.per_round.violation) == (400, None, None)

    row = 20 if name == "projected-gradient" else 100  # later, that arm's probability is exactly 0
    bad = judged(name, nudged(trace, row, 1 + 1e-5 if name == "adahedge" else 1 + 1e-6)).conformance.violation
    assert (bad.row, bad.arm) == (row, 1)
    np.testing.assert_allclose(bad.exact(), trace.p[row], rtol=1e-9)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("value", [np.nan, np.inf, -1.0])
def test_what_is_no_probability_fails_in_its_own_round(name, value):
    assert judged(name, nudged(record(name, 9), 5, value), parameters=given(name, 9)).conformance.violation.row == 5


@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_that_clings_to_the_worst_arm_breaks_its_guarantee(name):
    n, bandit = 4000, name in BANDITS
    arms = (np.arange(n) % 10 == 0).astype(int)
    losses = 1.0 - arms if bandit else np.tile([1.0, 0], (n, 1))
    trace = Trace(np.tile([0.9, 0.1], (n, 1)), losses, arms if bandit else None)
    judge = judged(name, trace, parameters={"d": 2, **LEARNERS[name].tuned(2, n)})
    assert judge.whole_run.violation.arm == 1
    assert LEARNERS[name].per_round is None or judge.per_round.violation.row == 1 + bandit  # its first loss is 0


@pytest.mark.parametrize("name", LEARNERS)
def test_an_entry_names_both_references_and_its_tuning_is_near_the_least_bound(name):
    learner = LEARNERS[name]
    tuned = learner.tuned(5, 10**6)
    assert len(getattr(mp, learner.reference)(*learner.arguments({"d": 5, **tuned})).probabilities()) == 5
    bound = learner.bound(5, 10**6, **tuned)
    assert 1e3 <= bound < 2e4
    for parameter, factor in product(list(tuned)[:1], (0.2, 5)):
        assert learner.bound(5, 10**6, **tuned | {parameter: tuned[parameter] * factor}) > bound


@pytest.mark.parametrize("name", BANDITS)
def test_parts_are_judged_as_the_whole_is(name):
    trace = nudged(record(name), 250, 1.001)
    whole, parts = judged(name, trace), judged(name, trace[:1], trace[1:250], trace[250:])
    assert whole.conformance.violation.row == parts.conformance.violation.row == 250
    assert parts.whole_run.closest == pytest.approx(whole.whole_run.closest, rel=1e-9)


@pytest.mark.parametrize("name", BANDITS)
def test_a_trace_may_start_in_mid_run(name):
    trace = record(name)[100:]
    assert judged(name, trace, first_round=101).conformance.violation is None
    assert judged(name, nudged(trace, 7, 1.001), first_round=101).conformance.violation.row == 7


@pytest.mark.parametrize("name", ["exp3", "inf", "exp3-gamma", "tsallis-inf"])
@pytest.mark.parametrize("alone", [False, True])
def test_few_digits_and_propensities_alone(name, alone):
    trace = record(name)
    p = trace.p[range(400), trace.arms] if alone else trace.p
    rounded = Trace(p.round(4), trace.losses.round(4), trace.arms)
    assert judged(name, rounded).conformance.violation is not None
    stated = replace(rounded, p_error=np.full(p.shape, 5e-5), loss_error=np.full(400, 5e-5))
    assert judged(name, stated).conformance.violation is None
    assert judged(name, nudged(stated, 30, 1.05)).conformance.violation.row == 30


def test_the_sampling_test_allows_what_chance_does():
    p, draws = exactly(np.array([[0.5, 0.5, 0]])), np.array([[10_000]])
    assert drawn_as_reported(np.array([[5300, 4700, 0]]), draws, p).violation is None  # six deviations: 2e-9
    assert drawn_as_reported(np.array([[5400, 4600, 0]]), draws, p).violation is not None
    assert drawn_as_reported(np.array([[5000, 4999, 1]]), draws, p).violation.arm == 2


@pytest.mark.parametrize(
    ("name", "subject", "cause"),
    [
        ("exp3", lambda: f64.Exp3(4, 2 * given("exp3")["eta"]), "Exp3 with η doubled"),
        ("exp3", lambda: f64.Exp3(4, 1.0001 * given("exp3")["eta"]), "multiplied by 1.0001"),
        ("exp3", lambda: f64.Exp3IX(4, given("exp3")["eta"], 1e-6), "adds 1e-06 to the divisor"),
        ("exp3", lambda: f64.Exp3Gamma(4, given("exp3")["eta"]), "this is `exp3-gamma`"),
        ("inf", lambda: f64.INF(4, given("inf")["eta"], 0.7), "q = 0.7"),
        ("tsallis-inf", lambda: f64.BanditFTRL(f64.Tsallis(0.5), 4, lambda t: (t + 1) ** -0.5), "off by one round"),
        ("tsallis-inf", lambda: f64.BanditFTRL(f64.Tsallis(0.5), 4, lambda t: t**-0.6), "another schedule"),
    ],
)
def test_diagnosis(name, subject, cause):
    assert cause in diagnose(LEARNERS[name], given(name), ACCURACY["float64"], record(name, subject=subject()))


def test_no_diagnosis_for_noise_for_one_bad_round_or_for_a_right_run():
    trace = record("exp3")
    noise = trace.p * np.random.default_rng(0).uniform(0.99, 1.01, trace.p.shape)
    noise[0] = trace.p[0]
    for other in (replace(trace, p=noise / noise.sum(1, keepdims=True)), nudged(trace, 399, 1.01), trace):
        assert diagnose(LEARNERS["exp3"], given("exp3"), ACCURACY["float64"], other) is None


def test_a_schedule_is_arithmetic():
    values = rates.evaluate("2 * sqrt(log(d) / max(1, t - 1)) * t**-1", np.array([1.0, 5]), 3)
    np.testing.assert_allclose(values, [2 * np.log(3) ** 0.5, np.log(3) ** 0.5 / 5])


@pytest.mark.parametrize(
    "text",
    ["open('x', 'w')", "t.real", "x", "", "sqrt(t, t)", "t^2", "1+" * 500 + "1", "1/(t-1)", "-t", "9**9**9", "\0"],
)
def test_any_other_schedule_is_refused(text):
    with pytest.raises(UsageError, match="schedule"):
        rates.evaluate(text, np.array([1.0, 2]), 3)
