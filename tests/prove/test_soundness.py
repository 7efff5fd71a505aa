"""Nothing false is proved. The long versions of these tests are in tests/campaigns/proofs.py."""

# ruff: noqa: E402

import random
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

sympy = pytest.importorskip("sympy")

from flint import arb, ctx, fmpq

from omdcheck import claim, domains, leq
from omdcheck.verify.prove.attempt import attempt, is_proved
from omdcheck.verify.prove.rules import checker
from omdcheck.verify.prove.rules.algebra import Exp, Log, derivative
from omdcheck.verify.prove.rules.checker import Goal, Proof, Rejected, check
from omdcheck.verify.prove.rules.intervals import REALS, ExactInterval
from omdcheck.verify.prove.rules.region import ANY, NONNEGATIVE, POSITIVE, ZERO, Region
from omdcheck.verify.prove.rules.terms import Precondition, Relation, Setting, Total
from omdcheck.verify.prove.search import ProofSearch
from omdcheck.verify.prove.tracing import regularizers
from omdcheck.verify.prove.tracing.trace import trace
from tests.campaigns import proofs as campaign
from tests.prove import fuzz, hostile, lemmas, neighbours

s, t, w, S = sympy.symbols("s t w S")


def is_proved_blindly(false):
    with campaign.blind(steps=12):
        return is_proved(attempt(false))


@pytest.mark.parametrize("false", campaign.FALSE_CLAIMS, ids=lambda false: false.id)
def test_a_false_claim_is_not_proved(false):
    assert not is_proved_blindly(false)


@pytest.mark.parametrize("lemma", [lemmas.prod_lemma, lemmas.kl_below_chi_squared], ids=lambda lemma: lemma.id)
def test_a_false_neighbour_is_not_proved_and_the_lemmas_proof_does_not_fit_it(lemma):
    def goal_of(claim):
        return trace(claim, {}).obligations[-1].goal

    proof = ProofSearch().run(goal_of(lemma))
    assert check(goal_of(lemma), proof)
    found = list(neighbours.neighbours(lemma))
    assert len({neighbour.family for neighbour in found}) >= 3
    for neighbour in found:
        assert not is_proved_blindly(neighbour.claim), neighbour.claim.id
        with pytest.raises(Rejected):
            check(goal_of(neighbour.claim), proof)


def test_what_is_proved_of_random_claims_is_true():
    proved = [drawn for drawn in map(fuzz.random_claim, range(30)) if is_proved_blindly(drawn)]
    assert len(proved) >= 2
    assert [fuzz.counterexample(drawn) for drawn in proved] == [None] * len(proved)


def test_a_proof_that_the_checker_rejects_does_not_count(monkeypatch):
    monkeypatch.setattr(ProofSearch, "run", lambda self, goal: Proof(checker.Evident()))
    assert not is_proved(attempt(hostile.rises_on_both_sides_of_a_pole))


def test_a_fault_in_the_tracer_is_caught_by_ball_arithmetic(monkeypatch):
    @claim(x=domains.simplex())
    def false(m, x):
        return leq(m.NegativeEntropy().grad(x), 0)

    monkeypatch.setattr(regularizers, "ENTROPY", replace(regularizers.ENTROPY, slope=regularizers.log))
    [outcome] = attempt(false)
    assert not outcome.proofs and "does not give the same numbers" in outcome.gaps[0].reason


def box(**ranges):
    return Region(tuple((sympy.Symbol(name), ExactInterval(*map(Fraction, ends))) for name, ends in ranges.items()))


SUM_OF_T = Setting(box(t=(-1, 1)).with_interval(S, REALS), frozenset([t]), (Total(S, t),), ())
WITH_A_GAP = box(s=(1, 1.5), t=(0, 3)).given(t * (t - s), NONNEGATIVE).given(t**2 - s, POSITIVE)

T_BELOW_S = Setting(box(s=(0, 1), t=(0, 1)), frozenset(), (), (Precondition(Relation(t, s, NONNEGATIVE)),))

