"""How close each case of a batch comes to breaking a claim, in float64. This ranks cases, and never decides one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from omdcheck.f64.arrays import Array, quietly
from omdcheck.inputs import DomainError
from omdcheck.language import timing
from omdcheck.language.backend import Price, TooCostly
from omdcheck.language.definition import Definition, Inputs
from omdcheck.language.floats import JITTER, Floats
from omdcheck.language.paths import Ending, Lanes, PartlyOutside, Path, Unbatchable, each_path
from omdcheck.language.statement import Statement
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
STATEMENT_PRICE = Price(70, 0.04)
"""Of starting a run, and of ranking one statement's results."""
ROUND_PRICE = 80
"""Of the plain Python with which `m.run` adds one round to one of its statements."""


class Aim(NamedTuple):
    """What a search ranks cases by, for one statement. The cases that look false are kept apart from the others, so
    that a violation which is only rounding hides nothing.

    - "ratio" and "slack": the relative slack of the cases that look true, where rhs > 0 and where it is not.
    - "violation" and "excess": the relative and the absolute slack of those that look false. Rounding can have any
      relative size, but is seldom large.
    """

    label: str
    kind: Literal["ratio", "slack", "violation", "excess"]

    @property
    def is_violation(self) -> bool:
        return self.kind in ("violation", "excess")


@dataclass(frozen=True)
class BatchResult:
    statements: dict[str, Statement]
    equations: list[tuple[Array, Array]]
    """Both sides of each precondition that is an equation. The run took them as met."""


class Slacks(NamedTuple):
    """One statement, with a row for each coordinate and a column for each case. NaN stands for no value."""

    slack: Array
    size: Array
    """|lhs| + |rhs|."""
    rhs: Array


Tables = dict[tuple[str, int], Slacks]
"""By label and number of coordinates, which can depend on the way that a case takes through the `if`s."""


