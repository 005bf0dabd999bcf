"""What somebody says that an agent can do. Drills never see these."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from capdrill.claims.everyday import Column
from capdrill.truth.records import ClaimValue, Verdict

# A verdict, and what it rests on.
Ruling = tuple[Verdict, str]

HANDSHAKE = "initialize"
# Before a way, as in "no fork": it denies that way and says nothing of the others.
NOT = "no "


@dataclass(frozen=True)
class Claim:
    row: str
    value: ClaimValue
    # "codex.yaml:31", or HANDSHAKE for the agent's own answer. Never a local path.
    source: str
    # Of auto_run: the mode that it names, and whether its patterns are of what must never run.
    mode: str = ""
    never: bool = False


class Remedy(NamedTuple):
    """What a policy would say under one of its keys, to have a claim read."""

    key: str
    name: str
    meaning: str | Column


@dataclass(frozen=True)
class Unread:
    """A claim that cannot be put in the words of a row. It is counted, and never judged."""

    column: str
    text: str
    source: str
    # The rows that it may be about. Without any, capdrill has no row for its column.
    rows: tuple[str, ...] = ()
    why: str = ""
    remedy: Remedy | None = None
    # A row that is about the same thing, but whose drill does not try this.
    beside: str = ""


class PlacedClaim(NamedTuple):
    """A claim, and the key of a spec that makes it. Some rows can be claimed under several keys."""

    section: str
    key: str
    claim: Claim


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
    unread: tuple[Unread, ...] = ()
    # If several agents go by its name: those. It is then about none of them.
    could_be: tuple[str, ...] = ()
    # It is judged on whichever version was drilled, whatever it pins.
    any_version: bool = False
    # The agent's name as a table has it.
    called: str = ""
    # Why it cannot be told which target the claims are about. `agent` is then empty.
    fault: str = ""
    path: Path | None = field(default=None, repr=False)
