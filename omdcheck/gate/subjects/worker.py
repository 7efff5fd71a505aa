"""The gate's side of the worker process: starts it, notices a hang or a death, and leaves nothing behind."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, suppress
from dataclasses import replace
from multiprocessing.connection import Pipe, wait
from typing import Any, Self

import psutil

from omdcheck.gate.subjects import reaper
from omdcheck.gate.subjects.clock import POLL, CallClock
from omdcheck.gate.subjects.record import Observations, SharedRecord
from omdcheck.gate.subjects.script import Fault, Run, Script
from omdcheck.gate.subjects.shape import Shape
from omdcheck.gate.subjects.subject import Subject
from omdcheck.loading import UsageError

TIMEOUTS_TO_LOAD = 6
"""Importing a large library takes far longer than any call. At the default timeout this is a minute."""
PATIENCE_AFTER_A_HANG = 0.1
"""A subject that hung has failed already. Later calls get this share of the timeout, so that the gate ends soon."""
SLOW_CALL_MARGIN = 3
"""But they always get this many times as long as the slowest call that did answer."""
POLLS_TO_STOP = 5
"""How long a worker that hung gets to say where it was."""
KEPT_OUTPUT = 4000
"""How many of the last bytes on standard error a failure shows."""

_SOURCE_MARK = f"{reaper.MARK}_SOURCE"
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from omdcheck.gate.subjects.server import serve; serve(int(sys.argv[2]), int(sys.argv[3]))"
)


def require_posix() -> None:
    """The worker needs inherited descriptors, signals and process groups."""
    if sys.platform == "win32":
        raise UsageError(
            "omdcheck runs a subject in a worker process, which needs Linux or macOS. On Windows, run it under WSL."
        )


class Worker:
    """Plays scripts against one subject. The process starts when it is needed, and ends at `stop`."""

    def __init__(self, subject: Subject, shape: Shape, timeout: float) -> None:
        self.subject = subject
        self.shape = shape
        self.timeout = timeout
        self._cleanup: ExitStack | None = None
        self._has_hung = False
        self._slowest_call = 0.0
        self._stderr = b""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def play(self, script: Script) -> Run:
        if self._cleanup is None:
            self._start()
        record = SharedRecord(self._record_file.fileno(), script)
        record.clear()
        observed = self._ask(script, self._patience(), record)
        if observed.fault:
            observed.fault = replace(observed.fault, call=record.last_call.label, row=record.current_row)
        run = self.shape.read(script, record, observed)
        return replace(run, optional=observed.optional, why_not_pickled=observed.why_not_pickled)

    def stop(self) -> None:
        """End the process and all that it started. The next script gets a new one."""
        cleanup = self._cleanup
        self._cleanup = None
        if cleanup is not None:
            cleanup.close()

    def _patience(self) -> float:
        if not self._has_hung:
            return self.timeout
        shortened = max(PATIENCE_AFTER_A_HANG * self.timeout, SLOW_CALL_MARGIN * self._slowest_call)
        return min(shortened, self.timeout)

    def _start(self) -> None:
        require_posix()
        source = self.subject.source
        if reaper.MARK in os.environ and os.environ.get(_SOURCE_MARK) == source:
            raise UsageError('Importing the subject starts the gate. Put that call under `if __name__ == "__main__":`.')
        self._cleanup = ExitStack()
        self._spawn(self._cleanup)

        kind = self.shape.kind
        settings = {"schedule": kind.schedule} if kind and kind.schedule else {}
        fault = self._ask((self.subject, self.shape.name, settings), TIMEOUTS_TO_LOAD * self.timeout, None).fault
        if fault:
            raise UsageError(f"{source} {fault.how} while it loaded: {fault.what}\n{fault.listing}".strip())

    def _spawn(self, cleanup: ExitStack) -> None:
        """Start the worker, and a second process that ends it should the gate itself be killed."""
        self._record_file = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._channel, workers_end = Pipe()
        cleanup.callback(self._channel.close)
        mark = uuid.uuid4().hex
        descriptors = (workers_end.fileno(), self._record_file.fileno())
        with workers_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, json.dumps(sys.path, default=str), *map(str, descriptors)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=descriptors,
                start_new_session=True,
                # With one hash seed, a set of strings has the same order in every worker.
                env={**os.environ, "PYTHONHASHSEED": "0", reaper.MARK: mark, _SOURCE_MARK: self.subject.source},
            )
        cleanup.enter_context(self._process)
        cleanup.callback(reaper.reap, self._process.pid, mark)

        command = [sys.executable, "-P", reaper.__file__, str(self._process.pid), mark]
        guard = cleanup.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True))
        cleanup.callback(guard.kill)

    def _ask(self, request: object, patience: float, record: SharedRecord | None) -> Observations:
        """The worker's answer, or the fault that ended it. Each call to the subject may take `patience` seconds."""
        self._stderr = b""
        clock = CallClock(self._process.pid)
        calls_begun = -1
        with suppress(OSError, EOFError):
            self._channel.send(request)
            while True:
                if self._has_answer():
                    self._slowest_call = max(self._slowest_call, clock.reset())
                    return self._receive()
                if self._process.poll() is not None:
                    break
                if record and record.calls_begun != calls_begun:
                    calls_begun = record.calls_begun
                    self._slowest_call = max(self._slowest_call, clock.reset())
                elif clock.tick() > patience:
                    return Observations(self._interrupt(patience))
        return Observations(self._death())

    def _receive(self) -> Observations:
        answer = self._channel.recv()
        if isinstance(answer, UsageError):
            self.stop()
            raise answer
        return answer

    def _death(self) -> Fault:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(self.timeout)
        status = self._process.returncode
        cause = signal.strsignal(-status) if status and status < 0 else f"it exited with status {status}"
        return Fault("died", str(cause), self._stop_and_read_stderr())

    def _interrupt(self, patience: float) -> Fault:
        """End a worker that hangs, and find out where it was."""
        self._has_hung = True
        listing = ""
        self._process.send_signal(signal.SIGALRM)
        with suppress(OSError, EOFError):
            if any(self._has_answer() for _ in range(POLLS_TO_STOP)):
                fault = getattr(self._channel.recv(), "fault", None)
                listing = fault.listing if fault else ""
        if not listing:
            # Compiled code ignores the alarm. On an abort, faulthandler still writes where it was called from.
            with suppress(psutil.Error, AttributeError):
                psutil.Process(self._process.pid).rlimit(psutil.RLIMIT_CORE, (0, 0))
            self._process.send_signal(signal.SIGABRT)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(POLLS_TO_STOP * POLL)
        stderr = self._stop_and_read_stderr()
        return Fault("hung", f"no answer in {patience:g} s", listing or stderr)

    def _has_answer(self) -> bool:
        """Wait for one poll at most. Standard error is read meanwhile, or a subject that fills its pipe would block."""
        assert self._process.stderr
        stderr = self._process.stderr.fileno()
        sources: list[Any] = [self._channel, stderr]
        deadline = time.monotonic() + POLL
        while (left := deadline - time.monotonic()) > 0:
            ready = wait(sources, left)
            if stderr in ready and not self._read_stderr(stderr):
                sources.remove(stderr)
            if self._channel in ready:
                return True
        return False

    def _read_stderr(self, descriptor: int) -> bool:
        """Keep the end of what has been written. Returns whether the pipe is still open."""
        more = os.read(descriptor, 1 << 16)
        self._stderr = (self._stderr + more)[-KEPT_OUTPUT:]
        return bool(more)

    def _stop_and_read_stderr(self) -> str:
        assert self._process.stderr
        stderr = self._process.stderr.fileno()
        if wait([stderr], 0):
            self._read_stderr(stderr)
        self.stop()
        # After its traceback, faulthandler lists every compiled module that was loaded.
        return self._stderr.decode(errors="replace").partition("\nExtension modules:")[0].strip()
