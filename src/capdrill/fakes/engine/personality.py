"""Which vendor this process plays, and with which defects."""

import json
import os
import re
from pathlib import Path
from typing import Any, TypeAlias

Json: TypeAlias = Any

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Failure(Exception):
    """Something that the agent tells its caller about."""


class Personality:
    def __init__(self, path: Path, own_file: str | None = None) -> None:
        self.data: dict[str, Json] = json.loads(path.read_bytes())
        self.name: str = self.data["name"]
        # Not in the file, which an older and a newer version share as they share a home.
        self.version: str = os.environ.get("CAPDRILL_FAKE_VERSION") or self.data["version"]
        self.model_url: str | None = self.data["model_url"]
        # Model name -> whether it is known to take images.
        self.models: dict[str, bool] = self.data["models"]
        self.surface = "cli"
        # All that a fake writes is beside its personality, so a changed HOME cannot lose it.
        self.folder = path.parent
        self._filters: dict[str, Json] = {}
        if own_file:
            import runpy

            self._filters = runpy.run_path(own_file)

    @property
    def modes(self) -> dict[str, Json]:
        modes: dict[str, Json] = self.data["modes"]
        return modes

    def speak(self, surface: str) -> None:
        """A vendor's agent may have other modes and defects there."""
        self.surface = surface
        self.data |= self.data.get("surfaces", {}).get(surface, {})

    def filtered(self, name: str, message: Json) -> Json:
        """As the function of that name in a fake's own file leaves a copy of it."""
        if name in self._filters:
            self._filters[name](message := json.loads(json.dumps(message)))
        return message

    def has(self, defect: str) -> bool:
        return defect in self.data["defects"] or defect in self._switched_on()

    def check_switches(self) -> None:
        """A misspelt defect would let a test pass without ever meeting it."""
        for name in self._switched_on():
            if name not in self.data["switches"]:
                raise Failure(f"{self.folder / 'defects'}: unknown defect {name!r}")

    def _switched_on(self) -> list[str]:
        """Read each time, so that a test can change an installed fake while it runs."""
        if not self.data["installed"]:
            return []
        try:
            return (self.folder / "defects").read_text("utf-8-sig", errors="replace").split()
        except FileNotFoundError:
            return []

    @property
    def default_model(self) -> str:
        return os.environ.get(self.data.get("model_variable", "")) or str(self.data["model"])

    @property
    def default_mode(self) -> str:
        return list(self.modes)[-1 if self.has("starts-unrestricted") else 0]


def new_uuid() -> str:
    digits = os.urandom(16).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-8{digits[17:20]}-{digits[20:]}"


def write_json(path: Path, value: Json) -> None:
    """A reader sees the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}.part")
    draft.write_text(json.dumps(value, indent=2))
    draft.replace(path)
