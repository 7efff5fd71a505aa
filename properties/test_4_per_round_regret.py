"""The per-round regret inequality. If mirror descent steps from x to x⁺ on the loss g, then for every u in its set

    ⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/2) gᵀ∇²ψ(z)⁻¹g.

For g ≥ 0 we have z ≤ x, so the last term is at most (η/2) Σ xᵢgᵢ² for the entropy, and (η/(2q)) Σ gᵢ² xᵢ^(2−q) for
Tsallis's. A bandit has the same with its estimate ĝ for g, and so has it for g in expectation over the arm.

The claims about one step are in omdcheck/claims/. README.md says what `assert_holds` checks, and where a failure's
report goes.
"""

from drawing import (
    FEW_ARMS,
    arms,
    at_least_200,
    bandit_rounds,
    coins,
    feasible_sets,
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

from omdcheck import assert_holds, claim, domains, leq
from omdcheck.claims import convex, entropy, general, tsallis

# One step, from any point


@at_least_200
@given(psi=regularizers, onto=feasible_sets, x=points(), u=points(), g=vectors(-10, 10), eta=rates)
def test_per_round_regret_for_any_regularizer(psi, onto, x, u, g, eta):
    """⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/2) gᵀ∇²ψ(z)⁻¹g."""
    assert_holds(general.per_round_regret, psi=psi, onto=onto, x=x, u=u, g=g, eta=eta)


@at_least_200
@given(x=points(), u=points(boundary=True), g=vectors(0, 10), eta=rates)
def test_per_round_regret_of_hedge(x, u, g, eta):
    """For g ≥ 0, ⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/2) Σ xᵢgᵢ²."""
    assert_holds(entropy.entropy_per_round, x=x, u=u, g=g, eta=eta)


@at_least_200
@given(x=points(FEW_ARMS), u=points(FEW_ARMS, boundary=True), g=vectors(0, 10, FEW_ARMS), eta=rates, arm=arms)
def test_per_round_regret_of_exp3(x, u, g, eta, arm):
    """Hedge's inequality holds for the estimate ĝ of each arm, and for g in expectation over the arm."""
    assert_holds(entropy.exp3_per_round, x=x, u=u, g=g, eta=eta, arm=arm)


@at_least_200
@given(x=points(FEW_ARMS), u=points(FEW_ARMS, boundary=True), g=vectors(0, 10, FEW_ARMS), eta=rates, q=orders, arm=arms)
def test_per_round_regret_of_inf(x, u, g, eta, q, arm):
    """⟨ĝ, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/(2q)) Σ ĝᵢ² xᵢ^(2−q) for each arm, and for g in expectation."""
    assert_holds(tsallis.inf_per_round, x=x, u=u, g=g, eta=eta, q=q, arm=arm)


@other_sets
@given(shape=shapes, size=sizes, x=vectors(-10, 10), u=vectors(-10, 10), g=vectors(-10, 10), eta=rates)
def test_per_round_regret_on_balls_and_boxes(shape, size, x, u, g, eta):
    """Gradient descent on a ball, a box or the whole space has ⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/2)‖g‖²."""
    assert_holds(convex.euclidean_per_round, shape=shape, size=size, x=x, u=u, g=g, eta=eta)


@other_sets
@given(
    psi=regularizers,
    low=vectors(0, 1),
    width=vectors(1e-6, 10),
    x=vectors(1e-100, 10),
    u=vectors(1e-100, 10),
    g=vectors(-10, 10),
    eta=rates,
)
def test_per_round_regret_on_a_box_for_any_regularizer(psi, low, width, x, u, g, eta):
    """⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/2) gᵀ∇²ψ(z)⁻¹g, on the box from low to low + width."""
    assert_holds(convex.per_round_on_a_box, psi=psi, low=low, width=width, x=x, u=u, g=g, eta=eta)


# On the learners' own iterates

U, LOSSES, COINS = (
    domains.simplex(boundary=True, d=(1, None)),
    domains.sequence(0, 10, d=(1, None)),
    domains.series(0, 1),
)
ETA = domains.scalar(1e-12, 100)


def per_round_in_each_round(m, q, u, eta, run):
    """The entropy is Tsallis's at q = 1."""
    psi = m.Tsallis(q)
    statements = {}
    for t, (x, g, x_next) in enumerate(run, 1):
        progress = m.bregman(psi, u, x) - m.bregman(psi, u, x_next)
        stability = eta / (2 * q) * (g**2 @ x ** (2 - q))
        statements[f"round {t}"] = leq(g @ (x - u), progress / eta + stability)
    return statements


@claim(u=U, losses=LOSSES, eta=ETA)
def per_round_on_a_run_of_hedge(m, u, losses, eta):
    """In each round of Hedge, ⟨g, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/2) Σ xᵢgᵢ²."""
    return per_round_in_each_round(m, 1, u, eta, rounds(m.Hedge(len(u), eta), losses))


@whole_runs
@given(u=points(boundary=True), losses=loss_sequences(0, 10), eta=rates)
def test_per_round_regret_on_a_run_of_hedge(u, losses, eta):
    assert_holds(per_round_on_a_run_of_hedge, u=u, losses=losses, eta=eta)


@claim(u=U, losses=LOSSES, coins=COINS, eta=ETA)
def per_round_on_a_run_of_exp3(m, u, losses, coins, eta):
    """In each round of Exp3, ⟨ĝ, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/2) Σ xᵢĝᵢ²."""
    return per_round_in_each_round(m, 1, u, eta, bandit_rounds(m, m.Exp3(len(u), eta), losses, coins))


@whole_runs
@given(u=points(boundary=True), losses=loss_sequences(0, 10), coins=coins, eta=rates)
def test_per_round_regret_on_a_run_of_exp3(u, losses, coins, eta):
    assert_holds(per_round_on_a_run_of_exp3, u=u, losses=losses, coins=coins, eta=eta)


@claim(u=U, losses=LOSSES, coins=COINS, eta=ETA, q=domains.scalar(0.001, 1))
def per_round_on_a_run_of_inf(m, u, losses, coins, eta, q):
    """In each round of INF, ⟨ĝ, x − u⟩ ≤ (B(u; x) − B(u; x⁺))/η + (η/(2q)) Σ ĝᵢ² xᵢ^(2−q)."""
    return per_round_in_each_round(m, q, u, eta, bandit_rounds(m, m.INF(len(u), eta, q), losses, coins))


@whole_runs
@given(u=points(boundary=True), losses=loss_sequences(0, 10), coins=coins, eta=rates, q=orders)
def test_per_round_regret_on_a_run_of_inf(u, losses, coins, eta, q):
    assert_holds(per_round_on_a_run_of_inf, u=u, losses=losses, coins=coins, eta=eta, q=q)
