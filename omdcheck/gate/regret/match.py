"""A subject against one adversary: the script of each run, and the regret of what was played."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from omdcheck import f64
from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.catalog.laws.interval import Array
from omdcheck.finding import Case, Finding, Listing
from omdcheck.gate.checks.scripts import ScriptMaker
from omdcheck.gate.feasible import StatedSet, described
from omdcheck.gate.settings import MARGIN, Settings
from omdcheck.gate.subjects import Run, Script
from omdcheck.gate.subjects.parameters import checked_parameters, read_delay, read_integer, read_number
from omdcheck.gate.subjects.script import MOST_CELLS, RAREST, Parameters
from omdcheck.simulate import adversaries
from omdcheck.simulate.adversaries import AdversaryRule
from omdcheck.simulate.play import expected_losses

MakeCase = Callable[[dict[str, Any]], Case | None]

MOST_RUNS = 1000
MOST_WORK = 1_000_000
"""The most work of all runs against one adversary: half a minute of plain NumPy."""


@dataclass(frozen=True, eq=False)
class Match:
    settings: Settings
    parameters: Parameters
    rounds: int
    rule: AdversaryRule

    @property
    def place(self) -> str:
        return f"{self.rule.name} ({described(self.parameters)})"

    def work(self, rounds: int) -> int:
        """What a run of this length costs, in rounds with few arms. Each 200 arms cost as much again."""
        return rounds * (1 + self.parameters["d"] // 200)

    def run_numbers(self, rounds: int, start: int = 0) -> range:
        """The numbers of all the runs of this length that may be played."""
        affordable = MOST_WORK // self.work(rounds)
        return range(start, start + min(max(affordable, 32), MOST_RUNS))

    def stored(self) -> dict[str, Any]:
        """What a case holds. A replay faces all the adversaries again, at these parameters."""
        settings = self.settings
        stored = {"parameters": self.parameters, "rounds": self.rounds, "seed": settings.seed}
        stored["range_of_losses"] = list(settings.losses)
        return stored | ({"delay": list(settings.delay)} if settings.delay else {})

    def script(self, number: int) -> Script:
        """The run with this number. Two learners that play it get the same random numbers."""
        maker = script_maker(self.settings, zlib.crc32(self.rule.name.encode()), number)
        if not self.rule.adapts:
            return maker.script(self.parameters, self.rule.table(self.parameters["d"], self.rounds, maker.rng))
        blank = maker.script(self.parameters, np.zeros(self.rounds))
        return replace(blank, adversary=_InWorker(self.rule, *self.settings.losses, maker.rng))

    def rounds_lasted(self, run: Run) -> int:
        """How many answers came before any that cannot be played. Whether a sum is exact is for validity to say."""
        p = run.trace.p
        is_usable = np.isfinite(p).all(axis=1)
        if self.settings.shape.returns_distribution:
            is_usable &= (p.max(axis=1) >= RAREST) & (p.min(axis=1) >= -RAREST)
        return int(np.append(is_usable, False).argmin())

    def regret(self, p: Array, losses: Array | None = None) -> tuple[Array, Array, Array]:
        """After each round, the regret of playing the rows of p, and the least and the most that it could be.

        With `losses`, it is against the best point for them. Without, it is counted on the adversary's mean losses,
        against a point that is fixed in advance, so its mean is an expected regret. That point is the best one for an
        adversary that does not adapt, and the middle of the set for one that does.
        """
        feasible = feasible_for(self.settings, self.parameters)
        is_against_middle = losses is None and self.rule.adapts
        if losses is None:
            low, high = self.settings.losses
            losses = low + (high - low) * self.rule.means(np.arange(1, len(p) + 1)[:, None], p)
        totals = losses.cumsum(axis=0)
        middle = middle_of(feasible, self.parameters["d"])
        comparator = middle * totals.sum(axis=1) if is_against_middle else feasible.least_loss(totals)
        points = p / p.sum(axis=1, keepdims=True) if self.settings.shape.returns_distribution else p
        paid = expected_losses(points, losses)
        least, most = feasible.least_loss(losses), -feasible.least_loss(-losses)
        return paid.cumsum() - comparator, least.cumsum() - comparator, most.cumsum() - comparator

    def limits(self) -> tuple[float, float]:
        """The least and the most regret of a whole run, whatever is played. Only the side of the middle matters."""
        middle = middle_of(feasible_for(self.settings, self.parameters), self.parameters["d"])
        sides = [self.regret(np.full((self.rounds, self.parameters["d"]), middle + side)) for side in (-1, 1)]
        return min(least[-1] for _, least, _ in sides), max(most[-1] for _, _, most in sides)


class SubjectBroke(Exception):
    """The subject gave no usable answer in a run of this match."""

    def __init__(self, match: Match, run: Run) -> None:
        super().__init__()
        self.match = match
        self.run = run

    def finding(self, id: str, statement: str, case: Case | None) -> Finding:
        fault = self.run.fault
        or_else = ", or no distribution" if self.match.settings.shape.returns_distribution else ""
        what = f"{fault.call} {fault.how}: {fault.what}" if fault else "its answer was not finite" + or_else
        round = self.match.rounds_lasted(self.run) + 1
        message = f"The subject broke by round {round:,}: {what}. The losses: {self.match.place}."
        details = (Listing("Where it stopped", fault.listing),) if fault and fault.listing else ()
        finding = Finding(id, "crashed" if fault else "wrong", False, statement, message, case=case, details=details)
        return replace(finding, figures={"breaks": "crash" if fault else "nan"})


@dataclass(frozen=True)
class _InWorker:
    """An adversary that adapts, as a script holds it. Each worker gets its own copy of the generator."""

    rule: AdversaryRule
    low: float
    high: float
    rng: np.random.Generator

    def losses(self, row: int, p: Array) -> Array:
        shares = self.rule.losses(row + 1, p, self.rng)
        return self.low * (1 - shares) + self.high * shares


def feasible_for(settings: Settings, parameters: Parameters) -> StatedSet:
    """A parameter that is left to the subject's default counts as in the middle of its range."""
    return settings.feasible(settings.parameters() | parameters)


