"""Checked conversion of arguments to float64. Inside `f64`, coordinates run along axis 0 and the batch follows."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from omdcheck.inputs import DomainError, Float64RangeError, check_unmasked, positive, refusal

Array = NDArray[np.float64]

TINY, HUGE = sys.float_info.min, sys.float_info.max
SHORT = 16
"""A sum of this many terms loses little when they are added one after another."""


def quietly() -> np.errstate:
    """Zeros and underflow give their limits, such as ln 0 = −∞. That is meant, so NumPy need not warn of it."""
    return np.errstate(all="ignore")


def require(ok: Any, name: str, values: Any, rule: str, kind: type[DomainError] = DomainError) -> None:
    """Refuse the first of `values` where `ok` is false."""
    if ok is not np.True_ and np.count_nonzero(ok) < ok.size:  # quicker than `all`
        error = refusal(name, np.broadcast_to(values, ok.shape)[~ok][0], rule, kind)
        error._refused = ~ok
        raise error


def floats(name: str, values: ArrayLike) -> Array:
    if type(values) is np.ndarray and values.dtype == np.float64:
        return values
    _check_unmasked(name, values)
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cSU":
            raise TypeError
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise refusal(name, values, "be an array of real numbers") from None


def _check_unmasked(name: str, values: Any) -> None:
    """The rows of a batch may be masked too. A masked number in a list becomes NaN."""
    if not isinstance(values, list | tuple):
        check_unmasked(name, values)
    elif values and not isinstance(values[0], float | int):
        for row in values:
            _check_unmasked(name, row)


def representable(name: str, values: Array) -> Array:
    """A result, which must not have overflowed."""
    require(np.isfinite(values), name, values, "lie in the range of float64", Float64RangeError)
    return values


def finite(name: str, values: ArrayLike) -> Array:
    array = floats(name, values)
    require(np.isfinite(array), name, array, "be finite")
    return array


def vectors(axis: int, **named: ArrayLike) -> list[Array]:
    """Finite vectors of one length, broadcast against each other, with their coordinates moved to axis 0.

    One vector goes with every member of a batch, whichever the axis.
    """
    arrays = {name: finite(name, values) for name, values in named.items()}
    rank = max([array.ndim for array in arrays.values()])
    moved = []
    for name, array in arrays.items():
        if array.ndim == 0:
            raise refusal(name, array, "be a vector")
        if not -rank <= axis < rank:
            raise refusal("axis", axis, f"be one of the {rank} axes of the input")
        padded = array[(None,) * (rank - array.ndim)]
        moved.append(padded.swapaxes(0, -1 if array.ndim == 1 else axis))
        if not len(moved[-1]):
            raise refusal(name, [], "have at least one coordinate")
    if len(moved) == 1 or moved[0].shape == moved[1].shape:
        return moved
    if len(moved[0]) != len(moved[1]) or any(1 != a != b != 1 for a, b in zip(moved[0].shape, moved[1].shape)):
        shapes = " and ".join(f"{name} has shape {array.shape}" for name, array in arrays.items())
        raise DomainError(f"{shapes}, but they must have the same length, in batches that match")
    return list(np.broadcast_arrays(*moved))


def total(terms: Array, axis: int) -> Any:
    """The sum over the coordinates, in the caller's order of axes."""
    # NumPy sums pairwise only along contiguous memory. In sequence, the error would grow like d.
    terms = terms.swapaxes(0, axis)
    if terms.shape[axis] > SHORT:
        return np.ascontiguousarray(np.moveaxis(terms, axis, -1)).sum(-1)
    return terms.sum(axis)


def rate(name: str, value: Any) -> float:
    """A positive number, as a float."""
    if type(value) is float and 0 < value < math.inf:
        return value
    number = positive(name, value)
    if not math.ulp(0) <= number <= HUGE:
        raise refusal(name, value, "lie in the range of float64", Float64RangeError)
    return float(number)


def largest(values: Array) -> Any:
    """The largest coordinate, or NaN if there is one. On a short vector, `argmax` is much quicker than `max`."""
    return values[values.argmax()] if values.ndim == 1 else values.max(0)


def smallest(values: Array) -> Any:
    """The smallest coordinate, or NaN if there is one."""
    return values[values.argmin()] if values.ndim == 1 else values.min(0)


def summed(values: Array) -> Any:
    """The sum of the coordinates. Python adds a short vector in less time than NumPy takes to start."""
    return sum(values.tolist()) if values.ndim == 1 and len(values) <= SHORT else np.add.reduce(values)


def dot(a: Array, b: Array) -> Any:
    """The inner product over the coordinates. For one vector it is Python's float, whose arithmetic is quicker."""
    return float(a.dot(b)) if a.ndim == 1 else np.einsum("i...,i...->...", a, b)


def is_moderate(values: Array) -> bool:
    """A quick test that one vector is finite and far from overflow. Call it `quietly`. Any batch fails it."""
    return values.ndim == 1 and math.isfinite(values.dot(values))


def coordinate(values: Array, index: Any) -> Any:
    """The coordinate with this index, which may differ between the members of a batch."""
    return values[index] if values.ndim == 1 else np.take_along_axis(values, index[None], 0)[0]


def left_over(count: Any, cap: float) -> Array:
    """1 − count · cap. A rounded product would lose it where it is tiny, as with three caps of 1/3."""
    coarse = float(np.float32(cap))
    return (1 - count * coarse) - count * (cap - coarse)


def in_range(state: Array, g: Array, before: Array | None = None) -> Array:
    """The new state, unless the loss vector g has pushed it so far that a difference within it overflows.

    A coordinate that was −∞ `before` belongs to an arm that the prior rules out, and may stay there.
    """
    if not (is_moderate(state) or np.isfinite(largest(state) - smallest(state)).all()):
        ruled_out = before is not None and (before == -np.inf) & (state == -np.inf)
        spread = largest(state) - smallest(np.where(ruled_out, np.inf, state))
        rule = "keep the state in the range of float64"
        require(np.isfinite(spread), "the largest loss", abs(g).max(0), rule, Float64RangeError)
    return state
