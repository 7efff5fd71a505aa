"""Claims in everyday Python and NumPy. Each `true_*` holds, and each `false_*` is refuted."""

import math

import numpy as np

from omdcheck import claim, domains, eq, leq

POINT, LOSS, UNIT = domains.simplex(), domains.vector(0, 1), domains.scalar(0, 1)
HUGE_T = domains.integer(1, 10**9)
A_THIRD, ROOT_2 = 1 / 3, math.sqrt(2)


def importance_weighted(m, x, g, arm):
    return m.vector([g[i] / x[i] if i == arm else 0 for i in range(len(x))])


@claim(x=POINT, g=LOSS, coin=UNIT)
def true_a_drawn_arm_equals_its_index(m, x, g, coin):
    arm = m.draw(x, coin)
    return eq(x @ importance_weighted(m, x, g, arm), g[arm])


@claim(x=POINT, g=LOSS, coin=UNIT)
def false_an_estimate_is_bounded(m, x, g, coin):
    return leq(importance_weighted(m, x, g, m.draw(x, coin)), 1)


@claim(x=domains.simplex(boundary=True), coin=UNIT)
def true_no_impossible_arm_is_drawn(m, x, coin):
    return eq(x[m.draw(x, coin)] > 0, True)


@claim(x=POINT, losses=domains.sequence(0, 1, T=(1, 6)))
def true_a_sequence_times_a_vector(m, x, losses):
    by_round = [x @ g for g in losses]
    return [eq(losses @ x, by_round), eq(m.dot(losses, x), by_round), eq(m.sum(losses), losses.sum(axis=0))]


@claim(g=domains.vector(-3, 1, d=2))
def true_preconditions_in_a_list_or_a_generator(m, g):
    m.assume([g[0] >= -1])
    m.assume(each >= -1 for each in g[1:])
    return leq(np.exp(-g), 1 - g + g**2)


@claim(a=domains.scalar(-1, 1), b=domains.scalar(-1, 1))
def true_conditions_compare_as_booleans(m, a, b):
    m.assume((a > 0) != (b > 0))
    return leq(a * b, 0)


@claim(x=POINT, g=LOSS, arm=domains.arm())
def true_masks_and_negative_indices(m, x, g, arm):
    masked = m.where(np.arange(len(x)) == arm, g / x, 0)
    return [eq(x @ masked, g[arm]), eq(x @ m.basis(-1, len(x)), x[-1]), leq(x[g > 0.5].sum(), 2 * (x @ g))]


@claim(x=POINT, g=LOSS)
def true_assignment_to_an_array_of_numpys(m, x, g):
    estimate = np.zeros(len(x))
    worst = np.argmax(g)
    estimate[worst] += g[worst] / x[worst]
    return eq(float(x @ estimate), g.max())


@claim(g=LOSS)
def true_augmented_assignment_changes_an_array_and_replaces_a_number(m, g):
    total, first = g, g[0]
    before = first
    total += 1
    first += 1
    return [eq(total, g), eq(g[0], before + 1), eq(first, before + 1)]


@claim(g=LOSS)
def false_a_statement_keeps_its_sides(m, g):
    h = g + 2
    statement = leq(h, 1)
    h[:] = 0
    return statement


@claim(T=HUGE_T)
def true_integers_cancel_exactly(m, T):
    return [leq(m.log(1 + 1 / T), 1 / T), eq(1 / T - 1 / (T + 1), 1 / (T * (T + 1))), leq(math.log(1 + 1 / T), 1 / T)]


@claim(T=HUGE_T)
def true_roots_cancel_exactly(m, T):
    return [leq(math.sqrt(T + 1) - math.sqrt(T), 0.5 / T**0.5), leq(0.5 / np.sqrt(T + 1), (T + 1) ** 0.5 - T**0.5)]


