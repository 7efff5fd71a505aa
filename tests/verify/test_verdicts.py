"""True claims hold and false ones are refuted, however close they are. tests/campaigns/claims.py tries more seeds."""

import copy
import math
import pickle
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import hypothesis
import numpy as np
import pytest

from omdcheck import Separable, assert_holds, claim, domains, eq, expect_refuted, f64, general_claims, leq, mp
from omdcheck.claims import errata, general, long_runs
from omdcheck.language.constants import simplest
from omdcheck.language.deciding import decide
from omdcheck.verify.checking import check
from omdcheck.verify.discovery import claims_in
from omdcheck.verify.settings import SETTINGS

QUICK = SETTINGS["quick"]
BRIEF = replace(QUICK, work=QUICK.work / 16, reach={})
UNIT = domains.scalar(0, 1)


def each_claim(file):
    return pytest.mark.parametrize("each", claims_in(str(Path(__file__).with_name(file))), ids=lambda each: each.id)


@each_claim("true_claims.py")
def test_a_true_claim_holds(each):
    finding = check(each, 0, BRIEF)
    assert finding.verdict == "holds", finding.message


@each_claim("false_claims.py")
def test_a_false_claim_is_refuted_by_a_case_in_its_domain(each):
    finding = check(each, 0, BRIEF)
    if finding.passed:  # The subtlest need more of a search.
        finding = check(each, 0, replace(QUICK, work=QUICK.work / 4))
    assert finding.verdict == "refuted", finding.message
    assert each.contains(finding.case.input) and each.contains(finding.figures["worst"])


def test_the_smallest_counterexample_is_short_and_the_worst_is_beside_it():
    @claim(g=domains.vector(0, 10))
    def small_sum(m, g):
        return leq(m.sum(g), 3)

    finding = check(small_sum, 0, BRIEF)
    assert len(finding.case.input["g"]) == 2 and all(g.is_integer() for g in finding.case.input["g"])
    assert finding.figures["worst"] == {"g": [10.0] * 16}


def test_tightness_is_the_largest_ratio_or_else_the_least_slack():
    @claim(t=UNIT)
    def two(m, t):
        return {"ratio": leq(t * (1 - t), 0.5), "slack": leq(-3, -t)}

    ratio, slack = check(two, 0, BRIEF).figures["tightness"]
    assert ratio["ratio"] == pytest.approx(0.5) and ratio["input"]["t"] == pytest.approx(0.5, abs=1e-3)
    assert slack == {"statement": "slack", "slack": 2, "input": {"t": 1}}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (lambda m, t: leq(m.log(t - 0.01), 5), "logarithm"),
        (lambda m, t: leq(m.sqrt(0.999 - t), 5), "power"),
        (lambda m, t: leq(m.log(0) - m.log(0), t), "∞ − ∞"),
        (lambda m, t: leq(t, float("nan")), "constant nan"),
        (lambda m, t: leq(math.atan2(t, 1), 3), "cannot use math.atan2"),
        (lambda m, t: leq([][0] if t > 0.9 else t, 1), "IndexError"),
        (lambda m, t: __import__("sys").exit(0), "SystemExit"),
        (lambda m, t: leq(t, 1) and leq(0, t), "return a list"),
        (lambda m, t: m.assume(t > 2), "precondition"),
        (lambda m, t: m.assume(abs(t - 0.4) < 1e-3) or leq(t, 1), "in the domain"),
        (lambda m, t: leq(m.bregman(m.Euclidean(), [t, t], [t]), 1), "one length"),
        (lambda m, t: m.Hedge(3, 1).update([t, t]), "length 3"),
        (lambda m, t: leq(m.bregman(m.Euclidean(), [m.log(t - 2)], [t]), 1), "logarithm"),
        (lambda m, t: leq(0, 1 if m.log(t - 2) > 0 else 2), "logarithm"),
        (lambda m, t: [], "states nothing"),
        (lambda m, t: leq(m.root(lambda s: s + 1, 0, 1), 2), "root"),
    ],
)
def test_what_cannot_be_decided_never_passes(body, cause):
    finding = check(claim(t=UNIT)(body), 0, BRIEF)
    assert (finding.verdict, finding.passed) == ("undecided", False)
    assert cause in finding.message


