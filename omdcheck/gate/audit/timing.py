"""When each loss of a log reached the learner. Late, batched and lost losses all become the judge's `Trace.arrival`.

A log can leave this open in a few ways, such as the order of a loss and a draw at equal times. So there is a short list
of timings, and the log is right if it follows its law under one of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from omdcheck.catalog.laws.trace import NEVER, Indices
from omdcheck.gate.audit.log import Log

LOSSES_FIRST = "losses first"
DRAWS_FIRST = "draws first"
AS_EACH_ROW_SHOWS = "some losses first and some draws first, as each row shows"
_DELAYS_TRUSTED = 2
"""A loss from before the log may have taken longer than any within it. It is allowed this many times as long."""


@dataclass(frozen=True)
class Timing:
    arrival: Indices | None = None
    """For each row, the first row whose distribution has taken in its loss. None if that is always the next."""
    at_equal_times: str | None = None
    """`LOSSES_FIRST`, `DRAWS_FIRST` or `AS_EACH_ROW_SHOWS`. None if the order makes no difference."""
    counts_draws: bool | None = None
    """Whether the t of a schedule counts the draws, or else the losses taken in. None if that makes no difference."""
    trusted: int = 0
    """How many rows at the start are not judged, since losses from before the log may arrive among them."""
    open_from: int | None = None
    """The row at which the search for the order at equal times gave up, if it did."""


def timings(log: Log, batch: int | None, first_round: int | None, has_schedule: bool) -> list[Timing]:
    """The timings to try, in order. `first_round` is None for a log that starts in mid-run, at an unknown round."""
    first_batch_end = _first_batch_end(log, batch, first_round) if batch else 0
    by_order = {order: _arrival(log, order, batch, first_batch_end) for order in (LOSSES_FIRST, DRAWS_FIRST)}
    if np.array_equal(by_order[LOSSES_FIRST], by_order[DRAWS_FIRST]):
        found = [Timing(_unless_prompt(by_order[LOSSES_FIRST]))]
    else:
        found = [Timing(_unless_prompt(arrival), order) for order, arrival in by_order.items()]
    if has_schedule:
        found = [each for timing in found for each in _ways_to_count(timing)]
    if first_round == 1:
        return found
    # The state is read off the first row that has taken in every earlier loss. For row 0 the judge does that itself.
    settled_rows = sorted({first_batch_end, _past_earlier_losses(log, batch, first_batch_end)})
    trusted = [min(row + 1, len(log) - 1) if row else 0 for row in settled_rows]
    return [replace(timing, trusted=rows) for rows in trusted for timing in found]


def _arrival(log: Log, order: str, batch: int | None, first_batch_end: int) -> Indices:
    arrival = np.arange(1, len(log) + 1)
    if log.times is not None and log.loss_times is not None:
        next_draws = np.searchsorted(log.times, log.loss_times, "left" if order == LOSSES_FIRST else "right")
        arrival = np.maximum(arrival, next_draws)  # No loss comes before its own draw, even at an equal time.
    if batch:
        arrival += (first_batch_end - arrival) % batch
    arrival[log.is_lost] = NEVER
    return arrival


def _unless_prompt(arrival: Indices) -> Indices | None:
    return None if np.array_equal(arrival, np.arange(1, len(arrival) + 1)) else arrival


def _ways_to_count(timing: Timing) -> Iterator[Timing]:
    if timing.arrival is None:
        yield timing
    else:
        yield replace(timing, counts_draws=False)
        yield replace(timing, counts_draws=True)


def _first_batch_end(log: Log, batch: int, first_round: int | None) -> int:
    """The first row that starts a batch. Where the round is not known, the first change of distribution shows it."""
    if first_round is not None:
        return (1 - first_round) % batch
    changes = log.changes()
    return int(changes[0]) % batch if len(changes) else 0


def _past_earlier_losses(log: Log, batch: int | None, first_batch_end: int) -> int:
    """The row by which any loss from before the log should have arrived. At least half of the log is left."""
    if log.times is None or log.loss_times is None:
        return first_batch_end
    longest_delay = (log.loss_times - log.times).max(initial=0, where=~log.is_lost)
    row = int(np.searchsorted(log.times, log.times[0] + _DELAYS_TRUSTED * longest_delay, "right"))
    if batch:
        row += (first_batch_end - row) % batch
    return max(min(row, len(log) // 2), first_batch_end)


def arms_in_random_order_within_ties(log: Log, timing: Timing) -> Indices:
    """The arms, shuffled among draws of one time and one distribution, whose order the log does not record.

    An export may have sorted those by arm, which would look far from random. Shuffling leaves random draws random.
    """
    if log.times is None or timing.arrival is None or timing.counts_draws:
        return log.arms
    starts_anew = np.diff(log.times, prepend=-np.inf) > 0
    if starts_anew.all():
        return log.arms
    starts_anew[timing.arrival[timing.arrival < len(log)]] = True
    starts_anew[: timing.trusted + 1] = True
    coins = np.random.default_rng(0).random(len(log))
    return log.arms[np.lexsort((coins, starts_anew.cumsum()))]
