"""False claims that are close to theorems about runs. Ball arithmetic refutes each, or its twin with 1 or 2 for 10⁶."""

import itertools
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np

from omdcheck import domains, leq
from omdcheck.claims import entropy, tsallis
from omdcheck.language.deciding import decide
from omdcheck.language.domain import Points
from tests.prove import theorems
from tests.prove.neighbours import MILLION, TINY, Neighbour

PROVED = [entropy.theorem_3, entropy.exp3_regret, tsallis.theorem_4, *theorems.PROVED]
HUGE = 10**9


class Changing:
    """An `m` whose runs have another cost, another potential or one more condition."""

    def __init__(self, m, cost=None, potential=None, condition=None):
        self.m, self.more_cost, self.more_potential, self.condition = m, cost, potential, condition

    def __getattr__(self, name):
        return getattr(self.m, name)

    def run(self, step, start, rounds, potential, keeps=None):
        step, potential, keeps = self.changed(step, start, potential, keeps)
        return self.m.run(step, start, rounds, potential, keeps)

    def expected_run(self, step, start, rounds, potential, draw, keeps=None):
        step, potential, keeps = self.changed(step, start, potential, keeps)
        return self.m.expected_run(step, start, rounds, potential, draw, keeps)

    def changed(self, step, start, potential, keeps):
        def new_step(state, row, t, *arm):
            after, cost = step(state, row, t, *arm)
            return after, self.more_cost(cost, row) if self.more_cost else cost

        def new_potential(state, t):
            return potential(state, t) + (self.more_potential(t) if self.more_potential else 0)

        def new_keeps(state):
            return [keeps(state) if keeps else [], self.condition(state, start) if self.condition else []]

        return new_step, new_potential, new_keeps


def with_other_runs(theorem, name, **changes):
    def function(m, **arguments):
        return theorem.function(Changing(m, **changes), **arguments)

    return replace(theorem, id=f"{theorem.id}_{name}", function=function, home=__file__)


def with_a_bound_cut(theorem, factor):
    def function(m, **arguments):
        statement = theorem.function(m, **arguments)
        return leq(statement.lhs, factor * statement.rhs)

    return replace(theorem, id=f"{theorem.id}_cut", function=function, home=__file__)


def late(theorem, T):
    return with_other_runs(theorem, "late", potential=lambda t: HUGE * np.maximum(t - T, 0))


def wide(theorem, d):
    return with_other_runs(theorem, "wide", cost=lambda cost, row: cost + HUGE * np.maximum(np.size(row) - d, 0))


def candidates(theorem):
    """Each with its family, and the claim that is refuted in its place."""
    changes = {
        "a constant cut": [
            with_a_bound_cut(theorem, Fraction(1, 4)),
            with_other_runs(theorem, "dearer", cost=lambda cost, row: cost + TINY),
            with_other_runs(theorem, "scaled", cost=lambda cost, row: cost + abs(cost)),
        ],
        "a potential that fails at one point": [
            with_other_runs(theorem, "spike", potential=lambda t: np.where(t == 2, HUGE, 0)),
            with_other_runs(theorem, "first", potential=lambda t: np.where(t == 0, -HUGE, 0)),
            with_other_runs(theorem, "dip", cost=lambda cost, row: cost + np.sum(np.where(row == 0.25, HUGE, 0))),
        ],
        "a condition that is not kept": [
            with_other_runs(theorem, "unmoved", condition=lambda state, start: state == start),
        ],
        "a condition that is false at the start": [
            with_other_runs(theorem, "moved", condition=lambda state, start: state > start),
        ],
    }
    for family, claims in changes.items():
        yield from ((family, claim, claim) for claim in claims)
    yield "only for T or d over 10⁶", late(theorem, MILLION), late(theorem, 1)
    yield "only for T or d over 10⁶", wide(theorem, MILLION), wide(theorem, 1)
    for name, domain in theorem.domains.items() if theorem in CITING else ():
        for low, high in [(-1, 1), (0, 4), (-8, 0)] if domain.axes == ("T", "d") else []:
            wider = theorem.domains | {name: domains.sequence(low, high)}
            claim = replace(theorem, id=f"{theorem.id}_{low}_{high}", domains=wider, home=__file__)
            yield "a lemma used outside its domain", claim, claim


CITING = [entropy.theorem_3, entropy.exp3_regret, tsallis.theorem_4, theorems.anytime_hedge]


def cases(claim, most=40):
    """Of two rounds and two arms, with short numbers."""

    def values(domain):
        if isinstance(domain, Points):
            return [[1.0, 0.0], [1.0, 1.0]]
        numbers = [x for x in (0.25, 0.0, 1.0, -1.0, 4.0, -8.0, 1e-9) if domain.low <= x <= domain.high]
        vectors = [[x, y] for x in numbers for y in numbers]
        return [numbers, vectors, [[row, row] for row in vectors]][len(domain.axes)]

    every = list(itertools.product(*map(values, claim.domains.values())))
    return [dict(zip(claim.domains, each)) for each in random.Random(0).sample(every, min(most, len(every)))]


def neighbours(theorem):
    for family, claim, refuted in candidates(theorem):
        if case := next((case for case in cases(refuted) if decide(refuted, case).outcome == "false"), None):
            yield Neighbour(family, theorem, claim, case)
