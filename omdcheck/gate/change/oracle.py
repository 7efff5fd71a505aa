"""The code that `--against` names: finding it, and starting it in a worker of its own."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from omdcheck import loading
from omdcheck.gate.settings import Settings
from omdcheck.gate.subjects import Run, Script, Subject, Worker, revision, subject
from omdcheck.gate.subjects.revision import Root
from omdcheck.loading import UsageError


@dataclass(frozen=True)
class Oracle:
    """The code that a subject is compared with, ready to play."""

    name: str
    """What reports call it."""
    stored: str | None
    """What a case calls it. A revision is stored as its commit, since a branch moves. None if no file defines it."""
    worker: Worker
    root: Root | None = None

    def play(self, script: Script) -> Run:
        try:
            return self.worker.play(script)
        except UsageError as error:
            raise self.unusable(str(error)) from error

    def unusable(self, cause: str) -> UsageError:
        """The files of a revision are named as in the repository, since their own folder will be gone."""
        shown = cause.replace(f"{self.root.export}/", "") if self.root else cause
        return UsageError(f"The oracle, {self.name}, cannot be used: {shown}")


@contextmanager
def opened(tested: Subject, settings: Settings) -> Iterator[Oracle]:
    """The oracle of a subject. Its process, and the files of a revision, last until the block ends."""
    against = settings.against
    assert against is not None
    with ExitStack() as stack:
        if isinstance(against, str) and against.startswith(revision.PREFIX):
            root = stack.enter_context(revision.exported(against.removeprefix(revision.PREFIX), _home(tested)))
            source = root.command(tested.source) if tested.is_command else root.source(tested.source)
            code = Subject(source, tested.is_command, root=root)
            short = root.commit[:7]
            name = f"{revision.PREFIX}{short}" if root.commit.startswith(root.label) else f"{against} ({short})"
            stored: str | None = revision.PREFIX + root.commit
        else:
            code = subject.of(against)
            name = code.source
            stored = code.source if code.replayable else None
        worker = stack.enter_context(Worker(code, settings.shape, settings.timeout))
        yield Oracle(name, stored, worker, code.root)


def _home(tested: Subject) -> Path:
    """The folder whose repository has the subject's past."""
    if tested.is_command:
        return Path.cwd()
    if not tested.replayable:
        raise UsageError(f"{tested.source} has no old version, since no file defines it at its top level.")
    where = loading.split(tested.source)[0]
    if not where.endswith(".py"):
        return Path.cwd()
    if not Path(where).is_file():
        raise UsageError(f"There is no file {where}.")
    return Path(where).resolve().parent
