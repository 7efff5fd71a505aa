"""What bandits and learners with full information have in common: rounds, delays and other instances."""

import pickle
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from omdcheck.catalog import LearnerKind
from omdcheck.catalog.laws.interval import Array
from omdcheck.gate.subjects.parameters import LARGEST_LOSS, LONGEST_DELAY, checked_parameters
from omdcheck.gate.subjects.record import Call
from omdcheck.gate.subjects.script import MOST_CELLS, RAREST, ROUNDS_BETWEEN_PICKLES, Integers, Parameters, Script
from omdcheck.gate.subjects.shape import Arguments, Driver, Shape, keywords, stored_array, summary


class LearnerShape(Shape):
    """A class whose instances answer `probabilities()` and `update(…)`."""

    kind: LearnerKind | None
    update_parameters: str
    """As they are written in an adapter."""
    query = Call.PROBABILITIES
    """The call that asks what the learner plays."""

    def __init__(self, name: str, kind: LearnerKind | None) -> None:
        super().__init__(name)
        self.kind = kind

    @property
    def returns_distribution(self) -> bool:
        return True

    @property
    def adapter(self) -> str:
        names = ["d", *self.parameter_names, *(["estimator"] if self.kind and self.kind.constants else [])]
        return (
            "class NAME:\n"
            f"    def __init__(self, {', '.join(names)}): ...\n"
            f"    def {self.query.name.lower()}(self): ...  # returns d numbers\n"
            f"    def update(self, {self.update_parameters}): ..."
        )

    def call(self, parameters: Parameters) -> Arguments:
        """The arguments of the constructor."""
        if self.kind:
            return self.kind.arguments(parameters), {}
        return (parameters["d"],), keywords(parameters)

    def can_be_played(self, p: Array) -> bool:
        return bool(RAREST <= p[p.argmax()] < np.inf)  # The argmax is a NaN, if there is one.

    def place(self, row: int) -> str:
        return f"In round {row + 1:,}"

    def entry(self, index: int) -> str:
        return f"the probability of arm {index}"

    def first_rounds(self, script: Script, rounds: int) -> Script:
        return script[:rounds]

    def admitted(self, rows: Array, losses: tuple[float, float]) -> Array:
        return np.clip(rows, *losses) + 0.0  # Adding 0.0 turns −0.0 into 0.0.

    def store(self, script: Script) -> dict[str, Any]:
        stored = {"parameters": script.parameters, **self._store_feedback(script)}
        if script.delays is not None:
            stored["delays"] = script.delays.tolist()
        if script.twin:
            stored["twin"] = script.twin
        return stored

    @abstractmethod
    def _store_feedback(self, script: Script) -> dict[str, Any]: ...

    def _restore_rounds(self, stored: Mapping[str, Any], has_every_loss: bool) -> Script:
        """All of a stored script but what only a bandit has."""
        parameters = checked_parameters(self, stored["parameters"])
        d = parameters["d"]
        rows = stored_array(stored["losses"], (d,) if has_every_loss else (), LARGEST_LOSS)
        if len(rows) * d > MOST_CELLS:
            raise ValueError("the run is too long")
        if self.kind and self.kind.unit_losses and ((rows < 0) | (rows > 1)).any():
            raise ValueError("a loss is out of range")
        delays = stored_integers(stored, "delays", LONGEST_DELAY) if "delays" in stored else None
        twin = checked_parameters(self, stored["twin"]) | {"d": d} if "twin" in stored else None
        return Script(parameters, rows, delays=delays, twin=twin)


def stored_integers(stored: Mapping[str, Any], key: str, most: int) -> Integers:
    """A list from a stored case, checked to have an integer for each round."""
    values = stored[key]
    if len(values) != len(stored["losses"]) or not all(type(each) is int and 0 <= each <= most for each in values):
        raise ValueError(f"{key} must have an integer from 0 to {most} for each loss")
    return np.array(values, dtype=np.int64)


def arrivals(script: Script, rows: int) -> Integers | None:
    """For each row of a trace, the first row whose distribution has taken in its feedback."""
    if script.delays is None:
        return None
    return np.arange(1, rows + 1) + np.append(script.delays, 0)[:rows]


