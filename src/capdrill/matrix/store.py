"""Writes a store: a run that `track` drilled, or the runs of a matrix or of another store.

Each file is whole or absent, and is written after all that it names. So a kill or a full disk
loses only the run that was being written, and several writers need no lock.

A store has the results of one target file for each target. A file that extends another keeps its
id, so nothing else would tell their results apart.
"""

import hashlib
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from capdrill.claims.claim import HANDSHAKE
from capdrill.core.errors import InputError
from capdrill.core.files.writing import json_text, write_atomically
from capdrill.core.jsondata import Json
from capdrill.core.untrusted import printable
from capdrill.matrix.evidence import evidence_folder
from capdrill.matrix.file import open_results, target_json
from capdrill.matrix.proof import copy_proof
from capdrill.matrix.run_folder import MATRIX, latest_run
from capdrill.matrix.store_lists import StoreLists
from capdrill.matrix.walked import Walked
from capdrill.truth.document import read_json
from capdrill.truth.fields import Fields
from capdrill.truth.folding import other_recipe
from capdrill.truth.records import TargetResult
from capdrill.truth.results import Results
from capdrill.truth.rows import Row
from capdrill.truth.store import (
    DIRECT_FORMAT,
    FORMAT_VERSION,
    MARKER,
    ROWS_FOLDER,
    RUNS_FOLDER,
    StoreReader,
    file_name,
    is_store,
)
from capdrill.truth.versions import release_of
from capdrill.truth.vocabulary import UNKNOWN_VERSION, label

PROOFS_FOLDER, REPLACED_FOLDER = "evidence", "replaced"

_VERSIONED = {"format_version": DIRECT_FORMAT}
_ATTRIBUTES = "# Two machines' lists merge by keeping the lines of both.\n*.txt merge=union\n"


def open_store(path: Path) -> Results:
    if not is_store(path):
        hint = "`capdrill track --store` makes one, and `--add` puts a matrix in it"
        raise InputError(f"{path} is not a store, since it has no {MARKER}. {hint}.")
    return open_results(path)


def require_usable(folder: Path) -> None:
    """Refuse a folder before any work. A store may share it with a README, but not with results."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a store is a folder")
    if is_store(folder):
        open_store(folder)
        return
    for name in (MATRIX, ROWS_FOLDER, RUNS_FOLDER, PROOFS_FOLDER):
        if (folder / name).exists():
            raise InputError(f"{folder} has no {MARKER}, but has {name}. Choose another --store.")


def create(folder: Path) -> None:
    require_usable(folder)
    if not is_store(folder):
        _mark(folder, DIRECT_FORMAT)
        write_atomically(folder / RUNS_FOLDER / ".gitattributes", _ATTRIBUTES)


def _mark(folder: Path, version: int) -> None:
    marker = {"format": "capdrill-store", "format_version": version}
    write_atomically(folder / MARKER, json_text(marker))


def as_stored(result: TargetResult) -> TargetResult:
    """What was observed, without what a user's files claimed on that day."""
    cells = {
        row: replace(cell, claims=tuple(each for each in cell.claims if each.source == HANDSHAKE))
        for row, cell in result.cells.items()
    }
    notes = tuple(note for note in result.notes if note not in result.note_sources)
    return replace(result, cells=cells, notes=notes, note_sources={}, in_other_shards=())


def run_name(run: TargetResult, identity: str) -> str:
    """A run's place under runs/ and under evidence/."""
    name = f"{file_name(run.version)}_{run.observed_on}_{identity}"
    return f"{file_name(run.id)}/{file_name(run.surface)}/{name}"


def run_file(folder: Path, name: str) -> Path:
    return folder / RUNS_FOLDER / f"{name}.json"


def write_run(folder: Path, name: str, run: TargetResult) -> None:
    for row in sorted(run.row_names):
        described = {"name": row, **run.rows[row].description(), **_VERSIONED}
        file = folder / ROWS_FOLDER / f"{file_name(row)}.{digest(described)}.json"
        if not file.exists():
            _require_same_shape(file.parent, run.rows[row])
            write_atomically(file, json_text(described))
    stored = target_json(run) | _VERSIONED
    if run.through:
        # An older release would take the run for the agent's own, so it must refuse the store.
        _mark(folder, FORMAT_VERSION)
        stored["format_version"] = FORMAT_VERSION
    write_atomically(run_file(folder, name), json_text(stored))


def _require_same_shape(folder: Path, row: Row) -> None:
    """Readers could make nothing of a row with two shapes, in any version."""
    for file in folder.glob(f"{file_name(row.name)}.*.json"):
        name, shape = read_json(str(file), lambda it: (it.get("name", str), it.get("shape", str)))
        if name == row.name and shape != row.shape:
            raise InputError(
                f"the row {name} has the shape {shape} in {file}, and now has {row.shape}. "
                "Give the new row another name."
            )


def digest(value: Json) -> str:
    return hashlib.sha256(json_text(value).encode()).hexdigest()[:10]


