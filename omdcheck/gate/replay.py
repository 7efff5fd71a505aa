"""Runs one stored failure of the gate again. A case may come from someone else, so all of it is checked."""

from dataclasses import replace

from omdcheck.finding import Case, Finding
from omdcheck.gate import causes, change, findings
from omdcheck.gate.cases import settings_of, subject_of
from omdcheck.gate.checks import INDEPENDENT, OWN_DRAWS, Check, every_check
from omdcheck.gate.session import Session
from omdcheck.gate.settings import Settings
from omdcheck.gate.subjects import Script
from omdcheck.gate.trial import apply
from omdcheck.loading import UsageError


def replay(id: str, case: Case) -> Finding:
    """A case that only warned fails here too: a replay says whether the fault is still there."""
    if "against" in case.input:
        return change.replay(id, case)
    settings = settings_of(case)
    check = _check(settings, case)
    session = Session(subject_of(case), settings)
    with session.running():
        trial = session.replayed(_script(settings, check, case))
    result = apply(check.rule, trial)
    if result.failure is None:
        return replace(findings.held(check, result.outcome), id=id)
    explanation = findings.Explanation(causes.of_range(trial, result.failure), case.input.get("fragile") is True)
    return replace(findings.failed(session, check, trial, result.failure, result.outcome, explanation), id=id)


def _check(settings: Settings, case: Case) -> Check:
    for check in every_check(settings.shape):
        if check.id == case.input.get("check"):
            return check
    raise UsageError(f"The input of this case is malformed: {settings.shape.name} has no such check.")


def _script(settings: Settings, check: Check, case: Case) -> Script:
    script = settings.shape.restore(case.input)
    if script.own_draws != (check.id == OWN_DRAWS):
        raise UsageError(f"The input of this case is malformed: only {OWN_DRAWS} has own_draws, and it must.")
    return replace(script, twin=(script.twin or script.parameters) if check.id == INDEPENDENT else None)
