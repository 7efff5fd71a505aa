"""The judge of a comparison, on learners that are run in this process. Most are built to trick it."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest

from omdcheck.catalog.laws.allowances import ACCURACY
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.judge.oracle import BROKE, DRIFTED, OUT_OF_RANGE, compare
from omdcheck.gate.judge.oracle_function import ILL_CONDITIONED, compare_call

FLOAT64, FLOAT32 = ACCURACY["float64"], ACCURACY["float32"]


class Totals:
    """Exponential weights from the totals, mixed with a share `gamma` of the uniform distribution."""

    def __init__(self, d, eta, gamma=0.0, dtype=np.float64):
        self.eta, self.gamma, self.totals = dtype(eta), dtype(gamma), np.zeros(d, dtype)

    def weights(self):
        return np.exp(-self.eta * (self.totals - self.totals.min()))

    def probabilities(self):
        weights = self.weights()
        return (1 - self.gamma) * weights / weights.sum() + self.gamma / len(weights)

    def learn(self, estimates):
        self.totals += estimates.astype(self.totals.dtype)


class Weights(Totals):
    """The same from weights that are divided by their sum, so that one which underflows is lost."""

    state = 1.0

    def weights(self):
        return self.state * np.ones_like(self.totals)

    def learn(self, estimates):
        self.state = self.state * np.exp(-self.eta * estimates).astype(self.totals.dtype)
        self.state /= self.state.sum()


class NeverRescaled(Totals):
    def weights(self):
        return np.exp(-self.eta * self.totals)


def run(make, losses, arms=None, draw=None, propensities=None):
    """A bandit is given `arms`, or draws them with the generator `draw`."""
    learner, rows, drawn, paid = make(), [], [], []
    with np.errstate(all="ignore"):
        for row, loss in enumerate(losses):
            p = np.array(learner.probabilities(), float)
            rows.append(p)
            if arms is not None or draw:
                arm = draw.choice(len(p), p=p / p.sum()) if draw else arms[row]
                drawn.append(arm)
                paid.append(loss[arm] if draw else loss)
                divisor = p[arm] if propensities is None else propensities[row]
                loss = np.where(np.arange(len(p)) == arm, paid[-1] / divisor, 0)
            learner.learn(loss)
    return Trace(np.array(rows), np.array(paid), np.array(drawn)) if drawn else Trace(np.array(rows), losses)


def against(oracle, trace, accuracy=FLOAT64, **options):
    def play(copy):
        return run(oracle, copy.losses, trace.arms, propensities=copy.propensities)

    return compare(trace, play, accuracy, **options)


def random_losses(rounds, d, seed=0):
    return np.random.default_rng(seed).random((rounds, d))


def bandit_run(make, rounds, d, seed=0):
    return run(make, random_losses(rounds, d, seed), draw=np.random.default_rng(seed))


def reversal(lead, rounds, d=2):
    return (np.arange(d) != (np.arange(rounds) >= lead)[:, None]).astype(float)


def test_the_same_code_agrees_to_the_end_without_any_copy():
    make, played = partial(Totals, 3, 0.5), []
    trace = bandit_run(make, 200, 3)
    agreement = compare(trace, lambda copy: played.append(copy.number) or run(make, copy.losses, trace.arms), FLOAT64)
    assert (agreement.rows, agreement.difference, agreement.ended, played) == (200, None, None, [0])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("seed", [1, 2])
def test_right_learners_that_drift_apart_end_the_run_and_do_not_fail(dtype, seed):
    trace = bandit_run(partial(Totals, 3, 0.3, 0.1, dtype), 600, 3, seed)
    oracle = partial(Weights, 3, 0.3, 0.1)
    assert abs(run(oracle, trace.losses, trace.arms).p - trace.p).max() > 0.1
    agreement = against(oracle, trace, ACCURACY[dtype.__name__])
    assert (agreement.difference, agreement.ended) == (None, DRIFTED)


@pytest.mark.parametrize(("factor", "is_change"), [(1.01, True), (1 + 1e-13, False)])
def test_drift_of_the_copies_hides_no_late_change_to_code_that_was_identical_until_then(factor, is_change):
    class Edited(Weights):
        t = 0

        def learn(self, estimates):
            self.t += 1
            super().learn(estimates * factor if self.t > 500 else estimates)

    trace = bandit_run(partial(Edited, 3, 0.3, 0.1), 900, 3, seed=1)
    agreement = against(partial(Weights, 3, 0.3, 0.1), trace)
    assert (agreement.difference is not None, agreement.ended) == (is_change, None if is_change else DRIFTED)
    assert agreement.rows >= 500


def test_an_oracle_that_is_given_the_propensities_does_not_drift():
    trace = bandit_run(partial(Totals, 3, 0.3, 0.1), 600, 3)
    assert against(partial(Weights, 3, 0.3, 0.1), trace, give_propensities=True).rows == 600


def test_a_solver_that_always_errs_the_same_way_by_its_whole_accuracy_passes():
    class Sloppy(Weights):
        def learn(self, estimates):
            super().learn(estimates)
            self.state[0] *= 1 + 1e-8

    for eta in (1e-4, 0.003, 0.3):
        assert against(partial(Totals, 2, eta), bandit_run(partial(Sloppy, 2, eta), 400, 2)).difference is None


@pytest.mark.parametrize(("factor", "dtype"), [(1.0001, np.float64), (1.01, np.float32)])
def test_a_slightly_wrong_rate_is_a_difference(factor, dtype):
    trace = bandit_run(partial(Totals, 3, 0.5 * factor, 0, dtype), 30, 3)
    difference = against(partial(Weights, 3, 0.5), trace, ACCURACY[dtype.__name__]).difference
    assert abs(difference.got - difference.expected) > difference.allowed
    assert difference.got == trace.p[difference.row, difference.arm]


def test_a_nan_of_the_subject_is_a_difference_and_one_of_the_oracle_ends_the_run():
    losses, fragile, careful = np.ones((100, 2)), partial(NeverRescaled, 2, 10), partial(Totals, 2, 10)
    assert np.isnan(against(careful, run(fragile, losses)).difference.got)
    agreement = against(fragile, run(careful, losses))
    assert (agreement.rows, agreement.difference, agreement.ended) == (75, None, BROKE)


@pytest.mark.parametrize(
    ("d", "gamma", "eta", "lead"), [*product([2, 3], [0, 0.1, 0.99], [10], [90]), (3, 0.1, 0.69, 1200)]
)
def test_an_oracle_whose_weight_underflows_is_not_believed(d, gamma, eta, lead):
    # At the high rate the weight goes to 0, and never comes back. At the low one it sticks at 5e-324, and is early.
    trace = run(partial(Totals, d, eta, gamma), reversal(lead, lead * 21 // 10, d))
    agreement = against(partial(Weights, d, eta, gamma), trace)
    assert (agreement.difference, agreement.ended) == (None, OUT_OF_RANGE)


@pytest.mark.parametrize("gamma", [0, 0.1])
def test_a_subject_whose_weight_underflows_differs(gamma):
    trace = run(partial(Weights, 2, 10, gamma), reversal(90, 190))
    assert against(partial(Totals, 2, 10, gamma), trace).difference.row > 170


@pytest.mark.parametrize("seed", range(4))
def test_an_oracle_whose_weights_all_lose_their_digits_is_not_believed(seed):
    losses = 1 - random_losses(160, 3, seed) / 10
    assert against(partial(NeverRescaled, 3, 5), run(partial(Totals, 3, 5), losses)).difference is None
    trace = run(partial(Totals, 3, 5, 0.5), losses, draw=np.random.default_rng(seed))
    assert against(partial(NeverRescaled, 3, 5, 0.5), trace).difference is None


@pytest.mark.parametrize("loss", [0.1, 1.0])
def test_a_threshold_that_rounding_crosses_is_no_difference(loss):
    class Restarts(Totals):
        paid, error = 0.0, 0.0

        def learn(self, estimates):
            super().learn(estimates * [1, 0.5])
            self.paid += estimates[0]
            if self.paid + self.error > 10 * loss:
                self.totals[:], self.paid = 0, 0.0

    losses = np.full((30, 2), loss)
    trace = run(partial(type("Rounds", (Restarts,), {"error": 1e-14}), 2, 1), losses)
    agreement = against(partial(Restarts, 2, 1), trace)
    assert (agreement.rows, agreement.difference, agreement.ended) == (10, None, DRIFTED)


def test_a_log_of_rounded_propensities_agrees_and_shows_a_wrong_rate():
    full = bandit_run(partial(Totals, 3, 0.05), 300, 3)
    rounded = np.round(full.p[np.arange(300), full.arms], 4), np.round(full.losses, 3)
    log = Trace(*rounded, full.arms, np.full(300, 5e-5), np.full(300, 5e-4))
    for give in (False, True):
        assert against(partial(Weights, 3, 0.05), log, give_propensities=give).difference is None
        assert against(partial(Weights, 3, 0.06), log, give_propensities=give).difference
    assert against(partial(Weights, 3, 0.05), replace(log, p_error=None, loss_error=None)).difference


def call(subject, oracle, y):
    arguments = np.array([y], float)
    with np.errstate(all="ignore"):
        return compare_call(
            subject(arguments[0]), oracle(arguments[0]), arguments, lambda _, given, factor: oracle(given[0]), FLOAT64
        )


def test_a_functions_result_is_compared_relative_to_its_largest_entry():
    assert call(lambda y: y + 1e-9, lambda y: y, [0, 1]).rows == 1
    assert call(lambda y: y + 1e-9, lambda y: y, [0, 1e-3]).difference
    assert call(lambda y: y[:1], lambda y: y, [1, 1]).difference
    assert call(lambda y: None, lambda y: y, [1, 1]).difference


def test_a_function_is_not_compared_where_the_oracle_is_undefined_or_jumps():
    assert call(np.abs, np.log, [-1, 1]).ended == BROKE
    first, last = (lambda y: np.eye(2)[y.argmax()]), (lambda y: np.eye(2)[1 - y[::-1].argmax()])
    assert call(last, first, [1, 1]).ended == ILL_CONDITIONED
    assert call(lambda y: y * np.nan, first, [1, 1]).difference


def test_an_overflow_that_the_subject_hides_is_not_laid_on_the_oracle():
    class Sharing(Weights):
        """It forgets, so no early nudge shows late. It gains rewards, so its weights grow unless they are rescaled."""

        rescales = True

        def probabilities(self):
            p = super().probabilities()
            return p if np.isfinite(p).all() and p.sum() > 0.99 else np.full(len(p), 1 / len(p))

        def learn(self, estimates):
            self.state = self.weights() * np.exp(self.eta * (1 - estimates)) + 1e-3 * self.weights().sum()
            self.state /= self.state.sum() if self.rescales else 1

    trace = run(partial(type("Grows", (Sharing,), {"rescales": False}), 2, 5, 0.9), reversal(1000, 150))
    assert against(partial(Sharing, 2, 5, 0.9), trace).difference.got == 0.5
