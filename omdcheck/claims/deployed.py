"""The guarantees of the learners as people deploy them: from a prior, with late feedback, with a hybrid regularizer.

The bound for late feedback has a short proof. Let y be the distribution that Exp3 would play in round t if it had seen
all earlier estimates, and M the total of those that it has not. Then yᵢ ≥ xᵢ exp(−ηMᵢ). So y's mix loss,
−ln⟨y, exp(−ηĝ)⟩/η, is at least Σᵢ xᵢ exp(−ηMᵢ)(1 − exp(−ηĝᵢ))/η ≥ Σᵢ xᵢĝᵢ(1 − ηMᵢ − ηĝᵢ/2). The mix losses add up to
at most Σ⟨ĝ, u⟩ + B(u; x₁)/η, which gives the bound on each run. In expectation, Σᵢ xᵢĝᵢ² is at most d. And Σᵢ xᵢĝᵢMᵢ is
at most the number of losses that are missing, since x does not depend on the arms that those rounds drew. That needs
the losses and the delays to be fixed in advance.
"""

from itertools import pairwise
from typing import NamedTuple

from omdcheck import domains
from omdcheck.claims import general, terms
from omdcheck.claims.experts import FIRST_RATE, POWER, spread, with_either_term
from omdcheck.claims.terms import COINS, COMPARATOR, ETA, LOSSES, POINT, SIGNED_LOSSES, play, regret
from omdcheck.language.arithmetic import Arithmetic as M
from omdcheck.language.claim import Statements, claim, eq, leq
from omdcheck.language.reference import ClaimedLearner, ClaimedSet, Psi
from omdcheck.language.runs import LEAST_DRAWN
from omdcheck.language.value import Value as V

PRIOR = domains.simplex()
DELAY_BASE, DELAY_PERIOD = 4, 7
DELAYS = domains.integer(0, DELAY_BASE**DELAY_PERIOD - 1)
"""Its digits in base 4 are the delays of seven rounds, which then repeat. As one integer, a whole batch shares them."""
HYBRID = domains.choice("Tsallis + entropy", "Tsallis + log-barrier", "a rate for each arm")
WEIGHTS = domains.vector(1e-3, 1e3, d=terms.ANY_D)


@claim(psi=general.PSI, prior=PRIOR, u=POINT, losses=LOSSES, eta=ETA)
def omd_from_a_prior(m: M, psi: Psi, prior: V, u: V, losses: V, eta: V) -> Statements:
    """OMD starts at its prior, and for g ≥ 0 it has R(u) ≤ B(u; prior)/η + (1/η) Σₜ B(xₜ; x̃ₜ₊₁).

    With the Euclidean ψ, this is ProjectedGradient.
    """
    d = len(u)
    is_euclidean = psi.name == "Euclidean"
    learner = m.ProjectedGradient(d, eta, prior=prior) if is_euclidean else m.OMD(psi, d, eta, prior=prior)
    run = play(learner, losses)
    stability = m.sum(m.bregman(psi, x, m.mirror_step(psi, x, g, eta)) for x, g in run)
    return {
        "start": eq(run[0][0], prior),
        "regret": leq(regret(m, run, u), (m.bregman(psi, u, prior) + stability) / eta),
    }


@claim(
    name=domains.choice("Hedge", "FTRL", "AnytimeHedge"),
    prior=PRIOR,
    u=COMPARATOR,
    losses=SIGNED_LOSSES,
    eta=FIRST_RATE,
    power=POWER,
)
def hedge_from_a_prior(m: M, name: str, prior: V, u: V, losses: V, eta: V, power: V) -> Statements:
    """Hedge, AnytimeHedge, and FTRL with the entropy and ηₜ = η/t^p have R(u) ≤ B(u; prior)/η_T + Σ Sₜ."""
    d, rounds = len(u), range(1, len(losses) + 1)
    if name == "Hedge":
        learner = m.Hedge(d, eta, prior=prior)
        rates = [eta for _ in rounds]
    elif name == "FTRL":
        learner = m.FTRL(m.NegativeEntropy(), d, lambda t: eta / t**power, prior=prior)
        rates = [eta / t**power for t in rounds]
    else:
        learner = m.AnytimeHedge(d, prior=prior)
        rates = [2 * m.sqrt(m.log(d) / t) for t in rounds]
    run = play(learner, losses)
    return with_either_term(m, regret(m, run, u), _from_prior(m, u, prior) / rates[-1], run, rates)


