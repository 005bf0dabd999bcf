"""A merge on disk: the matrices, and the evidence that they point to."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

from capdrill.core.errors import InputError
from capdrill.matrix.evidence import PROOF, evidence_file, proof_in_place_of
from capdrill.matrix.file import load_matrix, matrix_path, save_matrix
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.merge import Merged, check_shards, merge
from capdrill.matrix.proof import copy_proof, flatten
from capdrill.matrix.run_folder import latest_run, make_room, require_replaceable

EVIDENCE = "evidence"


def merge_folders(paths: Sequence[Path], out: Path, proofs: bool = False) -> tuple[Merged, Path]:
    """Also returns where the matrix went. `out` may be an input: all is read and copied first.

    With `proofs`, the evidence is cut down to its small form.
    """
    matrices = {matrix_path(path).resolve(): load_matrix(path) for path in map(latest_run, paths)}
    require_replaceable(out)
    check_shards(list(matrices.values()))
    try:
        out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".merge-", dir=out) as name:
            stage = Path(name)
            merged = merge(
                [_staged(each, path.parent, stage, proofs) for path, each in matrices.items()]
            )
            if (out / "matrix.json").resolve() not in matrices:
                out = make_room(out, merged.matrix)
                (out / "run.json").unlink(missing_ok=True)
            _move_evidence(stage, out)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror or error}") from None
    save_matrix(merged.matrix, out / "matrix.json")
    return merged, out / "matrix.json"


def _move_evidence(stage: Path, out: Path) -> None:
    new = sorted(path.name for path in stage.glob(f"{EVIDENCE}/*"))
    # An older folder would be read before the proof that takes its place.
    for name in {*new, *(each.removesuffix(f".{PROOF}") for each in new)} - {"", ".", ".."}:
        if (out / EVIDENCE / name).exists():
            (out / EVIDENCE / name).rename(stage / f"replaced-{name}")
    for name in new:
        (out / EVIDENCE).mkdir(exist_ok=True)
        (stage / EVIDENCE / name).rename(out / EVIDENCE / name)


def _staged(matrix: Matrix, folder: Path, stage: Path, proofs: bool) -> Matrix:
    """The matrix with its evidence copied into the stage. Evidence that is gone is not named."""
    wanted = {cell.evidence for target in matrix.targets for cell in target.cells.values()}
    moved = {relative: _copy(folder, relative, stage, proofs) for relative in sorted(wanted)}
    targets = []
    for target in matrix.targets:
        cells = {row: replace(c, evidence=moved[c.evidence]) for row, c in target.cells.items()}
        targets.append(replace(target, cells=cells))
    return Matrix.of(targets, matrix.shard)


def _copy(folder: Path, relative: str, stage: Path, proofs: bool) -> str:
    source = (folder / relative.replace("\0", "")).resolve()
    # A matrix comes from another machine: it must not get any other file of this one published.
    if folder / EVIDENCE not in source.parents:
        return ""
    small = proofs or not source.is_dir()
    if small and not evidence_file(source).is_file():
        return ""
    name = source.relative_to(folder).as_posix()
    names = chain([name], (f"{name}-{n}" for n in count(2)))
    free = next(each for each in names if not _is_taken(stage / each))
    if small:
        copy_proof(source, stage / free)
        flatten(stage / free)
    else:
        shutil.copytree(source, stage / free, ignore=_links_and_devices)
    return free


def _is_taken(folder: Path) -> bool:
    return folder.exists() or proof_in_place_of(folder).exists()


def _links_and_devices(folder: str, names: list[str]) -> list[str]:
    paths = [Path(folder, name) for name in names]
    return [
        path.name for path in paths if path.is_symlink() or not (path.is_file() or path.is_dir())
    ]
