"""Makes a Python process run an old revision of a repository, and notes any of today's code that it reads all the same.

The worker imports this module. Any Python that the worker starts runs a copy of it as `sitecustomize`, and may have
no omdcheck, so it uses the standard library alone.
"""

from __future__ import annotations

import filecmp
import importlib.metadata
import json
import os
import site
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

EXPORT = "tree"
"""The folder of the revision's files, within a temporary one."""
DESCRIPTION = "repository.json"
"""Beside the export: the top folder of the working tree, and the files that git tracks there today."""
REFUSAL = "refusal.txt"
"""Beside the export: why the old side cannot be trusted. Unlike an exception, a file cannot be caught and ignored."""
_INSTALLED = {"site-packages", "node_modules"}


@dataclass(frozen=True)
class Trees:
    """The working tree of a repository, and the export of a revision that stands in for it."""

    export: Path
    original: Path

    def holds(self, path: Path | str) -> bool:
        """Whether a path is part of the working tree. An environment that lies inside it is not."""
        full = Path(path).resolve()
        environments = [Path(folder).resolve() for folder in (sys.prefix, sys.base_prefix, site.getusersitepackages())]
        inner = [folder for folder in environments if not self.original.is_relative_to(folder)]
        if not full.is_relative_to(self.original) or any(map(full.is_relative_to, inner)):
            return False
        return _INSTALLED.isdisjoint(full.relative_to(self.original).parts)

    def moved(self, path: Path | str) -> Path:
        """Where a path of the working tree lies in the export. Any other path stays where it is.

        A link that the revision has is followed there, since today's may lead to another file.
        """
        if not self.holds(path):
            return Path(path).resolve()
        as_written = self.export / self.within(path)
        return as_written if os.path.lexists(as_written) else self.export / self.within(Path(path).resolve())

    def within(self, path: Path | str) -> Path:
        """A path of the working tree from its top, with only those links followed that lead into the tree."""
        full = Path(os.path.abspath(path))
        for start in (*reversed(full.parents), full):
            if start.resolve().is_relative_to(self.original):
                return start.resolve().relative_to(self.original) / full.relative_to(start)
        return Path(path).resolve().relative_to(self.original)


def enter(export: Path) -> None:
    """From now on, this process finds the repository's modules in the export."""
    description = json.loads(export.with_name(DESCRIPTION).read_bytes())
    trees = Trees(export, Path(description["original"]))
    sys.path[:] = [str(trees.moved(entry)) for entry in sys.path]
    old_side = _OldSide(trees, description["files"])
    sys.meta_path.insert(0, old_side)
    sys.addaudithook(old_side.watch)


class _OldSide:
    def __init__(self, trees: Trees, files: list[str]) -> None:
        self._trees = trees
        self._projects = [trees.export, Path.cwd()] if Path.cwd().is_relative_to(trees.export) else [trees.export]
        self._files_by_name: dict[str, list[str]] = {}
        for file in files:
            self._files_by_name.setdefault(os.path.basename(file), []).append(file)
        self._installed = _installed_from(trees)

    def watch(self, event: str, arguments: tuple[Any, ...]) -> None:
        """An audit hook, which sees every file that is read or run, however it was found."""
        path = arguments[0] if event == "open" else None
        if event == "exec":
            path = getattr(arguments[0], "co_filename", None)
        if not isinstance(path, str) or os.path.basename(path) not in self._files_by_name:
            return
        file = Path(path).resolve()
        if file.is_relative_to(self._trees.export):
            return
        for twin in self._twins(file):
            old = self._trees.export / twin
            if old.is_file() and not _are_equal(file, old):
                self._refuse(
                    f"it read {file}, which is today's {twin}. Let it find that file by a relative path, or install "
                    "the project with `pip install -e .`"
                )

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        """An import hook. Where Python would find today's version of one of the repository's modules, give the old."""
        # A submodule lies beside its package, which has been through here. A namespace package has no one place.
        parent = sys.modules.get(name.rpartition(".")[0])
        if getattr(parent, "__file__", None) or name.partition(".")[0] in getattr(sys, "stdlib_module_names", ()):
            return None
        others = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not self)
        usual = next(filter(None, others), None)
        if usual is None or not usual.has_location or usual.origin is None:
            return usual or self._by_name(name)
        file = Path(usual.origin)
        if file.resolve().is_relative_to(self._trees.export):
            return usual
        if not self._trees.holds(file) and file.resolve() not in self._installed:
            return self._by_name(name) or usual

        module = file.parent if usual.submodule_search_locations else file
        today = module if self._trees.holds(file) else self._source_of(module)
        old = self._by_name(name, today)
        if old is None and today is None:
            self._refuse(
                f"it imports {file}, which was built from today's files and is a copy of none that git tracks. "
                "If the project has changed since, install it again. A compiled module is not rebuilt."
            )
        if old is None:
            raise ModuleNotFoundError(f"No module named {name!r} in the revision", name=name)
        return old

    def _by_name(self, name: str, today: Path | None = None) -> ModuleSpec | None:
        """A module of the export: where it lies today, or else in a flat or a `src` layout."""
        places = [self._trees.moved(today)] if today else []
        places += [project.joinpath(layout, *name.split(".")) for project in self._projects for layout in ("", "src")]
        stems = [str(place).removesuffix(".py") for place in places]
        # A folder of data can share its name with a package, so only files count.
        files = (file for stem in stems for file in (Path(stem, "__init__.py"), Path(f"{stem}.py")))
        return next((spec_from_file_location(name, file) for file in files if file.is_file()), None)

    def _source_of(self, copy: Path) -> Path | None:
        """The file or folder of the working tree from which a module or package was installed, under whatever name."""
        votes: Counter[Path] = Counter()
        for file in copy.rglob("*.py") if copy.is_dir() else [copy]:
            depth = len(file.relative_to(copy).parts)
            for twin in self._twins(file):
                place = self._trees.original / twin
                votes[place.parents[depth - 1] if depth else place] += 1
        return max(votes, key=votes.__getitem__, default=None)

    def _twins(self, file: Path) -> list[str]:
        """The files of the working tree that have the name and the contents of this one. Empty files tell nothing."""
        if not file.is_file() or not file.stat().st_size:
            return []
        namesakes = self._files_by_name.get(file.name, [])
        return [other for other in namesakes if _are_equal(file, self._trees.original / other)]

    def _refuse(self, reason: str) -> None:
        self._trees.export.with_name(REFUSAL).write_bytes(os.fsencode(reason))
        raise ImportError(reason)


def _are_equal(one: Path, other: Path) -> bool:
    """The paths are opened as bytes, which the audit hook passes over."""
    return other.is_file() and filecmp.cmp(bytes(one), bytes(other), shallow=False)


def _installed_from(trees: Trees) -> set[Path]:
    """The files that pip installed from a folder of the repository, which it notes in direct_url.json."""
    files: set[Path] = set()
    for distribution in importlib.metadata.distributions():
        url = urlparse(json.loads(distribution.read_text("direct_url.json") or "{}").get("url", ""))
        if url.scheme == "file" and trees.holds(unquote(url.path)):
            files.update(Path(str(file.locate())).resolve() for file in distribution.files or ())
    return files


def _start_program() -> None:
    """Run the `sitecustomize` that this one hides, if there is one, and then enter the revision."""
    here = Path(__file__).parent
    sys.path.remove(str(here))
    this = sys.modules.pop(__name__)
    with suppress(ImportError):
        importlib.import_module(__name__)
    sys.modules.setdefault(__name__, this)
    enter(here.with_name(EXPORT))


if __name__ == "sitecustomize":
    _start_program()
