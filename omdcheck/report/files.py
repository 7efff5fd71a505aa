"""Where a report's files go, and how they get there."""

import hashlib
import json
import re
import uuid
from pathlib import Path

from omdcheck.finding import Finding, Picture

_PLAIN = re.compile(r"[a-z0-9_]([a-z0-9_.-]{0,78}[a-z0-9_])?")
_TAKEN = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|.*\.(json|md|xml|html)")
"""The devices of Windows, and the files of a run."""

SUMMARY = "summary.json"
PAGES = ("report.html", "summary.md", "junit.xml")
"""The other files that give the outcome of a run. `summary.json` lists them, each with its SHA-256."""


def folder_name(id: str) -> str:
    """A name that is valid on any file system, and differs for different ids even where letter case is ignored."""
    if _PLAIN.fullmatch(id) and not _TAKEN.fullmatch(id):
        return id
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", id)[-64:].strip("-")  # A test's own name is at the end of its id.
    return f"{readable}+{hashlib.sha256(id.encode(errors='surrogatepass')).hexdigest()[:10]}"


def case_path(finding: Finding, out: Path) -> Path:
    """Where a finding's `case.json` goes."""
    return out / folder_name(finding.id) / "case.json"


def pictures(finding: Finding) -> dict[str, Picture]:
    """A finding's plots, by the names of their files."""
    return {f"{folder_name(finding.id)}.{picture.filename}": picture for picture in finding.pictures}


def listed(texts: dict[str, str]) -> dict[str, str]:
    """The SHA-256 that each text has once it is written."""
    return {name: hashlib.sha256(_encoded(text)).hexdigest() for name, text in texts.items()}


def remove_summaries(out: Path) -> None:
    """Remove the summaries of a run. Someone else's file of the same name, such as pytest's `junit.xml`, stays."""
    try:
        summary = json.loads((out / SUMMARY).read_bytes())
        title, hashes = summary["title"], dict(summary.get("files", {}))
        if "omdcheck" not in summary["versions"]:
            return
    except (OSError, ValueError, KeyError, TypeError):  # There is none, or it is someone else's.
        return

    def is_ours(path: Path) -> bool:
        if hashes:
            return hashlib.sha256(path.read_bytes()).hexdigest() == hashes.get(path.name)
        # Before 0.2 there was no list. The title was in every page, and summary.json was written last.
        is_older = path.stat().st_mtime <= (out / SUMMARY).stat().st_mtime
        return is_older and _encoded(str(title)) in path.read_bytes()

    pages = [out / name for name in PAGES if (out / name).is_file() and is_ours(out / name)]
    for path in [*pages, out / SUMMARY]:
        try:
            path.unlink()
        except PermissionError:  # The folder is read-only, but the file may not be.
            path.write_bytes(b"")


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def write(path: Path, text: str) -> None:
    """Write so that a reader sees the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not tempfile: its files are readable by their owner alone, and a CI job's upload step may be another user.
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(_encoded(text))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
