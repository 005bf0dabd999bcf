"""What a claim is: what somebody says that an agent can do. Drills never see these records."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from capdrill.truth.records import ClaimValue, Verdict

# A verdict, and what it rests on.
Ruling = tuple[Verdict, str]

HANDSHAKE = "initialize"
NONE = "none"
# Before a way, as in "no fork": it denies that way and says nothing of the others.
NOT = "no "
# No row lists an agent's modes. Such a claim is kept in the row where a list can mean nothing else.
MODES_ROW = "initial_mode"


@dataclass(frozen=True)
class Claim:
    """One statement about one row."""

    row: str
    value: ClaimValue
    # "codex.yaml:31", or HANDSHAKE for the agent's own answer. Never a local path.
    source: str
    # Of auto_run: the mode that it names, and whether its patterns are of what must never run.
    mode: str = ""
    never: bool = False

    @property
    def lists_modes(self) -> bool:
        return self.row == MODES_ROW and isinstance(self.value, list)

    @property
    def patterns(self) -> list[str]:
        """Its value as a list of texts, which a count or a flag does not have."""
        if isinstance(self.value, list):
            return self.value
        return [self.value] if isinstance(self.value, str) and self.value else []


@dataclass(frozen=True)
class Column:
    """What a column is about. With a `way`, a tick promises that way and no other."""

    row: str
    way: str | None = None


class Remedy(NamedTuple):
    """What a policy would say under one of its keys, to have a claim read."""

    key: str
    name: str
    meaning: str | Column


@dataclass(frozen=True)
class UnreadClaim:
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


@dataclass(frozen=True)
class ClaimSheet:
    """One source's claims about one agent."""

    agent: str
    source: str
    claims: tuple[Claim, ...] = ()
    surface: str = "acp"
    version: str | None = None
    enabled: bool = True
    # What the source names in place of one version, such as "^0.70.0".
    version_range: str | None = None
    # None: every profile, except in the rows that the same file gives for that profile.
    profile: str | None = None
    unread: tuple[UnreadClaim, ...] = ()
    # If several agents go by its name: those. It is then about none of them.
    could_be: tuple[str, ...] = ()
    # It is judged on whichever version was drilled, whatever it pins.
    any_version: bool = False
    # The agent's name as a table has it.
    called: str = ""
    # Why it cannot be told which target the claims are about. `agent` is then empty.
    fault: str = ""
    path: Path | None = field(default=None, repr=False)

    def saying(self, said: Iterable[Claim | UnreadClaim]) -> "ClaimSheet":
        """The sheet with these claims, those that were read apart from the others."""
        said = list(said)
        claims = tuple(each for each in said if isinstance(each, Claim))
        unread = tuple(each for each in said if isinstance(each, UnreadClaim))
        return replace(self, claims=claims, unread=unread)
