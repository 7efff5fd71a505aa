"""The option that a failing log may lack. Each is tried before it is offered, unless the sentence says "looks"."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise, permutations, product
from shlex import quote

import numpy as np

from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.catalog.laws.interval import Array, exactly
from omdcheck.catalog.laws.trace import NEVER
from omdcheck.gate.audit import candidates, digits, reading
from omdcheck.gate.audit.causes import MOST_DIAGNOSED
from omdcheck.gate.audit.estimate import conforms
from omdcheck.gate.audit.reading import Contents, cells
from omdcheck.gate.audit.reading.table import Cell
from omdcheck.gate.audit.reading.times import Clock
from omdcheck.gate.audit.run import Run
from omdcheck.gate.audit.settings import Settings
from omdcheck.gate.audit.timing import Timing
from omdcheck.gate.diagnosis import ENOUGH, WINDOW
from omdcheck.loading import UsageError

_SAMPLE = 200
"""What the other columns hold is told from this many rows."""
_MOST_REREAD = 20_000
"""Rows that are read again to try a column. Each try then takes under a second."""
_MOST_TRIES = 12
"""Of batch sizes, and of columns. A third of those are for times alone."""
_MOST_COLUMNS = 50
"""Of the other columns, only the first so many are looked at."""
_TIMES_OPTION = "--column time=NAME --column loss_time=NAME"

Test = Callable[[Run], bool]
"""Whether a run follows its law, or agrees with its oracle."""


def of_digits(run: Run) -> Iterator[str]:
    """The options about rounding with which every row follows, each with the case in which it is right to give it."""
    precision = run.precision
    shown = digits.seen(run.log.feedback)
    if precision.feedback is None and shown.decimals:
        rounded = replace(run, precision=replace(precision, feedback=shown))
        if conforms(rounded):
            yield (
                f"The {run.log.feedback_name} were taken as exact. If they were rounded to {shown} on writing, "
                f"every row follows: give --loss-digits {min(shown.significant, shown.decimals)}."
            )
    single = ACCURACY["float32"]
    may_be_single = precision.p.float32 and run.model.accuracy.dtype != single.dtype
    # The looser accuracy of float32 would cover digits that were cut off too, so it is offered only as the last resort.
    may_be_truncated = not precision.is_truncated and precision.p.significant < digits.ALL
    if may_be_truncated and conforms(replace(run, precision=replace(precision, is_truncated=True))):
        yield "If the last digits were cut off on writing, and not rounded, every row follows: give --truncated."
    elif may_be_single and conforms(replace(run, model=replace(run.model, accuracy=single))):
        yield "If the learner computes in float32, every row follows: give --dtype float32."


def that_fits(run: Run, bad_row: int, contents: Contents, settings: Settings, passes: Test) -> str | None:
    """A sentence, if the log passes as batched, delayed, the work of several learners, repeated or out of order."""

    def fits(changed: Run) -> bool:
        try:
            return any(map(passes, candidates.candidates(changed, settings.first_round)))
        except UsageError:  # The learner cannot be checked in that way.
            return False

    return (
        _of_batches(run, bad_row, fits)
        or _of_columns(run, bad_row, contents, settings, fits)
        or _of_repeats(run, bad_row, fits)
        or _of_order(run, fits)
    )


def of_events(run: Run, bad_row: int) -> str | None:
    """A sentence, if the log's two clocks look different, or the learner looks restarted."""
    log = run.log
    if log.times is not None and log.loss_times is not None and log.times[-1] < log.loss_times.min() < math.inf:
        return (
            f"The two clocks look different: all the {log.feedback_name} arrive after the last draw. "
            "Both times must be in one unit and one time zone."
        )
    if log.is_full and bad_row and np.ptp(log.p[bad_row]) == 0 and np.ptp(log.p[bad_row - 1]) > 0:
        return (
            "The learner looks restarted: this row is uniform again. "
            "If that was meant, record which run each row belongs to, and give --by NAME."
        )
    return None


