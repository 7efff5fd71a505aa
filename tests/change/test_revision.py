"""`--against git:REVISION`, in real repositories."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from omdcheck.gate.subjects import revision
from omdcheck.loading import UsageError
from tests.change import repository
from tests.change.repository import SUBJECT, git

QUICK = "--as bandit --set d=2 --rounds 5 --check change.behaviour"
PADDED = repository.HARMLESS["a padded divisor"]


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not {"reports", "__pycache__"} & set(path.parts))
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_a_refactor_passes_and_leaves_the_working_tree_and_git_as_they_were(folder, omdcheck):
    repository.create(folder)
    repository.change(folder, *repository.REFACTOR)
    repository.write(folder, {"staged.txt": "staged", "untracked.txt": "untracked"})
    git(folder, "add", "staged.txt")
    before = snapshot(folder)
    result = omdcheck(f"gate {SUBJECT} --as bandit --against git:main --rounds 50 --check change")
    assert result.exit_code == 0, result.output
    assert [check["verdict"] for check in result.checks.values()] == ["holds", "skipped"]
    assert snapshot(folder) == before


def test_a_change_in_a_neighbour_is_seen_and_replays_against_the_commit(folder, omdcheck):
    repository.create(folder)
    repository.change(folder, *PADDED)
    result = omdcheck(f"gate policy.learner:Learner {QUICK} --against git:main")
    assert (result.exit_code, result.checks["change.behaviour"]["verdict"]) == (1, "changed")

    git(folder, "commit", "--all", "--message=The branch moves on")
    replay = "replay reports/change.behaviour/case.json --source policy.learner:Learner"
    assert omdcheck(replay).exit_code == 1
    repository.write(folder, repository.FILES)
    assert omdcheck(replay).exit_code == 0


def test_a_case_cannot_name_a_commit_that_was_merely_fetched(folder, omdcheck):
    repository.create(folder)
    foreign = git(folder, "commit-tree", "HEAD^{tree}", "-m", "On no branch")
    stored = {"as": "bandit", "parameters": {"d": 2}, "arms": [0], "losses": [1], "check": "change.behaviour"}
    case = {"format": 1, "id": "x", "kind": "gate", "source": SUBJECT, "input": stored | {"against": f"git:{foreign}"}}
    Path("case.json").write_text(json.dumps(case))
    result = omdcheck("replay case.json")
    assert result.exit_code == 2
    assert "is on no local branch" in result.text


EDITABLE_FINDER = """
import sys
from importlib.machinery import PathFinder

class Finder:
    def find_spec(name, path=None, target=None):
        return PathFinder.find_spec(name, [{folder!r}]) if name == "policy" else None

sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize(
    "install", ["on the path", "by an import hook", "as a copy", "as a copy of a namespace package"]
)
def test_the_old_adapter_gets_the_old_package_however_todays_is_installed(install, folder, omdcheck, monkeypatch):
    in_lib = {f"lib/{name}": text for name, text in repository.FILES.items() if name.startswith("policy")}
    if "namespace" in install:
        del in_lib["lib/policy/__init__.py"]
    repository.create(folder, in_lib | {"adapter.py": "from policy.learner import Learner"})
    repository.change(folder / "lib", *PADDED)
    packages = folder / ".venv" / "site-packages"
    packages.mkdir(parents=True)
    monkeypatch.syspath_prepend(packages)
    if install == "on the path":
        monkeypatch.syspath_prepend(folder / "lib")
    elif install == "by an import hook":
        repository.write(packages, {"sitecustomize.py": EDITABLE_FINDER.format(folder=str(folder / "lib"))})
        monkeypatch.setenv("PYTHONPATH", str(packages))
    else:
        repository.change(packages, *PADDED)
        if "namespace" in install:
            (packages / "policy/__init__.py").unlink()
        record = {"METADATA": "Name: mine", "RECORD": "policy/learner.py,,"}
        repository.write(
            packages / "mine-1.dist-info", record | {"direct_url.json": json.dumps({"url": folder.as_uri()})}
        )
    result = omdcheck(f"gate adapter.py:Learner {QUICK} --against git:main")
    assert result.checks["change.behaviour"]["verdict"] == "changed", result.output


