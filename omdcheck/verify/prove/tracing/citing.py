"""`m.use` in a traced claim. The lemma's function is called on the given formulas, and its statements become known.

That each argument lies in its domain, and that each precondition of the lemma is met, become obligations.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from omdcheck.language import python
from omdcheck.language.ball_domain import InBall
from omdcheck.language.claim import Claim
from omdcheck.language.domain import Domain, End, FeasibleSets, Options, Points, Reals, Regularizers
from omdcheck.verify.prove.rules.terms import Precondition, Source, relations
from omdcheck.verify.prove.tracing import arguments
from omdcheck.verify.prove.tracing.projections import TracedBall, TracedSimplex
from omdcheck.verify.prove.tracing.record import RECORD
from omdcheck.verify.prove.tracing.refusals import refuse
from omdcheck.verify.prove.tracing.regularizers import TracedPsi
from omdcheck.verify.prove.tracing.statements import stated
from omdcheck.verify.prove.tracing.symbolic import Arm, Comparison, Symbolic, lift, scalar, vector


def cite(m: Any, lemma: Claim, given: dict[str, Any]) -> None:
    record = RECORD.get()
    if record.citing:  # What the lemma itself cites belongs to its own proof.
        return
    record.lemmas.append(lemma)
    axes = {domain.axes for domain in lemma.domains.values()} - {()}
    if len(axes) > 1 or any(len(each) > 1 for each in axes):
        refuse(f"cites {lemma.id}, which has both rounds and coordinates")
    for [axis] in axes:
        size = Symbolic(record.sizes[record.axis])
        _require(f"{record.axis} is in the range of {lemma.id}", _within(size, *arguments.size_ends(lemma, axis)))

    passed = {}
    for name, domain in lemma.domains.items():
        passed[name] = _passed(lemma, name, given[name], is_for_each_coordinate=not axes)
        if isinstance(passed[name], Symbolic):
            record.require_finite(passed[name]._formula, f"{name} is finite for {lemma.id}")
            _require(f"{name} is in the domain of {lemma.id}", _in_domain(domain, passed[name]))
        elif isinstance(passed[name], TracedSimplex):
            _require(f"{name} is in the domain of {lemma.id}", [passed[name]._exists()])

    record.citing = lemma.id
    statements = stated(python.exactly(lemma.function)(m, **passed))
    record.citing = ""
    for relation in statements.values():
        record.know(Precondition(relation, Source.LEMMA, lemma.id))


def _passed(lemma: Claim, name: str, given: Any, is_for_each_coordinate: bool) -> Any:
    """The argument as the lemma's own proof had it. A lemma about numbers takes vectors coordinate by coordinate."""
    domain = lemma.domains[name]
    match domain:
        case Regularizers(choices=choices):
            if (
                isinstance(given, TracedPsi)
                and given.name in choices
                and choices[given.name] is given._formulas.separable
            ):
                return given
        case FeasibleSets():
            if isinstance(given, TracedSimplex):
                return given
        case Options(values=None):
            if isinstance(given, Arm):
                return given
        case Reals(axes=(_,)):
            return +vector(given)
        case _ if (values := arguments.discrete_values(domain)) is not None:
            for value in values:
                if _is_same(arguments.discrete(value), given):
                    return arguments.discrete(value)
        case _:
            return Symbolic(vector(given)._formula) if is_for_each_coordinate and lift(given)._axes else scalar(given)
    refuse(f"gives {lemma.id} a value of {name} that is not in its domain")


def _is_same(value: Any, given: Any) -> bool:
    if isinstance(value, str | bool) or isinstance(given, str | bool):
        return type(value) is type(given) and value == given
    return RECORD.get().key(scalar(value)._formula) == RECORD.get().key(scalar(given)._formula)


def _in_domain(domain: Domain, x: Symbolic) -> Iterator[Comparison]:
    match domain:
        case Points(boundary=boundary):
            yield x >= 0 if boundary else x > 0
            yield x.sum() == 1
        case InBall(ends=(_, radius), norm=norm):
            yield TracedBall(Fraction(radius), norm)._holds(x)
        case Reals(ends=(low, high)) | Options(ends=(low, high)):
            yield from _within(x, low, high)


def _within(x: Symbolic, low: End, high: End) -> Iterator[Comparison]:
    if low > -math.inf:
        yield x >= Fraction(low)
    if high < math.inf:
        yield x <= Fraction(high)


def _require(label: str, conditions: Iterable[Comparison]) -> None:
    for condition in conditions:
        for relation in relations(condition._formula):
            RECORD.get().require(label, relation, is_side_condition=True)
