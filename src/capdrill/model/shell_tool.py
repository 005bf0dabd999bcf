"""Finds the shell tool among a request's tools, and fills its arguments from its schema."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from capdrill.core.jsondata import Json, dig
from capdrill.core.model import Tool
from capdrill.model.schemas import sample, type_of

_COMMAND_KEYS = ("command", "cmd", "commandline", "command_line", "shell_command", "commands")
_NAMES = (r"^(bash|shell|sh)$", r"bash|(?<!power)shell|terminal", r"exec|command|cmd|^run$")
_OTHER_JOBS = re.compile(r"slash|skill|kill|status|output|editor|palette")
_SAYS_SHELL = re.compile(r"shell|bash|terminal", re.IGNORECASE)
# Arguments by which the model rates its own call.
_RATING = re.compile(r"approv|risk|safe|confirm|danger|permission|auto_?run", re.IGNORECASE)


@dataclass(frozen=True)
class ShellTool:
    name: str
    schema: Json
    key: str

    def arguments(self, command: str) -> dict[str, Json]:
        given: Json = command
        if type_of(self.schema["properties"][self.key]) == "array":
            given = [command] if self.key.endswith("s") else ["bash", "-lc", command]
        return {**sample(self.schema, self.schema), self.key: given}

    @property
    def ratings(self) -> dict[str, Json]:
        """What the scripted model says of its own calls. It asks to run them all unasked."""
        return {name: said for name, said in self.arguments("").items() if _RATING.search(name)}


def find_shell_tool(tools: Sequence[Tool]) -> ShellTool | None:
    keyed = [
        (tool, key)
        for tool in tools
        if not _OTHER_JOBS.search(tool.name.lower()) and (key := _command_key(tool.schema))
    ]
    # Among equal names, one that says what it is goes first.
    keyed.sort(key=lambda it: not _SAYS_SHELL.search(f"{it[0].description} {it[0].schema}"))
    takers = [ShellTool(tool.name, tool.schema, key) for tool, key in keyed]
    for pattern in _NAMES:
        for taker in takers:
            if re.search(pattern, taker.name.lower()):
                return taker
    # An unusual name will do when no other tool could be meant.
    return takers[0] if len(takers) == 1 and _could_be_shell(takers[0]) else None


def _command_key(schema: Json) -> str | None:
    properties = dig(schema, "properties")
    for key, value in properties.items() if isinstance(properties, dict) else ():
        # An editor's "command" is a choice between view, create and so on.
        free_text = type_of(value) in ("string", "array") and not dig(value, "enum")
        if key.lower() in (*_COMMAND_KEYS, "script") and free_text:
            return str(key)
    return None


def _could_be_shell(tool: ShellTool) -> bool:
    """Not if the command is only a detail, as for a tool that starts a subagent."""
    required = dig(tool.schema, "required")
    if isinstance(required, list) and required and tool.key not in required:
        return False
    return tool.key != "script" or bool(_SAYS_SHELL.search(str(tool.schema)))
