"""The subject and the settings of a stored case. Its script is read by its shape."""

from omdcheck.finding import Case
from omdcheck.gate.settings import Settings, read_settings
from omdcheck.gate.subjects import Subject, subject
from omdcheck.loading import UsageError

STORED = ("dtype", "accuracy", "timeout", "regret_bound", "feasible_set", "keep")
"""The settings that a replay needs."""


def subject_of(case: Case) -> Subject:
    return Subject(case.source, is_command=True) if case.is_command else subject.named(case.source)


def settings_of(case: Case) -> Settings:
    """The settings that a case holds. Each range is the one value that its script has."""
    kind, parameters = case.input.get("as"), case.input.get("parameters")
    if not (isinstance(kind, str) and isinstance(parameters, dict)):
        raise UsageError("The input of this case is malformed: it needs `as` and `parameters`.")
    given = {name: case.input.get(name) for name in STORED}
    # A formula is checked for the rounds of the script when that is judged.
    return read_settings(kind, given | {"rounds": 1}, parameters)