@claim(prior=PRIOR, u=COMPARATOR, losses=SIGNED_LOSSES)
def adahedge_from_a_prior(m: M, prior: V, u: V, losses: V) -> Statements:
    """AdaHedge has R(u) ≤ (1 + B(u; prior)/ln d) Δ, where Δ is the sum of its mixability gaps."""
    log_d = m.log(len(u))
    run = play(m.AdaHedge(len(u), prior=prior), losses)

    def soft_minimum(totals: V, delta: V) -> V:
        """−ln⟨prior, exp(−ηL)⟩/η, for η = ln d/Δ. A round's mix loss is what it adds to this."""
        least = m.min(totals)
        return (
            least
            if delta == 0
            else least - delta / log_d * m.log(m.dot(prior, m.exp((least - totals) * log_d / delta)))
        )

    delta, totals = m.ratio(0), 0 * u
    for x, g in run:
        excess = g - m.min(g)  # the gap is the same for these
        mix_loss = soft_minimum(totals + excess, delta) - soft_minimum(totals, delta)
        delta = delta + m.dot(x, excess) - mix_loss
        totals = totals + excess
    return leq(regret(m, run, u), (1 + _from_prior(m, u, prior) / log_d) * delta)


@claim(prior=PRIOR, u=COMPARATOR, losses=SIGNED_LOSSES, eta=ETA)
def optimistic_hedge_from_a_prior(m: M, prior: V, u: V, losses: V, eta: V) -> Statements:
    """OptimisticHedge has R(u) ≤ B(u; prior)/η + (η/8) Σ range(gₜ − gₜ₋₁)², with g₀ = 0."""
    run = play(m.OptimisticHedge(len(u), eta, prior=prior), losses)
    surprise = m.sum(spread(m, g - last) ** 2 for last, g in pairwise([0 * u, *losses]))
    return leq(regret(m, run, u), _from_prior(m, u, prior) / eta + eta / 8 * surprise)


@claim(prior=PRIOR, losses=SIGNED_LOSSES, picks=COINS, eta=ETA, alpha=domains.scalar(1e-12, 1))
def fixed_share_from_a_prior(m: M, prior: V, losses: V, picks: V, eta: V, alpha: V) -> Statements:
    """Against a sequence of arms uₜ, FixedShare has R ≤ [B(u₁; prior) + Σₜ ln(1/Pₜ)]/η + Σ Sₜ.

    Pₜ = (1 − α)⟨uₜ₋₁, uₜ⟩ + α⟨prior, uₜ⟩ is the share of an arm's weight that follows the sequence into round t.
    """
    d = len(prior)
    run = play(m.FixedShare(d, eta, alpha, prior=prior), losses)
    path = [m.basis(m.draw(m.uniform(d), pick), d) for pick in picks]
    moves = m.sum(-m.log((1 - alpha) * m.dot(last, u) + alpha * m.dot(prior, u)) for last, u in pairwise(path))
    path_regret = m.sum(m.dot(g, x - u) for (x, g), u in zip(run, path))
    return with_either_term(m, path_regret, (_from_prior(m, path[0], prior) + moves) / eta, run, [eta] * len(run))


