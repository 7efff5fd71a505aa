"""Several learners in one log, and learners that only an oracle describes."""

import json
import random
import shlex
from functools import cache
from pathlib import Path

import pytest
from typer.testing import CliRunner

from omdcheck import f64
from omdcheck.cli import app
from omdcheck.gate.audit import checks, replay
from omdcheck.gate.audit.reading import rows as gathering
from omdcheck.loading import UsageError, load
from tests.audit.service import TIMES, audited, failures, propensities_alone, rounded, serve, without, write_json_lines

BY_SITE = {"options": {"by": "site"}}


def interleaved(**sites):
    """The rows of several learners, mixed at random, each in its own order."""
    queues = {site: iter([row | {"site": site} for row in rows]) for site, rows in sites.items()}
    turns = [site for site, rows in sites.items() for _ in rows]
    random.Random(0).shuffle(turns)
    return [next(queues[site]) for site in turns]


@cache
def log(d=3, eta=0.05, rounds=80, **service):
    return list(serve(f64.Exp3(d, eta), rounds, **service))


def test_each_value_of_the_column_has_its_own_learner_arms_and_rate():
    rows = interleaved(eu=log(), us=log(d=5, eta=0.1, seed=1, delay=2), new=log()[:1])
    header, found = audited(rows, **BY_SITE)
    assert found["probabilities"].passed and found["probabilities"].cases == 160
    estimates = found["probabilities"].figures["estimated_by_learner"]
    assert (estimates["eu"]["eta"], estimates["us"]["eta"]) == pytest.approx((0.05, 0.1), rel=1e-5)
    assert header["learners"].startswith("3, ") and header["learners"].endswith("no update: 1")
    assert found["guarantee-whole-run"].cases == 80 and "For 'us'" in header["guarantee-whole-run"]


def test_a_learner_that_has_had_no_loss_yet_is_left_out_and_named():
    header, found = audited(interleaved(eu=log(), new=log(rounds=3, lost=1)), eta=0.05, **BY_SITE)
    assert found["probabilities"].cases == 80 and "For 'new': No loss reaches" in header["sensitivity"]


def test_the_learners_that_fail_are_named_with_the_line():
    rows = interleaved(eu=log(), us=log(eta=0.1, seed=1), asia=log(eta=0.1, seed=2))
    finding = failures(rows, eta=0.05, **BY_SITE)["probabilities"]
    assert set(finding.figures["failing_learners"]) == {"us", "asia"} and "2 of the 3 learners" in finding.message
    bad_row = rows[finding.figures["line"] - 1]
    assert (bad_row["site"], bad_row["ts"]) == (finding.figures["learner"], 1)
    assert "doubled" in finding.figures["diagnosis"]
    assert replay("probabilities", finding.case).message == finding.message


def test_all_learners_of_a_file_count_their_arms_alike():
    shorts = (log(rounds=3, seed=seed) for seed in range(9))
    short = next(rows for rows in shorts if all(row["arm"] != 2 for row in rows))
    rows = [row | {"arm": row["arm"] + 1} for row in interleaved(eu=log(), us=short)]
    assert not failures(rows, eta=0.05, **BY_SITE)


@pytest.mark.usefixtures("no_hints")
@pytest.mark.parametrize(("done", "verdicts"), [(0, []), (1, ["holds"]), (2, ["wrong"])])
def test_ctrl_c_reports_the_learners_so_far_and_never_passes(done, verdicts, monkeypatch):
    sites = {"eu": log(), "us": log(eta=0.1), "asia": log()}
    write_json_lines("log.jsonl", [row | {"site": site} for site, rows in sites.items() for row in rows])
    examine = checks.LogExaminer.examine

    def interrupted(self, run):
        if run.log.learner == list(sites)[done]:
            raise KeyboardInterrupt
        return examine(self, run)

    monkeypatch.setattr(checks.LogExaminer, "examine", interrupted)
    result = CliRunner().invoke(app, shlex.split("audit log.jsonl --as exp3 --set eta=0.05 --by site"))
    summary = json.loads(Path("reports/summary.json").read_bytes())
    assert (result.exit_code, summary["passed"], summary["complete"]) == (1, False, False)
    assert [check["verdict"] for check in summary["checks"][:1]] == verdicts


@pytest.mark.usefixtures("no_diagnosis")
def test_an_interleaved_log_is_told_of_the_option():
    rows = [without(row, "ts", "seen") | {"v": 1} for row in interleaved(eu=log(), us=log(seed=1))]
    for written in (rows, propensities_alone(rows)):
        assert "give --by site." in failures(written, columns={}, d=3, eta=0.05)["probabilities"].message
    unnamed = [without(row, "site") for row in rows]
    assert "several learners wrote the log" in failures(unnamed, columns={}, eta=0.05)["probabilities"].message
    late = interleaved(eu=log(delay=2), us=log(seed=1, delay=2))
    message = failures(late, columns={}, eta=0.05)["probabilities"].message
    assert "give --by site --column time=ts --column loss_time=seen." in message