def test_a_parameter_that_the_reference_refuses_is_not_left_out_in_silence():
    each = claim(x=domains.simplex(), q=domains.scalar(0.1, 1.1))(lambda m, x, q: leq(0, m.Tsallis(q).hess_diag(x)))
    assert check(each, 0, BRIEF).verdict == "undecided"


def test_a_case_that_is_too_large_for_memory_is_undecided():
    finding = check(claim(g=domains.vector(0, 1, d=10_000))(lambda m, g: leq(np.outer(g, g), 1)), 0, BRIEF)
    assert finding.verdict == "undecided" and "smaller sizes" in finding.message


def test_assert_holds_steers_toward_the_least_slack_however_often_it_is_called(monkeypatch):
    each, targets = claim(t=UNIT)(lambda m, t: leq(t, 1)), []
    target = hypothesis.target
    monkeypatch.setattr(hypothesis, "target", lambda value, label: targets.append(target(value, label=label)))

    @hypothesis.settings(deadline=None, database=None)
    @hypothesis.given(hypothesis.strategies.none())
    def on_every_round(_):
        for t in [0, 1 / 2] + [1] * 10:
            assert_holds(each, t=t)

    on_every_round()
    assert targets[:3] == pytest.approx([-1, -1 / 3, 0])


def test_a_tie_that_is_only_assumed_proves_nothing():
    @claim(t=UNIT)
    def true_but_for_1e_9000(m, t):
        return leq(1, 0) if m.ratio(1, 3) + m.ratio(1, 10**9000) <= m.ratio(1, 3) else leq(0, 1)

    assert decide(true_but_for_1e_9000, {"t": 0.0}).outcome == "undecided"


def test_an_expected_refutation_fails_if_the_claim_holds():
    finding = check(expect_refuted()(claim(t=UNIT)(lambda m, t: leq(t, 1))), 0, BRIEF)
    assert (finding.verdict, finding.passed) == ("holds", False)


@pytest.mark.parametrize("reference", [f64, mp], ids=["f64", "mp"])
def test_a_bug_in_either_reference_is_a_mismatch_and_not_a_refutation(monkeypatch, reference):
    right = reference.bregman
    monkeypatch.setattr(reference, "bregman", lambda *args, **kwargs: right(*args, **kwargs) * (1 + 1e-9))
    finding = check(general.three_point_identity, 0, QUICK)
    assert finding.verdict == "mismatch" and "bregman(" in finding.message


@pytest.mark.parametrize("sampled", [long_runs.exp3_long_run, long_runs.exp3_ix_high_probability])
def test_a_learner_that_does_not_learn_fails_over_replicas(monkeypatch, sampled):
    for learner in (f64.Exp3, f64.Exp3IX):
        monkeypatch.setattr(learner, "update", lambda *args: None)
    assert check(sampled, 0, QUICK).verdict == "refuted"


def test_z_is_found_where_the_ends_have_no_sign_change():
    @claim()
    def alpha(m):
        psi, x = m.NegativeEntropy(), m.uniform(2)
        x_tilde = m.mirror_step(psi, x, [2, -1], 1)
        z = general.mean_value_point(m, psi, x, x_tilde)
        return leq(abs((z - x_tilde) / (x - x_tilde) - 0.315714324698), 1e-12)

    assert decide(alpha, {}).outcome == "true"


POWER = Separable(
    "power",
    value=lambda m, x: x**1.5,
    grad=lambda m, x: 1.5 * m.sqrt(x),
    hess_diag=lambda m, x: 0.75 / m.sqrt(x),
    grad_inverse=lambda m, theta: (theta / 1.5) ** 2,
)
BARRIER = Separable(
    "barrier",
    value=lambda m, x: -m.log(x),
    grad=lambda m, x: -1 / x,
    hess_diag=lambda m, x: 1 / x**2,
    grad_inverse=lambda m, theta: -1 / theta if theta < 0 else -1,
)


@pytest.mark.parametrize("each", [*general_claims(POWER), *general_claims(BARRIER)], ids=lambda each: each.id)
def test_the_general_claims_hold_for_a_users_regularizer(each):
    finding = check(each, 0, BRIEF)
    assert finding.verdict == "holds", finding.message


