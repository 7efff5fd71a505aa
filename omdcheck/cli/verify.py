"""`omdcheck verify`."""

import os
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from omdcheck.cli.common import COULD_NOT_CHECK, REPORTS, Out, Seed, usage_errors
from omdcheck.finding import first_paragraph
from omdcheck.loading import UsageError

if TYPE_CHECKING:
    from omdcheck.language.claim import Claim
    from omdcheck.language.sampled import Sampled

TITLE = "omdcheck verify"


def verify(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE.py ...]", help="Your claims. By default, the built-in ones.")
    ] = None,
    select: Annotated[
        list[str] | None, typer.Option("--select", "-k", metavar="ID", help="Only these claims; * is a wildcard.")
    ] = None,
    list_only: Annotated[bool, typer.Option("--list", help="List the claims, and check none.")] = False,
    settings: Annotated[Literal["quick", "thorough"], typer.Option(help="How hard to search.")] = "quick",
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Processes; by default, one a core. No verdict depends on it."),
    ] = None,
    seed: Seed = 0,
    out: Out = REPORTS,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on a warning: a search that stopped short.")] = False,
    threshold: Annotated[
        str | None, typer.Option(metavar="NAME", help="Find the value of this scalar at which the verdict changes.")
    ] = None,
    prove: Annotated[bool, typer.Option("--prove", help="Try to prove each claim that holds.")] = False,
) -> None:
    """Check the built-in claims, or the claims in the files."""
    from omdcheck import report
    from omdcheck.report import terminal
    from omdcheck.verify import discovery, pool
    from omdcheck.verify.checking import check
    from omdcheck.verify.prove import require_extra
    from omdcheck.verify.settings import SETTINGS
    from omdcheck.verify.threshold import find

    chosen = SETTINGS[settings]
    header = {
        "Claims": ", ".join(files or ["built in"]),
        "Settings": settings,
        "Seed": str(seed),
    }
    with usage_errors():
        if prove and threshold is not None:
            raise UsageError("--prove cannot go with --threshold. Write the constant into the claim, and prove that.")
        if prove:
            require_extra()
        claims = discovery.selected(files or [], select or [])
        if threshold is not None:
            claims = _having_scalar(claims, threshold, header)
        if list_only:
            for _, claim in claims:
                typer.echo(f"{claim.id}: {first_paragraph(claim.statement)}")
            return
        out.mkdir(parents=True, exist_ok=True)
        examine = partial(check, prove=prove) if threshold is None else partial(find, name=threshold)
        examine = partial(examine, seed=seed, settings=chosen, strict=strict)
        checking = pool.check_all(claims, examine, jobs or os.cpu_count() or 1, chosen.most_seconds)
        found = {}
        with _until_interrupted(), closing(checking), terminal.progress(len(claims), "Checking") as advance:
            for finding in checking:
                found[finding.id] = finding
                advance()
        findings = [found[claim.id] for _, claim in claims if claim.id in found]
        is_complete = len(findings) == len(claims)
        passed = report.write_run(findings, out, header, TITLE, complete=is_complete)
    terminal.show_run(findings, out, header, TITLE, complete=is_complete)
    if any(finding.figures.get("misused") for finding in findings):
        raise typer.Exit(COULD_NOT_CHECK)
    raise typer.Exit(0 if passed else 1)


def _having_scalar(
    claims: list[tuple[str, "Claim | Sampled"]], name: str, header: dict[str, str]
) -> list[tuple[str, "Claim | Sampled"]]:
    """The claims that have the scalar argument. The header names the others."""
    from omdcheck.verify.threshold import has_scalar

    having = [pair for pair in claims if has_scalar(pair[1], name)]
    if not having:
        raise UsageError(f"--threshold needs a scalar argument, and no claim has {name}=domains.scalar(low, high).")
    header["Threshold"] = name
    if others := [claim.id for _, claim in claims if not has_scalar(claim, name)]:
        header[f"Not checked, for want of a scalar {name}"] = ", ".join(others)
    return having


@contextmanager
def _until_interrupted() -> Iterator[None]:
    """End the block on Ctrl-C or SIGTERM, so that the verdicts so far are kept."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGTERM, previous)
