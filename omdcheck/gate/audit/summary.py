"""One result for a file, from those of its learners: a finding for each check, and a header of all that was assumed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from omdcheck.catalog.laws.trace import ever_arrives
from omdcheck.finding import Finding, Table
from omdcheck.gate.audit import findings
from omdcheck.gate.audit.examiner import Examined
from omdcheck.gate.audit.reading import Contents
from omdcheck.gate.audit.run import Run
from omdcheck.gate.audit.settings import Settings

_LEARNERS_NAMED = 5
"""In a line of the header."""
_LEARNERS_LISTED = 50
"""In the table of those that fail. `summary.json` has them all."""
_FOLLOW_THE_UPDATE = ("probabilities", "oracle", "guarantee-per-round", "guarantee-whole-run")
"""Where the update is wrong, these checks fail by that one fault."""


def merged(results: Sequence[Examined], name: str) -> list[Finding]:
    """`name` is what the messages call the file."""
    learners = [result.run.log.learner for result in results]
    if any(result.shows_update for result in results):
        results = [_excused_if_young(result) for result in results]
    by_check = zip(*(result.findings for result in results))
    found = [_merged(dict(zip(learners, of_each)), name) for of_each in by_check]
    first = found[0]
    if first.id == "probabilities" and first.passed:
        visible = np.concatenate([result.visible for result in results if result.visible is not None])
        first = findings.with_sensitivity(first, visible, results[0].run.model.unknown)
    if any(result.run.timing.arrival is not None for result in results):
        late, lost, _ = _count_late([result.run for result in results])
        first = replace(first, figures=first.figures | {"arrived_late": late, "never_arrived": lost})
    return _with_shared_fault([first, *found[1:]])


def _excused_if_young(result: Examined) -> Examined:
    """Among many learners, some are too young to show an update. That leaves the others checked."""
    if result.shows_update:
        return result

    def excused(finding: Finding) -> Finding:
        lacks_evidence = finding.verdict == "undecided" and "line" not in finding.figures
        return findings.skipped(finding, finding.message) if lacks_evidence else finding

    return replace(result, findings=list(map(excused, result.findings)))


def _merged(of_each: dict[str | None, Finding], name: str) -> Finding:
    failures = {learner: finding for learner, finding in of_each.items() if not finding.passed}
    if failures:
        finding = _first_failure(failures, len(of_each), name)
    elif None in of_each:
        finding = of_each[None]
    else:
        finding = _all_pass(of_each)
    if None in of_each:
        return finding
    estimates = {learner: each.figures["estimated"] for learner, each in of_each.items() if "estimated" in each.figures}
    figures = finding.figures | ({"estimated_by_learner": estimates} if estimates else {})
    return replace(finding, cases=sum(each.cases for each in of_each.values()), figures=figures)


def _first_failure(failures: dict[str | None, Finding], learners: int, name: str) -> Finding:
    at_a_row = [learner for learner, finding in failures.items() if "line" in finding.figures]
    learner = at_a_row[0] if at_a_row else next(iter(failures))
    finding = failures[learner]
    if learner is None:
        return replace(finding, message=f"{name}, {finding.message}") if at_a_row else finding
    opening = f"{name}, learner {learner!r}, " if at_a_row else f"Learner {learner!r}: "
    rows = tuple((str(each), failure.verdict, failure.closest) for each, failure in failures.items())
    table = Table("The learners that fail", ("learner", "verdict", "where"), rows[:_LEARNERS_LISTED])
    return replace(
        finding,
        message=f"{opening}{finding.message} The check fails for {len(failures):,} of the {learners:,} learners.",
        details=(*finding.details, table),
        figures=finding.figures | {"learner": learner, "failing_learners": list(failures)},
    )


def _all_pass(of_each: dict[str | None, Finding]) -> Finding:
    checked = [finding for finding in of_each.values() if finding.verdict != "skipped"]
    if not checked:
        return next(iter(of_each.values()))
    remarks = {learner: finding.message for learner, finding in of_each.items() if finding.message}
    message = ""
    if remarks:
        learner, remark = next(iter(remarks.items()))
        message = f"It covers only part of the log for {len(remarks):,} of the learners. For {learner!r}: {remark}"
    closest = f"{len(checked):,} of {len(of_each):,} learners"
    return replace(checked[0], message=message, closest=closest, figures={})


def _with_shared_fault(found: list[Finding]) -> list[Finding]:
    update = found[0]
    if update.id not in _FOLLOW_THE_UPDATE or "line" not in update.figures:
        return found
    cause = update.figures.get("diagnosis")
    fault = cause[0].upper() + cause[1:] if cause else f"The update does not follow, at {update.closest}"

    def shares_it(finding: Finding) -> bool:
        is_same_learner = finding.figures.get("learner") == update.figures.get("learner")
        return finding.id in _FOLLOW_THE_UPDATE and "line" in finding.figures and is_same_learner

    if sum(map(shares_it, found)) < 2:
        return found
    return [replace(finding, fault=fault) if shares_it(finding) else finding for finding in found]


def header(runs: Sequence[Run], contents: Contents, settings: Settings, name: str) -> dict[str, str]:
    log = runs[0].log
    precision = runs[0].precision
    rows = sum(map(len, contents.logs))
    what = "full distributions" if log.is_full else "propensities alone"
    feedback_digits = precision.feedback or "exact (else give --loss-digits)"
    cut_off = "; taken as cut off" if precision.is_truncated else ""
    lines = {
        "log": f"{name}, {rows:,} rows, {what}",
        "learners": _learners(runs, contents, settings),
        "as": _for_each({run.log.learner: _learner(run, settings) for run in runs}),
        "against": settings.against,
        "digits": f"probabilities: {precision.p}; {log.feedback_name}: {feedback_digits}{cut_off}",
        log.feedback_name: _lateness(runs),
        "at equal times": _for_each({run.log.learner: run.timing.at_equal_times for run in runs}),
        "schedule": _for_each({run.log.learner: _counting(run) for run in runs}),
        "start": _for_each({run.log.learner: _start(run) for run in runs}),
        "not checked": _not_checked(runs[0], settings),
        "notes": " ".join(contents.notes),
    }
    return {title: text for title, text in lines.items() if text}


def coverage(found: Sequence[Finding]) -> dict[str, str]:
    """More lines for the header. What a passing check could not have seen is part of its result."""
    passes = [finding for finding in found if finding.verdict == "holds" and finding.message]
    return {"sensitivity" if each.id == "probabilities" else each.id: each.message for each in passes}


def _for_each(texts: dict[str | None, str | None]) -> str | None:
    """One text if all the learners have the same, or else the first few by name."""
    if len(set(texts.values())) == 1:
        return next(iter(texts.values()))
    named = [f"{learner}: {text}" for learner, text in texts.items() if text]
    more = [f"and {len(named) - _LEARNERS_NAMED:,} more"] if len(named) > _LEARNERS_NAMED else []
    return "; ".join(named[:_LEARNERS_NAMED] + more)


def _learners(runs: Sequence[Run], contents: Contents, settings: Settings) -> str | None:
    if settings.by is None:
        return None
    text = f"{len(contents.logs):,}, one for each value of {settings.by!r}"
    unchecked = len(contents.logs) - len(runs)
    return f"{text}. Not checked, since one row shows no update: {unchecked:,}" if unchecked else text


def _learner(run: Run, settings: Settings) -> str:
    values = [_parameter(run, name, settings) for name in run.parameters]
    return f"{settings.kind} in {settings.dtype}, {', '.join(values)}"


def _parameter(run: Run, name: str, settings: Settings) -> str:
    value = run.parameters[name]
    text = f"{name} = {value:.9g}" if isinstance(value, float) else f"{name} = {value}"
    if name != run.model.unknown:
        return text if name == "d" or name in settings.parameters else f"{text} (the default)"
    if not run.rows_fitted:
        return f"{name} unknown"
    source = f"first {run.rows_fitted:,} rows" if run.lacks_rate else "log"
    return f"{text} (estimated from the {source})"


def _count_late(runs: Sequence[Run]) -> tuple[int, int, int]:
    """The losses that came after a later draw, those that never came, and the most draws that passed one."""
    late = 0
    lost = 0
    longest = 0
    for run in runs:
        if (arrival := run.timing.arrival) is not None:
            draws_between = (np.minimum(arrival, len(run)) - np.arange(1, len(run) + 1))[ever_arrives(arrival)]
            late += int((draws_between > 0).sum())
            lost += len(run) - len(draws_between)
            longest = max(longest, int(draws_between.max(initial=0)))
    return late, lost, longest


def _lateness(runs: Sequence[Run]) -> str | None:
    batch = runs[0].model.batch
    if runs[0].log.loss_times is None and all(run.timing.arrival is None for run in runs):
        return None
    late, lost, longest = _count_late(runs)
    taken = f"taken {batch:,} rows at a time; " if batch else ""
    by_how_much = f", by up to {longest:,} draws" if longest > 1 else ""
    return f"{taken}{late:,} arrived late{by_how_much}; {lost:,} never arrived"


def _counting(run: Run) -> str | None:
    if run.timing.counts_draws is None:
        return None
    return "t counts the draws" if run.timing.counts_draws else "t counts the losses that have arrived"


def _start(run: Run) -> str | None:
    if run.first_round == 1 or run.model.kind is None:
        return None
    if run.timing.trusted:
        return (
            f"mid-run, and losses from before the log may arrive up to {run.log.place(run.timing.trusted - 1)}, "
            f"so the first {run.timing.trusted:,} distributions are taken on trust"
        )
    return f"mid-run, so the distribution on {run.log.place(0)} is taken on trust"


def _not_checked(run: Run, settings: Settings) -> str | None:
    if run.model.kind:
        return None
    regret = "the regret, since no guarantee is known for an unnamed algorithm"
    return regret if settings.against else f"the updates, which need --against SOURCE, and {regret}"
