"""The arguments of a traced claim: a variable for each continuous domain, and a variant for each discrete value."""

from __future__ import annotations

import itertools
import math
from fractions import Fraction
from typing import Any

import sympy

from omdcheck.language.ball_domain import InBall
from omdcheck.language.claim import Claim
from omdcheck.language.constants import simple_readings
from omdcheck.language.domain import Domain, End, FeasibleSets, Options, Points, Reals, Regularizers
from omdcheck.language.rationals import Integer
from omdcheck.verify.prove.rules.intervals import ExactInterval
from omdcheck.verify.prove.tracing import arms
from omdcheck.verify.prove.tracing.projections import TracedBall, TracedSimplex, know
from omdcheck.verify.prove.tracing.record import RECORD, Record, Unknown
from omdcheck.verify.prove.tracing.refusals import refuse
from omdcheck.verify.prove.tracing.symbolic import Arm, Symbolic, lift

FEW_INTEGERS = 12
"""So many values of an integer argument are taken one by one. More are covered by a real number in their range."""
MOST_VARIANTS = 64
"""Each is traced and proved by itself."""

Variant = dict[str, Any]
"""A value for each discrete argument. For a regularizer, its name."""


def variants(claim: Claim) -> list[Variant]:
    """Raises `Untraceable` if the domains are beyond the prover."""
    if claim.range("n"):
        refuse("takes a matrix")
    each = {name: values for name, domain in claim.domains.items() if (values := discrete_values(domain)) is not None}
    if math.prod(map(len, each.values())) > MOST_VARIANTS:
        refuse(f"has more than {MOST_VARIANTS} combinations of its discrete arguments")
    return [dict(zip(each, values)) for values in itertools.product(*each.values())]


def discrete_values(domain: Domain) -> list[Any] | None:
    """None for a domain that variables cover."""
    match domain:
        case Regularizers(choices=choices):
            return list(choices)
        case Options(values=range() as values) if values[FEW_INTEGERS:]:
            return None
        case Options(values=values):
            return None if values is None else list(values)
    if type(domain) not in (Reals, Points, InBall, FeasibleSets):
        refuse("has a kind of domain that the prover does not know")
    return None


def discrete(value: Any) -> Any:
    """One of a few values, as the claim gets it."""
    if isinstance(value, float):
        readings = set(simple_readings(value))
        return lift(readings.pop() if len(readings) == 1 else value)  # A plain float is refused.
    return Integer(value) if type(value) is int else value


def new_record(claim: Claim) -> Record:
    """It has d and T as real numbers in their ranges. The one that counts the coordinates is their sum of ones."""
    record = Record(set(claim.domains), axis="d" if claim.range("d") else "T")
    for axis in filter(claim.range, ("d", "T")):
        definition = Unknown(lambda point, axis=axis: point.sizes[axis])  # type: ignore[misc]
        record.sizes[axis] = record.unknown(axis, _interval(*size_ends(claim, axis)), definition)
    if record.axis in record.sizes:
        record.has_total(sympy.S.One, record.sizes[record.axis])
    return record


def size_ends(claim: Claim, axis: str) -> tuple[End, End]:
    least, most = claim.range(axis) or (1, None)
    return Fraction(least), math.inf if most is None else Fraction(most)


def symbolic(m: Any, name: str, domain: Domain, variant: Variant) -> Any:
    record = RECORD.get()
    match domain:
        case Points():
            x = _array(name, domain, ExactInterval(Fraction(0), Fraction(1), not domain.boundary))
            record.has_total(x._formula, sympy.S.One)
            return x
        case InBall(ends=(low, radius)):
            x = _array(name, domain, _interval(low, radius))
            know(TracedBall(Fraction(radius), domain.norm)._holds(x))
            return x
        case Reals(ends=tuple() as ends) | Options(ends=tuple() as ends) if name not in variant:
            return _array(name, domain, _interval(*ends))
        case Options(values=None):
            return Arm(arms.new_arm(record, Unknown(lambda point: point.arguments[name], f"the argument {name}")))
        case FeasibleSets():
            return _any_simplex(name)
        case Regularizers(choices=choices) if choices[variant[name]] is not None:
            return m.regularizer(choices[variant[name]])
        case Regularizers() if variant[name] == "Tsallis":
            order = Unknown(lambda point: point.arguments[name].q)
            return m.Tsallis(Symbolic(record.unknown("q", ExactInterval(Fraction(0), Fraction(1), True), order)))
        case Regularizers():
            return getattr(m, variant[name])()
    return discrete(variant[name])


def _array(name: str, domain: Domain, interval: ExactInterval) -> Symbolic:
    record = RECORD.get()
    variable = record.argument(name, interval, is_vector=record.axis in domain.axes)
    if "T" in domain.axes:
        record.by_round.append(variable)
    return Symbolic(variable, domain.axes)


def _any_simplex(name: str) -> TracedSimplex:
    record, unit = RECORD.get(), ExactInterval(Fraction(0), Fraction(1))
    floor = Symbolic(record.unknown("floor", unit, Unknown(lambda point: point.arguments[name].floor)))
    cap = Symbolic(record.unknown("cap", unit, Unknown(lambda point: point.arguments[name].cap)))
    d = Symbolic(record.sizes["d"])
    know((floor * d <= 1) & (cap * d >= 1))
    return TracedSimplex(floor, cap)


def _interval(low: End, high: End) -> ExactInterval:
    return ExactInterval(low, high, low == -math.inf, high == math.inf)
