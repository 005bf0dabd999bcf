"""Which reader a file of claims goes to."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

from capdrill.claims import words
from capdrill.claims.gateway import gateway_sheets
from capdrill.claims.naming import Naming
from capdrill.claims.records import ClaimSheet
from capdrill.claims.spec import spec_sheets
from capdrill.claims.table import table_sheets
from capdrill.core.errors import InputError
from capdrill.core.files.text import read_text
from capdrill.core.untrusted import one_line

_Reader = Callable[[str, Path, Naming], list[ClaimSheet]]

# Each reader gives no sheet for a file of another kind, and fails on a bad file of its own kind.
_READERS: dict[str, tuple[_Reader, ...]] = {
    **dict.fromkeys((".yaml", ".yml"), (spec_sheets,)),
    ".json": (gateway_sheets, spec_sheets),
    **dict.fromkeys((".md", ".markdown", ".mdx", ".html", ".txt", ".tsv", ".csv"), (table_sheets,)),
}
_EXPECTED = (
    "a harness spec with `id` and `capabilities`, provider_tool_capabilities JSON, "
    "or a table of agents and capabilities, such as `agent, resume, images`"
)


def read_claims(paths: Iterable[Path], naming: Naming | None = None) -> list[ClaimSheet]:
    """The sheets in these files and folders. A path that holds no claims is an error."""
    by_file: dict[Path, list[ClaimSheet]] = {}
    for path in paths:
        files = _files_in(path) if path.is_dir() else [path]
        found = {file: _read_file(file, naming or Naming()) for file in files}
        if not any(found.values()):
            raise InputError(f"{path}: no claims found. Expected {_EXPECTED}.")
        if empty := [file.name for file, sheets in found.items() if not sheets]:
            words.log.warning(one_line(f"capdrill: {path}: no claims in {', '.join(empty)}"))
        by_file |= {file.resolve(): sheets for file, sheets in found.items()}
    return [sheet for sheets in by_file.values() for sheet in sheets]


def _files_in(folder: Path) -> list[Path]:
    try:
        paths = sorted(
            path for path in folder.iterdir() if not path.name.startswith((".", "__pycache__"))
        )
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    for inner in filter(Path.is_dir, paths):
        words.warn(str(inner), "a folder is read only one level deep")
    return [path for path in paths if path.suffix.lower() in _READERS and path.is_file()]


def _read_file(path: Path, naming: Naming) -> list[ClaimSheet]:
    text = read_text(path)
    is_json = text.lstrip().startswith(("{", "["))
    unnamed = _READERS[".json"] if is_json else (table_sheets, spec_sheets)
    readers = _READERS.get(path.suffix.lower(), unnamed)
    found = (read(text, path, naming) for read in readers)
    # One JSON file can hold claims of both its kinds.
    sheets = chain(*found) if gateway_sheets in readers else next(filter(None, found), [])
    return [replace(sheet, path=path) for sheet in sheets]
