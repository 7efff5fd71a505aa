"""The Bregman divergence and the steps of mirror descent. Each takes a batch, with the coordinates along `axis`."""

from typing import Any

from numpy.typing import ArrayLike

from omdcheck.f64.arrays import Array, quietly, rate, representable, total, vectors
from omdcheck.f64.regularizers import regularizer
from omdcheck.f64.sets import WHOLE_SIMPLEX, FeasibleSet
from omdcheck.inputs import checked_set


def bregman(psi: Any, x: ArrayLike, y: ArrayLike, axis: int = -1) -> Any:
    """B(x; y) = ψ(x) − ψ(y) − ⟨∇ψ(y), x − y⟩."""
    psi = regularizer(psi)
    x, y = vectors(axis, x=x, y=y)
    with quietly():
        return total(psi._divergence(psi._within("x", x), psi._within("y", y)), axis)


def mirror_step(psi: Any, x: ArrayLike, g: ArrayLike, eta: float, axis: int = -1) -> Array:
    """The point x̃ with ∇ψ(x̃) = ∇ψ(x) − ηg, before projection. Raises `DomainError` where there is none."""
    psi = regularizer(psi)
    x, g = vectors(axis, x=x, g=g)
    with quietly():
        step = representable("eta * g", rate("eta", eta) * g)
        return psi._step(psi._within("x", x), step).swapaxes(0, axis)


def project(psi: Any, y: ArrayLike, onto: Any = WHOLE_SIMPLEX, axis: int = -1) -> Array:
    """The x in the feasible set that minimises B(x; y)."""
    psi = regularizer(psi)
    (y,) = vectors(axis, y=y)
    onto = checked_set(onto, FeasibleSet, psi, len(y))
    with quietly():
        return onto._project(psi, psi._within("y", y)).swapaxes(0, axis)


def omd_step(psi: Any, x: ArrayLike, g: ArrayLike, eta: float, onto: Any = WHOLE_SIMPLEX, axis: int = -1) -> Array:
    """The u in the feasible set that minimises η⟨g, u⟩ + B(u; x). On a bounded set it exists even where x̃ does not."""
    psi = regularizer(psi)
    x, g = vectors(axis, x=x, g=g)
    onto = checked_set(onto, FeasibleSet, psi, len(x))
    with quietly():
        return onto._step(psi, psi._within("x", x), g, rate("eta", eta)).swapaxes(0, axis)
