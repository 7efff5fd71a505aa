"""Checking a recorded run. A log is one more source of a trace for the judge.

1. `settings` checks what the user says, and `reading` turns the file into a `BanditLog` for each learner.
2. `digits` finds how exact the numbers are, and `timing` when each loss arrived. With those, a log is a `LoggedRun`.
3. `checks` examines each run, with `updates` (helped by `estimate`), `oracle` and `draws`. `hints` explains a failure.
4. `summary` gives one result for all the learners.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from omdcheck.finding import Case, Finding, MalformedCase
from omdcheck.gate.audit import checks, digits, reading, summary
from omdcheck.gate.audit.reading import files
from omdcheck.gate.audit.run import run_of
from omdcheck.gate.audit.settings import AuditSettings, read_settings
from omdcheck.gate.settings import TIMEOUT
from omdcheck.gate.subjects import Worker, subject
from omdcheck.loading import UsageError, portable

__all__: list[str] = []


@dataclass(frozen=True)
class Audit:
    header: dict[str, str]
    findings: list[Finding]
    is_complete: bool


def audit(path: str, settings: AuditSettings) -> Audit:
    """Audit the log at a path, or that on standard input if the path is "-". Ctrl-C keeps the learners so far."""
    is_piped = path == files.STANDARD_INPUT or Path(path).is_fifo()
    source = files.STANDARD_INPUT if is_piped else portable(path)  # A pipe is gone by the time of a replay.
    name = "standard input" if path == files.STANDARD_INPUT else path if is_piped else source
    results: list[checks.ExaminedRun] = []
    kind: dict[str, str] = {}
    is_complete = True
    try:
        with ExitStack() as stack, _naming(name):
            oracle = None
            if settings.against:
                oracle = stack.enter_context(Worker(subject.named(settings.against), settings.shape, TIMEOUT))
                settings = replace(settings, against=oracle.subject.source)
            contents = reading.read(stack.enter_context(files.opened(path)), settings)
            precision = digits.precision(contents.logs, settings)
            examiner = checks.LogExaminer(contents, oracle)
            for log in contents.logs_with_an_update(settings):
                with _naming(log.learner and f"learner {log.learner!r}"):
                    results.append(examiner.examine(run_of(log, settings, precision)))
        if not (settings.kind or settings.against):
            kind = summary.fitting_kind(results)
    except KeyboardInterrupt:
        is_complete = False
    if not results:
        return Audit({"log": name}, [], is_complete)

    case = Case("audit", source, settings.stored())
    found = summary.merged(results, name)
    header = summary.header(results, found, contents, name) | kind
    return Audit(header, [each if each.passed else replace(each, case=case) for each in found], is_complete)


def replay(id: str, case: Case) -> Finding:
    """Audit the log as it is now, with the stored settings, and return the one check."""
    result = audit(case.source, read_settings(case.input))
    if not result.is_complete:
        raise KeyboardInterrupt
    for finding in result.findings:
        if finding.id == id:
            return finding
    raise MalformedCase(f"this audit has no check {id!r}.")


@contextmanager
def _naming(name: str | None) -> Iterator[None]:
    """Put a name before the message of any error."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{name}: {error}" if name else str(error)) from error
