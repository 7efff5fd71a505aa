"""A domain of long sequences, searched through the few numbers that describe each. See `language/patterns.py`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from omdcheck import sampling
from omdcheck.f64.arrays import Array
from omdcheck.language.arithmetic import Arithmetic
from omdcheck.language.definition import Definition
from omdcheck.language.domain import Reals, Sizes
from omdcheck.language.patterns import Pattern

BLOCKS = 4
ROUNDS, PERIOD, POWER, DECAY = range(4)
CUTS = slice(4, 4 + BLOCKS - 1)
ENTRIES = slice(CUTS.stop, None)
"""The rows of a batch's array. The period is ∞ for a sequence that does not repeat. The decay is the logarithm of the
ratio of a geometric envelope. The cuts are where the blocks end, as shares of the period. The entries are those of the
blocks, one block after another."""
USUAL_POWERS = (-2, -1, -0.5, -0.5, 0.5, 1, 2)
STEEPEST_POWER = 4
STEEPEST_DECAY = 1


@dataclass(frozen=True, kw_only=True)
class Patterns(Reals):
    def sample(self, rng: np.random.Generator, sizes: Sizes, n: int) -> Array:
        T = sizes["T"]
        values = np.zeros((ENTRIES.start, n))
        values[ROUNDS] = T
        any_period = np.round(2 * max(T / 4, 1) ** rng.random(n))
        values[PERIOD] = np.choose(rng.choice(4, n, p=[0.65, 0.1, 0.05, 0.2]), [np.inf, 2, 3, any_period])
        envelope = rng.choice(4, n, p=[0.55, 0.25, 0.1, 0.1])  # none, a usual power, any power, or a decay
        values[POWER] = np.choose(envelope, [0, rng.choice(USUAL_POWERS, n), rng.uniform(-2, 2, n), 0])
        values[DECAY] = np.where(envelope == 3, rng.choice([-1, 1], n) * float(T) ** -rng.random(n), 0)
        few_rounds = np.minimum(values[PERIOD], T) ** -rng.random((BLOCKS - 1, n))
        cuts = np.choose(
            rng.integers(3, size=few_rounds.shape), [rng.random(few_rounds.shape), few_rounds, 1 - few_rounds]
        )
        is_used = np.arange(BLOCKS - 1)[:, None] < rng.choice(BLOCKS, n, p=[0.2, 0.45, 0.2, 0.15])
        values[CUTS] = np.where(is_used, cuts, 1)
        return np.concatenate([values, self._entries(rng, sizes.get("d", 1) if "d" in self.axes else 1, n)])

    def _entries(self, rng: np.random.Generator, d: int, n: int) -> Array:
        """Half are corners of the range. Of those, some are scaled toward the point of it that is nearest to 0."""
        rest = sampling.nearest_to_zero(self.low, self.high)
        low, high = np.clip([self.low, self.high], rest - sampling.WIDE, rest + sampling.WIDE)
        corners = rng.choice([low, high, low, high, rest], (BLOCKS * d, n))
        scale = np.where(rng.random(n) < 0.6, 1, 10 ** (-4 * rng.random(n)))
        anywhere = np.concatenate([sampling.numbers(rng, self.low, self.high, (d, n)) for _ in range(BLOCKS)])
        scaled = np.where(scale == 1, corners, rest + (corners - rest) * scale)
        return np.where(rng.random(n) < 0.6, scaled, anywhere).clip(self.low, self.high)

    def moved(self, rng: np.random.Generator, values: Array) -> Array:
        n = values.shape[-1]
        moved = values.copy()
        step = 10 ** (-2 * rng.random(n)) * rng.standard_normal((3, n)) * (rng.random((3, n)) < 0.25)
        moved[PERIOD] = np.maximum(np.round(values[PERIOD] * np.exp(step[0])), 2)
        moved[POWER] = np.where(values[DECAY] == 0, values[POWER] + step[1], 0).clip(-STEEPEST_POWER, STEEPEST_POWER)
        moved[DECAY] = (values[DECAY] * np.exp(step[2])).clip(-STEEPEST_DECAY, STEEPEST_DECAY)
        moved[CUTS] = np.where(rng.random(n) < 0.5, sampling.moved(rng, values[CUTS], 0, 1), values[CUTS])
        entries = values[ENTRIES]
        all_scaled = (entries * np.exp(rng.standard_normal(n))).clip(self.low, self.high)
        kind = rng.choice(3, n, p=[0.25, 0.2, 0.55])
        moved[ENTRIES] = np.choose(kind, [entries, all_scaled, sampling.moved(rng, entries, self.low, self.high)])
        return moved

    def room(self, values: Array) -> Array:
        room = np.zeros_like(values)
        room[ENTRIES] = super().room(values[ENTRIES])
        return room

    def kept_inside(self, values: Array) -> Array:
        return np.concatenate([values[: ENTRIES.start], super().kept_inside(values[ENTRIES])])

    def lift(self, m: Arithmetic, value: Array) -> Any:
        T = int(value[ROUNDS, 0])
        t = np.arange(1.0, T + 1)[:, None]
        phase = (t - 1) % np.minimum(value[PERIOD], T)
        block = (phase[:, None] >= _block_ends(value)).sum(1)
        rows = np.take_along_axis(value[ENTRIES].reshape(BLOCKS, -1, value.shape[-1]), block[:, None], 0)
        power, decay = value[POWER], value[DECAY]
        envelope = np.where(power > 0, t / T, t) ** power * np.exp(decay * (t - np.where(decay > 0, T, 1)))
        sequence = (rows * envelope[:, None]).clip(self.low, self.high)
        m.backend.charge(10 * m.backend.operation_price.of(sequence.size))
        return super().lift(m, sequence if "d" in self.axes else sequence[:, 0])

    def at(self, values: Array, lane: int) -> Any:
        value = values[:, min(lane, values.shape[-1] - 1)]
        T = int(value[ROUNDS])
        counts = np.diff([0, *_block_ends(value), min(value[PERIOD], T)]).astype(int).tolist()
        rows = value[ENTRIES].reshape((BLOCKS, -1) if "d" in self.axes else BLOCKS).tolist()
        ratio = float(np.exp(value[DECAY]))
        return Pattern(tuple(zip(counts, rows)), T, self.low, self.high, float(value[POWER]), ratio).values()


def _block_ends(value: Array) -> Array:
    return np.round(np.sort(value[CUTS], 0) * np.minimum(value[PERIOD], value[ROUNDS]))


def on_patterns(claim: Definition) -> Definition:
    """The claim, with each argument that runs over rounds searched as patterns."""
    domains = {
        name: Patterns(**vars(domain)) if "T" in domain.axes else domain for name, domain in claim.domains.items()
    }
    return replace(claim, domains=domains)


def lengthened(values: Array, T: int) -> Array:
    """The same patterns, stretched over T rounds."""
    longer = values.copy()
    longer[ROUNDS] = T
    return longer
