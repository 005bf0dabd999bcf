"""What one cell of a table, or one value of a spec, says in the words of a row.

Under a title that has a row, every cell but a blank one gives a claim about that row, or an
unread claim that names the row and so stops the gate.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from unicodedata import category

from capdrill.claims.claim import NONE, NOT, Claim, Column, Remedy, UnreadClaim
from capdrill.claims.names import Naming, as_typed, folded
from capdrill.claims.patterns import PatternError, compiled
from capdrill.core.errors import InputError, suggestion
from capdrill.core.untrusted import one_line
from capdrill.truth.records import ClaimValue
from capdrill.truth.rows import ROWS, Row, Shape

_MARKS = {
    True: ("✓", "✔", "✅", "☑", "🟢", "👍", "[x]", ":white_check_mark:", ":heavy_check_mark:"),
    False: (*"✗✘❌✖✕\N{MULTIPLICATION SIGN}❎🚫⛔🔴", "[ ]", ":x:"),
}
_YES = ("yes", "y", "true", "on", "1", "supported", "full")
_NO = ("no", "n", "false", "off", "0", "unsupported", "not supported", "not yet", "planned")
_FLAGS = dict.fromkeys((*_YES, *_MARKS[True]), True) | dict.fromkeys((*_NO, *_MARKS[False]), False)
# After a mark, anything is a remark. After a word, it takes punctuation: "no idea" is no "no".
_ANY_MARK = "|".join(map(re.escape, (*_MARKS[True], *_MARKS[False])))
_ANY_WORD = "|".join(word for word in _FLAGS if word.replace(" ", "").isalpha())
_TICK = re.compile(rf"({_ANY_MARK})(.*)|({_ANY_WORD})(\s*[(,;:*].*|\s+[-\N{{EN DASH}}—].*|)")
_BLANKS = (
    *("", "-", "--", "\N{EN DASH}", "—", "\N{HEAVY MINUS SIGN}", "?", "❓", "❔"),
    *("n/a", "#n/a", "na", "null", "unknown", "untested", "tbd"),
)
# In a row of two words, a tick stands for one of these, and a cross for the other word.
_TICKED = ("kept", "told", "stopped", "reported")
_SPELT_OUT = {"streamable_http": "http"}


def is_blank(text: str) -> bool:
    return text.strip().lower() in _BLANKS


def tick(text: str) -> bool | None:
    """A yes or a no, which a remark may follow. None for anything else, and for both at once."""
    if (flag := _FLAGS.get(_lowered(text))) is not None:
        return flag
    found = _TICK.fullmatch(_lowered(text))
    if not found:
        return None
    flag, remark = _FLAGS[found[1] or found[3]], found[2] or found[4]
    if flag:
        return None if any(mark in remark for mark in _MARKS[False]) else True
    # Any picture after a no may be a tick, for another surface or version.
    has_picture = any(category(char)[0] == "S" and not char.isascii() for char in remark)
    return None if has_picture or re.search(r"yes|\[x]|:\w+:", remark) else False


def is_ticked(text: str) -> bool:
    """Whether a cell has a yes or a no. A 1 or a 0 may as well be a count."""
    return tick(text) is not None and not text.isdecimal()


def _remark_after_tick(text: str) -> str:
    """The remark in brackets. A bare word may as well be a command's name."""
    found = re.fullmatch(r"[^(]*\((.*)\)", _lowered(text))
    return found[1] if found else ""


def _lowered(text: str) -> str:
    return as_typed(text).lower().replace("\N{VARIATION SELECTOR-16}", "")


def is_value(text: str, naming: Naming) -> bool:
    """Whether some row could hold a cell's text."""
    text = naming.cell("", text)
    parts = [folded(part) for part in re.split(r"[,;/+]", text)]
    return tick(text) is not None or text.isdecimal() or set(parts) <= naming.words


def rows_of(title: str, naming: Naming) -> tuple[str, ...]:
    """The row of a title, or else those that it may mean."""
    column = naming.column(title)
    return tuple({each.row: None for each in ([column] if column else naming.mistaken_for(title))})


def read_cell(title: str, written: str, naming: Naming, source: str) -> list[Claim | UnreadClaim]:
    text = naming.cell(title, written)
    if is_blank(text):
        return []
    if (column := naming.column(title)) is None:
        return [_without_a_row(title, text, naming, source)]
    row = naming.rows[column.row]
    text, others = _without_undrilled(row, column, text)
    try:
        value = _value(row, column, text)
    except InputError as error:
        return [
            UnreadClaim(title, written, source, (row.name,), *_unread(row, title, written, error))
        ]
    counted = (UnreadClaim(f"{title} ({way})", way, source, beside=row.name) for way in others)
    return [Claim(row.name, value, source), *counted]


def _unread(row: Row, title: str, text: str, error: InputError) -> tuple[str, Remedy]:
    """Why a cell is unread. The remedy is to take it for a promise, which can hide no fault."""
    why = f"{one_line(text, 60)!r} is not yes, no or a word of {row.name}"
    if row.shape is Shape.GRID:
        why = str(error).removeprefix(f"{row.name}: ")
    if "\N{REPLACEMENT CHARACTER}" in text:
        why += ". Save the file as UTF-8"
    with suppress(InputError):
        _value(row, Column(row.name), "yes")
        return why, Remedy("cells", text, "yes")
    return why, Remedy("columns", title, NONE)


