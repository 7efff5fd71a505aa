"""What tracing makes of a claim: its formulas just as it computed them, and what is known of their variables."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal, TypeAlias

import sympy

from omdcheck.verify.prove.algebra import CACHED, Expr
from omdcheck.verify.prove.region import Region, Signs

Operation = Literal["add", "multiply", "power", "exp", "log", "abs", "where", "nonnegative", "not", "and"]
"""The last three make conditions, which `where` takes as its first operand."""


@dataclass(frozen=True, eq=False)
class Term:
    """One operation. Nothing is simplified, so t/t still shows that it has no value at 0."""

    operation: Operation
    operands: tuple[Formula, ...]

    @cached_property
    def free_symbols(self) -> frozenset[Expr]:
        return frozenset().union(*[operand.free_symbols for operand in self.operands])


Formula: TypeAlias = "Term | Expr"


@lru_cache(CACHED)
def term(operation: Operation, operands: tuple[Formula, ...]) -> Term:
    """The same object for the same computation, so that a sum which a claim takes twice is known to be one number."""
    return Term(operation, operands)


def variables_of(formula: Formula) -> list[Expr]:
    """In an order that is the same on every run."""
    return sorted(formula.free_symbols, key=lambda variable: variable.name)


def times(a: Formula, b: Formula) -> Term:
    return term("multiply", (a, b))


def plus(a: Formula, b: Formula) -> Term:
    return term("add", (a, b))


def minus(a: Formula, b: Formula) -> Term:
    return plus(a, times(sympy.S.NegativeOne, b))


@dataclass(frozen=True, eq=False)
class Total:
    """The sum of `summand` over the coordinates is `value`: a variable that names it, or 1 on the simplex."""

    value: Expr
    summand: Formula


@dataclass(frozen=True, eq=False)
class Precondition:
    """In the claim's domain, the formula has one of these signs at every coordinate."""

    formula: Formula
    signs: Signs


@dataclass(frozen=True, eq=False)
class Setting:
    """What is known at every point of a claim's domain."""

    region: Region
    coordinates: frozenset[Expr]
    """The variables that stand for one coordinate of a vector, the same for all. The others are numbers."""
    totals: tuple[Total, ...]
    """A summand mentions only the totals before it."""
    preconditions: tuple[Precondition, ...]

    def has_totals(self, formula: Formula) -> bool:
        return any(total.value in formula.free_symbols for total in self.totals)

    def before(self, index: int) -> Setting:
        """What does not depend on this total or a later one, which may yet turn out to be infinite."""
        later = frozenset().union(*[total.value.free_symbols for total in self.totals[index:]])
        preconditions = tuple(each for each in self.preconditions if not each.formula.free_symbols & later)
        return replace(self, totals=self.totals[:index], preconditions=preconditions)
