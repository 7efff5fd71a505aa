"""Ends a worker and all that it started. Run as a script, it does so when the gate itself is killed."""

import os
import signal
import sys
from contextlib import suppress

MARK = "OMDCHECK_WORKER"
"""In the environment of a worker and so of its descendants, even those that leave its process group."""


def reap(group: int, mark: str) -> None:
    import psutil

    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(MARK) == mark:
                process.kill()


if __name__ == "__main__":
    # The gate holds the other end of standard input. It ends this script first, unless it dies.
    sys.stdin.read()
    reap(int(sys.argv[1]), sys.argv[2])
