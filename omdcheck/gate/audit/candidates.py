"""From a file's contents to runs: where each learner's log starts, and the timings under which it may be judged."""

from dataclasses import replace

import numpy as np

from omdcheck.gate.audit import after_update, digits
from omdcheck.gate.audit.log import Log
from omdcheck.gate.audit.model import Model
from omdcheck.gate.audit.reading import Contents
from omdcheck.gate.audit.run import Run
from omdcheck.gate.audit.settings import Settings
from omdcheck.gate.audit.timing import Timing, timings
from omdcheck.loading import UsageError

_ANY_LATER_ROUND = 2
"""With a fixed rate, any round after the first is like any other."""


def runs(contents: Contents, model: Model, settings: Settings) -> list[Run]:
    """A run for each learner that has two rows or more, which it takes to show an update."""
    precision = digits.precision(contents.logs, settings)
    found = []
    for log in contents.logs:
        _check(log, model, settings)
        parameters = model.parameters | {"d": len(log.labels)}
        if len(log) > 1:
            found.append(Run(log, model, precision, model.kind.checked(parameters) if model.kind else parameters))
    if not found:
        who = f"each value of {settings.by!r}" if settings.by else "it"
        raise UsageError(f"{who} has one row, and it takes two to show an update.")
    return found


def _check(log: Log, model: Model, settings: Settings) -> None:
    kind = model.kind
    if not log.is_full and kind and kind.law.estimates_every_arm:
        raise UsageError(f"{kind.name} updates every arm by its probability, so propensities alone cannot check it.")
    if not log.is_full and not kind and not settings.against:
        raise UsageError("propensities alone show nothing without the algorithm. Give its kind, or --against SOURCE.")
    low, high = model.losses
    outside = np.flatnonzero((log.losses < low) | (log.losses > high))
    if len(outside):
        loss = "the loss (1 − reward)" if log.is_reward else "the loss"
        message = f"{log.place(outside[0])}: {loss} is {log.losses[outside[0]]:g}, outside [{low:g}, {high:g}]."
        if not (kind and kind.unit_losses):
            message += " If the learner was given such losses, give --set losses=LOW..HIGH."
        raise UsageError(message)


def candidates(run: Run, stated_round: int | None) -> list[Run]:
    """The run under each timing that its log allows, the likeliest first."""
    run = replace(run, first_round=1, timing=Timing())
    first_round = _first_round(run, stated_round) if run.model.kind else stated_round or 1
    started = replace(run, first_round=first_round or _ANY_LATER_ROUND)
    has_schedule = bool(run.model.kind and run.kind.schedule)
    possible = timings(run.log, run.model.batch, first_round, has_schedule)
    if run.model.kind and run.kind.law.why_not_late:
        possible = [timing for timing in possible if timing.arrival is None]
        if not possible:
            raise UsageError(
                f"some {run.log.feedback_name} are late or lost, which {run.kind.name} cannot be checked for. "
                f"{run.kind.law.why_not_late} To compare the log with your own code, give --as bandit --against SOURCE."
            )
    return [replace(started, timing=timing) for timing in possible]


def _first_round(run: Run, stated: int | None) -> int | None:
    """None for a log that starts in mid-run, at a round that is not known and does not matter."""
    judge = run.judge()
    judge.feed(run.trace(0, 1))
    starts_uniform = judge.conformance.violation is None
    if stated == 1 or (stated is None and starts_uniform):
        return 1
    if run.log.is_full and (stated or not run.kind.schedule):
        return stated
    if stated is None and after_update.explains(run, 0):
        return 1
    start = f"{run.log.place(0)} is not the uniform start with d = {run.d}"
    unordered = " If the rows are not in order, give --column time=NAME." if run.log.times is None else ""
    if run.log.is_full:
        raise UsageError(
            f"{start}, and the rate depends on the round. Give its number with --first-round N.{unordered}"
        )
    raise UsageError(
        f"{start}, and propensities alone do not show a learner's state in mid-run. If the run does start there, "
        f"check that each propensity was recorded before its update, and give --first-round 1.{unordered}"
    )
