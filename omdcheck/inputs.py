"""All that the two references share: the errors, and the checks of arguments, those of the feasible sets among them.

A check refuses a value only when it is certainly wrong, so the same checks serve floats, mpmath numbers and balls.
"""

import math
import operator
import reprlib
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

SMALLEST_PROBABILITY = 1e-100
"""An arm less likely than this was not drawn. Its importance weight would start a tower of exponentials."""
PRIOR_ERROR = 2.0**-21
"""How far a prior's sum or norm may be off: four ulps of float32, so one normalised in single precision is taken."""
EXPLORATION_ERROR = 2.0**-50
"""How far under γ/d a prior may be, relatively. γ, the quotient and the prior are each rounded: 0.11 < 0.55/5."""

COULD_BE_DRAWN = f"have a probability of at least {SMALLEST_PROBABILITY} to have been drawn"
PROBABILITY_OF_A_DRAW = f"lie in (0, 1], and be at least {SMALLEST_PROBABILITY} for the arm to have been drawn"
NO_LEAST_POINT = "be finite, or the regularizer has no least point on the box. Give a bound, or a prior"
PRIOR_IN_BOX = "lie between the ends of the box, and where the regularizer is defined"
NO_STEP_IN_BOX = "keep ∇ψ(x) − ηg a gradient of the regularizer, or the step leaves an unbounded box at infinity"


class DomainError(ValueError):
    """An argument is outside its domain. The message names the argument, its value and the rule."""

    _refused: Any = None  # from a batched call: which elements broke the rule


class Float64RangeError(DomainError):
    """The call has an answer, but float64 cannot hold it or a step on the way to it."""


class ConvergenceError(ArithmeticError):
    """A solver did not reach its accuracy. No result is returned."""


def refusal(name: str, value: object, rule: str, kind: type[DomainError] = DomainError) -> DomainError:
    """The error for `name = value`, which must follow `rule`."""
    if getattr(value, "ndim", None) == 0:
        value = value.item()  # type: ignore[attr-defined]
    shown = reprlib.repr(value) if isinstance(value, str | list | tuple) else str(value)
    return kind(f"{name} = {shown if len(shown) <= 60 else shown[:40] + '…' + shown[-15:]}, but it must {rule}")


def check_unmasked(name: str, value: object) -> None:
    """Converting one of NumPy's masked arrays would read the values under its mask."""
    module = sys.modules.get("numpy.ma")  # NumPy loads it on first use
    if isinstance(value, getattr(module, "MaskedArray", ())):
        raise DomainError(f"{name} is a masked array, but it must be a plain one. Fill in the masked values first")


def exact_fraction(number: Any) -> Fraction:
    """A fraction of Python's integers. `Fraction` alone would keep NumPy's, whose arithmetic wraps around."""
    fraction = Fraction(number)
    return Fraction(int(fraction.numerator), int(fraction.denominator))


def real(name: str, value: Any) -> Any:
    """A finite real number, unrounded. A decimal string or an mpmath number becomes a fraction."""
    if type(value) is float and math.isfinite(value):
        return value
    check_unmasked(name, value)
    try:
        number = value.item() if getattr(value, "ndim", None) == 0 else value
        if isinstance(number, str | Decimal | Fraction):
            number = exact_fraction(number)
        if getattr(number, "ndim", 0) or number != number or number >= math.inf or number <= -math.inf:
            raise ValueError
        if hasattr(number, "man_exp") and hasattr(number, "context"):  # mpmath's: pickling one would round it
            sign, mantissa, exponent, _ = number._mpf_
            number = (-1) ** sign * int(mantissa) * Fraction(2) ** exponent
    except (TypeError, ValueError, ArithmeticError):
        raise refusal(name, value, "be a finite real number") from None
    return number


def positive(name: str, value: Any) -> Any:
    number = real(name, value)
    if number <= 0:
        raise refusal(name, value, "be positive")
    return number


def nonnegative(name: str, value: Any) -> Any:
    number = real(name, value)
    if number < 0:
        raise refusal(name, value, "be nonnegative")
    return number


def unit(name: str, value: Any, *, zero: bool = True) -> Any:
    """A number in [0, 1], or in (0, 1] without `zero`."""
    number = real(name, value)
    if number > 1 or (number < 0 if zero else number <= 0):
        raise refusal(name, value, f"lie in {'[' if zero else '('}0, 1]")
    return number


def integer(name: str, value: Any, low: int = 1, high: float = math.inf) -> int:
    """A whole number from `low` to `high`."""
    rule = f"be an integer from {low} to {high}" if high < math.inf else f"be an integer of at least {low}"
    check_unmasked(name, value)
    try:
        number = operator.index(value)
    except TypeError:
        raise refusal(name, value, rule) from None
    if isinstance(value, bool) or not low <= number <= high:
        raise refusal(name, value, rule)
    return number


def read_weights(weight: Any, read: Callable[[str, Any], Any] = positive) -> Any:
    """The factor of a regularizer: one positive number, or a tuple with one for each arm."""
    return _one_or_each("weight", weight, read)


def _one_or_each(name: str, value: Any, read: Callable[[str, Any], Any]) -> Any:
    check_unmasked(name, value)
    if not (isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1):
        return read(name, value)
    if not len(value):
        raise refusal(name, [], "have at least one coordinate")
    return tuple(read(name, each) for each in value)


def arms_weighed(first: int | None, second: int | None) -> int | None:
    """How many arms a regularizer has weights for, given the same of its two parts. None stands for any number."""
    if first and second:
        check_weights_fit(first, second)
    return first or second


def check_weights_fit(weights: int | None, d: int) -> None:
    if weights not in (None, d):
        raise DomainError(f"weight has length {weights}, but it must have length {d}, one for each arm")


