"""Making scripts that stay within what the user states that the subject supports."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from omdcheck.catalog import LearnerKind
from omdcheck.catalog.laws.allowances import Accuracy
from omdcheck.catalog.laws.interval import Array
from omdcheck.gate.settings import Settings, between
from omdcheck.gate.subjects.script import MOST_CELLS, Integers, LeastLikelyArm, Parameters, Play, Script

ORDINARY_EXPONENT = 150
"""In an ordinary run, η times the total loss stays under this, so that weights stay in range without rescaling."""
EXTREME_EXPONENT = 1000
"""An extreme run takes it this far. In float64, exp overflows at 710 and reaches 0 at −745."""
FEWEST_ROUNDS = 3
"""However high the rate, an ordinary run has enough rounds for one update to build on another."""
TUNED_ROUNDS = 6000
"""At a tuned rate, a run of up to this length is ordinary. A longer one is tuned for a horizon beyond its end."""
PAST_THE_ENDS = 0.1
"""A parameter is drawn from a range that is wider by this share at each end, and clipped, so it is often at an end."""
MOST_CORNERS = 3
"""How many corners of the ranges the extreme runs try, for a subject whose parameters we do not know."""
LATER_CORNER_ROUNDS = 1500
"""Only the first corner gets runs of full length, which keeps the gate to seconds. At η = 1 these are still extreme."""


@dataclass(frozen=True)
class ScriptMaker:
    """The settings, and one scenario's own random numbers."""

    settings: Settings
    rng: np.random.Generator
    accuracy: Accuracy
    play: Play | None = None
    """Plays a script on the subject, for a scenario that depends on what the subject does."""
    optional: tuple[str, ...] = ()
    """The parameters for which the subject has defaults of its own."""

    @property
    def learner(self) -> LearnerKind | None:
        """The learner's kind, if it has a formula."""
        return self.settings.kind if isinstance(self.settings.kind, LearnerKind) else None

    @property
    def sets_own_rate(self) -> bool:
        """Such a rate falls with time, so more rounds are needed to see a fault."""
        return self.learner is not None and not self.learner.has_fixed_rate

    def typical_parameters(self, d: float) -> Parameters:
        return self.settings.parameters(d=d)

    def own_defaults(self, d: int) -> list[Parameters]:
        """Typical parameters without those that have defaults, if there are any such."""
        required = {name: value for name, value in self.typical_parameters(d).items() if name not in self.optional}
        return [required] if self.optional else []

    def random_parameters(self, d: int) -> Parameters:
        wanted = {}
        for name, (low, high) in self.settings.ranges.items():
            if name != "d":
                share = self.rng.uniform(-PAST_THE_ENDS, 1 + PAST_THE_ENDS)
                wanted[name] = low if low == high else between(low, high, share)
        return self.settings.parameters(d=d, **wanted)

    def tuned_parameters(self, d: int, rounds: int) -> Parameters:
        """Tuned for a horizon that is long enough to keep the run ordinary."""
        d = self.typical_parameters(d)["d"]
        horizon = rounds * math.ceil(rounds / TUNED_ROUNDS)
        return self.settings.parameters(d=d, **(self.learner.tuned(d, horizon) if self.learner else {}))

    def corners(self, d: int) -> list[Parameters]:
        """All parameters at their highest, then each of them alone, and then none."""
        ranges = {name: ends for name, ends in self.settings.ranges.items() if name != "d" and ends[0] != ends[1]}
        highest = {name: high for name, (_, high) in ranges.items()}
        lowest = {name: low for name, (low, _) in ranges.items()}
        corners: list[Parameters] = []
        for corner in (highest, *(lowest | {name: highest[name]} for name in ranges), lowest):
            if corner not in corners:
                corners.append(corner)
        return [self.settings.parameters(d=d, **corner) for corner in corners[:MOST_CORNERS]]

    def extremes(self, d: int, lengths: float | None) -> Iterator[tuple[Parameters, int]]:
        """The parameters and the rounds of each extreme run.

        One length is the time in which a loss of 1 takes a weight out of the range of a float, and None is as long as
        a run may be. Without a formula the rate is unknown, so the runs are long and try the ends of the ranges.
        """
        if self.learner is None:
            for number, parameters in enumerate(self.corners(d)):
                yield parameters, self.allowed_rounds(parameters, LATER_CORNER_ROUNDS if number else math.inf)
            return
        parameters = self.settings.parameters(d=d, **{each.name: each.fast for each in self.learner.parameters})
        rounds = math.inf if lengths is None else math.ceil(lengths * EXTREME_EXPONENT / min(self.rate(parameters), 1))
        yield parameters, self.allowed_rounds(parameters, rounds)

    def rate(self, parameters: Parameters) -> float:
        """The fixed rate. Any other counts as 1."""
        return self.learner.law.first_rate(parameters) if self.learner and self.learner.has_fixed_rate else 1

    def ordinary_rounds(self, parameters: Parameters, rounds: int) -> int:
        """As many of these rounds as an ordinary run may have."""
        if self.learner and self.learner.has_fixed_rate and self.learner.law.geometry(parameters).is_entropy:
            largest_loss = max(1, *map(abs, self.settings.losses))
            in_range = int(ORDINARY_EXPONENT / (self.rate(parameters) * largest_loss))
            rounds = min(rounds, max(FEWEST_ROUNDS, in_range))
        return self.allowed_rounds(parameters, rounds)

    def allowed_rounds(self, parameters: Parameters, rounds: float) -> int:
        """These rounds and time for their feedback to arrive, as far as the settings and the memory allow."""
        return int(min(rounds + self.settings.mean_delay, self.settings.rounds, MOST_CELLS // parameters["d"]))

    def script(self, parameters: Parameters, shares: Array, arms: Integers | LeastLikelyArm | None = None) -> Script:
        """A script whose losses are these shares of the way through the stated range, with the stated delays."""
        low, high = self.settings.losses
        losses = np.clip(low * (1 - shares) + high * shares, low, high)
        seed = int(self.rng.integers(2**32))
        delays = None
        if self.settings.delay:
            shortest, longest = self.settings.delay
            delays = self.rng.integers(shortest, longest, len(losses), endpoint=True)
        return Script(parameters, losses, arms, seed, delays=delays)

    def sizes(self) -> list[int]:
        """Both ends of the range of d, and a size from each fifth of it on a log scale."""
        low, high = self.settings.ranges["d"]
        shares = (np.arange(5) + self.rng.random(5)) / 5
        return sorted({low, high, *(int(low * (high / low) ** share) for share in shares)})


@dataclass(frozen=True)
class Scenario:
    """A family of scripts."""

    name: str
    """It seeds the scripts, so that they do not depend on which checks are selected. Checks share runs by it."""
    generate: Callable[[ScriptMaker], Iterator[Script]]
