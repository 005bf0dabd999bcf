"""Where a drill's run through a gateway parts from its direct run.

Nonces, ids and timing differ between any two runs, and a gateway makes calls of its own. So a run
is cut into exchanges, these are aligned by their kind, and what a message means is compared first.
Fields that a gateway adds or drops are told only if nothing else differs, since most are harmless.
A parting says what the events show, and never whose fault that is.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import pairwise, takewhile

from capdrill.core import jsonlines
from capdrill.core.history import NONCE, UUID, Event, Kind
from capdrill.core.jsondata import Json, dig, leaves
from capdrill.core.untrusted import one_line
from capdrill.model.dialects import conversation_in
from capdrill.reports.events import message_parts

PROMPT = "a prompt"
# The keys whose values say what a message means, and are alike in any two runs.
_OF_A_CALL = ("type", "name", "modeId", "modelId")
_OF_AN_ANSWER = ("outcome", "optionId", "decision", "behavior", "stopReason")
# A gateway shakes hands in its own name and at its own time.
_HANDSHAKE = ("initialize", "initialized", "authenticate")


@dataclass(frozen=True)
class RunExchange:
    """A call of the client's, or of a tool by the model, and all that follows up to the next."""

    name: str
    events: Sequence[Event]
    # The events up to the next exchange of this name, by when a slow gateway has acted.
    aftermath: Sequence[Event]
    # Whether a gateway stands between the client and the agent.
    is_through: bool
    # Whether a trace ran while the client's process did. A drill's second agent has none.
    is_traced: bool

    def door(self, way: Kind, events: Iterable[Event] | None = None) -> list[Event]:
        """The messages that the agent itself got, or sent."""
        events = self.events if events is None else events
        if self.is_through:
            return [it for it in events if it.kind is Kind.TRACE and it.data.get("way") == way]
        kinds = (way, Kind.STDOUT) if way is Kind.FROM_AGENT else (way,)
        return [it for it in events if it.kind in kinds]

    @property
    def start(self) -> Event | None:
        """The start of the agent for this prompt, where each turn has a command line."""
        if self.is_through:
            starts = (it for it in self.events if it.data.get("way") == "start")
        else:
            starts = (it for it in self.of_kind(Kind.START) if self.events[0].kind is Kind.TURN)
        return next(starts, None) if self.name == PROMPT else None

    def passed_on(self, method: str) -> Event | None:
        door = self.door(Kind.TO_AGENT, self.aftermath)
        return next((it for it in door if method and _method(it) == method), None)

    def of_kind(self, *kinds: Kind) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]

    @property
    def request(self) -> Event | None:
        """The turn's own request to the model: unlike one for a title, its reply is acted on."""
        if self.name != PROMPT and self.events[0].kind is not Kind.MODEL_REPLY:
            return None
        output = self.of_kind(Kind.FROM_AGENT, Kind.STDOUT)
        shown = {word for it in output if '"title"' not in _text(it) for word in _nonces(it)}
        replies = self.of_kind(Kind.MODEL_REPLY)
        used = [
            it.data.get("request") for it in replies if "call" in it.data or _nonces(it) & shown
        ]
        return max(
            filter(_nonces, self.of_kind(Kind.MODEL_REQUEST)),
            key=lambda it: (it.data.get("request") in used, len(_nonces(it))),
            default=None,
        )

    @property
    def answer(self) -> Event | None:
        """What the client got in answer to the call that opens the exchange."""
        opener = self.events[0]
        if opener.kind is not Kind.TO_AGENT or _part(opener, "id") is None:
            return None
        call = opener.data.get("process"), _part(opener, "id")
        replies = (it for it in self.aftermath if it.kind is Kind.FROM_AGENT and not _method(it))
        return next(
            (it for it in replies if (it.data.get("process"), _part(it, "id")) == call), None
        )

    def lanes(self) -> dict[str, list[str]]:
        """What went each way, in the order of a message's journey. Repeats are told once."""
        answer = [self.answer] if self.answer else []
        lanes = {
            "the client sent": self.of_kind(Kind.TO_AGENT, Kind.TURN),
            "the agent got": [*filter(None, [self.start]), *self.door(Kind.TO_AGENT)],
            "the model got": [self.request] if self.request else [],
            "the agent sent": self.door(Kind.FROM_AGENT),
            "the client got": [*self.of_kind(Kind.FROM_AGENT, Kind.TURN_END), *answer],
        }
        told = {lane: list(dict.fromkeys(map(_brief, events))) for lane, events in lanes.items()}
        if self.is_through and not self.is_traced:
            told |= {"the agent got": ["(not traced)"], "the agent sent": ["(not traced)"]}
        return told


