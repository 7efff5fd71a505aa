"""The generalized Pythagorean inequality, which is Lemma 1 of the lecture.

Let x′ be the Bregman projection of y onto a closed convex set V. Then for every u in V,

    B(u; x′) + B(x′; y) ≤ B(u; y).

The claims are in omdcheck/claims/general.py. README.md says what `assert_holds` checks, and where a failure's
report goes.
"""

import pytest
from drawing import at_least_200, feasible_sets, points, regularizers, vectors
from hypothesis import given

from omdcheck import assert_holds, f64, mp
from omdcheck.claims import general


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
