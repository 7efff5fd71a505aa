"""The lecture's lemmas are for any closed convex set. A ball takes only the Euclidean ψ, and a box takes any.

The sets of the Euclidean statements are a box, a ball in the 2-norm or the 1-norm, and the whole space.
"""

from omdcheck import domains
from omdcheck.claims import general
from omdcheck.claims.general import PSI, chain, local_norm, mean_value_point
from omdcheck.claims.terms import ANY_D, ETA, LOSS, POSITIVE, SIGNED_LOSS, SIGNED_LOSSES, play, regret
from omdcheck.language.arithmetic import Arithmetic as M
from omdcheck.language.claim import Statement, Statements, claim, eq, expect_refuted, leq
from omdcheck.language.reference import ClaimedSet, Psi
from omdcheck.language.value import Value as V

SHAPE = domains.choice("ball", "box", "l1 ball", "whole space")
SIZE = domains.scalar(1e-6, 10)
ANYWHERE = domains.vector(-10, 10, d=ANY_D)
LOW, WIDTH = domains.vector(0, 1, d=ANY_D), domains.vector(1e-6, 10, d=ANY_D)


def convex_set(m: M, shape: str, size: V) -> ClaimedSet:
    if shape == "whole space":
        return m.Box()
    if shape == "box":
        return m.Box(-size, size)
    return m.Ball(size, norm=1 if shape == "l1 ball" else 2)


def pythagoras(m: M, psi: Psi, onto: ClaimedSet, y: V, u: V) -> tuple[V, V]:
    """B(u; x′) + B(x′; y) and B(u; y), for the projection x′ of y. u is brought into the set."""
    x, u = m.project(psi, y, onto), m.project(psi, u, onto)
    return m.bregman(psi, u, x) + m.bregman(psi, x, y), m.bregman(psi, u, y)


def z_between(m: M, psi: Psi, x: V, g: V, eta: V) -> dict[str, Statement]:
    x_tilde = m.mirror_step(psi, x, g, eta)
    z = mean_value_point(m, psi, x, x_tilde)
    return {"z ≤ x": leq(z, x), "x̃ ≤ z": leq(x_tilde, z)}


def per_round(m: M, psi: Psi, onto: ClaimedSet, x: V, u: V, g: V, eta: V) -> Statements:
    """u is brought into the set. x may lie anywhere."""
    u = m.project(psi, u, onto)
    progress = m.bregman(psi, u, x) - m.bregman(psi, u, m.omd_step(psi, x, g, eta, onto))
    return leq(m.dot(g, x - u), progress / eta + eta / 2 * local_norm(m, psi, x, g, eta))


@claim(shape=SHAPE, size=SIZE, y=ANYWHERE, u=ANYWHERE)
def euclidean_pythagoras(m: M, shape: str, size: V, y: V, u: V) -> Statements:
    """Lemma 1 for the Euclidean ψ on each of these sets: B(u; x′) + B(x′; y) ≤ B(u; y) for every u in the set."""
    return leq(*pythagoras(m, m.Euclidean(), convex_set(m, shape, size), y, u))


@claim(psi=PSI, low=LOW, width=WIDTH, y=POSITIVE, u=POSITIVE)
def pythagoras_on_a_box(m: M, psi: Psi, low: V, width: V, y: V, u: V) -> Statements:
    """Lemma 1 for any ψ on a box: B(u; x′) + B(x′; y) ≤ B(u; y) for every u in the box."""
    return leq(*pythagoras(m, psi, m.Box(low, low + width), y, u))


@expect_refuted(correction=euclidean_pythagoras)
@claim(shape=domains.choice("ball", "box"), size=SIZE, y=ANYWHERE, u=ANYWHERE)
def pythagorean_equality_on_a_ball_or_box(m: M, shape: str, size: V, y: V, u: V) -> Statements:
    """Lemma 1 is an equality on a ball or a box, as it is for the entropy on the simplex."""
    return eq(*pythagoras(m, m.Euclidean(), convex_set(m, shape, size), y, u))


