"""Statements 18 to 24, for the Tsallis entropy. From 21 on, the losses are nonnegative."""

from omdcheck import domains
from omdcheck.claims import terms
from omdcheck.claims.terms import (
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
    POSITIVE,
    SIGNED_LOSS,
    UNIT_LOSSES,
    inside_the_simplex,
)
from omdcheck.language.arithmetic import Arithmetic as M
from omdcheck.language.claim import Statement, Statements, claim, eq, leq
from omdcheck.language.value import Value as V

Q, Q_BELOW_1 = domains.scalar(0.001, 1), domains.scalar(0.001, 1 - 1e-12)


def weighted_squares(m: M, x: V, g: V, q: V) -> V:
    """Σ gᵢ² xᵢ^(2−q)."""
    return m.dot(g**2, x ** (2 - q))


def tsallis_bound(m: M, run: list[tuple[V, V]], u: V, eta: V, q: V) -> Statement:
    stability = m.sum(weighted_squares(m, x, g, q) for x, g in run)
    return leq(terms.regret(m, run, u), terms.from_start(m, m.Tsallis(q), u) / eta + eta / (2 * q) * stability)


@claim(u=POINT, x=POSITIVE, y=POSITIVE, q=Q)
def tsallis_tends_to_entropy(m: M, u: V, x: V, y: V, q: V) -> Statements:
    """18. As q → 1, ψ_q tends to the entropy on the simplex, and its B to the entropy's everywhere.

    Each is squeezed: Σ uᵢ^q ln uᵢ ≤ ψ_q(u) ≤ Σ uᵢ ln uᵢ, and B_q/B₁ lies between the values of q s^(q−1) at the
    largest and the least coordinate s of x and y.
    """
    psi, entropy = m.Tsallis(q), m.NegativeEntropy()
    divergence, limit = m.bregman(psi, x, y), m.bregman(entropy, x, y)
    return {
        "ψ from below": leq(m.dot(u**q, m.log(u)), psi.value(u)),
        "ψ from above": leq(psi.value(u), entropy.value(u)),
        "B from below": leq(q * m.max(m.max(x, y)) ** (q - 1) * limit, divergence),
        "B from above": leq(divergence, q * m.min(m.min(x, y)) ** (q - 1) * limit),
    }


@claim(u=domains.simplex(boundary=True, d=terms.ANY_D), q=Q_BELOW_1)
def tsallis_minimum(m: M, u: V, q: V) -> Statements:
    """18. On the simplex, ψ_q is least at x₁, where it is (1 − d^(1−q))/(1 − q).
    B(u; x₁) = (d^(1−q) − Σ uᵢ^q)/(1 − q).
    """
    psi, d = m.Tsallis(q), len(u)
    return {
        "least": leq(psi.value(m.uniform(d)), psi.value(u)),
        "value": eq(psi.value(m.uniform(d)), (1 - d ** (1 - q)) / (1 - q)),
        "distance": eq(terms.from_start(m, psi, u), (d ** (1 - q) - m.sum(u**q)) / (1 - q)),
    }


@claim(x=POINT, g=SIGNED_LOSS, eta=ETA, q=Q_BELOW_1)
def tsallis_closed_form(m: M, x: V, g: V, eta: V, q: V) -> Statements:
    """19. Wherever x̃ exists, x̃ᵢ = xᵢ/(1 + ((1 − q)/q) η gᵢ xᵢ^(1−q))^(1/(1−q))."""
    x_tilde = m.mirror_step(m.Tsallis(q), x, g, eta)
    return eq(x_tilde, x / (1 + (1 - q) / q * eta * g * x ** (1 - q)) ** (1 / (1 - q)))


@claim(x=POINT, g=SIGNED_LOSS, eta=ETA, q=Q_BELOW_1)
def tsallis_kkt(m: M, x: V, g: V, eta: V, q: V) -> Statements:
    """20. x⁺ᵢ = [((1 − q)/q)(β + (q/(1 − q)) xᵢ^(q−1) + ηgᵢ)]^(1/(q−1)), for one β that makes every base positive and
    the sum 1. It lies in [−η max g, −η min g].
    """
    x_next, rest = m.omd_step(m.Tsallis(q), x, g, eta), q / (1 - q) * x ** (q - 1) + eta * g
    beta = m.dot(x_next, q / (1 - q) * x_next ** (q - 1) - rest)  # each coordinate gives β, so their mean does
    base = (1 - q) / q * (beta + rest)
    return {
        "β from below": leq(-eta * m.max(g), beta),
        "β from above": leq(beta, -eta * m.min(g)),
        "positive": leq(0, base),
        "formula": eq(x_next, abs(base) ** (1 / (q - 1))),
        "sum": eq(m.sum(x_next), 1),
    }


@claim(x=POINT, g=LOSS, eta=ETA, q=Q)
def tsallis_stability(m: M, x: V, g: V, eta: V, q: V) -> Statements:
    """21. B(x; x̃) ≤ (η²/(2q)) Σ gᵢ² xᵢ^(2−q)."""
    psi = m.Tsallis(q)
    return leq(m.bregman(psi, x, m.mirror_step(psi, x, g, eta)), eta**2 / (2 * q) * weighted_squares(m, x, g, q))


@claim(x=POINT, u=COMPARATOR, g=ANY_LOSS, eta=ANY_RATE, q=Q)
def tsallis_per_round(m: M, x: V, u: V, g: V, eta: V, q: V) -> Statements:
    """21. The per-round regret inequality: ⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/(2q)) Σ gᵢ² xᵢ^(2−q)."""
    m.assume(eta > 0)
    return terms.per_round(m, m.Tsallis(q), x, g, u, eta, lambda g: eta / (2 * q) * weighted_squares(m, x, g, q))


