"""Made-up results for tests of the code that reads a matrix."""

from datetime import date

from capdrill.matrix.file import open_results, save_matrix
from capdrill.matrix.runs import Runs
from capdrill.truth.records import Cell, TargetResult, Through
from capdrill.truth.results import Results


def target(id="alpha", version="1.0.0", cells=None, through=None, **fields):
    """A target whose cells are given as values or as Cells. None is unknown.

    Its gateway is a `Through`, or ID[@VERSION].
    """
    if isinstance(through, str):
        gateway, _, release = through.partition("@")
        through = Through(gateway, release or "1.0.0")
    cells = {
        row: cell if isinstance(cell, Cell) else Cell(cell, "" if cell is not None else "it hung")
        for row, cell in (cells or {}).items()
    }
    today = date.today().isoformat()
    defaults = {"surface": "acp", "platform": "linux-x86_64", "observed_on": today}
    return TargetResult(id=id, version=version, cells=cells, through=through, **defaults | fields)


def saved(folder, *targets, shard=None):
    path = folder / "matrix.json"
    save_matrix(Results.of(targets, shard), path)
    return path


def runs_in(paths):
    return Runs.of(map(open_results, paths))