class Scorer:
    """Runs one claim in float64, and keeps count of the cases and of their cost."""

    def __init__(self, claim: Definition, rng: np.random.Generator) -> None:
        self.claim = claim
        self._rng = rng
        self.cost = 0.0
        self.most_cost = math.inf
        """A run that takes `cost` past this raises `TooCostly`, unless another path of its batch has ended."""
        self.batch_work = math.inf
        """A batch that has cost this much takes no further path."""
        self.most_seconds = timing.MOST_SECONDS
        self.inside = 0
        self.outside = 0
        self.suspects: list[Inputs] = []
        """Cases on which float64 is of no use: they raised, gave no value, or failed by less than their noise."""
        self.identities: set[str] = set()
        """The labels of the statements that are `eq`."""
        self.has_equations = False

    def runs(self, batch: Batch, is_shaken: bool = False) -> Iterator[Ending[BatchResult]]:
        """Run a batch along each of its paths."""
        paths = 0
        end = min(self.most_cost, self.cost + self.batch_work)

        def run(lanes: Lanes, path: Path) -> BatchResult:
            nonlocal paths
            paths += 1
            backend = Floats(path, self._rng if is_shaken else None)
            backend.assumes_equations = True
            backend.most_cost = self.most_cost - self.cost if paths == 1 else math.inf
            backend.most_seconds = self.most_seconds
            values = batch.values if paths == 1 else batch.take(lanes).values
            try:
                return BatchResult(self.claim.run(backend, values), backend.equations)
            except (RecursionError, MemoryError):
                raise TooCostly from None
            finally:
                self.cost += backend.cost + RUN_PRICE
                self.has_equations |= bool(backend.equations)

        return each_path(run, batch.width, lambda: paths == 0 or (paths < MOST_PATHS and self.cost < end))

    def is_batchable(self, batch: Batch) -> bool:
        """Whether the reference can take the lanes of this batch together."""
        backend = Floats(Path(batch.width))
        backend.assumes_equations = True
        try:
            self.claim.run(backend, batch.values)
        except Unbatchable:
            return False
        except (Exception, SystemExit, PartlyOutside, TooCostly):
            pass  # The search will meet this again, and ball arithmetic will report it.
        finally:
            self.cost += backend.cost + RUN_PRICE
            self.has_equations |= bool(backend.equations)
        return True

    def scores(self, batch: Batch) -> dict[Aim, Array]:
        """Each case's score, which is ∞ where it has no rank.

        To estimate rounding error, a close case runs twice more with random noise on each result. It looks false only
        if it fails by more than that error. Otherwise the noise at tiny scales would crowd out real violations.
        """
        tables = self._slacks(batch, is_shaken=False)
        scores: dict[Aim, Array] = {}
        with quietly():
            noise = self._noise(batch, tables)
            for (label, coordinates), (slack, size, rhs) in tables.items():
                doubt = NOISE_FACTOR * noise[label, coordinates]
                relative = (slack + doubt) / (size + doubt)
                looks_false = (relative < 0).any(0)
                by_aim = {
                    Aim(label, "ratio"): np.where((rhs > 0) & ~looks_false, relative, np.inf),
                    Aim(label, "slack"): np.where((rhs <= 0) & ~looks_false, relative, np.inf),
                }
                if looks_false.any():
                    by_aim[Aim(label, "violation")] = np.where(looks_false, relative, np.inf)
                    by_aim[Aim(label, "excess")] = np.where(looks_false, slack + doubt, np.inf)
                for aim, score in by_aim.items():
                    scores[aim] = np.minimum(scores.get(aim, np.inf), np.fmin.reduce(score, initial=np.inf))
                is_excused = (slack < -CLOSE * (1 + size)).any(0) & ~looks_false
                self.suspects += [batch.case(lane) for lane in np.flatnonzero(is_excused)[:2]]
        return scores

    def _noise(self, batch: Batch, tables: Tables) -> dict[tuple[str, int], Array]:
        """How far two shaken runs move the slacks of each close case. It is NaN for the ties that are left out."""
        is_close = {key: each.slack < CLOSE * each.size for key, each in tables.items()}
        is_shaken = np.zeros(batch.width, bool)
        for key, each in tables.items():
            is_shaken |= (is_close[key] & (abs(each.slack) > JITTER * each.size)).any(0)
        for close in is_close.values():
            ties = np.flatnonzero(close.any(0) & ~is_shaken)
            is_shaken[ties[:: len(ties) // MOST_TIES + 1]] = True
        lanes = np.flatnonzero(is_shaken)
        shaken = self._shaken_twice(batch, lanes) if len(lanes) else {}
        noise = {}
        for key, each in tables.items():
            noise[key] = np.where(is_close[key] & ~is_shaken, np.nan, 0)
            if key in shaken:
                moved = abs(shaken[key].slack.reshape(len(each.slack), -1, len(lanes)) - each.slack[:, None, lanes])
                noise[key][:, lanes] = np.fmax.reduce(moved, 1, initial=0)
        return noise

    def _shaken_twice(self, batch: Batch, lanes: Lanes) -> Tables:
        """The batch has fitted the budget once, so it is not broken off now."""
        most_cost, self.most_cost = self.most_cost, math.inf
        try:
            return self._slacks(batch.take(np.tile(lanes, 2)), is_shaken=True)
        except TooCostly:
            return {}
        finally:
            self.most_cost = most_cost

    def _slacks(self, batch: Batch, is_shaken: bool) -> Tables:
        tables: dict[tuple[str, int], Array] = {}
        has_value = np.zeros(batch.width, bool)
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
                self.cost += STATEMENT_PRICE.of(statement.lhs.size) + ROUND_PRICE * len(statement.rounds or ())
                sides = _measured(statement)
                key = label, sides.shape[1]
                if len(ending.lanes) == sides.shape[2] == batch.width:
                    tables[key] = sides
                else:
                    table = tables.setdefault(key, np.full((3, sides.shape[1], batch.width), np.nan))
                    table[..., ending.lanes] = sides if sides.shape[2] == 1 else sides[..., ending.columns]
                is_missing = np.isnan(tables[key][0]).any(0)[ending.lanes]
                has_value[ending.lanes[~is_missing]] = True
                suspects += ending.lanes[is_missing][:1].tolist()
        if not is_shaken:
            self.inside += int(has_value.sum())
            self.outside += outside
            self.suspects += [batch.case(lane) for lane in suspects[:4]]
        return {key: Slacks(*table) for key, table in tables.items()}


def _measured(statement: Statement) -> Array:
    """The slack, the size and the right side, at each coordinate of each lane."""
    lhs, rhs = (side.reshape(-1, side.shape[-1]) for side in (statement.lhs, statement.rhs))
    with quietly():
        slack = -abs(rhs - lhs) if statement.relation == "=" else rhs - lhs
        size = abs(lhs) + abs(rhs)
        if (is_infinite := np.isinf(size)).any():  # An infinite violation is mostly an underflow, so it gets no rank.
            slack = np.where(is_infinite, np.where(slack > 0, 1, np.nan), slack)
            size = np.where(is_infinite, 1, size)
    return np.array([slack, size, rhs], float)
