"""An agent's program apart from its arguments, for callers that write the command line."""

import re
from collections.abc import Sequence
from pathlib import Path

from capdrill.surfaces.kit import Surface
from capdrill.targets.spec import Target

# An executable of such a name would stand in the way of the gateway's own.
_INTERPRETER = re.compile(r"(node|python|bun|deno|ruby|java|npx|uvx?|env|(ba|da|z)?sh)[\d.]*")

_SCRIPT = re.compile(r".*\.(py|[cm]?js|ts|rb|jar|sh)")


def program_name(launch: Surface, target: Target) -> str:
    """The name of the agent's own program, from which gateways guess the vendor."""
    program = Path(launch.command[len(target.launcher)]).name
    return target.id if _INTERPRETER.fullmatch(program) else program


def program_in(words: Sequence[str], target: Target) -> Sequence[str]:
    """The words before the program's arguments. An interpreter's include its script or module."""
    start = len(target.launcher) + 1
    if not _INTERPRETER.fullmatch(Path(words[start - 1]).name):
        return words[:start]
    for at in range(start, len(words)):
        if words[at] in ("${session}", "${options}"):
            return words[:at]
        if _SCRIPT.fullmatch(words[at]) or words[at - 1] == "-m":
            return words[: at + 1]
    return words
