"""The two questions about one case. Is the statement true? Is the code right?"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from flint import arb

from omdcheck.accuracy import Mismatch
from omdcheck.inputs import ConvergenceError, DomainError
from omdcheck.language import equations
from omdcheck.language.backend import TooCostly, TooLarge
from omdcheck.language.constants import DOUBT, WIDE_DOUBT, Unsupported
from omdcheck.language.definition import Definition, Inputs
from omdcheck.language.floats import CheckedFloats
from omdcheck.language.precise import ClaimHasNoValue, Precise
from omdcheck.language.reference import RefusedParameter
from omdcheck.language.statement import Statement
from omdcheck.loading import UsageError, users_place, users_traceback
from omdcheck.mp.balls import TIE_BITS, Balls, TooWide, working_at

LADDER = (128, TIE_BITS, 4096, 16384)
"""Bits. Most cases end at the first rung and ties at the second; the others are for terms as large as 1e4000."""
BITS_THAT_DOUBLE = 2000
"""An operation on balls costs about (1 + bits/this)² times what it does on the narrowest."""
NO_DOUBT = Fraction(0)
EXPLAINED_BY_ROUNDING = 1e-6
"""A violation that does not survive the doubt about a constant is a tie, if it is this small beside the sides or 1.
A larger one may be real, with balls that have only grown too wide, and so is undecided."""

Truth = Literal["false", "wide", "tie", "true"]
Outcome = Literal["mismatch", "false", "undecided", "tie", "true", "outside"]


@dataclass(frozen=True)
class DecidedStatement:
    """One statement of a claim, at its closest coordinate."""

    label: str
    statement: Statement
    coordinate: int | None
    truth: Truth
    lhs: arb
    rhs: arb
    slack: arb
    """rhs − lhs."""
    relative: float
    """The slack over |lhs| + |rhs|, negative wherever the statement is false."""

    @property
    def relation(self) -> str:
        return self.statement.relation


@dataclass(frozen=True)
class Decision:
    case: Inputs
    outcome: Outcome
    comparisons: tuple[DecidedStatement, ...] = ()
    reason: str = ""
    traceback: str = ""
    bits: int = 0
    cost: float = 0
    rounded: tuple[float, ...] = ()
    """The constants that Python had rounded."""
    equations: int = 0
    """How many of its preconditions are equations between real numbers."""
    is_nearly_inside: bool = False
    """Whether the floats of the case come close to meeting those."""
    was_moved: bool = False
    """Whether it was moved to meet them exactly."""
    is_too_costly: bool = False
    """Whether it is undecided for want of time or memory."""

    @property
    def relative(self) -> float:
        return min((comparison.relative for comparison in self.comparisons), default=1)

    @property
    def is_decided(self) -> bool:
        return self.outcome in ("true", "tie", "false")


def decide(claim: Definition, case: Inputs, most_cost: float = math.inf, most_bits: int = LADDER[-1]) -> Decision:
    """Is the statement true? Ball arithmetic answers, with more bits until it can."""
    decision = _with_enough_bits(claim, case, most_cost, most_bits, solving=False)
    if not decision.is_decided and decision.is_nearly_inside:
        solved = _with_enough_bits(claim, case, most_cost, most_bits, solving=True)
        decision = replace(decision if solved.outcome == "outside" else solved, cost=decision.cost + solved.cost)
    if decision.outcome == "false" and decision.rounded:
        return _in_spite_of_doubt(claim, decision)
    return decision


def _with_enough_bits(claim: Definition, case: Inputs, most_cost: float, most_bits: int, solving: bool) -> Decision:
    cost = 0.0
    for bits in LADDER[1 if solving else 0 : LADDER.index(most_bits) + 1]:
        decision = _at(bits, claim, case, most_cost - cost, solving)
        cost += decision.cost
        is_too_wide = decision.outcome == "undecided" and not decision.reason
        if not is_too_wide:
            return replace(decision, cost=cost)
    reason = (
        f"Balls of {most_bits} bits cannot decide it. A side may be ∞ − ∞, a root may not exist, "
        "or it may be false only at a tie that cannot be proved, such as several preconditions that are equations."
    )
    return replace(decision, reason=reason, cost=cost)


def _at(
    bits: int, claim: Definition, case: Inputs, most_cost: float, solving: bool, doubt: Fraction = NO_DOUBT
) -> Decision:
    """One run in balls. If they are too wide to answer, it is undecided with no reason."""
    price = (1 + bits / BITS_THAT_DOUBLE) ** 2
    backend = Precise()
    backend.most_cost = most_cost / price
    backend.doubt = doubt
    backend.assumes_equations = solving
    with working_at(bits) as balls:
        try:
            batch = claim.as_batch(case)
            if solving:
                solver = equations.Solver(claim, case, balls)
                batch = solver.solved()
                backend.cost += solver.cost
            statements = claim.run(backend, batch)
            comparisons = tuple(_closest(balls, label, statement) for label, statement in statements.items())
            decision = Decision(case, _outcome(balls, {each.truth for each in comparisons}), comparisons)
        except (TooWide, ConvergenceError):
            decision = Decision(case, "undecided")
        except TooLarge as limit:
            decision = Decision(case, "undecided", reason=f"{limit} Give it smaller sizes.", is_too_costly=True)
        except TooCostly:
            decision = Decision(
                case, "undecided", reason="It takes too long to decide in ball arithmetic.", is_too_costly=True
            )
        except DomainError as error:
            decision = Decision(case, "outside", reason=str(error))
        except UsageError:
            raise
        except (Exception, SystemExit) as error:
            decision = raised(case, error)
        return replace(
            decision,
            bits=bits,
            cost=backend.cost * price,
            rounded=tuple(sorted(backend.rounded_floats)),
            equations=sum(max(lhs.size, rhs.size) for lhs, rhs in backend.equations),
            is_nearly_inside=equations.nearly_met(backend),
            was_moved=solving,
        )


def _in_spite_of_doubt(claim: Definition, false: Decision) -> Decision:
    """A counterexample stands only if it is one for every number that each rounded constant may stand for.

    One that hangs on the last digits of a constant is a tie. Between the two, it is undecided.
    """
    widely = _at(false.bits, claim, false.case, math.inf, false.was_moved, WIDE_DOUBT)
    false = replace(false, cost=false.cost + widely.cost)
    if widely.outcome == "false":
        return false
    violated = [each for each in false.comparisons if each.truth == "false"]
    if all(abs(each.slack) < EXPLAINED_BY_ROUNDING * (1 + abs(each.lhs) + abs(each.rhs)) for each in violated):
        narrowly = _at(false.bits, claim, false.case, math.inf, false.was_moved, DOUBT)
        false = replace(false, cost=false.cost + narrowly.cost)
        ties = [replace(each, truth="tie", relative=0) if each.truth == "false" else each for each in false.comparisons]
        if narrowly.outcome != "false":
            return replace(false, outcome="tie", comparisons=tuple(ties))
    constants = " or ".join(map(repr, false.rounded[:3]))
    reason = f"It looks false, but that depends on more than six digits of the constant {constants}, which Python may "
    if claim.has_source:
        reason += "have rounded. Compute it within the claim, or write it at the top of the file, where it is exact."
    else:
        reason += "have rounded, as it keeps no source for the claim. Put the claim in a file, or a cell with no magic."
    return replace(false, outcome="undecided", reason=reason)


def judge(claim: Definition, case: Inputs, most_cost: float = math.inf, most_bits: int = LADDER[-1]) -> Decision:
    """Both questions, the code first: a bug in `mp` must not become a proof."""
    backend = CheckedFloats()
    backend.most_cost = most_cost
    backend.assumes_equations = True
    try:
        claim.run(backend, claim.as_batch(case))
    except (DomainError, RefusedParameter, TooCostly):
        pass  # Float64 cannot get that far, and the balls will say whether the case is in the domain.
    except Mismatch as mismatch:
        return Decision(case, "mismatch", decide(claim, case).comparisons, str(mismatch))
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        decision = decide(claim, case)
        return decision if decision.outcome == "outside" else raised(case, error)
    decision = decide(claim, case, most_cost, most_bits)
    return replace(decision, cost=decision.cost + backend.cost)


def raised(case: Inputs, error: BaseException) -> Decision:
    """The decision on a case at which the claim raised, with the user's line."""
    cause = error.__cause__ if isinstance(error.__cause__, Unsupported) else error  # NumPy wraps some in its own
    if isinstance(cause, Unsupported):
        reason = str(cause)
    elif isinstance(cause, ClaimHasNoValue):
        reason = f"{cause} Narrow the domain, or state a precondition with m.assume."
    else:
        reason = f"It raised {type(cause).__name__}: {str(cause).rstrip('. ')}."
    place = None if isinstance(cause, ClaimHasNoValue) else users_place(error)
    if place is not None:
        reason = f"{place.file}, line {place.line}{f', `{place.code}`' if place.code else ''}: {reason}"
    traceback = users_traceback(error) if place else f"{type(cause).__name__}: {cause}"
    return Decision(case, "undecided", reason=reason, traceback=traceback)


