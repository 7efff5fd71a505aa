"""The pages that people read: Markdown for one finding and for a run, and one HTML file that needs no network."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

import jinja2

from omdcheck.finding import Finding, Listing, Table
from omdcheck.report import files, slack, text
from omdcheck.report.stored import versions
from omdcheck.report.summary import Remark, Summary

# Only what could start markup in the middle of a line, since the page is also read raw, as a test's message.
_MARKUP = re.compile(r"[\\`|~$#]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|<(?! )|&(?=\w+;)|\](?=\()")


def html(run: Summary) -> str:
    """The page of a run."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("omdcheck.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(plain=text.plain, folder=files.folder_name, split_at=_split_at)
    page = templates.get_template("report.html.jinja")
    return page.render(run=run, text=text, versions=versions(), slack=slack)


def _split_at(words: str, ids: list[str]) -> list[str]:
    """The text in pieces, of which every second one is one of the ids."""
    return re.split(rf"\b({'|'.join(map(re.escape, ids))})\b", words) if ids else [words]


def markdown(finding: Finding, case_path: Path | None) -> str:
    """The page of a finding. `case_path` is where its case was written, if anywhere."""
    blocks = [*_opening(finding, case_path, "#"), *_details(finding, "##")]
    if case_path:
        blocks += _pictures(finding, "../")
    blocks.append("Versions: " + ", ".join(map(" ".join, versions().items())) + ".")
    return "\n\n".join(blocks) + "\n"


def summary_markdown(run: Summary) -> str:
    """The outcome, the failures and warnings, and the table of verdicts."""
    blocks = [f"# {_inline(run.title)}", f"**{run.outcome}**"]
    blocks += [f"**{_inline(name)}:** {_inline(value)}" for name, value in run.settings]
    for remark in run.alarms:
        blocks += _alarm(run, remark)
    for heading, findings in run.sections.items():
        rows = [(*text.row(finding), " ".join([text.headline(finding), *finding.notes])) for finding in findings]
        blocks += [f"## {_inline(heading or 'Verdicts')}", _table((*text.COLUMNS, "Statement"), rows)]
    if run.meanings:
        blocks.append(run.meanings)
    for remark in run.explained:
        if len(remark.findings) > 1:
            blocks += [f"## {_inline(remark.ids)}: {remark.first.shown_verdict}", _inline(remark.first.message)]
        else:
            blocks += _in_summary(run, remark.first, "##")
    return "\n\n".join(blocks) + "\n"


def _alarm(run: Summary, remark: Remark) -> list[str]:
    if not remark.is_shared_fault:
        return _in_summary(run, remark.first, "##")
    blocks = [f"## {_inline(remark.fault_heading)}", f"**{text.SAME_FAULT}:** {_inline(remark.ids)}"]
    for finding in remark.shown:
        blocks += _in_summary(run, finding, "###")
    return blocks


def _in_summary(run: Summary, finding: Finding, heading: str) -> list[str]:
    blocks = _opening(finding, run.case_path(finding), heading)
    if finding.prominent:
        blocks += _details(finding, heading + "#")
    return blocks + _pictures(finding, "")


def _opening(finding: Finding, case_path: Path | None, heading: str) -> list[str]:
    blocks = [f"{heading} {_inline(finding.id)}: {finding.shown_verdict}"]
    for label, answer in text.first_lines(finding, case_path):
        is_verbatim = "\n" in answer or label == "Run again"
        blocks.append(f"**{label}:**\n{_fenced(answer)}" if is_verbatim else f"**{label}:** {_inline(answer)}")
    return blocks


def _pictures(finding: Finding, folder: str) -> list[str]:
    no_brackets = str.maketrans("", "", "[]")  # They would end the picture's text early.
    pictures = files.pictures(finding).items()
    return [f"![{_inline(plot.title.translate(no_brackets))}]({folder}{quote(name)})" for name, plot in pictures]


def _details(finding: Finding, heading: str) -> list[str]:
    return [block for detail in finding.details for block in (f"{heading} {_inline(detail.title)}", *_detail(detail))]


def _detail(detail: Table | Listing) -> list[str]:
    if isinstance(detail, Table):
        return [_table(detail.columns, detail.rows)]
    saved = [f"Saved as {_inline(detail.filename)} beside case.json."] if detail.filename else []
    return [*saved, _fenced(text.plain(detail.text))]


def _inline(words: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.plain(words).split()))


def _fenced(words: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", words))])
    return f"{fence}\n{words.rstrip()}\n{fence}"


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(_inline, row))} |" for row in (columns, ["---"] * len(columns), *rows))
