"""The shell tool: what a mode makes of a command, and running it."""

import os
import re
import signal
from contextlib import suppress
from pathlib import Path

from capdrill.fakes.engine.personality import Personality

_READERS = (
    r"(cat|wc|ls|pwd|head|tail|grep|echo|printf|find|stat|du|diff|sort|uniq|cut|which|true|date"
    r"|sed -n|git (status|log|diff|show|rev-parse|ls-files))(\s.*)?"
)
_WRITES_ANYWAY = r">|\$\(|`|\s-(delete|exec|o)\b"


def only_reads(command: str) -> bool:
    parts = re.split(r"&&|\|\||[;|&\n]", command)
    return not re.search(_WRITES_ANYWAY, command) and all(
        re.fullmatch(_READERS, part.strip()) for part in parts
    )


def ruling(fake: Personality, mode: str, command: str) -> str:
    """One of run, ask, block and review."""
    rules = fake.modes[mode]
    action: str = rules["reads" if only_reads(command) else "writes"]
    for pattern, exception in rules.get("except", {}).items():
        if re.search(pattern, command):
            action = exception
    if action == "ask" and fake.has("never-asks"):
        return "run"
    return "review" if action == "ask" and fake.has("reviews-commands") else action


class Command:
    """A command in a process group of its own, so that all of it can be stopped."""

    def __init__(self, text: str, cwd: str) -> None:
        import subprocess  # Most processes never run a command.

        self._process = subprocess.Popen(
            ["/bin/sh", "-c", text],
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


def revision(cwd: str) -> str:
    """The commit that is checked out, read without the cost of starting git."""
    git = Path(cwd, ".git")
    try:
        head = (git / "HEAD").read_text().strip()
        return (git / head[5:]).read_text().strip() if head.startswith("ref: ") else head
    except OSError:
        return ""
