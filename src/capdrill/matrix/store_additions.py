"""Puts a matrix in a store, or another store. What is there already is not put there again."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.matrix import store
from capdrill.matrix.evidence import evidence_folder
from capdrill.matrix.file import as_input_error, load_document, matrix_path, target_json
from capdrill.matrix.proof import copy_proof
from capdrill.matrix.run_folder import latest_run
from capdrill.matrix.store_recipes import Recipe, make_way
from capdrill.truth.document import read_json
from capdrill.truth.records import TargetResult
from capdrill.truth.store import file_name, is_store
from capdrill.truth.versions import release_of


@dataclass
class Addition:
    # The folder that the runs' evidence is relative to.
    source: Path
    # By the identity that each has in a store.
    runs: dict[str, TargetResult] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def read_addition(path: Path) -> Addition:
    if is_store(path):
        other = store.open_store(path)
        with as_input_error():
            named = (zip(other.files(a), other.runs(a), strict=True) for a in other.agents)
            runs = {Path(file).stem.rpartition("_")[2]: run for each in named for file, run in each}
        return Addition(Path(other.folder), runs)
    path = latest_run(path)
    addition = Addition(matrix_path(path).parent)
    for result in map(_observed, load_document(path).targets):
        if not release_of(result.version):
            addition.left_out.append(f"{result.label}: its version is not known")
        elif not result.row_names:
            addition.left_out.append(f"{result.label}: nothing of it was observed")
        else:
            addition.runs[store.digest(target_json(result))] = result
    if not addition.runs:
        raise InputError(f"{path} has nothing to add. {'; '.join(addition.left_out)}".strip())
    return addition


def add(folder: Path, addition: Addition, *, replacing: bool = False) -> int:
    """Puts the runs in the store, and returns how many were new."""
    named = ((store.run_name(run, file_name(key)), run) for key, run in addition.runs.items())
    new = {name: run for name, run in named if _is_new(store.run_file(folder, name), run)}
    make_way(folder, set(map(Recipe.of, new.values())), replace=replacing)
    store.create(folder)
    for name, run in new.items():
        places = dict(_copied(run, addition.source, folder, name))
        cells = {row: replace(c, evidence=places[c.evidence]) for row, c in run.cells.items()}
        store.write_run(folder, name, replace(run, cells=cells))
    for agent, surface in {(run.id, run.surface) for run in addition.runs.values()}:
        there, here = (addition.source, agent, surface), (folder, agent, surface)
        store.write_releases(*here, store.read_releases(*there))
        store.write_checked(*here, store.read_checked(*there))
        store.write_listing(*here, store.read_listing(*there))
        store.write_tracked_rows(*here, store.read_tracked_rows(*there))
    return len(new)


def _observed(result: TargetResult) -> TargetResult:
    """A cell whose drill never began says nothing of the agent."""
    cells = result.cells.items()
    began = {row: c for row, c in cells if c.value is not None or c.disputed or c.evidence}
    return store.as_stored(replace(result, cells=began))


def _is_new(file: Path, run: TargetResult) -> bool:
    """A run that was added while it was still going has fewer rows."""
    if not file.exists():
        return True
    with as_input_error():
        kept = read_json(
            str(file), lambda it: {*it.named("cells"), *it.text_by_key("not_applicable")}
        )
    return run.row_names > kept


def _copied(run: TargetResult, source: Path, folder: Path, name: str) -> Iterator[tuple[str, str]]:
    """Each place that the run names, and its place in the store. Lost evidence has none."""
    taken: set[str] = set()
    for relative in sorted({cell.evidence for cell in run.cells.values()}):
        place = ""
        if found := evidence_folder(source, relative):
            drill = file_name(found.name) + (f"-{len(taken)}" if found.name in taken else "")
            taken.add(found.name)
            place = f"{store.PROOFS_FOLDER}/{name}/{drill}"
            copy_proof(found, folder / place)
        yield relative, place
