"""Bandit runs with late losses, by a plain learner that shares no code with the judge."""

from dataclasses import replace

import numpy as np

from omdcheck.catalog import LEARNERS
from omdcheck.catalog.laws.trace import NEVER, Trace
from omdcheck.gate.diagnosis import of_update
from omdcheck.gate.judge.judge import Judge

D = 4
PARAMETERS = {
    "exp3": {"eta": 0.03},
    "inf": {"eta": 0.05, "q": 0.4},
    "log-barrier": {"eta": 0.2},
    "exp3-ix": {"eta": 0.05, "gamma": 0.02},
    "exp3-gamma": {"gamma": 0.1},
    "tsallis-inf": {},
}
"""The bandits that have a law for late losses."""


def parameters_of(name):
    return {"d": D, **PARAMETERS[name]}


def distribution(name, totals, t):
    given = PARAMETERS[name]
    eta = {"tsallis-inf": t**-0.5, "exp3-gamma": given.get("gamma", 0) / D}.get(name) or given["eta"]
    gaps = eta * (totals - totals.min())
    if name.startswith("exp3"):
        mixing = given["gamma"] if name == "exp3-gamma" else 0
        return (1 - mixing) * np.exp(-gaps) / np.exp(-gaps).sum() + mixing / D
    q = {"tsallis-inf": 0.5, "log-barrier": 0}.get(name, given.get("q"))
    slope, power = (1 - q) / (q or 1), 1 / (q - 1)
    base = 1 + slope * gaps
    # From the side of the pole, Newton's method rises to the normaliser without overshooting it.
    while (excess := (base**power).sum() - 1) > 1e-14:
        base = base - excess / (power * base ** (power - 1)).sum()
    return base**power


def arrivals(timing, rounds, rng):
    rows = np.arange(rounds)
    delays = rows + 1 + rng.integers(0, 11, rounds)
    return {
        "prompt": rows + 1,
        "delays": delays,
        "batches": (rows // 16 + 1) * 16,
        "lost": np.where(rng.random(rounds) < 0.05, NEVER, delays),
        "rarely late": np.where(rows % 100 == 99, rows + 6, rows + 1),
    }[timing]


def play(name, timing, rounds=200, seed=0, divides_late=False, times=lambda row: 1, counts_draws=False):
    """A trace. The learner counts the loss of each row so many `times`, and takes losses in a random order."""
    rng = np.random.default_rng(seed)
    arrival = arrivals(timing, rounds, rng)
    order = rng.permutation(rounds)
    p, losses, arms = np.zeros((rounds, D)), np.zeros(rounds), np.zeros(rounds, int)
    totals, taken = np.zeros(D), 0
    damping = PARAMETERS[name]["gamma"] if name == "exp3-ix" else 0
    for row in range(rounds):
        for drawn in sorted(np.flatnonzero(arrival == row), key=lambda drawn: order[drawn]):
            x = distribution(name, totals, taken + 1) if divides_late else p[drawn]
            loss = losses[drawn] - (name == "exp3-gamma")
            totals[arms[drawn]] += times(drawn) * loss / (x[arms[drawn]] + damping)
            taken += 1
        p[row] = distribution(name, totals, 1 + (row if counts_draws else taken))
        arms[row] = rng.choice(D, p=p[row])
        losses[row] = rng.uniform(0.1, 0.7 + 0.05 * arms[row])
    return Trace(p, losses, arms, arrival=arrival, order=order)


def logged(trace, digits=None, propensities=False):
    """The trace as a log may keep it."""
    p = trace.p[range(len(trace)), trace.arms] if propensities else trace.p
    if digits is None:
        return replace(trace, p=p)
    return replace(trace, p=p.round(digits), p_error=np.full(p.shape, 0.5 * 10.0**-digits))


def judged(name, *parts, parameters=None):
    judge = Judge(LEARNERS[name], parameters or parameters_of(name))
    for part in parts:
        judge.feed(part)
    return judge


def record(learner, rounds=60, bandit=True):
    """A prompt run of any learner with D arms."""
    rng = np.random.default_rng(0)
    losses, p, arms = rng.random((rounds, D)), [], []
    for g in losses:
        p.append(learner.probabilities())
        if bandit:
            arms.append(int(rng.choice(D, p=p[-1])))
            learner.update(arms[-1], g[arms[-1]])
        else:
            learner.update(g)
    return Trace(np.array(p), losses[range(rounds), arms], np.array(arms)) if bandit else Trace(np.array(p), losses)


def diagnose(*arguments, **named):
    """The text of the likely cause, or None."""
    cause = of_update(*arguments, **named)
    return cause and cause.text
