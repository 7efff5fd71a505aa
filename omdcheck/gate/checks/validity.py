"""Is it a distribution, from code that behaves?"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.outcome import Outcome
from omdcheck.gate.subjects.script import ROUNDS_BETWEEN_PICKLES
from omdcheck.gate.trial import Failure, Ruling, Trial


def finite(trial: Trial) -> Ruling:
    return _no_entry(trial, ~np.isfinite(trial.run.trace.p))


def nonnegative(trial: Trial) -> Ruling:
    return _no_entry(trial, trial.run.trace.p < 0)


def sums_to_one(trial: Trial) -> Ruling:
    p = trial.run.trace.p
    sums = p.sum(1)
    allowed = _allowed_error_of_sums(trial)
    used = np.where(np.isfinite(p).all(1), abs(sums - 1) / allowed, 0)
    if (used <= 1).all():
        return Ruling(Outcome(len(p), closest=float(used.max())))
    row = int((~(used <= 1)).argmax())
    message = f"{trial.shape.place(row)}, the sum is {float(sums[row])!r}, which is not within {allowed[row]:.1g} of 1."
    return Ruling(Outcome(row + 1), Failure(message, row, row))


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


def is_distribution(trial: Trial) -> Ruling:
    """The three rules above at once. Of several failures it gives the earliest."""
    results = [rule(trial) for rule in (sums_to_one, finite, nonnegative)]
    return min(results, key=lambda result: result.failure.row if result.failure else np.inf)


def leaves_arguments(trial: Trial) -> Ruling:
    row = trial.run.changed_row
    if row is None:
        return Ruling(Outcome(len(trial.run.trace)))
    message = f"{trial.shape.place(row)}, the subject changed an array that it was given."
    return Ruling(Outcome(row + 1), Failure(message, row + 1, row))


def is_feasible(trial: Trial) -> Ruling:
    """Each point lies in the stated set, but for the accuracy of the projection that put it there."""
    if trial.has_own_defaults:
        return Ruling(Outcome())  # The set may depend on values that only the subject knows.
    p = trial.run.trace.p
    feasible = trial.settings.feasible(trial.run.played.parameters)
    failures = []
    for what, values, low, high in feasible.limits(p):
        is_under = values < low - trial.accuracy.of_limit(low, p.shape[1])
        is_over = values > high + trial.accuracy.of_limit(high, p.shape[1])
        if (is_under | is_over).any():
            row = int((is_under | is_over).argmax())
            limit = f"under {low!r}" if is_under[row] else f"over {high!r}"
            message = (
                f"{trial.shape.place(row)}, the point is outside {trial.settings.feasible_set}: "
                f"{what} is {float(values[row])!r}, which is {limit}."
            )
            failures.append(Failure(message, row, row))
    if feasible.is_simplex and not trial.shape.returns_distribution and (failure := sums_to_one(trial).failure):
        failures.append(failure)
    first = min(failures, key=lambda failure: failure.row, default=None)
    return Ruling(Outcome(first.row + 1 if first else len(p)), first)


def independent(trial: Trial) -> Ruling:
    return _same_in_rerun(trial, "for an instance that runs alone", "when others run beside it")


def survives_pickling(trial: Trial) -> Ruling:
    assert trial.rerun is not None
    if error := trial.rerun.why_not_pickled:
        return Ruling(Outcome(unjudged=f"The subject cannot be pickled ({error})."))
    ruling = _same_in_rerun(trial, "for the learner itself", "for a pickled copy that took over from it")
    if ruling.failure is None:
        return ruling if len(trial.run.played.rows) > ROUNDS_BETWEEN_PICKLES else Ruling(Outcome())
    if ruling.failure.row < ROUNDS_BETWEEN_PICKLES:
        return Ruling(Outcome(unjudged="Two runs on the same input differ before any copy is made."))
    return replace(ruling, failure=replace(ruling.failure, rounds=ruling.failure.row + 1))


def _same_in_rerun(trial: Trial, at_first: str, in_rerun: str) -> Ruling:
    assert trial.rerun is not None
    rows = min(len(trial.run.trace), len(trial.rerun.trace))
    first = trial.run.trace.p[:rows]
    again = trial.rerun.trace.p[:rows]
    error = trial.accuracy.of_twins(rows)
    # Other checks deal with what is no number. Here it only has to be the same.
    differs = ~np.isclose(first, again, rtol=error, atol=error, equal_nan=True)
    if not differs.any():
        return Ruling(Outcome(rows))
    row, arm = np.argwhere(differs)[0].tolist()
    message = f"{trial.about(row, arm)} {at_first}, and {float(again[row, arm])!r} {in_rerun}."
    # Other instances need one round of losses to learn from.
    return Ruling(Outcome(row + 1), Failure(message, max(row, 1), row))


def _no_entry(trial: Trial, is_bad: NDArray[np.bool_]) -> Ruling:
    if not is_bad.any():
        return Ruling(Outcome(len(is_bad)))
    row, index = np.argwhere(is_bad)[0].tolist()
    return Ruling(Outcome(row + 1), Failure(f"{trial.about(row, index)}.", row, row))
