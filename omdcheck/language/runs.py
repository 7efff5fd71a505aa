"""`m.run`, `m.expected_run` and `m.use` on numbers. A run plays every round, and adds its own statements to the claim.

`verify/prove/tracing/induction.py` has the same words for the prover.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from omdcheck.inputs import SMALLEST_PROBABILITY
from omdcheck.language import python
from omdcheck.language.backend import TooLarge
from omdcheck.language.constants import Unsupported, decimal
from omdcheck.language.rationals import Integer
from omdcheck.language.statement import Statement

MOST_STEPS = 260
"""Of an expected run, which follows every sequence of arms: seven rounds of two arms, or two rounds of 15."""
LEAST_DRAWN = decimal(SMALLEST_PROBABILITY)
"""The least probability of an arm that a learner takes, as a fraction, so that it is no rounded constant of a claim."""

Parts = list[Any]
"""The numbers and vectors of a state."""


@dataclass(frozen=True)
class Labels:
    """Of the statements that a run adds."""

    run: int
    is_expected: bool

    @property
    def potential(self) -> str:
        return self._of_this_run(f"{'expected cost' if self.is_expected else 'cost'} ≤ the drop in potential")

    def condition(self, index: int) -> str:
        return self._of_this_run(f"condition {index + 1} of keeps")

    def _of_this_run(self, label: str) -> str:
        return f"{label} in run {self.run + 1}" if self.run else label


@dataclass(frozen=True)
class Played:
    """A run's total, and its last round on the last path. The prover holds its formulas against these."""

    total: Any
    t: int
    state: Parts
    cost: Any
    drop: Any
    last: Parts


class Runs:
    """The part of `m` that plays runs. It needs nothing of the numbers but NumPy's operators."""

    assume: Callable[[object], None]
    is_playing = False

    @cached_property
    def runs(self) -> list[Played]:
        return []

    @cached_property
    def statements_of_runs(self) -> dict[str, Statement]:
        return {}

    def run(
        self,
        step: Callable[..., Any],
        start: Any,
        rounds: Any,
        potential: Callable[..., Any],
        keeps: Callable[..., Any] | None = None,
    ) -> tuple[Any, Any]:
        """Play `state, cost = step(state, row, t)` for t = 1, 2, …. Returns the sum of the costs, and the last state.

        The claim then also states that the conditions `keeps(state)` hold at the start and after each step, and that
        cost ≤ potential(before, t − 1) − potential(after, t).
        """
        played = _Play(self, step, start, potential, keeps, None).through(rounds)
        return +played.total, like(start, [self.as_reals(part) for part in played.last])

    def expected_run(
        self,
        step: Callable[..., Any],
        start: Any,
        rounds: Any,
        potential: Callable[..., Any],
        draw: Callable[..., Any],
        keeps: Callable[..., Any] | None = None,
    ) -> Any:
        """As `run`, with `step(state, row, t, arm)` for an arm drawn from `draw(state)`. Returns the expected sum."""
        return +_Play(self, step, start, potential, keeps, draw).through(rounds).total

    def use(self, lemma: Any, /, **arguments: object) -> None:
        """Cite another claim at these arguments. Only a proof needs that, since the lemma has its own search."""
        check_citation(lemma, arguments)

    def as_reals(self, part: Any) -> Any:
        """A new array of real numbers."""
        return np.array(part, dtype=float)[()]

    def as_statements(self, conditions: Callable[[], object]) -> list[Statement]:
        """A statement for each condition that the function returns. Plain floats could not decide Σx = 1."""
        return []

    def is_distribution(self, x: Any) -> bool:
        return True


@dataclass(frozen=True)
class _Path:
    probability: Any
    state: Parts
    potential: Any


