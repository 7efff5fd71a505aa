"""The domains and the terms that several statements share."""

import math
from collections.abc import Callable
from typing import Any

from omdcheck import domains
from omdcheck.language.arithmetic import Arithmetic as M
from omdcheck.language.claim import Statement, leq
from omdcheck.language.reference import ClaimedLearner, Psi
from omdcheck.language.runs import LEAST_DRAWN
from omdcheck.language.value import Value as V

ANY_D = (1, None)
ANY_T = (1, None)
POINT = domains.simplex(d=ANY_D)
COMPARATOR = domains.simplex(boundary=True)
POSITIVE = domains.vector(1e-100, 10, d=ANY_D)
LOSS, SIGNED_LOSS = domains.vector(0, 10, d=ANY_D), domains.vector(-10, 10, d=ANY_D)
LOSSES = domains.sequence(0, 10, d=ANY_D, T=ANY_T)
SIGNED_LOSSES = domains.sequence(-10, 10, d=ANY_D, T=ANY_T)
UNIT_LOSSES = domains.sequence(0, 1, d=ANY_D, T=ANY_T)
FEW_LOSSES = domains.sequence(0, 1, d=(1, 3), T=(1, 3))
"""Few enough to enumerate every sequence of arms."""
COINS = domains.series(0, 1)
ETA = domains.scalar(1e-12, 100)
ANY_RATE = ANY_SIZE = domains.scalar(0, math.inf)
ANY_LOSS, ANY_SIGNED_LOSS = domains.vector(0, math.inf, d=ANY_D), domains.vector(-math.inf, math.inf, d=ANY_D)
"""The lecture's theorems, and the lemmas that they cite, have no bound on the rate or on the size of the losses."""
L, T = domains.scalar(1e-6, 1e6), domains.integer(1, 10**9)
D = domains.integer(2, 10**6)


def estimate(m: M, x: V, g: V, arm: int | V) -> V:
    """ĝᵢ = gᵢ · 1{A = i}/xᵢ."""
    return m.basis(arm, len(x)) * (g[arm] / x[arm])


def play(learner: ClaimedLearner, losses: V) -> list[tuple[V, V]]:
    """(xₜ, gₜ) for each round of a run with full information."""
    run = []
    for g in losses:
        run.append((learner.point(), g))
        learner.update(g)
    return run


def play_bandit(m: M, learner: ClaimedLearner, losses: V, coins: V) -> list[tuple[V, V, V]]:
    """(xₜ, gₜ, Aₜ) for each round of one bandit run, in which the coins draw the arms."""
    run = []
    for g, coin in zip(losses, coins):
        x = learner.probabilities()
        arm = m.draw(x, coin)
        run.append((x, g, arm))
        learner.update(arm, g[arm])
    return run


def estimated(m: M, run: list[tuple[V, V, V]]) -> list[tuple[V, V]]:
    """(xₜ, ĝₜ) for each round of a bandit run."""
    return [(x, estimate(m, x, g, arm)) for x, g, arm in run]


def regret(m: M, run: list[tuple[V, V]], u: V) -> V:
    """R(u) = Σₜ ⟨gₜ, xₜ − u⟩."""
    return m.sum(m.dot(g, x - u) for x, g in run)


def from_start(m: M, psi: Psi, u: V) -> V:
    """B(u; x₁)."""
    return m.bregman(psi, u, m.uniform(len(u)))


def per_round(m: M, psi: Psi, x: V, g: V, u: V, eta: V, stability: Callable[[V], V]) -> Statement:
    """⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + stability(g)."""
    progress = m.bregman(psi, u, x) - m.bregman(psi, u, m.omd_step(psi, x, g, eta))
    return leq(m.dot(g, x - u), progress / eta + stability(g))


def per_round_for_bandits(m: M, x: V, g: V, u: V, arm: int, cited: Callable[[V], Statement]) -> dict[str, Statement]:
    """The per-round inequality `cited(ĝ)` for one arm, and its expectation over the arm."""
    expected = m.expect(x, lambda drawn: cited(estimate(m, x, g, drawn)).rhs)
    return {"for ĝ": cited(estimate(m, x, g, arm)), "in expectation": leq(m.dot(g, x - u), expected)}


def inside_the_simplex(x: V) -> list[V]:
    """What a run of mirror descent keeps, if the slope of its regularizer is −∞ at 0."""
    return [x > 0, x.sum() == 1]


def expected_run(m: M, learner: ClaimedLearner, losses: V, u: V, stability: Callable[[V, V], Any] | None = None) -> V:
    """E R(u) and E Σₜ stability(xₜ, gₜ), as exact sums over the sequences of arms, for losses g ≥ 0.

    A learner refuses an arm that is too improbable. That branch is charged the most regret that it could have and no
    stability, so an upper bound on the first by the second can only get harder to meet.
    """
    x, g, later = learner.probabilities(), losses[0], losses[1:]

    def after(arm: int) -> V:
        if x[arm] < LEAST_DRAWN:
            return m.vector([m.sum(m.max(loss) for loss in later), 0])
        branch = learner.copy()
        branch.update(arm, g[arm])
        return expected_run(m, branch, later, u, stability)

    now = m.vector([m.dot(g, x - u), stability(x, g) if stability else 0])
    return now + m.expect(x, after) if len(later) else now
