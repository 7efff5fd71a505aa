"""Everyday Python gets the right verdict, and what cannot be read is refused at its line."""

import math
import runpy
import subprocess
import sys
from collections import deque
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from omdcheck import DomainError, Separable, check, claim, domains, eq, f64, leq
from omdcheck.claims import general
from omdcheck.language import timing
from omdcheck.language.backend import TooLarge
from omdcheck.language.floats import Floats
from omdcheck.loading import UsageError
from omdcheck.verify import witness
from omdcheck.verify.discovery import claims_in
from omdcheck.verify.settings import SETTINGS

BRIEF = replace(SETTINGS["quick"], examples=10, work=3e4, reach={})
EVERYDAY = {each.id: each for each in claims_in(str(Path(__file__).with_name("everyday_claims.py")))}
LOSS, UNIT = domains.vector(0, 1), domains.scalar(0, 1)


@pytest.mark.parametrize("id", EVERYDAY)
def test_everyday_claims_get_their_verdicts(id):
    finding = check(EVERYDAY[id], 0, BRIEF)
    assert finding.verdict == ("holds" if id.startswith("true") else "refuted"), finding.message


def test_a_claim_with_no_source_is_read_soundly():
    """Python keeps no source for `-c`, so nothing is recompiled."""
    program = """
import math, omdcheck
from omdcheck import claim, domains, eq, leq
@claim(T=domains.integer(1, 10**9))
def cancels(m, T): return [eq(1 / T - 1 / (T + 1), 1 / (T * (T + 1))), leq(m.log(1 + 1 / T), 1 / T)]
@claim(T=domains.integer(1, 100))
def rounds(m, T): return eq(m.sum([0.5**t for t in range(1, T + 1)]), 1 - 0.5**T)
@claim(t=domains.scalar(0, 1))
def false(m, t): return leq(t * 2**0.5, 1.4)
assert all(cancels(T=T) for T in (1, 3, 10**6, 10**9 - 1)) and all(rounds(T=T) for T in range(1, 101))
assert not false(t=1)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def writes_into_a_reshaped_array(m, g):
    column = g.reshape(-1, 1)
    column[0] = 5
    return leq(g, 1)


def catches_a_refusal(m, g):
    try:
        return leq(np.percentile(g, 9), 1)
    except Exception:
        return leq(1, 0)


KEPT = deque()  # A list would be put back after each case.


def keeps_a_number(m, g):
    KEPT.append(g[0])
    return leq(KEPT[0] * g, 1)


def writes_into_integers(m, g):
    counts = (g > 0) * 1
    counts[0] = g[0]
    return leq(counts, 1)


@pytest.mark.parametrize(
    ("body", "remedy"),
    [
        (lambda m, g: leq(np.percentile(g, 9), 1), "cannot use percentile"),
        (lambda m, g: leq(g.round(), 1), "cannot use .round"),
        (lambda m, g: leq(np.sum(g, dtype=np.float32), 99), "cannot call sum in this way"),
        (lambda m, g: leq(np.exp(g, out=g), 3), "no out="),
        (lambda m, g: leq(np.linalg.norm(np.outer(g, g), "nuc"), 99), "'fro', 1, 2 and inf"),
        (lambda m, g: leq(np.max([g, 0]), 1), "use np.maximum"),
        (lambda m, g: leq(np.outer(g, g).T.ravel("K"), 1), "Give 'C' or 'F'"),
        (lambda m, g: leq((g[0] > 0) + (g[1] > 0), 1), "Use | or sum"),
        (lambda m, g: leq(g if g > 0 else -g, 1), "all(…) or any(…)"),
        (lambda m, g: leq(g[0] > 0 & g[1], 1), "parentheses"),
        (lambda m, g: leq(g[g[0]], 1), "lose its exact value"),
        (lambda m, g: leq(g * np.float32(0.1), 1), "float32"),
        (lambda m, g: leq(max(g, key=math.exp), 1), "lose its exact value"),
        (lambda m, g: leq(g, g * 1e-400 * 10**400), "reads 1e-400 as 0.0"),
        (lambda m, g: leq(g, g * (1.00000000000000000001 - 1) * 10**20), "as 1.0. Write it with m.ratio"),
        (lambda m, g: leq(0, m.bregman((2 + g[0]) * f64.Euclidean(), g, g)), "for f64.Tsallis(q)"),
        (lambda m, g: leq(m.where(~(len(g) > 0), 2, 0), 1), "~ does not negate"),
        (catches_a_refusal, "cannot use percentile"),
        (writes_into_a_reshaped_array, ".copy()"),
        (keeps_a_number, "kept from an earlier case"),
        (writes_into_integers, "cut this number down"),
    ],
)
def test_what_is_not_supported_gives_the_line_and_a_remedy(body, remedy):
    finding = check(claim(g=LOSS)(body), 0, BRIEF)
    assert (finding.verdict, finding.passed) == ("undecided", False)
    assert "test_reading.py, line " in finding.message and remedy in finding.message
    (traceback,) = [detail.text for detail in finding.details if detail.title == "Traceback"]
    assert "omdcheck/language/value.py" not in traceback and "omdcheck/verify" not in traceback


def test_a_float_that_was_printed_in_full_is_not_refused():
    in_full = claim(t=UNIT)(lambda m, t: leq(t, t * 0.10000000000000001 * 1_0.000000000000000000000))
    assert check(in_full, 0, BRIEF).verdict == "holds"


def test_a_decimal_is_exact_in_the_methods_of_a_float():
    @claim(t=UNIT)
    def exact(m, t):
        found = [divmod(1, 0.1)[0], Fraction(0.1) * 10, (1 + 1e-25).is_integer(), Fraction(1, 10) >= 0.1]
        return eq(found, [10, 1, 0, 1])

    assert exact(t=0).holds


def test_a_fraction_is_not_rounded_by_a_float_or_a_power():
    @claim(t=UNIT)
    def exact(m, t):
        just_over = Fraction(10**30 + 1, 10**30)
        found = [(just_over * 1.0 - 1) * 10**30, (just_over**t - 1) * 10**30, Fraction(1000) ** Fraction(1, 3)]
        return eq([*found, (just_over**2 / just_over).denominator / 10**30], [1, 1, 10, 1])

    assert exact(t=1).holds


def test_two_regularizers_cannot_share_a_name():
    def quadratic(c):
        return Separable("quadratic", lambda m, x: c * x**2 / 2, lambda m, x: c * x, lambda m, x: c + 0 * x)

    with pytest.raises(ValueError, match="Two regularizers have the name 'quadratic'"):
        domains.regularizer(quadratic(5), quadratic(1))


def test_a_claim_that_loops_for_ever_is_undecided(monkeypatch):
    @claim(t=UNIT)
    def endless(m, t):
        while True:
            with suppress(Exception):
                t = t / 2

    monkeypatch.setattr(timing, "MOST_SECONDS", 0.2)
    finding = check(endless)
    assert finding.verdict == "undecided" and "0.2 seconds" in finding.message and "line" in finding.message


def test_a_claim_is_evaluated_at_a_point():
    @claim(x=domains.simplex(), g=LOSS)
    def mean(m, x, g):
        m.assume(g[0] < 1)
        return leq(x @ g, 0.5)

    at_a_tie = mean(x=[1 / 3, 2 / 3], g=np.array([0, 0.75]))
    assert (at_a_tie.lhs, at_a_tie.rhs, at_a_tie.holds, at_a_tie.in_domain) == (0.5, 0.5, True, True)
    outside = mean(x=[Fraction(1, 2)] * 2, g=[0, 3])
    assert not outside and not outside.in_domain and repr(outside).startswith("false: lhs = 1.5 > 0.5 = rhs")
    for point, cause in [
        ({"x": [1, 1], "g": [0, 0]}, "distribution"),
        ({"x": [0.5, 0.5], "g": [0, 0, 0]}, "share their sizes"),
        ({"x": [0.5, 0.5], "g": [0, math.nan]}, "finite"),
        ({"x": [0.5, 0.5], "g": [1, 0]}, "precondition"),
    ]:
        with pytest.raises(DomainError, match=cause):
            mean(**point)
    with pytest.raises(TypeError, match="takes x, g"):
        mean(x=[0.5, 0.5])


def test_several_statements_are_evaluated_by_label():
    found = general.z_below_x(psi=f64.Euclidean(), x=[0.25, 0.75], g=[1, 0], eta=0.125)
    assert found and found.rhs["z ≤ x"].tolist() == [0.25, 0.75] and found.lhs["x̃ ≤ z"].tolist() == [0.125, 0.75]


def test_the_input_of_a_counterexample_can_be_pasted():
    @claim(
        x=domains.simplex(d=3), psi=domains.regularizer("Tsallis"), onto=domains.feasible_set(), k=domains.integer(2, 5)
    )
    def never_uniform(m, x, psi, onto, k):
        return leq(psi.q * k * x.min(), 0.3)

    finding = check(never_uniform, 0, BRIEF)
    point = eval(f"dict({finding.shown_input})", {"f64": f64})
    assert sum(point["x"]) == pytest.approx(1) and not never_uniform(**point)
    assert "x = [0.5, 0.5]" in check(EVERYDAY["false_an_estimate_is_bounded"], 0, BRIEF).shown_input


def test_an_edit_that_python_rounds_away_is_seen_when_the_file_is_loaded_again(tmp_path):
    def holds_with(factor, ending):
        (tmp_path / "edited.py").write_text(
            "from omdcheck import claim, domains, leq\n"
            f"@claim(t=domains.scalar(0, 1))\ndef gain(m, t):\n    return leq(t * ({factor}), t)\n{ending}"
        )
        return runpy.run_path(str(tmp_path / "edited.py"))["gain"](t=1).holds

    assert holds_with("1 - 1e-25", "")
    assert not holds_with("1 + 1e-25", "# The size changes, in case the time of the file does not.")


def test_check_writes_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert check(EVERYDAY["false_an_estimate_is_bounded"], settings=BRIEF).verdict == "refuted"
    assert list(tmp_path.iterdir()) == []


def test_a_parameter_that_the_reference_refuses_is_no_point_outside_the_domain():
    @claim(x=domains.simplex(), q=domains.scalar(0.5, 2))
    def any_order(m, x, q):
        return leq(0, m.bregman(m.Tsallis(q), x, x))

    with pytest.raises(UsageError, match=r"test_reading.py, line .* Tsallis refuses a parameter: q"):
        any_order(x=[0.5, 0.5], q=2)


@pytest.mark.parametrize("make", [np.outer, lambda g, _: np.eye(len(g)), lambda g, _: g[:, None] >= g])
def test_an_array_that_is_too_large_is_refused_before_it_is_made(make):
    square = claim(g=domains.vector(0, 1, d=10_000))(lambda m, g: leq(make(g, g).sum(), 1e9))
    case = {"g": [0.5] * 10_000}
    with pytest.raises(TooLarge):
        square.run(Floats(), square.as_batch(case))
    with pytest.raises(UsageError, match="an array of 100,000,000 numbers"):
        square(**case)


@pytest.mark.parametrize("onto", [lambda m: m.Box(-1, [0.25, 2]), lambda m: m.Box(high=0.25), lambda m: m.Ball(0.5, 1)])
def test_boxes_and_balls_serve_in_every_arithmetic(onto):
    @claim(g=domains.vector(-1, 1, d=2))
    def descends(m, g):
        learner, adaptive = m.OMD(m.Euclidean(), 2, 1, onto(m)), m.AdaGrad(2, m.Box(-1, 1))
        learner.update(g)
        adaptive.update(g)
        stepped = m.omd_step(m.Euclidean(), 0 * g, g, 1, onto(m))
        projected = m.project(m.Euclidean(), -g, onto(m))
        return [eq(learner.point(), stepped), eq(projected, stepped), eq(adaptive.point(), -np.sign(g))]

    assert descends(g=[-0.75, 0.5]).lhs["part 1"][0] in (0.25, 0.375)
    assert check(descends, 0, BRIEF).verdict == "holds" and witness.objection(descends) is None


def test_gamma_and_repeated_eigenvalues_are_exact():
    @claim(g=LOSS)
    def special(m, g):
        eigenvalues = np.linalg.eigvalsh(np.outer(g, g) / 3 + np.eye(3))
        gammas = [eq(math.gamma(0.5) ** 2, math.pi), eq(math.lgamma(g[0] + 1), math.lgamma(g[0]) + np.log(g[0]))]
        return [*gammas, eq(eigenvalues, [1, 1, 1 + g @ g / 3]), leq(eigenvalues[0], 1 - 1e-100)]

    assert [sides.holds for sides in special(g=[0.3, 0.5, 1]).statements.values()] == [True, True, True, False]
