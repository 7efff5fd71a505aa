"""The set that `--feasible-set` names, in which a subject's points must lie."""

import ast
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from omdcheck.catalog.laws import formulas
from omdcheck.catalog.laws.interval import Array
from omdcheck.gate.subjects.script import Parameters
from omdcheck.loading import UsageError

_FORMS = "simplex(floor=…, cap=…), ball(radius), ball(radius, norm=1), box(low, high) or box()"


@dataclass(frozen=True)
class FeasibleSet:
    """Each coordinate lies from `low` to `high`. A simplex also sums to 1, and a ball has a radius."""

    d: int
    low: float = -math.inf
    high: float = math.inf
    sums_to_one: bool = False
    radius: float = math.inf
    norm: int = 2

    @property
    def is_bounded(self) -> bool:
        return self.radius < math.inf or self.high - self.low < math.inf

    def least_loss(self, totals: Array) -> Array:
        """For each row of totals G, the least ⟨G, u⟩ over the points u of a bounded set."""
        if self.radius < math.inf:
            return -self.radius * np.linalg.norm(totals, 2 if self.norm == 2 else np.inf, axis=-1)
        if not self.sums_to_one:
            return np.minimum(self.low * totals, self.high * totals).sum(-1)
        # Above the floor, the best coordinates are filled to the cap in turn.
        room = self.high - self.low
        return np.sort(totals) @ (self.low + np.clip(1 - self.d * self.low - room * np.arange(self.d), 0, room))


def _simplex(d: int, /, floor: float = 0, cap: float = 1) -> FeasibleSet:
    rounding = 4 * np.finfo(float).eps  # A floor of 1/d leaves one point, however it was rounded.
    if not (0 <= d * floor <= 1 + rounding and d * cap >= 1 - rounding):
        raise ValueError(f"no distribution lies between a floor of {floor:g} and a cap of {cap:g}")
    return FeasibleSet(d, floor, cap, sums_to_one=True)


def _ball(d: int, /, radius: float = 1, norm: float = 2) -> FeasibleSet:
    if not (radius > 0 and norm in (1, 2)):
        raise ValueError("a ball has a positive radius, and a norm of 1 or 2")
    return FeasibleSet(d, radius=radius, norm=int(norm))


def _box(d: int, /, low: float = -math.inf, high: float = math.inf) -> FeasibleSet:
    if low > high:
        raise ValueError(f"the box from {low:g} to {high:g} is empty")
    return FeasibleSet(d, low, high)


_SETS: dict[str, Callable[..., FeasibleSet]] = {"simplex": _simplex, "ball": _ball, "box": _box}


def feasible_set(text: str, parameters: Parameters) -> FeasibleSet:
    """The set at these values of d and the parameters."""
    make, arguments = _parsed(text)
    values = {name: float(formulas.evaluate(name, formula, parameters)) for name, formula in arguments.items()}
    try:
        for name, value in values.items():
            if not math.isfinite(value):
                raise ValueError(f"its {name} is {value}")
        return make(parameters["d"], **values)
    except ValueError as error:
        raise UsageError(f"The feasible set {text!r} is no set at {described(parameters)}: {error}.") from None


def described(parameters: Parameters) -> str:
    """Values for a message, as in "d = 3, eta = 0.1"."""
    return ", ".join(
        f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}" for name, value in parameters.items()
    )


def _parsed(text: str) -> tuple[Callable[..., FeasibleSet], dict[str, str]]:
    """What makes the set, and the formula of each of its arguments."""
    try:
        match formulas.parsed(text):
            case ast.Name(id=name) if name in _SETS:
                return _SETS[name], {}
            case ast.Call(func=ast.Name(id=name), args=positional, keywords=keywords) if name in _SETS:
                named = {str(keyword.arg): keyword.value for keyword in keywords}
                given = inspect.signature(_SETS[name]).bind(None, *positional, **named).arguments
                return _SETS[name], {name: ast.unparse(node) for name, node in given.items() if name != "d"}
        raise SyntaxError
    except (SyntaxError, ValueError, TypeError):
        raise UsageError(f"The feasible set {text!r} is not understood. Write {_FORMS}.") from None