def order_of_feedback(script: Script, rows: int) -> Integers | None:
    """For each row of a trace, the place of its feedback among all the calls of `update`.

    Unless the script says otherwise, what is due together comes oldest first and newest first in turn.
    """
    arrival = arrivals(script, rows)
    if arrival is None:
        return None
    if script.feedback_order is None:
        key = np.where(arrival % 2, 1.0, -1.0) * np.arange(rows)
    else:
        key = np.append(script.feedback_order, np.inf)[:rows]
    return np.lexsort((key, arrival)).argsort()


class LearnerDriver(Driver):
    """In each round: ask for the distribution, choose the feedback, and give all the feedback that is due."""

    shape: LearnerShape

    def make_calls(self) -> None:
        script = self.script
        twins = self._first_twin()
        learner = self.build(script.parameters)
        due: defaultdict[int, list[int]] = defaultdict(list)
        order = order_of_feedback(script, len(script.rows))
        for row in range(len(script.rows)):
            self.record.begin_row(row)
            if script.pickled and row and row % ROUNDS_BETWEEN_PICKLES == 0:
                learner = self._pickled_copy(learner)
            p = self.ask_distribution(learner)
            if not self.shape.can_be_played(p):
                return
            if not self.choose_feedback(learner, row, p):
                return
            if script.twin:
                self._run_twins(twins, script.twin, row)
            if script.delays is None or order is None:
                self.give_feedback(learner, row, row)
                continue
            due[row + int(script.delays[row])].append(row)
            for earlier in sorted(due.pop(row, []), key=order.__getitem__):
                self.give_feedback(learner, earlier, row)
        self.record.begin_row(len(script.rows))
        self.ask_distribution(learner)

    def build(self, parameters: Parameters) -> Any:
        self.record.begin_call(Call.CONSTRUCTOR)
        learner = self.call_subject(self.shape.call, parameters)
        query = self.shape.query.name.lower()
        self.require(getattr(learner, query, None), query, ((), {}))
        self.require_update(getattr(learner, "update", None))
        return learner

    def ask_distribution(self, learner: Any) -> Array:
        answer = self._ask(learner)
        return self.record.add_distribution(self.numbers(answer, (self.script.parameters["d"],)))

    def losses_of(self, row: int, p: Array) -> Array:
        """The script's losses for one round, or its adversary's."""
        return self.script.adversary.losses(row, p) if self.script.adversary else self.script.rows[row]

    @abstractmethod
    def require_update(self, update: Any) -> None:
        """Refuse an `update` that cannot take this script's feedback."""

    @abstractmethod
    def choose_feedback(self, learner: Any, row: int, p: Array) -> bool:
        """Settle what the learner is to be told of this round. Returns whether the run should go on."""

    @abstractmethod
    def give_feedback(self, learner: Any, row: int, now: int) -> None:
        """Tell the learner of round `row`, in round `now`."""

    @abstractmethod
    def update_twin(self, twin: Any, row: int, p: Any) -> None:
        """Give another instance feedback that differs from the learner's."""

    def _ask(self, learner: Any) -> Any:
        self.record.begin_call(self.shape.query)
        return learner.point() if self.shape.query is Call.POINT else learner.probabilities()

    def _pickled_copy(self, learner: Any) -> Any:
        """Or else the learner itself, since nothing obliges it to be picklable."""
        try:
            return pickle.loads(pickle.dumps(learner))
        except Exception as error:
            self.observed.why_not_pickled = summary(error)
            return learner

    def _first_twin(self) -> list[Any]:
        """One other instance has already learned something when the learner is built."""
        if not self.script.twin:
            return []
        twins = [self.build(self.script.twin)]
        if len(self.script.rows):
            self._run_twins(twins, self.script.twin, 0)
        return twins

    def _run_twins(self, twins: list[Any], parameters: Parameters, row: int) -> None:
        if row == 1:  # One more is built in mid-run, in case building resets what instances share.
            twins.append(self.build(parameters))
        for twin in twins:
            p = self._ask(twin)
            self.record.begin_call(Call.UPDATE)
            self.update_twin(twin, row, p)
