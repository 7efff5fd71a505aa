"""The functions that are formulas of others. Each is written once, for the search and for the prover.

The formulas are plain NumPy. They come down to the operators and a few primitives, such as `exp`, `log`, `where`, `sum`
and `size`, which `Value` and the prover's `Symbolic` each supply. Either may also have a function of this table as a
primitive, as `Value` has a more accurate `expm1`. Each formula first takes `lift`, which makes one of those numbers.
"""

import math
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any, TypeVar

import numpy as np

from omdcheck.language.constants import Unsupported

Lift = Callable[[Any], Any]
Axis = int | tuple[int, ...] | None
Formula = TypeVar("Formula", bound=Callable[..., Any])

DERIVED: dict[Any, Callable[..., Any]] = {}
"""The formula of each function. SciPy is optional, so its functions are entered by name."""
SYNONYMS: dict[Any, Any] = {
    math.exp: np.exp, math.expm1: np.expm1, math.exp2: np.exp2, math.log1p: np.log1p, math.log2: np.log2,
    math.log10: np.log10, math.sqrt: np.sqrt, math.cbrt: np.cbrt, math.pow: np.power, math.fabs: np.absolute,
    math.sin: np.sin, math.cos: np.cos, math.tan: np.tan, math.asin: np.arcsin, math.acos: np.arccos,
    math.atan: np.arctan, math.sinh: np.sinh, math.cosh: np.cosh, math.tanh: np.tanh, math.asinh: np.arcsinh,
    math.acosh: np.arccosh, math.atanh: np.arctanh, math.hypot: np.hypot, math.fsum: np.sum, math.isfinite: np.isfinite,
    np.float_power: np.power, np.fabs: np.absolute, np.fmin: np.minimum, np.fmax: np.maximum, np.amin: np.min,
    np.amax: np.max, "scipy.special.gamma": math.gamma, "scipy.special.gammaln": math.lgamma,
    "scipy.special.erf": math.erf, "scipy.special.erfc": math.erfc, "scipy.special.expm1": np.expm1,
    "scipy.special.log1p": np.log1p,
}  # fmt: skip
ALWAYS_ARRAYS = frozenset([np.where, np.array, np.asarray, np.copy])
"""Of numbers these make an array of no axes, which `+=` changes under each of its names. The others give a number."""
SCIPY_MODULES = ("scipy.special", "scipy.stats")


def entry_of(function: Any) -> Any:
    """The key under which the tables have a function, if they have it."""
    name = getattr(function, "__name__", "")
    for module in SCIPY_MODULES:
        if module in sys.modules and vars(sys.modules[module]).get(name) is function:
            function = f"{module}.{name}"
    return SYNONYMS.get(function, function)


def _derives(function: object) -> Callable[[Formula], Formula]:
    def enter(formula: Formula) -> Formula:
        DERIVED[function] = formula
        return formula

    return enter


# Number by number


def _x_log(x: Any, logarithm: Any) -> Any:
    """The product, which is 0 wherever x is."""
    return np.where(x == 0, 0, x * logarithm)


def _relative_entropy(x: Any, y: Any) -> Any:
    return _x_log(x, np.log(x) - np.log(y))


