"""One turn, as the model server and the client saw it."""

from dataclasses import dataclass
from enum import StrEnum

from capdrill.core.errors import Inconclusive
from capdrill.core.model import Message, ModelRequest, ReplyFeature, ToolCall
from capdrill.core.observation import Proof
from capdrill.core.untrusted import around, one_line


class Ending(StrEnum):
    COMPLETED = "completed"
    CANCELLED = "cancelled"
    # The agent said no, or reported a failure.
    ERROR = "error"
    # The agent does not have the method at all.
    UNSUPPORTED = "unsupported"
    # A CLI rejected its command line, or a server a message as malformed.
    NOT_UNDERSTOOD = "not_understood"
    # Nothing came, although the agent sat idle past the deadline.
    SILENT = "silent"
    CRASHED = "crashed"


@dataclass(frozen=True)
class Sent:
    """A request that the model was sent."""

    event: int
    request: ModelRequest
    # The nonce in the model's reply. Every reply has its own.
    token: str
    # That nonce reached the client as the agent's words. Titles and summaries do not.
    heard: bool = False
    call: ToolCall | None = None
    # The command that `call` carries, or what else it is for.
    command: str = ""
    # A side request that the agent waited for before it went on with a tool call.
    awaited: bool = False
    abandoned: bool = False
    # The input tokens that its reply reported, cached or not, and the reply's HTTP status.
    tokens: int = 0
    status: int = 200
    # The features that its reply had.
    given: frozenset[ReplyFeature] = frozenset()

    def proof(self, says: str, word: str) -> Proof:
        """Cites this request, where it has a word."""
        message = self.request.saying(word)
        return Proof(says, self.event, around(message.text, word) if message else "")


@dataclass(frozen=True)
class Turn:
    # The nonce in the prompt.
    prompt: str
    ending: Ending
    # Every request from the prompt on, side requests included.
    sent: tuple[Sent, ...] = ()
    # The events at which the agent asked for permission.
    questions: tuple[int, ...] = ()
    error: str = ""
    # The event that ended the turn.
    event: int | None = None
    # The protocol's own word for the ending, if it gave one.
    stop_reason: str = ""
    # Of a process that served only this turn.
    exit_status: int | None = None

    @property
    def answer(self) -> Sent | None:
        """The turn's own request: the last that has the prompt and whose reply was heard."""
        heard = (s for s in reversed(self.sent) if s.heard and s.request.has(self.prompt))
        # An agent may show a title too, whose request has no tools.
        return max(heard, key=lambda sent: bool(sent.request.tools), default=None)

    @property
    def reached_model(self) -> bool:
        return any(sent.request.has(self.prompt) for sent in self.sent)

    @property
    def worked(self) -> bool:
        return self.ending is Ending.COMPLETED and self.answer is not None

    @property
    def request(self) -> ModelRequest:
        return self.answer.request if self.answer else ModelRequest("", ())

    @property
    def reply(self) -> str:
        """The nonce in the reply that the client saw."""
        if self.answer is None:
            raise ValueError("the turn has no reply")
        return self.answer.token

    @property
    def calls(self) -> tuple[Sent, ...]:
        return tuple(sent for sent in self.sent if sent.call)

    def model_saw(self, word: str) -> bool:
        if not (found := self.request.has(word)):
            self.require_understood()
        return found

    def require_understood(self) -> None:
        """Nothing is surely absent from a request that has parts which capdrill cannot read."""
        if unread := self.request.unread:
            names = one_line(", ".join(unread), 100)
            raise Inconclusive(f"the request has parts that capdrill cannot interpret: {names}")

    def remembers(self, earlier: "Turn") -> bool:
        return self.model_saw(earlier.prompt) and self.model_saw(earlier.reply)

    def remembers_saying(self, earlier: "Turn") -> bool:
        """Whether the model was sent an earlier reply as its own message, and not in a prompt."""
        own = (message for message in self.request.messages if message.role == "assistant")
        return any(earlier.reply in message.text for message in own)

    def knows_of(self, other: "Turn") -> bool:
        return self.model_saw(other.prompt) or self.model_saw(other.reply)

    def result_of(self, call: Sent) -> tuple[Sent, Message] | None:
        """The first request that gave the model a call's result, and that result."""
        for sent in self.sent:
            if sent.event > call.event and (result := result_in(sent.request, call, self.prompt)):
                return sent, result
        return None

    def leaves_open(self, earlier: "Turn") -> bool:
        """Whether the model was sent an earlier turn's last call, and no result for it."""
        made = any(message.calls for message in self.request.after(earlier.prompt))
        return made and not result_in(self.request, earlier.calls[-1], earlier.prompt)

    def proof(self, context: str, word: str, what: str) -> Proof:
        """Says whether the turn's request has a word, or why there was no such request."""
        if self.answer is None:
            return self.outcome(context)
        if message := self.request.saying(word):
            excerpt = f"{message.role}: {around(message.text, word)}"
            return Proof(f"{context}: the model was sent {what}", self.answer.event, excerpt)
        excerpt = f"{word} is in none of its {len(self.request.messages)} messages"
        return Proof(f"{context}: the model was not sent {what}", self.answer.event, excerpt)

    def outcome(self, context: str) -> Proof:
        """How the turn ended. An end that is normal only in name is shown by what it lacks."""
        if self.ending is Ending.COMPLETED and self.answer is None:
            own = [sent for sent in self.sent if sent.request.has(self.prompt)]
            if not own:
                says = "the turn ended with no error, and its prompt never reached the model"
                return Proof(f"{context}: {says}", self.event)
            unheard = max(own, key=lambda sent: bool(sent.request.tools))
            says = "the model replied, and that reply did not reach this session's client"
            return Proof(f"{context}: {says}", unheard.event, unheard.token)
        return Proof(f"{context}: {_ENDINGS[self.ending]}", self.event, self.error)


_ENDINGS = {
    Ending.COMPLETED: "the turn ended normally",
    Ending.CANCELLED: "the turn ended as cancelled",
    Ending.ERROR: "the agent answered with an error",
    Ending.UNSUPPORTED: "that method is not offered",
    Ending.NOT_UNDERSTOOD: "the agent did not understand how it was called",
    Ending.SILENT: "the agent stayed silent past the deadline",
    Ending.CRASHED: "the agent's process ended",
}


def result_in(request: ModelRequest, call: Sent, prompt: str) -> Message | None:
    """A call's result, by its id. Where the agent renamed the call, by its arguments."""
    assert call.call
    for message in request.messages:
        if call.call.id in message.answers:
            return message
    later = request.after(prompt)
    for at, message in enumerate(later):
        for renamed in (made for made in message.calls if made.arguments == call.call.arguments):
            results = (m for m in later[at:] if m.role == "tool" and m.answers == renamed.id)
            return next(results, None)
    return None
