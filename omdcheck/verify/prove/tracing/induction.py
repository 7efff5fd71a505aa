"""Runs in a traced claim: the induction over the rounds.

The obligations are that `keeps` holds at the start, and that from any state where it holds, in any round t, the step
keeps it and has cost ≤ potential(before, t − 1) − potential(after, t). The sum over the rounds then gives

    total ≤ potential(start, 0) − potential(last, T),

for a last state where `keeps` holds. If an arm is drawn, the obligation is in expectation over the arm, so the sum
holds with the mean of potential(last, T). Some path ends no higher than the mean, so it holds for that path too.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy

from omdcheck.language import runs
from omdcheck.verify.prove.rules.algebra import Expr
from omdcheck.verify.prove.rules.intervals import REALS, ExactInterval
from omdcheck.verify.prove.rules.region import NONNEGATIVE, ZERO
from omdcheck.verify.prove.rules.terms import Formula, Precondition, Relation, Source, minus, relations, substituted
from omdcheck.verify.prove.tracing import arms, rounds
from omdcheck.verify.prove.tracing.callbacks import call_back
from omdcheck.verify.prove.tracing.record import RECORD, Unknown, inequalities_first
from omdcheck.verify.prove.tracing.refusals import refuse
from omdcheck.verify.prove.tracing.symbolic import Arm, Symbolic, as_comparison, lift, scalar, vector

Parts = list[Symbolic]
"""The numbers and vectors of a state."""


@dataclass(frozen=True)
class Induction:
    step: Callable[..., Any]
    start: object
    played: Symbolic
    potential: Callable[..., Any]
    keeps: Callable[..., Any] | None
    draw: Callable[..., Any] | None
    number: int
    """Its place among the runs of the claim."""

    def total_and_last(self) -> tuple[Symbolic, Any]:
        record, labels = RECORD.get(), runs.Labels(self.number, self.draw is not None)
        if record.callbacks or record.citing:
            refuse("cites a claim that plays a run" if record.citing else "plays a run within a function that m calls")
        if self.played._axes[:1] != ("T",):
            refuse("plays a run over something other than a series or a sequence")
        start, T = self._parts(self.start), record.sizes["T"]
        for part in start:
            record.require_finite(part._formula, "the state is finite")
        self._require_kept(start, labels, "at the start")
        at_start = self._potential(start, sympy.S.Zero)
        with record.inner_scope():
            increments = self._any_round(start, labels)

        last = self._any_state("last", "last", start, increments)
        cost = Unknown(lambda point: point.runs[self.number].total, "is the total cost of the run")
        total = record.unknown("total", REALS, cost)
        summed = Relation(total, minus(at_start, self._potential(last, T)), NONNEGATIVE)
        record.know(Precondition(summed, Source.INDUCTION))
        return Symbolic(total), self._state(last)

    def _any_round(self, start: Parts, labels: runs.Labels) -> dict[int, Symbolic]:
        """State the obligations of a round. Returns what it adds to each part of the state that is a running sum."""
        record, T = RECORD.get(), RECORD.get().sizes["T"]
        outside = set(record.scope.intervals)
        any_t = ExactInterval(
            Fraction(1), record.scope.intervals[T].high, False, record.scope.intervals[T].high_is_open
        )
        t = record.unknown("t", any_t, Unknown(lambda point: point.runs[self.number].t, "is any round"))
        record.know(Precondition(Relation(t, T, NONNEGATIVE), Source.DEFINITION))
        state_name, row_name = self._names()
        rows = rounds.enter(record, t, {self.played._formula: row_name})
        before = self._any_state("state", state_name, start, {})
        had = self._potential(before, t - 1)
        arguments: list[object] = [self._state(before), self.played[Symbolic(t - 1)], Symbolic(t)]
        expectation = None
        if self.draw is not None:
            expectation = drawing_from(call_back("draw", self.draw, self._state(before)), "the state's draw")
            arguments.append(Arm(expectation.hit))

        state, cost = call_back("step", self.step, *arguments)
        after, paid = self._parts(state), scalar(cost)._formula
        if [part._axes for part in after] != [part._axes for part in start]:
            refuse("has a state that changes its shape")
        for part in after:
            record.require_finite(part._formula, "the state is finite")
        self._require_kept(after, labels, "after a step")
        has = self._potential(after, t)
        if expectation is not None:
            paid, has = expectation.of(paid), expectation.of(has)
            expectation.close()
        record.rounds[self.number] = Relation(paid, minus(had, has), NONNEGATIVE)
        record.require(labels.potential, record.rounds[self.number])

        increments = {}
        for index, (old, new) in enumerate(zip(before, after)):
            added = record.normal_form(minus(new._formula, old._formula))
            if added is not None and added.free_symbols <= outside | set(rows.values()) and self.draw is None:
                back = substituted(added, {row: argument for argument, row in rows.items()})
                increments[index] = Symbolic(back, ("T", *new._axes))
        return increments

    def _any_state(self, which: str, name: str, start: Parts, increments: dict[int, Symbolic]) -> Parts:
        """A state of which nothing is known but `keeps`, and that a running sum is the sum of what the rounds add."""
        record, parts = RECORD.get(), []
        meaning = "the state before round t" if which == "state" else "the last state"
        for index, first in enumerate(start):
            definition = Unknown(
                lambda point, index=index: getattr(point.runs[self.number], which)[index],  # type: ignore[misc]
                f"is {'from ' * first.ndim}{f'part {index + 1} of ' if len(start) > 1 else ''}{meaning}",
            )
            if index in increments:
                parts.append(first + increments[index].sum(axis=0))
            else:
                stem = name + "#" * (len(start) > 1)
                parts.append(Symbolic(record.unknown(stem, REALS, definition, (), bool(first._axes)), first._axes))
        for relation in inequalities_first([each for kept in self._kept(parts) for each in kept]):
            record.know(Precondition(relation, Source.KEEPS))
        return parts

    def _names(self) -> list[str]:
        """What the step calls its state and its row."""
        code = getattr(self.step, "__code__", None)
        return list(code.co_varnames[:2]) if code and code.co_argcount >= 3 else ["state", "row"]

    def _require_kept(self, state: Parts, labels: runs.Labels, when: str) -> None:
        for index, condition in enumerate(self._kept(state)):
            for relation in condition:
                RECORD.get().require(f"{labels.condition(index)}, {when}", relation)

    def _kept(self, state: Parts) -> list[list[Relation]]:
        given = [] if self.keeps is None else call_back("keeps", self.keeps, self._state(state))
        return [relations(as_comparison(condition)._formula) for condition in runs.conditions_in(given)]

    def _potential(self, state: Parts, t: Expr) -> Formula:
        return scalar(call_back("potential", self.potential, self._state(state), Symbolic(t)))._formula

    def _parts(self, state: Any) -> Parts:
        if isinstance(state, tuple) != isinstance(self.start, tuple) or type(state) is list:
            refuse("has a state that is not a number, a vector or a tuple of them, or that changes its shape")
        parts = [+lift(part) for part in (state if isinstance(state, tuple) else [state])]
        if any("T" in part._axes for part in parts):
            refuse("has a series or a sequence in its state")
        return parts

    def _state(self, parts: Parts) -> Any:
        return runs.like(self.start, [+part for part in parts])


def drawing_from(probabilities: object, what: str) -> arms.Expectation:
    """An expectation over an arm. That the probabilities are a distribution becomes an obligation."""
    record, x = RECORD.get(), vector(probabilities)
    label = f"{what} is a distribution"
    record.require(label, Relation(sympy.S.Zero, x._formula, NONNEGATIVE), is_side_condition=True)
    record.require(label, Relation(x.sum()._formula, sympy.S.One, ZERO), is_side_condition=True)
    return arms.Expectation(record, x._formula)
