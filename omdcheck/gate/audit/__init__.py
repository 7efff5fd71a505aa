"""Checking a recorded run. A log is one more source of a trace for the judge.

The way through the package:

1. `model` checks what the user says the learner is, and `reading` turns the file into a `Log` for each learner.
2. `digits` finds how exact the numbers are, and `timing` when each loss arrived. `candidates` puts these together as
   the `Run`s that the log may stand for.
3. `examiner` makes the checks, with `conformance` (helped by `estimate` and `ties`), `oracle` and `draws`.
4. `causes` and `hints` explain a failure. `findings` and `summary` put the result in words.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from omdcheck.finding import Case, Finding
from omdcheck.gate.audit import candidates, model, oracle, reading, summary
from omdcheck.gate.audit.examiner import Examiner
from omdcheck.gate.audit.reading import files
from omdcheck.gate.audit.settings import Settings
from omdcheck.loading import UsageError, portable

__all__: list[str] = []


@dataclass(frozen=True)
class Audit:
    header: dict[str, str]
    findings: list[Finding]


def audit(path: str, settings: Settings) -> Audit:
    """Audit the log at a path, or that on standard input if the path is "-"."""
    stated = model.stated(settings)
    is_piped = path == files.STANDARD_INPUT or Path(path).is_fifo()
    source = files.STANDARD_INPUT if is_piped else portable(path)  # A pipe is gone by the time of a replay.
    name = "standard input" if path == files.STANDARD_INPUT else path if is_piped else source
    with oracle.running(settings.against, stated) as worker, _naming(name), files.opened(path) as file:
        contents = reading.read(file, settings, stated.d)
        examiner = Examiner(contents, settings, worker)
        results = []
        for run in candidates.runs(contents, stated, settings):
            with _naming(run.log.learner and f"learner {run.log.learner!r}"):
                results.append(examiner.examine(run))

    stored = replace(settings, against=worker.subject.source) if worker else settings
    case = Case("audit", source, stored.stored())
    found = [each if each.passed else replace(each, case=case) for each in summary.merged(results, name)]
    header = summary.header([result.run for result in results], contents, settings, name)
    return Audit(header | summary.coverage(found), found)


@contextmanager
def _naming(name: str | None) -> Iterator[None]:
    """Put a name before the message of any error."""
    try:
        yield
    except UsageError as error:
        if name is None:
            raise
        raise UsageError(f"{name}: {error}") from error
