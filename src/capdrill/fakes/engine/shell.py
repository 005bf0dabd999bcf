"""The shell tool: running a command."""

import os
import signal
from contextlib import suppress
from pathlib import Path


class Command:
    """A command in a process group of its own, so that all of it can be stopped."""

    def __init__(self, text: str, cwd: str, login: bool = False) -> None:
        import subprocess  # Most processes never run a command.

        self._process = subprocess.Popen(
            ["bash", "-lc", text] if login else ["/bin/sh", "-c", text],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def wait(self) -> tuple[bool, str]:
        output = self._process.communicate()[0].decode(errors="replace")
        return self._process.returncode == 0, f"{output}\nExit code: {self._process.returncode}"

    def stop(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)


def confined(text: str, cwd: str) -> tuple[bool, str]:
    """As if the workspace were read-only: it runs in a copy, and fails if that has changed."""
    import shutil
    import tempfile

    def state(top: str) -> dict[Path, bytes | None]:
        paths = (path for path in Path(top).rglob("*") if ".git" not in path.parts)
        return {p.relative_to(top): p.read_bytes() if p.is_file() else None for p in paths}

    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(cwd, copy, dirs_exist_ok=True)
        succeeded, output = Command(text, copy).wait()
        changed = state(copy) != state(cwd)
    return (False, f"{output}\nRead-only file system") if changed else (succeeded, output)


def revision(cwd: str) -> str:
    """The commit that is checked out, read without the cost of starting git."""
    git = Path(cwd, ".git")
    try:
        head = (git / "HEAD").read_text().strip()
        return (git / head[5:]).read_text().strip() if head.startswith("ref: ") else head
    except OSError:
        return ""