@dataclass(frozen=True)
class Parting:
    direct: RunExchange
    through: RunExchange
    # How the two differ. It is empty if they do not, as far as they are compared.
    says: str
    # The fields that the gateway added or dropped.
    detail: str


def partings(direct: Sequence[Event], through: Sequence[Event]) -> list[Parting]:
    """Each exchange that both runs have, in order, with how the two differ in it."""
    ours, theirs = _exchanges(direct, is_through=False), _exchanges(through, is_through=True)
    one, other = ([each.name for each in side] for side in (ours, theirs))
    blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
    pairs = [(ours[a + n], theirs[b + n]) for a, b, size in blocks for n in range(size)]
    return [
        Parting(*pair, next(_differences(*pair), ""), " ".join(_details(*pair))) for pair in pairs
    ]


def telling(
    found: Sequence[Parting], direct_proof: int | None, through_proof: int | None
) -> dict[str, Parting]:
    """The first parting that comes no later than a proof's event, and that event's exchange."""
    holding = (
        each
        for side, seq in (("through", through_proof), ("direct", direct_proof))
        for each in found
        if any(event.seq == seq for event in getattr(each, side).events)
    )
    proof = next(holding, None)
    before = [*takewhile(lambda each: each is not proof, found), *filter(None, [proof])]
    if not any(each.says for each in before):
        before = [replace(each, says=each.detail) for each in before]
        proof = proof and before[-1]
    first = next((each for each in before if each.says), None)
    shown = {"Where the runs first part": first} if first else {}
    is_news = proof and all(proof.says != each.says for each in shown.values())
    return shown | ({"At the proof": proof} if proof and is_news else {})


def _exchanges(events: Sequence[Event], is_through: bool) -> list[RunExchange]:
    events = _without_probes(events)
    starts = [(at, name) for at, event in enumerate(events) if (name := _opens(event))]
    found, next_alike, traced = [], dict[str, int](), _traced_processes(events)
    for (at, name), (end, _) in reversed(list(pairwise([*starts, (len(events), "")]))):
        own, aftermath = events[at:end], events[at : next_alike.get(name)]
        first = next((it for it in own if "process" in it.data), own[0])
        is_traced = first.kind is Kind.TRACE or _process(first) in traced
        found.append(RunExchange(name, own, aftermath, is_through, is_traced))
        next_alike[name] = at
    return [each for each in reversed(found) if each.name not in _HANDSHAKE]


def _without_probes(events: Sequence[Event]) -> list[Event]:
    """A gateway also starts its agent with no input and no prompt, as for --help."""
    traced = [it for it in events if it.kind is Kind.TRACE]
    started = {_process(it) for it in traced if it.data["way"] == "start" and not _nonces(it)}
    probes = started - {_process(it) for it in traced if it.data["way"] == "to_agent"}
    return [it for it in events if not (it.kind is Kind.TRACE and _process(it) in probes)]


def _traced_processes(events: Iterable[Event]) -> set[str]:
    running, traced = set[str](), set[str]()
    for event in events:
        if event.kind in (Kind.START, Kind.TO_AGENT):
            running.add(_process(event))
        elif event.kind is Kind.EXIT:
            running.discard(_process(event))
        elif event.kind is Kind.TRACE:
            traced |= running
    return traced


def _opens(event: Event) -> str:
    """The name of the exchange that an event opens, which is the same on every surface."""
    if event.kind is Kind.MODEL_REPLY and (call := event.data.get("call")):
        arguments = NONCE.sub("…", json.dumps(dig(call, "arguments"), ensure_ascii=False))
        return one_line(f"the model's call of {dig(call, 'name')} {arguments}", 120)
    is_sent = event.kind is Kind.TO_AGENT
    if event.kind is Kind.TURN or (is_sent and any("ask" in it for it in _nonces(event))):
        return PROMPT
    return _method(event) if is_sent else ""


