"""Each guarantee of the gate beside the claim that the verifier searches, on one run of the reference.

The claims are the statements of record. A case holds when the judge's two sides are the claim's, for every comparator.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from omdcheck import catalog, f64
from omdcheck.catalog.laws.allowances import ACCURACY, FINEST, Accuracy
from omdcheck.catalog.laws.evidence import evidence
from omdcheck.catalog.laws.trace import Trace
from omdcheck.claims import bandits, entropy, experts, tsallis
from omdcheck.language.floats import Floats

D = 3
SAME = 1e-7
"""The judge's allowances at its finest accuracy move a side by under 1e-8 here."""
ACCURATE = Accuracy(ACCURACY["float64"].dtype, FINEST)


def sides(claim, label="", **case):
    """Both sides of a claim's statement, at one input."""
    statement = claim.run(Floats(), claim.as_batch(case))[label]
    return np.stack([statement.lhs.squeeze(), statement.rhs.squeeze()])


@dataclass(frozen=True)
class Run:
    """The reference on seeded losses from `least_loss` to 1. It is also a claim's input."""

    name: str
    given: dict
    least_loss: float = 0
    reference: Callable | None = None
    rounds: int = 10

    @cached_property
    def kind(self):
        return catalog.LEARNERS[self.name].for_settings(self.given)

    @cached_property
    def parameters(self):
        return self.kind.checked({"d": D, **self.given})

    @cached_property
    def losses(self):
        shares = np.random.default_rng(0).random((self.rounds, D))
        if self.least_loss < 0:
            shares[:, 0] /= 4  # The judge uses the range only in a round with a negative loss.
        return self.least_loss + (1 - self.least_loss) * shares

    @cached_property
    def coins(self):
        return np.random.default_rng(1).random(self.rounds)

    @cached_property
    def trace(self):
        make = self.reference or (lambda: getattr(f64, self.kind.reference)(*self.kind.arguments(self.parameters)))
        learner, p, arms = make(), [], []
        for g, coin in zip(self.losses, self.coins):
            p.append(learner.probabilities())
            if self.kind.feedback == "bandit":
                arms.append(int(p[-1].cumsum()[:-1].searchsorted(coin)))
                learner.update(arms[-1], g[arms[-1]])
            else:
                learner.update(g)
        if arms:
            return Trace(np.array(p), self.losses[range(self.rounds), arms], np.array(arms))
        return Trace(np.array(p), self.losses)

    @cached_property
    def seen(self):
        return evidence(self.trace, self.parameters, ACCURATE)

    @cached_property
    def reading(self):
        return self.kind.law.read(self.seen)

    def whole_run(self):
        """The judge's sides after every round, as (2, rounds, arms)."""
        regret, cost, budget = np.broadcast_arrays(*self.kind.whole_run.terms(self.reading, self.seen))
        return np.stack([regret.cumsum(axis=0), budget + cost.cumsum(axis=0)])

    def per_round(self):
        """The judge's sides in every round but the last, as (2, rounds − 1, arms)."""
        return np.stack(np.broadcast_arrays(*self.kind.per_round.sides(self.reading, self.seen)))


@dataclass(frozen=True)
class Case:
    run: Run
    guarantee: str
    """The name of a method of the run: `whole_run` or `per_round`."""
    claimed: Callable
    """From the run, the claim's sides as (2, arms)."""

    @cached_property
    def expected(self):
        return self.claimed(self.run)

    def judged(self):
        """The judge's sides in the last round."""
        return getattr(self.run, self.guarantee)()[:, -1]

    def holds(self):
        return np.allclose(self.judged(), self.expected, rtol=SAME, atol=SAME)


def against_each_arm(sides_at, smoothing=0):
    comparators = (1 - smoothing) * np.eye(D) + smoothing / D
    return np.stack([sides_at(u) for u in comparators], axis=1)


def of_run(claim, label="", **values):
    """A claim about a whole run, which takes what it needs from the run."""

    def claimed(run):
        available = {"losses": run.losses, "coins": run.coins, **run.parameters, **values}
        case = {name: available[name] for name in claim.domains if name != "u"}
        if "u" in claim.domains:
            return against_each_arm(lambda u: sides(claim, label, u=u, **case))
        return sides(claim, label, **case)

    return claimed


