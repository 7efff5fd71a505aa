"""The search for a proof: depth first, over the steps that are suggested, and a little deeper in each pass."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace

from omdcheck.verify.prove.hints import moves, multipliers, obstacles, uses
from omdcheck.verify.prove.hints.moves import FREE, Move
from omdcheck.verify.prove.hints.samples import seen_signs
from omdcheck.verify.prove.rules.algebra import FormulaTooLarge, size
from omdcheck.verify.prove.rules.checker import (
    Assume,
    Cases,
    Evident,
    Goal,
    Lemma,
    Logarithms,
    Proof,
    Rejected,
    Rule,
    Termwise,
    Use,
)
from omdcheck.verify.prove.rules.reading import Undefined, Unsettled
from omdcheck.verify.prove.rules.region import ANY

MOST_STEPS = 600
"""For one statement. This, and not the clock, is what normally ends a search."""
SYMBOLS_PER_STEP = 40
"""A step on a longer formula takes longer, so it counts as one more for each so many symbols."""
MOST_SECONDS = 20
"""Of CPU time, for one statement."""
DEPTHS = (1, 2, 3, 4, 5, 6, 8, 12)
"""Of the passes. A likely step of calculus takes 1."""


class OutOfSteps(Exception):
    """The message says which limit was reached."""


@dataclass(frozen=True)
class _Way:
    """What the steps that led to a goal have used up."""

    may_separate: bool = True
    used: frozenset[int] = frozenset()
    """The preconditions that were taken away."""

    def after(self, rule: Rule, premise: int) -> _Way:
        match rule:
            case Lemma() if premise == 0:
                return replace(self, may_separate=True)
            case Termwise():
                return replace(self, may_separate=False)
            case Use(index):
                return replace(self, used=self.used | {index})
        return self


class ProofSearch:
    """For one statement."""

    def __init__(self, most_steps: int | None = None) -> None:
        self._most_steps = most_steps or MOST_STEPS
        self.steps = 0.0
        self.undefined = ""
        """What the statement does where it has no value, if such a place was found."""
        self._deadline = time.process_time() + MOST_SECONDS
        self._proved: dict[Goal, Proof] = {}
        self._failed: dict[tuple[Goal, _Way], float] = {}
        """The greatest depth at which each has failed."""
        self._false: set[Goal] = set()
        """Those that fail at a sample point, or have a case that does."""
        self._suggested: dict[Goal, Iterator[Move]] = {}
        self._premises: dict[tuple[Rule, Goal], list[Goal] | None] = {}

    def run(self, goal: Goal) -> Proof | None:
        """Raises `OutOfSteps`."""
        for depth in DEPTHS:
            if proof := self._prove(goal, depth, _Way()):
                return proof
        return None

    def _prove(self, goal: Goal, depth: float, way: _Way) -> Proof | None:
        if goal not in self._proved and self._failed.get((goal, way), -1) < depth:
            self._failed[goal, way] = depth  # set first, so that a goal is not used to prove itself
            with suppress(FormulaTooLarge):
                for rule, cost in self._moves(goal, depth, way):
                    if cost <= depth and (proof := self._by(rule, goal, depth - cost, way)):
                        self._proved[goal] = proof
                        break
                    if goal in self._false:
                        self._failed[goal, way] = math.inf
                        break
                    if isinstance(rule, Lemma) and self._has_proved_the_lemma(rule, goal):
                        break  # the other ways to settle that sign would only tell less
        return self._proved.get(goal)

    def _by(self, rule: Rule, goal: Goal, depth: float, way: _Way) -> Proof | None:
        if time.process_time() > self._deadline:
            raise OutOfSteps(f"{MOST_SECONDS} seconds")
        if (rule, goal) not in self._premises:
            self._premises[rule, goal] = self._plausible_premises(rule, goal)
        premises = self._premises[rule, goal]
        if premises is None:
            return None
        proofs = []
        for index, premise in enumerate(premises):
            proof = self._prove(premise, depth, way.after(rule, index))
            if proof is None:
                self._note_if_false(rule, goal, premise)
                return None
            proofs.append(proof)
        return Proof(rule, tuple(proofs))

    def _has_proved_the_lemma(self, rule: Lemma, goal: Goal) -> bool:
        premises = self._premises.get((rule, goal))
        return premises is not None and premises[0] in self._proved

    def _plausible_premises(self, rule: Rule, goal: Goal) -> list[Goal] | None:
        self._count(goal)
        try:
            premises = rule.premises(goal)
            false = next(filter(looks_false, premises), None)
        except (Rejected, Unsettled, Undefined, FormulaTooLarge):
            return None
        if false is None:
            return premises
        self._false.add(false)
        self._note_if_false(rule, goal, false)
        return None

    def _note_if_false(self, rule: Rule, goal: Goal, premise: Goal) -> None:
        """These rules lose nothing, so no other step will do better."""
        if premise in self._false and isinstance(rule, Cases | Assume | Logarithms):
            self._false.add(goal)

    def _moves(self, goal: Goal, depth: float, way: _Way) -> Iterator[Move]:
        obstacle = None
        try:
            if goal.region.signs(goal.expr) <= goal.signs:
                yield Evident(), FREE
                return
        except (Undefined, Unsettled) as error:
            obstacle = error
        if assumption := obstacles.assumption(goal):
            yield assumption, FREE
        elif isinstance(obstacle, Unsettled):
            yield from ((rule, FREE) for rule in obstacles.to_settle(goal, obstacle.expr))
        elif isinstance(obstacle, Undefined):
            self.undefined = str(obstacle) if goal.setting else self.undefined
        else:
            usable = uses.to_use(goal, way.used, way.may_separate)
            yield from (move for move in usable if move[1] == FREE)
            if way.may_separate:
                yield from ((rule, FREE) for rule in multipliers.to_separate(goal))
            yield from (move for move in usable if move[1] != FREE)
            if depth >= moves.CHEAP:
                # A later pass gets the same suggestions again, and none is worked out before it is needed.
                yield from copy(self._suggested.setdefault(goal, itertools.tee(moves.to_prove(goal), 1)[0]))
            for unsettled in obstacles.in_the_way_of_preconditions(goal)[:1]:
                yield from ((rule, FREE) for rule in obstacles.to_settle(goal, unsettled) if isinstance(rule, Cases))

    def _count(self, goal: Goal) -> None:
        self.steps += 1
        with suppress(Unsettled, Undefined):
            self.steps += size(goal.expr) / SYMBOLS_PER_STEP
        if self.steps > self._most_steps:
            raise OutOfSteps(f"{self._most_steps:,} steps")


def looks_false(goal: Goal) -> bool:
    """Whether it fails at a sample point. A goal that may yet use a total or a precondition is not judged."""
    if goal.signs == ANY or obstacles.may_use_setting(goal):
        return False
    try:
        return not seen_signs(goal.expr, goal.region) <= goal.signs
    except (Unsettled, Undefined):
        return False
