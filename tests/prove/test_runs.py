"""Theorems about runs, and the lemmas that they cite."""

import itertools
import random
from random import randrange
from time import time_ns

import numpy as np
import pytest

from omdcheck import claim, domains, eq, leq
from omdcheck.claims import descent, entropy, general, tsallis
from omdcheck.claims.terms import ANY_LOSS, COMPARATOR, POINT, inside_the_simplex
from tests.prove import run_neighbours, theorems

UNIT, SERIES, RATE = domains.scalar(0, 1), domains.series(0, 1), domains.scalar(1e-9, np.inf)
LECTURE = [
    general.generalized_pythagoras,
    general.per_round_regret,
    general.lemma_2,
    entropy.exp3_per_round,
    entropy.theorem_3,
    entropy.exp3_regret,
    tsallis.inf_per_round,
    tsallis.theorem_4,
]


@claim(x=POINT, u=COMPARATOR, g=ANY_LOSS, eta=RATE)
def a_fixed_q(m, x, u, g, eta):
    psi = m.Tsallis(0.5)
    progress = m.bregman(psi, u, x) - m.bregman(psi, u, m.omd_step(psi, x, g, eta))
    return leq(g @ (x - u), progress / eta + eta * (g**2 @ x**1.5))


@claim(x=POINT, g=domains.vector(-1, 1), u=domains.ball(2))
def norms_and_extremes(m, x, g, u):
    nearest = m.project(m.Euclidean(), 3 * g, m.Ball(2))
    return [
        leq(u @ g, np.linalg.norm(u, 1) * np.linalg.norm(g, np.inf)),
        leq(np.linalg.norm(nearest - u), np.linalg.norm(3 * g - u)),
        leq(x @ g, max(g)),
        leq(min(g), g.mean()),
        leq(sum(np.sqrt(x)), np.sqrt(len(x))),
        eq(m.expect(x, lambda arm: m.basis(arm, len(x)) * g / x), g),
    ]


@claim(t=domains.scalar(-0.5, np.inf))
def prod_lemma(m, t):
    return leq(t - t**2, np.log(1 + t))


@claim(g=domains.vector(-1, 1), eta=domains.scalar(0, 0.5))
def a_lemma_at_each_coordinate(m, g, eta):
    m.use(prod_lemma, t=-eta * g)
    return leq(-eta * g.sum() - eta**2 * (g @ g), np.log(1 - eta * g).sum())


@claim(w=domains.vector(1e-9, np.inf), arm=domains.arm(), t=domains.scalar(1, np.inf))
def textbook_steps(m, w, arm, t):
    return [leq(np.log(w[arm]), np.log(w.sum())), leq(1 / (t + 1), np.log(t + 1) - np.log(t))]


WORDS = [textbook_steps, a_fixed_q, norms_and_extremes, a_lemma_at_each_coordinate, descent.descent_regret]


@pytest.mark.parametrize("true", LECTURE + theorems.PROVED + WORDS, ids=lambda true: true.id)
def test_it_is_proved(prove, true):
    finding = prove(true)
    assert finding.verdict == "proved", finding.message


def test_a_proof_gives_its_induction_its_lemmas_and_its_conditions(prove):
    finding = prove(tsallis.theorem_4)
    assert finding.message == (
        "Proved for every d ≥ 1; every T ≥ 1; every u in the simplex; every unit with coordinates in [0, 1]; "
        "every L in [0, ∞); every eta in [0, ∞); wherever 0 < eta."
    )
    proof, latex = finding.details
    assert proof.cites == ("tsallis_per_round", "inf_second_moment") and finding.notes == ()
    assert "by induction" in proof.text and "by the lemma inf_second_moment" in proof.text
    assert r"by the lemma inf\_second\_moment" in latex.text
    note = "Proved wherever each m.root has a root and each step and set exists."
    assert prove(general.local_norm_step).notes == (note,)


def test_a_false_neighbour_is_not_proved(prove):
    found = list(run_neighbours.neighbours(theorems.logarithmic_sum))
    assert len({neighbour.family for neighbour in found}) >= 5
    assert [neighbour.claim.id for neighbour in found if prove(neighbour.claim).verdict == "proved"] == []


# Theorem 4, with a slip in one step