def _outcome(balls: Balls, truths: set[Truth]) -> Outcome:
    if "false" in truths:  # A counterexample is shown with its digits, and must rest on no tie.
        return "false" if balls.bits >= TIE_BITS and not balls.assumed_tie else "undecided"
    return "undecided" if "wide" in truths else "tie" if "tie" in truths else "true"


def _closest(balls: Balls, label: str, statement: Statement) -> DecidedStatement:
    comparisons = [_compared(balls, label, statement, i) for i in range(statement.lhs.size)]
    return min(comparisons, key=lambda each: (each.truth != "false", each.truth != "wide", each.relative))


def _compared(balls: Balls, label: str, statement: Statement, i: int) -> DecidedStatement:
    lhs, rhs = statement.lhs.flat[i], statement.rhs.flat[i]
    slack = arb(0) if lhs == rhs else rhs - lhs  # ∞ = ∞
    truth: Truth = "tie" if balls.is_tie(slack) else "wide"
    if balls.bits == LADDER[-1] and slack.is_finite() and balls.is_tie(slack / (abs(lhs) + abs(rhs))):
        truth = "tie"  # The sides are too large for any rung to find their difference.
    relative = 0.0
    if slack > 0 or slack < 0:
        truth = "true" if statement.relation == "≤" and slack > 0 else "false"
        size = float(abs(slack.mid()) / (abs(lhs.mid()) + abs(rhs.mid()))) if slack.is_finite() else 1
        size = min(max(size, 1e-300), 1)  # It must keep its sign as a float.
        relative = size if truth == "true" else -size
    return DecidedStatement(label, statement, i if statement.lhs.size > 1 else None, truth, lhs, rhs, slack, relative)
