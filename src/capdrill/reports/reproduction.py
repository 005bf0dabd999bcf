"""How to repeat a drill by hand: the agent's configuration, and numbered steps, in Markdown.

Both come from a file of evidence, so nothing about their shape is assumed.
"""

import json
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from capdrill.core.history import NONCE, Event, Kind
from capdrill.core.jsondata import Json, dig, leaves
from capdrill.core.observation import Proof
from capdrill.core.untrusted import printable
from capdrill.matrix.proof import CLIENT, Candidate, that_fit
from capdrill.reports.escape import bounded, fenced, markdown_code
from capdrill.reports.events import describe_event
from capdrill.reports.phrases import counted

# In characters: of an event, of a block of the configuration, and of a step beyond its lines.
EVENT_LENGTH = 3500
BLOCK_LENGTH = 3000
_OVERHEAD = 60
# Where not all events fit, chatter is shown only this near to one that a proof needs.
_NEAR = 5

_VARIABLES = {
    "model_url": "the address of the scripted model, `http://127.0.0.1:PORT`",
    "home": "the agent's home, a new folder that `HOME` names",
    "workspace": "its working directory, a new git repository",
    "install": "the folder that the agent was installed in",
    "here": "the folder of the file that this configuration came from",
}
_PLACES = {"files": "In the home", "workspace": "In the working directory"}


@dataclass
class ManualStep:
    """One thing that the client did, and what came of it."""

    title: str
    # What the drill said that it would do from here on.
    purpose: str = ""
    lines: list[str] = field(default_factory=list)
    events: set[int] = field(default_factory=set)


def steps_of(events: Sequence[Event], proofs: Sequence[Proof], room: int) -> list[ManualStep]:
    """The steps up to the last event that the proofs need, in about `room` characters."""
    events = _telling(_until_proved(events, proofs), proofs)
    cited = {proof.event for proof in proofs}
    shown = _to_show(events, cited | _calls_behind(events, proofs), room)
    steps: list[ManualStep] = []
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
            steps.append(ManualStep(describe_event(event).instruction, purpose))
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
    """The events without the model's plain replies that nothing comes back to, such as titles."""
    others = (json.dumps(each.data) for each in events if each.kind is not Kind.MODEL_REPLY)
    quoted = set(NONCE.findall(" ".join([*others, *(p.says + p.excerpt for p in proofs)])))
    cited = {proof.event for proof in proofs}

    def is_idle(event: Event) -> bool:
        plain = event.data.keys() <= {"request", "status", "text"}
        words = NONCE.findall(str(event.data.get("text")))
        return plain and event.data.get("status", 200) == 200 and quoted.isdisjoint(words)

    return [e for e in events if e.seq in cited or e.kind is not Kind.MODEL_REPLY or not is_idle(e)]


def _calls_behind(events: Sequence[Event], proofs: Sequence[Proof]) -> set[int]:
    """A proof in a grid needs the model's call of its command, and what followed at once."""
    found = set()
    for proof in (each for each in proofs if each.part and each.event is not None):
        calling = False
        window: list[int] = []
        for event in events:
            if event.kind is Kind.MODEL_REPLY:
                words = (word for _, word in leaves(dig(event.data, "call", "arguments")))
                calling = event.seq <= (proof.event or 0) and proof.part[-1] in words
                window = [] if calling else window
            if calling:
                window.append(event.seq)
        found.update(window)
    return found


def _to_show(events: Sequence[Event], needed: Collection[int | None], room: int) -> set[int]:
    """What is cited comes first, then what the client did, then the answers to it."""
    sizes = {each.seq: sum(len(line) + 5 for line in _lines(each)) + _OVERHEAD for each in events}
    if sum(sizes.values()) <= room:
        return set(sizes)
    goals = [each.seq for each in events if each.seq in needed] or [events[-1].seq]
    near = {goal + offset for goal in goals for offset in range(-_NEAR, _NEAR + 1)}
    candidates, is_answer = [], False
    for event in events:
        reasons = [event.seq in needed, _is_action(event), is_answer, event.seq in near]
        if any(reasons):
            candidates.append(Candidate(event.seq, reasons.index(True), sizes[event.seq]))
        is_answer = _is_action(event) and event.kind is Kind.TO_AGENT
    return that_fit(candidates, goals, (room, room, room, room))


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


def _lines(event: Event) -> list[str]:
    return bounded(printable(describe_event(event).exact()), EVENT_LENGTH).split("\n")


def configuration_lines(configuration: Mapping[str, Json]) -> Iterator[str]:
    """The configuration in whole blocks, each of which can be left out without harm to the rest."""
    if not configuration:
        yield "The evidence does not say how the agent was configured."
        return
    yield from _settings(configuration)
    if overlay := _mapping(configuration, "overlay"):
        yield "For this test, the following was laid over that:\n"
        yield from _settings(overlay)
    yield from _variables(configuration)


def _settings(configuration: Mapping[str, Json]) -> Iterator[str]:
    if env := _mapping(configuration, "env"):
        lines = [f"{name}={value}" for name, value in env.items()]
        yield _block("The environment, beside `HOME`, `PATH` and the like:", lines)
    for key, place in _PLACES.items():
        for path, content in _mapping(configuration, key).items():
            text = content if isinstance(content, str) else json.dumps(content, indent=2)
            yield _block(f"{place}, {markdown_code(path)}:", [text.rstrip("\n")])
    if setup := _list(configuration, "setup"):
        yield _block("Run once, before the first start:", list(map(_command, setup)))
    if args := _list(configuration, "args"):
        yield f"Arguments, also in the start commands below: {markdown_code(_command(args))}\n"
    if offered := _list(configuration, "client"):
        yield f"The client offers: {markdown_code(_command(offered))}\n"


def _variables(configuration: Mapping[str, Json]) -> Iterator[str]:
    own = _mapping(configuration, "vars") | _mapping(_mapping(configuration, "overlay"), "vars")
    texts = (text for _, text in leaves(dict(configuration)) if isinstance(text, str))
    for name in sorted({name for text in texts for name in re.findall(r"\$\{([\w.]+)\}", text)}):
        if "\n" in str(own.get(name)).strip():
            yield "\n" + _block(f"`${{{name}}}` is:", [str(own[name]).strip()])
        elif name in own:
            yield f"- `${{{name}}}` is {markdown_code(str(own[name])) or 'empty'}."
        elif name in _VARIABLES:
            yield f"- `${{{name}}}` is {_VARIABLES[name]}."
        elif name.startswith("hook."):
            yield f"- `${{{name}}}` is a program that notes that it was called."


def _block(title: str, lines: Sequence[str]) -> str:
    return "\n".join([title, "", *fenced([bounded("\n".join(lines), BLOCK_LENGTH)]), ""])


def _command(words: Json) -> str:
    return shlex.join(map(str, words)) if isinstance(words, list) else str(words)


def _mapping(configuration: Mapping[str, Json], key: str) -> dict[str, Json]:
    return found if isinstance(found := configuration.get(key), dict) else {}


def _list(configuration: Mapping[str, Json], key: str) -> list[Json]:
    return found if isinstance(found := configuration.get(key), list) else []
