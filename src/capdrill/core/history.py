"""The events of a drill or of a recorded session, in the order in which they happened."""

import re
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

from capdrill.core.jsondata import Json, with_texts

HISTORY_FORMAT = "capdrill-history"
HISTORY_VERSION = 1

NONCE = re.compile(r"(?:ask|reply|canary)-[0-9a-f]{10}")
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def nonce(kind: Literal["ask", "reply", "canary"]) -> str:
    """A word that exists nowhere else: in a prompt, in a model's reply, or on disk."""
    return f"{kind}-{secrets.token_hex(5)}"


class Kind(StrEnum):
    """What happened. The comment names the keys of the event's data."""

    STEP = "step"  # text: what the drill does next
    START = "start"  # process, argv, cwd
    SIGNAL = "signal"  # process, signal
    EXIT = "exit"  # process, status (negative for a signal)
    TO_AGENT = "to_agent"  # process, message (JSON-RPC)
    FROM_AGENT = "from_agent"  # process, message (JSON-RPC)
    STDOUT = "stdout"  # process, text: output that is not JSON-RPC
    STDERR = "stderr"  # process, text
    KEYS = "keys"  # process, text: typed into a terminal
    SCREEN = "screen"  # process, text
    TURN = "turn"  # process, session, prompt: a prompt on a surface without JSON-RPC
    TURN_END = "turn_end"  # process, session, prompt, ending: its end
    MODEL_REQUEST = "model_request"  # request (a number), path, dialect, model, body
    MODEL_REPLY = "model_reply"  # request, and text, call {id, name, arguments}, status or cut
    WORKSPACE = "workspace"  # repository, worktree, revision, dirty
    FILE = "file"  # path, text (None if it does not exist)
    HANGUP = "hangup"  # process: the client closed the agent's input
    # Between a gateway and its agent. process, and way: start with argv, to_agent or from_agent
    # with message or text, or end.
    TRACE = "trace"
    GAP = "gap"  # reason, and torn if it is one unreadable line: records are missing here


@dataclass(frozen=True)
class Event:
    seq: int
    seconds: float
    kind: Kind
    data: Mapping[str, Json]

    def cleaned(self, clean: Callable[[str], str]) -> "Event":
        return replace(self, data={key: with_texts(it, clean) for key, it in self.data.items()})

    def to_json(self) -> dict[str, Json]:
        return {"seq": self.seq, "t": round(self.seconds, 3), "kind": self.kind.value, **self.data}

    @classmethod
    def from_json(cls, record: Mapping[str, Json]) -> "Event":
        data = {key: value for key, value in record.items() if key not in ("seq", "t", "kind")}
        return cls(int(record["seq"]), float(record["t"]), Kind(record["kind"]), data)
