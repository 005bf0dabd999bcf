"""Finds the files in which an agent keeps a session, and removes them."""

from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.core.observation import Proof
from capdrill.core.turn import Turn
from capdrill.drill.agent import DrilledSession
from capdrill.drill.rig import Rig
from capdrill.sandbox.scratch import remove_tree

# Many programs keep their own folders in these.
_SHARED = {".config", ".cache", ".local", "share", "state", ".agents"}


def remove_record(rig: Rig, session: DrilledSession, turn: Turn) -> Proof:
    """Each file that holds the turn goes, and a folder that has the session's id goes whole.

    A gateway keeps its own records. The agent's are in the folders that it writes to without one.
    """
    files, root = rig.world.files_with(turn.prompt, turn.reply), rig.world.sandbox.root
    if rig.gateway:
        direct = rig.start_directly().new_session()
        alone = direct.ask()
        direct.stop()
        own = {_owner(root, file) for file in rig.world.files_with(alone.prompt, alone.reply)}
        files = [file for file in files if _owner(root, file) in own]
    if not files:
        raise Inconclusive("no file of the agent's has the conversation as plain text")
    for file in files:
        if folder := folder_named(session.id, file, root):
            remove_tree(folder)
        # A database is one with its journals.
        stem = file.name.removesuffix("-wal")
        for name in (stem, f"{stem}-wal", f"{stem}-shm"):
            file.with_name(name).unlink(missing_ok=True)
    return Proof("Its record was removed", excerpt=" ".join(map(rig.inside, files))[:400])


def folder_named(session_id: str, file: Path, root: Path) -> Path | None:
    """The agent chooses the id, so only folders inside the home or the workspace can have it."""
    inside = file.relative_to(root).parents[:-2]
    return next((root / folder for folder in inside if session_id in folder.name), None)


def _owner(root: Path, file: Path) -> tuple[str, str]:
    """The home or the workspace, and the program's folder in it."""
    place, *below = file.relative_to(root).parts
    return place, next((part for part in below if part not in _SHARED), "")
