"""A run's folder. Nothing in it changes until the run has ended."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text, write_atomically
from capdrill.core.jsondata import Json
from capdrill.matrix.evidence import OBSERVATIONS
from capdrill.matrix.file import save_matrix
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.run_folder import EVIDENCE, MATRIX, RECORD, replace_run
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

    def publish(self, matrix: Matrix, slugs: Mapping[str, str], record: Json) -> None:
        """`slugs` names each target's evidence folder."""
        save_matrix(matrix, self._draft / MATRIX)
        write_atomically(self._draft / RECORD, json_text(record))
        try:
            (self._draft / EVIDENCE).mkdir()
            for target, slug in slugs.items():
                if self._draft_of(target).exists():
                    self._draft_of(target).rename(self._draft / EVIDENCE / slug)
            replace_run(self.folder, self._draft)
        except OSError as error:
            raise InputError(
                f"cannot write to the folder {self.folder}: {error.strerror}"
            ) from None

    def _draft_of(self, target: str) -> Path:
        return self._draft / str(self._numbers.setdefault(target, len(self._numbers)))


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
