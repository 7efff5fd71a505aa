"""Findings on the terminal."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich import box, table
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from omdcheck.finding import Finding, Table
from omdcheck.loading import portable
from omdcheck.report import files, text
from omdcheck.report.summary import Remark, Summary

_STYLES = {"alarming": "bold red", "unchecked": "yellow", "proved": "bold green", "passed": "green"}


def show_run(
    findings: Sequence[Finding], out: Path, header: dict[str, str], title: str, *, complete: bool = True
) -> None:
    """Print a line for each check, then the failures in full, and the outcome."""
    run = Summary(findings, out, header, title, complete)
    console = _console()
    console.print(text.printable(title), style="bold")
    for name, value in run.settings:
        console.print(f"{name}: {value}")
    if findings:
        _show_verdicts(console, run)
    if run.meanings:
        console.print("\n" + run.meanings, style="dim")
    # Failures come last, where the eye is when the command ends. A warning has had its line in the table.
    alarms = [remark for remark in run.alarms if not remark.first.passed or remark.first.prominent]
    remarks = run.explained + sorted(alarms, key=lambda remark: not remark.first.passed)
    for remark in remarks:
        _show_remark(console, run, remark)
    if len(findings) == 1 and not remarks:  # Whoever asks for one check wants to read about it.
        _show_opening(console, findings[0], run.case_path(findings[0]))
    console.print(f"\n{run.outcome}", style="bold green" if run.passed and not run.warnings else "bold red")
    for name in (name for finding in findings for name in files.pictures(finding)):
        console.print(text.printable(f"Plot: {portable(out / name)}"))
    console.print(text.printable(f"Report: {portable(out / 'report.html')}"))


def show_finding(finding: Finding, case_path: Path | None = None) -> None:
    """Print one finding with its details."""
    console = _console()
    _show_opening(console, finding, case_path)
    _show_details(console, finding)


@contextmanager
def progress(total: int, description: str) -> Iterator[Callable[..., None]]:
    """A bar on standard error, when that is a terminal. Yields `advance(n=1)`."""
    console = Console(stderr=True)
    if not console.is_terminal:  # Rich 13 prints an empty line even for a bar that is disabled.
        yield lambda n=1: None
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(text.printable(description), total=total)
        yield lambda n=1: bar.advance(task, n)


def _console() -> Console:
    """The terminal does the wrapping, so that a command can be copied whole."""
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def _show_verdicts(console: Console, run: Summary) -> None:
    """Rich's tables have no cell that spans the columns, as a heading and a note do."""
    rows = [text.COLUMNS, *map(text.row, run.findings)]
    id_width = max(cell_len(id) for id, _, _, _ in rows)
    # A verdict's qualifier, such as "as expected", is rare, and does not widen the column of all.
    width = max(len(verdict.partition(",")[0]) for _, verdict, _, _ in rows) + max(len(row[2]) for row in rows)

    def line(cells: Sequence[str], colour: str) -> Text:
        id, verdict, cases, closest = cells
        rest = f"  {cases.rjust(width - len(verdict))}  {closest}".rstrip()
        return Text.assemble(set_cell_size(id, id_width), "  ", (verdict, colour), rest)

    console.print()
    console.print(line(text.COLUMNS, ""), style="bold")
    for heading, findings in run.sections.items():
        if heading:
            console.print(f"\n{heading}", style="bold underline")
        for finding in findings:
            console.print(line(text.row(finding), _STYLES[text.tone(finding)]))
            if finding.passed and finding.warning:
                console.print(f"    Warning: {text.plain(finding.warning)}", style=_STYLES["alarming"])
            for note in finding.notes if finding.passed else ():
                console.print(f"    {text.plain(note)}", style="dim")


def _show_remark(console: Console, run: Summary, remark: Remark) -> None:
    first = remark.first
    if not (first.is_alarming or first.prominent):
        console.print(Text.assemble("\n", _heading(remark.ids, first), f". {text.plain(first.message)}"))
        return
    if remark.is_shared_fault:
        console.print(f"\n{remark.fault_heading}", style=_STYLES["alarming"])
        console.print(Text.assemble((f"  {text.SAME_FAULT}: ", "bold"), remark.ids))
    for finding in remark.shown:
        _show_opening(console, finding, run.case_path(finding))
        if finding.prominent:
            _show_details(console, finding)


def _heading(name: str, finding: Finding) -> Text:
    return Text.assemble((f"{text.printable(name)}: ", "bold"), (finding.shown_verdict, _STYLES[text.tone(finding)]))


def _show_opening(console: Console, finding: Finding, case_path: Path | None) -> None:
    console.print(Text.assemble("\n", _heading(finding.id, finding)))
    for label, answer in text.first_lines(finding, case_path):
        style = _STYLES["alarming"] if label == "Warning" else "bold"
        console.print(Text.assemble((f"  {label}: ", style), answer))


def _show_details(console: Console, finding: Finding) -> None:
    for detail in finding.details:
        console.print(f"\n{text.plain(detail.title)}", style="bold")
        if isinstance(detail, Table):
            console.print(_grid(detail), soft_wrap=False)
        else:
            console.print(text.plain(detail.text).rstrip())


def _grid(detail: Table) -> table.Table:
    columns = [table.Column(Text(text.plain(name)), overflow="fold") for name in detail.columns]
    grid = table.Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in detail.rows:
        grid.add_row(*(Text(text.plain(cell)) for cell in row))
    return grid
