"""A check on the tracer: at a few points, its formulas must agree with the claim in ball arithmetic."""

from __future__ import annotations

import math
import operator
import random
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce
from typing import Any

from omdcheck.language import python
from omdcheck.language.claim import Claim, Inputs, Statement, eq, leq
from omdcheck.language.deciding import decide
from omdcheck.language.domain import Domain, FeasibleSets, Options, Points, Reals, Regularizers
from omdcheck.language.statement import by_label
from omdcheck.verify.prove.rules.algebra import Exp, Expr, as_fraction
from omdcheck.verify.prove.rules.region import ZERO
from omdcheck.verify.prove.rules.terms import Formula, Source, Term
from omdcheck.verify.prove.tracing.arguments import Variant
from omdcheck.verify.prove.tracing.projections import TracedBall, TracedSet
from omdcheck.verify.prove.tracing.record import Record
from omdcheck.verify.prove.tracing.regularizers import TracedPsi

AGREEMENTS = 3
"""How many points are compared."""
MOST_DRAWS = 200
"""Preconditions may leave most points outside the domain."""


def disagreement(claim: Claim, variant: Variant, record: Record) -> str | None:
    """None if the formulas agree with the claim. Otherwise what is wrong, to complete "It …"."""
    comparing = replace(claim, function=lambda m, /, **arguments: _comparisons(claim, record, m, arguments))
    generator = random.Random(0)
    agreements = 0
    for draw in range(MOST_DRAWS):
        outcome = decide(comparing, _case(claim, variant, generator, draw)).outcome
        if outcome not in ("true", "tie", "outside"):
            return "does not give the same numbers in ball arithmetic as the formulas that were traced from it"
        agreements += outcome != "outside"
        if agreements == AGREEMENTS:
            break
    return None if agreements else "has too few points in its domain to compare it with the formulas traced from it"


@dataclass
class Point:
    """The values of a record's formulas at one case. Within a run, that is in its last round."""

    m: Any
    record: Record
    arguments: dict[str, Any]
    sizes: dict[str, int]
    arms: dict[Expr, int] = field(default_factory=dict)
    """The arm of each expectation that is being summed."""
    given: dict[Formula, Any] = field(default_factory=dict)
    """The value of each root that is being looked for."""
    _values: dict[Formula, Any] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.sizes[self.record.axis]

    @property
    def runs(self) -> Any:
        return self.m.runs

    def value(self, formula: Formula) -> Any:
        if formula not in self._values:
            self._values[formula] = self.given[formula] if formula in self.given else self._computed(formula)
        return self._values[formula]

    def vector(self, formula: Formula) -> Any:
        return self.value(formula) + 0 * self.m.uniform(self.size)

    def total(self, summand: Formula) -> Any:
        return self.m.sum(self.vector(summand))

    def total_over_rounds(self, formula: Formula, is_vector: bool) -> Any:
        rows = self.value(formula)
        return self.m.sum(rows) if rows.ndim == 1 + is_vector else self.sizes["T"] * rows

    def with_arm(self, hit: Expr, arm: int) -> Point:
        free_of_it = {known: value for known, value in self._values.items() if hit not in self.record.arms_of(known)}
        return replace(self, arms=self.arms | {hit: arm}, _values=free_of_it)

    def root(self, variable: Expr, formula: Formula, ends: tuple[Fraction, ...]) -> Any:
        earlier = dict(self._values)

        def f(at: Any) -> Any:
            moved = replace(self, given=self.given | {variable: at}, _values=dict(earlier))
            value = moved.value(formula)
            earlier.update({known: x for known, x in moved._values.items() if _is_before(known, variable, self.record)})
            return value

        return self.m.root(f, *ends)

    def regularizer(self, psi: TracedPsi) -> Any:
        return getattr(self.m, psi.name)(*map(self.value, psi._parameters()))

    def feasible_set(self, onto: TracedSet) -> Any:
        if isinstance(onto, TracedBall):
            return self.m.Ball(self.value(onto.radius._formula), onto.norm)
        ends = zip(onto._ends(), (-math.inf, math.inf))
        return getattr(self.m, type(onto).__name__.removeprefix("Traced"))(
            *[no if end is None else self.value(end._formula) for end, no in ends]
        )

    def _computed(self, formula: Formula) -> Any:
        m = self.m
        if isinstance(formula, Term):
            return _OPERATIONS[formula.operation](m, *map(self.value, formula.operands))
        if formula.is_Rational:
            return m.ratio(as_fraction(formula))
        if formula in self.record.definitions:
            return self.record.definitions[formula].value(self)
        if formula.is_Symbol:
            return m.ratio(self.arguments[formula.name])
        values = [self.value(argument) for argument in formula.args]
        if formula.is_Function:
            return m.exp(*values) if isinstance(formula, Exp) else m.log(*values)
        return reduce(operator.pow if formula.is_Pow else operator.add if formula.is_Add else operator.mul, values)