@pytest.mark.parametrize("formula", ["value", "grad", "hess_diag", "grad_inverse"])
def test_a_slip_in_a_users_regularizer_is_refuted(formula):
    wrong = replace(POWER, **{formula: lambda m, x: getattr(POWER, formula)(m, x) * (1 + 1e-12)})
    assert check(general_claims(wrong)[0], 0, BRIEF).verdict == "refuted"


@pytest.mark.parametrize("reference", [f64, mp], ids=["f64", "mp"])
def test_learners_run_on_a_users_regularizer(reference):
    own, built_in = reference.BanditOMD(BARRIER, 3, 0.5), reference.LogBarrierBandit(3, 0.5)
    for learner in (own, built_in):
        learner.update(0, 1)
        learner.update(2, 0.5)
    assert list(own.probabilities()) == pytest.approx(list(built_in.probabilities()), rel=1e-12)


@pytest.mark.parametrize(
    ("constant", "ratio"),
    [(0.1, (1, 10)), (2**-60, (1, 2**60)), (-22 / 7, (-22, 7)), (1 - 1e-14, (10**14 - 1, 10**14)), (0.1 * 3, (3, 10))],
)
def test_constants_from_outside_the_claim_mean_what_they_say(constant, ratio):
    assert decide(claim()(lambda m: eq(m.ratio(1) * constant, m.ratio(*ratio))), {}).outcome == "tie"


def test_a_reciprocal_is_never_taken_for_a_decimal():
    for n in [*range(1, 3000), 499_999_999, 999_999_990, 684_433_129]:
        assert simplest(1 / n) == Fraction(1, n)
        assert n > 3000 or simplest(1 - 1 / n) == 1 - Fraction(1, n)


def test_roots_and_logarithms_in_float64_are_not_taken_for_fractions():
    for n in range(2, 1000):
        for constant in [math.log(n)] + [math.sqrt(n)] * (math.isqrt(n) ** 2 < n):
            assert simplest(constant) is None


def test_a_refutation_tells_of_cases_that_raised():
    @claim(losses=domains.sequence(0, 1), etas=domains.series(0.1, 1))
    def along_the_wrong_axis(m, losses, etas):
        return eq(m.sum(etas * losses), m.sum(eta * g for eta, g in zip(etas, losses)))

    assert "It raised ValueError" in check(along_the_wrong_axis, 0, BRIEF).message


def test_a_misplaced_expect_refuted_does_not_lose_the_claim():
    for misuse in lambda: expect_refuted(errata.printed_equation_1), lambda: expect_refuted()(lambda m: leq(1, 0)):
        with pytest.raises(TypeError, match="parentheses"):
            misuse()


def test_a_claim_under_as_test_is_still_found(tmp_path):
    text = "from omdcheck import *\n@as_test\n@claim()\ndef test_it(m):\n    return leq(1, 0)\n"
    (tmp_path / "stacked.py").write_text(text)
    assert [each.id for each in claims_in(str(tmp_path / "stacked.py"))] == ["test_it"]


def test_a_result_of_mp_keeps_its_digits_in_a_pickle():
    x = mp.bregman(mp.Tsallis(0.5), [0.25, 0.75], [0.5, 0.5])
    assert pickle.loads(pickle.dumps(x)) == copy.deepcopy(x) == x != float(x)


@pytest.mark.parametrize(
    ("erratum", "case", "sides"),
    [
        ("printed_exp3_expectation", {"u": [0, 1], "losses": [[0.25, 0]], "eta": 12}, (0.125, 0.120262265047)),
        ("printed_tsallis_display", {"u": [1, 3], "losses": [[1, 0]], "eta": 1, "q": 0.25}, (0.25, 0.207425809667)),
        ("printed_theorem_4_proof", {"x": [1, 1], "g": [2, 2]}, (5.65685424949, 2.82842712475)),
        ("printed_equation_1", {"u": [1, 0], "losses": [[3, 0], [-6, 0]], "eta": 1}, (4.21544476093, 3.79681289776)),
    ],
)
def test_the_counterexamples_on_the_errata_page(erratum, case, sides):
    (found,) = decide(getattr(errata, erratum), case).comparisons
    assert found.truth == "false" and (float(found.lhs), float(found.rhs)) == pytest.approx(sides, rel=1e-11)
