"""Does a subject follow its kind's formula, and keep its guarantee? The judge decides, and this puts it in words."""

from omdcheck.catalog.laws.outcome import Outcome
from omdcheck.gate.checks.validity import is_distribution
from omdcheck.gate.trial import Failure, Ruling, Trial


def follows_formula(trial: Trial) -> Ruling:
    """The message is left open: the finding ends it with the right value, which is slow to work out."""
    if trial.has_own_defaults:
        return is_distribution(trial)  # Only the subject knows the values, so no formula is known.
    violation = trial.conformance.violation
    if violation is None:
        return Ruling(trial.conformance)
    row = violation.row
    return Ruling(trial.conformance, Failure(trial.about(row, violation.arm), row, row, violation))


def per_round_guarantee(trial: Trial) -> Ruling:
    """The judge places a violation in the row after its round, whose index is that round's number."""
    outcome = trial.judge.per_round
    if outcome.violation is None:
        return Ruling(outcome)
    return _broken_inequality(outcome, "In round", outcome.violation.row)


def whole_run_guarantee(trial: Trial) -> Ruling:
    outcome = trial.judge.whole_run
    if outcome.violation is None:
        return Ruling(outcome)
    if outcome.violation.row == len(trial.run.played.rows):
        return Ruling(Outcome(outcome.rows - 1))  # The last row holds no feedback, so it is no round.
    return _broken_inequality(outcome, "After round", outcome.violation.row + 1)


def _broken_inequality(outcome: Outcome, when: str, round: int) -> Ruling:
    violation = outcome.violation
    assert violation is not None
    message = (
        f"{when} {round:,}, against arm {violation.arm}, the left side is at least {violation.got:.10g} "
        f"and the right side is at most {violation.high:.10g}."
    )
    return Ruling(outcome, Failure(message, round, round - 1))
