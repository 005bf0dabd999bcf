"""A drill's evidence folder: what it concluded, and the history that it concluded it from.

The folder holds either all of that, or only a small proof. Both are read here in the same way.
"""

import io
import json
import lzma
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text
from capdrill.core.history import HISTORY_FORMAT, HISTORY_VERSION, Event
from capdrill.core.jsondata import Json, with_texts
from capdrill.core.limits import MIB
from capdrill.core.observation import Observation, Proof

FORMAT_VERSION = 2
OBSERVATIONS = "observations.json"
HISTORY = "history.jsonl"
RESTORE_PACKET = "restore-packet.json"

PROOF = "proof.jsonl.xz"
PROOF_FORMAT = "capdrill-proof"
PROOF_VERSION = 1
PROOF_BYTES = 32 * MIB  # when it is unpacked

_DAMAGE = (
    *(OSError, ValueError, KeyError, TypeError, AttributeError),
    *(OverflowError, RecursionError, lzma.LZMAError),
)


@dataclass(frozen=True)
class Evidence:
    drill: str
    # The drill's docstring: what it does, in a sentence or two.
    story: str
    observations: tuple[Observation, ...]
    # The options of `capdrill run` that repeat this drill, without --row.
    repeat: tuple[str, ...] = ()
    # The agent's answer to `initialize`, where the surface has one.
    handshake: Mapping[str, Json] = field(default_factory=dict)
    # What the target file and its profile give the agent, with the variables as they are written.
    configuration: Mapping[str, Json] = field(default_factory=dict)

    def about(self, row: str) -> Observation | None:
        return next((seen for seen in self.observations if seen.row == row), None)

    def cleaned(self, clean: Callable[[str], str]) -> "Evidence":
        """Only free text changes. The values stay those of the matrix, and `repeat` still runs."""

        def proof(it: Proof) -> Proof:
            return Proof(clean(it.says), it.event, clean(it.excerpt), tuple(map(clean, it.part)))

        observations = tuple(
            replace(seen, reason=clean(seen.reason), proofs=tuple(map(proof, seen.proofs)))
            for seen in self.observations
        )
        setup = with_texts([dict(self.handshake), dict(self.configuration)], clean)
        return Evidence(self.drill, clean(self.story), observations, self.repeat, *setup)

    def text(self) -> str:
        observations = [seen.to_json() for seen in self.observations]
        return json_text(
            vars(self) | {"format_version": FORMAT_VERSION, "observations": observations}
        )

    @classmethod
    def from_json(cls, record: Mapping[str, Json]) -> "Evidence":
        if record["format_version"] > FORMAT_VERSION:
            raise ValueError("its format is newer than this capdrill reads")
        seen = record["observations"]
        seen = map(_from_format_1, seen) if record["format_version"] == 1 else seen
        observations = tuple(map(Observation.from_json, seen))
        if not isinstance(record.get("configuration", {}), dict):
            raise TypeError("its configuration is not an object")
        setup = tuple(record["repeat"]), record["handshake"], record.get("configuration", {})
        return cls(record["drill"], record["story"], observations, *setup)


def _from_format_1(seen: Json) -> Json:
    """Format 1 named a proof's place in the grid only in its sentence."""

    def with_part(proof: Json) -> Json:
        place = re.match(r"(.+?): `(.+)` ", proof["says"]) if seen["row"] == "auto_run" else None
        return proof | {"part": place.groups() if place else ()}

    return seen | {"proofs": list(map(with_part, seen["proofs"]))}


def history_text(events: Iterable[Event]) -> str:
    header = {"format": HISTORY_FORMAT, "format_version": HISTORY_VERSION}
    records = [header, *(event.to_json() for event in events)]
    return "".join(json.dumps(record) + "\n" for record in records)


def events_in(text: str) -> Iterator[Event]:
    """The reverse of `history_text`."""
    return _events(iter(text.encode().splitlines()), HISTORY_VERSION)


def evidence_folder(matrix_folder: Path, relative: str) -> Path | None:
    """A cell's evidence, if it is there. A matrix cannot point outside its own folder."""
    if not relative or "\0" in relative:
        return None
    folder = (matrix_folder / relative).resolve()
    with suppress(OSError):  # a name that is too long
        file = evidence_file(folder)
        return folder if file.is_relative_to(matrix_folder.resolve()) and file.is_file() else None
    return None


def is_small(folder: Path) -> bool:
    """Whether a folder holds only a proof, from which much was cut."""
    return evidence_file(folder).name != OBSERVATIONS


def evidence_file(folder: Path) -> Path:
    """The file with a folder's observations. The full evidence counts before a proof."""
    files = (folder / OBSERVATIONS, folder / PROOF, proof_in_place_of(folder))
    return next(filter(Path.is_file, files), files[0])


def proof_in_place_of(folder: Path) -> Path:
    """A folder takes a block of the disk, which is more than most proofs have."""
    return Path(f"{folder}.{PROOF}")


def read_evidence(folder: Path) -> Evidence:
    path = evidence_file(folder)
    try:
        if is_small(folder):
            return Evidence.from_json(_header(_unpacked(path), PROOF_VERSION)["evidence"])
        return Evidence.from_json(json.loads(path.read_bytes()))
    except _DAMAGE as error:
        raise InputError(f"{path}: not readable as evidence: {error}") from None


def read_history(folder: Path) -> Iterator[Event]:
    path = evidence_file(folder) if is_small(folder) else folder / HISTORY
    try:
        if is_small(folder):
            yield from _events(_unpacked(path), PROOF_VERSION)
        else:
            with path.open("rb") as file:
                yield from _events(file, HISTORY_VERSION)
    except _DAMAGE as error:
        raise InputError(f"{path}: not readable as a history: {error}") from None


def _events(lines: Iterator[bytes], newest: int) -> Iterator[Event]:
    _header(lines, newest)
    for line in lines:
        yield Event.from_json(json.loads(line))


def _header(lines: Iterator[bytes], newest: int) -> Json:
    header = json.loads(next(lines, b""))
    if header["format_version"] > newest:
        raise ValueError("its format is newer than this capdrill reads")
    return header


def _unpacked(path: Path) -> Iterator[bytes]:
    """The lines of a proof. A few kilobytes from a stranger could unpack to gigabytes."""
    too_large = f"it unpacks to more than {PROOF_BYTES // MIB} MiB"
    if path.stat().st_size > PROOF_BYTES:
        raise ValueError(too_large)
    unpacker = lzma.LZMADecompressor(lzma.FORMAT_XZ, memlimit=128 * MIB)
    text = unpacker.decompress(path.read_bytes(), PROOF_BYTES)
    if not unpacker.eof:
        raise ValueError(too_large if len(text) == PROOF_BYTES else "it is cut short")
    return io.BytesIO(text)
