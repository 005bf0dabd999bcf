"""Reads the files and folders of claims, each with the reader that its ending calls for."""

import logging
import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from capdrill.claims.claim import ClaimSheet
from capdrill.claims.data import data_sheets, may_be_data
from capdrill.claims.gateway import gateway_sheets
from capdrill.claims.layouts import table_sheets
from capdrill.claims.names import Naming, agent_key
from capdrill.claims.specs import spec_sheets
from capdrill.claims.tables import PAGES, tables_in
from capdrill.core.errors import InputError
from capdrill.core.files.located import located_json, located_toml, located_yaml
from capdrill.core.files.text import decode, read_text, refuse_endless_numbers, with_newlines
from capdrill.core.files.time_limit import time_limit
from capdrill.core.limits import FILE_BYTES, MIB, TABLE_BYTES
from capdrill.core.untrusted import one_line

STDIN = Path("-")

_PIPED = Path("stdin")
_DATA = {".yaml": located_yaml, ".yml": located_yaml, ".json": located_json, ".toml": located_toml}
_TABLES = (*PAGES, ".txt", ".tsv", ".csv")
_SUFFIXES = (*_DATA, *_TABLES)
_EXPECTED = (
    "a table of agents and capabilities, such as `agent, resume, images` or "
    '{"codex": {"resume": true}}; a harness spec with `id` and `capabilities`; '
    "or provider_tool_capabilities JSON"
)

log = logging.getLogger(__name__)


def read_claims(paths: Iterable[Path], naming: Naming | None = None) -> list[ClaimSheet]:
    """The sheets in these files and folders. A path that holds no claims is an error."""
    by_file: dict[Path, list[ClaimSheet]] = {}
    for path in paths:
        files = _files_in(path) if path.is_dir() else [path]
        found = {file: _read_file(file, naming or Naming()) for file in files}
        if not any(found.values()):
            name = _PIPED if path == STDIN else path
            raise InputError(f"{name}: no claims found. Expected {_EXPECTED}.")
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
            f"{path}: capdrill reads no claims from a {suffix} file. It reads "
            f"{', '.join(_SUFFIXES)}, and files without an ending. "
            "If the table is in code, print it as JSON and pipe that into --claims -"
        )
    text, name = _text_of(path), _PIPED if path == STDIN else path
    refuse_endless_numbers(text, name)
    with time_limit(name):
        sheets = _sheets_in(text, name, naming)
    no_agents = {name for name, agent in naming.agents.items() if agent is None}
    return [
        replace(sheet, path=path, agent="", could_be=(), fault="", enabled=False)
        if agent_key(sheet.called or sheet.agent) in no_agents
        else replace(sheet, path=path)
        for sheet in sheets
    ]


def _text_of(path: Path) -> str:
    if path == STDIN:
        return _standard_input()
    # In a table, a byte that is not UTF-8 spoils only its own cell, which then stops the gate.
    is_table = path.suffix.lower() in _TABLES
    return read_text(path, TABLE_BYTES, "replace") if is_table else read_text(path)


@cache
def _standard_input() -> str:
    if not sys.stdin or sys.stdin.isatty():
        raise InputError("--claims - reads standard input, so pipe a table into it")
    if len(raw := sys.stdin.buffer.read(FILE_BYTES + 1)) > FILE_BYTES:
        raise InputError(f"{_PIPED}: larger than {FILE_BYTES // MIB} MiB")
    return with_newlines(decode(raw, _PIPED))


def _sheets_in(text: str, path: Path, naming: Naming) -> list[ClaimSheet]:
    """Each reader gives no sheet for a text of another kind, and fails on a bad one of its own."""
    suffix = path.suffix.lower() or _ending_for(text)
    if suffix not in _DATA:
        sheets = table_sheets(tables_in(text, path, naming), path, naming)
        if sheets or suffix:
            return sheets
    sheets = gateway_sheets(text, path, naming) if suffix == ".json" else []
    sheets += spec_sheets(text, path, naming) if suffix != ".toml" else []
    if not may_be_data(text, naming):
        return sheets
    roots = _DATA.get(suffix, located_yaml)(text, path)
    return sheets + data_sheets(roots, path, naming, is_shared=bool(sheets))


def _ending_for(text: str) -> str:
    """The kind of a text without a name. What JavaScript or Python prints of an object is YAML."""
    if re.match(r"""(\s*#.*\n)*\s*(\[\[?[\w"'][^,\n]*\]\s*(#.*)?\n|[\w"'.-]+ *=)""", text):
        return ".toml"
    if re.match(r"""[\s{\[]*[{\[]\s*(["{\[\]}]|$)""", text):
        return ".json"
    return ".yaml" if text.lstrip().startswith(("{", "[")) else ""
