"""Which arm each label of a log stands for."""

from collections.abc import Iterable, Sequence

from omdcheck.gate.audit.reading import cells
from omdcheck.gate.audit.reading.table import Remarks
from omdcheck.loading import UsageError

_NO_LABEL = ("", "None", "NA", "nan")
"""What an empty cell of arms reads as."""


def first_number(learners: Iterable[tuple[Sequence[str], int]], fixed: int | None, remarks: Remarks) -> int:
    """Whether arms count from 0 or from 1, given each learner's drawn labels and number of arms.

    `fixed` is 1 if the columns of the probabilities count from 1.
    """
    has_zero = False
    has_last = False
    for drawn, d in learners:
        has_zero = has_zero or "0" in drawn
        has_last = has_last or str(d) in drawn
    first = 1 if fixed or (has_last and not has_zero) else 0
    if not has_zero:
        remarks.note(f"Arms were taken to count from {first}. --first-arm says otherwise.")
    return first


def are_numbers(drawn: Sequence[str], d: int) -> bool:
    """Whether these labels count the arms, and are not names or ids such as 205."""
    return drawn[0].removeprefix("-").isdecimal() and any(label.isdecimal() and int(label) <= d for label in drawn)


def given(labels: Sequence[str], d: int) -> list[str]:
    distinct = list(dict.fromkeys(map(cells.label, labels)))
    if len(distinct) != d:
        raise UsageError(f"--arms names {len(distinct)} different arms, and the log has {d}.")
    return distinct


def in_any_order(drawn: Sequence[str], d: int) -> list[str]:
    """Every learner of the catalog treats its arms alike, so propensities can be checked in any order of the arms."""
    labels = [label for label in dict.fromkeys(drawn) if label not in _NO_LABEL][:d]
    return labels + [f"(never drawn, {i + 1})" for i in range(d - len(labels))]
