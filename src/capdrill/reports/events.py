"""What a drill's events say, in the words that every view uses, and which of them to show.

`describe_event` is the one place that knows each kind of event. An event's data came from an
agent, so nothing about its shape is assumed.
"""

import json
import math
import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from capdrill.core.history import NONCE, Event, Kind
from capdrill.core.jsondata import Json, dig
from capdrill.core.untrusted import around, one_line
from capdrill.matrix.proof import Candidate, that_fit
from capdrill.model.dialects import conversation_in

MAX_EXCERPTS = 5
TIMELINE_LENGTH = 90
# Chatter is shown only while a timeline is shorter than this.
CHATTY_LENGTH = 30


@dataclass(frozen=True)
class EventDescription:
    """One event in words. None of them is escaped yet."""

    title: str
    # The part of its data that is worth quoting.
    content: Json
    # The whole event, for someone who will repeat it. It is costly, and a timeline never asks.
    exact: Callable[[], str]
    # What that person has to do for it to happen.
    instruction: str = "See what follows."


@dataclass(frozen=True)
class Excerpt:
    text: str
    # Where in the event's JSON it stands, such as messages[2].content.
    path: str = ""

    def __str__(self) -> str:
        return f"{self.path}: {self.text}" if self.path else self.text


@dataclass(frozen=True)
class Moment:
    """An event in a line or two: what happened, and the words in it that matter."""

    seq: int
    seconds: float
    kind: Kind
    title: str
    excerpts: tuple[Excerpt, ...]
    has_nonce: bool

    @property
    def caption(self) -> str:
        return f"event {self.seq}, at {self.seconds:.2f} s: {self.title}"


def describe_event(event: Event) -> EventDescription:
    get, kind = event.data.get, event.kind
    name, text, message = get("process"), get("text"), get("message")
    process = f"process {name}"
    match kind:
        case Kind.STEP:
            return EventDescription(str(text), None, lambda: _raw(event))
        case Kind.START:
            argv = get("argv")
            words = list(map(str, argv)) if isinstance(argv, list) else [str(argv)]
            return EventDescription(
                f"{process} starts",
                " ".join(words) if isinstance(argv, list) else argv,
                lambda: f"$ cd {shlex.quote(str(get('cwd')))} && {shlex.join(words)}",
                f"Start {name}.",
            )
        case Kind.SIGNAL:
            signal = get("signal")
            return EventDescription(
                f"{process} is sent signal {signal}",
                None,
                lambda: f"{name} is sent {signal}",
                f"Send {signal} to {name}.",
            )
        case Kind.EXIT:
            exits = f"exits with status {get('status')}"
            return EventDescription(f"{process} {exits}", None, lambda: f"{name} {exits}")
        case Kind.HANGUP:
            return EventDescription(
                f"the input of {process} is closed",
                None,
                lambda: f"stdin of {name} is closed",
                f"Close the input of {name}.",
            )
        case Kind.TO_AGENT:
            what, content = message_parts(message)
            return EventDescription(
                f"to {process}: {what}",
                content,
                lambda: f"-> {_json(message)}",
                f"Send {one_line(what)} to {name}.",
            )
        case Kind.FROM_AGENT:
            what, content = message_parts(message)
            return EventDescription(
                f"from {process}: {what}", content, lambda: f"<- {name}: {_json(message)}"
            )
        case Kind.TRACE:
            return _traced(event)
        case Kind.STDOUT | Kind.STDERR:
            return EventDescription(
                f"{kind} of {process}", text, lambda: f"{kind} of {name}: {str(text).rstrip()}"
            )
        case Kind.SCREEN:
            return EventDescription(f"screen of {process}", text, lambda: _screen(name, text))
        case Kind.KEYS:
            return EventDescription(
                f"typed into {process}",
                text,
                lambda: f"keys: {_json(text)}",
                f"Type into the terminal of {name}.",
            )
        case Kind.TURN:
            return EventDescription(
                f"a turn starts in {process}",
                get("prompt"),
                lambda: f"prompt: {_json(get('prompt'))}",
                f"Give {name} a prompt.",
            )
        case Kind.TURN_END:
            ending = get("ending")
            return EventDescription(
                f"the turn ends in {process}", ending, lambda: f"the turn ends: {ending}"
            )
        case Kind.MODEL_REQUEST:
            where = ", ".join(str(part) for part in (get("path"), get("model")) if part)
            return EventDescription(
                f"model request {get('request')}: {where}", get("body"), lambda: _request(event)
            )
        case Kind.MODEL_REPLY:
            reply = {key: value for key, value in event.data.items() if key != "request"}
            return EventDescription(f"model reply {get('request')}", reply, lambda: _reply(event))
        case Kind.FILE if text is None:
            absent = f"file {get('path')} does not exist"
            return EventDescription(absent, None, lambda: absent)
        case Kind.FILE:
            exists = f"file {get('path')} exists"
            holds = "is empty" if text == "" else f"holds {_json(text)}"
            return EventDescription(exists, text, lambda: f"{exists}, and {holds}")
    return EventDescription(kind, dict(event.data), lambda: _raw(event))


def _traced(event: Event) -> EventDescription:
    """What passed between a gateway and the agent behind it."""
    get, agent = event.data.get, f"the agent ({event.data.get('process')})"
    what, content = message_parts(get("message")) if get("message") else ("text", get("text"))
    whole = get("message") or get("text") or get("argv")
    match get("way"):
        case "start":
            title, content = f"the gateway starts {agent}", get("argv")
        case "to_agent":
            title = f"from the gateway to {agent}: {what}"
        case "from_agent":
            title = f"from {agent} to the gateway: {what}"
        case _:
            title = f"the trace of {agent} ends"
    return EventDescription(title, content, lambda: f"{title}: {_json(whole)}" if whole else title)


