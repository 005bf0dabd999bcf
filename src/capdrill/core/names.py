"""How targets are named: NAME[/SURFACE][@VERSION][+PROFILE]."""

import re
from dataclasses import dataclass

from capdrill.core.errors import InputError, suggestion
from capdrill.core.rows import SURFACES

DEFAULT_PROFILE = "default"
FAKE_PREFIX = "fake:"
UNKNOWN_VERSION = "unknown"

# What gateways call their providers. Their "gemini" is Antigravity, not gemini-cli.
GATEWAY_NAMES = {"claude": "claude-code", "mistral": "vibe", "gemini": "antigravity"}

_SELECTOR = re.compile(
    r"(?P<name>[^/@+\s]+)(?:/(?P<surface>[^/@+]+))?(?:@(?P<version>[^/@+]+))?"
    r"(?:\+(?P<profile>[^/@+]+))?"
)


@dataclass(frozen=True)
class Selector:
    """A target as it is typed. A part that was left out is None."""

    name: str
    surface: str | None = None
    version: str | None = None
    profile: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Selector":
        match = _SELECTOR.fullmatch(text.strip())
        if not match:
            raise InputError(f"{text!r} is not a target: write NAME[/SURFACE][@VERSION][+PROFILE]")
        surface = match["surface"] and match["surface"].lower()
        if surface and surface not in SURFACES:
            raise InputError(
                f"unknown surface {surface!r} in {text!r}. {suggestion(surface, SURFACES)}"
            )
        profile = match["profile"] and match["profile"].lower()
        return cls(agent_name(match["name"]), surface, match["version"], profile)

    def __str__(self) -> str:
        surface = f"/{self.surface}" if self.surface not in (None, "acp") else ""
        version = f"@{self.version}" if self.version else ""
        profile = f"+{self.profile}" if self.profile not in (None, DEFAULT_PROFILE) else ""
        return self.name + surface + version + profile


def agent_name(name: str) -> str:
    name = name.strip().lower()
    return GATEWAY_NAMES.get(name, name)
