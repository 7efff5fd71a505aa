"""Loading users' code by name: `FILE.py:NAME` or `package.module:NAME`."""

import hashlib
import importlib
import importlib.util
import inspect
import re
import sys
import sysconfig
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any


class UsageError(Exception):
    """The check could not be made. The message gives the cause and the remedy, and a command exits with 2."""


def split(source: str) -> tuple[str, str]:
    """The file or module of a source, and the name in it."""
    where, _, name = source.rpartition(":")
    if not where or not name.isidentifier():
        raise UsageError(f"Expected FILE.py:NAME or package.module:NAME, got {source!r}.")
    return where, name


def load(source: str) -> Any:
    """The object that a source names."""
    where, name = split(source)
    module = load_module(where)
    if not hasattr(module, name):
        raise UsageError(f"{where} defines no {name!r}.")
    return getattr(module, name)


def load_module(where: str) -> ModuleType:
    """Import a file as a script would be run, with its neighbours importable, or a module as `python -m` would."""
    is_file = where.endswith(".py")
    path = Path(where).resolve()
    if is_file and not path.is_file():
        raise UsageError(f"There is no file {where}.")
    folder = str(path.parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        return _import_file(path) if is_file else importlib.import_module(where)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(f"{where} does not import. Fix this and run again:\n{users_traceback(error)}") from error


def _import_file(path: Path) -> ModuleType:
    # Two files may share a name, with each other or with an installed package.
    name = f"{path.stem.replace('.', '_')}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            # Cached bytecode is keyed by size and whole seconds, so it can hide a fix made just before a replay.
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def users_traceback(error: BaseException) -> str:
    """A traceback without the frames of omdcheck and of the import system, unless there are no others."""
    shown = traceback.TracebackException.from_exception(error)
    machinery = (str(Path(__file__).parent), str(Path(importlib.__file__).parent), "<frozen")
    frames = [frame for frame in shown.stack if not frame.filename.startswith(machinery)]
    if frames or isinstance(error, SyntaxError | ImportError):
        shown.stack[:] = frames
    return "".join(shown.format(chain=False)).rstrip()


@dataclass(frozen=True)
class Place:
    """A line of the user's code. It prints as `FILE:LINE`."""

    file: str
    line: int
    code: str
    """The text of the line, or "" where Python does not keep it, as at some prompts."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def users_place(error: BaseException) -> Place | None:
    """The last line of the user's own code that ran before the error, or None if no such line ran.

    The user's code is all that is not part of omdcheck, of Python or of an installed library.
    """
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        is_library = is_installed(frame.filename) or path.is_relative_to(Path(__file__).parent)
        # Compiled modules, NumPy's among them, give the name of a source file that is not Python's.
        is_internal = frame.filename.startswith("<frozen") or path.suffix in (".pyx", ".pxd", ".pxi")
        is_made_by_dataclass = (frame.filename, frame.name) == ("<string>", "__init__")
        if not (is_library or is_internal or is_made_by_dataclass or frame.filename == "<constant>"):
            file = portable(path) if path.is_absolute() else frame.filename
            return Place(file, frame.lineno or 0, frame.line or "")
    return None


@cache
def is_installed(filename: str) -> bool:
    """Whether a file is part of Python or of an installed package."""
    folders = (sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    return "site-packages" in Path(filename).parts or any(map(Path(filename).is_relative_to, folders))


def signature(function: Callable[..., object], *, follow_wrapped: bool = True) -> inspect.Signature:
    """`inspect.signature`, without evaluating annotations.

    From Python 3.14 it would evaluate them, and so fail on a name that is imported under `TYPE_CHECKING`.
    """
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, follow_wrapped=follow_wrapped, annotation_format=Format.FORWARDREF)
    return inspect.signature(function, follow_wrapped=follow_wrapped)


def portable(path: Path | str) -> str:
    """A path as a case stores it: relative to the current directory where it lies under it."""
    full, here = Path(path).resolve(), Path.cwd().resolve()
    return (full.relative_to(here) if full.is_relative_to(here) else full).as_posix()


def trusted(source: str) -> bool:
    """Whether a stored case may name this code on its own word.

    It may name omdcheck's references and claims, or a Python file under the current directory.
    """
    where = source.rpartition(":")[0]
    if where.endswith(".py"):
        return is_local(where)
    return re.fullmatch(r"omdcheck\.(f64|mp|claims\.\w+)", where) is not None


def is_local(path: str) -> bool:
    """Whether a file lies under the current directory, once links are followed."""
    return Path(path).resolve().is_relative_to(Path.cwd().resolve())
