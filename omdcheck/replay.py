"""Running a stored failure again.

A case file may come from someone else, so replay imports only omdcheck's own code and code under the current
directory. The user must name anything else.
"""

import shlex
import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from omdcheck import loading
from omdcheck.finding import Case, Finding, read_case
from omdcheck.loading import UsageError

_PACKAGES = {"claim": "verify", "gate": "gate", "audit": "gate.audit"}
_NAMED_BY_USER = "against_named_by_user"
"""The key of a case's input which tells the gate and the audit that the user vouches for its oracle."""


def replay(path: Path, source: str | None = None, command: str | None = None, against: str | None = None) -> Finding:
    """The finding of a stored case today. What the user names takes the place of the case's code, log or oracle."""
    id, case = read_case(path)
    case = _with_oracle(case, against)
    if case.kind != "test" and case.kind not in _PACKAGES:
        raise UsageError(f"{path} is a case of the unknown kind {case.kind!r}.")
    if command is not None and (source is not None or case.kind != "gate"):
        raise UsageError("--command is for a case of the gate, and cannot go with --source.")
    if (named := command or source) is not None:
        case = replace(case, source=named, is_command=command is not None)
    elif not _may_load(case):
        option = f"--{'command' if case.is_command else 'source'} {shlex.quote(case.source)}"
        if against is not None:
            option += f" --against {shlex.quote(against)}"
        raise UsageError(
            f"The case names {case.source!r}, which is neither omdcheck's own nor a file under the current directory. "
            f"If you trust it, name it yourself:\n  omdcheck replay {shlex.quote(str(path))} {option}"
        )
    if case.kind == "test":
        return _test(id, case)
    return import_module(f"omdcheck.{_PACKAGES[case.kind]}.replay").replay(id, case)


def _with_oracle(case: Case, against: str | None) -> Case:
    given = {name: value for name, value in case.input.items() if name != _NAMED_BY_USER}  # A file cannot vouch.
    if against is not None:
        if case.kind not in ("gate", "audit") or not given.get("against"):
            raise UsageError("--against is for a case that was compared with other code, and this one was not.")
        given |= {"against": against, _NAMED_BY_USER: True}
    return replace(case, input=given)


def _may_load(case: Case) -> bool:
    if case.is_command:
        return False
    if case.kind == "test":
        file = case.source.partition("::")[0]
        return file.endswith(".py") and loading.is_local(file)
    return loading.is_local(case.source) if case.kind == "audit" else loading.trusted(case.source)


def _test(id: str, case: Case) -> Finding:
    from omdcheck.in_pytest import rerun_arguments

    file, separator, name = case.source.partition("::")
    node = f"{Path(file).resolve()}{separator}{name}"  # absolute, so that pytest cannot take it for an option
    arguments = rerun_arguments(node, case.input.get("seed", 0), case.input.get("settings", "quick"))
    status = subprocess.run([sys.executable, "-m", "pytest", "-q", *arguments], check=False).returncode
    if status not in (0, 1, 2):  # 2: the file fails as it is collected
        raise UsageError(f"pytest could not run {case.source}.")
    message = "It still fails." if status else "It passes."
    return Finding(id, "wrong" if status else "holds", not status, f"{case.source} passes.", message)
