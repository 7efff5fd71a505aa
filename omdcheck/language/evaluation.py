"""A claim at one point that a user gives."""

from dataclasses import dataclass
from typing import Any

from omdcheck.inputs import DomainError
from omdcheck.language.deciding import DecidedStatement, decide
from omdcheck.language.definition import Definition, Inputs
from omdcheck.loading import UsageError


@dataclass(frozen=True)
class EvaluatedStatement:
    """One statement at a point. Each side is a float or an array, rounded from the balls that decided it."""

    lhs: Any
    relation: str
    rhs: Any
    holds: bool

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return f"{'true' if self.holds else 'false'}: lhs = {self.lhs} {self.relation} {self.rhs} = rhs"


@dataclass(frozen=True)
class Evaluation:
    """A claim at a point. It is true, as a boolean, if every statement is."""

    statements: dict[str, EvaluatedStatement]
    """By label. The one statement of a claim that makes no more has the label ""."""
    in_domain: bool
    """Whether the point lies in the ranges that the claim states."""

    @property
    def holds(self) -> bool:
        return all(self.statements.values())

    @property
    def lhs(self) -> Any:
        """The left side, or for several statements a dict of them by label."""
        return self._side("lhs")

    @property
    def rhs(self) -> Any:
        return self._side("rhs")

    def _side(self, name: str) -> Any:
        sides = {label: getattr(statement, name) for label, statement in self.statements.items()}
        return sides.get("", sides)

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        lines = [f"{label}{' is ' if label else ''}{sides}" for label, sides in self.statements.items()]
        return "\n".join(lines if self.in_domain else [*lines, "This point is outside the ranges of the claim."])


def case_at(claim: Definition, point: dict[str, Any]) -> Inputs:
    """The case for the values that a user gives."""
    if point.keys() != claim.domains.keys():
        raise TypeError(f"{claim.id} takes {', '.join(claim.domains)}, by name, but got {', '.join(point) or 'none'}.")
    case = {}
    for name, domain in claim.domains.items():
        try:
            case[name] = domain.read(point[name])
        except (TypeError, ValueError) as error:
            raise DomainError(f"{name} = {point[name]!r:.80}, but {error}") from None
    if not claim.is_well_formed(case):
        raise DomainError(f"The arguments of {claim.id} must share their sizes d, T and n.")
    return case


def evaluate(claim: Definition, point: dict[str, Any]) -> Evaluation:
    case = case_at(claim, point)
    decision = decide(claim, case)
    if decision.outcome == "outside":
        raise DomainError(f"{claim.id} says nothing at this point: {decision.reason}.")
    if decision.outcome == "undecided":
        raise UsageError(f"{claim.id} cannot be decided at this point. {decision.reason}")
    return Evaluation({each.label: _sides(each) for each in decision.comparisons}, claim.contains(case))


def _sides(comparison: DecidedStatement) -> EvaluatedStatement:
    statement = comparison.statement
    lhs, rhs = (side[..., 0].astype(float) for side in (statement.lhs, statement.rhs))
    holds = comparison.truth != "false"
    relation = statement.relation if holds else "≠" if statement.relation == "=" else "≰" if lhs.ndim else ">"
    return EvaluatedStatement(lhs if lhs.ndim else lhs.item(), relation, rhs if rhs.ndim else rhs.item(), holds)
