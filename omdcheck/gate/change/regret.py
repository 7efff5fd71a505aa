"""Calls the check `change.regret` with a session and an oracle."""

from dataclasses import replace
from functools import partial

from omdcheck.finding import Finding
from omdcheck.gate.change import cases
from omdcheck.gate.change.oracle import Oracle
from omdcheck.gate.regret import change
from omdcheck.gate.regret.change import ID, statement
from omdcheck.gate.session import Session
from omdcheck.gate.subjects.script import Parameters

__all__ = ["ID", "examine", "statement"]


def examine(session: Session, oracle: Oracle, parameters: Parameters | None = None) -> Finding:
    settings = session.settings
    if parameters:
        settings = replace(settings, ranges={name: (value, value) for name, value in parameters.items()})
    return change.examine(settings, session.play, oracle.play, partial(cases.case, session, oracle, ID))
