"""Late, batched and lost losses."""

import random
from datetime import UTC, datetime, timedelta, timezone
from functools import cache

import pytest

from omdcheck import catalog, f64
from omdcheck.gate.audit import audit, timing
from omdcheck.gate.audit.settings import BANDITS
from omdcheck.loading import UsageError
from tests.audit.logs import reference, stated
from tests.audit.service import (
    FAULTS,
    TIMES,
    audited,
    failures,
    propensities_alone,
    rounded,
    serve,
    without,
    write_csv,
)

EXP3 = {"d": 3, "eta": 0.05}


@cache
def log(rounds=200, **service):
    return list(serve(f64.Exp3(3, 0.05), rounds, **service))


def untimed(rows):
    return [without(row, "ts", "seen") for row in rows]


@pytest.mark.parametrize("kind", [name for name in BANDITS if name != "tsallis-inf-rv"])
def test_right_logs_with_late_and_lost_losses_pass(kind):
    parameters = {"d": 3} | catalog.kind(kind).tuned(3, 150)
    rows = rounded(serve(reference(kind, 3, parameters), 150, delay=4, lost=0.05), ".6g")
    for written in (rows, propensities_alone(rows)):
        header, found = audited(written, kind, **parameters)
        assert (found["probabilities"].verdict, found["sampling"].verdict) == ("holds", "holds")
        assert found["guarantee-whole-run"].verdict == "skipped" and "late" in found["guarantee-whole-run"].message
        lost = sum(row["loss"] is None for row in rows)
        assert header["losses"].endswith(f"; {lost} never arrived")
        assert found["probabilities"].figures["never_arrived"] == lost > 0


def test_a_kind_with_no_law_for_late_losses_is_refused():
    with pytest.raises(UsageError, match="late or lost, which tsallis-inf-rv cannot be checked for"):
        audited(log(delay=3), "tsallis-inf-rv")


def test_times_that_show_no_delay_keep_the_guarantees():
    header, found = audited(log(), **EXP3)
    assert {finding.verdict for finding in found.values()} == {"holds"}
    assert header["losses"] == "0 arrived late; 0 never arrived"


@pytest.mark.parametrize(("timing", "write"), [({"delay": 3}, propensities_alone), ({"batch": 4}, list)])
@pytest.mark.parametrize(("fault", "cause"), [*zip(FAULTS, ["at arrival", "drops a late loss", "a late loss twice"])])
def test_wrong_ways_to_take_a_late_loss_fail_and_are_named(fault, cause, timing, write):
    rows = write(rounded(log(100, fault=fault, **timing), ".6g"))
    finding = failures(rows, **EXP3, batch=timing.get("batch", 1))["probabilities"]
    assert finding.verdict == "wrong" and cause in finding.figures["diagnosis"]


def test_the_loss_that_was_dropped_is_placed_by_its_line():
    rows = [dict(row) for row in log(delay=3)]
    line = next(row["ts"] + 1 for row in rows[120:] if row["seen"] > row["ts"] + 2)
    learner = f64.Exp3(3, 0.05)
    real_update = learner.update
    learner.update = lambda arm, loss, **more: loss == rows[line - 1]["loss"] or real_update(arm, loss, **more)
    finding = failures(serve(learner, 200, delay=3), **EXP3)["probabilities"]
    assert finding.figures["diagnosis"].endswith(f"that of the draw in line {line}")


@pytest.mark.usefixtures("no_hints")
def test_rows_may_come_in_any_order():
    rows = log(delay=3, lost=0.05)
    by_arrival = sorted(rows, key=lambda row: row["seen"] or 0)
    for ordered in (by_arrival, rows[::-1], random.Random(0).sample(rows, len(rows))):
        assert not failures(ordered, **EXP3) and not failures(propensities_alone(ordered), **EXP3)
    wrong = [row | {"p": [0.3, 0.3, 0.4]} if row["ts"] == 150 else row for row in rows][::-1]
    assert "line 50 (draw 151)" in failures(wrong, **EXP3)["probabilities"].message


