"""The guarantees of the bandit family that hold on every round or every run, or whose expectation can be enumerated."""

from omdcheck import domains
from omdcheck.claims import experts, terms
from omdcheck.claims.terms import COINS, COMPARATOR, ETA, FEW_LOSSES, LOSS, LOSSES, POINT, UNIT_LOSSES, play_bandit
from omdcheck.language.arithmetic import Arithmetic as M
from omdcheck.language.claim import Statement, Statements, claim, eq, leq
from omdcheck.language.value import Value as V

GAMMA = domains.scalar(1e-9, 1)


@claim(x=POINT, u=POINT, g=LOSS, eta=ETA, arm=domains.arm())
def log_barrier_per_round(m: M, x: V, u: V, g: V, eta: V, arm: int) -> Statements:
    """With the log-barrier, g ≥ 0 and u > 0: ⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/2) Σ xᵢ²gᵢ²."""

    def for_losses(g: V) -> Statement:
        return terms.per_round(m, m.LogBarrier(), x, g, u, eta, lambda g: eta / 2 * m.dot(x**2, g**2))

    return {"for g": for_losses(g)} | terms.per_round_for_bandits(m, x, g, u, arm, for_losses)


@claim(u=COMPARATOR, losses=FEW_LOSSES, eta=ETA, epsilon=GAMMA)
def log_barrier_regret(m: M, u: V, losses: V, eta: V, epsilon: V) -> Statements:
    """For losses in [0, 1] and ε in (0, 1], the log-barrier bandit has E R(u) ≤ (d − 1) ln(1/ε)/η + ηT/2 + εT."""
    d, T = len(u), len(losses)
    regret = terms.expected_run(m, m.LogBarrierBandit(d, eta), losses, u)[0]
    return leq(regret, (d - 1) * m.log(1 / epsilon) / eta + eta * T / 2 + epsilon * T)


@claim(u=COMPARATOR, losses=LOSSES, coins=COINS, eta=experts.FIRST_RATE, power=experts.POWER)
def bandit_ftrl_regret(m: M, u: V, losses: V, coins: V, eta: V, power: V) -> Statements:
    """On each run of BanditFTRL with the entropy and ηₜ = η/t^p, Σ⟨ĝ, x − u⟩ ≤ B(u; x₁)/η_T + Σ (ηₜ/2) Σ xᵢĝᵢ²."""
    run = play_bandit(m, m.BanditFTRL(m.NegativeEntropy(), len(u), lambda t: eta / t**power), losses, coins)
    rates = [eta / t**power for t in range(1, len(run) + 1)]
    return experts.anytime_bound(m, terms.estimated(m, run), u, rates)["local norm"]


@claim(losses=UNIT_LOSSES, coins=COINS, gamma=GAMMA)
def exp3_gamma_on_each_run(m: M, losses: V, coins: V, gamma: V) -> Statements:
    """Exp3Gamma has (1 − γ) Ĝⱼ − Σ r ≤ d ln d/γ + (e − 2)(γ/d) Σᵢ Ĝᵢ for every arm j.

    r = 1 − loss is the reward that it got, and Ĝ holds each arm's total of r/x_A.
    """
    d = len(losses[0])
    run = play_bandit(m, m.Exp3Gamma(d, gamma), losses, coins)
    totals, reward = m.sum(terms.estimate(m, x, 1 - g, a) for x, g, a in run), m.sum(1 - g[a] for _, g, a in run)
    return leq((1 - gamma) * totals - reward, d * m.log(d) / gamma + (m.exp(1) - 2) * gamma / d * m.sum(totals))


@claim(losses=UNIT_LOSSES, coins=COINS, eta=ETA, gamma=GAMMA)
def exp3_ix_on_each_run(m: M, losses: V, coins: V, eta: V, gamma: V) -> Statements:
    """Exp3IX has Σ g_A − L̂ⱼ ≤ ln d/η + (γ + η/2) Σ ĝ_A for every arm j, where ĝ_A = g_A/(x_A + γ)."""
    d = len(losses[0])
    run = play_bandit(m, m.Exp3IX(d, eta, gamma), losses, coins)
    totals = m.sum(terms.estimate(m, x + gamma, g, arm) for x, g, arm in run)
    return leq(m.sum(g[arm] for _, g, arm in run) - totals, m.log(d) / eta + (gamma + eta / 2) * m.sum(totals))


@claim(x=POINT, g=domains.vector(0, 1), shares=domains.vector(0, 1), gamma=domains.scalar(1e-9, 100))
def exp3_ix_concentration(m: M, x: V, g: V, shares: V, gamma: V) -> Statements:
    """For one draw of Exp3IX's estimate and 0 ≤ aᵢ ≤ 2γ: ln E exp(Σ aᵢĝᵢ) ≤ Σ aᵢgᵢ."""
    a = 2 * gamma * shares
    return leq(m.log(m.expect(x, lambda arm: m.exp(m.dot(a, terms.estimate(m, x + gamma, g, arm))))), m.dot(a, g))


def tsallis_inf_run(m: M, estimator: str, u: V, losses: V, coins: V) -> Statements:
    d, run, scale = len(u), [], {"iw": 2, "rv": 4}[estimator]
    learner, stability = m.TsallisINF(d, estimator), m.ratio(0)
    for t, (x, g, arm) in enumerate(play_bandit(m, learner, losses, coins), 1):
        eta, b = scale / m.sqrt(t), m.where(x >= m.ratio(16, t), 0.5 * (estimator == "rv"), 0)
        g_hat = terms.estimate(m, x, g - b, arm) + b
        m.assume(eta * g_hat * m.sqrt(x) >= -1)
        run.append((x, g_hat))
        stability += m.sum(eta / 2 * x**1.5 * g_hat**2 + eta**2 / 2 * x**2 * m.max(-g_hat, 0) ** 3)
    nu = m.sum(g_hat for _, g_hat in run) - 2 / (scale / m.sqrt(len(run) + 1) * m.sqrt(learner.probabilities()))
    return {
        "regret": leq(terms.regret(m, run, u), 4 * (m.sqrt(d) - m.sum(m.sqrt(u))) / eta + stability),
        "one ν": eq(nu, nu[0]),
    }


@claim(u=COMPARATOR, losses=UNIT_LOSSES, coins=COINS)
def tsallis_inf_on_each_run(m: M, u: V, losses: V, coins: V) -> Statements:
    """TsallisINF plays xᵢ = 4/(ηₜ(L̂ᵢ − ν))². On every run with ηₜĝᵢ√xᵢ ≥ −1, it has
    Σ⟨ĝ, x − u⟩ ≤ 4(√d − Σ√uᵢ)/η_T + ΣΣ [(ηₜ/2) xᵢ^(3/2) ĝᵢ² + (ηₜ²/2) xᵢ² max(−ĝᵢ, 0)³].
    """
    return tsallis_inf_run(m, "iw", u, losses, coins)


@claim(u=COMPARATOR, losses=domains.sequence(0, 1, T=(17, None)), coins=COINS)
def tsallis_inf_rv_on_each_run(m: M, u: V, losses: V, coins: V) -> Statements:
    """The same holds with the reduced-variance estimator, on runs long enough for its baseline to come into play."""
    return tsallis_inf_run(m, "rv", u, losses, coins)
