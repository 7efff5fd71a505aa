"""`omdcheck gate`."""

from typing import Annotated

import typer

from omdcheck.cli.common import REPORTS, Out, pairs, usage_errors
from omdcheck.loading import UsageError

TITLE = "omdcheck gate"


def gate(
    source: Annotated[
        str | None, typer.Argument(metavar="[FILE.py:NAME]", help="The subject. package.module:NAME works too.")
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option(
            "--as",
            metavar="KIND",
            help="What it should be, such as hedge, exp3 or kl. For any other: bandit, experts, linear or function.",
        ),
    ] = None,
    command: Annotated[
        str | None, typer.Option(metavar='"PROGRAM ARGS"', help="A program to check, in place of a Python subject.")
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="SOURCE", help="Compare with other code: FILE.py:NAME, or git:REVISION for the subject as it was."
        ),
    ] = None,
    allow_change: Annotated[
        bool, typer.Option("--allow-change", help="Let a change of behaviour pass. Every other check still counts.")
    ] = False,
    margin: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="How much a change may add to the regret, as a share of T times the range of the losses.",
            show_default="0.01",
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="With --against git:…, lay today's file or folder over the revision."),
    ] = None,
    regret_bound: Annotated[
        str | None,
        typer.Option(metavar="FORMULA", help='Its own theorem, in T, d and its parameters: "sqrt(2*T*log(d))".'),
    ] = None,
    feasible_set: Annotated[
        str | None,
        typer.Option(
            metavar="SET", help='Where its points must lie: "simplex(floor=gamma/d)", "ball(1)", "box(0, 1)".'
        ),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on a warning too.")] = False,
    stated: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="What it supports: q=0.5, d=2..50, delay=0..10."),
    ] = None,
    checks: Annotated[
        list[str] | None,
        typer.Option("--check", metavar="NAME", help="Run only this check, or this group, such as validity."),
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(metavar="N", help="The length of the longest run.", show_default="12000")
    ] = None,
    dtype: Annotated[str | None, typer.Option(metavar="TYPE", help="float64 or float32.")] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The same seed gives the same findings.", show_default="0")
    ] = None,
    out: Out = REPORTS,
) -> None:
    """Check an implementation. With no subject, check all that pyproject.toml lists."""
    from omdcheck import report
    from omdcheck.gate import plan
    from omdcheck.gate.subjects import subject
    from omdcheck.report import terminal

    with usage_errors():
        if source is not None and command is not None:
            raise UsageError("Give a Python subject or --command, not both.")
        options = {
            "against": against,
            "allow_change": allow_change or None,
            "margin": margin,
            "keep": keep or None,
            "regret_bound": regret_bound,
            "feasible_set": feasible_set,
            "strict": strict or None,
            "checks": checks or None,
            "rounds": rounds,
            "dtype": dtype,
            "seed": seed,
        }
        given = plan.stated(plan.Origin.SET, pairs("--set", stated)) + plan.stated(plan.Origin.OPTION, options)
        named = None
        if source is not None:
            named = subject.named(source)
        elif command is not None:
            named = subject.Subject(command, is_command=True)
        todo = plan.plan(named, kind, given)
        out.mkdir(parents=True, exist_ok=True)

        findings = []
        complete = True
        try:
            with terminal.progress(len(todo), "Checking") as advance:
                for finding in todo.run():
                    findings.append(finding)
                    advance()
        except KeyboardInterrupt:
            complete = False
        header = todo.header(findings)
        passed = report.write_run(findings, out, header, TITLE, complete=complete)
        terminal.show_run(findings, out, header, TITLE, complete=complete)
    raise typer.Exit(0 if passed else 1)
