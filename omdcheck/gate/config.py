"""`[tool.omdcheck]` in pyproject.toml: the subjects of a project, and what each supports."""

import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omdcheck import loading
from omdcheck.gate.settings import OPTIONS
from omdcheck.gate.subjects import Subject, shape_of, subject
from omdcheck.loading import UsageError

FORMAT = 1
FILE = Path("pyproject.toml")
_SHARED = ("d", *(option for option in OPTIONS if option != "known"))
"""The settings that may stand outside a subject's own table."""


@dataclass(frozen=True)
class Entry:
    """A listed subject."""

    name: str
    subject: Subject
    kind: str
    settings: dict[str, Any]
    """Those of its own table."""


def read(path: Path = FILE) -> tuple[dict[str, Any], list[Entry]]:
    """The settings that all subjects share, and the subjects. Without the file there are none."""
    shared = _table(path)
    version = shared.pop("format", FORMAT)
    if version != FORMAT:
        raise UsageError(f"[tool.omdcheck] has format {version!r}, and this omdcheck reads {FORMAT}. Upgrade omdcheck.")
    listed = shared.pop("subjects", [])
    for key in shared:
        if key not in _SHARED:
            raise UsageError(f"[tool.omdcheck] has no key {key!r}. It takes format, subjects, {', '.join(_SHARED)}.")
    if not (isinstance(listed, list) and all(isinstance(table, dict) for table in listed)):
        raise UsageError(f"In {path}, write each subject as a table under [[tool.omdcheck.subjects]].")

    entries = [_entry(number, _respelt(table)) for number, table in enumerate(listed, 1)]
    for name, count in Counter(entry.name for entry in entries).items():
        if count > 1:
            raise UsageError(f"{count} subjects in [tool.omdcheck] are called {name!r}. Give each its own `name`.")
    return shared, entries


def _table(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        tools = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("tool", {})
    except ValueError as error:
        raise UsageError(f"Cannot read {path}: {error}") from error
    table = tools.get("omdcheck", {}) if isinstance(tools, dict) else None
    if not isinstance(table, dict):
        raise UsageError(f"In {path}, tool.omdcheck must be a table.")
    return _respelt(table)


def _respelt(table: dict[str, Any]) -> dict[str, Any]:
    """A key may be spelt as its option is."""
    respelt = {option.replace("_", "-"): option for option in OPTIONS}
    return {respelt.get(key, key): value for key, value in table.items()}


def _entry(number: int, table: dict[str, Any]) -> Entry:
    source = table.pop("source", None)
    command = table.pop("command", None)
    kind = table.pop("as", None)
    name = table.pop("name", None)
    are_texts = all(isinstance(value, str | None) for value in (source, command, kind, name))
    names_one_subject = (source is None) != (command is None)
    if not (are_texts and names_one_subject and kind is not None):
        others = f" Its other keys are {', '.join(table)}." if table else ""
        raise UsageError(f"Subject {number} of [tool.omdcheck] needs `as`, and `source` or `command`, as text.{others}")

    kind = shape_of(kind).name
    if command is not None:
        return Entry(name or kind, Subject(command, is_command=True), kind, table)
    return Entry(name or loading.split(source)[1], subject.named(source), kind, table)
