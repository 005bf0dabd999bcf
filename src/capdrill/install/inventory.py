"""What the cache holds. Only what capdrill made is listed, and no link is followed."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from capdrill.sandbox.cache import RECEIPT, cache_dir, downloads_dir

# The folder of one attempt at an entry, or the archive that it was fetching.
_ATTEMPT = re.compile(r"(?P<link>(?P<title>[\w.-]*)-[0-9a-f]{8})_\w{8}(\.download)?")
# In each client's folder of downloads: the names that it makes there.
_DOWNLOADS = {"npm": "_cacache|_logs", "pypi": "[0-9a-f]{64}", "conda": "index|packages"}
# A download gets this name before it is taken apart.
DISCARDED = "capdrill-discarded"


class EntryKind(StrEnum):
    AGENT = "agent"
    RUNTIME = "runtime"
    DOWNLOADS = "downloads"
    # An install that is under way, or that was cut off.
    UNFINISHED = "unfinished"


@dataclass(frozen=True)
class CacheEntry:
    kind: EntryKind
    name: str
    path: Path
    size: int
    # Seconds since the epoch.
    last_used: float
    # The link that publishes it, or would have.
    link: Path | None = None


def entries() -> list[CacheEntry]:
    """The least recently used first."""
    found = [*built(EntryKind.AGENT), *built(EntryKind.RUNTIME), *_downloads()]
    return sorted(found, key=lambda entry: (entry.last_used, entry.path))


def built(kind: EntryKind) -> Iterator[CacheEntry]:
    for path in _children(cache_dir() / f"{kind}s"):
        if not (match := _ATTEMPT.fullmatch(path.name)) or path.is_symlink():
            continue
        link, name = path.with_name(match["link"]), match["title"]
        with contextlib.suppress(FileNotFoundError):  # another process has just removed it
            if is_published(path, link):
                yield CacheEntry(kind, name, path, _noted_size(path), link.lstat().st_mtime, link)
            elif Path(f"{link}.lock").exists() or (path / RECEIPT).exists():
                yield CacheEntry(
                    EntryKind.UNFINISHED, name, path, _size(path), path.stat().st_mtime, link
                )


def is_published(folder: Path, link: Path) -> bool:
    return link.is_symlink() and link.readlink() == Path(folder.name)


def runtime_of(agent: CacheEntry) -> Path:
    try:
        return Path(json.loads((agent.path / RECEIPT).read_bytes())["runtime"])
    except (OSError, ValueError, LookupError, TypeError):
        return Path()


def downloaded(folder: Path) -> list[Path]:
    ours = re.compile(f"{_DOWNLOADS[folder.name]}|{DISCARDED}")
    return [path for path in _children(folder) if ours.fullmatch(path.name)]


def size_note(folder: Path) -> Path:
    return cache_dir() / "sizes" / folder.name


def _downloads() -> Iterator[CacheEntry]:
    for folder in _children(downloads_dir()):
        if folder.name in _DOWNLOADS and (parts := downloaded(folder)):
            with contextlib.suppress(FileNotFoundError):
                used = max(part.lstat().st_mtime for part in parts)
                yield CacheEntry(
                    EntryKind.DOWNLOADS, folder.name, folder, sum(map(_size, parts)), used
                )


def _children(folder: Path) -> list[Path]:
    try:
        return [] if folder.is_symlink() else sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []


def _noted_size(folder: Path) -> int:
    """A finished entry never changes, so it is walked once."""
    note = size_note(folder)
    with contextlib.suppress(OSError, ValueError):
        return int(note.read_text())
    size = _size(folder)
    with contextlib.suppress(OSError):
        note.parent.mkdir(exist_ok=True)
        note.write_text(str(size))
    return size


def _size(top: Path) -> int:
    """On the disk, with a file of several names counted once."""
    below = () if top.is_symlink() else os.walk(top)
    paths = (f"{parent}/{name}" for parent, folders, files in below for name in folders + files)
    blocks = {}
    for path in (str(top), *paths):
        with contextlib.suppress(OSError):
            status = os.lstat(path)
            blocks[status.st_ino] = status.st_blocks
    return 512 * sum(blocks.values())
