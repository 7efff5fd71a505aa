"""Running a stored failure again.

This module reads the file, and decides what it may run. Then the job that wrote the case judges it, with a function
`replay(id, case) -> Finding`.
"""

import pkgutil
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from omdcheck.finding import Case, Finding, read_case
from omdcheck.loading import UsageError

_REPLAYS = {
    "claim": "omdcheck.verify.replay:replay",
    "gate": "omdcheck.gate.replay:replay",
    "audit": "omdcheck.gate.audit:replay",
    "test": "omdcheck.replay:_test",
}
"""The function for each kind of case. It is given by name, so that a replay imports one job only."""


def replay(path: Path, source: str | None = None, command: str | None = None, against: str | None = None) -> Finding:
    """The finding of a stored case today. What the user names takes the place of the case's code, log or oracle."""
    id, case = read_case(path)
    if case.kind not in _REPLAYS:
        raise UsageError(f"{path} is a case of the unknown kind {case.kind!r}.")
    if command is not None and (source is not None or case.kind != "gate"):
        raise UsageError("--command is for a case of the gate, and cannot go with --source.")
    if against is not None and case.oracle is None:
        raise UsageError("--against is for a case that was compared with other code, and this one was not.")

    if (subject := command or source) is not None:
        case = replace(case, source=subject, is_command=command is not None)
    if against is not None:
        case = replace(case, input=case.input | {"against": against}, trusts_oracle=True)
    options = {"--source": source, "--command": command, "--against": against}
    _require_trust(path, case, {option: name for option, name in options.items() if name is not None})
    return pkgutil.resolve_name(_REPLAYS[case.kind])(id, case)


def _require_trust(path: Path, case: Case, named: dict[str, str]) -> None:
    unnamed = {option: name for option, name in case.untrusted().items() if option not in named}
    if unnamed:
        words = [word for pair in (named | unnamed).items() for word in pair]
        raise UsageError(
            f"The case names {next(iter(unnamed.values()))!r}, which is neither omdcheck's own nor a file under the "
            "current directory. If you trust it, name it yourself:\n"
            f"  omdcheck replay {shlex.join([str(path), *words])}"
        )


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
