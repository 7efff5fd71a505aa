"""The result of any check, and the stored form of a case."""

import base64
import json
import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from omdcheck import loading
from omdcheck.loading import UsageError

FORMAT = 1
"""The version of `case.json` and `summary.json`."""

T = TypeVar("T")
Verdict = Literal[
    "holds", "proved", "refuted", "mismatch", "undecided", "wrong", "changed", "fragile", "crashed", "known", "skipped"
]

_INPUT_WIDTH = 300
"""The characters of a case's input that are shown: about four lines of a terminal."""
_NOTEBOOK = """<div class="tex2jax_ignore mathjax_ignore">{# MathJax then leaves a user's dollar signs alone. #}
<pre style="white-space: pre-wrap">{{ finding | string }}</pre>
{% for plot in finding.pictures %}<img alt="{{ plot.title }}" src="{{ plot.data_url }}">{% endfor %}
{% for detail in finding.details %}<details><summary>{{ detail.title }}</summary>
{% if detail.rows is undefined %}<pre>{{ detail.text }}</pre>{% else %}<table>
<tr>{% for name in detail.columns %}<th>{{ name }}</th>{% endfor %}</tr>
{% for row in detail.rows %}<tr>{% for cell in row %}<td>{{ cell }}</td>{% endfor %}</tr>{% endfor %}
</table>{% endif %}</details>{% endfor %}</div>"""
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Text with control characters spelled out: XML forbids them, and a terminal obeys them."""
    text = _COLOUR.sub("", text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def first_paragraph(text: str) -> str:
    """On one line."""
    return " ".join(text.strip().split("\n\n")[0].split())


@dataclass(frozen=True)
class Case:
    """All that is needed to run one failure again. It is plain JSON, and its floats are exact to the bit."""

    kind: str
    """What runs it: "claim", "gate", "audit", or "test" for a pytest test that is none of these."""
    source: str
    """`FILE.py:NAME` or `module:NAME`; for a program, its command line; for a log, its path; for a test, its id."""
    input: dict[str, Any]
    """What the job's own `replay` reads. If the source was compared with other code, `against` names that."""
    is_command: bool = False
    trusts_oracle: bool = False
    """Whether the user named `against` for this replay. It is never stored, since a file cannot vouch for itself."""

    def untrusted(self) -> dict[str, str]:
        """What the user must name to replay it, by the option that names it.

        A case may come from someone else. On its own word it opens only omdcheck's code and files under the current
        directory. It may also name a git revision, which the gate runs if that is in the repository's own history.
        """
        names = {}
        if self.is_command:
            names["--command"] = self.source
        elif not self._has_trusted_source():
            names["--source"] = self.source
        if self.oracle is not None:
            is_revision = self.kind == "gate" and self.oracle.startswith("git:")
            if not (is_revision or loading.trusted(self.oracle)):
                names["--against"] = self.oracle
        return names

    def _has_trusted_source(self) -> bool:
        if self.kind == "test":
            file = self.source.partition("::")[0]
            return file.endswith(".py") and loading.is_local(file)
        return loading.is_local(self.source) if self.kind == "audit" else loading.trusted(self.source)

    @property
    def oracle(self) -> str | None:
        """The code that the source was compared with, if any. A claim may have an argument of the same name."""
        if self.kind not in ("gate", "audit") or self.input.get("against") is None:
            return None
        return self.read("against", str)

    def read(self, name: str, expected: type[T]) -> T:
        """A field of the input, which must be there and have this type."""
        value = self.input.get(name)
        if not isinstance(value, expected):
            raise MalformedCase(f"`{name}` is missing, or is no {expected.__name__}.")
        return value


class MalformedCase(UsageError):
    """The input of a stored case is not one that omdcheck writes."""

    def __str__(self) -> str:
        return f"The input of this case is malformed: {super().__str__()}"


@dataclass(frozen=True)
class Table:
    """A table of a report. Its cells are plain text."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    cites: tuple[str, ...] = ()
    """The ids of other checks that it names, such as the lemmas of a proof. The page makes each mention a link."""


@dataclass(frozen=True)
class Listing:
    """Text of a report that is shown as it is: a traceback, a script, a program's output."""

    title: str
    text: str
    filename: str | None = None
    """If given, the text is also saved under this name beside `case.json`."""
    cites: tuple[str, ...] = ()
    """The ids of other checks that it names, such as the lemmas of a proof. The page makes each mention a link."""


