"""Does `sample` draw from the distribution that `probabilities` reports?

Each test of a count is Chernoff's bound, and one union bound covers all the tests of a check.
"""

from dataclasses import replace

import numpy as np

from omdcheck.catalog.laws.interval import Array, exactly
from omdcheck.catalog.laws.outcome import Outcome
from omdcheck.gate.checks.scenarios import OWN_DRAW_RUNS, RARE_SHARES, SAMPLING_RUNS
from omdcheck.gate.judge.sampling import drawn_as_reported
from omdcheck.gate.subjects.script import Samples
from omdcheck.gate.trial import SAMPLING, Failure, Ruling, Trial

COMPARABLE_ROUNDS = 4
"""Importance weights amplify rounding. So two runs of a right subject are sure to agree only for a few rounds."""
_TESTS_OF_A_RUN = 2 * SAMPLING_RUNS
"""Each run has two families of tests, for frequencies and for repeats."""


def samples_as_reported(trial: Trial) -> Ruling:
    samples = trial.run.samples
    if samples is None:
        return Ruling(Outcome())
    p = sampled_from(trial, samples)
    draws = draws_fit(trial, samples, p)
    return Ruling(draws.outcome, wrong_propensity(trial, samples, p) or draws.failure)


def sampled_from(trial: Trial, samples: Samples) -> Array:
    """The distribution of each row of the samples."""
    return trial.run.trace.p[trial.run.played.samples_from :][: len(samples.arms)]


def draws_fit(trial: Trial, samples: Samples, p: Array) -> Ruling:
    """Whether the arms could have been drawn from these distributions."""
    frequencies = _frequencies_fit(trial, samples, p)
    return Ruling(frequencies.outcome, frequencies.failure or _too_many_repeats(trial, samples, p))


def wrong_propensity(trial: Trial, samples: Samples, p: Array) -> Failure | None:
    """The propensity and the distribution may come from two calls of a solver, so each is allowed its accuracy."""
    reported = np.take_along_axis(p, samples.arms, axis=1)
    agrees = np.isclose(samples.propensities, reported, rtol=trial.accuracy.of_twins(1), atol=trial.accuracy.underflow)
    wrong = np.argwhere(samples.has_propensity & ~agrees)
    if not len(wrong):
        return None
    row, draw = wrong[0].tolist()
    in_run = trial.run.played.samples_from + row
    message = (
        f"{trial.shape.place(in_run)}, sample() gave arm {samples.arms[row, draw]} with the propensity "
        f"{float(samples.propensities[row, draw])!r}, and its reported probability is {float(reported[row, draw])!r}."
    )
    return Failure(message, in_run + 1, in_run)


def _frequencies_fit(trial: Trial, samples: Samples, p: Array) -> Ruling:
    """Each round is tested alone, and pooled with all that follow it. So is each arm, and some sets of arms.

    The script fixes every distribution before any draw, so a set may be chosen by the probabilities.
    """
    rounds, d = p.shape
    sets = {
        f"an arm from {d // 2} to {d - 1}": np.arange(d) >= d // 2,
        "the likeliest arm": np.arange(d) == p.argmax(1, keepdims=True),
        **{f"an arm with a probability under {share / d:.2g}": p < share / d for share in RARE_SHARES},
    }

    def tallied(by_arm: Array) -> Array:
        """A column for each arm and each set. A row for each round, and then one for each round with all after it."""
        by_event = np.column_stack([by_arm, *((by_arm * is_in).sum(1) for is_in in sets.values())])
        return np.concatenate([by_event, by_event[::-1].cumsum(0)[::-1]])

    pooled_rounds: Array = np.concatenate([np.ones(rounds), np.arange(rounds, 0.0, -1)])[:, None]
    draws = pooled_rounds * samples.arms.shape[1]
    counts = tallied(samples.counts(d))
    expected = tallied(p) / pooled_rounds

    allowed = exactly(expected).widened(trial.accuracy.of_sum(d))
    outcome = drawn_as_reported(counts, draws, allowed, tests=_TESTS_OF_A_RUN * counts.size)
    outcome = replace(outcome, rows=samples.arms.size)
    if outcome.violation is None:
        return Ruling(outcome)
    row, column = outcome.violation.row, outcome.violation.arm
    first = trial.run.played.samples_from
    end = first + rounds
    when = trial.shape.place(first + row) if row < rounds else f"From round {first + row - rounds + 1:,} to {end:,}"
    arm = f"arm {column}" if column < d else list(sets)[column - d]
    message = (
        f"{when}, sample() gave {arm} in {outcome.violation.got:.3%} of {draws[row, 0]:,.0f} draws, "
        f"and the reported probability is {expected[row, column]:.3%}."
    )
    return Ruling(outcome, Failure(message, end, end - 1))


