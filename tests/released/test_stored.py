"""What the releases wrote, and what users wrote for them, still opens and gets its verdicts. See record.py."""

import json
import os
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from omdcheck.cli import app
from omdcheck.finding import read_case
from omdcheck.replay import replay
from tests.released.record import PROJECT, RUNS, copy_of_the_project

CASES = sorted(path.relative_to(PROJECT) for path in PROJECT.glob("stored/*/*/*/case.json"))
SCRIPTS = sorted(path.relative_to(PROJECT) for path in PROJECT.glob("stored/*/*/*/confirm.py"))


def named(path):
    return "/".join(path.parts[1:4])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return copy_of_the_project(tmp_path_factory.mktemp("released"))


@pytest.fixture(autouse=True)
def in_the_project(project, monkeypatch):
    monkeypatch.chdir(project)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def stored(path):
    return json.loads(Path(path).read_bytes())


def test_each_kind_of_case_is_kept():
    kinds = {(case.kind, case.is_command) for case in (read_case(path)[1] for path in CASES)}
    assert kinds == {("claim", False), ("gate", False), ("gate", True), ("audit", False), ("test", False)}


@pytest.mark.parametrize("path", CASES, ids=named)
def test_a_case_replays_to_its_verdict(path):
    case = stored(path)
    finding = replay(path, command=case["source"] if case["is_command"] else None)
    # A replay does not read the list of known failures.
    verdict = case["verdict"].replace("known", "wrong")
    # 37b7731 gave a mere warning for a counterexample on a long run.
    assert finding.verdict == ("refuted" if verdict == "holds" else verdict)
    assert not finding.passed


@pytest.mark.parametrize(
    ("folder", "fixed"),
    [
        ("Padded-*", ["--source", "learners.py:Exp3"]),
        ("Rewards-conformance*", ["--source", "learners.py:Hedge"]),
        ("kl_in_bits*", ["--source", "learners.py:kl"]),
        ("program-wrong*", ["--command", "python program.py"]),
    ],
)
def test_a_case_passes_once_its_subject_is_fixed(folder, fixed):
    [path] = Path("stored/37ec52e/gate").glob(f"{folder}/case.json")
    assert CliRunner().invoke(app, ["replay", str(path), *fixed]).exit_code == 0


@pytest.mark.parametrize("path", SCRIPTS, ids=named)
def test_a_script_still_proves_its_counterexample(path, capsys):
    runpy.run_path(str(path), run_name="__main__")
    assert "false" in capsys.readouterr().out


@pytest.mark.parametrize("run", ["verify", "gate", "audit", "clicks", "change", "oracle"])
def test_a_run_gives_the_released_summary(run):
    """The gate's run reads the released [tool.omdcheck], with its known failure and its programs of protocol 1."""
    # The refuted claims are replayed above, and a search for each would take seconds.
    options = ["-k", "habits"] if run == "verify" else []
    result = CliRunner().invoke(app, [*shlex.split(RUNS["37b7731"][run]), *options, "--out", f"today/{run}"])
    assert result.exit_code == (0 if run == "verify" else 1), result.output
    today = stored(f"today/{run}/summary.json")
    checks = {check["id"]: check for check in today["checks"]}

    for folder in [f"stored/{commit}/{run}" for commit in RUNS if run in RUNS[commit]]:
        released = stored(f"{folder}/summary.json")
        assert released.keys() <= today.keys()
        assert (today["format"], today["title"]) == (1, released["title"])
        for old in [check for check in released["checks"] if not options or check["id"] in options]:
            new = checks[old["id"]]
            assert (old["id"], new["verdict"], new["passed"]) == (old["id"], old["verdict"], old["passed"])
            assert old.keys() - new.keys() == set()
            assert new.get("case") == old.get("case")
            if "case" in old:
                assert stored(f"{folder}/{old['case']}").keys() <= stored(f"today/{run}/{new['case']}").keys()


def test_every_claim_of_a_released_file_is_found():
    listed = CliRunner().invoke(app, ["verify", "claims.py", "--list"]).output
    ids = {check["id"] for check in stored("stored/37ec52e/verify/summary.json")["checks"]}
    assert {line.partition(":")[0] for line in listed.splitlines()} == ids


def test_a_released_test_file_passes():
    options = ["--omdcheck-out", "today/tests", "--omdcheck-settings", "quick", "--hypothesis-seed", "1"]
    command = [sys.executable, "-m", "pytest", "suite.py", "-k", "exp3 or padded", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "1 passed, 2 deselected, 1 xfailed" in done.stdout, done.stdout
