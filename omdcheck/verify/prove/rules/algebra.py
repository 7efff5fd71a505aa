"""Formulas as products of polynomials in variables, exponentials and logarithms.

SymPy is given no `exp`, `log` or fractional power of its own, and no assumption about a variable. It sees sums,
products and whole powers of opaque atoms, so all that it can do unasked is the arithmetic of a field. Each function
here gives a result that equals its argument wherever the argument has a value.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import sympy
from flint import fmpq, fmpq_mpoly_ctx

Expr: TypeAlias = Any
"""A SymPy expression. SymPy has no annotations."""
Polynomial: TypeAlias = Any
"""A polynomial of FLINT, with rational coefficients."""

MOST_DEGREE = 120
MOST_TERMS = 600
MOST_BITS = 20_000
"""Limits on one polynomial and one number, which keep each call of FLINT short. No short proof comes near them."""
FINEST_ROOT = 12
"""exp(t/2) and exp(t/3) are powers of one atom, exp(t/6). Finer roots than this are atoms of their own."""
CACHED = 20_000
"""How many results a function remembers. The search and the checker ask the same questions many times."""


class FormulaTooLarge(Exception):
    """A formula has passed one of the limits."""


class Exp(sympy.Function):  # type: ignore[misc]
    """exp, as an atom."""


class Log(sympy.Function):  # type: ignore[misc]
    """ln, as an atom."""


@dataclass(frozen=True)
class Factored:
    """constant · ∏ pᵏ, for polynomials p and whole numbers k."""

    constant: Expr
    powers: tuple[tuple[Expr, int], ...]

    @cached_property
    def expr(self) -> Expr:
        return sympy.Mul(self.constant, *[base**exponent for base, exponent in self.powers])


def rational(number: Fraction | int) -> Expr:
    return sympy.Rational(number.numerator, number.denominator)


def as_fraction(number: Expr) -> Fraction:
    """A rational number of SymPy or of FLINT."""
    return Fraction(int(number.p), int(number.q))


def whole_power(base: Expr, exponent: int) -> Expr:
    constant = as_fraction(base.as_coeff_Mul()[0])
    bits = constant.numerator.bit_length() + constant.denominator.bit_length()
    if abs(exponent) * bits > MOST_BITS:
        raise FormulaTooLarge
    return base**exponent


@lru_cache(CACHED)
def factored(expr: Expr) -> Factored:
    ring = Ring(expr)
    numerator, denominator = ring.quotient(expr)
    if ring.has_whole_roots(numerator):
        return factored(ring.expr(numerator) / ring.expr(denominator))
    if numerator.is_zero():
        return Factored(sympy.S.Zero, ())
    above, upper_factors = numerator.factor()
    below, lower_factors = denominator.factor()
    powers = [(ring.expr(factor), int(exponent)) for factor, exponent in upper_factors]
    powers += [(ring.expr(factor), -int(exponent)) for factor, exponent in lower_factors]
    return Factored(rational(as_fraction(above / below)), tuple(powers))


@lru_cache(CACHED)
def summands(expr: Expr) -> tuple[Expr, ...]:
    """The terms of an exponent, as far apart as they go: (q ln x)/(q − 1) is ln x + (ln x)/(q − 1)."""
    ring = Ring(expr)
    numerator, denominator = ring.quotient(expr)
    by_atoms = defaultdict(dict)  # type: ignore[var-annotated]
    for exponents, coefficient in numerator.terms():
        atoms = tuple(k for k, generator in zip(exponents, ring.generators) if not generator.is_Symbol)
        by_atoms[atoms][exponents] = coefficient
    terms = []
    for group in by_atoms.values():
        above, below = _cancelled(ring.context.from_dict(group), denominator)
        whole, remainder = divmod(above, below)
        terms += ring.monomials(whole)
        terms += [monomial / factored(ring.expr(below)).expr for monomial in ring.monomials(remainder)]
    return tuple(terms)


@lru_cache(CACHED)
def derivative(expr: Expr, variable: Expr) -> Expr:
    """SymPy's own `diff` gives the same, and takes most of a search's time."""
    if variable not in expr.free_symbols:
        return sympy.S.Zero
    if expr.is_Symbol:
        return sympy.S.One
    inner = [derivative(argument, variable) for argument in expr.args]
    if expr.is_Add:
        return sympy.Add(*inner)
    if expr.is_Mul:
        return sympy.Add(*[sympy.Mul(*expr.args[:k], slope, *expr.args[k + 1 :]) for k, slope in enumerate(inner)])
    if expr.is_Pow:
        return expr.exp * expr.base ** (expr.exp - 1) * inner[0]
    return inner[0] * expr if isinstance(expr, Exp) else inner[0] / expr.args[0]


@lru_cache(CACHED)
def size(expr: Expr) -> int:
    """How many symbols it takes to write."""
    return 1 + sum(map(size, expr.args))


def linear(expr: Expr, variable: Expr) -> tuple[Expr, Expr] | None:
    """(a, b) if the formula is written as a · variable + b, where neither has the variable."""
    slope, offset = [], []
    for term in sympy.Add.make_args(expr):
        with_variable = [factor for factor in sympy.Mul.make_args(term) if factor.has(variable)]
        if not with_variable:
            offset.append(term)
        elif with_variable == [variable]:
            slope.append(term / variable)
        else:
            return None
    return sympy.Add(*slope), sympy.Add(*offset)


class Ring:
    """The polynomials in the atoms of one formula. It knows two facts: exp(ka) = exp(a)ᵏ, and exp(ln p) = p."""

    def __init__(self, expr: Expr) -> None:
        self._as_power = _as_powers(_atoms(expr))
        self.generators = sorted({generator for generator, _ in self._as_power.values()}, key=sympy.default_sort_key)
        self.context = fmpq_mpoly_ctx.get(("x", max(len(self.generators), 1)), "lex")
        self._polynomial = dict(zip(self.generators, self.context.gens()))

    def quotient(self, expr: Expr) -> tuple[Polynomial, Polynomial]:
        """Its numerator and denominator, with no common factor."""
        one = self.context.constant(1)
        if expr.is_Rational:
            return one * fmpq(int(expr.p), int(expr.q)), one
        if expr in self._as_power:
            generator, exponent = self._as_power[expr]
            return _raised(self._polynomial[generator], one, exponent)
        if expr.is_Pow:
            return _raised(*self.quotient(expr.base), int(expr.exp))
        numerator, denominator = self.quotient(expr.args[0])
        for argument in expr.args[1:]:
            above, below = self.quotient(argument)
            numerator = numerator * below + above * denominator if expr.is_Add else numerator * above
            numerator, denominator = _cancelled(numerator, denominator * below)
        return numerator, denominator

    def expr(self, polynomial: Polynomial) -> Expr:
        return sympy.Add(*self.monomials(polynomial))

    def monomials(self, polynomial: Polynomial) -> list[Expr]:
        return [
            sympy.Mul(rational(as_fraction(coefficient)), *map(_power_of, self.generators, map(int, exponents)))
            for exponents, coefficient in polynomial.terms()
        ]

    def has_whole_roots(self, polynomial: Polynomial) -> bool:
        """Whether it has a power such as (√(1 + t))², which `expr` writes as 1 + t."""
        for generator, degree in zip(self.generators, polynomial.degrees()):
            root = _as_root(generator)
            if root and not root[0].is_Symbol and int(degree) * root[1] >= 1:
                return True
        return False


@lru_cache(CACHED)
def _atoms(expr: Expr) -> frozenset[Expr]:
    if expr.is_Rational:
        return frozenset()
    if expr.is_Symbol or isinstance(expr, Exp | Log):
        return frozenset([expr])
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return frozenset().union(*map(_atoms, expr.args))
    raise ValueError(f"{expr} is no formula of the prover.")


def _as_powers(atoms: frozenset[Expr]) -> dict[Expr, tuple[Expr, int]]:
    """Each atom as a whole power of a generator."""
    as_power = {atom: (atom, 1) for atom in atoms}
    multiples = defaultdict(list)
    for atom in atoms:
        if isinstance(atom, Exp):
            multiple, unit = atom.args[0].as_coeff_Mul()
            if multiple.q <= FINEST_ROOT and abs(multiple) <= FINEST_ROOT:
                multiples[unit].append((atom, multiple))
    for unit, family in multiples.items():
        parts = math.lcm(*[multiple.q for _, multiple in family])
        generator = Exp(unit / parts)
        as_power |= {atom: (generator, int(multiple * parts)) for atom, multiple in family}
        if isinstance(unit, Log) and unit.args[0].is_Symbol:
            as_power[unit.args[0]] = (generator, parts)
    return as_power


def _as_root(atom: Expr) -> tuple[Expr, Expr] | None:
    """(p, c) if the atom is exp(c ln p), which is pᶜ, for a number c."""
    if isinstance(atom, Exp):
        multiple, unit = atom.args[0].as_coeff_Mul()
        if isinstance(unit, Log):
            return unit.args[0], multiple
    return None


@lru_cache(CACHED)
def _power_of(generator: Expr, exponent: int) -> Expr:
    if root := _as_root(generator):
        base, multiple = root
        whole, part = divmod(as_fraction(multiple) * exponent, 1)
        return whole_power(base, whole) * (Exp(rational(part) * Log(base)) if part else 1)
    return generator**exponent


def _raised(numerator: Polynomial, denominator: Polynomial, exponent: int) -> tuple[Polynomial, Polynomial]:
    if exponent < 0:
        numerator, denominator = denominator, numerator
    if abs(exponent) > MOST_DEGREE:
        raise FormulaTooLarge
    above, below = numerator**0, denominator**0
    for _ in range(abs(exponent)):
        above, below = _limited(above * numerator), _limited(below * denominator)
    return above, below


def _cancelled(numerator: Polynomial, denominator: Polynomial) -> tuple[Polynomial, Polynomial]:
    if denominator.is_zero():
        raise ZeroDivisionError
    common = _limited(numerator).gcd(_limited(denominator))
    return numerator / common, denominator / common


def _limited(polynomial: Polynomial) -> Polynomial:
    if len(polynomial) > MOST_TERMS or polynomial.total_degree() > MOST_DEGREE:
        raise FormulaTooLarge
    return polynomial
