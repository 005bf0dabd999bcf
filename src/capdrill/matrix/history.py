"""Several matrices read as one: the latest word on each target, and each agent's past."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from capdrill.core.versions import version_order
from capdrill.matrix.diff import diff
from capdrill.matrix.file import load_matrix, matrix_path
from capdrill.matrix.matrix import Matrix
from capdrill.truth.records import Cell, TargetResult


@dataclass(frozen=True)
class Entry:
    """One row of one version. `changed` compares it with the last version that had a value."""

    cell: Cell | None
    changed: bool = False
    # What changed with it that is not the agent, and so may be the cause.
    remark: str = ""


@dataclass(frozen=True)
class Lineage:
    """One agent in one setup, across versions and days."""

    versions: tuple[TargetResult, ...]

    @property
    def changes(self) -> dict[str, list[Entry]]:
        """The rows that did not stay the same."""
        rows = {row: self._entries(row) for row in Matrix(self.versions).rows}
        return {row: entries for row, entries in rows.items() if any(e.changed for e in entries)}

    def _entries(self, row: str) -> list[Entry]:
        entries, last = [], None
        for version in self.versions:
            entries.append(_entry(row, last, version))
            if row in version.cells and version.cells[row].value is not None:
                last = version
        return entries


@dataclass(frozen=True)
class Runs:
    matrix: Matrix
    lineages: tuple[Lineage, ...]
    # By a target's setup: the folder that its cells' evidence is relative to.
    folders: Mapping[tuple[str, ...], Path]

    def folder_of(self, target: TargetResult) -> Path:
        return self.folders[target.setup]


def load_runs(paths: Sequence[Path]) -> Runs:
    """Of two results for one target, the later day wins; on one day, the later path."""
    matrices = [(load_matrix(path), matrix_path(path).parent) for path in paths]
    found = [(target, folder) for matrix, folder in matrices for target in matrix.targets]
    found.sort(key=lambda pair: pair[0].observed_on)
    latest = {target.setup: target for target, _ in found}
    shard = matrices[0][0].shard if len(matrices) == 1 else None
    return Runs(
        Matrix.of(latest.values(), shard),
        _lineages([target for target, _ in found]),
        {target.setup: folder for target, folder in found},
    )


def _lineages(targets: Sequence[TargetResult]) -> tuple[Lineage, ...]:
    groups: dict[tuple[str, ...], list[TargetResult]] = {}
    for target in sorted(targets, key=lambda target: version_order(target.version)):
        groups.setdefault(replace(target, version="").setup, []).append(target)
    return tuple(
        Lineage(tuple(versions)) for _, versions in sorted(groups.items()) if len(versions) > 1
    )


def _entry(row: str, last: TargetResult | None, version: TargetResult) -> Entry:
    """`capdrill diff` decides what a change is, so that the two never disagree."""
    cell = version.cells.get(row)
    if last and cell and cell.value != last.cells[row].value:
        changes = diff(Matrix.of([last]), Matrix.of([version])).changes
        if drift := next((each for each in changes if each.row == row and each.is_drift), None):
            setup = ", ".join(drift.pair.setup_changes(row))
            return Entry(cell, True, setup and f"so did {setup}")
    return Entry(cell)
