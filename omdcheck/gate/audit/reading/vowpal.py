"""Vowpal Wabbit's logs of contextual bandits: dsjson, and text with one line for each example or for each action.

The features are not read, since the learners that can be audited have no context. The text formats are as in the
tutorial "Contextual Bandits" of that project, and dsjson is as its page "DSJSON" and its own writers have it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path

from omdcheck.catalog.kinds import MOST_ARMS
from omdcheck.gate.audit.reading import files
from omdcheck.gate.audit.reading.table import Cell, LogTable, Remarks, Rows, is_empty, number, vector
from omdcheck.gate.audit.settings import AuditSettings
from omdcheck.loading import UsageError

_DSJSON_COLUMNS = {"arm": ("a", "_label_Action"), "loss": ("_label_cost",), "propensity": ("_label_probability",)}
_DSJSON_CHECKED = ("a", "_label_Action", "_labelIndex", "_skipLearn", "pdrop")
_LABEL = re.compile(r"(?<!\S)(\d+):([^\s:]+):([^\s:]+)(?!\S)")
"""action:cost:probability"""
_SHARED = re.compile(r"\s*shared\b[^|]*\|")


def is_dsjson(table: LogTable) -> bool:
    return "_label_cost" in table.header or {"a", "p", "EventId"} <= set(table.header)


def dsjson(table: LogTable, settings: AuditSettings) -> LogTable:
    """A table of dsjson records, with `a` as the drawn arm and `p` in the order of the arms.

    In the file, `a` lists the actions from 1 with the drawn one first, and `p` follows that order. Vowpal Wabbit passes
    over records with no actions, and lines that do not start with a brace.
    """
    names = {}
    for field, choices in _DSJSON_COLUMNS.items():
        present = [name for name in choices if name in table.header]
        if present and not table.find(field):
            names[field] = present[0]
    checked = {name: table.header.index(name) for name in _DSJSON_CHECKED if name in table.header}
    lists = (vector(cell) for _, (cell,) in table.rows([checked["a"]])) if "a" in checked else ()
    d = next((len(actions) for actions in lists if actions), None)
    has_loss_times = "loss_time" in settings.columns
    named = {**names, **settings.columns}
    feedback = [column for field in ("loss", "reward") for column in table.find(named.get(field, field))]

    def rows(columns: Sequence[int]) -> Rows:
        for line, row in table.rows([*columns, *checked.values()]):
            record = dict(zip(checked, row[len(columns) :]))
            if _lacks_actions(record):
                table.remarks.pass_over("Records with no actions", line)
                continue
            try:
                actions = _actions(record)
                if d and len(actions) != d and not settings.by:
                    raise UsageError(f"'a' has {len(actions)} actions, and the first record has {d}.")
                is_skipped = number(record.get("_skipLearn")) == 1
                is_labelled = record.get("_labelIndex") is not None or record.get("_label_Action") is not None
                for i, column in enumerate(columns):
                    if table.header[column] == "a":
                        row[i] = actions[0]
                    elif table.header[column] == "p":
                        row[i] = _in_order_of_arms(row[i], actions)
                    elif is_skipped and column in feedback:
                        row[i] = None
                    elif column in feedback and is_labelled and is_empty(row[i]) and not has_loss_times:
                        raise UsageError(f"{table.header[column]!r} is empty, and '_skipLearn' is not true.")
            except UsageError as error:
                raise UsageError(f"{table.unit} {line}: {error}") from error
            yield line, row[: len(columns)]

    table.remarks.notes.append("Read as Vowpal Wabbit's dsjson.")
    return replace(
        table,
        rows=rows,
        columns=names,
        d=d,
        first_arm=1 if named.get("arm") in _DSJSON_COLUMNS["arm"] else None,
        marks_lost_losses=True,
        checked=tuple(checked),
    )


def _lacks_actions(record: dict[str, Cell]) -> bool:
    """Such a record is no decision, as when it holds a reward that came too late."""
    if "a" in record:
        return is_empty(record["a"]) or vector(record["a"]) == []
    return "_label_Action" in record and is_empty(record["_label_Action"])


def _actions(record: dict[str, Cell]) -> list[int]:
    """The list `a` of a record, checked against its label. It is empty in a log without that field."""
    if number(record.get("pdrop")) > 0:
        raise UsageError(
            "'pdrop' says that rows were dropped at random, and the updates cannot be checked without them."
        )
    if "a" not in record:
        return []
    numbers = [number(action) for action in vector(record["a"]) or ()]
    if not numbers or sorted(numbers) != list(range(1, len(numbers) + 1)):
        raise UsageError(f"'a' must list the actions from 1, each once, and is {record['a']!r:.80}.")
    actions = list(map(int, numbers))
    for name, expected in (("_label_Action", actions[0]), ("_labelIndex", actions[0] - 1)):
        if not is_empty(record.get(name)) and number(record[name]) != expected:
            raise UsageError(f"{name!r} is {record[name]!r:.20}, but 'a' says that action {actions[0]} was drawn.")
    return actions


def _in_order_of_arms(cell: Cell, actions: list[int]) -> Cell:
    p = vector(cell)
    if not isinstance(p, list):
        return cell
    if len(p) != len(actions):
        raise UsageError(f"'p' has {len(p)} entries and 'a' has {len(actions)}, but 'p' follows the order of 'a'.")
    probability_of = dict(zip(actions, p))
    return [probability_of[action] for action in sorted(actions)]


def is_text(head: list[str]) -> bool:
    """Whether these first lines are examples. CSV with bars for separators may start with a bar, but has no label."""
    lines = [line for line in head if line.strip()]
    is_marked = [bool(_SHARED.match(line) or ("|" in line and _labels(line))) for line in lines]
    return is_marked[0] or (lines[0].lstrip().startswith("|") and any(is_marked))


def examples(file: Path) -> LogTable:
    """A table of the labels. Only the drawn arm's probability is known."""
    remarks = Remarks()
    d = _actions_in_first_example(file)

    def rows(columns: Sequence[int]) -> Rows:
        for line, label in _multiline_examples(file, d) if d else _one_line_examples(file):
            if label:
                yield line, [label[column] for column in columns]
            else:
                remarks.pass_over("Examples with no label", line)

    remarks.notes.append(f"Read as Vowpal Wabbit's text, with one line for each {'action' if d else 'example'}.")
    return LogTable(["arm", "loss", "propensity"], rows, remarks, d=d, first_arm=1 if d else None)


