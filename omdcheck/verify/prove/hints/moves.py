"""Steps of algebra and calculus to try. Nothing here is trusted: a bad suggestion costs time, and no more."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import sympy

from omdcheck.verify.prove.hints.samples import falls_from, seen_signs
from omdcheck.verify.prove.rules.algebra import Exp, Expr, Log, derivative, factored, linear, rational, size
from omdcheck.verify.prove.rules.checker import (
    Cases,
    Concave,
    Goal,
    Least,
    Logarithms,
    Product,
    Rejected,
    Rule,
    Substitute,
)
from omdcheck.verify.prove.rules.intervals import ExactInterval
from omdcheck.verify.prove.rules.reading import Undefined, Unsettled, read
from omdcheck.verify.prove.rules.region import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    Region,
    interval_of,
)
from omdcheck.verify.prove.rules.terms import variables_of

Move = tuple[Rule, float]
"""A step, and how much of the search's depth it takes."""
FREE, CHEAP, LIKELY, UNLIKELY = 0, 0.25, 1, 2

NARROWEST = Fraction(1, 2**30)
"""An interval is not cut once it is this narrow, relative to its size."""


def to_prove(goal: Goal) -> Iterator[Move]:
    """For a goal that can be read, and whose sign is not evident."""
    if goal.signs not in (POSITIVE, NONNEGATIVE) or not seen_signs(goal.expr, goal.region) <= goal.signs:
        return
    hard = _hard_factors(goal)
    if len(hard) > 1:
        yield from _separating(goal, hard)
    if len(hard) == 1:
        if goal.expr.free_symbols > hard[0].free_symbols:
            yield _without_easy_factors(goal, hard[0]), FREE
            return
        yield from _conjugates(goal, hard[0])
        yield from _logarithms(goal, hard[0])
    penalty = 0
    if substitution := _substitution(goal, _combinations(goal)):
        yield substitution, CHEAP
        penalty = UNLIKELY
    yield from ((rule, cost + penalty) for rule, cost in _on_one_variable(goal, hard))


def _on_one_variable(goal: Goal, hard: list[Expr]) -> Iterator[Move]:
    for rank, rule in enumerate(_calculus(goal)):
        yield rule, LIKELY if rank == 0 else UNLIKELY
    if len(hard) == 1:
        yield from ((rule, LIKELY / 2) for rule in _rescalings(goal, hard[0]))
    yield from _squares(goal)
    yield from _reciprocals(goal)
    if ratio := _substitution(goal, _ratios(goal)):
        yield ratio, UNLIKELY
    yield from _cuts(goal)


def _hard_factors(goal: Goal) -> list[Expr]:
    """Those whose sign stands in the way."""
    enough = (POSITIVE, NEGATIVE) if goal.signs == POSITIVE else (POSITIVE, NEGATIVE, NONNEGATIVE, NONPOSITIVE)
    return [base for base, k in factored(goal.expr).powers if goal.region.signs(base**k) not in enough]


def _separating(goal: Goal, hard: list[Expr]) -> Iterator[Move]:
    h = min(hard, key=size)
    seen = seen_signs(h, goal.region)
    if seen >= NONZERO:
        yield Cases(h if goal.region.signs(h) != NONNEGATIVE else -h), LIKELY
    else:
        h = -h if -1 in seen else h
        yield Product(h, goal.expr / h), FREE


def _conjugates(goal: Goal, h: Expr) -> Iterator[Move]:
    """a√p − b = (a²p − b²)/(a√p + b), which has one root less."""
    for atom in sorted(h.atoms(Exp), key=sympy.default_sort_key):
        multiple, unit = atom.args[0].as_coeff_Mul()
        line = linear(h, atom)
        if line and multiple == sympy.S.Half and isinstance(unit, Log) and unit.args[0].is_Add:
            conjugate = line[0] * atom - line[1]
            if goal.region.signs(conjugate) in (POSITIVE, NEGATIVE):
                yield _without_easy_factors(goal, h, conjugate), LIKELY


