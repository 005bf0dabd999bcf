"""What a drill can do to an agent, whatever the surface."""

import json
import math
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from capdrill.core.errors import Inconclusive
from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json
from capdrill.core.turn import Ending
from capdrill.core.untrusted import one_line
from capdrill.sandbox.process import Process
from capdrill.surfaces.kit.context import LaunchContext
from capdrill.truth.vocabulary import DEFAULT_MODE

MOST_PAGES = 20


class Refusal(Inconclusive):
    """The agent answered with an error, or ended in an orderly way with one, before a prompt."""


class SwitchRefused(Inconclusive):
    """The agent would not change its mode or model. The session is as it was."""


@dataclass(frozen=True)
class Image:
    path: Path
    # Send the file's address beside its bytes, as editors do.
    with_uri: bool = False

    @property
    def base64(self) -> str:
        return b64encode(self.path.read_bytes()).decode()


@dataclass(frozen=True)
class McpServer:
    """One inside the sandbox: a command that speaks on stdio, or an address."""

    name: str
    argv: tuple[str, ...] = ()
    url: str = ""

    @property
    def transport(self) -> str:
        return "http" if self.url else "stdio"

    @property
    def program(self) -> dict[str, Json]:
        return {"command": self.argv[0], "args": self.argv[1:]}


@dataclass(frozen=True)
class Attachment:
    """A text file. `path` is as the agent sees it."""

    path: PurePosixPath
    text: str


@dataclass(frozen=True)
class Listing:
    """The answer to a request for all sessions."""

    ids: Sequence[str]
    event: int | None
    error: str = ""


@dataclass(frozen=True)
class Grant:
    """An answer that allows something, by the agent's own name for it."""

    name: str
    always: bool = False


@dataclass
class Delivery:
    """One input on its way. The driver fills it in; `ending` is set last."""

    ending: Ending | None = None
    error: str = ""
    event: int | None = None
    stop_reason: str = ""
    exit_status: int | None = None

    def end(
        self, ending: Ending, error: str = "", event: int | None = None, stop_reason: str = ""
    ) -> "Delivery":
        if self.ending is None:
            self.error, self.event, self.stop_reason = error, event, stop_reason
            self.ending = ending
        return self


def end_all(
    deliveries: list[Delivery], ending: Ending, error: str = "", event: int | None = None
) -> None:
    while deliveries:
        deliveries.pop().end(ending, error, event)


class Session(ABC):
    """A conversation with the agent. No method waits for a turn to end."""

    def __init__(self, session_id: str | None) -> None:
        # None until the agent has said it.
        self.id = session_id
        # The agent's own words, as they reach the client.
        self.heard: list[str] = []
        self.mode = DEFAULT_MODE
        self.modes: Sequence[str] = (DEFAULT_MODE,)
        self.other_models: Sequence[str] = ()
        # Ids that the agent showed the client, by the place where it showed them.
        self.exposed: dict[str, list[str]] = {}
        # Why it may have modes that are not in `modes`.
        self.doubt_about_modes = ""
        # The model that the agent says it uses, if it does say.
        self.model = ""
        # The one that it named last, where it can correct itself.
        self.told_model = ""
        # The levels of reasoning effort that the client can choose from.
        self.efforts: Sequence[str] = ()

    @abstractmethod
    def send(self, text: str, image: Image | None = None) -> Delivery: ...

    def send_file(self, text: str, file: Attachment) -> Delivery:
        raise _lacking("attach a file")

    def cancel(self) -> None:
        raise _lacking("cancel a turn")

    def steer(self, text: str) -> Delivery:
        """Add to the running turn by the vendor's own extension."""
        raise _lacking("steer a turn")

    def set_mode(self, mode: str) -> None:
        if mode != self.mode:
            raise _lacking("choose a mode")

    def set_model(self, model: str) -> None:
        raise _lacking("choose a model")

    def set_effort(self, level: str) -> None:
        raise _lacking("choose a reasoning effort")

    def start_planning(self) -> bool:
        """Switches to a plan mode that is none of its permission modes. False if there is none."""
        return False

    def invoke(self, command: str, text: str) -> Delivery:
        """`command` begins with its sign, as /review does."""
        return self.send(f"{command} {text}")

    def compact(self) -> Delivery | None:
        """Asks for a compaction, if the protocol has a call for that."""
        return None

    def name_of(self, model: str) -> str:
        """What the agent is told when one of `other_models` is chosen."""
        return model


class RefusedSession(Session):
    """One that the agent would not open. A CLI can only say so at the first prompt; so do we."""

    def __init__(self, refusal: Delivery) -> None:
        super().__init__(None)
        self.refusal = refusal

    def send(self, text: str, image: Image | None = None) -> Delivery:
        return self.refusal


