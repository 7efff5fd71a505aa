"""The three-point identity. For any u, x and y in the domain of the regularizer ψ,

    B(u; x) − B(u; y) + B(x; y) = ⟨∇ψ(x) − ∇ψ(y), x − u⟩.

The claims are in omdcheck/claims/general.py and convex.py. README.md says what `assert_holds` checks, and where a
failure's report goes.
"""

import math

import numpy as np
import pytest
from drawing import at_least_200, other_sets, regularizers, shapes, sizes, vectors
from hypothesis import given

from omdcheck import assert_holds, f64, mp
from omdcheck.claims import convex, general


@pytest.mark.parametrize("reference", [f64, mp], ids=["f64", "mp"])
def test_three_point_identity_on_a_worked_example(reference):
    """With the entropy, the right side is Σ ln(xᵢ/yᵢ)(xᵢ − uᵢ), which is ¼ ln(5/2) − ¼ ln(5/8) = ½ ln 2 here."""
    psi, u, x, y = reference.NegativeEntropy(), [0.25, 0.75], [0.5, 0.5], [0.2, 0.8]
    lhs = reference.bregman(psi, u, x) - reference.bregman(psi, u, y) + reference.bregman(psi, x, y)
    rhs = np.subtract(psi.grad(x), psi.grad(y)) @ np.subtract(x, u)
    assert round(float(lhs), 12) == round(float(rhs), 12) == round(math.log(2) / 2, 12)


@at_least_200
@given(psi=regularizers, u=vectors(1e-100, 10), x=vectors(1e-100, 10), y=vectors(1e-100, 10))
def test_three_point_identity(psi, u, x, y):
    """B(u; x) − B(u; y) + B(x; y) = ⟨∇ψ(x) − ∇ψ(y), x − u⟩, for positive vectors."""
    assert_holds(general.three_point_identity, psi=psi, u=u, x=x, y=y)


@other_sets
@given(shape=shapes, size=sizes, u=vectors(-10, 10), x=vectors(-10, 10), y=vectors(-10, 10))
def test_three_point_identity_on_balls_and_boxes(shape, size, u, x, y):
    """The identity for the Euclidean ψ, with u and x in a ball, a box or the whole space."""
    assert_holds(convex.euclidean_three_points, shape=shape, size=size, u=u, x=x, y=y)
