"""`f64` against `mp`, a call at a time and within the limits of `omdcheck.accuracy`; and `mp` against itself."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omdcheck import DomainError, accuracy, f64, mp, strategies
from tests.reference.asserts import assert_same
from tests.reference.inputs import dimensions, nearby, positive_vectors, steps


@pytest.mark.parametrize("method", ["value", "grad", "hess_diag"])
@given(psi=strategies.regularizers(), x=dimensions().flatmap(positive_vectors))
def test_regularizers_agree(method, psi, x):
    accuracy.checked_call(method, psi, x, digits=120)


@given(psi=strategies.regularizers(), x=dimensions().flatmap(positive_vectors))
def test_grad_inverse_agrees(psi, x):
    accuracy.checked_call("grad_inverse", psi, psi.grad(x), digits=120)


@given(psi=strategies.regularizers(), d=dimensions(), data=st.data())
def test_bregman_agrees(psi, d, data):
    accuracy.checked_call("bregman", psi, data.draw(positive_vectors(d)), data.draw(positive_vectors(d)), digits=120)


@given(psi=strategies.regularizers(), pair=dimensions().flatmap(nearby))
def test_bregman_agrees_on_nearby_points(psi, pair):
    accuracy.checked_call("bregman", psi, *pair, digits=120)


@given(psi=strategies.regularizers(), step=dimensions().flatmap(steps))
def test_mirror_step_agrees(psi, step):
    with suppress(DomainError):  # raised only where both references find that there is no x̃
        accuracy.checked_call("mirror_step", psi, *step, digits=120)


@given(psi=strategies.regularizers(), d=dimensions(), data=st.data())
def test_project_agrees(psi, d, data):
    y = data.draw(strategies.losses(d, -1e6, 1e6) if isinstance(psi, f64.Euclidean) else positive_vectors(d))
    accuracy.checked_call("project", psi, y, data.draw(strategies.feasible_sets(d)), digits=120)


@given(psi=strategies.regularizers(), d=dimensions(), data=st.data())
def test_omd_step_agrees(psi, d, data):
    accuracy.checked_call("omd_step", psi, *data.draw(steps(d)), data.draw(strategies.feasible_sets(d)), digits=120)


@pytest.mark.parametrize("name", ["value", "grad", "bregman", "mirror_step", "project", "omd_step"])
@given(psi=strategies.regularizers(mp), d=strategies.dimensions(1, 5), data=st.data())
def test_mp_at_50_digits_has_45_right(name, psi, d, data):
    if name in ("mirror_step", "omd_step"):
        args = data.draw(steps(d, low=0 if name == "mirror_step" else -10))
    else:
        args = data.draw(nearby(d)) if name == "bregman" else [data.draw(positive_vectors(d))]
    onto = [data.draw(strategies.feasible_sets(d))] if name in ("project", "omd_step") else []
    at_50 = accuracy.function(mp, name)(psi, *args, *onto)
    with mp.precision(400):
        at_400 = accuracy.function(mp, name)(psi, *args, *onto)
    for got, truth in zip(np.ravel(at_50), np.ravel(at_400)):
        assert got == truth or abs(truth - got) <= abs(truth) / 10**45


def test_mp_takes_more_digits_where_two_cancellations_meet():
    def divergence():
        return mp.bregman(mp.Tsallis(1 - 1e-12), [1 - 3e-13], [1.0])

    at_50 = divergence()
    with mp.precision(400):
        at_400 = divergence()
    assert abs(at_400 - at_50) <= at_400 / 10**45


@given(psi=strategies.regularizers(), d=strategies.dimensions(1, 20), axis=st.integers(-3, 2), data=st.data())
def test_a_batch_gives_what_its_members_give(psi, d, axis, data):
    x, g = (np.array(side).reshape(2, 2, d) for side in zip(*[data.draw(steps(d, low=0))[:2] for _ in range(4)]))
    onto = data.draw(strategies.feasible_sets(d))
    calls = [
        lambda x, g, **axis: psi.value(x, **axis),
        lambda x, g, **axis: psi.hess_diag(x, **axis),
        lambda x, g, **axis: psi.grad_inverse(psi.grad(x, **axis), **axis),
        lambda x, g, **axis: f64.bregman(psi, x, g, **axis),
        lambda x, g, **axis: f64.mirror_step(psi, x, g, 0.5, **axis),
        lambda x, g, **axis: f64.project(psi, x, onto, **axis),
        lambda x, g, **axis: f64.omd_step(psi, x, g, 0.5, onto, **axis),
    ]
    for call in calls:
        together = call(np.moveaxis(x, -1, axis), np.moveaxis(g, -1, axis), axis=axis)
        apart = np.array([[call(x[i, j], g[i, j]) for j in range(2)] for i in range(2)])
        assert_same(psi, np.moveaxis(together, axis, -1) if apart.ndim == 3 else together, apart)


@given(psi=strategies.regularizers(), d=dimensions(), data=st.data())
def test_permuting_the_arms_permutes_the_step(psi, d, data):
    (x, g, eta), onto = data.draw(steps(d)), data.draw(strategies.feasible_sets(d))
    order = np.random.default_rng(data.draw(st.integers(0, 99))).permutation(d)
    permuted = f64.omd_step(psi, np.take(x, order), np.take(g, order), eta, onto)
    assert_same(psi, permuted, f64.omd_step(psi, x, g, eta, onto)[order])


@given(psi=strategies.regularizers(), d=dimensions(), shift=st.integers(-(2**40), 2**40), data=st.data())
def test_shifting_the_losses_changes_nothing(psi, d, shift, data):
    x, onto = data.draw(strategies.simplex_points(d)), data.draw(strategies.feasible_sets(d))
    g = np.round(np.array(data.draw(strategies.losses(d))) * 1024) / 1024  # so that g + shift is exact
    # Losses of either sign are measured from the one nearest to 0, so the two signs round differently, and a small q
    # magnifies that. Each sign is held to the truth, and the size of the shift may not change a bit.
    expected = accuracy.checked_call("omd_step", psi, x, g - (shift < 0), 0.3, onto)
    assert f64.omd_step(psi, x, g + shift, 0.3, onto).tolist() == expected.tolist()
