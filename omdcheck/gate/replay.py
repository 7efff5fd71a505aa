"""Runs one stored failure of the gate again. A case may come from someone else, so all of it is checked."""

import shlex
from dataclasses import replace
from functools import partial

from omdcheck.finding import Case, Finding, MalformedCase
from omdcheck.gate import causes, findings
from omdcheck.gate.checks.table import (
    BEHAVIOUR,
    CHANGE,
    FEASIBLE,
    INDEPENDENT,
    OWN_DRAWS,
    PICKLE,
    Check,
    every_check,
    group_of,
)
from omdcheck.gate.regret import bound, change
from omdcheck.gate.session import Session
from omdcheck.gate.settings import Settings, read_settings
from omdcheck.gate.subjects import Script, Subject, subject
from omdcheck.gate.suite import every_id
from omdcheck.loading import UsageError

_STORED = ("dtype", "accuracy", "timeout", "seed", "regret_bound", "feasible_set", "against", "keep")


def replay(id: str, case: Case) -> Finding:
    """A change that was allowed, or a known failure, fails here too: a replay says whether it is still there."""
    settings = _settings(case)
    name = case.read("check", str)
    if name not in every_id(settings.shape):
        raise MalformedCase(f"{settings.shape.name} has no check {name!r}.")
    if (group_of(name) == CHANGE) != (case.oracle is not None):
        raise MalformedCase("only a comparison has `against`, and it must.")
    tested = Subject(case.source, is_command=True) if case.is_command else subject.named(case.source)
    session = Session(tested, settings)
    make_case = partial(findings.case, session, name)
    with session.running():
        if case.oracle and session.oracle.root and not (case.trusts_oracle or session.oracle.root.is_in_own_history()):
            raise UsageError(
                f"The case compares with {case.oracle!r}, which is on no local branch or tag, and on no branch of "
                f"origin. If you trust it, name it yourself: add --against {shlex.quote(case.oracle)}"
            )
        if name == change.ID:
            finding = change.replay(settings, session.play, session.oracle.play, make_case, case.input)
        elif name == bound.ID:
            finding = bound.replay(settings, session.play, make_case, case.input)
        else:
            [check] = [check for check in every_check(settings.shape) if check.id == name]
            finding = _judged(session, check, case)
    return replace(finding, id=id)


def _settings(case: Case) -> Settings:
    """Each range is the one value that the case has. A formula is checked for the rounds of the run as it is judged."""
    given = {name: case.input.get(name) for name in _STORED}
    given |= {"losses": case.input.get("range_of_losses"), "rounds": 1}
    parameters = case.read("parameters", dict)
    if "d" not in parameters:
        raise MalformedCase("`parameters` has no d.")
    return read_settings(case.read("as", str), given, parameters)


def _judged(session: Session, check: Check, case: Case) -> Finding:
    trial = session.replayed(_script(session.settings, check, case))
    if trial.has_own_defaults and check.group in ("conformance", "guarantee"):
        raise MalformedCase("a parameter is missing.")
    ruling = check.judge(trial)
    if ruling.failure:
        cause = causes.of_range(trial, ruling.failure) if check.id not in (BEHAVIOUR, FEASIBLE) else None
        explanation = findings.Explanation(cause, case.input.get("fragile") is True)
        return findings.failed(session, check, trial, ruling.failure, ruling.outcome, explanation)
    if ruling.ended:
        # The difference was in the last row, so a comparison that ends sooner says nothing of it.
        return Finding(check.id, "undecided", False, check.statement, f"The run was cut short: {ruling.ended}.")
    return findings.held(session, check, [(trial, ruling)])


def _script(settings: Settings, check: Check, case: Case) -> Script:
    script = settings.shape.restore(case.input)
    if script.own_draws != (check.id == OWN_DRAWS):
        raise MalformedCase(f"only {OWN_DRAWS} has own_draws, and it must.")
    twin = (script.twin or script.parameters) if check.id == INDEPENDENT else None
    return replace(script, seed=settings.seed, twin=twin, pickled=check.id == PICKLE)