def theorem_4_with(slip):
    def unless(name, right, wrong):
        return wrong if slip == name else right

    @claim(x=POINT, u=COMPARATOR, g=ANY_LOSS, eta=RATE)
    def one_round(m, x, u, g, eta):
        psi = m.Tsallis(0.5)
        progress = m.bregman(psi, u, x) - m.bregman(psi, u, m.omd_step(psi, x, g, eta))
        return leq(g @ (x - u), progress / eta + eta / unless("one round", 1, 2) * (g**2 @ x**1.5))

    @claim(x=POINT, unit=domains.vector(0, 1), L=domains.scalar(0, np.inf))
    def second_moment(m, x, unit, L):
        return leq((L * unit) ** 2 @ np.sqrt(x), L ** unless("second moment", 2, 1) * np.sqrt(len(x)))

    @claim(u=COMPARATOR, unit=domains.sequence(0, 1), L=domains.scalar(0, np.inf), eta=RATE)
    def theorem(m, u, unit, L, eta):
        psi, d = m.Tsallis(0.5), len(u)

        def step(x, row, t, arm):
            g = L * row
            estimate = m.basis(arm, d) * unless("sign", g, g - L) / unless("estimate", x, 1)
            m.use(one_round, x=x, u=u, g=estimate, eta=eta)
            m.use(second_moment, x=x, unit=row, L=L)
            update = unless("update", m.omd_step, m.mirror_step)
            return update(psi, x, estimate, eta), g[arm] - g @ u

        def potential(x, t):
            return m.bregman(psi, u, x) / eta - eta * unless("sum", np.sqrt(d), 0.5) * L**2 * t

        regret = m.expected_run(step, m.uniform(d), unit, potential, lambda x: x, inside_the_simplex)
        return leq(regret, unless("start", 2, 1) * np.sqrt(d) / eta + eta * np.sqrt(d) * L**2 * len(unit))

    return theorem


SLIPS = {
    "one round": "it rests on one_round, which is not proved",
    "second moment": "it rests on second_moment, which is not proved",
    "sign": "Not proved for “g is in the domain of one_round”",
    "update": "Not proved for “condition 2 of keeps, after a step”",
    "estimate": "Not proved for “expected cost ≤ the drop in potential”",
    "sum": "Not proved for “expected cost ≤ the drop in potential”",
    "start": "Not proved for the claim itself",
}


def test_theorem_4_with_no_slip_is_proved(prove):
    assert prove(theorem_4_with(None)).verdict == "proved"


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_in_theorem_4_is_named(prove, slip, monkeypatch):
    monkeypatch.setattr("omdcheck.verify.prove.search.MOST_STEPS", 120)
    finding = prove(theorem_4_with(slip))
    assert finding.verdict == "holds" and SLIPS[slip] in finding.message


def test_a_stuck_proof_shows_its_goal(prove):
    @claim(x=POINT, g=domains.vector(0, 1), eta=RATE)
    def hoeffding(m, x, g, eta):
        return leq(np.log(x @ np.exp(-eta * g)), -eta * (x @ g) + eta**2 / 8)

    assert prove(hoeffding).notes[1:] == (
        "To prove: ln(S1) ≤ −S2·eta + eta^2/8.",
        "Here S1 = Σᵢ x_i·exp(−eta·g_i).",
        "Here S2 = Σᵢ g_i·x_i.",
    )


# What is never proved


class Counter:
    rounds = 0

    def __init__(self):
        self.seen = []

    def next(self):
        self.seen.append(1)
        return len(self.seen)

    @classmethod
    def next_of_all(cls):
        cls.rounds += 1
        return cls.rounds


def counters():
    """Each gives 1 at its first call, and more later."""
    count, cells, own, numbers = 0, {"count": 0}, Counter(), itertools.count(1)

    def in_a_closure():
        nonlocal count
        count += 1
        return count

    def in_a_dictionary():
        cells["count"] += 1
        return cells["count"]

    def in_a_default(seen=[]):  # noqa: B006
        seen.append(1)
        return len(seen)

    return [in_a_closure, in_a_dictionary, in_a_default, own.next, Counter.next_of_all, lambda: next(numbers)]


