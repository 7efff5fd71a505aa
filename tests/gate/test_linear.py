"""`--as linear`: learners whose points lie in a box, a ball or the whole space."""

from pathlib import Path

import pytest

from omdcheck import f64
from omdcheck.gate import check
from omdcheck.gate.replay import replay
from omdcheck.loading import UsageError

SHORT = {"d": (2, 12), "rounds": 40}
ON_A_BALL = {"radius": (0.1, 10), "feasible_set": "ball(radius)"}
PROXIMAL = {"alpha": (0.01, 3), "l1": (0.0, 2)}


def source(name):
    return f"{Path(__file__).parents[1] / 'subjects' / 'linear.py'}:{name}"


def failures(name, **settings):
    return {each.id: each for each in check(source(name), "linear", **SHORT | settings) if not each.passed}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Descent", ON_A_BALL),
        ("AdaGrad", {"feasible_set": "box(-1, 1)", "against": lambda d: f64.AdaGrad(d, f64.Box(-1, 1))}),
        ("Proximal", PROXIMAL | {"against": source("TextbookProximal")}),
    ],
)
def test_a_right_learner_passes(name, settings):
    assert failures(name, **settings) == {}


def test_clipping_is_no_projection_onto_a_ball():
    [finding] = failures("Clips", checks="validity", **ON_A_BALL).values()
    assert (finding.id, finding.case.input["feasible_set"]) == ("validity.feasible", "ball(radius)")
    assert "its 2-norm is" in replay("id", finding.case).message


def test_a_zero_gradient_is_ordinary_input():
    [finding] = failures("DividesZeroByZero", checks="validity.finite").values()
    assert (finding.verdict, finding.figures["round"], finding.figures["breaks"]) == ("wrong", 2, "nan")


def test_a_rate_that_falls_as_one_over_t_breaks_the_bound():
    settings = {"d": 2, "rounds": 1000, "feasible_set": "ball(1)", "regret_bound": "3*sqrt(d*T)", "checks": "guarantee"}
    assert list(failures("RateFallsTooFast", **settings)) == ["guarantee.regret-bound"]
    assert failures("Descent", **settings) == {}


def test_an_accumulator_that_takes_the_wrong_gradient_differs_from_the_textbook():
    settings = PROXIMAL | {"against": source("TextbookProximal"), "checks": "change.behaviour"}
    assert failures("AccumulatesTheAdjustedGradient", **settings)["change.behaviour"].verdict == "changed"


def test_points_are_compared_in_units_of_their_own_size():
    settings = {"radius": 1e-9, "against": source("Descent"), "checks": "change.behaviour"}
    assert failures("RateFallsTooFast", **settings)["change.behaviour"].verdict == "changed"


def test_a_learner_that_climbs_the_gradient_does_not_learn():
    def climbs(d):
        learner = f64.AdaGrad(d, f64.Box(-1, 1))
        return type("Climbs", (), {"point": lambda _: -learner.point(), "update": lambda _, g: learner.update(g)})()

    assert check(climbs, "linear", checks="behaviour.learning", **SHORT)[0].verdict == "wrong"


def test_a_regret_bound_needs_a_bounded_set():
    with pytest.raises(UsageError, match="--feasible-set"):
        check(source("Descent"), "linear", regret_bound="sqrt(T)")


def test_the_checks_speak_of_coordinates_and_not_of_arms():
    findings = check(source("Descent"), "linear", **SHORT)
    assert "Coordinates that started alike and were treated alike stay alike." in [each.statement for each in findings]
    assert [each.statement for each in findings if " arm" in each.statement] == []
