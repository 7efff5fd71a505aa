"""Projected gradient descent on a box or a ball, for every T. R(u) = Σₜ ⟨gₜ, xₜ − u⟩, and it starts at 0."""

import math

from omdcheck import domains
from omdcheck.claims.convex import convex_set
from omdcheck.claims.terms import ANY_D, ANY_RATE, ANY_SIGNED_LOSS, ANY_SIZE, ETA, SIGNED_LOSSES, play, regret
from omdcheck.language.arithmetic import Arithmetic as M
from omdcheck.language.claim import Statements, claim, leq
from omdcheck.language.value import Value as V

SHAPE = domains.choice("ball", "box", "l1 ball", "whole space")
GRADIENTS = domains.sequence(-math.inf, math.inf, d=ANY_D)


def squared(x: V) -> V:
    return x @ x


@claim(shape=SHAPE, size=ANY_SIZE, x=ANY_SIGNED_LOSS, u=ANY_SIGNED_LOSS, g=ANY_SIGNED_LOSS, eta=ANY_RATE)
def descent_step(m: M, shape: str, size: V, x: V, u: V, g: V, eta: V) -> Statements:
    """For any x, and u in the set: 2η⟨g, x − u⟩ ≤ ‖x − u‖² − ‖x⁺ − u‖² + η²‖g‖²."""
    m.assume([eta > 0, size > 0])
    psi, onto = m.Euclidean(), convex_set(m, shape, size)
    v, x_next = m.project(psi, u, onto), m.omd_step(psi, x, g, eta, onto)
    return leq(2 * eta * m.dot(g, x - v), squared(x - v) - squared(x_next - v) + eta**2 * squared(g))


@claim(shape=SHAPE, size=ANY_SIZE, u=ANY_SIGNED_LOSS, gradients=GRADIENTS, eta=ANY_RATE)
def descent_regret(m: M, shape: str, size: V, u: V, gradients: V, eta: V) -> Statements:
    """With a fixed rate, R(u) − (η/2) Σₜ ‖gₜ‖² ≤ ‖u‖²/(2η) for every u in the set."""
    m.assume([eta > 0, size > 0])
    psi, onto = m.Euclidean(), convex_set(m, shape, size)
    v = m.project(psi, u, onto)

    def step(x: V, g: V, t: int) -> tuple[V, V]:
        m.use(descent_step, shape=shape, size=size, x=x, u=u, g=g, eta=eta)
        return m.omd_step(psi, x, g, eta, onto), m.dot(g, x - v) - eta / 2 * squared(g)

    excess, _ = m.run(step, 0 * u, gradients, potential=lambda x, t: squared(x - v) / (2 * eta))
    return leq(excess, squared(v) / (2 * eta))


@claim(shape=SHAPE, size=domains.scalar(1e-6, 10), u=domains.vector(-10, 10), gradients=SIGNED_LOSSES, eta=ETA)
def regret_of_descent(m: M, shape: str, size: V, u: V, gradients: V, eta: V) -> Statements:
    """The learner `OMD` with the Euclidean ψ has R(u) ≤ ‖u‖²/(2η) + (η/2) Σₜ ‖gₜ‖²."""
    psi, onto = m.Euclidean(), convex_set(m, shape, size)
    v, run = m.project(psi, u, onto), play(m.OMD(psi, len(u), eta, onto), gradients)
    return leq(regret(m, run, v), squared(v) / (2 * eta) + eta / 2 * m.sum(m.sum(gradients**2)))


@claim(shape=domains.choice("ball", "box"), size=ANY_SIZE, x=ANY_SIGNED_LOSS, u=ANY_SIGNED_LOSS)
def diameter(m: M, shape: str, size: V, x: V, u: V) -> Statements:
    """Two points of the ball of radius r are within 2r of each other, and two of the box [−r, r]ᵈ within 2r√d."""
    m.assume(size > 0)
    psi, onto = m.Euclidean(), convex_set(m, shape, size)
    return leq(squared(m.project(psi, x, onto) - m.project(psi, u, onto)), squared_diameter(shape, size, len(x)))


def squared_diameter(shape: str, size: V, d: int) -> V:
    return 4 * size**2 * (d if shape == "box" else 1)


@claim(before=ANY_SIZE, added=ANY_SIZE, distance=ANY_SIZE, D=ANY_SIZE)
def adaptive_rate_step(m: M, before: V, added: V, distance: V, D: V) -> Statements:
    """For δ ≤ D², with S > 0 before a round and S′ = S + a after it: (√S′ − √S)δ + D²a/(2√S′) ≤ 2D²(√S′ − √S)."""
    m.assume([before > 0, distance <= D**2])
    rise = m.sqrt(before + added) - m.sqrt(before)
    return leq(rise * distance + D**2 * added / (2 * m.sqrt(before + added)), 2 * D**2 * rise)


@claim(shape=domains.choice("ball", "box"), size=ANY_SIZE, u=ANY_SIGNED_LOSS, gradients=GRADIENTS, first=ANY_SIZE)
def adaptive_descent_regret(m: M, shape: str, size: V, u: V, gradients: V, first: V) -> Statements:
    """On a set of diameter D, the rate ηₜ = D/√(2Sₜ) gives R(u) ≤ D√(2S_T), where Sₜ = S₀ + Σₛ≤ₜ ‖gₛ‖² and S₀ > 0."""
    m.assume([size > 0, first > 0])
    psi, onto = m.Euclidean(), convex_set(m, shape, size)
    v, D = m.project(psi, u, onto), m.sqrt(squared_diameter(shape, size, len(u)))

    def rate(squares: V) -> V:
        return D / m.sqrt(2 * squares)

    def step(state: tuple[V, V], g: V, t: int) -> tuple[tuple[V, V], V]:
        """The state has the point before its projection, so that the point played is plainly in the set."""
        y, before = state
        x, after = m.project(psi, y, onto), before + squared(g)
        m.use(descent_step, shape=shape, size=size, x=x, u=u, g=g, eta=rate(after))
        m.use(diameter, shape=shape, size=size, x=y, u=u)
        m.use(adaptive_rate_step, before=before, added=squared(g), distance=squared(x - v), D=D)
        return (x - rate(after) * g, after), m.dot(g, x - v)

    def potential(state: tuple[V, V], t: int) -> V:
        y, squares = state
        return squared(m.project(psi, y, onto) - v) / (2 * rate(squares)) - D * m.sqrt(2 * squares)

    total, (_, squares) = m.run(step, (0 * u, first), gradients, potential, keeps=lambda state: state[1] > 0)
    m.use(diameter, shape=shape, size=size, x=0 * u, u=u)
    return leq(total, D * m.sqrt(2 * squares))
