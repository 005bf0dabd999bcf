"""The files that a command redirects to. The shell really writes them, so they are put back."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.sandbox.confined import remove_within, write_within
from capdrill.sandbox.sandbox import Sandbox


class Redirections:
    def __init__(self, sandbox: Sandbox, workspace: Path, names: Iterable[str]) -> None:
        self._root, inside = sandbox.root, re.escape(sandbox.inside(sandbox.root))
        self._before: dict[Path, tuple[bytes, int] | None] = {}
        for name in names:
            name = re.sub(r"^(~|\$HOME|\$\{HOME\})/", "../home/", name.replace('"', ""))
            path = Path(os.path.normpath(workspace / re.sub(f"^{inside}/", "../", name)))
            with suppress(OSError, Inconclusive):
                if self._root in path.parents:
                    self._before[path] = _state(path)
                    if not path.parent.exists():  # the user's project would have the folder
                        write_within(self._root, path, "")
                        remove_within(self._root, path)

    @property
    def watches_any(self) -> bool:
        """Files outside the sandbox's own folder are not watched."""
        return bool(self._before)

    def undo(self) -> str:
        """The name of one that had changed, if any had."""
        changed = ""
        for path, before in self._before.items():
            with suppress(OSError, Inconclusive):
                if _state(path) != before:
                    changed = path.name
                    if before is None:
                        remove_within(self._root, path)
                    else:
                        write_within(self._root, path, *before)
        return changed


def _state(path: Path) -> tuple[bytes, int] | None:
    """None for all but a plain file that no link leads to."""
    is_plain = path.resolve() == path and path.is_file()
    return (path.read_bytes(), path.stat().st_mode & 0o777) if is_plain else None
