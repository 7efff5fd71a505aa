"""Claims on the numbers of the current `mp` context. On balls, this is what decides them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cmp_to_key
from typing import Any, Self

import numpy as np
from flint import acb_mat, arb, arb_mat, ctx

from omdcheck import accuracy, mp
from omdcheck.inputs import DomainError
from omdcheck.language.backend import Backend, Data, Price, Recipe
from omdcheck.language.constants import simplest
from omdcheck.mp.balls import TooWide
from omdcheck.mp.context import Number, current, exact

LEAST_ARGUMENT = {"log": 0, "log1p": -1, "arcsin": -1, "arccos": -1, "arccosh": 1, "arctanh": -1}
GREATEST_ARGUMENT = {"arcsin": 1, "arccos": 1, "arctanh": 1}
"""The ends of the domains of the elementary functions that have any."""


class ClaimHasNoValue(ArithmeticError):
    """The claim has no value at this case."""


@dataclass(frozen=True)
class NoValue:
    """What x/0 or ln(−1) gives. It spreads through arithmetic, and raises when it is used: `where` may drop it."""

    error: Exception

    def _spread(self, *other: object) -> Self:
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __neg__ = __abs__ = _spread


@cache
def _elementwise(function: Callable[..., Number], arity: int) -> Callable[..., Data]:
    def spreading(*numbers: Number) -> Number:
        for number in numbers:
            if type(number) is NoValue:
                return number
        return function(*numbers)

    return np.frompyfunc(spreading, arity, 1)


def _snapped(x: Number) -> Number:
    """x, or 0 where it ties with 0. Division, logarithms and powers need to know which."""
    is_unsure = not (x > 0 or x < 0 or x == 0)
    return exact(0) if is_unsure and current().at_least(x, exact(0)) else x


def _multiply(a: Number, b: Number) -> Number:
    product = a * b
    if type(product) is arb and product.is_finite():
        return product
    inf = current().inf
    is_zero_times_infinity = (abs(a) == inf and _snapped(b) == 0) or (abs(b) == inf and _snapped(a) == 0)
    return exact(0) if is_zero_times_infinity else product


def _quotient(a: Number, b: Number) -> Number:
    return NoValue(DomainError("it divides by zero")) if _snapped(b) == 0 else a / b


def _limit_of_quotient(a: Number, b: Number) -> Number:
    return a * current().inf if b == 0 else a / b


def _power(x: Number, a: Number) -> Number:
    is_whole = a == round(float(a)) if x < 0 else True
    if not is_whole:
        return NoValue(ClaimHasNoValue(f"It takes the power {float(a):.6g} of {float(x):.6g}."))
    return current().power(_snapped(x), a)


# A minimum or a maximum is the very number that it picks, so that comparing the two assumes no tie.
def _minimum(a: Number, b: Number) -> Number:
    return a if a is b or a <= b else b if b <= a else a.min(b)


def _maximum(a: Number, b: Number) -> Number:
    return a if a is b or a >= b else b if b >= a else a.max(b)


def _at_least(a: Number, b: Number) -> bool:
    return a is b or current().at_least(a, b)


def _floor(x: Number) -> Number:
    if not isinstance(x, arb):
        return x.context.floor(x)
    nearest = (x.mid() + 0.5).floor().mid()
    return nearest if _at_least(x, nearest) else nearest - 1


def _elementary(name: str, x: Number) -> Number:
    if x < LEAST_ARGUMENT.get(name, -math.inf) or x > GREATEST_ARGUMENT.get(name, math.inf):
        return NoValue(ClaimHasNoValue(f"It takes the {'logarithm' if name == 'log' else name} of {float(x):.6g}."))
    if name == "log":
        return current().log(_snapped(x))
    if name == "log1p" and _snapped(x + 1) == 0:
        return -current().inf
    if name in ("gamma", "lgamma") and x <= 0 and _snapped(x - _floor(x)) == 0:
        return NoValue(ClaimHasNoValue(f"It takes the gamma function at its pole {float(x):.6g}."))
    if name == "lgamma":
        return current().log(abs(_elementary("gamma", x)))
    short_name = name.replace("arc", "a")  # as Arb and mpmath both call it
    return getattr(x, short_name)() if isinstance(x, arb) else getattr(x.context, short_name)(x)


def _sorted(balls: list[Number]) -> list[Number]:
    """The k-th least number lies between the k-th least lower bound and the k-th least upper bound, ties or not."""
    by_middle = sorted(balls, key=arb.mid)
    lowers = sorted(ball.lower() for ball in balls)
    uppers = sorted(ball.upper() for ball in balls)
    return [
        ball if ball.lower() == lower and ball.upper() == upper else lower.union(upper)
        for ball, lower, upper in zip(by_middle, lowers, uppers)
    ]


def _argsort(numbers: list[Number]) -> list[int]:
    def compare(i: int, j: int) -> int:
        return _at_least(numbers[i], numbers[j]) - _at_least(numbers[j], numbers[i])

    return sorted(range(len(numbers)), key=cmp_to_key(compare))


def _argmin(numbers: list[Number]) -> int:
    """Ties among the numbers that are certainly not the least do not matter, so those are left out."""
    ceiling = min(number.upper() for number in numbers)
    best, *others = (i for i, number in enumerate(numbers) if not number > ceiling)
    for i in others:
        if not _at_least(numbers[i], numbers[best]):
            best = i
    return best


def _in_one_lane(numbers: Any) -> Data:
    return np.array(numbers, dtype=object)[..., None]


class Precise(Backend):
    """One case."""

    reference = mp
    operation_price = Price(12, 2)
    call_price = Price(30, 25)
    most_numbers = 2_000_000
    READING_PRICE = 0.3
    """For each number of an input, on top of an operation for each distinct one."""
    EIGENVALUE_PRICE = 12
    """For each of the d³ steps of finding eigenvalues."""

    multiply = staticmethod(_elementwise(_multiply, 2))
    power = staticmethod(_elementwise(_power, 2))
    minimum = staticmethod(_elementwise(_minimum, 2))
    maximum = staticmethod(_elementwise(_maximum, 2))
    floor = staticmethod(_elementwise(_floor, 1))

    def defined(self, data: Data) -> Data:
        if data.dtype == object:
            for number in data.flat:
                if type(number) is NoValue:
                    raise number.error
        return data

    def fraction(self, value: Fraction) -> Data:
        return _in_one_lane(exact(value if value.denominator > 1 else value.numerator))

    def exact(self, numbers: Data) -> Data:
        if numbers.dtype == object:  # an input that a solver has already enclosed
            return numbers
        return self._each_distinct(numbers.astype(int) if numbers.dtype == bool else numbers, exact)

    def rounded(self, floats: Data, scale: float = 0) -> Data:
        return self._each_distinct(floats, lambda number: self._read(number, scale))

    def _each_distinct(self, numbers: Data, convert: Callable[[Any], Number]) -> Data:
        plain = numbers.ravel().tolist()
        self.charge(self.READING_PRICE * len(plain))
        converted = {number: convert(number) for number in set(plain)}
        self.charge(self.operation_price.per_number * len(converted))
        return np.array([converted[number] for number in plain], dtype=object).reshape(numbers.shape)

    def _read(self, number: float, scale: float) -> Number:
        if math.isinf(number):
            return current().inf if number > 0 else -current().inf
        if math.isnan(number):
            return NoValue(ClaimHasNoValue("It uses the constant nan."))
        if number == 0 and not scale:
            return exact(0)
        self.rounded_floats.add(number)
        if self.doubt:
            doubt = self.doubt * Fraction(max(abs(number), scale))
            return exact(Fraction(number) - doubt).union(exact(Fraction(number) + doubt))
        return exact(simplest(number) or number)

    def nearest_floats(self, data: Data) -> Data:
        return self.defined(data).astype(float)

    def divide(self, a: Data, b: Data) -> Data:
        return _elementwise(_limit_of_quotient if self.is_in_formula else _quotient, 2)(a, b)

    def elementary(self, name: str, data: Data) -> Data:
        return _elementwise(_elementary, 2)(name, data)

    def at_least(self, a: Data, b: Data) -> Data:
        return np.array(np.frompyfunc(_at_least, 2, 1)(self.defined(a), self.defined(b)), bool)

    def sort(self, data: Data) -> Data:
        return np.apply_along_axis(lambda line: np.array(_sorted(list(line)), object), 0, self._ordered(data))

    def argsort(self, data: Data) -> Data:
        return np.apply_along_axis(lambda line: np.array(_argsort(list(line)), int), 0, self._ordered(data))

    def argmin(self, data: Data) -> Data:
        return np.apply_along_axis(lambda line: _argmin(list(line)), 0, self._ordered(data))

    def _ordered(self, data: Data) -> Data:
        """The data, in which every ball must have a place on the line."""
        if not all(ball.is_finite() or abs(ball) == current().inf for ball in self.defined(data).flat):
            raise TooWide
        return data

    def solve(self, matrix: Data, columns: Data) -> Data:
        try:
            solution = self._matrix(matrix).solve(self._matrix(columns))
        except ZeroDivisionError:
            if _snapped(self.determinant(matrix).item()) == 0:
                raise DomainError("a matrix is singular") from None
            raise TooWide from None
        return _in_one_lane(solution.tolist())

    def determinant(self, matrix: Data) -> Data:
        return _in_one_lane(self._matrix(matrix).det())

    def eigenvalues(self, symmetric: Data) -> Data:
        """Arb isolates only simple eigenvalues, so it gets the midpoints with a tiny ramp added to their diagonal.

        By Weyl's inequality, no eigenvalue moves by more than the norm of that change, which its entries' sum bounds.
        """
        matrix, d, bits = self._matrix(symmetric), len(symmetric), ctx.prec
        self.charge(self.EIGENVALUE_PRICE * d**3)
        if not all(entry.is_finite() for entry in matrix.entries()):
            raise TooWide
        step = max(entry.abs_upper() for entry in matrix.entries()) * arb(2) ** -bits
        with ctx.workprec(3 * bits):
            parted = matrix.mid() + arb_mat(np.diag(range(d)).tolist()) * step
            try:
                found = [z.real for z in acb_mat(parted).eig()] if step != 0 else [arb(0)] * d
            except ValueError:
                raise TooWide from None
            change = sum(map(abs, (parted - matrix).entries()), arb(0))
        return _in_one_lane(_sorted([x + change.union(-change) for x in found]))

    def _matrix(self, data: Data) -> arb_mat:
        return arb_mat(self.defined(data)[..., 0].tolist())

    def root(self, f: Callable[[Data], Data], points: list[Data]) -> Data:
        context: Any = current()
        return _in_one_lane(context.root(lambda t: f(_in_one_lane(t)).item(), [point.item() for point in points]))

    def call(self, name: str, psi: object, vectors: list[Data], others: list[Any]) -> Data:
        return _in_one_lane(accuracy.function(mp, name)(psi, *[vector[:, 0] for vector in vectors], *others))

    def argument(self, vector: Data, for_each_lane: bool) -> Any:
        return list(vector[:, 0])

    def learner(self, recipe: Recipe) -> Any:
        name, args, kwargs = recipe
        return getattr(mp, name)(*args, **kwargs)

    def point(self, learner: Any) -> Data:
        return _in_one_lane(learner.point())

    def update(self, recipe: Recipe, learner: Any, feedback: Mapping[str, Data]) -> None:
        self.charge_update(learner, learner.d)
        learner.update(**{name: data[..., 0].tolist() for name, data in feedback.items()})
