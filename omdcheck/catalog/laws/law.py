"""A learner's law: where each distribution of a trace must lie, given the rows before it.

Importance weights amplify rounding, so a reference that runs freely beside a right subject soon parts from it. The law
builds the estimates from the subject's own probabilities instead, and gives two bands for each distribution. The totals
band follows from the running totals. It remembers arms whose probability underflowed, and widens as rounding adds up.
The step band follows from the previous distribution alone, and stays narrow.

The numbered steps of `Law.read`, and their symbols, are those of docs/contributing/judge.md.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from omdcheck.catalog.laws.allowances import ACCURACY, UNKNOWN, Accuracy
from omdcheck.catalog.laws.arrivals import Arrived, Waiting, arrived
from omdcheck.catalog.laws.evidence import Parameters, TraceEvidence, evidence
from omdcheck.catalog.laws.geometry import Geometry
from omdcheck.catalog.laws.interval import Array, Interval, exactly, stacked
from omdcheck.catalog.laws.outcome import Band
from omdcheck.catalog.laws.trace import Trace

Estimator = Callable[[Array, Array, Array, TraceEvidence], Array]
"""From the losses, the distributions and the rates, the estimates. It must be monotone in each of the first two."""
Rate = Callable[[TraceEvidence], Interval]
"""The rate of each row, as a column."""


@dataclass(frozen=True)
class State:
    """What the law knows at one row, from which it can read on."""

    totals: Interval | None
    """L, as one row. None if it is to be read off that row's distribution."""
    size: Array
    """S, as one row."""
    waiting: Waiting | None = None


@dataclass(frozen=True)
class Allowance:
    """How far a right subject may be from the exact learner. Each array has a row for each row of the trace."""

    error: Array
    """δ: the error in the distribution that it reports."""
    rounding: Array
    """ρ: how far rounding may move each total, in one update."""
    drift: Array
    """σ: how far δ may move each total, in a subject whose state is its last distribution."""
    in_between: Array | float
    """β: the ρ and σ of the states that no row shows, where several losses arrive at once. It lacks the last row."""


@dataclass(frozen=True)
class Reading:
    """A trace as its law reads it. Each array has a row for each row of the trace."""

    geometry: Geometry
    rate: Interval
    """η."""
    estimates: Interval
    """ĝ, in the row of its draw."""
    arrived: Interval
    """A: the estimates that are added between each row and the next. It lacks the last row."""
    allowance: Allowance
    x: Interval
    """The exact iterates that the subject's distributions may stand for."""
    totals: Interval
    """L."""
    bands: tuple[Band, ...]
    """The totals band, if the learner keeps totals, and then the step band."""
    last: State
    """The state at the last row, before its feedback."""


@dataclass(frozen=True)
class Law:
    """xₜ = (1 − m)·argmin(ηₜ⟨Lₜ, x⟩ + ψ(x)) + m/d, where Lₜ adds up the estimates that have arrived by row t."""

    geometry: Callable[[Parameters], Geometry]
    """ψ."""
    rate: Rate
    estimate: Estimator
    mixing: Callable[[Parameters], float] = lambda parameters: 0.0
    """m, the weight of the uniform distribution."""
    keeps_totals: bool = True
    """False for a learner that steps from its last distribution, mixing and all, where that is another algorithm."""
    resumable: bool = True
    """Whether one distribution and the number of its round tell the whole state."""
    estimates_every_arm: bool = False
    """Whether a bandit's estimate needs the probabilities of arms that were not drawn, which propensities lack."""
    why_not_late: str | None = None
    """Why the law says nothing about losses that come late, as a sentence. None if it covers them."""

    def read(self, seen: TraceEvidence, start: State | None = None) -> Reading:
        """Read a trace from `start`. Without one, it starts at round 1, or else from its own first distribution."""
        geometry = self.geometry(seen.parameters)
        mixing = self.mixing(seen.parameters)
        zeros = np.zeros_like(seen.x.low[:1])
        if start is None:
            start = State(totals=exactly(zeros) if seen.t[0, 0] == 1 else None, size=zeros)

        # 1. The rates η, and the estimates ĝ from the subject's own probabilities.
        rate = self.rate(seen)
        estimates = self.estimates(seen, rate)

        # 2. The estimates A that arrive between each row and the next.
        incoming = arrived(seen, estimates, start.waiting)

        # 3. The size S of the numbers that the subject holds, and from it the allowances δ, ρ, σ and β.
        if self.keeps_totals:
            size = np.concatenate([start.size, incoming.size]).cumsum(axis=0)
        else:
            size = np.concatenate([zeros, incoming.size])
        rough_start = zeros if start.totals is None else start.totals.low
        rough_totals = np.concatenate([rough_start, incoming.estimates.low]).cumsum(axis=0)
        allowance = _allowance(geometry, seen.accuracy, rate, size, rough_totals, incoming)
        rounding = allowance.rounding

        # 4. The totals M that each distribution implies on its own.
        x = geometry.loosened(seen.x, allowance.error, seen.accuracy)
        implied = geometry.dual(unmixed(x, mixing) if self.keeps_totals else x).over(rate)
        first_totals = implied[:1] if start.totals is None else start.totals

        # 5. The totals of each row in two ways: L from the start, and L′ by one step from the row before.
        moves = incoming.estimates.widened(rounding[1:] + allowance.drift[:-1] + allowance.in_between)
        totals = stacked(first_totals, moves).running_sum()
        steps = (implied[:-1] + incoming.estimates).widened(rounding[:-1] + rounding[1:] + allowance.in_between)
        stepped_totals = stacked(first_totals, steps)

        # 6. The distributions of those totals.
        def band(totals: Interval, rate: Interval) -> Band:
            return _band(geometry, totals, rate, mixing, allowance.error, seen.accuracy)

        bands: tuple[Band, ...]
        if self.keeps_totals:
            bands = (band(totals, rate), band(stepped_totals, rate))
        else:
            rate_of_the_step = stacked(rate[:1], rate[:-1])
            bands = (band(stepped_totals, rate_of_the_step),)

        last = State(totals[-1:], size[-1:], incoming.waiting)
        return Reading(geometry, rate, estimates, incoming.estimates, allowance, x, totals, bands, last)

    def estimates(self, seen: TraceEvidence, rate: Interval) -> Interval:
        """ĝ over every loss and probability that the subject may have used. Being monotone, it is extreme at an end."""
        x = self.geometry(seen.parameters).loosened(seen.x, seen.accuracy.solver, seen.accuracy)
        divisors = [np.maximum(end, 1 / UNKNOWN) for end in (x.low, x.high)]
        losses = [seen.g.low] if seen.g.is_exact else [seen.g.low, seen.g.high]
        corners = [self.estimate(g, divisor, rate.low, seen) for g in losses for divisor in divisors]
        return Interval(np.minimum.reduce(corners), np.maximum.reduce(corners))

    def first_rate(self, parameters: Parameters) -> float:
        """η in round 1. For a fixed rate, that is the rate."""
        d = parameters["d"]
        first_round = Trace(p=np.full((1, d), 1 / d), losses=np.zeros((1, d)))
        return float(self.rate(evidence(first_round, parameters, ACCURACY["float64"])).low[0, 0])