def middle_of(feasible: StatedSet, d: int) -> float:
    """Each coordinate of the middle of a bounded set."""
    if isinstance(feasible.points, f64.Box):
        return (feasible.points.low + feasible.points.high) / 2
    return 1 / d if feasible.is_simplex else 0


def standard(feasible: StatedSet, name: str, d: int, rounds: int, gap: float, noise: str) -> AdversaryRule:
    if feasible.is_simplex:
        return adversaries.standard(name, d, rounds, gap, noise)
    return adversaries.standard_gradients(name, d, rounds, gap, noise, middle_of(feasible, d))


def restored(settings: Settings, stored: Mapping[str, Any]) -> tuple[Settings, Parameters]:
    """The gate's settings of a case, with what only a match stores, and its parameters."""
    parameters = checked_parameters(settings.shape, stored["parameters"])
    rounds = read_integer("rounds", stored.get("rounds"), 1, MOST_CELLS // parameters["d"])
    margin = read_number("margin", stored.get("margin", MARGIN), 0, 1)
    return replace(settings, rounds=rounds, margin=margin, delay=read_delay(stored.get("delay"))), parameters


def script_maker(settings: Settings, *stream: int) -> ScriptMaker:
    """No tolerance is involved in these scripts, so the subject's float type does not matter."""
    return ScriptMaker(settings, np.random.default_rng([settings.seed, *stream]), ACCURACY["float64"])


def tuned(settings: Settings, d: int, rounds: int) -> tuple[Parameters, int]:
    """Parameters and rounds as near these as the settings allow. With no kind, each is in the middle of its range."""
    d = settings.parameters(d=d)["d"]
    rounds = min(rounds, settings.rounds, MOST_CELLS // d)
    return script_maker(settings).tuned_parameters(d, rounds), rounds
