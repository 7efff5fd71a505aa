"""Why a log breaks its law: a fault of the learner, or of the way in which the run was recorded or described.

Each other reading of the log is audited before it is offered, unless the sentence says "looks".
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, pairwise, permutations, product
from shlex import join

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.gate import diagnosis
from omdcheck.gate.audit import digits, reading, timing
from omdcheck.gate.audit.estimate import conforms, estimated
from omdcheck.gate.audit.reading import LogContents
from omdcheck.gate.audit.reading.table import Cell, is_empty, number
from omdcheck.gate.audit.reading.times import TimeReader
from omdcheck.gate.audit.run import LoggedRun, run_of
from omdcheck.gate.audit.settings import BANDITS
from omdcheck.gate.diagnosis import ENOUGH, WINDOW
from omdcheck.loading import UsageError

MOST_DIAGNOSED = 200_000
"""Probabilities. The diagnosis reads them whole, and many times."""
_SAMPLE = 200
"""What the other columns hold is told from this many rows."""
_MOST_REREAD = 20_000
"""Rows that are read again to try a column. Each try then takes under a second."""
_ROWS_FOR_A_KIND = 2000
"""Rows past the bad one on which another kind is tried. Estimating its rate reads them about ten times."""
_MOST_TRIES = 12
"""Of batch sizes, and of columns. A third of those are for times alone."""
_MOST_COLUMNS = 50
"""Of the other columns, only the first so many are looked at."""

_Readings = Iterator[tuple[str, list[LoggedRun]]]
"""Sentences, each with the runs that must all pass for it to be true."""


def cause(run: LoggedRun, bad_row: int) -> str | None:
    """The likely fault of the learner or of its logging."""
    log = run.log
    if timing.is_recorded_after_update(run, bad_row):
        return "each row holds the probabilities after its update, and not those that the arm was drawn from"
    if (run.settings.unknown and not run.moves(bad_row)) or (not log.is_full and bad_row * run.d > MOST_DIAGNOSED):
        return None
    can_start_anywhere = log.is_full and run.timing.arrival is None
    start = max(bad_row - 2 * WINDOW, 0) if can_start_anywhere else 0
    trace = run.trace(start, bad_row + WINDOW)
    if trace.arrival is not None:
        trace = replace(trace, order=log[: len(trace)].order_of_arrival())
    found = diagnosis.of_update(
        run.kind,
        run.parameters,
        run.settings.accuracy,
        trace,
        first_round=run.first_round + start,
        row=bad_row - start,
        trusted=max(run.timing.trusted - start, 0),
        place=lambda round: log.place(round - run.first_round),  # In mid-run the rounds may not be known.
    )
    return found.text if found else None


def of_digits(run: LoggedRun) -> str | None:
    """A sentence, if every row follows with an option about rounding."""
    precision = run.precision
    shown = digits.seen(run.log.feedback)
    may_be_rounded = precision.feedback is None and shown.decimals
    if may_be_rounded and conforms(replace(run, precision=replace(precision, feedback=shown))):
        return (
            f"The {run.log.feedback_name} were taken as exact. If they were rounded to {shown} on writing, "
            f"every row follows: give --loss-digits {min(shown.significant, shown.decimals)}."
        )
    if precision.p.significant < digits.ALL and conforms(replace(run, precision=replace(precision, is_truncated=True))):
        return "If the last digits were cut off on writing, and not rounded, every row follows: give --truncated."
    # The looser accuracy of float32 would cover digits that were cut off too, so it is offered only as the last resort.
    if precision.p.float32 and conforms(replace(run, settings=run.settings.but(dtype="float32"))):
        return "If the learner computes in float32, every row follows: give --dtype float32."
    return None


def of_kinds(run: LoggedRun, bad_row: int = 0) -> str | None:
    """A sentence, if the log follows another kind. Its rate is estimated, and only a second one is taken as given."""
    log = run.log[: bad_row + _ROWS_FOR_A_KIND]
    rows = "The rows" if len(log) == len(run) else f"The first {len(log):,} rows"
    given = run.settings.parameters
    of_any_kind = {name: given[name] for name in ("losses", "accuracy", "batch") if name in given}
    rates = [{}, *({name: given[name]} for name in ("eta", "gamma") if name in given)]
    for rate, kind in product(rates, BANDITS):
        with suppress(UsageError):  # That kind cannot have written such a log.
            settings = run.settings.but(kind=kind, parameters=of_any_kind | rate, against=None)
            if kind == run.settings.shape.name or (rate and not settings.unknown):
                continue
            for other in map(estimated, timing.candidates(run_of(log, settings, run.precision))):
                if other.moves(len(log)) >= ENOUGH and not other.lacks_rate and other.rows_conforming() == len(log):
                    values = [f"{each.name} = {other.parameters[each.name]:.6g}" for each in other.kind.parameters]
                    return f"{rows} follow {', '.join([kind, *values])}: give --as {kind}."
    return None


def of_events(
    run: LoggedRun, bad_row: int, contents: LogContents, passes: Callable[[LoggedRun], bool] = conforms
) -> str | None:
    """A sentence, if the log passes as batched, delayed, the work of several learners, repeated or out of order."""
    for sentence, runs in chain(_batched(run, bad_row), _by_columns(run, bad_row, contents), _reordered(run, bad_row)):
        with suppress(UsageError):  # The learner cannot be checked in that way.
            if all(any(map(passes, timing.candidates(each))) for each in runs):
                return sentence
    return None


def by_appearance(run: LoggedRun, bad_row: int) -> str | None:
    """What may explain a failure where nothing that could be tried does."""
    log = run.log
    if log.is_full and bad_row and np.ptp(log.p[bad_row]) == 0 and np.ptp(log.p[bad_row - 1]) > 0:
        return (
            "The learner looks restarted: this row is uniform again. "
            "If that was meant, record which run each row belongs to, and give --by NAME."
        )
    if log.times is None or log.loss_times is None:
        return (
            f"If {log.feedback_name} arrive late, or several learners wrote the log, record that, and give "
            "--column time=NAME --column loss_time=NAME, or --by NAME."
        )
    if log.times[-1] < log.loss_times.min() < math.inf:
        return (
            f"The two clocks look different: all the {log.feedback_name} arrive after the last draw. "
            "Both times must be in one unit and one time zone."
        )
    return "A very late loss from before the first row would show in the same way." if run.first_round > 1 else None


def _reordered(run: LoggedRun, bad_row: int) -> _Readings:
    start = run.log[: bad_row + _MOST_REREAD]
    repeats = start.repeats()
    if (repeats <= bad_row).any():  # A queue that delivers each event at least once writes some twice.
        row = int(repeats[repeats <= bad_row][-1])
        sentence = (
            f"The rows follow without those that are written twice, as {start.place(row - 1)} is on "
            f"{start.place(row)}. If the learner had each only once, remove the copies."
        )
        yield sentence, [replace(run, log=start[np.delete(np.arange(len(start)), repeats)])]
    log = run.log
    if log.times is None and run.moves(len(run)) >= ENOUGH:
        sentence = "The rows follow from the bottom up, so the log has the newest first. Reverse it."
        yield sentence, [replace(run, log=log[::-1][:_MOST_REREAD])]
    if log.loss_times is None and (np.diff(log.lines) < 0).any():
        sentence = (
            "The rows follow in the order of the file, so the clock was set back, as at the end of summer time. "
            "Write the times in UTC, or leave out --column time."
        )
        yield sentence, [replace(run, log=replace(log[log.lines.argsort()], times=None))]


def _batched(run: LoggedRun, bad_row: int) -> _Readings:
    """A batch ends where the distribution first moves, or all its moves are a whole number of batches apart."""
    changes = run.log.changes()
    if run.settings.batch or not len(changes):
        return
    lengths = [np.gcd.reduce(np.diff(changes)), changes[0]]
    divisors = (size for length in lengths for size in range(length, 1, -1) if length % size == 0)
    for size in islice(dict.fromkeys(divisors), _MOST_TRIES):
        log = run.log[: bad_row + max(_MOST_REREAD, ENOUGH * size)]
        sentence = f"If the learner takes its losses {size} at a time, the rows follow: give --set batch={size}."
        yield sentence, [replace(run, log=log, settings=replace(run.settings, batch=size))]


def _by_columns(run: LoggedRun, bad_row: int, contents: LogContents) -> _Readings:
    if run.log.lines[bad_row] > _MOST_REREAD:
        return
    settings = run.settings
    sample = contents.unused_cells(_MOST_COLUMNS, _SAMPLE)
    groups = [] if settings.by else [name for name, values in sample.items() if _may_name_learners(values)]
    pairs = [] if "loss_time" in settings.columns else _may_be_times(sample, settings.columns.get("time"))
    tries = [*product(pairs[: _MOST_TRIES // 3], [None]), *product([{}, *pairs], groups)]
    for times, by in tries[:_MOST_TRIES]:
        changed = settings.but(by=by or settings.by, columns={**settings.columns, **times})
        words = ["--by", by] if by else []
        for field, name in times.items():
            words += ["--column", f"{field}={name}"]
        with suppress(UsageError):  # The columns do not hold what they seemed to.
            logs = reading.from_table(contents.table, changed, _MOST_REREAD + WINDOW).logs_with_an_update(changed)
            runs = [run_of(log, changed, run.precision) for log in logs]
            if not (by and _splits_one_run(runs)):
                yield f"If other columns tell the learners or the times, the rows follow: give {join(words)}.", runs


def _may_name_learners(values: list[Cell]) -> bool:
    return not any(map(is_empty, values)) and len(set(map(str, values))) * ENOUGH <= len(values)


def _splits_one_run(runs: list[LoggedRun]) -> bool:
    """Any column that cuts one learner's log into stretches, as a date does, hides a fault at a cut."""
    spans = sorted((run.log.lines.min(), run.log.lines.max()) for run in runs)
    follow_each_other = all(earlier[1] < later[0] for earlier, later in pairwise(spans))
    return follow_each_other and any(np.ptp(run.log.p[0]) > 0 for run in runs)


def _may_be_times(sample: dict[str, list[Cell]], time: str | None) -> list[dict[str, str]]:
    """Pairs of columns of which one is never before the other, the closest first. Then single columns."""
    of_numbers, of_dates = TimeReader(), TimeReader()
    read: dict[str, Array] = {}
    for name, values in sample.items():
        reader = of_dates if math.isnan(number(values[0])) else of_numbers
        with suppress(UsageError):
            times = np.array([math.nan if is_empty(cell) else reader.read(cell, name, 0) for cell in values])
            if len(np.unique(times)) > 2:
                read[name] = times
    if time:
        return [{"time": time, "loss_time": name} for name in read]
    gaps = {
        (first, second): np.nanmean(read[second] - read[first])
        for first, second in permutations(read, 2)
        if not np.isnan(read[first]).any() and not (read[second] < read[first]).any()
    }
    pairs = [{"time": first, "loss_time": second} for first, second in sorted(gaps, key=gaps.__getitem__)]
    return pairs + [{"time": name} for name, times in read.items() if (np.diff(times) < 0).any()]
