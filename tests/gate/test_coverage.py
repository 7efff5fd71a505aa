"""The gate examines what its header claims, and a failure that it saw fails."""

from pathlib import Path

import pytest

from omdcheck.gate import check
from omdcheck.gate.replay import replay
from omdcheck.gate.settings import read_settings
from omdcheck.loading import UsageError

OLD = """
    class Old(Exp3):
        def __init__(self, d, eta=0.1):
            super().__init__(d, eta)

        def sample(self, rng):
            return self.pick(self.probabilities(), rng)

        def pick(self, p, rng):
            return int(p.cumsum().searchsorted(rng.random() * p.sum()))

    class Mine(Old):
"""
SHORT = {"d": (2, 4), "rounds": 30}


def only(source, id, kind="bandit", **settings):
    [finding] = check(source, kind, checks=id, **settings)
    return finding


def fails_until_mended(finding, write):
    assert not finding.passed
    assert not replay("id", finding.case).passed
    write(OLD + "        pass")
    assert replay("id", finding.case).verdict == "holds"


@pytest.mark.parametrize("kind", ["bandit", "exp3"])
def test_a_fault_that_needs_many_arms_and_a_late_round(write, kind):
    source = write(
        OLD
        + """
        def estimate(self, arm, loss):
            return np.nan if len(self.p) > 100 and self.t > 140 else super().estimate(arm, loss)
    """
    )
    assert only(source, "extremes.many-arms", kind, d=(2, 101), rounds=150).figures["round"] == 142


def test_a_sampler_that_lags_late(write):
    source = write(
        OLD
        + """
        def pick(self, p, rng):
            if self.t < 500 or self.t % 1000 == 0 or not hasattr(self, "table"):
                self.table = p
            return super().pick(self.table, rng)
    """
    )
    finding = only(source, "validity.sampling", rounds=2400, d=3, eta=1)
    fails_until_mended(finding, write)


def test_a_sampler_that_turns_greedy_late(write):
    source = write(
        OLD
        + """
        def pick(self, p, rng):
            return int(p.argmax()) if self.t > 500 else super().pick(p, rng)
    """
    )
    finding = only(source, "validity.sampling", rounds=700, d=(2, 12))
    assert "to 700" in finding.message
    fails_until_mended(finding, write)


def test_a_sampler_that_skips_rare_arms(write):
    source = write(
        OLD
        + """
        def pick(self, p, rng):
            return super().pick(p * (p > 0.1 / len(p)), rng)
    """
    )
    finding = only(source, "validity.sampling", d=30, eta=0.03, rounds=8000)
    assert "an arm with a probability under" in finding.message
    fails_until_mended(finding, write)


@pytest.mark.parametrize("breaks", ["np.nan", "1 // 0"])
def test_a_break_in_the_run_that_looks_for_rare_arms_fails(write, breaks):
    code = f"        def estimate(self, arm, loss): return {breaks} if len(self.p) == 30 and self.t > 20 else loss"
    fails_until_mended(only(write(OLD + code), "validity.sampling", d=(2, 31), rounds=30), write)


def test_a_later_attempt_to_learn_makes_up_for_no_crash(write):
    code = "        def estimate(self, arm, loss): return 1 // 0 if self.eta < 0.5 else super().estimate(arm, loss)"
    assert only(write(OLD + code), "behaviour.learning", d=2, eta=(0.01, 1), rounds=100).verdict == "crashed"


def test_the_header_says_if_no_run_had_the_most_arms(write, omdcheck):
    result = omdcheck("gate", write(OLD + "        pass"), "--as", "bandit", "--check", "validity.pickle")
    assert "up to 40 rounds (none at d = 1000)" in result.output


def test_a_pickled_copy_must_go_on_alike_if_there_is_one(write):
    forgets = "        def __getstate__(self): return vars(self) | {'totals': 0 * self.totals}"
    fails_until_mended(only(write(OLD + forgets), "validity.pickle"), write)
    refuses = only(write(OLD + "        def __getstate__(self): raise TypeError('no')"), "validity.pickle")
    assert (refuses.verdict, "TypeError: no" in refuses.message) == ("skipped", True)


@pytest.mark.parametrize("kind", ["bandit", "exp3"])
def test_a_new_default_is_a_change_beside_a_stated_range(write, kind):
    source = write(OLD + "        def __init__(self, d, eta=0.2): super().__init__(d, eta)")
    finding = only(source, "change.behaviour", kind, against="mine.py:Old", eta=(0.01, 1), **SHORT)
    assert (finding.verdict, finding.case.input["parameters"]) == ("changed", {"d": 2})
    fails_until_mended(finding, write)


def test_a_default_that_breaks_fails_and_one_that_the_oracle_lacks_is_no_change(write):
    source = write(OLD + "        def __init__(self, d, eta=np.inf): super().__init__(d, eta)")
    found = check(source, "exp3", against="mine.py:Exp3", checks=["change.behaviour", "validity.finite"], **SHORT)
    assert [finding.verdict for finding in found] == ["holds", "wrong"]
    assert "its own defaults" in found[1].message


