"""The search on claims that play a run with a potential, whose ranges have no bound."""

from dataclasses import replace

import numpy as np
import pytest

from omdcheck import check, claim, domains, leq
from omdcheck.claims import tsallis
from omdcheck.verify.settings import SETTINGS

BRIEF = replace(SETTINGS["quick"], examples=10, work=3e4, reach={})


def hedge(factor=2, keeps=lambda x: [x > 0, x.sum() == 1]):
    @claim(u=domains.simplex(boundary=True), losses=domains.sequence(0, np.inf), eta=domains.scalar(1e-9, np.inf))
    def regret(m, u, losses, eta):
        psi = m.NegativeEntropy()

        def step(x, g, t):
            return m.omd_step(psi, x, g, eta), g @ (x - u) - eta / factor * (x @ g**2)

        excess, _ = m.run(step, m.uniform(len(u)), losses, lambda x, t: m.bregman(psi, u, x) / eta, keeps)
        return leq(excess, np.log(len(u)) / eta)

    return regret


def test_a_true_run_holds_and_a_condition_that_is_kept_is_no_close_call():
    finding = check(hedge(), 0, BRIEF)
    assert finding.verdict == "holds", finding.message
    assert [call["statement"] for call in finding.figures["tightness"]] == ["", "cost ≤ the drop in potential"]


@pytest.mark.parametrize(
    ("each", "words"),
    [
        (hedge(factor=3), "cost ≤ the drop in potential, in round 1"),
        (hedge(keeps=lambda x: x[0] > 0.5), "condition 1 of keeps, at the start"),
        (hedge(keeps=lambda x: [x > 0, x >= 0.01]), "condition 2 of keeps, in round 1"),
    ],
    ids=["potential", "false at the start", "not kept"],
)
def test_a_slip_in_a_run_is_refuted_on_one_round_and_named(each, words):
    finding = check(each, 0, BRIEF)
    assert finding.verdict == "refuted" and words in finding.message, finding.message
    assert each.sizes(finding.case.input)["T"] == 1


def test_an_expected_run_is_searched_as_far_as_it_can_be_followed_and_warns():
    finding = check(tsallis.theorem_4, 0, replace(BRIEF, work=1e5, reach={"T": 200}))
    assert finding.verdict == "holds" and "follows every sequence of arms" in finding.warning


def test_a_case_far_out_that_no_ball_decides_is_set_aside_and_counted():
    far = claim(t=domains.scalar(0, np.inf))(lambda m, t: leq(np.log(np.exp(t) + 1 - np.exp(t)), 1))
    finding = check(far, 0, BRIEF)
    assert finding.verdict == "holds" and "far out in a range with no bound" in finding.message
    assert check(replace(far, domains={"t": domains.scalar(0, 1e6)}), 0, BRIEF).verdict == "undecided"
