"""Makes one check: plays its runs up to the first failure, which is then diagnosed and shrunk."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from omdcheck.catalog.laws.outcome import Outcome
from omdcheck.finding import Finding
from omdcheck.gate import causes, findings, shrink
from omdcheck.gate.checks.table import BEHAVIOUR, INDEPENDENT, Check, every_check, why_not_made
from omdcheck.gate.diagnosis import Cause
from omdcheck.gate.session import Session
from omdcheck.gate.subjects import Script
from omdcheck.gate.subjects.revision import AbsentFromRevision
from omdcheck.gate.trial import FINITE, NONNEGATIVE, SUM, Failure, Ruling, Trial


class CheckExaminer:
    """Turns checks into findings. It knows which are `selected`, so that each fault fails only its own check."""

    def __init__(self, session: Session, selected: Sequence[Check]) -> None:
        self.session = session
        self.first_change: tuple[Script, int] | None = None
        """The first run that differed from the oracle's, before it was shrunk, and the row in which it did."""
        self._selected = {check.id: check for check in selected}
        self._diagnostician = causes.Diagnostician(session)

    def examine(self, check: Check) -> Finding:
        if reason := why_not_made(check, self.session.subject, self.session.settings):
            return findings.skipped(check, reason)
        try:
            return self._examined(check)
        except AbsentFromRevision as error:
            return findings.without_old_version(self.session, check, str(error))

    def _examined(self, check: Check) -> Finding:
        """After a failure that may be excused, the other runs are still searched for a NaN or a crash."""
        rulings: list[tuple[Trial, Ruling]] = []
        excusable: tuple[Trial, Failure] | None = None
        for trial in self._trials(check):
            if excusable and trial.is_whole:
                continue
            ruling = check.judge(trial)
            rulings.append((trial, ruling))
            failure = self._worst(check, trial, ruling.failure)
            if failure is None:
                continue
            if check.skips_crashes and failure.fault:
                if failure.fault.ends_worker:
                    break  # More of these would be slow, and would tell as little.
                continue
            if self._is_reported_elsewhere(check, failure):
                if excusable:
                    continue
                reason = f"It could not be made, because of a fault that {failure.belongs_to} reports."
                return findings.skipped(check, reason)
            if not self._may_be_excused(check, trial, failure):
                return self._failed(check, trial, failure, findings.total(rulings))
            excusable = excusable or (trial, failure)
            if failure.fault and failure.fault.ends_worker:
                break
        if excusable:
            return self._failed(check, *excusable, findings.total(rulings))
        return findings.held(self.session, check, rulings)

    def _may_be_excused(self, check: Check, trial: Trial, failure: Failure) -> bool:
        known = self.session.settings.known_as(check.id, trial.breakage(failure))
        return failure.is_change or known is not None

    def _worst(self, check: Check, trial: Trial, failure: Failure | None) -> Failure | None:
        """A known failure does not hide a NaN or a crash that comes later in its run."""
        if failure is None or check.id == BEHAVIOUR or not self._may_be_excused(check, trial, failure):
            return failure
        breakdown = trial.breakdown()
        return breakdown if breakdown and not self._may_be_excused(check, trial, breakdown) else failure

    def _trials(self, check: Check) -> Iterator[Trial]:
        """Each is played only when it is reached."""
        if check.id == INDEPENDENT:
            yield self.session.first_trial_with_twins
            return
        for scenario in check.scenarios:
            scripts = self.session.scripts(scenario)
            if check.id == BEHAVIOUR:
                scripts = list(filter(self.session.oracle_takes, scripts))
            if not check.one_run_per_d:
                yield from map(self.session.trial_of, scripts)
                continue
            for _, attempts in groupby(scripts, lambda script: script.parameters["d"]):
                yield self._best_attempt(check, list(attempts))

    def _best_attempt(self, check: Check, attempts: list[Script]) -> Trial:
        """The first that passes or breaks down, or else the last. No later success makes up for a NaN or a crash."""
        for trial in map(self.session.trial_of, attempts):
            if trial.breakdown() or check.judge(trial).failure is None:
                break
        return trial

    def _is_reported_elsewhere(self, check: Check, failure: Failure) -> bool:
        """Whether the check that a failure belongs to is selected, and fails in the same way.

        If it is not, the check that met the failure must fail. Otherwise a broken subject could pass.
        """
        owner = self._selected.get(failure.belongs_to or "")
        if owner is None or owner is check or check.covers_every_failure:
            return False
        found = self._first_failure(owner)
        if found is None:
            return False
        _, theirs = found
        return theirs.belongs_to in (None, owner.id) and _how_and_where(theirs) == _how_and_where(failure)

    def _failed(self, check: Check, trial: Trial, failure: Failure, total: Outcome) -> Finding:
        if failure.difference:
            self.first_change = trial.run.played, failure.row
        cause = self._diagnostician.cause(check, trial, failure)
        is_out_of_range = bool(cause and cause.of_range)
        sequel = self._sequel(check, trial, failure, cause)
        is_more_than_digits = is_out_of_range or sequel is not None
        explanation = findings.Explanation(
            cause=cause,
            is_fragile=(check.group == "extremes" or is_out_of_range) and not self._fails_on_ordinary_input,
            sequel=sequel,
            looser_accuracy=None if is_more_than_digits else self._diagnostician.looser_accuracy(check, failure),
            passes_in_float32=causes.passes_in_float32(check, trial, failure),
        )

        small_trial, small_failure = self._shrunk(check, trial, failure)
        if cause and is_out_of_range and small_trial is not trial:
            # Such a cause names a round, which shrinking may have moved.
            unshrunk = Cause(f"before shrinking, {cause.text}", of_range=True)
            explanation = replace(explanation, cause=causes.of_range(small_trial, small_failure) or unshrunk)
        return findings.failed(self.session, check, small_trial, small_failure, total, explanation)

    def _sequel(self, check: Check, trial: Trial, failure: Failure, cause: Cause | None) -> str | None:
        """The worst that an error goes on to do: in its own run, or else in an extreme run with the same fault."""
        if failure.belongs_to or not (check.covers_every_failure or check.id == SUM):
            return None
        if own := causes.what_follows(trial, failure):
            return own
        if check.group == "extremes":
            return None
        for extreme in (each for each in self._selected.values() if each.group == "extremes"):
            found = self._first_failure(extreme)
            if (
                found
                and (sequel := causes.what_follows(*found))
                and self._diagnostician.cause(extreme, *found) == cause
            ):
                return sequel
        return None

    def _first_failure(self, check: Check) -> tuple[Trial, Failure] | None:
        for trial in self._trials(check):
            if failure := check.judge(trial).failure:
                return trial, failure
        return None

    @cached_property
    def _fails_on_ordinary_input(self) -> bool:
        """Whichever checks are selected. If it does not, a failure at an extreme is `fragile`, and not `wrong`."""
        shape = self.session.shape
        for check in every_check(shape):
            is_telling = check.group == "conformance" if shape.kind else check.id in (FINITE, NONNEGATIVE, SUM)
            for trial in self._trials(check) if is_telling else ():
                if failure := check.judge(trial).failure:
                    cause = self._diagnostician.cause(check, trial, failure)
                    if not (cause and cause.of_range):
                        return True
        return False

    def _shrunk(self, check: Check, trial: Trial, failure: Failure) -> tuple[Trial, Failure]:
        smallest = trial, failure
        how = failure.fault.how if failure.fault else None
        if how == "hung" or not check.shrinks or trial.run.played.samples:
            return smallest

        def still_fails(script: Script) -> Script | None:
            nonlocal smallest
            again = self.session.new_trial(script)
            found = check.judge(again).failure
            if found is None or (found.fault.how if found.fault else None) != how:
                return None
            if found.is_change != failure.is_change:
                return None
            if not self._may_be_excused(check, trial, failure) and self._may_be_excused(check, again, found):
                return None
            if found.belongs_to and not failure.belongs_to and not check.covers_every_failure:
                return None  # This run fails for another check's reason.
            smallest = again, found
            return again.witness(found)

        needs_new_process = how == "died" or self.session.shares_state
        cost = shrink.COST_OF_A_PROCESS if needs_new_process else shrink.COST_OF_A_RUN
        plays = shrink.PLAYS_OF_A_COMPARISON if failure.difference else 1
        shrink.Shrinker(self.session.settings, trial.witness(failure), still_fails, cost, plays).shrink()
        return smallest


def _how_and_where(failure: Failure) -> tuple[str, str] | None:
    return (failure.fault.how, failure.fault.call) if failure.fault else None
