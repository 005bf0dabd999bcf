"""Output that is either whole or not there."""

import json
import os
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.jsondata import Json


def write_atomically(path: Path, content: str | bytes) -> None:
    if path.exists() and not (path.is_file() or path.is_dir()):  # /dev/stdout, a FIFO
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return
    final = path.resolve()
    draft = final.with_name(f".{final.name}.{os.getpid()}.part")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            if final.is_file():
                draft.chmod(final.stat().st_mode)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def json_text(value: Json) -> str:
    return json.dumps(value, indent=2, sort_keys=True) + "\n"
