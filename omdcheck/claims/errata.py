"""Four lines of the lecture as they are printed. Its theorems are right; the search is expected to refute these."""

from omdcheck import domains
from omdcheck.claims import entropy, terms, tsallis
from omdcheck.claims.terms import COMPARATOR, ETA, FEW_LOSSES, POINT
from omdcheck.language.arithmetic import Arithmetic as M
from omdcheck.language.claim import Statements, claim, expect_refuted, leq
from omdcheck.language.value import Value as V


@expect_refuted(correction=entropy.regret_of_exp3)
@claim(u=COMPARATOR, losses=FEW_LOSSES, eta=domains.scalar(0.01, 100))
def printed_exp3_expectation(m: M, u: V, losses: V, eta: V) -> Statements:
    """Exp3's expectation, printed without the factor η/2: E R(u) ≤ B(u; x₁)/η + E ΣΣ xₜᵢĝₜᵢ²."""
    regret, stability = terms.expected_run(m, m.Exp3(len(u), eta), losses, u, lambda x, g: m.sum(g**2))
    return leq(regret, terms.from_start(m, m.NegativeEntropy(), u) / eta + stability)


@expect_refuted(correction=tsallis.tsallis_regret)
@claim(u=COMPARATOR, losses=domains.sequence(0, 10, T=(1, 3)), eta=ETA, q=tsallis.Q_BELOW_1)
def printed_tsallis_display(m: M, u: V, losses: V, eta: V, q: V) -> Statements:
    """The first Tsallis display, printed without 1/q: R(u) ≤ B(u; x₁)/η + (η/2) ΣΣ gₜᵢ² zₜᵢ^(2−q).

    For g ≥ 0 the right side is largest at z = x, so a counterexample there is one for every z.
    """
    run = terms.play(m.OMD(m.Tsallis(q), len(u), eta), losses)
    stability = m.sum(tsallis.weighted_squares(m, x, g, q) for x, g in run)
    return leq(terms.regret(m, run, u), terms.from_start(m, m.Tsallis(q), u) / eta + eta / 2 * stability)


@expect_refuted(correction=tsallis.inf_second_moment)
@claim(x=POINT, g=domains.vector(0, 10, d=(2, None)))
def printed_theorem_4_proof(m: M, x: V, g: V) -> Statements:
    """The end of Theorem 4's proof, printed with L for L²: Σ gᵢ² √xᵢ ≤ L√d, for g in [0, L]."""
    return leq(m.dot(g**2, m.sqrt(x)), m.max(g) * m.sqrt(len(x)))


@expect_refuted(correction=entropy.theorem_3)
@claim(u=COMPARATOR, losses=domains.sequence(-10, 10), eta=domains.scalar(0.01, 100))
def printed_equation_1(m: M, u: V, losses: V, eta: V) -> Statements:
    """Equation (1), printed without the condition g ≥ 0: R(u) ≤ ln d/η + (η/2) ΣΣ xₜᵢgₜᵢ²."""
    return entropy.hedge_regret(m, terms.play(m.Hedge(len(u), eta), losses), u, eta)
