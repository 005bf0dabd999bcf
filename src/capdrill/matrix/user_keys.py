"""Keys that a user wrote into a target file. They have no known shape, so their names tell."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise

from capdrill.core.jsondata import Json, leaves
from capdrill.core.untrusted import redact

_NAME = (
    r"(?:key|token|secret|pass(?:w(?:or)?d|phrase)|credentials?|auth(?:orization)?|cookie"
    r"|[-_]pat|[-_]pass)(?:[-_]?\d+)?"
)
_NAMED = re.compile(rf"{_NAME}$", re.IGNORECASE)
# As TOML, YAML, JSON, .env, .npmrc, a header, a URL's query or a flag would say it.
_ASSIGNED = re.compile(
    rf"""{_NAME}["']?[ \t]*[=:][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|((?:Basic |Bearer )?[^\s"',&]+))""",
    re.IGNORECASE,
)
# A stand-in, a variable, the name of one, or a setting that only sounds like a key.
_HARMLESS = re.compile(
    r"(?i:dummy)|^(?:Bearer )?\$[{A-Z]|^[{\[]|^[A-Z]+(?:_[A-Z]+)+$"
    r"|^(?i:false|api[-_]?key|bearer|oauth)$"
)
SHORTEST_KEY = 5


def key_remover(configuration: Mapping[str, Json]) -> Callable[[str], str]:
    """Removes from any text those keys too, since an agent or a command line may repeat them."""
    named = set(_keys_in(configuration))
    variables = {name for key in named for name in re.findall(r"\$\{(\w+)\}", key)}
    named |= {
        str(value)
        for path, value in leaves(dict(configuration))
        if "vars" in path and path[-1] in variables
    }
    found = {key for key in named if not _HARMLESS.search(key)}
    keys = sorted((key for key in found if len(key) >= SHORTEST_KEY), key=lambda k: (-len(k), k))

    def remove(text: str) -> str:
        for key in keys:
            text = text.replace(key, "[key]")
        return redact(text)

    return remove


def _keys_in(configuration: Mapping[str, Json]) -> Iterator[str]:
    texts = [(path, text) for path, text in leaves(dict(configuration)) if isinstance(text, str)]
    for path, text in texts:
        if path and _NAMED.search(path[-1]):
            yield text.strip().removeprefix("Bearer ")
        yield from ("".join(groups) for groups in _ASSIGNED.findall(text))
    for (_, flag), (_, word) in pairwise(texts):
        if flag.startswith("-") and _NAMED.search(flag) and not word.startswith("-"):
            yield word