class Recipe(NamedTuple):
    """A target, and the digest of the target file that it is drilled with."""

    id: str
    surface: str
    profile: str
    kind: str
    model: str
    digest: str
    # The gateway, in whichever version.
    through: str = ""

    @classmethod
    def of(cls, run: TargetResult) -> "Recipe":
        through = run.through.name if run.through else ""
        return cls(run.id, run.surface, run.profile, run.kind, run.model, run.recipe, through)

    @property
    def label(self) -> str:
        return label(self.id, self.surface, None, self.profile, self.through)

    def clashes_with(self, other: "Recipe") -> bool:
        same_target = self._replace(digest=other.digest) == other
        return same_target and other_recipe(self.digest, other.digest)


def make_way(folder: Path, recipes: Collection[Recipe], *, replace: bool) -> None:
    """Refuse a store that has runs of other target files, or move them where no reader looks."""
    clashes = dict(_clashes(folder, recipes))
    labels = ", ".join(sorted({recipe.label for recipe in clashes.values()}))
    if clashes and not replace:
        raise InputError(
            f"{folder} has results of {labels} from another target file, or from this one "
            "before it changed. To keep both, use another --store or another `id`. To set the "
            "earlier results aside, add --replace."
        )
    for file in clashes:
        *store, _, agent, surface, name = file.parts
        place = Path(*store, REPLACED_FOLDER, agent, surface, name)
        try:
            place.parent.mkdir(parents=True, exist_ok=True)
            file.replace(place)
        except OSError as error:
            raise InputError(f"cannot move {file} to {place}: {error.strerror}") from None
    if clashes:
        said = f"The runs of {labels} with another target file are now in {REPLACED_FOLDER}/."
        print(printable(said), file=sys.stderr)


def _clashes(folder: Path, recipes: Collection[Recipe]) -> Iterator[tuple[Path, Recipe]]:
    if not is_store(folder):
        return
    store = StoreReader(folder)
    for agent in sorted({recipe.id.lower() for recipe in recipes}):
        for file, run in _filed(store, agent):
            if any(map(Recipe.of(run).clashes_with, recipes)):
                yield file, Recipe.of(run)


def _filed(store: StoreReader, agent: str) -> Iterator[tuple[Path, TargetResult]]:
    return zip(map(Path, store.files(agent)), store.get(agent, ()), strict=True)


@dataclass
class Addition:
    """What a matrix or another store has to put in a store."""

    # The folder that the runs' evidence is relative to.
    source: Path
    # By the identity that each has in a store.
    runs: dict[str, TargetResult] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def read_addition(path: Path) -> Addition:
    """A store's runs keep their identity, and a matrix's get one from what they observed."""
    results = Results.open(latest_run(path))
    addition = Addition(Path(results.folder))
    if results.store is not None:
        for agent in results.agents:
            for file, run in _filed(results.store, agent):
                addition.runs[file.stem.rpartition("_")[2]] = run
        return addition
    for result in map(_observed, results.runs()):
        if not release_of(result.version):
            addition.left_out.append(f"{result.label}: its version is not known")
        elif result.through and result.through.version == UNKNOWN_VERSION:
            addition.left_out.append(f"{result.label}: the gateway's version is not known")
        elif not result.row_names:
            addition.left_out.append(f"{result.label}: nothing of it was observed")
        else:
            addition.runs[digest(target_json(result))] = result
    if not addition.runs:
        raise InputError(f"{path} has nothing to add. {'; '.join(addition.left_out)}".strip())
    return addition


def add(folder: Path, addition: Addition, *, replacing: bool = False) -> int:
    """Put the runs in the store, and return how many were new. Adding twice changes nothing."""
    named = ((run_name(run, file_name(key)), run) for key, run in addition.runs.items())
    new = {name: run for name, run in named if _is_new(run_file(folder, name), run)}
    make_way(folder, set(map(Recipe.of, new.values())), replace=replacing)
    create(folder)
    for name, run in new.items():
        places = dict(_copied(run, addition.source, folder, name))
        cells = {row: replace(c, evidence=places[c.evidence]) for row, c in run.cells.items()}
        write_run(folder, name, replace(run, cells=cells))
    one_of_each = {Recipe.of(run): run for run in addition.runs.values()}
    for run, walked in product(one_of_each.values(), Walked):
        StoreLists.of(folder, run, walked).add(StoreLists.of(addition.source, run, walked))
    return len(new)


def _observed(result: TargetResult) -> TargetResult:
    """A cell whose drill never began says nothing of the agent."""
    cells = result.cells.items()
    began = {row: c for row, c in cells if c.value is not None or c.disputed or c.evidence}
    return as_stored(replace(result, cells=began))


def _is_new(file: Path, run: TargetResult) -> bool:
    """A run that was added while it was still going has fewer rows."""
    if not file.exists():
        return True
    return run.row_names > read_json(str(file), _row_names)


def _row_names(run: Fields) -> set[str]:
    absent = *run.text_by_key("not_applicable"), *run.text_by_key("not_offered")
    return {*run.named("cells"), *absent}


def _copied(run: TargetResult, source: Path, folder: Path, name: str) -> Iterator[tuple[str, str]]:
    """Each place that the run names, and its place in the store. Lost evidence has none."""
    taken: set[str] = set()
    for relative in sorted({cell.evidence for cell in run.cells.values()}):
        place = ""
        if found := evidence_folder(source, relative):
            drill = file_name(found.name) + (f"-{len(taken)}" if found.name in taken else "")
            taken.add(found.name)
            place = f"{PROOFS_FOLDER}/{name}/{drill}"
            copy_proof(found, folder / place)
        yield relative, place
