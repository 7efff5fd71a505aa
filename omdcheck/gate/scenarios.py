"""The runs that a subject is put through.

The sizes here are small enough to gate a NumPy learner in seconds. `tests/campaigns/gate.py` measures what they catch.
A d that is asked for is moved into the user's range, so each scenario reads it back from its parameters.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from omdcheck.catalog import FunctionKind
from omdcheck.catalog.laws.interval import Array
from omdcheck.gate.scripts import EXTREME_EXPONENT, Scenario, ScriptMaker
from omdcheck.gate.subjects import RAREST, Script, Shape
from omdcheck.gate.subjects.script import Integers, LeastLikelyArm, Parameters

SAMPLING_RUNS = 5
"""How many scripts `sampling` makes. They share one probability of a false alarm."""
OWN_DRAW_RUNS = ((2, 4), (3, 4), (3, 40), (3, 400))
"""The arms and the rounds of each run in which a bandit draws for itself."""
MOST_ARMS_TO_LEARN = 10
"""With more arms than this, a right learner may explore for longer than any run of ours."""
ROUNDS_TO_LEARN = 100
"""The shortest run in which to expect learning. Uniform draws of 10 arms miss the best one with probability 3e-5."""
SMALL_CALLS = 50
"""How many inputs of each family a function gets at a small d. It also gets one at each of `ScriptMaker.sizes`."""


def all_lose_but(best: Integers, d: int) -> Array:
    """Shares of the range of the losses: 0 for the best arm of each round, and 1 for every other."""
    return (np.arange(d) != best[:, None]).astype(float)


# Ordinary runs: no right implementation, however plain, leaves the range of a float in these.


def _probe(maker: ScriptMaker) -> Iterator[Script]:
    """A run with nothing special about it, from which a fault of the formula can be read."""
    parameters = maker.typical_parameters(5)
    rounds = maker.ordinary_rounds(parameters, 100 if maker.sets_own_rate else 40)
    yield maker.script(parameters, maker.rng.uniform(0.05, 0.95, (rounds, parameters["d"])))


def _parameters(maker: ScriptMaker) -> Iterator[Script]:
    for run in range(24):
        parameters = maker.random_parameters(int(maker.rng.integers(2, 11)))
        d = parameters["d"]
        rounds = maker.ordinary_rounds(parameters, 120 if maker.sets_own_rate else 50)
        # Arms taken in no relation to their probabilities reach small divisors sooner than drawn ones.
        arms = maker.rng.integers(d, size=rounds) if run % 2 else None
        uniform = maker.rng.random((rounds, d))
        skew_of_each_arm = maker.rng.uniform(0.3, 3, d)
        yield maker.script(parameters, uniform**skew_of_each_arm, arms)


def _dimensions(maker: ScriptMaker) -> Iterator[Script]:
    for d in maker.sizes():
        for parameters in (maker.tuned_parameters(d, 30), maker.random_parameters(d)):
            rounds = maker.ordinary_rounds(parameters, 12)
            arms = np.append(d - 1, maker.rng.integers(d, size=rounds - 1))  # A narrow index overflows at the last arm.
            yield maker.script(parameters, maker.rng.random((rounds, d)), arms)


def _exact_losses(maker: ScriptMaker) -> Iterator[Script]:
    for run in range(6):
        parameters = maker.typical_parameters(2 + run) if run < 3 else maker.random_parameters(run)
        rounds = maker.ordinary_rounds(parameters, 40)
        shares = maker.rng.choice([0, 0.5, 1], (rounds, parameters["d"]), p=[0.45, 0.1, 0.45])
        shares[3::7] = shares[3::7, :1]  # In these rounds every arm has the same loss.
        yield maker.script(parameters, shares)


def _long_tuned_run(maker: ScriptMaker) -> Iterator[Script]:
    parameters = maker.tuned_parameters(3, maker.settings.rounds)
    rounds = maker.ordinary_rounds(parameters, maker.settings.rounds)
    yield maker.script(parameters, maker.rng.random((rounds, parameters["d"])))


def _adversaries(maker: ScriptMaker) -> Iterator[Script]:
    """One best arm defeats a slow learner, two that take turns a greedy one, and a late leader a stubborn one."""
    parameters = maker.tuned_parameters(2, 1000)
    rounds = maker.ordinary_rounds(parameters, 1000)
    t = np.arange(rounds)
    for best in (np.zeros_like(t), t % 2, np.where(t < rounds // 4, 0, 1)):
        shares = all_lose_but(best, parameters["d"])
        shares[0] /= 2  # After half a loss, the leader is always the arm that is about to lose.
        yield maker.script(parameters, shares)


PROBE = Scenario("probe", _probe)
PARAMETERS = Scenario("conformance.parameters", _parameters)
DIMENSIONS = Scenario("conformance.dimensions", _dimensions)
EXACT_LOSSES = Scenario("conformance.exact-losses", _exact_losses)
LONG_TUNED_RUN = Scenario("conformance.long-run", _long_tuned_run)
ADVERSARIES = Scenario("adversaries", _adversaries)
ORDINARY_RUNS = (PROBE, PARAMETERS, DIMENSIONS, EXACT_LOSSES)
"""Those that suit any learner. A long run is ordinary only at a tuned rate, and tuning needs a formula."""


# Extreme runs: weights, totals or importance weights leave the range of a float, unless the subject takes care.


def _long_fast_run(maker: ScriptMaker) -> Iterator[Script]:
    for parameters, rounds in maker.extremes(3, lengths=None):
        d = parameters["d"]
        loses = maker.rng.random((rounds, d)) < np.linspace(0.3, 0.7, d)
        yield maker.script(parameters, loses.astype(float))


def _reversal(maker: ScriptMaker) -> Iterator[Script]:
    """Arm 1 falls out of range, and then has a little longer to come back and take the lead."""
    lengths = 2.1
    for parameters, rounds in maker.extremes(2, lengths):
        best = np.where(np.arange(rounds) < rounds / lengths, 0, 1)
        yield maker.script(parameters, all_lose_but(best, parameters["d"]))


def _unlikely_arms(maker: ScriptMaker) -> Iterator[Script]:
    learner = maker.learner

    def least_likely(parameters: Parameters, last_step: float) -> LeastLikelyArm:
        q = learner.law.geometry(parameters).q if learner else 1
        damping = learner.damping(parameters) if learner else 0
        return LeastLikelyArm(maker.rate(parameters), q, damping, maker.settings.losses[0], last_step)

    typical = maker.typical_parameters(4)
    yield maker.script(typical, np.ones(maker.allowed_rounds(typical, 200)), least_likely(typical, last_step=1))
    # One step takes the arm out of range, and the run is long enough for the other arm to follow it.
    for parameters, rounds in maker.extremes(2, lengths=1.2):
        step_by_step = least_likely(parameters, 0.9 * EXTREME_EXPONENT)
        if learner:
            yield maker.script(parameters, np.ones(rounds), step_by_step)
            continue
        # With no formula it may weight losses or rewards, so the rare arm also gets each end of the range in full.
        in_full = replace(step_by_step, rate=RAREST, last_step=1)
        for share, arms in ((1.0, step_by_step), (1.0, in_full), (0.0, in_full)):
            yield maker.script(parameters, np.full(maker.allowed_rounds(parameters, 500), share), arms)


def _offsets(maker: ScriptMaker) -> Iterator[Script]:
    """Every arm has nearly the highest loss, and then nearly the highest reward."""
    for parameters, rounds in maker.extremes(2, lengths=1):
        noise = maker.rng.random((rounds, parameters["d"])) / 100
        yield maker.script(parameters, 1 - noise)
        yield maker.script(parameters, noise)


def _ties(maker: ScriptMaker) -> Iterator[Script]:
    for wanted, share in ((2, 1.0), (3, 0.1), (7, 0.0)):
        for parameters, _ in maker.extremes(wanted, lengths=None):
            d = parameters["d"]
            rounds = maker.allowed_rounds(parameters, 150)
            shares = np.full((rounds, d), share)
            shares[rounds // 3 :: 5, -1] = 0.7  # The last arm leaves the tie, and the others stay in it.
            yield maker.script(parameters, shares, np.arange(rounds) % d)


LONG_FAST_RUN = Scenario("extremes.long-run", _long_fast_run)
REVERSAL = Scenario("extremes.reversal", _reversal)
UNLIKELY_ARMS = Scenario("extremes.unlikely-arms", _unlikely_arms)
OFFSETS = Scenario("extremes.offsets", _offsets)
TIES = Scenario("extremes.ties", _ties)


def extreme_runs(shape: Shape) -> tuple[Scenario, ...]:
    if shape.feedback == "bandit":
        return LONG_FAST_RUN, REVERSAL, UNLIKELY_ARMS, OFFSETS, TIES
    return LONG_FAST_RUN, REVERSAL, OFFSETS, TIES


# Runs that try a bandit's sampler.


def _sampling(maker: ScriptMaker) -> Iterator[Script]:
    # Many draws a round. Arm 0 loses and arm 1 wins, so the distribution moves fast from uniform to lopsided.
    scaled = max(maker.settings.rounds // 8, 100)
    for d, rounds, samples in ((3, 12, min(scaled, 1500)), (12, 2, min(scaled, 1000)), (math.inf, 2, 400)):
        parameters = maker.settings.parameters(d=d)
        arms = np.arange(maker.allowed_rounds(parameters, rounds)) % 2
        yield replace(maker.script(parameters, np.where(arms == 0, 1.0, 0.0), arms), samples=samples)

    # One draw a round, as in real use. At one end of the losses or the other, most learners stay near uniform.
    parameters = maker.typical_parameters(10)
    arms = np.arange(maker.allowed_rounds(parameters, 400)) % parameters["d"]
    for share in (0.0, 1.0):
        yield replace(maker.script(parameters, np.full(len(arms), share), arms), samples=1)


def _own_draws(maker: ScriptMaker) -> Iterator[Script]:
    """The last arm is clearly the best, so a distribution that is never refreshed soon lies far from the true one."""
    for d, rounds in OWN_DRAW_RUNS:
        parameters = maker.typical_parameters(d)
        d = parameters["d"]
        shares = maker.rng.uniform(0.7, 0.95, (maker.ordinary_rounds(parameters, rounds), d))
        shares[:, -1] -= 0.6
        yield replace(maker.script(parameters, shares), own_draws=True, samples=300)


SAMPLING = Scenario("sampling", _sampling)
OWN_DRAWS = Scenario("own-draws", _own_draws)


# Runs for what any learner should do.


def _alike_arms(maker: ScriptMaker) -> Iterator[Script]:
    """Every second arm shares one sequence of losses, and a bandit is never fed those. They lie among the others."""
    for d in (3, 4, 5, 7, 10, 33):
        for parameters in (maker.typical_parameters(d), maker.random_parameters(d)):
            rounds = maker.ordinary_rounds(parameters, 12)
            shares = maker.rng.random((rounds, parameters["d"]))
            shares[:, ::2] = shares[:, :1]
            if parameters["d"] == 2:
                shares[:, 1] = shares[:, 0]
            arms = maker.rng.choice(np.arange(1, parameters["d"], 2), rounds)
            yield maker.script(parameters, shares, arms)


def _one_best_arm(maker: ScriptMaker) -> Iterator[Script]:
    """For each small d, attempts to make the learner prefer an arm. The short ones come first, as one is enough."""
    fewest, most = maker.settings.ranges["d"]
    for d in range(fewest, min(most, MOST_ARMS_TO_LEARN) + 1):
        typical = maker.typical_parameters(d)
        corners = [corner for corner in maker.corners(d) if corner != typical]
        attempts: list[tuple[Parameters, int, float]] = [(each, d - 1, ROUNDS_TO_LEARN) for each in (typical, *corners)]
        attempts.append((typical, 0, ROUNDS_TO_LEARN))  # With a prior, the last arm may have no room to rise.
        attempts += [(each, d - 1, math.inf) for each in (*corners, typical)]
        for parameters, best, rounds in attempts:
            yield maker.script(parameters, all_lose_but(np.full(maker.allowed_rounds(parameters, rounds), best), d))


ALIKE_ARMS = Scenario("alike-arms", _alike_arms)
ONE_BEST_ARM = Scenario("one-best-arm", _one_best_arm)


# Calls of a function.

Vectors = Callable[[ScriptMaker, int], list[Array]]

_ANY_FUNCTION: dict[str, Vectors] = {
    "values": lambda maker, d: [maker.rng.normal(size=d) * 10 ** maker.rng.uniform(-2, 1)],
    "positive": lambda maker, d: [maker.rng.random(d) * 10 ** maker.rng.uniform(-2, 1)],
    "simplex": lambda maker, d: [maker.rng.dirichlet(np.ones(d))],
}
"""Inputs for a function with no kind. Its domain is unknown, and these are the three that are usual."""


def function_calls(shape: Shape) -> tuple[Scenario, ...]:
    """A scenario for each family of inputs. The plainest comes first, and is called "values"."""
    kind = shape.kind
    if not isinstance(kind, FunctionKind):
        return tuple(_calls(name, vectors) for name, vectors in _ANY_FUNCTION.items())

    def vectors_of(name: str) -> Vectors:
        if name in kind.ordinary:
            return lambda maker, d: kind.ordinary[name](maker.rng, d)
        return lambda maker, d: kind.extreme[name](maker.rng, d, maker.accuracy)

    return tuple(_calls(name, vectors_of(name)) for name in (*kind.ordinary, *kind.extreme))


def _calls(name: str, vectors: Vectors) -> Scenario:
    def generate(maker: ScriptMaker) -> Iterator[Script]:
        for d in [*maker.rng.integers(2, 9, SMALL_CALLS), *maker.sizes()]:
            parameters = maker.random_parameters(int(d))
            drawn = np.array(vectors(maker, parameters["d"]))
            # A float32 subject gets float32 numbers, so that its own cast is exact.
            yield Script(parameters, drawn.astype(maker.accuracy.dtype).astype(float))

    return Scenario(name, generate)


def first_scenario(shape: Shape) -> Scenario:
    """The plainest runs for this shape."""
    return PROBE if shape.feedback else function_calls(shape)[0]
