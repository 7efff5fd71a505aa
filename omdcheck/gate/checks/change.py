"""Does a subject give what the oracle gives?"""

from dataclasses import replace

import numpy as np

from omdcheck.catalog.laws.outcome import Outcome
from omdcheck.gate.judge.oracle import BROKE, Difference, usable_rows
from omdcheck.gate.trial import Failure, Ruling, Trial


def agrees(trial: Trial) -> Ruling:
    """A NaN or a crash counts before any change, since `--allow-change` excuses only the change."""
    agreement = trial.comparison.agreement
    outcome = Outcome(min(agreement.rows, len(trial.run.played.rows)), closest=agreement.closest)
    if failure := _breaks_alone(trial):
        return Ruling(outcome, failure)
    if trial.run.played.samples:
        return Ruling(Outcome(), _lost_sampler(trial))
    if agreement.difference:
        row = agreement.difference.row
        message = _described(trial, agreement.difference)
        return Ruling(outcome, Failure(message, row, row, difference=agreement.difference, is_change=True))
    return Ruling(outcome, ended=agreement.ended or (BROKE if trial.run.fault else None))


def _breaks_alone(trial: Trial) -> Failure | None:
    """A NaN or a crash where the oracle gives an answer. No drift between the two explains that."""
    p, oracles = trial.run.trace.p, trial.comparison.run.trace.p
    is_finite = np.isfinite(p).all(axis=1)
    if is_finite.all() and not trial.run.fault:
        return None
    row = len(p) if is_finite.all() else int(is_finite.argmin())
    if trial.shape.feedback is None:
        oracle_answers = trial.comparison.agreement.ended != BROKE
    else:
        oracle_answers = usable_rows(oracles, trial.comparison.accuracy, not trial.shape.returns_distribution) > row
    if not oracle_answers:
        return None

    if row == len(p):
        crash = trial.breakdown()
        assert crash is not None
        failure = replace(crash, message=f"{crash.message} The oracle goes on.", belongs_to=None)
    else:
        index = int(np.isfinite(p[row]).argmin())
        instead = (
            f"the oracle's is {float(oracles[row, index])!r}" if index < oracles.shape[1] else "the oracle has none"
        )
        failure = Failure(f"{trial.about(row, index)}, and {instead}.", row, row)
    if trial.shape.feedback or trial.shape.kind:
        return failure
    advice = "If this input is outside the function's domain, let the oracle raise on it."
    return replace(failure, message=f"{failure.message} {advice}")


def _lost_sampler(trial: Trial) -> Failure | None:
    """omdcheck's references all have a sampler, so theirs is not missed."""
    if trial.run.samples or trial.breakdown() or not trial.comparison.run.has_own_sampler:
        return None
    return Failure("The oracle has sample(rng), and the subject has none.", 1, 0, is_change=True)


def _described(trial: Trial, difference: Difference) -> str:
    got = trial.run.trace.p[difference.row]
    place = trial.shape.place(difference.row)
    if len(got) != len(difference.oracle):
        return f"{place}, the result has length {len(got)}, and the oracle's has length {len(difference.oracle)}."
    entry = "the result" if len(got) == 1 else trial.shape.entry(difference.arm)
    return (
        f"{place}, {entry} is {difference.got!r}, and the oracle's is {difference.expected!r}. "
        f"Rounding in {trial.comparison.accuracy.dtype} explains {difference.allowed:.1e} of that at most."
    )
