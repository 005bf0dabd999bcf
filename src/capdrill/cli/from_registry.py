"""capdrill from-registry"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from capdrill.core.files.outputs import left_alone
from capdrill.core.files.writing import write_atomically
from capdrill.core.untrusted import printable
from capdrill.install import npm
from capdrill.sandbox.cache import InstallFailed, require_cache
from capdrill.targets.acp_registry import target_file


class Distribution(StrEnum):
    NPX = "npx"
    UVX = "uvx"
    BINARY = "binary"


def command(
    agent: Annotated[
        Path, typer.Argument(metavar="AGENT.JSON", help="An entry of the ACP registry.")
    ],
    distribution: Annotated[
        Distribution | None, typer.Option(help="Default: the first of these that it has.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write this file instead of printing.")] = None,
) -> None:
    """Turn an agent.json into a target file that lacks only the model endpoint."""
    text = target_file(agent / "agent.json" if agent.is_dir() else agent, distribution, _programs)
    if out is None:
        print(text, end="")
        return
    if out.is_file() and out.read_bytes() not in (b"", text.encode()):
        raise left_alone(f"{out} holds something else, such as your endpoint")
    write_atomically(out, text)
    print(printable(f"Wrote {out}. Add the model endpoint, as it says."), file=sys.stderr)


def _programs(package: str) -> list[str]:
    require_cache()
    try:
        return [] if package.startswith("-") else npm.programs_of(package)
    except InstallFailed as error:
        print(printable(f"capdrill: cannot look up {package}: {error}"), file=sys.stderr)
        return []
