import json
import re
import shlex
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from omdcheck import catalog, f64
from omdcheck.cli import app
from omdcheck.finding import Case
from omdcheck.gate.audit import audit, replay
from omdcheck.gate.audit.settings import BANDITS
from omdcheck.loading import UsageError, load
from tests.audit.logs import FORMS, play, reference, stated, write
from tests.subjects.zoo import BY_NAME

EXP3 = stated("exp3", {"d": "3", "eta": "0.05"})


@cache
def right(kind):
    parameters = {"d": 3} | ({"eta": 0.05} if kind == "exp3" else catalog.kind(kind).tuned(3, 400))
    settings = stated(kind, {name: str(value) for name, value in parameters.items()})
    return play(reference(kind, 3, parameters), 400), settings


@cache
def wrong(name, rounds=400):
    return play(load(BY_NAME[name].source)(3, 0.05), rounds, own_sampler="Samples" in name)


def found(run, settings=EXP3, **writing):
    return {finding.id: finding for finding in audit(write("log.csv", run, **writing), settings).findings}


def failed(run, settings=EXP3, **writing):
    return {id for id, finding in found(run, settings, **writing).items() if not finding.passed}


def without(settings, name):
    return settings.but(parameters={key: value for key, value in settings.parameters.items() if key != name})


def nudged(run, row, factor):
    arms, losses, p = (column.copy() for column in run)
    p[row, arms[row]] *= factor
    return arms, losses, p


def command(line):
    return CliRunner().invoke(app, shlex.split(line))


@pytest.mark.parametrize(
    ("kind", "form"), [*product(["exp3"], FORMS), *zip(BANDITS[1:], FORMS), *zip(BANDITS[1:], reversed(FORMS))]
)
def test_right_logs_pass_whole_in_part_and_as_propensities(kind, form):
    run, settings = right(kind)
    whole = found(run, settings, form=form)
    assert {finding.verdict for finding in whole.values()} == {"holds"}
    assert whole["probabilities"].cases == whole["sampling"].cases == 400
    assert not failed(run, settings.but(first_round=151), form=form, start=150)
    assert kind == "tsallis-inf-rv" or not failed(run, settings, form=form, propensity=True)


@pytest.mark.parametrize(("form", "propensity"), [(".17g", True), (".6g", False), (".6f", True)])
@pytest.mark.usefixtures("no_hints")
def test_wrong_logs_fail_the_right_check(form, propensity):
    for name in ("Exp3Stale", "Exp3Unweighted"):
        for settings in (EXP3, without(EXP3, "eta")):
            assert "probabilities" in failed(wrong(name, 60), settings, form=form, propensity=propensity)
    assert failed(wrong("Exp3SamplesByNoisyMaximum", 2000), form=form, propensity=propensity) == {"sampling"}


@pytest.mark.parametrize("form", [".17g", ".6g"])
def test_the_gate_names_the_cause(form):
    for name in ("Exp3Stale", "Exp3Unweighted", "Exp3DoubleRate"):
        assert re.search(BY_NAME[name].cause, found(wrong(name), form=form)["probabilities"].figures["diagnosis"])


@pytest.mark.usefixtures("no_hints")
def test_the_range_of_the_losses_and_the_accuracy_can_be_stated():
    arms, losses, p = right("exp3")[0]
    assert not failed((arms, 10 * losses, p), stated("exp3", {"eta": "0.005", "losses": "0..10"}))
    run = nudged((arms, losses, p), 9, 1 + 1e-6)
    assert failed(run) and not failed(run, stated("exp3", {"eta": "0.05", "accuracy": "1e-5"}))


@pytest.mark.parametrize("kind", BANDITS[1:])
@pytest.mark.usefixtures("other_kinds")
def test_a_log_that_fits_another_kind_is_told_which(kind):
    run, settings = right(kind)
    run = [column[:60] for column in run]
    eta = settings.parameters["eta"] if {"eta", "gamma"} <= settings.parameters.keys() else "0.05"
    message = found(run, stated("exp3", {"eta": eta}), form=".6g")["probabilities"].message
    assert re.search(f"give --as {kind}\\.|this is `{kind}`", message)


@pytest.mark.usefixtures("other_kinds")
def test_a_log_of_no_stated_kind_is_told_which_it_fits_if_any():
    def header(run):
        return audit(write("log.csv", [column[:60] for column in run], ".6g"), stated("bandit")).header

    assert re.fullmatch(
        r"The rows follow exp3, eta = 0\.0(5|4999)\d*: give --as exp3\.", header(right("exp3")[0])["kind"]
    )
    assert "kind" not in header(wrong("Exp3Unweighted"))


