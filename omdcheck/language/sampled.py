"""Claims about a bandit's regret at a horizon too long to enumerate. They are tested over many runs."""

import inspect
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import product
from numbers import Integral, Real
from typing import Any

import numpy as np

from omdcheck import loading
from omdcheck.f64.arrays import Array
from omdcheck.language.claim import home_of
from omdcheck.loading import UsageError
from omdcheck.simulate.adversaries import hard_tables
from omdcheck.simulate.play import Replicas, parameters_of
from omdcheck.simulate.sample import RegretSample, hardest

RUNS_WITH_REPLICAS = 256
"""Enough to see a mean that is about a tenth above its bound."""
RUNS_ONE_BY_ONE = 64
"""Separate learners are some fifty times slower. This many see a mean that is about half above its bound."""
FEWEST_RUNS = 32
"""With fewer, even a mean of twice the bound could not be told from chance."""
MOST_RUNS = 4096
MOST_ROUNDS = 50_000
LARGEST_TABLE = 500_000
"""The limit of d·T. Nineteen tables of this size take 76 MB."""

_SCREENING_SHARE = 20
"""Each table gets this many times fewer runs than the two that are tested, so screening is a third of all runs."""
_FEWEST_SCREENING_RUNS = 4
"""Fewer say too little about the spread."""
_BOUND_ARGUMENTS = ("d", "T", "best")


@dataclass(frozen=True, eq=False)
class Sampled:
    """A claim that is tested statistically."""

    id: str
    statement: str
    trials: Callable[[np.random.Generator], list[RegretSample]]
    home: str


@dataclass(frozen=True)
class Experiment:
    """A learner, its bound, and the pairs of d and T at which to run it. Calling it makes the runs."""

    learner: Callable[..., Any]
    bound: Callable[..., float]
    sizes: tuple[tuple[int, int], ...]
    runs: int
    delta: float | None

    def __call__(self, rng: np.random.Generator) -> list[RegretSample]:
        """Screen all tables with a few runs, and run the hardest afresh."""
        samples = []
        for d, T in self.sizes:
            tables = {f"d = {d}, T = {T:,}: {rule.name}": rule.table(d, T, rng) for rule in hard_tables(d, T, rng)}
            screened = self._samples(tables, max(self.runs // _SCREENING_SHARE, _FEWEST_SCREENING_RUNS), rng)
            samples += self._samples({each.label: tables[each.label] for each in hardest(screened)}, self.runs, rng)
        return samples

    def _samples(self, tables: dict[str, Array], runs: int, rng: np.random.Generator) -> list[RegretSample]:
        losses = np.stack(list(tables.values()), axis=1)
        T, _, d = losses.shape
        bounds = [self._bound_on(table) for table in tables.values()]
        played = Replicas(partial(self.learner, d, T), len(tables) * runs, d, rng)
        for t in range(1, T + 1):
            played.play(t, lambda t, p: losses[t - 1].repeat(runs, axis=0))
        paid = played.paid if self.delta is None else played.paid_on_draws
        regrets = (paid - played.totals.min(axis=1)).reshape(len(tables), runs)
        samples = []
        for (label, table), of_table, bound in zip(tables.items(), regrets, bounds):
            beside_best = table - table[:, [table.sum(axis=0).argmin()]]
            least, most = beside_best.min(axis=1).sum(), beside_best.max(axis=1).sum()
            samples.append(RegretSample(label, of_table, bound, float(least), float(most), self.delta))
        return samples

    def _bound_on(self, table: Array) -> float:
        T, d = table.shape
        known = {"d": d, "T": T, "best": float(table.sum(axis=0).min())}
        given = {name: known[name] for name in loading.signature(self.bound).parameters}
        bound = self.bound(**given)
        if isinstance(bound, bool) or not isinstance(bound, Real) or not math.isfinite(bound):
            raise UsageError(f"The bound is {bound!r} at {given}, but it must be a finite number.")
        return float(bound)


def expected_regret(
    learner: Callable[..., Any],
    *,
    d: int | Iterable[int] = 3,
    T: int | Iterable[int] = 1000,
    delta: float | None = None,
    runs: int | None = None,
) -> Callable[[Callable[..., float]], Sampled]:
    """Claim that a bandit's expected regret is at most what the function returns, for losses in [0, 1].

        @expected_regret(lambda d, T, replicas: f64.Exp3(d, f64.exp3_eta(d, T), replicas=replicas))
        def tuned_exp3(d, T):
            return math.sqrt(2 * d * T * math.log(d))

    `learner(d, T)` makes an object with `probabilities()` and `update(arm, loss)`. If it also takes `replicas`, one
    object makes that many independent runs at once. The function may take `d`, `T` and `best`, the best arm's total
    loss. `d` and `T` are each a size or a list of sizes. With `delta`, the claim is instead that the regret is above
    the bound with a probability of at most `delta`.
    """
    _require_learner(learner)
    sizes = tuple(product(_sizes("d", d), _sizes("T", T)))
    for arms, rounds in sizes:
        if rounds > MOST_ROUNDS or arms * rounds > LARGEST_TABLE:
            limits = f"T may be up to {MOST_ROUNDS:,}, and d·T up to {LARGEST_TABLE:,}"
            raise UsageError(f"expected_regret has d = {arms:,} and T = {rounds:,}, but {limits}.")
    if delta is not None and not (isinstance(delta, Real) and 0 < delta < 1):
        raise UsageError(f"expected_regret needs a delta strictly between 0 and 1, and got {delta!r}.")
    if runs is None:
        runs = RUNS_WITH_REPLICAS if "replicas" in parameters_of(learner) else RUNS_ONE_BY_ONE
    if not isinstance(runs, Integral) or not FEWEST_RUNS <= runs <= MOST_RUNS:
        raise UsageError(f"expected_regret makes from {FEWEST_RUNS} to {MOST_RUNS:,} runs, and got {runs!r}.")

    def as_claim(bound: Callable[..., float]) -> Sampled:
        for name in loading.signature(bound).parameters:
            if name not in _BOUND_ARGUMENTS:
                raise UsageError(f"The bound {bound.__name__} takes {name!r}, but it may take only d, T and best.")
        statement = inspect.getdoc(bound) or f"The regret is within the bound {bound.__name__}."
        return Sampled(bound.__name__, statement, Experiment(learner, bound, sizes, runs, delta), home_of(bound))

    return as_claim


def _require_learner(learner: Callable[..., Any]) -> None:
    """A class such as `f64.Exp3` would take T for its learning rate, so the arguments must have these names."""
    if list(parameters_of(learner))[:2] != ["d", "T"]:
        raise UsageError(
            "expected_regret takes a function or a class that makes the learner, whose first arguments are named "
            "d and T, as in @expected_regret(lambda d, T: MyExp3(d, eta=0.1))."
        )


def _sizes(name: str, given: int | Iterable[int]) -> list[int]:
    sizes = list(given) if isinstance(given, Iterable) else [given]
    if not sizes or not all(isinstance(size, Integral) and size >= 2 for size in sizes):
        raise UsageError(f"expected_regret needs a whole number from 2 as {name}, or a list of them, not {given!r}.")
    return list(dict.fromkeys(map(int, sizes)))