def estimator_name(name: str, value: str) -> str:
    if value not in ("iw", "rv"):
        raise refusal(name, value, "be 'iw' or 'rv'")
    return value


def function_of_the_round(name: str, value: Any) -> Any:
    if not callable(value):
        raise refusal(name, value, "be a function from the round t = 1, 2, … to its rate")
    return value


def scheduled_rate(schedule: Any, t: int) -> Any:
    eta = schedule(t)
    return eta if type(eta) is float and 0 < eta < math.inf else positive(f"schedule({t})", eta)


@dataclass(frozen=True)
class FeasibleSet:
    """The arguments of a feasible set. Each reference has a subclass of the same name, which holds the mathematics."""

    def _check(self, psi: Any, d: int) -> None:
        """Refuse a regularizer or a number of coordinates that does not go with this set."""


def own_set(onto: Any, base: Any) -> Any:
    """The set `onto`, which may be of either reference, as a subclass of one reference's `base`."""
    if base in type(onto).__mro__:
        return onto
    for twin in base.__subclasses__():
        if isinstance(onto, twin.__bases__[0]):
            return twin(*(getattr(onto, field.name) for field in fields(twin)))
    raise refusal("onto", onto, "be a Simplex, a Box or a Ball")


def checked_set(onto: Any, base: Any, psi: Any, d: int) -> Any:
    """The same, once it is known to take this regularizer in d dimensions."""
    onto = own_set(onto, base)
    check_weights_fit(psi._arms, d)
    onto._check(psi, d)
    return onto


@dataclass(frozen=True)
class Simplex(FeasibleSet):
    """{x : Σ xᵢ = 1, floor ≤ xᵢ ≤ cap}."""

    floor: Any = 0
    cap: Any = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "floor", unit("floor", self.floor))
        object.__setattr__(self, "cap", unit("cap", self.cap, zero=False))
        if float(self.floor) > float(self.cap):
            raise refusal("floor", self.floor, f"not exceed cap = {self.cap}, or the feasible set is empty")

    def _check(self, psi: Any, d: int) -> None:
        """The float nearest to 1/d stands for 1/d as a floor or a cap."""
        if float(self.floor) > 1 / d:
            raise refusal("floor", self.floor, f"be at most 1/d = 1/{d}, or the feasible set is empty")
        if float(self.cap) < 1 / d:
            raise refusal("cap", self.cap, f"be at least 1/d = 1/{d}, or the feasible set is empty")


def check_simplex(onto: FeasibleSet, reason: str) -> None:
    if not isinstance(onto, Simplex):
        raise refusal("onto", onto, f"be a Simplex: {reason}")


@dataclass(frozen=True)
class Box(FeasibleSet):
    """{x : lowᵢ ≤ xᵢ ≤ highᵢ}. Each end is a number, or one for each coordinate, and may be infinite."""

    low: Any = -math.inf
    high: Any = math.inf

    def __post_init__(self) -> None:
        object.__setattr__(self, "low", _one_or_each("low", self.low, _end))
        object.__setattr__(self, "high", _one_or_each("high", self.high, _end))
        d = max(len(end) if isinstance(end, tuple) else 1 for end in (self.low, self.high))
        self._check_lengths(d)
        for low, high in self._sides(d):
            if _exceeds(low, high) or low == math.inf or high == -math.inf:
                raise refusal("low", low, f"leave a number between it and high = {high}, or the feasible set is empty")

    def _sides(self, d: int) -> list[tuple[Any, Any]]:
        """The two ends of each coordinate."""
        lows, highs = (end if isinstance(end, tuple) else (end,) * d for end in (self.low, self.high))
        return list(zip(lows, highs))

    def _check_lengths(self, d: int) -> None:
        for name, end in ("low", self.low), ("high", self.high):
            if isinstance(end, tuple) and len(end) != d:
                raise DomainError(f"{name} has length {len(end)}, but it must have length {d}, one for each coordinate")

    @cached_property
    def _negative_high(self) -> Any:
        return next((high for high in (self.high if isinstance(self.high, tuple) else [self.high]) if high < 0), None)

    def _check(self, psi: Any, d: int) -> None:
        self._check_lengths(d)
        if not psi._is_quadratic and self._negative_high is not None:
            raise refusal("high", self._negative_high, f"be nonnegative, as {psi} is defined for x ≥ 0")


def check_bounded_box(onto: FeasibleSet, d: int) -> None:
    if not isinstance(onto, Box) or any(low == -math.inf or high == math.inf for low, high in onto._sides(d)):
        raise refusal("onto", onto, "be a Box with finite ends")


def _end(name: str, value: Any) -> Any:
    is_infinite = not getattr(value, "ndim", 0) and (value == math.inf or value == -math.inf)
    return float(value) if is_infinite else real(name, value)


def _exceeds(a: Any, b: Any) -> bool:
    """Certainly. A ball cannot be compared with a fraction, so those two are compared as floats."""
    try:
        return a > b
    except TypeError:
        return float(a) > float(b)


@dataclass(frozen=True)
class Ball(FeasibleSet):
    """{x : ‖x‖ ≤ radius}, in the norm 1 or 2."""

    radius: Any = 1
    norm: int = 2

    def __post_init__(self) -> None:
        object.__setattr__(self, "radius", positive("radius", self.radius))
        if isinstance(self.norm, bool) or getattr(self.norm, "ndim", 0) > 0 or self.norm not in (1, 2):
            raise refusal("norm", self.norm, "be 1 or 2")
        object.__setattr__(self, "norm", 2 if self.norm == 2 else 1)

    def _check(self, psi: Any, d: int) -> None:
        if not psi._is_quadratic or psi._arms is not None:
            raise refusal("psi", psi, "be Euclidean(), or one number times it, on a ball")
