"""A check on the tracer: at a few points, its formulas must agree with the claim in ball arithmetic."""

from __future__ import annotations

import math
import random
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cache
from typing import Any

from omdcheck.language import python
from omdcheck.language.claim import Claim, Inputs, Statement, eq, leq
from omdcheck.language.deciding import decide
from omdcheck.language.domain import Domain, Options, Points, Reals, Regularizers
from omdcheck.verify.prove.algebra import Expr, as_fraction
from omdcheck.verify.prove.region import NONNEGATIVE
from omdcheck.verify.prove.terms import Formula, Term
from omdcheck.verify.prove.trace import Trace, by_label

AGREEMENTS = 4
"""How many points are compared."""
MOST_DRAWS = 200
"""Preconditions may leave most points outside the domain."""
SOLVERS = ("root", "project", "omd_step")
"""The names of `m` for which the tracer makes an unknown."""


def disagreement(claim: Claim, trace: Trace) -> str | None:
    """None if the formulas agree with the claim. Otherwise what is wrong, to complete "It …"."""
    comparing = replace(claim, function=lambda m, /, **arguments: _comparisons(claim, trace, m, arguments))
    generator = random.Random(0)
    agreements = 0
    for draw in range(MOST_DRAWS):
        outcome = decide(comparing, _case(claim, trace, generator, draw)).outcome
        if outcome not in ("true", "tie", "outside"):
            return "does not give the same numbers in ball arithmetic as the formulas that were traced from it"
        agreements += outcome != "outside"
        if agreements == AGREEMENTS:
            break
    return None if agreements else "has too few points in its domain to compare it with the formulas traced from it"


class _Listening:
    """An arithmetic that keeps what its solvers return."""

    def __init__(self, m: Any) -> None:
        self._m = m
        self.results: list[Any] = []

    def __getattr__(self, name: str) -> Any:
        if name not in SOLVERS:
            return getattr(self._m, name)

        def solve(*arguments: object, **named: object) -> Any:
            earlier = list(self.results)  # the tracer does not look inside the function of a root
            result = getattr(self._m, name)(*arguments, **named)
            self.results = [*earlier, result]
            return result

        return solve


def _comparisons(claim: Claim, trace: Trace, m: Any, arguments: dict[str, Any]) -> list[Statement]:
    """Each side, precondition and total of the trace against the claim's own, as the statements of a claim."""
    listening = _Listening(m)
    actual = by_label(python.exactly(claim.function)(listening, **{name: copy(x) for name, x in arguments.items()}))
    relations = {label: statement.relation for label, statement in actual.items()}
    if relations != {label: traced.relation for label, traced in trace.statements.items()}:
        return [eq(0, 1)]

    values: dict[Expr, Callable[[], Any]] = {}
    for variable in trace.setting.region.interval:
        values[variable] = lambda name=variable.name: m.ratio(arguments.get(name, math.pi))  # type: ignore[misc]
    for name, order in trace.orders.items():
        values[order] = lambda name=name: arguments[name].q  # type: ignore[misc]
    for total in trace.setting.totals:
        values[total.value] = lambda total=total: m.sum(evaluate(total.summand))  # type: ignore[misc]
    for unknown, result in zip(trace.unknowns, listening.results, strict=True):
        values[unknown.result] = lambda result=result: result  # type: ignore[misc]
        values[unknown.variable] = lambda unknown=unknown: unknown.value(m, evaluate)  # type: ignore[misc]

    @cache
    def evaluate(formula: Formula) -> Any:
        if isinstance(formula, Term):
            return _OPERATIONS[formula.operation](m, *map(evaluate, formula.operands))
        if formula.is_Rational:
            return m.ratio(as_fraction(formula))
        return values[formula]()

    comparisons = []
    for label, traced in trace.statements.items():
        comparisons += [eq(evaluate(traced.lhs), actual[label].lhs), eq(evaluate(traced.rhs), actual[label].rhs)]
    for precondition in trace.setting.preconditions:
        value = evaluate(precondition.formula)
        comparisons.append(leq(0, value) if precondition.signs == NONNEGATIVE else eq(m.where(value < 0, 1, 0), 1))
    comparisons += [eq(m.sum(evaluate(total.summand)), 1) for total in trace.setting.totals if total.value == 1]
    return comparisons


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


def _case(claim: Claim, trace: Trace, generator: random.Random, draw: int) -> Inputs:
    axis = next((axis for domain in claim.domains.values() for axis in domain.axes), None)
    least, most = (axis and claim.range(axis)) or (1, 1)
    length = min(least + draw % 3, most or least + 2)
    return {name: _value(domain, trace.variant.get(name), generator, length) for name, domain in claim.domains.items()}


def _value(domain: Domain, chosen: object, generator: random.Random, length: int) -> object:
    match domain:
        case Points():
            return [generator.uniform(0.1, 1) for _ in range(length)]
        case Reals(axes=()):
            return _number(domain, generator)
        case Reals():
            return [_number(domain, generator) for _ in range(length)]
        case Regularizers():
            return [chosen, generator.choice((0.25, 0.5, 0.875, 1.0))] if chosen == "Tsallis" else [chosen]
        case Options(values=range() as values) if chosen is None:
            return generator.choice(values[: generator.choice((100, None))])
    return chosen


def _number(box: Reals, generator: random.Random) -> float:
    """Near the point of the box that is closest to 0, where preconditions tend to hold and balls stay narrow."""
    centre = min(max(0.0, box.low), box.high)
    reach = max(abs(centre), 1) * 10 ** generator.uniform(-2, 1)
    return generator.uniform(max(box.low, centre - reach), min(box.high, centre + reach))
