"""Ten theorems about runs, as a user would write them. They were written down before the prover was tried on them."""

import numpy as np

from omdcheck import claim, domains, leq
from omdcheck.claims.entropy import entropy_per_round

U = domains.simplex(boundary=True)
RATE = domains.scalar(1e-9, np.inf)


def on_the_simplex(x):
    return [x > 0, x.sum() == 1]


@claim(a=domains.series(1e-9, np.inf))
def adagrad_sum(m, a):
    """Σ aₜ/√(a₁ + … + aₜ) ≤ 2√Σ aₜ."""

    def step(s, a_t, t):
        return s + a_t, a_t / np.sqrt(s + a_t)

    total, _ = m.run(step, 0, a, potential=lambda s, t: -2 * np.sqrt(s), keeps=lambda s: s >= 0)
    return leq(total, 2 * np.sqrt(a.sum()))


@claim(a=domains.series(0, np.inf))
def logarithmic_sum(m, a):
    """Σ aₜ/(1 + a₁ + … + aₜ) ≤ ln(1 + Σ aₜ)."""

    def step(s, a_t, t):
        s += a_t
        return s, a_t / s

    total, _ = m.run(step, 1, a, potential=lambda s, t: -np.log(s), keeps=lambda s: [s >= 1])
    return leq(total, np.log(1 + a.sum()))


@claim(u=U, losses=domains.sequence(0, np.inf), eta=RATE)
def hedge_by_hand(m, u, losses, eta):
    """Theorem 3, with the update written as w / w.sum()."""

    def step(x, g, t):
        w = x * np.exp(-eta * g)
        return w / w.sum(), g @ (x - u) - eta / 2 * (x @ g**2)

    excess, _ = m.run(step, m.uniform(len(u)), losses, lambda x, t: -(u @ np.log(x)) / eta, on_the_simplex)
    return leq(excess, np.log(len(u)) / eta)


def softmin(totals, eta):
    weights = np.exp(-eta * totals)
    return weights / weights.sum()


def smoothed_min(totals, eta):
    return -np.log(np.mean(np.exp(-eta * totals))) / eta


TOTALS, POSITIVE = domains.vector(0, np.inf), domains.scalar(0, np.inf)


@claim(u=U, totals=TOTALS, eta=POSITIVE)
def gibbs(m, u, totals, eta):
    m.assume(eta > 0)
    return leq(smoothed_min(totals, eta), u @ totals + (np.log(len(u)) + u @ np.log(u)) / eta)


@claim(u=U)
def entropy_is_between(m, u):
    return [leq(-np.log(len(u)), u @ np.log(u)), leq(u @ np.log(u), 0)]


@claim(totals=TOTALS, eta=POSITIVE, later=POSITIVE)
def a_lower_rate_is_smoother(m, totals, eta, later):
    m.assume([later > 0, later <= eta, eta > 0])
    x = softmin(totals, later)
    m.use(gibbs, u=x, totals=totals, eta=eta)
    m.use(entropy_is_between, u=x)
    return leq(smoothed_min(totals, eta), smoothed_min(totals, later))


@claim(x=domains.simplex(), g=domains.vector(0, 1), eta=POSITIVE)
def mix_loss(m, x, g, eta):
    """Added when the proof of `anytime_hedge` showed where it was stuck."""
    m.assume(eta > 0)
    return leq(x @ g, -np.log(x @ np.exp(-eta * g)) / eta + eta / 2)


@claim(u=U, losses=domains.sequence(0, 1))
def anytime_hedge(m, u, losses):
    """With ηₜ = √(ln d/t), R(u) ≤ √(T ln d) + √((T + 1) ln d)."""
    d = len(u)

    def rate(t):
        return np.sqrt(np.log(d) / t)

    def step(totals, g, t):
        m.use(a_lower_rate_is_smoother, totals=totals + g, eta=rate(t), later=rate(t + 1))
        x = softmin(totals, rate(t))
        m.use(mix_loss, x=x, g=g, eta=rate(t))
        return totals + g, g @ x

    def potential(totals, t):
        return -smoothed_min(totals, rate(t + 1)) - np.sqrt(t * np.log(d))

    loss, totals = m.run(step, np.zeros(d), losses, potential, keeps=lambda totals: totals >= 0)
    T = len(losses)
    m.use(gibbs, u=u, totals=totals, eta=rate(T + 1))
    m.use(entropy_is_between, u=u)
    return leq(loss - u @ losses.sum(axis=0), np.sqrt(T * np.log(d)) + np.sqrt((T + 1) * np.log(d)))


