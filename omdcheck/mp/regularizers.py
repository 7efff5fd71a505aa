"""The regularizers, as ψ(x) = constant + Σ f(xᵢ). Each gives f, f′, f″ and the inverse of f′."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from omdcheck.inputs import arms_weighed, check_weights_fit, read_weights, refusal, unit
from omdcheck.mp.context import Number, Vector, current, exact, formula, require, vector
from omdcheck.mp.inverse import Function, Inverse


class Regularizer(ABC):
    """A separable, strictly convex ψ. The methods on single numbers are for one arm's part of it: see `_by_arm`."""

    __array_ufunc__ = None  # so that an array times a regularizer comes to `__rmul__`

    _arms: int | None = None
    """How many arms it has weights for, or None if it treats all arms alike."""
    _is_quadratic = False
    """Whether it is made of `Euclidean` alone. Then its gradient is linear, and x may be negative."""

    def __add__(self, other: Any) -> "Regularizer":
        other = getattr(other, "_mp", other)
        return Sum(self, other) if isinstance(other, Regularizer) else NotImplemented

    def __radd__(self, other: Any) -> "Regularizer":
        if isinstance(other, int) and other == 0:  # where Python's `sum` starts
            return self
        other = getattr(other, "_mp", other)
        return Sum(other, self) if isinstance(other, Regularizer) else NotImplemented

    def __mul__(self, weight: Any) -> "Regularizer":
        return Multiple(weight, self)

    __rmul__ = __mul__

    @formula
    def value(self, x: Any) -> Number:
        """ψ(x)."""
        x = self._point("x", x)
        arms = self._by_arm(len(x))
        constants = [self._constant()] if self._arms is None else [arm._constant() / len(x) for arm in arms]
        return current().add([*constants, *(arm._f(xi) for arm, xi in zip(arms, x))])

    @formula
    def grad(self, x: Any) -> Vector:
        """∇ψ(x)."""
        return [current().add(terms) for terms in self._gradient_terms(self._point("x", x))]

    @formula
    def hess_diag(self, x: Any) -> Vector:
        """The diagonal of ∇²ψ(x)."""
        x = self._point("x", x)
        return [arm._curvature(xi) for arm, xi in zip(self._by_arm(len(x)), x)]

    @formula
    def grad_inverse(self, theta: Any) -> Vector:
        """The x with ∇ψ(x) = θ. Where ∇ψ(0) = −∞, a coordinate of −∞ gives 0."""
        c = current()
        is_steep = self._by_arm(self._arms or 1)[0]._is_steep()
        theta = vector("theta", theta, may_be=-c.inf if is_steep else None)
        return [arm._from_gradient("theta", [t]) for arm, t in zip(self._by_arm(len(theta)), theta)]

    def _by_arm(self, d: int) -> list["Regularizer"]:
        """For each of d arms, a regularizer that treats every arm as this one treats that arm."""
        return [self] * d

    def _gradient_terms(self, x: Vector) -> list[Vector]:
        return [arm._slope_terms(xi) for arm, xi in zip(self._by_arm(len(x)), x)]

    def _slope_terms(self, x: Number) -> Vector:
        """The terms whose sum is f′(x). They may cancel, and the caller knows how many digits of the sum it needs."""
        return [self._slope(x)]

    def _point(self, name: str, x: Any, length: int | None = None) -> Vector:
        x = vector(name, x, length)
        if not self._is_quadratic:
            require(lambda xi: xi < 0, name, x, "be nonnegative")
        return x

    def _from_gradient(self, name: str, terms: Vector) -> Number:
        """The x whose f′ is the sum of `terms`."""
        c = current()
        theta = c.add(terms)
        if theta == -c.inf:
            return exact(0)
        require(self._is_no_gradient, name, [theta], "be a gradient of the regularizer, or there is no such point")
        x = self._inverter()(theta)
        if x > 0:
            # An error δ in θ is a relative error δ/(x f″(x)) in x.
            c.guarded(x * self._curvature(x), terms)
        return x

    def _is_steep(self) -> bool:
        return self._slope(exact(0)) == -current().inf

    def _is_no_gradient(self, theta: Number) -> bool:
        return False

    def _is_beyond_the_slopes(self, theta: Number) -> bool:
        return theta < self._slope(exact(0)) or theta >= self._slope(current().inf)

    def _constant(self) -> Number:
        return exact(0)

    @abstractmethod
    def _f(self, x: Number) -> Number: ...

    @abstractmethod
    def _slope(self, x: Number) -> Number: ...

    @abstractmethod
    def _curvature(self, x: Number) -> Number: ...

    @abstractmethod
    def _inverter(self) -> Function:
        """The inverse of f′, for many calls at one precision. Where it is solved for, each call helps the next."""


