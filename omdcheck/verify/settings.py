"""How hard to search. Budgets count work, in rough microseconds, so a verdict does not depend on the machine's load."""

from dataclasses import dataclass, field

from omdcheck.loading import UsageError


@dataclass(frozen=True)
class SearchSettings:
    examples: int
    """Random cases in which each call of `f64` is compared with `mp`, and which are decided in balls."""
    work: float
    """For the sweep. The other stages get shares of it."""
    most_seconds: float = 600
    """For a whole claim under `omdcheck verify`: some forty times what the work takes."""
    reach: dict[str, int] = field(default_factory=lambda: {"T": 200, "d": 100})
    """The sizes to which a search goes even past its work. Where cost stops it short of one, it gives a warning."""


BUILT_IN_SHARE = 0.125
"""The built-in claims are many and are checked together, so each gets this share of the work."""

SETTINGS = {
    "quick": SearchSettings(examples=20, work=8e5),
    "thorough": SearchSettings(examples=100, work=1e7, most_seconds=7200),
}


def settings_named(name: str | SearchSettings) -> SearchSettings:
    if isinstance(name, SearchSettings):
        return name
    if name not in SETTINGS:
        raise UsageError(f"The settings are {' or '.join(map(repr, SETTINGS))}, not {name!r}.")
    return SETTINGS[name]
