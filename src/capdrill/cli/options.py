"""Arguments that several commands share."""

import re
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
    typer.Option("--claims", help="A file or folder of claims, or - for stdin. May be repeated."),
]
ThroughOption = Annotated[
    str | None,
    typer.Option(
        metavar="GATEWAY",
        help=r"Take the results through it, not the direct ones: ID\[@VERSION], or its file.",
    ),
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


def gateway_named(text: str | None) -> str | None:
    """What results call a gateway that was typed as for `run`: perhaps as a file, or with a tag."""
    if text is None:
        return None
    from capdrill.targets.gateway import find_gateway  # slow to import
    from capdrill.targets.reader import split_file

    path, rest = split_file(text)
    if path:
        text = find_gateway(path).setup.target.id + rest
    return re.sub(r"@latest\b", "", text.strip())


def folders_of(drills: list[Path] | None) -> tuple[str, ...]:
    return tuple(str(folder.absolute()) for folder in drills or ())


def shard_of(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"--shard takes I/N with I from 1 to N, such as 1/4, not {text!r}")
    return int(match[1]), int(match[2])
