"""Laws that wrong learners often follow. Each is the right law with one part changed."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from omdcheck.catalog import LEARNERS, LearnerKind, Parameter
from omdcheck.catalog.laws import estimators
from omdcheck.catalog.laws.evidence import TraceEvidence
from omdcheck.catalog.laws.geometry import EuclideanGeometry, Geometry, PowerGeometry
from omdcheck.catalog.laws.interval import Array, Interval, exactly
from omdcheck.catalog.laws.law import Estimator
from omdcheck.gate.diagnosis.window import Family, Suspect

Change = Callable[[Array], Array]


def of_signs(right: Suspect) -> Iterator[Suspect]:
    """Learners that do not move, or move the wrong way."""
    yield _with_estimates(right, "it plays uniformly, whatever the losses", np.zeros_like)
    yield _with_losses(right, "it treats losses as rewards", lambda g: 1 - g)
    text = "it treats losses as rewards"
    if right.law.geometry(right.parameters).has_poles:
        text += ", or its normaliser takes the root beyond the poles"
    yield _with_estimates(right, text, np.negative)


def of_importance_weights(right: Suspect) -> Iterator[Suspect]:
    """Bandits that build another estimate."""
    d = right.parameters["d"]
    mixing = right.law.mixing(right.parameters)

    def multiplied(g: Array, x: Array, rate: Array, seen: TraceEvidence) -> Array:
        return seen.drawn * g * x

    def before_mixing(x: Array) -> Array:
        return abs(x - mixing / d) / (1 - mixing)

    text = "there is no importance weight: it does not divide by the arm's probability"
    yield _with_divisors(right, text, np.ones_like)
    yield _with_divisors(right, "it divides by the previous round's probability", _previous_rows)
    yield _with_divisors(right, "it divides by 1/d, and not by the arm's probability", lambda x: np.full_like(x, 1 / d))
    yield _with_estimator(right, "it multiplies by the arm's probability", multiplied)
    yield _with_estimator(right, "it weights the reward, and not the loss", estimators.weighted_reward)
    yield _with_estimator(right, "it uses the plain estimate loss/probability, with no baseline", estimators.weighted)
    if 0 < mixing < 1:
        yield _with_divisors(right, "it divides by the probability before mixing", before_mixing)


def of_steps(kind: LearnerKind, right: Suspect) -> Iterator[Suspect]:
    """Learners with the right estimate, which step by it in another way or at another time."""
    law = right.law
    if kind.schedule:
        stated = re.sub(r"\bt\b", "max(t-1,1)", right.parameters["schedule"])
        behind = (
            "its schedule is off by one round (behind): it uses ηₜ in round t + 1, as some papers do. "
            f"If that is meant, state the schedule as {stated}"
        )
        yield _with_clock(right, behind, lambda t: np.maximum(t - 1, 1))
        yield _with_clock(right, "its schedule is off by one round (ahead)", lambda t: t + 1)

    if not law.keeps_totals:
        text = "it is FTRL where OMD was meant: it keeps totals, and not what it played"
        yield replace(right, text=text, law=replace(law, keeps_totals=True))
    elif not kind.has_fixed_rate:
        text = "it is OMD where FTRL was meant: each loss keeps the rate of its own round"
        descent = replace(right, text=text, law=replace(law, keeps_totals=False))
        yield descent
        yield _with_clock(descent, text, lambda t: t + 1)

    geometry = law.geometry(right.parameters)
    if not geometry.is_entropy:
        divided = _DividedEuclidean() if geometry.reaches_zero else _DividedPower(geometry.q)
        text = "it divides by the sum, where the Bregman projection is needed"
        yield replace(right, text=text, law=replace(law, geometry=lambda parameters: divided, keeps_totals=False))

    yield _with_estimates(right, "each update takes effect one round late", _one_row_later)


def families(kind: LearnerKind, right: Suspect) -> Iterator[Family]:
    """Wrong laws with a number in them. A range runs from the least that could be seen to the most that is likely."""
    law = right.law
    given = right.parameters

    def scaled_rate(factor: float) -> Suspect:
        scaled = replace(law, rate=lambda seen: law.rate(seen).times(exactly(np.array(factor))))
        return Suspect(f"it matches {kind.reference} with η {_times(factor, given['d'])}", scaled, given)

    def other_value(parameter: Parameter) -> Family:
        def member(value: float) -> Suspect:
            name = parameter.name
            shown = _shown_apart(value, given[name])
            text = f"it matches {kind.reference} with {name} = {shown}, on a run where {given[name]:.6g} was given"
            return Suspect(text, law, {**given, name: value})

        return Family(parameter.low / 10, min(parameter.most, 10 * parameter.high), member)

    def mixed(weight: float) -> Suspect:
        text = f"it mixes in the uniform distribution with weight {weight:.6g}"
        return Suspect(text, replace(law, mixing=lambda parameters: weight), given)

    def padded(epsilon: float) -> Suspect:
        text = f"it adds {epsilon:.6g} to the divisor"
        # A smaller number is a guard against dividing by zero, and no choice of algorithm.
        if kind.name == "exp3" and epsilon >= LEARNERS["exp3-ix"].parameters[-1].low:
            text += ", which makes it `exp3-ix`"
        return _with_divisors(right, text, lambda x: x + epsilon)

    def clipped(least: float) -> Suspect:
        return _with_divisors(right, f"it clips the divisor at {least:.6g}", lambda x: np.maximum(x, least))

    def capped(cap: float) -> Suspect:
        return _with_estimates(right, f"its estimates are capped at {cap:.6g}", lambda g: np.clip(g, -cap, cap))

    yield Family(1e-4, 1e4, scaled_rate)
    yield from (other_value(parameter) for parameter in kind.parameters if parameter.name != "eta")
    yield Family(1e-12, 0.999, mixed)
    if kind.feedback == "bandit":
        yield Family(1e-14, 1, padded)
        yield Family(1e-7, 1, clipped)
        yield Family(1, 1e7, capped)


def _with_estimator(right: Suspect, text: str, estimate: Estimator) -> Suspect:
    return replace(right, text=text, law=replace(right.law, estimate=estimate))


def _with_losses(right: Suspect, text: str, change: Change) -> Suspect:
    return _with_estimator(right, text, lambda g, x, rate, seen: right.law.estimate(change(g), x, rate, seen))


def _with_divisors(right: Suspect, text: str, change: Change) -> Suspect:
    return _with_estimator(right, text, lambda g, x, rate, seen: right.law.estimate(g, change(x), rate, seen))


def _with_estimates(right: Suspect, text: str, change: Change) -> Suspect:
    return _with_estimator(right, text, lambda g, x, rate, seen: change(right.law.estimate(g, x, rate, seen)))


def _with_clock(right: Suspect, text: str, change: Change) -> Suspect:
    def rate(seen: TraceEvidence) -> Interval:
        return right.law.rate(replace(seen, t=change(seen.t)))

    return replace(right, text=text, law=replace(right.law, rate=rate))


def _previous_rows(x: Array) -> Array:
    return np.concatenate([x[:1], x[:-1]])


def _one_row_later(estimates: Array) -> Array:
    return np.concatenate([np.zeros_like(estimates[:1]), estimates[:-1]])


def _times(factor: float, d: int) -> str:
    """With two arms, a factor of d cannot be told from 2, and is called 2."""
    named = {d: "multiplied by d", 1 / d: "divided by d", 2: "doubled", 0.5: "halved"}
    for usual, text in named.items():
        if math.isclose(factor, usual):
            return text
    return f"multiplied by {_shown_apart(factor, 1)}"


def _shown_apart(value: float, right: float) -> str:
    """A fitted number to six digits, or to as many as it takes to tell it from the right one."""
    digits = next((digits for digits in range(6, 17) if f"{value:.{digits}g}" != f"{right:.{digits}g}"), 17)
    return f"{value:.{digits}g}"


def _divided_by_the_sum(geometry: Geometry, theta: Interval) -> Interval:
    low = geometry.unnormalised(theta.high)
    high = geometry.unnormalised(theta.low)
    return Interval(low / high.sum(axis=-1, keepdims=True), high / low.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class _DividedPower(PowerGeometry):
    primal = _divided_by_the_sum


@dataclass(frozen=True)
class _DividedEuclidean(EuclideanGeometry):
    primal = _divided_by_the_sum
