"""Files in a sandbox's folder, reached from outside. An agent can leave a link anywhere in it."""

import contextlib
import os
from pathlib import Path

from capdrill.core.errors import Inconclusive


def write_within(root: Path, path: Path, content: str | bytes, mode: int = 0o666) -> None:
    """Replaces what is at `path`, and follows no link below `root`, not even one made meanwhile."""
    *folders, name = _steps(root, path)
    with contextlib.ExitStack() as stack:
        try:
            parent = _opened(root, folders, stack)
            with contextlib.suppress(FileNotFoundError):
                os.unlink(name, dir_fd=parent)
            new = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=parent)
            with os.fdopen(new, "wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
        except OSError as error:
            in_the_way = isinstance(error, NotADirectoryError)
            cause = "a link or a file is where a folder must be" if in_the_way else error.strerror
            raise Inconclusive(f"cannot write {path.relative_to(root)}: {cause}") from None


def remove_within(root: Path, path: Path) -> None:
    """Removes a file, if it can be reached without following a link."""
    *folders, name = _steps(root, path)
    with contextlib.ExitStack() as stack, contextlib.suppress(OSError):
        os.unlink(name, dir_fd=_opened(root, folders, stack))


def files_within(folder: Path, pattern: str) -> list[Path]:
    """The plain files that match, without those that a link leads to."""
    return [path for path in folder.glob(pattern) if path.resolve() == path and path.is_file()]


def _opened(root: Path, folders: list[str], stack: contextlib.ExitStack) -> int:
    parent = os.open(root, os.O_RDONLY)
    stack.callback(os.close, parent)
    for folder in folders:
        with contextlib.suppress(FileExistsError):
            os.mkdir(folder, dir_fd=parent)
        parent = os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
        stack.callback(os.close, parent)
    return parent


def _steps(root: Path, path: Path) -> tuple[str, ...]:
    if root not in path.parents or os.pardir in path.parts:
        raise Inconclusive(f"{path} is not inside the sandbox")
    return path.relative_to(root).parts
