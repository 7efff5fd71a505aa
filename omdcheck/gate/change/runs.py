"""The runs on which a subject is compared with an oracle. Short ones come first, as they are the plainest."""

from collections.abc import Callable, Iterator

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.gate import scenarios
from omdcheck.gate.scripts import Scenario, ScriptMaker
from omdcheck.gate.subjects import Script, Shape
from omdcheck.gate.subjects.script import LeastLikelyArm

MIDDLE_ROUNDS = 700
"""Long enough for a learner to settle on one arm and then on another, and to pass a round number such as 500."""
REVERSAL_ROUNDS = 3200
"""At a rate of ½, a weight underflows in the first part of such a run, and has time to come back."""
UNLIKELY_ARM_ROUNDS = 100
CALLS_OF_EACH_FAMILY = 20


def of_shape(shape: Shape) -> tuple[Scenario, ...]:
    if shape.feedback is None:
        return *scenarios.function_calls(shape), *(() if shape.kind else (_AWKWARD_VECTORS,))
    rare_arms = (_UNLIKELY_ARMS,) if shape.feedback == "bandit" else ()
    return *scenarios.ORDINARY_RUNS, *rare_arms, _LEADERS, _REVERSAL, _QUIET


def _unlikely_arms(maker: ScriptMaker) -> Iterator[Script]:
    """The least likely arm loses until it is nearly too rare to draw, which shows a clip or an epsilon in a divisor."""
    for parameters in maker.corners(3):
        rarest = LeastLikelyArm(rate=1, q=1, damping=0, least_loss=maker.settings.losses[0], last_step=1)
        yield maker.script(parameters, np.ones(maker.allowed_rounds(parameters, UNLIKELY_ARM_ROUNDS)), rarest)


def _leaders(maker: ScriptMaker) -> Iterator[Script]:
    """One arm is clearly the best, and then another. Some rules, such as restarts, act only on large gaps."""
    for parameters in (maker.typical_parameters(4), *maker.corners(3)):
        rounds = maker.allowed_rounds(parameters, MIDDLE_ROUNDS)
        shares = maker.rng.uniform(0.4, 1, (rounds, parameters["d"]))
        shares[: rounds // 2, 0] -= 0.4
        shares[rounds // 2 :, -1] -= 0.4
        yield maker.script(parameters, shares)


def _reversal(maker: ScriptMaker) -> Iterator[Script]:
    """An arm falls far behind and comes back. A floor or an underflow is too small to see until then."""
    lengths = 2.1
    parameters, most = next(maker.extremes(2, lengths))
    rounds = min(most, REVERSAL_ROUNDS)
    best = np.where(np.arange(rounds) < rounds / lengths, 0, 1)
    yield maker.script(parameters, scenarios.all_lose_but(best, parameters["d"]))


def _quiet(maker: ScriptMaker) -> Iterator[Script]:
    """Small losses, or small rewards, amplify little, so these runs reach late rounds even with a chaotic learner."""
    for d, rounds, least, most in ((2, 1500, 0, 0.01), (2, 1500, 0.99, 1), (3, maker.settings.rounds, 0, 0.1)):
        parameters = maker.tuned_parameters(d, rounds)
        shares = maker.rng.uniform(least, most, (maker.allowed_rounds(parameters, rounds), parameters["d"]))
        yield maker.script(parameters, shares)


_FAMILIES: tuple[Callable[[np.random.Generator, int], Array], ...] = (
    lambda rng, d: rng.integers(-2, 3, d) / 2,  # ties and zeros
    lambda rng, d: rng.integers(0, 3, d) / 2,  # the same, with none negative
    lambda rng, d: np.full(d, rng.normal()),  # all equal
    lambda rng, d: np.append(1000 * rng.normal(size=d - 1), 1000),  # large, so that exp overflows and never underflows
    lambda rng, d: 1000 + rng.normal(size=d),  # far from the origin, and close together
)


def _awkward_vectors(maker: ScriptMaker) -> Iterator[Script]:
    for family in _FAMILIES:
        for d in maker.rng.integers(2, 9, CALLS_OF_EACH_FAMILY):
            parameters = maker.random_parameters(int(d))
            y = family(maker.rng, parameters["d"])
            yield Script(parameters, y.astype(maker.accuracy.dtype).astype(float)[None])


_UNLIKELY_ARMS = Scenario("change.unlikely-arms", _unlikely_arms)
_LEADERS = Scenario("change.leaders", _leaders)
_REVERSAL = Scenario("change.reversal", _reversal)
_QUIET = Scenario("change.quiet", _quiet)
_AWKWARD_VECTORS = Scenario("change.awkward-vectors", _awkward_vectors)
