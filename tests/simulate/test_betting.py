import numpy as np
import pytest

from omdcheck.simulate import betting
from omdcheck.simulate.adversaries import NOISES
from omdcheck.simulate.sample import RegretSample


def test_false_alarms_stay_within_their_limit_on_skewed_runs_that_are_tested_after_each():
    """One run in 20 is far better, and the mean is right on the bound."""
    rng = np.random.default_rng(0)
    alarms = 0
    for regrets in np.where(rng.random((200, 100)) < 0.05, -19.0, 1.0):
        sample = RegretSample("skewed", regrets[:8], bound=0, least=-19, most=1)
        alarms += sample.settled(iter(regrets[8:]), false_alarm=0.1).refutes(0.1)
    assert alarms <= 0.1 * 200


def test_runs_are_added_until_the_mean_is_refuted_or_under_the_bound():
    sample = RegretSample("steady", np.full(4, 2.0), bound=1, least=0, most=2)
    refuted = sample.settled(iter([2.0] * 100), 1e-3)
    assert refuted.refutes(1e-3)
    assert 10 <= len(refuted.regrets) <= 14  # No bet more than doubles, and 2¹⁰ is about 1,000.
    assert len(sample.settled(iter([0.0] * 100), 1e-3).regrets) == 8


def test_an_interval_ends_where_the_test_stops_rejecting():
    outcomes = np.random.default_rng(0).uniform(-1, 3, 100)
    low = betting.lowest_mean(outcomes, -2, 1e-3)
    assert betting.rejects(outcomes + 2, low + 2, 1e-3)
    assert not betting.rejects(outcomes + 2, low + 2.001, 1e-3)


@pytest.mark.parametrize("noise", NOISES)
def test_noise_keeps_the_means_and_the_range(noise):
    means = np.array([0, 0.2, 0.75, 1])
    losses = NOISES[noise](means, (np.arange(1000)[:, None] + 0.5) / 1000) + np.zeros((1000, 4))
    assert losses.mean(axis=0) == pytest.approx(means)
    assert 0 <= losses.min() <= losses.max() <= 1