ELEMENTWISE: dict[Any, Callable[..., Any]] = {
    np.square: lambda a: a**2,
    np.sqrt: lambda a: a ** Fraction(1, 2),
    np.cbrt: lambda a: np.sign(a) * abs(a) ** Fraction(1, 3),
    np.sign: lambda a: np.where(a > 0, 1, np.where(a < 0, -1, 0)) + 0 * a,  # The last term gives it the type of a.
    np.heaviside: lambda a, at_zero: np.where(a == 0, at_zero, (1 + np.sign(a)) / 2),
    np.ceil: lambda a: -np.floor(-a),
    np.trunc: lambda a: np.sign(a) * np.floor(abs(a)),
    np.isfinite: lambda a: abs(a) < math.inf,
    np.exp2: lambda a: 2**a,
    np.expm1: lambda a: np.exp(a) - 1,
    np.log1p: lambda a: np.log(1 + a),
    np.logaddexp: lambda a, b: np.log(np.exp(a) + np.exp(b)),
    np.cosh: lambda a: (np.exp(a) + np.exp(-a)) / 2,
    np.sinh: lambda a: (np.exp(a) - np.exp(-a)) / 2,
    np.tanh: lambda a: (np.exp(2 * a) - 1) / (np.exp(2 * a) + 1),
    np.dot: lambda a, b: a @ b if a.ndim and b.ndim else a * b,
    np.inner: lambda a, b: np.dot(a, b.T),
    np.vdot: lambda a, b: np.ravel(a) @ np.ravel(b),
    "scipy.special.expit": lambda a: 1 / (1 + np.exp(-a)),
    "scipy.special.log_expit": lambda a: -np.logaddexp(0, -a),
    "scipy.special.logit": lambda p: np.log(p) - np.log1p(-p),
    "scipy.special.xlogy": lambda x, y: _x_log(x, np.log(y)),
    "scipy.special.xlog1py": lambda x, y: _x_log(x, np.log1p(y)),
    "scipy.special.entr": lambda x: -_x_log(x, np.log(x)),
    "scipy.special.rel_entr": _relative_entropy,
    "scipy.special.kl_div": lambda x, y: _relative_entropy(x, y) - x + y,
}
"""These take nothing but arrays."""


def _on_lifted(formula: Callable[..., Any], lift: Lift, /, *operands: object) -> Any:
    return formula(*map(lift, operands))


DERIVED.update({function: partial(_on_lifted, formula) for function, formula in ELEMENTWISE.items()})


@_derives(math.log)
def _log(lift: Lift, x: object, base: object = None) -> Any:
    return np.log(lift(x)) if base is None else np.log(lift(x)) / np.log(lift(base))


DERIVED[np.log2] = lambda lift, x: _log(lift, x, 2)
DERIVED[np.log10] = lambda lift, x: _log(lift, x, 10)


@_derives(np.hypot)
def _hypotenuse(lift: Lift, *sides: object) -> Any:
    return np.sqrt(sum(lift(side) ** 2 for side in sides))


