"""What an attempt makes of a finding: `proved`, with what is covered and the steps, or one line on why not."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from omdcheck.finding import Finding, Listing
from omdcheck.language.ball_domain import InBall
from omdcheck.language.claim import Claim
from omdcheck.language.constants import simplest
from omdcheck.language.domain import Domain, End, FeasibleSets, Options, Points, Reals, Regularizers
from omdcheck.verify.prove import writing
from omdcheck.verify.prove.attempt import Attempt, Gap, attempt, is_proved
from omdcheck.verify.prove.notation import Notation, number
from omdcheck.verify.prove.rules.checker import Assume, Checked
from omdcheck.verify.prove.rules.terms import Source
from omdcheck.verify.prove.tracing.record import Obligation, Record

LONGEST_LINE = 300
"""Characters of a goal in the terminal. The report has all of it."""
INDUCTION = (
    "A run is proved by induction over its rounds. From any state that the run keeps, a step costs at most the drop in "
    "potential. So the total cost is at most the potential at the start, less that of the last state."
)
ROUTINE = (
    "The same rules prove {} routine goals, which are not shown: that sums are finite, that a run keeps its "
    "conditions, and that the arguments of each lemma are in its domain."
)


def with_attempt(claim: Claim, finding: Finding) -> Finding:
    attempts = attempt(claim)
    proofs = [written for each in attempts for written in _written(each)]
    text, latex = writing.as_text(proofs), writing.as_latex(proofs)
    cites = tuple(dict.fromkeys(lemma.id for each in attempts if each.record for lemma in each.record.lemmas))
    title = "Proof" if is_proved(attempts) else "What was proved"
    details = [Listing(title, text, cites=cites), Listing(f"{title}, in LaTeX", latex)] if proofs else []
    proved = sum(each.statements_proved for each in attempts)
    figure = {
        "proved": is_proved(attempts),
        "statements": proved + sum(len(each.gaps) for each in attempts),
        "statements_proved": proved,
        "text": text,
        "latex": latex,
        "cites": list(cites),
    }
    if is_proved(attempts):
        return _proved(claim, replace(finding, details=(*details, *finding.details)), attempts, figure)

    why, written = _why_not(attempts, proved), _first_goal(attempts)
    goal = writing.as_text([written])
    stuck = [Listing("Where the proof is stuck", goal, cites=cites)] if goal else []
    formulas = writing.as_text([writing.Written("", written.formulas, [])])
    shown = [textwrap.shorten(line, LONGEST_LINE) for line in formulas.splitlines()]
    # Most built-in claims are about the learners' code, and have no proof. A run of them all would say so fifty times.
    notes = [] if claim.home.startswith("omdcheck.") else [why, *shown]
    return replace(
        finding,
        message=f"{finding.message} {why}".strip(),
        notes=(*finding.notes, *notes),
        details=(*stuck, *details, *finding.details),
        figures=finding.figures | {"proof": figure | {"why_not": why, "goal": goal}},
    )


def _proved(claim: Claim, finding: Finding, attempts: list[Attempt], figure: dict[str, object]) -> Finding:
    """What the search for a counterexample left out no longer matters."""
    conditions = dict(condition for each in attempts for condition in _conditions(each))
    covers = _covered(claim) + (f"; wherever {_all_of(list(conditions))}" if conditions else "")
    beyond_ranges = [condition for condition, is_a_range in conditions.items() if not is_a_range]
    return replace(
        finding,
        verdict="proved",
        message=f"{'It was expected to be refuted. ' if claim.expected == 'refuted' else ''}Proved {covers}.",
        warning="",
        notes=(f"Proved wherever {_all_of(beyond_ranges)}.",) if beyond_ranges else (),
        figures=finding.figures | {"proof": figure | {"covers": covers}},
    )


def _all_of(clauses: list[str]) -> str:
    *others, last = clauses
    return f"{', '.join(others)} and {last}" if others else last


def _written(each: Attempt) -> Iterator[writing.Written]:
    if each.record is None:
        return
    record = each.record
    shown = [(goal, proof) for goal, proof in each.proofs if not _is_routine(record, goal, proof)]
    if shown and record.rounds:
        yield writing.Written("", [[INDUCTION]], [])
    for obligation, proof in shown:
        heading = _name(each, obligation)
        heading = f"For {heading}:" if heading else "For the claim itself:" if len(shown) > 1 else ""
        yield writing.write(heading, record, obligation, proof)
    if len(each.proofs) > len(shown) > 0 and (record.lemmas or record.rounds):
        yield writing.Written("", [[ROUTINE.format(len(each.proofs) - len(shown))]], [])


def _is_routine(record: Record, obligation: Obligation, proof: Checked) -> bool:
    if obligation.label in record.statements or obligation.relation in record.rounds.values():
        return False
    while isinstance(proof.rule, Assume) and proof.premises:
        proof = proof.premises[0]
    return obligation.is_side_condition or not proof.premises


def _name(each: Attempt, obligation: Obligation | None) -> str:
    label = f"“{obligation.label}”" if obligation and obligation.label else ""
    return " with ".join(filter(None, [label, ", ".join(f"{name} = {value}" for name, value in each.variant.items())]))


def _gaps(attempts: list[Attempt]) -> list[tuple[Attempt, Gap]]:
    return [(each, gap) for each in attempts for gap in each.gaps]


def _why_not(attempts: list[Attempt], proved: int) -> str:
    gaps = _gaps(attempts)
    each, first = gaps[0]
    is_the_theorem = each.record and each.record.rounds and first.obligation and not first.obligation.label
    name = _name(each, first.obligation) or ("the claim itself" if is_the_theorem else "")
    is_everywhere = all(gap.reason == first.reason and not gap.obligation for _, gap in gaps) and not proved
    why = f"Not proved{f' for {name}' if name and not is_everywhere else ''}: {first.reason}."
    has_parts = proved and all(not each.record or not each.record.rounds for each in attempts)
    return f"{why} Of its {proved + len(gaps)} parts, {proved} could be proved." if has_parts else why


def _first_goal(attempts: list[Attempt]) -> writing.Written:
    each, gap = _gaps(attempts)[0]
    if each.record is None or gap.obligation is None:
        return writing.Written("", [], [])
    return writing.write("", each.record, gap.obligation, None)


def _conditions(each: Attempt) -> Iterator[tuple[str, bool]]:
    """Each completes "wherever …", and comes with whether it only narrows the range of one argument."""
    record = each.record
    assert record is not None
    for source, condition in each.conditions:
        variables = condition.relation.formula.free_symbols
        has_unknowns = variables & record.definitions.keys() - set(record.sizes.values())
        if source is Source.EXISTENCE and (has_unknowns or len(variables) > 1):
            yield "each step and set exists", False
        elif has_unknowns:
            yield "each m.assume holds", False
        else:
            notation = Notation(frozenset(record.coordinates), {})
            yield notation.relation(condition.relation, condition.setting.region).text, len(variables) == 1
    if record.has_roots:
        yield "each m.root has a root", False


def _covered(claim: Claim) -> str:
    """It completes "Proved …"."""
    ranges = []
    for axis in ("d", "T"):
        if sizes := claim.range(axis):
            least, most = sizes
            ranges.append(f"every {axis} ≥ {least}" if most is None else f"every {axis} from {least} to {most}")
    ranges += [_range(name, domain) for name, domain in claim.domains.items()]
    return f"for {'; '.join(ranges)}" if ranges else "for its one case"


def _interval(low: End, high: End) -> str:
    opening = f"[{number(low).text}" if isinstance(low, Fraction) else "(−∞"
    return f"{opening}, {number(high).text}]" if isinstance(high, Fraction) else f"{opening}, ∞)"


def _choice(value: object) -> str:
    """A float is shown as the fraction for which it stands in the proof."""
    exact = simplest(value) if isinstance(value, float) and math.isfinite(value) else None
    return repr(value) if exact is None else number(exact).text


def _range(name: str, domain: Domain) -> str:
    match domain:
        case Points(boundary=boundary):
            return f"every {name} in the simplex{'' if boundary else ' with positive coordinates'}"
        case InBall(ends=(_, radius), norm=norm):
            return f"every {name} with a {norm}-norm of at most {number(radius).text}"
        case Reals(ends=tuple() as ends):
            return f"every {name} {'with coordinates ' if domain.axes else ''}in {_interval(*ends)}"
        case Options(ends=tuple() as ends):
            return f"every whole {name} in {_interval(*ends)}"
        case Options(values=None):
            return "every arm"
        case FeasibleSets():
            return "every floor and cap"
        case Options(values=tuple() as choices):
            return f"{name} = {', '.join(map(_choice, choices))}"
        case Regularizers(choices=named):
            return (
                f"{name} = {', '.join('Tsallis with every q in (0, 1]' if psi == 'Tsallis' else psi for psi in named)}"
            )
    raise ValueError(f"No claim is proved on {domain}.")
