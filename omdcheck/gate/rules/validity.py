"""Is it a distribution, from code that behaves?"""

import numpy as np
from numpy.typing import NDArray

from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.outcome import Outcome
from omdcheck.gate.trial import Failure, Result, Trial


def finite(trial: Trial) -> Result:
    return _no_entry(trial, ~np.isfinite(trial.run.trace.p))


def nonnegative(trial: Trial) -> Result:
    return _no_entry(trial, trial.run.trace.p < 0)


def sums_to_one(trial: Trial) -> Result:
    p = trial.run.trace.p
    sums = p.sum(1)
    allowed = _allowed_error_of_sums(trial)
    used = np.where(np.isfinite(p).all(1), abs(sums - 1) / allowed, 0)
    if (used <= 1).all():
        return Result(Outcome(len(p), closest=float(used.max())))
    row = int((~(used <= 1)).argmax())
    message = f"{trial.shape.place(row)}, the sum is {float(sums[row])!r}, which is not within {allowed[row]:.1g} of 1."
    return Result(Outcome(row + 1), Failure(message, row, row))


def _allowed_error_of_sums(trial: Trial) -> Array:
    """A Euclidean projection errs by an absolute amount, and its threshold moves every positive coordinate alike.

    So an accuracy that the user has loosened counts once for each of those coordinates.
    """
    p, accuracy, kind = trial.run.trace.p, trial.accuracy, trial.shape.kind
    allowed = np.full(len(p), accuracy.of_sum(p.shape[1]))
    is_loosened = accuracy.solver > ACCURACY[accuracy.dtype].solver
    if is_loosened and kind and kind.has_absolute_accuracy:
        allowed += accuracy.solver * np.maximum((p > 0).sum(1) - 1, 0)
    return allowed


def is_distribution(trial: Trial) -> Result:
    """The three rules above at once. Of several failures it gives the earliest."""
    results = [rule(trial) for rule in (sums_to_one, finite, nonnegative)]
    return min(results, key=lambda result: result.failure.row if result.failure else np.inf)


def leaves_arguments(trial: Trial) -> Result:
    row = trial.run.changed_row
    if row is None:
        return Result(Outcome(len(trial.run.trace)))
    message = f"{trial.shape.place(row)}, the subject changed an array that it was given."
    return Result(Outcome(row + 1), Failure(message, row + 1, row))


def independent(trial: Trial) -> Result:
    assert trial.rerun is not None
    rows = min(len(trial.run.trace), len(trial.rerun.trace))
    alone = trial.run.trace.p[:rows]
    with_others = trial.rerun.trace.p[:rows]
    error = trial.accuracy.of_twins(rows)
    # Other checks deal with what is no number. Here it only has to be the same.
    differs = ~np.isclose(alone, with_others, rtol=error, atol=error, equal_nan=True)
    if not differs.any():
        return Result(Outcome(rows))
    row, arm = np.argwhere(differs)[0].tolist()
    message = (
        f"{trial.about(row, arm)} for an instance that runs alone, "
        f"and {float(with_others[row, arm])!r} when others run beside it."
    )
    # The other instances need one round of losses to learn from.
    return Result(Outcome(row + 1), Failure(message, max(row, 1), row))


def _no_entry(trial: Trial, is_bad: NDArray[np.bool_]) -> Result:
    if not is_bad.any():
        return Result(Outcome(len(is_bad)))
    row, index = np.argwhere(is_bad)[0].tolist()
    return Result(Outcome(row + 1), Failure(f"{trial.about(row, index)}.", row, row))
