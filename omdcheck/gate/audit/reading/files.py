"""The bytes of a log: a file, a folder, standard input or a pipe, packed with gzip or not."""

import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from omdcheck.loading import UsageError

STANDARD_INPUT = "-"
MOST_UNPACKED = 8 * 2**30
"""Bytes. A million rows of ten arms, with all their digits, take about 0.25 GiB."""
LONGEST_LINE = 64 * 2**20
"""Characters. A distribution over 100,000 arms, which is the most that a learner may have, takes about 2.5 million."""


@contextmanager
def opened(name: str) -> Iterator[Path]:
    """A path that can be read any number of times. A pipe is copied to a temporary file, and an archive unpacked."""
    path = Path(name)
    if name == STANDARD_INPUT and sys.stdin.isatty():
        raise UsageError("nothing is piped in. Pipe the log to this command, or name its file.")
    with tempfile.TemporaryDirectory() as folder:
        try:
            if name == STANDARD_INPUT or not (path.is_file() or path.is_dir()):
                path = Path(folder, "piped")
                with sys.stdin.buffer if name == STANDARD_INPUT else open(name, "rb") as pipe, path.open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
            if path.is_file() and starts_with(path, b"\x1f\x8b"):
                path = _unpacked(path, Path(folder, "unpacked"))
        except OSError as error:
            raise UsageError(f"cannot read it: {error.strerror}.") from error
        yield path


def starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def last_byte(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(-1, io.SEEK_END)
        return file.read()


def text(path: Path) -> io.TextIOWrapper:
    # Bytes of another encoding can only be in labels and titles, where it is enough to keep them distinct.
    return path.open(encoding="utf-8-sig", errors="backslashreplace")


def lines(path: Path) -> Iterator[str]:
    with text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), ""), 1):
            if len(line) > LONGEST_LINE:
                raise UsageError(f"line {number} is longer than the limit of {LONGEST_LINE:,} characters.")
            yield line


def check_size(size: int) -> None:
    if size > MOST_UNPACKED:
        raise UsageError(f"it unpacks to more than the limit of {MOST_UNPACKED / 2**30:g} GiB. Audit it in parts.")


def _unpacked(archive: Path, target: Path) -> Path:
    line = 1
    try:
        with gzip.open(archive) as packed, target.open("wb") as plain:
            while block := packed.read1():
                line += block.count(b"\n")
                plain.write(block)
                check_size(plain.tell())
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UsageError(f"the archive is cut off or damaged, by line {line} ({error}). Pack it again.") from error
    return target
