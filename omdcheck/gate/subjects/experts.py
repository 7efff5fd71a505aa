"""The shapes of learners with full information, which see the loss of every arm, or a whole gradient."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.trace import Trace
from omdcheck.gate.subjects.learner import LearnerDriver, LearnerShape, arrivals, order_of_feedback
from omdcheck.gate.subjects.record import Call, Observations, SharedRecord
from omdcheck.gate.subjects.script import Run, Script
from omdcheck.gate.subjects.shape import Driver, Shape, kept_columns


class ExpertsShape(LearnerShape):
    """`probabilities()` and `update(losses)`."""

    feedback = "full"
    is_given_arrays = True
    update_parameters = "losses"

    def driver(self, subject: Callable[..., Any], script: Script, record: SharedRecord) -> Driver:
        return _ExpertsDriver(self, subject, script, record)

    def read(self, script: Script, record: SharedRecord, observed: Observations) -> Run:
        rows, d = record.rows_written, script.parameters["d"]
        played = script[:rows]
        if script.adversary:
            loss_vectors = np.reshape(observed.loss_vectors, (-1, d))
            played = replace(played[: len(loss_vectors)], rows=loss_vectors, adversary=None)
        losses = np.zeros((rows, d))
        losses[: len(played.rows)] = played.rows
        trace = Trace(
            record.p[:rows].copy(), losses, arrival=arrivals(script, rows), order=order_of_feedback(script, rows)
        )
        return Run(trace, played, observed.fault, record.is_float32, observed.changed_row)

    def with_fewer_arms(self, script: Script, d: int) -> Script:
        columns = kept_columns(script.rows.sum(0), d)
        return replace(script, parameters=script.parameters | {"d": d}, rows=script.rows[:, columns])

    def _store_feedback(self, script: Script) -> dict[str, Any]:
        return {"losses": script.rows.tolist()}

    def _restore(self, stored: Mapping[str, Any]) -> Script:
        return self._restore_rounds(stored, has_every_loss=True)


_LINEAR_WORDS = {
    "an arm": "a coordinate",
    "arm": "coordinate",
    "arms": "coordinates",
    "Arms": "Coordinates",
    "losses": "gradients",
}


class LinearShape(ExpertsShape):
    """`point()` and `update(gradient)`. Its points need not be distributions."""

    query = Call.POINT
    update_parameters = "gradient"
    default_losses = (-1, 1)

    @property
    def returns_distribution(self) -> bool:
        return False

    def can_be_played(self, p: Array) -> bool:
        return bool(np.isfinite(p).all())

    def entry(self, index: int) -> str:
        return f"coordinate {index}"

    def worded(self, text: str) -> str:
        return re.sub(r"\b(?:an arm|arms?|Arms|losses)\b", lambda found: _LINEAR_WORDS[found[0]], text)


class _ExpertsDriver(LearnerDriver):
    def __init__(self, shape: Shape, subject: Callable[..., Any], script: Script, record: SharedRecord) -> None:
        super().__init__(shape, subject, script, record)
        self._losses: list[Array] = []
        self._watched: list[tuple[Array, Array]] = []
        """Arrays that the subject was given, each with its original."""

    def require_update(self, update: Any) -> None:
        self.require(update, "update", ((0,), {}))

    def choose_feedback(self, learner: Any, row: int, p: Array) -> bool:
        self._losses.append(self.losses_of(row, p))
        if self.script.adversary:
            self.observed.loss_vectors = self._losses
        return True

    def give_feedback(self, learner: Any, row: int, now: int) -> None:
        original = self._losses[row]
        given = original.copy()
        self.record.begin_call(Call.UPDATE)
        learner.update(given)

        # A subject may keep an array and write to it later, so the first and the previous one are watched too.
        del self._watched[1:-1]
        self._watched.append((given, original))
        if self.observed.changed_row is None and any(a.tobytes() != b.tobytes() for a, b in self._watched):
            self.observed.changed_row = now

    def update_twin(self, twin: Any, row: int, p: Any) -> None:
        twin.update(self.script.rows[row][::-1].copy())
