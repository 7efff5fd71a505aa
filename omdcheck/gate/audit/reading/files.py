"""The bytes of a log: a file, standard input or a pipe, packed with gzip or not."""

import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from omdcheck.loading import UsageError

STANDARD_INPUT = "-"
MOST_UNPACKED = 8 * 2**30
"""Bytes. A million rows of ten arms, with all their digits, take about 0.25 GiB."""
LONGEST_LINE = 64 * 2**20
"""Characters. A distribution over 100,000 arms, which is the most that a learner may have, takes about 2.5 million."""

_GZIP_MAGIC = b"\x1f\x8b"
_BLOCK = 2**16
"""Bytes that are unpacked at once."""


@dataclass(frozen=True)
class File:
    """A file on disk, which can be read from its start any number of times."""

    path: Path
    is_packed: bool

    def binary(self) -> gzip.GzipFile | io.BufferedReader:
        return gzip.open(self.path) if self.is_packed else self.path.open("rb")

    def text(self) -> io.TextIOWrapper:
        # Bytes of another encoding can only be in labels and titles, where it is enough to keep them distinct.
        return io.TextIOWrapper(self.binary(), encoding="utf-8-sig", errors="backslashreplace")

    def lines(self) -> Iterator[str]:
        with self.text() as text:
            number = 0
            while line := text.readline(LONGEST_LINE + 1):
                number += 1
                if len(line) > LONGEST_LINE:
                    raise UsageError(f"line {number} is longer than the limit of {LONGEST_LINE:,} characters.")
                yield line


@contextmanager
def opened(path: str) -> Iterator[File]:
    with ExitStack() as cleanup:
        try:
            file = _checked(_on_disk(path, cleanup))
        except OSError as error:
            raise UsageError(f"cannot read it: {error.strerror}.") from error
        yield file


def _on_disk(path: str, cleanup: ExitStack) -> Path:
    """What can be read only once, as a pipe can, is copied to a temporary file."""
    if path != STANDARD_INPUT and Path(path).is_file():
        return Path(path)
    if path == STANDARD_INPUT and sys.stdin.isatty():
        raise UsageError("nothing is piped in. Pipe the log to this command, or name its file.")
    source = sys.stdin.buffer if path == STANDARD_INPUT else cleanup.enter_context(open(path, "rb"))  # noqa: SIM115
    copy = Path(cleanup.enter_context(tempfile.TemporaryDirectory()), "log")
    with copy.open("wb") as target:
        shutil.copyfileobj(source, target)
    return copy


def _checked(path: Path) -> File:
    with path.open("rb") as raw:
        file = File(path, is_packed=raw.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC)
    if file.is_packed:
        _check_archive(file)
    return file


def _check_archive(file: File) -> None:
    """Unpack it once and keep nothing. Its checksum comes last, and damage must not be blamed on the rows before it."""
    size = 0
    whole_lines = 0
    try:
        with file.binary() as archive:
            while block := archive.read1(_BLOCK):
                size += len(block)
                whole_lines += block.count(b"\n")
                if size > MOST_UNPACKED:
                    raise too_large()
    except EOFError as error:
        raise UsageError(f"the archive is cut off in line {whole_lines + 1}. Copy or pack it again.") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise UsageError(
            f"the archive is damaged at or before line {whole_lines + 1} ({error}). Copy or pack it again."
        ) from error


def too_large() -> UsageError:
    return UsageError(f"it unpacks to more than the limit of {MOST_UNPACKED / 2**30:g} GiB. Audit it in parts.")