@claim(
    name=domains.choice("Exp3", "INF", "LogBarrierBandit", "BanditOMD", "BanditFTRL", "Exp3IX", "TsallisINF"),
    prior=PRIOR,
    u=POINT,
    losses=LOSSES,
    coins=COINS,
    eta=FIRST_RATE,
)
def bandits_from_a_prior(m: M, name: str, prior: V, u: V, losses: V, coins: V, eta: V) -> Statements:
    """On each run with g ≥ 0, these bandit learners have Σ⟨ĝ, x − u⟩ ≤ B(u; prior)/η_T + Σₜ (ηₜ/2) ĝᵀ∇²ψ(x)⁻¹ĝ.

    They are Exp3, INF, LogBarrierBandit, BanditOMD, BanditFTRL, Exp3IX and TsallisINF, each with its own ψ, ĝ and ηₜ.
    """
    d, rounds = len(u), range(1, len(losses) + 1)
    psi = {"Exp3": m.NegativeEntropy(), "Exp3IX": m.NegativeEntropy(), "LogBarrierBandit": m.LogBarrier()}.get(
        name, m.Tsallis(0.5)
    )
    gamma = eta / 2 if name == "Exp3IX" else 0
    rates = [{"BanditFTRL": eta / t, "TsallisINF": 1 / m.sqrt(t)}.get(name, eta) for t in rounds]
    arguments = {
        "BanditOMD": (psi, d, eta),
        "BanditFTRL": (psi, d, lambda t: eta / t),
        "Exp3IX": (d, eta, gamma),
        "TsallisINF": (d,),
    }
    learner = getattr(m, name)(*arguments.get(name, (d, eta)), prior=prior)
    run = [(x, terms.estimate(m, x + gamma, g, arm)) for x, g, arm in terms.play_bandit(m, learner, losses, coins)]
    stability = m.sum(rate / 2 * m.sum(g_hat**2 / psi.hess_diag(x)) for rate, (x, g_hat) in zip(rates, run))
    return leq(regret(m, run, u), m.bregman(psi, u, prior) / rates[-1] + stability)


@claim(w=PRIOR, u=COMPARATOR, losses=terms.UNIT_LOSSES, coins=COINS, gamma=domains.scalar(1e-9, 0.999))
def exp3_gamma_from_a_prior(m: M, w: V, u: V, losses: V, coins: V, gamma: V) -> Statements:
    """From the prior (1 − γ) w + γ/d, Exp3Gamma has (1 − γ)⟨Ĝ, u⟩ − Σ r ≤ (d/γ) B(u; w) + (e − 2)(γ/d) Σᵢ Ĝᵢ.

    r = 1 − loss is the reward that it got, and Ĝ holds each arm's total of r/x_A.
    """
    d = len(u)
    run = terms.play_bandit(m, m.Exp3Gamma(d, gamma, prior=(1 - gamma) * w + gamma / d), losses, coins)
    totals = m.sum(terms.estimate(m, x, 1 - g, arm) for x, g, arm in run)
    reward = m.sum(1 - g[arm] for _, g, arm in run)
    bound = d / gamma * _from_prior(m, u, w) + (m.exp(1) - 2) * gamma / d * m.sum(totals)
    return leq((1 - gamma) * m.dot(totals, u) - reward, bound)


class Pending(NamedTuple):
    """Feedback that is on its way. It arrives at the end of the round `due`."""

    due: int
    arm: int | V
    loss: V
    probability: V


@claim(prior=PRIOR, u=COMPARATOR, losses=LOSSES, coins=COINS, delays=DELAYS, eta=ETA)
def delayed_exp3_on_each_run(m: M, prior: V, u: V, losses: V, coins: V, delays: int, eta: V) -> Statements:
    """With late feedback and g ≥ 0, Exp3 has Σ⟨ĝ, x − u⟩ ≤ B(u; prior)/η + η ΣΣ xₜᵢĝₜᵢ(ĝₜᵢ/2 + Mₜᵢ) on each run.

    Mₜ is the total of the earlier estimates that have not arrived by round t.
    """
    d = len(u)
    learner = m.Exp3(d, eta, prior=prior)
    pending: list[Pending] = []
    run, stability = [], m.ratio(0)
    for t, (g, coin) in enumerate(zip(losses, coins)):
        x = learner.probabilities()
        arm = m.draw(x, coin)
        g_hat = terms.estimate(m, x, g, arm)
        missing = m.sum(m.basis(late.arm, d) * (late.loss / late.probability) for late in pending)
        run.append((x, g_hat))
        stability = stability + m.dot(x * g_hat, g_hat / 2 + missing)
        pending = _deliver(learner, [*pending, Pending(t + _delay(delays, t), arm, g[arm], x[arm])], t)
    return leq(regret(m, run, u), _from_prior(m, u, prior) / eta + eta * stability)


