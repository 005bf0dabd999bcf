"""Reads the files and folders of claims, each with the reader that its ending calls for."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from capdrill.claims.claim import ClaimSheet
from capdrill.claims.gateway import gateway_sheets
from capdrill.claims.layouts import table_sheets
from capdrill.claims.names import Naming, agent_key
from capdrill.claims.specs import spec_sheets
from capdrill.claims.tables import PAGES, tables_in
from capdrill.core.errors import InputError
from capdrill.core.files.text import read_text, refuse_endless_numbers
from capdrill.core.files.time_limit import time_limit
from capdrill.core.limits import TABLE_BYTES
from capdrill.core.untrusted import one_line

_YAML = (".yaml", ".yml")
_TABLES = (*PAGES, ".txt", ".tsv", ".csv")
_SUFFIXES = (*_YAML, ".json", *_TABLES)
_EXPECTED = (
    "a harness spec with `id` and `capabilities`, provider_tool_capabilities JSON, "
    "or a table of agents and capabilities, such as `agent, resume, images`"
)

log = logging.getLogger(__name__)


def read_claims(paths: Iterable[Path], naming: Naming | None = None) -> list[ClaimSheet]:
    """The sheets in these files and folders. A path that holds no claims is an error."""
    by_file: dict[Path, list[ClaimSheet]] = {}
    for path in paths:
        files = _files_in(path) if path.is_dir() else [path]
        found = {file: _read_file(file, naming or Naming()) for file in files}
        if not any(found.values()):
            raise InputError(f"{path}: no claims found. Expected {_EXPECTED}.")
        if empty := [file.name for file, sheets in found.items() if not sheets]:
            log.warning(one_line(f"capdrill: {path}: no claims in {', '.join(empty)}"))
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
        cause = "a folder is read only one level deep, so it is not judged"
        log.warning("capdrill: %s: %s", one_line(str(inner)), cause)
    return [path for path in paths if path.suffix.lower() in _SUFFIXES and path.is_file()]


def _read_file(path: Path, naming: Naming) -> list[ClaimSheet]:
    suffix = path.suffix.lower()
    if suffix and suffix not in _SUFFIXES:
        raise InputError(
            f"{path}: capdrill reads no claims from a {suffix} file. "
            f"It reads {', '.join(_SUFFIXES)}, and files without an ending"
        )
    # In a table, a byte that is not UTF-8 spoils only its own cell, which then stops the gate.
    text = read_text(path, TABLE_BYTES, "replace") if suffix in _TABLES else read_text(path)
    refuse_endless_numbers(text, path)
    with time_limit(path):
        sheets = _sheets_in(text, path, naming)
    no_agents = {name for name, agent in naming.agents.items() if agent is None}
    return [
        replace(sheet, path=path, agent="", could_be=(), fault="")
        if agent_key(sheet.called or sheet.agent) in no_agents
        else replace(sheet, path=path)
        for sheet in sheets
    ]


def _sheets_in(text: str, path: Path, naming: Naming) -> list[ClaimSheet]:
    """Each reader gives no sheet for a text of another kind, and fails on a bad one of its own."""
    suffix = path.suffix.lower()
    if suffix in _YAML:
        return spec_sheets(text, path, naming)
    if suffix == ".json" or (not suffix and text.lstrip().startswith(("{", "["))):
        return gateway_sheets(text, path, naming) + spec_sheets(text, path, naming)
    sheets = table_sheets(tables_in(text, path, naming), path, naming)
    return sheets if sheets or suffix else spec_sheets(text, path, naming)