@claim(u=U, losses=domains.sequence(-1, 1), eta=domains.scalar(1e-9, 0.5))
def prod(m, u, losses, eta):
    """R(u) ≤ ln d/η + η Σ ⟨u, g²⟩."""

    def step(w, g, t):
        x = w / w.sum()
        return w * (1 - eta * g), g @ (x - u) - eta * (u @ g**2)

    def potential(w, t):
        return (np.log(w.sum()) - u @ np.log(w)) / eta

    excess, _ = m.run(step, np.ones(len(u)), losses, potential, keeps=lambda w: w > 0)
    return leq(excess, np.log(len(u)) / eta)


@claim(u=domains.vector(-1, 1), gradients=domains.sequence(-1, 1))
def descent_in_a_box(m, u, gradients):
    """With η = 1/√T on [−1, 1]ᵈ, R(u) ≤ d√T."""
    d, T = len(u), len(gradients)
    eta = 1 / np.sqrt(T)

    def step(x, g, t):
        return np.clip(x - eta * g, -1, 1), g @ (x - u)

    def potential(x, t):
        return np.linalg.norm(x - u) ** 2 / (2 * eta) - eta * d * t / 2

    regret, _ = m.run(step, np.zeros(d), gradients, potential)
    return leq(regret, d * np.sqrt(T))


@claim(u=U, losses=domains.sequence(0, 1), coins=domains.series(0, 1), eta=RATE, gamma=domains.scalar(1e-9, 1))
def exp3_ix_on_each_run(m, u, losses, coins, eta, gamma):
    """Σ g_A − ⟨u, Σ ĝ⟩ ≤ ln d/η + (γ + η/2) Σ ĝ_A."""
    psi = m.NegativeEntropy()

    def step(x, g, t):
        arm = m.draw(x, coins[t - 1])
        estimate = np.zeros(len(x))
        estimate[arm] = g[arm] / (x[arm] + gamma)
        m.use(entropy_per_round, x=x, u=u, g=estimate, eta=eta)
        return m.omd_step(psi, x, estimate, eta), g[arm] - u @ estimate - (gamma + eta / 2) * estimate.sum()

    excess, _ = m.run(step, m.uniform(len(u)), losses, lambda x, t: m.bregman(psi, u, x) / eta, on_the_simplex)
    return leq(excess, np.log(len(u)) / eta)


@claim(u=domains.scalar(0, 1), targets=domains.series(0, 1))
def follow_the_leader_on_squares(m, u, targets):
    """Playing the mean of the targets has a regret of at most ln(2T + 1) on the losses (x − y)²."""

    def step(x, y, t):
        return x + (y - x) / t, (x - y) ** 2 - (u - y) ** 2

    def potential(x, t):
        return t * (x - u) ** 2 - np.log(2 * t + 1)

    regret, _ = m.run(step, 0.5, targets, potential, keeps=lambda x: [x >= 0, x <= 1])
    return leq(regret, np.log(2 * len(targets) + 1))


@claim(u=U, losses=domains.sequence(0, 1), eta=RATE)
def hedge_with_small_losses(m, u, losses, eta):
    """(1 − e^−η) Σ ⟨g, x⟩ ≤ η Σ ⟨g, u⟩ + ln d."""
    psi = m.NegativeEntropy()

    def step(x, g, t):
        return m.omd_step(psi, x, g, eta), (1 - np.e**-eta) * (g @ x) - eta * (g @ u)

    excess, _ = m.run(step, m.uniform(len(u)), losses, lambda x, t: m.bregman(psi, u, x), on_the_simplex)
    return leq(excess, np.log(len(u)))


@claim(losses=domains.sequence(0, 1))
def regret_matching(m, losses):
    """The positive parts of the regrets have a sum of squares of at most 3dT, if each arm has a weight of 1 more."""
    d, T = losses.shape[1], len(losses)

    def step(regrets, g, t):
        weights = np.maximum(regrets, 0) + 1
        x = weights / weights.sum()
        return regrets + x @ g - g, 0

    def potential(regrets, t):
        return np.sum(np.maximum(regrets, 0) ** 2) - 3 * d * t

    total, regrets = m.run(step, np.zeros(d), losses, potential)
    return leq(np.sum(np.maximum(regrets, 0) ** 2), 3 * d * T + total)


THEOREMS = [
    adagrad_sum,
    logarithmic_sum,
    hedge_by_hand,
    anytime_hedge,
    prod,
    descent_in_a_box,
    exp3_ix_on_each_run,
    follow_the_leader_on_squares,
    hedge_with_small_losses,
    regret_matching,
]
PROVED = [each for each in THEOREMS if each is not regret_matching]
