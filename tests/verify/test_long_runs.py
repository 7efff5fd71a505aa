"""Long runs, stated ranges, equations as preconditions, and thresholds. tests/campaigns/claims.py tries more seeds."""

import importlib
import itertools
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from omdcheck import check, claim, domains, eq, leq
from omdcheck.language import patterns
from omdcheck.verify import threshold
from omdcheck.verify.discovery import claims_in
from omdcheck.verify.settings import SETTINGS

QUICK = SETTINGS["quick"]
BRIEF = replace(QUICK, examples=10, work=5e4, reach={})
PAIRS = claims_in(str(Path(__file__).with_name("late_claims.py")))
HIDDEN = claims_in(str(Path(__file__).with_name("hidden_claims.py")))
ADAM = claims_in(str(Path(__file__).parents[2] / "examples/adam.py"))
POINT, LOSS, UNIT = domains.simplex(), domains.vector(0, 1), domains.scalar(0, 1)


@pytest.mark.parametrize("each", PAIRS, ids=lambda each: each.id)
def test_a_claim_that_fails_late_is_refuted_and_its_twin_holds(each):
    finding = check(each, 0, replace(BRIEF, work=1e5 if each.id.endswith("late") else 2e4))
    assert finding.verdict == ("refuted" if each.id.endswith("late") else "holds"), finding.message
    if finding.case:
        assert 20 <= each.sizes(finding.case.input)["T"] <= 500
        assert len(finding.shown_input) < 200 and not each(**eval(f"dict({finding.shown_input})"))


@pytest.mark.parametrize("each", ADAM, ids=lambda each: each.id)
def test_the_examples_from_adam_get_the_verdicts_that_they_expect(each):
    assert check(each, 0, replace(BRIEF, work=1e5)).passed


@pytest.mark.parametrize("each", HIDDEN, ids=lambda each: each.id)
def test_a_counterexample_that_is_easy_to_miss_is_found_and_its_twin_holds(each):
    work = 4e5 if each.id == "false_adaptive_gradient_constant" else 5e4 if each.id.startswith("false") else 2e4
    finding = check(each, 0, replace(BRIEF, work=work))
    assert finding.verdict == ("refuted" if each.id.startswith("false") else "holds"), finding.message


def at_most_40(T=None):
    return claim(g=domains.series(0, 1, T=T))(lambda m, g: leq(g.sum(), 40))


def test_a_claim_that_states_no_horizon_is_about_every_one():
    finding = check(at_most_40(), 0, BRIEF)
    assert "g = [1 for 41 rounds]: lhs = 41 > 40" in finding.message and finding.case.input == {"g": [1] * 41}
    stated = check(at_most_40((1, 40)), 0, replace(BRIEF, reach=QUICK.reach))
    assert stated.verdict == "holds" and not stated.warning and stated.figures["reached"] == {"T": 40}


def test_a_claim_that_raises_on_a_long_run_is_undecided():
    def short(m, g):
        return leq(g.sum(), [1, 2, 3, 4, 5, 6][len(g) - 1])

    assert check(claim(g=domains.series(0, 1))(short), 0, BRIEF).verdict == "undecided"


def test_where_cost_stops_the_search_short_the_pass_has_a_warning():
    @claim(g=domains.series(0, 1))
    def every_choice_of_signs(m, g):
        return leq(m.max([g @ np.array(signs) for signs in itertools.product([-1, 1], repeat=len(g))]), len(g))

    settings = replace(QUICK, examples=10, work=2e4)
    finding = check(every_choice_of_signs, 0, settings)
    reached = finding.figures["reached"]["T"]
    assert (finding.verdict, finding.passed) == ("holds", True) and 6 < reached < 20
    assert f"stopped at T = {reached}." in finding.warning and "budget" in finding.warning
    assert not check(every_choice_of_signs, 0, settings, strict=True).passed


def test_a_pass_says_when_much_of_the_domain_was_left_out():
    def above_a_half(m, g):
        m.assume(g > 0.5)
        return leq(g, 1)

    def short_only(m, g):
        m.assume(len(g) <= 20)
        return leq(g, 1)

    assert "outside its domain" in check(claim(g=domains.vector(0, 1))(above_a_half), 0, BRIEF).notes[0]
    assert "T above 20" in check(claim(g=domains.series(0, 1))(short_only), 0, BRIEF).notes[0]


def test_a_seed_gives_the_same_cases_whatever_is_imported(tmp_path, monkeypatch):
    each = claim(t=UNIT)(lambda m, t: leq(t, 2))
    before = check(each, 0, BRIEF)
    (tmp_path / "many_constants.py").write_text(f"CONSTANTS = {[i / 997 for i in range(997)]}")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("many_constants")
    assert check(each, 0, BRIEF) == before != check(each, 1, BRIEF)


def test_a_ratio_that_is_still_rising_is_noted():
    def root_sum(m, g):
        return leq(np.sum(g / np.sqrt(np.arange(1, len(g) + 1))), 2 * np.sqrt(len(g)))

    rising = check(claim(g=domains.series(0, 1, T=(1, None)))(root_sum), 0, BRIEF)
    assert "still rising" in rising.message and rising.figures["reached"] == {"T": 1000}
    level = check(claim(g=domains.series(0, 1, T=(1, None)))(lambda m, g: leq(g.mean(), 2)), 0, BRIEF)
    assert not level.figures["still_rising"]


@pytest.mark.parametrize("axis", ["T", "d"])
def test_every_size_of_a_stated_range_can_come_up(axis):
    domain = domains.series(0, 1, T=(1, 100)) if axis == "T" else domains.vector(0, 1, d=(70, 100))
    assert check(claim(g=domain)(lambda m, g: leq(g[0], 1 - (len(g) == 83))), 0, BRIEF).verdict == "refuted"