def _too_many_repeats(trial: Trial, samples: Samples, p: Array) -> Failure | None:
    """With many arms, no one arm is drawn often enough to test. But a sampler that reaches few of them repeats itself.

    The first half of a round's draws marks a set of arms. Each later draw falls in it with that set's probability.
    """
    rounds, draws = samples.arms.shape
    if draws < 2:
        return None
    earlier, later = np.array_split(samples.arms, 2, axis=1)
    is_marked = np.zeros(p.shape, bool)
    np.put_along_axis(is_marked, earlier, True, axis=1)
    repeats = np.take_along_axis(is_marked, later, axis=1).sum(1, keepdims=True)
    expected = (p * is_marked).sum(1, keepdims=True)

    allowed = exactly(expected).widened(trial.accuracy.of_sum(p.shape[1]))
    tries = np.full((rounds, 1), later.shape[1])
    violation = drawn_as_reported(repeats, tries, allowed, tests=_TESTS_OF_A_RUN * rounds).violation
    if violation is None:
        return None
    row, first = violation.row, trial.run.played.samples_from
    message = (
        f"{trial.shape.place(first + row)}, {violation.got:.1%} of {later.shape[1]:,} draws repeated an arm of the "
        f"{earlier.shape[1]:,} before them. By the reported probabilities of the {p.shape[1]:,} arms, "
        f"{expected[row, 0]:.1%} should."
    )
    return Failure(message, first + rounds, first + row)


def draws_for_itself(trial: Trial) -> Ruling:
    """After a loop of `sample` and `update` alone, the subject is where it would be had it been asked each round."""
    samples = trial.run.samples
    if samples is None or trial.breakdown():
        return Ruling(Outcome())
    rounds = len(trial.run.played.rows)
    after = f"After {rounds:,} rounds of sample() and update() with no call of probabilities()"
    failure = _differs_from_rerun(trial, after) or _draws_from_elsewhere(trial, samples, after)
    return Ruling(Outcome(rounds), failure)


def _differs_from_rerun(trial: Trial, after: str) -> Failure | None:
    assert trial.rerun is not None
    rounds = len(trial.run.played.rows)
    has_same_arms = np.array_equal(np.asarray(trial.run.played.arms), np.asarray(trial.rerun.played.arms))
    if rounds > COMPARABLE_ROUNDS or not has_same_arms:
        return None
    unasked, asked = trial.run.trace.p[-1], trial.rerun.trace.p[-1]
    error = trial.accuracy.of_twins(rounds)
    if np.allclose(unasked, asked, rtol=error, atol=error):
        return None
    arm = int(abs(unasked - asked).argmax())
    message = (
        f"{after}, the probability of arm {arm} is {float(unasked[arm])!r}. On the same arms and losses, with "
        f"probabilities() called in each round, it is {float(asked[arm])!r}."
    )
    return Failure(message, rounds, rounds)


def _draws_from_elsewhere(trial: Trial, samples: Samples, after: str) -> Failure | None:
    """These draws were made before `probabilities` was called, so they show a distribution that was left stale."""
    p = trial.run.trace.p
    rounds, d = len(trial.run.played.rows), p.shape[1]
    draws = samples.arms.size
    allowed = exactly(p).widened(trial.accuracy.of_sum(d))
    violation = drawn_as_reported(samples.counts(d), np.full((1, 1), draws), allowed, len(OWN_DRAW_RUNS) * d).violation
    if violation is None:
        return None
    message = (
        f"{after}, sample() gave arm {violation.arm} in {violation.got:.1%} of {draws:,} draws. "
        f"Then probabilities() reported {p[0, violation.arm]:.1%} for it."
    )
    return Failure(message, rounds, rounds, belongs_to=SAMPLING)
