"""Text files as people save them: Unicode in any form, with any line ending."""

import json
import re
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.jsondata import Json
from capdrill.core.limits import DIGITS, FILE_BYTES, MIB
from capdrill.truth import fields


def read_bytes(path: Path, limit: int = FILE_BYTES) -> bytes:
    raw = bytearray()
    try:
        with path.open("rb") as file:
            # One large read would allocate the whole limit, also for a small file.
            while len(raw) <= limit and (piece := file.read(MIB)):
                raw += piece
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(raw) > limit:
        raise InputError(f"{path}: larger than {limit // MIB} MiB")
    return bytes(raw)


def decode(raw: bytes, path: Path, errors: str = "strict") -> str:
    try:
        text = raw.decode(json.detect_encoding(raw), errors)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"not {error.encoding.upper()} text. Save the file as UTF-8"
        raise InputError(f"{path}:{line}: {cause}") from None
    if "\0" in text:
        raise InputError(f"{path}: not a text file (it has NUL bytes)")
    return text


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = FILE_BYTES, errors: str = "strict") -> str:
    return with_newlines(decode(read_bytes(path, limit), path, errors))


def refuse_endless_numbers(text: str, path: Path) -> None:
    """Python raises on converting one, wherever it stands: in a version, or in an HTML entity."""
    if found := re.search(rf"(?<!\d)\d{{{DIGITS + 1}}}", text):
        line = text.count("\n", 0, found.start()) + 1
        raise InputError(f"{path}:{line}: a number of more than {DIGITS} digits")


def parse_json(text: str, path: Path) -> Json:
    try:
        return fields.parse_json(text, path)
    except ValueError as error:
        raise InputError(str(error)) from None
