"""The paths that the user wants back from the throwaway copy, such as a test report."""

import os
import shutil
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.files.writing import write_atomically
from capdrill.install.agents import run_isolated
from capdrill.sandbox.confined import files_within
from capdrill.sandbox.sandbox import Sandbox


def within(project: Path, typed: Path) -> Path:
    """The path from the top of the project."""
    path = Path(os.path.normpath(project / typed))
    if project not in path.parents or ".git" in path.relative_to(project).parts:
        raise InputError(f"--keep takes a path below the current folder, outside .git, not {typed}")
    return path.relative_to(project)


def bring_back(sandbox: Sandbox, project: Path, path: Path) -> bool:
    """Only plain files come back, and nothing here is removed. False if there were none.

    They are gathered inside, where links lead nowhere else and overlays show.
    """
    outbox = sandbox.root / f"kept-{os.urandom(8).hex()}"
    outbox.mkdir()
    gather = ["cp", "-RH", "--", f"./{path}", sandbox.inside(outbox / "kept")]
    run_isolated(sandbox, gather, (), sandbox.inside(sandbox.workspace), patience=60)
    sandbox.sweep()
    files = [*files_within(outbox, "kept"), *files_within(outbox, "kept/**/*")]
    for file in files:
        below = file.relative_to(outbox / "kept")
        if ".git" not in below.parts:
            write_atomically(project / path / below, file.read_bytes())
    shutil.rmtree(outbox, ignore_errors=True)
    return bool(files)