def of_step(claim, label=""):
    """A claim about one step, at the last step that the trace shows."""
    return lambda run: against_each_arm(lambda u: step_sides(claim, label, run, run.rounds - 2, u))


def step_sides(claim, label, run, row, u):
    arm = None if run.trace.arms is None else int(run.trace.arms[row])
    available = {"x": run.trace.p[row], "g": run.losses[row], "u": u, "arm": arm, **run.parameters}
    return sides(claim, label, **{name: available[name] for name in claim.domains})


def log_barrier_step(run):
    """The claim needs u > 0. Both sides are affine in u, so they extend from three such points to the arms."""
    claim = bandits.log_barrier_per_round
    inside = against_each_arm(lambda u: step_sides(claim, "for ĝ", run, run.rounds - 2, u), smoothing=0.5)
    return 2 * inside - inside.mean(axis=1, keepdims=True)


def log_barrier_run(run):
    """The claim for one step, summed. The divergences telescope, and the last is dropped."""

    def summed(u):
        steps = sum(step_sides(bandits.log_barrier_per_round, "for ĝ", run, row, u) for row in range(run.rounds))
        psi, eta, x = f64.LogBarrier(), run.parameters["eta"], run.trace.p[-1]
        estimate = np.eye(D)[run.trace.arms[-1]] * run.trace.losses[-1] / x
        return steps + np.array([0, f64.bregman(psi, u, f64.omd_step(psi, x, estimate, eta)) / eta])

    return against_each_arm(summed, smoothing=0.01)


def projected_gradient_step(run):
    """The difference between the claims for two runs, of which one is a round longer, and the step's divergences."""
    eta, (x, x_next) = run.parameters["eta"], run.trace.p[-2:]

    def step(u):
        claim = experts.projected_gradient_regret
        longer, shorter = (sides(claim, u=u, losses=run.losses[:rounds], eta=eta) for rounds in (-1, -2))
        progress = f64.bregman(f64.Euclidean(), u, x) - f64.bregman(f64.Euclidean(), u, x_next)
        return longer - shorter + np.array([0, progress / eta])

    return against_each_arm(step)


def optimistic_run(run):
    """The gate leaves out the claim's negative term, Σ B(xₜ; vₜ)/η, since a trace does not show Hedge's iterate v."""
    eta = run.parameters["eta"]
    hedge = Run("hedge", {"eta": eta}).trace.p
    left_out = sum(f64.bregman(f64.NegativeEntropy(), x, v) for x, v in zip(run.trace.p, hedge)) / eta
    claimed = of_run(experts.optimistic_hedge_regret, hints=run.losses, hint="last loss")
    return claimed(run) + np.array([[0], [left_out]])


def fixed_share_run(run):
    """The claim for a comparator that never switches."""

    def staying_at(u):
        picks = np.full(run.rounds, (u.argmax() + 0.5) / D)
        return of_run(experts.fixed_share_regret, "local norm", picks=picks)(run)

    return against_each_arm(staying_at)


def fixed_share_step(run):
    """Hedge's claim, plus the slack in the bound on Hedge's step v. Its two prices are those in Fixed Share's claim."""
    eta, alpha = run.parameters["eta"], run.parameters["alpha"]
    x, x_next = run.trace.p[-2:]

    def rhs(*picks):
        case = {"losses": np.zeros((len(picks), D)), "picks": np.array(picks), "eta": 1.0, "alpha": alpha}
        return sides(experts.fixed_share_regret, "local norm", **case)[1]

    price_of_staying = rhs(0.1, 0.1) - rhs(0.1)
    price_of_moving = rhs(0.1, 0.9) - rhs(0.1)
    bound = np.minimum(np.log(x_next) + price_of_staying, np.log(x_next.min()) + price_of_moving)
    v = f64.omd_step(f64.NegativeEntropy(), x, run.losses[-2], eta)
    return of_step(entropy.entropy_per_round)(run) + np.array([[0], [1]]) * (bound - np.log(v)) / eta


