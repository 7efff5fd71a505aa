"""Whether exponential weights that followed their law until now have just left the range of a float.

A weight is exp(−θ), where θ is the rate times a total. So the law tells when a subject's weights must have overflowed
or underflowed, if it does not rescale them.
"""

import math
from dataclasses import dataclass

import numpy as np

from omdcheck.catalog import LearnerKind
from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.evidence import Parameters
from omdcheck.catalog.laws.interval import Array, Interval, exactly
from omdcheck.catalog.laws.outcome import Violation
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.diagnosis.window import ENOUGH, WINDOW, Cause, Suspect, Window


@dataclass(frozen=True)
class _Exponents:
    """The edges of a float type, as natural logarithms. A margin of 1 allows for a constant factor in the weights."""

    sum_overflows: float
    """From here a sum of d weights may overflow."""
    overflows: float
    """Here one weight does."""
    loses_digits: float
    """From here exp(−θ) may be subnormal."""
    vanishes: float
    """Here it is 0."""

    @staticmethod
    def of(dtype: str, d: int) -> "_Exponents":
        info = np.finfo(dtype)
        return _Exponents(
            sum_overflows=math.log(info.max) - math.log(d) - 1,
            overflows=math.log(info.max),
            loses_digits=-math.log(info.tiny) - 1,
            vanishes=-math.log(info.smallest_subnormal) + 1,
        )


def of_range(
    kind: LearnerKind,
    parameters: Parameters,
    accuracy: Accuracy,
    trace: Trace,
    violation: Violation | None,
    raised_at: int | None = None,
) -> Cause | None:
    """The cause of the law's first violation or, without one, of an exception in the row `raised_at`."""
    law = kind.for_settings(parameters).law
    if not (law.keeps_totals and law.geometry(parameters).is_entropy) or (trace.is_delayed and law.why_not_late):
        return None
    row = violation.row if violation else len(trace) - 1
    failed_at = violation.row if violation else raised_at
    if failed_at is None or row < 1:
        return None

    right = Suspect("", law, parameters)
    with np.errstate(all="ignore"):
        reading = Window(trace[: row + 1], accuracy).read(right)
        # A fault of the formula that began while an arm was out of range shows in the steps once the arm is back.
        later_steps_hold = not Window(trace[: row + WINDOW], accuracy).wrong_steps(right)[row:].any()
    # If a call raised, the totals that it met are those after the last update.
    totals = reading.totals.middle if violation else reading.totals.middle + reading.estimates.middle
    theta = reading.rate.low * totals
    edges = _Exponents.of(accuracy.dtype, parameters["d"])

    if violation:
        p = trace.p[row]
        expected = reading.bands[0].x.middle[-1]
        if later_steps_hold and (text := _one_weight_underflows(theta, p, expected, accuracy, edges)):
            return Cause(text, of_range=True)
        if _sum_is_floored(theta[-1], p, expected, accuracy, edges):
            return Cause("its weights all become tiny, and it puts a floor under their sum", of_range=True)
        is_distribution = abs(p.sum() - 1) < accuracy.solver
        has_shown_its_formula = len(np.unique(trace.p[:row], axis=0)) >= ENOUGH
        if is_distribution and not has_shown_its_formula:
            return None
    if what := _all_weights_leave(theta, reading.rate.low, edges):
        return Cause(f"its weights {what} at round {failed_at + 1:,}", of_range=True)
    if violation and _is_subnormal_rounding(theta[-1], trace.p[row], reading.bands[0].x[-1], edges):
        arm = int(np.where(theta[-1] > edges.loses_digits, theta[-1], np.inf).argmin())
        return Cause(f"its weights are not rescaled, and that of arm {arm} underflows", of_range=True)
    return None


def _one_weight_underflows(
    theta: Array, p: Array, expected: Array, accuracy: Accuracy, edges: _Exponents
) -> str | None:
    """Whether an arm that was too far behind for a float is now on its way back."""
    gaps = theta - theta.min(axis=1, keepdims=True)
    widest = gaps.max(axis=0)
    is_returning = (widest > -math.log(accuracy.underflow)) & (gaps[-1] < widest)
    if not (is_returning.any() and np.isfinite(p).all()):
        return None
    arm = int(np.where(is_returning, gaps[-1], np.inf).argmin())
    is_out_of_range = gaps[:, arm] > min(edges.loses_digits, widest[arm] - 1)
    then = "does not come back" if p[arm] < expected[arm] else "comes back too soon"
    return f"the weight of arm {arm} underflows near round {int(is_out_of_range.argmax()) + 1:,}, and {then}"


def _sum_is_floored(theta: Array, p: Array, expected: Array, accuracy: Accuracy, edges: _Exponents) -> bool:
    """Whether the weights are tiny but still in range, and the distribution is the right one times a number under 1."""
    are_tiny = -math.log(accuracy.epsilon) / 2 < theta.min() < edges.loses_digits
    falls_short = 0 < p.sum() < 1 - accuracy.solver
    return bool(are_tiny and falls_short and np.allclose(p / p.sum(), expected, rtol=accuracy.solver))


def _is_subnormal_rounding(theta: Array, p: Array, band: Interval, edges: _Exponents) -> bool:
    """Whether some weights exp(−θ) are subnormal while the largest is not, and their rounding explains the error.

    Each such weight may be off by the least subnormal number, which the division by the sum of the weights magnifies.
    """
    if not theta.min() < edges.loses_digits < theta.max():
        return False
    error = len(p) * math.exp(theta.min() - edges.vanishes + 1)
    return bool(band.widened(error).meets(exactly(p)).all())


def _all_weights_leave(theta: Array, rate: Array, edges: _Exponents) -> str | None:
    """What happens to the largest weight, if it has reached an edge and was not beyond it a few rounds ago."""
    of_losses = -theta.min(axis=1)
    of_rewards = (rate * np.arange(len(theta))[:, None] - theta).max(axis=1)
    before = max(len(theta) - 1 - ENOUGH, 0)

    def has_just_reached(exponent: Array, soonest: float, latest: float) -> bool:
        return bool(exponent[-1] > soonest and exponent[before] < latest)

    if has_just_reached(of_losses, edges.sum_overflows, edges.overflows):
        return "overflow"
    if has_just_reached(-of_losses, edges.loses_digits, edges.vanishes):
        return "all underflow"
    if has_just_reached(of_rewards, edges.sum_overflows, edges.overflows):
        return "overflow"
    return None
