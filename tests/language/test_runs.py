"""`m.run`, `m.expected_run` and `m.use` on numbers."""

from collections import namedtuple

import numpy as np
import pytest

import omdcheck
from omdcheck import claim, domains, eq, leq

SERIES, SEQUENCE = domains.series(0, 1), domains.sequence(0, 1)
State = namedtuple("State", ["totals", "count"])


def test_a_run_gives_its_total_and_last_state_and_changes_nothing_that_it_was_given():
    @claim(losses=SEQUENCE)
    def sums(m, losses):
        start = State(0 * losses[0], 0)

        def step(state, g, t):
            totals = state.totals
            totals += g
            g *= 0
            return State(totals, state.count + t), -t

        total, last = m.run(step, start, losses, lambda state, t: 0)
        return {"total": eq(total, -last.count), "rows": eq(last.totals, losses.sum(0)), "start": eq(start.totals, 0)}

    here = sums(losses=[[0.5, 1], [0.25, 1], [0, 1]])
    assert here.holds and here.lhs["total"] == -6 and list(here.lhs["rows"]) == [0.75, 3]


def test_an_expected_run_sums_over_every_sequence_of_arms():
    @claim(losses=SEQUENCE)
    def urn(m, losses):
        def step(balls, g, t, arm):
            return balls + m.basis(arm, 2), g[arm] * balls[0]

        total = m.expected_run(step, np.ones(2), losses, lambda balls, t: -9 * t, lambda balls: balls / balls.sum())
        return {"total": leq(total, 9)}

    # Round 1 costs ½. In round 2, (2, 1) costs ⅔ · 2 and (1, 2) costs ⅓ · 1.
    assert urn(losses=[[1, 0], [1, 0]]).lhs["total"] == pytest.approx(1 / 2 + (4 / 3 + 1 / 3) / 2)


def test_a_pass_of_an_expected_run_names_no_constant_that_the_claim_lacks():
    @claim(losses=domains.sequence(0, 1, d=2, T=1))
    def coin(m, losses):
        total = m.expected_run(lambda x, g, t, arm: (x, g[arm]), m.uniform(2), losses, lambda x, t: -t, lambda x: x)
        return leq(total, 1)

    finding = omdcheck.check(coin)
    assert finding.verdict == "holds" and "rounded constant" not in finding.message


def adding_up(potential=lambda s, t: -s, keeps=None):
    @claim(a=SERIES)
    def adds_up(m, a):
        total, last = m.run(lambda s, a_t, t: (s + a_t, a_t), 0, a, potential, keeps)
        return leq(total, last + 1)

    return adds_up


@pytest.mark.parametrize(
    ("false", "named"),
    [
        (adding_up(lambda s, t: -s + (t == 3)), "cost ≤ the drop in potential, in round 3"),
        (adding_up(keeps=lambda s: [s >= 0, s > 0]), "condition 2 of keeps, at the start"),
        (adding_up(keeps=lambda s: s <= 1.5), "condition 1 of keeps, in round 2"),
        (adding_up(keeps=lambda s: s == 0), "condition 1 of keeps, in round 1"),
        (adding_up(keeps=lambda s: s >= 0 if s == 0 else s == 0), "condition 1 of keeps, in round 1"),
    ],
)
def test_the_search_names_the_statement_and_the_round(false, named):
    finding = omdcheck.check(false)
    assert finding.verdict == "refuted" and named in finding.message


@pytest.mark.parametrize(
    "keeps", [lambda s: s == 0 or s >= 0.5, lambda s: s >= 0 if s == 0 else s * np.ones(3) >= 0.5], ids=["or", "shapes"]
)
def test_keeps_may_state_something_else_in_each_round(keeps):
    @claim(a=domains.series(0.5, 1, T=(1, 4)))
    def true(m, a):
        total, last = m.run(lambda s, a_t, t: (s + a_t, a_t), 0, a, lambda s, t: -s, keeps)
        return eq(total, last)

    assert true(a=[0.5, 1, 0.75]).holds


def test_a_run_of_no_rounds_costs_nothing_and_ends_at_its_start():
    @claim(a=SERIES)
    def without_the_first(m, a):
        total, last = m.run(lambda s, a_t, t: (s + a_t, a_t), 3, a[1:], lambda s, t: -s)
        return {"total": eq(total, 0), "last": eq(last, 3)}

    assert without_the_first(a=[0.5]).holds


def test_a_tie_in_what_is_kept_hides_no_counterexample():
    @claim(x=domains.simplex(d=3), losses=SEQUENCE)
    def false(m, x, losses):
        m.run(lambda x, g, t: (x, g @ x), x, losses, lambda x, t: 0, lambda x: [x.sum() == 1, x.sum() <= 1])
        return leq(0, 1)

    assert omdcheck.check(false).verdict == "refuted"


@pytest.mark.parametrize(
    ("play", "why"),
    [
        (lambda m, g: m.run(lambda s, g, t: (s + g, 0), 0, g, lambda s, t: 0), "changes the shape of the state"),
        (lambda m, g: m.run(lambda s, g, t: s, 0, g, lambda s, t: 0), "must return two things"),
        (lambda m, g: m.run(lambda s, g, t: (s, g), 0, g, lambda s, t: 0), "a cost must be one number"),
        (lambda m, g: m.expected_run(lambda s, g, t, a: (s, 0), g[0], g, lambda s, t: 0, abs), "a distribution"),
        (lambda m, g: m.use(adding_up(), b=g), "adds_up takes a, and m.use gives it b"),
    ],
)
def test_a_run_that_cannot_be_played_is_undecided_with_the_line(play, why):
    @claim(losses=SEQUENCE)
    def broken(m, losses):
        play(m, losses)
        return leq(0, 1)

    finding = omdcheck.check(broken)
    assert finding.verdict == "undecided" and why in finding.message and "test_runs.py, line" in finding.message