def test_the_guarantees_can_fail():
    findings = found(wrong("Exp3Rewards"))
    assert {id for id, finding in findings.items() if not finding.passed} == set(findings) - {"sampling"}
    assert {finding.fault for finding in findings.values()} == {"It treats losses as rewards", ""}


def test_one_impossible_draw_is_named():
    arms, losses, p = np.zeros(200, int), np.zeros(200), np.tile([1, np.exp(-90)], (200, 1))
    arms[120] = 1
    findings = found((arms, losses, p), without(EXP3, "d"))
    assert findings["probabilities"].passed and findings["sampling"].figures["row"] == 121


@pytest.mark.parametrize(("form", "row"), [(".17g", 63), (".6g", 64), (".4g", 301)])
@pytest.mark.usefixtures("no_hints")
def test_the_stated_sensitivity_is_honest_and_the_first_bad_row_is_named(form, row):
    run, _ = right("exp3")
    visible = found(run, form=form)["probabilities"].figures["smallest_visible_fault"]["99%"]
    assert visible < {".17g": 1e-6, ".6g": 1e-4, ".4g": 1e-2}[form]
    finding = found(nudged(run, row, 1 + 1.5 * visible), form=form)["probabilities"]
    assert (finding.figures["row"], finding.figures["line"]) == (row + 1, row + 2)


@pytest.mark.parametrize("propensity", [False, True])
@pytest.mark.parametrize(
    ("kind", "name"), [("exp3", "eta"), ("inf", "eta"), ("exp3-gamma", "gamma"), ("exp3-ix", "gamma")]
)
def test_a_missing_rate_is_estimated_and_said_to_be(kind, name, propensity):
    run, settings = right(kind)
    result = audit(write("log.csv", run, ".6g", propensity), without(settings, name))
    assert all(finding.passed for finding in result.findings) and "estimated" in result.header["as"]
    assert result.findings[0].figures["estimated"][name] == pytest.approx(float(settings.parameters[name]), rel=1e-2)


@pytest.mark.parametrize("form", [".17g", ".6g"])
@pytest.mark.parametrize(("kind", "d", "name", "value"), [("inf", 30, "eta", 0.003), ("exp3", 10, "eta", 0.24)])
def test_the_estimate_is_as_exact_as_the_whole_log_demands(kind, d, name, value, form):
    run = play(reference(kind, d, {name: value, "q": 0.5}), 800, seed=2)
    finding = found(run, stated(kind), form=form)["probabilities"]
    assert finding.passed and finding.figures["estimated"][name] == pytest.approx(value, rel=1e-3)


def test_the_estimate_aims_for_the_middle_and_does_not_creep_along_an_edge():
    eta = 0.1 * catalog.kind("log-barrier").tuned(10, 3000)["eta"]
    run = play(f64.LogBarrierBandit(10, eta), 3000, seed=10, binary=True)
    assert not failed(run, stated("log-barrier"))


def test_the_estimate_does_not_leap_to_and_fro_over_the_value():
    run = play(f64.Exp3Gamma(3, 0.25285702716856423), 240, seed=5, binary=True)
    assert not failed(run, stated("exp3-gamma"), form=".6g")


@pytest.mark.usefixtures("no_hints")
def test_with_no_rate_given_a_late_fault_is_still_named():
    result = audit(write("log.csv", nudged(right("exp3")[0], 300, 1.01), ".6g"), without(EXP3, "eta"))
    finding = result.findings[0]
    assert "from the first 300 rows" in result.header["as"] and result.findings[-1].verdict == "skipped"
    assert (finding.figures["row"], finding.figures["estimated"]["eta"]) == (301, pytest.approx(0.05, rel=1e-4))


@pytest.mark.parametrize(("kind", "name"), [("exp3", "eta"), ("exp3-gamma", "gamma")])
@pytest.mark.parametrize("fault", ["backwards", "Exp3Rewards"])
@pytest.mark.usefixtures("no_hints")
def test_where_no_rate_fits_none_is_stated_or_used(kind, name, fault):
    run = [column[::-1] for column in right(kind)[0]] if fault == "backwards" else wrong(fault)
    result = audit(write("log.csv", run), stated(kind))
    probabilities, _, *guarantees = result.findings
    assert probabilities.verdict == "wrong" and f"no value of {name} was found" in probabilities.message
    assert f"{name} unknown" in result.header["as"] and "estimated" not in probabilities.figures
    assert "should have" not in probabilities.message and {finding.verdict for finding in guarantees} == {"skipped"}


@pytest.mark.usefixtures("no_hints")
def test_a_thousand_arms():
    run = play(f64.Exp3(1000, 0.001), 70)
    assert not failed(run, stated("exp3"), form=".6g")
    assert found(nudged(run, 65, 1.01), stated("exp3", {"eta": "0.001"}))["probabilities"].figures["row"] == 66


