"""Spares a run from waiting out every drill on an agent that cannot take a single turn."""

import contextlib
from pathlib import Path

from capdrill.runner.fingerprint import digest

FAILURES = 3


class FailFast:
    """Files, so that all workers on a machine see them. Without its folder it does nothing."""

    def __init__(self, folder: str | None, target: str) -> None:
        self._folder = Path(folder) if folder else None
        self._name = digest(target)

    def post(self, drill: str, failure: str | None) -> None:
        if self._folder:
            name = f"{self._name}.failed.{drill}" if failure else f"{self._name}.worked"
            with contextlib.suppress(OSError):
                (self._folder / name).write_text(failure or "")

    def reason_to_stop(self) -> str | None:
        """Why, once several drills have failed at their first turn and none got past it."""
        if self._folder is None or (self._folder / f"{self._name}.worked").exists():
            return None
        failures = sorted(self._folder.glob(f"{self._name}.failed.*"))
        return (failures[0].read_text() or None) if len(failures) >= FAILURES else None
