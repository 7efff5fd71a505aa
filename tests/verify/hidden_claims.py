"""Pairs of claims. Each `false_*` has a counterexample that is easy to miss, and `true_*` is its twin."""

from dataclasses import replace

import numpy as np

from omdcheck import claim, domains, eq, leq

FALSE, TRUE = [], []


def pair(false, true, **arguments):
    """The function with its constant c at each of two values."""

    def decorate(function):
        for claims, prefix, c in ((FALSE, "false", false), (TRUE, "true", true)):
            made = claim(c=domains.choice(c), **arguments)(function)
            claims.append(replace(made, id=f"{prefix}_{function.__name__}"))
        return function

    return decorate


def adagrad_sum(a):
    return np.sum(a / np.sqrt(np.cumsum(a)))


def telescope(a):
    """Both sides of an identity that float64 gets wrong in the eighth digit, and its noise does not show."""
    totals = np.cumsum(a)
    return np.sum(np.sqrt(totals) - np.sqrt(totals - a)), np.sqrt(totals[-1])


@pair(1.9, 2, a=domains.series(1e-6, 1))
def with_no_stated_horizon(m, a, c):
    """It is first false at T = 46."""
    return leq(adagrad_sum(a), c * np.sqrt(a.sum()))


@pair(0, 1, x=domains.simplex())
def with_no_stated_dimension(m, x, c):
    """The uniform point breaks it from d = 667."""
    return leq(-(x @ np.log(x)), 6.502 + c * np.log(len(x) / 666))


@pair(0, 1, g=domains.sequence(0, 1))
def only_with_both_sizes_large(m, g, c):
    return leq(g.mean() * min(g.shape), 25 + c * len(g))


@pair(1.9, 2, a=domains.series(1e-6, 1))
def beside_an_identity(m, a, c):
    return {"telescope": eq(*telescope(a)), "bound": leq(adagrad_sum(a), c * np.sqrt(a.sum()))}


@pair(1.9, 2, a=domains.series(1e-6, 1))
def beside_an_identity_in_one_array(m, a, c):
    total, root = telescope(a)
    return leq([total, adagrad_sum(a)], [root, c * root])


@pair(1.9, 2, a=domains.series(1e-6, 1))
def among_false_alarms(m, a, c):
    """The same statement holds a term that is 0, and that float64 takes for more wherever it rounds."""
    total, root = telescope(a)
    return leq(np.maximum(adagrad_sum(a) - c * root, abs(total - root)), 0)


@pair(0.5, 1, losses=domains.sequence(0, 1, d=2))
def behind_a_test_for_zero(m, losses, c):
    """The regrets sum to exactly 0, so the play is uniform and the regret up to T/2. Noise breaks the test."""
    regrets = 0 * losses[0]
    for g in losses:
        total = regrets.sum()
        x = np.where(total != 0, regrets, 1) / np.where(total != 0, total, 2)
        regrets = regrets + x @ g - g
    return leq(regrets.max(), (2 * len(losses)) ** c)


@pair(1.2, 1.4143, gradients=domains.series(-1, 1), start=domains.scalar(-1, 1))
def adaptive_gradient_constant(m, gradients, start, c):
    """Gradient descent on [−1, 1] with an adaptive rate has R ≤ √2 D √Σg². Only long, uneven runs come near √2."""
    x, squares, loss = start, 0, 0
    for g in gradients:
        loss = loss + g * x
        squares = squares + g**2
        x = np.clip(x - np.sqrt(2) * g / np.sqrt(np.where(squares > 0, squares, 1)), -1, 1)
    return leq(loss + abs(gradients.sum()), c * 2 * np.sqrt(squares))
