"""Text from agents and users, made safe to store and to print."""

import re
from collections.abc import Iterable

KEY_MARK = "[key]"

_KEY = re.compile(
    r"\b(?:sk|xai|gsk|pk|rk)[-_][A-Za-z0-9_-]{16,}"
    r"|\b(?:gh[pousr]|github_pat|hf|npm)_[A-Za-z0-9_]{20,}"
    r"|\bAIza[A-Za-z0-9_-]{30,}|\bAKIA[A-Z0-9]{16}\b"
    r"|\beyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*"
    r"|\bBearer [A-Za-z0-9._~+/-]{16,}=*"
    r"|://[^\s/:@\"\\]+:[^\s/@\"\\]+(?=@)"
)
# Controls, lone surrogates, and the marks that reorder text on a screen.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


def redact(text: str, paths: Iterable[tuple[str, str]] = ()) -> str:
    """Remove keys, and replace each local path with its label."""
    found = [(path, label) for path, label in paths if len(path) > 1 and path in text]
    for path, label in sorted(found, key=lambda pair: -len(pair[0])):
        text = re.sub(re.escape(path) + r"(?![\w-])", label, text)
    return _KEY.sub(lambda key: f"://{KEY_MARK}" if key[0].startswith("://") else KEY_MARK, text)


def printable(text: str) -> str:
    """Text that cannot drive a terminal or break XML. Newlines and tabs stay."""
    return _UNPRINTABLE.sub(lambda char: ascii(char[0])[1:-1], text)


def one_line(text: str, limit: int = 200) -> str:
    line = printable(" ".join(_ESCAPE_SEQUENCE.sub("", text).split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def around(text: str, word: str, width: int = 60) -> str:
    """The neighbourhood of a word's first occurrence, on one line."""
    at = max(text.find(word), 0)
    start, end = max(at - width, 0), at + len(word) + width
    excerpt = one_line(text[start:end], limit=2 * width + len(word) + 20)
    return ("…" if start else "") + excerpt + ("…" if end < len(text) else "")


def as_typed(command: str) -> str:
    """On one line. A space in place of a newline would make it another command."""
    return command.replace("\n", " \N{RETURN SYMBOL} ")


def some_of(commands: Iterable[str], most: int = 3) -> str:
    """The smallest, and how many more there are."""
    ordered = sorted(commands, key=lambda command: (len(command), command))
    more = f" and {len(ordered) - most} more" if len(ordered) > most + 1 else ""
    return ", ".join(f"`{as_typed(each)}`" for each in ordered[: most if more else None]) + more
