"""The user's cache. An entry is whole or absent, whoever else is writing and however they end."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from capdrill.core.errors import Inconclusive, InputError
from capdrill.core.jsondata import Json
from capdrill.core.places import NO_HOME, typed_path, user_home
from capdrill.sandbox import holds

RECEIPT = "capdrill-receipt.json"

Receipt = dict[str, Json]
Check = Callable[[Path, Receipt], bool]


class InstallFailed(Inconclusive):
    pass


class NotPublished(InstallFailed):
    """The registry answered, and does not have it."""


class NoDates(InstallFailed):
    """Nothing says when it was released, so it cannot be installed as of a day."""


def without_addresses(said: str) -> str:
    """A registry's address is the user's own business, and would make a reason vary."""
    return re.sub(r"https?://\S+", "the registry", said)


def cache_dir() -> Path:
    if chosen := os.environ.get("CAPDRILL_CACHE"):
        return typed_path(chosen).resolve()
    if not os.environ.get("XDG_CACHE_HOME") and user_home() == NO_HOME:
        raise InputError("there is no home for the cache. Set CAPDRILL_CACHE to a folder.")
    return (Path(os.environ.get("XDG_CACHE_HOME") or user_home() / ".cache") / "capdrill").resolve()


def downloads_dir() -> Path:
    """Whoever reads or writes here holds this folder meanwhile."""
    return cache_dir() / "downloads"


def is_in_cache(path: Path) -> bool:
    return path.is_relative_to(cache_dir())


def require_cache() -> None:
    try:
        cache_dir().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"cannot make the cache {cache_dir()}: {error.strerror}"
        raise InputError(f"{cause}. Set CAPDRILL_CACHE to another folder.") from None


def entry(kind: str, title: str, *identity: object) -> Path:
    """A readable name, made unique by everything that the content depends on."""
    digest = hashlib.sha256(repr((title, identity)).encode()).hexdigest()[:8]
    return cache_dir() / kind / f"{re.sub(r'[^A-Za-z0-9.]+', '-', title).strip('-')}-{digest}"


def look_up(link: Path, is_sound: Check | None = None) -> tuple[Path, Receipt] | None:
    try:
        found = link.resolve(), json.loads((link / RECEIPT).read_bytes())
        return found if is_sound is None or is_sound(*found) else None
    except (OSError, ValueError, KeyError):
        return None


def provide(
    link: Path, build: Callable[[Path], Receipt], is_sound: Check | None = None
) -> tuple[Path, Receipt]:
    """The entry's folder and receipt, building it first if it is absent or not sound.

    Environments cannot be moved, so each attempt builds in a folder of its own, and a symbolic
    link publishes the one that finished. This process holds the folder from then on.
    """
    if found := _take(link, is_sound):
        return found
    from filelock import FileLock  # slow to import, and a warm cache needs no lock

    try:
        link.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{link}.lock"):
            return _take(link, is_sound) or _build(link, build)
    except OSError as error:
        raise InstallFailed(f"cannot write to the cache: {error.strerror}") from None


def _take(link: Path, is_sound: Check | None) -> tuple[Path, Receipt] | None:
    if not (found := look_up(link, is_sound)):
        return None
    holds.hold(found[0])
    if link.resolve() != found[0]:  # it was pruned meanwhile
        holds.release(found[0])
        return None
    with suppress(OSError):  # the link's time is that of the last use
        os.utime(link, follow_symlinks=False)
    return found


def _build(link: Path, build: Callable[[Path], Receipt]) -> tuple[Path, Receipt]:
    link.unlink(missing_ok=True)
    for abandoned in link.parent.glob(f"{link.name}_*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{link.name}_", dir=link.parent))
    try:
        folder.chmod(0o755)
        holds.hold(folder)
        with holds.holding(downloads_dir()):
            receipt = build(folder)
        (folder / RECEIPT).unlink(missing_ok=True)  # a package may have left a link here
        (folder / RECEIPT).write_text(json.dumps(receipt))
        link.symlink_to(folder.name)
    except BaseException:
        holds.release(folder)
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return folder, receipt