@dataclass
class Driver(ABC):
    """A client of one agent: a single process over ACP, and one for each turn on a CLI."""

    context: LaunchContext
    processes: list[Process] = field(default_factory=list)
    # The client denies every permission unless this is set.
    allowing: bool = False
    # The events at which the agent asked for one.
    questions: list[int] = field(default_factory=list)
    handshake: Mapping[str, Json] = field(default_factory=dict)
    # Each message that the driver could not interpret: its kind, and its text.
    unread: list[tuple[str, str]] = field(default_factory=list)
    # With Can.ANSWER: whether to allow for always, whether to answer at all, and what was chosen.
    always: bool = False
    answering: bool = True
    grants: list[Grant] = field(default_factory=list)
    # With Can.PASS_MCP: for each session that is opened.
    mcp_servers: list[McpServer] = field(default_factory=list)
    # The client asks for every event, where that takes a flag.
    streaming: bool = False
    # With Can.APPEND_SYSTEM: for each session that is opened.
    system_text: str = ""
    # The label of the option that the user picks, if the model asks a question.
    user_answer: str = ""
    # Where a session cannot go on in a second process, a new one may take the next turn.
    turns_stand_alone: bool = False

    # The surface's own ways to reopen a session, in the words of the `resume` row.
    ways = tuple[str, ...](["native"])
    stays_alive = True
    mcp_transports = tuple[str, ...](["stdio", "http"])
    # An attachment travels as its text, and not only as its path.
    embeds_files = False
    # The bytes of a prompt that the client has a way to send, if there is a limit.
    longest_prompt = math.inf

    def __post_init__(self) -> None:
        for name, words in self.context.config.mcp_servers.items():
            self.mcp_servers.append(McpServer(name, self.context.program(words)))

    @property
    def agent_stays_alive(self) -> bool:
        """Whether one process of the agent's own serves all turns. A gateway's does not count."""
        return self.stays_alive and not self.context.drives_a_cli

    @abstractmethod
    def new_session(self, cwd: Path) -> Session: ...

    def reopen(self, session_id: str, way: str, cwd: Path) -> Session:
        raise _lacking("resume a session")

    def fork(self, session_id: str, cwd: Path) -> Session:
        return RefusedSession(Delivery().end(Ending.UNSUPPORTED, "the surface has no fork"))

    def latest(self, cwd: Path) -> Session:
        raise _lacking("ask for the latest session")

    def with_id(self, session_id: str, cwd: Path) -> Session:
        """A session under an id of the caller's choosing."""
        raise _lacking("choose a session's id")

    def sessions(self) -> Listing:
        """With no filter."""
        raise _lacking("list sessions")

    def messages(self) -> list[tuple[int, Json]]:
        """All that the agent has told the client, each with its event."""
        events = self._own_events(Kind.FROM_AGENT)
        return [(event.seq, event.data["message"]) for event in events]

    def shows(self, message: Json) -> Mapping[str, bool] | None:
        """The words of the `events` row that a message can be about, or None for any.

        With each: whether its kind alone proves that, whatever text it has.
        """
        return None

    def stray_output(self) -> list[tuple[int, str]] | None:
        """The events and lines of stdout that break the protocol; None where there is none."""
        return None

    def lines_outside_protocol(self) -> list[tuple[int, str]]:
        """For a driver whose processes' stdout is all meant to be messages."""
        return [(event.seq, event.data["text"]) for event in self._own_events(Kind.STDOUT)]

    def note_unread(self, kind: str, message: Json) -> None:
        """A notice that needs no answer. It may mean anything, so the drill then says no "no"."""
        self.unread.append((kind, quoted(message)))

    def protocol_error(self, what: str, message: Json) -> None:
        """The client cannot go on as a real one would, so all that is still open is unknown."""
        self.context.journal.fail(f"{what}: {quoted(message)}")

    def stop(self, patience: float) -> None:
        for process in self.processes:
            process.stop(patience)

    def _own_events(self, kind: Kind) -> list[Event]:
        names = {process.name for process in self.processes}
        events = (event for event in list(self.context.journal.events) if event.kind is kind)
        return [event for event in events if event.data["process"] in names]


def quoted(message: Json) -> str:
    return one_line(json.dumps(message, ensure_ascii=False), 300)


def _lacking(what: str) -> Inconclusive:
    return Inconclusive(f"this surface cannot {what}. Say what the drill needs with `needs=`")


def paged(ask: Callable[[Json], tuple[Listing, Json]]) -> Listing:
    """`ask` takes a cursor, and gives a page and the next cursor."""
    ids, cursor = list[str](), None
    for _ in range(MOST_PAGES):
        page, cursor = ask(cursor)
        ids += page.ids
        if not cursor:
            return replace(page, ids=ids)
    raise Inconclusive(f"its list of sessions goes on for more than {MOST_PAGES} pages")
