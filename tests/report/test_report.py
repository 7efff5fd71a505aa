import json
import math
import os
import re
import shlex
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

from omdcheck import report
from omdcheck.finding import Case, Listing, read_case
from omdcheck.report import files, pages, slack, terminal
from tests.report.samples import (
    CASE,
    ERRATUM,
    HOLDS,
    MARKUP,
    OUT,
    REFUTED,
    SKIPPED,
    Page,
    everywhere,
    read,
    strict,
    write,
)


def test_a_case_reads_back_exactly_and_stays_readable():
    path = report.write_case(REFUTED, OUT)
    assert path == OUT / "too_tight/case.json"
    assert read_case(path) == ("too_tight", CASE)
    assert '"x": [0.1, 0.9]' in read("too_tight/case.json")
    assert read("too_tight/confirm.py") == "print(2 <= 1)\n"


def test_a_page_opens_with_the_four_answers():
    assert pages.markdown(REFUTED, OUT / "too_tight/case.json").split("\n\n")[:5] == [
        "# too_tight: refuted",
        "**Expected:** lhs ≤ rhs",
        "**Found:** False at d = 2.",
        "**Input:** x = [0.1, 0.9], eta = 5e-324",
        "**Run again:**\n```\nomdcheck replay reports/too_tight/case.json\n```",
    ]


@pytest.mark.parametrize(
    ("case", "option"),
    [
        (CASE, []),
        (Case("audit", "log.csv", {}), []),
        (Case("audit", "../log.csv", {}), ["--source", "../log.csv"]),
        (Case("gate", "omdcheck.f64:Exp3", {}), []),
        (Case("gate", "their.module:Exp3", {}), ["--source", "their.module:Exp3"]),
        (Case("gate", "../it's.py:Exp3", {}), ["--source", "../it's.py:Exp3"]),
        (Case("gate", "claims.py:A", {"against": "claims.py:B"}), []),
        (Case("gate", "claims.py:A", {"against": "git:main"}), []),
        (Case("audit", "log.csv", {"against": "their.module:B"}), ["--against", "their.module:B"]),
        (Case("gate", "node 'a b.js' $HOME", {}, True), ["--command", "node 'a b.js' $HOME"]),
    ],
)
def test_the_command_names_a_source_that_replay_would_not_trust(case, option):
    path = report.write_case(replace(REFUTED, case=case), Path.cwd() / "my reports")
    command = json.loads(path.read_bytes())["command"]
    assert shlex.split(command) == ["omdcheck", "replay", "my reports/too_tight/case.json", *option]


def test_a_findings_own_command_is_preferred():
    assert "\npytest -k x\n" in pages.markdown(replace(REFUTED, rerun="pytest -k x"), None)


def test_folder_names_are_safe_and_distinct():
    ids = [
        "a",
        "A",
        "a/b",
        "a-b",
        "a:b",
        "..",
        "",
        "nul",
        "summary.json",
        "η",
        "ψ",
        "\udc80",
        "a" * 999,
        "b" + "a" * 999,
    ]
    names = [files.folder_name(id) for id in ids]
    assert len({name.lower() for name in names}) == len(ids)
    assert all(re.fullmatch(r"[\w+-]{1,80}", name, re.ASCII) and name != "nul" for name in names)
    assert files.folder_name("extremes.long-run_2") == "extremes.long-run_2"


def test_the_summary_lists_every_check():
    assert not write(replace(HOLDS, figures={"ties": 3, "passed": "no"}), REFUTED, ERRATUM)
    summary = strict("summary.json")
    assert (summary["format"], summary["passed"], summary["header"]) == (1, False, {"seed": "0"})
    assert summary["versions"]["numpy"] == np.__version__
    holds, refuted, erratum = summary["checks"]
    assert (holds["passed"], holds["cases"], holds["ties"], "case" in holds) == (True, 1234, 3, False)
    assert (refuted["case"], erratum["case"]) == ("too_tight/case.json", "erratum/case.json")
    assert strict(erratum["case"])["message"] == "The sign is reversed."


def test_only_a_complete_run_with_checks_passes():
    assert write(HOLDS, ERRATUM, SKIPPED)
    for findings, complete in (((), True), ((HOLDS,), False)):
        assert not write(*findings, complete=complete)
        assert not strict("summary.json")["passed"]
        assert ElementTree.parse(OUT / "junit.xml").find("testsuite").get("errors") == "1"


def test_json_is_strict():
    figures = {"ratio": math.inf, "more": np.array([np.nan, 1.0]), "count": np.int64(2)}
    write(replace(REFUTED, figures=figures, case=replace(CASE, input={"x": [[-math.inf]]})))
    check = strict("summary.json")["checks"][0]
    assert (check["ratio"], check["more"], check["count"]) == ("inf", ["nan", 1.0], 2)
    assert strict(check["case"])["input"] == {"x": [["-inf"]]}


