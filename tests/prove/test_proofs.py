"""What is proved, and what the finding then says."""

import json
import math
import random
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from omdcheck import Separable, claim, domains, eq, expect_refuted, leq
from omdcheck.claims import entropy, general, terms, tsallis
from omdcheck.cli import app
from omdcheck.finding import Finding
from omdcheck.loading import UsageError
from omdcheck.verify.prove import require_extra, with_proof
from tests.prove import lemmas
from tests.prove.neighbours import LEMMAS

UNIT, POINT = domains.scalar(0, 1), domains.simplex()
ROUNDED = random.Random(0).random()

BUILT_IN = [
    general.three_point_identity,
    general.divergence_is_nonnegative,
    general.exercise_1,
    general.z_below_x,
    general.pythagorean_equality,
    entropy.entropy_stability,
    entropy.entropy_per_round,
    entropy.entropy_exercise_2,
    tsallis.tsallis_stability,
    tsallis.tsallis_per_round,
    tsallis.tsallis_exercise_2,
]


@claim(x=POINT, g=domains.vector(0, 10), eta=domains.scalar(1e-9, 10))
def in_plain_numpy(m, x, g, eta):
    return [
        leq(np.log(x @ np.exp(-eta * g)), -eta * np.dot(x, g) + 0.5 * eta**2 * np.sum(x * np.square(g))),
        leq(np.log1p(g).sum(), g.sum()),
        leq(np.minimum(g, 0.5), np.clip(g, 0, 1)),
    ]


@claim(t=domains.scalar(1, 2))
def with_irrational_constants(m, t):
    return [leq(math.log(t), np.log(2)), leq(np.sqrt(t), 2**0.5), eq(math.log(t, 2), np.log2(t))]


@claim(t=domains.scalar(-10, 10))
def a_third(m, t):
    return eq((1 / 3) * t * 3, t)


@claim(t=domains.scalar(0, 0.1))
def up_to_a_tenth(m, t):
    return leq(t, 0.1)


@claim(T=domains.integer(1, 10**9), k=domains.choice(2, 3, 0.5))
def with_whole_numbers(m, T, k):
    return [leq(1 / m.sqrt(T), 2 * (m.sqrt(T) - m.sqrt(T - 1))), leq(1 / k, 2)]


@claim(a=domains.series(0, 1))
def over_the_rounds(m, a):
    return leq(m.sum(a**2), m.sum(a))


@claim(x=POINT, g=domains.vector(-1, 1))
def variance(m, x, g):
    return leq(m.dot(x, g) ** 2, m.dot(x, g**2))


@claim(t=domains.scalar(-1, 1))
def beside_a_pole(m, t):
    m.assume(t > 0)
    return leq(1 + t / 2, (m.exp(t) - 1) / t)


@claim(t=UNIT)
def with_a_margin_of_1e_60(m, t):
    return leq(t**2 * (1 - t), m.ratio(4, 27) + 1e-60)


@claim(a=domains.vector(0.01, 10), b=domains.vector(0.01, 10))
def log_sum(m, a, b):
    return leq(m.sum(a) * m.log(m.sum(a) / m.sum(b)), m.sum(a * m.log(a / b)))


@claim(a=UNIT, b=UNIT)
def root_of_a_sum(m, a, b):
    return leq(m.sqrt(a + b), m.sqrt(a) + m.sqrt(b))


@claim(x=domains.scalar(0, 100), a=UNIT, b=UNIT)
def self_bounding(m, x, a, b):
    m.assume(x <= a + b * m.sqrt(x))
    return leq(x, 2 * a + b**2)


@claim(x=POINT, u=POINT, g=domains.vector(-10, 10), eta=domains.scalar(1e-9, 10))
def projected_gradient_per_round(m, x, u, g, eta):
    return terms.per_round(m, m.Euclidean(), x, g, u, eta, lambda g: eta / 2 * m.dot(g, g))


CUBIC = Separable("Cubic", lambda m, x: x**3 / 3, lambda m, x: x**2, lambda m, x: 2 * x, lambda m, y: m.sqrt(y))


@claim(psi=domains.regularizer(CUBIC), x=POINT, y=POINT)
def with_a_users_regularizer(m, psi, x, y):
    return leq(0, m.bregman(psi, x, y))


OTHERS = [
    in_plain_numpy,
    with_irrational_constants,
    a_third,
    up_to_a_tenth,
    with_whole_numbers,
    over_the_rounds,
    variance,
    log_sum,
    root_of_a_sum,
    self_bounding,
    projected_gradient_per_round,
    beside_a_pole,
    with_a_margin_of_1e_60,
    with_a_users_regularizer,
]


@pytest.mark.parametrize("true", BUILT_IN + LEMMAS + OTHERS, ids=lambda true: true.id)
def test_it_is_proved(prove, true):
    finding = prove(true)
    assert (finding.verdict, finding.passed) == ("proved", True), finding.message