def _differences(direct: RunExchange, through: RunExchange) -> Iterator[str]:
    if through.is_traced and (method := _method(direct.events[0])):
        if passed := through.passed_on(method):
            yield from _unlike(f"The agent's {method}", _marks(direct.events[0]), _marks(passed))
        else:
            yield f"The trace has no {method}, which the agent got in the direct run."
    # Flags that a gateway only adds are its own way to call the agent, in every turn alike.
    if direct.start and through.start and _flags(direct.start) - _flags(through.start):
        yield from _unlike("The agent's command line", _flags(direct.start), _flags(through.start))
    questions = (
        {_method(it) for it in side.of_kind(Kind.FROM_AGENT) if _part(it, "id") is not None} - {""}
        for side in (direct, through)
    )
    yield from _unlike("What the client was asked", *questions)
    replies = [
        {mark for it in side.door(Kind.TO_AGENT) if not _method(it) for mark in _marks(it)}
        for side in (direct, through)
    ]
    # A trace may lag, so an answer that is missing here may be in the next exchange.
    if all(replies):
        yield from _unlike("The answer to the agent's question", *replies)
    for what, one, other in (
        ("The request to the model", direct.request, through.request),
        ("The answer to the client", direct.answer, through.answer),
    ):
        if one and other:
            yield from _unlike(what, _marks(one), _marks(other))


def _details(direct: RunExchange, through: RunExchange) -> Iterator[str]:
    opener = direct.events[0]
    if passed := through.passed_on(method := _method(opener)):
        yield from _unlike(f"The agent's {method}", {*_fields(opener)}, {*_fields(passed)})
    output = (it for it in through.aftermath if it.kind in (Kind.FROM_AGENT, Kind.STDOUT))
    shown = {word for event in output for word in _nonces(event)}
    dropped = {
        name
        for event in through.door(Kind.FROM_AGENT)
        for name, text in _fields(event).items()
        if set(NONCE.findall(text)) - shown and name != "update.title"
    }
    if dropped:
        yield f"What the agent sent in {', '.join(sorted(dropped))} did not reach the client."


def _fields(event: Event) -> dict[str, str]:
    """The parameters of a message by their dotted names. The items of a list share theirs."""
    fields = defaultdict[str, str](str)
    for path, value in leaves(_part(event, "params") or {}):
        fields[one_line(".".join(path), 80)] += f" {value}"
    return fields


def _unlike(what: str, direct: set[str], through: set[str]) -> Iterator[str]:
    sides = {"directly": direct - through, "through the gateway": through - direct}
    if only := [f"{', '.join(sorted(it))} only {side}" for side, it in sides.items() if it]:
        yield f"{what} has {', and '.join(only)}."


def _flags(start: Event) -> set[str]:
    return {one_line(word.partition("=")[0], 60) for word in start.data["argv"] if word[:1] == "-"}


def _marks(event: Event) -> set[str]:
    """What a message or a request means, without all that differs between any two runs."""
    if _part(event, "error"):
        return {"an error"}
    content, is_answer = event.data.get("message"), _part(event, "result") is not None
    if event.kind is Kind.MODEL_REQUEST:
        content = conversation_in(event.data.get("body"))[-1:]
    keys = _OF_AN_ANSWER if is_answer else (*_OF_A_CALL, *_OF_AN_ANSWER)
    found = [(path[-1], value) for path, value in leaves(content) if path and path[-1] in keys]
    found += [("model", event.data.get("model")), ("value", _part(event, "params", "value"))]
    found.append(("nonces", 0 if is_answer else len(_nonces(event))))
    return {one_line(NONCE.sub("…", f"{key}={value}"), 60) for key, value in found if value}


def _brief(event: Event) -> str:
    if argv := event.data.get("argv"):
        return one_line(UUID.sub("ID", NONCE.sub("…", " ".join(argv))), 240)
    if event.kind is Kind.MODEL_REQUEST:
        name = "a request"
    elif message := event.data.get("message") or _printed(event):
        name = message_parts(message)[0]
    else:
        name = str(event.data.get("ending") or event.data.get("text") or PROMPT)
    if error := _part(event, "error", "message"):
        return one_line(f"{name}: {error}", 160)
    # Streamed updates would each be a line of their own.
    is_printed = event.data.get("way") == Kind.FROM_AGENT and _part(event, "type")
    is_streamed = is_printed or event.kind is Kind.STDOUT or _part(event, "params", "update")
    marks = [] if is_streamed else sorted(_marks(event))
    return one_line(f"{name}: {', '.join(marks)}" if marks else name, 160)


def _printed(event: Event) -> Json:
    """A line of a CLI's JSON, which a trace would hold as a message."""
    parsed = jsonlines.parse(event.data["text"]) if event.kind is Kind.STDOUT else None
    return parsed if isinstance(parsed, dict) else None


def _part(event: Event, *path: str) -> Json:
    return dig(event.data, "message", *path)


def _method(event: Event) -> str:
    return one_line(str(_part(event, "method") or ""), 60)


def _process(event: Event) -> str:
    return str(event.data.get("process"))


def _text(event: Event) -> str:
    return json.dumps(dict(event.data))


def _nonces(event: Event) -> set[str]:
    return set(NONCE.findall(_text(event)))
