"""A subject's own source as it was at a git revision.

The revision is written to a temporary folder through an index of its own, so the user's working tree and index are
never touched. `old_side` makes a process run the files of that folder.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omdcheck import loading
from omdcheck.gate.subjects import old_side
from omdcheck.loading import UsageError

PREFIX = "git:"
"""What starts the name of a revision, as in `--against git:main`."""

_STARTUP = "startup"
"""Beside the export: the folder of the `sitecustomize` for programs."""
_ISOLATED_PYTHON = re.compile(r"python[\d.]* (-\w+ )*-[A-Za-z]*[EIS]\w* ")
"""With any of these options Python runs no `sitecustomize` from PYTHONPATH."""
_SUBMODULE_MODE = "160000"
_ISOLATED = ("core.hooksPath=/dev/null", "core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false")
"""Settings under which git runs no hook, writes every file, and leaves nothing in the repository."""


class AbsentFromRevision(UsageError):
    """The subject is new, or had another name, so it has no old version to be compared with."""


@dataclass(frozen=True)
class Root(old_side.Trees):
    """A copy of a repository at one commit, which stands in for the repository itself."""

    commit: str
    label: str
    """The revision as the user named it."""

    def source(self, source: str) -> str:
        """The old version of `FILE.py:NAME`. That of `package.module:NAME` is found by `load`."""
        where, name = loading.split(source)
        return f"{self._old_file(where)}:{name}" if where.endswith(".py") else source

    def command(self, command: str) -> str:
        """The old version of a command: each word that names a file of the repository names the old file."""
        words = shlex.split(command)
        in_repository = [word for word in words if os.path.isfile(word) and self.holds(word)]
        if not in_repository or self._is_built(in_repository[0]):
            raise UsageError(
                f"The command {command!r} starts no file that the repository had at {self.label}, so there is no old "
                "version to run. A compiled program is not rebuilt: name a script that builds and starts it."
            )
        if _ISOLATED_PYTHON.search(" ".join(words)):
            raise UsageError("With -E, -I or -S, Python may import today's code on the old side. Leave the option out.")
        self._old_file(in_repository[0])

        def old(word: str) -> str:
            if word in in_repository and self.moved(word).is_file():
                return str(self.moved(word))
            return os.path.abspath(word) if os.sep in word and os.path.isfile(word) else word

        return shlex.join(map(old, words))

    def is_in_own_history(self) -> bool:
        """Whether the commit is the user's own, and was not merely fetched from someone's fork or pull request."""
        own = ("HEAD", "--branches", "--tags", "--remotes=origin")
        return not _git(self.original, "rev-list", "--max-count=1", self.commit, "--not", *own, "--")

    def python_path(self) -> str:
        """The PYTHONPATH with which a Python that is started in the export runs the old revision."""
        entries = [self.moved(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
        return os.pathsep.join(map(str, [self.export.with_name(_STARTUP), *entries]))

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Make this process and its children run the old revision. The subject is loaded inside the `with` block."""
        folder = self.moved(Path.cwd())
        os.environ["PYTHONPATH"] = self.python_path()
        sys.path[:] = map(os.path.abspath, sys.path)
        if folder.is_relative_to(self.export):
            folder.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
        old_side.enter(self.export)

        # The worker has imported omdcheck, which may be the very code under test. It needs today's again afterwards.
        own = {name: module for name, module in sys.modules.items() if name.partition(".")[0] == "omdcheck"}
        hidden = own if self.holds(loading.__file__) else {}
        for name in hidden:
            del sys.modules[name]
        try:
            yield
        finally:
            sys.modules.update(hidden)

    def load(self, source: str) -> Any:
        """Inside `entered`: the object that an old source names."""
        where, name = loading.split(source)
        try:
            module = loading.load_module(where)
        except UsageError as error:
            missing = error.__cause__
            if isinstance(missing, ModuleNotFoundError) and f"{where}.".startswith(f"{missing.name}."):
                raise AbsentFromRevision(f"The repository had no module {where} at {self.label}.") from error
            raise
        if not Path(module.__file__ or "").resolve().is_relative_to(self.export):
            raise UsageError(f"{module.__file__} is not part of the repository, so it has no old version.")
        if not hasattr(module, name):
            raise AbsentFromRevision(f"{where.removeprefix(f'{self.export}/')} defined no {name!r} at {self.label}.")
        return getattr(module, name)

    def _old_file(self, path: str) -> Path:
        old = self.moved(path)
        if not self.holds(path) or (old.is_symlink() and not old.exists()):
            raise UsageError(f"{path} leads out of the repository {self.original}, so it has no old version.")
        if not old.is_file():
            raise AbsentFromRevision(f"{path} did not exist at {self.label}.")
        return old

    def _is_built(self, path: str) -> bool:
        """Whether the revision lacks a file because git ignores it, or because it is not text."""
        if self.moved(path).is_file():
            return False
        file = Path(path).resolve()
        ignored = _git(file.parent, "ls-files", "--others", "--ignored", "--exclude-standard", "--", file.name)
        return bool(ignored) or b"\0" in file.read_bytes()