def by_appearance(run: Run, bad_row: int, settings: Settings) -> str | None:
    """A sentence, if the log looks interleaved or delayed, although it has no column that shows it."""
    if run.timing.arrival is not None or bad_row == 0 or (run.model.unknown and not run.rows_fitted):
        return None
    if settings.by is None and _looks_interleaved(run, bad_row):
        return (
            "The log looks interleaved: its rows follow from earlier rows than the one before. "
            "If several learners wrote it, record which, and give --by NAME."
        )
    if run.log.loss_times is None and _lacks_last_loss(run, bad_row):
        return (
            f"The log looks delayed: this row has not taken in the loss on {run.log.place(bad_row - 1)}. "
            f"If {run.log.feedback_name} arrive late, record when, and give {_TIMES_OPTION}."
        )
    return None


def _of_repeats(run: Run, bad_row: int, fits: Test) -> str | None:
    """A queue that delivers each event at least once writes some rows twice."""
    log = run.log[: bad_row + _MOST_REREAD]
    repeats = log.repeats()
    if not len(repeats) or repeats[0] > bad_row:
        return None
    if not fits(replace(run, log=log[np.delete(np.arange(len(log)), repeats)])):
        return None
    last = int(repeats[repeats <= bad_row][-1])
    return (
        f"The rows follow without those that are written twice, as {log.place(last - 1)} is on {log.place(last)}. "
        "If the learner had each only once, remove the copies."
    )


def _of_order(run: Run, fits: Test) -> str | None:
    log = run.log
    may_be_reversed = log.times is None and run.moves(len(run)) >= ENOUGH
    if may_be_reversed and fits(replace(run, log=log[::-1][:_MOST_REREAD])):
        return "The rows follow from the bottom up, so the log has the newest first. Reverse it."
    was_sorted = log.loss_times is None and (np.diff(log.lines) < 0).any()
    if was_sorted and fits(replace(run, log=replace(log[log.lines.argsort()], times=None))):
        return (
            "The rows follow in the order of the file, so the clock was set back, as at the end of summer time. "
            "Write the times in UTC, or leave out --column time."
        )
    return None


def _of_batches(run: Run, bad_row: int, fits: Test) -> str | None:
    """A batch ends where the distribution first moves, or all its moves are a whole number of batches apart."""
    changes = run.log.changes()
    if run.model.batch or not len(changes):
        return None
    lengths = [int(np.gcd.reduce(np.diff(changes))), int(changes[0])]
    sizes = dict.fromkeys(size for length in lengths for size in _divisors(length))
    for size in islice(sizes, _MOST_TRIES):
        log = run.log[: bad_row + max(_MOST_REREAD, ENOUGH * size)]
        if fits(replace(run, log=log, model=replace(run.model, batch=size))):
            return f"If the learner takes its losses {size} at a time, the rows follow: give --set batch={size}."
    return None


