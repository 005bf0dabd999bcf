"""A merge on disk: the matrices, and the evidence that they point to."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

from capdrill.core.errors import InputError
from capdrill.matrix.evidence import evidence_file, proof_in_place_of
from capdrill.matrix.file import load_matrix, matrix_path, save_matrix
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.merge import Merged, check_shards, merge
from capdrill.matrix.proof import copy_proof, flatten
from capdrill.matrix.run_folder import (
    EVIDENCE,
    MATRIX,
    RECORD,
    latest_run,
    replace_run,
    require_replaceable,
)


def merge_folders(paths: Sequence[Path], out: Path, proofs: bool = False) -> Merged:
    """`out` may be an input: all is read and copied first.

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
            save_matrix(merged.matrix, stage / MATRIX)
            # The folder's own drills can then still be reused.
            if (out / MATRIX).resolve() in matrices and (out / RECORD).exists():
                shutil.copyfile(out / RECORD, stage / RECORD)
            replace_run(out, stage)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror or error}") from None
    return merged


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