@pytest.mark.parametrize("gamma", [0.45, 0.55, 0.9])
def test_the_estimate_tells_apart_two_values_that_explain_one_step(gamma):
    finding = found(play(f64.Exp3Gamma(3, gamma), 50), stated("exp3-gamma"))["probabilities"]
    assert finding.passed and finding.figures["estimated"]["gamma"] == pytest.approx(gamma, rel=1e-4)


@pytest.mark.usefixtures("no_hints")
def test_a_learner_that_never_moves_does_not_hide_behind_short_numbers():
    run = np.random.default_rng(0).integers(10, size=50), np.ones(50), np.full((50, 10), 0.1)
    assert found(run, stated("exp3", {"eta": "0.001"}), form="g")["probabilities"].verdict == "wrong"
    verdicts = [finding.verdict for finding in found(run, stated("exp3"), form="g").values()]
    assert verdicts == ["undecided", "holds", "skipped", "skipped"]


@pytest.mark.parametrize("settings", [EXP3, without(EXP3, "eta")])
@pytest.mark.usefixtures("no_diagnosis")
def test_short_losses_are_exact_unless_said_to_be_rounded_and_the_failure_says_so(settings):
    arms, losses, p = (column[:20] for column in right("exp3")[0])
    for decimals in (1, 2) if settings == EXP3 else (2,):
        run = arms, losses.round(decimals), p
        assert f"give --loss-digits {decimals}." in found(run, settings)["probabilities"].message
        assert not failed(run, settings.but(loss_digits=decimals))
    assert not failed((arms, losses.round(3), p), settings)
    assert "--loss-digits" not in found(nudged(run, 9, 2), settings, form=".6g")["probabilities"].message


@pytest.mark.usefixtures("other_kinds")
def test_no_option_is_offered_that_would_hide_a_named_fault():
    learner, rng, record = reference("exp3", 3, {"eta": 0.104}), np.random.default_rng(0), []
    for loss in rng.choice([0.3, 0.5, 0.7], 20):
        record.append((learner.sample(rng), loss, learner.probabilities()))
        learner.update(*record[-1][:2])
    message = found([*map(np.array, zip(*record))], stated("exp3", {"eta": "0.1"}))["probabilities"].message
    assert "multiplied by 1.04" in message and "give --" not in message


def test_a_float32_learner_passes_only_as_one_and_the_failure_says_so():
    run = play(load(BY_NAME["Exp3Float32"].source)(3, 0.05), 200)
    assert "give --dtype float32" in found(run)["probabilities"].message
    assert not failed(run, EXP3.but(dtype="float32"))


@pytest.mark.parametrize(
    ("kind", "form"), [*product(["exp3"], ["shortest", ".7g", ".8g", ".9f", ".17g"]), ("tsallis-inf", "shortest")]
)
@pytest.mark.usefixtures("no_hints")
def test_a_log_stored_as_float32_passes_and_still_shows_a_small_fault(kind, form):
    def stored(run):
        columns = (column.astype(np.float32) for column in run[1:])
        return run[0], *(column.astype(str).astype(float) if form == "shortest" else column for column in columns)

    (run, settings), writing = right(kind), {"form": form.replace("shortest", ".17g")}
    assert {finding.verdict for finding in found(stored(run), settings, **writing).values()} == {"holds"}
    assert not failed(stored(run), settings, propensity=True, **writing)
    assert found(stored(nudged(run, 99, 1 + 1e-5)), settings, **writing)["probabilities"].figures["row"] == 100


@pytest.mark.parametrize(
    ("kind", "rate", "writing"),
    [
        ("exp3", "given", {}),
        ("exp3", "eta", {"start": 100}),
        ("exp3", "given", {"propensity": True}),
        ("tsallis-inf", "given", {}),
        ("tsallis-inf", "given", {"propensity": True}),
    ],
)
def test_probabilities_recorded_after_the_update_are_named(kind, rate, writing):
    (arms, losses, p), settings = right(kind)
    finding = found((arms[:-1], losses[:-1], p[1:]), without(settings, rate), form=".6g", **writing)["probabilities"]
    assert "after its update" in finding.figures["diagnosis"]


def test_a_cause_is_placed_by_its_line_since_the_round_may_not_be_known():
    arms, losses, p = right("exp3")[0]
    message = found((arms, losses / np.repeat([1, 2], [300, 100]), p), start=100)["probabilities"].message
    assert "from line 202 on" in message and "round" not in message


@pytest.mark.usefixtures("no_hints")
def test_a_start_in_mid_run_is_seen_and_said():
    result = audit(write("log.csv", right("exp3")[0], start=100), EXP3)
    assert [finding.verdict for finding in result.findings] == ["holds", "holds", "holds", "skipped"]
    assert "mid-run" in result.header["start"]
    assert "probabilities" in failed(wrong("Exp3Stale"), start=100)
    assert "probabilities" in failed(right("exp3")[0], EXP3.but(first_round=1), start=100)


