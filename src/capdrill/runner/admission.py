"""When a worker may begin a drill: once its agent is installed, and not at the headline's expense.

It is all in files, which each worker on this machine sees. Without their folder nobody waits.
"""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator
from pathlib import Path

from capdrill.core.errors import Inconclusive
from capdrill.runner.fingerprint import digest
from capdrill.runner.job import Task
from capdrill.sandbox import holds
from capdrill.sandbox.machine import cores

_LOOK_SECONDS = 0.1


class Admission:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def close(self, target: str) -> None:
        """Its drills wait until it is opened."""
        self._file(target, "closed").touch()

    def open(self, target: str, obstacle: str = "") -> None:
        """With an obstacle, its drills are unknown for that reason."""
        try:
            if obstacle:
                self._file(target, "obstacle").write_text(obstacle, "utf-8", "backslashreplace")
        finally:
            self._file(target, "closed").unlink(missing_ok=True)

    def wait_for_install(self, target: str) -> None:
        while self._file(target, "closed").exists():
            time.sleep(_LOOK_SECONDS)
        if (obstacle := self._file(target, "obstacle")).exists():
            raise Inconclusive(obstacle.read_text("utf-8"))

    @contextlib.contextmanager
    def running(self, task: Task) -> Iterator[None]:
        """While a drill of an earlier stage runs, this one begins only on a core that is free.

        A running drill holds a folder, so one whose worker was killed keeps nobody waiting.
        """
        mine = self._folder / f"running.{task.stage}.{os.getpid()}"
        earlier = [str(stage) for stage in range(task.stage)]
        with contextlib.ExitStack() as stack:
            while True:
                with (self._folder / "admission.lock").open("w") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX)
                    if not any(map(self._count, earlier)) or self._count("*") < cores():
                        stack.enter_context(holds.holding(mine))
                        break
                time.sleep(_LOOK_SECONDS)
            yield

    def _count(self, stage: str) -> int:
        return sum(map(_is_held, self._folder.glob(f"running.{stage}.*")))

    def _file(self, target: str, kind: str) -> Path:
        return self._folder / f"{digest(target)}.{kind}"


@contextlib.contextmanager
def admitted(folder: str | None, task: Task) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if folder and Path(folder).is_dir():
            admission = Admission(Path(folder))
            admission.wait_for_install(task.target)
            with contextlib.suppress(OSError):  # a full disk, or one without locks
                stack.enter_context(admission.running(task))
        yield


def _is_held(folder: Path) -> bool:
    try:
        with holds.alone_in(folder):
            return False
    except BlockingIOError:
        return True
