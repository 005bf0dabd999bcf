"""capdrill serve"""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from capdrill.truth.vocabulary import MAX_AGE_DAYS


def command(
    matrix: Annotated[
        Path, typer.Argument(metavar="MATRIX", help="A matrix.json, its folder, or a store.")
    ],
    max_age_days: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="Answer unknown from older results.",
            show_default=f"{MAX_AGE_DAYS}, and no limit for a release that was drilled as released",
        ),
    ] = None,
    allow_fakes: Annotated[
        bool, typer.Option("--allow-fakes", help="Answer from the results of fakes too.")
    ] = False,
) -> None:
    """Answer a gateway's questions from a matrix or store, as a read-only MCP server on stdio."""
    # The MCP package takes most of a second to import, which `capdrill --help` need not pay.
    from capdrill.export.mcp_server import WatchedMatrix, serve

    asyncio.run(serve(WatchedMatrix(matrix, max_age_days, allow_fakes)))