def _logarithms(goal: Goal, h: Expr) -> Iterator[Move]:
    """Compare a term that has an exponential or a power with the rest, if both are positive."""
    easy = factored(goal.expr / h).expr
    for atom in sorted(h.atoms(Exp), key=lambda atom: (size(atom), atom.sort_key()))[-1:]:
        terms = sympy.Add.make_args(h)
        with_atom = sympy.Add(*[term for term in terms if term.has(atom)])
        for a, b in ((with_atom, with_atom - h), (h - with_atom, -with_atom)):
            is_product = all(base == atom or not base.has(atom) for base, _ in factored(with_atom).powers)
            if is_product and goal.region.signs(easy * a) == goal.region.signs(easy * b) == POSITIVE:
                yield Logarithms(easy * a, easy * b), LIKELY


def _rescalings(goal: Goal, h: Expr) -> Iterator[Rule]:
    """Dividing by the coefficient of a logarithm leaves a derivative without it. Or just drop the easy factors."""
    for atom in sorted(h.atoms(Log), key=sympy.default_sort_key):
        line = linear(h, atom)
        if line and line[0].free_symbols & atom.free_symbols and goal.region.signs(line[0]) in (POSITIVE, NEGATIVE):
            yield _without_easy_factors(goal, h, 1 / line[0])
    if factored(goal.expr).powers != ((h, 1),):
        yield _without_easy_factors(goal, h)


def _without_easy_factors(goal: Goal, h: Expr, scale: Expr = sympy.S.One) -> Product:
    """It leaves h · scale to be proved."""
    easy = factored(factored(goal.expr / h).expr / scale).expr
    side = 1 if goal.region.signs(easy) <= NONNEGATIVE else -1
    return Product(side * easy, side * h * scale)


def _calculus(goal: Goal) -> Iterator[Rule]:
    """Points where f may be least, those where it is 0 first."""
    f, region = goal.expr, goal.region
    tight, loose = [], []
    for t in sorted(variables_of(f), key=lambda t: size(factored(derivative(f, t)).expr)):
        slope = factored(derivative(f, t)).expr
        for a in _points_of_interest(goal, t, slope):
            if falls_from(a, t, slope, region):
                continue
            with suppress(Unsettled, Undefined):
                at_point = read(f.xreplace({t: a}), region)
                if at_point == 0:
                    tight.append(Least(t, a, rises_strictly=goal.signs == POSITIVE))
                elif seen_signs(at_point, region) <= goal.signs:
                    loose.append(Least(t, a))
    yield from tight
    for t in variables_of(f):
        if region.interval[t].is_bounded and 1 not in seen_signs(derivative(derivative(f, t), t), region):
            yield Concave(t)
    yield from loose


def _points_of_interest(goal: Goal, t: Expr, slope: Expr) -> list[Expr]:
    """The roots of the derivative that can be written down, the ends, and the usual places where sides meet."""
    interval = goal.region.interval[t]
    points = [sympy.S.Zero, sympy.S.One]
    points += [other for other in variables_of(goal.expr) if goal.region.interval[other] & interval == interval]
    for base, k in factored(slope).powers:
        if k > 0 and base.has(t) and len(goal.region.signs(base)) > 1:
            points += _solutions(base, t)
    points += [root for fact, _ in goal.region.facts if fact.has(t) for root in _solutions(fact, t)]
    points += [rational(end) for end, _ in interval.ends if isinstance(end, Fraction)]
    return [a for a in dict.fromkeys(points) if not a.has(t)]


def _solutions(h: Expr, t: Expr, value: Expr = sympy.S.Zero) -> list[Expr]:
    """The t with h = value, if that can be had by undoing one operation after another."""
    if h == t:
        return [value]
    if isinstance(h, Exp | Log):
        return _solutions(h.args[0], t, Log(value) if isinstance(h, Exp) else Exp(value))
    for inner in [t, *sorted(h.atoms(Exp, Log), key=sympy.default_sort_key)]:
        line = linear(h, inner) if inner.has(t) else None
        if line and line[0] != 0 and not line[0].has(t) and not line[1].has(t):
            return _solutions(inner, t, (value - line[1]) / line[0])
    return []


def _combinations(goal: Goal) -> list[Expr]:
    """What the variables may occur as: the terms of exponents and facts, and b/a for a logarithm of a + b."""
    atoms = sorted(goal.expr.atoms(Exp, Log), key=sympy.default_sort_key)
    found = []
    for inner in [atom.args[0] for atom in atoms] + [fact for fact, _ in goal.region.facts]:
        found += [term.as_coeff_Mul()[1] for term in sympy.Add.make_args(inner) if not term.has(Exp, Log)]
        for t in variables_of(inner) if inner.is_Add else []:
            line = linear(inner, t)
            if line and line[1].free_symbols and goal.region.signs(line[1]) == POSITIVE:
                ratio = factored(line[0] * t / line[1]).expr
                found.append(-ratio if goal.region.signs(ratio) <= NONPOSITIVE else ratio)
    return [h for h in dict.fromkeys(found) if len(h.free_symbols) > 1]


