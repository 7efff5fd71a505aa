"""z ≤ x for nonnegative losses.

A step of mirror descent goes from x to x̃, and then projects. The lecture's Lemma 2 takes the Hessian at a point z
between the two, which solves ½ (x − x̃)ᵀ∇²ψ(z)(x − x̃) = B(x̃; x). If g ≥ 0, then in each coordinate

    x̃ᵢ ≤ zᵢ ≤ xᵢ.

These tests solve for the real z. The claims about one step are in omdcheck/claims/general.py and convex.py. README.md
says what `assert_holds` checks, and where a failure's report goes.
"""

from drawing import (
    FEW_ARMS,
    at_least_200,
    bandit_rounds,
    coins,
    loss_sequences,
    orders,
    other_sets,
    points,
    rates,
    regularizers,
    rounds,
    shapes,
    sizes,
    vectors,
    whole_runs,
)
from hypothesis import given

from omdcheck import assert_holds, claim, domains, eq, leq
from omdcheck.claims import convex, general


@at_least_200
@given(psi=regularizers, x=points(), g=vectors(0, 10), eta=rates)
def test_z_le_x_for_nonnegative_losses(psi, x, g, eta):
    """x̃ ≤ z ≤ x, in one step from any point."""
    assert_holds(general.z_below_x, psi=psi, x=x, g=g, eta=eta)


@other_sets
@given(shape=shapes, size=sizes, x=vectors(-10, 10), g=vectors(0, 10), eta=rates)
def test_z_le_x_on_balls_and_boxes(shape, size, x, g, eta):
    """x̃ ≤ z ≤ x, for the Euclidean ψ on a ball, a box or the whole space."""
    assert_holds(convex.euclidean_z_below_x, shape=shape, size=size, x=x, g=g, eta=eta)


@other_sets
@given(psi=regularizers, low=vectors(0, 1), width=vectors(1e-6, 10), x=vectors(1e-100, 10), g=vectors(0, 10), eta=rates)
def test_z_le_x_on_a_box_for_any_regularizer(psi, low, width, x, g, eta):
    """x̃ ≤ z ≤ x, on the box from low to low + width."""
    assert_holds(convex.z_below_x_on_a_box, psi=psi, low=low, width=width, x=x, g=g, eta=eta)


# On the learners' own iterates

LOSSES, COINS, ETA = domains.sequence(0, 10, d=(1, None)), domains.series(0, 1), domains.scalar(1e-12, 100)


def z_below_x_in_each_round(m, psi, eta, run):
    """z ≤ x is true from any x, so the last statement ties it to the step that the learner took."""
    statements = {}
    for t, (x, g, x_next) in enumerate(run, 1):
        x_tilde = m.mirror_step(psi, x, g, eta)
        z = general.mean_value_point(m, psi, x, x_tilde)
        statements[f"z ≤ x in round {t}"] = leq(z, x)
        statements[f"x̃ ≤ z in round {t}"] = leq(x_tilde, z)
        statements[f"the learner takes this step in round {t}"] = eq(x_next, m.omd_step(psi, x, g, eta))
    return statements


@claim(losses=LOSSES, eta=ETA)
def z_below_x_on_a_run_of_hedge(m, losses, eta):
    """x̃ ≤ z ≤ x in each round of Hedge."""
    run = rounds(m.Hedge(len(losses[0]), eta), losses)
    return z_below_x_in_each_round(m, m.NegativeEntropy(), eta, run)


@whole_runs
@given(losses=loss_sequences(0, 10, FEW_ARMS), eta=rates)
def test_z_le_x_on_a_run_of_hedge(losses, eta):
    assert_holds(z_below_x_on_a_run_of_hedge, losses=losses, eta=eta)


@claim(losses=LOSSES, coins=COINS, eta=ETA)
def z_below_x_on_a_run_of_exp3(m, losses, coins, eta):
    """x̃ ≤ z ≤ x in each round of Exp3, whose step is on the estimate ĝ."""
    run = bandit_rounds(m, m.Exp3(len(losses[0]), eta), losses, coins)
    return z_below_x_in_each_round(m, m.NegativeEntropy(), eta, run)


@whole_runs
@given(losses=loss_sequences(0, 10, FEW_ARMS), coins=coins, eta=rates)
def test_z_le_x_on_a_run_of_exp3(losses, coins, eta):
    assert_holds(z_below_x_on_a_run_of_exp3, losses=losses, coins=coins, eta=eta)


@claim(losses=LOSSES, coins=COINS, eta=ETA, q=domains.scalar(0.001, 1))
def z_below_x_on_a_run_of_inf(m, losses, coins, eta, q):
    """x̃ ≤ z ≤ x in each round of INF, whose step is on the estimate ĝ."""
    run = bandit_rounds(m, m.INF(len(losses[0]), eta, q), losses, coins)
    return z_below_x_in_each_round(m, m.Tsallis(q), eta, run)


@whole_runs
@given(losses=loss_sequences(0, 10, FEW_ARMS), coins=coins, eta=rates, q=orders)
def test_z_le_x_on_a_run_of_inf(losses, coins, eta, q):
    assert_holds(z_below_x_on_a_run_of_inf, losses=losses, coins=coins, eta=eta, q=q)
