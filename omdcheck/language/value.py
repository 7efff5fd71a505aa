"""The one array type that claims see, whichever arithmetic they run in. It does what NumPy does, or refuses."""

from __future__ import annotations

import math
import numbers
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np

from omdcheck.language import indexing
from omdcheck.language.backend import Backend, Data
from omdcheck.language.constants import ExactFloat, Unsupported, as_written, fraction
from omdcheck.language.derived import ALWAYS_ARRAYS, DERIVED, Axis, entry_of
from omdcheck.loading import signature

Implementation = TypeVar("Implementation", bound=Callable[..., Any])

SUPPORTED: dict[Any, Callable[..., Any]] = {}
"""The primitives of `Value`: for a function of NumPy, its implementation, which takes the backend first.

The package `supported` fills this table. A function that is neither here nor in `DERIVED` is refused.
"""
METHODS = frozenset(
    [
        "all",
        "any",
        "argmax",
        "argmin",
        "argsort",
        "clip",
        "cumprod",
        "cumsum",
        "diagonal",
        "dot",
        "max",
        "mean",
        "min",
        "prod",
        "ravel",
        "std",
        "sum",
        "trace",
        "var",
    ]
)
"""The methods of an array that are NumPy's functions of the same name."""
REMEDY = "Write it with what docs/claims/your-claims.md lists under “What a claim can use”."


def supports(*functions: object) -> Callable[[Implementation], Implementation]:
    """Enter an implementation in the table."""

    def enter(implementation: Implementation) -> Implementation:
        SUPPORTED.update(dict.fromkeys(functions, implementation))
        return implementation

    return enter


def _operator(ufunc: np.ufunc) -> Callable[..., Any]:
    def method(self: Value, *other: object) -> Any:
        if other and getattr(other[0], "__array_ufunc__", True) is None:  # NumPy's sign for "leave it to me"
            return NotImplemented
        return SUPPORTED[ufunc](self.backend, self, *other)

    return method


def _reflected(ufunc: np.ufunc) -> Callable[..., Any]:
    def method(self: Value, other: object) -> Value:
        return SUPPORTED[ufunc](self.backend, other, self)

    return method


def _in_place(ufunc: np.ufunc) -> Callable[..., Any]:
    """`a += b` and its kin. An array changes, with all its views. A scalar is replaced, as NumPy's are."""
    operator = _operator(ufunc)

    def method(self: Value, other: object) -> Any:
        new = operator(self, other)
        if not (self.ndim or self._has_no_axes) or new is NotImplemented:
            return new
        if new.shape != self.shape:
            raise ValueError(f"A result of the shape {new.shape} does not fit in an array of the shape {self.shape}.")
        self[...] = new
        return self

    return method


def _operators(ufunc: np.ufunc) -> tuple[Callable[..., Any], Callable[..., Any], Callable[..., Any]]:
    return _operator(ufunc), _reflected(ufunc), _in_place(ufunc)


