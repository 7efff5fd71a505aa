"""What an attempt makes of a finding: `proved`, with what is covered and the steps, or one line on why not."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from omdcheck.finding import Finding, Listing
from omdcheck.language.claim import Claim
from omdcheck.language.constants import simplest
from omdcheck.language.domain import Box, Domain, Options, Points, Regularizers
from omdcheck.verify.prove import writing
from omdcheck.verify.prove.attempt import Outcome, attempt, is_proved
from omdcheck.verify.prove.notation import number
from omdcheck.verify.prove.trace import Variant


def with_attempt(claim: Claim, finding: Finding) -> Finding:
    outcomes = attempt(claim)
    proofs = list(_written(outcomes))
    text, latex = writing.as_text(proofs), writing.as_latex(proofs)
    details = finding.details
    if proofs:
        title = "Proof" if is_proved(outcomes) else "What was proved"
        details = (Listing(title, text), Listing(f"{title}, in LaTeX", latex), *details)
    figure = {
        "proved": is_proved(outcomes),
        "statements": sum(len(outcome.proofs) + len(outcome.reasons) for outcome in outcomes),
        "statements_proved": len(proofs),
        "text": text,
        "latex": latex,
    }
    if not is_proved(outcomes):
        why = _why_not(outcomes)
        figures = finding.figures | {"proof": figure | {"why_not": why}}
        return replace(finding, message=f"{finding.message} {why}".strip(), details=details, figures=figures)
    covers = _covered(claim, outcomes)
    message = f"Proved {covers}."
    if claim.expected == "refuted":
        message = f"It was expected to be refuted. {message}"
    figures = finding.figures | {"proof": figure | {"covers": covers}}
    return replace(finding, verdict="proved", message=message, details=details, figures=figures)


def _written(outcomes: list[Outcome]) -> Iterator[writing.Written]:
    for outcome in outcomes:
        for label, proof in outcome.proofs.items():
            assert outcome.trace is not None
            heading = _name(outcome.variant, label)
            yield writing.write(f"For {heading}:" if heading else "", outcome.trace, label, proof)


def _name(variant: Variant, label: str) -> str:
    values = ", ".join(f"{name} = {value}" for name, value in variant.items())
    return " with ".join(filter(None, [f"“{label}”" if label else "", values]))


def _why_not(outcomes: list[Outcome]) -> str:
    failures = [(_name(each.variant, label), why) for each in outcomes for label, why in each.reasons.items()]
    proved = sum(len(outcome.proofs) for outcome in outcomes)
    name, why = failures[0]
    if not proved and all(reason == why for _, reason in failures):
        return f"Not proved: {why}."
    return f"Not proved for {name}: {why}. Of its {proved + len(failures)} parts, {proved} could be proved."


def _covered(claim: Claim, outcomes: list[Outcome]) -> str:
    """It completes "Proved …"."""
    ranges = [_range(name, domain) for name, domain in claim.domains.items()]
    for axis in {axis for domain in claim.domains.values() for axis in domain.axes}:
        least, most = claim.range(axis) or (1, None)
        ranges.insert(0, f"every {axis} ≥ {least}" if most is None else f"every {axis} from {least} to {most}")
    covered = f"for {'; '.join(ranges)}" if ranges else "for its one case"
    traces = [outcome.trace for outcome in outcomes if outcome.trace]
    if any(trace.setting.preconditions or trace.unknowns for trace in traces):
        covered += "; wherever its preconditions hold and the points that it solves for exist"
    return covered


def _choice(value: object) -> str:
    """A float is shown as the fraction for which it stands in the proof."""
    exact = simplest(value) if isinstance(value, float) and math.isfinite(value) else None
    return repr(value) if exact is None else number(exact).text


def _range(name: str, domain: Domain) -> str:
    match domain:
        case Points(boundary=boundary):
            return f"every {name} in the simplex{'' if boundary else ' with positive coordinates'}"
        case Box(ends=tuple() as ends):
            low, high = (number(end).text for end in ends)
            return f"every {name} {'with coordinates ' if domain.axes else ''}in [{low}, {high}]"
        case Options(values=range() as values):
            return f"every whole {name} from {values[0]} to {values[-1]}"
        case Options(values=tuple() as choices):
            return f"{name} = {', '.join(map(_choice, choices))}"
        case Regularizers(choices=named):
            return (
                f"{name} = {', '.join('Tsallis with every q in (0, 1]' if psi == 'Tsallis' else psi for psi in named)}"
            )
    raise ValueError(f"No claim is proved on {domain}.")