def test_a_case_beyond_the_limit_is_refused_at_once():
    finding = check(claim(g=domains.sequence(0, 1, T=1000, d=10_000))(lambda m, g: leq(g, 1)))
    assert finding.verdict == "undecided" and "1,000,000 numbers" in finding.message


def test_the_bound_of_hedge_is_nearly_attained():
    @claim(losses=domains.sequence(0, 10, d=2), eta=domains.scalar(1e-12, 100))
    def hedge(m, losses, eta):
        weights = np.exp(-eta * (np.cumsum(losses, axis=0) - losses))
        x = weights / weights.sum(axis=1, keepdims=True)
        return leq(np.sum(x * losses) - losses.sum(axis=0).min(), np.log(2) / eta + eta / 2 * np.sum(x * losses**2))

    assert check(hedge, 0, replace(BRIEF, work=1e5)).figures["tightness"][0]["ratio"] >= 0.99


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([0] * 40 + [1] * 10, "[0 for 40 rounds, then 1 for 10 rounds]"),
        ([t**-0.5 for t in range(1, 10)], "[t^-0.5 for t = 1, …, 9]"),
        ([[0, 0.5 * (t / 9) ** 2] for t in range(1, 10)], "[(0, 0.5) · (t/9)^2 for t = 1, …, 9]"),
        (
            [[0, 1], [1, 0]] * 9 + [[1, 1], [2, 2]],
            "[(0, 1) and (1, 0) in turn for 18 rounds, then (1, 1), then (2, 2)]",
        ),
        (list(range(30)), "(0, 1, 2, 3, 4, 5, … 30 in all)"),
    ],
)
def test_a_pattern_is_described_and_its_expression_gives_its_values(values, words):
    array = np.array(values, float)
    assert patterns.described(array) == words and eval(patterns.expression(array)) == values


def same_mean(m, x, y, g):
    m.assume(x @ g == y @ g)
    return leq(y @ g**2, x @ g**2)


def on_the_unit_sphere(constant):
    def function(m, g):
        m.assume(np.sum(g**2) == 0.7)
        return leq(g.sum(), constant * np.sqrt(0.7 * len(g)))

    return claim(g=domains.vector(-1, 1, d=3))(function)


def two_equations(m, a, b):
    m.assume((a.sum() == 1) & (b.sum() == 1))
    return eq(np.outer(a, b).sum(), 1)


@pytest.mark.parametrize(
    ("each", "verdict"),
    [
        (claim(x=POINT, y=POINT, g=LOSS)(same_mean), "refuted"),
        (on_the_unit_sphere(0.99), "refuted"),
        (on_the_unit_sphere(1), "holds"),
        (claim(a=domains.vector(0, 1, d=3), b=LOSS)(two_equations), "holds"),
        (claim(a=UNIT, b=UNIT)(lambda m, a, b: m.assume(a == b) or eq(a * b, a**2)), "holds"),
        (claim(x=POINT)(lambda m, x: m.assume(x.sum() == 1) or eq(2 * x.sum(), 2)), "holds"),
        (claim(g=domains.vector(0, 1, d=4))(lambda m, g: m.assume(g.var() == 0) or leq(g[0], g[1])), "undecided"),
    ],
    ids=["same mean", "sphere, false", "sphere, true", "two", "a = b", "always met", "only ties"],
)
def test_preconditions_that_are_equations_are_met_on_purpose(each, verdict):
    finding = check(each, 0, replace(BRIEF, work=1e5))
    assert finding.verdict == verdict, finding.message


def hoeffding(m, x, g, eta, c):
    return leq(np.log(x @ np.exp(-eta * g)) + eta * (x @ g), c * eta**2 * (g.max() - g.min()) ** 2)


def second_order(m, t, c):
    m.assume(t >= c)
    return leq(np.exp(-t), 1 - t + t**2)


@pytest.mark.parametrize(
    ("each", "value"),
    [
        (
            claim(x=domains.simplex(d=2), g=LOSS, eta=domains.scalar(1e-3, 10), c=domains.scalar(0.01, 1))(hoeffding),
            1 / 8,
        ),
        (claim(t=domains.scalar(-3, 3), c=domains.scalar(-3, 3))(second_order), -1.793282),
        (claim(t=UNIT, c=domains.scalar(1e-6, 1e6))(lambda m, t, c: leq(c * t * (1 - t), 1)), 4),
    ],
    ids=["Hoeffding", "a condition", "false above"],
)
def test_a_threshold_lies_between_a_counterexample_and_a_search(each, value):
    finding = threshold.find(each, "c", 0, BRIEF, strict=False)
    found = finding.figures["threshold"]
    assert finding.passed and min(found["refuted_at"], found["holds_at"]) <= value + 2e-4 * abs(value)
    assert math.isclose(found["refuted_at"], value, rel_tol=1e-3) and math.isclose(
        found["holds_at"], value, rel_tol=1e-3
    )
    assert finding.case.input["c"] == found["refuted_at"] and not each(**eval(f"dict({finding.shown_input})"))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda m, t, c: leq(t, 1 + c), "true at both ends"),
        (lambda m, t, c: leq(t, c / 2), "false at both ends"),
        (lambda m, t, c: leq(t, 9 * (c - 0.5) ** 2), "not monotone"),
    ],
)
def test_a_claim_with_no_threshold_says_why_and_fails(body, words):
    finding = threshold.find(claim(t=UNIT, c=UNIT)(body), "c", 0, replace(BRIEF, work=1e4), strict=False)
    assert not finding.passed and words in finding.message and "threshold" not in finding.figures
