"""Runs a stored comparison again. It may come from someone else, so its oracle is trusted as a subject is."""

import shlex
from dataclasses import replace

from omdcheck import loading
from omdcheck.finding import Case, Finding
from omdcheck.gate.cases import settings_of, subject_of
from omdcheck.gate.change import behaviour, regret
from omdcheck.gate.change.oracle import Oracle, opened
from omdcheck.gate.session import Session
from omdcheck.gate.settings import MARGIN, MOST_ROUNDS, Settings
from omdcheck.gate.subjects import revision
from omdcheck.gate.subjects.parameters import checked_parameters, read_delay, read_integer, read_losses, read_number
from omdcheck.loading import UsageError


def replayed(id: str, case: Case) -> Finding:
    """A change that was allowed fails here too: a replay says whether the difference is still there."""
    given = case.input
    settings = _settings(case)
    session = Session(subject_of(case), settings)
    against = str(settings.against)
    is_vouched_for = given.get("against_named_by_user") is True
    if not (is_vouched_for or against.startswith(revision.PREFIX) or loading.trusted(against)):
        raise _untrusted(against, "is neither omdcheck's own nor a file under the current directory")

    with session.running(), opened(session.subject, settings) as oracle:
        if oracle.root and not (is_vouched_for or oracle.root.is_in_own_history()):
            raise _untrusted(against, "is on no local branch or tag, and on no branch of origin")
        return replace(_examined(session, oracle, case), id=id)


def _examined(session: Session, oracle: Oracle, case: Case) -> Finding:
    shape, given = session.shape, case.input
    if given.get("check") == behaviour.ID:
        script = replace(shape.restore(given), seed=session.settings.seed, twin=None, samples=0)
        if not script.own_draws:
            return behaviour.replayed(session, oracle, script)
    if given.get("check") == regret.ID and shape.feedback is not None:
        return regret.examine(session, oracle, checked_parameters(shape, given["parameters"]))
    raise UsageError("The input of this case is malformed: it is not one of a comparison.")


def _settings(case: Case) -> Settings:
    given = case.input
    stated = settings_of(case)
    if not isinstance(given["against"], str):
        raise UsageError("The input of this case is malformed: `against` must be text.")
    return replace(
        stated,
        against=given["against"],
        losses=read_losses(stated.shape, given.get("range_of_losses")),
        delay=read_delay(given.get("delay")),
        rounds=read_integer("rounds", given.get("rounds", 1), 1, MOST_ROUNDS),
        seed=read_integer("seed", given.get("seed", 0), 0),
        margin=read_number("margin", given.get("margin", MARGIN), 0, 1),
    )


def _untrusted(against: str, why: str) -> UsageError:
    return UsageError(
        f"The case compares with {against!r}, which {why}. "
        f"If you trust it, name it yourself: add --against {shlex.quote(against)}"
    )
