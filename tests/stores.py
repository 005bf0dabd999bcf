"""Small stores, written as `track` writes them."""

import itertools
from dataclasses import replace

from capdrill.matrix import store
from capdrill.matrix.store_lists import StoreLists
from capdrill.truth.records import Cell, TargetResult

DAY = "2026-12-25"
_numbers = itertools.count()


def run_of(version, rows, /, **setup):
    """`rows` has a value or a Cell for each row."""
    cells = {row: it if isinstance(it, Cell) else Cell(it) for row, it in rows.items()}
    usual = TargetResult("codex", "acp", version, platform="linux-x86_64", observed_on=DAY)
    return replace(usual, cells=cells, **{"root": False} | setup)


def store_of(folder, *runs, releases=()):
    store.create(folder)
    for run in runs:
        store.write_run(folder, store.run_name(run, f"{next(_numbers):010}"), run)
        StoreLists(folder, run.id, run.surface).add_releases(dict.fromkeys(releases, ""))
    return folder
