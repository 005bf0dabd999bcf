"""Text files as people save them: any byte-order mark, any line ending."""

import json
from pathlib import Path
from typing import NamedTuple

from capdrill.core.errors import InputError
from capdrill.core.jsondata import Json
from capdrill.truth import fields

MAX_BYTES = 16 * 2**20


class Decoded(NamedTuple):
    text: str
    byte_order_mark: bytes
    encoding: str


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(raw) > limit:
        raise InputError(f"{path}: larger than {limit // 2**20} MiB")
    return raw


def decode(raw: bytes, path: Path) -> Decoded:
    """Unicode in any form, or what spreadsheets on Windows write. A guess at others is refused."""
    from bs4 import UnicodeDammit  # slow to import

    found = UnicodeDammit(raw, user_encodings=[json.detect_encoding(raw), "cp1252"])
    text, encoding = found.unicode_markup or "", found.original_encoding or "utf-8"
    if "\0" in text:
        raise InputError(f"{path}: not a text file (it has NUL bytes)")
    mark = raw.removesuffix(found.markup)
    expected = encoding.startswith("utf") or (encoding == "cp1252" and not mark)
    if text and (found.contains_replacement_characters or not expected):
        raise InputError(f"{path}: not a text file, or not one in UTF-8, UTF-16 or Windows-1252")
    return Decoded(text, mark, encoding)


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return decode(read_bytes(path, limit), path).text.replace("\r\n", "\n").replace("\r", "\n")


def parse_json(text: str, path: Path) -> Json:
    try:
        return fields.parse_json(text, path)
    except ValueError as error:
        raise InputError(str(error)) from None