@dataclass(frozen=True)
class Picture:
    """A plot of a report. It is saved beside the summaries, under the check's id and `filename`."""

    title: str
    filename: str
    svg: str

    @property
    def data_url(self) -> str:
        """The picture as the source of an `<img>`, in which a browser runs no script."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode(errors="replace")).decode()


@dataclass(frozen=True, repr=False)
class Finding:
    """What one check found. Every string is plain text, never markup."""

    id: str
    verdict: Verdict
    passed: bool
    statement: str
    """What was expected."""
    message: str = ""
    """What happened, in a sentence or two. For `known` and `skipped`, the reason."""
    cases: int = 0
    """How many cases or rounds were checked."""
    closest: str = ""
    """The closest call, short enough for a table cell."""
    case: Case | None = None
    rerun: str | None = None
    """The command that shows the failure again, where that is not `omdcheck replay`."""
    details: tuple[Table | Listing, ...] = ()
    slacks: tuple[float, ...] = ()
    """Relative slacks in [−1, 1] of the decided cases, to plot. Negative is a violation and 0 a tie."""
    figures: dict[str, Any] = field(default_factory=dict)
    """More JSON fields for this check's entry in `summary.json`."""
    warning: str = ""
    """A doubt about a pass, such as a search that stopped short. The check passes, unless `--strict` is given."""
    section: str = ""
    """The heading under which reports list it."""
    fault: str = ""
    """What names the fault. Reports give the failures that share it once, with the checks that it failed."""
    prominent: bool = False
    """Whether the terminal and `summary.md` show its details too, even when it passes."""
    pictures: tuple[Picture, ...] = ()
    shown_input: str = ""
    """The failing input as a user would paste it. Where it is empty, reports show the input of the case."""
    seconds: float = field(default=0.0, compare=False)
    """How long the check took. Only `junit.xml` holds it, so that the other files depend on the seed alone."""
    notes: tuple[str, ...] = ()
    """What a reader of the verdict alone must not miss, such as the condition of a proof. Each is one short line."""
    featured: str = ""
    """The name of the property that it states, if the page is to lead with that."""

    @property
    def shown_verdict(self) -> str:
        """The verdict, with what changes its meaning."""
        if self.passed and self.warning:
            return f"{self.verdict}, with a warning"
        if self.passed and self.verdict == "refuted":
            return "refuted, as expected"
        if self.passed and self.verdict == "changed":
            return "changed, as allowed"
        return self.verdict

    @property
    def is_alarming(self) -> bool:
        """Whether it is a failure or has a warning. Reports show the two alike."""
        return not self.passed or bool(self.warning)

    def answers(self) -> list[tuple[str, str]]:
        """What was expected, what happened and on which input, each with its label."""
        labelled = [
            ("Expected" if self.is_alarming else "Statement", self.statement),
            ("Found", "" if self.message == self.warning else self.message),
            ("Warning", self.warning),
            *(("Note", note) for note in self.notes),
            ("Input", self.shown_input or self._stored_input()),
        ]
        return [(label, printable(text).strip()) for label, text in labelled if text.strip()]

    def _stored_input(self) -> str:
        if self.case is None:
            return ""
        values = ", ".join(
            f"{name} = {json.dumps(value, ensure_ascii=False, default=lambda array: array.tolist())}"
            for name, value in self.case.input.items()
        )
        return textwrap.shorten(values[: 2 * _INPUT_WIDTH], _INPUT_WIDTH, placeholder=" … (the rest is in case.json)")

    def __str__(self) -> str:
        lines = [f"  {label}: {answer}" for label, answer in self.answers()]
        return "\n".join([f"{printable(self.id)}: {self.shown_verdict}", *lines])

    def __repr__(self) -> str:
        """What a prompt shows: the verdict, and what was found. `print` adds the statement."""
        lines = [f"  {label}: {answer}" for label, answer in self.answers() if label not in ("Expected", "Statement")]
        return "\n".join([f"<Finding {printable(self.id)}: {self.shown_verdict}", *lines]) + ">"

    def _repr_html_(self) -> str:
        """What a notebook shows: the answers and the pictures, with the details folded away."""
        import jinja2

        template = jinja2.Template(_NOTEBOOK, autoescape=True, finalize=lambda cell: printable(str(cell)))
        return template.render(finding=self)


def read_case(path: Path) -> tuple[str, Case]:
    """The id of the check and the case stored in a `case.json`."""
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {path}: {error}") from error
    if not isinstance(stored, dict) or "format" not in stored:
        raise UsageError(f"{path} is not a case: it has no format version.")
    if stored["format"] != FORMAT:
        raise UsageError(f"{path} has format {stored['format']!r}, and this omdcheck reads {FORMAT}. Upgrade omdcheck.")
    for name, expected in (("id", str), ("kind", str), ("source", str), ("input", dict)):
        if not isinstance(stored.get(name), expected):
            raise UsageError(f"{path} is not a case: {name!r} is missing or malformed.")
    return stored["id"], Case(stored["kind"], stored["source"], stored["input"], bool(stored.get("is_command")))