_Label = tuple[str, ...]
_Examples = Iterator[tuple[int, _Label | None]]


def _labels(text: str) -> list[_Label]:
    """The labels before the first bar. A tag may stand beside them, and so may other actions, with no cost."""
    return _LABEL.findall(text.partition("|")[0])


def _label(line: int, text: str) -> _Label | None:
    labels = _labels(text)
    front, bar, _ = text.partition("|")
    if not bar or len(labels) > 1 or (":" in front and not labels):
        raise UsageError(
            f"line {line} is cut off, or is not of the form action:cost:probability | features: {text.strip()[:80]!r}"
        )
    return labels[0] if labels else None


def _blocks(file: Path) -> Iterator[Iterator[tuple[int, str]]]:
    """The stretches between empty lines."""
    stretches = groupby(enumerate(files.lines(file), 1), key=lambda numbered: numbered[1].isspace())
    return (lines for is_blank, lines in stretches if not is_blank)


def _actions_in_first_example(file: Path) -> int | None:
    """None if each line is an example. An example of several lines has at most one label."""
    actions = 0
    labels = 0
    for _, text in islice(next(_blocks(file)), MOST_ARMS + 1):
        actions += not _SHARED.match(text)
        labels += bool(_labels(text))
        if labels > 1:
            return None
    return actions if actions > 1 else None


def _one_line_examples(file: Path) -> _Examples:
    for line, text in enumerate(files.lines(file), 1):
        if _SHARED.match(text):
            raise UsageError(f"line {line} starts an example of several lines, and no empty line ends the first one.")
        if not text.isspace():
            yield line, _label(line, text)


def _multiline_examples(file: Path, d: int) -> _Examples:
    """The drawn arm is the line that has the label. The action within the label means nothing."""
    for block in _blocks(file):
        lines = list(block)
        start = lines[0][0]
        actions = [(line, _label(line, text)) for line, text in lines if not _SHARED.match(text)]
        if len(actions) != d:
            raise UsageError(f"the example on line {start} should have {d} actions, and has {len(actions)}.")
        drawn = [(line, (str(arm), *label[1:])) for arm, (line, label) in enumerate(actions, 1) if label]
        if len(drawn) > 1:
            raise UsageError(f"the example on line {start} has {len(drawn)} labels, and only one arm is drawn.")
        yield drawn[0] if drawn else (start, None)
