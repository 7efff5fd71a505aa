"""What a traced claim returns, as relations between formulas."""

from __future__ import annotations

import sympy

from omdcheck.language.statement import Statement, by_label
from omdcheck.verify.prove.rules.region import NONNEGATIVE, ZERO
from omdcheck.verify.prove.rules.terms import Relation, Term
from omdcheck.verify.prove.tracing.record import RECORD
from omdcheck.verify.prove.tracing.refusals import refuse
from omdcheck.verify.prove.tracing.symbolic import applied, lift

SIGNS = {"≤": NONNEGATIVE, "=": ZERO}


def stated(result: object) -> dict[str, Relation]:
    parts = by_label(result)
    if not parts or (isinstance(result, dict) and len(parts) < len(result)):
        refuse("states nothing, or gives two statements one label")
    if not all(isinstance(part, Statement) and part.relation in SIGNS for part in parts.values()):
        refuse("returns something other than leq or eq")
    return {label: _relation(part) for label, part in parts.items()}


def _relation(statement: Statement) -> Relation:
    lhs, rhs = lift(statement.lhs), lift(statement.rhs)
    applied("add", lhs, rhs)  # Their shapes must match.
    return Relation(lhs._formula, rhs._formula, SIGNS[statement.relation])


def between_squares(relation: Relation) -> Relation:
    """For two norms, √a ≤ √b is a ≤ b. The rules can take sums apart, but not their roots."""
    record = RECORD.get()
    match relation.lhs, relation.rhs:
        case Term("power", (a, sympy.S.Half)), Term("power", (b, sympy.S.Half)):
            if record.signs_of(a).low >= 0 and record.signs_of(b).low >= 0:
                return Relation(a, b, relation.signs)
    return relation
