"""Series and sequences in a traced claim: their row in one round, and their sums over all rounds."""

from __future__ import annotations

from omdcheck.verify.prove.rules.algebra import Expr
from omdcheck.verify.prove.rules.terms import Formula, substituted, times
from omdcheck.verify.prove.tracing.record import Record, Unknown
from omdcheck.verify.prove.tracing.refusals import refuse


def enter(record: Record, t: Expr, names: dict[Formula, str]) -> dict[Expr, Expr]:
    """Give each series and sequence a variable for its row in round t, for the rest of this scope."""
    rows = {}
    for argument in record.by_round:
        definition = Unknown(
            lambda point, argument=argument: point.value(argument)[point.value(t) - 1],  # type: ignore[misc]
            f"is from {argument.name}, in round {t.name}",
        )
        is_vector = argument in record.coordinates and record.axis == "d"
        interval = record.scope.intervals[argument]
        rows[argument] = record.unknown(
            names.get(argument, f"{argument.name}ₜ"), interval, definition, is_vector=is_vector
        )
    record.scope.round = {t: rows}
    record.know_at(rows, _varying(record))
    return rows


def row(record: Record, formula: Formula, index: Formula) -> Formula:
    t, rows = next(iter(record.scope.round.items()), (None, {}))
    if t is None or record.key(index) != record.key(t - 1):
        refuse("takes another row of a series or a sequence than row t − 1, in the step of a run")
    if not formula.free_symbols & _varying(record) <= rows.keys():
        refuse("plays rounds that it has solved for")
    return substituted(formula, rows)


def total(record: Record, formula: Formula, is_vector: bool) -> Formula:
    """The sum over the rounds, in a claim whose coordinates are the arms. Only its sign is known."""
    if formula.free_symbols.isdisjoint(record.by_round):
        return times(record.sizes["T"], formula)
    key = "sum over the rounds", record.key(formula), is_vector
    if key not in record.scope.unknowns:
        record.require_finite(formula, "each sum is finite")
        definition = Unknown(lambda point: point.total_over_rounds(formula, is_vector), "is a sum over the rounds")
        record.scope.unknowns[key] = record.unknown("R#", record.signs_of(formula), definition, (formula,), is_vector)
    return record.scope.unknowns[key]


def _varying(record: Record) -> set[Expr]:
    """The variables that differ from round to round."""
    return record.coordinates if record.axis == "T" else set(record.by_round)
