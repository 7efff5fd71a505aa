"""The regret inequalities, on a subject's own iterates, against each arm.

Each is affine in the comparator u, so the arms stand for the whole simplex. The left side is the least, and the right
side the most, that any iterates within the subject's allowance give. A right side is infinite where the inequality says
nothing. Arrays have a row for each round, and a column for each comparator or one for all.

Each inequality is also a claim in `omdcheck.claims`. tests/judge/test_guarantees.py holds the two to the same numbers.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from omdcheck.catalog.laws.allowances import UNKNOWN
from omdcheck.catalog.laws.evidence import TraceEvidence
from omdcheck.catalog.laws.interval import Array, Interval
from omdcheck.catalog.laws.law import Reading


class Sides(NamedTuple):
    """lhs ≤ rhs, with a row for each round but the last."""

    lhs: Array
    rhs: Array


class Terms(NamedTuple):
    """Σ regret ≤ budget + Σ cost, after every round. The sums run over the rounds so far."""

    regret: Array
    cost: Array
    budget: Array | float


@dataclass(frozen=True)
class PerRound:
    """An inequality between each distribution and the next."""

    statement: str
    sides: Callable[[Reading, TraceEvidence], Sides]


@dataclass(frozen=True)
class WholeRun:
    """An inequality between sums over the rounds."""

    statement: str
    terms: Callable[[Reading, TraceEvidence], Terms]


def descent_step(read: Reading, seen: TraceEvidence) -> Sides:
    """⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + stability. ψ(u) cancels, so it is left out of both divergences."""
    geometry = read.geometry
    before = geometry.potential(read.x.high[:-1]) + geometry.dual(read.x[:-1]).high
    after = geometry.potential(read.x.low[1:]) + geometry.dual(read.x[1:]).low
    has_underflowed = ~(before < UNKNOWN)
    return _step(read, progress=np.where(has_underflowed, np.inf, before - after))


def share_step(read: Reading, seen: TraceEvidence) -> Sides:
    """Hedge's inequality, with a bound on Hedge's step v from the x⁺ = (1 − α)v + α/d that Fixed Share plays."""
    alpha = seen.parameters["alpha"]
    d = seen.parameters["d"]
    after = read.x.high[1:]
    if_comparator_stays = after / (1 - alpha + alpha / d)
    if_comparator_moves = after.min(axis=1, keepdims=True) * d / alpha
    v = np.minimum(if_comparator_stays, if_comparator_moves)
    return _step(read, progress=np.log(v) - np.log(read.x.low[:-1]))


def _step(read: Reading, progress: Array) -> Sides:
    """⟨g, x − u⟩ ≤ progress/η + stability, with the rounding of the totals in this round and the next."""
    rounding = _regret_of_error(read, read.allowance.rounding)
    cost = _stability(read)[:-1] + rounding[:-1] + rounding[1:]
    return Sides(_regret(read.x, read.estimates)[:-1], progress / read.rate.low[:-1] + cost)


def descent_run(read: Reading, seen: TraceEvidence) -> Terms:
    """Σ⟨g, x − u⟩ ≤ B(u; x₁)/η_T + Σ stability. With a schedule this is FTRL's bound."""
    geometry = read.geometry
    regret = _regret(read.x, read.estimates)
    cost = _stability(read) + _allowed(read) + _void_if_rate_rises(read)
    budget = geometry.distance_from_start(seen.parameters["d"]) / read.rate.low
    return Terms(geometry.against_comparators(regret), geometry.against_comparators(cost), budget)


def share_run(read: Reading, seen: TraceEvidence) -> Terms:
    """Hedge's bound, and −ln(1 − α + α/d)/η for each round in which the comparator stays."""
    alpha = seen.parameters["alpha"]
    d = seen.parameters["d"]
    regret, cost, budget = descent_run(read, seen)
    staying = -math.log1p(alpha / d - alpha) / read.rate.low
    return Terms(regret, cost, budget + (seen.t - 1) * staying)


def optimistic_run(read: Reading, seen: TraceEvidence) -> Terms:
    """Σ⟨g, x − u⟩ ≤ ln d/η + (η/8) Σ range(gₜ − gₜ₋₁)²."""
    eta = read.rate.low
    hint_error = np.diff(seen.g.low, axis=0, prepend=0)
    cost = eta / 8 * np.ptp(hint_error, axis=1, keepdims=True) ** 2 + _allowed(read)
    return Terms(_regret(read.x, seen.g), cost, math.log(seen.parameters["d"]) / eta)


