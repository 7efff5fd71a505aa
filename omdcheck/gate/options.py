"""Settings as a frozen dataclass, of which each field says how it is read. The gate and the audit share this form.

    @dataclass(frozen=True)
    class Settings:
        rounds: int = option(12_000, read_integer, low=1)

A value may come from Python, a TOML file, the command line or a stored case. Its reader checks it in the same way.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import field, fields
from functools import partial
from typing import Any


def option(default: Any, read: Callable[..., Any], **limits: Any) -> Any:
    """A field whose value is `read(name, given, **limits)`, which raises `UsageError` for a value that is wrong."""
    return field(default_factory=lambda: default, metadata={"read": partial(read, **limits), "default": default})


def names(settings_class: Any) -> tuple[str, ...]:
    return tuple(each.name for each in fields(settings_class) if each.metadata)


def read(settings_class: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """The options among what was given, checked. None stands for the default."""
    readers = {each.name: each.metadata["read"] for each in fields(settings_class) if each.metadata}
    return {name: reader(name, given[name]) for name, reader in readers.items() if given.get(name) is not None}


def stored(settings: Any, wanted: Iterable[str]) -> dict[str, Any]:
    """Those of the wanted options that are not at their defaults."""
    defaults = {each.name: each.metadata["default"] for each in fields(settings) if each.metadata}
    return {name: getattr(settings, name) for name in wanted if getattr(settings, name) != defaults[name]}
