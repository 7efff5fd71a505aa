"""Statements 1 to 11, for any regularizer."""

import math
import sys
from dataclasses import replace

from omdcheck import domains
from omdcheck.claims import terms
from omdcheck.claims.terms import (
    ANY_D,
    ANY_RATE,
    ANY_SIGNED_LOSS,
    ETA,
    LOSS,
    POINT,
    POSITIVE,
    SIGNED_LOSS,
    from_start,
)
from omdcheck.f64.regularizers import Regularizer
from omdcheck.language.arithmetic import Arithmetic as M
from omdcheck.language.claim import Claim, Statements, claim, eq, leq
from omdcheck.language.reference import ClaimedSet, Psi, name_of
from omdcheck.language.separable import OwnRegularizer
from omdcheck.language.value import Value as V

PSI, ONTO = domains.regularizer(), domains.feasible_set()
ANY_POINT = domains.simplex(boundary=True, d=ANY_D)
NONNEGATIVE = domains.vector(0, math.inf, d=ANY_D)


def feasible(m: M, psi: Psi, u: V, onto: ClaimedSet) -> V:
    """Any point of the set at which ψ is finite: u itself if it lies there, and otherwise a point on the boundary."""
    u = m.project(m.Euclidean(), u, onto)
    if psi.name not in ("NegativeEntropy", "Tsallis", "Euclidean"):
        m.assume(u > 0)
    return u


def has_a_gradient(psi: Psi, x: V) -> V:
    """Where ψ has one, among the nonnegative vectors."""
    return x >= 0 if psi.name == "Euclidean" else x > 0


def mean_value_point(m: M, psi: Psi, x: V, x_tilde: V) -> V:
    """z = αx + (1 − α)x̃, for an α in [0, 1] that solves ½ Dᵀ∇²ψ(z)D = B(x̃; x), with D = x − x̃.

    B(x̃; x) is the mean of the left side under the density 2α, whose own mean is ⅔. So where the left side is convex in
    α, their difference is at most 0 at ⅔ and at least 0 at one of the ends, even when there are two roots.
    """
    squares, divergence = (x - x_tilde) ** 2, m.bregman(psi, x_tilde, x)

    def z(alpha: V) -> V:
        return alpha * x + (1 - alpha) * x_tilde

    return z(m.root(lambda alpha: m.dot(squares, psi.hess_diag(z(alpha))) / 2 - divergence, 0, m.ratio(2, 3), 1))


def local_norm(m: M, psi: Psi, x: V, g: V, eta: V) -> V:
    """gᵀ∇²ψ(z)⁻¹g."""
    return m.sum(g**2 / psi.hess_diag(mean_value_point(m, psi, x, m.mirror_step(psi, x, g, eta))))


def chain(m: M, psi: Psi, onto: ClaimedSet, x: V, u: V, g: V, eta: V) -> Statements:
    """The links of statement 7, for a u in the set."""
    x_tilde, x_next = m.mirror_step(psi, x, g, eta), m.omd_step(psi, x, g, eta, onto)
    shared = m.bregman(psi, u, x) + m.bregman(psi, x, x_tilde)
    first, last = shared - m.bregman(psi, u, x_tilde), shared - m.bregman(psi, u, x_next)
    middle = last - m.bregman(psi, x_next, x_tilde)
    return {"three points": eq(eta * m.dot(g, x - u), first), "Lemma 1": leq(first, middle), "B ≥ 0": leq(middle, last)}


@claim(psi=PSI, x=POSITIVE, y=POSITIVE)
def derivatives(m: M, psi: Psi, x: V, y: V) -> Statements:
    """1. `grad` and `hess_diag` are the derivatives of `value`, and `grad_inverse` inverts `grad`.

    The gradient is the one slope whose tangent lies below ψ. The slope of ∇ψ over a short step lies between the
    Hessians at its ends.
    """
    near = x * (1 + m.ratio(1, 10**30))
    slope, ends = (psi.grad(near) - psi.grad(x)) / (near - x), (psi.hess_diag(x), psi.hess_diag(near))
    return {
        "tangent": leq(psi.value(x) + m.dot(psi.grad(x), y - x), psi.value(y)),
        "tangent, close by": leq(m.dot(psi.grad(x), near - x), psi.value(near) - psi.value(x)),
        "tangent, from the other side": leq(psi.value(near) - psi.value(x), m.dot(psi.grad(near), near - x)),
        "Hessian from below": leq(m.min(*ends), slope),
        "Hessian from above": leq(slope, m.max(*ends)),
        "inverse": eq(psi.grad_inverse(psi.grad(x)), x),
    }


