"""A drill's events as numbered steps: what the client did, and what came of each.

The events come from a file, so nothing about their shape is assumed.
"""

import json
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from capdrill.core.history import NONCE, Event, Kind
from capdrill.core.jsondata import Json, dig, leaves
from capdrill.core.observation import Proof
from capdrill.core.untrusted import printable
from capdrill.matrix.cutting import CONVERSATIONS
from capdrill.matrix.proof import CLIENT
from capdrill.reports.timeline import moment_of
from capdrill.reports.wording import counted

EVENT_LENGTH = 3500
# Characters that a step takes beyond its lines.
_OVERHEAD = 60


@dataclass
class Step:
    title: str
    # What the drill said that it would do from here on.
    purpose: str = ""
    lines: list[str] = field(default_factory=list)
    events: set[int] = field(default_factory=set)


def steps_of(events: Sequence[Event], proofs: Sequence[Proof], room: int) -> list[Step]:
    """Up to the last event that the proofs need, in about `room` characters."""
    events = _telling(_until_proved(events, proofs), proofs)
    cited = {proof.event for proof in proofs}
    shown = _that_fit(events, cited | _calls_behind(events, proofs), room)
    steps: list[Step] = []
    purpose, left_out, before = "", 0, None
    for event in events:
        if event.seq not in shown:
            left_out += 1
            continue
        if event.kind is Kind.STEP:
            purpose = f"{purpose} {str(event.data.get('text')).rstrip('.')}.".strip()
            continue
        if left_out and steps:
            steps[-1].lines.append(f"[{counted(left_out, 'message')} left out]")
        if not steps or purpose or _opens_a_step(event, before):
            steps.append(Step(_title(event), purpose))
        steps[-1].lines += _lines(event)
        steps[-1].events.add(event.seq)
        purpose, left_out, before = "", 0, event
    if left_out and steps:
        steps[-1].lines.append(f"[{counted(left_out, 'message')} left out]")
    return steps


def _until_proved(events: Sequence[Event], proofs: Sequence[Proof]) -> Sequence[Event]:
    cited = [proof.event for proof in proofs if proof.event is not None]
    if not cited or len(cited) < len(proofs):
        return events
    later = (n for n, each in enumerate(events) if each.seq > max(cited) and _is_action(each))
    return events[: next(later, len(events))]


def _telling(events: Sequence[Event], proofs: Sequence[Proof]) -> list[Event]:
    """Without the model's plain replies that nothing comes back to, such as titles."""
    others = (json.dumps(each.data) for each in events if each.kind is not Kind.MODEL_REPLY)
    quoted = set(NONCE.findall(" ".join([*others, *(p.says + p.excerpt for p in proofs)])))
    cited = {proof.event for proof in proofs}

    def is_idle(event: Event) -> bool:
        plain = event.data.keys() <= {"request", "status", "text"}
        words = NONCE.findall(str(event.data.get("text")))
        return plain and event.data.get("status", 200) == 200 and quoted.isdisjoint(words)

    return [e for e in events if e.seq in cited or e.kind is not Kind.MODEL_REPLY or not is_idle(e)]


def _calls_behind(events: Sequence[Event], proofs: Sequence[Proof]) -> set[int]:
    """In a grid: the model's call of each proof's command, and what followed at once."""
    found = set()
    for proof in (each for each in proofs if each.part and each.event is not None):
        calling = False
        window: list[int] = []
        for event in events:
            if event.kind is Kind.MODEL_REPLY:
                words = (word for _, word in leaves(dig(event.data, "call", "arguments")))
                calling = event.seq <= (proof.event or 0) and proof.part[-1] in words
                window = [] if calling else window
            window += [event.seq] * calling
        found.update(window)
    return found


def _that_fit(events: Sequence[Event], needed: Collection[int | None], room: int) -> set[int]:
    """What is cited comes first, then what the client did, then the rest if all of it fits."""
    sizes = {each.seq: sum(len(line) + 5 for line in _lines(each)) + _OVERHEAD for each in events}
    if sum(sizes.values()) <= room:
        return set(sizes)
    goals = [each.seq for each in events if each.seq in needed] or [events[-1].seq]
    shown = set()
    answering = False
    ranked = []
    for event in events:
        rank = 0 if event.seq in needed else 1 if _is_action(event) else 2 if answering else 3
        ranked.append((rank, min(abs(goal - event.seq) for goal in goals), event.seq))
        answering = _is_action(event) and event.kind is Kind.TO_AGENT
    for rank, distance, seq in sorted(ranked):
        if sizes[seq] <= room and (rank < 3 or distance <= 5):
            shown.add(seq)
            room -= sizes[seq]
    return shown


