"""Strategies for the arguments of the references, and the settings that size them."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from omdcheck import f64, strategies

LARGEST_D = {"quick": 16, "thorough": 1000}


def dimensions():
    return st.deferred(lambda: strategies.dimensions(1, LARGEST_D[settings.get_current_profile_name()]))


def positive_vectors(d):
    """Points on the simplex, with its boundary; of ordinary size, where a solver works hardest; and far off."""
    on_it = strategies.simplex_points(d, boundary=True)
    return on_it | strategies.losses(d, 0.01, 3) | strategies.losses(d, 1e-100, 1e100)


def multiples(d):
    """A regularizer as it is, times a number, or with a weight for each arm. Weights are up to 1e12 apart."""
    weight = strategies.numbers(0.1, 10) | strategies.rates(1e-6, 1e6)
    weights = weight | strategies.losses(d, 0.1, 10) | strategies.losses(d, 1e-6, 1e6)
    return strategies.regularizers() | st.builds(lambda w, psi: w * psi, weights, strategies.regularizers())


def hybrids(d):
    """Sums of up to three multiples, but none of the four regularizers alone."""
    sums = st.lists(multiples(d), min_size=1, max_size=3).map(sum)
    return sums.map(lambda psi: [1 + arm for arm in range(d)] * psi if type(psi).__name__ in f64.__all__ else psi)


@st.composite
def priors(draw, d, onto=None):
    """A point of the set, which may have coordinates of 0 and of 1e-100."""
    x = draw(strategies.simplex_points(d, boundary=True))
    return (
        x if onto is None or (onto.floor, onto.cap) == (0, 1) else f64.project(f64.NegativeEntropy(), x, onto).tolist()
    )


@st.composite
def nearby(draw, d):
    """Two points from one ulp to a factor of e³ apart, which spans the switch from series to closed form."""
    y = np.array(draw(positive_vectors(d)))
    t = np.array(draw(strategies.losses(d, -3, 3))) * 10.0 ** -draw(st.integers(0, 16))
    return (y * np.exp(t)).tolist(), y.tolist()


@st.composite
def steps(draw, d, low=-10):
    """x, g and η."""
    x = draw(strategies.simplex_points(d, boundary=True))
    return x, draw(strategies.losses(d, low, 10) | strategies.importance_weighted(x)), draw(strategies.rates())
