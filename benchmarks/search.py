"""Cases of Lemma 1 a second at d = 10, over every regularizer. Both sides evaluate the same claim in float64."""

import time

import numpy as np
from hypothesis import HealthCheck, Phase, given, reject, settings
from hypothesis import strategies as st

from benchmarks.timing import number, spread
from omdcheck import DomainError, claim, domains, leq, strategies
from omdcheck.claims.general import generalized_pythagoras
from omdcheck.claims.terms import POINT, POSITIVE
from omdcheck.language.floats import Floats
from omdcheck.verify.search.sweep import LARGEST_BATCH, Sweep

SIZES, BATCHES, EXAMPLES, TURNS = {"d": 10}, 80, 200, 5
CASES = {
    "psi": st.sampled_from([["NegativeEntropy"], ["Euclidean"], ["LogBarrier"]])
    | strategies.tsallis_orders().map(lambda q: ["Tsallis", q]),
    "onto": strategies.feasible_sets(10).map(lambda onto: [float(onto.floor), float(onto.cap)]),
    "y": strategies.losses(10, 1e-100, 10),
    "u": strategies.simplex_points(10),
}


@claim(psi=domains.regularizer(), y=POSITIVE, u=POINT)
def on_the_simplex(m, psi, y, u):
    x = m.project(psi, y)
    return leq(m.bregman(psi, u, x) + m.bregman(psi, x, y), m.bregman(psi, u, y))


def by_sweep(lemma, seed):
    sweep = Sweep(lemma, np.random.default_rng(seed))
    sweep.prepare(SIZES)
    for _ in range(BATCHES):
        sweep.rank(sweep.sample(SIZES, LARGEST_BATCH // SIZES["d"]))
    return sweep.scorer.inside


def by_hypothesis(lemma, seed):
    results = []

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.fixed_dictionaries({name: CASES[name] for name in lemma.domains}))
    def run(case):
        try:
            results.append(lemma.run(Floats(), lemma.as_batch(case)))
        except DomainError:  # The sweep, too, counts only the cases that meet the preconditions.
            reject()

    run()
    return len(results)


def rate(search, lemma, seed):
    start = time.process_time()
    return search(lemma, seed) / (time.process_time() - start)


def table():
    yield "Feasible set", "The sweep's cases a second", "Hypothesis's", "Ratio"
    for name, lemma in ("The whole simplex", on_the_simplex), ("Any floor and cap", generalized_pythagoras):
        rates = [[rate(search, lemma, seed) for search in (by_sweep, by_hypothesis)] for seed in range(TURNS)]
        ours, theirs = np.array(rates).T
        yield name, number(np.median(ours)), number(np.median(theirs)), spread(ours / theirs)
