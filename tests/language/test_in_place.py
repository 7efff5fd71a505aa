"""Operators in place mean what they mean in NumPy, and where they do not, the witness prevents the verdict."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from omdcheck import check, claim, domains, eq, leq
from omdcheck.language.value import Value
from omdcheck.verify import witness
from omdcheck.verify.settings import SETTINGS

BRIEF = replace(SETTINGS["quick"], examples=10, work=3e4, reach={})
SIGNED = domains.vector(-1, 1)


def shrink(w, rate):
    w *= 1 - rate


@claim(w=SIGNED, rate=domains.scalar(0, 3))
def false_shrinking_never_lengthens(m, w, rate):
    before = w @ w
    shrink(w, rate)
    return leq(w @ w, before)


@claim(w=SIGNED)
def true_shrinking_by_half(m, w):
    before = w @ w
    shrink(w, 0.5)
    return eq(4 * (w @ w), before)


@claim(w=SIGNED)
def false_a_second_name_is_a_copy(m, w):
    start = w
    w -= 2
    return leq(w + 1, start)


@claim(w=SIGNED)
def true_copies_and_statements_keep_their_numbers(m, w):
    copies = [w.copy(), +w, np.array(w), copy.deepcopy(w), m.Euclidean().grad(w), np.clip(w, None, None)]
    bounded = leq(w, 1)
    w += 2
    return [bounded, *(eq(each + 2, w) for each in copies)]


FALSE = [false_shrinking_never_lengthens, false_a_second_name_is_a_copy]
TRUE = [true_shrinking_by_half, true_copies_and_statements_keep_their_numbers]


@pytest.fixture
def attempt():
    pytest.importorskip("sympy")
    from omdcheck.verify.prove.attempt import attempt, is_proved

    return lambda stated: is_proved(attempt(stated))


@pytest.fixture
def broken_operators(monkeypatch, attempt):
    """Both readings take `a += b` for `a = a + b`, so neither can see the fault of the other."""
    from omdcheck.verify.prove.tracing.symbolic import Symbolic

    for kind in (Value, Symbolic):
        for name in ("add", "sub", "mul", "truediv"):
            monkeypatch.setattr(kind, f"__i{name}__", getattr(kind, f"__{name}__"))


@pytest.mark.parametrize("stated", FALSE + TRUE, ids=lambda stated: stated.id)
def test_both_readings_and_the_witness_agree(stated, attempt):
    assert check(stated, 0, BRIEF).verdict == ("holds" if stated in TRUE else "refuted")
    assert attempt(stated) == (stated in TRUE)
    assert witness.objection(stated) is None


@pytest.mark.parametrize("false", FALSE, ids=lambda false: false.id)
def test_the_witness_alone_prevents_a_wrong_proof(false, broken_operators, attempt, monkeypatch):
    assert not attempt(false)
    monkeypatch.setattr(witness, "objection", lambda *arguments: None)
    assert attempt(false)


def test_the_witness_alone_prevents_a_wrong_counterexample(broken_operators):
    assert not true_shrinking_by_half(w=[1, 0])
    finding = check(true_shrinking_by_half, 0, BRIEF)
    assert finding.verdict == "undecided" and "On plain NumPy, the left side" in finding.message


def test_a_report_shows_the_input_as_it_was_given():
    assert all(abs(x) <= 1 for x in eval(f"dict({check(false_a_second_name_is_a_copy, 0, BRIEF).shown_input})")["w"])
    given = np.array([0.5, 1])
    false_a_second_name_is_a_copy(w=given)
    assert given.tolist() == [0.5, 1]


def test_rows_and_slices_change_their_table_and_masks_their_names():
    @claim(table=domains.matrix(0.1, 1))
    def normalised(m, table):
        for row in table:
            row /= row.sum()
        first = table[:, 0]
        first *= 0
        is_zero = is_set = table[0] == 0
        is_also_zero = is_zero & True
        is_set |= table[0] > 0
        return [eq(table[:, 1:].sum(), 0.5 + 0.25), eq(is_zero, True), eq(is_also_zero, [True, False])]

    assert normalised(table=[[0.5, 0.5], [0.75, 0.25]])


@pytest.mark.parametrize(
    ("made", "changes"),
    [(lambda t: np.where(t > 0, t, 0.0), 1), (np.asarray, 1), (np.array, 1), (lambda t: np.heaviside(t, 0.0), 0)],
)
def test_an_array_of_no_axes_changes_in_place_and_a_number_does_not(made, changes):
    def change(t):
        first = second = made(t)
        second += 1
        return first - made(t)

    @claim(t=domains.scalar(0, 1))
    def as_in_numpy(m, t):
        return eq(change(t), changes)

    assert change(np.float64(0.5)) == changes
    assert as_in_numpy(t=0.5).holds


def test_a_statement_keeps_the_arrays_of_a_tuple_as_they_were():
    @claim(g=SIGNED)
    def stated_first(m, g):
        stated = leq((g, g), 1)
        g += 5
        return stated

    assert stated_first(g=[0, 1])


def test_a_sum_of_no_rounds_can_be_added_to():
    @claim(losses=domains.sequence(0, 1))
    def first_round(m, losses):
        totals = losses[:0].sum(axis=0)
        totals += losses[0]
        return eq(totals, losses[0])

    assert first_round(losses=[[0.25, 0.5]])


def test_the_witness_has_the_whole_of_m():
    @claim(x=domains.simplex(), g=SIGNED, coin=domains.scalar(0, 1), psi=domains.regularizer(), c=domains.scalar(1, 2))
    def everything(m, x, g, coin, psi, c):
        learner = m.Hedge(len(x), 0.5)
        copy.copy(learner).update(g)
        stepped = m.omd_step(c * psi + m.Euclidean(), x, abs(g), 0.1, m.Simplex(0.01))
        sides = [stepped, learner.probabilities(), m.expect(x, lambda arm: g[arm]), g[m.draw(x, coin)]]
        sides += [m.root(lambda a: a**2 - c, 0, 2), m.max(g, 0), m.hedge_eta(len(x), 9), m.basis(0, len(x))]
        calls.append(stepped.__class__)
        return [leq(side, 9) for side in sides]

    calls = []
    assert witness.objection(everything) is None
    assert calls.count(np.ndarray) == calls.count(Value) == 3


def test_the_witness_compares_preconditions_and_allows_for_cancellation():
    @claim(t=domains.scalar(0, 1))
    def hides_a_precondition(m, t):
        m.assume("Value" in t.__class__.__name__)
        return leq(t, 0)

    @claim(t=domains.scalar(1e9, 1e10), s=domains.scalar(0, 1))
    def cancels(m, t, s):
        m.assume(t * s == 1e9)
        return eq((t + s) ** 2 / 3 - (t + s) ** 2 * (1 / 3) + np.exp(np.log(t) * 1 / 10) ** 10 - t, 1)

    assert "its preconditions hold at other points" in witness.objection(hides_a_precondition)
    assert witness.objection(cancels) is None


def test_the_witness_does_not_object_to_what_only_pythons_rounding_changes():
    @claim(t=domains.scalar(0, 1))
    def false(m, t):
        return leq(t * int(0.3 / 0.1), 2)

    assert check(false, 0, BRIEF).verdict == "refuted"
