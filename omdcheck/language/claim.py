"""`@claim`, which makes a claim of a function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from omdcheck.finding import first_paragraph
from omdcheck.language.definition import DEFAULT_RANGES, Definition, Inputs
from omdcheck.language.domain import Domain, FeasibleSets, Options
from omdcheck.language.evaluation import Evaluation, evaluate
from omdcheck.language.statement import Statement, Statements, eq, leq
from omdcheck.loading import UsageError, signature

__all__ = ["Claim", "Inputs", "Statement", "Statements", "claim", "eq", "expect_refuted", "home_of", "leq"]


@dataclass(frozen=True, eq=False, repr=False)
class Claim(Definition):
    """What `@claim` makes of a function."""

    home: str
    """The file or module in which `verify` finds it."""
    expected: str = "holds"
    correction: Claim | None = None
    hides: Claim | None = None
    """An earlier claim of the same name in the same file, which would otherwise be lost."""

    def __call__(self, /, **point: Any) -> Evaluation:
        """Both sides at one point, and whether the statement is true there."""
        return evaluate(self, point)

    def __repr__(self) -> str:
        return f"<claim {self.id}({', '.join(self.domains)}): {first_paragraph(self.statement)}>"


def claim(*misplaced: object, **domains: Domain) -> Callable[[Callable[..., Any]], Claim]:
    """Make a claim of a function `f(m, …)` that returns `leq` or `eq`. Give a domain for each argument after `m`.

    To make several statements, return a list of them, or a dict from labels to them. The docstring is the statement in
    words, and the function's name is the claim's id.
    """
    if misplaced:
        raise TypeError("@claim takes a domain for each argument by name, such as @claim(t=domains.scalar(0, 1)).")

    def decorate(function: Callable[..., Any]) -> Claim:
        made = Claim(function.__name__, function, domains, home_of(function), hides=_about_to_be_hidden(function))
        _validate(made)
        return made

    return decorate


def expect_refuted(*misplaced: object, correction: Claim | None = None) -> Callable[[Claim], Claim]:
    """Put above `@claim` for a statement that is known to be false. It passes when the search refutes it."""
    usage = TypeError("Write @expect_refuted(), with the parentheses, on the line above @claim(…).")
    if misplaced:
        raise usage

    def decorate(false: Claim) -> Claim:
        if not isinstance(false, Claim):
            raise usage
        return replace(false, expected="refuted", correction=correction)

    return decorate


def home_of(function: Callable[..., Any]) -> str:
    module = function.__module__ or ""
    return module if module.startswith("omdcheck.") else function.__code__.co_filename


def _about_to_be_hidden(function: Callable[..., Any]) -> Claim | None:
    earlier = function.__globals__.get(function.__qualname__)
    earlier = getattr(earlier, "_omdcheck_claim", earlier)  # under `@as_test`
    return earlier if isinstance(earlier, Claim) and earlier.home == home_of(function) else None


def _validate(made: Claim) -> None:
    def refuse(fault: str) -> UsageError:
        return UsageError(f"{made.place}: the claim {made.id} {fault}")

    arguments = list(signature(made.function).parameters)
    if not arguments or arguments[0] in made.domains:
        raise refuse(f"must take the arithmetic first: def {made.id}(m, {', '.join(made.domains)}).")
    for name in arguments[1:]:
        if not isinstance(made.domains.get(name), Domain):
            raise refuse(f"has no domain for {name!r}. Add one, such as @claim({name}=domains.scalar(0, 1)).")
    for name in made.domains.keys() - set(arguments):
        raise refuse(f"has a domain for {name!r}, which is not one of its arguments. Add it or remove the domain.")
    for axis in DEFAULT_RANGES:
        low, high = made.range(axis) or (1, None)
        if high is not None and high < low:
            raise refuse(f"has arguments whose ranges of {axis} do not overlap. State {axis} on one of them only.")
    for name, domain in made.domains.items():
        if (isinstance(domain, FeasibleSets) or domain == Options(values=None)) and made.range("d") is None:
            raise refuse(f"has no vector to give {name!r} its dimension. Add one, such as x=domains.simplex().")
