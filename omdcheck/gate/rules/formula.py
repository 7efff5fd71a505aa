"""Does a subject follow its kind's formula, and keep its guarantee? The judge decides, and this puts it in words."""

from omdcheck.catalog.laws.outcome import Outcome
from omdcheck.gate.trial import Failure, Result, Trial


def follows_formula(trial: Trial) -> Result:
    """The message is left open: the finding ends it with the right value, which is slow to work out."""
    violation = trial.conformance.violation
    if violation is None:
        return Result(trial.conformance)
    row = violation.row
    return Result(trial.conformance, Failure(trial.about(row, violation.arm), row, row, violation))


def per_round_guarantee(trial: Trial) -> Result:
    """The judge places a violation in the row after its round, whose index is that round's number."""
    outcome = trial.judge.per_round
    if outcome.violation is None:
        return Result(outcome)
    return _broken_inequality(outcome, "In round", outcome.violation.row)


def whole_run_guarantee(trial: Trial) -> Result:
    outcome = trial.judge.whole_run
    if outcome.violation is None:
        return Result(outcome)
    if outcome.violation.row == len(trial.run.played.rows):
        return Result(Outcome(outcome.rows - 1))  # The last row holds no feedback, so it is no round.
    return _broken_inequality(outcome, "After round", outcome.violation.row + 1)


def _broken_inequality(outcome: Outcome, when: str, round: int) -> Result:
    violation = outcome.violation
    assert violation is not None
    message = (
        f"{when} {round:,}, against arm {violation.arm}, the left side is at least {violation.got:.10g} "
        f"and the right side is at most {violation.high:.10g}."
    )
    return Result(outcome, Failure(message, round, round - 1))
