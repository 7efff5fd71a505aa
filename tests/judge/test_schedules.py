"""exp3, exp3-ix and inf with a schedule in place of eta."""

import math

import numpy as np
import pytest

from omdcheck import f64
from omdcheck.catalog import LEARNERS
from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.loading import UsageError
from tests.judge.runs import D, diagnose, judged, record

SCHEDULE = "sqrt(log(d)/(t*d))"
OTHERS = {"exp3": {}, "inf": {"q": 0.3}, "exp3-ix": {"gamma": 0.05}}


def rate(t):
    return math.sqrt(math.log(D) / (t * D))


class Scheduled:
    """Round t plays FTRL at the rate `schedule(t)`."""

    def __init__(self, schedule, q=1, gamma=0):
        self.schedule, self.psi, self.gamma = schedule, f64.Tsallis(q), gamma
        self.t, self.totals = 1, np.zeros(D)

    def probabilities(self):
        return f64.omd_step(self.psi, np.full(D, 1 / D), self.totals, self.schedule(self.t))

    def update(self, arm, loss):
        self.totals[arm] += loss / (self.probabilities()[arm] + self.gamma)
        self.t += 1


def given(name, schedule=SCHEDULE):
    return {"d": D, "schedule": schedule, **OTHERS[name]}


@pytest.mark.parametrize("name", OTHERS)
def test_a_right_run_passes_with_the_guarantee_of_ftrl(name):
    judge = judged(name, record(Scheduled(rate, **OTHERS[name])), parameters=given(name))
    assert (judge.conformance.rows, judge.conformance.violation) == (60, None)
    assert (judge.whole_run.rows, judge.whole_run.violation, judge.per_round.rows) == (60, None, 0)


@pytest.mark.parametrize("name", OTHERS)
def test_a_rate_that_is_a_round_behind_is_named_with_the_schedule_that_it_follows(name):
    trace = record(Scheduled(lambda t: rate(max(t - 1, 1)), **OTHERS[name]))
    cause = diagnose(LEARNERS[name], given(name), ACCURACY["float64"], trace)
    assert "it uses ηₜ in round t + 1" in cause
    assert judged(name, trace, parameters=given(name, cause.split()[-1])).conformance.violation is None


@pytest.mark.parametrize("name", OTHERS)
def test_no_guarantee_is_claimed_once_the_rate_has_risen(name):
    trace = record(Scheduled(lambda t: max(1 / t, t / 100), **OTHERS[name]))
    judge = judged(name, trace, parameters=given(name, "max(1/t, t/100)"))
    assert (judge.conformance.violation, judge.whole_run.rows) == (None, 10)


def test_eta_is_dropped_from_the_call_and_refused_beside_a_schedule():
    assert LEARNERS["inf"].arguments(given("inf")) == (D, 0.3)
    scheduled = LEARNERS["inf"].for_settings(given("inf"))
    assert (scheduled.settable, scheduled.has_fixed_rate) == (["d", "q", "schedule"], False)
    with pytest.raises(UsageError, match="eta or a schedule"):
        LEARNERS["exp3"].checked({**given("exp3"), "eta": 0.1})
    with pytest.raises(UsageError, match="no parameter 'schedule'"):
        LEARNERS["exp3-gamma"].checked({"d": D, "gamma": 0.1, "schedule": SCHEDULE})
