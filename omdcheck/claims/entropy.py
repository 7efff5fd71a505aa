"""Statements 12 to 17, for the entropy. From 13 on, the losses are nonnegative."""

import math

from omdcheck import domains
from omdcheck.claims import terms
from omdcheck.claims.terms import (
    ANY_D,
    ANY_LOSS,
    ANY_RATE,
    ANY_SIZE,
    COINS,
    COMPARATOR,
    ETA,
    FEW_LOSSES,
    LOSS,
    LOSSES,
    POINT,
    SIGNED_LOSS,
    UNIT_LOSSES,
    inside_the_simplex,
    regret,
)
from omdcheck.language.arithmetic import Arithmetic as M
from omdcheck.language.claim import Statement, Statements, claim, eq, leq
from omdcheck.language.value import Value as V


def hedge_regret(m: M, run: list[tuple[V, V]], u: V, eta: V) -> Statement:
    """R(u) ≤ ln d/η + (η/2) ΣΣ xₜᵢgₜᵢ²."""
    return leq(regret(m, run, u), m.log(len(u)) / eta + eta / 2 * m.sum(m.dot(x, g**2) for x, g in run))


@claim(x=POINT, u=COMPARATOR, g=SIGNED_LOSS, eta=ETA)
def entropy_closed_forms(m: M, x: V, u: V, g: V, eta: V) -> Statements:
    """12. x̃ᵢ = xᵢ exp(−ηgᵢ), and B(u; x₁) ≤ ln d."""
    psi = m.NegativeEntropy()
    return {
        "distance": leq(terms.from_start(m, psi, u), m.log(len(u))),
        "step": eq(m.mirror_step(psi, x, g, eta), x * m.exp(-eta * g)),
    }


@claim(x=POINT, g=LOSS, eta=ETA)
def entropy_stability(m: M, x: V, g: V, eta: V) -> Statements:
    """13. B(x; x̃) ≤ (η²/2) Σ xᵢgᵢ²."""
    psi = m.NegativeEntropy()
    return leq(m.bregman(psi, x, m.mirror_step(psi, x, g, eta)), eta**2 / 2 * m.dot(x, g**2))


@claim(x=POINT, u=COMPARATOR, g=ANY_LOSS, eta=ANY_RATE)
def entropy_per_round(m: M, x: V, u: V, g: V, eta: V) -> Statements:
    """13. The per-round regret inequality: ⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/2) Σ xᵢgᵢ²."""
    m.assume(eta > 0)
    return terms.per_round(m, m.NegativeEntropy(), x, g, u, eta, lambda g: eta / 2 * m.dot(x, g**2))


@claim(x=POINT, u=COMPARATOR, g=ANY_LOSS, eta=ANY_RATE, arm=domains.arm())
def exp3_per_round(m: M, x: V, u: V, g: V, eta: V, arm: int) -> Statements:
    """13. The same per-round regret inequality for ĝ, and in expectation over the arm."""
    m.assume(eta > 0)

    def cited(g_hat: V) -> Statement:
        m.use(entropy_per_round, x=x, u=u, g=g_hat, eta=eta)
        return terms.per_round(m, m.NegativeEntropy(), x, g_hat, u, eta, lambda g: eta / 2 * m.dot(x, g**2))

    return terms.per_round_for_bandits(m, x, g, u, arm, cited)


@claim(u=COMPARATOR, losses=domains.sequence(0, math.inf, d=ANY_D), eta=ANY_RATE)
def theorem_3(m: M, u: V, losses: V, eta: V) -> Statements:
    """14. Theorem 3: mirror descent with the entropy has R(u) − (η/2) ΣΣ xₜᵢgₜᵢ² ≤ ln d/η."""
    m.assume(eta > 0)
    psi, d = m.NegativeEntropy(), len(u)

    def step(x: V, g: V, t: int) -> tuple[V, V]:
        m.use(entropy_per_round, x=x, u=u, g=g, eta=eta)
        return m.omd_step(psi, x, g, eta), m.dot(g, x - u) - eta / 2 * m.dot(x, g**2)

    excess, _ = m.run(
        step, m.uniform(d), losses, potential=lambda x, t: m.bregman(psi, u, x) / eta, keeps=inside_the_simplex
    )
    return leq(excess, m.log(d) / eta)


@claim(u=COMPARATOR, losses=LOSSES, eta=ETA)
def regret_of_hedge(m: M, u: V, losses: V, eta: V) -> Statements:
    """14. The learner `Hedge` has R(u) ≤ ln d/η + (η/2) ΣΣ xₜᵢgₜᵢ²."""
    return hedge_regret(m, terms.play(m.Hedge(len(u), eta), losses), u, eta)


