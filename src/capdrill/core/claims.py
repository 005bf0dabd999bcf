"""What somebody says that an agent can do. Drills never see these."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

# A word, a flag, auto_run's patterns, or a bare count from a table.
ClaimValue: TypeAlias = bool | int | str | list[str]

HANDSHAKE = "initialize"


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    OVERCLAIMED = "overclaimed"
    UNDERCLAIMED = "underclaimed"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Claim:
    row: str
    value: ClaimValue
    # "codex.yaml:31", or HANDSHAKE for the agent's own answer. Never a local path.
    source: str


@dataclass(frozen=True)
class ClaimSheet:
    """One source's claims about one agent."""

    agent: str
    source: str
    claims: tuple[Claim, ...]
    surface: str = "acp"
    version: str | None = None
    enabled: bool = True
    # What the source names in place of one version, such as "^0.70.0".
    version_range: str | None = None
    # None: every profile, except in the rows that the same file gives for that profile.
    profile: str | None = None


@dataclass(frozen=True)
class JudgedClaim:
    source: str
    value: ClaimValue
    verdict: Verdict
    note: str = ""