class _Play:
    """One run. Without `draw` it has one path."""

    def __init__(self, m: Runs, step: Any, start: Any, potential: Any, keeps: Any, draw: Any) -> None:
        self._m = m
        self._step, self._potential, self._keeps, self._draw = step, potential, keeps, draw
        self._start = start
        self._shapes = [np.shape(m.as_reals(part)) for part in _parts(start)]
        self._labels = Labels(len(m.runs), draw is not None)
        self._stated: dict[str, list[tuple[int, Statement]]] = defaultdict(list)

    def through(self, rounds: Any) -> Played:
        m = self._m
        if m.is_playing:
            raise Unsupported("A run cannot be played within another. State the inner one as a claim of its own.")
        m.is_playing = True
        paths = [self._arrived(1, self._start, 0)]
        path, t, total, cost, drop = paths[0], 0, 0, 0, 0  # as they are if there is no round
        for t, row in enumerate(rounds, 1):
            earlier, paths = paths, []
            for path in earlier:
                costs, potentials = [], []
                for chance, arm in self._arms(path.state, len(rounds)):
                    state, cost = self._stepped(path.state, m.as_reals(row), Integer(t), *arm)
                    paths.append(self._arrived(_weighted(chance, path.probability), state, t))
                    costs.append(_weighted(chance, cost))
                    potentials.append(_weighted(chance, paths[-1].potential))
                cost, drop = sum(costs[1:], costs[0]), path.potential - sum(potentials[1:], potentials[0])
                self._stated[self._labels.potential].append((t, Statement("≤", cost, drop)))
                total = total + _weighted(path.probability, cost)
        m.is_playing = False
        m.statements_of_runs.update({label: _over_rounds(each) for label, each in self._stated.items()})
        m.runs.append(Played(total, t, path.state, cost, drop, paths[-1].state))
        return m.runs[-1]

    def _arms(self, state: Parts, T: int) -> Iterator[tuple[Any, list[Integer]]]:
        """Each arm that can be drawn, after its probability."""
        if self._draw is None:
            yield 1, []
            return
        x = self._m.as_reals(self._called(self._draw, state))
        if np.ndim(x) != 1 or not self._m.is_distribution(x):
            raise Unsupported(f"{_named(self._draw, 'draw')} must return a distribution: nonnegative, with a sum of 1.")
        if sum(len(x) ** t for t in range(1, min(T, MOST_STEPS) + 1)) > MOST_STEPS:
            raise TooLarge(f"An expected run follows every sequence of arms, in at most {MOST_STEPS} steps.")
        # After a less likely arm the learners refuse to go on, since the next weight would be a tower of exponentials.
        self._m.assume((x <= 0) | (x >= LEAST_DRAWN))
        yield from ((x[arm], [Integer(arm)]) for arm in range(len(x)) if x[arm] > 0)

    def _stepped(self, state: Parts, *arguments: object) -> tuple[Any, Any]:
        returned = self._called(self._step, state, *arguments)
        if not isinstance(returned, tuple) or len(returned) != 2:
            raise Unsupported(f"{_named(self._step, 'step')} must return two things: the next state, and the cost.")
        return returned[0], self._number(returned[1], self._step, "step", "a cost")

    def _arrived(self, probability: Any, state: Any, t: int) -> _Path:
        """The path that is at this state after t rounds."""
        parts = [self._m.as_reals(part) for part in _parts(state)]
        shapes = [np.shape(part) for part in parts]
        if shapes != self._shapes or isinstance(state, tuple) != isinstance(self._start, tuple):
            raise Unsupported(
                f"{_named(self._step, 'step')} changes the shape of the state in round {t}, from "
                f"{_listed(self._shapes)} to {_listed(shapes)}. Give the start the shape that the state will have."
            )
        if self._keeps is not None:
            for index, statement in enumerate(self._m.as_statements(lambda: self._called(self._keeps, parts))):
                self._stated[self._labels.condition(index)].append((t, statement))
        potential = self._called(self._potential, parts, Integer(t))
        return _Path(probability, parts, self._number(potential, self._potential, "potential", "a potential"))

    def _called(self, function: Callable[..., Any], state: Parts, *arguments: object) -> Any:
        """Each function gets its own copy of the state, which it may change."""
        return python.callee(function)(like(self._start, [self._m.as_reals(part) for part in state]), *arguments)

    def _number(self, given: Any, function: Callable[..., Any], name: str, what: str) -> Any:
        number = self._m.as_reals(given)
        if np.ndim(number):
            raise Unsupported(f"{_named(function, name)} returns an array, and {what} must be one number.")
        return number


def check_citation(lemma: Any, arguments: dict[str, object]) -> None:
    names = getattr(lemma, "domains", None)
    if not isinstance(names, dict):
        raise Unsupported("m.use takes a claim, and then its arguments by name, as in m.use(lemma, x=x, g=g).")
    if names.keys() != arguments.keys():
        raise Unsupported(
            f"{lemma.id} takes {', '.join(names)}, and m.use gives it {', '.join(arguments) or 'nothing'}."
        )


def conditions_in(given: Any) -> Iterator[Any]:
    """One condition, or each of a collection of them."""
    if isinstance(given, list | tuple | set | dict | Iterator):
        for each in given.values() if isinstance(given, dict) else given:
            yield from conditions_in(each)
    else:
        yield given


def like(start: Any, parts: Parts) -> Any:
    """A state of the same kind as the start: one array, a tuple or a named tuple."""
    return getattr(start, "_make", tuple)(parts) if isinstance(start, tuple) else parts[0]


def _parts(state: Any) -> Parts:
    if isinstance(state, list | dict):
        raise Unsupported("The state of a run must be a number, a vector or a tuple of them.")
    return list(state) if isinstance(state, tuple) else [state]


def _weighted(probability: Any, value: Any) -> Any:
    return value if type(probability) is int else probability * value


def _over_rounds(each: list[tuple[int, Statement]]) -> Statement:
    """One statement with a row for each round. A `keeps` that branches can state something else in each of them."""
    if len({(statement.relation, np.shape(statement.lhs)) for _, statement in each}) > 1:
        each = [(t, part) for t, statement in each for part in _as_inequalities_of_numbers(statement)]
    rounds, statements = zip(*each)
    lhs, rhs = (np.stack([getattr(statement, side) for statement in statements]) for side in ("lhs", "rhs"))
    return Statement(statements[0].relation, lhs, rhs, rounds)


def _as_inequalities_of_numbers(statement: Statement) -> Iterator[Statement]:
    for lhs, rhs in zip(np.ravel(statement.lhs), np.ravel(statement.rhs)):
        yield Statement("≤", lhs, rhs)
        if statement.relation == "=":
            yield Statement("≤", rhs, lhs)


def _named(function: Callable[..., Any], name: str) -> str:
    code = getattr(function, "__code__", None)
    return f"The {name} of the run{f', in line {code.co_firstlineno},' if code else ''}"


def _listed(shapes: list[tuple[int, ...]]) -> str:
    return ", ".join(map(str, shapes))