@pytest.mark.usefixtures("no_diagnosis")
def test_a_column_that_only_cuts_a_run_at_its_fault_is_not_offered():
    rows = [without(row, "ts", "seen") | {"day": row["ts"] // 40} for row in log()[:39] + log()[40:]]
    assert "--by day" not in failures(rows, columns={}, eta=0.05)["probabilities"].message


def test_bad_groups_are_refused(monkeypatch):
    with pytest.raises(UsageError, match="line 2: 'site' is empty"):
        audited([log()[0] | {"site": "eu"}, log()[1]], **BY_SITE)
    with pytest.raises(UsageError, match="each value of 'ts' has one row"):
        audited(log(), options={"by": "ts"})
    with pytest.raises(UsageError, match=r"learner 'us': line .* is not the uniform start"):
        audited(propensities_alone(interleaved(eu=log(), us=log()[9:])), d=3, eta=0.05, **BY_SITE)
    monkeypatch.setattr(gathering, "MOST_LEARNERS", 10)
    with pytest.raises(UsageError, match="line 11: 'ts' has more than 10 values, which is the limit"):
        audited(log(), options={"by": "ts"})


SHARING = """
import numpy as np

class Sharing:
    '''Exp3 with a share of the weight spread evenly after each update, so the order of its updates matters.'''

    def __init__(self, d, eta, alpha=0.02):
        self.p, self.eta, self.alpha = np.full(d, 1 / d), eta, alpha

    def probabilities(self):
        return self.p

    def update(self, arm, loss, probability=None):
        w = self.p.copy()
        w[arm] *= np.exp(-self.eta * loss / (probability or w[arm]))
        self.p = (1 - self.alpha) * w / w.sum() + self.alpha / len(w)

class Breaks(Sharing):
    def update(self, arm, loss):
        raise KeyError("no such arm")
"""
AGAINST = {"kind": "bandit", "options": {"against": "oracle.py:Sharing"}, "eta": 0.1}


@pytest.fixture
def sharing():
    Path("oracle.py").write_text(SHARING)
    return load("oracle.py:Sharing")


def test_any_algorithm_is_held_to_an_oracle(sharing):
    prompt = rounded(serve(sharing(3, 0.1), 300), ".6g")
    late = rounded(serve(sharing(3, 0.1), 300, delay=3, lost=0.05), ".6g")
    for rows in (prompt, propensities_alone(late)):
        header, found = audited(rows, d=3, **AGAINST)
        assert [(each.id, each.verdict, each.cases) for each in found.values()] == [
            ("oracle", "holds", 300),
            ("sampling", "holds", 300),
        ]
        assert "no guarantee is known" in header["not checked"]


def test_a_difference_from_the_oracle_fails_and_replays(sharing):
    write_json_lines("log.jsonl", serve(sharing(3, 0.1, alpha=0.021), 50))
    line = "audit log.jsonl --as bandit --set eta=0.1 --against oracle.py:Sharing"
    result = CliRunner().invoke(app, shlex.split(line))
    assert result.exit_code == 1 and "line 2 (row 2)" in result.output
    check = json.loads(Path("reports/summary.json").read_bytes())["checks"][0]
    assert (check["id"], check["verdict"]) == ("oracle", "changed")
    Path("oracle.py").write_text(SHARING.replace("0.02", "0.021"))
    assert CliRunner().invoke(app, ["replay", f"reports/{check['case']}"]).exit_code == 0


def test_a_log_that_differs_for_want_of_an_option_is_told_which(sharing):
    message = failures(serve(sharing(3, 0.1), 60, batch=5), columns={}, **AGAINST)["oracle"].message
    assert "give --set batch=5." in message


def test_an_oracle_that_breaks_at_once_decides_nothing(sharing):
    finding = failures(log(), **AGAINST | {"options": {"against": "oracle.py:Breaks"}})["oracle"]
    assert finding.verdict == "undecided" and "no such arm" in finding.message


def test_without_an_oracle_any_bandit_has_its_distributions_and_draws_checked():
    header, found = audited(log(), "bandit")
    assert list(found) == ["distributions", "sampling"] and "the updates" in header["not checked"]
    short = [row | {"p": [0.3, 0.3, 0.3]} if row["ts"] == 7 else row for row in log()]
    assert failures(short, "bandit")["distributions"].figures["line"] == 8


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"kind": "bandit", "eta": 0.1}, "give --against"),
        (AGAINST | {"eta": "0.1..0.2"}, "not a range"),
        (AGAINST | {"options": {"against": "git:main"}}, "no code whose revision"),
        (AGAINST | {"options": {"against": "missing.py:X"}}, "no file missing.py"),
        ({"options": {"against": "omdcheck.f64:Exp3"}}, "needs a value for eta"),
        ({"batch": 0}, "batch = '0'"),
        ({"delay": 3}, "read from its times"),
    ],
)
def test_settings_that_cannot_apply_are_refused(keywords, message):
    with pytest.raises(UsageError, match=message):
        audited(log(), columns=TIMES, **keywords)
