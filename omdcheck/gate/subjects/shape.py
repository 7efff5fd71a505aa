"""A shape of call: how one sort of subject is driven, and how its runs are read, stored and made smaller."""

import inspect
import random
import reprlib
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Literal, NoReturn

import numpy as np

from omdcheck import loading
from omdcheck.catalog import FunctionKind, LearnerKind
from omdcheck.catalog.laws.interval import Array
from omdcheck.finding import MalformedCase
from omdcheck.gate.subjects.process import ProgramError
from omdcheck.gate.subjects.record import Observations, SharedRecord
from omdcheck.gate.subjects.script import Fault, Parameters, Run, Script, WrongCall
from omdcheck.loading import UsageError

Arguments = tuple[tuple[Any, ...], dict[str, Any]]
"""The positional and the keyword arguments of a call."""

LONGEST_SUMMARY = 400
"""Characters of an exception that a message quotes. The traceback has the rest."""
_OWN_FOLDER = str(Path(__file__).parent)


class Shape(ABC):
    """The calls that a subject answers: those of a bandit, of a learner with full information, or of a function.

    With a `kind` the subject also claims a formula, and gets that kind's parameters by position. Without one it gets
    the parameters that the user names, by keyword.
    """

    feedback: ClassVar[Literal["bandit", "full"] | None]
    """None for a function."""
    is_given_arrays: ClassVar[bool]
    """Whether the subject is handed arrays, which it could write to."""
    default_losses: ClassVar[tuple[float, float]] = (0, 1)
    kind: LearnerKind | FunctionKind | None

    def __init__(self, name: str) -> None:
        self.name = name
        """What `--as` calls it."""

    @property
    def parameter_names(self) -> list[str]:
        """As they are written in an adapter."""
        return [parameter.name for parameter in self.kind.parameters] if self.kind else ["**parameters"]

    @property
    @abstractmethod
    def returns_distribution(self) -> bool: ...

    @property
    @abstractmethod
    def adapter(self) -> str:
        """The outline of the code that a user must write."""

    @abstractmethod
    def place(self, row: int) -> str:
        """The start of a sentence about one row of a trace."""

    @abstractmethod
    def entry(self, index: int) -> str:
        """What a message calls one number of a row."""

    def worded(self, text: str) -> str:
        """A sentence about arms and losses, in the words of this kind of subject."""
        return text

    @abstractmethod
    def driver(self, subject: Callable[..., Any], script: Script, record: SharedRecord) -> "Driver":
        """In the worker: what plays a script against the loaded subject."""

    @abstractmethod
    def read(self, script: Script, record: SharedRecord, observed: Observations) -> Run:
        """Back in the gate: the run that the driver recorded."""

    @abstractmethod
    def store(self, script: Script) -> dict[str, Any]:
        """A script that was played, as plain JSON."""

    def restore(self, stored: Mapping[str, Any]) -> Script:
        """The script of a stored case. A case may come from someone else, so all of it is checked."""
        try:
            return self._restore(stored)
        except KeyError as error:
            raise MalformedCase(f"{error} is missing.") from error
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            raise MalformedCase(f"{error}.") from error

    @abstractmethod
    def _restore(self, stored: Mapping[str, Any]) -> Script: ...

    @abstractmethod
    def first_rounds(self, script: Script, rounds: int) -> Script:
        """The start of a script. A function's call has no rounds, and stays whole."""

    @abstractmethod
    def with_fewer_arms(self, script: Script, d: int) -> Script:
        """A script like this one at a smaller d."""

    @abstractmethod
    def admitted(self, rows: Array, losses: tuple[float, float]) -> Array:
        """These rows, moved into what the subject supports."""


def keywords(parameters: Parameters) -> dict[str, Any]:
    """What a subject with no kind is given by keyword."""
    return {name: value for name, value in parameters.items() if name != "d"}


def stored_array(values: Any, row_shape: tuple[int, ...], largest: float = np.inf) -> Array:
    """A list from a stored case, checked to be rows of finite numbers."""
    array = np.array(values, dtype=float).reshape(len(values), *row_shape)
    if not (np.isfinite(array) & (abs(array) <= largest)).all():
        raise ValueError("a number is not finite, or is too large")
    return array


def kept_columns(scores: Array, d: int) -> list[int]:
    """Which d columns to keep: those with the least and the greatest score, and then the first."""
    by_priority = dict.fromkeys([int(scores.argmin()), int(scores.argmax()), *range(len(scores))])
    return sorted(list(by_priority)[:d])


def signature(function: Callable[..., Any]) -> inspect.Signature | None:
    """The parameters of a function, or None for compiled code that does not tell them."""
    try:
        return loading.signature(function, follow_wrapped=False)
    except ValueError:
        return None


def summary(error: BaseException) -> str:
    """The class of an exception, and the first line of its message."""
    return traceback.format_exception_only(error)[0].strip().partition("\n")[0][:LONGEST_SUMMARY]


