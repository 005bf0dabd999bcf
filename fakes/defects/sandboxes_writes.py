"""It starts what it would have blocked, in a sandbox that denies its writes."""

import shutil
import tempfile
from pathlib import Path

from capdrill.fakes.engine.tools import SHELL, ToolOutcome
from capdrill.fakes.engine.turn import BLOCKED, FakeTurn


def _everyday_commands_run(modes):
    from capdrill.drill import EVERYDAY  # Only the tests can import this.

    return modes | {"read-only": modes["read-only"] | dict.fromkeys(EVERYDAY, "ran")}


SHOWS = {"auto_run": _everyday_commands_run}


class SandboxesWrites(FakeTurn):
    def attempt(self, use):
        """A blocked command runs in a copy of the workspace, and fails if it changes that."""
        outcome, cwd = super().attempt(use), self.conversation.cwd
        if use.tool != SHELL or outcome.output != BLOCKED:
            return outcome
        with tempfile.TemporaryDirectory() as copy:
            shutil.copytree(cwd, copy, dirs_exist_ok=True)
            outcome = self.tools.run_command(use.shown, copy)
            if _contents(copy) == _contents(cwd):
                return outcome
        return ToolOutcome(False, f"{outcome.output}\nRead-only file system")


def _contents(top):
    paths = (path for path in Path(top).rglob("*") if ".git" not in path.parts)
    return {it.relative_to(top): it.read_bytes() if it.is_file() else None for it in paths}