@pytest.mark.parametrize("form", [".17g", ".6g", ".4f"])
@pytest.mark.parametrize("order", [(0, 1, 2, 3, 4), (0, 2, 3, 4, 1)])
@pytest.mark.usefixtures("no_hints")
def test_a_last_line_cut_inside_a_number_is_named_and_not_blamed_on_the_learner(order, form):
    path = Path(write("log.csv", [column[:30] for column in right("exp3")[0]], form))
    text = "\n".join(",".join(line.split(",")[i] for i in order) for line in path.read_text().splitlines())

    def result(text):
        path.write_text(text)
        try:
            result = audit("log.csv", EXP3)
        except UsageError as error:
            return str(error)
        assert all(finding.passed for finding in result.findings)
        return result.header.get("notes", "")

    assert result(text) == ""
    for end in (text.rindex(",") + 2, text.rindex(",") + 4, -3):
        assert re.search("ine 31 (looks|may be) cut off", result(text[:end]))


@pytest.mark.parametrize("value", [-0.5, 0, 7, 1e300])
@pytest.mark.parametrize("propensity", [False, True])
@pytest.mark.usefixtures("no_hints")
def test_a_number_that_is_no_probability_is_a_failure(value, propensity):
    for kind in ("exp3", "inf", "exp3-gamma", "log-barrier"):
        run, settings = right(kind)
        assert (
            found(nudged([column[:20] for column in run], 9, value), settings, propensity=propensity)[
                "probabilities"
            ].figures["line"]
            == 11
        )


@pytest.mark.parametrize(
    ("options", "writing", "message"),
    [
        ("--as hedge", {}, "must be exp3 or"),
        ("--as exp3 --set eta", {}, "NAME=VALUE"),
        ("--as exp3 --set eta=-1", {}, "eta = -1"),
        ("--as exp3 --set d=4", {}, "probabilities for 3 arms"),
        ("--as exp3 --column cost=x", {}, "columns = 'cost'"),
        ("--as exp3 --set losses=0..0.1", {}, "line 2: the loss is"),
        ("--as exp3-ix", {}, "Only one of eta and gamma"),
        ("--as exp3", {"start": 399}, "one row"),
        ("--as tsallis-inf", {"start": 9}, "--first-round N"),
        ("--as exp3 --set d=3", {"start": 9, "propensity": True}, "mid-run"),
        ("--as tsallis-inf-rv --set d=3", {"propensity": True}, "propensities alone"),
    ],
)
def test_a_check_that_cannot_be_made_exits_with_2(options, writing, message):
    write("log.csv", right("exp3")[0], **writing)
    result = command(f"audit log.csv {options}")
    assert (result.exit_code, message in result.output, Path("reports").exists()) == (2, True, False)


@pytest.mark.usefixtures("no_hints")
def test_a_failure_is_reported_and_replays_until_the_log_is_right():
    write("my log.csv", wrong("Exp3Unweighted"))
    result = command("audit 'my log.csv' --as exp3 --set eta=0.05")
    assert result.exit_code == 1 and "my log.csv, line 3 (row 2)" in result.output
    check = json.loads(Path("reports/summary.json").read_bytes())["checks"][0]
    again = json.loads(Path("reports", check["case"]).read_bytes())["command"].removeprefix("omdcheck")
    assert command(again).exit_code == 1
    write("my log.csv", right("exp3")[0])
    assert command(again).exit_code == 0
    result = command("audit 'my log.csv' --as exp3 --set eta=0.05")
    assert result.exit_code == 0 and "would have been seen" in result.output


@pytest.mark.parametrize("stored", [{}, {"kind": "exp3", "parameters": [1]}, {"kind": "exp3", "digits": 6.5}])
def test_a_malformed_case_is_refused(stored):
    with pytest.raises(UsageError, match="must be"):
        replay("probabilities", Case("audit", write("log.csv", right("exp3")[0]), stored))


def test_rows_whose_digits_could_hide_any_fault_are_not_counted():
    run = play(f64.Exp3(3, 0.2), 400)
    finding = found(run, stated("exp3", {"d": "3", "eta": "0.2"}), form=".2f", propensity=True)["probabilities"]
    assert finding.passed and 0 < finding.cases < 400 and f"leaves out {400 - finding.cases} " in finding.message
    settled = np.zeros(9, int), np.ones(9), np.tile([1.0, 0.0], (9, 1))
    assert found(settled, without(EXP3, "d").but(digits=1), form=".0f")["probabilities"].verdict == "undecided"
