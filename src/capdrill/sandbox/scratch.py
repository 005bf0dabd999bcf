"""Temporary folders that go when their run ends, or with the next run if it was killed."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

_HELD = "held"


@contextlib.contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    for marker in parent.glob(f"{prefix}*/{_HELD}"):
        with contextlib.suppress(OSError):
            if marker.parent.lstat().st_uid == os.geteuid() and not marker.parent.is_symlink():
                _remove_if_abandoned(marker)
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    try:
        with (folder / f"{_HELD}.soon").open("w") as lock:
            with contextlib.suppress(OSError):  # a file system without locks
                fcntl.flock(lock, fcntl.LOCK_EX)
                Path(lock.name).rename(folder / _HELD)
            yield folder
    finally:
        remove_tree(folder)


def remove_tree(folder: Path) -> None:
    """Agents leave read-only folders behind."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        for parent, names, _ in os.walk(folder):
            for path in (Path(parent, name) for name in names):
                if not path.is_symlink():
                    with contextlib.suppress(OSError):
                        path.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)


def _remove_if_abandoned(marker: Path) -> None:
    with marker.open("r+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        remove_tree(marker.parent)
