"""`omdcheck simulate`."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from omdcheck.cli.common import REPORTS, Out, Seed, pairs, usage_errors
from omdcheck.inputs import DomainError
from omdcheck.loading import UsageError, load

if TYPE_CHECKING:
    from omdcheck.simulate import Player, Simulation

INTERRUPTED = 130


def simulate(
    learners: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LEARNER]...", help="Kinds, or FILE.py:NAME with --as.", show_default="exp3 inf"),
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option("--as", metavar="KIND", help="Your learner's kind; 'bandit' or 'experts' for no bound."),
    ] = None,
    adversary: Annotated[
        str, typer.Option(metavar="NAME", help="stochastic, switching, adaptive, LOSSES.npy or FILE.py:NAME.")
    ] = "stochastic",
    d: Annotated[int | None, typer.Option("--arms", "-d", metavar="N", min=2, show_default="10")] = None,
    rounds: Annotated[int | None, typer.Option("--rounds", "-T", metavar="N", min=1, show_default="10000")] = None,
    replicas: Annotated[int, typer.Option(metavar="N", min=1, help="Independent runs of each learner.")] = 100,
    gap: Annotated[float | None, typer.Option(help="The best arm's lead in mean loss.", show_default="0.1")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A parameter, in place of its tuned value.")
    ] = None,
    memory: Annotated[float, typer.Option(metavar="GIB", help="Refuse a simulation that needs more.")] = 4,
    out: Out = REPORTS,
    seed: Seed = 0,
) -> None:
    """Plot mean regret against its proved bound, and save the numbers."""
    from omdcheck import simulate as simulator
    from omdcheck.report.terminal import progress
    from omdcheck.simulate.run import game

    with usage_errors():
        players, losses = _players(learners or ["exp3", "inf"], kind, pairs("--set", settings)), _adversary(adversary)
        out.mkdir(parents=True, exist_ok=True)
        try:
            with progress(game(losses, d, rounds, gap).rounds, "Rounds") as advance:
                result = simulator.simulate(
                    players, losses, d=d, rounds=rounds, replicas=replicas, gap=gap, seed=seed, memory=memory,
                    after_round=advance,
                )  # fmt: skip
        except DomainError as error:
            raise UsageError(f"{error}.") from error
        except simulator.Interrupted as stop:
            if len(stop.partial.curves[0].round):
                _report(stop.partial, out)
            raise typer.Exit(INTERRUPTED) from None
        _report(result, out)


def _players(names: list[str], kind: str | None, given: dict[str, str]) -> "list[Player]":
    """Each setting goes to every learner that has such a parameter."""
    from omdcheck.gate.subjects.parameters import keyword_value
    from omdcheck.simulate.players import WITHOUT_BOUND, Player, has_parameter

    if (kind is not None) != any(":" in name for name in names):
        raise UsageError("A learner of your own, FILE.py:NAME, and --as KIND go together.")
    players = []
    for name in names:
        player = Player(kind, load(name)) if kind and ":" in name else Player(name)
        read = keyword_value if player.kind in WITHOUT_BOUND else str  # A kind reads and checks its own parameters.
        own = {key: read(text) for key, text in given.items() if has_parameter(player, key)}
        players.append(replace(player, settings=own))
    for name in given:
        if not any(name in player.settings for player in players):
            hint = " Give the number of arms with --arms." if name == "d" else ""
            raise UsageError(f"None of these learners has a parameter {name!r}.{hint}")
    return players


def _adversary(name: str) -> Any:
    from numpy.lib.format import open_memmap

    if not name.endswith(".npy"):
        return load(name) if ":" in name else name
    try:
        return open_memmap(name, mode="r")
    except ValueError as error:
        raise UsageError(f"{name} is not an array of numbers saved by numpy.save: {error}") from error


def _report(result: "Simulation", out: Path) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from omdcheck.report.text import printable
    from omdcheck.simulate.players import described

    numbers, picture = out / "regret.csv", out / "regret.png"
    result.write_csv(numbers)
    figures = (Column(name, justify="right") for name in ("mean regret", "standard error", "bound"))
    table = Table("learner", "parameters", *figures, box=box.SIMPLE_HEAD, pad_edge=False)
    for curve in result.curves:
        parameters = printable(" ".join(described(curve.parameters, digits=3)))
        last = (curve.regret[-1], curve.standard_error[-1], curve.bound[-1])
        table.add_row(printable(curve.name), parameters, *(f"{x:,.1f}".replace("nan", "-") for x in last))
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(printable(f"{result.title}, after {result.curves[0].round[-1]:,} rounds"), style="bold")
    console.print(table)
    console.print(printable(f"Numbers: {numbers}"), soft_wrap=True)
    if find_spec("matplotlib"):
        result.plot(picture)
        console.print(printable(f"Plot: {picture}"), soft_wrap=True)
    else:
        picture.unlink(missing_ok=True)  # it would show an earlier simulation
        console.print("No plot: install Matplotlib, which is the extra `plot`.")
