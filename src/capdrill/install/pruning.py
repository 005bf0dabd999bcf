"""Keeps the cache under a size.

What a process holds is never removed, nor a runtime that a remaining agent needs. An entry's link
goes before its files, so a removal that is cut off leaves only what the next one clears away.
"""

import contextlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.install import inventory
from capdrill.install.inventory import CacheEntry, EntryKind
from capdrill.sandbox.cache import downloads_dir
from capdrill.sandbox.holds import alone_in, release
from capdrill.sandbox.scratch import remove_tree

__all__ = ["Pruned", "cache_size", "parse_size", "prune", "release"]

# Downloads only repeat what is installed. A runtime serves many agents.
_ORDER = (EntryKind.UNFINISHED, EntryKind.DOWNLOADS, EntryKind.AGENT, EntryKind.RUNTIME)


@dataclass(frozen=True)
class Pruned:
    removed: tuple[CacheEntry, ...]
    # What would have gone too, each with the reason why it stays.
    spared: tuple[tuple[CacheEntry, str], ...]
    # Of the cache, afterwards. It is over the limit if too much was spared.
    size: int

    @property
    def freed(self) -> int:
        return sum(entry.size for entry in self.removed)


def cache_size() -> int:
    return sum(entry.size for entry in inventory.entries())


def parse_size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?(?:([KMGT])(I)?)?B?", text.strip().upper())
    if not match:
        raise InputError(f"a size is a number and a unit, such as 10GB or 500MiB, not {text!r}")
    unit = (1024 if match[3] else 1000) ** " KMGT".index(match[2] or " ")
    return int(Decimal(match[1]) * unit)


def prune(
    max_bytes: int, keep: Collection[Path] = (), only: Collection[Path] | None = None
) -> Pruned:
    """Removes what was abandoned, and then as much else as it takes, the longest unused first.

    With `only`, nothing else is touched, though all counts towards the size.
    """
    found = sorted(inventory.entries(), key=lambda entry: _ORDER.index(entry.kind))
    size, kept = sum(entry.size for entry in found), {folder.resolve() for folder in keep}
    removed, spared = [], []
    for entry in (each for each in found if only is None or each.path in only):
        if size <= max_bytes and entry.kind is not EntryKind.UNFINISHED:
            break
        if why := "it was to be kept" if entry.path in kept else _remove(entry):
            spared.append((entry, why))
        else:
            removed.append(entry)
            size -= entry.size
    return Pruned(tuple(removed), tuple(spared), size)


def _remove(entry: CacheEntry) -> str:
    """Why it stays, or nothing."""
    try:
        return _remove_built(entry, entry.link) if entry.link else _remove_downloads(entry.path)
    except (BlockingIOError, TimeoutError):
        return "it is in use"
    except OSError as error:
        return f"it cannot be removed: {error.strerror}" if entry.path.exists() else ""


def _remove_built(entry: CacheEntry, link: Path) -> str:
    from filelock import FileLock  # slow to import

    folder = entry.path
    unused = alone_in(folder) if folder.is_dir() else contextlib.nullcontext()
    with FileLock(f"{link}.lock", timeout=0), unused:
        if entry.kind is EntryKind.RUNTIME and _is_needed(folder):
            return "an agent that stays needs it"
        if inventory.is_published(folder, link):
            if entry.kind is EntryKind.UNFINISHED:
                return "it has just been installed"
            link.unlink()
        inventory.size_note(folder).unlink(missing_ok=True)
        return _delete(folder)


def _is_needed(runtime: Path) -> bool:
    agents = inventory.built(EntryKind.AGENT)
    return any(inventory.runtime_of(agent).is_relative_to(runtime) for agent in agents)


def _remove_downloads(folder: Path) -> str:
    """A client would trust half of a package, so each part loses its name first."""
    discarded = folder / inventory.DISCARDED
    with alone_in(downloads_dir()):
        why = _delete(discarded)
        for part in inventory.downloaded(folder):
            why = why or _delete(part.rename(discarded))
    return why


def _delete(path: Path) -> str:
    if path.is_dir() and not path.is_symlink():
        remove_tree(path)
    else:
        path.unlink(missing_ok=True)
    return "some of its files cannot be removed" if path.exists() else ""
