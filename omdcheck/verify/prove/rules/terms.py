"""What tracing makes of a claim: its formulas just as it computed them, and what is known of their variables."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property, lru_cache
from typing import Literal, TypeAlias

import sympy

from omdcheck.verify.prove.rules.algebra import CACHED, Expr
from omdcheck.verify.prove.rules.region import NONNEGATIVE, POSITIVE, ZERO, Region, Signs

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


def substituted(formula: Formula, values: Mapping[Expr, Formula]) -> Formula:
    """With these formulas in place of some variables. In a SymPy expression they must be SymPy's too."""

    @cache
    def within(part: Formula) -> Formula:
        if part.free_symbols.isdisjoint(values):
            return part
        if isinstance(part, Term):
            return term(part.operation, tuple(map(within, part.operands)))
        return part.xreplace(values)

    return within(formula)


@dataclass(frozen=True)
class Relation:
    """rhs − lhs has one of these signs: it is lhs ≤ rhs, lhs < rhs or lhs = rhs."""

    lhs: Formula
    rhs: Formula
    signs: Signs

    @property
    def formula(self) -> Term:
        return minus(self.rhs, self.lhs)

    def substituted(self, values: Mapping[Expr, Formula]) -> Relation:
        return Relation(substituted(self.lhs, values), substituted(self.rhs, values), self.signs)


def relations(condition: Term) -> list[Relation]:
    """What a condition says. One with an "or" in it says that its indicator is positive."""
    if (at_least := _sides(condition)) is not None:
        return [Relation(*at_least, NONNEGATIVE)]
    if condition.operation == "not" and (at_least := _sides(condition.operands[0])) is not None:
        return [Relation(at_least[1], at_least[0], POSITIVE)]
    if condition.operation == "not" and condition.operands[0].operation == "not":
        return relations(condition.operands[0].operands[0])
    if condition.operation == "and":
        first, second = map(_sides, condition.operands)
        if first is not None and first[::-1] == second:
            return [Relation(*second, ZERO)]
        return [relation for part in condition.operands for relation in relations(part)]
    return [Relation(sympy.S.Zero, term("where", (condition, sympy.S.One, sympy.S.Zero)), POSITIVE)]


def _sides(condition: Term) -> tuple[Formula, Formula] | None:
    """(a, b) for the condition a ≤ b, which is traced as b + (−1)·a ≥ 0."""
    if condition.operation != "nonnegative":
        return None
    match condition.operands[0]:
        case Term("add", (b, Term("multiply", (sympy.S.NegativeOne, a)))):
            return a, b
    return sympy.S.Zero, condition.operands[0]


@dataclass(frozen=True, eq=False)
class Total:
    """The sum of `summand` over the coordinates is `value`: a variable that names it, or a number such as 1."""

    value: Expr
    summand: Formula


class Source(Enum):
    """Why a precondition is true."""

    ASSUMPTION = "an assumption of the claim"
    EXISTENCE = "the existence of a point that the claim takes"
    DEFINITION = "the definition of an unknown"
    KEEPS = "what the run keeps"
    INDUCTION = "the sum of the rounds' inequalities"
    LEMMA = "a lemma"


@dataclass(frozen=True, eq=False)
class Precondition:
    """A relation that holds at every coordinate of every point of a setting."""

    relation: Relation
    source: Source = Source.ASSUMPTION
    lemma: str = ""
    """The id of the claim that it is cited from."""

    @cached_property
    def formula(self) -> Formula:
        return self.relation.formula

    @property
    def signs(self) -> Signs:
        return self.relation.signs


@dataclass(frozen=True, eq=False)
class Setting:
    """What is known at one place in a claim, at every point of its domain."""

    region: Region
    coordinates: frozenset[Expr]
    """The variables that stand for one coordinate of a vector, the same for all. The others are numbers."""
    totals: tuple[Total, ...]
    """A summand mentions only the totals before it."""
    preconditions: tuple[Precondition, ...]

    @cached_property
    def named_totals(self) -> list[Expr]:
        """But for the number of coordinates, which serves as a plain number until there is a sum to take."""
        return [total.value for total in self.totals if total.value.is_Symbol and total.summand != 1]

    def has_totals(self, formula: Formula) -> bool:
        return not formula.free_symbols.isdisjoint(self.named_totals)