@claim(prior=PRIOR, u=COMPARATOR, losses=domains.sequence(0, 1, d=(2, 3), T=(1, 3)), delays=DELAYS, eta=ETA)
def delayed_exp3_regret(m: M, prior: V, u: V, losses: V, delays: int, eta: V) -> Statements:
    """For losses in [0, 1] and delays that add up to D, Exp3 has E R(u) ≤ B(u; prior)/η + η(dT/2 + D).

    That is the order √((dT + D) ln d) of Thune, Cesa-Bianchi and Seldin, "Nonstochastic Multiarmed Bandits with
    Unrestricted Delays" (2019). A delay counts only up to the last round.
    """
    T, d = len(losses), len(u)

    def expected_regret(learner: ClaimedLearner, pending: list[Pending], t: int) -> V:
        x, g = learner.probabilities(), losses[t]

        def after(arm: int) -> V:
            if x[arm] < LEAST_DRAWN:  # The learner would refuse it, so charge the most that it could cost.
                return m.ratio(T - 1 - t)
            branch = learner.copy()
            waiting = _deliver(branch, [*pending, Pending(t + _delay(delays, t), arm, g[arm], x[arm])], t)
            return expected_regret(branch, waiting, t + 1)

        return m.dot(g, x - u) + (m.expect(x, after) if t < T - 1 else 0)

    total_delay = sum(min(_delay(delays, t), T - 1 - t) for t in range(T))
    bound = _from_prior(m, u, prior) / eta + eta * (m.ratio(d * T, 2) + total_delay)
    return leq(expected_regret(m.Exp3(d, eta, prior=prior), [], 0), bound)


@claim(hybrid=HYBRID, weights=WEIGHTS, x=terms.POSITIVE, y=terms.POSITIVE)
def hybrid_derivatives(m: M, hybrid: str, weights: V, x: V, y: V) -> Statements:
    """Statement 1 holds for sums and multiples: `grad` and `hess_diag` fit `value`, and `grad_inverse` inverts."""
    return general.derivatives.function(m, _hybrid(m, hybrid, weights), x, y)


@claim(hybrid=HYBRID, weights=WEIGHTS, onto=general.ONTO, y=terms.POSITIVE, u=POINT)
def hybrid_pythagoras(m: M, hybrid: str, weights: V, onto: ClaimedSet, y: V, u: V) -> Statements:
    """Lemma 1 holds for sums and multiples: B(u; x′) + B(x′; y) ≤ B(u; y), where x′ is the projection of y."""
    return general.generalized_pythagoras.function(m, _hybrid(m, hybrid, weights), onto, y, u)


@claim(hybrid=HYBRID, weights=WEIGHTS, x=POINT, u=POINT, g=terms.LOSS, eta=ETA)
def hybrid_per_round(m: M, hybrid: str, weights: V, x: V, u: V, g: V, eta: V) -> Statements:
    """For sums and multiples, and g ≥ 0: ⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/2) gᵀ∇²ψ(x)⁻¹g."""
    psi = _hybrid(m, hybrid, weights)
    return terms.per_round(m, psi, x, g, u, eta, lambda g: eta / 2 * m.sum(g**2 / psi.hess_diag(x)))


def _from_prior(m: M, u: V, prior: V) -> V:
    """B(u; prior) for the entropy."""
    return m.bregman(m.NegativeEntropy(), u, prior)


def _delay(delays: int, t: int) -> int:
    return delays // DELAY_BASE ** (t % DELAY_PERIOD) % DELAY_BASE


def _deliver(learner: ClaimedLearner, pending: list[Pending], t: int) -> list[Pending]:
    """Give the learner the feedback that is due at the end of round t, and return the rest."""
    for feedback in pending:
        if feedback.due == t:
            learner.update(feedback.arm, feedback.loss, probability=feedback.probability)
    return [feedback for feedback in pending if feedback.due > t]


def _hybrid(m: M, name: str, weights: V) -> Psi:
    if name == "a rate for each arm":
        return weights * m.LogBarrier()
    if name == "Tsallis + entropy":
        return m.Tsallis(0.5) + weights[0] * m.NegativeEntropy()
    return m.Tsallis(0.5) + weights * m.LogBarrier()
