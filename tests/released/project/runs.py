"""Claims about runs, as 37b7731 taught them. Each is false."""

import math

import numpy as np

from omdcheck import claim, domains, expected_regret, f64, leq


@claim(a=domains.series(1e-6, 1, T=(1, None)))
def adagrad_sum(m, a):
    """Its counterexample is a pattern."""
    return leq(np.sum(a / np.sqrt(np.cumsum(a))), 1.9 * np.sqrt(a.sum()))


@claim(a=domains.series(0, 1))
def no_length_stated(m, a):
    """37b7731 stored its counterexample as a warning."""
    return leq(a.sum(), 10)


def exp3(d, T, replicas):
    return f64.Exp3(d, f64.exp3_eta(d, T), replicas=replicas)


@expected_regret(exp3, d=20, T=300, runs=64)
def as_good_as_hedge(d, T):
    return math.sqrt(T * math.log(d))
