"""One run of a program that speaks the gate's protocol: its greeting, its answers and its failures."""

import re
import select
import shlex
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from omdcheck.loading import UsageError

VERSION = 1
OPTIONS = ("sample", "propensity", "parameters", "delay")
"""The words that a program may add to its greeting, in any order."""
BYTES_PER_NUMBER = 1100
"""Room for any float64 written out in full, which takes up to 1,077 characters. A longer answer is a flood."""
KEPT_STDERR = 2000
"""How many of the last bytes on standard error a failure shows."""
PATIENCE = 2.0
"""Seconds to wait for a program to be seen to start or to end. Going over is not itself a failure."""
LONGEST_QUOTE = 80
"""Characters of a request or an answer that a message shows."""

Answer = TypeVar("Answer")


class ProgramError(Exception):
    """The program broke the protocol or died."""


class Process:
    """A running program. Its first failure ends it, since its later answers could be out of step."""

    def __init__(self, words: list[str], kind: str) -> None:
        pipe = subprocess.PIPE
        try:
            self._child: Any = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"{shlex.join(words)} does not start: {error}. No shell runs it, and a program in the current "
                "directory is named ./PROGRAM."
            ) from error
        self.name = shlex.join(words)
        self.has_failed = False
        self._options: set[str] | None = None
        self._stderr = b""
        self._listener = threading.Thread(target=self._keep_stderr, daemon=True)
        self._listener.start()
        self._greeting = line("omdcheck", VERSION, kind)
        self._send(self._greeting)

    def check_start(self) -> None:
        """Refuse a program that ends without a word, or speaks another version. Any other fault fails a check."""
        if not select.select([self._child.stdout], [], [], PATIENCE)[0]:
            return
        first = self._child.stdout.peek()
        if not first:
            raise UsageError(f"{self.name} does not start: it {self._death()} before its greeting.\n{self._end()}")
        version = re.match(rb"omdcheck (\d{1,9})\s", first)
        if version and int(version[1]) != VERSION:
            self._end()
            raise UsageError(f"{self.name} speaks version {int(version[1])} of the protocol, and omdcheck {VERSION}.")

    def options(self) -> set[str]:
        """The words that the program added to its greeting."""
        if self._options is None:
            expected = f"'omdcheck {VERSION}', and then any of {', '.join(OPTIONS)}"
            self._options = self.ask(self._greeting, expected, _read_greeting, is_sent=True)
        return self._options

    def ask(
        self, request: str, expected: str, parse: Callable[[str], Answer], numbers: int = 1, is_sent: bool = False
    ) -> Answer:
        """The answer to a request, with room for so many numbers. `parse` raises `ValueError` if it is malformed."""
        limit = numbers * BYTES_PER_NUMBER
        try:
            if not is_sent:
                self._send(request)
            received = self._child.stdout.readline(limit)
        except BaseException as interruption:
            interruption.add_note(
                f"The program did not answer {_quoted(request)}. It must end each answer with a newline, and flush.\n"
                + self._end()
            )
            raise
        answer = received.decode(errors="replace").strip()
        if received.endswith(b"\n"):
            with suppress(ValueError):
                return parse(answer)
            fault = f"answered {_quoted(answer)}"
        elif len(received) == limit:
            fault = f"flooded its output ({_quoted(answer)}, and no newline in {limit:,} bytes)"
        else:
            fault = self._death()
        ending = self._end()
        last = f" Standard error ends {_quoted(ending.splitlines()[-1])}." if self._stderr.strip() else ""
        raise ProgramError(f"Asked {_quoted(request)}, the program {fault}. Expected {expected}.{last}\n{ending}")

    def _send(self, request: str) -> None:
        with suppress(BrokenPipeError):  # The answer, or the lack of one, says more.
            self._child.stdin.write(f"{request}\n".encode())
            self._child.stdin.flush()

    def _keep_stderr(self) -> None:
        with self._child.stderr as stream:
            while chunk := stream.read1():
                self._stderr = (self._stderr + chunk)[-KEPT_STDERR:]

    def _death(self) -> str:
        try:
            status = self._child.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            return "closed its output"
        return f"exited with status {status}" if status >= 0 else f"was killed by signal {-status}"

    def _end(self) -> str:
        """Stop the program, and say what it last wrote to standard error."""
        self.has_failed = True
        self._child.kill()
        self._child.wait()
        self._child.stdin.raw.close()  # A buffered close would wait on a child of the program that does not read.
        self._child.stdout.close()
        self._listener.join(PATIENCE / 10)
        last = self._stderr.decode(errors="replace").strip()
        return f"It last wrote to standard error:\n{last}" if last else "It wrote nothing to standard error."


def line(*values: object) -> str:
    """A request. Python writes a float as the shortest decimal that reads back to the same bits."""
    return " ".join(line(*value.tolist()) if isinstance(value, np.ndarray) else str(value) for value in values)


def _read_greeting(answer: str) -> set[str]:
    name, version, *options = answer.split()
    if (name, version) != ("omdcheck", str(VERSION)) or not set(options) <= set(OPTIONS):
        raise ValueError
    return set(options)


def _quoted(text: str) -> str:
    return repr(text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}…")
