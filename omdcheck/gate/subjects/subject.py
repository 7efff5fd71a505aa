"""The code under test, in a form that a new process can load."""

import os
import pickle
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omdcheck import loading
from omdcheck.gate.subjects import program
from omdcheck.gate.subjects.revision import Root
from omdcheck.loading import UsageError


@dataclass(frozen=True)
class Subject:
    source: str
    """`FILE.py:NAME`, `module:NAME` or a command. If no file defines it, only its name."""
    is_command: bool = False
    pickled: bytes | None = None
    """The code itself, where it cannot be imported by name."""
    root: Root | None = None
    """An old revision of its project, from which its neighbours are loaded. `source` then names the old file."""

    @property
    def replayable(self) -> bool:
        """Whether a stored case can name it."""
        return self.is_command or ":" in self.source

    def load(self, kind: str) -> Callable[..., Any]:
        """In the worker: the class or the function, or a stand-in for a program."""
        with self.root.entered() if self.root else nullcontext():
            return self._load(self.source, kind)

    def _load(self, source: str, kind: str) -> Callable[..., Any]:
        if self.is_command:
            return program.load(source, kind)
        if self.pickled is None:
            return self.root.load(source) if self.root else loading.load(source)
        try:
            return pickle.loads(self.pickled)
        except Exception as error:
            raise UsageError(f"{source} does not load in a new process: {error}. Define it in a file.") from error


def named(source: str) -> Subject:
    """The subject `FILE.py:NAME` or `module:NAME`. A link is kept, since it may lead elsewhere in a revision."""
    where, name = loading.split(source)
    if not where.endswith(".py"):
        return Subject(source)
    path = Path(os.path.abspath(where))
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return Subject(f"{shown.as_posix()}:{name}")


def of(thing: str | Callable[..., Any]) -> Subject:
    """A source, or a class or function, which is loaded by name where it has one."""
    if isinstance(thing, str):
        return named(thing)
    module = sys.modules.get(getattr(thing, "__module__", ""))
    name = getattr(thing, "__name__", type(thing).__name__)
    file = getattr(module, "__file__", None) or ""
    if module is None or getattr(module, name, None) is not thing or not file.endswith(".py"):
        return Subject(name, pickled=_pickled(thing))
    if module.__name__ == "__main__":
        # Importing the running script again would start the gate again.
        return Subject(named(f"{file}:{name}").source, pickled=_pickled(thing))
    is_in_package = Path(file).with_name("__init__.py").exists()
    return named(f"{module.__name__ if is_in_package else file}:{name}")


def _pickled(thing: Callable[..., Any]) -> bytes:
    import cloudpickle  # type: ignore[import-untyped]

    try:
        return cloudpickle.dumps(thing)
    except Exception as error:
        raise UsageError(f"{thing!r} cannot be sent to a new process: {error}. Define it in a file.") from error
