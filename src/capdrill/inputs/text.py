"""Text files as people save them: any byte-order mark, any line ending."""

import codecs
import json
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.history import Json

MAX_BYTES = 16 * 2**20

# UTF-32's marks begin with UTF-16's, so they come first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def typed_path(text: str) -> Path:
    """As a shell reads it: `~name` stays as it is where there is no such user."""
    try:
        return Path(text).expanduser()
    except RuntimeError:
        return Path(text)


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(raw) > limit:
        raise InputError(f"{path}: larger than {limit // 2**20} MiB")
    return raw


def encoding_of(raw: bytes) -> tuple[bytes, str]:
    """The byte-order mark, if any, and the encoding of what follows it."""
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return mark, encoding
    if len(raw) > 1 and (raw[0] == 0) != (raw[1] == 0):
        return b"", "utf-16-be" if raw[0] == 0 else "utf-16-le"
    try:
        raw.decode("utf-8")
    except UnicodeDecodeError:
        return b"", "cp1252"  # what spreadsheets on Windows write
    return b"", "utf-8"


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    raw = read_bytes(path, limit)
    mark, encoding = encoding_of(raw)
    try:
        text = raw[len(mark) :].decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not a text file (bad {encoding}, byte {error.start})") from None
    if "\0" in text:
        raise InputError(f"{path}: not a text file (it has NUL bytes)")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_json(text: str, path: Path) -> Json:
    def unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
        found: dict[str, Json] = {}
        for key, value in pairs:
            if key in found:  # json would keep the last one without a word
                raise InputError(f"{path}: the key {key!r} is given twice in one object")
            found[key] = value
        return found

    try:
        return json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: nested too deeply, or holds an endless number") from None
