"""What a cell says under a title that may be a row's, or may be over something else."""

import re

from capdrill.claims import words
from capdrill.claims.everyday import Column
from capdrill.truth.rows import Row, Shape

_SPELT_OUT = {"streamable_http": "http"}
# Ways that agents have, and that no drill tries.
_UNDRILLED = {"mcp": r"sse|ws|websockets?", "instructions": r"[\w./~-]*\.[a-z][\w/-]*"}
_HEDGE = re.compile(
    r"[~±*†◐◑◒◓½]+$|[⚠🟡🟠🚧🔶🟨]|!\[|<\w+ ?/>|yes\b|(?:x|yse|partial|partially|partly|limited"
    r"|mostly|basic|beta|experimental|preview|opt-in)(?: support)?(?:$|\s*[(,;:*.])"
)


def is_hedged(text: str) -> bool:
    """It answers the question, but with neither a yes nor a no."""
    return bool(_HEDGE.match(text.strip().lower())) or words.starts_with_a_mark(text)


def is_an_answer(row: Row, column: Column, text: str) -> bool:
    """As against a command, a link or a sentence."""
    if words.is_blank(text.rstrip("*†")):  # a dash with a footnote promises nothing
        return False
    named = words.folded(text) in map(words.folded, (*row.words, words.NONE))
    listed = any(listed_ways(row, column, text)[:1])
    return words.tick(text) is not None or named or listed or is_hedged(text)


def listed_ways(row: Row, column: Column, text: str) -> tuple[list[str], list[str]]:
    """The row's words in a list such as "stdio, sse" or "✅ (http)", and its other items."""
    tick = words.tick(text)
    if row.shape is not Shape.WAYS or tick is False or (tick and column.way):
        return [], []
    known = {words.folded(word): word for word in row.words}
    known |= {name: word for name, word in _SPELT_OUT.items() if word in row.words}
    items = _items(words.remark_after_tick(text) if tick else text, known)
    ways = sorted({known[key] for key in map(words.folded, items) if key in known})
    others = [item for item in items if words.folded(item) not in known]
    if tick:  # a remark such as "beta" names no way
        undrilled = re.compile(_UNDRILLED.get(row.name, ""))
        return ways, list(filter(undrilled.fullmatch, others))
    return (ways, others) if ways and not any(" " in item for item in others) else ([], [])


def _items(text: str, known: dict[str, str]) -> list[str]:
    items: list[str] = []
    for piece in re.split(r"[,;+&]| and | / ", text):
        parts = piece.split("/")
        # .github/AGENTS.md is one file, and not the one that is drilled.
        is_path = "." in piece and not all(words.folded(part) in known for part in parts)
        items += [piece] if is_path else parts
    return [item.strip() for item in items if item.strip()]