def _divisors(number: int) -> list[int]:
    """Those above 1, the largest first."""
    small = [divisor for divisor in range(1, math.isqrt(number) + 1) if number % divisor == 0]
    return sorted({*small, *(number // divisor for divisor in small)} - {1}, reverse=True)


@dataclass(frozen=True)
class _Options:
    by: str | None
    times: dict[str, str]

    def __str__(self) -> str:
        words = [f"--column {quote(f'{field}={name}')}" for field, name in self.times.items()]
        return " ".join([f"--by {quote(self.by)}", *words] if self.by else words)

    @property
    def meaning(self) -> str:
        parts = [f"each value of {self.by!r} has its own learner"] if self.by else []
        if "loss_time" in self.times:
            parts.append(f"each loss reached the learner at {self.times['loss_time']!r}")
        elif self.times:
            parts.append(f"the draws were made in the order of {self.times['time']!r}")
        return " and ".join(parts)


def _of_columns(run: Run, bad_row: int, contents: Contents, settings: Settings, fits: Test) -> str | None:
    if run.log.lines[bad_row] > _MOST_REREAD:
        return None
    sample = _sample(contents)
    groups = [] if settings.by else [name for name, values in sample.items() if _may_name_learners(values)]
    times = [] if "loss_time" in settings.columns else _may_be_times(sample, settings.columns.get("time"))
    tries = [
        *(_Options(None, each) for each in times[: _MOST_TRIES // 3]),
        *(_Options(by, each) for each, by in product([{}, *times], groups)),
    ]
    for options in tries[:_MOST_TRIES]:
        changed = replace(settings, by=options.by or settings.by, columns=settings.columns | options.times)
        with suppress(UsageError):  # The columns do not hold what they seemed to.
            again = reading.from_table(contents.table, changed, run.model.d, _MOST_REREAD + WINDOW)
            runs = candidates.runs(again, run.model, changed)
            if not (options.by and _splits_one_run(runs)) and all(map(fits, runs)):
                return f"If {options.meaning}, the rows follow: give {options}."
    return None


def _sample(contents: Contents) -> dict[str, list[Cell]]:
    """The first cells of each column that was not used."""
    table = contents.table
    sample = {}
    for column in contents.unused[:_MOST_COLUMNS]:
        with suppress(UsageError):
            sample[table.header[column].strip()] = [row[0] for _, row in islice(table.rows([column]), _SAMPLE)]
    return sample


def _may_name_learners(values: list[Cell]) -> bool:
    return not any(map(cells.is_empty, values)) and len(set(map(str, values))) * ENOUGH <= len(values)


def _splits_one_run(runs: list[Run]) -> bool:
    """Any column that cuts one learner's log into stretches, as a date does, hides a fault at a cut."""
    spans = sorted((run.log.lines.min(), run.log.lines.max()) for run in runs)
    follow_each_other = all(earlier[1] < later[0] for earlier, later in pairwise(spans))
    return follow_each_other and any(np.ptp(run.log.p[0]) > 0 for run in runs)


def _may_be_times(sample: dict[str, list[Cell]], time: str | None) -> list[dict[str, str]]:
    """Pairs of columns of which one is never before the other, the closest first. Then single columns."""
    clock_of: dict[bool, Clock] = {False: Clock(), True: Clock()}  # for numbers and for dates
    read: dict[str, Array] = {}
    for name, values in sample.items():
        clock = clock_of[math.isnan(cells.number(values[0]))]
        with suppress(UsageError):
            times = np.array([math.nan if cells.is_empty(cell) else clock.read(cell, name, 0) for cell in values])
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


def _lacks_last_loss(run: Run, bad_row: int) -> bool:
    start = bad_row - 1 if run.log.is_full else 0
    if (bad_row - start) * run.d > MOST_DIAGNOSED:
        return False
    arrival = np.arange(1, bad_row - start + 2)
    arrival[-2] = NEVER
    log = run.log[start : bad_row + 1]
    timing = Timing(arrival, counts_draws=False)
    withheld = replace(run, log=log, first_round=run.first_round + start, timing=timing)
    return not run.kind.law.why_not_late and withheld.rows_conforming() == len(log)


def _looks_interleaved(run: Run, bad_row: int) -> bool:
    """Whether each of the next rows is a fresh start, or follows by one update from some row shortly before it."""
    start = max(bad_row - WINDOW, 0)
    trace = run.trace(start, bad_row + WINDOW)
    if not run.log.is_full or run.kind.schedule or len(trace) * run.d > MOST_DIAGNOSED // WINDOW:
        return False
    logged = exactly(trace.p).widened(trace.p_error)
    follows_from = np.zeros((len(trace), len(trace)), bool)
    for row in range(len(trace) - 1):
        judge = replace(run, first_round=run.first_round + 1).judge()
        next_band = judge.feed(trace[row : row + 2])[1]
        follows_from[row + 1 :, row] = logged[row + 1 :].meets(next_band).all(axis=1)
    is_explained = follows_from.any(axis=1) | (np.ptp(trace.p, axis=1) == 0)
    skips_rows = ~np.diagonal(follows_from, -1) & (np.ptp(trace.p[1:], axis=1) > 0)
    return bool(is_explained[bad_row - start :].all() and skips_rows.sum() >= ENOUGH)
