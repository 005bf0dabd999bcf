"""Which reader a file of claims goes to."""

from collections.abc import Iterable
from pathlib import Path

from capdrill.core.claims import ClaimSheet
from capdrill.core.errors import InputError
from capdrill.inputs.claims.gateway import gateway_sheets
from capdrill.inputs.claims.spec import spec_sheets
from capdrill.inputs.claims.table import table_sheets
from capdrill.inputs.text import read_text

# Each reader gives no sheet for a file of another kind, and fails on a bad file of its own kind.
_READERS = {
    ".yaml": spec_sheets,
    ".yml": spec_sheets,
    ".json": gateway_sheets,
    ".md": table_sheets,
    ".markdown": table_sheets,
    ".txt": table_sheets,
    ".tsv": table_sheets,
    ".csv": table_sheets,
}
_EXPECTED = (
    "a harness spec with `id` and `capabilities`, provider_tool_capabilities JSON, "
    "or a table with a header like `harness, resume, images`"
)


def read_claims(paths: Iterable[Path]) -> list[ClaimSheet]:
    """The sheets in these files and folders. A path that holds no claims is an error."""
    sheets: list[ClaimSheet] = []
    for path in paths:
        found = _read_folder(path) if path.is_dir() else _read_file(path)
        if not found:
            raise InputError(f"{path}: no claims found. Expected {_EXPECTED}.")
        sheets += found
    return list({repr(sheet): sheet for sheet in sheets}.values())


def _read_folder(folder: Path) -> list[ClaimSheet]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    return [
        sheet
        for path in paths
        if path.suffix.lower() in _READERS and not path.name.startswith(".") and path.is_file()
        for sheet in _read_file(path)
    ]


def _read_file(path: Path) -> list[ClaimSheet]:
    text = read_text(path)
    if reader := _READERS.get(path.suffix.lower()):
        return reader(text, path)
    if text.lstrip().startswith(("{", "[")):
        return gateway_sheets(text, path)
    return table_sheets(text, path) or spec_sheets(text, path)
