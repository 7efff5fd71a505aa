"""Reading a formula on a region: show that it has a value at every point, and bring it to a normal form.

Every side condition of the algebra is checked here. A divisor is not 0, and the argument of a logarithm and the base
of a fractional power are positive. A kink is read only where it is known which side applies. What comes out is built
from +, ×, ÷, exp and ln, so it is smooth wherever it has a value.
"""

from functools import lru_cache

import sympy

from omdcheck.verify.prove.rules.algebra import Exp, Expr, Log, as_fraction, factored, rational, summands, whole_power
from omdcheck.verify.prove.rules.region import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Region,
    Signs,
)
from omdcheck.verify.prove.rules.terms import Formula, Term

INFINITE = sympy.Dummy("infinite")
"""ln 0 and its multiples. The one use that they have is that 0 ln 0 = 0, as in the arithmetic of claims."""
LARGEST_PRIME = 1000
"""ln 12 is read as 2 ln 2 + ln 3. Larger prime factors than this are not looked for."""


class Unsettled(Exception):
    """The reading depends on the sign of `expr`, which is not evident."""

    def __init__(self, expr: Expr) -> None:
        self.expr = expr


class Undefined(Exception):
    """The formula has no finite value on the region. The message completes "It may …"."""


def read(formula: Formula, region: Region) -> Expr:
    """A product of polynomials that equals the formula on the region. Raises `Unsettled` or `Undefined`."""
    return factored(_reader(region).finite(formula)).expr


@lru_cache(maxsize=256)
def _reader(region: Region) -> "Reader":
    return Reader(region)


class Reader:
    def __init__(self, region: Region) -> None:
        self.region = region
        self._values: dict[Formula, Expr] = {}

    def finite(self, formula: Formula) -> Expr:
        value = self.value(formula)
        if value is INFINITE:
            raise Undefined("take the logarithm of 0")
        return value

    def value(self, formula: Formula) -> Expr:
        if formula not in self._values:
            self._values[formula] = self._of_term(formula) if isinstance(formula, Term) else self._of_expr(formula)
        return self._values[formula]

    def _of_term(self, term: Term) -> Expr:
        match term.operation, term.operands:
            case "add", (a, b):
                if self.value(a) is INFINITE:
                    a, b = b, a
                finite = self.finite(a)
                return INFINITE if self.value(b) is INFINITE else finite + self.value(b)
            case "multiply", (a, b):
                if self.value(a) is INFINITE:
                    a, b = b, a
                finite = self.finite(a)
                return self._times_infinity(finite) if self.value(b) is INFINITE else finite * self.value(b)
            case "power", (base, exponent):
                return self._power(self.finite(base), self.finite(exponent))
            case "exp", (a,):
                return self._exp(self.finite(a))
            case "log", (a,):
                return INFINITE if self.region.signs(self.finite(a)) == ZERO else self._log(self.finite(a))
            case "abs", (a,):
                return self.finite(a) if self._is(self.finite(a), NONNEGATIVE, NONPOSITIVE) else -self.finite(a)
            case "where", (condition, a, b):
                return self.value(a if self.truth(condition) else b)
        raise ValueError(f"{term.operation} does not make a number.")

    def truth(self, condition: Term) -> bool:
        match condition.operation, condition.operands:
            case "nonnegative", (a,):
                return self._is(self.finite(a), NONNEGATIVE, NEGATIVE)
            case "not", (inner,):
                return not self.truth(inner)
            case "and", (first, second):
                return self.truth(first) & self.truth(second)
        raise ValueError(f"{condition.operation} does not make a condition.")

    def _of_expr(self, expr: Expr) -> Expr:
        if expr.is_Rational:
            return expr
        if expr.is_Symbol:
            interval = self.region.interval[expr]
            return sympy.Rational(*interval.low.as_integer_ratio()) if interval.is_point else expr
        if expr.is_Add or expr.is_Mul:
            return expr.func(*map(self.finite, expr.args))
        if expr.is_Pow:
            return self._power(self.finite(expr.base), self.finite(expr.exp))
        if isinstance(expr, Exp):
            return self._exp(self.finite(expr.args[0]))
        if isinstance(expr, Log):
            return self._log(self.finite(expr.args[0]))
        raise Undefined("divide by zero")  # SymPy's name for 1/0 or 0/0

    def _is(self, expr: Expr, yes: Signs, no: Signs) -> bool:
        """Which of the two its signs are."""
        signs = self.region.signs(expr)
        if not (signs <= yes or signs <= no):
            raise Unsettled(expr)
        return signs <= yes

    def _times_infinity(self, factor: Expr) -> Expr:
        return sympy.S.Zero if self._is(factor, ZERO, NONZERO) else INFINITE

    def _power(self, base: Expr, exponent: Expr) -> Expr:
        exponent = factored(exponent).expr
        if exponent.is_Integer:
            if exponent < 0 and not self._is(base, NONZERO, ZERO):
                raise Undefined("divide by zero")
            return whole_power(factored(base).expr, int(exponent))
        if self.region.signs(base) == ZERO:
            if not self._is(exponent, POSITIVE, NONPOSITIVE):
                raise Undefined("take a power of 0 whose exponent is not positive")
            return sympy.S.Zero
        return self._exp(exponent * self._log(base))

    def _exp(self, exponent: Expr) -> Expr:
        """exp(a + b) = exp(a) exp(b), exp(−a) = 1/exp(a), and exp(k ln p) = pᵏ."""
        product = sympy.S.One
        for term in summands(exponent):
            multiple, unit = term.as_coeff_Mul()
            if isinstance(unit, Log):
                whole, part = divmod(as_fraction(multiple), 1)
                product *= whole_power(unit.args[0], whole)
                multiple = rational(part)
            if multiple != 0:
                product *= Exp(abs(multiple) * unit) ** (1 if multiple > 0 else -1)
        return product

    def _log(self, argument: Expr) -> Expr:
        """The logarithm of a positive product is Σ k ln |p| over its factors pᵏ, and ln exp(a) = a."""
        if not self._is(argument, POSITIVE, NONPOSITIVE):
            raise Undefined("take a logarithm or a root of a number that is not positive")
        product = factored(argument)
        total = _log_of_whole(abs(product.constant.p)) - _log_of_whole(product.constant.q)
        for base, k in product.powers:
            size = base if self._is(base, POSITIVE, NEGATIVE) else -base
            total += k * (size.args[0] if isinstance(size, Exp) else Log(size))
        return total


def _log_of_whole(number: int) -> Expr:
    total = sympy.S.Zero
    for prime in sympy.primerange(LARGEST_PRIME):
        while number % prime == 0:
            number //= prime
            total += Log(prime)
        if number == 1:
            return total
    return total + Log(number)
