"""A run's folder. Nothing in it changes until the run has ended."""

import contextlib
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from capdrill.core.errors import InputError
from capdrill.core.files.outputs import set_aside
from capdrill.core.files.writing import json_text, write_atomically
from capdrill.core.jsondata import Json
from capdrill.matrix.evidence import OBSERVATIONS, PROOF
from capdrill.matrix.file import save_matrix
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.run_folder import make_room
from capdrill.runner.outcome import Outcome
from capdrill.sandbox.scratch import scratch_folder


class Output:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers: dict[str, int] = {}
        self._cleanup = contextlib.ExitStack()
        try:
            if not folder.exists():
                self._cleanup.callback(_remove_if_empty, folder)
            folder.mkdir(parents=True, exist_ok=True)
            self._draft = self._cleanup.enter_context(scratch_folder(folder, ".running-"))
        except OSError as error:
            cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(f"cannot write to the folder {folder}: {cause}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def keep(self, outcome: Outcome) -> None:
        """A target's folder is named after its version, which may be known only at the end."""
        folder = self._draft_of(outcome.task.target) / outcome.task.folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for name, text in {OBSERVATIONS: outcome.evidence.text(), **outcome.files}.items():
                (folder / name).write_text(text, encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot write evidence to {self.folder}: {error.strerror}") from None

    def publish(self, matrix: Matrix, slugs: Mapping[str, str], record: Json) -> Path:
        """`slugs` names each target's evidence folder. Returns where the matrix went."""
        # The matrix is the hardest to do without, so find out first whether it can be written.
        save_matrix(matrix, self._draft / "matrix.json")
        write_atomically(self._draft / "run.json", json_text(record))
        try:
            folder = make_room(self.folder, matrix)
            for target, slug in slugs.items():
                _clear(folder / "evidence" / slug)
                if self._draft_of(target).exists():
                    self._draft_of(target).rename(folder / "evidence" / slug)
            for name in ("run.json", "matrix.json"):
                (self._draft / name).replace(folder / name)
        except OSError as error:
            raise InputError(
                f"cannot write to the folder {self.folder}: {error.strerror}"
            ) from None
        return folder

    def _draft_of(self, target: str) -> Path:
        return self._draft / str(self._numbers.setdefault(target, len(self._numbers)))


def _clear(evidence: Path) -> None:
    if any(evidence.glob(f"*/{OBSERVATIONS}")) or any(evidence.rglob(f"*{PROOF}")):
        shutil.rmtree(evidence)
    elif evidence.exists():
        set_aside(evidence)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
