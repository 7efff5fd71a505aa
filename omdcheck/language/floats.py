"""Claims in float64: on a batch of cases for the search, or on one case with each call compared with `mp`."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import numpy as np

from omdcheck import accuracy, f64
from omdcheck.inputs import DomainError
from omdcheck.language.backend import Backend, Data, Price, Recipe
from omdcheck.language.paths import PartlyOutside, Path, Unbatchable

JITTER = 2.0**-47
"""32 ulps: more than an operation's rounding, so that what it moves is a safe measure of what rounding moved."""
JITTER_PRICE = Price(4, 0.006)
MATH_PRICE = Price(20, 0.3)
"""Of a function that only `math` has, and which is therefore called on each number."""
BISECTIONS = 16
"""Of a root's bracket. A last secant step squares its width, to about 1e-10, which is ample for ranking cases."""
FULL_BISECTIONS = 2100
"""These take any bracket down to two neighbouring floats. A regularizer's formula needs every digit."""


class Floats(Backend):
    """A batch of cases. With `jitter`, every result is shaken, to show how much of a slack is rounding."""

    reference = f64
    operation_price = Price(4, 0.002)
    call_price = Price(80, 0.04)
    most_numbers = 30_000_000

    def __init__(self, path: Path | None = None, jitter: np.random.Generator | None = None) -> None:
        super().__init__(path)
        self._jitter = jitter

    def result(self, data: Data, is_constant: bool = False) -> Data:
        # A constant may count rounds or index an array, and so must stay as it is.
        if self._jitter is not None and not is_constant and data.dtype.kind == "f":
            self.cost += JITTER_PRICE.of(data.size)
            data = data * self._jitter.uniform(1 - JITTER, 1 + JITTER, data.shape)
        return super().result(data)

    def fraction(self, value: Fraction) -> Data:
        return np.array([nearest_float(value)])

    def exact(self, numbers: Data) -> Data:
        return np.asarray(numbers, float)

    def rounded(self, floats: Data, scale: float = 0) -> Data:
        return self.exact(floats)

    def nearest_floats(self, data: Data) -> Data:
        return data

    power = np.power
    minimum = np.minimum
    maximum = np.maximum
    floor = np.floor

    def multiply(self, a: Data, b: Data) -> Data:
        product = a * b
        lost = np.isnan(product)
        return np.where(lost & ~np.isnan(a) & ~np.isnan(b), 0, product) if np.count_nonzero(lost) else product

    def divide(self, a: Data, b: Data) -> Data:
        # A zero may be no more than rounding, so the case is not known to be outside the domain. It just has no rank.
        return a / b if self.is_in_formula or np.count_nonzero(b) == b.size else a / np.where(b == 0, np.nan, b)

    def elementary(self, name: str, data: Data) -> Data:
        if hasattr(np, name):
            return getattr(np, name)(data)
        self.charge(MATH_PRICE.of(data.size))
        return np.vectorize(_from_math, otypes=[float], excluded={0})(name, data)

    def at_least(self, a: Data, b: Data) -> Data:
        return a >= b

    def sort(self, data: Data) -> Data:
        return np.sort(data, 0)

    def argsort(self, data: Data) -> Data:
        return np.argsort(data, 0, kind="stable")

    def argmin(self, data: Data) -> Data:
        return data.argmin(0)

    def solve(self, matrix: Data, columns: Data) -> Data:
        is_regular = abs(self.determinant(matrix)) > 0
        matrix = np.where(is_regular, matrix, np.eye(len(matrix))[..., None])
        solution = np.linalg.solve(np.moveaxis(matrix, -1, 0), np.moveaxis(columns, -1, 0))
        return np.where(is_regular, np.moveaxis(solution, 0, -1), np.nan)

    def determinant(self, matrix: Data) -> Data:
        return np.linalg.det(np.moveaxis(matrix, -1, 0))

    def eigenvalues(self, symmetric: Data) -> Data:
        is_finite = np.isfinite(symmetric).all((0, 1))
        found = np.linalg.eigvalsh(np.moveaxis(np.where(is_finite, symmetric, 0), -1, 0))
        return np.where(is_finite, found.T, np.nan)

    def root(self, f: Callable[[Data], Data], points: list[Data]) -> Data:
        values = [f(point) for point in points]
        low = high = points[0]
        f_low = f_high = values[0]
        for i in reversed(range(len(points) - 1)):
            changes_sign = np.sign(values[i]) != np.sign(values[i + 1])
            low = np.where(changes_sign, points[i], low)
            high = np.where(changes_sign, points[i + 1], high)
            f_low = np.where(changes_sign, values[i], f_low)
            f_high = np.where(changes_sign, values[i + 1], f_high)
        for _ in range(FULL_BISECTIONS if self.is_in_formula else BISECTIONS):
            middle = (low + high) / 2
            if self.is_in_formula and not ((middle != low) & (middle != high) & np.isfinite(middle)).any():
                break
            value = f(middle)
            is_low = np.sign(value) == np.sign(f_low)
            low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
            f_low, f_high = np.where(is_low, value, f_low), np.where(is_low, f_high, value)
        share = np.nan_to_num(f_low / (f_low - f_high), nan=0.5, posinf=0.5, neginf=0.5)
        root = low + (high - low) * share
        has_no_root = (np.sign(f_low) == np.sign(f_high)) & (f_low != 0)
        return np.where(has_no_root, np.nan, root) if self.is_in_formula else root

    def call(self, name: str, psi: object, vectors: list[Data], others: list[Any]) -> Data:
        with self._refusing_by_lane():
            return accuracy.function(f64, name)(psi, *vectors, *others, axis=0)

    def argument(self, vector: Data, for_each_lane: bool) -> Any:
        if vector.shape[-1] == 1:
            return vector[:, 0].copy()
        if not for_each_lane:
            raise Unbatchable
        return vector.T.copy()

    def learner(self, recipe: Recipe) -> Any:
        name, args, kwargs = recipe
        with self._refusing_by_lane():
            return getattr(f64, name)(*args, **kwargs, replicas=self.path.width)

    def point(self, learner: Any) -> Data:
        return learner.point().T

    def update(self, recipe: Recipe, learner: Any, feedback: Mapping[str, Data]) -> None:
        self.charge_update(learner, learner.d * self.path.width)
        for data in feedback.values():
            self.path.require(np.isfinite(data), "a loss is not finite")
        try:
            with self._refusing_by_lane():
                learner.update(**self._by_replica(learner, feedback))
        except PartlyOutside as refusal:
            # A refused update changes nothing, so the other lanes can go on without running the earlier rounds again.
            self.path.require(refusal.inside, "the learner refuses its feedback")
            with self._refusing_by_lane():
                learner.update(**self._by_replica(learner, feedback))

    def _by_replica(self, learner: Any, feedback: Mapping[str, Data]) -> dict[str, Data]:
        """The feedback for each lane. A lane that the run has left behind gets some that no learner refuses."""
        width = self.path.width
        arrays = {name: data if data.shape[-1] == width else data.repeat(width, -1) for name, data in feedback.items()}
        if len(self.path.following) < width:
            is_followed = np.zeros(width, bool)
            is_followed[self.path.following] = True
            harmless = {"arm": learner.point().argmax(1), "probability": 1}
            arrays = {name: np.where(is_followed, data, harmless.get(name, 0)) for name, data in arrays.items()}
        return {name: data.T for name, data in arrays.items()}

    @contextmanager
    def _refusing_by_lane(self) -> Iterator[None]:
        """Let the cases that the reference refuses leave the batch, and the others go on."""
        try:
            yield
        except DomainError as error:
            refused = error._refused
            if np.ndim(refused) and refused.shape[-1] == self.path.width:
                inside = ~refused.reshape(-1, self.path.width).any(0)
                if inside.any():
                    raise PartlyOutside(inside) from None
            raise


