"""Findings as files: a folder for each case, and summaries of a run in JSON, Markdown, JUnit XML and HTML."""

from collections.abc import Sequence
from pathlib import Path

from omdcheck.finding import Finding, Listing
from omdcheck.report import files, pages, stored
from omdcheck.report.summary import Summary


def write_case(finding: Finding, out: Path) -> Path:
    """Write a finding's folder and its plots under `out`, and return the path of its `case.json`."""
    path = files.case_path(finding, out)
    for detail in finding.details:
        if isinstance(detail, Listing) and detail.filename:
            files.write(path.with_name(detail.filename), detail.text)
    _write_pictures(finding, out)
    files.write(path, stored.case_json(finding, path))
    files.write(path.with_name("report.md"), pages.markdown(finding, path))
    return path


def write_run(
    findings: Sequence[Finding], out: Path, header: dict[str, str], title: str, *, complete: bool = True
) -> bool:
    """Write every case and the summaries, and say whether the run passed. An empty or incomplete run does not."""
    run = Summary(findings, out, header, title, complete)
    files.remove_summaries(out)
    try:
        for finding in findings:
            if finding.case:
                write_case(finding, out)
            else:
                _write_pictures(finding, out)
        texts = dict(zip(files.PAGES, [pages.html(run), pages.summary_markdown(run), stored.junit(run)]))
        # The list of the files comes first, so that a run which is killed leaves none that the list lacks.
        files.write(out / files.SUMMARY, stored.summary_json(run, files.listed(texts)))
        for name, text in texts.items():
            files.write(out / name, text)
    except BaseException:
        files.remove_summaries(out)  # Half of a report must not say that the run passed.
        raise
    return run.passed


def _write_pictures(finding: Finding, out: Path) -> None:
    for name, picture in files.pictures(finding).items():
        files.write(out / name, picture.svg)
