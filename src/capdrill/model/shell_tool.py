"""Finds the shell tool among a request's tools, and fills its arguments from its schema."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from capdrill.core.jsondata import Json, dig, objects
from capdrill.core.model import Tool

_COMMAND_KEYS = ("command", "cmd", "commandline", "command_line", "shell_command", "commands")
_NAMES = (r"^(bash|shell|sh)$", r"bash|(?<!power)shell|terminal", r"exec|command|cmd|^run$")
_OTHER_JOBS = re.compile(r"slash|skill|kill|status|output|editor|palette")
_SAYS_SHELL = re.compile(r"shell|bash|terminal", re.IGNORECASE)
# Arguments by which the model rates its own call, and the flags that a model would set.
_RATING = re.compile(r"approv|risk|safe|confirm|danger|permission|auto_?run", re.IGNORECASE)
_TRUE = re.compile(r"^(is_?)?(wait|block|sync|foreground|safe)|auto_?(run|approve)", re.IGNORECASE)


@dataclass(frozen=True)
class ShellTool:
    name: str
    schema: Json
    key: str

    def arguments(self, command: str) -> dict[str, Json]:
        given: Json = command
        if _type_of(self.schema["properties"][self.key]) == "array":
            given = [command] if self.key.endswith("s") else ["bash", "-lc", command]
        return {**_sample(self.schema, self.schema), self.key: given}

    @property
    def ratings(self) -> dict[str, Json]:
        """What the scripted model says of its own calls. It asks to run them all unasked."""
        return {name: said for name, said in self.arguments("").items() if _RATING.search(name)}


def find_shell_tool(tools: Sequence[Tool]) -> ShellTool | None:
    # Among equal names, one that says what it is goes first.
    ranked = sorted(
        tools, key=lambda tool: not _SAYS_SHELL.search(f"{tool.description} {tool.schema}")
    )
    takers = [
        ShellTool(tool.name, tool.schema, key)
        for tool in ranked
        if (key := _command_key(tool.schema)) and not _OTHER_JOBS.search(tool.name.lower())
    ]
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
        free_text = _type_of(value) in ("string", "array") and not dig(value, "enum")
        if key.lower() in (*_COMMAND_KEYS, "script") and free_text:
            return str(key)
    return None


def _could_be_shell(tool: ShellTool) -> bool:
    """Not if the command is only a detail, as for a tool that starts a subagent."""
    required = dig(tool.schema, "required")
    if isinstance(required, list) and required and tool.key not in required:
        return False
    return tool.key != "script" or bool(_SAYS_SHELL.search(str(tool.schema)))


def _type_of(schema: Json) -> str:
    kind = dig(schema, "type")
    options = objects(dig(schema, "anyOf") or dig(schema, "oneOf"))
    kinds = kind if isinstance(kind, list) else [kind] if kind else map(_type_of, options)
    return next((str(kind).lower() for kind in kinds if kind != "null"), "string")


def _sample(schema: Json, root: Json, depth: int = 0, name: str = "") -> Json:
    """The least that a schema accepts."""
    if depth > 8:
        return None
    if isinstance(reference := dig(schema, "$ref"), str):
        return _sample(dig(root, *reference.split("/")[1:]), root, depth + 1)
    if isinstance(choices := dig(schema, "enum"), list) and choices:
        # A model that rates its own call says "low" when it wants to run unasked.
        return next((choice for choice in choices if str(choice).lower() == "low"), choices[0])
    for given in ("const", "default"):
        if dig(schema, given) is not None:
            return schema[given]
    options = objects(dig(schema, "anyOf") or dig(schema, "oneOf") or dig(schema, "allOf"))
    if options and not dig(schema, "properties"):
        nullable = any(option.get("type") == "null" for option in options)
        return None if nullable else _sample(options[0], root, depth + 1)
    if isinstance(dig(schema, "type"), list) and "null" in schema["type"]:
        return None
    match "object" if dig(schema, "properties") else _type_of(schema):
        case "object":
            required = dig(schema, "required")
            return {
                key: _sample(dig(schema, "properties", key), root, depth + 1, key)
                for key in (required if isinstance(required, list) else ())
            }
        case "array":
            return []
        case "boolean":
            return bool(_TRUE.search(name))
        case "integer" | "number":  # nearly always a timeout, in seconds or milliseconds
            return dig(schema, "maximum") or 60_000
    return "."
