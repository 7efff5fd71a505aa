"""Formulas as a reader would write them, in plain text and in LaTeX. This is for show: no proof depends on it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache

import sympy

from omdcheck.verify.prove.rules.algebra import CACHED, Exp, Expr, Log, factored, size
from omdcheck.verify.prove.rules.intervals import End, ExactInterval
from omdcheck.verify.prove.rules.reading import Reader, Undefined, Unsettled
from omdcheck.verify.prove.rules.region import ANY, NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, ZERO, Region
from omdcheck.verify.prove.rules.terms import Formula, Relation, Term

LONGEST_NUMBER = 24
"""An end of an interval with more characters than this is shown to a few digits."""


@dataclass(frozen=True)
class Math:
    text: str
    latex: str

    def __add__(self, other: Math) -> Math:
        return Math(f"{self.text} {other.text}", f"{self.latex} {other.latex}")


EQUALS, AT_MOST, BELOW = Math("=", "="), Math("≤", r"\le"), Math("<", "<")
BETWEEN = {ZERO: EQUALS, NONNEGATIVE: AT_MOST, POSITIVE: BELOW}
SUM = Math("Σᵢ", r"\sum_i")
RELATIONS = {
    ZERO: Math("= 0", "= 0"),
    POSITIVE: Math("> 0", "> 0"),
    NEGATIVE: Math("< 0", "< 0"),
    NONNEGATIVE: Math("≥ 0", r"\ge 0"),
    NONPOSITIVE: Math("≤ 0", r"\le 0"),
    NONZERO: Math("≠ 0", r"\ne 0"),
    ANY: Math("is finite", r"\text{ is finite}"),
}


@dataclass(frozen=True)
class Notation:
    coordinates: frozenset[Expr]
    points: dict[Formula, Expr]
    """The vectors that are shown by a name."""

    def formula(self, expr: Expr, brackets: bool = False) -> Math:
        """One in the prover's normal form."""
        return self._printed(_tidy(expr), brackets)

    def as_computed(self, formula: Formula, region: Region, brackets: bool = False) -> Math:
        """One as the claim wrote it, but for the side of a `where` that the region rules out."""
        return self._printed(self._converted(formula, region), brackets)

    def relation(self, relation: Relation, region: Region) -> Math:
        lhs, rhs = (self.as_computed(side, region) for side in (relation.lhs, relation.rhs))
        return rhs + RELATIONS[ANY] if relation.signs == ANY else lhs + BETWEEN[relation.signs] + rhs

    def definition(self, point: Formula, region: Region) -> Math:
        return self.formula(self.points[point]) + EQUALS + self._printed(self._converted(point, region, point), False)

    def _converted(self, formula: Formula, region: Region, defined: Formula | None = None) -> Expr:
        reader = Reader(region)

        @cache
        def convert(formula: Formula) -> Expr:
            if formula in self.points and formula is not defined:
                return self.points[formula]
            if not isinstance(formula, Term):
                return _tidy(formula)
            if formula.operation == "where":
                with suppress(Unsettled, Undefined):
                    return convert(formula.operands[1 if reader.truth(formula.operands[0]) else 2])
            return _OPERATIONS[formula.operation](*map(convert, formula.operands))

        return convert(formula)

    def range(self, variable: Expr, interval: ExactInterval) -> Math:
        shown = self.formula(variable)
        if interval.is_point:
            return shown + EQUALS + number(interval.low)
        if isinstance(interval.low, Fraction):
            shown = number(interval.low) + (BELOW if interval.low_is_open else AT_MOST) + shown
        if isinstance(interval.high, Fraction):
            shown = shown + (BELOW if interval.high_is_open else AT_MOST) + number(interval.high)
        return shown

    def _printed(self, expr: Expr, brackets: bool) -> Math:
        printed = _with_indices(expr, self.coordinates.union(self.points.values()))
        return Math(f"({printed.text})", rf"\left({printed.latex}\right)") if brackets and expr.is_Add else printed


@lru_cache(CACHED)
def _with_indices(expr: Expr, vectors: frozenset[Expr]) -> Math:
    """Each vector is shown as its coordinate i."""
    indexed = expr.xreplace({x: sympy.Symbol(f"{x.name}_i") for x in vectors})
    text = _TextPrinter().doprint(indexed).replace("**", "^").replace("*", "·").replace("-", "−")
    latex = sympy.latex(indexed.xreplace({x: _in_ascii(x) for x in indexed.free_symbols}), ln_notation=True)
    return Math(text, latex)