def test_a_missing_rate_is_estimated_under_delays():
    found = audited(rounded(log(delay=3), ".6g"))[1]["probabilities"]
    assert found.passed and found.figures["estimated"]["eta"] == pytest.approx(0.05, rel=1e-4)


@pytest.mark.usefixtures("no_hints")
def test_batches_need_no_times_and_can_have_delays_too():
    assert not failures(untimed(log(batch=8)), columns={}, batch=8, **EXP3)
    assert "probabilities" in failures(untimed(log(batch=8)), columns={}, batch=4, **EXP3)
    assert not failures(log(batch=8, delay=5, lost=0.05), batch=8, **EXP3)


@pytest.mark.parametrize("options", [{}, {"first_round": 44}])
def test_a_batched_log_may_start_within_a_batch(options):
    header, found = audited(untimed(log(batch=8)[43:]), columns={}, options=options, batch=8, **EXP3)
    assert found["probabilities"].passed and "the first 6 distributions are taken on trust" in header["start"]


def test_a_delayed_log_may_start_in_mid_run_and_still_shows_a_fault():
    header, found = audited(log(400, delay=3)[50:], **EXP3)
    assert found["probabilities"].passed and 250 < found["probabilities"].cases < 350
    assert "losses from before the log" in header["start"]
    finding = failures(log(400, delay=3, fault="divides late")[50:], **EXP3)["probabilities"]
    assert "at arrival" in finding.figures["diagnosis"]
    assert failures(log(400, delay=3, fault="drops one")[50:], **EXP3)["probabilities"].verdict == "wrong"


def test_a_schedule_may_count_draws_or_losses():
    class CountsDraws:
        def __init__(self):
            self.t = 0
            self.totals = [0.0] * 3

        def probabilities(self):
            self.t += 1
            return f64.omd_step(f64.Tsallis(0.5), [1 / 3] * 3, self.totals, self.t**-0.5)

        def update(self, arm, loss, probability):
            self.totals[arm] += loss / probability

    for learner, said in ((CountsDraws(), "the draws"), (f64.TsallisINF(3), "the losses that have arrived")):
        header, found = audited(serve(learner, 60, delay=3), "tsallis-inf")
        assert found["probabilities"].passed and header["schedule"] == f"t counts {said}"


def test_at_equal_times_either_order_passes_and_is_said():
    draws_first = log(delay=3, whole_times=True)
    losses_first = [row | {"seen": row["seen"] + 1} for row in draws_first]
    for rows, order in ((draws_first, "draws first"), (losses_first, "losses first")):
        header, found = audited(rows, **EXP3)
        assert found["probabilities"].passed and header["at equal times"] == order
    assert "at equal times" not in audited(log(delay=3), **EXP3)[0]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.usefixtures("no_hints")
def test_equal_times_do_not_excuse_a_fault(fault):
    assert failures(log(100, delay=3, whole_times=True, fault=fault), **EXP3)["probabilities"].verdict == "wrong"


