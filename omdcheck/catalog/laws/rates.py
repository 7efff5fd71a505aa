"""The rate of each round: fixed, on a schedule that a user may state, or AdaHedge's. Each is a `law.Rate`."""

import ast
import functools
import math
from collections.abc import Callable

import numpy as np

from omdcheck.catalog.laws.allowances import UNKNOWN
from omdcheck.catalog.laws.evidence import Evidence, Parameters
from omdcheck.catalog.laws.interval import Array, Interval, exactly
from omdcheck.catalog.laws.law import Rate
from omdcheck.loading import UsageError

LONGEST_SCHEDULE = 200
"""Characters. That is ample for any formula, and keeps its nesting far from Python's limit on recursion."""

_OPERATORS: dict[type[ast.operator], np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
_FUNCTIONS: dict[str, np.ufunc] = {
    "sqrt": np.sqrt,
    "log": np.log,
    "exp": np.exp,
    "floor": np.floor,
    "min": np.minimum,
    "max": np.maximum,
}


def fixed(eta: Callable[[Parameters], float]) -> Rate:
    return lambda seen: exactly(np.full_like(seen.t, eta(seen.parameters)))


def scheduled(seen: Evidence) -> Interval:
    return exactly(evaluate(seen.parameters["schedule"], seen.t, seen.parameters["d"]))


def evaluate(schedule: str, t: Array, d: int) -> Array:
    """The rates that an expression in t and d gives. It is parsed and never run, since a stored case may hold it."""
    try:
        with np.errstate(all="ignore"):
            rates = _value(_parsed(schedule), {"t": t, "d": float(d)}) + np.zeros_like(t)
    except (SyntaxError, ValueError):
        raise UsageError(
            f"The schedule {schedule!r} is not understood. Write at most {LONGEST_SCHEDULE} characters, with numbers, "
            f"t, d, + - * / ** and {', '.join(_FUNCTIONS)}, as in 1/sqrt(t)."
        ) from None
    is_rate = (rates > 1 / UNKNOWN) & (rates < UNKNOWN)
    if not is_rate.all():
        first = is_rate.argmin()
        raise UsageError(
            f"The schedule {schedule} gives {rates.flat[first]} at t = {t.flat[first]:.0f}, d = {d}. "
            "A rate must be positive and finite."
        )
    return rates


@functools.lru_cache
def _parsed(schedule: str) -> ast.expr:
    if len(schedule) > LONGEST_SCHEDULE:
        raise SyntaxError
    return ast.parse(schedule.strip(), mode="eval").body


def _value(node: ast.expr, variables: dict[str, Array | float]) -> Array | float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(id=name) if name in variables:
            return variables[name]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand, variables)
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
            return _OPERATORS[type(operator)](_value(left, variables), _value(right, variables))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
            if len(arguments) == _FUNCTIONS[name].nin:
                return _FUNCTIONS[name](*(_value(argument, variables) for argument in arguments))
    raise SyntaxError


_BELOW_UNDERFLOW = 1.05
"""A sum of weights that vanishes is taken as the underflow threshold to this power, so that it has a logarithm. The
result is under any probability that counts, and is still a normal float64: 1e-292 becomes 3e-307."""


def adaptive(seen: Evidence) -> Interval:
    """AdaHedge's η = ln d/Δ, where Δ adds up the mixability gaps ⟨x, g⟩ + ln⟨x, exp(−ηg)⟩/η of the subject's own x.

    A gap rises with the rate. So the upper bound on Δ, which gives the slowest rate, gives the least next gap.
    """
    accuracy = seen.accuracy
    n, d = seen.x.low.shape
    log_d = math.log(d)
    g = seen.g.low
    size = np.maximum(abs(g).max(axis=1), 1).cumsum()

    # Where a probability underflowed, the greatest gap takes it as the most that it could be, and the least gap as 0.
    x_most = seen.x.high + accuracy.underflow
    x_most = x_most / x_most.sum(axis=1, keepdims=True)
    x_least = np.maximum(x_most - 2 * accuracy.underflow, 0)
    centred = g - (x_most * g).sum(axis=1, keepdims=True)
    mean_deviation = (x_most * abs(centred)).sum(axis=1)
    best = centred.min(axis=1)
    behind_best = centred - best[:, None]
    least_sum = accuracy.underflow**_BELOW_UNDERFLOW

    def gap(row: int, x: Array, eta: float) -> float:
        return math.log(max(x[row] @ np.exp(-eta * behind_best[row]), least_sum)) / eta - best[row]

    rates = Interval(np.empty((n, 1)), np.empty((n, 1)))
    delta_low = 0.0
    delta_high = 0.0
    for row in range(n):
        slowest = log_d / max(delta_high, 1 / UNKNOWN)
        fastest = log_d / max(delta_low, 1 / UNKNOWN)
        rates.low[row] = slowest
        rates.high[row] = fastest
        least_gap = gap(row, x_least, slowest)
        greatest_gap = gap(row, x_most, fastest)

        # An error in x enters both terms of the gap. However large, it moves neither by more than the losses' spread.
        x_error = min(accuracy.of_normaliser(fastest * (size[row] - 1), q=1), 1)
        from_x = 2 * x_error * (mean_deviation[row] + greatest_gap)
        # In the paper's form a gap is a difference of two soft minima of the totals, so it is rounded like them.
        from_rounding = accuracy.rounding(size[row] + (d + log_d) / slowest)
        doubt = from_x + from_rounding
        delta_low = delta_low + max(least_gap - doubt, 0)
        delta_high = delta_high + greatest_gap + doubt
    return rates
