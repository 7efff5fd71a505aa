"""The learners. To add one, see docs/contributing/adding-a-learner.md."""

import math
from dataclasses import replace

from omdcheck import f64
from omdcheck.catalog.kinds import LearnerKind, Parameter
from omdcheck.catalog.laws import estimators, guarantees, rates
from omdcheck.catalog.laws.geometry import ENTROPY, EuclideanGeometry, PowerGeometry
from omdcheck.catalog.laws.guarantees import PerRound, WholeRun
from omdcheck.catalog.laws.law import Law

ETA = Parameter("eta", 1e-4, 10, typical=0.3, fast=2)
Q = Parameter("q", 0.1, 0.9, typical=0.5, fast=0.5, most=1)

_HEDGE = Law(
    geometry=lambda parameters: ENTROPY,
    rate=rates.fixed(lambda parameters: parameters["eta"]),
    estimate=estimators.observed,
)
_EXP3 = replace(_HEDGE, estimate=estimators.weighted)
_TSALLIS_INF = replace(_EXP3, geometry=lambda parameters: PowerGeometry(0.5), rate=rates.scheduled)
_TSALLIS_INF_RUN = WholeRun(
    "Σ⟨ĝ, x − u⟩ ≤ 2(√d − 1)/η_T + ΣΣ [η xᵢ^(3/2) ĝᵢ² + 2η² xᵢ² max(−ĝᵢ, 0)³]", guarantees.tsallis_inf_run
)


def _descent_step(g: str, stability: str) -> PerRound:
    """Mirror descent's inequality for one round. The arguments only word its statement."""
    return PerRound(f"⟨{g}, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + {stability}", guarantees.descent_step)


def _descent_run(g: str, stability: str, eta: str = "η") -> WholeRun:
    """The sum of those over a run, which FTRL has too."""
    return WholeRun(f"Σ⟨{g}, x − u⟩ ≤ B(u; x₁)/{eta} + Σ {stability}", guarantees.descent_run)


def _no_late_law(reason: str) -> str:
    return f"No update is known for losses that come late, since {reason}."


_ORDER_MATTERS = _no_late_law("this learner depends on the order of losses that arrive together")


def _log_barrier_bound(d: int, T: int, eta: float) -> float:
    """(d − 1) ln(1/ε)/η + ηT/2 + εT, at the ε that makes it least."""
    epsilon = min(1, (d - 1) / (eta * T))
    return (d - 1) * math.log(1 / epsilon) / eta + eta * T / 2 + epsilon * T


