"""Driving a subject as its users do: its own draws, its propensities, late feedback and schedules."""

from dataclasses import replace

import numpy as np
import pytest

from omdcheck import f64
from omdcheck.gate import check
from omdcheck.gate.replay import replay
from omdcheck.gate.subjects import Script, Worker, shape_of, subject
from omdcheck.loading import UsageError

SAMPLER = """
    class Right(Exp3):
        def now(self):
            weights = np.exp(-self.eta * (self.totals - self.totals.min()))
            return weights / weights.sum()
        def look_up(self, p, coin):
            return min(int(p.cumsum().searchsorted(coin, "right")), len(p) - 1)
        def sample(self, rng):
            return self.look_up(self.now(), rng.random())
        def estimate(self, arm, loss):
            return loss / self.now()[arm]

    class Mine(Right):
"""
STALE = """
        def __init__(self, d, eta):
            super().__init__(d, eta)
            self.probabilities()
"""
STALE_DRAWS = STALE + "        def sample(self, rng): return self.look_up(self.p, rng.random())"
STALE_DIVISOR = STALE + "        def estimate(self, arm, loss): return loss / self.p[arm]"
PAIR = """
        def sample(self, rng):
            arm = super().sample(rng)
            return arm, {}
"""
LATE = """
    class Mine(Exp3):
        def update(self, arm, loss, probability=None):
            self.totals[arm] += loss / {}
"""
BOTH = ["validity.sampling", "validity.own-draws"]


@pytest.mark.parametrize("stale", [STALE_DRAWS, STALE_DIVISOR], ids=["draws", "divisor"])
def test_a_cache_that_only_probabilities_refreshes_fails_and_replays(write, stale):
    [finding] = check(write(SAMPLER + stale), "exp3", checks="validity.own-draws")
    assert (finding.verdict, finding.passed) == ("wrong", False)
    assert "no call of probabilities()" in finding.message
    assert not replay("id", finding.case).passed
    write(SAMPLER + "        pass")
    assert replay("id", finding.case).verdict == "holds"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("        def sample(self, rng): return self.look_up(self.now(), rng.integers(128) / 128)", "too few digits"),
        (
            """
        def sample(self, rng):
            if getattr(self, "seeded_at", None) != self.t:
                self.seeded_at, self.rng = self.t, np.random.default_rng(7)
            return super().sample(self.rng)
            """,
            "same random number",
        ),
        (PAIR.format("self.now().max()"), "the largest probability"),
    ],
    ids=["coarse-coin", "reseeds", "propensity"],
)
def test_a_wrong_sampler_fails_one_check_and_replays(write, code, cause):
    sampling, own_draws = check(write(SAMPLER + code), "exp3", checks=BOTH, rounds=400)
    assert (sampling.verdict, own_draws.passed, own_draws.warning) == ("wrong", True, "")
    assert cause in sampling.figures["diagnosis"]
    assert replay("id", sampling.case).verdict == "wrong"


def test_a_right_propensity_passes_and_nan_does_not(write):
    found = check(write(SAMPLER + PAIR.format("self.now()[arm]")), "exp3", checks=BOTH, rounds=100)
    assert [(each.verdict, each.warning) for each in found] == [("holds", "")] * 2
    assert check(write(SAMPLER + PAIR.format("np.nan")), "exp3", checks=BOTH[0], rounds=100)[0].verdict == "wrong"


def test_dividing_by_the_probability_at_arrival_fails_only_with_a_delay(write):
    source = write(LATE.format("self.probabilities()[arm]"))
    options = {"checks": "conformance.exact-losses", "rounds": 40}
    assert check(source, "exp3", **options)[0].verdict == "holds"
    [finding] = check(source, "exp3", delay="0..10", **options)
    assert "probability at arrival" in finding.figures["diagnosis"]
    assert max(finding.case.input["delays"]) == 1
    assert replay("id", finding.case).verdict == "wrong"
    write(LATE.format("probability"))
    assert replay("id", finding.case).verdict == "holds"


@pytest.mark.parametrize(("reference", "kind"), [(f64.Exp3, "exp3"), (f64.Hedge, "hedge")])
def test_the_reference_passes_with_a_delay_and_its_guarantee_is_skipped(reference, kind):
    found = check(reference, kind, delay=(0, 10), rounds=30, d=(2, 20))
    others = {each.id: each.verdict for each in found if each.verdict != "holds" and each.id != "validity.own-draws"}
    assert others == {"guarantee.per-round": "skipped", "guarantee.whole-run": "skipped"}


def test_a_delay_needs_an_update_that_takes_the_probability(write):
    with pytest.raises(UsageError, match=r"def update\(self, arm, loss, probability\)"):
        check(write(), "exp3", delay=3)
    with pytest.raises(UsageError, match="is for learners"):
        check(write(), "kl", delay=3)


def test_a_schedule_takes_the_place_of_eta(write):
    source = write("""
        class Mine(Exp3):
            def __init__(self, d):
                super().__init__(d, None)
            def probabilities(self):
                self.eta = (np.log(len(self.totals)) / ((self.t + 1) * len(self.totals))) ** 0.5
                return super().probabilities()
    """)
    options = {"rounds": 40, "checks": ["conformance.dimensions", "guarantee"]}
    assert {each.verdict for each in check(source, "exp3", schedule="sqrt(log(d)/(t*d))", **options)} == {"holds"}
    wrong = check(source, "exp3", schedule="sqrt(log(d)/t)", **options)[0]
    assert (wrong.verdict, replay("id", wrong.case).verdict) == ("wrong", "wrong")


class PunishesEachArmInTurn:
    def losses(self, row, p):
        return np.eye(len(p))[row]


def test_a_worker_gives_feedback_as_the_script_says(write, tmp_path):
    source = write("""
        class Mine(Exp3):
            def update(self, arm, loss, probability=None):
                print(arm, loss, probability, file=open("calls", "a"))
    """)
    script = Script({"d": 4, "eta": 1}, np.array([0.1, 0.2, 0.3, 0.4]), np.arange(4), delays=np.array([1, 0, 9, 0]))
    ordered = replace(script, feedback_order=np.arange(4.0), propensities=np.array([0.5, 0.6, 0.7, 0.8]))
    with Worker(subject.named(source), shape_of("bandit"), timeout=10) as worker:
        run = worker.play(script)
        worker.play(ordered)
        worker.play(Script(script.parameters, np.zeros(3), np.array([1, 1, 3]), adversary=PunishesEachArmInTurn()))
    calls = (tmp_path / "calls").read_text().splitlines()
    assert calls[:3] == ["1 0.2 0.25", "0 0.1 0.25", "3 0.4 0.25"]
    assert calls[3:6] == ["0 0.1 0.5", "1 0.2 0.6", "3 0.4 0.8"]
    assert calls[6:] == ["1 0.0 None", "1 1.0 None", "3 0.0 None"]
    assert (run.trace.arrival[:4].tolist(), run.takes_probability) == ([2, 2, 12, 4], True)