PROGRAM = """
import sys
from power import POWER

for line in sys.stdin:
    word, _, *numbers = line.split()
    print("omdcheck 1" if word == "omdcheck" else sum(float(x) ** POWER for x in numbers), flush=True)
"""


def test_a_program_is_run_from_its_old_files(folder, omdcheck):
    repository.create(folder, {"norm.py": PROGRAM, "power.py": "POWER = 2"})
    repository.write(folder, {"power.py": "POWER = 2 * 2"})
    command = shlex.join([sys.executable, str(folder / "norm.py")])
    result = omdcheck("gate --as function --set d=2 --against git:HEAD --check change --command", command)
    assert result.checks["change.behaviour"]["verdict"] == "changed", result.output


def test_the_export_has_what_git_archive_leaves_out_and_is_deleted(folder):
    repository.create(folder / "inner", {"library.py": "old"})
    repository.create(folder / "outer", {".gitattributes": "hidden.py export-ignore", "hidden.py": "old"})
    git(folder / "outer", "submodule", "add", str(folder / "inner"), "vendor")
    git(folder / "outer", "commit", "--message=Add a submodule")
    repository.write(folder / "outer", {"hidden.py": "new", "vendor/library.py": "new"})
    with revision.exported(":/Add a sub", folder / "outer") as root:
        assert [(root.export / name).read_text() for name in ("hidden.py", "vendor/library.py")] == ["old", "old"]
    assert not root.export.exists()


@pytest.mark.parametrize(
    ("subject", "name", "message"),
    [
        (SUBJECT, "nowhere", "has no revision 'nowhere'"),
        (SUBJECT, "", "has no revision ''"),
        (SUBJECT, "--output=written", "has no revision"),
        (SUBJECT, "HEAD:policy", "has no revision"),
        ("new.py:Learner", "main", "new.py did not exist at main"),
        ("new:Learner", "main", "had no module new at main"),
        ("adapter.py:Renamed", "main", "used: adapter.py defines no 'Renamed'"),
        ("missing.py:Learner", "main", "There is no file missing.py"),
    ],
)
def test_what_has_no_old_version_exits_with_2(subject, name, message, folder, omdcheck):
    repository.create(folder)
    source = repository.FILES["policy/learner.py"]
    repository.write(folder, {"new.py": source, "adapter.py": source + "\nRenamed = Learner"})
    result = omdcheck(f"gate {subject} {QUICK} --against git:{name}")
    assert result.exit_code == 2
    assert message in result.text
    assert not os.path.exists("written")


def test_the_old_revision_cannot_import_a_neighbour_that_only_exists_today(folder, omdcheck):
    repository.create(folder, {"adapter.py": "from policy.learner import Learner"})
    repository.write(folder, repository.FILES)
    result = omdcheck(f"gate adapter.py:Learner {QUICK} --against git:main")
    assert result.exit_code == 2
    assert "No module named 'policy'" in result.text


def test_a_folder_that_is_no_repository_a_shallow_clone_and_a_built_program_are_explained(folder):
    with pytest.raises(UsageError, match="needs a git repository"), revision.exported("main", folder):
        pass
    repository.create(folder / "whole")
    git(folder / "whole", "commit", "--allow-empty", "--message=Second")
    git(folder, "clone", "--depth=1", (folder / "whole").as_uri(), "shallow")
    with pytest.raises(UsageError, match="shallow clone"), revision.exported("HEAD^1", folder / "shallow"):
        pass
    repository.write(folder, {"whole/built": ""})
    with revision.exported("main", folder / "whole") as root, pytest.raises(UsageError, match="is not rebuilt"):
        root.command("whole/built")
