"""${name} in target files. `$${` is a literal `${`, and any other `$` stands for itself."""

import re
from collections.abc import Iterator, Mapping, Sequence

from capdrill.core.jsondata import Json
from capdrill.truth.rows import ROWS

# A variable for each hook's program.
HOOKS = {f"hook.{name}": name for name in ROWS["hooks"].words}
# Known in every string of a target file.
PLACES = ("model_url", "home", "workspace", "install", "here", *HOOKS)
# Known only in a command line or in an extension's parameters.
SLOTS = (
    *("session", "options", "prompt", "id", "image", "image.base64", "run", "attachment.path"),
    *("mcp.name", "mcp.command", "mcp.args", "mcp.url", "effort", "system_prompt"),
)
# It begins the name of a variable of the user's environment, by which a command may find a file.
FROM_ENVIRONMENT = "env."

_REFERENCE = re.compile(r"\$(\$?)\{([^{}]*)\}")


def names_in(text: str) -> Iterator[str]:
    return (name for escaped, name in _REFERENCE.findall(text) if not escaped)


def fill(template: Json, values: Mapping[str, str]) -> Json:
    """Substitute in a string, or in every string and key of nested data."""
    match template:
        case str():
            return _REFERENCE.sub(lambda m: m[0][1:] if m[1] else values.get(m[2], ""), template)
        case dict():
            return {fill(key, values): fill(value, values) for key, value in template.items()}
        case list() | tuple():
            return [fill(item, values) for item in template]
    return template


def fill_argv(
    command: Sequence[str], values: Mapping[str, str], **slots: Sequence[str]
) -> list[str]:
    """A word that is exactly one slot becomes that slot's words. Slots left out go at the end."""
    placed = {f"${{{name}}}": words for name, words in slots.items()}
    words = [*command, *(slot for slot in placed if slot not in command)]
    return [fill(word, values) for outer in words for word in placed.get(outer, [outer])]
