"""A subject's own source as it was at a git revision.

The revision is written to a temporary folder through an index of its own, so the user's working tree and index are
never touched. A process that loads the old subject then finds the repository's modules in that folder alone.
"""

import importlib.metadata
import json
import os
import shlex
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path
from urllib.parse import unquote, urlparse

from omdcheck import loading
from omdcheck.loading import UsageError

PREFIX = "git:"
"""What starts the name of a revision, as in `--against git:main`."""

_SUBMODULE_MODE = "160000"
_ISOLATED = ("core.hooksPath=/dev/null", "core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false")
"""Settings under which git runs no hook, writes every file, and leaves nothing in the repository."""


@dataclass(frozen=True)
class Root:
    """A copy of a repository at one commit, which stands in for the repository itself."""

    export: Path
    original: Path
    """The top folder of the working tree."""
    commit: str
    label: str
    """The revision as the user named it."""

    def holds(self, path: Path | str) -> bool:
        """Whether a path is part of the repository. A virtual environment that lies inside it is not."""
        full = Path(path).resolve()
        environments = [Path(folder).resolve() for folder in (sys.prefix, sys.base_prefix, site.getusersitepackages())]
        inner = [folder for folder in environments if not self.original.is_relative_to(folder)]
        is_installed = "site-packages" in full.parts or any(full.is_relative_to(folder) for folder in inner)
        return full.is_relative_to(self.original) and not is_installed

    def moved(self, path: Path | str) -> Path:
        """Where a path of the repository lies in the export. Any other path stays where it is."""
        full = Path(path).resolve()
        return self.export / full.relative_to(self.original) if self.holds(full) else full

    def source(self, source: str) -> str:
        """The old version of `FILE.py:NAME` or `package.module:NAME`."""
        where, name = loading.split(source)
        if where.endswith(".py"):
            if not self.holds(where) or not self.moved(where).is_file():
                raise UsageError(f"{where} did not exist at {self.label}, so there is no old version to compare with.")
            return f"{self.moved(where)}:{name}"
        on_the_path = [self.moved(entry) for entry in sys.path if self.holds(entry)]
        if not self.find(where, on_the_path):
            raise UsageError(f"The repository had no module {where} at {self.label}, so there is no old version.")
        return source

    def command(self, command: str) -> str:
        """The old version of a command: each word that names a file of the repository names the old file."""
        words = shlex.split(command)
        in_repository = [word for word in words if os.path.isfile(word) and self.holds(word)]
        tracked = [word for word in in_repository if self.moved(word).is_file()]
        if not tracked:
            raise UsageError(
                f"The command {command!r} names no file that the repository had at {self.label}, so there is no old "
                "version to run. A compiled program is not rebuilt: name a script that builds and starts it."
            )

        def old(word: str) -> str:
            if word in tracked:
                return str(self.moved(word))
            return os.path.abspath(word) if os.sep in word and os.path.isfile(word) else word

        return shlex.join(map(old, words))

    def is_in_own_history(self) -> bool:
        """Whether the commit is the user's own, and was not merely fetched from someone's fork or pull request."""
        own = ("HEAD", "--branches", "--tags", "--remotes=origin")
        return not _git(self.original, "rev-list", "--max-count=1", self.commit, "--not", *own, "--")

    def find(self, name: str, likely_folders: Sequence[Path] = ()) -> ModuleSpec | None:
        """The old version of a module that the repository installs, as `pip install .` does."""
        *parents, _ = parts = name.split(".")
        projects = [self.export, self.moved(Path.cwd())]
        roots = [*likely_folders, *(folder for project in projects for folder in (project, project / "src"))]
        folders = [root.joinpath(*parents) for root in roots]
        if self._is_installed_from_here(parts[0]):
            path = "/".join(parts)
            packages = [marker.parent for marker in self.export.rglob(f"{path}/__init__.py")]
            candidates = sorted([*packages, *self.export.rglob(f"{path}.py")], key=lambda found: len(found.parts))
            folders += [candidate.parent for candidate in candidates]
        # A folder of data can share its name with a package, so only files count.
        files = (
            file for folder in folders for file in (folder / parts[-1] / "__init__.py", folder / f"{parts[-1]}.py")
        )
        return next((spec_from_file_location(name, file) for file in files if file.is_file()), None)

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Make this process run the old revision from now on. The subject is loaded inside the `with` block."""
        folder = self.moved(Path.cwd())
        sys.path[:] = [str(self.moved(entry)) for entry in sys.path]
        if search_path := os.environ.get("PYTHONPATH"):
            moved = (str(self.moved(entry)) for entry in search_path.split(os.pathsep))
            os.environ["PYTHONPATH"] = os.pathsep.join(moved)
        if folder.is_relative_to(self.export):
            folder.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
        sys.meta_path.insert(0, _OldModules(self))

        # The worker has imported omdcheck, which may be the very code under test. It needs today's again afterwards.
        own = {name: module for name, module in sys.modules.items() if name.partition(".")[0] == "omdcheck"}
        hidden = own if self.holds(loading.__file__) else {}
        for name in hidden:
            del sys.modules[name]
        try:
            yield
        finally:
            sys.modules.update(hidden)

    def _is_installed_from_here(self, name: str) -> bool:
        """Whether pip installed this module from a folder of the repository, which it notes in direct_url.json."""
        for distribution in importlib.metadata.distributions():
            url = urlparse(json.loads(distribution.read_text("direct_url.json") or "{}").get("url", ""))
            if url.scheme == "file" and self.holds(unquote(url.path)):
                declared = (distribution.read_text("top_level.txt") or "").split()
                copied = [file.parts[0].removesuffix(".py") for file in distribution.files or ()]
                if name in (*declared, *copied, distribution.name.replace("-", "_")):
                    return True
        return False


@dataclass(frozen=True)
class _OldModules:
    """An import hook. Where Python would find today's version of one of the repository's modules, it gives the old."""

    root: Root

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        # A submodule lies beside its package, which has been through here. A namespace package has no one place.
        parent = sys.modules.get(name.rpartition(".")[0])
        if getattr(parent, "__file__", None) or name.partition(".")[0] in sys.stdlib_module_names:
            return None
        others = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not self)
        usual = next(filter(None, others), None)
        if usual is None or not usual.has_location or usual.origin is None:
            return usual or self.root.find(name)
        file = Path(usual.origin).resolve()
        if file.is_relative_to(self.root.export):
            return usual
        if not self.root.holds(file):
            return self.root.find(name) or usual
        folder = file.parents[1] if usual.submodule_search_locations else file.parent
        old = PathFinder.find_spec(name, [str(self.root.moved(folder))]) or self.root.find(name)
        if old is None:
            raise ModuleNotFoundError(f"No module named {name!r} at {self.root.label}", name=name)
        return old


@contextmanager
def exported(revision: str, inside: Path) -> Iterator[Root]:
    """A revision of the repository that holds the folder `inside`. It is deleted when the block ends."""
    try:
        top = Path(_git(inside, "rev-parse", "--show-toplevel")).resolve()
    except _GitError as error:
        raise UsageError(f"--against {PREFIX}{revision} needs a git repository, but in {inside}: {error}") from error
    commit = _commit(top, revision)
    with tempfile.TemporaryDirectory(prefix="omdcheck-", ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary).resolve()
        try:
            _write_tree(top, commit, folder / "tree", folder / "index")
        except _GitError as error:
            raise UsageError(f"git cannot read the files of {revision}: {error}") from error
        yield Root(folder / "tree", top, commit, revision)


def _commit(top: Path, revision: str) -> str:
    try:
        # In two steps, since a suffix would become part of the pattern in a name such as :/message.
        named = _git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", revision)
        return _git(top, "rev-parse", "--verify", "--quiet", f"{named}^{{commit}}")
    except _GitError as error:
        message = f"The repository {top} has no revision {revision!r}."
        if _git(top, "rev-parse", "--is-shallow-repository") == "true":
            message += " It is a shallow clone: fetch that revision first, as `fetch-depth: 0` does on GitHub."
        raise UsageError(message) from error


def _write_tree(repository: Path, commit: str, folder: Path, index: Path) -> None:
    """Unlike `git archive`, this also writes the files marked `export-ignore`, and submodules that are checked out."""
    folder.mkdir(exist_ok=True)
    _git(repository, "read-tree", commit, index=index)
    _git(repository, "checkout-index", "--all", f"--prefix={folder}{os.sep}", index=index)
    for entry in _git(repository, "ls-tree", "-r", "-z", commit).split("\0"):
        description, _, name = entry.partition("\t")
        if description.startswith(_SUBMODULE_MODE) and (repository / name / ".git").exists():
            index.unlink()
            _write_tree(repository / name, description.split()[-1], folder / name, index)


class _GitError(Exception):
    """git failed. The message is what it said."""


def _git(folder: Path, *arguments: str, index: Path | None = None) -> str:
    # A git hook that starts the gate sets these, and they would point a submodule's git at the outer repository.
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    if index is not None:
        environment["GIT_INDEX_FILE"] = str(index)
    options = [word for setting in _ISOLATED for word in ("-c", setting)]
    try:
        done = subprocess.run(["git", *options, *arguments], cwd=folder, env=environment, capture_output=True)
    except FileNotFoundError as error:
        raise UsageError(f"--against {PREFIX}REVISION needs the program git, which is not installed.") from error
    except ValueError as error:  # A stored case can hold a null character.
        raise _GitError(str(error)) from error
    if done.returncode:
        raise _GitError(os.fsdecode(done.stderr).strip().removeprefix("fatal: "))
    return os.fsdecode(done.stdout).removesuffix("\n")
