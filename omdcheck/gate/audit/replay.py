"""Running a stored audit again."""

import shlex

from omdcheck import loading
from omdcheck.finding import Case, Finding
from omdcheck.gate.audit import audit
from omdcheck.gate.audit.settings import Settings
from omdcheck.loading import UsageError


def replay(id: str, case: Case) -> Finding:
    """Audit the log as it is now, with the stored settings, and return the one check."""
    settings = Settings.from_stored(case.input)
    oracle = settings.against
    # A case file may come from someone else, so it may name only code under the current directory.
    if oracle and not (loading.trusted(oracle) or case.input.get("against_named_by_user")):
        raise UsageError(
            f"The case names the oracle {oracle!r}, which is neither omdcheck's own nor a file under the current "
            f"directory. If you trust it, add --against {shlex.quote(oracle)}."
        )
    for finding in audit(case.source, settings).findings:
        if finding.id == id:
            return finding
    raise UsageError(f"This audit has no check {id!r}.")
