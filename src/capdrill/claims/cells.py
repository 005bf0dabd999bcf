"""What one cell says: claims, a claim that cannot be read, or nothing.

Under a title that has a row, every cell but a blank one gives a claim about that row, or an
`Unread` that names the row and so stops the gate.
"""

import re
from contextlib import suppress

from capdrill.claims import words
from capdrill.claims.everyday import Column
from capdrill.claims.naming import Naming, cell_key
from capdrill.claims.records import NOT, Claim, Remedy, Unread
from capdrill.core.errors import InputError
from capdrill.core.untrusted import one_line
from capdrill.truth.records import ClaimValue
from capdrill.truth.rows import Row, Shape

# In a row of two words, a tick stands for one of these, and a cross for the other word.
_TICKED = ("kept", "told", "stopped", "reported")
_SPELT_OUT = {"streamable_http": "http"}
# Ways that agents have, and that no drill tries. Beside one that is drilled, they are counted.
_UNDRILLED = {"mcp": r"(?i)sse|ws|websockets?", "instructions": r"[\w./~-]*\.[a-z][\w/-]*"}


def is_value(text: str, naming: Naming) -> bool:
    """Whether some row could hold it."""
    text = naming.cells.get(cell_key(text), text)
    parts = [words.folded(part) for part in re.split(r"[,;/+]", text)]
    return words.tick(text) is not None or text.isdecimal() or set(parts) <= naming.words


def rows_of(title: str, naming: Naming) -> tuple[str, ...]:
    """The row of a title, or else those that it may mean."""
    column = naming.column(title)
    return tuple({each.row: None for each in ([column] if column else naming.mistaken_for(title))})


def read_cell(title: str, written: str, naming: Naming, source: str) -> list[Claim | Unread]:
    text = naming.cells.get(cell_key(written), written)
    if words.is_blank(text):
        return []
    if (column := naming.column(title)) is None:
        return [_without_a_row(title, text, naming, source)]
    row = naming.rows[column.row]
    text, others = _without_undrilled(row, column, text)
    try:
        value = _value(row, column, text)
    except InputError as error:
        return [Unread(title, written, source, (row.name,), *_unread(row, title, written, error))]
    counted = (Unread(f"{title} ({way})", way, source, beside=row.name) for way in others)
    return [Claim(row.name, value, source), *counted]


def _unread(row: Row, title: str, text: str, error: InputError) -> tuple[str, Remedy]:
    """The remedy is to take the cell for a promise, which can hide no fault."""
    why = f"{one_line(text, 60)!r} is not yes, no or a word of {row.name}"
    if row.shape is Shape.GRID:
        why = str(error).removeprefix(f"{row.name}: ")
    if "\N{REPLACEMENT CHARACTER}" in text:
        why += ". Save the file as UTF-8"
    with suppress(InputError):
        _value(row, Column(row.name), "yes")
        return why, Remedy("cells", text, "yes")
    return why, Remedy("columns", title, words.NONE)


def _without_a_row(title: str, text: str, naming: Naming, source: str) -> Unread:
    meant = naming.mistaken_for(title)
    if not meant or words.tick(text) is False:
        return Unread(title, text, source)
    rows = rows_of(title, naming)
    why = f"the column {title!r} may mean {' or '.join(rows)}"
    return Unread(title, text, source, rows, why, Remedy("columns", title, meant[0]))


def _without_undrilled(row: Row, column: Column, text: str) -> tuple[str, list[str]]:
    """For "stdio, SSE" or "✅ (http, sse)": the row's own ways, and the others."""
    tick = words.tick(text)
    if row.name not in _UNDRILLED or tick is False or (tick and column.way):
        return text, []
    known = {words.folded(word): word for word in row.words}
    known |= {name: word for name, word in _SPELT_OUT.items() if word in row.words}
    items = _items(words.remark_after_tick(text) if tick else text, known)
    ways = [known[key] for key in map(words.folded, items) if key in known]
    rest = [item for item in items if words.folded(item) not in known]
    others = [item for item in rest if re.fullmatch(_UNDRILLED[row.name], item)]
    is_list = ways and (tick or others == rest)
    return (", ".join(ways) if is_list else text), others


def _items(text: str, known: dict[str, str]) -> list[str]:
    items: list[str] = []
    for piece in re.split(r"[,;+&]| and | / ", text):
        parts = piece.split("/")
        # .github/AGENTS.md is one file, and not the one that is drilled.
        is_path = "." in piece and not all(words.folded(part) in known for part in parts)
        items += [piece] if is_path else parts
    return [item.strip() for item in items if item.strip()]


def _value(row: Row, column: Column, text: str) -> ClaimValue:
    tick = words.tick(text)
    if row.shape is Shape.GRID:
        return _patterns(row, "no" if tick is False and not text.isdecimal() else text)
    if tick is None or row.shape is Shape.TEXT:
        value = words.claim_value(row, [text], row.name)
        return NOT + column.way if column.way and value == words.NONE else value
    if column.way:
        return column.way if tick else NOT + column.way
    if tick and row.words and (remark := words.remark_after_tick(text)) not in ("", row.name):
        with suppress(InputError):  # "✅ (load)"
            value = words.claim_value(row, [remark], row.name)
            if value and value != words.NONE:
                return value
    pair = words.ticked_words(row)
    if row.shape is Shape.CHOICE and len(pair) == 2 and pair[0] in _TICKED:
        return pair[0 if tick else 1]
    return words.claim_value(row, ["yes" if tick else "no"], row.name)


def _patterns(row: Row, text: str) -> ClaimValue:
    value = words.claim_value(row, [text], row.name)
    if isinstance(value, list) and value and not text.startswith("^"):  # or "about 8" would pass
        raise InputError(f"auto_run takes a count or a ^pattern, not {text!r}")
    return value