def by_a_coarse_clock(rows, tick):
    return [row | {"ts": row["ts"] // tick, "seen": row["seen"] // tick} for row in rows]


@pytest.mark.parametrize("write", [list, propensities_alone])
def test_where_neither_order_fits_throughout_each_tie_has_its_own(write):
    for rows in (by_a_coarse_clock(log(100, delay=3), 0.7), by_a_coarse_clock(log(50, delay=1), 3)):
        header, found = audited(write(rounded(rows, ".6g")), **EXP3)
        assert found["probabilities"].passed and "as each row shows" in header["at equal times"]


@pytest.mark.usefixtures("no_hints")
def test_that_freedom_hides_no_fault_and_leaves_the_rate_to_be_found():
    for fault in FAULTS:
        rows = by_a_coarse_clock(log(100, delay=3, fault=fault), 0.7)
        assert failures(rows, **EXP3)["probabilities"].verdict == "wrong"
    assert not failures(by_a_coarse_clock(log(60, delay=3, seed=1), 0.7))


@pytest.mark.usefixtures("no_hints")
def test_times_that_hide_the_order_are_named_and_not_blamed_on_the_learner(monkeypatch):
    finding = failures(by_a_coarse_clock(log(delay=30), 50), **EXP3)["probabilities"]
    assert finding.verdict == "undecided" and "50 draws have the same time" in finding.message
    monkeypatch.setattr(timing, "_SPARE_ROWS", 5000)
    finding = failures(by_a_coarse_clock(log(delay=3), 0.7), **EXP3)["probabilities"]
    assert finding.verdict == "undecided" and "Too many losses share their time" in finding.message


def test_draws_of_one_time_may_be_listed_by_arm():
    rows = [row | {"ts": row["ts"] // 200, "seen": row["ts"] // 200} for row in log(800, batch=200)]
    assert not failures(sorted(rows, key=lambda row: (row["ts"], row["arm"])), **EXP3)


START = datetime(2024, 3, 31, 23, 59, 0, tzinfo=UTC)


def moment(seconds):
    return START + timedelta(seconds=seconds)


SPELLINGS = {
    "ISO": lambda t: moment(t).isoformat(),
    "Z and milliseconds": lambda t: f"{moment(t):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z",
    "a space and no zone": lambda t: f"{moment(t):%Y-%m-%d %H:%M:%S.%f}",
    "Python's logging": lambda t: f"{moment(t):%Y-%m-%d %H:%M:%S,%f}"[:-3],
    "UTC": lambda t: f"{moment(t):%Y-%m-%d %H:%M:%S.%f} UTC",
    "Go": lambda t: f"{moment(t):%Y-%m-%d %H:%M:%S.%f %z} UTC",
    "Go, with a zone's name": lambda t: f"{moment(t):%Y-%m-%d %H:%M:%S.%f} +0100 CET",
    "Java, as summer time starts": lambda t: (
        f"{moment(t).astimezone(timezone(timedelta(hours=1 if t < 60 else 2))).isoformat()}[Europe/Paris]"
    ),
    "zones that differ": lambda t: moment(t).astimezone(timezone(timedelta(hours=int(t) % 5 - 2))).isoformat(),
    "slashes and PM": lambda t: "{0.year}/{0.month}/{0.day} {0:%I:%M:%S.%f %p}".format(moment(t)).replace(" 0", " "),
    "nanoseconds apart": lambda t: f"2024-03-31T23:59:00.{round(t * 10**4):09}Z",
    "nanoseconds since 1970": lambda t: 1_711_929_540 * 10**9 + round(t * 10**4),
    "seconds since 1970": lambda t: f"1711929540.{round(t * 10**4):09}",
    "decimal commas": lambda t: f"{t:.4f}".replace(".", ","),
    "a spreadsheet's days": lambda t: f"{45382 + t / 86400:.15g}",
}


def respelled(spelling, lost=""):
    rows = log(delay=3, lost=0.05)
    return [
        row | {"ts": spelling(row["ts"])} | ({"seen": spelling(row["seen"])} if row["seen"] else {"loss": lost})
        for row in rows
    ]


def audit_csv(rows):
    return audit(write_csv("log.csv", rows, delimiter=";"), stated("exp3", {"eta": "0.05"}, TIMES)).findings[0]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_usual_spelling_of_the_times_gives_one_verdict(spelling):
    assert audit_csv(respelled(SPELLINGS[spelling])).verdict == "holds"


@pytest.mark.parametrize("lost", ["NA", "NULL", "\\N", "nan", "#N/A"])
def test_every_usual_spelling_of_nothing_is_a_lost_loss(lost):
    assert audit_csv(respelled(str, lost)).verdict == "holds"


@pytest.mark.parametrize(
    ("spelling", "message"),
    [
        (lambda t: f"{moment(t):%d/%m/%Y %H:%M:%S}", "line 2: 'ts' is '31/03/2024 23:59:00', a date whose day and"),
        (lambda t: f"{moment(t):%M:%S.%f}"[:7], "line 2: 'ts' is '59:00.0', which cannot be read as a time"),
        (lambda t: f"{moment(t):%Y-%m-%d %H:%M:%S} CST", "whose zone has a name and no offset"),
        (lambda t: f"{round(t * 100):,}", "',' may separate thousands or decimals"),
        (lambda t: f"{round(t * 100):,}".replace(",", "."), "'.' may separate thousands or decimals"),
        (lambda t: f"{t * 100:,.2f}", "has a separator of thousands"),
        (lambda t: moment(t).isoformat() if t < 9 else t, "which is a number, and the first time"),
        (lambda t: moment(t).isoformat()[: None if t < 9 else -6], "which is a date with no time zone"),
        (lambda t: "inf" if t == 5 else t, "line 7: 'ts' is 'inf', which cannot be read"),
        (lambda t: "" if t == 5 else t, "line 7: 'ts' is empty"),
        (lambda t: 99 if t == 5 else t, "line 7: the loss arrives at .*, before its draw at 99"),
    ],
)
def test_times_that_cannot_be_read_exactly_are_refused_with_the_line(spelling, message):
    with pytest.raises(UsageError, match=message):
        audit_csv(respelled(spelling))


def test_a_loss_needs_its_time_and_an_empty_one_needs_the_option():
    with pytest.raises(UsageError, match="line 1: 'seen' is empty, and 'loss' is not"):
        audited([row | {"seen": None} for row in log()], **EXP3)
    with pytest.raises(UsageError, match=r"'loss' is empty. If it never arrived, give the times"):
        audited(log(lost=0.05), columns={}, **EXP3)
    with pytest.raises(UsageError, match="Give --column time=NAME too"):
        audited(log(), columns={"loss_time": "seen"}, **EXP3)


def test_a_record_whose_loss_never_arrived_may_lack_the_fields():
    rows = [without(row, "loss", "seen") if row["loss"] is None else row for row in log(delay=3, lost=0.5, seed=2)]
    assert "loss" not in rows[0] or "loss" not in rows[1]
    assert not failures(rows, **EXP3)


@pytest.mark.parametrize("write", [list, propensities_alone])
@pytest.mark.parametrize(
    ("rows", "hint"),
    [
        (lambda: untimed(log(batch=8)), "give --set batch=8."),
        (lambda: untimed(log(batch=6, binary=True)), "give --set batch=6."),
        (lambda: log(delay=3), "give --column time=ts --column loss_time=seen."),
        (lambda: log(delay=0.15), "give --column time=ts --column loss_time=seen."),
        (lambda: untimed(log(delay=3)), "If losses arrive late"),
        (lambda: log()[:1] + log()[:0:-1], "--column time=ts"),
    ],
)
@pytest.mark.usefixtures("no_diagnosis")
def test_a_log_that_fails_for_want_of_an_option_is_told_which(rows, hint, write):
    assert hint in failures(write(rows()), columns={}, **EXP3)["probabilities"].message


def test_a_batched_log_that_starts_in_mid_run_is_told_too():
    assert "give --set batch=8." in failures(untimed(log(batch=8))[43:], columns={}, **EXP3)["probabilities"].message


def test_a_log_in_which_no_loss_arrives_decides_nothing():
    finding = failures(log(20, lost=1), **EXP3)["probabilities"]
    assert finding.verdict == "undecided" and "shows no update" in finding.message


def test_no_option_is_offered_that_does_not_fit():
    message = failures(log(), columns={}, d=3, eta=0.06)["probabilities"].message
    assert "give --" not in message and "looks" not in message
