"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from capdrill.core.errors import InputError

MatrixArgument = Annotated[
    Path, typer.Argument(metavar="MATRIX", help="A matrix.json, or the folder that holds it.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
ClaimsOption = Annotated[
    list[Path] | None,
    typer.Option("--claims", help="A file or folder of claims to judge. May be repeated."),
]
DrillsOption = Annotated[
    list[Path] | None,
    typer.Option("--drills", metavar="DIR", help="Add your own drills. May be repeated."),
]


def only_one(flag: str, paths: list[Path] | None) -> Path | None:
    """A parser keeps the last of several, and what the others ask for would go unchecked."""
    if len({path.resolve() for path in paths or ()}) > 1:
        raise InputError(f"{flag} takes one file, and was given {', '.join(map(str, paths or ()))}")
    return paths[0] if paths else None


def folders_of(drills: list[Path] | None) -> tuple[str, ...]:
    return tuple(str(folder.absolute()) for folder in drills or ())