def test_losing_the_sampler_is_a_change_and_gaining_one_is_not(write):
    write(OLD + "        pass")
    lost = only("mine.py:Exp3", "change.behaviour", against="mine.py:Old", eta=0.1, **SHORT)
    assert (lost.verdict, replay("id", lost.case).verdict) == ("changed", "changed")
    gained = only("mine.py:Old", "change.behaviour", against="mine.py:Exp3", eta=0.1, **SHORT)
    assert (gained.verdict, gained.figures["cut_short"]) == ("holds", 0)


def test_both_sides_get_the_same_hash_seed(write, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "random")
    source = write("Mine = lambda d: Exp3(d, 0.1 + hash('rate') % 1000 / 1000)")
    assert only(source, "change.behaviour", against=source, d=2, rounds=3).verdict == "holds"


def test_an_allowed_change_hides_no_later_nan(write):
    source = write(OLD + "        def estimate(self, arm, loss): return loss if self.t < 25 else np.nan")
    assert only(source, "change.behaviour", against="mine.py:Old", allow_change=True, **SHORT).verdict == "wrong"


def test_a_functions_large_values_come_at_a_large_d_too(write):
    write("def top(y): return y.max()\ndef Mine(y): return np.nan if len(y) > 50 and y.max() > 500 else y.max()")
    assert only("mine.py:Mine", "change.behaviour", "function", against="mine.py:top", d=(2, 51)).verdict == "wrong"


@pytest.mark.parametrize(("later", "entry"), [("np.nan", "nan"), ("1 // 0", "crash")])
def test_a_known_failure_excuses_no_later_nan_or_crash(write, later, entry):
    id = "conformance.long-run"
    padded = "        def estimate(self, arm, loss): return loss / (self.p[arm] + 1e-3) if self.t < {} else {}"
    known = {id: "The divisor is padded"}
    assert only(write(OLD + padded.format(99, later)), id, "exp3", known=known, **SHORT).verdict == "known"
    source = write(OLD + padded.format(20, later))
    finding = only(source, id, "exp3", known=known, **SHORT)
    assert (finding.passed, f'add "{id}:{entry}" = ' in finding.message) == (False, True)
    assert only(source, id, "exp3", known=known | {f"{id}:{entry}": "It breaks"}, **SHORT).verdict == "known"


def test_a_point_under_its_floor_fails_and_replays(write):
    code = """
        class Mine(Exp3):
            def probabilities(self):
                p = {}
                self.p = p / p.sum()
                return self.p
    """
    settings = {"eta": 1.0, "feasible_set": "simplex(floor=0.3/d)"} | SHORT
    finding = only(
        write(code.format("np.maximum(super().probabilities(), 0.3 / len(self.totals))")),
        "validity.feasible",
        **settings,
    )
    assert "its least coordinate" in replay("id", finding.case).message
    source = write(code.format("0.7 * super().probabilities() + 0.3 / len(self.totals)"))
    assert only(source, "validity.feasible", **settings).verdict == "holds"
    assert "greatest" in only(source, "validity.feasible", **settings | {"feasible_set": "simplex(cap=0.6)"}).message


@pytest.mark.parametrize(
    ("stated", "said"),
    [
        ({"regret_bound": "sqrt(T"}, "not understood"),
        ({"regret_bound": "__import__('os')"}, "not understood"),
        ({"regret_bound": "sqrt(K*T)"}, "names 'K'"),
        ({"regret_bound": "T/log(T)"}, "inf at T = 1"),
        ({"regret_bound": "sqrt(T)/eta", "eta": "0.0..1"}, "must be finite"),
        ({"feasible_set": "cube(1)"}, "not understood"),
        ({"feasible_set": "simplex(roof=1)"}, "not understood"),
        ({"feasible_set": "simplex(floor=eps)"}, "names 'eps'"),
        ({"feasible_set": "simplex(floor=0/0)"}, "must be finite"),
        ({"feasible_set": "simplex(floor=0.01)"}, "d = 1000.*empty"),
        ({"feasible_set": "ball(1)"}, "is a simplex"),
        ({"keep": "adapter.py", "against": "old.py:Old"}, "git:REVISION"),
    ],
)
def test_a_bad_formula_or_set_is_refused_before_any_run(stated, said):
    with pytest.raises(UsageError, match=said):
        read_settings("bandit", stated)


def test_a_parameter_may_be_called_keep(write, omdcheck):
    source = write("Mine = lambda d, keep: Exp3(d, keep)")
    line = ["gate", source, "--as", "bandit", "--check", "validity.pickle"]
    assert omdcheck(*line, "--set", "keep=0.1..0.5").exit_code == 0
    Path("pyproject.toml").write_text(f'[[tool.omdcheck.subjects]]\nsource = "{source}"\nas = "bandit"\nkeep = 0.5')
    assert omdcheck(*line).exit_code == 0


def test_a_message_says_whose_fault_it_is(write):
    write("Mine = lambda d: Exp3(d, 0.1)")
    with pytest.raises(UsageError, match=r"The subject, mine\.py:Exp3, cannot be used\. It cannot be called"):
        check("mine.py:Exp3", "bandit", against="mine.py:Mine")
    with pytest.raises(UsageError, match=r"The oracle, mine\.py:Exp3, cannot be used\. It cannot be called"):
        check("mine.py:Mine", "bandit", against="mine.py:Exp3")
