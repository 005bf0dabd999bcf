"""Which vendor this process plays, and the few things that every part of the engine shares."""

import json
import os
import re
from pathlib import Path
from typing import Any, TypeAlias

from capdrill.fakes.engine.defects import SWITCHES, Overridable

Json: TypeAlias = Any

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Failure(Exception):
    """Something that the agent tells its caller about."""


class Personality(Overridable):
    """The data of fakes/honest.yaml or of a provider's file."""

    def __init__(self, path: Path) -> None:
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
        if self.data["installed"]:
            SWITCHES.file, SWITCHES.known = self.folder / "defects", self.data["switches"]

    @property
    def modes(self) -> dict[str, Json]:
        modes: dict[str, Json] = self.data["modes"]
        return modes

    def speak(self, surface: str) -> None:
        """A vendor's agent may have other modes and defects on each surface."""
        self.surface = surface
        self.data |= self.data.get("surfaces", {}).get(surface, {})
        SWITCHES.always = self.data["defects"]

    def default_model(self) -> str:
        return os.environ.get(self.data.get("model_variable", "")) or str(self.data["model"])

    def default_mode(self) -> str:
        return next(iter(self.modes))

    def status_after_failed_turn(self) -> int:
        return 1


def new_uuid() -> str:
    digits = os.urandom(16).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-8{digits[17:20]}-{digits[20:]}"


def write_json(path: Path, value: Json) -> None:
    """A reader sees the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}.part")
    draft.write_text(json.dumps(value, indent=2))
    draft.replace(path)
