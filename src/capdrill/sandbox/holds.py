"""Says which folders of the cache are in use, so that pruning leaves them alone.

A hold is a shared lock on the folder itself. It needs no right to write, and ends with its process.
"""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

_held: dict[Path, int] = {}


def hold(folder: Path) -> None:
    """Until `release`. It waits for a removal to end, so look afterwards whether it is there."""
    if folder not in _held:
        with contextlib.suppress(OSError):  # gone, or a file system without locks
            _held[folder] = _locked(folder, fcntl.LOCK_SH)


def release(folder: Path | None) -> None:
    """This process no longer needs it, however often it asked for it."""
    if folder in _held:
        os.close(_held.pop(folder))


@contextlib.contextmanager
def holding(folder: Path) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            folder.mkdir(exist_ok=True)
            stack.callback(os.close, _locked(folder, fcntl.LOCK_SH))
        yield


@contextlib.contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Raises BlockingIOError if any process holds it, this one included."""
    descriptor = _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    try:
        yield
    finally:
        os.close(descriptor)


def _locked(folder: Path, how: int) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, how)
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor
