"""How close a claim came to being false, in figures and in words."""

from collections.abc import Iterator
from dataclasses import dataclass

from flint import arb

from omdcheck.language.deciding import DecidedStatement, Decision
from omdcheck.language.definition import Inputs
from omdcheck.mp.balls import TIE_BITS, working_at

RATIO_BITS = 20
"""A right side with fewer accurate bits than this gives no ratio worth printing."""


@dataclass(frozen=True)
class ClosestCall:
    label: str
    figure: dict[str, float]
    """The `ratio` or the `slack`."""
    words: str
    case: Inputs


def closest_calls(decisions: list[Decision]) -> Iterator[ClosestCall]:
    """For each inequality: the largest lhs/rhs among the cases with rhs > 0, or else the smallest slack."""
    by_label: dict[str, list[tuple[DecidedStatement, Inputs]]] = {}
    for decision in decisions:
        for comparison in decision.comparisons:
            says_nothing = comparison.lhs.is_zero() and comparison.rhs.is_zero()  # as a condition that is kept does
            if comparison.relation == "≤" and not says_nothing:
                by_label.setdefault(comparison.label, []).append((comparison, decision.case))
    for label, seen in by_label.items():
        ratios = [pair for pair in seen if _has_ratio(pair[0])]
        if any(not comparison.lhs.is_zero() for comparison, _ in ratios):  # 0 ≤ rhs has no telling ratio
            comparison, case = min(ratios, key=lambda pair: _shortfall(pair[0]))
        else:
            comparison, case = min(seen, key=lambda pair: 0 if pair[0].truth == "tie" else float(pair[0].slack))
        yield ClosestCall(label, *how_close(comparison), case)


def how_close(comparison: DecidedStatement) -> tuple[dict[str, float], str]:
    if comparison.relation == "=":
        return {}, f"off by {digits(abs(comparison.slack), 2)}"
    if not _has_ratio(comparison) or comparison.lhs.is_zero():
        if comparison.truth == "tie":
            return {"slack": 0}, "slack 0"
        return {"slack": float(comparison.slack)}, f"slack {digits(comparison.slack, 2)}"
    gap = _shortfall(comparison)
    if abs(gap) > 1e-4 or gap == 0:
        return {"ratio": 1 - gap}, f"lhs/rhs = {1 - gap:.5g}"
    return {"ratio": 1 - gap}, f"lhs/rhs = 1 {'−' if gap > 0 else '+'} {abs(gap):.0e}"


def ratio(decision: Decision, label: str) -> float | None:
    """lhs/rhs of one statement, if it has one."""
    comparison = next((each for each in decision.comparisons if each.label == label and decision.is_decided), None)
    return 1 - _shortfall(comparison) if comparison and _has_ratio(comparison) else None


def digits(ball: arb, count: int) -> str:
    """The first digits of a ball, with no zeros at the end."""
    if not ball.is_finite():
        return str(float(ball))
    mantissa, e, exponent = ball.str(count, radius=False).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + e + exponent


def _has_ratio(comparison: DecidedStatement) -> bool:
    rhs = comparison.rhs
    return bool(rhs > 0 and rhs.is_finite() and rhs.rel_accuracy_bits() > RATIO_BITS)


def _shortfall(comparison: DecidedStatement) -> float:
    """1 − lhs/rhs."""
    with working_at(TIE_BITS):
        return 0.0 if comparison.truth == "tie" else float(comparison.slack / comparison.rhs)