class CheckedFloats(Floats):
    """One case, in which each call of `f64` must agree with `mp` on the same floats. Raises `accuracy.Mismatch`."""

    call_price = Price(300, 50)
    _is_comparing = True

    def root(self, f: Callable[[Data], Data], points: list[Data]) -> Data:
        f(points[0])
        self._is_comparing = False  # The solver repeats those calls many times over.
        try:
            return super().root(f, points)
        finally:
            self._is_comparing = True

    def call(self, name: str, psi: object, vectors: list[Data], others: list[Any]) -> Data:
        if not self._is_comparing:
            return super().call(name, psi, vectors, others)
        return np.asarray(accuracy.checked_call(name, psi, *[vector[:, 0] for vector in vectors], *others))[..., None]

    def learner(self, recipe: Recipe) -> Any:
        name, args, kwargs = recipe
        return getattr(f64, name)(*args, **kwargs)

    def point(self, learner: Any) -> Data:
        return learner.point()[:, None]

    def update(self, recipe: Recipe, learner: Any, feedback: Mapping[str, Data]) -> None:
        self.charge_update(learner, learner.d)
        values: dict[str, Any] = {name: data[..., 0][()] for name, data in feedback.items()}
        required = [values.pop(name) for name in ("arm", "loss", "losses") if name in values]
        accuracy.checked_update(recipe, learner, *required, **values)


def _from_math(name: str, x: float) -> float:
    try:
        return getattr(math, name)(x)
    except (OverflowError, ValueError):  # The case gets no rank, and is left to the balls.
        return math.nan


def nearest_float(value: Fraction) -> float:
    try:
        return float(value)
    except OverflowError:
        return np.inf if value > 0 else -np.inf
