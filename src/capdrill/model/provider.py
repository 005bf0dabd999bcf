"""What stands between a vendor's API and its model: stored state, token counts, compaction."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from capdrill.core.history import NONCE, Kind
from capdrill.core.jsondata import Json
from capdrill.core.model import Message, ModelRequest, Reply
from capdrill.model.abridge import Abridger
from capdrill.model.dialects.base import Dialect
from capdrill.model.unread import Unread
from capdrill.sandbox.journal import Journal


@dataclass(eq=False)
class ModelExchange:
    """One request, and what became of its reply."""

    number: int
    # The request's place in the journal.
    event: int
    request: ModelRequest
    reply: Reply = field(default_factory=Reply)
    # While this is unresolved, the reply does not get past its text.
    hold: Future[None] | None = None
    begun: bool = False
    # The agent hung up before the reply was whole.
    abandoned: bool = False


Script = Callable[[ModelExchange], Reply]


class Provider:
    def __init__(self, script: Script, journal: Journal) -> None:
        self.exchanges: list[ModelExchange] = []
        self.stored: dict[str, Json] = {}
        self._script, self._journal = script, journal
        self._unread, self._abridger = Unread(), Abridger()

    def ask(self, dialect: Dialect, headers: Mapping[str, str]) -> ModelExchange:
        """A compaction by the provider is an exchange of its own, so a drill sees its summary."""
        request = dialect.parse()
        request = replace(
            request,
            headers=headers,
            unread=self._unread.among(dialect.extras, request),
            dialect=dialect.name,
            features=dialect.FEATURES,
            received=dialect.body,
        )
        most = dialect.compacts_above
        if request.compacts or (most and self.count(request) > most):
            exchange = self._exchange(dialect, replace(request, compacts=True))
            if exchange.reply.status == 200:
                dialect.summary = exchange.reply.text
            if request.compacts or dialect.pauses_after_compacting or not dialect.summary:
                return exchange
            request = _compacted(request, dialect.summary)
        return self._exchange(dialect, request)

    def _exchange(self, dialect: Dialect, request: ModelRequest) -> ModelExchange:
        number = len(self.exchanges) + 1
        event = self._journal.add(
            Kind.MODEL_REQUEST,
            request=number,
            path=dialect.path,
            dialect=dialect.name,
            model=request.model,
            body=self._abridger.body(dialect.body, number),
        )
        self.exchanges.append(exchange := ModelExchange(number, event.seq, request))
        reply = exchange.reply = self._deliverable(self._script(exchange), request)
        said = {key: vars(reply)[key] for key in ("reasoning", "text", "cut", "input_tokens")}
        said["call"] = reply.call and vars(reply.call)
        said = {key: value for key, value in said.items() if value} | reply.options
        self._journal.add(Kind.MODEL_REPLY, request=number, status=reply.status, **said)
        return exchange

    def _deliverable(self, reply: Reply, request: ModelRequest) -> Reply:
        """Less than was scripted would pass for something that the agent lost."""
        lacking = [each for each in reply.features if each not in request.features]
        if not lacking:
            return reply
        reason = f"the {request.dialect} dialect cannot carry the scripted {', '.join(lacking)}"
        self._journal.fail(reason)
        return Reply(reason, status=400)

    def count(self, request: ModelRequest) -> int:
        """A conversation that has only grown is at least as large as a reply has said."""
        said = (
            each.reply.tokens_for(each.request)
            for each in self.exchanges
            if (each.reply.input_tokens or each.reply.cached)
            and len(request.messages) > len(each.request.messages)
            and any(map(request.has, NONCE.findall(each.reply.text)))
        )
        return max([request.tokens, *said])


def _compacted(request: ModelRequest, summary: str) -> ModelRequest:
    """The summary stands for all up to the last reply."""
    messages = request.messages
    last = max((n for n, each in enumerate(messages) if each.role == "assistant"), default=-1)
    system = (each for each in messages[: last + 1] if each.role == "system")
    kept = (*system, Message("user", summary), *messages[last + 1 :])
    return replace(request, messages=kept, signatures=())
