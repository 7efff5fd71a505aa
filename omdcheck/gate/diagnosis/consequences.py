"""How much a violation matters: what it goes on to do, and whether it is only a matter of accuracy."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.interval import Array, Interval
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.diagnosis.window import ENOUGH

_LOOSER = (1e-11, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3)
"""Accuracies that a solver may be stopped at. Beyond the last, stating one would hide a wrong formula."""
_HELD_DOWN = 2
"""An arm is held down if it should have had at least this many times the probability that it stays at."""


def what_follows(trace: Trace, row: int, accuracy: Accuracy, right: Interval | None = None) -> str | None:
    """A sentence on a trace that first goes wrong in `row`, if it later gives no distribution or loses an arm.

    The trace has whole distributions. `right` is where they should lie, as `Judge.feed` returns it. Without that, only
    an arm that stays at exactly 0 counts as lost.
    """
    p = trace.p
    is_broken = np.logical_or(~np.isfinite(p).all(axis=1), (p <= accuracy.underflow).all(axis=1))
    if is_broken[: row + 1].any():
        return None  # The violation itself says so.
    if is_broken.any():
        later = int(is_broken.argmax())
        arm = int(np.isfinite(p[later]).argmin())
        what = (
            "every probability is 0"
            if np.isfinite(p[later, arm])
            else f"the probability of arm {arm} is {p[later, arm]}"
        )
        return f"In round {later + 1:,}, {what}."
    return _dead_arm(p, row, accuracy, right)


def _dead_arm(p: Array, row: int, accuracy: Accuracy, right: Interval | None) -> str | None:
    """An arm that sinks to its least probability and stays there. With uniform mixing, that is above 0."""
    least = p.min(axis=0)
    is_at_least = p <= least * (1 + accuracy.solver) + accuracy.underflow
    stays_there = np.logical_and.accumulate(is_at_least[::-1], axis=0)[::-1]
    has_sunk = ~stays_there[0] & (stays_there[row:].sum(axis=0) >= ENOUGH)
    if right is None:
        deserved = np.zeros_like(least)
        is_dead = has_sunk & (least == 0)
    else:
        deserved = right.low.max(axis=0, initial=0, where=stays_there)
        is_dead = has_sunk & (deserved > _HELD_DOWN * least + accuracy.solver)
    if not is_dead.any():
        return None
    arm = int(np.where(is_dead, deserved, -1).argmax())
    since = int(stays_there[:, arm].argmax())
    text = f"From round {since + 1:,} on, arm {arm} is dead: its probability stays at {least[arm]:.3g}"
    if right is not None:
        text += f", and should come back to {deserved[arm]:.3g}"
    return f"{text}."


def looser_accuracy(accuracy: Accuracy, passes: Callable[[Accuracy], bool]) -> float | None:
    """The finest power of ten, looser than `accuracy`, at which a failing run `passes`."""
    looser = [solver for solver in _LOOSER if solver > accuracy.solver]
    if not looser or not passes(replace(accuracy, solver=looser[-1])):
        return None  # Most faults are far too large, and this spares them the search.
    return next(solver for solver in looser if passes(replace(accuracy, solver=solver)))
