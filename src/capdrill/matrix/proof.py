"""A drill's evidence in a form that is small enough to commit, and safe to publish.

It keeps what a proof cites, and the calls that led there: all that the client did, the agent's
answers and questions, and the scripted model's replies. An event keeps its number, so a gap in
the numbers is an event that was left out. Inside an event, a mark stands for what was cut.
"""

import json
import lzma
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.files.writing import write_atomically
from capdrill.core.history import Event, Kind
from capdrill.core.jsondata import Json, dig
from capdrill.core.limits import MIB
from capdrill.core.secrets import Secrets, secret_flags
from capdrill.matrix.cutting import fitted, small_request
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
    """From either form. The source may be a stranger's, so a link in it is never followed."""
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
    """The small form, whichever form the folder has."""
    evidence, history = read_evidence(folder), list(read_history(folder))
    return (evidence, history) if is_small(folder) else _cut_down(evidence, history)


def _cut_down(evidence: Evidence, history: Sequence[Event]) -> tuple[Evidence, list[Event]]:
    """An older release left secrets in the evidence. They go before anything is cut."""
    starts = [event.data.get("argv") for event in history if event.kind is Kind.START]
    clean = Secrets([dict(evidence.configuration), {"secret": secret_flags(starts)}]).remove
    proofs = [proof for seen in evidence.observations for proof in seen.proofs]
    cited = {proof.event for proof in proofs}
    in_full = {proof.event for proof in proofs if not proof.part}
    wanted = {*_leading_up(history), *_echoes_of_failures(history)}
    if any(seen.value is None and seen.applies for seen in evidence.observations):
        wanted |= {event.seq for event in history[-LAST_EVENTS:]}
    kept, written = [], 0
    for event in history:
        if event.seq in cited or (event.seq in wanted and written < MOST_BYTES):
            kept.append(_small(event.cleaned(clean), event.seq in in_full))
            written += len(json.dumps(kept[-1].data))
    evidence = evidence.cleaned(clean)
    return replace(evidence, handshake=fitted(evidence.handshake, _CITED_SIZE)), kept


def _is_call(message: Json) -> bool:
    """An answer to the client, a question to it, or an error. The rest is streaming chatter."""
    if dig(message, "method"):
        return "id" in message or message["method"] == "error"
    if kind := dig(message, "type"):
        return str(kind).endswith((*_ANSWERS, "_request", ".asked"))
    return isinstance(message, dict)


def _leading_up(history: Sequence[Event]) -> Iterator[int]:
    # What the agent said last without being asked, which on some surfaces ends a turn.
    last_word: Event | None = None
    complaints: dict[str, list[int]] = {}
    for event in history:
        process = str(event.data.get("process"))
        answer = event.kind is Kind.FROM_AGENT and _is_call(event.data.get("message"))
        if answer or event.kind in _ALWAYS:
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
    size = _CITED_SIZE if cited else _CLIENT_SIZE if event.kind in CLIENT else _OTHER_SIZE
    data = {
        key: small_request(value, newest_only=not cited)
        if event.kind is Kind.MODEL_REQUEST and key == "body"
        else fitted(value, size)
        for key, value in event.data.items()
    }
    return replace(event, seconds=round(event.seconds, 1), data=data)