def message_parts(message: Json) -> tuple[str, Json]:
    """The name of a protocol's message, and its content."""
    if method := dig(message, "method"):
        if update := dig(message, "params", "update", "sessionUpdate"):
            return f"{method} ({update})", dig(message, "params", "update")
        return str(method), dig(message, "params")
    if route := dig(message, "http"):
        return str(route), dig(message, "body")
    if kind := dig(message, "type"):
        detail = dig(message, "request", "subtype") or dig(message, "subtype")
        return f"{kind} ({detail})" if detail else str(kind), message
    for outcome in ("error", "result"):
        if dig(message, outcome) is not None:
            return f"{outcome} of request {dig(message, 'id')}", dig(message, outcome)
    return "a message", message


def _request(event: Event) -> str:
    get, body = event.data.get, event.data.get("body")
    lines = [f"model gets request {get('request')} at {get('path')}, for the model {get('model')}"]
    conversation = conversation_in(body)
    # Where the earlier messages were cut as a whole, their markers went with them.
    if not (conversation and str(conversation[0]).startswith("[cut: ")):
        lines.append(f"  all markers in it: {' '.join(NONCE.findall(json.dumps(body))) or 'none'}")
    if conversation:
        lines.append(f"  it ends with: {_json(conversation[-1])}")
    return "\n".join(lines)


def _reply(event: Event) -> str:
    reply = dict(event.data)
    request, status = reply.pop("request", None), reply.pop("status", 200)
    failure = "" if status == 200 else f" with HTTP {status}"
    return f"model answers request {request}{failure}: {_json(reply)}"


def _screen(process: Json, text: Json) -> str:
    rows = (f"  | {row.rstrip()}" for row in str(text).split("\n") if row.strip())
    return "\n".join([f"screen of {process}:", *rows])


def _raw(event: Event) -> str:
    return f"{event.kind}: {_json(dict(event.data))}"


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def moment_of(event: Event, quoted: Collection[str] = ()) -> Moment:
    """`quoted` are the nonces that proofs quote from this event. Their excerpts are kept."""
    described = describe_event(event)
    content, nonces = described.content, _nonces(described.content)
    if event.kind is Kind.MODEL_REQUEST and (conversation := conversation_in(content)):
        content = conversation[-1]  # the rest was in an earlier request
    excerpts = _few(nonces, quoted) if nonces else _gist(content)
    title = one_line(described.title)
    return Moment(event.seq, event.seconds, event.kind, title, tuple(excerpts), bool(nonces))


def _few(excerpts: list[Excerpt], quoted: Collection[str]) -> list[Excerpt]:
    """The oldest show what was remembered, and the newest what this turn is about."""
    if len(excerpts) <= MAX_EXCERPTS:
        return excerpts
    middle = excerpts[2:-2]
    wanted = [each for each in middle if any(word in each.text for word in quoted)][-2:]
    rest = len(middle) - len(wanted)
    others = [Excerpt(f"and {rest} more with a nonce")] if rest else []
    return [*excerpts[:2], *wanted, *others, *excerpts[-2:]]


def _gist(content: Json) -> list[Excerpt]:
    if content in (None, "", {}, []):
        return []
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    return [Excerpt(one_line(text[:2000], limit=120))]


def _nonces(content: Json) -> list[Excerpt]:
    """An excerpt for each nonce in each string, so that a doubled message shows twice."""
    excerpts = []
    for path, text in _strings(content):
        shown: set[str] = set()
        for word in NONCE.findall(text):
            if word not in shown:
                excerpts.append(Excerpt(around(text, word, width=50), one_line(path, limit=80)))
                shown.update(NONCE.findall(excerpts[-1].text))
    return excerpts


def _strings(content: Json) -> Iterator[tuple[str, str]]:
    pending = [("", content)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, str):
            yield path.lstrip("."), value
        elif isinstance(value, dict):
            pending += reversed([(f"{path}.{key}", each) for key, each in value.items()])
        elif isinstance(value, list):
            pending += reversed([(f"{path}[{n}]", each) for n, each in enumerate(value)])


def timeline(moments: Sequence[Moment], cited: Collection[int | None]) -> list[Moment | int]:
    """The moments that matter most, in order. A number counts those left out at its place."""
    if not moments:
        return []
    # What led up to a proof, or to the end of a drill that failed, says most.
    goals = [each.seq for each in moments if each.seq in cited or each is moments[-1]]
    candidates = (Candidate(each.seq, _rank(each, cited)) for each in moments)
    kept = that_fit(candidates, goals, (math.inf, TIMELINE_LENGTH, CHATTY_LENGTH, CHATTY_LENGTH))
    entries: list[Moment | int] = []
    # They are counted by their numbers, since a small proof lacks some of them already.
    last = min(moments[0].seq - 1, 0)
    for each in moments:
        if each.seq in kept:
            entries += [each.seq - last - 1, each] if each.seq > last + 1 else [each]
            last = each.seq
    return [*entries, moments[-1].seq - last] if moments[-1].seq > last else entries


def _rank(moment: Moment, cited: Collection[int | None]) -> int:
    """Steps and proofs come first, then the story, then chatter with a nonce, then the rest."""
    if moment.seq in cited or moment.kind is Kind.STEP:
        return 0
    if moment.kind in (Kind.FROM_AGENT, Kind.TRACE, Kind.STDOUT, Kind.STDERR, Kind.SCREEN):
        return 2 if moment.has_nonce else 3
    return 3 if moment.kind is Kind.MODEL_REQUEST and not moment.excerpts else 1
