"""`--against git:REVISION`, in real repositories."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from omdcheck.gate.subjects import Script, Subject, Worker, revision, shape_of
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
from importlib.util import spec_from_file_location

class Finder:
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, {file!r}) if name == "policy" else None

sys.meta_path.append(Finder)
"""
RATES = {"__init__.py": "", "rate.py": "RATE = 0.2"}


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def old_rate(folder, code="from policy.rate import RATE", keep=()):
    """What a Python that is started on the old side finds. That is much quicker than a gate."""
    with revision.exported("main", folder, keep) as root:
        environment = os.environ | {"PYTHONPATH": root.python_path()}
        words = [sys.executable, "-P", "-c", f"{code}\nprint(RATE)"]
        done = subprocess.run(words, cwd=root.export, env=environment, capture_output=True, text=True)
    return done.stdout.strip() or done.stderr


def install_copy(folder, packages, files, is_noted=True):
    """As `pip install .` does. A wheel from elsewhere does not note where it was built."""
    repository.write(packages, files)
    record = {"METADATA": "Name: mine", "RECORD": "".join(f"{name},,\n" for name in files)}
    origin = {"direct_url.json": json.dumps({"url": folder.as_uri()})} if is_noted else {}
    repository.write(packages / "mine-1.dist-info", record | origin)


@pytest.fixture
def packages(folder, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(folder / ".venv/site-packages"))
    return folder / ".venv/site-packages"


@pytest.mark.parametrize("place", ["src/policy", "lib"])
@pytest.mark.parametrize("install", ["by an import hook", "as a copy", "as a copy of a namespace package"])
def test_the_old_package_runs_however_todays_is_installed(install, place, folder, packages):
    repository.create(folder, under(place, RATES))
    today = RATES | {"rate.py": "RATE = 0.9"}
    repository.write(folder, under(place, today))
    if install == "by an import hook":
        finder = EDITABLE_FINDER.format(file=str(folder / place / "__init__.py"))
        repository.write(packages, {"sitecustomize.py": finder})
    else:
        install_copy(folder, packages, under("policy", {"rate.py": "RATE = 0.9"} if "namespace" in install else today))
    assert old_rate(folder) == "0.2"


def test_an_installed_package_that_is_a_copy_of_nothing_is_refused(folder, packages):
    repository.create(folder, under("lib", RATES))
    install_copy(folder, packages, under("policy", RATES | {"rate.py": "RATE = 0.9"}))
    with pytest.raises(UsageError, match="built from today's files"):
        old_rate(folder)


@pytest.mark.parametrize(
    "code",
    [
        "from policy.rate import RATE",
        "import runpy; RATE = runpy.run_path({file!r})['RATE']",
        "try: RATE = open({file!r}).read()\nexcept Exception: RATE = 0.2",
    ],
)
def test_todays_file_is_refused_however_it_is_reached_but_only_if_it_changed(code, folder, packages):
    repository.create(folder, under("lib", RATES))
    code = code.format(file=str(folder / "lib/rate.py"))
    install_copy(folder, packages, under("policy", RATES), is_noted=False)
    assert old_rate(folder, code).endswith("0.2")
    repository.write(folder, {"lib/rate.py": "RATE = 0.90", packages / "policy/rate.py": "RATE = 0.90"})
    with pytest.raises(UsageError, match=r"which is today's lib/rate\.py"):
        old_rate(folder, code)


PROGRAM = """
import sys
from policy.rate import RATE

for line in sys.stdin:
    word, _, *numbers = line.split()
    print("omdcheck 1" if word == "omdcheck" else RATE * sum(map(float, numbers)), flush=True)
"""


def test_a_program_gets_the_old_package_where_todays_is_installed_as_editable(folder, packages, omdcheck):
    repository.create(folder, under("src/policy", RATES) | {"serve.py": PROGRAM})
    repository.write(folder, {"src/policy/rate.py": "RATE = 0.9"})
    repository.write(packages, {"sitecustomize.py": f"import sys; sys.path.append({str(folder / 'src')!r})"})
    command = shlex.join([sys.executable, str(folder / "serve.py")])
    result = omdcheck("gate --as function --set d=2 --against git:HEAD --check change --command", command)
    assert result.checks["change.behaviour"]["verdict"] == "changed", result.output


def test_a_link_is_followed_as_it_was(folder, omdcheck):
    Path("learner.py").symlink_to("adapter.py")
    repository.create(folder)
    repository.write(folder, {"quick.py": repository.FILES["policy/learner.py"].replace("eta=0.02", "eta=0.9")})
    Path("learner.py").unlink()
    Path("learner.py").symlink_to("quick.py")
    result = omdcheck(f"gate learner.py:Learner {QUICK} --against git:main")
    assert "In round 2" in result.checks["change.behaviour"]["message"], result.output


@pytest.mark.parametrize(
    ("source", "is_absent", "message"),
    [
        ("policy.new:Learner", True, "had no module policy.new at main"),
        ("adapter.py:Renamed", True, "^adapter.py defined no 'Renamed' at main"),
        ("omdcheck.f64:Exp3", False, "is not part of the repository"),
    ],
)
def test_the_worker_tells_a_new_subject_from_one_that_is_not_the_projects(source, is_absent, message, folder):
    repository.create(folder)
    repository.write(folder, {"policy/new.py": "from policy.learner import Learner"})
    with revision.exported("main", folder) as root:
        old = Worker(Subject(root.source(source), root=root), shape_of("bandit"), timeout=10)
        with old, pytest.raises(UsageError, match=message) as raised:
            old.play(Script({"d": 2}, np.zeros((1, 2))))
    assert isinstance(raised.value, revision.AbsentFromRevision) == is_absent


