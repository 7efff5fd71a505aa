"""The shape of a bandit, which sees only the loss of the arm that was drawn."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.subjects.learner import LearnerDriver, LearnerShape, arrivals, order_of_feedback, stored_integers
from omdcheck.gate.subjects.record import Call, Observations, SharedRecord
from omdcheck.gate.subjects.script import RAREST, LeastLikelyArm, Run, Samples, Script
from omdcheck.gate.subjects.shape import Driver, MalformedAnswer, Shape, kept_columns, signature

MOST_SAMPLES = 100_000
"""The most draws a round that a stored case may ask for. The gate's own scripts ask for far fewer."""

_REFERENCES = ("omdcheck.f64.", "omdcheck.mp.")
_SAMPLE_OUTLINE = "def sample(self, rng): ...  # returns an arm, or a pair of the arm and its probability"
_DELAYED_OUTLINE = "def update(self, arm, loss, probability): ...  # with a delay, it gets the probability of the draw"
_PROMPT_OUTLINE = "def update(self, arm, loss, probability=None): ...  # it gets a probability only with --set delay"


class BanditShape(LearnerShape):
    """`probabilities()`, `update(arm, loss)`, and perhaps `sample(rng)`."""

    feedback = "bandit"
    is_given_arrays = False
    update_parameters = "arm, loss"

    def driver(self, subject: Callable[..., Any], script: Script, record: SharedRecord) -> Driver:
        driver = _OwnDrawsDriver if script.own_draws else _BanditDriver
        return driver(self, subject, script, record)

    def read(self, script: Script, record: SharedRecord, observed: Observations) -> Run:
        rows = record.rows_written
        p = record.p[:rows].copy()
        if script.own_draws:
            trace = Trace(p, np.zeros(rows), np.zeros(rows, np.int64))
            drawn = np.zeros(len(script.rows), np.int64)
            drawn[: record.current_row] = record.arms[: record.current_row]
            played = replace(script, arms=drawn)
        else:
            losses = record.losses[:rows].copy()
            arms = record.arms[:rows].astype(np.int64)
            trace = Trace(p, losses, arms, arrival=arrivals(script, rows), order=order_of_feedback(script, rows))
            rounds = len(script.rows)
            played = replace(script[:rows], rows=losses[:rounds], arms=arms[:rounds], adversary=None)
        return Run(
            trace,
            played,
            observed.fault,
            record.is_float32,
            samples=_samples(observed),
            has_own_sampler=observed.has_own_sampler,
            takes_probability=observed.takes_probability,
        )

    def with_fewer_arms(self, script: Script, d: int) -> Script:
        narrowed = replace(script, parameters=script.parameters | {"d": d})
        if script.rows.ndim == 2:
            return replace(narrowed, rows=script.rows[:, kept_columns(script.rows.sum(0), d)], arms=None)
        assert isinstance(script.arms, np.ndarray)
        renumbered = np.unique(script.arms, return_inverse=True)[1]
        return replace(narrowed, arms=renumbered % d)

    def _store_feedback(self, script: Script) -> dict[str, Any]:
        stored: dict[str, Any] = {"own_draws": True} if script.own_draws else {"arms": np.asarray(script.arms).tolist()}
        stored["losses"] = script.rows.tolist()
        if script.samples:
            stored["samples"] = script.samples
        if script.samples_from:
            stored["samples_from"] = script.samples_from
        return stored

    def _restore(self, stored: Mapping[str, Any]) -> Script:
        own_draws = stored.get("own_draws") is True
        script = self._restore_rounds(stored, has_every_loss=own_draws)
        arms = None if own_draws else stored_integers(stored, "arms", script.parameters["d"] - 1)
        samples = int(stored.get("samples", 0))
        samples_from = int(stored.get("samples_from", 0))
        if not (0 <= samples <= MOST_SAMPLES and samples_from >= 0):
            raise ValueError("samples or samples_from is out of range")
        return replace(script, arms=arms, samples=samples, samples_from=samples_from, own_draws=own_draws)


def _samples(observed: Observations) -> Samples | None:
    if not observed.draws:
        return None
    arms = [[arm for arm, _ in row] for row in observed.draws]
    propensities = [[propensity for _, propensity in row] for row in observed.draws]
    is_given = [[propensity is not None for propensity in row] for row in propensities]
    return Samples(np.array(arms, np.int64), np.array(propensities, float), np.array(is_given))