@claim(u=COMPARATOR, losses=LOSSES, coins=COINS, eta=ETA)
def theorem_3_on_bandit_runs(m: M, u: V, losses: V, coins: V, eta: V) -> Statements:
    """14. Theorem 3 holds on each run of Exp3, with ĝ for g."""
    return hedge_regret(m, terms.estimated(m, terms.play_bandit(m, m.Exp3(len(u), eta), losses, coins)), u, eta)


@claim(x=POINT, unit=domains.vector(0, 1), L=ANY_SIZE)
def estimate_moments(m: M, x: V, unit: V, L: V) -> Statements:
    """15. E ĝ = g, and equation (2): E Σ xᵢĝᵢ² = Σ gᵢ² ≤ dL² for g in [0, L]."""
    g = L * unit
    return {
        "bound": leq(m.sum(g**2), len(x) * L**2),
        "unbiased": eq(m.expect(x, lambda arm: terms.estimate(m, x, g, arm)), g),
        "second moment": eq(m.expect(x, lambda arm: m.dot(x, terms.estimate(m, x, g, arm) ** 2)), m.sum(g**2)),
    }


@claim(u=COMPARATOR, unit=UNIT_LOSSES, L=ANY_SIZE, eta=ANY_RATE)
def exp3_regret(m: M, u: V, unit: V, L: V, eta: V) -> Statements:
    """16. For g in [0, L], mirror descent with the entropy on ĝ has E R(u) ≤ ln d/η + (η/2) dL²T."""
    m.assume(eta > 0)
    psi, d = m.NegativeEntropy(), len(u)

    def step(x: V, row: V, t: int, arm: int) -> tuple[V, V]:
        g = L * row
        g_hat = terms.estimate(m, x, g, arm)
        m.use(entropy_per_round, x=x, u=u, g=g_hat, eta=eta)
        return m.omd_step(psi, x, g_hat, eta), g[arm] - m.dot(g, u)

    def potential(x: V, t: int) -> V:
        return m.bregman(psi, u, x) / eta - eta / 2 * d * L**2 * t

    expected_regret = m.expected_run(step, m.uniform(d), unit, potential, draw=lambda x: x, keeps=inside_the_simplex)
    return leq(expected_regret, m.log(d) / eta + eta / 2 * d * L**2 * len(unit))


@claim(u=COMPARATOR, unit=FEW_LOSSES, L=domains.scalar(0.01, 10), eta=ETA)
def regret_of_exp3(m: M, u: V, unit: V, L: V, eta: V) -> Statements:
    """16. For g in [0, L], the learner `Exp3` has E R(u) ≤ ln d/η + (η/2) ΣΣ gₜᵢ² ≤ ln d/η + (η/2) dL²T."""
    d, T, losses = len(u), len(unit), L * unit
    middle = m.log(d) / eta + eta / 2 * m.sum(m.sum(losses**2))
    return {
        "from the proof": leq(terms.expected_run(m, m.Exp3(d, eta), losses, u)[0], middle),
        "as stated": leq(middle, m.exp3_bound(d, T, eta, L)),
    }


@claim(d=terms.D, T=terms.T, L=terms.L, eta=ETA)
def exp3_tuning(m: M, d: int, T: int, L: V, eta: V) -> Statements:
    """16. η = √(2 ln d/(dL²T)) makes that bound least, at L√(2dT ln d)."""
    return {
        "least": leq(m.exp3_bound(d, T, L=L), m.exp3_bound(d, T, eta, L)),
        "bound": eq(m.exp3_bound(d, T, eta, L), m.log(d) / eta + eta / 2 * d * L**2 * T),
        "rate": eq(m.exp3_eta(d, T, L), m.sqrt(2 * m.log(d) / (d * L**2 * T))),
        "value": eq(m.exp3_bound(d, T, L=L), L * m.sqrt(2 * d * T * m.log(d))),
    }


@claim(x=POINT, g=LOSS, eta=ETA)
def entropy_exercise_2(m: M, x: V, g: V, eta: V) -> Statements:
    """17. Exercise 2: η⟨g, x − x̃⟩ ≤ η² Σ xᵢgᵢ²."""
    return leq(eta * m.dot(g, x - m.mirror_step(m.NegativeEntropy(), x, g, eta)), eta**2 * m.dot(x, g**2))


@claim(d=terms.D, T=terms.T, L=terms.L)
def entropy_exercise_2_tuning(m: M, d: int, T: int, L: V) -> Statements:
    """17. That gives E R(u) ≤ ln d/η + ηdL²T, which is 2L√(dT ln d) at η = √(ln d/(dL²T))."""
    eta = m.sqrt(m.log(d) / (d * L**2 * T))
    return eq(m.log(d) / eta + eta * d * L**2 * T, 2 * L * m.sqrt(d * T * m.log(d)))