def with_submodule(folder):
    """An outer repository whose branch `main` pins the first of the submodule's two commits."""
    repository.create(folder / "inner", {"library.py": "old"})
    repository.create(folder / "outer", {".gitattributes": "hidden.py export-ignore", "hidden.py": "old"})
    git(folder / "outer", "submodule", "add", (folder / "inner").as_uri(), "vendor")
    git(folder / "outer", "commit", "--message=Add a submodule")
    repository.write(folder, {"inner/library.py": "new", "outer/hidden.py": "new"})
    git(folder / "inner", "commit", "--all", "--message=Second")
    git(folder / "outer/vendor", "pull")
    return folder / "outer"


def test_the_export_has_the_pinned_submodule_and_what_git_archive_leaves_out(folder, monkeypatch):
    outer = with_submodule(folder)
    monkeypatch.chdir(outer)
    with revision.exported(":/Add a sub", outer / "vendor") as root:
        assert [root.moved(name).read_text() for name in ("hidden.py", "vendor/library.py")] == ["old", "old"]
    assert not root.export.exists()
    monkeypatch.chdir(outer / "vendor")
    with revision.exported("HEAD", outer / "vendor") as root:
        assert root.moved("library.py").read_text() == "new"


def test_a_shallow_submodule_is_explained(folder):
    outer = with_submodule(folder)
    git(outer, "commit", "--all", "--message=Move the pin")
    git(folder, "clone", "--recurse-submodules", "--shallow-submodules", outer.as_uri(), "clone")
    with pytest.raises(UsageError, match=r"vendor lacks the commit .* shallow"), revision.exported("@^", Path("clone")):
        pass


def test_what_is_kept_is_todays_and_nothing_is_written_through_a_link(folder):
    repository.write(folder, {"elsewhere/a.py": "untouched"})
    Path("glue").symlink_to(folder / "elsewhere")
    repository.create(folder, {"adapter.py": "old", "code.py": "old", "adapters/gone.py": "old"})
    Path("glue").unlink()
    Path("adapters/gone.py").unlink()
    repository.write(folder, dict.fromkeys(["adapter.py", "code.py", "adapters/new.py", "glue/a.py"], "new"))
    with revision.exported("main", folder, ["adapter.py", "adapters", "glue/a.py"]) as root:
        files = {str(file.relative_to(root.export)): file.read_text() for file in root.export.rglob("*.py")}
    kept = dict.fromkeys(["adapter.py", "adapters/new.py", "glue/a.py"], "new")
    assert files == kept | {"code.py": "old", "elsewhere/a.py": "untouched"}
    assert Path("elsewhere/a.py").read_text() == "untouched"


@pytest.mark.parametrize(
    ("path", "message"),
    [("gone.py", "no file"), ("", "no file"), ("empty", "no file"), ("outside.py", "a part of"), ("in", "a part of")],
)
def test_what_cannot_be_kept_is_refused(path, message, folder):
    repository.create(folder / "in")
    Path("empty").mkdir()
    Path("outside.py").touch()
    with pytest.raises(UsageError, match=message), revision.exported("main", folder / "in", [path]):
        pass


@pytest.mark.parametrize("name", ["nowhere", "", "--output=written", "HEAD:policy"])
def test_what_names_no_revision_is_refused(name, folder):
    repository.create(folder)
    with pytest.raises(UsageError, match=f"has no revision {name!r}"), revision.exported(name, folder):
        pass
    assert not os.path.exists("written")


def test_a_new_file_is_absent_and_a_program_that_would_be_todays_is_refused(folder):
    repository.create(folder, {".gitignore": "/generated", "serve.py": "", "settings.toml": ""})
    repository.write(folder, {"new.py": "", "built": "\0", "generated": "text"})
    with revision.exported("main", folder) as root:
        for old_version, today in ((root.source, "new.py:Learner"), (root.command, "python new.py settings.toml")):
            with pytest.raises(revision.AbsentFromRevision, match=r"new\.py did not exist at main"):
                old_version(today)
        for command in ("./built settings.toml", "./generated", "python -m serve"):
            with pytest.raises(UsageError, match="is not rebuilt"):
                root.command(command)
        with pytest.raises(UsageError, match="Leave the option out"):
            root.command("python3 -u -I serve.py")


def test_the_old_revision_cannot_import_a_neighbour_that_only_exists_today(folder, monkeypatch):
    repository.create(folder, {"adapter.py": ""})
    repository.write(folder, under("policy", RATES))
    monkeypatch.setenv("PYTHONPATH", str(folder))
    assert "No module named 'policy'" in old_rate(folder)
    assert old_rate(folder, keep=["policy"]) == "0.2"


def test_a_folder_that_is_no_repository_and_a_shallow_clone_are_explained(folder):
    with pytest.raises(UsageError, match="needs a git repository"), revision.exported("main", folder):
        pass
    repository.create(folder / "whole")
    git(folder / "whole", "commit", "--allow-empty", "--message=Second")
    git(folder, "clone", "--depth=1", (folder / "whole").as_uri(), "shallow")
    with pytest.raises(UsageError, match="shallow clone"), revision.exported("HEAD^1", folder / "shallow"):
        pass
