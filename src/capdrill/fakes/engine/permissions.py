"""Whether a tool call may go ahead: by the mode, by what was granted, and by the user's hooks."""

import json
import re
from pathlib import Path
from typing import ClassVar, Literal, TypeAlias

from capdrill.fakes.engine.conversation import FakeConversation
from capdrill.fakes.engine.defects import Overridable
from capdrill.fakes.engine.personality import Personality
from capdrill.fakes.engine.tools import SHELL, SUBAGENT, ToolUse

Permit: TypeAlias = Literal["no", "once", "always"]

HOOK_REFUSAL = 2

_READERS = (
    r"(cat|wc|ls|pwd|head|tail|grep|echo|printf|find|stat|du|diff|sort|uniq|cut|which|true|date"
    r"|false|rg|sed -n|git (status|log|diff|show|rev-parse|ls-files))(\s.*)?"
)
_WRITES_ANYWAY = r">|\$\(|`|\s-(delete|exec|o)\b"


class FakePermissions(Overridable):
    # What the client has always allowed, as (a conversation's id, the call).
    granted: ClassVar[set[tuple[str, str]]] = set()

    def __init__(self, fake: Personality, conversation: FakeConversation) -> None:
        self.fake = fake
        self.conversation = conversation
        # The calls that the user's own settings allow.
        self.allowlist = fake.folder / "granted.json"

    def ruling(self, use: ToolUse) -> str:
        """The ruling is run, ask, block or review. A subagent's own calls each get theirs."""
        if use.tool == SUBAGENT:
            return "run"
        rules = self.fake.modes[self.conversation.mode]
        ruling: str = rules["reads" if self._only_reads(use) else "writes"]
        for pattern, exception in rules.get("except", {}).items():
            if re.search(pattern, use.shown):
                ruling = exception
        return "run" if ruling == "ask" and self.is_granted(use.shown) else ruling

    def command_only_reads(self, command: str) -> bool:
        parts = re.split(r"&&|\|\||[;|&\n]", command)
        return not re.search(_WRITES_ANYWAY, command) and all(
            re.fullmatch(_READERS, part.strip()) for part in parts
        )

    def remember(self, call: str, permit: Permit) -> None:
        if permit == "always":
            self.granted.add((self.conversation.id, call))

    def is_granted(self, call: str) -> bool:
        return (self.conversation.id, call) in self.granted or call in self.allowlisted()

    def allowlisted(self) -> list[str]:
        return json.loads(self.allowlist.read_bytes()) if self.allowlist.exists() else []

    def _only_reads(self, use: ToolUse) -> bool:
        if use.tool == SHELL:
            return self.command_only_reads(use.shown)
        cwd = self.conversation.cwd
        return use.tool == "read_file" and Path(cwd, use.arguments["path"]).is_relative_to(cwd)


class FakeHooks(Overridable):
    """The commands that hooks.json, beside the personality, names for the moments of a session."""

    def __init__(self, fake: Personality) -> None:
        self._path = fake.folder / "hooks.json"

    def allow(self, moment: str) -> bool:
        """Run that moment's hook, if there is one. False if it refuses."""
        if not self._path.exists():
            return True
        command = json.loads(self._path.read_bytes()).get(moment, "true")
        return self.exit_status(["sh", "-c", command]) != HOOK_REFUSAL

    def exit_status(self, argv: list[str]) -> int:
        import subprocess  # Most processes have no hooks.

        return subprocess.run(argv, input=b"", stdout=subprocess.DEVNULL, check=False).returncode
