"""The code that `--against` names: finding it, starting it in a worker of its own, and playing it beside a subject."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from omdcheck import loading
from omdcheck.catalog.laws.allowances import ACCURACY, Accuracy
from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.judge.oracle import DRIFTED, Agreement, Copy, compare
from omdcheck.gate.judge.oracle_function import compare_call
from omdcheck.gate.settings import Settings
from omdcheck.gate.subjects import Run, Script, Shape, Subject, Worker, revision, subject
from omdcheck.gate.subjects.revision import AbsentFromRevision, Root
from omdcheck.gate.subjects.script import Play, WrongCall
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
        """Old code that takes other arguments is no mistake in usage: the subject as it is called today is new."""
        try:
            return self.worker.play(script)
        except AbsentFromRevision:
            raise
        except UsageError as error:
            if self.root and isinstance(error, WrongCall):
                message = f"At {self.name}, the subject was called differently. {error.args[0]}"
                raise AbsentFromRevision(message) from error
            raise self.unusable(str(error)) from error

    def unusable(self, cause: str) -> UsageError:
        """The files of a revision are named as in the repository, since their own folder will be gone."""
        shown = cause.replace(f"{self.root.export}/", "") if self.root else cause
        return UsageError(f"The oracle, {self.name}, cannot be used. {shown}")


@contextmanager
def opened(
    tested: Subject, against: str | Callable[..., Any], shape: Shape, timeout: float, keep: Sequence[str] = ()
) -> Iterator[Oracle]:
    """The oracle of a subject. Its process, and the files of a revision, last until the block ends."""
    with ExitStack() as stack:
        if isinstance(against, str) and against.startswith(revision.PREFIX):
            root = stack.enter_context(revision.exported(against.removeprefix(revision.PREFIX), _home(tested), keep))
            source = root.command(tested.source) if tested.is_command else root.source(tested.source)
            code = Subject(source, tested.is_command, root=root)
            short = root.commit[:7]
            name = f"{revision.PREFIX}{short}" if root.commit.startswith(root.label) else f"{against} ({short})"
            if keep:
                name += f" with today's {', '.join(keep)}"
            stored: str | None = revision.PREFIX + root.commit
        else:
            code = subject.of(against)
            name = code.source
            stored = code.source if code.replayable else None
        yield Oracle(name, stored, stack.enter_context(Worker(code, shape, timeout)), code.root)


def _home(tested: Subject) -> Path:
    """The folder whose repository has the subject's past."""
    if tested.is_command:
        return Path.cwd()
    if not tested.replayable:
        raise UsageError(f"{tested.source} has no old version, since no file defines it at its top level.")
    where = loading.split(tested.source)[0]
    return Path(where).absolute().parent if where.endswith(".py") else Path.cwd()


@dataclass(frozen=True)
class OracleComparison:
    """What the oracle made of one run of the subject."""

    run: Run
    """The oracle's own, on the subject's arms and losses."""
    agreement: Agreement
    accuracy: Accuracy
    """That of the coarser of the two float types."""


def compare_run(play: Play, settings: Settings, run: Run, accuracy: Accuracy) -> OracleComparison:
    """Hold a run of the subject against the oracle that `play` runs."""
    plain = play(run.played)
    if plain.is_float32 and accuracy.dtype != "float32":
        accuracy = replace(ACCURACY["float32"], solver=settings.accuracy or ACCURACY["float32"].solver)
    if settings.shape.feedback is None:
        return OracleComparison(plain, _compare_call(play, run, plain, accuracy), accuracy)

    of_points = not settings.shape.returns_distribution
    agreement, _ = compare_with(
        play, run.played, run.trace, accuracy, settings.losses, plain=plain, of_points=of_points
    )
    if agreement.ended == DRIFTED and plain.takes_probability:
        # Given the subject's probabilities, the oracle has the same estimates, and does not drift.
        guided, _ = compare_with(play, run.played, run.trace, accuracy, settings.losses, give_propensities=True)
        agreement = guided if guided.rows >= agreement.rows else agreement
    return OracleComparison(plain, agreement, accuracy)


def compare_with(
    play: Play,
    script: Script,
    trace: Trace,
    accuracy: Accuracy,
    losses: tuple[float, float],
    give_propensities: bool = False,
    plain: Run | None = None,
    of_points: bool = False,
) -> tuple[Agreement, Run]:
    """Hold a learner's trace against the oracle, which is given the script that led to it.

    Also returns the oracle's run on the losses as they were. That is `plain`, if the caller has played it already.
    """

    def play_copy(copy: Copy) -> Trace:
        nonlocal plain
        if copy.number == 0 and plain:
            return _while_in_step(plain.trace, trace)
        rounds = len(copy.losses) - 1  # The last row's feedback would show only in the row after it.
        nudged = replace(
            _varied(script[:rounds], copy.number, copy.parameter_factor),
            rows=copy.losses[:rounds],
            propensities=None if copy.propensities is None else copy.propensities[:rounds],
        )
        run = play(nudged)
        plain = plain or run
        return _while_in_step(run.trace, trace)

    agreement = compare(trace, play_copy, accuracy, losses, give_propensities=give_propensities, of_points=of_points)
    assert plain is not None
    return agreement, plain


def _compare_call(play: Play, run: Run, plain: Run, accuracy: Accuracy) -> Agreement:
    def result(of: Run) -> Array | None:
        return of.trace.p[0] if len(of.trace) else None

    def call(number: int, arguments: Array, parameter_factor: float) -> Array | None:
        return result(play(replace(_varied(run.played, number, parameter_factor), rows=arguments)))

    return compare_call(result(run), result(plain), run.played.rows, call, accuracy)


def _varied(script: Script, number: int, factor: float) -> Script:
    """The script of a copy. With another seed, an oracle that uses random numbers shows how much they matter."""
    parameters = {
        name: value * factor if isinstance(value, float) and not value.is_integer() else value
        for name, value in script.parameters.items()
    }
    return replace(script, parameters=parameters, seed=script.seed + number)


def _while_in_step(oracle: Trace, subject: Trace) -> Trace:
    """The oracle's trace up to the round, if any, in which the subject's arm was too rare to be fed to it."""
    if oracle.arms is None or subject.arms is None:
        return oracle
    rows = min(len(oracle), len(subject))
    others = np.flatnonzero(oracle.arms[:rows] != subject.arms[:rows])
    return oracle[: others[0] + 1] if len(others) else oracle
