"""A matrix or a store, for the commands that take either."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from capdrill.matrix.file import load_matrix
from capdrill.matrix.matrix import Matrix
from capdrill.matrix.spans import Timeline, load_timelines
from capdrill.truth.records import TargetResult
from capdrill.truth.store import is_store

Source: TypeAlias = Matrix | Sequence[Timeline]


def load_source(path: Path) -> Source:
    return load_timelines(path) if is_store(path) else load_matrix(path)


def results_in(source: Source) -> list[TargetResult]:
    """Of a store: one for each version and engine."""
    if isinstance(source, Matrix):
        return list(source.targets)
    return [result for timeline in source for result in timeline.results]
