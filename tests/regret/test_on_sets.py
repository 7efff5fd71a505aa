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


def test_a_change_is_measured_on_a_bounded_set_only(monkeypatch):
    monkeypatch.setattr(change, "FIRST_RUNS", 4)
    monkeypatch.setattr(change, "find_spec", lambda name: None)  # as without Matplotlib
    with player(linear.RateFallsTooFast, "linear") as slow, player(linear.Descent, "linear") as right:
        settings = read_settings("linear", {"feasible_set": "ball(1)", "rounds": 30})
        bounded = change.examine(settings, slow, right, no_case)
        unbounded = change.examine(read_settings("linear", {}), slow, right, no_case)
    assert (bounded.verdict, bounded.passed) == ("wrong", False)
    assert (unbounded.verdict, unbounded.passed) == ("undecided", False)
