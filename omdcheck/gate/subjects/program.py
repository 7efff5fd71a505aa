"""A program in any language, made to look like a Python subject. `docs/gate/protocol.md` gives its lines.

This runs in the worker, which is interrupted if the program hangs, and is ended with all that the program started.
"""

import shlex
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.gate.subjects.function import FunctionShape
from omdcheck.gate.subjects.process import Process, line
from omdcheck.gate.subjects.script import WrongCall
from omdcheck.gate.subjects.shapes import shape_of
from omdcheck.loading import UsageError


def load(command: str, kind: str) -> Callable[..., Any]:
    """Start a program, and return the class or function that it stands for."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UsageError(f"Cannot split the command {command!r} into words: {error}.") from error
    if not words:
        raise UsageError('The command is empty. Expected --command "PROGRAM ARGS".')
    shape = shape_of(kind)
    program = _Program(words, shape.name)
    if isinstance(shape, FunctionShape):
        return lambda *arguments, **named: program.call(shape, arguments, named)
    return lambda *arguments, **named: program.new_learner(arguments, named)


class _Program:
    """A command, which is started again whenever it has failed."""

    def __init__(self, words: list[str], kind: str) -> None:
        self._words = words
        self._kind = kind
        self._start()
        self._process.check_start()

    def _start(self) -> None:
        self._process = Process(self._words, self._kind)
        self._learners: weakref.WeakValueDictionary[int, _Learner] = weakref.WeakValueDictionary()

    def _options(self) -> set[str]:
        if self._process.has_failed:
            self._start()
        return self._process.options()

    def new_learner(self, arguments: tuple[object, ...], named: dict[str, object]) -> "_Learner":
        """A learner under the least number that no living one has."""
        learner_class = _LearnerWithDelay if "delay" in self._options() else _Learner
        number = next(number for number in range(len(self._learners) + 1) if number not in self._learners)
        self._ask_with_parameters(line("new", number, *arguments), named, "'ok'", _read_ok, 1)
        learner = self._learners[number] = learner_class(self._process, number, int(str(arguments[0])))
        return learner

    def call(self, shape: FunctionShape, arguments: tuple[Any, ...], named: dict[str, object]) -> Array:
        self._options()
        d = len(arguments[0])
        result_shape = shape.result_shape(d)
        expected = "numbers" if result_shape is None else f"{d} numbers" if result_shape else "one number"

        def parse(answer: str) -> Array:
            return _read_numbers(answer, (-1,) if result_shape is None else result_shape)

        return self._ask_with_parameters(line("call", d, *arguments), named, expected, parse, d)

    def _ask_with_parameters(
        self, request: str, named: dict[str, object], expected: str, parse: Callable[[str], Any], numbers: int
    ) -> Any:
        """Add NAME=VALUE for each parameter. The program may answer that it does not know one."""
        if named and "parameters" not in self._options():
            raise WrongCall(
                f"{self._process.name} does not take the parameter {next(iter(named))!r}. "
                "A program asks for named parameters with the word `parameters` in its greeting."
            )

        def parse_or_refuse(answer: str) -> Any:
            if named and answer.startswith("unknown "):
                raise WrongCall(f"{self._process.name} does not take the parameter {answer.partition(' ')[2]!r}.")
            return parse(answer)

        pairs = [_pair(name, value) for name, value in named.items()]
        return self._process.ask(line(request, *pairs), expected, parse_or_refuse, numbers)


class _Learner:
    """One of the learners that a program holds."""

    def __init__(self, process: Process, number: int, d: int) -> None:
        self.process = process
        self.id = number
        self.d = d
        self.last_p = np.full(d, np.nan)

    def probabilities(self) -> Array:
        self.last_p = self._vector("probabilities")
        return self.last_p

    def point(self) -> Array:
        return self._vector("point")

    def _vector(self, request: str) -> Array:
        read = partial(_read_numbers, shape=(self.d,))
        return self.process.ask(line(request, self.id), f"{self.d} numbers", read, self.d)

    def update(self, *feedback: object, **named: object) -> None:
        if named:
            raise WrongCall(
                f"With a delay, an update comes with the probability of its draw, and {self.process.name} does not "
                "take that. A program asks for it with the word `delay` in its greeting."
            )
        self.process.ask(line("update", self.id, *feedback), "'ok'", _read_ok)

    def sample(self, rng: np.random.Generator) -> int | tuple[int, float]:
        options = self.process.options()
        request = line("sample", self.id, rng.random())
        if "propensity" in options:
            return self.process.ask(request, "an arm and its probability", _read_arm_and_propensity, 2)
        if "sample" in options:
            return self.process.ask(request, "an arm", int)
        raise NotImplementedError


class _LearnerWithDelay(_Learner):
    """A bandit of such a program is told the probability of every draw, late or not."""

    def update(self, *feedback: Any, probability: float | None = None) -> None:  # type: ignore[override]
        is_bandit = len(feedback) == 2
        if is_bandit:
            feedback += (float(self.last_p[feedback[0]]) if probability is None else probability,)
        super().update(*feedback)


def _pair(name: str, value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if len(text.split()) != 1:
        raise UsageError(f"{name} = {value!r}, but a program's parameter must be one word.")
    return f"{name}={text}"


def _read_ok(answer: str) -> None:
    if answer != "ok":
        raise ValueError


def _read_numbers(answer: str, shape: tuple[int, ...]) -> Array:
    return np.array([float(word) for word in answer.split()]).reshape(shape)


def _read_arm_and_propensity(answer: str) -> tuple[int, float]:
    arm, propensity = answer.split()
    return int(arm), float(propensity)
