"""What a reader sees of warnings, sections, faults and pictures, in each format."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import get_args
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from omdcheck.finding import Listing, Picture, Table, Verdict
from omdcheck.report import terminal, text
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

pytest_plugins = ["pytester"]

WARNED = replace(HOLDS, id="late", warning="It is false at T = 31.", case=CASE)
PLOT = Picture("Regret [old]", "regret plot.svg", '<svg xmlns="http://www.w3.org/2000/svg"/>')
TABLE = Table("Regret", ("Old", "New"), (("106", "308"),))


@pytest.fixture
def summaries(capsys):
    """The text of the terminal, of summary.md and of the page, after a run with these findings."""

    def of(*findings):
        write(*findings)
        terminal.show_run(findings, OUT, {}, "omdcheck verify")
        markdown = MarkdownIt("commonmark").enable("table").render(read("summary.md"))
        return capsys.readouterr().out, "".join(Page(markdown).texts), "".join(Page(read("report.html")).texts)

    return of


@pytest.mark.parametrize(
    ("findings", "sentence"),
    [
        ([HOLDS], "The one check holds."),
        ([HOLDS] * 2, "Both checks hold."),
        ([HOLDS] * 1200, "All 1,200 checks hold."),
        ([HOLDS] * 60 + [ERRATUM] * 4, "Of 64 checks, 60 hold and 4 are refuted as expected."),
        ([HOLDS, WARNED, REFUTED], "Of 3 checks, 1 is refuted, 1 gives a warning and 1 holds."),
    ],
)
def test_a_tally_is_a_sentence(findings, sentence):
    assert text.tally(findings) == sentence


@pytest.mark.parametrize("verdict", get_args(Verdict))
def test_every_verdict_is_shown(verdict, summaries):
    findings = [replace(HOLDS, id=str(passed), verdict=verdict, passed=passed) for passed in (True, False)]
    for shown in summaries(*findings):
        assert f"False: {verdict}" in shown
        assert ("whole domain" in shown) == (verdict == "proved")


def test_a_warning_passes_and_cannot_be_missed(summaries):
    for shown in summaries(HOLDS, WARNED):
        assert "Passed, with 1 warning" in shown
        assert "holds, with a warning" in shown
        assert WARNED.warning in shown
    summary = strict("summary.json")
    assert (summary["passed"], summary["warnings"]) == (True, 1)
    assert [check["warning"] for check in summary["checks"]] == ["", WARNED.warning]
    assert WARNED.warning in read("late/report.md")
    assert WARNED.warning in ElementTree.parse(OUT / "junit.xml").find(".//system-err").text


def test_checks_stand_under_their_sections_with_their_statements(summaries):
    names = [("one", "Entropy"), ("two", "Tsallis"), ("three", "Entropy")]
    findings = [replace(HOLDS, id=f"id_{id}", statement=f"{id} says.\n\nMore.", section=name) for id, name in names]
    printed, *pages = summaries(*findings)
    in_order = ["Entropy", "id_one", "one says.", "id_three", "three says.", "Tsallis", "id_two", "two says."]
    for shown in pages:
        assert sorted(in_order, key=shown.index) == in_order
    names = [name for name in in_order if "says" not in name]
    assert sorted(names, key=printed.index) == names
    assert strict("summary.json")["checks"][1]["section"] == "Tsallis"


def test_a_note_is_in_every_summary(summaries):
    assert all(
        "It assumes x > 0." in shown for shown in summaries(HOLDS, replace(ERRATUM, notes=("It assumes x > 0.",)))
    )
    assert strict("summary.json")["checks"][1]["notes"] == ["It assumes x > 0."]


def test_the_page_leads_with_the_four_properties_and_marks_a_proof():
    write(HOLDS, replace(HOLDS, id="pythagoras", verdict="proved", featured="The Pythagorean inequality"))
    opening = read("report.html").partition('<h2 id=".verdicts">')[0]
    assert "The Pythagorean inequality" in opening and "#stability" not in opening
    assert '<span class="verdict proved">proved</span> <a href="#pythagoras">' in opening


def test_a_proof_links_to_the_lemmas_that_are_on_the_page():
    steps, cites = "By <stability>, stability_2 and absent.\nDone.", ("stability", "absent")
    write(
        HOLDS, replace(HOLDS, id="a", details=(Listing("Proof", steps, cites=cites), Table("", (), ((steps,),), cites)))
    )
    assert (
        read("report.html").count('>By &lt;<a href="#stability">stability</a>&gt;, stability_2 and absent.\nDone.<')
        == 2
    )


def test_one_fault_is_given_once(summaries):
    same = [replace(REFUTED, id=id, message=f"Seen by {id}.", fault="the sign is reversed") for id in "abc"]
    warned = replace(WARNED, fault="the sign is reversed")
    printed, markdown, page = summaries(*same, REFUTED, warned)
    for shown in (printed, markdown, page):
        assert shown.count("One fault in 3 checks: the sign is reversed") == 1
        assert all(words in shown for words in ("a, b, c", "Seen by a.", REFUTED.message, WARNED.warning))
    assert "Seen by b." not in printed + markdown
    assert "Seen by b." in page
    assert ElementTree.parse(OUT / "junit.xml").find("testsuite").get("failures") == "4"


def test_one_reason_to_skip_is_given_once(summaries):
    printed, markdown, _ = summaries(HOLDS, SKIPPED, replace(SKIPPED, id="other"))
    assert printed.count(SKIPPED.message) == markdown.count(SKIPPED.message) == 1


def test_only_a_prominent_pass_shows_its_details(summaries):
    printed, markdown, _ = summaries(replace(HOLDS, details=(TABLE,)))
    assert "308" not in printed + markdown
    assert all("308" in shown for shown in summaries(replace(HOLDS, details=(TABLE,), prominent=True)))


def test_a_picture_is_saved_linked_and_embedded(summaries):
    printed, _, _ = summaries(replace(REFUTED, pictures=(PLOT,)))
    assert read("too_tight.regret plot.svg") == PLOT.svg
    assert "Plot: reports/too_tight.regret plot.svg" in printed
    assert "![Regret old](too_tight.regret%20plot.svg)" in read("summary.md")
    assert "![Regret old](../too_tight.regret%20plot.svg)" in read("too_tight/report.md")
    assert PLOT.data_url in read("report.html")


def test_two_checks_keep_plots_of_one_name(summaries):
    printed, _, _ = summaries(*(replace(HOLDS, id=id, pictures=(replace(PLOT, svg=id),)) for id in "ab"))
    assert [read(check["pictures"][0]) for check in strict("summary.json")["checks"]] == ["a", "b"]
    assert "Plot: reports/b.regret plot.svg" in printed


def test_markup_in_a_warning_a_section_or_a_fault_stays_text(summaries):
    marked = replace(REFUTED, warning=MARKUP, section=MARKUP, fault=MARKUP, shown_input=MARKUP)
    for shown in summaries(marked, replace(marked, id="again")):
        assert shown.count(MARKUP[:40]) >= 4


def test_junit_has_times():
    write(replace(HOLDS, seconds=1.5), replace(REFUTED, seconds=0.25), complete=False)
    suite = ElementTree.parse(OUT / "junit.xml").find("testsuite")
    assert [element.get("time") for element in (suite, *suite.iter("testcase"))] == ["1.750", "1.500", "0.250", "0.000"]


def test_a_finding_is_short_at_a_prompt():
    finding = replace(REFUTED, slacks=(0.5,) * 1000, shown_input="x=[1/2, 1/2]")
    assert repr(finding) == "<Finding too_tight: refuted\n  Found: False at d = 2.\n  Input: x=[1/2, 1/2]>"
    assert "Expected: lhs ≤ rhs" in str(finding)


def test_a_finding_is_text_in_a_notebook():
    page = Page(everywhere(MARKUP)._repr_html_())
    assert "script" not in page.tags
    assert "".join(page.texts).count(MARKUP) == 8


@pytest.mark.parametrize("line", ["verify --list", "verify --help", "verify η.py"])
def test_a_pipe_in_cp1252_takes_any_character(line):
    command = [sys.executable, "-m", "omdcheck", *line.split()]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == (2 if "η" in line else 0), done.stderr
    assert "--help" in line or "\\u03b7" in (done.stdout + done.stderr).decode("cp1252")


def test_under_pytest_a_warning_fails_only_when_strict(pytester):
    pytester.makepyfile("""
        from omdcheck.finding import Case, Finding
        from omdcheck.in_pytest import conclude

        def test_late():
            conclude(Finding("late", "holds", True, "R ≤ 1", warning="False at T = 31.", case=Case("claim", "a:b", {})))
    """)
    lenient = pytester.runpytest("-p", "no:hypothesispytest")
    lenient.assert_outcomes(passed=1, warnings=1)
    lenient.stdout.fnmatch_lines(["*Warning: False at T = 31.", "*Report: reports/late/report.md"])
    assert json.loads(Path("reports/late/case.json").read_bytes())["warning"] == "False at T = 31."
    pytester.runpytest("-p", "no:hypothesispytest", "--omdcheck-strict").assert_outcomes(failed=1)


def test_each_failed_check_in_a_group_of_errors_gets_its_report(pytester):
    pytester.makepyfile("""
        from omdcheck.finding import Case, Finding
        from omdcheck.in_pytest import fail

        def test_twice():
            try:
                fail(Finding("first", "refuted", False, "R ≤ 1", case=Case("claim", "a:b", {})))
            except AssertionError as error:
                raise ExceptionGroup("Two failures", [error, ZeroDivisionError()]) from None
    """)
    pytester.runpytest("-p", "no:hypothesispytest").assert_outcomes(failed=1)
    assert Path("reports/first/report.md").exists()
