"""The output of a run: its matrix, its evidence and run.json.

Nothing in the folder changes until the run has ended.
"""

import contextlib
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from capdrill import __version__
from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text, write_atomically
from capdrill.core.jsondata import Json
from capdrill.core.limits import MIB
from capdrill.matrix.evidence import OBSERVATIONS
from capdrill.matrix.file import save_matrix
from capdrill.matrix.run_folder import EVIDENCE, MATRIX, RECORD, RUN_FORMAT_VERSION, replace_run
from capdrill.runner.job import JobReport
from capdrill.runner.outcome import TaskOutcome
from capdrill.sandbox.machine import cpu_seconds, peak_memory
from capdrill.sandbox.scratch import scratch_folder
from capdrill.truth.results import Results


class OutputFolder:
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

    def keep(self, outcome: TaskOutcome) -> None:
        """A target's folder is named after its version, which may be known only at the end."""
        folder = self._draft_of(outcome.task.target) / outcome.task.folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for name, text in {OBSERVATIONS: outcome.evidence.text(), **outcome.files}.items():
                (folder / name).write_text(text, encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot write evidence to {self.folder}: {error.strerror}") from None

    def publish(self, matrix: Results, slugs: Mapping[str, str], record: Json) -> None:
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


@dataclass(frozen=True)
class Clock:
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    began: float = field(default_factory=time.monotonic)


def run_record(
    clock: Clock,
    drills: Sequence[Mapping[str, Json]],
    job: JobReport,
    cores: int,
) -> dict[str, Json]:
    """The content of run.json: what the run cost, and an entry for each drill."""
    # Without worker processes, the controller ran the drills.
    peak = max((each["memory"] for each in job.usage), default=peak_memory())

    def total(records: Iterable[Mapping[str, Json]], key: str) -> float:
        return float(sum(record.get(key, 0) for record in records))

    parts = {
        "controller": cpu_seconds(),
        "workers": total(job.usage, "cpu"),
        "keepers": total(drills, "keeper_cpu"),
        "tools": total(drills, "tool_cpu"),
    }
    own, agents = sum(parts.values()), total(drills, "agent_cpu")
    cpu = parts | {"capdrill": own, "agents": agents, "total": own + agents}
    return {
        "format_version": RUN_FORMAT_VERSION,
        "capdrill": __version__,
        "started": clock.started.isoformat(timespec="seconds"),
        "seconds": round(time.monotonic() - clock.began, 2),
        "cpu_seconds": {name: round(seconds, 2) for name, seconds in cpu.items()},
        "worker_peak_mib": round(peak / MIB),
        "reused": sum(drill["reused"] for drill in drills),
        "drills": sorted(drills, key=lambda d: (d["target"], d["drill"], d["repeat"])),
        "workers": job.workers,
        "cores": cores,
    }
