"""What the tests of the four properties share: their strategies, and the rounds of a drawn run."""

from hypothesis import settings
from hypothesis import strategies as st

from omdcheck import strategies

at_least_200 = settings(max_examples=max(200, settings().max_examples))
"""Under `--omdcheck-settings thorough` the profile asks for more."""
other_sets = settings(max_examples=settings().max_examples // 2)
"""For the tests on balls, boxes and the whole space."""
whole_runs = settings(max_examples=settings().max_examples // 3)
"""An example of several rounds costs as much as several of one step."""

D = st.shared(strategies.dimensions(1, 6), key="d")
"""One d for all the vectors of an example."""
FEW_ARMS = st.shared(strategies.dimensions(1, 3), key="arms")
"""A smaller d, for the tests that cost the most."""
T = st.shared(st.integers(1, 5), key="T")
"""One number of rounds for the losses and the coins of an example."""

regularizers = strategies.regularizers()
"""The entropy, Tsallis's with any q, the log-barrier and the squared norm."""
rates = strategies.rates(1e-12, 100)
orders = strategies.tsallis_orders().map(lambda q: max(q, 0.001))
"""The order q of INF's Tsallis entropy, from 0.001 to 1."""
feasible_sets = D.flatmap(strategies.feasible_sets)
"""The simplex, with floors and caps from idle to as tight as can be."""
shapes = st.sampled_from(["ball", "box", "l1 ball", "whole space"])
sizes = strategies.numbers(1e-6, 10)
"""The radius of a ball, or half the side of a box."""
arms = FEW_ARMS.flatmap(lambda d: st.integers(0, d - 1))
coins = T.flatmap(lambda T: strategies.losses(T, 0, 1))
"""A number in [0, 1] for each round, which draws the arm."""


def points(d=D, boundary=False):
    """Points of the simplex, with coordinates down to 1e-100, or to 0 with `boundary`."""
    return d.flatmap(lambda d: strategies.simplex_points(d, boundary))


def vectors(low, high, d=D):
    return d.flatmap(lambda d: strategies.losses(d, low, high))


def loss_sequences(low, high, d=D):
    return T.flatmap(lambda T: st.lists(vectors(low, high, d), min_size=T, max_size=T))


def rounds(learner, losses):
    """Play a learner with full information, and yield its own (xₜ, gₜ, xₜ₊₁) in each round."""
    for g in losses:
        x = learner.probabilities()
        learner.update(g)
        yield x, g, learner.probabilities()


def bandit_rounds(m, learner, losses, coins):
    """Play a bandit, and yield its own (xₜ, ĝₜ, xₜ₊₁) in each round, where ĝᵢ = gᵢ · 1{A = i}/xᵢ."""
    for g, coin in zip(losses, coins):
        x = learner.probabilities()
        arm = m.draw(x, coin)
        learner.update(arm, g[arm])
        yield x, m.basis(arm, len(x)) * (g[arm] / x[arm]), learner.probabilities()
