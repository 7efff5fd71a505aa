"""`m` for a claim that is being traced. It builds formulas, and notes what is known of their variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy

from omdcheck.language import python
from omdcheck.language.separable import Separable
from omdcheck.verify.prove import plain_python, regularizers, symbolic
from omdcheck.verify.prove.algebra import Expr, as_fraction
from omdcheck.verify.prove.intervals import REALS, Interval
from omdcheck.verify.prove.reading import read
from omdcheck.verify.prove.region import NEGATIVE, NONNEGATIVE, POSITIVE, Region
from omdcheck.verify.prove.regularizers import EUCLIDEAN, Formulas, Psi, scalar, vector
from omdcheck.verify.prove.symbolic import Comparison, Symbolic, as_comparison, closed, lift, refuse
from omdcheck.verify.prove.terms import Formula, Precondition, Setting, Term, Total

MOST_TOTALS = 40
"""Each is a variable of the proof. One round's inequality has under ten."""


@dataclass(frozen=True)
class Unknown:
    """A number that the claim solves for: a root, or the multiplier of a projection."""

    variable: Expr
    meaning: str
    result: Expr
    """Stands for what the solver returns."""
    value: Callable[[Any, Any], Any]
    """The number, from an arithmetic and a function that evaluates a formula in it. For the cross-check."""


@dataclass
class Record:
    """What the tracing of one claim has found so far."""

    taken: set[str]
    """The names that a new variable must not have."""
    intervals: dict[Expr, Interval] = field(default_factory=dict)
    coordinates: set[Expr] = field(default_factory=set)
    totals: list[Total] = field(default_factory=list)
    sums_taken: int = 0
    """A sum that is taken again counts again, though it adds no total."""
    preconditions: list[Precondition] = field(default_factory=list)
    unknowns: list[Unknown] = field(default_factory=list)
    points: dict[Formula, Expr] = field(default_factory=dict)
    """A name for the result of each step and projection, for the report."""
    identities: list[tuple[Symbolic, Symbolic]] = field(default_factory=list)
    """What the formulas rest on, and has to be proved with the claim."""

    @property
    def setting(self) -> Setting:
        region = Region(tuple(self.intervals.items()))
        return Setting(region, frozenset(self.coordinates), tuple(self.totals), tuple(self.preconditions))

    def variable(self, name: str, interval: Interval, is_vector: bool = False) -> Symbolic:
        if not interval.is_exact:
            refuse("has a range whose ends are not exact")
        variable = sympy.Symbol(name)
        self.intervals[variable] = interval
        if is_vector:
            self.coordinates.add(variable)
        return Symbolic(variable, self.total if is_vector else None)

    def new_name(self, stem: str) -> str:
        name = next(name for k in range(1, len(self.taken) + 2) if (name := f"{stem}{k}") not in self.taken)
        self.taken.add(name)
        return name

    def total(self, summand: Formula) -> Formula:
        self.sums_taken += 1
        for total in self.totals:
            if total.summand == summand and total.value.is_Symbol:
                return total.value
        if len(self.totals) >= MOST_TOTALS:
            refuse(f"has more than {MOST_TOTALS} sums")
        value = self.variable(self.new_name("S"), REALS)._formula
        self.totals.append(Total(value, summand))
        return value

    def sums_to_one(self, x: Symbolic) -> None:
        self.totals.append(Total(sympy.S.One, x._formula))

    def assume(self, condition: Term, is_true: bool = True) -> None:
        """A precondition with an "or" in it is left out, which only leaves more to prove."""
        match condition.operation:
            case "nonnegative":
                self.preconditions.append(Precondition(condition.operands[0], NONNEGATIVE if is_true else NEGATIVE))
            case "not":
                self.assume(condition.operands[0], not is_true)
            case "and" if is_true:
                for part in condition.operands:
                    self.assume(part)


@closed
class WholeSimplex:
    """What `m.Simplex()` gives."""


