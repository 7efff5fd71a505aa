"""Random cases moved onto the preconditions that are equations, in float64. Ball arithmetic finishes the job."""

import numpy as np

from omdcheck.f64.arrays import Array, quietly
from omdcheck.language.domain import Reals
from omdcheck.language.equations import MOST_EQUATIONS
from omdcheck.verify.search.batch import Batch
from omdcheck.verify.search.scoring import Scorer

NEWTON_STEPS = 6
"""A linear equation takes one. A lane that these leave unsolved started too far away, and is dropped."""
NUDGE = 1e-7
"""The step of a difference quotient: near the square root of an ulp, where its two errors balance."""
MET = 1e-14
"""Sides are equal if they differ by this share of their size, or by what such a step would change."""


def meeting_equations(scorer: Scorer, batch: Batch, rng: np.random.Generator, may_move: bool = True) -> Batch | None:
    """The cases of a batch that meet the claim's equations, once Newton's method has moved them. None if none does.

    A number at an end of its range stays there.
    """
    gaps, sizes = _gaps(scorer, batch)
    is_met = (abs(gaps) <= MET * sizes).all(0)
    can_move = may_move and bool(batch.varying) and len(gaps) <= MOST_EQUATIONS
    for _ in range(NEWTON_STEPS if can_move else 0):
        if (is_met | np.isnan(gaps).any(0)).all():
            break
        directions = [_direction(batch, rng) for _ in range(len(gaps) + 1)]
        nudged = [
            _gaps(scorer, _moved(batch, [direction], np.array([NUDGE])), len(gaps))[0] for direction in directions
        ]
        with quietly():
            slopes = np.nan_to_num((np.stack(nudged, 1) - gaps[:, None]) / NUDGE, posinf=0, neginf=0)
            wanted = np.nan_to_num(np.where(is_met, 0, -gaps), posinf=0, neginf=0)
            steps = np.einsum("lke,el->kl", np.linalg.pinv(np.moveaxis(slopes, -1, 0), rcond=10 * NUDGE), wanted)
            batch = _moved(batch, directions, steps)
            gaps, sizes = _gaps(scorer, batch, len(gaps))
            is_met = (abs(gaps) <= MET * (sizes + abs(slopes).sum(1))).all(0)
    return batch.take(np.flatnonzero(is_met)) if is_met.any() else None


def _direction(batch: Batch, rng: np.random.Generator) -> dict[str, Array]:
    boxes = {name: domain for name, domain in batch.domains.items() if isinstance(domain, Reals)}
    return {name: rng.uniform(-1, 1, x.shape) * boxes[name].room(x) for name, x in batch.varying.items()}


def _moved(batch: Batch, directions: list[dict[str, Array]], steps: Array) -> Batch:
    values = {}
    for name, domain in batch.domains.items():
        if isinstance(domain, Reals) and name in batch.varying:
            change = sum(step * direction[name] for step, direction in zip(steps, directions))
            values[name] = domain.kept_inside(batch.values[name] + change)
    return batch.having(values)


def _gaps(scorer: Scorer, batch: Batch, count: int | None = None) -> tuple[Array, Array]:
    """lhs − rhs and |lhs| + |rhs|, with a row for each equation.

    A lane with no result has NaN. One whose path has fewer equations than another's has 0 for the rest.
    """
    found = []
    for ending in scorer.runs(batch):
        if ending.result is not None:
            pairs = [np.stack(np.broadcast_arrays(*pair)) for pair in ending.result.equations]
            flat = [pair.reshape(2, -1, pair.shape[-1]) for pair in pairs]
            own = [np.repeat(x, len(ending.lanes), -1) if x.shape[-1] == 1 else x[..., ending.columns] for x in flat]
            found.append((ending.lanes, np.concatenate([np.zeros((2, 0, len(ending.lanes))), *own], 1)))
    count = count or max((sides.shape[1] for _, sides in found), default=0) or 1
    lhs, rhs = table = np.full((2, count, batch.width), np.nan)
    for lanes, sides in found:
        if sides.shape[1] <= count:
            table[..., lanes] = np.pad(sides, ((0, 0), (0, count - sides.shape[1]), (0, 0)))
    with quietly():
        return lhs - rhs, abs(lhs) + abs(rhs)
