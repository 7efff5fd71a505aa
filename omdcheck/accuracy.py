"""Is the code right? One call of `f64` against `mp` on the same floats, within the limits that `f64` promises."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from types import ModuleType
from typing import Any

import numpy as np

from omdcheck import f64, mp
from omdcheck.f64.algebra import Multiple, Sum
from omdcheck.f64.regularizers import Custom
from omdcheck.f64.regularizers import regularizer as f64_regularizer
from omdcheck.inputs import Ball, Box, DomainError, Float64RangeError
from omdcheck.mp import regularizers as mp_regularizers
from omdcheck.mp.regularizers import regularizer as mp_regularizer


@dataclass(frozen=True)
class Limit:
    """An error of `relative` · |exact|, plus `ulps` times what a change of one ulp in the inputs does to the answer."""

    relative: float
    ulps: int


DIRECT = Limit(1e-14, 64)
"""A few operations, each within an ulp, that cancel by a factor of 10 at most: under 45 ulps."""
EXPONENTIAL = Limit(1e-12, 64)
"""The result is exp(t) with |t| < 745, so the few ulps of error in t become up to 4,500 ulps."""
LIMITS = {
    "value": DIRECT,
    "grad": DIRECT,
    "hess_diag": DIRECT,
    "bregman": Limit(DIRECT.relative, 0),
    "grad_inverse": EXPONENTIAL,
    "mirror_step": EXPONENTIAL,
    "project": EXPONENTIAL,
    "omd_step": EXPONENTIAL,
    "update": EXPONENTIAL,
}
EUCLIDEAN = 1e-15
"""The Euclidean projection subtracts, so its error is a few ulps of the largest of 1, |x| and |ηg|."""
RANGE = 1e300
"""Beyond this and below its inverse, a step on the way may overflow or underflow. Such sizes all count as equal."""

NEWTON_COST = 8
"""Newton's method on a gradient takes about this many times as long as a closed form for its inverse."""
FORMULA_COST = 4
"""A user's formula runs on the values of a claim, which are about this many times slower than plain numbers."""
WEIGHTED_PROJECTION_COST = 4
"""With a weight for each arm, a projection has a search of its own for where to measure the multiplier from."""


class Mismatch(AssertionError):
    """The two references disagree on a call."""


def function(reference: ModuleType, name: str) -> Callable[..., Any]:
    """A function of a reference, or a method of its regularizers as a function of `psi`."""
    if name in reference.__all__:
        return getattr(reference, name)
    regularizer = f64_regularizer if reference is f64 else mp_regularizer
    return lambda psi, *args, **kwargs: getattr(regularizer(psi), name)(*args, **kwargs)


def twin(argument: Any, weights: Iterator[Any] | None = None) -> Any:
    """The regularizer of `mp` for one of `f64`. Any other argument serves both.

    `weights` take the place of its own, in the order of `_weights`.
    """
    if isinstance(argument, Sum):
        left, right = twin(argument.left, weights), twin(argument.right, weights)
        return left + (right if weights is None else right * next(weights))
    if isinstance(argument, Multiple):
        weight = argument.weight if weights is None else next(weights)
        return twin(argument.psi, weights) * weight
    if isinstance(argument, Custom):
        return mp_regularizer(argument.source)
    if isinstance(argument, f64.Tsallis):
        return mp.Tsallis(argument.q)
    if isinstance(argument, f64.NegativeEntropy | f64.LogBarrier | f64.Euclidean):
        return getattr(mp, type(argument).__name__)()
    return argument


def _weights(psi: Any) -> list[Any]:
    """The weights within a regularizer of `f64`. They are inputs too, to which the answer may be sensitive.

    So is the ratio of the two parts of a sum, which is 1: the parts may cancel, and each is rounded.
    """
    if isinstance(psi, Sum):
        return [*_weights(psi.left), *_weights(psi.right), 1.0]
    return [psi.weight, *_weights(psi.psi)] if isinstance(psi, Multiple) else []


def _promises_accuracy(psi: Any) -> bool:
    """A user's formulas in float64 do not."""
    if isinstance(psi, Sum):
        return _promises_accuracy(psi.left) and _promises_accuracy(psi.right)
    return _promises_accuracy(psi.psi) if isinstance(psi, Multiple) else not isinstance(psi, Custom)


