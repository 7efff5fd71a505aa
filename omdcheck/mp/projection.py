"""The KKT conditions of a Bregman projection: xᵢ = clip(∇ψ⁻¹(θᵢ − λ), floor, cap), with the λ that makes Σ xᵢ = 1."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from omdcheck.inputs import ConvergenceError, Simplex
from omdcheck.mp.context import Number, Vector, clip, current, exact
from omdcheck.mp.regularizers import Regularizer

NEWTON_STEPS = 200


@dataclass(eq=False)
class _Arm:
    """One coordinate of the projection, as a function of its gradient θᵢ − λ."""

    psi: Regularizer
    theta: Number
    floor: Number
    cap: Number
    low: Number
    """The gradient at the floor."""
    high: Number
    """The gradient at the cap."""

    def __post_init__(self) -> None:
        self.inverse = self.psi._inverter()

    def clip(self, x: Number) -> Number:
        return clip(x, self.floor, self.cap)

    def at(self, gradient: Number) -> Number:
        if gradient >= self.high:
            return self.cap
        if gradient <= self.low:
            return self.floor
        return self.clip(self.inverse(gradient))

    def is_tied_with(self, other: "_Arm") -> bool:
        """Whether the two coordinates are equal at every λ. Two zeros of the point that is projected count as tied."""
        is_level = self.theta is other.theta or self.theta == other.theta
        return self is other or (is_level and (self.psi is other.psi or self.theta == -current().inf))


def minimise(psi: Regularizer, theta: Vector, terms: Vector, onto: Simplex) -> Vector:
    """The x in the feasible set that minimises ψ(x) − ⟨θ, x⟩. θ was added up from `terms`.

    The unknown is not λ but v, one coordinate that is below the cap and no smaller than the mean of those.
    """
    c, d = current(), len(theta)
    one = exact(1)
    floor, cap = exact(onto.floor), exact(onto.cap)
    if 1 / d in (float(onto.floor), float(onto.cap)) and not d * floor < 1 < d * cap:
        return [one / d] * d
    parts = psi._by_arm(d)

    def each(formula: Callable[[Regularizer], Number]) -> Vector:
        """A number for each arm, which is computed once if the arms are alike."""
        return [formula(psi)] * d if psi._arms is None else [formula(part) for part in parts]

    lows, highs = each(lambda part: part._slope(floor)), each(lambda part: part._slope(cap))
    arms = [_Arm(part, t, floor, cap, low, high) for part, t, low, high in zip(parts, theta, lows, highs)]

    def in_order_of_reaching(x: Number, some: list[_Arm]) -> list[_Arm]:
        """The arms in the order in which they rise to x as λ falls."""
        return sorted(
            some,
            key=lambda arm: c.middle(arm.theta if psi._arms is None else arm.theta - arm.psi._slope(x)),
            reverse=True,
        )

    def point(pivot: _Arm, v: Number) -> Vector:
        """x in the order of rank, for the λ that makes the pivot's coordinate equal to v.

        In that order the large coordinates cancel the 1 exactly, and the sum still shows the sign of the tiny ones.
        """
        level = pivot.psi._slope(v)
        return [arm.clip(v) if arm.is_tied_with(pivot) else arm.at(level + _lead(arm, pivot)) for arm in ranked]

    # The first k arms are at the cap. The others share the rest of the mass.
    ranked = in_order_of_reaching(cap, arms)
    k = 0 if cap == 1 else bisect_left(range(d - 1), True, key=lambda j: not c.sum([-one, *point(ranked[j], cap)]) < 0)
    mass = c.add([one, -k * cap])
    least, most = mass / (d - k), c.least([cap, mass - (d - k - 1) * floor])
    next_to_cap = ranked[k]
    ranked[k:] = in_order_of_reaching(least, ranked[k:])
    pivot = ranked[k]
    # A change in θ of this size moves a coordinate by about its own size.
    unit = c.least(each(lambda part: least * part._curvature(least)))
    terms = [*terms, *pivot.psi._slope_terms(least)]
    terms = [term for term in terms if not abs(term) == c.inf]  # noqa: SIM201 - on balls, != must be certain
    c.guarded(unit, terms)
    if not pivot.is_tied_with(next_to_cap):  # Stop short of the cap of any arm, where the sum has a kink.
        most = c.least([most, pivot.at(next_to_cap.high + _lead(pivot, next_to_cap))])

    others = {arm for arm in ranked[k:] if not arm.is_tied_with(pivot)}
    tied = d - k - len(others)

    def excess(v: Number) -> tuple[Number, Number]:
        x = point(pivot, v)
        flexibility = c.sum([1 / arm.psi._curvature(xi) for arm, xi in zip(ranked, x) if arm in others and xi > floor])
        return c.sum([-one, *x]), tied + pivot.psi._curvature(v) * flexibility

    rounding = 16 * d * mass * (1 + c.sum([abs(term) for term in terms]) / unit)
    v, slope = _newton(excess, c.middle(least), c.middle(most), rounding)
    x = dict(zip(ranked, c.enclose(partial(point, pivot), v, slope)))
    if pivot.psi._is_steep():
        return [x[arm] for arm in arms]
    # Otherwise a coordinate can be the small difference of large terms, or exactly the floor.
    level = pivot.psi._slope(x[pivot])
    return [floor if c.guarded(level + _lead(arm, pivot) - arm.low, terms) == 0 else x[arm] for arm in arms]


def _lead(arm: _Arm, other: _Arm) -> Number:
    return arm.theta - other.theta


def _newton(
    f: Callable[[Number], tuple[Number, Number]], least: Number, most: Number, rounding: Number
) -> tuple[Number, Number]:
    """The root in [least, most] of a rising f, and the slope there. A step that leaves the bracket is halved."""
    c = current()
    v, under, over = most, 0 * most, 2 * most
    for _ in range(NEWTON_STEPS):
        value, slope = f(v)
        step = min(max(c.middle(v - value / slope), least), most)
        if c.negligible(value, rounding) or step == v:
            return step, slope
        under, over = (v, over) if value < 0 else (under, v)
        v = step if under < step < over else c.middle((under + over) / 2)
    raise ConvergenceError(f"the projection did not converge in {NEWTON_STEPS} steps")
