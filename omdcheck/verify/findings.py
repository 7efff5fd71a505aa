"""Decisions about a claim, put into words and tables."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from omdcheck.claims import SECTIONS
from omdcheck.finding import Case, Finding, Listing, Table, Verdict, first_paragraph
from omdcheck.language.claim import Claim
from omdcheck.language.deciding import DecidedStatement, Decision
from omdcheck.language.definition import Inputs
from omdcheck.language.domain import Sizes
from omdcheck.language.floats import Floats
from omdcheck.language.sampled import Sampled
from omdcheck.language.statement import Statement
from omdcheck.language.timing import TimedOut
from omdcheck.loading import portable, users_place
from omdcheck.mp.balls import TIE_BITS
from omdcheck.verify import witness
from omdcheck.verify.search.closest import closest_calls, digits, how_close, ratio
from omdcheck.verify.search.evidence import ClaimEvidence

SCRIPT = '''"""Confirms in ball arithmetic that the claim is false. Run it in the folder where the check ran."""

from omdcheck.verify import prove_false

# Each float stands for its exact binary value, and a point of the simplex is divided by its sum.
case = {{
{arguments}}}
print(prove_false({source!r}, case))
'''
LONGEST_INPUT = 4000
"""Characters. A longer input is left to `case.json` and `confirm.py`."""
MOSTLY_INSIDE = 0.6
"""With a smaller share of the random cases in its domain, the terminal says so."""
VERDICTS: dict[str, Verdict] = {"false": "refuted", "mismatch": "mismatch", "undecided": "undecided"}


def source(claim: Claim | Sampled) -> str:
    return f"{portable(claim.home) if claim.home.endswith('.py') else claim.home}:{claim.id}"


def section(claim: Claim | Sampled) -> str:
    """The part of the lecture that a built-in claim belongs to."""
    return SECTIONS.get(claim.home.removeprefix("omdcheck.claims."), "") if claim.home.startswith("omdcheck.") else ""


def holds(claim: Claim, evidence: ClaimEvidence) -> Finding:
    calls = list(closest_calls(evidence.decided))
    rise, sizes = _rise(evidence), _up_to(evidence.reached)
    sentences = [
        "It was expected to be refuted." if claim.expected == "refuted" else "",
        f"No counterexample in {evidence.cases:,} cases{f', up to {sizes}' if sizes else ''}.",
        f"Ball arithmetic decided {len(evidence.decided):,}, the closest among them, "
        f"and {evidence.count('tie'):,} of those were ties.",
        *_not_covered(evidence),
        rise,
    ]
    rows = tuple((call.label or claim.id, call.words, shown(claim, call.case)) for call in calls)
    tightness = [{"statement": call.label} | call.figure | {"input": call.case} for call in calls]
    closest = calls[0].words if calls else "equal"
    if "T" in evidence.reached:
        is_rising = rise and calls and evidence.rise and evidence.rise[0] == calls[0].label
        closest += f"{' and rising' if is_rising else ''}, T ≤ {evidence.reached['T']:,}"
    return Finding(
        id=claim.id,
        verdict="holds",
        passed=claim.expected == "holds",
        statement=claim.statement,
        message=" ".join(filter(None, sentences)),
        closest=closest,
        warning=" ".join(_stopped_short(evidence)),
        notes=tuple(_left_out(evidence)),
        case=None if claim.expected == "holds" else Case("claim", source(claim), {}),
        details=(Table("Closest calls", ("Statement", "How close", "Where"), rows),) if rows else (),
        **_counts(evidence, tightness=tightness, still_rising=bool(rise)),
    )


def _not_covered(evidence: ClaimEvidence) -> Iterator[str]:
    if evidence.share_inside < 0.995:
        yield f"Another {1 - evidence.share_inside:.0%} of the random cases were outside the domain."
    if evidence.set_aside:
        yield f"It left {evidence.set_aside:,} open that are large, or far out in a range with no bound."
    if evidence.had_false_alarms:
        yield "Float64 saw violations, and those that ball arithmetic decided were only rounding."
    if evidence.trivial:
        yield f"{evidence.trivial:,} met an equation of the precondition only trivially, and are no evidence."
    if rounded := sorted({number for each in evidence.decided for number in each.rounded}):
        yield f"It uses {_constants(rounded)}, known to about 12 digits, so a smaller violation would be missed."


def _rise(evidence: ClaimEvidence) -> str:
    """The ratios are those of ball arithmetic, so none is an effect of rounding."""
    if evidence.rise and len(evidence.rise[1]) == 2:
        label, decisions = evidence.rise
        earlier, last = (ratio(decision, label) for decision in decisions)
        if earlier is not None and last is not None and last > earlier:
            name = f"In “{label}”, lhs/rhs" if label else "lhs/rhs"
            return f"{name} was still rising, from {earlier:.4g} to {last:.4g} at T = {evidence.reached['T']:,}."
    return ""


def _stopped_short(evidence: ClaimEvidence) -> Iterator[str]:
    for axis, why in evidence.stops.items():
        yield f"The search stopped at {axis} = {evidence.reached[axis]:,}. {why}"
    if evidence.stops:
        yield "Try --prove or --settings thorough, or state the range that you mean."
    if evidence.set_aside > len(evidence.decided):
        yield "Ball arithmetic left more cases open than it decided. Narrow the ranges that have no bound."


def _left_out(evidence: ClaimEvidence) -> Iterator[str]:
    if evidence.share_inside < MOSTLY_INSIDE:
        yield f"{1 - evidence.share_inside:.0%} of the random cases were outside its domain."
    for axis, tried in evidence.tried.items():
        if 2 * evidence.reached[axis] < tried:
            yield f"No case with {axis} above {evidence.reached[axis]:,} was found in its domain."


def untested(claim: Claim, evidence: ClaimEvidence) -> Finding:
    if evidence.decided and evidence.trivial == len(evidence.decided):
        message = "Its precondition is an equation that only trivial cases met, such as those whose numbers are equal."
    else:
        message = (
            f"Only {evidence.share_inside:.2%} of the random cases were in the domain, "
            f"and {len(evidence.decided)} decided."
        )
    if outside := evidence.having("outside"):
        message += f" At {shown(claim, outside[0].case)}, for one: {outside[0].reason}."
    remedy = "Narrow the domains, or build valid inputs from the arguments."
    return replace(undecided(claim, f"{message} {remedy}"), **_counts(evidence, untested=True))


def timed_out(claim: Claim | Sampled, error: TimedOut) -> Finding:
    place = users_place(error)
    where = f" It was at {place.file}, line {place.line}." if place else ""
    return undecided(claim, f"{error}{where} Look for a loop that does not end, or give smaller sizes.")


def undecided(claim: Claim | Sampled, message: str) -> Finding:
    """For a failure of the search as a whole, which has no one case."""
    case = Case("claim", source(claim), {})
    return Finding(claim.id, "undecided", False, claim.statement, message, case=case, section=section(claim))


def failure(claim: Claim, decision: Decision, evidence: ClaimEvidence, worst: Decision | None = None) -> Finding:
    """A counterexample, a disagreement of the references, or a case that could not be decided."""
    if decision.outcome == "false" and (objection := witness.objection(claim)):
        return undecided(claim, f"It looks false at {shown(claim, decision.case)}. But {objection}")
    details: list[Table | Listing] = list(_tables(claim, decision, "Smallest case"))
    figures: dict[str, Any] = {}
    closest = ""
    if decision.outcome == "false":
        message = _refutation(claim, decision, evidence)
        if worst and worst.case != decision.case:
            details += _tables(claim, worst, "Worst case")
        figures["worst"] = (worst or decision).case
        closest = how_close(_most_false(worst or decision))[1]
        arguments = "".join(f"    {name!r}: {value!r},\n" for name, value in decision.case.items())
        details.append(Listing("Confirm it", SCRIPT.format(arguments=arguments, source=source(claim)), "confirm.py"))
    elif decision.outcome == "mismatch":
        message = f"The two references disagree, so one of them has a bug. {decision.reason}"
    else:
        message = f"{decision.reason} This was at {shown(claim, decision.case)}."
    if decision.traceback:
        details.append(Listing("Traceback", decision.traceback))
    pasted = ", ".join(f"{name} = {domain.pasted(decision.case[name])}" for name, domain in claim.domains.items())
    return Finding(
        id=claim.id,
        verdict=VERDICTS[decision.outcome],
        passed=decision.outcome == "false" and claim.expected == "refuted",
        statement=claim.statement,
        message=message,
        closest=closest,
        case=Case("claim", source(claim), decision.case),
        details=tuple(details),
        shown_input=pasted if len(pasted) <= LONGEST_INPUT else "It is too long to show here. See case.json.",
        **_counts(evidence, **figures),
    )


def shown(claim: Claim, case: Inputs) -> str:
    return ", ".join(f"{name} = {domain.shown(case[name])}" for name, domain in claim.domains.items()) or "its one case"


def _refutation(claim: Claim, false: Decision, evidence: ClaimEvidence) -> str:
    sentences = [
        "The statement is false, by a proof in ball arithmetic.",
        f"At {shown(claim, false.case)}: {_violation(false)}.",
    ]
    if false.was_moved:
        sentences.append("That case is moved in its last digits, so that it meets its precondition exactly.")
    if false.rounded:
        constants = _constants(list(false.rounded))
        sentences.append(f"This rests on {constants}, and is so for all values that agree to six digits.")
    if claim.correction:
        sentences.append(f"The correct form is {claim.correction.id}: {first_paragraph(claim.correction.statement)}")
    if raised := [each for each in evidence.decisions if each.traceback]:
        sentences.append(f"But check that it says what you mean. At {shown(claim, raised[0].case)}: {raised[0].reason}")
    if sizes := _up_to(evidence.reached) if evidence.ranked_sizes else "":
        sentences.append(f"The search went up to {sizes}.")
    return " ".join(sentences)


def _constants(rounded: list[float]) -> str:
    others = f" and {len(rounded) - 1:,} more" if len(rounded) > 1 else ""
    return f"the rounded constant {rounded[0]!r}{others}"


def _up_to(sizes: Sizes) -> str:
    return " and ".join(f"{axis} = {size:,}" for axis, size in sizes.items())


def _counts(evidence: ClaimEvidence, **figures: Any) -> dict[str, Any]:
    """The fields that every finding of a search has."""
    counts = {
        "decided": len(evidence.decided),
        "ties": evidence.count("tie"),
        "share_inside": evidence.share_inside,
        "reached": evidence.reached,
    }
    return {"cases": evidence.cases, "slacks": tuple(map(least_slack, evidence.decided)), "figures": counts | figures}


def _violation(decision: Decision) -> str:
    false = _most_false(decision)
    sign = ">" if false.relation == "≤" else "≠"
    shared_digits = int(-math.log10(-false.relative))
    if shared_digits > 20:
        sides = f"both sides are about {digits(false.rhs, 12)}, but lhs {sign} rhs"
    else:
        sides = f"lhs = {digits(false.lhs, shared_digits + 12)} {sign} {digits(false.rhs, shared_digits + 12)} = rhs"
    return f"{_name(false)}{': ' if _name(false) else ''}{sides}, by {digits(abs(false.slack), 6)}"


def _most_false(decision: Decision) -> DecidedStatement:
    return min(decision.comparisons, key=lambda comparison: comparison.relative)


def least_slack(decision: Decision) -> float:
    """An identity that holds is always a tie, and would hide the inequalities beside it."""
    telling = [each.relative for each in decision.comparisons if each.relation == "≤" or each.truth == "false"]
    return min(telling, default=0)


def _name(comparison: DecidedStatement) -> str:
    coordinate = comparison.statement.place(comparison.coordinate or 0)
    return ", ".join(filter(None, (comparison.label, coordinate)))


def _tables(claim: Claim, decision: Decision, title: str) -> Iterator[Table]:
    rows = tuple((name, domain.shown(decision.case[name])) for name, domain in claim.domains.items())
    yield Table(f"{title}: the input, with each float standing for its exact binary value", ("Argument", "Value"), rows)
    floats = _in_float64(claim, decision.case) if decision.comparisons else {}
    sides = []
    for each in decision.comparisons:
        name = f"{_name(each) or claim.id} ({each.relation})"
        exact = [ball.str(20) if ball.is_finite() else str(float(ball)) for ball in (each.lhs, each.rhs, each.slack)]
        sides.append((name, f"balls, {decision.bits or TIE_BITS} bits: {each.truth}", *exact))
        statement = floats.get(each.label)
        if statement is not None and statement.lhs.shape == each.statement.lhs.shape:
            lhs, rhs = (float(side.flat[each.coordinate or 0]) for side in (statement.lhs, statement.rhs))
            sides.append((name, "float64", repr(lhs), repr(rhs), repr(rhs - lhs)))
    if sides:
        yield Table(f"{title}: both sides", ("Statement", "Arithmetic", "lhs", "rhs", "rhs − lhs"), tuple(sides))


def _in_float64(claim: Claim, case: Inputs) -> dict[str, Statement]:
    backend = Floats()
    backend.assumes_equations = True
    with suppress(Exception, SystemExit):  # Float64 may not get as far as the balls do.
        return claim.run(backend, claim.as_batch(case))
    return {}