@dataclass(frozen=True)
class NegativeEntropy(Regularizer):
    """ψ(x) = Σ xᵢ ln xᵢ, with 0 ln 0 = 0."""

    def _f(self, x: Number) -> Number:
        return current().x_log_x(x)

    def _slope(self, x: Number) -> Number:
        c = current()
        return c.add([c.log(x), 1])

    def _curvature(self, x: Number) -> Number:
        return current().power(x, -1)

    def _inverter(self) -> Function:
        return lambda theta: current().exp(theta - 1)


_ENTROPY = NegativeEntropy()


@dataclass(frozen=True)
class Tsallis(Regularizer):
    """ψ(x) = (1 − Σ xᵢ^q)/(1 − q), for 0 < q ≤ 1. `Tsallis(1)` is the entropy."""

    q: Any

    def __post_init__(self) -> None:
        object.__setattr__(self, "q", unit("q", self.q, zero=False))

    def _q(self) -> Number:
        return exact(self.q)

    def _constant(self) -> Number:
        return super()._constant() if self.q == 1 else 1 / (1 - self._q())

    def _f(self, x: Number) -> Number:
        q = self._q()
        return _ENTROPY._f(x) if q == 1 else -current().power(x, q) / (1 - q)

    def _slope(self, x: Number) -> Number:
        q = self._q()
        return _ENTROPY._slope(x) if q == 1 else -q / (1 - q) * current().power(x, q - 1)

    def _curvature(self, x: Number) -> Number:
        q = self._q()
        return q * current().power(x, q - 2)

    def _inverter(self) -> Function:
        q = self._q()
        return _ENTROPY._inverter() if q == 1 else lambda theta: current().power(-(1 - q) / q * theta, 1 / (q - 1))

    def _is_no_gradient(self, theta: Number) -> bool:
        return self.q != 1 and theta >= 0


@dataclass(frozen=True)
class LogBarrier(Regularizer):
    """ψ(x) = −Σ ln xᵢ."""

    def _f(self, x: Number) -> Number:
        return -current().log(x)

    def _slope(self, x: Number) -> Number:
        return -current().power(x, -1)

    def _curvature(self, x: Number) -> Number:
        return current().power(x, -2)

    def _inverter(self) -> Function:
        return lambda theta: -1 / theta

    def _is_no_gradient(self, theta: Number) -> bool:
        return theta >= 0


@dataclass(frozen=True)
class Euclidean(Regularizer):
    """ψ(x) = ½ Σ xᵢ², for any real x."""

    _is_quadratic = True

    def _f(self, x: Number) -> Number:
        return x * x / 2

    def _slope(self, x: Number) -> Number:
        return x

    def _curvature(self, x: Number) -> Number:
        return exact(1)

    def _inverter(self) -> Function:
        return lambda theta: theta


@dataclass(frozen=True, repr=False)
class Custom(Regularizer):
    """A user's `Separable` on the numbers of the current context."""

    f: Callable[[Number], Number]
    slope: Callable[[Number], Number]
    curvature: Callable[[Number], Number]
    slope_inverse: Callable[[Number], Number] | None
    name: str = "Custom"

    def __repr__(self) -> str:
        return self.name

    def _f(self, x: Number) -> Number:
        return self.f(x)

    def _slope(self, x: Number) -> Number:
        return self.slope(x)

    def _curvature(self, x: Number) -> Number:
        return self.curvature(x)

    def _inverter(self) -> Function:
        return self.slope_inverse or Inverse(self.slope, self.curvature)

    def _is_no_gradient(self, theta: Number) -> bool:
        return self._is_beyond_the_slopes(theta)


