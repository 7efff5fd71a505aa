"""Tracing a claim: call its function once for each combination of its discrete arguments, on symbolic values."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from omdcheck.language.claim import Claim, Statement
from omdcheck.language.constants import simple_readings
from omdcheck.language.domain import Box, Domain, FeasibleSets, Options, Points, Regularizers
from omdcheck.language.rationals import Integer
from omdcheck.verify.prove import plain_python
from omdcheck.verify.prove.checker import Goal
from omdcheck.verify.prove.intervals import Interval
from omdcheck.verify.prove.region import NONNEGATIVE, ZERO
from omdcheck.verify.prove.symbolic import REFUSALS, Untraceable, lift, refuse
from omdcheck.verify.prove.terms import Formula, Setting, minus
from omdcheck.verify.prove.tracer import Record, Tracer, Unknown

FEW_INTEGERS = 12
"""So many values of an integer argument are taken one by one. More are covered by a real number in their range."""
MOST_VARIANTS = 64
"""Each is traced and proved by itself."""
Q = "q"
"""The stem of the name of the Tsallis entropy's order."""

Variant = dict[str, Any]
"""A value for each discrete argument. For a regularizer, its name."""


@dataclass(frozen=True)
class Traced:
    """lhs ≤ rhs or lhs = rhs."""

    relation: str
    lhs: Formula
    rhs: Formula

    def goal(self, setting: Setting) -> Goal:
        return Goal(minus(self.rhs, self.lhs), ZERO if self.relation == "=" else NONNEGATIVE, setting.region, setting)


@dataclass(frozen=True)
class Trace:
    """One variant of a claim, as formulas."""

    variant: Variant
    setting: Setting
    statements: dict[str, Traced]
    identities: tuple[Traced, ...]
    """What the formulas rest on."""
    unknowns: tuple[Unknown, ...]
    points: dict[Formula, Formula]
    """A name for the result of each step and projection."""
    orders: dict[str, Formula]
    """The variable for q, by the name of each argument that is the Tsallis entropy."""


def variants(claim: Claim) -> list[Variant]:
    """Raises `Untraceable` if the domains are beyond the prover."""
    axes = {domain.axes for domain in claim.domains.values()} - {()}
    if len(axes) > 1 or any(len(each) > 1 for each in axes):
        refuse("has arguments with more than one index, such as rounds and arms")
    discrete = {name: values for name, domain in claim.domains.items() if (values := _values(domain)) is not None}
    if math.prod(map(len, discrete.values())) > MOST_VARIANTS:
        refuse(f"has more than {MOST_VARIANTS} combinations of its discrete arguments")
    return [dict(zip(discrete, values)) for values in itertools.product(*discrete.values())]


def trace(claim: Claim, variant: Variant) -> Trace:
    """Raises `Untraceable`, and nothing else."""
    refusals: list[str] = []
    token = REFUSALS.set(refusals)
    try:
        traced = _trace(claim, variant)
    except (Exception, SystemExit, Untraceable) as error:
        refusals.append(f"raises {type(error).__name__} on symbolic values")
    finally:
        REFUSALS.reset(token)
    if refusals:
        raise Untraceable(refusals[0])
    return traced


def by_label(result: Any) -> dict[str, Statement]:
    """What a claim's function returns, as its statements."""
    if isinstance(result, dict):
        return {str(label): part for label, part in result.items()}
    if isinstance(result, list | tuple | Iterator):
        return {f"part {i}": part for i, part in enumerate(result, 1)}
    return {"": result}


def _trace(claim: Claim, variant: Variant) -> Trace:
    record = Record(taken=set(claim.domains))
    m = Tracer(record)
    arguments = {name: _argument(claim, name, variant, record) for name in claim.domains}
    orders = {
        name: arguments[name].q._formula
        for name, domain in claim.domains.items()
        if isinstance(domain, Regularizers) and variant[name] == "Tsallis"
    }
    with plain_python.reading(claim.function, record.variable):
        statements = _statements(claim.function(m, **arguments))
    identities = tuple(Traced("=", lhs._formula, rhs._formula) for lhs, rhs in record.identities)
    return Trace(variant, record.setting, statements, identities, tuple(record.unknowns), record.points, orders)


def _statements(result: object) -> dict[str, Traced]:
    parts = by_label(result)
    if not parts or (isinstance(result, dict) and len(parts) < len(result)):
        refuse("states nothing, or gives two statements one label")
    if not all(isinstance(part, Statement) and part.relation in ("≤", "=") for part in parts.values()):
        refuse("returns something other than leq or eq")
    return {
        label: Traced(part.relation, lift(part.lhs)._formula, lift(part.rhs)._formula) for label, part in parts.items()
    }


def _values(domain: Domain) -> list[Any] | None:
    """None for a domain that one variable covers."""
    if type(domain) is Points or (type(domain) is Box and domain.ends is not None):
        return None
    if isinstance(domain, Regularizers):
        return list(domain.choices)
    if isinstance(domain, Options):
        if domain.values is None:
            refuse("takes an arm")
        return None if isinstance(domain.values, range) and domain.values[FEW_INTEGERS:] else list(domain.values)
    if isinstance(domain, FeasibleSets):
        refuse("takes a feasible set, which may have a floor or a cap")
    refuse("has a kind of domain that the prover does not know")


def _argument(claim: Claim, name: str, variant: Variant, record: Record) -> Any:
    m, domain = Tracer(record), claim.domains[name]
    match domain:
        case Points():
            x = record.variable(name, Interval(Fraction(0), Fraction(1), not domain.boundary), is_vector=True)
            record.sums_to_one(x)
            return x
        case Box(ends=(low, high)):
            return record.variable(name, Interval(low, high), is_vector=bool(domain.axes))
        case Options(values=range() as values) if name not in variant:
            return record.variable(name, Interval(Fraction(values[0]), Fraction(values[-1])))
        case Regularizers(choices=choices) if choices[variant[name]] is not None:
            return m.regularizer(choices[variant[name]])
        case Regularizers() if variant[name] == "Tsallis":
            order = record.new_name(Q) if Q in record.taken else Q
            record.taken.add(order)
            return m.Tsallis(record.variable(order, Interval(Fraction(0), Fraction(1), low_is_open=True)))
        case Regularizers():
            return getattr(m, variant[name])()
    value = variant[name]
    if isinstance(value, float):
        readings = set(simple_readings(value))
        return lift(readings.pop() if len(readings) == 1 else value)  # A plain float is refused.
    return Integer(value) if type(value) is int else value