def test_junit_counts_each_outcome():
    write(HOLDS, REFUTED, ERRATUM, SKIPPED)
    suite = ElementTree.parse(OUT / "junit.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["4", "1", "0", "1"]
    assert "omdcheck replay reports/too_tight/case.json" in suite.find("testcase[@name='too_tight']/failure").text


def test_a_run_deletes_nothing_and_leaves_ordinary_files():
    write(REFUTED)
    (OUT / "mine.txt").touch()
    before = set(OUT.rglob("*"))
    write(HOLDS)
    assert set(OUT.rglob("*")) == before
    assert (OUT / "summary.json").stat().st_mode == (OUT / "mine.txt").stat().st_mode


def test_a_failed_write_keeps_the_old_file(monkeypatch):
    def fill_the_disk(path, data):
        path.write_text("half")
        raise OSError("No space left on device")

    files.write(OUT / "a", "old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError):
        files.write(OUT / "a", "new")
    assert (os.listdir(OUT), read("a")) == (["a"], "old")


def test_reports_hold_no_path_of_the_machine():
    traceback = f'File "{Path.cwd() / "claims.py"}", line 3\nFile "{np.__file__}", line 1'
    finding = replace(REFUTED, message=traceback, details=(Listing("Traceback", traceback),))
    report.write_run([finding], OUT.resolve(), {"file": str(Path.cwd() / "claims.py")}, "title")
    for path in OUT.rglob("*.*"):
        assert str(Path.cwd()) not in path.read_text(encoding="utf-8")
    assert 'File "claims.py", line 3\nFile "numpy/__init__.py"' in read("too_tight/report.md")


def test_markup_stays_text(capsys, monkeypatch):
    finding = everywhere(MARKUP)
    report.write_run([finding], OUT, {MARKUP: MARKUP}, MARKUP)
    render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render
    for source in (render(pages.markdown(finding, None)), render(read("summary.md")), read("report.html")):
        page = Page(source)
        assert not page.tags & {"script", "em", "img", "s"}
        shown = [words for words in page.texts if "script" in words]
        assert len(shown) >= 9 and all(MARKUP in words for words in shown if "a = " not in words)
    assert ElementTree.parse(OUT / "junit.xml").find(".//failure").get("message") == MARKUP
    monkeypatch.setenv("COLUMNS", "400")
    terminal.show_run([finding], OUT, {MARKUP: MARKUP}, MARKUP)
    terminal.show_finding(finding)
    printed = capsys.readouterr().out
    assert printed.count("[/red]") == printed.count(":smile:") == printed.count("<script>") == 20


def test_control_characters_are_spelled_out(capsys):
    finding = everywhere("a\x00\x1b[2J\udc80")
    write(finding)
    terminal.show_finding(finding)
    assert ElementTree.parse(OUT / "junit.xml").find(".//failure").get("message") == r"a\x00\x1b[2J\udc80"
    assert read_case(files.case_path(finding, OUT)) == (finding.id, finding.case)
    assert not re.search("[\x00\x1b]", capsys.readouterr().out + read("report.html") + read("summary.md"))


def test_a_pass_gets_one_line_and_a_failure_the_room(capsys):
    long = replace(HOLDS, id="per_round_inequality_for_tsallis_with_floor", message="No counterexample.")
    noted = replace(HOLDS, notes=("62% of the cases were outside its domain.",))
    terminal.show_run([long, noted, ERRATUM, REFUTED], OUT, {}, "omdcheck verify")
    assert [" ".join(line.split()) for line in capsys.readouterr().out.splitlines() if line] == [
        "omdcheck verify",
        "Check Verdict Cases Closest call",
        f"{long.id} holds 1,234 lhs/rhs = 0.9999",
        "stability holds 1,234 lhs/rhs = 0.9999",
        "62% of the cases were outside its domain.",
        "erratum refuted, as expected 7",
        "too_tight refuted 7",
        "“holds” means no counterexample in that many cases: evidence, not proof.",
        "too_tight: refuted",
        "Expected: lhs ≤ rhs",
        "Found: False at d = 2.",
        "Input: x = [0.1, 0.9], eta = 5e-324",
        "Run again: omdcheck replay reports/too_tight/case.json",
        "Failed. Of 4 checks, 1 is refuted, 2 hold and 1 is refuted as expected.",
        "Report: reports/report.html",
    ]


def test_the_only_check_of_a_run_is_shown_in_full(capsys):
    terminal.show_run([ERRATUM], OUT, {}, "omdcheck verify")
    assert "Found: The sign is reversed." in capsys.readouterr().out


def test_progress_is_silent_when_not_on_a_terminal(capsys):
    with terminal.progress(2, "[/red]") as advance:
        advance()
    assert capsys.readouterr() == ("", "")


def test_the_plot_of_the_slack_has_ties_apart():
    assert list(map(slack.position, [-1, -1e-300, 0, 1e-300, 1e-10, 1])) == [-35, -5, 0, 5, 25, 35]
    write(replace(HOLDS, slacks=(0, 0, 0, 0, 1e-9, -1, math.nan)))
    marks = re.findall(r'<path class="(\w+)" d="M(\S+) \S+V([\d.]+)"', read("report.html"))
    assert marks == [("violation", "-35", "0.68"), ("tie", "0", "1.00"), ("margin", "26", "0.68")]
    assert "://" not in read("report.html")
