"""What is already where `--out` points. What capdrill cannot read as its own is never lost."""

import json
import logging
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.files.writing import write_atomically
from capdrill.core.untrusted import printable

# How far into a report its mark may be.
_OPENING_BYTES = 2000

log = logging.getLogger(__name__)


def write_report(path: Path, text: str, *marks: str) -> None:
    """Replaces a file that opens with all the marks of such a report. Another is set aside."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES)
        if not all(mark.encode() in opening for mark in marks):
            set_aside(path.resolve())
    write_atomically(path, text)


def is_record(path: Path, newest: int, *keys: str) -> bool:
    """Whether it is JSON with these keys, in a format no newer than this."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        record = json.loads(path.read_bytes())
        return 1 <= record["format_version"] <= newest and all(key in record for key in keys)
    return False


def set_aside(path: Path) -> None:
    endings = chain([""], (f"-{number}" for number in count(2)))
    names = (path.with_name(f"{path.name}.kept{ending}") for ending in endings)
    free = next(name for name in names if not (name.exists() or name.is_symlink()))
    try:
        path.rename(free)
    except OSError as error:
        raise InputError(f"cannot set {path} aside: {error.strerror}") from None
    log.warning(printable(f"capdrill: {path} was not this capdrill's to replace. It is now {free}"))
