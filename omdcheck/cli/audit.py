"""`omdcheck audit`."""

from typing import Annotated

import typer

from omdcheck.cli.common import REPORTS, Out, pairs, usage_errors

_LOG = "One row a round: CSV, JSON, Parquet (a file or folder) or Vowpal Wabbit's, gzipped or not. - is stdin."
_KIND = "The bandit that wrote it, such as exp3. For any other algorithm, give bandit."
_SET = "A parameter, such as eta=0.1 or batch=100. A missing rate is estimated."
_COLUMN = "The log's name for arm, loss, reward, propensity, p, time or loss_time. A nested field is a.b."


def audit(
    context: typer.Context,
    log: Annotated[str, typer.Argument(metavar="LOG", help=_LOG)],
    kind: Annotated[str, typer.Option("--as", metavar="KIND", help=_KIND)],
    parameters: Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help=_SET)] = None,
    columns: Annotated[list[str] | None, typer.Option("--column", metavar="FIELD=NAME", help=_COLUMN)] = None,
    arms: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="The arms' labels, in the order of the probabilities.")
    ] = None,
    first_arm: Annotated[int | None, typer.Option(metavar="0|1", help="Where the arms' numbers start.")] = None,
    first_round: Annotated[int | None, typer.Option(metavar="N", help="The first row's round, from 1.")] = None,
    digits: Annotated[
        int | None, typer.Option(metavar="N", help="The digits of the probabilities, if the log shows fewer.")
    ] = None,
    loss_digits: Annotated[int | None, typer.Option(metavar="N", help="The same for losses or rewards.")] = None,
    dtype: Annotated[str, typer.Option(metavar="TYPE", help="The learner's floats: float64 or float32.")] = "float64",
    out: Out = REPORTS,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="One learner for each value of this column.")] = None,
    against: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Compare the log with this code, as FILE.py:NAME.")
    ] = None,
    truncated: Annotated[bool, typer.Option("--truncated", help="The last digits were cut off, not rounded.")] = False,
) -> None:
    """Check a bandit's recorded run: its probabilities, its draws and its guarantee."""
    from omdcheck.gate import audit as auditing
    from omdcheck.gate.audit.settings import read_settings
    from omdcheck.report import terminal, write_run

    with usage_errors():
        given = context.params | {"parameters": pairs("--set", parameters), "columns": pairs("--column", columns)}
        given["arms"] = arms.split(",") if arms else None
        result = auditing.audit(log, read_settings(given))
        passed = write_run(result.findings, out, result.header, "omdcheck audit", complete=result.is_complete)
    terminal.show_run(result.findings, out, result.header, "omdcheck audit", complete=result.is_complete)
    raise typer.Exit(0 if passed else 1)