@claim(x=POINT, u=COMPARATOR, g=ANY_LOSS, eta=ANY_RATE, q=Q, arm=domains.arm())
def inf_per_round(m: M, x: V, u: V, g: V, eta: V, q: V, arm: int) -> Statements:
    """21. The same per-round regret inequality for ĝ, and in expectation over the arm."""
    m.assume(eta > 0)

    def cited(g_hat: V) -> Statement:
        m.use(tsallis_per_round, x=x, u=u, g=g_hat, eta=eta, q=q)
        return terms.per_round(
            m, m.Tsallis(q), x, g_hat, u, eta, lambda g: eta / (2 * q) * weighted_squares(m, x, g, q)
        )

    return terms.per_round_for_bandits(m, x, g, u, arm, cited)


@claim(u=COMPARATOR, losses=LOSSES, eta=ETA, q=Q)
def tsallis_regret(m: M, u: V, losses: V, eta: V, q: V) -> Statements:
    """21. Over a run, R(u) ≤ B(u; x₁)/η + (η/(2q)) ΣΣ gₜᵢ² xₜᵢ^(2−q)."""
    return tsallis_bound(m, terms.play(m.OMD(m.Tsallis(q), len(u), eta), losses), u, eta, q)


@claim(u=COMPARATOR, losses=LOSSES, coins=COINS, eta=ETA, q=Q)
def tsallis_regret_on_bandit_runs(m: M, u: V, losses: V, coins: V, eta: V, q: V) -> Statements:
    """21. That bound holds on each run of INF, with ĝ for g."""
    return tsallis_bound(m, terms.estimated(m, terms.play_bandit(m, m.INF(len(u), eta, q), losses, coins)), u, eta, q)


@claim(x=POINT, unit=domains.vector(0, 1), L=ANY_SIZE)
def inf_second_moment(m: M, x: V, unit: V, L: V) -> Statements:
    """22. For g in [0, L], E Σ ĝᵢ² xᵢ^(3/2) = Σ gᵢ² √xᵢ ≤ L²√d."""
    g = L * unit
    moment = m.dot(g**2, m.sqrt(x))
    return {
        "bound": leq(moment, L**2 * m.sqrt(len(x))),
        "identity": eq(m.expect(x, lambda arm: m.dot(terms.estimate(m, x, g, arm) ** 2, x**1.5)), moment),
    }


@claim(u=COMPARATOR, unit=UNIT_LOSSES, L=ANY_SIZE, eta=ANY_RATE)
def theorem_4(m: M, u: V, unit: V, L: V, eta: V) -> Statements:
    """23. Theorem 4: for g in [0, L], mirror descent with q = ½ on ĝ has E R(u) ≤ 2√d/η + η√d L²T."""
    m.assume(eta > 0)
    psi, d = m.Tsallis(0.5), len(u)

    def step(x: V, row: V, t: int, arm: int) -> tuple[V, V]:
        g = L * row
        g_hat = terms.estimate(m, x, g, arm)
        m.use(tsallis_per_round, x=x, u=u, g=g_hat, eta=eta, q=0.5)
        m.use(inf_second_moment, x=x, unit=row, L=L)
        return m.omd_step(psi, x, g_hat, eta), g[arm] - m.dot(g, u)

    def potential(x: V, t: int) -> V:
        return m.bregman(psi, u, x) / eta - eta * m.sqrt(d) * L**2 * t

    regret = m.expected_run(step, m.uniform(d), unit, potential, draw=lambda x: x, keeps=inside_the_simplex)
    return leq(regret, 2 * m.sqrt(d) / eta + eta * m.sqrt(d) * L**2 * len(unit))


@claim(u=COMPARATOR, unit=FEW_LOSSES, L=domains.scalar(0.01, 10), eta=ETA)
def regret_of_inf(m: M, u: V, unit: V, L: V, eta: V) -> Statements:
    """23. For g in [0, L], the learner `INF` has E R(u) ≤ B(u; x₁)/η + η E ΣΣ gₜᵢ² √xₜᵢ ≤ 2√d/η + η√d L²T.

    The last bound is above LT until T = 17, so only the first says anything on runs that can be enumerated.
    """
    d, T = len(u), len(unit)
    regret, stability = terms.expected_run(m, m.INF(d, eta), L * unit, u, lambda x, g: m.dot(g**2, m.sqrt(x)))
    middle, stated = terms.from_start(m, m.Tsallis(0.5), u) / eta + eta * stability, m.inf_bound(d, T, eta, L)
    return {
        "from the proof": leq(regret, middle),
        "as stated": leq(middle, stated),
        "formula": eq(stated, 2 * m.sqrt(d) / eta + eta * m.sqrt(d) * L**2 * T),
    }


@claim(x=POINT, g=LOSS, eta=ETA, q=Q)
def tsallis_exercise_2(m: M, x: V, g: V, eta: V, q: V) -> Statements:
    """24. Exercise 2: η⟨g, x − x̃⟩ ≤ (η²/q) Σ gᵢ² xᵢ^(2−q)."""
    return leq(eta * m.dot(g, x - m.mirror_step(m.Tsallis(q), x, g, eta)), eta**2 / q * weighted_squares(m, x, g, q))


@claim(d=terms.D, T=terms.T, L=terms.L)
def tsallis_exercise_2_tuning(m: M, d: int, T: int, L: V) -> Statements:
    """24. For q = ½ that gives E R(u) ≤ 2√d/η + 2η√d L²T, which is 4L√(dT) at η = 1/(L√T)."""
    eta = 1 / (L * m.sqrt(T))
    return eq(2 * m.sqrt(d) / eta + 2 * eta * m.sqrt(d) * L**2 * T, 4 * L * m.sqrt(d * T))
