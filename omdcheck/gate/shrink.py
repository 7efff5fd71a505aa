"""Makes a failing run as small as it will go: fewer arms, fewer rounds, shorter delays, rounder numbers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.gate.settings import Settings
from omdcheck.gate.subjects import Script

BUDGET = 20_000
"""What shrinking may cost, which is about a second. It counts rounds, so that the same seed gives the same case."""
COST_OF_A_RUN = 300
"""Sending and judging a run takes as long as this many rounds."""
COST_OF_A_PROCESS = 4000
"""And starting a worker for it takes as long as this many."""
PLAYS_OF_A_COMPARISON = 6
"""The oracle and its copies make each round cost this many times as much, on average."""
ARMS_OF_A_ROUND = 100
"""Each further so many arms cost as much as the round itself."""
SHORT_RUN = 8
"""In a run of up to this many rounds, leaving out each one in turn is cheap enough."""
PASSES = 2
"""Rounder numbers may let rounds or arms go that were needed before."""

StillFails = Callable[[Script], Script | None]
"""Plays a script. Gives the part of it that shows the failure, or None if it does not fail in the same way."""


class Shrinker:
    """Offers `still_fails` ever smaller scripts, all within the settings."""

    def __init__(self, settings: Settings, script: Script, still_fails: StillFails, cost: int, plays: int) -> None:
        self.settings = settings
        self.shape = settings.shape
        self.has_rounds = settings.shape.feedback is not None
        self.smallest = script
        self.still_fails = still_fails
        self.cost = cost
        self.plays = plays
        self.budget = BUDGET

    def shrink(self) -> None:
        if self.has_rounds:
            self._repeat_one_round()
        for _ in range(PASSES):
            if self.has_rounds:
                self._shorter_delays()
                self._fewer_rounds()
            before = self.smallest
            self._fewer_arms()
            self._rounder_parameters()
            self._rounder_rows()
            if self.smallest is before:
                break

    def _try(self, script: Script) -> bool:
        """Keep a script if it still fails. Once the budget is spent, none does."""
        cost = self.cost + self.plays * len(script.rows) * (1 + script.parameters["d"] // ARMS_OF_A_ROUND)
        if cost > self.budget:
            return False
        self.budget -= cost
        failing = self.still_fails(script)
        if failing is None:
            return False
        self.smallest = failing
        return True

    def _least_size(self, low: int, high: int, of_size: Callable[[int], Script]) -> None:
        """Bisect for the least size that fails, after trying the very least."""
        size = low
        while low < high:
            if self._try(of_size(size)):
                high = size
            else:
                low = size + 1
            size = (low + high) // 2

    def _repeat_one_round(self) -> None:
        """One round, over and over, is easy to read, and is the shortest way to an overflow."""
        script = self.smallest
        rounds = len(script.rows)
        if rounds < 2:
            return
        totals = script.rows.reshape(rounds, -1).sum(1)
        for row in dict.fromkeys([totals.argmin(), totals.argmax()]):
            if self._try(script[np.full(rounds, row)]):
                return

    def _shorter_delays(self) -> None:
        delays = self.smallest.delays
        if delays is None or self.settings.delay is None:
            return
        shortest = self.settings.delay[0]
        for most in (shortest, shortest + 1):
            if (delays <= most).all() or self._try(replace(self.smallest, delays=np.minimum(delays, most))):
                return

    def _fewer_rounds(self) -> None:
        """The script already ends at the failure, so rounds are cut from its start."""
        script = self.smallest
        self._least_size(1, len(script.rows), lambda rounds: script[-rounds:])
        if len(self.smallest.rows) <= SHORT_RUN:
            for row in reversed(range(len(self.smallest.rows) - 1)):
                self._try(self.smallest[np.arange(len(self.smallest.rows)) != row])

    def _fewer_arms(self) -> None:
        script = self.smallest
        fewest = self.settings.ranges["d"][0]
        self._least_size(fewest, script.parameters["d"], lambda d: self.shape.with_fewer_arms(script, d))

    def _rounder_parameters(self) -> None:
        """The typical values, or else these with one digit."""
        given = self.smallest.parameters
        one_digit = {name: float(f"{value:.1g}") for name, value in given.items() if isinstance(value, int | float)}
        for wanted in ({}, one_digit):
            parameters = self.settings.parameters(**wanted | {"d": given["d"]})
            parameters = {name: parameters[name] for name in given}  # The subject's own defaults stay.
            if parameters == given or self._try(replace(self.smallest, parameters=parameters)):
                return

    def _rounder_rows(self) -> None:
        rows = self.smallest.rows
        candidates = [np.round(rows), np.ceil(rows)] if self.has_rounds else []
        if rows.size <= BUDGET:  # Rounding is slow, and nobody reads so many numbers.
            candidates += [_with_digits(rows, 1), _with_digits(rows, 3)]
        for candidate in candidates:
            admitted = self.shape.admitted(candidate, self.settings.losses)
            if np.array_equal(admitted, rows) or self._try(replace(self.smallest, rows=admitted)):
                return


def _with_digits(rows: Array, digits: int) -> Array:
    return np.array([float(f"{value:.{digits}g}") for value in rows.flat]).reshape(rows.shape)
