"""The parts of a session that a restore packet names: connections, inputs and turns."""

from dataclasses import dataclass, field

from capdrill.core.history import Json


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
class Turn:
    input: str | None
    checkpoint: str | None
    checkpoint_is: str
    at: str | None
