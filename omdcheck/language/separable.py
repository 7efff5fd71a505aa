"""A regularizer of the user's own, and its sums and multiples."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from omdcheck.f64 import regularizers as in_f64
from omdcheck.inputs import read_weights
from omdcheck.language.formulas import Formula, on_array, on_number
from omdcheck.language.reference import Psi
from omdcheck.language.value import Value
from omdcheck.mp import regularizers as in_mp


class OwnRegularizer(ABC):
    """A regularizer that serves both references. Added to one of `f64` or `mp`, it gives one of that reference."""

    __array_ufunc__ = None  # so that an array times a regularizer comes to `__rmul__`

    name: str

    @property
    @abstractmethod
    def _f64(self) -> in_f64.Regularizer: ...

    @property
    @abstractmethod
    def _mp(self) -> in_mp.Regularizer: ...

    def __add__(self, other: Any) -> "Combination":
        if not isinstance(other, OwnRegularizer):
            return NotImplemented  # a reference's regularizer, or a claim's, makes the sum itself
        return Combination(f"{self.name}_plus_{other.name}", operator.add, self, other)

    def __radd__(self, other: Any) -> "OwnRegularizer":
        return self if isinstance(other, int) and other == 0 else NotImplemented  # where Python's `sum` starts

    def __mul__(self, weight: Any) -> "Combination | Psi":
        if isinstance(weight, Value):  # an argument of a claim
            return Psi(weight.backend, self, self.name) * weight
        return Combination(f"weighted_{self.name}", operator.mul, self, read_weights(weight))

    __rmul__ = __mul__


@dataclass(frozen=True)
class Separable(OwnRegularizer):
    """ψ(x) = Σ f(xᵢ) for x ≥ 0, from a strictly convex f and its two derivatives.

    Each is a function of an arithmetic and one number, written as in a claim. Without `grad_inverse`, the inverse of
    the gradient is solved for. The result can be given as `psi` to any function or learner of `f64`, `mp` or `m`, and
    to `domains.regularizer`. It can be added to other regularizers, and multiplied by weights.
    """

    name: str
    value: Formula
    grad: Formula
    hess_diag: Formula
    grad_inverse: Formula | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.isidentifier()):
            raise ValueError(f"A regularizer's name goes into ids, so it must be an identifier, not {self.name!r}.")

    @property
    def _f64(self) -> in_f64.Custom:
        value, grad, hess_diag, grad_inverse = self._formulas(on_array)
        return in_f64.Custom(value, grad, hess_diag, grad_inverse, source=self)

    @property
    def _mp(self) -> in_mp.Custom:
        value, grad, hess_diag, grad_inverse = self._formulas(on_number)
        return in_mp.Custom(value, grad, hess_diag, grad_inverse, name=self.name)

    def _formulas(self, adapt: Callable[[Formula, Any], Any]) -> list[Any]:
        formulas = self.value, self.grad, self.hess_diag, self.grad_inverse
        return [None if formula is None else partial(adapt, formula) for formula in formulas]


@dataclass(frozen=True)
class Combination(OwnRegularizer):
    """`psi + operand` or `psi * operand`, which each reference works out when it is given one."""

    name: str
    operation: Callable[[Any, Any], Any]
    psi: OwnRegularizer
    operand: Any

    def __post_init__(self) -> None:
        self._mp  # noqa: B018 - this refuses weights of different lengths

    @property
    def _f64(self) -> in_f64.Regularizer:
        return self.operation(self.psi._f64, self.operand)

    @property
    def _mp(self) -> in_mp.Regularizer:
        return self.operation(self.psi._mp, self.operand)


# Learners that the first release pickled hold their formulas under these names.
_on_array, _on_number = on_array, on_number