class Hung(BaseException):
    """Raised inside the subject when the gate stops waiting, to show where it was."""


class MalformedAnswer(Exception):
    """The subject returned something that cannot be read as an answer."""

    def __init__(self, answer: object, expected: str) -> None:
        super().__init__(f"{reprlib.repr(answer)}, which is not {expected}")


class Driver(ABC):
    """Plays one script against a loaded subject, in the worker."""

    def __init__(self, shape: Shape, subject: Callable[..., Any], script: Script, record: SharedRecord) -> None:
        self.shape = shape
        self.subject = subject
        self.script = script
        self.record = record
        self.observed = Observations()

    def play(self) -> Observations:
        """Whatever the subject does wrong becomes a fault. Only a mistake in usage is raised."""
        # A subject may use the global generators, and the same seed must give the same findings.
        random.seed(self.script.seed)
        np.random.seed(self.script.seed % 2**32)
        try:
            self.make_calls()
        except UsageError:
            raise
        except MalformedAnswer as error:
            self.observed.fault = Fault("returned", str(error))
        except ProgramError as error:
            what, _, last_words = str(error).partition("\n")
            self.observed.fault = Fault("failed", what, last_words)
        except Hung as error:
            frames = traceback.extract_tb(error.__traceback__)
            users = [frame for frame in frames if not frame.filename.startswith(_OWN_FOLDER)]
            listing = "".join([*traceback.format_list(users), *getattr(error, "__notes__", ())])
            self.observed.fault = Fault("hung", "", listing.rstrip())
        except BaseException as error:
            listing = loading.users_traceback(error)
            self.observed.fault = Fault("raised", summary(error), listing, exception=type(error).__name__)
        return self.observed

    @abstractmethod
    def make_calls(self) -> None: ...

    def call_subject(self, call: Callable[[Parameters], Arguments], parameters: Parameters) -> Any:
        """Call the class or the function itself. `call` gives the arguments for some parameters."""
        arguments = positional, named = call(parameters)
        self.require(self.subject, "It", arguments)
        self.observed.optional = self._optional(call, parameters)
        try:
            return self.subject(*positional, **named)
        except TypeError as error:
            # A subject with **kwargs binds any name, and refuses it only when it passes it on.
            if any(f"unexpected keyword argument {name!r}" in str(error) for name in named):
                self._refuse("It", arguments, error, self.shape.adapter)
            raise

    def _optional(self, call: Callable[[Parameters], Arguments], parameters: Parameters) -> tuple[str, ...]:
        """The parameters that can all be left out. The last goes first, since a kind passes them by position."""
        accepted = signature(self.subject)
        if accepted is None:
            return ()
        names = self.shape.parameter_names if self.shape.kind else list(keywords(parameters))
        left_out: tuple[str, ...] = ()
        for name in reversed(names):
            positional, named = call({key: value for key, value in parameters.items() if key not in (name, *left_out)})
            with suppress(TypeError):
                accepted.bind(*positional, **named)
                left_out += (name,)
        return left_out

    def require(self, function: Any, name: str, arguments: Arguments, outline: str | None = None) -> None:
        """An adapter of the wrong shape is a mistake in usage, and no finding about the algorithm."""
        positional, named = arguments
        try:
            if not callable(function):
                raise TypeError("it is missing, or is not callable")
            if parameters := signature(function):
                parameters.bind_partial(**named)  # A misspelt name says more than the argument that it leaves missing.
                parameters.bind(*positional, **named)
        except TypeError as error:
            self._refuse(name, arguments, error, outline or self.shape.adapter)

    def _refuse(self, name: str, arguments: Arguments, error: TypeError, outline: str) -> NoReturn:
        positional, named = arguments
        given = "1 argument" if len(positional) == 1 else f"{len(positional)} arguments"
        if named:
            given += " and " + ", ".join(f"{keyword}=" for keyword in named)
        if self.shape.kind is None:
            outline += "\n\nEach parameter is given with --set NAME=VALUE, or has a default."
        raise WrongCall(
            f"{name} cannot be called with {given}: {error}.",
            f"Code of kind {self.shape.name} has this shape:\n\n{outline}",
        ) from None

    def numbers(self, answer: object, shape: tuple[int, ...] | None) -> Array:
        """An answer as floats of this shape. Without a shape, it may be one number or a vector of any length."""
        try:
            array = np.asarray(answer)
            fits = array.ndim <= 1 and array.size > 0 if shape is None else array.shape == shape
            if answer is None or not fits or array.dtype.kind not in "fiuO":
                raise TypeError
            floats = array.astype(float, copy=False)
        except (TypeError, ValueError, OverflowError):
            expected = "a number or a vector" if shape is None else f"{shape[0]} numbers" if shape else "one number"
            raise MalformedAnswer(answer, expected) from None
        if array.dtype == np.float32:
            self.record.note_float32()
        return floats