def relative_cost(name: str, psi: Any) -> float:
    """Roughly how many times longer the call `name` takes with this regularizer than with a built-in one.

    `psi` may be of either reference. A search budgets by such counts, so that the machine's load changes no verdict.
    """
    psi = getattr(psi, "_mp", psi)
    is_solved = name in ("grad_inverse", "mirror_step", "project", "omd_step", "update")
    if isinstance(psi, Multiple | mp_regularizers.Multiple):
        is_weighted_projection = isinstance(psi.weight, tuple) and name in ("project", "omd_step", "update")
        return relative_cost(name, psi.psi) + (WEIGHTED_PROJECTION_COST if is_weighted_projection else 0)
    if isinstance(psi, Sum | mp_regularizers.Sum):
        parts = relative_cost("grad", psi.left) + relative_cost("grad", psi.right)
        return parts * (NEWTON_COST if is_solved else 1)
    if isinstance(psi, Custom | mp_regularizers.Custom):
        return FORMULA_COST * (NEWTON_COST if is_solved and psi.slope_inverse is None else 1)
    return 1


def checked_call(name: str, psi: Any, *args: Any, digits: int = 20) -> Any:
    """The result of `name(psi, *args)` in `f64`, once `mp` has agreed with it or has refused the call too."""
    psi = f64_regularizer(psi)
    if not _promises_accuracy(psi):
        return function(f64, name)(psi, *args)
    limit, absolute = LIMITS[name], 0.0
    if isinstance(args[-1], Box | Ball):
        limit, absolute = _limit_off_the_simplex(psi, args[-1])
    elif isinstance(psi, f64.Euclidean) and name in ("project", "omd_step"):
        step = np.multiply(args[1], args[2]) if name == "omd_step" else 0
        limit, absolute = Limit(0, 0), EUCLIDEAN * max(1, np.abs(args[0]).max(), np.abs(step).max())
    elif psi._is_quadratic and name in ("project", "omd_step"):
        absolute = EUCLIDEAN

    def in_mp(*nudged: Any) -> Any:
        return function(mp, name)(twin(psi, iter(nudged[len(args) :])), *nudged[: len(args)])

    with mp.precision(digits):
        return _agreed(
            lambda: f"{name}({_shown(psi, *args)})",
            lambda: function(f64, name)(psi, *args),
            in_mp,
            (*args, *_weights(psi)),
            limit,
            absolute,
        )


def checked_update(
    recipe: tuple[str, Any, dict[str, Any]], learner: Any, *feedback: Any, digits: int = 20, **named: Any
) -> None:
    """Update a learner of `f64`, made by `name(*args, **kwargs)`, and compare with `mp`'s step from the same state.

    `named` is feedback by keyword, such as `probability`.
    """
    named = {key: value for key, value in named.items() if value is not None}
    if not _promises_accuracy(learner.psi):
        learner.update(*feedback, **named)
        return
    name, args, kwargs = recipe
    limit, absolute = LIMITS["update"], EUCLIDEAN if learner.psi._is_quadratic else 0
    if isinstance(learner.onto, Box | Ball):
        limit, absolute = _limit_off_the_simplex(learner.psi, learner.onto)
    state = copy.deepcopy(learner._state())

    def call() -> str:
        made = f"{name}({_shown(*args, **kwargs)})"
        return f"{made}.update({_shown(*feedback, **named)}) from the state {_shown(**state)}"

    def in_f64() -> Any:
        learner.update(*feedback, **named)
        return learner.point()

    def in_mp(*nudged: Any) -> Any:
        other = getattr(mp, name)(*map(twin, args), **{key: twin(value) for key, value in kwargs.items()})
        values = iter(nudged)
        other._restore(**{key: next(values) for key in state})
        other.update(*[next(values) for _ in feedback], **{key: next(values) for key in named})
        return other.point()

    with mp.precision(digits):
        _agreed(call, in_f64, in_mp, (*state.values(), *feedback, *named.values()), limit, absolute)


