"""`--against` some other code: the verdicts, the reports and their replay."""

import json
from pathlib import Path

import pytest

from omdcheck.gate import check
from tests.change import repository
from tests.change.algorithms import ALGORITHMS, PROGRAM
from tests.programs import need

MINE = """
import numpy as np
from omdcheck import f64

class Hedge:
    def __init__(self, d, eta=0.1):
        self.eta, self.totals, self.t = eta, np.zeros(d), 0

    def probabilities(self):
        weights = np.exp(-self.eta * (self.totals - self.totals.min()))
        return weights / weights.sum()

    def update(self, losses):
        self.t += 1
        self.totals += losses

class Faster(Hedge):
    def update(self, losses):
        super().update(1.02 * losses)

class Slow(Hedge):
    def update(self, losses):
        super().update(0.01 * losses)

class Raises(Hedge):
    def update(self, losses):
        assert self.t < 3, "too late"
        super().update(losses)

class RaisesLate(Faster):
    def update(self, losses):
        assert self.t < 50, "too late"
        super().update(losses)

class GivesNan(Hedge):
    def probabilities(self):
        return super().probabilities() * (np.nan if self.t == 3 else 1)

class RoundsToFloat32(Hedge):
    def probabilities(self):
        return (super().probabilities() + 1).astype(np.float32).astype(float) - 1

class NeverStarts(Hedge):
    def probabilities(self):
        raise RuntimeError("no model")

class Random(Hedge):
    def update(self, losses):
        super().update(losses + np.random.normal(size=len(losses)))

class Exp3(Hedge):
    def update(self, arm, loss, probability=None):
        self.totals[arm] += loss / (probability or self.probabilities()[arm])

class DividesLate(Exp3):
    def update(self, arm, loss, probability=None):
        super().update(arm, loss)

def with_a_prior(d, eta):
    return f64.Hedge(d, eta, prior=np.arange(1, d + 1) / (d * (d + 1) / 2))

def norm(y):
    return np.sqrt(y @ y)

def noisy(y):
    return np.random.random()

def longer_or_nan(y):
    return np.nan if y.max() > 100 else 2 * norm(y)
"""
SHORT = {"d": (2, 3), "rounds": 8}


@pytest.fixture(autouse=True)
def mine(folder):
    Path("mine.py").write_text(MINE)


def behaviour(subject, oracle, kind="experts", **settings):
    [finding] = check(subject, kind, against=oracle, checks=["change.behaviour"], **settings)
    return finding


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: algorithm.name)
def test_a_right_rewrite_passes_against_its_textbook(algorithm):
    """The campaign runs these at full length on many seeds, and the wrong versions too."""
    finding = behaviour(algorithm.rewrite, algorithm.oracle, algorithm.kind, d=(2, 20), rounds=15, **algorithm.ranges)
    assert finding.verdict == "holds", finding.message
    assert len(algorithm.faults) == 3


def test_a_program_is_compared_with_a_class(omdcheck):
    need("node")
    [prod] = [algorithm for algorithm in ALGORITHMS if algorithm.name == "Prod"]
    line = "gate --as experts --set eta=0.01..0.5 --set d=2..3 --rounds 5 --check change"
    assert omdcheck(line, "--command", PROGRAM, "--against", prod.oracle).exit_code == 0


def test_a_fault_that_starts_at_round_500_is_found_there():
    exp3s = ALGORITHMS[0]
    [fault] = [fault for fault in exp3s.faults if fault.endswith("At500")]
    finding = behaviour(fault, exp3s.oracle, "bandit", d=2, gamma=0.1, alpha=0.01, rounds=510)
    assert (finding.verdict, finding.figures["round"]) == ("changed", 501)


def test_a_difference_is_shrunk_and_replays_until_it_is_mended(omdcheck):
    result = omdcheck("gate mine.py:Faster --as experts --against mine.py:Hedge --check change.behaviour --rounds 9")
    assert (result.exit_code, result.checks["change.behaviour"]["verdict"]) == (1, "changed")
    assert "Against: mine.py:Hedge. Behaviour changed" in result.text
    stored = json.loads(Path("reports/change.behaviour/case.json").read_text())["input"]
    assert (stored["parameters"], sorted(*stored["losses"])) == ({"d": 2}, [0, 1])
    assert omdcheck("replay reports/change.behaviour/case.json").exit_code == 1
    assert omdcheck("replay reports/change.behaviour/case.json --source mine.py:Hedge").exit_code == 0


