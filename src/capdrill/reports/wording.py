# MOVED
# ruff: noqa
from capdrill.reports.phrases import counted as counted

__all__ = ["counted"]

from typing import Any


def summary(matrix: Any) -> str:
    from capdrill.reports.findings import MatrixTotals

    return MatrixTotals.of(matrix.targets).sentence(matrix.shard)
