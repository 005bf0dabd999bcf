"""The parts of a restore packet: its lines, and the connections, inputs and turns they name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from capdrill.core.jsondata import Json


@dataclass(eq=False)
class Connection:
    """One agent process and the client that started it."""

    process: str
    alive: bool = True
    # provider, client and, where they are stated, endpoint and account.
    parties: dict[str, str | None] = field(default_factory=dict)
    program: str | None = None
    version: str | None = None
    package: str | None = None
    surface: str | None = None
    folder: str | None = None
    # Its place in the history.
    started_at: int = 0
    # On a surface without JSON-RPC, text is what the agent is meant to print.
    plain: bool = False
    # Set once a line of it may have hidden a message.
    garbled: str | None = None


@dataclass(eq=False)
class Input:
    number: int
    id: str | None
    text: str | None
    at: str | None
    process: str
    # What the id names: a JSON-RPC request, a message, or an event of the history.
    id_of: str = "request"
    accepted: bool = False
    # False once its turn can no longer end.
    waiting: bool = True
    steering: bool = False
    refused: bool = False
    # Set if it was steering that opened a turn: how many inputs had been sent by then.
    opened_after: int | None = None

    def to_json(self) -> dict[str, Json]:
        return {"id": self.id, "text": self.text, "at": self.at}


@dataclass(frozen=True)
class RecordedTurn:
    input: str | None
    checkpoint: str | None
    checkpoint_is: str
    at: str | None


@dataclass(frozen=True)
class PacketDoubt:
    state: Literal["unknown", "changed"]
    inspect: str


@dataclass(frozen=True)
class Line:
    facts: Mapping[str, Json]
    doubts: tuple[PacketDoubt, ...]

    @property
    def state(self) -> str:
        states = {doubt.state for doubt in self.doubts}
        return "unknown" if "unknown" in states else "changed" if states else "ok"