@claim(psi=PSI, x=POSITIVE, y=POSITIVE)
def divergence_is_nonnegative(m: M, psi: Psi, x: V, y: V) -> Statements:
    """2. B(x; y) = ψ(x) − ψ(y) − ⟨∇ψ(y), x − y⟩ ≥ 0, and B(x; x) = 0."""
    return {
        "nonnegative": leq(0, m.bregman(psi, x, y)),
        "definition": eq(m.bregman(psi, x, y), psi.value(x) - psi.value(y) - m.dot(psi.grad(y), x - y)),
        "zero": eq(m.bregman(psi, x, x), 0),
    }


@claim(psi=PSI, u=POSITIVE, x=POSITIVE, y=POSITIVE)
def three_point_identity(m: M, psi: Psi, u: V, x: V, y: V) -> Statements:
    """3. B(u; x) − B(u; y) + B(x; y) = ⟨∇ψ(x) − ∇ψ(y), x − u⟩."""
    lhs = m.bregman(psi, u, x) - m.bregman(psi, u, y) + m.bregman(psi, x, y)
    return eq(lhs, m.dot(psi.grad(x) - psi.grad(y), x - u))


@claim(psi=PSI, onto=ONTO, y=POSITIVE, u=POINT)
def projection_is_optimal(m: M, psi: Psi, onto: ClaimedSet, y: V, u: V) -> Statements:
    """4. The projection x′ of y lies in V, and ⟨∇ψ(x′) − ∇ψ(y), u − x′⟩ ≥ 0 for every u in V."""
    x = m.project(psi, y, onto)
    return {
        "optimality": leq(0, m.dot(psi.grad(x) - psi.grad(y), feasible(m, psi, u, onto) - x)),
        "sum": eq(m.sum(x), 1),
        "floor": leq(onto.floor, x),
        "cap": leq(x, onto.cap),
    }


@claim(psi=PSI, onto=ONTO, y=NONNEGATIVE, u=ANY_POINT)
def generalized_pythagoras(m: M, psi: Psi, onto: ClaimedSet, y: V, u: V) -> Statements:
    """5. Lemma 1: B(u; x′) + B(x′; y) ≤ B(u; y) for every u in V, where x′ is the projection of y."""
    m.assume(has_a_gradient(psi, y))
    x, u = m.project(psi, y, onto), feasible(m, psi, u, onto)
    return leq(m.bregman(psi, u, x) + m.bregman(psi, x, y), m.bregman(psi, u, y))


@claim(psi=domains.regularizer("NegativeEntropy", "LogBarrier", "Tsallis"), y=POSITIVE, u=POINT)
def pythagorean_equality(m: M, psi: Psi, y: V, u: V) -> Statements:
    """5. On the whole simplex, Lemma 1 is an equality for all but the Euclidean ψ."""
    x = m.project(psi, y)
    return eq(m.bregman(psi, u, x) + m.bregman(psi, x, y), m.bregman(psi, u, y))


@claim(psi=PSI, onto=ONTO, x=POINT, g=SIGNED_LOSS, eta=ETA)
def two_steps_equal_one(m: M, psi: Psi, onto: ClaimedSet, x: V, g: V, eta: V) -> Statements:
    """6. Wherever x̃ exists, its projection is the one-step update argmin η⟨g, ·⟩ + B(·; x)."""
    return eq(m.project(psi, m.mirror_step(psi, x, g, eta), onto), m.omd_step(psi, x, g, eta, onto))


@claim(psi=PSI, onto=ONTO, x=ANY_POINT, u=ANY_POINT, g=ANY_SIGNED_LOSS, eta=ANY_RATE)
def per_round_chain(m: M, psi: Psi, onto: ClaimedSet, x: V, u: V, g: V, eta: V) -> Statements:
    """7. Each link of η⟨g, x − u⟩ = B(u; x) − B(u; x̃) + B(x; x̃) ≤ B(u; x) − B(u; x⁺) + B(x; x̃) − B(x⁺; x̃)
    ≤ B(u; x) − B(u; x⁺) + B(x; x̃).
    """
    m.assume([eta > 0, has_a_gradient(psi, x)])
    return chain(m, psi, onto, x, feasible(m, psi, u, onto), g, eta)


@claim(psi=PSI, x=NONNEGATIVE, g=ANY_SIGNED_LOSS, eta=ANY_RATE)
def local_norm_step(m: M, psi: Psi, x: V, g: V, eta: V) -> Statements:
    """8. Lemma 2's step: B(x; x̃) ≤ (η²/2) gᵀ∇²ψ(z)⁻¹g, where z is the mean-value point between x and x̃."""
    m.assume([eta > 0, has_a_gradient(psi, x)])
    return leq(m.bregman(psi, x, m.mirror_step(psi, x, g, eta)), eta**2 / 2 * local_norm(m, psi, x, g, eta))