def _ratios(goal: Goal) -> list[Expr]:
    variables = variables_of(goal.expr)
    return [x / y for x, y in itertools.combinations(variables, 2)] if len(variables) <= 3 else []


def _substitution(goal: Goal, candidates: list[Expr]) -> Substitute | None:
    """A new variable for the candidate that leaves the fewest, if any leaves fewer than there are."""
    w = _new_variable(goal.region)
    best, fewest = None, len(goal.expr.free_symbols)
    for h in candidates:
        for t in variables_of(h):
            if inverses := _solutions(sympy.expand_mul(h), t, w):
                rule = Substitute(t, w, h, factored(inverses[0]).expr, _range(goal.region, t, w, h, inverses[0]))
                with suppress(Rejected, Unsettled, Undefined):
                    left = {v for factor in _hard_factors(rule.premises(goal)[-1]) for v in factor.free_symbols}
                    if len(left) < fewest:
                        best, fewest = rule, len(left)
                    break
    return best


def _squares(goal: Goal) -> Iterator[Move]:
    """t = w², for a square root that reaches 0, where it has no derivative."""
    w = _new_variable(goal.region)
    for t in variables_of(goal.expr):
        root = Exp(Log(t) / 2)
        if goal.expr.has(root) and goal.region.interval[t].low == 0:
            yield Substitute(t, w, root, w**2, goal.region.enclosure(root)), CHEAP


def _reciprocals(goal: Goal) -> Iterator[Move]:
    """t = 1/w, for a formula in t alone that may be tight only as t grows without bound."""
    w = _new_variable(goal.region)
    for t in variables_of(goal.expr) if len(goal.expr.free_symbols) == 1 else ():
        interval = goal.region.interval[t]
        if interval.low > 0 and not interval.is_bounded:
            yield Substitute(t, w, 1 / t, 1 / w, interval.reciprocal()), CHEAP


def _new_variable(region: Region) -> Expr:
    return next(w for k in itertools.count(1) if (w := sympy.Symbol(f"w{k}")) not in region.interval)


def _range(region: Region, t: Expr, w: Expr, h: Expr, inverse: Expr) -> ExactInterval:
    """An interval for w = h, narrowed by the facts that turn out to be about w alone."""
    narrowed = Region(region.intervals).with_interval(w, region.enclosure(h) & interval_of(region.signs(h)))
    for fact, signs in region.facts:
        narrowed = narrowed.given(fact.xreplace({t: inverse}), signs) or narrowed
    return narrowed.interval[w]


def _cuts(goal: Goal) -> Iterator[Move]:
    """Cut an interval at 0 or 1, or else in two. In one variable that is cheap, and is how enclosures get sharp."""
    variables = variables_of(goal.expr)
    for t in variables:
        interval = goal.region.interval[t]
        if interval.low < 0 < interval.high:
            yield Cases(t), CHEAP if len(variables) == 1 else UNLIKELY
            return
    if len(variables) > 2:
        return
    for t in variables:
        interval = goal.region.interval[t]
        if (middle := _middle(interval)) is not None:
            is_narrow = len(variables) == 1 and interval.high - interval.low <= abs(middle)
            yield Cases(t - rational(middle)), CHEAP if is_narrow else LIKELY * len(variables)


def _middle(interval: ExactInterval) -> Fraction | None:
    """A short number well inside an interval that does not cross 0, on a log scale if it is wide."""
    if interval.low < 0:
        middle = _middle(-interval)
        return None if middle is None else -middle
    low, high = interval.low, interval.high
    if low < 1 and high > 2:
        return Fraction(1)
    if low >= 1 and high > 4 * low:
        return 2 * Fraction(math.ceil(low)) if high > 16 * low**2 or high < 8 * low else 4 * Fraction(math.ceil(low))
    if not isinstance(low, Fraction) or not isinstance(high, Fraction) or high - low < NARROWEST * high:
        return None
    unit = Fraction(2) ** math.floor(math.log2((high - low) / 2))
    return round((low + high) / 2 / unit) * unit
