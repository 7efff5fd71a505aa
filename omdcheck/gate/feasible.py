"""The set that `--feasible-set` names, in which a subject's points must lie."""

import ast
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from omdcheck import f64
from omdcheck.catalog.laws import formulas
from omdcheck.catalog.laws.interval import Array
from omdcheck.f64.sets import FeasibleSet
from omdcheck.gate.subjects.script import Parameters
from omdcheck.loading import UsageError

_FORMS = "simplex(floor=…, cap=…), ball(radius), ball(radius, norm=1), box(low, high) or box()"
_SETS: dict[str, Callable[..., FeasibleSet]] = {
    "simplex": lambda floor=0, cap=1: f64.Simplex(floor, min(cap, 1)),
    "ball": f64.Ball,
    "box": f64.Box,
}


@dataclass(frozen=True)
class StatedSet:
    """The set that a user's text names, at one value of d and of each parameter."""

    points: FeasibleSet

    @property
    def is_simplex(self) -> bool:
        return isinstance(self.points, f64.Simplex)

    @property
    def is_bounded(self) -> bool:
        return not isinstance(self.points, f64.Box) or math.isfinite(self.points.high - self.points.low)

    def least_loss(self, totals: Array) -> Array:
        """For each row of totals G, the least ⟨G, u⟩ over the points u of a bounded set."""
        if isinstance(self.points, f64.Simplex) and (self.points.floor, self.points.cap) == (0, 1):
            return totals.min(axis=-1)  # With many arms, this is far quicker than to rank them.
        return (totals * self.points.best_point(totals)).sum(axis=-1)

    def most_regret(self, losses: tuple[float, float], d: int) -> float:
        """Of one round: the most by which the losses of two points of a bounded set can differ."""
        hardest = np.array([np.resize(losses, d), np.full(d, max(losses, key=abs))])
        return float((-self.least_loss(-hardest) - self.least_loss(hardest)).max())

    def nearest(self, p: Array) -> Array:
        """The point of the set that is nearest to each row."""
        return f64.project(f64.Euclidean(), p, self.points)

    def limits(self, p: Array) -> list[tuple[str, Array, float, float]]:
        """What the set limits: its name, its value in each row of p, and the least and the most that it may be."""
        points = self.points
        if isinstance(points, f64.Ball):
            return [(f"its {points.norm}-norm", np.linalg.norm(p, points.norm, axis=1), 0, points.radius)]
        assert isinstance(points, f64.Simplex | f64.Box)
        low, high = (points.floor, points.cap) if isinstance(points, f64.Simplex) else (points.low, points.high)
        return [("its least coordinate", p.min(1), low, np.inf), ("its greatest coordinate", p.max(1), -np.inf, high)]


def feasible_set(text: str, parameters: Parameters) -> StatedSet:
    make, arguments = _parsed(text)
    try:
        values = {name: float(formulas.evaluate(name, formula, parameters)) for name, formula in arguments.items()}
    except UsageError as error:
        remedy = "Give a parameter with --set, and leave out an end that is infinite, as in box(low=0)."
        raise UsageError(f"{error} Each argument of a set is one number. {remedy}") from None
    try:
        for name, value in values.items():
            if not math.isfinite(value):
                raise ValueError(f"{name} = {value}, but it must be finite.")
        points = make(**values)
        points.contains(np.zeros(parameters["d"]))  # A floor or a cap can leave no point at this d.
    except ValueError as error:
        raise UsageError(f"The feasible set {text!r} is no set at {described(parameters)}: {error}") from None
    return StatedSet(points)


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
                given = inspect.signature(_SETS[name]).bind(*positional, **named).arguments
                return _SETS[name], {name: ast.unparse(node) for name, node in given.items()}
        raise SyntaxError
    except (SyntaxError, ValueError, TypeError):
        raise UsageError(f"The feasible set {text!r} is not understood. Write {_FORMS}.") from None