@dataclass(frozen=True, repr=False)
class Multiple(Regularizer):
    """Σ wᵢ f(xᵢ), with one weight for all arms or a weight for each. A constant in ψ takes the mean weight."""

    weight: Any
    psi: Regularizer

    def __post_init__(self) -> None:
        object.__setattr__(self, "weight", read_weights(self.weight))
        count = len(self.weight) if isinstance(self.weight, tuple) else None
        object.__setattr__(self, "_arms", arms_weighed(count, self.psi._arms))
        object.__setattr__(self, "_is_quadratic", self.psi._is_quadratic)

    def __repr__(self) -> str:
        weight = list(self.weight) if isinstance(self.weight, tuple) else self.weight
        return f"{weight} * ({self.psi})" if isinstance(self.psi, Sum | Multiple) else f"{weight} * {self.psi}"

    def _by_arm(self, d: int) -> list[Regularizer]:
        if self._arms is None:
            return super()._by_arm(d)
        check_weights_fit(self._arms, d)
        weights = self.weight if isinstance(self.weight, tuple) else [self.weight] * d
        return [Multiple(weight, arm) for weight, arm in zip(weights, self.psi._by_arm(d))]

    def _times(self, value: Number) -> Number:
        return value if abs(value) == current().inf else exact(self.weight) * value

    def _over(self, value: Number) -> Number:
        return value / exact(self.weight)

    def _constant(self) -> Number:
        return self._times(self.psi._constant())

    def _f(self, x: Number) -> Number:
        return self._times(self.psi._f(x))

    def _slope(self, x: Number) -> Number:
        return self._times(self.psi._slope(x))

    def _slope_terms(self, x: Number) -> Vector:
        return [self._times(term) for term in self.psi._slope_terms(x)]

    def _curvature(self, x: Number) -> Number:
        return self._times(self.psi._curvature(x))

    def _inverter(self) -> Function:
        inverse = self.psi._inverter()
        return lambda theta: inverse(self._over(theta))

    def _is_no_gradient(self, theta: Number) -> bool:
        return self.psi._is_no_gradient(self._over(theta))


@dataclass(frozen=True, repr=False)
class Sum(Regularizer):
    """The sum of two regularizers. Its gradient has no inverse in closed form, so that is solved for."""

    left: Regularizer
    right: Regularizer

    def __post_init__(self) -> None:
        object.__setattr__(self, "_arms", arms_weighed(self.left._arms, self.right._arms))
        object.__setattr__(self, "_is_quadratic", self.left._is_quadratic and self.right._is_quadratic)

    def __repr__(self) -> str:
        return f"{self.left} + {self.right}"

    def _by_arm(self, d: int) -> list[Regularizer]:
        if self._arms is None:
            return super()._by_arm(d)
        return [Sum(left, right) for left, right in zip(self.left._by_arm(d), self.right._by_arm(d))]

    def _constant(self) -> Number:
        return self.left._constant() + self.right._constant()

    def _f(self, x: Number) -> Number:
        return current().add([self.left._f(x), self.right._f(x)])

    def _slope(self, x: Number) -> Number:
        return self.left._slope(x) + self.right._slope(x)

    def _slope_terms(self, x: Number) -> Vector:
        return self.left._slope_terms(x) + self.right._slope_terms(x)

    def _curvature(self, x: Number) -> Number:
        return self.left._curvature(x) + self.right._curvature(x)

    def _inverter(self) -> Function:
        if self._is_quadratic:
            return lambda theta: theta / self._curvature(theta)
        return Inverse(self._slope, self._curvature)

    def _is_no_gradient(self, theta: Number) -> bool:
        return not self._is_quadratic and self._is_beyond_the_slopes(theta)


def regularizer(psi: Any) -> Regularizer:
    """The high-precision form of the argument `psi`."""
    psi = getattr(psi, "_mp", psi)
    if not isinstance(psi, Regularizer):
        raise refusal("psi", psi, "be a regularizer of omdcheck.mp, such as mp.NegativeEntropy(), or a Separable")
    return psi
