"""What any learner should do, whatever its formula."""

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.outcome import Outcome
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.trial import Failure, Ruling, Trial

NOT_UNIFORM = "The subject does not start from a uniform point, so no two arms are known to start alike."


def symmetric(trial: Trial) -> Ruling:
    """Two arms are treated alike while they have had the same losses, or, for a bandit, while neither was drawn."""
    trace = trial.run.trace
    d = trace.p.shape[1]
    if not np.allclose(trace.p[0], trace.p[0].mean(), rtol=trial.accuracy.of_twins(1), atol=0):
        return Ruling(Outcome(unjudged=NOT_UNIFORM))
    how = "Both have had the same losses" if trace.arms is None else "Neither has been drawn"
    histories = _histories(trace)
    compared = 0
    for row in range(1, len(trace)):
        p = trace.p[row]
        _, firsts, groups = np.unique(histories[:row], axis=1, return_index=True, return_inverse=True)
        if len(firsts) == d:
            break
        compared += 1
        peers = firsts[groups.ravel()]  # For each arm, the first arm with its history.
        # Two arms that are alike are like two runs on one input: each may err by the accuracy in every round.
        error = trial.accuracy.of_twins(row)
        differing = np.flatnonzero(abs(p - p[peers]) > error * (1 + abs(p)))
        if len(differing):
            arm = int(differing[0])
            message = (
                f"{trial.about(row, int(peers[arm]))}, and {trial.shape.entry(arm)} is {float(p[arm])!r}. {how}. "
                "If the learner treats arms by index on purpose, as in ties, rates or bounds, set symmetric=false."
            )
            return Ruling(Outcome(compared), Failure(trial.shape.worded(message), row, row))
    return Ruling(Outcome(compared))


def _histories(trace: Trace) -> Array:
    """What happened to each arm, with a row for each round. Arms with equal columns were treated alike."""
    if trace.arms is None:
        return trace.losses
    return (trace.arms[:, None] == np.arange(trace.p.shape[1])).astype(float)


def learns(trial: Trial) -> Ruling:
    """The best arm is on average likelier in the second half of the run than at first, by more than rounding."""
    if trial.breakdown():
        return Ruling(Outcome())
    trace = trial.run.trace
    rounds, d = len(trace) - 1, trace.p.shape[1]
    best = _best_arm(trace[:rounds])
    # A point may be at its limit in the best coordinate from the start. It then learns by lowering the others.
    are_distributions = trial.shape.returns_distribution
    standing = trace.p[:, best] - (0 if are_distributions else trace.p.mean(1))
    start = float(standing[0])
    rise = float((standing[rounds // 2 + 1 :] - start).mean()) if rounds else 0.0
    if rise > trial.accuracy.rounding(d * float(abs(trace.p[0, best]))):
        return Ruling(Outcome(rounds))
    what = "probability" if are_distributions else "lead over the mean of the coordinates"
    part, loss = ("arm", "loss") if are_distributions else ("coordinate", "gradient")
    message = (
        f"With d = {d}, {part} {best} had the least {loss} in each of {rounds:,} rounds, and every other the greatest. "
        f"Its {what} began at {start:.6g}, and averaged {start + rise:.6g} in the second half. "
        "No parameters that were tried raised it."
    )
    return Ruling(Outcome(rounds), Failure(message, rounds, rounds))


def _best_arm(trace: Trace) -> int:
    """A stored case holds only the losses that were seen. If those tell nothing, the best arm was the last."""
    if not len(trace) or np.ptp(trace.losses) == 0:
        return trace.p.shape[1] - 1
    if trace.arms is None:
        return int(trace.losses.sum(0).argmin())
    return int(trace.arms[trace.losses.argmin()])