def _limit_off_the_simplex(psi: Any, onto: Box | Ball) -> tuple[Limit, float]:
    """The limit for a step, and an error that it may have besides. A ball of the norm 1 is a simplex, scaled."""
    if isinstance(onto, Ball) and onto.norm == 1:
        return DIRECT, EUCLIDEAN * float(onto.radius)
    return DIRECT if psi._is_quadratic else EXPONENTIAL, 0


def _agreed(
    call: Callable[[], str],
    in_f64: Callable[[], Any],
    in_mp: Callable[..., Any],
    inputs: tuple[Any, ...],
    limit: Limit,
    absolute: float,
) -> Any:
    got, exact = _outcome(in_f64), _outcome(in_mp, *inputs)
    if isinstance(got, DomainError):
        # Only float64 can overflow; and at the edge of the domain, rounding may fall on either side.
        if (
            isinstance(exact, DomainError)
            or isinstance(got, Float64RangeError)
            or any(isinstance(_outcome(in_mp, *near), DomainError) for near in _neighbours(inputs, limit.ulps))
        ):
            raise got
        raise Mismatch(f"{call()}: f64 refuses it ({got}), and mp does not.")
    if isinstance(exact, DomainError):
        if all(isinstance(_outcome(in_mp, *near), DomainError) for near in _neighbours(inputs, limit.ulps)):
            raise Mismatch(f"{call()}: mp refuses it ({exact}), and f64 does not.")
        raise exact
    if np.shape(got) != np.shape(exact):
        raise Mismatch(f"{call()}: f64 returns the shape {np.shape(got)}, and mp {np.shape(exact)}.")
    values, truths = np.ravel(got), np.ravel(exact)
    errors = _distances(values, truths)
    base = limit.relative * _distances(np.zeros(len(truths)), truths) + absolute + 1 / RANGE
    allowed = base
    neighbours = _neighbours(inputs, 1 if limit.ulps else 0)
    while not (errors <= allowed).all():
        if (near := next(neighbours, None)) is None:
            i = int(np.argmin(errors <= allowed))
            raise Mismatch(
                f"{call()}: f64 gives {float(values[i])!r} and mp gives {truths[i]}"
                f"{f' in coordinate {i}' if np.ndim(got) else ''}. "
                f"They are {errors[i]:.3g} apart, and the limit is {allowed[i]:.3g}."
            )
        moved = _outcome(in_mp, *near)
        change = np.inf if isinstance(moved, DomainError) else _distances(np.ravel(moved), truths)
        allowed = np.maximum(allowed, base + limit.ulps * change)
    return got


def _outcome(call: Callable[..., Any], *args: Any) -> Any:
    try:
        return call(*args)
    except DomainError as error:
        return error


def _distances(values: Any, truths: Any) -> Any:
    """|value − truth|, subtracted before the truth is rounded. NaN stays NaN, and so meets no limit."""

    def within_range(x: Any) -> Any:
        return RANGE if x > RANGE else -RANGE if x < -RANGE else x.item() if isinstance(x, np.generic) else x

    return np.array([float(abs(within_range(truth) - within_range(value))) for value, truth in zip(values, truths)])


def _neighbours(inputs: tuple[Any, ...], ulps: int) -> Iterator[tuple[Any, ...]]:
    """The inputs with one argument moved by some ulps: as a whole, in patterns that part any two coordinates, and in
    favour of each of its first coordinates. That is few of all the ways, so it can only understate the sensitivity.
    """
    for k, argument in enumerate(inputs if ulps else ()):
        x = np.asarray(argument)
        if x.dtype.kind == "f":
            step = ulps * np.where((x != 0) & (abs(x) < RANGE), np.spacing(x.clip(-RANGE, RANGE)), 0)
            index = np.arange(x.size).reshape(x.shape)
            patterns = [index >> bit & 1 for bit in range((x.size - 1).bit_length() + 1)]
            patterns += [index == i for i in range(min(x.size, 32) if x.size > 2 else 0)]
            for pattern, sign in product(patterns, (1, -1)):
                yield (*inputs[:k], (x + np.where(pattern, -sign, sign) * step)[()], *inputs[k + 1 :])


def _shown(*args: Any, **kwargs: Any) -> str:
    def exact(value: Any) -> str:
        return repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)

    return ", ".join([*map(exact, args), *(f"{key}={exact(value)}" for key, value in kwargs.items())])
