"""Wrong ways to take in a loss that comes late."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations, islice, permutations

import numpy as np
from numpy.typing import NDArray

from omdcheck.catalog.laws.allowances import UNKNOWN
from omdcheck.catalog.laws.evidence import TraceEvidence
from omdcheck.catalog.laws.interval import Array, Interval, exactly
from omdcheck.catalog.laws.law import Law, Reading, mixed, unmixed
from omdcheck.catalog.laws.trace import Indices, Trace, ever_arrives
from omdcheck.gate.diagnosis.window import WINDOW, Suspect, Window

_MOST_REORDERED = 5
"""Where a trace does not give their order, every order of up to this many losses that arrive together is tried."""
_MOST_GUESSES = 500
"""Guesses at which losses were miscounted. Each reads the window once, so together they take about a second."""
_MOST_GUESSED_CELLS = 5_000_000
"""The probabilities that those readings may cover in all, which leaves fewer guesses for a large window."""


@dataclass(frozen=True)
class _WithEstimates(Law):
    """A law whose estimates were worked out beforehand, for one window."""

    given: Interval = field(kw_only=True)

    def estimates(self, seen: TraceEvidence, rate: Interval) -> Interval:
        return self.given


def _with_estimates(right: Suspect, text: str, estimates: Interval) -> Suspect:
    return Suspect(text, _WithEstimates(**vars(right.law), given=estimates), right.parameters)


def of_timing(window: Window, right: Suspect) -> Iterator[Suspect]:
    """Learners that take every loss rightly, but not at the time that the trace gives."""

    def retimed(text: str, change: Callable[[Trace], Trace]) -> Suspect:
        return replace(right, text=text, retimed=change, is_of_timing=True)

    yield retimed("it takes in each loss at once, and not when it arrives", lambda trace: replace(trace, arrival=None))
    yield retimed("each update takes effect one round late", lambda trace: replace(trace, arrival=trace.arrivals + 1))
    if "schedule" in right.parameters and not window.lead_in:
        text = "the t of its schedule counts the draws, and not the losses that have arrived"
        if window.trace.counts_draws:
            text = "the t of its schedule counts the losses that have arrived, and not the draws"
        yield retimed(text, lambda trace: replace(trace, counts_draws=not trace.counts_draws))


def divides_at_arrival(window: Window, right: Suspect, first_wrong: int) -> Suspect:
    """The learner that divides each loss by the probability that its arm has when the loss arrives.

    That probability moves between losses that arrive together, where no row shows it. So the learner is played forward
    here, row by row, to find its divisors. The judge then decides whether they explain the window.
    """
    seen = window.evidence(right)
    reading = right.law.read(seen)
    learner = _LateDivider(window.trace, right.law, seen, reading)
    divisors = Interval(seen.x.low.copy(), seen.x.high.copy())
    # Few digits may hide the first rows that the fault moves, so the replay starts well before the first wrong one.
    start = max(first_wrong - WINDOW, window.lead_in, 1)
    totals = reading.totals.middle[start - 1]
    for row in range(start, len(window.trace)):
        if window.trace.p.ndim == 2:
            totals = learner.totals_shown_by(row - 1)
        totals, used = learner.take_in(row, totals)
        for drawn_in, probability in used.items():
            arm = learner.arms[drawn_in]
            doubt = learner.relative_error(row - 1 if window.trace.p.ndim == 2 else drawn_in, arm)
            divisors.low[drawn_in, arm] = probability * (1 - doubt)
            divisors.high[drawn_in, arm] = probability * (1 + doubt)
    estimates = right.law.estimates(replace(seen, x=divisors.clipped(0, 1)), reading.rate)
    return _with_estimates(right, "it divides by the probability at arrival, and not by that of the draw", estimates)


class _LateDivider:
    """Plays that learner in float64. A loss is known by the row in which it was drawn."""

    def __init__(self, trace: Trace, law: Law, seen: TraceEvidence, reading: Reading) -> None:
        assert trace.arms is not None
        self.arms = trace.arms
        self._trace = trace
        self._law = law
        self._seen = seen
        self._geometry = reading.geometry
        self._rates = reading.rate.low
        self._mixing = law.mixing(seen.parameters)

    def totals_shown_by(self, row: int) -> Array:
        x = unmixed(exactly(self._seen.x[row].middle), self._mixing)
        return self._geometry.dual(x).middle / self._rates[row]

    def relative_error(self, row: int, arm: int) -> float:
        """How well the trace knows one probability."""
        x = self._seen.x[row, arm]
        return float(np.nan_to_num((x.high - x.low) / (x.high + x.low)))

    def take_in(self, row: int, totals: Array) -> tuple[Array, dict[int, float]]:
        """The totals after this row's arrivals, and the divisor of each, by the way that fits the row best."""
        losses = np.flatnonzero(self._trace.arrivals == row)
        if not len(losses):
            return totals, {}
        ways = [self._one_by_one(order, row, totals, refreshes=True) for order in self._orders(losses)]
        if len(losses) > 1:
            ways.append(self._one_by_one(losses.tolist(), row, totals, refreshes=False))
        return min(ways, key=lambda way: self._misfit(row, way[0]))

    def _orders(self, losses: Indices) -> list[list[int]]:
        if self._trace.order is not None:
            return [losses[self._trace.order[losses].argsort(kind="stable")].tolist()]
        if len(losses) > _MOST_REORDERED:
            return [losses.tolist()]
        return [list(order) for order in permutations(losses.tolist())]

    def _one_by_one(self, order: list[int], row: int, totals: Array, refreshes: bool) -> tuple[Array, dict[int, float]]:
        """A learner that `refreshes` works out its distribution again after each loss. Another keeps the last row's."""
        divisors: dict[int, float] = {}
        x = self._distribution(totals, self._rates[row - 1])
        for taken, drawn_in in enumerate(order):
            if refreshes and taken:
                x = self._distribution(totals, self._rate_after(row - 1, taken))
            divisors[drawn_in] = float(x[self.arms[drawn_in]])
            only_this = replace(self._seen, drawn=self._seen.drawn[drawn_in])
            totals = totals + self._law.estimate(self._seen.g[drawn_in].middle, x, self._rates[row], only_this)
        return totals, divisors

    def _rate_after(self, row: int, taken: int) -> Array:
        t = self._seen.t[row : row + 1] + (0 if self._trace.counts_draws else taken)
        return self._law.rate(replace(self._seen, t=t)).low[0]

    def _distribution(self, totals: Array, rate: Array) -> Array:
        theta = np.clip(np.nan_to_num(rate * totals), -UNKNOWN, UNKNOWN)
        return mixed(self._geometry.distributions(theta), self._mixing)

    def _misfit(self, row: int, totals: Array) -> float:
        """How far the distribution of these totals lies outside what the row records."""
        x = self._distribution(totals, self._rates[row])
        recorded = self._seen.x[row]
        return float(abs(x - np.clip(x, recorded.low, recorded.high)).sum())


