"""An event in a line or two: what happened, and the words in it that matter.

An event's data came from an agent, so nothing about its shape is assumed.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from capdrill.core.history import NONCE, Event, Kind
from capdrill.core.jsondata import Json, dig
from capdrill.core.untrusted import around, one_line

MAX_EXCERPTS = 5
TIMELINE_LENGTH = 90
# Chatter is shown only while a timeline is shorter than this.
CHATTY_LENGTH = 30


@dataclass(frozen=True)
class Excerpt:
    text: str
    # Where in the event's JSON it stands, such as messages[2].content.
    path: str = ""

    def __str__(self) -> str:
        return f"{self.path}: {self.text}" if self.path else self.text


@dataclass(frozen=True)
class Moment:
    seq: int
    seconds: float
    kind: Kind
    title: str
    excerpts: tuple[Excerpt, ...]
    has_nonce: bool

    @property
    def caption(self) -> str:
        return f"event {self.seq}, at {self.seconds:.2f} s: {self.title}"


def moment_of(event: Event, quoted: Collection[str] = ()) -> Moment:
    """`quoted` are the nonces that proofs quote from this event. Their excerpts are kept."""
    title, content = _read(event)
    nonces = _nonces(content)
    newest = _last_message(content) if event.kind is Kind.MODEL_REQUEST else content
    excerpts = _few(nonces, quoted) if nonces else _gist(newest)
    return Moment(
        event.seq, event.seconds, event.kind, one_line(title), tuple(excerpts), bool(nonces)
    )


def timeline(moments: Sequence[Moment], cited: Collection[int | None]) -> list[Moment | int]:
    """The moments that matter most, in order. A number counts those left out at its place."""
    needed = {each.seq for each in moments if each.seq in cited or each.kind is Kind.STEP}
    # What led up to a proof, or to the end of a drill that failed, says most.
    goals = [each.seq for each in moments if each.seq in cited or each is moments[-1]]
    rest = sorted(
        (each for each in moments if each.seq not in needed),
        key=lambda each: (_dullness(each), min(abs(goal - each.seq) for goal in goals)),
    )
    kept = needed | {
        each.seq
        for length, each in enumerate(rest, len(needed))
        if length < (CHATTY_LENGTH if _dullness(each) else TIMELINE_LENGTH)
    }
    entries: list[Moment | int] = []
    # They are counted by their numbers, since a small proof lacks some of them already.
    last = min(moments[0].seq - 1, 0) if moments else 0
    for each in moments:
        if each.seq in kept:
            entries += [each.seq - last - 1, each] if each.seq > last + 1 else [each]
            last = each.seq
    return [*entries, moments[-1].seq - last] if moments and moments[-1].seq > last else entries


def _dullness(moment: Moment) -> int:
    if moment.kind in (Kind.FROM_AGENT, Kind.STDOUT, Kind.STDERR, Kind.SCREEN):
        return 1 if moment.has_nonce else 2
    return 2 if moment.kind is Kind.MODEL_REQUEST and not moment.excerpts else 0


def _read(event: Event) -> tuple[str, Json]:
    """The event's title, and the part of its data that is worth quoting."""
    get = event.data.get
    process = f"process {get('process')}"
    match event.kind:
        case Kind.STEP:
            return str(get("text")), None
        case Kind.START:
            argv = get("argv")
            return f"{process} starts", " ".join(map(str, argv)) if isinstance(argv, list) else argv
        case Kind.SIGNAL:
            return f"{process} is sent signal {get('signal')}", None
        case Kind.EXIT:
            return f"{process} exits with status {get('status')}", None
        case Kind.TO_AGENT | Kind.FROM_AGENT:
            what, content = _message(get("message"))
            return f"{'to' if event.kind is Kind.TO_AGENT else 'from'} {process}: {what}", content
        case Kind.STDOUT | Kind.STDERR | Kind.SCREEN:
            return f"{event.kind} of {process}", get("text")
        case Kind.KEYS:
            return f"typed into {process}", get("text")
        case Kind.TURN:
            return f"a turn starts in {process}", get("prompt")
        case Kind.TURN_END:
            return f"the turn ends in {process}", get("ending")
        case Kind.MODEL_REQUEST:
            where = ", ".join(str(part) for part in (get("path"), get("model")) if part)
            return f"model request {get('request')}: {where}", get("body")
        case Kind.MODEL_REPLY:
            reply = {key: value for key, value in event.data.items() if key != "request"}
            return f"model reply {get('request')}", reply
        case Kind.HANGUP:
            return f"the input of {process} is closed", None
        case Kind.FILE:
            state = "does not exist" if get("text") is None else "exists"
            return f"file {get('path')} {state}", get("text")
    return event.kind, dict(event.data)


def _message(message: Json) -> tuple[str, Json]:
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


def _last_message(body: Json) -> Json:
    """What is new in a request, in any dialect: the end of its conversation."""
    for key in ("messages", "input", "contents"):
        if isinstance(conversation := dig(body, key), list) and conversation:
            return conversation[-1]
    return body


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
