"""A drill's evidence folder: what it concluded, and the history that it concluded it from."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text
from capdrill.core.history import HISTORY_FORMAT, HISTORY_VERSION, Event
from capdrill.core.jsondata import Json
from capdrill.core.observation import Observation

FORMAT_VERSION = 2
OBSERVATIONS = "observations.json"
HISTORY = "history.jsonl"
RESTORE_PACKET = "restore-packet.json"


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
        setup = tuple(record["repeat"]), record["handshake"], record.get("configuration", {})
        return cls(record["drill"], record["story"], observations, *setup)


def _from_format_1(seen: Json) -> Json:
    """It named a proof's place in the grid only in its sentence."""

    def with_part(proof: Json) -> Json:
        place = re.match(r"(.+?): `(.+)` ", proof["says"]) if seen["row"] == "auto_run" else None
        return proof | {"part": place.groups() if place else ()}

    return seen | {"proofs": list(map(with_part, seen["proofs"]))}


def history_text(events: Iterable[Event]) -> str:
    header = {"format": HISTORY_FORMAT, "format_version": HISTORY_VERSION}
    records = [header, *(event.to_json() for event in events)]
    return "".join(json.dumps(record) + "\n" for record in records)


def evidence_folder(matrix_folder: Path, relative: str) -> Path | None:
    """A cell's evidence, if it is there. A matrix cannot point outside its own folder."""
    if not relative or "\0" in relative:
        return None
    folder = (matrix_folder / relative).resolve()
    inside = folder.is_relative_to(matrix_folder.resolve())
    with suppress(OSError):  # a name that is too long
        return folder if inside and (folder / OBSERVATIONS).is_file() else None
    return None


def read_evidence(folder: Path) -> Evidence:
    path = folder / OBSERVATIONS
    try:
        return Evidence.from_json(json.loads(path.read_bytes()))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not readable as evidence: {error}") from None


def read_history(folder: Path) -> Iterator[Event]:
    path = folder / HISTORY
    try:
        with path.open("rb") as file:
            if json.loads(file.readline())["format_version"] > HISTORY_VERSION:
                raise ValueError("its format is newer than this capdrill reads")
            for line in file:
                yield Event.from_json(json.loads(line))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not readable as a history: {error}") from None