def miscounts_all(window: Window, right: Suspect) -> Iterator[Suspect]:
    """Learners that drop every late loss, or count every one twice."""
    estimates = window.read(right).estimates
    is_late = _is_late(window.trace)
    for times, text in ((0, "it drops the losses that come late"), (2, "it counts each late loss twice")):
        yield _with_estimates(right, text, _counted(estimates, np.where(is_late, times, 1)))


def miscounts_some(window: Window, right: Suspect, place_of_row: Callable[[int], str]) -> Iterator[Suspect]:
    """Learners that drop only some late losses, or count only some twice. The text names the first."""
    estimates = window.read(right).estimates
    for times, fault in ((0, "it drops a late loss"), (2, "it counts a late loss twice")):
        if losses := _miscounted(window, right, estimates, times):
            text = f"{fault}: that of the draw in {place_of_row(losses[0])}"
            if len(losses) > 1:
                text += f", and {len(losses) - 1} more soon after"
            yield _miscounting(right, text, estimates, losses, times)


def _miscounted(window: Window, right: Suspect, estimates: Interval, times: int) -> list[int] | None:
    """The late losses that explain the window if each is counted so many times.

    At each wrong row it tries each loss that arrived there, then each pair, then all, until more rows follow.
    """
    n = len(window.trace)
    arrivals = window.trace.arrivals
    could_show = _is_late(window.trace) & estimates.least_magnitude.any(axis=1)
    guesses_left = min(_MOST_GUESSES, _MOST_GUESSED_CELLS // estimates.low.size)

    def rows_that_follow(losses: list[int]) -> int:
        is_wrong = window.wrong_rows(_miscounting(right, "", estimates, losses, times))
        return int(is_wrong.argmax()) if is_wrong.any() else n

    found: list[int] = []
    reached = rows_that_follow(found)
    while reached < n:
        just_arrived = np.flatnonzero(could_show & (arrivals == reached)).tolist()
        best: list[int] = []
        furthest = reached
        for size in (1, 2, len(just_arrived)):
            for guess in islice(combinations(just_arrived, size), guesses_left):
                guesses_left -= 1
                rows = rows_that_follow([*found, *guess])
                if rows > furthest:
                    best, furthest = list(guess), rows
            if best:
                break
        if not best:
            return None
        found += best
        reached = furthest
    return found


def _miscounting(right: Suspect, text: str, estimates: Interval, losses: list[int], times: int) -> Suspect:
    counts = np.ones(len(estimates.low))
    counts[losses] = times
    return _with_estimates(right, text, _counted(estimates, counts))


def _counted(estimates: Interval, counts: Array) -> Interval:
    return estimates.times(exactly(counts[:, None]))


def _is_late(trace: Trace) -> NDArray[np.bool_]:
    return (trace.arrivals > np.arange(1, len(trace) + 1)) & ever_arrives(trace.arrivals)
