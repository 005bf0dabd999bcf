from pathlib import Path
from typing import Annotated

import typer

from capdrill.core.places import typed_path
from capdrill.restore.tap import tap


def command(
    agent: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND...", help="The command of the ACP agent.")
    ],
    to: Annotated[Path, typer.Option("--to", metavar="LOG", help="The log to append to.")],
) -> None:
    """Run an ACP agent unchanged, and record its sessions for restore-check."""
    tap(agent, typed_path(str(to)))
