"""`--as bandit`, `--as experts` and `--as function`: subjects that claim no formula."""

import pytest

from omdcheck import f64
from omdcheck.gate import check
from omdcheck.gate.replay import replay
from omdcheck.gate.settings import read_settings
from omdcheck.gate.subjects.subject import named
from omdcheck.gate.suite import Suite
from omdcheck.loading import UsageError

SHARING = """
    class Mine:
        '''Exp3 with uniform mixing, which hands a share of the total weight to every arm.'''

        def __init__(self, d, gamma=0.2, share=0.01):
            self.weights, self.gamma, self.share = np.ones(d), gamma, share

        def probabilities(self):
            return (1 - self.gamma) * self.weights / self.weights.sum() + self.gamma / len(self.weights)

        def update(self, arm, loss):
            d = len(self.weights)
            self.weights[arm] *= np.exp(self.gamma * (1 - loss) / (d * self.probabilities()[arm]))
            self.weights += self.share * self.weights.mean()
            self.weights /= self.weights.sum()
"""
SHARE_AT_ONCE = "self.weights += self.share * self.weights.mean()"
SHARE_IN_TURN = "for i in range(d): self.weights[i] += self.share * self.weights.mean()"
LEADER = """
    class Mine:
        '''After a uniform start, it plays the first arm with the least total.'''

        def __init__(self, d):
            self.totals = np.zeros(d)

        def probabilities(self):
            d = len(self.totals)
            return np.eye(d)[self.totals.argmin()] if self.totals.any() else np.full(d, 1 / d)

        def update(self, losses):
            self.totals += losses
"""


def verdicts_of(findings):
    return {finding.id: finding.verdict for finding in findings if finding.verdict != "holds"}


def test_a_right_bandit_with_no_kind_passes_over_its_ranges(write):
    found = check(write(SHARING), "bandit", gamma="0.01..1", share="1e-4..0.1", rounds=150)
    assert verdicts_of(found) == {"validity.sampling": "skipped", "validity.own-draws": "skipped"}
    assert {"behaviour.symmetry", "behaviour.learning", "extremes.unlikely-arms"} < {each.id for each in found}


def test_sharing_in_turn_breaks_symmetry_and_replays_until_it_is_fixed(write):
    [finding] = check(write(SHARING.replace(SHARE_AT_ONCE, SHARE_IN_TURN)), "bandit", checks="behaviour.symmetry")
    assert (finding.verdict, finding.figures["round"], finding.case.input["parameters"]) == ("wrong", 2, {"d": 3})
    assert "Neither has been drawn" in finding.message
    assert replay("id", finding.case).verdict == "wrong"
    write(SHARING)
    assert replay("id", finding.case).verdict == "holds"


def test_ties_broken_by_index_need_to_be_stated(write):
    [broken] = check(write(LEADER), "experts", checks="behaviour.symmetry")
    assert (broken.verdict, "symmetric=false" in broken.message) == ("wrong", True)
    stated = check(write(LEADER), "experts", checks="behaviour", symmetric="false")
    assert verdicts_of(stated) == {"behaviour.symmetry": "skipped"}


def test_with_a_prior_symmetry_is_skipped_and_the_best_arm_may_be_another():
    def without_the_last_arm(d):
        class Mine(f64.Hedge):
            def probabilities(self):
                return [*super().probabilities(), 0]

            def update(self, losses):
                super().update(losses[:-1])

        return Mine(d - 1, 0.5)

    symmetry, learning = check(without_the_last_arm, "experts", checks="behaviour", d=(3, 4), rounds=20)
    assert (symmetry.verdict, "uniform" in symmetry.message, learning.verdict) == ("skipped", True, "holds")


def test_a_default_that_never_learns_fails_unless_some_stated_value_does(write):
    source = write(SHARING.replace("np.ones(d), gamma,", "np.ones(d), min(1, gamma * d / 0.8),"))
    [finding] = check(source, "bandit", checks="behaviour.learning", rounds=200)
    assert (finding.verdict, finding.case.input["parameters"]) == ("wrong", {"d": 4})
    assert replay("id", finding.case).verdict == "wrong"
    assert check(source, "bandit", checks="behaviour.learning", rounds=200, gamma=(0.05, 1))[0].verdict == "holds"


@pytest.mark.parametrize(("eta", "verdict"), [(1e-9, "holds"), (-0.1, "wrong")])
def test_slow_learning_is_fine_and_learning_the_worst_arm_is_not(write, eta, verdict):
    assert check(write(), "bandit", checks="behaviour.learning", eta=eta, rounds=100)[0].verdict == verdict


@pytest.mark.parametrize("settings", [{"rounds": 5}, {"rounds": 100, "delay": (0, 200)}])
def test_a_right_bandit_is_not_blamed_for_a_run_that_is_too_short_to_learn_in(write, settings):
    [finding] = check(write(SHARING), "bandit", checks="behaviour.learning", **settings)
    assert (finding.verdict, "Raise --rounds" in finding.message) == ("skipped", True)


def test_the_middle_of_a_range_is_a_number_that_is_easy_to_read():
    middle = read_settings("bandit", {"gamma": "0.01..1", "alpha": "1e-4..0.1"}).parameters(d=2)
    assert middle == {"d": 2, "gamma": 0.1, "alpha": 0.00316}


@pytest.mark.parametrize("name", ["gamma", "losses"])
@pytest.mark.parametrize("text", ["0...1", "-1...1", "0.1...0.5", "0,1", "0.1-0.5", "1e-3:1", "[0.1, 0.5]"])
def test_a_range_that_is_written_in_another_way_is_refused(name, text):
    with pytest.raises(UsageError, match="written with two dots"):
        read_settings("bandit", {name: text})


