"""The checks of regret for `--as linear`."""

import pytest

from omdcheck.gate.regret import bound, change
from omdcheck.gate.settings import read_settings
from tests.regret import on_sets
from tests.regret.playing import no_case, player, stated_and_halved
from tests.subjects import linear

ON_A_BOX = {"feasible_set": "box(-1, 1)", "d": 2}


def test_ftrl_proximal_keeps_its_bound_and_fails_at_half_of_its_regret():
    with player(on_sets.Proximal, "linear") as play:
        given = ON_A_BOX | {"regret_bound": on_sets.PROXIMAL_BOUND, "alpha": 1.4, "rounds": 100}
        stated, halved = stated_and_halved(play, "linear", **given)
    assert (stated.verdict, halved.verdict) == ("holds", "wrong")


@pytest.mark.parametrize(
    ("learner", "formula", "rounds", "losses"),
    [(on_sets.FallsFromAHighRate, "2*d*sqrt(2*T)", 1100, "a push that starts"), (on_sets.Runaway, "5*T", 20, "")],
)
def test_a_wrong_learner_fails(learner, formula, rounds, losses):
    settings = read_settings("linear", ON_A_BOX | {"regret_bound": formula, "rounds": rounds})
    with player(learner, "linear") as play:
        finding = bound.replay(settings, play, no_case, {"parameters": {"d": 2}, "rounds": rounds})
    assert finding.verdict == "wrong"
    assert f"The losses: {losses}" in finding.message


@pytest.fixture
def few_runs(monkeypatch):
    monkeypatch.setattr(change, "FIRST_RUNS", 4)
    monkeypatch.setattr(change, "find_spec", lambda name: None)  # as without Matplotlib


def test_a_change_is_measured_on_a_bounded_set_only(few_runs):
    with player(linear.RateFallsTooFast, "linear") as slow, player(linear.Descent, "linear") as right:
        settings = read_settings("linear", {"feasible_set": "ball(1)", "rounds": 30})
        bounded = change.examine(settings, slow, right, no_case)
        unbounded = change.examine(read_settings("linear", {}), slow, right, no_case)
    assert (bounded.verdict, bounded.passed) == ("wrong", False)
    assert (unbounded.verdict, unbounded.passed) == ("undecided", False)


def changed_regret(new, old, radius=1.0, **given):
    settings = read_settings("linear", {"feasible_set": "ball(radius)", "radius": radius, "rounds": 30} | given)
    with player(new, "linear") as play, player(old, "linear") as play_oracle:
        return change.examine(settings, play, play_oracle, no_case)


@pytest.mark.parametrize("radius", [1e-3, 100.0])
def test_the_margin_of_a_change_scales_with_the_set(few_runs, radius):
    harmless = changed_regret(on_sets.SlightlySlower, linear.Descent, radius)
    assert harmless.verdict == "holds"
    assert harmless.figures["margin"] == pytest.approx(0.01 * 30 * 2 * radius * 5**0.5)
    assert changed_regret(linear.RateFallsTooFast, linear.Descent, radius).verdict == "wrong"


def test_an_old_version_gains_nothing_by_leaving_the_set(few_runs):
    assert changed_regret(linear.Descent, linear.Clips).verdict == "holds"


def test_gradients_that_are_all_equal_still_give_regret(few_runs):
    assert changed_regret(on_sets.Climbs, linear.Descent, losses=(1, 1)).verdict == "wrong"