@closed
class Tracer:
    """The names of the arithmetic `m` that have a meaning for every d at once."""

    def __init__(self, record: Record) -> None:
        self._record = record

    def ratio(self, numerator: object, denominator: object = 1) -> Symbolic:
        return lift(numerator) / denominator

    def sum(self, terms: Any) -> Symbolic:
        if isinstance(terms, Symbolic):
            return vector(terms).sum()
        return sum(map(lift, terms), lift(0))

    def dot(self, a: object, b: object) -> Symbolic:
        return lift(a).dot(b)

    def min(self, *values: Any) -> Symbolic:
        return reduce(symbolic.minimum, _several(values))

    def max(self, *values: Any) -> Symbolic:
        return reduce(symbolic.maximum, _several(values))

    def abs(self, x: object) -> Symbolic:
        return abs(lift(x))

    def exp(self, x: object) -> Symbolic:
        return symbolic.exp(x)

    def log(self, x: object) -> Symbolic:
        return symbolic.log(x)

    def sqrt(self, x: object) -> Symbolic:
        return symbolic.sqrt(x)

    def where(self, condition: object, a: object, b: object) -> Symbolic:
        return symbolic.where(condition, a, b)

    def assume(self, condition: Any) -> None:
        if isinstance(condition, Comparison) or not isinstance(condition, Iterable):
            self._record.assume(as_comparison(condition)._formula)
        else:
            for each in condition.values() if isinstance(condition, dict) else condition:
                self.assume(each)

    def root(self, f: object, *points: object) -> Symbolic:
        """Any number between the points, whatever f computes. f is not called, so it must have no other effect."""
        if not hasattr(f, "__code__") or plain_python.assigns_outside_itself(f.__code__):
            refuse("gives m.root a function that may change something outside itself")
        ends = [_as_number(point) for point in points]
        root = self._record.variable(self._record.new_name("alpha"), Interval(min(ends), max(ends)))
        result = sympy.Dummy()
        meaning = f"stands for a root, and may be any number in [{min(ends)}, {max(ends)}]"
        self._record.unknowns.append(Unknown(root._formula, meaning, result, lambda m, evaluate: evaluate(result)))
        return root

    def Simplex(self, floor: object = 0, cap: object = 1) -> WholeSimplex:
        if _as_number(floor) != 0 or _as_number(cap) != 1:
            refuse("projects onto a simplex with a floor or a cap")
        return WholeSimplex()

    def NegativeEntropy(self) -> Psi:
        return Psi("NegativeEntropy", regularizers.ENTROPY)

    def Tsallis(self, q: object) -> Psi:
        q, region = scalar(q), self._record.setting.region
        above_zero, below_one = (region.signs(read(gap._formula, region)) for gap in (q, 1 - q))
        if not (above_zero <= POSITIVE and below_one <= NONNEGATIVE):
            refuse("has a Tsallis entropy whose q may lie outside (0, 1]")
        return Psi("Tsallis", regularizers.tsallis(q), q)

    def LogBarrier(self) -> Psi:
        return Psi("LogBarrier", regularizers.LOG_BARRIER)

    def Euclidean(self) -> Psi:
        return Psi("Euclidean", EUCLIDEAN)

    def regularizer(self, separable: object) -> Psi:
        if type(separable) is not Separable:
            refuse("has a regularizer that is neither built in nor a Separable")

        def traced(formula: Callable[[Any, Any], object] | None) -> Callable[[Symbolic], Symbolic]:
            return lambda x: self._on_each_coordinate(formula, x)

        f, slope = traced(separable.value), traced(separable.grad)
        formulas = Formulas(f, slope, traced(separable.hess_diag), traced(separable.grad_inverse), is_users=True)
        return Psi(separable.name, formulas)

    def bregman(self, psi: Psi, x: object, y: object) -> Symbolic:
        f, x, y = psi._formulas.f, vector(x), vector(y)
        return (f(x) - f(y) - psi.grad(y) * (x - y)).sum()

    def mirror_step(self, psi: Psi, x: object, g: object, eta: object) -> Symbolic:
        if psi._formulas.is_users:  # where gᵢ = 0, the reference returns xᵢ without asking the user's inverse
            self._record.identities.append((psi.grad_inverse(psi.grad(x)), +vector(x)))
        return self._from_gradient(psi, self._stepped(psi, x, g, eta))

    def project(self, psi: Psi, y: object, onto: object = None) -> Symbolic:
        return self._projection(psi, psi.grad(y), onto)

    def omd_step(self, psi: Psi, x: object, g: object, eta: object, onto: object = None) -> Symbolic:
        return self._projection(psi, self._stepped(psi, x, g, eta), onto)

    def _on_each_coordinate(self, formula: Callable[[Any, Any], object] | None, x: Symbolic) -> Symbolic:
        """A formula of the user's regularizer, which is written for one number."""
        if formula is None:
            refuse("takes a step with a regularizer that has no grad_inverse")
        record = self._record
        variables, sums_taken, preconditions = len(record.intervals), record.sums_taken, len(record.preconditions)
        result = scalar(python.exactly(formula)(self, Symbolic(x._formula)))
        if len(record.intervals) > variables or record.sums_taken > sums_taken:
            refuse("has a regularizer whose formulas take a sum or solve for something")
        del record.preconditions[preconditions:]  # the reference does not call a formula at every coordinate
        return (x - x) + result  # a vector, which has no value where x is infinite: the reference asks no formula there

    def _stepped(self, psi: Psi, x: object, g: object, eta: object) -> Symbolic:
        """∇ψ(x) − ηg. A rate that is not positive is outside the domain."""
        self.assume(scalar(eta) > 0)
        return psi.grad(x) - scalar(eta) * vector(g)

    def _from_gradient(self, psi: Psi, theta: Symbolic) -> Symbolic:
        """A case in which there is no such point is outside the domain."""
        if psi._formulas.room is not None:
            self.assume(psi._formulas.room(theta) > 0)
        point = psi.grad_inverse(theta)
        if point._formula not in self._record.points:
            self._record.points[point._formula] = sympy.Symbol(self._record.new_name("z"))
        return point

    def _projection(self, psi: Psi, theta: Symbolic, onto: object) -> Symbolic:
        """The x with ∇ψ(x) = θ − λ, for the number λ that makes its sum 1.

        The Euclidean x is cut off at 0. The other regularizers have f′(0) = −∞, so their x is positive.
        """
        if onto is not None and not isinstance(onto, WholeSimplex):
            refuse("projects onto a simplex with a floor or a cap")
        if psi._formulas.is_users:
            refuse("projects with a regularizer of its own")
        multiplier = self._record.variable(self._record.new_name("lambda"), REALS)
        shifted = theta - multiplier
        x = self._from_gradient(psi, symbolic.maximum(shifted, 0) if psi._formulas is EUCLIDEAN else shifted)
        self._record.sums_to_one(x)

        result = sympy.Dummy()
        gaps = theta - psi.grad(Symbolic(result, self._record.total))

        def mean_gap(m: Any, evaluate: Callable[[Formula], Any]) -> Any:
            return m.dot(evaluate(result), evaluate(gaps._formula))

        meaning = "is the multiplier of a projection onto the simplex, and may be any number"
        self._record.unknowns.append(Unknown(multiplier._formula, meaning, result, mean_gap))
        return x


def _several(values: tuple[Any, ...]) -> list[Symbolic]:
    if len(values) == 1 and isinstance(values[0], Symbolic):
        refuse("takes the largest or the least coordinate of a vector")
    return [lift(value) for value in (values[0] if len(values) == 1 else values)]


def _as_number(x: object) -> Fraction:
    formula = scalar(x)._formula
    if formula.free_symbols or not read(formula, Region(())).is_Rational:
        refuse("has a bracket, a floor or a cap that is not a fixed fraction")
    return as_fraction(read(formula, Region(())))
