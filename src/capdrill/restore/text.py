"""A restore packet as text. It is made from the packet's JSON, so that the two cannot disagree."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from capdrill.core.jsondata import Json
from capdrill.core.untrusted import one_line
from capdrill.restore.bounds import listing

Facts = Mapping[str, Json]

_CHECKPOINTS = {
    "cursor": "the agent's cursor",
    "message": "the id of its last message",
    "input": "the id of its input; the agent names none",
}


def packet_text(packet: Facts, ids_of: Mapping[str | None, str] | None = None) -> str:
    parts: dict[str, Callable[[Facts], Iterator[str]]] = {
        "input": partial(_input, ids_of=ids_of or {}),
        "turn": _turn,
        "workspace": _workspace,
        "calls": _calls,
        "runtime": _runtime,
    }
    others = len(packet["other_sessions"])
    more = f" (the log has {others} more)" if others else ""
    rows = [("", f"Session {packet['session'] or 'unknown'}{more}"), ("", "")]
    for number, (name, describe) in enumerate(parts.items(), start=1):
        label = f"{number} {name:<10}{packet[name]['state']:<9}"
        for text in describe(packet[name]):
            rows.append((label, text))
            label = " " * len(label)
    if "matrix" in packet:
        rows += [("", ""), *_losses(packet["matrix"])]
    rows += [("", ""), ("", packet["answer"]), *(("  - ", text) for text in packet["inspect"])]
    return "".join(f"{label}{one_line(text, 2000)}\n" for label, text in rows)


def _input(facts: Facts, ids_of: Mapping[str | None, str]) -> Iterator[str]:
    def describe(sent: Facts) -> str:
        return f"({ids_of.get(sent['id'], 'input')} id {sent['id']}): {sent['text']}"

    accepted = facts["last_accepted"]
    yield f"last accepted {describe(accepted)}" if accepted else "none accepted"
    for sent in facts["uncertain"]:
        yield f"not known to be accepted {describe(sent)}"


def _turn(facts: Facts) -> Iterator[str]:
    if turn := facts["last_completed"]:
        yield f"completed the turn of input {turn['input'] or 'none'}{_when(turn)}"
        yield f"checkpoint {turn['checkpoint'] or 'none'} ({_CHECKPOINTS[turn['checkpoint_is']]})"
    else:
        yield "none completed"
    compaction = facts["compaction"]
    yield (
        f"compaction {compaction['status']}{_when(compaction)}"
        if compaction
        else "no compaction seen"
    )


def _when(facts: Facts) -> str:
    return f" at {facts['at']}" if facts["at"] else ""


def _workspace(facts: Facts) -> Iterator[str]:
    place = None
    for when in ("then", "now"):
        if state := facts[when]:
            if place != (here := f"repository {state['repository']}, worktree {state['worktree']}"):
                yield (place := here)
            revision = str(state["revision"] or "no commit")[:12]
            branch = f" on {state['branch']}" if state["branch"] else ""
            dirty = f"dirty: {listing(state['dirty'])}" if state["dirty"] else "clean"
            yield f"{when}: {revision}{branch}, {dirty}"
        else:
            yield f"{when}: unknown"


def _calls(facts: Facts) -> Iterator[str]:
    if not facts["near_the_break"]:
        yield "none seen near the break"
    for call in facts["near_the_break"]:
        yield f"{call['status']} {call['effect']} {call['id']}: {call['title'] or 'untitled'}"


def _runtime(facts: Facts) -> Iterator[str]:
    route = ", ".join(facts[name] for name in ("endpoint", "account") if facts[name])
    yield f"provider {facts['provider'] or 'unknown'} ({route or 'its route is not stated'})"
    yield f"model {facts['model'] or 'unknown'}, mode {facts['mode'] or 'unknown'}"
    client = f'the client named "{facts["client"]}"' if facts["client"] else "an unnamed client"
    yield f"{client} owns the next action"


def _losses(facts: Facts) -> Iterator[tuple[str, str]]:
    if not facts["target"]:
        yield "", f"Losses on resume are unknown: {facts['reason']}."
        return
    yield "", f"Known losses of {facts['target']}:{'' if facts['losses'] else ' none'}"
    for loss in facts["losses"]:
        yield "  - ", f"{loss['row']}: {loss['value']} ({loss['means']})"
    if facts["unknown"]:
        yield "  - ", f"not known: {', '.join(facts['unknown'])}"
