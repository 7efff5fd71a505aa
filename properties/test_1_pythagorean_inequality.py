"""The generalized Pythagorean inequality, which is Lemma 1 of the lecture.

Let x′ be the Bregman projection of y onto a closed convex set V. Then for every u in V,

    B(u; x′) + B(x′; y) ≤ B(u; y).

The claims are in omdcheck/claims/general.py and convex.py. Each projects the drawn u into V first. README.md says what
`assert_holds` checks, and where a failure's report goes.
"""

import pytest
from drawing import at_least_200, feasible_sets, other_sets, points, regularizers, shapes, sizes, vectors
from hypothesis import given

from omdcheck import assert_holds, f64, mp, strategies
from omdcheck.claims import convex, general


@pytest.mark.parametrize("reference", [f64, mp], ids=["f64", "mp"])
def test_pythagorean_inequality_on_a_worked_example(reference):
    """The floor is active here. On the whole simplex, the entropy would give an equality."""
    psi, y, u = reference.NegativeEntropy(), [0.9, 0.1], [0.5, 0.5]
    x = reference.project(psi, y, reference.Simplex(floor=0.25))
    lhs = reference.bregman(psi, u, x) + reference.bregman(psi, x, y)
    rhs = reference.bregman(psi, u, y)
    assert (round(float(lhs), 12), round(float(rhs), 12)) == (0.236172551599, 0.510825623766)


@at_least_200
@given(psi=regularizers, onto=feasible_sets, y=vectors(1e-100, 10), u=points())
def test_generalized_pythagorean_inequality(psi, onto, y, u):
    """B(u; x′) + B(x′; y) ≤ B(u; y), on the simplex with any floor and cap."""
    assert_holds(general.generalized_pythagoras, psi=psi, onto=onto, y=y, u=u)


@other_sets
@given(shape=shapes, size=sizes, y=vectors(-10, 10), u=vectors(-10, 10))
def test_pythagorean_inequality_on_balls_and_boxes(shape, size, y, u):
    """B(u; x′) + B(x′; y) ≤ B(u; y), for the Euclidean ψ on a ball, a box or the whole space."""
    assert_holds(convex.euclidean_pythagoras, shape=shape, size=size, y=y, u=u)


@other_sets
@given(psi=regularizers, low=vectors(0, 1), width=vectors(1e-6, 10), y=vectors(1e-100, 10), u=vectors(1e-100, 10))
def test_pythagorean_inequality_on_a_box_for_any_regularizer(psi, low, width, y, u):
    """B(u; x′) + B(x′; y) ≤ B(u; y), on the box from low to low + width."""
    assert_holds(convex.pythagoras_on_a_box, psi=psi, low=low, width=width, y=y, u=u)


@other_sets
@given(
    shape=shapes.filter(lambda shape: shape != "whole space"),
    size=strategies.numbers(1e-6, 1),
    y=vectors(2, 10),
    share=strategies.numbers(-0.9, 0.9),
)
def test_pythagorean_inequality_is_strict_on_balls_and_boxes(shape, size, y, share):
    """B(u; x′) + B(x′; y) < B(u; y), if y is outside the set and u is in its interior."""
    u = [share * size / len(y)] * len(y)
    sides = convex.euclidean_pythagoras(shape=shape, size=size, y=y, u=u)
    assert sides.lhs < sides.rhs