def _is_before(formula: Formula, variable: Expr, record: Record) -> bool:
    """Whether it has only variables that were defined before this one."""
    defined = list(record.definitions)
    return formula.free_symbols.isdisjoint(defined[defined.index(variable) :])


def _comparisons(claim: Claim, record: Record, m: Any, arguments: dict[str, Any]) -> list[Statement]:
    """Each side, precondition and total of the record against the claim's own, as the statements of a claim."""
    sizes = {
        axis: size for name, domain in claim.domains.items() for axis, size in zip(domain.axes, _shape(arguments[name]))
    }
    point = Point(m, record, {name: copy(argument) for name, argument in arguments.items()}, sizes)
    actual = by_label(python.exactly(claim.function)(m, **arguments))
    is_equation = {label: statement.relation == "=" for label, statement in actual.items()}
    if is_equation != {label: traced.signs == ZERO for label, traced in record.statements.items()}:
        raise ValueError("The claim makes other statements than those that were traced.")

    pairs = [(traced, actual[label].lhs, actual[label].rhs) for label, traced in record.statements.items()]
    pairs += [(traced, run.cost, run.drop) for traced, run in zip(record.rounds.values(), m.runs, strict=True)]
    comparisons = []
    for traced, lhs, rhs in pairs:
        comparisons += [eq(point.value(traced.lhs), lhs), eq(point.value(traced.rhs), rhs)]
    settings = [obligation.setting for obligation in record.obligations]
    for known in dict.fromkeys(known for setting in settings for known in setting.preconditions):
        if known.source in (Source.ASSUMPTION, Source.EXISTENCE, Source.DEFINITION):
            state = eq if known.signs == ZERO else leq
            comparisons.append(state(point.value(known.relation.lhs), point.value(known.relation.rhs)))
    for total in dict.fromkeys(total for setting in settings for total in setting.totals if total.value.is_Rational):
        comparisons.append(eq(point.total(total.summand), point.value(total.value)))
    return comparisons


def _shape(argument: Any) -> tuple[int, ...]:
    return getattr(argument, "shape", ())


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": lambda m, a, b: a + b,
    "multiply": lambda m, a, b: a * b,
    "power": lambda m, a, b: a**b,
    "exp": lambda m, a: m.exp(a),
    "log": lambda m, a: m.log(a),
    "abs": lambda m, a: abs(a),
    "where": lambda m, condition, a, b: m.where(condition, a, b),
    "nonnegative": lambda m, a: a >= 0,
    "not": lambda m, condition: ~condition,
    "and": lambda m, first, second: first & second,
}


def _case(claim: Claim, variant: Variant, generator: random.Random, draw: int) -> Inputs:
    sizes = {}
    for axis, beyond_least in (("d", draw % 3), ("T", (draw + 1) % 3)):
        least, most = claim.range(axis) or (1, 1)
        sizes[axis] = min(least + beyond_least, most or least + 2)
    return {name: _value(domain, variant.get(name), generator, sizes) for name, domain in claim.domains.items()}


def _value(domain: Domain, chosen: object, generator: random.Random, sizes: dict[str, int]) -> object:
    match domain:
        case Points():
            return [generator.uniform(0.1, 1) for _ in range(sizes["d"])]
        case Reals(axes=()):
            return _number(domain, generator)
        case Reals(axes=(axis, *inner)):
            return [_value(replace(domain, axes=tuple(inner)), None, generator, sizes) for _ in range(sizes[axis])]
        case Regularizers():
            return [chosen, generator.choice((0.25, 0.5, 0.875, 1.0))] if chosen == "Tsallis" else [chosen]
        case FeasibleSets():
            return [generator.choice((0, 0.875)) / sizes["d"], min(generator.choice((1.125, 4)) / sizes["d"], 1)]
        case Options(values=None):
            return generator.randrange(sizes["d"])
        case Options(values=range() as values) if chosen is None:
            nearest_zero = min(max(0, values[0]), values[-1])
            return generator.randint(max(values[0], nearest_zero - 100), min(values[-1], nearest_zero + 100))
    return chosen


def _number(reals: Reals, generator: random.Random) -> float:
    """Near the point of the range that is closest to 0, where preconditions tend to hold and balls stay narrow."""
    centre = min(max(0.0, reals.low), reals.high)
    reach = max(abs(centre), 1) * 10 ** generator.uniform(-2, 0.5)
    return generator.uniform(max(reals.low, centre - reach), min(reals.high, centre + reach))
