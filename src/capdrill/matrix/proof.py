"""A drill's evidence in a form that is small enough to commit, and safe to publish.

It keeps what a proof cites, and the calls that led there: all that the client did, the agent's
answers and questions, the same between a gateway and its agent, and the scripted model's replies.
An event keeps its number, so a gap in the numbers is an event that was left out. Inside an event,
a mark stands for what was cut, and no nonce is cut: one that is missing from a cut message was
missing from the whole one.
"""

import json
import lzma
import math
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from capdrill.core.errors import InputError
from capdrill.core.files.writing import write_atomically
from capdrill.core.history import NONCE, Event, Kind
from capdrill.core.jsondata import Json, dig
from capdrill.core.limits import MIB
from capdrill.core.secrets import Secrets, secret_flags
from capdrill.matrix.evidence import (
    HISTORY,
    PROOF,
    PROOF_FORMAT,
    PROOF_VERSION,
    Evidence,
    evidence_file,
    is_small,
    proof_in_place_of,
    read_evidence,
    read_history,
)
from capdrill.model.dialects import CONVERSATIONS

# A drill that could not tell has no proof, so its end is all there is to show.
LAST_EVENTS = 8
# Beyond this, only what is cited is kept.
MOST_BYTES = 4 * MIB

CLIENT = frozenset(
    {Kind.STEP, Kind.START, Kind.SIGNAL, Kind.HANGUP, Kind.TO_AGENT, Kind.KEYS, Kind.TURN}
)
_ALWAYS = CLIENT | {Kind.EXIT, Kind.TURN_END, Kind.MODEL_REPLY, Kind.GAP}
_ANSWERS = ("result", "response", "control_response", "control_request", "error")
# Characters of JSON for an event that a proof cites, for the client's, and for any other.
_CITED_SIZE, _CLIENT_SIZE, _OTHER_SIZE = 2500, 2000, 450
# The default dictionary would take 100 MB to write a few kilobytes.
_XZ = [{"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": MIB, "pb": 0, "nice_len": 273}]

CUT = "[cut]"
AROUND_NONCE = 24
# Up to this length, a string is a name or an id, and a part of it would be of no use.
NAME_LENGTH = 64
# Of the rest of a model request, only words stay, such as a role.
WORD_LENGTH = 24


class Limits(NamedTuple):
    characters: int
    items: int
    depth: int


# From mild to harsh. Long texts and menus go first, then whatever is nested deepest.
_LIMITS = (
    Limits(4000, 100, 50),
    Limits(600, 20, 50),
    Limits(200, 8, 50),
    *(Limits(NAME_LENGTH, 4, depth) for depth in (50, 6, 5, 4)),
    Limits(NAME_LENGTH, 0, 4),
    Limits(NAME_LENGTH, 0, 3),
)


class Candidate(NamedTuple):
    """An event that asks for room. Rank 0 is served first."""

    seq: int
    rank: int
    size: int = 1


def that_fit(
    candidates: Iterable[Candidate], goals: Iterable[int], rooms: Sequence[float]
) -> set[int]:
    """The events to keep: rank by rank, and within a rank the nearest to a goal first.

    An event is kept if all that is kept then takes no more than the room of its rank.
    """
    marks = sorted(goals)

    def precedence(each: Candidate) -> tuple[int, int, int]:
        place = bisect(marks, each.seq)
        distances = (abs(goal - each.seq) for goal in marks[max(place - 1, 0) : place + 1])
        return each.rank, min(distances, default=0), each.seq

    kept, taken = set(), 0
    for each in sorted(candidates, key=precedence):
        if taken + each.size <= rooms[each.rank]:
            kept.add(each.seq)
            taken += each.size
    return kept


def write_proof(evidence: Evidence, events: Iterable[Event], folder: Path) -> None:
    history = list(events)
    evidence, kept = _cut_down(evidence, history)
    header = {
        "format": PROOF_FORMAT,
        "format_version": PROOF_VERSION,
        "events_before_cutting": len(history),
        "evidence": json.loads(evidence.text()),
    }
    records = [header, *(event.to_json() for event in kept)]
    text = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    packed = lzma.compress(text.encode(), check=lzma.CHECK_CRC32, filters=_XZ)
    write_atomically(folder / PROOF, packed)


