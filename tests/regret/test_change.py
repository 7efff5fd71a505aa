import numpy as np
import pytest

from omdcheck.gate.regret import change, match
from omdcheck.gate.settings import read_settings
from omdcheck.gate.subjects import Script
from tests.regret import learners
from tests.regret.playing import no_case


@pytest.fixture(autouse=True)
def short_games(monkeypatch):
    monkeypatch.setattr(change, "ROUNDS", 30)
    monkeypatch.setattr(change, "FIRST_RUNS", 4)
    monkeypatch.setattr(change, "find_spec", lambda name: None)  # as without Matplotlib


@pytest.fixture
def examined(playing):
    """Gives the finding, and replays it if it is a failure."""

    def examine(new, old=learners.Hedge, kind="experts", changed=None, row=0, **given):
        stored = {}
        sides = read_settings(kind, {"rounds": 30} | given), playing(new, kind), playing(old, kind, "oracle")
        finding = change.examine(*sides, stored.update, changed, row)
        if not finding.passed:
            assert change.replay(*sides, no_case, stored).verdict == finding.verdict
        return finding

    return examine


def test_a_harmless_change_passes_with_tables_and_a_plot(examined, monkeypatch):
    monkeypatch.setattr(change, "find_spec", lambda name: True)
    finding = examined(learners.Faster)
    assert (finding.verdict, finding.warning) == ("holds", "")
    assert [row[0] for table in finding.details for row in table.rows] == 2 * ["stochastic", "switching", "adaptive"]
    assert finding.pictures[0].svg.count("<path") > 4


def test_worse_regret_fails_unless_the_margin_covers_it(examined):
    finding = examined(learners.Slow)
    assert (finding.verdict, finding.passed, finding.pictures) == ("wrong", False, ())
    # Next to no learning pays the gap of 0.2 on four arms of five.
    stochastic = finding.figures["regret"]["stochastic"]
    assert stochastic["new"]["mean"] == pytest.approx(30 * 0.2 * 4 / 5, rel=1e-3)
    assert stochastic["change"]["low"] < stochastic["change"]["mean"] < stochastic["change"]["high"]
    assert examined(learners.Slow, margin=0.3).passed


def test_a_harm_on_fractional_losses_fails(examined):
    finding = examined(learners.Truncates)
    assert finding.verdict == "wrong"
    assert "fractional" in finding.message


def test_regret_is_measured_where_the_change_showed(examined):
    assert "did not show any change" in examined(learners.SlowWithManyArms).message
    assert examined(learners.SlowWithManyArms, changed=Script({"d": 10}, np.zeros((50, 10))), row=1).verdict == "wrong"


def test_a_change_that_shows_at_once_hides_no_late_harm(examined):
    assert (
        examined(learners.Restarts, changed=Script({"d": 5}, np.zeros((50, 5))), row=1, rounds=120).verdict == "wrong"
    )


def test_an_estimate_above_the_margin_never_passes(examined, monkeypatch):
    monkeypatch.setattr(match, "MOST_RUNS", 6)
    finding = examined(learners.Slow)
    assert (finding.verdict, finding.passed) == ("undecided", False)


def test_a_change_whose_runs_vary_too_much_passes_with_a_warning(examined):
    finding = examined(learners.HastyExp3, learners.AnytimeExp3, "bandit")
    assert finding.passed
    assert "vary too much" in finding.warning


def test_two_bandits_get_the_same_random_numbers(examined):
    finding = examined(learners.AnytimeExp3, learners.AnytimeExp3, "bandit", margin=0)
    assert (finding.passed, finding.warning) == (True, "")
    for regret in finding.figures["regret"].values():
        assert regret["old"]["standard_error"] > regret["change"]["standard_error"] == regret["change"]["mean"] == 0


def test_a_break_counts_only_if_it_is_the_subjects(examined):
    assert examined(learners.RaisesLate).verdict == "crashed"
    sound = examined(learners.Hedge, learners.RaisesLate)
    assert sound.passed
    assert "The oracle broke in 24 of 24 runs" in sound.message


@pytest.mark.parametrize("oracle", [learners.NeverStarts, learners.RaisesAtOnce, learners.RaisesLate])
def test_a_measurement_that_could_not_have_failed_is_undecided(examined, oracle):
    finding = examined(learners.Hedge, oracle, margin=0.9)
    assert (finding.verdict, finding.passed) == ("undecided", False)
