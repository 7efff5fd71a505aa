"""The checks on changing a learner, which both references share: a change takes effect, or it is refused."""

from collections.abc import Callable
from typing import Any, ClassVar

HOOKS = frozenset({"_step", "_estimate", "_weighted", "schedule"})
"""The methods that a subclass overrides to change a learner. No learner has them all."""

store = object.__setattr__
"""Assigns with no check. A round stores its results this way, since the checks would take a tenth of its time."""


def is_built_in(kind: Any) -> bool:
    return kind.__module__.startswith("omdcheck.")


def gathered(kind: type, name: str, union: Any) -> Any:
    """The union of what a class and all its bases list under this name, bases first."""
    for base in reversed(kind.__mro__):
        union.update(vars(base).get(name, ()))
    return union


class Parameterised:
    """A learner whose public attributes are checked whenever they are assigned, in its constructor too."""

    _parameter_checks: ClassVar[dict[str, Callable[[str, Any], Any]]]
    """Each parameter with its check. A class lists those that it adds, as it does in `_fixed_parameters`."""
    _fixed_parameters: ClassVar[set[str]]
    """The parameters that cannot change once the learner has been made."""
    _own_methods: ClassVar[set[str]]
    """The methods that a user's subclass defines."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._parameter_checks = gathered(cls, "_parameter_checks", {})
        cls._fixed_parameters = gathered(cls, "_fixed_parameters", set())
        theirs = [kind for kind in cls.__mro__ if not is_built_in(kind) and kind is not object]
        cls._own_methods = {name for kind in theirs for name, value in vars(kind).items() if callable(value)}
        unused = {name for name in cls._own_methods & HOOKS if not cls._has_hook(name)}
        if unused and cls._own_methods <= {*unused, "__init__"}:  # another method of its own might call it
            raise TypeError(f"{cls.__name__} overrides {min(unused)}, which this kind of learner never calls.")

    @classmethod
    def _has_hook(cls, name: str) -> bool:
        return name in cls._parameter_checks or any(name in vars(kind) for kind in cls.__mro__ if is_built_in(kind))

    def __setattr__(self, name: str, value: Any) -> None:
        if name[0] == "_" and name not in HOOKS:
            return store(self, name, value)
        if name in self._parameter_checks:
            value = self._parameter_checks[name](name, value)
        if not hasattr(self, "_x1"):  # it is still being made
            return store(self, name, value)
        if name in self._fixed_parameters and value != getattr(self, name):
            raise AttributeError(f"The {name} of {type(self).__name__} cannot change. Make a new learner.")
        if is_built_in(type(self)) and not (name in self._parameter_checks or hasattr(self, name)):
            known = ", ".join(sorted(self._parameter_checks.keys() - self._fixed_parameters)) or "nothing"
            raise AttributeError(f"{type(self).__name__} would ignore {name}. You can assign {known}.")
        self._assign_checked(name, value)
        return self._refresh_derived()

    def _assign_checked(self, name: str, value: Any) -> None:
        """Store a checked parameter, with all that follows from it, or refuse it and store nothing."""
        store(self, name, value)

    def _refresh_derived(self) -> None:
        """Work out anew whatever is kept only to save time."""
