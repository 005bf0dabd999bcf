"""A folder of results, and how it keeps a newer matrix from destroying what an older one knows."""

import contextlib
import logging
import os
import shutil
from itertools import chain, count
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.files.outputs import is_record, set_aside
from capdrill.core.untrusted import printable
from capdrill.matrix.file import load_matrix
from capdrill.matrix.matrix import Matrix

# Where a failed run goes when the folder holds a matrix that knows more.
FAILED = "failed-run"
# Where the folder's run goes when it is replaced by one that leaves some of its cells out.
PREVIOUS = "previous"

RUN_FORMAT_VERSION = 1

# Cell -> for each version: 0 if it is unknown, 1 for a grid with gaps, 2 for a whole value.
_Knowledge = dict[tuple[str, ...], list[int]]

log = logging.getLogger(__name__)


def latest_run(path: Path) -> Path:
    """What to judge. A folder's own matrix is out of date once a failed run lies beside it."""
    failed = (path if path.is_dir() else path.parent) / FAILED
    if not (failed / "matrix.json").is_file():
        return path
    if path.is_dir():
        log.warning(printable(f"capdrill: reading the latest run, which is in {failed}"))
        return failed
    if path.name == "matrix.json":
        log.warning(printable(f"capdrill: {path} is older than the run in {failed}"))
    return path


def require_replaceable(folder: Path) -> None:
    """Before any work: what a run would replace is something that this capdrill can read."""
    for place in (folder, folder / FAILED):
        if objection := _objection(place):
            raise InputError(f"{objection}. It is left as it is: move it, or choose another --out.")


def _objection(folder: Path) -> str | None:
    matrix, record = folder / "matrix.json", folder / "run.json"
    if matrix.is_dir():
        return f"{matrix} is a folder"
    try:
        if os.path.lexists(matrix):
            load_matrix(matrix)
    except InputError as error:
        return str(error).rstrip(".")
    if os.path.lexists(record) and not is_record(record, RUN_FORMAT_VERSION, "drills"):
        return f"{record}: not the record of a run that this capdrill can read"
    return None


def make_room(folder: Path, matrix: Matrix) -> Path:
    """Where this matrix can be written. Evidence that it would orphan there is gone."""
    # Something may have been put there since the run began, and the run must not be lost either.
    if _objection(folder / FAILED):
        set_aside(folder / FAILED)
    if _objection(folder):
        for name in ("matrix.json", "run.json", "evidence"):
            if os.path.lexists(folder / name):
                set_aside(folder / name)
    before, failed = _matrix_in(folder), _matrix_in(folder / FAILED)
    if _loses(_knowledge(matrix), _knowledge(before)):
        folder, before = folder / FAILED, failed
    else:
        if before and _cells(before) - _cells(matrix):
            _keep_as_previous(folder, before)
        if failed:
            shutil.rmtree(folder / FAILED, ignore_errors=True)
    _remove_evidence(folder, before)
    (folder / "evidence").mkdir(parents=True, exist_ok=True)
    return folder


def _keep_as_previous(folder: Path, before: Matrix) -> None:
    """Only a run that has all the cells of another takes its place."""
    cells = _cells(before)
    for name in chain([PREVIOUS], (f"{PREVIOUS}-{number}" for number in count(2))):
        aside = folder / name
        kept = _matrix_in(aside)
        if _objection(aside) or aside.is_file():
            continue
        if _cells(kept) <= cells:
            break
        if _cells(kept) > cells:
            return
    _remove_evidence(aside, kept)
    (aside / "evidence").mkdir(parents=True, exist_ok=True)
    for name in ("matrix.json", "run.json"):
        with contextlib.suppress(FileNotFoundError):
            shutil.copyfile(folder / name, aside / name)
    for slug in _slugs_in(before):
        with contextlib.suppress(FileNotFoundError):
            (folder / "evidence" / slug).rename(aside / "evidence" / slug)
    log.warning(printable(f"The earlier run had other cells too. It is now in {aside}"))


def _remove_evidence(folder: Path, matrix: Matrix | None) -> None:
    for slug in _slugs_in(matrix):
        shutil.rmtree(folder / "evidence" / slug, ignore_errors=True)


def _matrix_in(folder: Path) -> Matrix | None:
    with contextlib.suppress(InputError):
        return load_matrix(folder / "matrix.json")
    return None


def _slugs_in(matrix: Matrix | None) -> set[str]:
    cells = (
        cell for target in (matrix.targets if matrix else ()) for cell in target.cells.values()
    )
    places = (cell.evidence.split("/") for cell in cells)
    named = {place[1] for place in places if len(place) == 3 and place[0] == "evidence"}
    return named - {"", os.curdir, os.pardir}


def _cells(matrix: Matrix | None) -> set[tuple[str, ...]]:
    return {(*t.setup, row) for t in (matrix.targets if matrix else ()) for row in t.cells}


def _loses(now: _Knowledge, before: _Knowledge) -> bool:
    """The run failed to observe what the old matrix knows, or failed to observe anything."""
    lost = any(min(now[key]) < max(before[key]) for key in now.keys() & before.keys())
    return lost or (any(map(any, before.values())) and not any(map(any, now.values())))


def _knowledge(matrix: Matrix | None) -> _Knowledge:
    found: _Knowledge = {}
    for target in matrix.targets if matrix else ():
        for row, cell in target.cells.items():
            key = target.id, target.surface, target.profile, row
            found.setdefault(key, []).append((cell.value is not None) + (not cell.has_unknown))
    return found