def test_replay_loads_an_oracle_from_elsewhere_only_if_the_user_names_it(omdcheck, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere") / "theirs.py"
    elsewhere.write_text(f"{MINE}\nopen('loaded', 'w').close()")
    oracle = f"{elsewhere}:Hedge"
    stored = {"as": "experts", "parameters": {"d": 2}, "losses": [[0, 1]], "check": "change.behaviour"}
    stored |= {"against": oracle, "against_named_by_user": True}
    case = {"format": 1, "id": "x", "kind": "gate", "source": "mine.py:Faster", "input": stored}
    Path("case.json").write_text(json.dumps(case))
    refused = omdcheck("replay case.json")
    assert (refused.exit_code, Path("loaded").exists()) == (2, False)
    assert "name it yourself" in refused.text
    assert omdcheck("replay case.json --against", oracle).exit_code == 1


@pytest.mark.parametrize(("subject", "verdict"), [("Raises", "crashed"), ("GivesNan", "wrong")])
def test_a_break_fails_the_subject_even_if_change_is_allowed_and_never_if_it_is_the_oracles(subject, verdict):
    broken = behaviour(f"mine.py:{subject}", "mine.py:Hedge", allow_change=True, **SHORT)
    assert (broken.verdict, broken.passed, broken.figures["round"]) == (verdict, False, 4)
    sound = behaviour("mine.py:Hedge", f"mine.py:{subject}", **SHORT)
    assert sound.verdict == "holds"
    assert "because the oracle broke" in sound.message


def test_a_comparison_that_compared_nothing_does_not_pass():
    finding = behaviour("mine.py:Hedge", "mine.py:Random", d=2, rounds=4, allow_change=True)
    assert (finding.verdict, finding.passed) == ("undecided", False)


def test_a_difference_as_small_as_float32_rounding_says_so():
    assert "--dtype float32" in behaviour("mine.py:RoundsToFloat32", "mine.py:Hedge", **SHORT).message


def test_the_oracle_can_be_a_reference_or_code_that_no_file_defines():
    from omdcheck import f64

    assert behaviour("mine.py:Exp3", "omdcheck.f64:Exp3", "exp3", delay=(0, 3), **SHORT).verdict == "holds"
    assert behaviour("mine.py:DividesLate", "mine.py:Exp3", "bandit", delay=(0, 3), **SHORT).verdict == "changed"
    finding = behaviour("mine.py:with_a_prior", lambda d, eta: f64.Hedge(d, eta), eta=0.5, **SHORT)
    assert (finding.verdict, finding.figures["round"], finding.case) == ("changed", 1, None)


def test_an_allowed_change_of_a_function_does_not_hide_a_nan():
    finding = behaviour("mine.py:longer_or_nan", "mine.py:norm", "function", allow_change=True, d=2)
    assert (finding.verdict, finding.passed) == ("wrong", False)


def test_a_function_does_not_pass_when_nothing_could_be_compared(monkeypatch):
    monkeypatch.setattr("omdcheck.gate.checks.calls.SMALL_CALLS", 1)
    finding = behaviour("mine.py:norm", "mine.py:noisy", "function", d=2)
    assert (finding.verdict, finding.passed) == ("undecided", False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--against missing.py:Hedge", "There is no file missing.py"),
        ("--against mine.py:Nothing", "defines no 'Nothing'"),
        ("--against mine.py", "Expected FILE.py:NAME"),
        ("--against mine.py:Exp3", "The oracle, mine.py:Exp3, cannot be used"),
        ("--against mine.py:NeverStarts --rounds 3", "On every input it raised: RuntimeError: no model"),
        ("--against mine.py:Hedge --set gamma=1", "gamma"),
    ],
)
def test_an_oracle_that_cannot_be_used_exits_with_2(arguments, message, omdcheck):
    result = omdcheck(f"gate mine.py:Hedge --as experts {arguments}")
    assert result.exit_code == 2
    assert message in result.text


LISTED = """
[tool.omdcheck]
d = 2
rounds = 5
checks = ["change", "validity.sum"]
subjects = [
    { source = "mine.py:Hedge", as = "experts" },
    { source = "new.py:Hedge", as = "experts", name = "new" },
    { source = "mine.py:Renamed", as = "experts" },
    { source = "mine.py:Faster", as = "experts", boost = 2 },
]
"""


def test_a_subject_that_is_new_renamed_or_called_differently_has_changed(folder, omdcheck):
    repository.create(folder, {})
    today = "Renamed = Hedge\ndef Faster(d, boost): return Hedge(d, 0.1 * boost)"
    repository.write(folder, {"mine.py": MINE + today, "new.py": MINE, "pyproject.toml": LISTED})
    result = omdcheck("gate --against git:main --allow-change --strict")
    assert result.exit_code == 0, result.output
    compared = [check["verdict"] for id, check in result.checks.items() if id.endswith("change.behaviour")]
    assert compared == ["holds", "changed", "changed", "changed"]
    assert "called differently" in result.checks["Faster.change.behaviour"]["message"]
    assert omdcheck("gate new.py:Hedge --against git:main").exit_code == 1
    kept = omdcheck("gate new.py:Hedge --against git:main --keep new.py")
    assert (kept.exit_code, "changes within new.py (both sides ran today's)" in kept.text) == (0, True)
    assert omdcheck("gate new.py:Hedge --against git:main --keep none.py").exit_code == 2
