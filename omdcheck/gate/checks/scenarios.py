"""The runs that a learner is put through.

The sizes here are small enough to gate a NumPy learner in seconds. `tests/campaigns/gate.py` measures what they catch.
A d that is asked for is moved into the user's range, so each scenario reads it back from its parameters.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.gate.checks.scripts import EXTREME_EXPONENT, Scenario, ScriptMaker
from omdcheck.gate.subjects import RAREST, Script, Shape
from omdcheck.gate.subjects.script import Integers, LeastLikelyArm, Parameters, Play

RARE_SHARES = (0.3, 0.1, 0.03)
"""An arm is rare if its probability is under one of these shares of 1/d."""
RARE_DRAWS = 80
"""How many draws of rare arms to expect. Chernoff's bound fails a sampler that makes none once 30 are expected."""
SAMPLING_RUNS = 7 + len(RARE_SHARES)
"""The most scripts that `_sampling` makes. They share one probability of a false alarm."""
ROUNDS_OF_A_TURN = 7
"""Two moves of one arm in three, and the round after them."""
OWN_DRAW_RUNS = ((2, 4), (3, 4), (3, 40), (3, 400))
"""The arms and the rounds of each run in which a bandit draws for itself."""
MOST_ARMS_TO_LEARN = 10
"""With more arms than this, a right learner may explore for longer than any run of ours."""
ROUNDS_TO_LEARN = 100
"""The shortest run in which to expect learning. Uniform draws of 10 arms miss the best one with probability 3e-5."""
MANY_ARMS = (64, math.inf)
"""The sizes at which runs are as long as they may be."""
MOST_JUDGED_CELLS = 800_000
"""Rounds times arms of such a run, if each update is held to a formula. That takes about a second."""
LONGER_ROUNDS = 700
"""Long enough for a learner to settle on one arm and then on another, and to pass a round number such as 500."""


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


def _zero_gradients(maker: ScriptMaker) -> Iterator[Script]:
    """The first gradients are 0, and so are most coordinates of the later ones, as with sparse features."""
    for parameters in (maker.typical_parameters(3), *maker.corners(10)):
        shape = maker.allowed_rounds(parameters, 30), parameters["d"]
        script = maker.script(parameters, maker.rng.random(shape))
        is_zero = maker.rng.random(shape) < 0.7
        is_zero[:2] = True
        yield replace(script, rows=np.where(is_zero, np.clip(0, *maker.settings.losses), script.rows))


def _own_defaults(maker: ScriptMaker) -> Iterator[Script]:
    for d in (3, 10):
        for parameters in maker.own_defaults(d):
            yield maker.script(parameters, maker.rng.random((maker.allowed_rounds(parameters, 40), parameters["d"])))


def _pickled(maker: ScriptMaker) -> Iterator[Script]:
    return (replace(script, pickled=True) for script in _probe(maker))


PROBE = Scenario("probe", _probe)
OWN_DEFAULTS = Scenario("own-defaults", _own_defaults)
PICKLED = Scenario("pickled", _pickled)
PARAMETERS = Scenario("conformance.parameters", _parameters)
DIMENSIONS = Scenario("conformance.dimensions", _dimensions)
EXACT_LOSSES = Scenario("conformance.exact-losses", _exact_losses)
LONG_TUNED_RUN = Scenario("conformance.long-run", _long_tuned_run)
ADVERSARIES = Scenario("adversaries", _adversaries)
ZERO_GRADIENTS = Scenario("zero-gradients", _zero_gradients)


def ordinary_runs(shape: Shape) -> tuple[Scenario, ...]:
    """Those that need no formula. A long run is ordinary only at a tuned rate, and tuning needs one."""
    return PROBE, PARAMETERS, DIMENSIONS, EXACT_LOSSES, *(() if shape.returns_distribution else (ZERO_GRADIENTS,))


# Extreme runs: weights, totals or importance weights leave the range of a float, unless the subject takes care.


def _long_fast_run(maker: ScriptMaker) -> Iterator[Script]:
    for parameters, rounds in maker.extremes(3, lengths=None):
        yield maker.script(parameters, _coin_flips(maker, parameters, rounds))
    for parameters in maker.own_defaults(3):
        yield maker.script(parameters, _coin_flips(maker, parameters, maker.allowed_rounds(parameters, math.inf)))


