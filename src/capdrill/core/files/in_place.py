"""Changing a user's own files. Each stays the same file, so it keeps its owner, mode and links."""

import os
import stat
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from capdrill.core.errors import InputError

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def rewrite(contents: Mapping[Path, bytes]) -> None:
    """No file is changed if one of them is read-only, even for root."""
    for path in contents:
        if not (path.stat().st_mode & _WRITABLE and os.access(path, os.W_OK)):
            raise InputError(f"{path} is read-only, so nothing was written")
    for path, content in contents.items():
        try:
            _rewrite(path, content)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None


def _rewrite(path: Path, content: bytes) -> None:
    before = path.read_bytes()
    # The copy outlives a kill or a failing disk in the middle of the write.
    handle, name = tempfile.mkstemp(prefix="capdrill-", suffix=path.suffix)
    os.close(handle)
    copy = Path(name)
    try:
        _overwrite(copy, before)
        _overwrite(path, content)
    except BaseException:
        with suppress(OSError):
            _overwrite(path, before)
        if path.read_bytes() != before:
            raise InputError(f"cannot write {path}. What it held is in {copy}") from None
        copy.unlink()
        raise
    copy.unlink()


def _overwrite(path: Path, content: bytes) -> None:
    """The file is cut last, so that a full disk cannot take the room for its old content."""
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())
