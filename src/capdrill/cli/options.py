"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

MatrixArgument = Annotated[
    Path, typer.Argument(metavar="MATRIX", help="A matrix.json, or the folder that holds it.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
ClaimsOption = Annotated[
    list[Path] | None,
    typer.Option("--claims", help="A file or folder of claims to judge. May be repeated."),
]