LEARNERS = (
    LearnerKind(
        name="hedge",
        reference="Hedge",
        feedback="full",
        parameters=(ETA,),
        tuned=lambda d, T: {"eta": f64.hedge_eta(d, T)},
        bound=f64.hedge_bound,
        law=_HEDGE,
        per_round=_descent_step("g", "(η/2) Σ xᵢgᵢ²"),
        whole_run=_descent_run("g", "(η/2) Σ xᵢgᵢ²"),
    ),
    LearnerKind(
        name="exp3",
        reference="Exp3",
        feedback="bandit",
        parameters=(ETA,),
        tuned=lambda d, T: {"eta": f64.exp3_eta(d, T)},
        bound=f64.exp3_bound,
        law=_EXP3,
        per_round=_descent_step("ĝ", "(η/2) Σ xᵢĝᵢ²"),
        whole_run=_descent_run("ĝ", "(η/2) Σ xᵢĝᵢ²"),
        scheduled_run=_descent_run("ĝ", "(ηₜ/2) Σ xᵢĝᵢ²", "η_T"),
    ),
    LearnerKind(
        name="inf",
        reference="INF",
        feedback="bandit",
        parameters=(ETA, Q),
        tuned=lambda d, T: {"eta": f64.inf_eta(d, T), "q": 0.5},
        bound=f64.inf_bound,
        law=replace(_EXP3, geometry=lambda parameters: PowerGeometry(parameters["q"])),
        per_round=_descent_step("ĝ", "(η/(2q)) Σ ĝᵢ² xᵢ^(2−q)"),
        whole_run=_descent_run("ĝ", "(η/(2q)) Σ ĝᵢ² xᵢ^(2−q)"),
        scheduled_run=_descent_run("ĝ", "(ηₜ/(2q)) Σ ĝᵢ² xᵢ^(2−q)", "η_T"),
    ),
    LearnerKind(
        name="exp3-gamma",
        reference="Exp3Gamma",
        feedback="bandit",
        parameters=(Parameter("gamma", 1e-3, 1, typical=0.3, fast=0.9, most=1),),
        tuned=lambda d, T: {"gamma": min(1, math.sqrt(d * math.log(d) / ((math.e - 1) * T)))},
        bound=lambda d, T, gamma: (math.e - 1) * gamma * T + d * math.log(d) / gamma,
        law=Law(
            geometry=lambda parameters: ENTROPY,
            rate=rates.fixed(lambda parameters: parameters["gamma"] / parameters["d"]),
            estimate=estimators.weighted_reward,
            mixing=lambda parameters: parameters["gamma"],
        ),
        whole_run=WholeRun("(1 − γ) Ĝⱼ − Σ r ≤ d ln d/γ + (e − 2)(γ/d) Σ Ĝᵢ", guarantees.exp3_gamma_run),
        unit_losses=True,
    ),
    LearnerKind(
        name="exp3-ix",
        reference="Exp3IX",
        feedback="bandit",
        parameters=(ETA, Parameter("gamma", 1e-4, 1, typical=0.1, fast=1e-3)),
        tuned=lambda d, T: {"eta": f64.exp3_eta(d, T), "gamma": f64.exp3_eta(d, T) / 2},
        bound=lambda d, T, eta, gamma: math.log(d) / eta + (gamma + eta / 2) * d * T,
        law=replace(_EXP3, estimate=estimators.implicit),
        whole_run=WholeRun("Σ g_A − L̂ⱼ ≤ ln d/η + (γ + η/2) Σ ĝ_A", guarantees.exp3_ix_run),
        scheduled_run=WholeRun("Σ g_A − L̂ⱼ ≤ ln d/η_T + Σ (γ + ηₜ/2) ĝ_A", guarantees.exp3_ix_run),
        unit_losses=True,
        damping=lambda parameters: parameters["gamma"],
    ),
    LearnerKind(
        name="tsallis-inf",
        reference="TsallisINF",
        feedback="bandit",
        schedule="1/sqrt(t)",
        bound=lambda d, T: 4 * math.sqrt(d * T) + 1,
        law=_TSALLIS_INF,
        whole_run=_TSALLIS_INF_RUN,
        unit_losses=True,
    ),
    LearnerKind(
        name="tsallis-inf-rv",
        reference="TsallisINF",
        constants=("rv",),
        feedback="bandit",
        schedule="2/sqrt(t)",
        bound=lambda d, T: 2 * math.sqrt(d * T) + 14 * d * math.log(T) + 16,
        law=replace(
            _TSALLIS_INF,
            estimate=estimators.reduced_variance,
            estimates_every_arm=True,
            why_not_late=_no_late_law("the baseline of each arm needs the whole distribution of the draw"),
        ),
        whole_run=_TSALLIS_INF_RUN,
        unit_losses=True,
    ),
    LearnerKind(
        name="log-barrier",
        reference="LogBarrierBandit",
        feedback="bandit",
        parameters=(ETA,),
        tuned=lambda d, T: {"eta": math.sqrt(max(d - 1, 1) * math.log(max(T, 2)) / T)},
        bound=_log_barrier_bound,
        law=replace(_EXP3, geometry=lambda parameters: PowerGeometry(0)),
        per_round=_descent_step("ĝ", "(η/2) Σ xᵢ²ĝᵢ²"),
        whole_run=_descent_run("ĝ", "(η/2) Σ xᵢ²ĝᵢ²"),
    ),
    LearnerKind(
        name="anytime-hedge",
        reference="AnytimeHedge",
        feedback="full",
        schedule="2*sqrt(log(d)/t)",
        bound=lambda d, T: math.sqrt(T * math.log(d)),
        law=replace(_HEDGE, rate=rates.scheduled),
        whole_run=_descent_run("g", "(ηₜ/2) Σ xᵢgᵢ²", "η_T"),
    ),
    LearnerKind(
        name="adahedge",
        reference="AdaHedge",
        feedback="full",
        bound=lambda d, T: math.sqrt(T * math.log(d)) + 4 / 3 * math.log(d) + 2,
        law=replace(
            _HEDGE,
            rate=rates.adaptive,
            resumable=False,
            why_not_late=_no_late_law("the rate needs the losses of each distribution before it gives the next"),
        ),
        whole_run=WholeRun("Σ⟨g, x − u⟩ ≤ 2√(V ln d) + S((4/3) ln d + 2)", guarantees.adahedge_run),
    ),
    LearnerKind(
        name="optimistic-hedge",
        reference="OptimisticHedge",
        feedback="full",
        parameters=(ETA,),
        tuned=lambda d, T: {"eta": f64.hedge_eta(d, T)},
        bound=f64.hedge_bound,
        law=replace(
            _HEDGE,
            estimate=estimators.optimistic,
            resumable=False,
            why_not_late=_no_late_law("the hint is the loss of the round before"),
        ),
        whole_run=WholeRun("Σ⟨g, x − u⟩ ≤ ln d/η + (η/8) Σ range(gₜ − gₜ₋₁)²", guarantees.optimistic_run),
    ),
    LearnerKind(
        name="fixed-share",
        reference="FixedShare",
        feedback="full",
        parameters=(ETA, Parameter("alpha", 1e-6, 0.9, typical=0.05, fast=1e-6, most=1)),
        tuned=lambda d, T: {"eta": f64.hedge_eta(d, T), "alpha": 1 / max(T, 2)},
        bound=lambda d, T, eta, alpha: f64.hedge_bound(d, T, eta) - (T - 1) * math.log1p(alpha / d - alpha) / eta,
        law=replace(
            _HEDGE, mixing=lambda parameters: parameters["alpha"], keeps_totals=False, why_not_late=_ORDER_MATTERS
        ),
        per_round=PerRound(
            "⟨g, x⟩ − gⱼ ≤ ln(min(x⁺ⱼ/(1 − α + α/d), d·min x⁺/α)/xⱼ)/η + (η/2) Σ xᵢgᵢ²", guarantees.share_step
        ),
        whole_run=WholeRun("Σ⟨g, x − u⟩ ≤ (ln d − (T − 1) ln(1 − α + α/d))/η + Σ (η/2) Σ xᵢgᵢ²", guarantees.share_run),
    ),
    LearnerKind(
        name="projected-gradient",
        reference="ProjectedGradient",
        feedback="full",
        has_absolute_accuracy=True,
        parameters=(ETA,),
        tuned=lambda d, T: {"eta": 2 * math.sqrt(max(d - 1, 1) / T) / d},
        bound=lambda d, T, eta: (1 - 1 / d) / (2 * eta) + eta * d * T / 8,
        law=replace(
            _HEDGE, geometry=lambda parameters: EuclideanGeometry(), keeps_totals=False, why_not_late=_ORDER_MATTERS
        ),
        per_round=_descent_step("g", "(η/2) ‖g − mean g‖²"),
        whole_run=_descent_run("g", "(η/2) ‖g − mean g‖²"),
    ),
)
