from pathlib import Path
from typing import Annotated

import typer

from capdrill.cli.options import JsonFlag
from capdrill.core.errors import Exit, InputError, suggestion
from capdrill.core.files.writing import json_text
from capdrill.core.jsondata import Json
from capdrill.matrix.file import open_results
from capdrill.restore.ledger import Ledger
from capdrill.restore.losses import known_losses
from capdrill.restore.packet import packet_of
from capdrill.restore.session_log import own_files, read_log
from capdrill.restore.text import packet_text
from capdrill.sandbox.git_state import workspace_state


def command(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A log of `capdrill record`.")],
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="Check this session, not the last used.")
    ] = None,
    matrix: Annotated[
        Path | None,
        typer.Option(help="Add what this matrix or store says the agent loses on resume."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say whether a recorded session can resume (exit 0) or needs review (exit 1)."""
    # A log does not show the engine, so a loss with any of them counts.
    known = open_results(matrix) if matrix else None
    ledger = Ledger(read_log(log))
    found = ledger.find(session)
    if session is not None and not found:
        ids = [other.id for other in ledger.sessions.values() if other.id]
        hint = suggestion(session, ids[-10:]) if ids else "It has none."
        raise InputError(f"{log}: no session {session!r}. {hint}")
    folder = ledger.folder_of(found)
    now = workspace_state(folder, ignore=own_files(log)) if folder else None
    judged = packet_of(ledger, now, session)
    packet: dict[str, Json] = judged.to_json()
    if known is not None:
        packet["matrix"] = known_losses(known, found.owner if found else None)
    print(json_text(packet) if as_json else packet_text(packet, judged.ids_of), end="")
    raise typer.Exit(Exit.OK if packet["answer"] == "resume" else Exit.BROKEN)
