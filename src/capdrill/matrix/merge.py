"""Several matrices made into one, with the evidence that they point to.

How the parts of one setup are folded is in `truth.folding`. A merge adds that no shard may be
missing, and that claims are judged again.
"""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from capdrill.core.errors import InputError
from capdrill.matrix.evidence import evidence_file, proof_in_place_of
from capdrill.matrix.file import open_results, save_matrix
from capdrill.matrix.judged_claims import rejudged
from capdrill.matrix.proof import copy_proof, flatten
from capdrill.matrix.run_folder import (
    EVIDENCE,
    MATRIX,
    RECORD,
    latest_run,
    replace_run,
    require_replaceable,
)
from capdrill.truth.folding import merged
from capdrill.truth.records import Cell, TargetResult, grouped
from capdrill.truth.results import Results
from capdrill.truth.rows import Shape

_LOST = Cell(None, "its shard drilled another version or setup")


@dataclass(frozen=True)
class Conflict:
    target: str
    platform: str
    row: str
    reason: str


@dataclass(frozen=True)
class Merged:
    matrix: Results
    conflicts: tuple[Conflict, ...]


def check_shards(matrices: Sequence[Results]) -> None:
    """Refuse an incomplete run. Its missing cells would look as if nobody had asked for them."""
    present: dict[tuple[int, str], set[int]] = defaultdict(set)
    for matrix in matrices:
        if matrix.shard:
            for platform in {target.platform for target in matrix.targets} or {""}:
                present[matrix.shard[1], platform].add(matrix.shard[0])
    for (total, platform), found in sorted(present.items()):
        # A shard that was left without a drill has no platform, and fits any.
        found = found.union(
            *(
                more
                for (n, other), more in present.items()
                if n == total and "" in (platform, other)
            )
        )
        if len(found) < total:
            missing = list(islice((f"{n}/{total}" for n in count(1) if n not in found), 10))
            listed = ", ".join(missing[: total - len(found)])
            raise InputError(f"missing shard {listed}{platform and f' of {platform}'}")


def merge(matrices: Sequence[Results]) -> Merged:
    """Results of one setup become one target. Other setups, platforms among them, stay apart."""
    results = [target for matrix in matrices for target in matrix.targets]
    _require_like_rows(results)
    targets, conflicts = [], []
    for _, parts in sorted(grouped(results, lambda part: part.setup).items()):
        target, disputed = parts[0], []
        if len(parts) > 1:
            # auto_run is judged in the initial mode, which another shard may have found.
            target = rejudged(merged(parts))
            disputed = [row for row, cell in target.cells.items() if cell.disputed]
        # No shard brings a row if, say, one machine met a newer `@latest`.
        lost = sorted(
            {row for it in parts for row in it.in_other_shards if not target.drilled(row)}
        )
        cells = {**target.cells, **dict.fromkeys(lost, _LOST)}
        targets.append(replace(target, cells=cells, in_other_shards=()))
        for row in (*disputed, *lost):
            conflicts.append(Conflict(target.label, target.platform, row, cells[row].reason))
    return Merged(Results.of(targets), tuple(conflicts))


def _require_like_rows(targets: Sequence[TargetResult]) -> None:
    shapes: dict[str, Shape] = {}
    for target in targets:
        for name in (name for name, cell in target.cells.items() if cell.value is not None):
            shape = target.rows[name].shape
            if shapes.setdefault(name, shape) != shape:
                both = " in one matrix, and ".join(sorted([shapes[name], shape]))
                raise InputError(f"the row {name} has the shape {both} in another")


def merge_folders(paths: Sequence[Path], out: Path, proofs: bool = False) -> Merged:
    """Merge into `out`, which may be an input, since all is read and copied first.

    With `proofs`, the evidence is cut down to its small form.
    """
    opened = (open_results(latest_run(path)) for path in paths)
    matrices = {Path(each.path).resolve(): each.newest_engines() for each in opened}
    require_replaceable(out)
    check_shards(list(matrices.values()))
    try:
        out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".merge-", dir=out) as name:
            stage = Path(name)
            whole = merge(
                [_staged(each, path.parent, stage, proofs) for path, each in matrices.items()]
            )
            save_matrix(whole.matrix, stage / MATRIX)
            # The folder's own drills can then still be reused.
            if (out / MATRIX).resolve() in matrices and (out / RECORD).exists():
                shutil.copyfile(out / RECORD, stage / RECORD)
            replace_run(out, stage)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror or error}") from None
    return whole


def _staged(matrix: Results, folder: Path, stage: Path, proofs: bool) -> Results:
    """The matrix with its evidence copied into the stage. Evidence that is gone is not named."""
    wanted = {cell.evidence for target in matrix.targets for cell in target.cells.values()}
    moved = {relative: _copy(folder, relative, stage, proofs) for relative in sorted(wanted)}
    targets = []
    for target in matrix.targets:
        cells = {row: replace(c, evidence=moved[c.evidence]) for row, c in target.cells.items()}
        targets.append(replace(target, cells=cells))
    return Results.of(targets, matrix.shard)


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
