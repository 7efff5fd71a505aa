"""The checks on changing a learner, which both references share: a change takes effect, or it is refused."""

from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any, ClassVar

from omdcheck.inputs import checked_set, refusal

HOOKS = frozenset({"_step", "_estimate", "_weighted", "schedule"})
"""The methods that a subclass overrides to change a learner. No learner has them all."""
RATES = frozenset({"eta", "gamma", "schedule"})
"""No learner has all of these either, so it is easy to assign the wrong one."""

store = object.__setattr__
"""Assigns with no check. A round stores its results this way, since the checks would take a tenth of its time."""


def is_built_in(kind: Any) -> bool:
    return kind.__module__.startswith("omdcheck.")


def gathered(kind: type, name: str, union: Any) -> Any:
    """The union of what a class and all its bases list under this name, bases first."""
    for base in reversed(kind.__mro__):
        union.update(vars(base).get(name, ()))
    return union


def _names_in(thing: object) -> set[str]:
    """The attributes that a method or a property may read or assign."""
    match thing:
        case str():
            return {thing}
        case CodeType():
            return set(thing.co_names).union(*map(_names_in, thing.co_consts))
        case property():
            return _names_in(thing.fget) | _names_in(thing.fset)
        case _ if hasattr(thing, "__wrapped__"):
            return _names_in(thing.__wrapped__)
    return _names_in(thing.__code__) if isinstance(thing, FunctionType) else set()


class Parameterised:
    """A learner whose public attributes are checked whenever they are assigned, in its constructor too."""

    _parameter_checks: ClassVar[dict[str, Callable[[str, Any], Any]]]
    """Each parameter with its check. A class lists those that it adds, as it does in `_fixed_parameters`."""
    _fixed_parameters: ClassVar[set[str]]
    """The parameters that cannot change once the learner has been made."""
    _cached_parameters: ClassVar[set[str]]
    """Those from which something is worked out when they are assigned. A property in their place would be ignored."""
    _own_methods: ClassVar[set[str]]
    """The methods that a user's subclass defines."""
    _own_names: ClassVar[set[str]]
    """The attributes that its code mentions."""

    _is_made = False
    """Until then, an assignment is checked by itself, and nothing follows from it."""
    d: int
    psi: Any
    onto: Any

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._parameter_checks = gathered(cls, "_parameter_checks", {})
        cls._fixed_parameters = gathered(cls, "_fixed_parameters", set())
        for name in gathered(cls, "_cached_parameters", set()):
            if isinstance(getattr(cls, name, None), property):
                raise TypeError(f"{cls.__name__} would read the property {name} only once. Assign {name} instead.")
        theirs = [kind for kind in cls.__mro__ if not is_built_in(kind) and kind is not object]
        cls._own_methods = {name for kind in theirs for name, value in vars(kind).items() if callable(value)}
        cls._own_names = {name for kind in theirs for value in vars(kind).values() for name in _names_in(value)}
        unused = {name for name in cls._own_methods & HOOKS if not cls._has_hook(name)}
        if unused and cls._own_methods <= {*unused, "__init__"}:  # another method of its own might call it
            raise TypeError(f"{cls.__name__} overrides {min(unused)}, which this kind of learner never calls.")

    @classmethod
    def _has_hook(cls, name: str) -> bool:
        return name in cls._parameter_checks or any(name in vars(kind) for kind in cls.__mro__ if is_built_in(kind))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._parameter_checks:
            value = self._parameter_checks[name](name, value)
        elif self._would_ignore(name):
            known = ", ".join(sorted(self._parameter_checks.keys() - self._fixed_parameters)) or "no parameter"
            raise AttributeError(f"{type(self).__name__} would ignore {name}. You can assign {known}.")
        if self._is_made and (name in self._parameter_checks or name in HOOKS):
            self._assign_checked(name, value)
            self._refresh_derived()
        else:
            store(self, name, value)

    def _would_ignore(self, name: str) -> bool:
        """A subclass may have attributes of its own, but not a rate or a hook that none of its code mentions."""
        if is_built_in(type(self)):
            return (name[0] != "_" or name in HOOKS) and not hasattr(self, name)
        return (name in RATES or name in HOOKS) and name not in self._own_names and not hasattr(self, name)

    def _assign_checked(self, name: str, value: Any) -> None:
        """Change a parameter of a running learner, with all that follows from it, or refuse it and change nothing."""
        if name in self._fixed_parameters and value != getattr(self, name):
            raise AttributeError(f"The {name} of {type(self).__name__} cannot change. Make a new learner.")
        if name == "onto":
            if type(value) is not type(self.onto):
                raise refusal(name, value, f"be a {type(self.onto).__name__}, like the learner's first set")
            self._check_set(self.psi, value)
        if name == "psi" and value != self.psi:
            self._check_set(value, self.onto)
            self._adopt_regularizer(value)
        store(self, name, value)

    def _check_set(self, psi: Any, onto: Any) -> None:
        """Refuse a regularizer and a set that do not go together, or with this learner."""
        checked_set(onto, type(onto), psi, self.d)

    def _adopt_regularizer(self, psi: Any) -> None:
        """Make the state ready for another regularizer."""

    def _refresh_derived(self) -> None:
        """Work out anew whatever is kept only to save time."""
