"""Checking many claims at once. Each is checked in a worker, however many there are, so the result is the same."""

import faulthandler
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace

from omdcheck.finding import Finding
from omdcheck.language.claim import Claim
from omdcheck.language.sampled import Sampled
from omdcheck.loading import UsageError, users_traceback
from omdcheck.verify import findings
from omdcheck.verify.discovery import named

Examine = Callable[[Claim | Sampled], Finding]
"""What a worker does with a claim. It is sent there by pickle."""
MOST_WORKERS = 61
"""Windows allows no more."""


def check_all(
    claims: list[tuple[str, Claim | Sampled]], examine: Examine, jobs: int, most_seconds: float
) -> Generator[Finding, None, None]:
    """The findings, as they come. No worker outlives the iteration, or this process."""
    lost = []
    with ProcessPoolExecutor(min(jobs, len(claims), MOST_WORKERS), initializer=_start) as pool:
        try:
            futures = {pool.submit(_check, pair[0], pair[1].id, examine, most_seconds): pair for pair in claims}
            for future in as_completed(futures):
                if isinstance(future.exception(), BrokenProcessPool):
                    lost.append(futures[future])
                else:
                    yield future.result()
        finally:
            for worker in multiprocessing.active_children():
                worker.kill()
    if len(claims) == 1 and lost:
        where, claim = claims[0]
        message = f"The process that ran it died, or was stopped at the limit of {most_seconds:g} seconds for a claim."
        yield findings.undecided(replace(claim, home=where), message)
    else:  # One death ends the whole pool, so each claim that was lost gets a pool of its own.
        for pair in lost:
            yield from check_all([pair], examine, 1, most_seconds)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which writes what it has.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    # A proof builds many small formulas, and meets each again. With the defaults, a run takes a tenth longer.
    os.environ.setdefault("SYMPY_CACHE_SIZE", "50000")
    gc.set_threshold(20_000)


def _end_with_the_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _check(where: str, id: str, examine: Examine, most_seconds: float) -> Finding:
    claim = named(f"{where}:{id}")
    if claim.home != where:  # A copy would be a new claim, whose proof is of no use to those that cite it.
        claim = replace(claim, home=where)
    with open(os.devnull, "w", encoding=sys.getdefaultencoding()) as nowhere:
        # This also ends a claim that is stuck inside one call of C, where no signal is handled.
        faulthandler.dump_traceback_later(most_seconds, file=nowhere, exit=True)
        try:
            return examine(claim)
        except UsageError:
            raise
        except Exception as error:
            return findings.undecided(claim, f"The check raised:\n{users_traceback(error)}")
        finally:
            faulthandler.cancel_dump_traceback_later()
