"""A learner's state, in the one format that `state()`, `restore` and pickle share. docs/reference/state.md gives it.

A record holds a learner's parameters, its variables, and any attributes of a subclass's own. Pickle stores the values
as they are, and `state()` spells them in JSON. What is kept only to save time is in neither.
"""

import copy
import dataclasses
import importlib
import math
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial, reduce
from inspect import signature
from types import FunctionType
from typing import Any, ClassVar, Self

from omdcheck.inputs import DomainError, FeasibleSet, refusal
from omdcheck.parameters import Parameterised, gathered, is_built_in, store

FORMAT = 1
SECTIONS = "parameters", "variables", "own"


class Stateful(Parameterised):
    """A learner that can be stored, and goes on from there to the bit."""

    _reference_name: ClassVar[str]
    _variable_checks: ClassVar[dict[str, Callable[[Any, Any], bool]]]
    """What it has learnt, each with a test of the learner and a stored value. The attribute is `_` and the name."""
    _derived_attributes: ClassVar[set[str]] = {"_is_made"}
    """The attributes that `_refresh_derived` works out. In both tables, a class lists only what it adds."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._variable_checks = gathered(cls, "_variable_checks", {})
        cls._derived_attributes = gathered(cls, "_derived_attributes", set())
        if cls.__setstate__.__module__ != __name__:
            cls.__setstate__ = _with_migration(cls.__setstate__)  # type: ignore[method-assign]

    def state(self) -> dict[str, Any]:
        """All that the learner needs to go on, as data that JSON can hold. `restore` makes a learner of it again."""
        record = _record(self)
        for section in SECTIONS:
            record[section] = {name: _written(name, value) for name, value in record[section].items()}
        return record | {"reference": self._reference_name, "learner": _name_of("learner", type(self))}

    def __getstate__(self) -> Any:
        if self._own_methods & {"__getstate__", "__setstate__"}:  # These expect Python's plain dict of attributes.
            return object.__getstate__(self)
        return _record(self)

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, tuple) or "d" in state:
            state = _migrated(self, _attributes(state))
        _check_format(state)
        _load(self, state)

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        for name, value in _attributes(object.__getstate__(self)).items():
            store(other, name, _unshared(value))
        return other


def _unshared(value: Any) -> Any:
    """A copy of an array or a container, and of those within it. Anything else is shared."""
    if type(value) is dict:
        return {key: _unshared(each) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_unshared, value))
    return copy.copy(value) if hasattr(value, "copy") else value


def _with_migration(set_state: Callable[[Any, Any], None]) -> Callable[..., None]:
    """A subclass's own `__setstate__`. If it has set the attributes of an old pickle, they are then migrated."""

    def set_and_migrate(learner: Stateful, state: Any) -> None:
        set_state(learner, state)
        is_outermost = type(learner).__setstate__ is set_and_migrate
        if is_outermost and not learner._is_made:
            record = _migrated(learner, _attributes(object.__getstate__(learner)))
            vars(learner).clear()
            _load(learner, record)

    return set_and_migrate


def _record(learner: Stateful) -> dict[str, Any]:
    variables = {name: getattr(learner, f"_{name}") for name in learner._variable_checks}
    return _sorted(learner, _attributes(object.__getstate__(learner)), variables)


