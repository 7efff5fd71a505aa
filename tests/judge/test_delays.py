"""Losses that come late, in batches or never."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from omdcheck import f64
from omdcheck.catalog import LEARNERS
from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.catalog.laws.trace import NEVER, Trace
from omdcheck.gate.judge.judge import Judge
from tests.judge.runs import PARAMETERS, D, diagnose, judged, logged, parameters_of, play

FORMS = [(None, False), (None, True), (6, False), (6, True)]
"""The decimals of a log, and whether it has propensities alone."""


def cause(name, trace):
    return diagnose(LEARNERS[name], parameters_of(name), ACCURACY["float64"], trace)


def in_parts(trace, *cuts):
    return [trace[start:stop] for start, stop in pairwise([0, *cuts, len(trace)])]


@pytest.mark.parametrize("name", PARAMETERS)
@pytest.mark.parametrize("timing", ["delays", "batches", "lost"])
def test_a_right_run_passes_in_every_form_and_its_guarantee_is_not_judged(name, timing):
    trace = play(name, timing)
    for form in FORMS:
        judge = judged(name, *in_parts(logged(trace, *form), 1, 2, 7, 100))
        assert (judge.conformance.rows, judge.conformance.violation) == (200, None)
        assert (judge.whole_run.rows, judge.per_round.rows) == (0, 0)
        assert "come late" in judge.whole_run.unjudged
    assert judged(name, trace).conformance.closest < 1e-3
    assert judged(name, replace(trace, arrival=None)).conformance.violation


@pytest.mark.parametrize("name", PARAMETERS)
def test_parts_have_the_bands_of_the_whole_and_a_millionth_is_seen(name):
    trace = play(name, "lost")
    whole = judged(name).feed(trace)
    judge = judged(name)
    bands = [judge.feed(part) for part in in_parts(trace, *range(3, 200, 13))]
    np.testing.assert_allclose(np.concatenate([band.low for band in bands]), whole.low, rtol=1e-12)
    np.testing.assert_allclose(np.concatenate([band.high for band in bands]), whole.high, rtol=1e-12)

    trace.p[150, 2] *= 1 + 1e-6
    bad = judged(name, *in_parts(trace, 150)).conformance.violation
    assert (bad.row, bad.arm) == (150, 2)


def test_prompt_arrivals_are_no_delay_whatever_the_last_row_says():
    trace = play("exp3", "prompt")
    trace.arrival[-1] = NEVER
    stated, plain = judged("exp3", *in_parts(trace, 50)), judged("exp3", *in_parts(replace(trace, arrival=None), 50))
    assert (stated.conformance, stated.whole_run) == (plain.conformance, plain.whole_run)
    assert stated.whole_run.rows == 200


def test_a_late_loss_at_the_end_of_a_part_is_noticed():
    judge = judged("exp3", *in_parts(play("exp3", "rarely late", rounds=150), 100))
    assert judge.conformance.violation is None
    assert judge.whole_run.unjudged


def test_a_loss_cannot_arrive_before_its_draw_is_made():
    with pytest.raises(ValueError, match="cannot arrive"):
        judged("exp3", replace(play("exp3", "prompt", rounds=5), arrival=np.arange(5)))


@pytest.mark.parametrize("name", [name for name, kind in LEARNERS.items() if kind.law.why_not_late])
def test_a_learner_with_no_law_for_late_losses_is_not_judged(name):
    kind = LEARNERS[name]
    trace = play("exp3", "delays", rounds=20)
    if kind.feedback == "full":
        trace = replace(trace, losses=trace.p, arms=None)
    outcome = judged(name, trace, parameters={"d": D, **kind.tuned(D, 20)}).conformance
    assert (outcome.rows, outcome.violation, outcome.unjudged) == (0, None, kind.law.why_not_late)


@pytest.mark.parametrize("name", ["hedge", "anytime-hedge"])
def test_whole_loss_vectors_may_come_late_too(name):
    kind, rng = LEARNERS[name], np.random.default_rng(0)
    parameters = {"d": D, **kind.tuned(D, 50)}
    learner = getattr(f64, kind.reference)(*kind.arguments(parameters))
    losses, arrival, p = rng.random((50, D)), np.arange(50) + rng.integers(1, 9, 50), []
    for row in range(50):
        for g in losses[arrival == row]:
            learner.update(g)
        p.append(learner.probabilities())
    trace = Trace(np.array(p), losses, arrival=arrival)
    outcome = judged(name, *in_parts(trace, 20), parameters=parameters).conformance
    assert (outcome.rows, outcome.violation) == (50, None)
    assert judged(name, replace(trace, arrival=arrival + 1), parameters=parameters).conformance.violation


def test_rows_taken_on_trust_supply_the_losses_that_are_on_their_way():
    trace = play("exp3", "delays")[50:]  # Losses from before it arrive in its first ten rows.

    def violation(trusted):
        judge = Judge(LEARNERS["exp3"], parameters_of("exp3"), first_round=2)
        judge.trust(trace[:trusted])
        judge.feed(trace[trusted:])
        return judge.conformance.violation

    assert violation(trusted=1)
    assert violation(trusted=11) is None
    trace.p[40, 0] *= 1 + 1e-6
    assert violation(trusted=11).row == 40

    wrong = play("exp3", "delays", divides_late=True)[50:]
    assert "at arrival" in diagnose(LEARNERS["exp3"], parameters_of("exp3"), ACCURACY["float64"], wrong, 2, trusted=11)


def test_a_schedule_may_count_draws_and_the_other_count_is_named():
    trace = play("tsallis-inf", "delays", counts_draws=True)
    assert judged("tsallis-inf", *in_parts(replace(trace, counts_draws=True), 9)).conformance.violation is None
    assert cause("tsallis-inf", trace).startswith("the t of its schedule counts the draws")


@pytest.mark.parametrize("name", PARAMETERS)
@pytest.mark.parametrize("timing", ["delays", "batches"])
def test_dividing_late_is_named(name, timing):
    trace = play(name, timing, rounds=60, divides_late=True)
    for form in FORMS if name == "exp3" else FORMS[::3]:
        assert cause(name, logged(trace, *form)).startswith("it divides by the probability at arrival")


@pytest.mark.parametrize("form", FORMS)
def test_dividing_late_is_named_without_the_order_and_from_one_late_loss(form):
    unordered = replace(play("exp3", "delays", rounds=40, divides_late=True), order=None)
    for trace in (unordered, play("exp3", "rarely late", divides_late=True)):
        assert "probability at arrival" in cause("exp3", logged(trace, *form))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("timing", ["delays", "batches"])
@pytest.mark.parametrize(("times", "fault"), [(0, "it drops a late loss"), (2, "it counts a late loss twice")])
def test_one_miscounted_loss_is_named(form, timing, times, fault):
    trace = play("exp3", timing, times=lambda row: times if row == 130 else 1)
    assert cause("exp3", logged(trace, *form)) == f"{fault}: that of the draw in round 131"


@pytest.mark.parametrize(("times", "fault"), [(0, "it drops the losses that come late"), (2, "each late loss twice")])
def test_miscounting_every_late_loss_is_named(times, fault):
    assert fault in cause("exp3", play("exp3", "rarely late", times=lambda row: times if row % 100 == 99 else 1))


def test_other_faults_of_a_delayed_run_keep_their_own_names():
    assert cause("exp3", play("exp3", "delays", times=lambda row: 1.5)) == "it matches Exp3 with η multiplied by 1.5"
    assert "at once" in cause("exp3", replace(play("exp3", "prompt"), arrival=np.arange(200) + 3))
    assert cause("exp3", play("exp3", "delays", times=lambda row: 1.3 if row == 130 else 1)) is None


def test_a_window_in_mid_run_keeps_the_clock_of_a_schedule():
    trace = play("tsallis-inf", "lost", times=lambda row: 0 if row == 151 else 1)
    assert cause("tsallis-inf", trace) == "it drops a late loss: that of the draw in round 152"


@pytest.mark.parametrize(("excess", "passes"), [(0.9, True), (3, False)])
def test_each_loss_of_a_batch_may_use_the_solvers_allowance(excess, passes):
    """This learner's state is its last distribution, and each of its 40 updates in a row errs the same way."""
    rng, x, p = np.random.default_rng(0), np.full(D, 1 / D), []
    arms, losses = rng.integers(D, size=120), rng.random(120)
    for batch in np.arange(120).reshape(3, 40):
        p += [x] * 40
        for row in batch:
            x = x * np.exp(-0.03 * (np.arange(D) == arms[row]) * losses[row] / p[row])
            x = x / x.sum() * (1 + excess * 1e-8 * np.array([1, -1, 1, -1]))
    trace = Trace(np.array(p), losses, arms, arrival=(np.arange(120) // 40 + 1) * 40)
    assert (judged("exp3", trace).conformance.violation is None) == passes
