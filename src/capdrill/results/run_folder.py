"""A folder of results, and how it keeps a newer matrix from destroying what an older one knows."""

import contextlib
import logging
import os
import shutil
from itertools import chain, count
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.untrusted import printable
from capdrill.results.matrix import Matrix
from capdrill.results.matrix_file import load_matrix

# Where a failed run goes when the folder holds a matrix that knows more.
FAILED = "failed-run"
# Where the folder's run goes when it is replaced by one that leaves some of its cells out.
PREVIOUS = "previous"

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


def make_room(folder: Path, matrix: Matrix) -> Path:
    """Where this matrix can be written. Evidence that it would orphan there is gone."""
    before, failed = _matrix_in(folder), _matrix_in(folder / FAILED)
    known, knows = _knowledge(before), _knowledge(matrix)
    if _loses(knows, known):
        folder, before = folder / FAILED, failed
    else:
        if before and known.keys() - knows.keys():
            _set_aside(folder, before, known)
        if failed:
            shutil.rmtree(folder / FAILED, ignore_errors=True)
    _remove_evidence(folder, before)
    (folder / "evidence").mkdir(parents=True, exist_ok=True)
    return folder


def _set_aside(folder: Path, before: Matrix, known: _Knowledge) -> None:
    """Only a run that has all the cells of another takes its place."""
    for name in chain([PREVIOUS], (f"{PREVIOUS}-{number}" for number in count(2))):
        aside = folder / name
        kept = _matrix_in(aside)
        cells = _knowledge(kept).keys()
        if cells <= known.keys():
            break
        if cells > known.keys():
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
