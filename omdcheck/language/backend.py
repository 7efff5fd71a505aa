"""The numbers behind a claim: what `floats.py` and `precise.py` each supply.

Every method takes and returns arrays whose last axis runs over the lanes of a batch. Where that axis has length 1,
all lanes share the value.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from types import ModuleType
from typing import Any

from numpy.typing import NDArray

from omdcheck import accuracy
from omdcheck.language import timing
from omdcheck.language.paths import Path

Data = NDArray[Any]
Recipe = tuple[str, list[Any], dict[str, Any]]
"""The name of a learner of the reference, and the arguments that make it."""

SOLVER_CALLS = {"project": 6, "omd_step": 6}
"""How many ordinary calls of the reference one of these costs, since it iterates."""


@dataclass(frozen=True)
class Price:
    """What an operation costs, in rough microseconds. Searches budget by these, so that load changes no verdict."""

    fixed: float
    per_number: float

    def of(self, numbers: int) -> float:
        return self.fixed + self.per_number * numbers


class TooCostly(BaseException):
    """A run has passed its `Backend.most_cost`."""


class TooLarge(TooCostly):
    """A run would make an array of over `Backend.most_numbers` numbers."""


class Backend(ABC):
    """The numbers of one run of a claim, with what the run has cost and met so far."""

    reference: ModuleType
    operation_price: Price
    call_price: Price
    most_numbers: int
    """In one array, over all its lanes. An array at this limit takes a few hundred megabytes."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or Path()
        self.doubt = Fraction(0)
        """The relative error that a rounded float is given. With none, it stands for the simplest number near it."""
        self.rounds_fractions = False
        """Whether Python's own numbers are rounded as Python rounds them, for a comparison with plain NumPy."""
        self.rounded_floats: set[float] = set()
        """Those that the run has used."""
        self.cost = 0.0
        self.has_ended = False
        self.most_cost = math.inf
        self.most_seconds = timing.MOST_SECONDS
        self.is_in_formula = False
        """Whether it runs the formula of a regularizer. There x/0 is ±∞, where in a claim it is outside the domain."""
        self.keeps_sides = False
        """Whether a comparison is left undecided until it is needed, as the conditions that a run keeps are."""
        self.assumes_equations = False
        """Whether a precondition `lhs == rhs` is taken as met, by a search that solves it."""
        self.equations: list[tuple[Data, Data]] = []
        """Both sides of each such precondition."""

    def charge(self, cost: float) -> None:
        self.cost += cost
        if self.cost > self.most_cost:
            raise TooCostly

    def make_room(self, numbers: int) -> None:
        """Call this before making an array that may be far larger than its operands."""
        if numbers > self.most_numbers:
            raise TooLarge(f"It makes an array of {numbers:,} numbers, and the limit is {self.most_numbers:,}.")

    def charge_call(self, name: str, psi: object, numbers: int) -> None:
        self.charge(SOLVER_CALLS.get(name, 1) * accuracy.relative_cost(name, psi) * self.call_price.of(numbers))

    def charge_update(self, learner: Any, numbers: int) -> None:
        """The entropy's step has a closed form, and every other needs a solver."""
        is_entropy = isinstance(learner.psi, self.reference.NegativeEntropy)
        self.charge_call("mirror_step" if is_entropy else "omd_step", learner.psi, numbers)

    def result(self, data: Data, is_constant: bool = False) -> Data:
        """Each result of an operation passes through here."""
        price = self.operation_price
        self.charge(price.fixed + price.per_number * data.size)
        return data

    def defined(self, data: Data) -> Data:
        """The data, which must have a value now that it is used."""
        return data

    @abstractmethod
    def fraction(self, value: Fraction) -> Data: ...

    @abstractmethod
    def exact(self, numbers: Data) -> Data:
        """Floats, integers or booleans, each as its exact value."""

    @abstractmethod
    def rounded(self, floats: Data, scale: float = 0) -> Data:
        """Floats that Python has rounded. Their doubt is relative to their size, or to `scale` if that is larger."""

    @abstractmethod
    def nearest_floats(self, data: Data) -> Data: ...

    multiply: Callable[[Data, Data], Data]
    """With 0 · ∞ = 0, which is how 0 ln 0 is meant."""
    divide: Callable[[Data, Data], Data]
    power: Callable[[Data, Data], Data]
    minimum: Callable[[Data, Data], Data]
    maximum: Callable[[Data, Data], Data]
    floor: Callable[[Data], Data]

    @abstractmethod
    def elementary(self, name: str, data: Data) -> Data:
        """The function of one number that NumPy or `math` knows by this name."""

    @abstractmethod
    def at_least(self, a: Data, b: Data) -> Data: ...

    @abstractmethod
    def sort(self, data: Data) -> Data:
        """Along axis 0, as the next two."""

    @abstractmethod
    def argsort(self, data: Data) -> Data: ...

    @abstractmethod
    def argmin(self, data: Data) -> Data: ...

    @abstractmethod
    def solve(self, matrix: Data, columns: Data) -> Data:
        """A singular matrix is outside the domain."""

    @abstractmethod
    def determinant(self, matrix: Data) -> Data: ...

    @abstractmethod
    def eigenvalues(self, symmetric: Data) -> Data:
        """In rising order."""

    @abstractmethod
    def root(self, f: Callable[[Data], Data], points: list[Data]) -> Data:
        """A root of f between the first two neighbouring points at which its sign differs."""

    @abstractmethod
    def call(self, name: str, psi: object, vectors: list[Data], others: list[Any]) -> Data:
        """A function of the reference, or a method of `psi`."""

    @abstractmethod
    def argument(self, vector: Data, for_each_lane: bool) -> Any:
        """A vector as the reference's constructors take it."""

    @abstractmethod
    def learner(self, recipe: Recipe) -> Any: ...

    @abstractmethod
    def point(self, learner: Any) -> Data: ...

    @abstractmethod
    def update(self, recipe: Recipe, learner: Any, feedback: Mapping[str, Data]) -> None:
        """Call the learner's `update` with these keywords."""
