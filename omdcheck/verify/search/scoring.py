"""How close each case of a batch comes to breaking a claim, in float64. This ranks cases, and never decides one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from omdcheck.f64.arrays import Array, quietly
from omdcheck.inputs import DomainError
from omdcheck.language import timing
from omdcheck.language.backend import Price, TooCostly
from omdcheck.language.definition import Definition, Inputs, Statement
from omdcheck.language.floats import JITTER, Floats
from omdcheck.language.paths import Ending, Lanes, PartlyOutside, Path, Unbatchable, each_path
from omdcheck.verify.search.batch import Batch

MOST_PATHS = 48
"""How many runs a batch may take, each one way through the `if`s. Cases left over are neither ranked nor counted."""
CLOSE = 1e-9
"""A relative slack below this may be mostly rounding, so its case runs twice more with every result shaken."""
NOISE_FACTOR = 64
"""Shaking moves each result by 32 ulps, and the reference may be off by some thousands."""
MOST_TIES = 300
"""How many of a batch's ties get a rank. Float64 cannot tell one from the next, and each costs two more runs."""
RUN_PRICE = 60
STATEMENT_PRICE = Price(40, 0.02)
"""Of starting a run, and of ranking one statement's results."""


@dataclass(frozen=True)
class Goal:
    """What a search tries to make tight. Tightness is lhs/rhs where rhs > 0, so the other cases are kept apart."""

    label: str
    has_positive_rhs: bool


@dataclass(frozen=True)
class Run:
    statements: dict[str, Statement]
    equations: list[tuple[Array, Array]]
    """Both sides of each precondition that is an equation. The run took them as met."""


@dataclass(frozen=True)
class Slacks:
    """One statement at the closest coordinate of each case. NaN stands for a case that gave no value."""

    slack: Array
    size: Array
    """|lhs| + |rhs|."""
    rhs: Array