@_derives(np.clip)
def _clip(lift: Lift, a: object, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    clipped = +lift(a)
    for limit, end in ((np.maximum, a_min), (np.maximum, min), (np.minimum, a_max), (np.minimum, max)):
        clipped = clipped if end is None else limit(clipped, end)
    return clipped


@_derives(np.isclose)
def _isclose(lift: Lift, a: object, b: object, rtol: Any = Fraction(1, 10**5), atol: Any = Fraction(1, 10**8)) -> Any:
    return abs(lift(a) - b) <= abs(lift(b)) * rtol + atol


@_derives(np.allclose)
def _allclose(lift: Lift, a: object, b: object, *tolerances: object, **named: object) -> Any:
    return np.all(_isclose(lift, a, b, *tolerances, **named))


@_derives(math.isclose)
def _math_isclose(lift: Lift, a: object, b: object, *, rel_tol: Any = Fraction(1, 10**9), abs_tol: Any = 0) -> Any:
    larger = np.maximum(abs(lift(a)), abs(lift(b)))
    return abs(lift(a) - b) <= np.maximum(larger * rel_tol, abs_tol)


# Along an axis


@_derives(np.mean)
def _mean(lift: Lift, a: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    a = lift(a)
    return np.sum(a, axis, keepdims=keepdims) / np.size(a, axis)


@_derives(np.average)
def _average(lift: Lift, a: Any, axis: int | None = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is None:
        return _mean(lift, a, axis, keepdims=keepdims)
    a, weights = lift(a), lift(weights)
    if weights.ndim == 1 and a.ndim > 1 and axis is not None:  # The weights run along the axis.
        weights = np.expand_dims(weights, [other for other in range(a.ndim) if other != axis % a.ndim])
    if weights.ndim != a.ndim:
        raise TypeError("The weights must have the shape of the array, or run along its axis.")
    return np.sum(a * 1 * weights, axis, keepdims=keepdims) / np.sum(weights, axis, keepdims=keepdims)


@_derives(np.var)
def _variance(lift: Lift, a: Any, axis: Axis = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    a = lift(a)
    squares = (a - _mean(lift, a, axis, keepdims=True)) ** 2
    count = np.maximum(lift(np.size(a, axis) - ddof), 0) if ddof else np.size(a, axis)
    return np.sum(squares, axis, keepdims=keepdims) / count


@_derives(np.std)
def _deviation(lift: Lift, a: object, axis: Axis = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sqrt(_variance(lift, a, axis, ddof=ddof, keepdims=keepdims))


@_derives(np.ptp)
def _spread(lift: Lift, a: object, axis: Axis = None, *, keepdims: bool = False) -> Any:
    return np.max(lift(a), axis, keepdims=keepdims) - np.min(lift(a), axis, keepdims=keepdims)


@_derives(np.linalg.norm)
def _norm(lift: Lift, x: Any, ord: Any = None, axis: int | None = None, keepdims: bool = False) -> Any:
    x = lift(x) * 1
    if isinstance(axis, tuple) or (axis is None and x.ndim != 1 and ord is not None):
        return _matrix_norm(x, ord, is_plain_call=axis is None and not keepdims)
    if ord is None or (isinstance(ord, int) and ord == 2):
        return np.sqrt(np.sum(x**2, axis, keepdims=keepdims))
    if isinstance(ord, float) and math.isinf(ord):
        return np.max(abs(x), axis, keepdims=keepdims) if ord > 0 else np.min(abs(x), axis, keepdims=keepdims)
    if isinstance(ord, int | float) and ord == 0:
        return np.sum(x != 0, axis, keepdims=keepdims)
    return np.sum(abs(x) ** ord, axis, keepdims=keepdims) ** (1 / lift(ord))


def _matrix_norm(x: Any, order: Any, is_plain_call: bool) -> Any:
    if is_plain_call and x.ndim == 2:
        if isinstance(order, str) and order == "fro":
            return np.sqrt(np.sum(x**2))
        if order == 2:
            return np.sqrt(np.maximum(np.linalg.eigvalsh(x.T @ x)[-1], 0))
        if order == 1 or order == math.inf:
            return np.max(np.sum(abs(x), 0 if order == 1 else 1))
    raise Unsupported("Of a matrix's norms, a claim can use 'fro', 1, 2 and inf. For the norms of rows, give axis=1.")


@_derives("scipy.special.logsumexp")
def _logsumexp(lift: Lift, a: Any, axis: Axis = None, b: Any = None, keepdims: bool = False) -> Any:
    a, b = (lift(a), 1) if b is None else _broadcast(lift(a), lift(b))
    shift = a._shift(axis)
    logarithm = np.log(np.sum(np.exp(a - shift) * b, axis, keepdims=True)) + shift
    return logarithm if keepdims or not logarithm.ndim else np.squeeze(logarithm, axis)


@_derives("scipy.special.log_softmax")
def _log_softmax(lift: Lift, x: object, axis: Axis = None) -> Any:
    return lift(x) - _logsumexp(lift, x, axis, keepdims=True)


@_derives("scipy.special.softmax")
def _softmax(lift: Lift, x: Any, axis: Axis = None) -> Any:
    x = lift(x)
    return _normalised(np.exp(x - x._shift(axis)), axis)


@_derives("scipy.stats.entropy")
def _entropy(lift: Lift, pk: object, qk: object = None, base: object = None, axis: int = 0) -> Any:
    if qk is None:
        p = _normalised(lift(pk), axis)
        terms = -_x_log(p, np.log(p))
    else:
        p, q = _broadcast(lift(pk), lift(qk))
        terms = _relative_entropy(_normalised(p, axis), _normalised(q, axis))
    return np.sum(terms, axis) if base is None else np.sum(terms, axis) / _log(lift, base)


def _broadcast(a: Any, b: Any) -> tuple[Any, Any]:
    return a + 0 * b, b + 0 * a


def _normalised(weights: Any, axis: Axis) -> Any:
    return weights / np.sum(weights, axis, keepdims=True)
