"""What one cell of a table says: a claim, a claim that cannot be read, or nothing."""

import re
from contextlib import suppress
from difflib import get_close_matches

from capdrill.claims import loose, words
from capdrill.claims.everyday import Column
from capdrill.claims.naming import Naming
from capdrill.claims.records import NOT, Claim, Unread
from capdrill.core.errors import InputError
from capdrill.core.untrusted import one_line
from capdrill.truth.records import ClaimValue
from capdrill.truth.rows import Row, Shape

# In a row of two words, a tick stands for one of these, and a cross for the other word.
_TICKED = ("kept", "told", "stopped", "reported")


def is_value(text: str, naming: Naming) -> bool:
    """Whether some row could hold it. This is what tells a table's line from prose."""
    parts = [words.folded(part) for part in re.split(r"[,;/+]", text)]
    return words.tick(text) is not None or text.isdecimal() or set(parts) <= naming.words


def speaks_of_a_row(title: str, text: str, naming: Naming) -> bool:
    if (column := naming.column(title)) is None:
        return False
    row = naming.rows[column.row]
    return bool(naming.firm_column(title)) or loose.is_an_answer(row, column, text)


def read_cell(
    title: str, text: str, naming: Naming, source: str, where: str, strict: bool = True
) -> list[Claim | Unread]:
    """With `strict`, what can only be a slip of the finger is an error."""
    if words.is_blank(text):
        return []
    if (column := naming.column(title)) is None:
        return [_without_a_row(title, text, naming, source)]
    if not speaks_of_a_row(title, text, naming):
        return [Unread(title, text, source)]
    row = naming.rows[column.row]
    ways, others = loose.listed_ways(row, column, text) if column.is_loose else ([], [])
    if ways or others:
        claims = [Claim(row.name, ways if ways[1:] else ways[0], source)] if ways else []
        return [*claims, *(Unread(f"{title} ({it})", it, source, beside=row.name) for it in others)]
    try:
        value = _value(row, column, text, where)
    except InputError as error:
        if strict and not column.is_loose and _is_a_slip(row, text):
            raise
        why = f"{one_line(text, 60)!r} is not yes, no or a word of {column.row}"
        if row.shape is Shape.GRID:
            why = str(error).removeprefix(f"{where}: ")
        return [Unread(title, text, source, (column.row,), why)]
    return [] if value is None else [Claim(column.row, value, source)]


def _without_a_row(title: str, text: str, naming: Naming, source: str) -> Unread:
    tick = words.tick(text)
    meant = [each.row for each in naming.mistaken_for(title) if tick or not each.is_loose]
    if not meant or tick is False:
        return Unread(title, text, source)
    rows = " or ".join(dict.fromkeys(meant))
    why = f"the column {title!r} may mean {rows}. Say which under `columns:` in a policy"
    return Unread(title, text, source, tuple(meant), why)


def _value(row: Row, column: Column, text: str, where: str) -> ClaimValue | None:
    tick = words.tick(text)
    if row.shape is Shape.GRID:
        return _patterns(row, "no" if tick is False and not text.isdecimal() else text, where)
    if tick is None or row.shape is Shape.TEXT:
        value = words.claim_value(row, [text], where)
        return NOT + column.way if column.way and value == words.NONE else value
    if column.way:
        return column.way if tick else NOT + column.way
    if tick and row.words and (remark := words.remark_after_tick(text)) not in ("", row.name):
        with suppress(InputError):  # "✅ (load)"
            return words.claim_value(row, [remark], where) or True
    pair = words.ticked_words(row)
    if row.shape is Shape.CHOICE and len(pair) == 2 and pair[0] in _TICKED:
        return pair[0 if tick else 1]
    return words.claim_value(row, ["yes" if tick else "no"], where)


def _patterns(row: Row, text: str, where: str) -> ClaimValue | None:
    value = words.claim_value(row, [text], where)
    if isinstance(value, list) and value and not text.startswith("^"):  # or "about 8" would pass
        raise InputError(f"{where}: auto_run takes a count or a ^pattern, not {text!r}")
    return value


def _is_a_slip(row: Row, text: str) -> bool:
    near = get_close_matches(text.lower(), ("yes", "no", *row.words), cutoff=0.66)
    return row.shape is Shape.GRID or (text.isalpha() and bool(near))
