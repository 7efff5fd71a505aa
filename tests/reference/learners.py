"""Every learner that `f64` exports, with arguments chosen by their names. So a new learner needs no entry here."""

from inspect import Parameter, signature

import numpy as np
import pytest
from hypothesis import strategies as st

from omdcheck import accuracy, f64, strategies

EVERY_LEARNER = [name for name in f64.__all__ if hasattr(getattr(f64, name), "update")]


def parameters(name):
    """The arguments of a learner's constructor that may be given by position."""
    given = signature(getattr(f64, name)).parameters
    return {key: each for key, each in given.items() if each.kind is not Parameter.KEYWORD_ONLY}


def needs_a_box(name):
    return "onto" in parameters(name) and parameters(name)["onto"].default is Parameter.empty


LEARNERS = [name for name in EVERY_LEARNER if not needs_a_box(name)]
"""Those that play on a simplex."""


def falling(t):
    return 2 / t


def fixed_arguments(name, **values):
    """One set of arguments. `values` replace the usual ones, where the learner takes them."""
    usual = dict(d=3, eta=0.3, gamma=0.2, alpha=0.2, q=0.5, estimator="iw", schedule=falling)
    usual["psi"] = f64.Tsallis(0.3) if "eta" in parameters(name) else f64.LogBarrier()
    usual["onto"] = f64.Box(-1, 2) if needs_a_box(name) else f64.Simplex(0.25, 0.4)
    return tuple((usual | values)[key] for key in parameters(name))


def arguments(name, d, eta, psi=None):
    """A strategy for the arguments."""
    by_name = dict(
        psi=strategies.regularizers() if psi is None else psi,
        d=st.just(d),
        eta=eta,
        onto=strategies.feasible_sets(d),
        schedule=st.just(falling),
        q=strategies.tsallis_orders(),
        alpha=strategies.numbers(0, 1),
        gamma=strategies.numbers(0, 1) if "eta" in parameters(name) else strategies.rates(1e-12, 1),
        estimator=st.sampled_from(["iw", "rv"]),
    )
    return st.tuples(*(by_name[key] for key in parameters(name)))


RECIPES = [
    *[(name, fixed_arguments(name)) for name in LEARNERS],
    ("INF", (3, 0.3, 0.2)),
    ("OMD", fixed_arguments("OMD", psi=f64.NegativeEntropy())),
    ("TsallisINF", (3, "rv")),
    ("AdaHedge", (1,)),
]
QUICK = [("Exp3", (3, 0.3)), ("INF", (3, 0.03)), ("Exp3Gamma", (3, 0.3)), ("Exp3IX", (3, 0.3, 0.2))]


def each(recipes):
    return pytest.mark.parametrize(("name", "args"), recipes, ids=[name for name, _ in recipes])


each_recipe, each_quick = each(RECIPES), each(QUICK)


def make(ref, name, args, **options):
    return getattr(ref, name)(*(args if ref is f64 else map(accuracy.twin, args)), **options)


def play(learner, rng, rounds, update=None):
    update = update or learner.update
    for _ in range(rounds):
        losses = rng.random(learner.d)
        if hasattr(learner, "sample"):
            arm = learner.sample(rng)
            update(arm, losses[arm])
        else:
            update(losses)
    return learner.point()


def normalised(weights):
    return np.divide(weights, np.sum(weights))