@claim(shape=SHAPE, size=SIZE, x=ANYWHERE, y=ANYWHERE, u=ANYWHERE)
def euclidean_three_points(m: M, shape: str, size: V, x: V, y: V, u: V) -> Statements:
    """For u and x in the set and any y: B(u; x) − B(u; y) + B(x; y) = ⟨∇ψ(x) − ∇ψ(y), x − u⟩."""
    psi, onto = m.Euclidean(), convex_set(m, shape, size)
    x, u = m.project(psi, x, onto), m.project(psi, u, onto)
    lhs = m.bregman(psi, u, x) - m.bregman(psi, u, y) + m.bregman(psi, x, y)
    return eq(lhs, m.dot(psi.grad(x) - psi.grad(y), x - u))


@claim(shape=SHAPE, size=SIZE, x=ANYWHERE, g=LOSS, eta=ETA)
def euclidean_z_below_x(m: M, shape: str, size: V, x: V, g: V, eta: V) -> Statements:
    """For x in the set and nonnegative losses, x̃ᵢ ≤ zᵢ ≤ xᵢ."""
    psi = m.Euclidean()
    return z_between(m, psi, m.project(psi, x, convex_set(m, shape, size)), g, eta)


@claim(psi=PSI, low=LOW, width=WIDTH, x=POSITIVE, g=LOSS, eta=ETA)
def z_below_x_on_a_box(m: M, psi: Psi, low: V, width: V, x: V, g: V, eta: V) -> Statements:
    """For any ψ, x in a box and nonnegative losses, x̃ᵢ ≤ zᵢ ≤ xᵢ. Unlike on the simplex, x⁺ᵢ ≤ xᵢ too."""
    onto = m.Box(low, low + width)
    x = m.project(psi, x, onto)
    return z_between(m, psi, x, g, eta) | {"x⁺ ≤ x": leq(m.omd_step(psi, x, g, eta, onto), x)}


@claim(shape=SHAPE, size=SIZE, x=ANYWHERE, u=ANYWHERE, g=SIGNED_LOSS, eta=ETA)
def euclidean_per_round(m: M, shape: str, size: V, x: V, u: V, g: V, eta: V) -> Statements:
    """A step of projected gradient descent has ⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/2)‖g‖²."""
    return per_round(m, m.Euclidean(), convex_set(m, shape, size), x, u, g, eta)


@claim(psi=PSI, low=LOW, width=WIDTH, x=POSITIVE, u=POSITIVE, g=SIGNED_LOSS, eta=ETA)
def per_round_chain_on_a_box(m: M, psi: Psi, low: V, width: V, x: V, u: V, g: V, eta: V) -> Statements:
    """For any ψ on a box, each link of η⟨g, x − u⟩ ≤ B(u; x) − B(u; x⁺) + B(x; x̃), as in statement 7."""
    onto = m.Box(low, low + width)
    return chain(m, psi, onto, x, m.project(psi, u, onto), g, eta)


@claim(psi=PSI, low=LOW, width=WIDTH, x=POSITIVE, u=POSITIVE, g=SIGNED_LOSS, eta=ETA)
def per_round_on_a_box(m: M, psi: Psi, low: V, width: V, x: V, u: V, g: V, eta: V) -> Statements:
    """For any ψ on a box: ⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/2) gᵀ∇²ψ(z)⁻¹g."""
    statement = per_round(m, psi, m.Box(low, low + width), x, u, g, eta)
    m.use(per_round_chain_on_a_box, psi=psi, low=low, width=width, x=x, u=u, g=g, eta=eta)
    m.use(general.local_norm_step, psi=psi, x=x, g=g, eta=eta)
    return statement


@claim(low=ANYWHERE, width=WIDTH, shares=domains.vector(0, 1), losses=SIGNED_LOSSES)
def adagrad_regret(m: M, low: V, width: V, shares: V, losses: V) -> Statements:
    """On a box whose sides have the lengths Dᵢ, AdaGrad has R(u) ≤ Σᵢ Dᵢ √(2 Σₜ gₜᵢ²)."""
    learner = m.AdaGrad(len(low), m.Box(low, low + width))
    u = low + shares * width
    return leq(regret(m, play(learner, losses), u), m.dot(width, m.sqrt(2 * m.sum(losses**2))))