class Scorer:
    """Runs one claim in float64, and keeps count of the cases and of their cost."""

    def __init__(self, claim: Definition, rng: np.random.Generator) -> None:
        self.claim = claim
        self._rng = rng
        self.cost = 0.0
        self.most_cost = math.inf
        """A run that takes `cost` past this raises `TooCostly`, unless another path of its batch has ended."""
        self.most_seconds = timing.MOST_SECONDS
        self.inside = 0
        self.outside = 0
        self.suspects: list[Inputs] = []
        """Cases that raised, or that float64 could not rank."""
        self.identities: set[str] = set()
        """The labels of the statements that are `eq`."""
        self.has_equations = False
        self._last_cost = 0.0

    def runs(self, batch: Batch, is_shaken: bool = False) -> Iterator[Ending[Run]]:
        """Run a batch along each of its paths."""
        paths = 0

        def run(lanes: Lanes, path: Path) -> Run:
            nonlocal paths
            paths += 1
            backend = Floats(path, self._rng if is_shaken else None)
            backend.assumes_equations = True
            backend.most_cost = self.most_cost - self.cost if paths == 1 else math.inf
            backend.most_seconds = self.most_seconds
            values = batch.values if paths == 1 else batch.take(lanes).values
            try:
                return Run(self.claim.run(backend, values), backend.equations)
            finally:
                self.cost += backend.cost + RUN_PRICE
                self.has_equations |= bool(backend.equations)

        return each_path(run, batch.width, lambda: paths == 0 or (paths < MOST_PATHS and self.cost < self.most_cost))

    def is_batchable(self, batch: Batch) -> bool:
        """Whether the reference can take the lanes of this batch together."""
        backend = Floats(Path(batch.width))
        backend.assumes_equations = True
        try:
            self.claim.run(backend, batch.values)
        except Unbatchable:
            return False
        except (Exception, SystemExit, PartlyOutside):
            pass  # The search will meet this again, and ball arithmetic will report it.
        finally:
            self.cost += backend.cost + RUN_PRICE
            self.has_equations |= bool(backend.equations)
        return True

    def scores(self, batch: Batch) -> dict[Goal, Array]:
        """Each case's relative slack, with what may be rounding counted in the claim's favour. ∞ is no rank.

        Without that, the noise at tiny scales would crowd out real violations.
        """
        slacks = self._slacks(batch, is_shaken=False)
        scores = {}
        with quietly():
            noise = self._noise(batch, slacks)
            for label, each in slacks.items():
                doubt = NOISE_FACTOR * noise[label]
                score = np.nan_to_num((each.slack + doubt) / (each.size + doubt), nan=np.inf)
                for is_positive in (True, False):
                    counts = ((each.rhs > 0) == is_positive) | (score < 0)
                    scores[Goal(label, is_positive)] = np.where(counts, score, np.inf)
        return scores

    def _noise(self, batch: Batch, slacks: dict[str, Slacks]) -> dict[str, Array]:
        """How far two shaken runs move the slack of each close case. It is NaN for the ties that are left out."""
        is_close = {label: each.slack < CLOSE * each.size for label, each in slacks.items()}
        is_shaken = np.zeros(batch.width, bool)
        for label, each in slacks.items():
            is_shaken |= is_close[label] & (abs(each.slack) > JITTER * each.size)
        for close in is_close.values():
            ties = np.flatnonzero(close & ~is_shaken)
            is_shaken[ties[:: len(ties) // MOST_TIES + 1]] = True
        lanes = np.flatnonzero(is_shaken)
        shaken = self._shaken_twice(batch, lanes) if len(lanes) else {}
        noise = {}
        for label, each in slacks.items():
            noise[label] = np.where(is_close[label] & ~is_shaken, np.nan, 0)
            if label in shaken:
                moved = abs(shaken[label].slack.reshape(-1, len(lanes)) - each.slack[lanes])
                noise[label][lanes] = np.fmax.reduce(moved, initial=0)
        return noise

    def _shaken_twice(self, batch: Batch, lanes: Lanes) -> dict[str, Slacks]:
        """The batch has fitted the budget once, so it is not broken off now."""
        most_cost = self.most_cost
        self.most_cost = max(most_cost, self.cost) + 4 * self._last_cost
        try:
            return self._slacks(batch.take(np.tile(lanes, 2)), is_shaken=True)
        except TooCostly:
            return {}
        finally:
            self.most_cost = most_cost

    def _slacks(self, batch: Batch, is_shaken: bool) -> dict[str, Slacks]:
        start = self.cost
        tables: dict[str, Array] = {}
        outside = 0
        suspects = []
        for ending in self.runs(batch, is_shaken):
            if isinstance(ending.error, DomainError):
                outside += len(ending.lanes)
            elif ending.result is None:
                suspects.append(ending.lanes[0])
            for label, statement in ending.result.statements.items() if ending.result else ():
                if statement.relation == "=":
                    self.identities.add(label)
                self.cost += STATEMENT_PRICE.of(statement.lhs.size)
                closest = _closest(statement)
                table = tables.setdefault(label, np.full((3, batch.width), np.nan))
                table[:, ending.lanes] = closest if closest.shape[1] == 1 else closest[:, ending.columns]
                suspects += ending.lanes[np.isnan(table[0, ending.lanes])][:1].tolist()
        if not is_shaken:
            self._last_cost = self.cost - start
            self.inside += int(np.any([~np.isnan(table[0]) for table in tables.values()], 0).sum())
            self.outside += outside
            self.suspects += [batch.case(lane) for lane in suspects[:4]]
        return {label: Slacks(*table) for label, table in tables.items()}


def _closest(statement: Statement) -> Array:
    """The slack, the size and the right side, at the closest coordinate of each lane."""
    lhs, rhs = (side.reshape(-1, side.shape[-1]) for side in (statement.lhs, statement.rhs))
    with quietly():
        slack = -abs(rhs - lhs) if statement.relation == "=" else rhs - lhs
        size = abs(lhs) + abs(rhs)
        if (is_infinite := np.isinf(size)).any():  # An infinite violation is mostly an underflow, so it gets no rank.
            slack = np.where(is_infinite, np.where(slack > 0, 1, np.nan), slack)
            size = np.where(is_infinite, 1, size)
        if len(slack) == 1:
            return np.concatenate([slack, size, rhs])
        closest = np.where(size == 0, 1, slack / size).argmin(0, keepdims=True)
        return np.concatenate([np.take_along_axis(side, closest, 0) for side in (slack, size, rhs)])
