"""One result for a file, from those of its learners: a finding for each check, and a header of all that was assumed."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from omdcheck.catalog.laws.interval import Array
from omdcheck.catalog.laws.trace import ever_arrives
from omdcheck.finding import Table
from omdcheck.gate.audit import hints
from omdcheck.gate.audit.checks import ExaminedRun
from omdcheck.gate.audit.findings import LogFinding
from omdcheck.gate.audit.reading import LogContents
from omdcheck.gate.audit.run import LoggedRun

_LEARNERS_NAMED = 5
"""In a line of the header."""
_LEARNERS_LISTED = 50
"""In the table of those that fail. `summary.json` has them all."""
_FOLLOW_THE_UPDATE = ("probabilities", "oracle", "guarantee-per-round", "guarantee-whole-run")
"""Where the update is wrong, these checks fail by that one fault."""


def merged(results: Sequence[ExaminedRun], name: str) -> list[LogFinding]:
    """`name` is what the messages call the file."""
    some_show_an_update = any(result.shows_update for result in results)
    by_check: dict[str, list[LogFinding]] = {}
    for result in results:
        for finding in result.findings:
            # Among many learners, some are too young to show an update. That leaves the others checked.
            if some_show_an_update and not result.shows_update and finding.verdict == "undecided" and not finding.line:
                finding = finding.skipped(finding.message)
            by_check.setdefault(finding.id, []).append(replace(finding, learner=result.run.log.learner))
    first, *others = (_merged(of_each, name) for of_each in by_check.values())
    if first.id == "probabilities" and first.passed:
        visible = np.concatenate([result.visible for result in results if result.visible is not None])
        first = _with_sensitivity(first, visible, results[0].run.settings.unknown)
    if any(result.run.timing.arrival is not None for result in results):
        late, lost, _ = _count_late([result.run for result in results])
        first = replace(first, figures=first.figures | {"arrived_late": late, "never_arrived": lost})
    return _with_shared_fault([first, *others])


def _merged(of_each: list[LogFinding], name: str) -> LogFinding:
    if of_each[0].learner is None:
        (finding,) = of_each
        return replace(finding, message=f"{name}, {finding.message}") if finding.line else finding
    failures = [finding for finding in of_each if not finding.passed]
    finding = _first_failure(failures, len(of_each), name) if failures else _all_pass(of_each)
    estimates = {each.learner: each.figures["estimated"] for each in of_each if "estimated" in each.figures}
    figures = finding.figures | ({"estimated_by_learner": estimates} if estimates else {})
    return replace(finding, cases=sum(each.cases for each in of_each), figures=figures)


def _first_failure(failures: list[LogFinding], learners: int, name: str) -> LogFinding:
    finding = next((each for each in failures if each.line), failures[0])
    opening = f"{name}, learner {finding.learner!r}, " if finding.line else f"Learner {finding.learner!r}: "
    rows = tuple((str(each.learner), each.verdict, each.closest) for each in failures[:_LEARNERS_LISTED])
    return replace(
        finding,
        message=f"{opening}{finding.message} The check fails for {len(failures):,} of the {learners:,} learners.",
        details=(*finding.details, Table("The learners that fail", ("learner", "verdict", "where"), rows)),
        figures=finding.figures | {"learner": finding.learner, "failing_learners": [each.learner for each in failures]},
    )


def _all_pass(of_each: list[LogFinding]) -> LogFinding:
    checked = [finding for finding in of_each if finding.verdict != "skipped"]
    if not checked:
        return of_each[0]
    partly = [finding for finding in of_each if finding.message]
    message = ""
    if partly:
        message = f"It is limited for {len(partly):,} of the learners. For {partly[0].learner!r}: {partly[0].message}"
    return replace(checked[0], message=message, closest=f"{len(checked):,} of {len(of_each):,} learners", figures={})


def _with_sensitivity(finding: LogFinding, visible: Array, unknown: str | None) -> LogFinding:
    """Add to a pass how small a fault would have been seen, given that figure for each row."""
    telling = visible[visible < 1]
    blind = len(visible) - len(telling)
    median, worst = np.quantile(telling, [0.5, 0.99], method="higher")
    message = (
        f"A relative error of {median:.2g} in the drawn arm's probability would have been seen in half of the rows, "
        f"and one of {worst:.2g} in 99%."
    )
    if blind:
        message += f" That leaves out {blind:,} of the {len(visible):,} rows, where the digits could hide any fault."
    if unknown:
        message += f" A wrong value of {unknown} would not have been seen."
    figures = finding.figures | {"smallest_visible_fault": {"median": median, "99%": worst}, "blind_rows": blind}
    sensitive = replace(
        finding, message=message, cases=len(telling), closest=f"agrees to {median:.2g}", figures=figures
    )
    return sensitive.saying(finding.message)


def _with_shared_fault(found: list[LogFinding]) -> list[LogFinding]:
    update = found[0]
    sharing = [
        each.id for each in found if each.id in _FOLLOW_THE_UPDATE and each.line and each.learner == update.learner
    ]
    if update.id not in sharing or len(sharing) < 2:
        return found
    cause = update.cause or f"the update does not follow, at {update.closest}"
    return [replace(each, fault=cause[0].upper() + cause[1:]) if each.id in sharing else each for each in found]


def header(results: Sequence[ExaminedRun], found: list[LogFinding], contents: LogContents, name: str) -> dict[str, str]:
    runs = [result.run for result in results]
    log, precision, settings = runs[0].log, runs[0].precision, runs[0].settings
    what = "full distributions" if log.is_full else "propensities alone"
    unchecked = len(contents.logs) - len(contents.logs_with_an_update(settings))
    too_young = f". Not checked, since one row shows no update: {unchecked:,}" if unchecked else ""
    feedback_digits = precision.feedback or "exact (else give --loss-digits)"
    cut_off = "; taken as cut off" if precision.is_truncated else ""
    updates = "" if settings.against else "the updates, which need a kind or --against SOURCE, and "
    lines = {
        "log": f"{name}, {sum(map(len, contents.logs)):,} rows, {what}",
        "learners": settings.by and f"{len(contents.logs):,}, one for each value of {settings.by!r}{too_young}",
        "as": _for_each(runs, _learner),
        "against": settings.against,
        "digits": f"probabilities: {precision.p}; {log.feedback_name}: {feedback_digits}{cut_off}",
        log.feedback_name: _lateness(runs),
        "at equal times": _for_each(runs, lambda run: run.timing.at_equal_times),
        "schedule": _for_each(runs, _counting),
        "start": _for_each(runs, _start),
        "not checked": None if settings.kind else f"{updates}the regret, since no guarantee is known without a kind",
        "notes": " ".join(contents.notes),
    }
    # What a passing check could not have seen is part of its result.
    for finding in found:
        if finding.verdict == "holds":
            lines["sensitivity" if finding.id == "probabilities" else finding.id] = finding.message
    return {title: text for title, text in lines.items() if text}


def fitting_kind(results: Sequence[ExaminedRun]) -> dict[str, str]:
    """One more line for the header, if the first learners follow a kind that the user did not name."""
    text = _for_each([result.run for result in results[:_LEARNERS_NAMED]], hints.of_kinds)
    return {"kind": text} if text else {}


def _for_each(runs: Sequence[LoggedRun], describe: Callable[[LoggedRun], str | None]) -> str | None:
    """One text if all the learners have the same, or else the first few by name."""
    texts = [describe(run) for run in runs]
    if len(set(texts)) == 1:
        return texts[0]
    named = [f"{run.log.learner}: {text}" for run, text in zip(runs, texts) if text]
    more = [f"and {len(named) - _LEARNERS_NAMED:,} more"] if len(named) > _LEARNERS_NAMED else []
    return "; ".join(named[:_LEARNERS_NAMED] + more)


def _learner(run: LoggedRun) -> str:
    values = [_parameter(run, name) for name in run.parameters]
    return f"{run.settings.shape.name} in {run.settings.dtype}, {', '.join(values)}"


def _parameter(run: LoggedRun, name: str) -> str:
    value = run.parameters[name]
    text = f"{name} = {value:.9g}" if isinstance(value, float) else f"{name} = {value}"
    if name != run.settings.unknown:
        return text if name == "d" or name in run.settings.parameters else f"{text} (the default)"
    if not run.rows_fitted:
        return f"{name} unknown"
    source = f"first {run.rows_fitted:,} rows" if run.lacks_rate else "log"
    return f"{text} (estimated from the {source})"


def _count_late(runs: Sequence[LoggedRun]) -> tuple[int, int, int]:
    """The losses that came after a later draw, those that never came, and the most draws that passed one."""
    late = lost = longest = 0
    for run in runs:
        if (arrival := run.timing.arrival) is not None:
            draws_between = (np.minimum(arrival, len(run)) - np.arange(1, len(run) + 1))[ever_arrives(arrival)]
            late += int((draws_between > 0).sum())
            lost += len(run) - len(draws_between)
            longest = max(longest, int(draws_between.max(initial=0)))
    return late, lost, longest


def _lateness(runs: Sequence[LoggedRun]) -> str | None:
    batch = runs[0].settings.batch
    if runs[0].log.loss_times is None and all(run.timing.arrival is None for run in runs):
        return None
    late, lost, longest = _count_late(runs)
    taken = f"taken {batch:,} rows at a time; " if batch else ""
    by_how_much = f", by up to {longest:,} draws" if longest > 1 else ""
    return f"{taken}{late:,} arrived late{by_how_much}; {lost:,} never arrived"


def _counting(run: LoggedRun) -> str | None:
    if run.timing.counts_draws is None:
        return None
    return "t counts the draws" if run.timing.counts_draws else "t counts the losses that have arrived"


def _start(run: LoggedRun) -> str | None:
    if run.first_round == 1 or run.settings.kind is None:
        return None
    if run.timing.trusted:
        return (
            f"mid-run, and losses from before the log may arrive up to {run.log.place(run.timing.trusted - 1)}, "
            f"so the first {run.timing.trusted:,} distributions are taken on trust"
        )
    return f"mid-run, so the distribution on {run.log.place(0)} is taken on trust"
