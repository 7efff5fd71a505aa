"""Tracing a claim: call its function on symbolic values, for one combination of its discrete arguments."""

from __future__ import annotations

from contextvars import copy_context

from omdcheck.language.claim import Claim
from omdcheck.verify.prove.tracing import arguments, plain_python
from omdcheck.verify.prove.tracing.record import RECORD, Record
from omdcheck.verify.prove.tracing.refusals import REFUSALS, Untraceable
from omdcheck.verify.prove.tracing.statements import between_squares, stated
from omdcheck.verify.prove.tracing.tracer import Tracer


def trace(claim: Claim, variant: arguments.Variant) -> Record:
    """Its statements are the last obligations of the record. Raises `Untraceable`, and nothing else."""
    return copy_context().run(_in_own_context, claim, variant)


def _in_own_context(claim: Claim, variant: arguments.Variant) -> Record:
    refusals: list[str] = []
    record = arguments.new_record(claim)
    REFUSALS.set(refusals)
    RECORD.set(record)
    try:
        _trace(claim, variant, record)
    except (Exception, SystemExit, Untraceable) as error:
        refusals.append(f"raises {type(error).__name__} on symbolic values")
    if refusals:
        raise Untraceable(refusals[0])
    return record


def _trace(claim: Claim, variant: arguments.Variant, record: Record) -> None:
    m = Tracer()
    given = {name: arguments.symbolic(m, name, domain, variant) for name, domain in claim.domains.items()}
    with plain_python.reading(claim.function):
        record.statements = stated(claim.function(m, **given))
    for label, relation in record.statements.items():
        record.require(label, between_squares(relation))
