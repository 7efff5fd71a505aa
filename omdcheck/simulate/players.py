"""Who plays: a learner of the catalog, or the user's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from omdcheck import catalog, f64
from omdcheck.catalog import LearnerKind
from omdcheck.loading import UsageError
from omdcheck.simulate.play import parameters_of

WITHOUT_BOUND = ("bandit", "experts")
"""The kinds of a learner of which only the feedback is known."""


@dataclass(frozen=True)
class Player:
    """A learner to simulate. `Player("exp3")` is the reference, tuned for the simulation's d and rounds."""

    kind: str
    """A learner of the catalog, which gives the parameters and the bound; or "bandit" or "experts", with neither."""
    make: Callable[..., Any] | None = None
    """Your own learner, called as the gate calls it. If it takes `replicas=n`, it runs n copies at once."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Parameters to use in place of the tuned ones. A "bandit" or "experts" learner is given them by keyword."""
    name: str | None = None


@dataclass(frozen=True)
class PreparedPlayer:
    """A player whose parameters are settled for one game."""

    name: str
    is_bandit: bool
    parameters: dict[str, Any]
    make: partial[Any]
    """The constructor, with d and the parameters."""
    bound: Callable[[int], float] | None


def has_parameter(player: Player, name: str) -> bool:
    """Whether the settings of this player may hold this name."""
    if player.kind not in WITHOUT_BOUND:
        return any(name == parameter.name for parameter in _entry(player.kind).parameters)
    if player.make is None or name in ("d", "replicas"):
        return False
    parameters = parameters_of(player.make)
    return name in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


def prepared(player: Player | str, d: int, rounds: int) -> PreparedPlayer:
    if isinstance(player, str):
        player = Player(player)
    if not isinstance(player, Player):
        raise UsageError(f"A learner must be the name of a kind, or Player(kind, YourClass), not {player!r}.")
    if player.kind in WITHOUT_BOUND and player.make is None:
        raise UsageError(f"The kind {player.kind!r} is for a learner of your own, and none was given.")
    for name in player.settings:
        if not has_parameter(player, name):
            raise UsageError(f"{_label(player, {})} has no parameter {name!r}.")
    if player.make and player.kind in WITHOUT_BOUND:
        given = dict(player.settings)
        make = partial(player.make, d, **given)
        return PreparedPlayer(_label(player, given), player.kind == "bandit", given, make, None)
    entry = _entry(player.kind)
    given = {name: entry.value(name, value) for name, value in player.settings.items()}
    parameters = entry.tuned(d, rounds) | given
    make = partial(player.make or getattr(f64, entry.reference), *entry.arguments({"d": d, **parameters}))
    bound = partial(entry.bound, d, **parameters)
    return PreparedPlayer(_label(player, given), entry.feedback == "bandit", parameters, make, bound)


def described(parameters: Mapping[str, object], digits: int = 6) -> list[str]:
    """Each parameter as NAME=VALUE."""
    return [
        f"{name}={value:.{digits}g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in parameters.items()
    ]


def _label(player: Player, given: Mapping[str, object]) -> str:
    return player.name or " ".join([getattr(player.make, "__name__", player.kind), *described(given)])


def _entry(kind: str) -> LearnerKind:
    entry = catalog.kind(kind)
    if not isinstance(entry, LearnerKind):
        raise UsageError(f"{kind} is a function. The learners are {', '.join(catalog.LEARNERS)}.")
    return entry
