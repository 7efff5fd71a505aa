"""`simulate`: learners against one adversary, with their mean regret at each of some rounds."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from omdcheck.f64.arrays import Array, floats
from omdcheck.inputs import integer, positive, unit
from omdcheck.loading import UsageError, users_traceback
from omdcheck.simulate.adversaries import standard
from omdcheck.simulate.curve import Curve
from omdcheck.simulate.play import Replicas
from omdcheck.simulate.players import Player, PreparedPlayer, prepared
from omdcheck.simulate.results import COLUMNS, Interrupted, Simulation

ARMS, ROUNDS, GAP = 10, 10_000, 0.1
"""The defaults."""
POINTS = 200
"""How many evenly spaced rounds are recorded."""
HELD_ARRAYS = 12
WORKING_ARRAYS = 14
"""Arrays of d × replicas floats, as measured at d = 2: the most that one game holds, and that a step needs on top."""

Row = tuple[float, ...]


@dataclass(frozen=True)
class Game:
    """What every learner of a simulation faces."""

    title: str
    d: int
    rounds: int
    losses: Callable[[int, Array, np.random.Generator], Any]
    """From the round t = 1, 2, …, the distributions (replicas, d) and a generator, to shape (d,) or (replicas, d)."""


def simulate(
    learners: Sequence[str | Player] = ("exp3", "inf"),
    adversary: Any = "stochastic",
    *,
    d: int | None = None,
    rounds: int | None = None,
    replicas: int = 100,
    gap: float | None = None,
    seed: int = 0,
    memory: float = 4,
    after_round: Callable[[], object] = lambda: None,
) -> Simulation:
    """Play each learner against the adversary in `replicas` independent games.

    The adversary is "stochastic", "switching", "adaptive", an array of shape (rounds, d), or a function
    `(t, p, rng) -> losses`. Without an array, d is 10 and `rounds` 10,000 by default. Every learner gets the same
    random numbers. A simulation that needs more than `memory` GiB is refused. Ctrl-C raises `Interrupted`.
    """
    played = game(adversary, d, rounds, gap)
    replicas = integer("replicas", replicas)
    seed = integer("seed", seed, 0)
    players = [learners] if isinstance(learners, str | Player) else learners
    if not players:
        raise UsageError("Name at least one learner.")
    _check_size(played.d, replicas, len(players), positive("memory", memory))
    ready = [prepared(player, played.d, played.rounds) for player in players]
    stops = _recorded_rounds(played.rounds)
    title = f"{played.title}, {played.d:,} arms, {replicas:,} run{'s' * (replicas > 1)}"
    rows: list[tuple[Row, ...]] = []
    try:
        # The games go on side by side, so that Ctrl-C leaves curves that can be compared.
        games = [_play(player, played, replicas, seed, stops) for player in ready]
        for t, row in enumerate(zip(*games), 1):
            if t in stops:
                rows.append(row)
            after_round()
    except KeyboardInterrupt:
        raise Interrupted(_collect(f"{title} (interrupted)", ready, rows)) from None
    return _collect(title, ready, rows)


def game(adversary: Any, d: int | None, rounds: int | None, gap: float | None) -> Game:
    """The game against a built-in adversary, a function or an array."""
    has_gap = isinstance(adversary, str) and adversary != "adaptive"
    if gap is not None and not has_gap:
        raise UsageError("Only the stochastic and switching adversaries have a gap.")
    if not isinstance(adversary, str) and not callable(adversary):
        return _recorded(adversary, d, rounds)
    d, rounds = integer("d", ARMS if d is None else d, 2), integer("rounds", ROUNDS if rounds is None else rounds)
    if callable(adversary):
        return Game(getattr(adversary, "__name__", type(adversary).__name__), d, rounds, adversary)
    if adversary not in ("stochastic", "switching", "adaptive"):
        raise UsageError(
            f"There is no adversary {adversary!r}. Choose stochastic, switching or adaptive, or give losses."
        )
    gap = float(unit("gap", GAP if gap is None else gap)) if has_gap else 1
    title = f"{adversary.capitalize()} losses" + (f" with gap {gap:.3g}" if has_gap else "")
    return Game(title, d, rounds, standard(adversary, d, rounds, gap).losses)


def _recorded(losses: Any, d: int | None, rounds: int | None) -> Game:
    # An array is not converted as a whole: it may be a file that is larger than memory.
    table = losses if isinstance(losses, np.ndarray) and losses.dtype.kind in "biuf" else floats("losses", losses)
    if table.ndim != 2 or len(table) < 1 or table.shape[1] < 2:
        raise UsageError(f"The losses have shape {table.shape}, but they need a row a round and at least 2 columns.")
    if d not in (None, table.shape[1]):
        raise UsageError(f"d = {d}, but the losses have {table.shape[1]} columns.")
    rounds = len(table) if rounds is None else integer("rounds", rounds, 1, len(table))
    _check_range(table[:rounds], "The array")
    return Game("Given losses", table.shape[1], rounds, lambda t, p, rng: table[t - 1])


def _check_range(losses: Array, whose: str) -> None:
    for extreme in losses.min(), losses.max():
        if not 0 <= extreme <= 1:
            raise UsageError(f"{whose} has a loss of {extreme}, but the bounds need losses in [0, 1]. Rescale them.")


def bytes_needed(d: int, replicas: int, learners: int) -> int:
    return 8 * d * replicas * (HELD_ARRAYS * learners + WORKING_ARRAYS)


def _check_size(d: int, replicas: int, learners: int, memory: float) -> None:
    gibibytes = -(-bytes_needed(d, replicas, learners) // 2**30)
    if bytes_needed(d, replicas, learners) > memory * 2**30:
        raise UsageError(
            f"{d:,} arms × {replicas:,} replicas would need up to {gibibytes:,} GiB. "
            f"Use fewer, or raise the option `memory` from {float(memory):g}."
        )


def _recorded_rounds(rounds: int) -> set[int]:
    """Evenly spaced rounds. Powers of 2 come before them, for a long run that is stopped early."""
    even = {-(-rounds * k // POINTS) for k in range(1, POINTS + 1)}
    return even | {2**k for k in range(min(even).bit_length())}


def _play(player: PreparedPlayer, played: Game, replicas: int, seed: int, stops: set[int]) -> Iterator[Row]:
    """Play a round at a time. Yields a row of `COLUMNS` at each stop, and an empty one at other rounds."""
    for_losses, for_arms = np.random.default_rng(seed).spawn(2)

    def adversary(t: int, p: Array) -> Array:
        losses = np.asarray(played.losses(t, p, for_losses), dtype=np.float64)
        if losses.shape not in (p.shape, p.shape[1:]):
            raise UsageError(f"The adversary's losses have shape {losses.shape}, and not {p.shape[1:]} or {p.shape}.")
        _check_range(losses, f"In round {t:,}, the adversary")
        return losses

    t = 0
    try:
        runs = Replicas(player.make, replicas, played.d, for_arms if player.is_bandit else None)
        for t in range(1, played.rounds + 1):
            runs.play(t, adversary)
            yield _row(t, runs, player) if t in stops else ()
    except UsageError as error:
        raise UsageError(f"The game of {player.name} stopped. {error}") from error
    except Exception as error:
        when = f"in round {t:,}" if t else "when it was built"
        raise UsageError(f"The game of {player.name} stopped {when}:\n{users_traceback(error)}") from error


def _row(t: int, runs: Replicas, player: PreparedPlayer) -> Row:
    # The bounds are for a comparator fixed in advance. The mean of each replica's own best arm can exceed them.
    arm = runs.totals.mean(0).argmin()
    regrets = runs.paid - runs.totals[:, arm]
    error = regrets.std(ddof=1) / math.sqrt(len(regrets)) if len(regrets) > 1 else math.nan
    bound = player.bound(t) if player.bound else math.nan
    return t, int(arm), regrets.mean(), error, *np.quantile(regrets, [0.1, 0.9]), bound


def _collect(title: str, ready: list[PreparedPlayer], rows: list[tuple[Row, ...]]) -> Simulation:
    curves = []
    for index, player in enumerate(ready):
        t, arm, *figures = np.array([row[index] for row in rows]).reshape(-1, len(COLUMNS)).T
        curves.append(Curve(player.name, player.parameters, t.astype(np.int64), arm.astype(np.int64), *figures))
    return Simulation(title, tuple(curves))