@pytest.mark.parametrize(
    ("text", "ends"), [("1e-3", (1e-3, 1e-3)), ("-2..-1", (-2, -1)), (".1..1.", (0.1, 1)), ("v1-2", ("v1-2", "v1-2"))]
)
def test_other_values_with_dots_and_dashes_are_read(text, ends):
    assert read_settings("bandit", {"x": text}).ranges["x"] == ends


def test_an_update_that_needs_a_probability_is_told_when_it_gets_one(write):
    with pytest.raises(UsageError, match="only with --set delay"):
        check(write(SHARING.replace("arm, loss):", "arm, loss, probability):")), "bandit", checks="validity.sum")


def test_the_header_says_that_a_selected_comparison_was_not_made():
    suite = Suite(named("omdcheck.f64:Hedge"), read_settings("hedge", {"checks": ["change", "validity"]}))
    assert "change (that needs --against)" in suite.header()["Not checked"]


def test_weights_that_all_underflow_are_fragile(write):
    source = write("""
        class Mine(Exp3):
            def probabilities(self):
                weights = np.exp(-self.eta * self.totals)
                return weights / weights.sum()
            def update(self, losses):
                self.totals += losses
    """)
    found = check(source, "experts", eta="0.1..2", rounds=500, checks=["validity", "extremes.offsets"])
    assert verdicts_of(found) == {"extremes.offsets": "fragile"}
    assert replay("id", found[-1].case).verdict == "fragile"


def test_parameters_arrive_by_keyword_with_their_types(write):
    source = write("""
        def Mine(d, *, horizon, rate, estimator, anytime, floor=0.25):
            assert (type(horizon), type(rate), estimator, anytime, floor) == (int, float, "rv", False, 0.25)
            assert 10 <= horizon <= 1000 and 0 <= rate <= 1
            return Exp3(d, rate)
    """)
    stated = {"horizon": "10..1000", "rate": "0..1.0", "estimator": "rv", "anytime": "false"}
    assert check(source, "bandit", checks="validity.finite", rounds=2, **stated)[0].verdict == "holds"


@pytest.mark.parametrize(
    ("code", "stated", "said"),
    [
        ("Mine = Exp3", {"etta": 1}, "unexpected keyword argument 'etta'"),
        ("Mine = Exp3", {}, r"(?s)missing a required argument: 'eta'.*--set NAME=VALUE"),
        ("Mine = lambda d, **rest: Exp3(d, **rest)", {"eta": 1, "beta": 1}, "unexpected keyword argument 'beta'"),
    ],
)
def test_a_parameter_that_the_subject_does_not_take_is_a_usage_error(write, code, stated, said):
    with pytest.raises(UsageError, match=said):
        check(write(code), "bandit", **stated)


@pytest.mark.parametrize(
    ("stated", "said"),
    [
        ({"eta": "1..x"}, "both ends"),
        ({"eta": "2..1"}, "empty"),
        ({"eta": "nan"}, "finite"),
        ({"prior": [0.2, 0.3, 0.5]}, "two ends"),
        ({"rule": print}, "small function"),
        ({"my-rate": 1}, "name of a parameter"),
        ({"d": "1..5"}, "integer from 2"),
        ({"symmetric": "no"}, "true or false"),
        ({"delay": "-1..2"}, "integer from 0"),
        ({"delay": 50, "rounds": 50}, "no feedback would arrive"),
        ({"margin": 2}, "from 0 to 1"),
        ({"against": 3}, "git:REVISION"),
    ],
)
def test_a_bad_setting_is_named(stated, said):
    with pytest.raises(UsageError, match=said):
        read_settings("bandit", stated)


def test_the_header_says_which_kind_it_is_and_what_was_not_checked(write, omdcheck):
    source = write("Mine = lambda d: Exp3(d, 0.25)")
    result = omdcheck("gate", source, "--as", "bandit", "--check", "validity.independent")
    said = " ".join(result.output.split())
    assert result.exit_code == 0
    assert "this is `exp3` with eta = 0.25" in said
    assert "whether each update is right" in said


def test_a_listed_subject_with_no_kind_gets_only_its_own_parameters(write, omdcheck, verdicts, tmp_path):
    write(SHARING)
    (tmp_path / "pyproject.toml").write_text("""
        [tool.omdcheck]
        strict = true
        allow-change = true
        checks = ["validity.independent", "change"]
        subjects = [
            { source = "mine.py:Mine", as = "bandit", gamma = [0.1, 0.5], symmetric = false },
            { source = "mine.py:Exp3", as = "exp3" },
        ]
    """)
    assert omdcheck("gate", "--set", "eta=0.5").exit_code == 0
    assert verdicts() == {"Mine.validity.independent": "holds", "Exp3.validity.independent": "holds"}


CAPPED = """
    def nearest(y, cap=0.6):
        '''The nearest point of the simplex with a cap, by bisection on the shift.'''
        y = y - np.sort(y)[-2]
        low, high = -1.0, 1.0
        for _ in range(55):
            middle = (low + high) / 2
            low, high = (middle, high) if np.clip(y - middle, 0, cap).sum() >= 1 else (low, middle)
        return np.clip(y - low, 0, cap)

    def rescaled(y, cap=0.6):
        np.clip(y, 1e-12, cap, out=y)
        return y / y.sum()
"""


def test_a_function_with_no_kind_needs_an_oracle_and_must_leave_its_argument(write):
    write(CAPPED)
    with pytest.raises(UsageError, match="--against"):
        check("mine.py:rescaled", "function")
    found = check("mine.py:rescaled", "function", against="mine.py:nearest", cap="0.6..0.9", d=(2, 5))
    assert verdicts_of(found) == {"change.behaviour": "changed", "validity.arguments": "wrong"}
    assert [replay("id", finding.case).passed for finding in found] == [False, False]
