"""The reference's regularizers, feasible sets and learners, as a claim sees them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from omdcheck import accuracy, f64, inputs
from omdcheck.f64.regularizers import Regularizer
from omdcheck.inputs import DomainError, Float64RangeError
from omdcheck.language.backend import Backend, Data, Recipe
from omdcheck.language.constants import Unsupported
from omdcheck.language.paths import Unbatchable
from omdcheck.language.value import Value, lift
from omdcheck.loading import signature


class RefusedParameter(Unsupported):
    """The reference has no such regularizer, set or learner. This is a fault in the claim, which a point where a step
    does not exist is not."""


@contextmanager
def _checking_parameters(name: str) -> Iterator[None]:
    try:
        yield
    except Float64RangeError:
        raise
    except DomainError as error:
        cause = str(error).rstrip(".")
        raise RefusedParameter(f"{name} refuses a parameter: {cause}. Narrow the domain, or use m.assume.") from None


def made(backend: Backend, name: str, *args: object, **kwargs: object) -> Any:
    """A regularizer or a tuned number of the reference."""
    natives = [native(backend, arg) for arg in args]
    named = {key: native(backend, arg) for key, arg in kwargs.items()}
    with _checking_parameters(name):
        return getattr(backend.reference, name)(*natives, **named)


class ClaimedSet(SimpleNamespace):
    """Its attributes are the arguments of the reference's set of this `kind`, such as `floor` and `cap`."""

    kind: str


@dataclass(frozen=True, eq=False)
class Psi:
    """A regularizer. `psi_a + psi_b` and `c * psi` are regularizers too."""

    backend: Backend
    native: Any
    """The regularizer of the reference, or a `Separable`."""
    name: str
    q: Value | None = None
    """The order of a Tsallis entropy."""

    __array_ufunc__ = None  # so that `weights * psi` comes to `__rmul__`

    def __add__(self, other: object) -> Psi:
        return Psi(self.backend, self.native + native(self.backend, other), "sum")

    def __radd__(self, other: object) -> Psi:
        return self if isinstance(other, int) and other == 0 else self + other  # `sum` starts from 0

    def __mul__(self, weight: object) -> Psi:
        weights = native(self.backend, lift(self.backend, weight))
        with _checking_parameters("A multiple of a regularizer"):
            return Psi(self.backend, self.native * weights, "multiple")

    __rmul__ = __mul__

    def __truediv__(self, divisor: object) -> Psi:
        return self * (1 / lift(self.backend, divisor))

    def value(self, x: object) -> Value:
        return call(self.backend, "value", self, [x])

    def grad(self, x: object) -> Value:
        return call(self.backend, "grad", self, [x])

    def hess_diag(self, x: object) -> Value:
        return call(self.backend, "hess_diag", self, [x])

    def grad_inverse(self, theta: object) -> Value:
        return call(self.backend, "grad_inverse", self, [theta])


@dataclass(frozen=True, eq=False)
class ClaimedLearner:
    backend: Backend
    recipe: Recipe
    native: Any

    def point(self) -> Value:
        return Value(self.backend, self.backend.result(self.backend.point(self.native)))

    def probabilities(self) -> Value:
        if not isinstance(self.native.onto, inputs.Simplex):
            raise Unsupported("Only a learner on a simplex has probabilities. Use point().")
        return self.point()

    def update(self, *args: object, **kwargs: object) -> None:
        """`update(losses)`, `update(losses, hint)` or `update(arm, loss, probability)`, as in the reference."""
        names = _feedback_names(self.native.update.__func__)
        given = dict(zip(names, args)) | kwargs
        if len(given) < len(args) + len(kwargs):
            raise TypeError(f"update takes {', '.join(names)}, each once.")
        feedback = {name: lift(self.backend, x) for name, x in given.items() if x is not None}
        is_bandit = "arm" in feedback
        if any(x.shape != (() if is_bandit else (self.native.d,)) for x in feedback.values()):
            raise TypeError(
                f"update takes {'one arm and one loss' if is_bandit else f'vectors of length {self.native.d}'}."
            )
        if is_bandit and feedback["arm"].is_real:
            raise Unsupported("An arm must be an integer. Use m.draw or np.argmin.")
        arrays = {name: x.data if name == "arm" else _used(x) for name, x in feedback.items()}
        self.backend.update(self.recipe, self.native, arrays)

    def copy(self) -> ClaimedLearner:
        """An independent learner in the same state, with which to follow another arm."""
        return replace(self, native=copy(self.native))

    def __deepcopy__(self, memo: object) -> ClaimedLearner:
        return self.copy()

    __copy__ = copy


@lru_cache
def _feedback_names(update: Any) -> list[str]:
    return list(signature(update).parameters)[1:]


def learner(backend: Backend, name: str, args: tuple[object, ...], kwargs: dict[str, object]) -> ClaimedLearner:
    natives = {key: native(backend, arg, for_each_lane=key == "prior") for key, arg in kwargs.items()}
    recipe = name, [native(backend, arg) for arg in args], natives
    with _checking_parameters(name):
        return ClaimedLearner(backend, recipe, backend.learner(recipe))


def call(backend: Backend, name: str, psi: object, vectors: list[object], *others: object) -> Value:
    """A function of the reference, or a method of `psi`."""
    arrays = [_used(lift(backend, vector)) for vector in vectors]
    if any(array.ndim != 2 or len(array) != len(arrays[0]) for array in arrays):
        raise TypeError(f"{name} takes vectors of one length.")
    regularizer = native(backend, psi)
    backend.charge_call(name, regularizer, max(array.size for array in arrays))
    returned = backend.call(name, regularizer, arrays, [native(backend, other) for other in others])
    return Value(backend, backend.result(returned))


def native(backend: Backend, argument: Any, for_each_lane: bool = False) -> Any:
    """An argument as the reference takes it. All the lanes of a batch must share it, unless `for_each_lane`."""
    if isinstance(argument, Psi):
        return argument.native
    if isinstance(argument, Regularizer):
        return argument if backend.reference is f64 else accuracy.twin(argument)
    if isinstance(argument, ClaimedSet):
        return made(backend, argument.kind, **{name: end for name, end in vars(argument).items() if name != "kind"})
    if isinstance(argument, int) and not isinstance(argument, bool):
        return int(argument)
    if callable(argument):
        return lambda t: native(backend, argument(t))
    if not isinstance(argument, Value | float | Fraction | list | tuple) and not hasattr(argument, "dtype"):
        return argument
    value = lift(backend, argument)
    if value.ndim:
        return backend.argument(_used(value), for_each_lane)
    if not value.is_real:
        return int(value)
    if value.data.shape[-1] > 1:
        raise Unbatchable
    return _used(value).item()


def name_of(psi: object) -> str:
    """An identifier for a regularizer: its own name, or the words of its `repr`."""
    return getattr(psi, "name", None) or "_".join(re.findall(r"\w+", repr(psi), re.ASCII))


def _used(value: Value) -> Data:
    return value.backend.defined(value.reals)
