"""Each learner and function, described once: how it is called, and which law, guarantee and regret bound it has."""

from omdcheck.catalog import functions, learners
from omdcheck.catalog.kinds import FunctionKind, Kind, LearnerKind, Parameter
from omdcheck.loading import UsageError

__all__ = ["KINDS", "LEARNERS", "FunctionKind", "Kind", "LearnerKind", "Parameter", "kind"]

LEARNERS: dict[str, LearnerKind] = {learner.name: learner for learner in learners.LEARNERS}
KINDS: dict[str, LearnerKind | FunctionKind] = {**LEARNERS, **{each.name: each for each in functions.FUNCTIONS}}


def kind(name: str) -> LearnerKind | FunctionKind:
    """The entry that `--as` names."""
    try:
        return KINDS[name]
    except KeyError:
        raise UsageError(f"There is no kind {name!r}. The kinds are {', '.join(KINDS)}.") from None
