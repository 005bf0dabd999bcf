"""capdrill export"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from capdrill.core.errors import InputError
from capdrill.core.files.outputs import require_report
from capdrill.core.files.writing import write_atomically
from capdrill.export.schema import matrix_schema
from capdrill.export.typescript import typescript_module
from capdrill.truth.results import Results


class Format(StrEnum):
    TYPESCRIPT = "typescript"
    SCHEMA = "schema"


MARKS = {
    Format.TYPESCRIPT: "// Written by `capdrill export",
    Format.SCHEMA: '"title": "capdrill matrix"',
}


def command(
    format: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="What to write.")
    ],
    matrix: Annotated[
        Path | None,
        typer.Argument(
            metavar="MATRIX", help="A matrix.json, its folder, or a store. The schema needs none."
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write this file instead of printing.")] = None,
) -> None:
    """Write a matrix or store as a TypeScript module, or print the JSON Schema of matrix.json."""
    if matrix is None and format is Format.TYPESCRIPT:
        raise InputError("--format typescript needs a MATRIX")
    results = Results.open(matrix) if matrix else Results.of(())
    text = matrix_schema(results) if format is Format.SCHEMA else typescript_module(results)
    if out:
        require_report(out, MARKS[format])
        write_atomically(out, text)
    else:
        print(text, end="")
