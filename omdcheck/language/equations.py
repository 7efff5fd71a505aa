"""Preconditions that are equations, met exactly in ball arithmetic.

No floats satisfy most equations. So a case that nearly does is moved, along fixed directions, by the tiny step that
Newton's method finds. For one equation, a change of sign proves that the ball around that step holds a solution.
"""

import numpy as np
from flint import arb, arb_mat

from omdcheck.inputs import DomainError
from omdcheck.language.backend import Backend
from omdcheck.language.definition import Definition, Inputs
from omdcheck.language.domain import Reals
from omdcheck.language.precise import Precise
from omdcheck.mp.balls import Balls

NEARLY = 1e-9
"""Sides that are this close, beside their size or 1, were meant to be equal."""
LONGEST_STEP = 1e-6
"""As a share of each number. A case that must move further does not meet the equations."""
MOST_EQUATIONS = 16
NEWTON_STEPS = 12
"""Each doubles the digits, from the 9 of `NEARLY`, and the most that balls have is 5,000."""


def nearly_met(backend: Backend) -> bool:
    """Whether a run met equations, and its floats came close to satisfying them all."""
    pairs = [pair for lhs, rhs in backend.equations for pair in np.broadcast(lhs, rhs)]
    if not 0 < len(pairs) <= MOST_EQUATIONS or not all(isinstance(side, arb) for pair in pairs for side in pair):
        return False
    return all(abs(lhs - rhs) <= NEARLY * (1 + abs(lhs) + abs(rhs)) for lhs, rhs in pairs)


class Solver:
    """For one case, at the precision of `balls`."""

    def __init__(self, claim: Definition, case: Inputs, balls: Balls) -> None:
        self._claim = claim
        self._start = claim.as_batch(case)
        self._balls = balls
        self.cost = 0.0
        rng = np.random.default_rng(0)
        self._directions = {
            name: rng.uniform(-1, 1, (MOST_EQUATIONS, *self._start[name].shape)) * domain.room(self._start[name])
            for name, domain in claim.domains.items()
            if isinstance(domain, Reals)
        }

    def solved(self) -> Inputs:
        """The case as a batch of balls that meet the equations. Raises `DomainError` if no step does."""
        gaps = self._gaps([])
        if len(gaps) > MOST_EQUATIONS:
            raise DomainError("a precondition does not hold")
        steps = [arb(0)] * len(gaps)
        tiny = arb(2) ** -(self._balls.bits * 3 // 4)
        for _ in range(NEWTON_STEPS):
            change = self._newton_change(steps, gaps)
            steps = [(step - each).mid() for step, each in zip(steps, change)]
            if not all(abs(step) < LONGEST_STEP for step in steps):
                break
            gaps = self._gaps(steps)
            if all(abs(each) < tiny for each in change):
                return self._enclosed(steps, gaps, tiny)
        raise DomainError("a precondition does not hold")

    def _enclosed(self, steps: list[arb], gaps: list[arb], radius: arb) -> Inputs:
        if len(steps) == 1:
            below, above = (steps[0] - radius).mid(), (steps[0] + radius).mid()
            if self._gaps([below])[0] * self._gaps([above])[0] < 0:
                return self._moved([below.union(above)])
        if not all(abs(gap) < radius.sqrt() for gap in gaps):
            raise DomainError("a precondition does not hold")
        self._balls.assumed_tie = True  # The case is evidence, but can be no counterexample.
        return self._moved(steps)

    def _newton_change(self, steps: list[arb], gaps: list[arb]) -> list[arb]:
        """By least squares with a little damping, since some of the equations may follow from the others."""
        h = arb(2) ** -(self._balls.bits // 2)
        slopes = []
        for i in range(len(steps)):
            nudged = self._gaps([*steps[:i], steps[i] + h, *steps[i + 1 :]])
            if len(nudged) != len(gaps):
                raise DomainError("a precondition does not hold")
            slopes.append([((after - before) / h).mid() for after, before in zip(nudged, gaps)])
        transposed = arb_mat(slopes)
        normal = transposed * transposed.transpose()
        if not normal.trace() > 0:
            raise DomainError("a precondition does not hold")
        damped = normal + (normal.trace() * h.sqrt()).mid()
        change = damped.solve(transposed * arb_mat([[gap.mid()] for gap in gaps]), algorithm="approx")
        return [each.mid() for each in change.entries()]

    def _moved(self, steps: list[arb]) -> Inputs:
        batch = dict(self._start)
        for name, directions in self._directions.items():
            balls = np.frompyfunc(arb, 1, 1)(self._start[name])
            for step, direction in zip(steps, directions):
                balls = balls + np.frompyfunc(step.__mul__, 1, 1)(direction)
            batch[name] = balls
        return batch

    def _gaps(self, steps: list[arb]) -> list[arb]:
        backend = Precise()
        backend.assumes_equations = True
        self._claim.run(backend, self._moved(steps))
        self.cost += backend.cost
        return [gap for lhs, rhs in backend.equations for gap in backend.defined(lhs - rhs).flat]