@claim(T=domains.integer(1, 100))
def true_geometric_sums(m, T):
    powers = 0.1 ** np.arange(1, T + 1)
    return [eq(sum(0.5**t for t in range(1, T + 1)), 1 - 0.5**T), eq(powers.sum(), (1 - 0.1**T) / 9)]


@claim(t=UNIT)
def false_by_what_python_would_round_away(m, t):
    return leq(t * (1 + 1e-25), t)


@claim(x=POINT, g=LOSS)
def true_constants_from_math(m, x, g):
    return [leq(-x @ np.log(x), math.log(len(x))), leq(np.exp(g), 1 + g + (math.e - 2) * g**2)]


@claim(t=UNIT)
def true_with_the_constants_of_its_module(m, t):
    return [eq((ROOT_2 * t) ** 2, 2 * t**2), eq(3 * A_THIRD * t, t), eq(np.sin(math.pi) * t, 0)]


@claim(t=UNIT)
def false_by_a_millionth_of_e(m, t):
    return leq(np.exp(t), 1 + t + (math.e - 2.000001) * t**2)


@claim(zs=domains.matrix(-1, 1, d=(2, 4)), ridge=domains.scalar(1e-3, 10))
def true_elliptical_potential(m, zs, ridge):
    d = zs.shape[1]
    V = ridge * np.eye(d)
    total = 0
    for z in zs:
        total += min(1, z @ np.linalg.solve(V, z))
        V += np.outer(z, z)
    return [eq(V, ridge * np.eye(d) + zs.T @ zs), leq(total, 2 * (np.linalg.slogdet(V)[1] - d * np.log(ridge)))]


@claim(x=POINT, g=LOSS)
def false_the_likeliest_arm_is_unique(m, x, g):
    return leq(np.sum(x == x.max()), 1)


@claim(x=POINT, g=LOSS)
def true_rearrangement(m, x, g):
    return leq(x @ g, np.sort(x) @ np.sort(g))


@claim(x=domains.simplex(d=2), y=domains.simplex(), c=domains.scalar(0.5, 2))
def true_a_weight_from_the_arguments(m, x, y, c):
    psi = m.NegativeEntropy()
    return eq(m.bregman(c * psi, x, y), c * m.bregman(psi, x, y))


@claim(g=LOSS, p=domains.choice(1, 2.5, math.inf))
def true_every_norm_is_at_most_the_sum(m, g, p):
    return leq(np.linalg.norm(g, p), g.sum())


class Averaging:
    def __init__(self, d, beta):
        self.mean, self.rate = np.zeros(d), 1 - beta

    def __call__(self, g):
        self.mean += self.rate * (g - self.mean)
        return self.mean


@claim(g=LOSS)
def true_a_class_of_ones_own(m, g):
    return [eq(Averaging(len(g), 0.99999)(g), g / 100_000), leq(sum(map(math.exp, g)), math.e * len(g))]


@claim(g=LOSS, T=domains.integer(1, 9))
def true_tests_of_type(m, g, T):
    seen = [isinstance(g, np.ndarray), isinstance(g[0], float), type(T) is int, not hasattr(g[0], "__len__")]
    return eq(all(seen), True)


@claim(g=domains.vector(0, 1, d=3))
def false_after_numpy_writes_in_place(m, g):
    off_diagonal = np.ones((3, 3))
    np.fill_diagonal(off_diagonal, 0)
    return leq(g.sum(), off_diagonal @ g)


@claim(g=domains.vector(0, 1, d=3))
def true_arms_are_eliminated(m, g):
    active = np.ones(3, bool)
    active &= g >= g.mean()
    return leq(g.mean(), g[active].min())


CANCELLING = np.array([0.1, 0.2, -0.3])


@claim(t=UNIT)
def true_where_a_library_leaves_noise(m, t):
    least = np.linalg.eigvalsh(np.ones((3, 3)))[0]
    return [leq(0, least * t), eq(CANCELLING.sum() * t, 0), eq(math.ceil(1 + math.exp(-40)), 2)]
