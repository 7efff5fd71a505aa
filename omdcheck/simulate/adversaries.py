"""Who sets the losses, each in [0, 1]. An adversary may see the learner's point, but not the arm to be drawn."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from omdcheck.f64.arrays import Array

NOISES: dict[str, Callable[[Array, Array], Array]] = {
    "none": lambda means, uniforms: means,
    "coins": lambda means, uniforms: (uniforms < means).astype(float),
    "fractions": lambda means, uniforms: means + (2 * uniforms - 1) * np.minimum(means, 1 - means),
}
"""Ways to draw losses that have the given means, from uniform numbers."""


@dataclass(frozen=True)
class AdversaryRule:
    """It keeps no state, so it serves one round of many runs, or many rounds of one, and can be sent to a worker."""

    name: str
    means: Callable[[Any, Array], Array]
    """The mean losses in round t = 1, 2, … against the points p. If t is a column, p has a row for each round."""
    noise: str = "none"
    adapts: bool = False
    """Whether the means depend on p."""

    def losses(self, t: Any, p: Array, rng: np.random.Generator) -> Array:
        return NOISES[self.noise](self.means(t, p), rng.random(p.shape))

    def table(self, d: int, rounds: int, rng: np.random.Generator) -> Array:
        """The losses of a whole run, for an adversary that does not adapt."""
        return self.losses(np.arange(1, rounds + 1)[:, None], np.zeros((rounds, d)), rng)


def standard(name: str, d: int, rounds: int, gap: float, noise: str = "coins") -> AdversaryRule:
    """Good arms have a mean loss of (1 − gap)/2, and the others of (1 + gap)/2.

    For "adaptive", the good arms are all but the half that the learner finds likelier. Otherwise the last arm is
    good, but for "switching" the first takes its place for a third of the rounds. So "stochastic" and
    "constant" have the same means.
    """
    if name == "adaptive":
        return AdversaryRule(name, partial(_against_favourites, gap), noise, adapts=True)
    early, late = (1 + gap) / 2 - gap * np.vstack([np.eye(1, d), np.eye(1, d, d - 1)])
    return AdversaryRule(name, partial(_switch, early, late, rounds // 3 if name == "switching" else 0), noise)


def hard_tables(d: int, T: int, rng: np.random.Generator) -> list[AdversaryRule]:
    """Losses on which bandits have large regret. None adapts, and the arms that lead are chosen at random.

    A gap of the order of √(d/T) is the hardest: a wider one is soon found, and a narrower one costs little.
    Importance weights vary most when the losses are near 1, and estimates of rewards do when they are near 0.
    A leader that changes punishes a learner that stops exploring.
    """
    one, another = rng.permutation(d)[:2]
    marks = {arm: np.eye(1, d, arm)[0] for arm in (one, another)}
    rules = []

    def add(name: str, means: Array, switch: int = 0, before: Array | float = 1, noise: str = "none") -> None:
        rules.append(AdversaryRule(name, partial(_switch, before, means, switch), noise))

    narrow, middling, wide = (min(multiple * math.sqrt(d / T), 1) for multiple in (2, 4, 8))
    best = marks[one]
    for gap in dict.fromkeys((narrow, middling, wide, 1)):
        add(f"one arm loses {1 - gap:.2g} and the others 1", 1 - gap * best)
    for gap in sorted({narrow, wide} - {1}):
        add(f"one arm loses 0 and the others {gap:.2g}", gap * (1 - best))
        add(f"all arms lose 1, but one loses 0 in a share {gap:.2g} of the rounds", 1 - gap * best, noise="coins")
    for switch in (T // 2, 3 * T // 4, 9 * T // 10):
        add(f"all arms lose 1 for {switch:,} rounds, and then one loses 0", 1 - best, switch)
    for switch, lead in ((T // 10, 1), (T // 4, 1), (6 * T // 10, 0.1)):
        for first, second in ((one, another), (another, one)):  # A learner may try the arms in their order.
            name = f"arm {first} leads by {lead} for {switch:,} rounds, and then arm {second} by 1"
            add(name, 1 - marks[second], switch, before=1 - lead * marks[first])
    gap = min(narrow, 0.5)
    add(f"coin flips, with one arm better by {gap:.2g}", 0.5 - gap * best, noise="coins")
    return [*rules, AdversaryRule("two arms take turns to lose 0", partial(_turns, 1 - best, 1 - marks[another]))]


def standard_gradients(name: str, d: int, rounds: int, gap: float, noise: str, middle: float) -> AdversaryRule:
    """The same three for a box or a ball, where a loss of ½ stands for the middle of the gradients' range.

    The "adaptive" one charges each coordinate for the side of `middle` that it is on. The others push all
    coordinates, every second one upward, and "switching" first pushes the other way for a third of the rounds.
    """
    if name == "adaptive":
        return AdversaryRule(name, partial(_against_side, gap, middle), noise, adapts=True)
    push = (1 + gap * (-1.0) ** np.arange(d)) / 2
    return AdversaryRule(name, partial(_switch, 1 - push, push, rounds // 3 if name == "switching" else 0), noise)


def hard_gradients(d: int, T: int) -> list[AdversaryRule]:
    """A late push punishes a rate that falls too fast, and a push that turns or is random one that stays too high."""
    push = (np.arange(d) % 2).astype(float)
    rules = [
        AdversaryRule("a push that turns in each round", partial(_turns, push, 1 - push)),
        AdversaryRule("coin flips", partial(_switch, 0.5, np.full(d, 0.5), 0), "coins"),
    ]
    for switch in (T // 2, 9 * T // 10):
        rules.append(AdversaryRule(f"a push that starts after {switch:,} rounds", partial(_switch, 0.5, push, switch)))
    return rules


def _switch(before: Array | float, after: Array, switch: int, t: Any, p: Array) -> Array:
    return np.where(t <= switch, before, after)


def _turns(odd: Array, even: Array, t: Any, p: Array) -> Array:
    return np.where(t % 2, odd, even)


def _against_side(gap: float, middle: float, t: Any, p: Array) -> Array:
    return np.where(p > middle, (1 + gap) / 2, (1 - gap) / 2)


def _against_favourites(gap: float, t: Any, p: Array) -> Array:
    ranks = (-p).argsort(kind="stable").argsort()
    return np.where(ranks < p.shape[-1] // 2, (1 + gap) / 2, (1 - gap) / 2)