HEDGE = Run("hedge", {"eta": 0.3})
EXP3 = Run("exp3", {"eta": 0.05})
INF = Run("inf", {"eta": 0.05, "q": 0.4})
LOG_BARRIER = Run("log-barrier", {"eta": 0.3})
FIXED_SHARE = Run("fixed-share", {"eta": 0.3, "alpha": 0.05})
PROJECTED_GRADIENT = Run("projected-gradient", {"eta": 0.05})
EXP3_SCHEDULED = Run(
    "exp3",
    {"schedule": "0.2/t**0.5"},
    reference=lambda: f64.BanditFTRL(f64.NegativeEntropy(), D, lambda t: 0.2 / t**0.5),
)
# Its baseline needs x ≥ 16/t, so with three arms it comes into play near round 40.
REDUCED_VARIANCE = Run("tsallis-inf-rv", {}, rounds=60)
# These two claims are for a fixed rate, so the schedule is a constant.
INF_SCHEDULED = Run("inf", {"schedule": "0.05", "q": 0.4}, reference=lambda: f64.INF(D, 0.05, 0.4))
EXP3_IX_SCHEDULED = Run("exp3-ix", {"schedule": "0.1", "gamma": 0.03}, reference=lambda: f64.Exp3IX(D, 0.1, 0.03))

WHOLE_RUN = {
    "hedge": (HEDGE, of_run(entropy.regret_of_hedge)),
    "hedge, signed losses": (Run("hedge", {"eta": 0.3}, least_loss=-1), of_run(experts.ftrl_regret, "range", power=0)),
    "exp3": (EXP3, of_run(entropy.theorem_3_on_bandit_runs)),
    "exp3, scheduled": (EXP3_SCHEDULED, of_run(bandits.bandit_ftrl_regret, eta=0.2, power=0.5)),
    "inf": (INF, of_run(tsallis.tsallis_regret_on_bandit_runs)),
    "inf, scheduled": (INF_SCHEDULED, of_run(tsallis.tsallis_regret_on_bandit_runs, eta=0.05)),
    "exp3-gamma": (Run("exp3-gamma", {"gamma": 0.2}), of_run(bandits.exp3_gamma_on_each_run)),
    "exp3-ix": (Run("exp3-ix", {"eta": 0.1, "gamma": 0.03}), of_run(bandits.exp3_ix_on_each_run)),
    "exp3-ix, scheduled": (EXP3_IX_SCHEDULED, of_run(bandits.exp3_ix_on_each_run, eta=0.1)),
    "tsallis-inf": (Run("tsallis-inf", {}), of_run(bandits.tsallis_inf_on_each_run, "regret")),
    "tsallis-inf-rv": (REDUCED_VARIANCE, of_run(bandits.tsallis_inf_rv_on_each_run, "regret")),
    "log-barrier": (LOG_BARRIER, log_barrier_run),
    "anytime-hedge": (Run("anytime-hedge", {}), of_run(experts.anytime_hedge_regret, "local norm")),
    "adahedge": (Run("adahedge", {}), of_run(experts.adahedge_regret, "variance")),
    "optimistic-hedge": (Run("optimistic-hedge", {"eta": 0.3}), optimistic_run),
    "fixed-share": (FIXED_SHARE, fixed_share_run),
    "projected-gradient": (PROJECTED_GRADIENT, of_run(experts.projected_gradient_regret)),
}
PER_ROUND = {
    "hedge": (HEDGE, of_step(entropy.entropy_per_round)),
    "exp3": (EXP3, of_step(entropy.exp3_per_round, "for ĝ")),
    "inf": (INF, of_step(tsallis.inf_per_round, "for ĝ")),
    "log-barrier": (LOG_BARRIER, log_barrier_step),
    "fixed-share": (FIXED_SHARE, fixed_share_step),
    "projected-gradient": (PROJECTED_GRADIENT, projected_gradient_step),
}
CASES = {
    f"{name}: {guarantee}": Case(run, guarantee, claimed)
    for guarantee, table in (("whole_run", WHOLE_RUN), ("per_round", PER_ROUND))
    for name, (run, claimed) in table.items()
}
