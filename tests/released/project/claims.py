"""Claims as 37ec52e taught them, with the habits that it allowed."""

from omdcheck import Separable, claim, domains, eq, expect_refuted, f64, general_claims, leq
from omdcheck.claims.long_runs import exp3_long_run  # noqa: F401

power = Separable(
    "power",
    value=lambda m, x: x**1.5,
    grad=lambda m, x: 1.5 * m.sqrt(x),
    hess_diag=lambda m, x: 0.75 / m.sqrt(x),
    grad_inverse=lambda m, theta: (theta / 1.5) ** 2,
)
about_power = general_claims(power)[:1]
learner = f64.OMD(power, d=3, eta=0.1)


@claim(x=domains.simplex(d=(2, 4)), g=domains.vector(-1, 1), eta=domains.scalar(1e-9, 1))
def mix_loss(m, x, g, eta):
    """False for negative losses."""
    return leq(m.log(m.dot(x, m.exp(-eta * g))), -eta * m.dot(x, g) + eta**2 / 2 * m.dot(x, g**2))


@claim(losses=domains.sequence(0, 1, d=2, T=2), t=domains.scalar(0, 1), n=domains.integer(1, 3))
def habits(m, losses, t, n):
    """m.sum and m.max run over rounds, 0.1 is a tenth, and 1/n is a fraction."""
    m.assume((t > 0.1) & ~(t > 0.9))
    total = first = losses[0]
    for g in losses[1:]:
        total = total + g
    return {
        "sum": eq(m.sum(losses), total),
        "max": leq(first, m.max(losses)),
        "tenth": eq(0.1 * t * 10, t),
        "fraction": eq(t * (1 / n) * n, t),
    }


@expect_refuted()
@claim(psi=domains.regularizer("Tsallis"), onto=domains.feasible_set(), y=domains.simplex(d=2), arm=domains.arm())
def projection_moves_nothing(m, psi, onto, y, arm):
    return eq(m.project(psi, y, onto)[arm], y[arm])


@claim(losses=domains.sequence(0, 1, d=2), coins=domains.series(0, 1), eta=domains.choice(0.5, 1))
def exp3_has_little_regret(m, losses, coins, eta):
    learner, total = m.Exp3(2, eta), 0
    for g, coin in zip(losses, coins):
        arm = m.draw(learner.probabilities(), coin)
        learner.update(arm, g[arm])
        total = total + g[arm]
    return leq(total - m.min(m.sum(losses)), 2)