def _sorted(learner: Stateful, attributes: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
    known = {*learner._parameter_checks, *learner._derived_attributes, *(f"_{name}" for name in variables)}
    return {
        "format": FORMAT,
        "parameters": {name: attributes[name] for name in learner._parameter_checks if name in attributes},
        "variables": variables,
        "own": {name: value for name, value in attributes.items() if name not in known},
    }


def _load(learner: Stateful, record: dict[str, Any]) -> None:
    variables = {f"_{name}": record["variables"][name] for name in learner._variable_checks}
    for name, value in (record["own"] | record["parameters"] | variables).items():
        store(learner, name, value)
    learner._refresh_derived()
    learner._is_made = True


def _migrated(learner: Stateful, old: dict[str, Any]) -> dict[str, Any]:
    """The record for a pickle of 0.1.0, which is the learner's attributes. Two releases had that number."""
    if "_x1" not in old:  # The first had no priors, and Exp3 kept its weights in place of x.
        if "_x" not in old:
            old["_quick_weights"] = old.pop("_weights")
            old["_x"] = old["_quick_weights"] / old["_ends"][-1]
        uniform = Fraction(1, old["d"])
        old["_x1"] = [uniform] * old["d"] if isinstance(old["_x"], list) else 0 * old["_x"] + float(uniform)
    renamed = {"_x_as_set": "_x", "_gamma": "gamma"} if "_x_as_set" in old else {}
    old = {renamed.get(name, name): value for name, value in old.items()}
    dropped = {"_theta1", "_is_level"} | ({"_total", "_rate"} if renamed else set())
    if old.get("schedule") is float:  # AdaHedge never used it.
        dropped.add("schedule")
    old["onto"] = learner._parameter_checks["onto"]("onto", old["onto"])
    variables = {name: old.get(f"_{name}") for name in learner._variable_checks}
    return _sorted(learner, {name: value for name, value in old.items() if name not in dropped}, variables)


def _attributes(plain: Any) -> dict[str, Any]:
    """From Python's own state of an object, which is a pair if the class has slots."""
    return plain[0] | plain[1] if isinstance(plain, tuple) else dict(plain)


def _check_format(state: Any) -> None:
    if not isinstance(state, dict) or "format" not in state:
        raise refusal("state", state, "be the dict that state() gives, with its format")
    if type(state["format"]) is not int or state["format"] != FORMAT:
        raise refusal("format", state["format"], f"be {FORMAT}. A newer format needs a newer omdcheck")


def restored(state: Any, base: Any, *parts: type, **makers: Callable[..., Any]) -> Any:
    """The subclass of `base` that wrote this state.

    `parts` are the reference's base classes of regularizers and sets. `makers` read the types that only it has.
    """
    _check_format(state)
    try:
        if state["reference"] != base._reference_name:
            raise refusal("reference", state["reference"], f"be {base._reference_name!r}, the one that restores it")
        kind = _class_named(state["learner"], base)
        read = _Reader(base._reference_name, parts, makers).read
        record = {section: {name: read(value) for name, value in state[section].items()} for section in SECTIONS}
        return _checked(object.__new__(kind), record)
    except DomainError:
        raise
    except KeyError as missing:
        raise DomainError(f"the state is cut off or damaged: it lacks {missing}") from None
    except (TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise DomainError(f"the state is cut off or damaged: {error}") from None


def _checked(learner: Any, record: dict[str, Any]) -> Any:
    """The learner with this record, which comes from outside."""
    parameters = record["parameters"]
    for name in parameters.keys() - learner._parameter_checks.keys():
        raise DomainError(f"the state has the parameter {name}, which {type(learner).__name__} would ignore")
    for name, check in learner._parameter_checks.items():
        if name in parameters or not hasattr(type(learner), name):  # a subclass may have a method in its place
            parameters[name] = check(name, parameters[name])
            store(learner, name, parameters[name])
    for name, fits in learner._variable_checks.items():
        if not fits(learner, record["variables"][name]):
            raise DomainError(f"the state is cut off or damaged: {name} does not fit a learner with d = {learner.d}")
    learner._check_set(learner.psi, learner.onto)
    _load(learner, record)
    return learner


def _written(name: str, value: Any) -> Any:
    """The value of the attribute `name`, in JSON. All that JSON lacks becomes an object with a `type`."""
    write = partial(_written, name)
    kind = type(value)
    if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
        return value
    if kind is list:
        return [write(each) for each in value]
    if kind is float:
        return {"type": "float", "value": repr(value)}
    if kind is tuple:
        return {"type": "tuple", "values": write(list(value))}
    if kind is dict:
        return {"type": "dict", "items": write([list(item) for item in value.items()])}
    if kind is Fraction:
        return {"type": "fraction", "numerator": hex(value.numerator), "denominator": hex(value.denominator)}
    if kind.__module__ == "numpy" and getattr(getattr(value, "dtype", None), "kind", "O") in "biuf":
        return {"type": "array", "dtype": value.dtype.name, "values": write(value.tolist())}
    if hasattr(value, "_mpf_"):
        return {"type": "mpf", "digits": value.context.dps, "bits": [hex(part) for part in value._mpf_]}
    if kind is FunctionType:
        return {"type": "function", "name": _name_of(name, value)}
    if kind is partial and _is_built_in_schedule(value.func):
        return {"type": "schedule", "function": write(value.func), "arguments": write(list(value.args))}
    if is_built_in(kind) and kind.__name__ == "Custom":
        adapted = value.f, value.slope, value.curvature, value.slope_inverse
        return {"type": "Separable", "name": repr(value), "formulas": [write(f and f.args[0]) for f in adapted]}
    if dataclasses.is_dataclass(kind) and (isinstance(value, FeasibleSet) or hasattr(value, "hess_diag")):
        fields = {field.name: write(getattr(value, field.name)) for field in dataclasses.fields(kind)}
        return {"type": _name_of(name, kind)} | fields
    raise refusal(name, value, "be made of numbers, arrays and functions with names, for JSON to hold it. Try pickle")


@dataclasses.dataclass(frozen=True)
class _Reader:
    """The inverse of `_written`, for one reference."""

    reference: str
    parts: tuple[type, ...]
    makers: dict[str, Callable[..., Any]]

    def read(self, data: Any) -> Any:
        if isinstance(data, list):
            return [self.read(each) for each in data]
        if not isinstance(data, dict):
            return data
        fields = {name: self.read(value) for name, value in data.items() if name != "type"}
        make = (_MAKERS | self.makers | {"Separable": self._separable}).get(data["type"])
        make = make or _class_named(data["type"], *self.parts)
        return make(**{name: fields[name] for name in signature(make).parameters})  # so none falls back on a default

    def _separable(self, name: str, formulas: list[Any]) -> Any:
        # Its formulas are written as in a claim, so it lives in a layer above the references.
        value, grad, hess_diag, grad_inverse = formulas
        separable = importlib.import_module("omdcheck").Separable(name, value, grad, hess_diag, grad_inverse)
        return getattr(separable, f"_{self.reference}")


def _function(name: str) -> FunctionType:
    function = _named(name)
    if not isinstance(function, FunctionType):
        raise refusal("function", name, "be the name of a Python function, in a module that has been imported")
    return function


def _is_built_in_schedule(function: Any) -> bool:
    """Only these may be given arguments by a state, or it could run any command."""
    return isinstance(function, FunctionType) and function.__module__.startswith(("omdcheck.f64.", "omdcheck.mp."))


def _schedule(function: Any, arguments: list[Any]) -> Any:
    if not _is_built_in_schedule(function):
        raise refusal("function", function, "be one of omdcheck's own schedules")
    signature(function).bind(*arguments, t=1)
    return partial(function, *arguments)


_MAKERS: dict[str, Callable[..., Any]] = {
    "float": lambda value: float(value),
    "tuple": lambda values: tuple(values),
    "dict": lambda items: dict(items),
    "fraction": lambda numerator, denominator: Fraction(int(numerator, 16), int(denominator, 16)),
    "array": lambda dtype, values: importlib.import_module("numpy").array(values, dtype)[()],
    "function": _function,
    "schedule": _schedule,
}


def _name_of(attribute: str, definition: Any) -> str:
    """A class of omdcheck has its bare name. Any other, and any function, has `module:name`."""
    if isinstance(definition, type) and is_built_in(definition):
        return definition.__name__
    name = f"{definition.__module__}:{definition.__qualname__}"
    if _named(name) is not definition:
        raise refusal(attribute, name, "be defined with a name at the top of a module, for a state to refer to it")
    return name


def _named(name: str) -> Any:
    """What has this name, or None. Reading a state imports no module."""
    module, _, path = name.partition(":")
    return reduce(lambda owner, part: getattr(owner, part, None), path.split("."), sys.modules.get(module))


def _class_named(name: str, *bases: type) -> Any:
    """A class that descends from one of `bases`."""
    for kind in _descendants(*bases):
        if kind.__name__ == name if is_built_in(kind) else kind is _named(name):
            return kind
    raise refusal("type", name, "be a class of this reference, or a subclass in a module that has been imported")


def _descendants(*bases: type) -> Iterator[type]:
    for base in bases:
        yield base
        yield from _descendants(*base.__subclasses__())