def _many_arms(maker: ScriptMaker) -> Iterator[Script]:
    for d in dict.fromkeys(maker.typical_parameters(wanted)["d"] for wanted in MANY_ARMS):
        parameters, rounds = next(maker.extremes(d, lengths=None))
        if maker.learner:
            rounds = min(rounds, MOST_JUDGED_CELLS // d)
        yield maker.script(parameters, _coin_flips(maker, parameters, rounds))


def _coin_flips(maker: ScriptMaker, parameters: Parameters, rounds: int) -> Array:
    """Each loss is at one end of the range. The first arm is the best, and the last the worst."""
    d = parameters["d"]
    return (maker.rng.random((rounds, d)) < np.linspace(0.3, 0.7, d)).astype(float)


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
MANY_ARMS_RUN = Scenario("extremes.many-arms", _many_arms)
REVERSAL = Scenario("extremes.reversal", _reversal)
UNLIKELY_ARMS = Scenario("extremes.unlikely-arms", _unlikely_arms)
OFFSETS = Scenario("extremes.offsets", _offsets)
TIES = Scenario("extremes.ties", _ties)


def extreme_runs(shape: Shape) -> tuple[Scenario, ...]:
    if shape.feedback == "bandit":
        return LONG_FAST_RUN, MANY_ARMS_RUN, REVERSAL, UNLIKELY_ARMS, OFFSETS, TIES
    return LONG_FAST_RUN, MANY_ARMS_RUN, REVERSAL, OFFSETS, TIES


# Runs that try a bandit's sampler.


def _one_draw(maker: ScriptMaker) -> Iterator[Script]:
    """It shows whether there is a sampler."""
    yield replace(maker.script(maker.typical_parameters(2), np.zeros(1), np.zeros(1, np.int64)), samples=1)


def _sampling(maker: ScriptMaker) -> Iterator[Script]:
    assert maker.play is not None
    # Many draws a round. Arm 0 loses and arm 1 wins, so the distribution moves fast from uniform to lopsided.
    scaled = max(maker.settings.rounds // 8, 100)
    for d, rounds, samples in ((3, 12, min(scaled, 1500)), (12, 2, min(scaled, 1000)), (math.inf, 2, 400)):
        parameters = maker.settings.parameters(d=d)
        arms = np.arange(maker.allowed_rounds(parameters, rounds)) % 2
        yield replace(maker.script(parameters, np.where(arms == 0, 1.0, 0.0), arms), samples=samples)

    # One draw a round, as in real use. At one end of the losses or the other, most learners stay near uniform.
    parameters = maker.typical_parameters(10)
    arms = np.arange(maker.allowed_rounds(parameters, 400)) % parameters["d"]
    at_ends = [replace(maker.script(parameters, np.full(len(arms), share), arms), samples=1) for share in (0.0, 1.0)]
    yield from at_ends

    low, high = map(maker.play, at_ends)
    if low.samples and high.samples:
        rests_at_low_end = bool(np.ptp(low.trace.p) <= np.ptp(high.trace.p))
        yield _late_draws(maker, rests_at_low_end)
        yield _late_turn(maker, rests_at_low_end)
        yield from _rare_draws(maker, maker.play)


def _late_draws(maker: ScriptMaker, rests_at_low_end: bool) -> Script:
    """One draw in each round of a long run, with losses near the end of their range that moves the learner least.

    The gaps between the arms span many scales. So at any rate some arms stay close to the leader, and others do not.
    """
    parameters = maker.tuned_parameters(10, maker.settings.rounds)
    gaps = np.geomspace(1e-5, 0.1, parameters["d"])
    shares = np.tile(gaps if rests_at_low_end else 0.9 + gaps, (maker.allowed_rounds(parameters, math.inf), 1))
    return replace(maker.script(parameters, shares), samples=1)


def _late_turn(maker: ScriptMaker, rests_at_low_end: bool) -> Script:
    """Many draws in the last rounds of a quiet run, which move the distribution. A sampler that lags shows there."""
    parameters = maker.typical_parameters(3)
    rounds = maker.ordinary_rounds(parameters, maker.settings.rounds)
    turn = max(rounds - ROUNDS_OF_A_TURN, 0)
    arms = np.arange(rounds) % parameters["d"]
    is_moved = (np.arange(rounds) >= turn) & (arms == 0)
    script = maker.script(parameters, (is_moved == rests_at_low_end).astype(float), arms)
    return replace(script, samples=max(maker.settings.rounds // 12, 100), samples_from=turn)


def _rare_draws(maker: ScriptMaker, play: Play) -> Iterator[Script]:
    """A run with one best arm is played first. Then many draws are made where its rare arms are likeliest in all."""
    parameters = maker.typical_parameters(30)
    best = np.zeros(maker.allowed_rounds(parameters, 1500), np.int64)
    run = play(maker.script(parameters, all_lose_but(best, parameters["d"])))
    if not run.is_whole:
        yield replace(run.played, samples=1)  # So that the check reports the NaN or the crash. No other makes this run.
        return
    p = run.trace.p[: len(run.played.rows)]
    for share in RARE_SHARES:
        rare = (p * (p < share / parameters["d"])).sum(1)
        most_draws = maker.settings.rounds // 2
        if most_draws * rare.max(initial=0) >= RARE_DRAWS / 2:
            row = int(rare.argmax())
            draws = min(math.ceil(RARE_DRAWS / rare[row]), most_draws)
            yield replace(run.played[: row + 1], samples=draws, samples_from=row)


def _own_draws(maker: ScriptMaker) -> Iterator[Script]:
    """The last arm is clearly the best, so a distribution that is never refreshed soon lies far from the true one."""
    for d, rounds in OWN_DRAW_RUNS:
        parameters = maker.typical_parameters(d)
        d = parameters["d"]
        shares = maker.rng.uniform(0.7, 0.95, (maker.ordinary_rounds(parameters, rounds), d))
        shares[:, -1] -= 0.6
        yield replace(maker.script(parameters, shares), own_draws=True, samples=300)


ONE_DRAW = Scenario("one-draw", _one_draw)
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


# Further runs on which a learner is compared with an oracle.


def _leaders(maker: ScriptMaker) -> Iterator[Script]:
    """One arm is clearly the best, and then another. Some rules, such as restarts, act only on large gaps."""
    for parameters in (maker.typical_parameters(4), *maker.corners(3)):
        rounds = maker.allowed_rounds(parameters, LONGER_ROUNDS)
        shares = maker.rng.uniform(0.4, 1, (rounds, parameters["d"]))
        shares[: rounds // 2, 0] -= 0.4
        shares[rounds // 2 :, -1] -= 0.4
        yield maker.script(parameters, shares)


def _quiet(maker: ScriptMaker) -> Iterator[Script]:
    """Small losses, or small rewards, amplify little, so these runs reach late rounds even with a chaotic learner."""
    longest = maker.settings.rounds
    runs = [(2, 1500, 0, 0.01), (2, 1500, 0.99, 1), (3, longest, 0, 0.1)]
    # An importance weight is about d, so with many arms the losses are smaller still.
    runs += [(d, longest, 0, 0.3 / d) for d in dict.fromkeys(maker.typical_parameters(d)["d"] for d in MANY_ARMS)]
    for d, rounds, least, most in runs:
        parameters = maker.tuned_parameters(d, rounds)
        shares = maker.rng.uniform(least, most, (maker.allowed_rounds(parameters, rounds), parameters["d"]))
        yield maker.script(parameters, shares)


LEADERS = Scenario("change.leaders", _leaders)
QUIET = Scenario("change.quiet", _quiet)


def compared_runs(shape: Shape) -> tuple[Scenario, ...]:
    """Short ones come first, as they are the plainest."""
    runs = *ordinary_runs(shape), OWN_DEFAULTS, LEADERS, LONG_FAST_RUN, REVERSAL, QUIET, MANY_ARMS_RUN
    return (*runs, UNLIKELY_ARMS, ONE_DRAW) if shape.feedback == "bandit" else runs