@contextmanager
def exported(revision: str, inside: Path, keep: Sequence[str] = ()) -> Iterator[Root]:
    """A revision of the repository that holds the folder `inside`, with today's version of each path in `keep`.

    When the block ends, it is deleted, and `UsageError` is raised if its code was seen to read today's.
    """
    try:
        top = _top(inside)
    except _GitError as error:
        raise UsageError(f"--against {PREFIX}{revision} needs a git repository, but in {inside}: {error}") from error
    commit = _commit(top, revision)
    with tempfile.TemporaryDirectory(prefix="omdcheck-", ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary).resolve()
        root = Root(folder / old_side.EXPORT, top, commit, revision)
        try:
            _write_tree(top, commit, root.export, folder / "index")
            _prepare_old_side(root)
        except _GitError as error:
            raise UsageError(f"git cannot read the files of {revision}: {error}") from error
        for path in keep:
            _lay_over(root, path)
        try:
            yield root
        finally:
            if (refusal := folder / old_side.REFUSAL).exists():
                reason = os.fsdecode(refusal.read_bytes())
                raise UsageError(f"The subject at {revision} does not run the old code alone: {reason}")


def _top(inside: Path) -> Path:
    """A submodule is at the commit that the outer repository pins, unless the gate is run from within it."""
    top = Path(_git(inside, "rev-parse", "--show-toplevel")).resolve()
    if Path.cwd().is_relative_to(top):
        return top
    outer = _git(top, "rev-parse", "--show-superproject-working-tree")
    return _top(Path(outer)) if outer else top


def _prepare_old_side(root: Root) -> None:
    tracked = _git(root.original, "ls-files", "-z", "--recurse-submodules").split("\0")
    # The worker itself runs on today's omdcheck, even where that is the code under test.
    own = Path(loading.__file__).resolve().parent
    files = [file for file in tracked if not (root.original / file).is_relative_to(own)]
    description = {"original": str(root.original), "files": files}
    root.export.with_name(old_side.DESCRIPTION).write_text(json.dumps(description))
    startup = root.export.with_name(_STARTUP)
    startup.mkdir()
    shutil.copyfile(old_side.__file__, startup / "sitecustomize.py")


def _lay_over(root: Root, path: str) -> None:
    """Put today's version of a file or folder in place of the revision's."""
    today = Path(path)
    if not (os.path.isfile(path) or any(file.is_file() for file in today.rglob("*") if path)):
        raise UsageError(f"--keep {path} names no file.")
    if not today.resolve().is_relative_to(root.original) or today.resolve() == root.original:
        raise UsageError(f"--keep {path} must name a part of the repository {root.original}.")
    within = root.within(path)
    target = root.export / within
    # Nothing may be written through one of the revision's links, which can lead anywhere.
    for step in (*reversed(within.parents), within):
        old = root.export / step
        if old.is_symlink() or old.is_file():
            old.unlink()
    shutil.rmtree(target, ignore_errors=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    if today.is_dir():
        shutil.copytree(today, target, symlinks=True, ignore=shutil.ignore_patterns(".git", "__pycache__"))
    else:
        shutil.copy(today, target)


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
            pinned = description.split()[-1]
            _require_commit(repository / name, pinned)
            index.unlink()
            _write_tree(repository / name, pinned, folder / name, index)


def _require_commit(submodule: Path, commit: str) -> None:
    try:
        _git(submodule, "cat-file", "-e", commit)
    except _GitError as error:
        is_shallow = _git(submodule, "rev-parse", "--is-shallow-repository") == "true"
        cause = " It is a shallow clone, which `fetch-depth: 0` avoids on GitHub." if is_shallow else ""
        raise UsageError(
            f"The submodule {submodule} lacks the commit {commit[:7]}, which the revision pins.{cause} "
            f"Fetch it with: git -C {shlex.quote(str(submodule))} fetch origin {commit}"
        ) from error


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
