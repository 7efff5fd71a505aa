"""Comparisons, logic and `where`."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeGuard

import numpy as np

from omdcheck.language.backend import Backend, Data
from omdcheck.language.constants import Unsupported
from omdcheck.language.statement import Statement
from omdcheck.language.value import Value, alike, lift, pair, result, supports


class Equations(Value):
    """A condition that holds only where some real numbers are equal, which random cases almost never are.

    It is decided when it is first needed. Until then `m.assume` can hand its equations to a solver.
    """

    def __init__(
        self, backend: Backend, sides: list[tuple[Data, Data]], others: list[Value], decide: Callable[[], Value]
    ) -> None:
        self.backend = backend
        self.sides = sides
        self.others = others
        """The conditions that must hold besides."""
        self._decide = decide
        self.is_constant = False
        self.is_real = False

    @cached_property
    def data(self) -> Data:  # type: ignore[override]
        return self._decide().data

    @property
    def is_boolean(self) -> bool:
        return True

    def __copy__(self) -> Value:
        return Equations(self.backend, self.sides, self.others, self._decide) if self.sides else super().__copy__()

    def _prepare_to_take(self, new: Value) -> None:
        super()._prepare_to_take(new)
        self.sides = []  # From now on it is a condition like any other.


class Inequality(Value):
    """lhs ≤ rhs as a condition that is decided when it is first needed."""

    def __init__(self, lhs: Value, rhs: Value) -> None:
        self.backend = lhs.backend
        self.lhs, self.rhs = lhs.__copy__(), rhs.__copy__()
        self.is_constant = False
        self.is_real = False

    @cached_property
    def data(self) -> Data:  # type: ignore[override]
        return self.backend.at_least(self.rhs.reals, self.lhs.reals)


def as_statement(backend: Backend, condition: object) -> Statement:
    if isinstance(condition, Inequality) and "data" not in vars(condition):
        relation, sides = "≤", (condition.lhs.reals, condition.rhs.reals)
    elif has_equations(condition) and len(condition.sides) == 1 and not condition.others:
        relation, sides = "=", condition.sides[0]
    else:
        is_broken = (~truth(backend, condition)).any()
        relation, sides = "≤", (is_broken.reals, lift(backend, 0).reals)
    lhs, rhs = (Value(backend, side) for side in np.broadcast_arrays(*sides))
    return Statement(relation, lhs, rhs)


def has_equations(condition: object) -> TypeGuard[Equations]:
    return isinstance(condition, Equations) and bool(condition.sides)


def truth(backend: Backend, a: object) -> Value:
    """Whether each number is other than 0."""
    a = lift(backend, a)
    return a if a.is_boolean else a != 0


def _condition(data: Data, *operands: Value) -> Value:
    return Value(operands[0].backend, data, all(operand.is_constant for operand in operands))


@supports(np.greater_equal)
def greater_equal(backend: Backend, a: object, b: object) -> Value:
    a, b = pair(backend, a, b)
    if backend.keeps_sides and (a.is_real or b.is_real):
        return Inequality(b, a)
    x, y = alike([a, b])
    return result(backend.at_least(x, y) if x.dtype.kind not in "bi" else x >= y, a, b)


@supports(np.less_equal)
def less_equal(backend: Backend, a: object, b: object) -> Value:
    return greater_equal(backend, b, a)


@supports(np.less)
def less(backend: Backend, a: object, b: object) -> Value:
    return ~greater_equal(backend, a, b)


@supports(np.greater)
def greater(backend: Backend, a: object, b: object) -> Value:
    return ~greater_equal(backend, b, a)


@supports(np.equal)
def equal(backend: Backend, a: object, b: object) -> Value:
    if b is None:
        return lift(backend, False)
    a, b = lift(backend, a).__copy__(), lift(backend, b).__copy__()

    def decide() -> Value:
        return (a >= b) & (b >= a)

    if (a.is_constant and b.is_constant) or not (a.is_real or b.is_real):
        return decide()
    return Equations(backend, [(a.reals, b.reals)], [], decide)


@supports(np.not_equal)
def not_equal(backend: Backend, a: object, b: object) -> Value:
    return ~equal(backend, a, b)


@supports(np.logical_not)
def logical_not(backend: Backend, a: object) -> Value:
    a = truth(backend, a)
    return _condition(~a.data, a)


@supports(np.logical_and)
def logical_and(backend: Backend, a: object, b: object) -> Value:
    first, second = parts = [truth(backend, a).__copy__(), truth(backend, b).__copy__()]
    equations = [part for part in parts if has_equations(part)]
    others = [part for part in parts if not has_equations(part)]

    def decide() -> Value:
        return _condition(first.data & second.data, first, second)

    if not equations:
        return decide()
    sides = [both for part in equations for both in part.sides]
    return Equations(backend, sides, others + [other for part in equations for other in part.others], decide)


@supports(np.logical_or)
def logical_or(backend: Backend, a: object, b: object) -> Value:
    a, b = truth(backend, a), truth(backend, b)
    return _condition(a.data | b.data, a, b)


@supports(np.logical_xor)
def logical_xor(backend: Backend, a: object, b: object) -> Value:
    a, b = truth(backend, a), truth(backend, b)
    return _condition(a.data ^ b.data, a, b)


def _on_conditions(logical: Callable[..., Value], backend: Backend, *operands: object) -> Value:
    values = [lift(backend, operand) for operand in operands]
    if not all(value.is_boolean for value in values):
        raise Unsupported("&, |, ^ and ~ take conditions. Put each comparison in parentheses: (a > 0) & (b > 0).")
    return logical(backend, *values)


supports(np.invert)(partial(_on_conditions, logical_not))
supports(np.bitwise_and)(partial(_on_conditions, logical_and))
supports(np.bitwise_or)(partial(_on_conditions, logical_or))
supports(np.bitwise_xor)(partial(_on_conditions, logical_xor))


@supports(np.nonzero)
def nonzero(backend: Backend, a: object) -> tuple[Data, ...]:
    return np.nonzero(truth(backend, a).plain())


@supports(np.flatnonzero)
def flatnonzero(backend: Backend, a: object) -> Data:
    return np.flatnonzero(truth(backend, a).plain())


def where(backend: Backend, condition: object, a: object, b: object) -> Value:
    """The side that is not chosen may be undefined."""
    condition, a = pair(backend, truth(backend, condition), a)
    a, b = pair(backend, a, b)
    return result(np.where(condition.data, *alike([a, b])), condition, a, b)


@supports(np.where)
def _where(backend: Backend, condition: object, *sides: object) -> Value | tuple[Data, ...]:
    return where(backend, condition, *sides) if sides else nonzero(backend, condition)