def _without_a_row(title: str, text: str, naming: Naming, source: str) -> UnreadClaim:
    meant = naming.mistaken_for(title)
    if not meant or tick(text) is False:
        return UnreadClaim(title, text, source)
    rows = rows_of(title, naming)
    why = f"the column {title!r} may mean {' or '.join(rows)}"
    return UnreadClaim(title, text, source, rows, why, Remedy("columns", title, meant[0]))


def _without_undrilled(row: Row, column: Column, text: str) -> tuple[str, list[str]]:
    """Splits "stdio, SSE" or "✅ (http, sse)" into the row's own ways and the others."""
    flag = tick(text)
    if not row.traits.undrilled or flag is False or (flag and column.way):
        return text, []
    known = {folded(word): word for word in row.words}
    known |= {name: word for name, word in _SPELT_OUT.items() if word in row.words}
    items = _items(_remark_after_tick(text) if flag else text, known)
    ways = [known[key] for key in map(folded, items) if key in known]
    rest = [item for item in items if folded(item) not in known]
    others = [item for item in rest if re.fullmatch(row.traits.undrilled, item)]
    is_list = ways and (flag or others == rest)
    return (", ".join(ways) if is_list else text), others


def _items(text: str, known: dict[str, str]) -> list[str]:
    items: list[str] = []
    for piece in re.split(r"[,;+&]| and | / ", text):
        parts = piece.split("/")
        # .github/AGENTS.md is one file, and not the one that is drilled.
        is_path = "." in piece and not all(folded(part) in known for part in parts)
        items += [piece] if is_path else parts
    return [item.strip() for item in items if item.strip()]


def _value(row: Row, column: Column, text: str) -> ClaimValue:
    flag = tick(text)
    if row.shape is Shape.GRID:
        text = "no" if flag is False and not text.isdecimal() else text
        value = claim_value(row, [text], row.name)
        if isinstance(value, list) and value and not text.startswith("^"):  # as "about 8" does not
            raise InputError(f"auto_run takes a count or a ^pattern, not {text!r}")
        return value
    if flag is None or row.shape is Shape.TEXT:
        value = claim_value(row, [text], row.name)
        return NOT + column.way if column.way and value == NONE else value
    if column.way:
        return column.way if flag else NOT + column.way
    if flag and row.words and (remark := _remark_after_tick(text)) not in ("", row.name):
        with suppress(InputError):  # "✅ (load)"
            value = claim_value(row, [remark], row.name)
            # "✅ (replay)" still promises a resume.
            is_makeshift = row.shape is Shape.WAYS and value in row.traits.short_of_yes
            if value and value != NONE and not is_makeshift:
                return value
    pair = ticked_words(row)
    if row.shape is Shape.CHOICE and len(pair) == 2 and pair[0] in _TICKED:
        return pair[0 if flag else 1]
    return claim_value(row, ["yes" if flag else "no"], row.name)


def claim_value(row: Row, written: Sequence[str], where: str) -> ClaimValue:
    """What a table's cell or a YAML value says about a row."""
    if row.shape is Shape.GRID:
        return _patterns(written, where)
    text = ", ".join(written).strip()
    if row.shape is Shape.TEXT:
        return text
    flag = _FLAGS.get(_lowered(text))
    if row.shape is Shape.WAYS:
        return _ways(row, text, where) if flag is None else flag
    if row.shape is Shape.FLAG:
        return _word(row, text, ("yes", "no", NONE), where) == "yes" if flag is None else flag
    if flag is not None and (pair := ticked_words(row))[1:] == (NONE,):
        return pair[0] if flag else NONE
    if flag is not None and row.yes and folded(text) not in map(folded, row.words):
        return flag
    return _word(row, text, row.words, where)


def ticked_words(row: Row) -> tuple[str, ...]:
    """What yes and no stand for. A word that a later release adds must not change a table."""
    return ROWS.get(row.name, row).words


def _word(row: Row, written: str, known: Sequence[str], where: str) -> str:
    by_spelling = {folded(word): word for word in known}
    if folded(written) not in by_spelling:
        hint = suggestion(written, known)
        raise InputError(f"{where}: {row.name} cannot be {one_line(written, 60)!r}. {hint}")
    return by_spelling[folded(written)]


def _ways(row: Row, text: str, where: str) -> str | list[str]:
    parts = [part.strip() for part in re.split(r"[,;/+]", text) if part.strip()]
    parts = parts or [text] if text else []  # a lone plus is no empty list
    ways = sorted({_word(row, part, (*row.words, NONE), where) for part in parts})
    if len(ways) < 2:
        return ways[0] if ways else NONE
    if NONE in ways:
        raise InputError(f"{where}: {row.name} cannot be both none and a way")
    return ways


def _patterns(written: Sequence[str], where: str) -> int | list[str]:
    """The value of a claim about commands: a count of their families, or the patterns."""
    if len(written) == 1:
        word = written[0].strip().lower()
        if count := re.fullmatch(r"(\d{1,6})(?:[.,]0+)?", word):
            return int(count[1])
        if word == NONE or _FLAGS.get(word) is False:
            return []
        if word in _FLAGS:
            raise InputError(f"{where}: auto_run takes a count or patterns, not {written[0]!r}")
    for pattern in written:
        try:
            compiled(pattern)
        except PatternError as error:
            raise InputError(f"{where}: auto_run: {error}") from None
        if not pattern.strip():
            raise InputError(f"{where}: auto_run: an empty pattern would cover every command")
    return list(written)
