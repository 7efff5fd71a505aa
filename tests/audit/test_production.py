"""What happens to a log between a live service and the audit: exports, retries, restarts and joins."""

import math
from functools import cache
from pathlib import Path

import pytest

from omdcheck import f64
from omdcheck.gate.audit import audit
from tests.audit.logs import stated
from tests.audit.service import TIMES, audited, failures, propensities_alone, serve, without, write_csv

pytestmark = pytest.mark.usefixtures("no_diagnosis")


@cache
def log(eta=0.05, rounds=100, **service):
    return list(serve(f64.Exp3(3, eta), rounds, **service))


def in_general_format(number):
    return float(f"{number:.9f}" if number >= 1e-4 else f"{number:.5E}")


@pytest.mark.parametrize("write", [list, propensities_alone])
def test_a_spreadsheet_keeps_nine_decimals_and_six_digits_of_small_numbers(write):
    rows = log(eta=0.3, rounds=200)
    assert min(min(row["p"]) for row in rows) < 1e-5
    saved = [
        row | {"p": list(map(in_general_format, row["p"])), "loss": in_general_format(row["loss"])} for row in rows
    ]
    assert not failures(write(saved), d=3, eta=0.3)
    assert "probabilities" in failures(write(saved), d=3, eta=0.300001)


@pytest.mark.parametrize("p", [[0.9, 0.9, 0.9], [-0.1, 0.6, 0.5], [0, 0, 0]])
@pytest.mark.parametrize("row", [0, 3])
def test_a_row_that_is_taken_on_trust_must_be_a_distribution(row, p):
    rows = log(delay=4)[30:]
    rows[row] = rows[row] | {"p": p}
    finding = failures(rows, eta=0.05)["probabilities"]
    assert finding.verdict == "wrong" and finding.figures["line"] == row + 1
    assert f"the probabilities sum to {sum(p):.12g}" in finding.message


def test_a_learner_too_young_to_show_its_rate_is_left_out_and_a_stuck_one_is_not():
    def with_new_site(loss):
        new = [{"site": "new", "arm": arm, "loss": loss, "p": [1 / 3] * 3} for arm in (1, 2)]
        rows = [row | {"site": "old"} for row in log()] + new
        return audited(rows, columns={}, options={"by": "site"})[1]["probabilities"]

    young = with_new_site(loss=0)
    assert young.verdict == "holds" and "For 'new': The probabilities move too little" in young.message
    stuck = with_new_site(loss=1)
    assert not stuck.passed and stuck.figures["learner"] == "new"


@pytest.mark.parametrize(("delay", "columns"), [(0, {}), (4, TIMES)])
def test_rows_that_were_written_twice_are_named(delay, columns):
    rows = log(delay=delay)
    finding = failures(rows[:40] + rows[39:70] + rows[69:], columns=columns, eta=0.05)["probabilities"]
    assert "written twice, as line 40 is on line 41" in finding.message


def test_a_repeated_row_does_not_excuse_a_later_fault():
    rows = log()
    finding = failures(rows[:40] + rows[39:70] + rows[71:], columns={}, eta=0.05)["probabilities"]
    assert "written twice" not in finding.message


def test_a_restart_is_named():
    rows = [without(row, "ts", "seen") for row in log() + log(seed=1)]
    finding = failures(rows, columns={}, eta=0.05)["probabilities"]
    assert finding.figures["line"] == 101 and "looks restarted" in finding.message


def test_times_in_two_units_are_named():
    rows = [row | {"ts": 1.7e9 + row["ts"], "seen": 1000 * (1.7e9 + row["seen"])} for row in log(delay=4)]
    assert "one unit and one time zone" in failures(rows, eta=0.05)["probabilities"].message


def test_an_empty_loss_that_has_a_time_is_noted():
    rows = log(delay=4, lost=0.1)
    assert "taken as lost" not in audited(rows, eta=0.05)[0].get("notes", "")
    timed_out = [row | {"seen": row["seen"] or row["ts"] + 60} for row in rows]
    header, found = audited(timed_out, eta=0.05)
    lost = sum(row["loss"] is None for row in rows)
    assert found["probabilities"].passed and f"time in 'seen' and nothing in 'loss': {lost}." in header["notes"]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_csv_files_may_be_joined(mark):
    days = [mark + Path(write_csv("day.csv", rows)).read_text("utf-8") for rows in (log()[:50], log()[50:])]
    Path("days.csv").write_text("".join(days), "utf-8")
    result = audit("days.csv", stated("exp3", {"eta": "0.05"}))
    assert all(finding.passed for finding in result.findings)
    assert (
        "100 rows" in result.header["log"] and "Repeated headers passed over: 1, from line 52" in result.header["notes"]
    )


def test_digits_that_were_cut_off_are_named_in_mid_run_too():
    rows = [row | {"p": [math.floor(p * 1e6) / 1e6 for p in row["p"]]} for row in log()]
    start = next(t for t, row in enumerate(rows) if sum(row["p"]) < 1 - 1.6e-6)
    assert "give --truncated" in failures(rows[start:], eta=0.05)["probabilities"].message
    assert not failures(rows[start:], eta=0.05, options={"truncated": True})


def test_the_order_in_which_the_rows_follow_is_named():
    newest_first = [without(row, "ts", "seen") for row in reversed(log())]
    assert "newest first" in failures(newest_first, columns={}, eta=0.05)["probabilities"].message
    set_back = [without(row, "seen") | {"ts": row["ts"] - 20.5 * (row["ts"] > 50)} for row in log()]
    assert "clock was set back" in failures(set_back, columns={"time": "ts"}, eta=0.05)["probabilities"].message


def test_an_array_as_postgresql_exports_it_is_read():
    rows = [without(row, "p") | {"chances": "{" + ",".join(map(str, row["p"])) + "}"} for row in log()]
    result = audit(write_csv("log.csv", rows), stated("exp3", {"eta": "0.05"}, {"p": "chances"}))
    assert all(finding.passed for finding in result.findings) and "full distributions" in result.header["log"]
