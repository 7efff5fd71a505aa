"""`m.root` in a traced claim: any number between the given points at which the function is 0."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

import sympy

from omdcheck.verify.prove.rules.algebra import Expr, as_fraction
from omdcheck.verify.prove.rules.intervals import ExactInterval
from omdcheck.verify.prove.rules.region import ZERO
from omdcheck.verify.prove.rules.terms import Formula, Precondition, Relation, Source, Term
from omdcheck.verify.prove.tracing.callbacks import call_back
from omdcheck.verify.prove.tracing.record import RECORD, Unknown
from omdcheck.verify.prove.tracing.refusals import refuse
from omdcheck.verify.prove.tracing.symbolic import Symbolic, scalar


def root(f: Callable[[Symbolic], object], points: tuple[object, ...]) -> Symbolic:
    """The search finds a change of sign. That is a root if f has a value all the way, and no jump."""
    record, ends = RECORD.get(), tuple(map(_as_number, points))
    earlier: tuple[tuple[Expr, Formula], ...] = record.scope.unknowns.get(("roots", ends), ())
    for variable, formula in earlier:
        if _is_the_function_of(variable, formula, f):
            return Symbolic(variable)
    if record.citing:
        refuse(f"cites {record.citing}, which takes a root. Take the same root before m.use, so that it exists")

    meaning = f"is a root in [{min(ends)}, {max(ends)}]"
    definition = Unknown(lambda point: point.root(variable, formula, ends), meaning)
    variable = record.unknown("alpha#", ExactInterval(min(ends), max(ends)), definition)
    known_before, names_before = list(record.scope.preconditions), set(record.scope.intervals)
    formula = scalar(call_back("m.root", f, Symbolic(variable)))._formula
    sums = [total for total in record.scope.totals if total.value not in names_before and total.value.is_Symbol]
    moving = {variable, *[total.value for total in sums]}
    if record.scope.preconditions != known_before or record.scope.intervals.keys() != names_before | moving:
        refuse("gives m.root a function that assumes something, or solves for something")
    for each in moving:
        record.set_arms(each, record.arms_of(formula, each))
    record.require_finite(formula, "the function of a root has a value")
    record.has_roots = True
    if not any(_may_jump(part, moving) for part in (formula, *[total.summand for total in sums])):
        record.know(Precondition(Relation(formula, sympy.S.Zero, ZERO), Source.DEFINITION))
    record.scope.unknowns["roots", ends] = (*earlier, (variable, formula))
    return Symbolic(variable)


def _is_the_function_of(variable: Expr, formula: Formula, f: Callable[[Symbolic], object]) -> bool:
    record = RECORD.get()
    obligations = list(record.obligations)
    with record.inner_scope():
        is_same = scalar(call_back("m.root", f, Symbolic(variable)))._formula == formula
    record.obligations = obligations
    return is_same


def _may_jump(formula: Formula, moving: set[Expr]) -> bool:
    if not isinstance(formula, Term) or formula.free_symbols.isdisjoint(moving):
        return False
    is_a_choice = formula.operation == "where" and not formula.operands[0].free_symbols.isdisjoint(moving)
    return is_a_choice or any(_may_jump(operand, moving) for operand in formula.operands)


def _as_number(x: object) -> Fraction:
    number = RECORD.get().normal_form(scalar(x)._formula)
    if number is None or not number.is_Rational:
        refuse("has a bracket that is not a fixed fraction")
    return as_fraction(number)
