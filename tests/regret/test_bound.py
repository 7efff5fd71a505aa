import shutil

import pytest
from typer.testing import CliRunner

from omdcheck.cli import app
from omdcheck.gate.regret import bound
from omdcheck.gate.settings import read_settings
from tests.regret import learners
from tests.regret.playing import no_case, stated_and_halved


@pytest.fixture
def examined(playing):
    """Gives the finding, and replays it if it is a failure."""

    def examine(learner, kind, formula, **given):
        stored = {}
        settings = read_settings(kind, {"regret_bound": formula, "d": 2, "rounds": 30} | given)
        finding = bound.examine(settings, playing(learner, kind), stored.update)
        if not finding.passed:
            assert bound.replay(settings, playing(learner, kind), no_case, stored).message == finding.message
        return finding

    return examine


@pytest.mark.parametrize(
    ("learner", "kind", "formula"),
    [(learners.RegretMatching, "experts", "sqrt(d*T)"), (learners.AnytimeExp3, "bandit", "2*sqrt(d*T*log(d))")],
)
def test_a_published_bound_holds_and_fails_at_half_of_the_regret(playing, learner, kind, formula):
    stated, halved = stated_and_halved(playing(learner, kind), kind, regret_bound=formula, d=3, rounds=100)
    assert (stated.verdict, stated.warning, halved.verdict) == ("holds", "", "wrong")


@pytest.mark.parametrize(
    ("learner", "kind", "formula", "rounds"),
    [
        (learners.NoInnerProduct, "experts", "sqrt(d*T)", 30),
        (learners.FollowTheLeader, "experts", "sqrt(d*T)", 30),
        (learners.Unweighted, "bandit", "2*sqrt(d*T*log(d))", 150),
    ],
)
def test_linear_regret_fails(examined, learner, kind, formula, rounds):
    assert examined(learner, kind, formula, rounds=rounds).verdict == "wrong"


def test_the_bound_is_for_every_round_and_in_the_units_of_the_losses(examined):
    # Uniform play pays half of the range in each round. This bound is above that from round 3 on.
    finding = examined(learners.Slow, "experts", "T**2", losses=(2, 7))
    assert finding.verdict == "wrong"
    assert finding.figures == {"round": 1, "regret": pytest.approx(2.5), "bound": 1}


def test_a_bound_that_is_met_with_equality_holds(examined):
    assert examined(learners.Slow, "experts", "T/2", losses=(1e6, 1e6 + 1)).verdict == "holds"


def test_the_comparator_is_the_best_point_of_the_set(examined):
    given = {"floor": 0.25, "eta": 0.3}
    formula = "log(d)/eta + eta*T/8"
    assert examined(learners.Hedge, "experts", formula, **given).verdict == "wrong"
    assert examined(learners.Hedge, "experts", formula, feasible_set="simplex(floor=floor)", **given).passed


@pytest.mark.parametrize(("learner", "verdict"), [(learners.RaisesLate, "crashed"), (learners.NaNLate, "wrong")])
def test_a_subject_that_breaks_fails(examined, learner, verdict):
    finding = examined(learner, "experts", "T/2")
    assert (finding.verdict, finding.passed) == (verdict, False)
    assert "broke by round 21" in finding.message


def test_a_bound_that_no_subject_could_fail_is_undecided(examined):
    finding = examined(learners.Hedge, "experts", "2*T")
    assert (finding.verdict, finding.passed) == ("undecided", False)


def test_one_run_of_a_bandit_above_the_bound_does_not_fail_it(examined):
    assert examined(learners.AllOrNothing, "bandit", "0.6*T", rounds=5).passed
    assert examined(learners.AllOrNothing, "bandit", "0.3*T", rounds=5).verdict == "wrong"


def test_the_gate_stores_a_failure_that_replays_with_its_set_its_losses_and_its_delay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(learners.__file__, "mine.py")
    line = "gate mine.py:Slow --as experts --regret-bound sqrt(T) --feasible-set simplex(cap=0.9) --check guarantee"
    options = "--set d=2 --set losses=0..3 --set delay=2 --rounds 20 --seed 3"
    for command in f"{line} {options}", "replay reports/guarantee.regret-bound/case.json":
        result = CliRunner().invoke(app, command.split())
        assert result.exit_code == 1
        # Uniform play pays 1.5 in each round, and the best point of the set 0.3.
        assert "After round 20, the regret is 23.999" in " ".join(result.output.split())