class _BanditDriver(LearnerDriver):
    """The gate picks each arm. `sample` is called only to see what it returns."""

    def __init__(self, shape: Shape, subject: Callable[..., Any], script: Script, record: SharedRecord) -> None:
        super().__init__(shape, subject, script, record)
        self.rng = np.random.default_rng(script.seed)
        self._coins = self.rng.random(len(script.rows)).tolist()
        self._feedback: list[tuple[int, float]] = []
        self._gives_probability = False

    def ask_distribution(self, learner: Any) -> Array:
        p = super().ask_distribution(learner)
        # Should the run end at this row, the trace still needs some arm and loss for it.
        row = self.record.current_row
        self.record.arms[row] = p.argmax()
        self.record.losses[row] = 0
        return p

    def require_update(self, update: Any) -> None:
        if self.script.delays is not None:
            self.require(update, "update", ((0, 0), {"probability": 1}), _DELAYED_OUTLINE)
        parameters = signature(update) if callable(update) else None
        self.observed.takes_probability = parameters is not None and "probability" in parameters.parameters
        is_offered = self.script.propensities is not None and self.observed.takes_probability
        self._gives_probability = self.script.delays is not None or is_offered
        if not self._gives_probability:
            self.require(update, "update", ((0, 0), {}), _PROMPT_OUTLINE if self.observed.takes_probability else None)

    def choose_feedback(self, learner: Any, row: int, p: Array) -> bool:
        losses = self.losses_of(row, p)
        if isinstance(self.script.arms, LeastLikelyArm):
            arm, loss = self.script.arms.choose(p, float(losses))
        else:
            arm = self._arm(row, p)
            loss = float(losses[arm] if losses.ndim else losses)
        self._feedback.append((arm, loss))
        self.record.arms[row] = arm
        self.record.losses[row] = loss
        # A script that samples is of no use without a sampler.
        return not self.script.samples or row < self.script.samples_from or self.take_samples(learner)

    def _arm(self, row: int, p: Array) -> int:
        if isinstance(self.script.arms, np.ndarray):
            arm = int(self.script.arms[row])
        else:
            cumulative = p.cumsum()
            arm = min(int(cumulative.searchsorted(self._coins[row] * cumulative[-1], "right")), len(p) - 1)
        if p[arm] >= RAREST or self.script.propensities is not None:
            return arm
        return int(p.argmax())

    def give_feedback(self, learner: Any, row: int, now: int) -> None:
        arm, loss = self._feedback[row]
        self.record.begin_call(Call.UPDATE)
        if not self._gives_probability:
            learner.update(arm, loss)
        elif self.script.propensities is None:
            learner.update(arm, loss, probability=float(self.record.p[row, arm]))
        else:
            learner.update(arm, loss, probability=float(self.script.propensities[row]))

    def update_twin(self, twin: Any, row: int, p: Any) -> None:
        arm = int(np.argmax(p))
        named = {"probability": float(p[arm])} if self._gives_probability else {}
        twin.update(arm, float(self.script.rows[row]), **named)

    def take_samples(self, learner: Any) -> bool:
        """Draw as often as the script says. Returns whether the learner has a sampler."""
        if not (self.observed.draws or self.has_sampler(learner)):
            return False
        try:
            self.observed.draws.append([self.draw(learner) for _ in range(self.script.samples)])
        except NotImplementedError:
            return False
        self.observed.has_own_sampler = not str(getattr(learner.sample, "__module__", "")).startswith(_REFERENCES)
        return True

    def has_sampler(self, learner: Any) -> bool:
        if not hasattr(learner, "sample"):
            return False
        self.require(learner.sample, "sample", ((self.rng,), {}), _SAMPLE_OUTLINE)
        return True

    def draw(self, learner: Any) -> tuple[int, float | None]:
        """One call of `sample`: the arm, and its propensity if the sampler gives one."""
        self.record.begin_call(Call.SAMPLE)
        answer = learner.sample(self.rng)
        d = self.script.parameters["d"]
        is_pair = isinstance(answer, tuple | list) and len(answer) == 2
        arm, propensity = answer if is_pair else (answer, None)
        if not (hasattr(arm, "__index__") and np.ndim(arm) == 0 and 0 <= operator.index(arm) < d):
            raise MalformedAnswer(answer, f"an arm from 0 to {d - 1}")
        return operator.index(arm), float(self.numbers(propensity, ())) if is_pair else None


class _OwnDrawsDriver(_BanditDriver):
    """The loop that users write: `sample`, `update`, and so on. `probabilities` is asked once, after all else."""

    def make_calls(self) -> None:
        learner = self.build(self.script.parameters)
        if not self.has_sampler(learner):
            return
        for row, losses in enumerate(self.script.rows):
            try:
                arm, _ = self.draw(learner)
            except NotImplementedError:
                return
            self.record.arms[row] = arm
            self.record.begin_call(Call.UPDATE)
            learner.update(arm, float(losses[arm]))
            self.record.begin_row(row + 1)
        if self.take_samples(learner):
            self.ask_distribution(learner)