def test_a_proof_says_what_it_covers_and_gives_its_steps(prove):
    finding = prove(lemmas.gibbs)
    covers = "for every d ≥ 2; every u in the simplex; every x in the simplex with positive coordinates"
    assert finding.message == f"Proved {covers}."
    assert json.loads(json.dumps(finding.figures["proof"]))["covers"] == covers
    text, latex = (detail.text for detail in finding.details)
    assert "It is least at u_i = x_i, where it is 0" in text
    assert latex.isascii() and latex.count(r"\item") == text.count("\n") - 1


def test_the_ends_that_were_stated_are_covered(prove):
    @claim(t=domains.scalar(0, math.log(2)))
    def to_a_rounded_end(m, t):
        return leq(m.exp(t), 2.001)

    assert "[0, 0.1]" in prove(up_to_a_tenth).message
    assert "[0, 0.69314718056" in prove(to_a_rounded_end).message


def test_a_claim_is_proved_only_if_all_its_statements_are(prove):
    @claim(t=UNIT, k=domains.choice(1, 2))
    def partly(m, t, k):
        return {"true": leq(t, 1), "false for 2": leq(k * t, 1)}

    finding = prove(partly)
    assert finding.verdict == "holds"
    assert finding.message == (
        "No counterexample. Not proved for “false for 2” with k = 2: the rules lead to no proof. "
        "Of its 4 parts, 3 could be proved."
    )
    assert [detail.title for detail in finding.details[:2]] == ["Where the proof is stuck", "What was proved"]


@pytest.mark.parametrize(
    ("function", "why"),
    [
        (lambda m, x, t: leq(1, len(range(len(x)))), "needs an argument as a plain number"),
        (lambda m, x, t: leq(x[0], 1), "indexes a vector"),
        (lambda m, x, t: leq(t if t > 0 else -t, 1), "branches on a value"),
        (lambda m, x, t: leq(sum(p for p in x), 1), "loops over a vector"),
        (lambda m, x, t: leq(np.cumsum(x), 1), "`cumsum`"),
        (lambda m, x, t: leq(t, 1 + ROUNDED), "a constant that Python may have rounded"),
        (lambda m, x, t: leq(t / t, 1), "may divide by zero somewhere in its domain"),
        (lambda m, x, t: leq(undefined, 1), "raises NameError"),  # noqa: F821
        (lambda m, x, t: t <= 1, "something other than leq or eq"),
        (lambda m, x, t: leq(0, (t + x) ** 10**9), "no proof"),
    ],
)
def test_one_line_says_why_not(prove, function, why):
    finding = prove(claim(x=POINT, t=UNIT)(function))
    assert (finding.verdict, finding.passed) == ("holds", True)
    assert why in finding.message and "\n" not in finding.message and why in finding.notes[0]


def test_a_search_ends_after_a_count_of_steps_or_a_time(prove, monkeypatch):
    monkeypatch.setattr("omdcheck.verify.prove.search.MOST_STEPS", 3)
    assert prove(lemmas.hoeffding).message.endswith("no proof was found in 3 steps.")
    monkeypatch.setattr("omdcheck.verify.prove.search.MOST_SECONDS", -1)
    assert prove(lemmas.hoeffding).message.endswith("no proof was found in -1 seconds.")


def test_the_users_words_stay_out_of_the_latex(prove):
    @claim(t=UNIT)
    def labelled(m, t):
        return {"100%\n\\input{x}": leq(t, 1)}

    lines = prove(labelled).details[1].text.splitlines()
    assert [line for line in lines if "input" in line] == ["% For “100% \\input{x}”:"]


def test_only_a_holds_is_changed(prove):
    undecided = Finding("a_third", "undecided", False, "")
    assert with_proof(a_third, undecided) is undecided
    finding = with_proof(expect_refuted()(a_third), Finding("a_third", "holds", False, ""))
    assert (finding.verdict, finding.passed) == ("proved", False)


def test_the_example_in_the_manual_gives_what_it_shows(tmp_path, monkeypatch):
    pytest.importorskip("sympy")
    page = (Path(__file__).parents[2] / "docs/claims/proofs.md").read_text(encoding="utf-8")
    source, command, shown = re.findall(r"^```\w+\n(.*?)\n```", page, re.M | re.S)
    monkeypatch.chdir(tmp_path)
    Path("lemmas.py").write_text(source, encoding="utf-8")
    assert CliRunner().invoke(app, [*command.split()[1:], "--jobs", "1"]).exit_code == 0
    checks = json.loads(Path("reports/summary.json").read_bytes())["checks"]
    assert [check["verdict"] for check in checks] == ["proved", "proved"]
    assert f"{checks[1]['message']}\n\n{checks[1]['proof']['text']}" == shown
    assert "It is least at x_i = u_i" in Path("reports/report.html").read_text(encoding="utf-8")


def test_without_sympy_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sympy", None)
    with pytest.raises(UsageError, match=r'pip install ".\[prove\]"'):
        require_extra()
