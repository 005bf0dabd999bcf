"""The folder that `--out` names.

It holds the latest run, and the run that this replaced moves to `earlier/N`. An earlier run is
removed only once later ones in the folder hold every value that it knows.
"""

import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from capdrill.core.errors import InputError
from capdrill.core.files.outputs import is_record, left_alone
from capdrill.core.untrusted import printable
from capdrill.matrix.evidence import OBSERVATIONS, PROOF, evidence_folder
from capdrill.matrix.file import open_results
from capdrill.truth.records import Cell
from capdrill.truth.results import Results
from capdrill.truth.store import is_store

MATRIX, RECORD, EVIDENCE, EARLIER = "matrix.json", "run.json", "evidence", "earlier"
# In a folder of an older release, the latest run is here if it failed.
FAILED = "failed-run"

RUN_FORMAT_VERSION = 1

log = logging.getLogger(__name__)


def latest_run(path: Path) -> Path:
    """The latest run is the path itself, unless an older release put a failed run beside it."""
    failed = (path if path.is_dir() else path.parent) / FAILED
    if not (failed / MATRIX).is_file():
        return path
    if path.is_dir():
        log.warning(printable(f"capdrill: reading the latest run, which is in {failed}"))
        return failed
    if path.name == MATRIX:
        log.warning(printable(f"capdrill: {path} is older than the run in {failed}"))
    return path


def require_replaceable(folder: Path) -> None:
    """A run is refused before any work if its folder holds something other than runs."""
    if is_store(folder):
        raise InputError(
            f"{folder} is a store. Choose another --out, and add that with `track --add`."
        )
    try:
        for path in (folder / EVIDENCE, folder / EARLIER):
            if os.path.lexists(path) and not path.is_dir():
                raise InputError(f"{path} is not a folder")
        _read_run(folder)
    except InputError as error:
        raise left_alone(str(error).rstrip(".")) from None


def replace_run(folder: Path, draft: Path) -> None:
    """The run in `draft`, which is on the same disk, becomes the folder's.

    A kill at any step loses nothing: the old run is whole in `earlier` before any of it goes.
    Nor does a matrix ever lie beside another run's evidence: it goes first, and comes last.
    """
    arriving = sorted(path.name for path in draft.glob(f"{EVIDENCE}/*"))
    with _locked(folder):
        kept = [_retire(folder, folder, draft, arriving)]
        if (folder / FAILED / MATRIX).is_file():
            kept.append(_retire(folder / FAILED, folder, draft))
            _remove_if_empty(folder / FAILED)
        for name in arriving:
            (folder / EVIDENCE).mkdir(exist_ok=True)
            (draft / EVIDENCE / name).rename(folder / EVIDENCE / name)
        for name in (RECORD, MATRIX):
            if (draft / name).exists():
                (draft / name).rename(folder / name)
        _prune(folder)
    for place in filter(Path.exists, kept):
        log.warning(printable(f"Kept what this run does not repeat in {place}"))


def _retire(run: Path, folder: Path, draft: Path, arriving: Iterable[str] = ()) -> Path:
    """A run moves to the next place in `earlier`, with whatever is in the new evidence's way."""
    names = list(arriving)
    with suppress(InputError):  # what has turned up during the run moves without being understood
        names += _evidence_names(open_results(run / MATRIX))
    parts = _parts(run, names)
    copy = draft / EARLIER
    (copy / EVIDENCE).mkdir(parents=True)
    for part in parts:
        if part.is_dir():
            shutil.copytree(part, copy / part.relative_to(run), symlinks=True, copy_function=_link)
        else:
            _link(part, copy / part.relative_to(run))
    number = max((int(each.name) for each in _earlier_runs(folder)), default=0) + 1
    (folder / EARLIER).mkdir(exist_ok=True)
    place = copy.rename(folder / EARLIER / str(number))
    _remove(parts)
    return place


def _prune(folder: Path) -> None:
    known = _known(folder, open_results(folder))
    for run in sorted(_earlier_runs(folder), key=lambda each: -int(each.name)):
        with suppress(InputError, OSError):  # what cannot be read, or removed, stays
            matrix = _read_run(run)
            if more := _known(run, matrix) - known:
                known |= more
            elif not run.is_symlink():
                drilled = (path.name for path in run.glob(f"{EVIDENCE}/*") if _holds_drills(path))
                _remove(_parts(run, [*_evidence_names(matrix), *drilled]))
                _remove_if_empty(run)
    _remove_if_empty(folder / EARLIER)


def _known(run: Path, matrix: Results) -> set[tuple[object, ...]]:
    """Each value counts with its whole setup, and once more if its evidence is there."""
    known: set[tuple[object, ...]] = set()
    for target in matrix.targets:
        setup = target.setup, target.engine, target.recipe, target.as_of, target.isolation
        known.update((setup, row) for row in target.not_applicable)
        for row, cell in target.cells.items():
            values = [(setup, row, value) for value in _values(cell)]
            known.update(values)
            if evidence_folder(run, cell.evidence):
                known.update((*value, EVIDENCE) for value in values)
    return known


def _values(cell: Cell) -> Iterator[object]:
    if isinstance(cell.value, dict):
        for grid in (cell.value, cell.started):
            for mode, outcomes in grid.items():
                yield from ((mode, key, got) for key, got in outcomes.items() if got is not None)
    elif cell.value is not None:
        yield repr(cell.value)


def _read_run(run: Path) -> Results:
    """A folder without a matrix has an empty one. Files of another kind raise InputError."""
    if (run / MATRIX).is_dir():
        raise InputError(f"{run / MATRIX} is a folder")
    if os.path.lexists(run / RECORD) and not is_record(run / RECORD, RUN_FORMAT_VERSION, "drills"):
        raise InputError(f"{run / RECORD}: not the record of a run that this capdrill can read")
    return open_results(run / MATRIX) if os.path.lexists(run / MATRIX) else Results.of(())


def _earlier_runs(folder: Path) -> list[Path]:
    return [path for path in folder.glob(f"{EARLIER}/*") if path.name.isdecimal()]


def _evidence_names(matrix: Results) -> set[str]:
    places = (cell.evidence.split("/") for each in matrix.targets for cell in each.cells.values())
    return {place[1] for place in places if len(place) > 1 and place[0] == EVIDENCE}


def _parts(run: Path, evidence: Iterable[str]) -> list[Path]:
    """A run's files, the matrix first. Any other file in its folder is the user's."""
    names = {name.removesuffix(f".{PROOF}") for name in evidence}
    found = (it for it in run.glob(f"{EVIDENCE}/*") if it.name.removesuffix(f".{PROOF}") in names)
    return [path for path in (run / MATRIX, run / RECORD, *found) if path.exists()]


def _holds_drills(path: Path) -> bool:
    """No cell names the evidence of a target to which no row applied, or of a killed run."""
    return any(path.glob(f"*/{OBSERVATIONS}")) or any(path.glob(f"*.{PROOF}"))


def _link(source: str | Path, copy: str | Path) -> None:
    try:
        os.link(Path(source).resolve(), copy)
    except OSError:  # a file system without hard links
        shutil.copy2(source, copy)


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def _remove_if_empty(run: Path) -> None:
    for path in (run / EVIDENCE, run):
        with suppress(OSError):
            path.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Two runs may end at the same moment. The folder itself is locked, so no file is left."""
    from filelock import lock_descriptor  # slow to import

    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # a file system without locks
            lock_descriptor(handle)
        yield
    finally:
        os.close(handle)