@pytest.mark.parametrize("which", range(6))
def test_a_step_that_changes_something_outside_itself_is_not_proved(prove, which):
    @claim(a=SERIES)
    def false(m, a):
        Counter.rounds = 0
        count = counters()[which]
        total, _ = m.run(lambda s, a_t, t: (s, max(count() - 1000, 0)), 0, a, lambda s, t: 0)
        return leq(total, 0)

    assert "it has a `step` that" in prove(false).message


def test_a_step_that_changes_an_argument_in_place_is_not_proved(prove):
    def shrink(x):
        x /= 2

    @claim(u=POINT, losses=domains.sequence(0, 1))
    def false(m, u, losses):
        m.run(lambda s, g, t: (s, shrink(u) or 0), 0, losses, lambda s, t: 0)
        return leq(0.5, u.sum())

    assert "changes something outside itself" in prove(false).message


def test_lemmas_that_cite_each_other_are_not_proved(prove):
    @claim(t=UNIT)
    def first(m, t):
        m.use(second, t=t)
        return leq(1, t)

    @claim(t=UNIT)
    def second(m, t):
        m.use(first, t=t)
        return leq(1, t)

    @claim(t=UNIT)
    def itself(m, t):
        m.use(itself, t=t)
        return leq(1, t)

    assert "it rests on second, which is not proved" in prove(first).message
    assert "it cites itself in a circle" in prove(itself).message


@claim(x=domains.simplex(d=(2, 3)), k=domains.choice(1, 2), t=UNIT)
def narrow_lemma(m, x, k, t):
    m.assume(t <= 0.5)
    return leq(len(x) * k * t, 3)


@pytest.mark.parametrize(
    ("d", "arguments", "why"),
    [
        (3, lambda x, t: {"x": x, "k": 2, "t": t / 2}, "Proved"),
        (4, lambda x, t: {"x": x, "k": 2, "t": t / 2}, "d is in the range of narrow_lemma"),
        (3, lambda x, t: {"x": x, "k": 3, "t": t / 2}, "a value of k that is not in its domain"),
        (3, lambda x, t: {"x": x, "k": 2, "t": t}, "the preconditions of narrow_lemma are met"),
        (3, lambda x, t: {"x": x, "k": 2, "t": -t}, "t is in the domain of narrow_lemma"),
        (3, lambda x, t: {"x": x / 2, "k": 2, "t": t / 2}, "x is in the domain of narrow_lemma"),
    ],
)
def test_a_lemma_is_used_only_in_its_domain(prove, d, arguments, why):
    @claim(x=domains.simplex(d=(2, d)), t=UNIT)
    def citing(m, x, t):
        m.use(narrow_lemma, **arguments(x, t))
        return leq(t, 1)

    assert why in prove(citing).message


@pytest.mark.parametrize(
    "statement",
    [
        lambda m, x, g: leq(m.expect(x, lambda a: g[a] ** 2), m.expect(x, lambda a: g[a]) ** 2),
        lambda m, x, g: leq(
            m.expect(x, lambda a: g[a] ** 2), m.expect(x, lambda a: m.expect(x, lambda b: g[a] * g[b]))
        ),
        lambda m, x, g: leq(m.expect(x / 2, lambda a: -1), -1),
        lambda m, x, g: eq(g[m.draw(x, 0.25)], g[m.draw(x, 0.75)]),
        lambda m, x, g: leq(g[x.argmax()], g.min()),
        lambda m, x, g: leq(m.expect(x, lambda a: m.assume(g[a] <= 0.5) or 0) + g.sum(), 0.5),
        lambda m, x, g: eq(m.root(lambda t: np.where(t > 0.5, 1, -1) * (1 + 0 * t), 0, 1) * 0, 1),
        lambda m, x, g: leq(m.project(m.Euclidean(), g, m.Ball(0.5)) @ g, 0.25),
        lambda m, x, g: leq(m.project(m.NegativeEntropy(), x, m.Simplex(cap=0.5)), x),
    ],
)
def test_a_false_claim_about_arms_roots_or_sets_is_not_proved(prove, statement, monkeypatch):
    monkeypatch.setattr("omdcheck.verify.prove.search.MOST_STEPS", 60)
    assert prove(claim(x=domains.simplex(), g=domains.vector(0, 1))(statement)).verdict == "holds"


