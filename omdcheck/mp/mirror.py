"""The Bregman divergence and the steps of mirror descent, as the lecture writes them."""

from typing import Any

from omdcheck.inputs import checked_set, positive
from omdcheck.mp.context import Number, Vector, current, exact, formula, vector
from omdcheck.mp.regularizers import regularizer
from omdcheck.mp.sets import WHOLE_SIMPLEX, FeasibleSet


@formula
def bregman(psi: Any, x: Any, y: Any) -> Number:
    """B(x; y) = ψ(x) − ψ(y) − ⟨∇ψ(y), x − y⟩."""
    c, psi = current(), regularizer(psi)
    x = psi._point("x", x)
    terms = [exact(0)]
    for arm, xi, yi in zip(psi._by_arm(len(x)), x, psi._point("y", y, len(x))):
        if xi is yi or xi == yi:
            continue
        slopes = arm._slope_terms(yi)
        if c.sum(slopes) == -c.inf:
            terms.append(c.inf)
            continue
        terms += [arm._f(xi), -arm._f(yi)]
        for slope in slopes:
            terms += [-slope * xi, slope * yi]
    return c.add(terms)


@formula
def mirror_step(psi: Any, x: Any, g: Any, eta: Any) -> Vector:
    """The point x̃ with ∇ψ(x̃) = ∇ψ(x) − ηg, before projection. Raises `DomainError` where there is none."""
    psi = regularizer(psi)
    x, eta = psi._point("x", x), rate("eta", eta)
    return [
        xi if gi == 0 else arm._from_gradient("in the mirror step, ∇ψ(x) − eta * g", [*arm._slope_terms(xi), -eta * gi])
        for arm, xi, gi in zip(psi._by_arm(len(x)), x, vector("g", g, len(x)))
    ]


@formula
def project(psi: Any, y: Any, onto: Any = WHOLE_SIMPLEX) -> Vector:
    """The x in the feasible set that minimises B(x; y)."""
    psi = regularizer(psi)
    y = psi._point("y", y)
    return checked_set(onto, FeasibleSet, psi, len(y))._project(psi, y)


@formula
def omd_step(psi: Any, x: Any, g: Any, eta: Any, onto: Any = WHOLE_SIMPLEX) -> Vector:
    """The u in the feasible set that minimises η⟨g, u⟩ + B(u; x). On a bounded set it exists even where x̃ does not."""
    psi = regularizer(psi)
    x, eta = psi._point("x", x), rate("eta", eta)
    onto = checked_set(onto, FeasibleSet, psi, len(x))
    return onto._step(psi, "x", x, [eta * gi for gi in vector("g", g, len(x))])


def rate(name: str, value: Any) -> Number:
    return exact(positive(name, value))
