"""Names and values as people write them, read into the vocabulary of the rows."""

import logging
import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from unicodedata import category, normalize

from capdrill.claims.expressions import PatternError, compiled
from capdrill.core.errors import InputError, suggestion
from capdrill.core.untrusted import one_line
from capdrill.truth.records import ClaimValue
from capdrill.truth.rows import ROWS, Row, Shape

NONE = "none"

_YES = ("yes", "y", "true", "on", "1")
_NO = ("no", "n", "false", "off", "0")
_MARKS = {
    True: ("✓", "✔", "✅", "☑", "🟢", "👍", "[x]", ":white_check_mark:", ":heavy_check_mark:"),
    False: (
        "✗",
        "✘",
        "❌",
        "✖",
        "✕",
        "\N{MULTIPLICATION SIGN}",
        "❎",
        "🚫",
        "⛔",
        "🔴",
        "[ ]",
        ":x:",
    ),
}
_FLAGS = {
    **dict.fromkeys((*_YES, *_MARKS[True], "supported", "full"), True),
    **dict.fromkeys((*_NO, *_MARKS[False], "unsupported", "not supported", "not yet"), False),
    "planned": False,
}
# After a mark, anything is a remark. After a word, it takes punctuation: "no idea" is no "no".
_ANY_MARK = "|".join(map(re.escape, (*_MARKS[True], *_MARKS[False])))
_ANY_WORD = "|".join(word for word in _FLAGS if word.replace(" ", "").isalpha())
_TICK = re.compile(rf"({_ANY_MARK})(.*)|({_ANY_WORD})(\s*[(,;:*].*|\s+[-\N{{EN DASH}}—].*|)")
_BLANKS = (
    *("", "-", "--", "\N{EN DASH}", "—", "\N{HEAVY MINUS SIGN}", "?", "❓", "❔"),
    *("n/a", "#n/a", "na", "null", "unknown", "untested", "tbd"),
)
_ONE_VERSION = re.compile(r"=*\s*v?(?!.*(?:\.[xX](?:\.|$)|\+$))(\d[\w.+-]*)", re.IGNORECASE)

log = logging.getLogger(__name__)


def folded(word: str) -> str:
    """A name without its letter case, and with one kind of separator."""
    return re.sub(r"[\s._-]+", "_", _typed(word).lower())


def _typed(word: str) -> str:
    """Without full-width letters, odd spaces or a closing full stop."""
    return normalize("NFKC", word).strip().removesuffix(".")


ROW_NAMES = {folded(name): name for name in ROWS} | {
    "native_session": "vendor_id",
    "runs_unasked": "auto_run",
}


def is_blank(text: str) -> bool:
    return text.strip().lower() in _BLANKS


def tick(text: str) -> bool | None:
    """Yes or no, which a remark may follow. None for anything else, and for both at once."""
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
    """With a yes or a no. A 1 or a 0 may as well be a count."""
    return tick(text) is not None and not text.isdecimal()


def remark_after_tick(text: str) -> str:
    """Only one in brackets, since a bare word may as well be a command's name."""
    found = re.fullmatch(r"[^(]*\((.*)\)", _lowered(text))
    return found[1] if found else ""


def _lowered(text: str) -> str:
    return _typed(text).lower().replace("\N{VARIATION SELECTOR-16}", "")


def pin(written: str | None) -> tuple[str | None, str | None]:
    """One version, or else a range or a tag."""
    if exact := _ONE_VERSION.fullmatch(written or ""):
        return exact[1], None
    if least := re.fullmatch(r"v?([\d.]+)\s*(?:\+|or (?:later|newer))|≥\s*v?(.+)", written or ""):
        return None, f">={least[1] or least[2]}"
    return None, written


def resembles(written: str, known: Collection[str], cutoff: float = 0.8) -> bool:
    return bool(get_close_matches(folded(written), known, n=1, cutoff=cutoff))


def known_name(written: str, known: Collection[str], where: str, cutoff: float = 0.8) -> str | None:
    """One of the known names, or None for another owner's. A near miss is a misspelling."""
    names = {folded(name): name for name in known}
    if folded(written) in names:
        return names[folded(written)]
    if resembles(written, names, cutoff):
        raise InputError(f"{where}: unknown name {written!r}. {suggestion(written, known)}")
    return None


def warn(where: str, cause: str) -> None:
    log.warning("capdrill: %s: %s, so it is not judged", one_line(where), cause)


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
    """auto_run: a count of command families, or the patterns themselves."""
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
