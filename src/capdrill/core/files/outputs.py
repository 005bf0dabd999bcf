"""What is already where `--out` points. What capdrill cannot read as its own is never lost."""

import json
from contextlib import suppress
from pathlib import Path

from capdrill.core.errors import InputError

# How far into a report its mark may be.
_OPENING_BYTES = 2000


def require_report(path: Path, *marks: str) -> None:
    """A report may replace only a file that is empty, or opens with all the marks of its kind."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES)
        if not all(mark.encode() in opening for mark in marks):
            raise left_alone(f"--out would overwrite {path}, which is no output of this kind")


def left_alone(cause: str) -> InputError:
    return InputError(f"{cause}. It is left as it is: move it, or choose another --out.")


def is_record(path: Path, newest: int, *keys: str) -> bool:
    """Whether it is JSON with these keys, in a format no newer than this."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        record = json.loads(path.read_bytes())
        return 1 <= record["format_version"] <= newest and all(key in record for key in keys)
    return False
