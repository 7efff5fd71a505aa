"""How long a call has taken, leaving out the time that it waited for a busy processor."""

from contextlib import suppress

import psutil

POLL = 0.2
"""Seconds between two looks at the worker. A timeout is at least half of this, and a look costs a few milliseconds."""


class CallClock:
    """Counts the time that a worker and its children spent computing or asleep.

    Only Linux tells a process that waits for a processor from one that waits for anything else: on macOS psutil calls
    every process "running". So elsewhere all the time counts, or a subject that blocks would never time out.
    """

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._spent = 0.0
        self._last_cpu_time: float | None = None

    def reset(self) -> float:
        """Start again for the next call. Returns the time of the last."""
        spent = self._spent
        self._spent = 0.0
        self._last_cpu_time = None
        return spent

    def tick(self) -> float:
        """Count one more poll. Returns the time of this call so far."""
        cpu_time, wants_processor = self._look() if psutil.LINUX else (0.0, False)
        if self._last_cpu_time is not None:
            computed = min(max(cpu_time - self._last_cpu_time, 0), POLL)
            self._spent += computed if wants_processor else POLL
        self._last_cpu_time = cpu_time
        return self._spent

    def _look(self) -> tuple[float, bool]:
        """The CPU time of the worker's processes, and whether any of their threads runs or is ready to."""
        cpu_time = 0.0
        wants_processor = False
        with suppress(psutil.Error):
            worker = psutil.Process(self._pid)
            for process in [worker, *worker.children(recursive=True)]:
                times = process.cpu_times()
                cpu_time += times.user + times.system + times.children_user + times.children_system
                threads = [psutil.Process(thread.id) for thread in process.threads()]  # On Linux each is a process.
                wants_processor |= any(thread.status() == psutil.STATUS_RUNNING for thread in threads)
        return cpu_time, wants_processor
