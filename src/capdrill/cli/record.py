from pathlib import Path
from typing import Annotated

import typer

from capdrill.core.places import typed_path
from capdrill.restore.tap import tap


def command(
    agent: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND...", help="The command of the agent.")
    ],
    to: Annotated[Path, typer.Option("--to", metavar="LOG", help="The log to append to.")],
) -> None:
    """Run an agent unchanged, and record its ACP, stream-json or app-server sessions."""
    tap(agent, typed_path(str(to)))