@claim(psi=PSI, onto=ONTO, x=ANY_POINT, u=ANY_POINT, g=ANY_SIGNED_LOSS, eta=ANY_RATE)
def per_round_regret(m: M, psi: Psi, onto: ClaimedSet, x: V, u: V, g: V, eta: V) -> Statements:
    """8. The per-round regret inequality: ⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/2) gᵀ∇²ψ(z)⁻¹g."""
    m.assume([eta > 0, has_a_gradient(psi, x)])
    v, stability = feasible(m, psi, u, onto), local_norm(m, psi, x, g, eta)
    progress = m.bregman(psi, v, x) - m.bregman(psi, v, m.omd_step(psi, x, g, eta, onto))
    m.use(per_round_chain, psi=psi, onto=onto, x=x, u=u, g=g, eta=eta)
    m.use(local_norm_step, psi=psi, x=x, g=g, eta=eta)
    return leq(m.dot(g, x - v), progress / eta + eta / 2 * stability)


@claim(psi=PSI, x=POINT, g=LOSS, eta=ETA)
def z_below_x(m: M, psi: Psi, x: V, g: V, eta: V) -> Statements:
    """9. For nonnegative losses, x̃ᵢ ≤ zᵢ ≤ xᵢ."""
    x_tilde = m.mirror_step(psi, x, g, eta)
    z = mean_value_point(m, psi, x, x_tilde)
    return {"z ≤ x": leq(z, x), "x̃ ≤ z": leq(x_tilde, z)}


@claim(psi=PSI, onto=ONTO, u=ANY_POINT, losses=domains.sequence(-math.inf, math.inf), eta=ANY_RATE)
def lemma_2(m: M, psi: Psi, onto: ClaimedSet, u: V, losses: V, eta: V) -> Statements:
    """10. Lemma 2: R(u) − (η/2) Σₜ gₜᵀ∇²ψ(zₜ)⁻¹gₜ ≤ B(u; x₁)/η for every u in V."""
    m.assume(eta > 0)
    v = feasible(m, psi, u, onto)

    def step(x: V, g: V, t: int) -> tuple[V, V]:
        stability = local_norm(m, psi, x, g, eta)
        m.use(per_round_regret, psi=psi, onto=onto, x=x, u=u, g=g, eta=eta)
        x_next = m.omd_step(psi, x, g, eta, onto)
        if psi.name not in ("NegativeEntropy", "Tsallis", "LogBarrier", "Euclidean"):
            m.assume(x_next > 0)  # A user's ψ with a finite slope at 0 can get there, and may have no Hessian there.
        return x_next, m.dot(g, x - v) - eta / 2 * stability

    excess, _ = m.run(
        step,
        m.uniform(len(u)),
        losses,
        potential=lambda x, t: m.bregman(psi, v, x) / eta,
        keeps=lambda x: [has_a_gradient(psi, x), x.sum() == 1],
    )
    return leq(excess, from_start(m, psi, v) / eta)


@claim(psi=PSI, onto=ONTO, u=POINT, losses=terms.SIGNED_LOSSES, eta=ETA)
def regret_of_omd(m: M, psi: Psi, onto: ClaimedSet, u: V, losses: V, eta: V) -> Statements:
    """10. The learner `OMD` has R(u) ≤ B(u; x₁)/η + (1/η) Σₜ B(xₜ; x̃ₜ₊₁) ≤ B(u; x₁)/η + (η/2) Σₜ gₜᵀ∇²ψ(zₜ)⁻¹gₜ."""
    u, run = feasible(m, psi, u, onto), terms.play(m.OMD(psi, len(u), eta, onto), losses)
    start = from_start(m, psi, u) / eta
    middle = start + m.sum(m.bregman(psi, x, m.mirror_step(psi, x, g, eta)) for x, g in run) / eta
    return {
        "divergences": leq(terms.regret(m, run, u), middle),
        "local norms": leq(middle, start + eta / 2 * m.sum(local_norm(m, psi, x, g, eta) for x, g in run)),
    }


@claim(psi=PSI, x=POINT, g=SIGNED_LOSS, eta=ETA)
def exercise_1(m: M, psi: Psi, x: V, g: V, eta: V) -> Statements:
    """11. Exercise 1: B(x; x̃) + B(x̃; x) = η⟨g, x − x̃⟩, so B(x; x̃) ≤ η⟨g, x − x̃⟩."""
    x_tilde = m.mirror_step(psi, x, g, eta)
    forward, linear = m.bregman(psi, x, x_tilde), eta * m.dot(g, x - x_tilde)
    return {"bound": leq(forward, linear), "identity": eq(forward + m.bregman(psi, x_tilde, x), linear)}


def general_claims(psi: OwnRegularizer | Regularizer) -> list[Claim]:
    """The statements that hold for any regularizer, about yours. Keep the list under a name in your file of claims."""
    own = {"psi": domains.regularizer(psi)}
    home = sys._getframe(1).f_code.co_filename
    general = [each for each in globals().values() if isinstance(each, Claim) and each.domains["psi"] is PSI]
    return [replace(each, id=f"{each.id}_{name_of(psi)}", domains=each.domains | own, home=home) for each in general]