def adahedge_run(read: Reading, seen: TraceEvidence) -> Terms:
    """Σ⟨g, x − u⟩ ≤ 2√(V ln d) + S((4/3) ln d + 2), where V adds up the variances and S is the largest range."""
    g = seen.g.low
    log_d = math.log(seen.parameters["d"])
    mean = _over_arms(seen.x.low * g)
    total_variance = _over_arms(read.x.high * (g - mean) ** 2).cumsum(axis=0)
    largest_range = np.maximum.accumulate(np.ptp(g, axis=1, keepdims=True))
    budget = 2 * np.sqrt(total_variance * log_d) + largest_range * (4 / 3 * log_d + 2)
    return Terms(_regret(read.x, seen.g), _allowed(read), budget)


def exp3_gamma_run(read: Reading, seen: TraceEvidence) -> Terms:
    """(1 − γ) Ĝⱼ − Σ r ≤ d ln d/γ + (e − 2)(γ/d) Σ Ĝᵢ, where r is the reward and Ĝ adds up its estimates."""
    gamma = seen.parameters["gamma"]
    d = seen.parameters["d"]
    reward = 1 - seen.g.low
    estimated_reward = Interval(-read.estimates.high, -read.estimates.low)
    regret = (1 - gamma) * estimated_reward.low - reward
    cost = (math.e - 2) * gamma / d * _over_arms(estimated_reward.high) + _allowed(read)
    return Terms(regret, cost, d * math.log(d) / gamma)


def exp3_ix_run(read: Reading, seen: TraceEvidence) -> Terms:
    """Σ g_A − L̂ⱼ ≤ ln d/η_T + Σ (γ + ηₜ/2) ĝ_A."""
    eta = read.rate.low
    regret = seen.g.low - read.estimates.high
    stability = (seen.parameters["gamma"] + eta / 2) * _over_arms(read.estimates.high)
    cost = stability + _allowed(read) + _void_if_rate_rises(read)
    return Terms(regret, cost, math.log(seen.parameters["d"]) / eta)


def tsallis_inf_run(read: Reading, seen: TraceEvidence) -> Terms:
    """Σ⟨ĝ, x − u⟩ ≤ 4(√d − 1)/η_T + ΣΣ [(η/2) x^(3/2) ĝ² + (η²/2) x² max(−ĝ, 0)³], with Zimmert and Seldin's η.

    Its condition, ηĝ√x ≥ −1, holds for both estimators and any schedule: ĝ ≥ −1/(2x), and ĝ < 0 needs x ≥ η².
    """
    eta = 2 * read.rate.low
    x = read.x.high
    magnitude = np.maximum(-read.estimates.low, read.estimates.high)
    negative_part = np.maximum(-read.estimates.low, 0)
    stability = _over_arms(eta / 2 * x**1.5 * magnitude**2 + eta**2 / 2 * x**2 * negative_part**3)
    cost = stability + _allowed(read) + _void_if_rate_rises(read)
    return Terms(_regret(read.x, read.estimates), cost, 4 * (math.sqrt(seen.parameters["d"]) - 1) / eta)


def _over_arms(values: Array) -> Array:
    return values.sum(axis=1, keepdims=True)


def _regret(x: Interval, g: Interval) -> Array:
    """The least that ⟨g, x − u⟩ can be, for each arm u."""
    return _over_arms(np.minimum(g.low * x.low, g.low * x.high)) - g.high


def _stability(read: Reading) -> Array:
    return read.geometry.stability(read.x.high, read.estimates, read.rate.low)


def _allowed(read: Reading) -> Array:
    """A right subject is the exact learner on estimates that are off by ρ + σ. This is what that adds to its regret."""
    return _regret_of_error(read, read.allowance.rounding + read.allowance.drift)


def _regret_of_error(read: Reading, error: Array) -> Array:
    """The most that ⟨e, x − u⟩ can be for each arm u, where |e| ≤ error."""
    under_x = np.minimum(_over_arms(read.x.high * error), error.max(axis=1, keepdims=True))
    return error + under_x


def _void_if_rate_rises(read: Reading) -> Array:
    """FTRL's bound needs a rate that never rises. From the first rise on, this cost makes its right side infinite."""
    rises = np.diff(read.rate.low, axis=0, prepend=np.inf) > 0
    return np.where(rises, np.inf, 0)
