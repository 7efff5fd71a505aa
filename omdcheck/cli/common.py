"""The options and exit codes that the commands share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from omdcheck.loading import UsageError

Out = Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Where reports go.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same findings.")]
REPORTS = Path("reports")
COULD_NOT_CHECK = 2
"""The exit status of a check that could not be made, as against one that failed."""


@contextmanager
def usage_errors() -> Iterator[None]:
    """Exit with 2 and a plain message when the check cannot be made."""
    try:
        yield
    except (UsageError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(COULD_NOT_CHECK) from error


class ReportingCommand(TyperCommand):
    """A command that writes summaries under `--out`. Those of an earlier run never outlast a run that fails.

    The type of Typer's context differs between its versions, so it is `Any` here.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args.copy())
        except typer.Exit:  # --help
            raise
        except Exception:
            # Typer stops at the first word that it refuses, and so may not have reached --out.
            lenient = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
            lenient.add_argument("--out", nargs="?", default=REPORTS)
            _remove_summaries(lenient.parse_known_args(args)[0].out)
            raise

    def invoke(self, ctx: Any) -> Any:
        # Removing them first also covers a run that is killed, and one that crashes.
        if not ctx.params.get("list_only"):
            _remove_summaries(ctx.params["out"])
        return super().invoke(ctx)


def _remove_summaries(out: Path | str | None) -> None:
    from omdcheck.report import files

    if out is not None:
        with usage_errors():
            files.remove_summaries(Path(out))


def pairs(option: str, given: list[str] | None) -> dict[str, str]:
    """The values of a repeated option that takes NAME=VALUE."""
    found = {}
    for pair in given or []:
        name, equals, value = map(str.strip, pair.partition("="))
        if not equals or name in found:
            raise UsageError(f"{option} takes NAME=VALUE, once for each name, and got {pair!r}.")
        found[name] = value
    return found