WRONG_STEPS = {
    "a fact with the wrong sign": (Goal(t - s, NONNEGATIVE, T_BELOW_S.region, T_BELOW_S), checker.Use(0, -sympy.S.One)),
    "an inequality for an equation": (Goal(s - t, ZERO, T_BELOW_S.region, T_BELOW_S), checker.Use(0, sympy.S.One)),
    "a fact that is not strict": (Goal(s - t, POSITIVE, T_BELOW_S.region, T_BELOW_S), checker.Use(0, sympy.S.One)),
    "a fact after a variable has moved": (Goal(s - t, NONNEGATIVE, T_BELOW_S.region), checker.Use(0, sympy.S.One)),
    "a pole on the way": (Goal(t / (1 - t), NONNEGATIVE, box(t=(2, 3))), checker.Least(t, sympy.S.Zero)),
    "a point that moves": (Goal(t - 2, POSITIVE, box(t=(1, 2))), checker.Least(t, t + 2)),
    "a fact that fails on the way": (
        Goal(t**3 / 3 - s * t, NONNEGATIVE, WITH_A_GAP),
        checker.Least(t, sympy.S.Zero),
    ),
    "a linear fact that fails on the way": (
        Goal(t**2 / 2 - s * t, NONNEGATIVE, box(s=(1, 2), t=(0, 3)).given(t - s, POSITIVE)),
        checker.Least(t, sympy.S.Zero),
    ),
    "strict at the point itself": (Goal(t, POSITIVE, box(t=(0, 1))), checker.Least(t, sympy.S.Zero, True)),
    "least, for an identity": (Goal(t, ZERO, box(t=(0, 1))), checker.Least(t, sympy.S.Zero)),
    "concave across a pole": (
        Goal(2 - t**-2, NONNEGATIVE, box(t=(-1, 1)).given(t**2, POSITIVE)),
        checker.Concave(t),
    ),
    "another product": (Goal(-t, NONNEGATIVE, box(t=(0, 1))), checker.Product(t, sympy.S.One)),
    "another difference": (Goal(-t, NONNEGATIVE, box(t=(1, 2))), checker.Logarithms(2 * t, t)),
    "logarithms of negatives": (Goal(-t, NONNEGATIVE, box(t=(1, 2))), checker.Logarithms(-2 * t, -t)),
    "another inverse": (
        Goal(t, NONNEGATIVE, box(t=(-1, 1))),
        checker.Substitute(t, w, t**2, w, ExactInterval(Fraction(0), Fraction(1))),
    ),
    "too small an interval": (
        Goal(t, NONNEGATIVE, box(t=(-1, 1))),
        checker.Substitute(t, w, t, w, ExactInterval(Fraction(0), Fraction(1))),
    ),
    "an interval that leaves out an end": (
        Goal(t, POSITIVE, box(t=(0, 1))),
        checker.Substitute(t, w, t, w, ExactInterval(Fraction(0), Fraction(1), low_is_open=True)),
    ),
    "an interval of floats": (
        Goal(Exp(s * t) - 100, NONNEGATIVE, box(s=(1, 2), t=(1, 2))),
        checker.Substitute(t, w, t, w, ExactInterval(1.0, 2.0)),
    ),
    "an interval whose reciprocal is of floats": (
        Goal(Exp(s / t) - 100, NONNEGATIVE, box(s=(1, 2), t=(1, 2))),
        checker.Substitute(t, w, t, w, ExactInterval(1, 2)),
    ),
    "an interval whose ends would wrap around": (
        Goal(3 - Exp(t**2), NONNEGATIVE, box(t=(1, 2))),
        checker.Substitute(t, w, t, w, ExactInterval(Fraction(1), Fraction(np.int64(4_000_000_000)))),
    ),
    "a rule of the search's own": (Goal(-t, NONNEGATIVE, box(t=(1, 2))), SimpleNamespace(premises=lambda goal: [])),
    "least, outside the range": (Goal(t**2 - 1, NONNEGATIVE, box(t=(0, 0.5))), checker.Least(t, sympy.Integer(-2))),
    "convex for concave": (Goal(2 * t**2 - 1, NONNEGATIVE, box(t=(-1, 1))), checker.Concave(t)),
    "a factor that may be 0": (Goal(t, POSITIVE, box(t=(0, 1))), checker.Product(t, sympy.S.One)),
    "cases on a pole": (Goal(t**2, POSITIVE, box(t=(-1, 1))), checker.Cases(1 / t)),
    "a variable that is not new": (
        Goal(t - s, NONNEGATIVE, box(s=(0, 1), t=(0, 1))),
        checker.Substitute(t, s, t, s, ExactInterval(Fraction(0), Fraction(1))),
    ),
    "a multiplier that varies": (Goal(t * S, NONNEGATIVE, SUM_OF_T.region, SUM_OF_T), checker.Termwise((t,))),
    "one coordinate for all": (
        Goal(S, NONNEGATIVE, SUM_OF_T.region.given(t, POSITIVE), SUM_OF_T),
        checker.Termwise((sympy.S.One,)),
    ),
    "a total that has been moved": (Goal(S, NONNEGATIVE, SUM_OF_T.region), checker.Termwise((sympy.S.One,))),
    "a lemma with no proof": (Goal(t, NONNEGATIVE, box(t=(-1, 1))), checker.Lemma(t, POSITIVE)),
    "a pole that is taken as finite": (Goal(1 / t, ANY, box(t=(0, 1))), checker.Evident()),
}


@pytest.mark.parametrize("name", WRONG_STEPS)
def test_a_side_condition_stops_a_wrong_step(name):
    """Each goal is false, and the step would lead to it if the rule did not check what it does."""
    goal, rule = WRONG_STEPS[name]
    for count in range(6):
        with pytest.raises(Rejected):
            check(goal, Proof(rule, (Proof(checker.Evident()),) * count))


def test_intervals_contain_what_their_numbers_give():
    generator = random.Random(0)
    ends = [Fraction(k, 2) for k in (-6, -2, -1, 0, 0, 1, 2, 5)]

    def draw():
        low, high = sorted(generator.sample(ends, 2))
        interval = ExactInterval(low, high, *[low < high and generator.random() < 0.5 for _ in range(2)])
        interval |= generator.choice([interval, interval, REALS & ExactInterval(high, REALS.high, False, True)])
        return interval, generator.choice([x for x in (low, high, Fraction(0), (low + high) / 2) if x in interval])

    for _ in range(500):
        (a, x), (b, y) = draw(), draw()
        exponent = generator.choice([2, 3, -1, -2] if x else [2, 3])
        assert x + y in a + b and x * y in a * b and -x in -a and x**exponent in a**exponent and x in a | b
        with ctx.workprec(1000):
            ball = arb(fmpq(x.numerator, x.denominator))
            for value, enclosure in [(ball.exp(), a.exp())] + [(ball.log(), a.log())] * (x > 0):
                mantissa, power = value.mid().man_exp()
                assert int(mantissa) * Fraction(2) ** int(power) in enclosure


def test_the_derivative_is_sympys():
    f = Exp(s * Log(1 + t**2)) / (t - s) ** 3 + t * Log(t) * Exp(-t)

    def real(expr):
        return expr.replace(Exp, sympy.exp).replace(Log, sympy.log)

    assert sympy.expand(real(derivative(f, t)) - real(f).diff(t)).subs({s: 3, t: 2}) == 0