def _allowance(
    geometry: Geometry, accuracy: Accuracy, rate: Interval, size: Array, rough_totals: Array, incoming: Arrived
) -> Allowance:
    """Step 3. The rough totals serve only to tell which arm leads, and how far behind the others are."""
    d = size.shape[1]
    leader = rough_totals.argmin(axis=1, keepdims=True)
    leader_size = np.take_along_axis(size, leader, axis=1)
    gaps = rate.low * (rough_totals - rough_totals.min(axis=1, keepdims=True))

    error = geometry.error(accuracy, rate.high * leader_size, d)
    rounding = accuracy.rounding(size + leader_size)
    drift = np.minimum(error * geometry.dual_sensitivity(gaps) / rate.low, UNKNOWN)
    if incoming.count is None:
        return Allowance(error, rounding, drift, in_between=0.0)

    # k losses at once are k updates, with k − 1 states between the two rows. There an arm may be further behind than in
    # either row: by what it is about to lose, and by what any other arm is about to gain.
    gain = np.maximum(-incoming.estimates.low, 0).max(axis=1, keepdims=True)
    widest_gaps = gaps[:-1] + rate.low[:-1] * (incoming.size + gain)
    widest_drift = np.minimum(error[1:] * geometry.dual_sensitivity(widest_gaps) / rate.low[1:], UNKNOWN)
    hidden_states = np.maximum(incoming.count - 1, 0)
    return Allowance(error, rounding, drift, in_between=hidden_states * (rounding[1:] + widest_drift))


def _band(
    geometry: Geometry, totals: Interval, rate: Interval, mixing: float, error: Array, accuracy: Accuracy
) -> Band:
    """Step 6."""
    # Only differences between totals matter. Without this shift, doubt about the rate would count against their size.
    shift = np.where(rate.low < rate.high, totals.high.min(axis=1, keepdims=True), 0)
    theta = Interval(totals.low - shift, totals.high - shift).times(rate).clipped(-UNKNOWN, UNKNOWN)
    pure = geometry.primal(theta)
    played = Interval(mixed(pure.low, mixing), mixed(pure.high, mixing))
    return Band(
        geometry.loosened(played, error, accuracy),
        centre=lambda: mixed(geometry.distributions(theta.middle), mixing),
        exact=lambda row: mixed(geometry.precise_distribution(theta[row].middle), mixing),
    )


def mixed(x: Array, mixing: float) -> Array:
    """x, with this weight of the uniform distribution mixed in."""
    return (1 - mixing) * x + mixing / x.shape[-1] if mixing else x


def unmixed(x: Interval, mixing: float) -> Interval:
    """The distributions that give x once they are mixed. At a weight of 1, any does."""
    if mixing == 0:
        return x
    if mixing == 1:
        return Interval(np.zeros_like(x.low), np.ones_like(x.high))
    share = mixing / x.low.shape[-1]
    return Interval((x.low - share) / (1 - mixing), (x.high - share) / (1 - mixing)).clipped(0, 1)