def copy_proof(source: Path, folder: Path) -> None:
    """Writes the proof of a folder of either form. It may be a stranger's: no link is followed."""
    files = [evidence_file(source), *([] if is_small(source) else [source / HISTORY])]
    for path in (source, *files):
        if path.is_symlink() or (path.exists() and not (path.is_file() or path.is_dir())):
            raise InputError(f"{path}: a link or a device is not copied as evidence")
    evidence = read_evidence(source)
    events = list(read_history(source)) if files[-1].exists() else []
    if is_small(source):
        write_atomically(folder / PROOF, files[0].read_bytes())
    else:
        try:
            write_proof(evidence, events, folder)
        except (TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{source}: not readable as evidence: {error}") from None


def flatten(folder: Path) -> None:
    """Puts a folder's proof in the folder's place. A cell goes on naming the folder."""
    (folder / PROOF).replace(proof_in_place_of(folder))
    folder.rmdir()


def read_proof(folder: Path) -> tuple[Evidence, list[Event]]:
    """A folder's evidence in the small form, whichever form it has."""
    evidence, history = read_evidence(folder), list(read_history(folder))
    return (evidence, history) if is_small(folder) else _cut_down(evidence, history)


def _cut_down(evidence: Evidence, history: Sequence[Event]) -> tuple[Evidence, list[Event]]:
    """Secrets go before anything is cut, since the evidence of an older release may have some."""
    starts = [event.data.get("argv") for event in history if "argv" in event.data]
    clean = Secrets([dict(evidence.configuration), {"secret": secret_flags(starts)}]).remove
    proofs = [proof for seen in evidence.observations for proof in seen.proofs]
    cited = {proof.event for proof in proofs if proof.event is not None}
    in_full = {proof.event for proof in proofs if not proof.part}
    wanted = {*_leading_up(history), *_echoes_of_failures(history)}
    if any(seen.value is None and seen.applies for seen in evidence.observations):
        wanted |= {event.seq for event in history[-LAST_EVENTS:]}
    small = [
        _small(event.cleaned(clean), event.seq in in_full)
        for event in history
        if event.seq in cited or event.seq in wanted
    ]
    candidates = (
        Candidate(event.seq, 0 if event.seq in cited else 1, len(json.dumps(event.data)))
        for event in small
    )
    fitting = that_fit(candidates, cited, (math.inf, MOST_BYTES))
    kept = [event for event in small if event.seq in fitting]
    evidence = evidence.cleaned(clean)
    return replace(evidence, handshake=fitted(evidence.handshake, _CITED_SIZE)), kept


def _is_call(message: Json) -> bool:
    """An answer to the client, a question to it, or an error. The rest is streaming chatter."""
    if dig(message, "method"):
        return "id" in message or message["method"] == "error"
    if kind := dig(message, "type"):
        return str(kind).endswith((*_ANSWERS, "_request", ".asked"))
    return isinstance(message, dict)


def _is_traced_call(event: Event) -> bool:
    """All that a gateway sent is kept, so that what a trace lacks was not sent."""
    is_heard = event.data.get("way") == "from_agent"
    return event.kind is Kind.TRACE and (not is_heard or _is_call(event.data.get("message")))


def _leading_up(history: Sequence[Event]) -> Iterator[int]:
    # What the agent said last without being asked, which on some surfaces ends a turn.
    last_word: Event | None = None
    complaints: dict[str, list[int]] = {}
    for event in history:
        process = str(event.data.get("process"))
        answer = event.kind is Kind.FROM_AGENT and _is_call(event.data.get("message"))
        if answer or event.kind in _ALWAYS or _is_traced_call(event):
            yield event.seq
        if last_word and (event.kind in CLIENT or event.kind is Kind.TURN_END):
            yield last_word.seq
        if event.kind is Kind.EXIT and event.data.get("status") not in (0, -9, -15):
            yield from complaints.get(process, [])[-2:]
        if event.kind is Kind.STDERR:
            complaints.setdefault(process, []).append(event.seq)
        if answer or event.kind in CLIENT:
            last_word = None
        elif event.kind in (Kind.MODEL_REPLY, Kind.STDOUT, Kind.SCREEN) or (
            last_word and event.kind is Kind.FROM_AGENT
        ):
            last_word = event


def _echoes_of_failures(history: Sequence[Event]) -> Iterator[int]:
    """Where the agent first passes on what the provider said when it failed, however it does."""
    failure = ""
    for event in history:
        if event.kind is Kind.MODEL_REPLY and event.data.get("status", 200) != 200:
            failure = str(event.data.get("text") or "")
        elif failure and "process" in event.data and failure in str(event.data):
            failure = ""
            yield event.seq


def _small(event: Event, cited: bool) -> Event:
    is_sent = event.kind in CLIENT or event.data.get("way") == "to_agent"
    size = _CITED_SIZE if cited else _CLIENT_SIZE if is_sent else _OTHER_SIZE
    data = {
        key: small_request(value, newest_only=not cited)
        if event.kind is Kind.MODEL_REQUEST and key == "body"
        else fitted(value, size)
        for key, value in event.data.items()
    }
    return replace(event, seconds=round(event.seconds, 1), data=data)


def fitted(value: Json, size: int) -> Json:
    """As much of a value as fits in about `size` characters of JSON."""
    for limits in _LIMITS:
        small = _cut(value, limits)
        if len(json.dumps(small)) <= size:
            break
    return small


def _cut(value: Json, limits: Limits) -> Json:
    if isinstance(value, str):
        return _shortened(value, limits.characters)
    if not isinstance(value, dict | list) or not value:
        return value
    if limits.depth <= 0 and not _has_nonce(value):
        return CUT
    inner = limits._replace(depth=limits.depth - 1)
    if isinstance(value, dict):
        return {key: _cut(each, inner) for key, each in value.items()}
    needed = (number + 1 for number, each in enumerate(value) if _has_nonce(each))
    end = max([limits.items, *needed])
    kept = [
        _cut(each, inner) if number < limits.items or _has_nonce(each) else CUT
        for number, each in enumerate(value[:end])
    ]
    return [*kept, f"[cut: {len(value) - end} items]"] if len(value) > end else kept


def small_request(body: Json, newest_only: bool = False) -> Json:
    """A model request: its nonces, each in its place, and the end of its conversation.

    With `newest_only` the earlier messages go, nonces and all. That is for a grid, where
    each of a hundred proofs is about the last message of one long conversation.
    """
    if not isinstance(body, dict):
        return fitted(body, 400)
    small = {key: _nonces(each) for key, each in body.items() if key not in CONVERSATIONS}
    for key in filter(body.__contains__, CONVERSATIONS):
        if isinstance(body[key], list) and body[key]:
            *earlier, newest = body[key]
            gone = [f"[cut: {len(earlier)} items]"] if earlier else []
            kept = gone if newest_only else list(map(_nonces, earlier))
            small[key] = [*kept, fitted(newest, 500)]
        else:
            small[key] = _nonces(body[key])
    return small


def _nonces(value: Json) -> Json:
    if not _has_nonce(value):
        if isinstance(value, dict | list) or len(str(value)) > WORD_LENGTH:
            return CUT
        return value
    if isinstance(value, dict):
        return {key: _nonces(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_nonces, value))
    return _shortened(value, 0)


def _has_nonce(value: Json) -> bool:
    return bool(NONCE.search(value if isinstance(value, str) else json.dumps(value)))


def _shortened(text: str, length: int) -> str:
    """A text's start and end, which together have that length, and the words around each nonce."""
    if len(text) <= length:
        return text
    spans = [
        (0, length // 2),
        *((hit.start() - AROUND_NONCE, hit.end() + AROUND_NONCE) for hit in NONCE.finditer(text)),
        (len(text) - length // 2, len(text)),
    ]
    parts, done = [], 0
    for start, end in sorted(spans):
        mark = f"[cut: {start - done} characters]"
        if start - done > len(mark):
            parts.append(mark)
            done = start
        parts.append(text[done:end])
        done = max(done, end)
    return "".join(parts)
