"""What a claim is made of: one function, written for one case, and a domain for each of its arguments."""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from omdcheck.inputs import DomainError
from omdcheck.language import python, recompiling
from omdcheck.language.arithmetic import Arithmetic
from omdcheck.language.backend import Backend, TooLarge
from omdcheck.language.domain import Domain, Range, Reals, Sizes
from omdcheck.language.statement import Statement, by_label
from omdcheck.language.timing import time_limit
from omdcheck.language.value import Value, pair
from omdcheck.loading import UsageError, portable

Inputs = dict[str, Any]
"""The values of one case, or of a batch, by argument."""

DEFAULT_RANGES: dict[str, Range] = {"d": (2, None), "T": (1, None), "n": (2, 6)}
LARGEST = {"d": 10_000, "T": 1_000, "n": 1_000}
"""The limit of each size. In ball arithmetic, one case of such a size takes seconds."""


@dataclass(frozen=True, eq=False, repr=False)
class Definition:
    id: str
    function: Callable[..., Any]
    domains: dict[str, Domain]

    @property
    def statement(self) -> str:
        return inspect.getdoc(self.function) or f"The claim {self.id}."

    @property
    def has_source(self) -> bool:
        """Whether Python has kept the text of the function, without which its own arithmetic is not exact."""
        return recompiling.hooked(self.function.__code__, python.HOOKS) is not None

    @property
    def place(self) -> str:
        return f"{portable(self.function.__code__.co_filename)}, line {self.function.__code__.co_firstlineno}"

    def range(self, axis: str) -> Range | None:
        """The values of a size that every argument allows, or None if no argument has that axis."""
        if not any(axis in domain.axes for domain in self.domains.values()):
            return None
        stated = [size for domain in self.domains.values() if (size := getattr(domain, axis))] or [DEFAULT_RANGES[axis]]
        return max(low for low, _ in stated), min((high for _, high in stated if high), default=None)

    def numbers(self, sizes: Sizes) -> int:
        """How many numbers the largest argument has."""
        return max((math.prod(sizes[axis] for axis in domain.axes) for domain in self.domains.values()), default=1)

    def sizes(self, case: Inputs) -> Sizes:
        sizes = {}
        for name, domain in self.domains.items():
            value = case[name]
            for axis in domain.axes:
                sizes[axis] = len(value)
                value = value[0] if len(value) else []
        return sizes

    def is_well_formed(self, case: Inputs) -> bool:
        """Whether there is a value for each argument, and its numbers are finite and of matching shapes."""
        try:
            sizes, batch = self.sizes(case), self.as_batch(case)
        except (KeyError, TypeError, ValueError, OverflowError):
            return False
        return case.keys() == self.domains.keys() and all(
            np.isfinite(batch[name]).all() and batch[name].shape[:-1] == tuple(map(sizes.get, domain.axes))
            for name, domain in self.domains.items()
            if isinstance(domain, Reals)
        )

    def contains(self, case: Inputs) -> bool:
        """Whether a well-formed case lies in the domains."""
        sizes = self.sizes(case)
        for axis, size in sizes.items():
            low, high = self.range(axis) or (0, 0)
            if size < low or (high is not None and size > high):
                return False
        with suppress(TypeError, ValueError, OverflowError):
            return all(domain.contains(case[name], sizes) for name, domain in self.domains.items())
        return False

    def as_batch(self, case: Inputs) -> Inputs:
        return {
            name: np.array(case[name], dtype=float)[..., None] if isinstance(domain, Reals) else case[name]
            for name, domain in self.domains.items()
        }

    def arguments(self, m: Arithmetic, batch: Inputs) -> dict[str, Any]:
        """New ones for each run, so that a claim which changes its arguments leaves the batch as it was."""
        return {name: domain.lift(m, batch[name]) for name, domain in self.domains.items()}

    def statements(self, m: Any, arguments: dict[str, Any]) -> dict[str, Statement]:
        """Call the function, in any arithmetic, and give what it states by label."""
        parts = by_label(self.function(m, **arguments))
        for part in parts.values():
            if not isinstance(part, Statement):
                is_boolean = isinstance(part, bool | np.bool_) or (isinstance(part, Value) and part.is_boolean)
                returned = "a bare boolean" if is_boolean else type(part).__name__
                raise UsageError(
                    f"{self.place}: the claim {self.id} returns {returned}. "
                    "Return leq(lhs, rhs) or eq(lhs, rhs), or a list of them, so that both sides can be measured."
                )
        for label in parts.keys() & m.statements_of_runs.keys():
            raise UsageError(f"{self.place}: a run of {self.id} has the label {label!r} too. Choose another.")
        return parts | m.statements_of_runs

    def run(self, backend: Backend, batch: Inputs) -> dict[str, Statement]:
        """Its statements by label, with both sides as arrays whose last axis runs over the lanes."""
        m = Arithmetic(backend)
        reading = python.ValueReading(backend)
        try:
            with np.errstate(all="ignore"), reading.of(self.function), time_limit(backend.most_seconds):
                parts = self.statements(m, self.arguments(m, batch))
                statements = {label: _with_arrays(backend, part) for label, part in parts.items()}
        except ZeroDivisionError:  # of Python's own numbers, such as an integer argument
            raise DomainError("it divides by zero") from None
        except MemoryError:
            raise TooLarge("It makes an array that does not fit in memory.") from None
        stated = {label: statement for label, statement in statements.items() if statement.lhs.size}
        if not stated:
            raise DomainError("it states nothing")
        return stated


def _with_arrays(backend: Backend, part: Statement) -> Statement:
    lhs, rhs = np.broadcast_arrays(*(backend.defined(side.reals) for side in pair(backend, part.lhs, part.rhs)))
    return replace(part, lhs=lhs, rhs=rhs)