def _is_action(event: Event) -> bool:
    """The client acts by itself, and does not just answer a question of the agent's."""
    message = event.data.get("message")
    answers = isinstance(message, dict) and (
        bool(message.keys() & {"result", "error"}) or str(message.get("type")).endswith("response")
    )
    return event.kind in CLIENT and not answers


def _opens_a_step(event: Event, before: Event | None) -> bool:
    kinds = before and before.kind, event.kind
    return _is_action(event) and kinds not in {
        (Kind.KEYS, Kind.KEYS),
        (Kind.HANGUP, Kind.SIGNAL),
        (Kind.SIGNAL, Kind.SIGNAL),
        (Kind.START, Kind.TURN),
        (Kind.TURN, Kind.START),
        (Kind.TURN, Kind.KEYS),
        (Kind.KEYS, Kind.TURN),
    }


def _title(event: Event) -> str:
    process = event.data.get("process")
    match event.kind:
        case Kind.START:
            return f"Start {process}."
        case Kind.TO_AGENT:
            return f"Send {moment_of(event).title.partition(': ')[2]} to {process}."
        case Kind.KEYS:
            return f"Type into the terminal of {process}."
        case Kind.TURN:
            return f"Give {process} a prompt."
        case Kind.HANGUP:
            return f"Close the input of {process}."
        case Kind.SIGNAL:
            return f"Send {event.data.get('signal')} to {process}."
    return "See what follows."


def _lines(event: Event) -> list[str]:
    return bounded(printable("\n".join(_said(event))), EVENT_LENGTH).split("\n")


def _said(event: Event) -> Iterator[str]:
    get = event.data.get
    process, argv = get("process"), get("argv")
    match event.kind:
        case Kind.START:
            words = list(map(str, argv)) if isinstance(argv, list) else [str(argv)]
            yield f"$ cd {shlex.quote(str(get('cwd')))} && {shlex.join(words)}"
        case Kind.TO_AGENT:
            yield f"-> {_json(get('message'))}"
        case Kind.FROM_AGENT:
            yield f"<- {process}: {_json(get('message'))}"
        case Kind.STDOUT | Kind.STDERR:
            yield f"{event.kind} of {process}: {str(get('text')).rstrip()}"
        case Kind.SCREEN:
            yield f"screen of {process}:"
            yield from (
                f"  | {row.rstrip()}" for row in str(get("text")).split("\n") if row.strip()
            )
        case Kind.KEYS:
            yield f"keys: {_json(get('text'))}"
        case Kind.TURN:
            yield f"prompt: {_json(get('prompt'))}"
        case Kind.TURN_END:
            yield f"the turn ends: {get('ending')}"
        case Kind.HANGUP:
            yield f"stdin of {process} is closed"
        case Kind.SIGNAL:
            yield f"{process} is sent {get('signal')}"
        case Kind.EXIT:
            yield f"{process} exits with status {get('status')}"
        case Kind.MODEL_REQUEST:
            yield from _request(event)
        case Kind.MODEL_REPLY:
            status = "" if get("status", 200) == 200 else f" with HTTP {get('status')}"
            reply = {k: v for k, v in event.data.items() if k not in ("request", "status")}
            yield f"model answers request {get('request')}{status}: {_json(reply)}"
        case Kind.FILE if get("text") is None:
            yield f"file {get('path')} does not exist"
        case Kind.FILE if get("text") == "":
            yield f"file {get('path')} exists, and is empty"
        case Kind.FILE:
            yield f"file {get('path')} exists, and holds {_json(get('text'))}"
        case _:
            yield f"{event.kind}: {_json(dict(event.data))}"


def _request(event: Event) -> Iterator[str]:
    get, body = event.data.get, event.data.get("body")
    yield f"model gets request {get('request')} at {get('path')}, for the model {get('model')}"
    found = (dig(body, key) for key in CONVERSATIONS)
    conversation = next((each for each in found if isinstance(each, list) and each), [])
    # Where the earlier messages were cut as a whole, their markers went with them.
    if not (conversation and str(conversation[0]).startswith("[cut: ")):
        yield f"  all markers in it: {' '.join(NONCE.findall(json.dumps(body))) or 'none'}"
    if conversation:
        yield f"  it ends with: {_json(conversation[-1])}"


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def bounded(text: str, most: int) -> str:
    return f"{text[:most]}[cut: {len(text) - most} characters]" if len(text) > most else text