@pytest.mark.parametrize("noise", [lambda: random.randrange(10**9), lambda: randrange(10**9), lambda: time_ns()])
def test_a_step_with_randomness_of_its_own_is_not_proved(prove, noise):
    @claim(a=SERIES)
    def false(m, a):
        total, _ = m.run(lambda s, a_t, t: (s, 1 if noise() == 0 else 0), 0, a, lambda s, t: 0)
        return leq(total, 0)

    assert "may answer differently at each call" in prove(false).message


def test_a_step_that_imports_its_randomness_is_not_proved(prove):
    def step(s, a_t, t):
        import random

        return s, 1 if random.randrange(10**9) == 0 else 0

    @claim(a=SERIES)
    def false(m, a):
        return leq(m.run(step, 0, a, lambda s, t: 0)[0], 0)

    assert "it imports `random` within `step`" in prove(false).message


@claim(onto=domains.feasible_set(), x=POINT)
def a_cap_leaves_room(m, onto, x):
    return leq(1, onto.cap * len(x))


@pytest.mark.parametrize(
    "statement",
    [
        lambda m, x, t: [m.Ball(t), leq(0, t)][1],
        lambda m, x, t: [m.Box(0, t), leq(0, t)][1],
        lambda m, x, t: [m.Simplex(floor=t), leq(0, t)][1],
        lambda m, x, t: m.use(a_cap_leaves_room, onto=m.Simplex(cap=t), x=x) or leq(0, t),
        lambda m, x, t: leq(np.where(m.project(m.NegativeEntropy(), x, m.Box(0, t**2)) > 0, 0, 1), 0),
    ],
)
def test_a_set_gives_a_proof_no_more_than_the_reference_asks_of_it(prove, statement):
    assert prove(claim(x=POINT, t=domains.scalar(-1, 1))(statement)).verdict == "holds"


def test_a_clip_may_have_an_infinite_end(prove):
    @claim(g=domains.vector(-1, 1))
    def true(m, g):
        return [leq(g, np.clip(g, 0, np.inf)), leq(np.clip(g, -np.inf, 0), g)]

    assert prove(true).verdict == "proved"


def test_a_lemma_cannot_hide_that_a_step_must_exist(prove):
    @claim(t=domains.scalar(-10, 10), s=domains.scalar(-10, 10))
    def lemma(m, t, s):
        m.assume(1 + t * s > 0)
        return leq(np.log(1 + t * s), t * s)

    @claim(x=POINT, g=domains.vector(-5, 1))
    def only_where_the_step_exists(m, x, g):
        m.use(lemma, t=x, s=g)
        m.mirror_step(m.LogBarrier(), x, g, 1)
        return leq(-1, x * g)

    assert "the preconditions of lemma are met" in prove(only_where_the_step_exists).message


def with_integers(m, g, losses):
    w, arm = np.full(len(g), 1), g.argmax()
    w[arm] = 1 + np.maximum(g[arm] - 50, 0) / 100
    return leq(1 + (g[arm] - 50) / 100, w[arm])


def with_one_number(m, g, losses):
    total = alias = np.sum(g, keepdims=True)
    alias -= np.maximum(total - 50, 0)
    return eq(total, g.sum())


def with_a_view(m, g, losses):
    def step(s, row, t):
        view = losses[t - 1]
        view -= np.maximum(view - 50, 0)
        return s, 0

    before = losses.sum()
    m.run(step, 0, losses, lambda s, t: 0)
    return eq(before, losses.sum())


def with_no_axes(m, g, losses):
    total = alias = np.where(True, g.sum(), 0)
    alias -= np.maximum(g.sum() - 50, 0)
    return eq(total, g.sum())


def with_a_converted_copy(m, g, losses):
    ones = np.full(len(g), 1)
    converted = np.asarray(ones, dtype=float)
    converted += np.maximum(g - 50, 0)
    return eq(converted, ones)


@pytest.mark.parametrize(
    ("false", "why"),
    [
        (with_integers, "may hold integers"),
        (with_one_number, "keepdims"),
        (with_a_view, "in place"),
        (with_no_axes, "in place"),
        (with_a_converted_copy, "in place"),
    ],
)
def test_an_array_that_numpy_treats_differently_is_refused(prove, false, why):
    assert why in prove(claim(g=domains.vector(0, 100), losses=domains.sequence(0, 100))(false)).message