def _in_ascii(variable: Expr) -> Expr:
    return sympy.Symbol(variable.name.replace("ₜ", "_t").replace("′", "'").replace("π", "pi"))


class _TextPrinter(sympy.printing.StrPrinter):  # type: ignore[misc]
    def _print_log(self, expr: Expr) -> str:
        return f"ln({self._print(expr.args[0])})"

    def _print_Abs(self, expr: Expr) -> str:
        return f"|{self._print(expr.args[0])}|"

    def _print_Exp1(self, expr: Expr) -> str:
        return "exp(1)"


def number(value: End) -> Math:
    """Exactly, as a decimal where that is short."""
    exact = Fraction(value)
    try:
        decimal = repr(float(exact)).removesuffix(".0").replace("e-0", "e-")
    except OverflowError:
        decimal = str(sympy.Rational(*exact.as_integer_ratio()).evalf(17))
    text = decimal if Fraction(decimal) == exact else str(exact)
    if len(text) > LONGEST_NUMBER:
        text = f"{decimal}…"
    latex = re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", text).replace("…", r"\dots")
    return Math(text.replace("-", "−"), re.sub(r"^(-?)1 \\cdot ", r"\1", latex))


@lru_cache(CACHED)
def _tidy(expr: Expr) -> Expr:
    """The shortest of a few ways to write a product, which differ in its longest factor."""
    factors = sympy.Mul.make_args(expr)
    sums = [factor for factor in factors if factor.is_Add]
    if not sums:
        return _with_powers(expr)
    longest = max(sums, key=size)
    forms = []
    for carried in (sympy.S.One, sympy.Mul(*[factor for factor in factors if _is_power_of(factor, Exp)])):
        terms = [term * carried for term in longest.args]
        outside = _with_powers(sympy.Mul(*[factor for factor in factors if factor != longest]) / carried)
        forms += [outside * _with_powers(sympy.Add(*terms)), outside * _collected(terms)]
    return min(forms, key=size)


def _collected(terms: list[Expr]) -> Expr:
    """Their sum, with each exponential and logarithm written once."""
    coefficients: dict[Expr, Expr] = defaultdict(lambda: sympy.S.Zero)
    for term in terms:
        atoms = sympy.Mul(*[factor for factor in sympy.Mul.make_args(term) if _is_power_of(factor, Exp, Log)])
        coefficients[atoms] += term / atoms
    return sympy.Add(*[_with_powers(factored(coefficient).expr * atoms) for atoms, coefficient in coefficients.items()])


def _is_power_of(factor: Expr, *kinds: type) -> bool:
    return isinstance(factor.as_base_exp()[0], kinds)


def _with_powers(expr: Expr) -> Expr:
    """exp(a ln p) is written pᵃ, and the powers of one base are joined."""
    if expr.is_Add:
        return sympy.Add(*map(_with_powers, expr.args))
    exponents: dict[Expr, Expr] = defaultdict(lambda: sympy.S.Zero)
    for factor in sympy.Mul.make_args(expr):
        base, exponent = factor.as_base_exp()
        if isinstance(base, Exp):
            logarithms = [part for part in sympy.Mul.make_args(base.args[0]) if isinstance(part, Log)]
            if logarithms:
                exponents[_with_powers(logarithms[0].args[0])] += _with_powers(exponent * base.args[0] / logarithms[0])
            else:
                exponents[sympy.E] += exponent * _with_powers(base.args[0])
        elif isinstance(base, Log):
            exponents[sympy.log(_with_powers(base.args[0]))] += exponent
        else:
            exponents[_with_powers(base) if base.is_Add else base] += exponent
    return sympy.Mul(*[base ** sympy.together(exponent) for base, exponent in exponents.items()])


_OPERATIONS: dict[str, Callable[..., Expr]] = {
    "add": sympy.Add,
    "multiply": sympy.Mul,
    "power": lambda a, b: sympy.Pow(a, b, evaluate=not (b.is_Number and abs(b) > 1000)),
    "exp": sympy.exp,
    "log": sympy.log,
    "abs": lambda a: sympy.Abs(a, evaluate=False),
    "where": sympy.Function("where"),
    "nonnegative": lambda a: sympy.Ge(a, 0, evaluate=False),
    "not": lambda condition: condition.negated if condition.is_Relational else sympy.Function("not")(condition),
    "and": sympy.Function("both"),
}
