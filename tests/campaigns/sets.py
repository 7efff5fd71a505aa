"""Projections, steps and learners on boxes and balls: `f64` against `mp`, from 1e-200 to 1e200.

python -m tests.campaigns sets [CASES]
"""

import math
from contextlib import suppress

import numpy as np

from omdcheck import DomainError, accuracy, f64

REGULARIZERS = [
    f64.Euclidean(),
    3 * f64.Euclidean(),
    f64.NegativeEntropy(),
    f64.LogBarrier(),
    f64.Tsallis(0.3),
    f64.Tsallis(1 - 1e-9),
    f64.Tsallis(0.5) + f64.NegativeEntropy(),
    [1, 1e-3, 20] * f64.LogBarrier() + f64.Euclidean(),
]


def random_case(rng, psi, scale):
    """x, g, η and a set, at about this scale. Half of the cases have coordinates of very different sizes."""

    def sizes():
        spread = rng.choice([1, 200])
        return 10.0 ** np.clip(math.log10(scale) + spread * rng.uniform(-1, 1, 3), -200, 200)

    def signs():
        return rng.choice([-1, -1, 0, 1, 1], 3)

    x = sizes() * (signs() if psi._is_quadratic else abs(signs()))
    g = signs() * (sizes() if psi._is_quadratic else 10 ** rng.uniform(-2, 2, 3) * psi._log_slope(sizes()))
    low, high = np.sort([sizes() * signs(), sizes()], 0)
    sets = [f64.Box(low, high), f64.Box(low), f64.Box(high=high), f64.Box()]
    if psi._is_quadratic:
        sets += [f64.Ball(sizes()[0], norm) for norm in (1, 2, 1, 2)]
    return x, g, 10 ** rng.uniform(-1, 1), sets[rng.integers(len(sets))]


def compare_at_every_scale(psi, cases, seed=0):
    """Returns how many steps both references took."""
    rng, steps = np.random.default_rng(seed), 0
    for scale in np.geomspace(1e-200, 1e200, cases):
        x, g, eta, onto = random_case(rng, psi, scale)
        accuracy.checked_call("project", psi, x, onto)
        with suppress(DomainError):
            accuracy.checked_call("omd_step", psi, x, g, eta, onto)
            steps += 1
    return steps


def compare_learners(psi, cases, seed=0):
    """Returns how many updates both references made."""
    rng, updates = np.random.default_rng(seed), 0
    for scale in np.geomspace(1e-200, 1e200, cases):
        x, g, eta, onto = random_case(rng, psi, scale)
        prior = f64.project(psi, x, onto)
        recipes = [("OMD", (psi, 3, eta, onto)), ("FTRL", (psi, 3, lambda t: 1 / t, onto))]
        for name, args in [*recipes, ("AdaGrad", (3, onto))]:
            options = {"prior": prior if rng.random() < 0.5 else None}
            with suppress(DomainError):
                learner = getattr(f64, name)(*args, **options)
                for factor in 1, -0.5, 1e3, -1e3:
                    accuracy.checked_update((name, args, options), learner, factor * g)
                    updates += 1
    return updates


def main(arguments: list[str]) -> int:
    """A disagreement raises `accuracy.Mismatch`."""
    cases = int(arguments[0]) if arguments else 1000
    for psi in REGULARIZERS:
        steps, updates = compare_at_every_scale(psi, cases, seed=1), compare_learners(psi, cases // 10, seed=1)
        print(f"{psi}: {cases} projections, {steps} steps and {updates} updates are within the limits", flush=True)
    return 0