class Value:
    """A number or an array of one case: real, whole (such as a drawn arm) or boolean (a condition).

    `data` has one more axis than the claim sees, the last, which runs over the lanes of a batch.

    An assignment may need more lanes than the array has, so it cannot always write in place. So a `View` keeps
    its base and not its data. The assignment goes to the `_holder` of the numbers, from which every view reads.
    """

    _owns_data = False
    """Whether no other array has the same `data`, so that an assignment may write into it."""
    _aliases: list[weakref.ref[Value]] | None = None
    _has_no_axes = False
    """Whether it is an array of no axes, as `np.where` makes of numbers. Unlike a number, that changes in place."""

    def __init__(self, backend: Backend, data: Data, is_constant: bool = False) -> None:
        self.backend = backend
        self.data = data
        self.is_constant = is_constant
        """Whether it depends on no real argument of the claim. Only then may it turn back into a plain float."""
        self.is_real = data.dtype.kind not in "bi"

    @property
    def reals(self) -> Data:
        """The data as the backend's real numbers, with 1 for true."""
        return self.data if self.is_real else self.backend.exact(self.data)

    @property
    def is_boolean(self) -> bool:
        return not self.is_real and self.data.dtype.kind == "b"

    def maybe_view_of(self, source: Value) -> Value:
        """This array, where NumPy's would share its numbers with `source` or not, by their layout in memory.

        While both are in use, assigning to either is refused.
        """
        holder = source._holder
        holder._aliases = holder._aliases or [weakref.ref(holder)]
        holder._aliases.append(weakref.ref(self))
        self._aliases = holder._aliases
        return self

    @property
    def _holder(self) -> Value:
        """The array that holds the numbers of this one."""
        return self

    def plain(self) -> Any:
        """What NumPy would have here. A batch follows the lanes that agree on it."""
        if not self.is_real:
            return self.backend.path.choose(self.data)[()]
        if not self.is_constant:
            raise Unsupported(
                "An argument of the claim would become a plain float here, and lose its exact value. "
                "Use NumPy or m, as in m.Tsallis(q) for f64.Tsallis(q), and make arrays with m.vector([…]) or 0 * x. "
                "The module math and np.zeros work only where Python keeps the claim's source, as it does for a file."
            )
        return self.backend.nearest_floats(self.data)[..., 0][()]

    def _shift(self, axis: Axis) -> Value:
        """A number to take from the entries along an axis, so that their exponentials do not overflow."""
        if not self.ndim:
            raise Unsupported("softmax and logsumexp take a vector, and this is one number.")
        return np.max(self, axis, keepdims=True)

    # Shape

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape[:-1]

    @property
    def ndim(self) -> int:
        return self.data.ndim - 1

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(float) if self.is_real else self.data.dtype

    @property
    def T(self) -> Value:
        return View(self, lambda data: data.transpose(*reversed(range(data.ndim - 1)), -1))

    def __len__(self) -> int:
        data = self.data
        if data.ndim == 1:
            raise TypeError("Expected a vector, got a scalar.")
        return len(data)

    def __iter__(self) -> Iterator[Value]:
        return (self[i] for i in range(len(self)))

    def __contains__(self, item: object) -> bool:
        return bool((self == item).any())

    def __getitem__(self, index: Any) -> Value:
        if isinstance(index, int | slice) and not isinstance(index, bool):  # the usual case, and the quickest
            len(self)
            data = self.data[index]
            is_scalar = data.ndim == 1
            return Value(self.backend, data.copy(), self.is_constant) if is_scalar else View(self, itemgetter(index))
        if _is_leading_row(index):
            return self[index[0]][index[1]]
        if isinstance(index, Value) and index.data.dtype.kind == "i" and (index.ndim or self.ndim == 1):
            return Value(self.backend, indexing.take(self.data, index.data), self.is_constant and index.is_constant)
        key = indexing.key(_plain_index(index))
        data = self.data[key]
        if data.ndim > 1 and indexing.is_basic(key):
            return View(self, itemgetter(key))
        return Value(self.backend, data.copy(), self.is_constant)

    def __setitem__(self, index: Any, item: object) -> None:
        new = lift(self.backend, item)
        if not (self.ndim or self._has_no_axes):
            raise TypeError("A scalar has no items to assign.")
        if not self.is_real and new.data.dtype.kind not in ("b", self.data.dtype.kind):
            raise Unsupported("NumPy would cut this number down to fit the array. Start from np.zeros(d) or 0 * x.")
        if _is_leading_row(index):
            self[index[0]][index[1]] = new
            return
        if self.ndim == 1 and not new.ndim and _is_mask_or_arm(index, len(self)):  # Each lane can take its own.
            chosen = index.data if index.is_boolean else indexing.one_hot(index.data, len(self))
            is_constant = index.is_constant and new.is_constant and self.is_constant
            new = Value(self.backend, np.where(chosen, self._as_own(new), self.data), is_constant)
            index = slice(None)
        key = indexing.key(_plain_index(index))
        self._holder._prepare_to_take(new)
        self.data[key] = self._as_own(new)
        self.backend.result(new.data)

    def _as_own(self, new: Value) -> Data:
        return new.reals if self.is_real else new.data

    def _prepare_to_take(self, new: Value) -> None:
        """Take a copy of the data for itself, with as many lanes as `new` has."""
        if sum(alias() is not None for alias in self._aliases or ()) > 1:
            raise Unsupported("This array may share its numbers with a reshaped or flipped one. Assign to a .copy().")
        width = max(self.data.shape[-1], new.data.shape[-1])
        self.backend.make_room(self.size * width)
        if not self._owns_data or width > self.data.shape[-1]:
            self.data = np.broadcast_to(self.data, (*self.shape, width)).copy()
            self._owns_data = True
        self.is_constant &= new.is_constant

    # NumPy's protocols

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: object) -> Any:
        function = ufunc if method == "__call__" else getattr(ufunc, method)
        match options:
            case {"out": (np.ndarray() as whole,)} if whole.dtype.kind in "bi" and len(options) == 1:  # `mask &= x > 0`
                np.copyto(whole, apply(self.backend, function, inputs, {}).plain())
                return whole
        return apply(self.backend, function, inputs, options)

    def __array_function__(self, function: Any, types: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return apply(self.backend, function, args, kwargs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Data:
        return np.array(self.plain(), dtype)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in METHODS:
            return lambda *args, **kwargs: apply(self.backend, getattr(np, name), (self, *args), kwargs)
        if (method := getattr(np.ndarray, name, None)) in SUPPORTED:
            return lambda *args, **kwargs: apply(self.backend, method, (self, *args), kwargs)
        if self.is_constant and self.ndim and callable(method):
            return lambda *args, **kwargs: in_float64(self.backend, method, (self, *args), kwargs)
        if self.is_constant and not self.ndim:
            return getattr(self.plain(), name)
        raise UnsupportedAttribute(f"A claim cannot use .{name} on its arguments. {REMEDY}")

    # Operators

    __add__, __radd__, __iadd__ = _operators(np.add)
    __sub__, __rsub__, __isub__ = _operators(np.subtract)
    __mul__, __rmul__, __imul__ = _operators(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators(np.floor_divide)
    __mod__, __rmod__, __imod__ = _operators(np.remainder)
    __pow__, __rpow__, __ipow__ = _operators(np.power)
    __matmul__, __rmatmul__, __imatmul__ = _operators(np.matmul)
    __and__, __rand__, __iand__ = _operators(np.bitwise_and)
    __or__, __ror__, __ior__ = _operators(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _operators(np.bitwise_xor)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)
    __eq__, __ne__ = _operator(np.equal), _operator(np.not_equal)
    __neg__, __pos__ = _operator(np.negative), _operator(np.positive)
    __abs__ = _operator(np.absolute)
    __invert__ = _operator(np.invert)

    # Python's own types

    def __bool__(self) -> bool:
        if self.size != 1:
            raise Unsupported("An array has no single truth value. Use all(…) or any(…).")
        truth = self if self.is_boolean else self != 0
        return bool(truth.plain().item())

    def __index__(self) -> int:
        if self.is_real or self.ndim:
            raise Unsupported("An index or a count must be one integer. Use int(…), np.argmin or m.draw.")
        return int(self.plain())

    def __float__(self) -> float:
        return float(self.plain())

    def __floor__(self) -> int:
        if self.is_constant or not self.is_real:
            nearest = round(self.plain().item())
            is_certainly_below = self.is_real and bool(self.data.item() < nearest)
            return nearest - is_certainly_below
        whole = self.backend.nearest_floats(self.backend.floor(self.data))
        if (abs(whole) > 2**53).any():
            raise Unsupported("This number is too large to become an integer exactly. Use np.floor.")
        return int(self.backend.path.choose(whole))

    def __ceil__(self) -> int:
        return -math.floor(0 - self)

    def __trunc__(self) -> int:
        is_negative = float(self) < 0 if self.is_constant else self < 0
        return math.ceil(self) if is_negative else math.floor(self)

    __int__ = __trunc__

    def __round__(self, digits: int | None = None) -> Any:
        return round(float(self), digits)

    def __divmod__(self, divisor: object) -> tuple[Value, Value]:
        return self // divisor, self % divisor

    def __hash__(self) -> int:
        return hash(self.plain())

    def __format__(self, spec: str) -> str:
        return format(self.plain(), spec) if self.is_constant or not self.is_real else repr(self)

    def __repr__(self) -> str:
        return str(self.data[..., 0])

    def __copy__(self) -> Value:
        return Value(self.backend, self.data.copy(), self.is_constant)

    def copy(self) -> Value:
        made = self.__copy__()
        made._has_no_axes = self._has_no_axes
        return made

    def __deepcopy__(self, memo: object) -> Value:
        return self.__copy__()


class View(Value):
    """An array that shares its numbers with another, as a slice or a transpose does in NumPy."""

    def __init__(self, base: Value, part: Callable[[Data], Data]) -> None:
        self.backend = base.backend
        self.is_real = base.is_real
        self._base = base
        self._part = part

    @property
    def data(self) -> Data:  # type: ignore[override]
        return self._part(self._base.data)

    @property
    def is_constant(self) -> bool:  # type: ignore[override]
        return self._base.is_constant

    @property
    def _holder(self) -> Value:
        return self._base._holder


class UnsupportedAttribute(Unsupported, AttributeError):
    """It is an `AttributeError` too, so that `hasattr` answers no."""


def _is_leading_row(index: object) -> bool:
    """Whether it is `[t, arm]`, which is read as `[t][arm]` so that each lane can keep its own arm."""
    if not (isinstance(index, tuple) and len(index) == 2):
        return False
    row, column = index
    return isinstance(row, numbers.Integral) and not isinstance(row, bool) and isinstance(column, Value)


def _is_mask_or_arm(index: object, length: int) -> bool:
    return isinstance(index, Value) and not index.is_real and index.shape == ((length,) if index.is_boolean else ())


def _plain_index(index: object) -> Any:
    if isinstance(index, tuple | list):
        return type(index)(map(_plain_index, index))
    if isinstance(index, slice):
        return slice(*map(_plain_index, (index.start, index.stop, index.step)))
    return index.plain() if isinstance(index, Value) else index


def lift(backend: Backend, thing: object) -> Value:
    """A `Value` for anything that NumPy would take as an array."""
    if isinstance(thing, Value):
        if thing.backend is not backend and (thing.backend.has_ended or backend.has_ended):
            raise Unsupported(
                "This number was kept from an earlier case, as by a cache or a global. Compute it afresh."
            )
        return thing
    if isinstance(thing, ExactFloat):
        return Value(backend, backend.fraction(thing.fraction), True)
    if isinstance(thing, int) and abs(thing) <= 2**53:
        return Value(backend, np.array([thing]), True)
    if isinstance(thing, np.ndarray | np.generic) and thing.dtype.kind in "biuf" and not isinstance(thing, float):
        return _lift_array(backend, np.asarray(thing))
    if isinstance(thing, Iterable) and not isinstance(thing, str | dict | set):
        return stack(backend, [lift(backend, item) for item in thing])
    if (written := as_written(thing)) is not thing:
        return lift(backend, written)
    exact = fraction(thing)
    return Value(backend, backend.rounded(np.array([thing])) if exact is None else backend.fraction(exact), True)


def _lift_array(backend: Backend, array: Data, scale: float = 0) -> Value:
    if array.dtype.kind == "f" and array.dtype != np.float64:
        raise Unsupported(f"A constant of type {array.dtype} has too few digits to be read. Use float64.")
    backend.make_room(array.size)
    data = array[..., None]
    if array.dtype.kind == "f":
        return Value(backend, backend.rounded(data.copy(), scale), True)
    return Value(backend, data.astype(bool if array.dtype == bool else np.int64), True)


def stack(backend: Backend, items: list[Value]) -> Value:
    """The array whose rows are these."""
    if not items:
        return Value(backend, backend.exact(np.zeros((0, 1))), True)
    rows = alike(items)
    shapes = {row.shape for row in rows}
    if len({shape[:-1] for shape in shapes}) > 1:
        raise ValueError("The rows of an array must have one shape. To compare entry by entry, use np.maximum or +.")
    backend.make_room(len(rows) * math.prod(max(shapes)))
    data = np.array(rows if len(shapes) == 1 else np.broadcast_arrays(*rows))
    return Value(backend, data, all(item.is_constant for item in items))


def pair(backend: Backend, a: object, b: object) -> tuple[Value, Value]:
    """The operands of an operation that broadcasts them, if there is room for its result."""
    a, b = lift(backend, a), lift(backend, b)
    if a.data.size * b.data.size > backend.most_numbers:
        backend.make_room(math.prod(np.broadcast_shapes(a.data.shape, b.data.shape)))
    return a, b


def alike(values: list[Value]) -> list[Data]:
    """Their data, all real if any is."""
    is_any_real = any(value.is_real for value in values)
    return [value.reals if is_any_real else value.data for value in values]


def result(data: Data, *operands: Value) -> Value:
    """What an operation on these operands returns. The data must be its own, and no view of theirs."""
    backend = operands[0].backend
    is_constant = operands[0].is_constant and all(operand.is_constant for operand in operands)
    return Value(backend, backend.result(data, is_constant), is_constant)


def apply(backend: Backend, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Call a function of NumPy through the table. Outside the table, only constants may go on as plain floats."""
    try:
        entry = _supported_entry(function, len(args), tuple(kwargs))
        if entry in SUPPORTED:
            made = SUPPORTED[entry](backend, *args, **kwargs)
        else:
            made = DERIVED[entry](partial(lift, backend), *args, **kwargs)
        if type(made) is Value and not made.ndim and made._has_no_axes != (entry in ALWAYS_ARRAYS):
            made = made.__copy__()
            made._has_no_axes = entry in ALWAYS_ARRAYS
        return made
    except Unsupported:
        if not is_constant((args, kwargs)):
            raise
    return in_float64(backend, function, args, kwargs)


@lru_cache(maxsize=1024)
def _supported_entry(function: Any, positional: int, keywords: tuple[str, ...]) -> Any:
    """The function's key in the tables, if it can be called with these arguments."""
    name = ("math." if getattr(function, "__module__", "") == "math" else "") + getattr(function, "__name__", "this")
    entry = entry_of(function)
    implementation = SUPPORTED.get(entry) or DERIVED.get(entry)
    if implementation is None:
        raise Unsupported(f"A claim cannot use {name} on its arguments. {REMEDY}")
    if "out" in keywords:
        raise Unsupported("A claim cannot write into a plain NumPy array. Write a = a + b, and pass no out=.")
    try:
        signature(implementation).bind("first", *range(positional), **dict.fromkeys(keywords))
    except TypeError as error:
        raise Unsupported(f"A claim cannot call {name} in this way: {error}. {REMEDY}") from None
    return entry


def is_constant(thing: object) -> bool:
    """Whether nothing in it depends on a real argument of the claim."""
    if isinstance(thing, dict):
        return is_constant(list(thing.values()))
    if isinstance(thing, list | tuple):
        return all(map(is_constant, thing))
    return thing.is_constant if isinstance(thing, Value) else True


def as_plain(thing: Any, converted: list[tuple[Value, Any]] | None = None) -> Any:
    """The same constants as plain floats and arrays. Each `Value` is added to `converted`, with what it became."""
    if isinstance(thing, dict):
        return {key: as_plain(item, converted) for key, item in thing.items()}
    if type(thing) in (list, tuple):
        return type(thing)(as_plain(item, converted) for item in thing)
    if not isinstance(thing, Value):
        return float(thing) if isinstance(thing, float) else thing
    plain = np.array(thing.plain())[()]
    if converted is not None:
        converted.append((thing, plain))
    return plain


def is_floating(thing: object) -> bool:
    return isinstance(thing, float) or (isinstance(thing, np.ndarray) and thing.dtype.kind == "f")


def in_float64(backend: Backend, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Call a library on constants. The floats that it returns, or writes into its arguments, are rounded ones."""
    converted: list[tuple[Value, Any]] = []
    plain_args, plain_kwargs = as_plain((args, kwargs), converted)
    arrays = [(value, plain, plain.copy()) for value, plain in converted if value.ndim]
    returned = function(*plain_args, **plain_kwargs)
    # What is computed from an array may cancel, as an eigenvalue of 0 does. Its error is that of the array's entries.
    inputs = [np.abs(x[np.isfinite(x)]) for x in plain_args if isinstance(x, np.ndarray) and is_floating(x)]
    scale = max((float(sizes.max(initial=0)) for sizes in inputs), default=0)
    for value, plain, before in arrays:
        if (is_changed := plain != before).any():
            value[is_changed] = _lift_array(backend, plain[is_changed], scale)

    def lifted(thing: Any) -> Any:
        if type(thing) in (list, tuple):
            return type(thing)(map(lifted, thing))
        if not is_floating(thing):
            return thing
        made = _lift_array(backend, np.asarray(thing), scale)
        for value, plain, _ in arrays:
            if np.may_share_memory(thing, plain):
                made.maybe_view_of(value)
        return made

    return lifted(returned)
