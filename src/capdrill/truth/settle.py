# MOVED
# ruff: noqa
from capdrill.truth.folding import drill_of
from capdrill.truth.folding import release_order
from capdrill.truth.folding import runs_behind
from capdrill.truth.folding import settled

from typing import Any

__all__ = ["drill_of", "release_order", "runs_behind", "settled"]


def by_release(runs: "list[Any] | Any") -> "dict[Any, list[Any]]":  # gone: Lineage.behind
    from capdrill.truth.records import grouped

    return grouped(runs, lambda run: (run.setup, run.engine))
