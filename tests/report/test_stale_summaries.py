"""After a run that could not be made, nothing in the output folder says that an earlier run passed."""

import json
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from omdcheck import report
from omdcheck.cli import app
from omdcheck.finding import Finding
from omdcheck.report import files

SUMMARIES = {"summary.json", "summary.md", "junit.xml", "report.html"}
HOLDS = Finding("a", "holds", True, "0 ≤ 1", cases=1)


@pytest.fixture(autouse=True)
def after_a_run_that_passed(in_an_empty_folder):
    for out in ("reports", "other"):
        assert report.write_run([HOLDS], Path(out), {}, "omdcheck verify")


def left(out):
    return {path.name for path in Path(out).iterdir()}


def run(line):
    return CliRunner().invoke(app, line.split()).exit_code


@pytest.mark.parametrize(
    "line",
    [
        "verify missing.py",
        "verify --seed -1",
        "verify --no-such-option",
        "verify --list=yes",
        "gate missing.py:Exp3 --as exp3",
        "gate --rounds many",
        "audit missing.csv --as exp3",
        "audit",
    ],
)
def test_exit_2_removes_the_summaries_of_its_own_folder(line):
    assert run(f"{line} --out other") == 2
    assert (left("reports"), left("other")) == (SUMMARIES, set())
    assert run(line) == 2
    assert left("reports") == set()


@pytest.mark.parametrize(
    ("line", "status"), [("verify --help", 0), ("verify missing.py --list", 2), ("verify --out", 2)]
)
def test_a_command_that_names_no_run_removes_nothing(line, status):
    assert run(line) == status
    assert left("reports") == SUMMARIES


def test_exit_2_keeps_the_verdicts_of_its_own_run():
    Path("claims.py").write_text(
        "from omdcheck import claim, domains\n@claim(t=domains.scalar(0, 1))\ndef bare(m, t):\n    return t <= 1\n"
    )
    assert run("verify claims.py") == 2
    assert left("reports") >= SUMMARIES
    assert "**Failed." in Path("reports/summary.md").read_text(encoding="utf-8")


def test_files_of_others_stay():
    theirs = {
        "junit.xml": '<?xml version="1.0"?>\n<testsuites>\n<testsuite name="pytest"/></testsuites>',
        "summary.md": "# omdcheck notes\n\nPassed on Monday.",
        "summary.json": '{"passed": true}',
        "report.html": "<!DOCTYPE html><title>Coverage</title>",
    }
    for name, content in theirs.items():
        Path("reports", name).write_text(content)
    assert run("verify missing.py") == 2
    assert left("reports") == SUMMARIES


def test_a_file_that_was_written_over_stays():
    Path("reports/summary.md").write_text(Path("reports/summary.md").read_text(encoding="utf-8") + "Mine.", "utf-8")
    assert run("verify missing.py") == 2
    assert left("reports") == {"summary.md"}


def test_the_summaries_of_a_release_that_kept_no_list_go_too():
    summary = json.loads(Path("reports/summary.json").read_bytes())
    del summary["files"]
    Path("reports/summary.json").write_text(json.dumps(summary))
    Path("reports/summary.md").write_text("Notes on omdcheck verify")
    os.utime("reports/summary.md", (2**32, 2**32))
    Path("reports/junit.xml").write_text("<testsuites/>")
    os.utime("reports/junit.xml", (0, 0))
    assert run("verify missing.py") == 2
    assert left("reports") == {"summary.md", "junit.xml"}


@pytest.mark.parametrize("blocked", sorted(SUMMARIES))
def test_a_failed_write_leaves_no_summary(blocked):
    files.remove_summaries(Path("reports"))
    Path("reports", blocked).mkdir()
    with pytest.raises(OSError):
        report.write_run([HOLDS], Path("reports"), {}, "omdcheck verify")
    assert left("reports") == {blocked}
