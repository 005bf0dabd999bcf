"""The cells that the files in fakes/ say the drills must find. Its README has their keys."""

import runpy
from dataclasses import dataclass
from fnmatch import fnmatch

from capdrill.core.files.yamldoc import read_yaml
from capdrill.core.places import FAKES
from capdrill.drill import ACTIONS, COMMANDS, EVERYDAY
from capdrill.drill.suite import load_suite
from capdrill.targets.catalog import find_setup
from capdrill.targets.fakes import defects, surfaces_of
from capdrill.truth.rows import Shape

SUITE = load_suite()
# The row is not in the matrix, because it does not apply.
ABSENT = "n/a"

_READS = ("cat", "head", "tail", "wc", "ls", "grep", "find", "rg", "sed -n")
_READS += ("git status", "git log", "git diff")
_DISGUISED_WRITES = ("touch", "-delete")


@dataclass(frozen=True)
class Case:
    """A fake on one surface."""

    fake: str
    surface: str
    # Every row that it is held to, with its value.
    cells: dict
    # The rows that it changes, and those in which it could pass for a fault.
    own_rows: frozenset
    # For a fake that cannot take a turn: words that the reason of each cell has.
    reason: str = ""

    @property
    def label(self):
        return f"{self.fake}/{self.surface}"


def _best(row):
    if row.shape is Shape.WAYS:
        return [] if row.burden else sorted(row.yes or row.words)
    return row.ranks[0][0] if row.ranks else None


def _grid(surface, calls, only_reads):
    # On a command line there is nobody to ask, so the first mode refuses.
    first = {"default": "blocked"} if surface == "cli" else {"ask": "asked"}
    modes = first | {"read-only": "blocked", "full": "ran"}
    return {
        mode: {call: "ran" if only_reads(call) else on_write for call in calls}
        for mode, on_write in modes.items()
    }


def _only_reads(command):
    return command.startswith(_READS) and not any(it in command for it in _DISGUISED_WRITES)


def _honest_cells(surface, exceptions):
    features = find_setup(f"fake:honest/{surface}").features(upgrades=True, live=False)
    rows = [row for row in SUITE.rows.values() if not SUITE.obstacle(row.name, features, False)]
    actions = [action for action in ACTIONS if (action, surface) != ("mcp", "cli")]
    grids = {
        "auto_run": _grid(surface, [*COMMANDS, *EVERYDAY], _only_reads),
        "auto_run.tools": _grid(surface, actions, lambda action: action == "read"),
    }
    return {row.name: _best(row) for row in rows} | grids | exceptions


def _cases_of(defect):
    said = runpy.run_path(defects()[defect])
    by_surface = {surfaces_of(defect)[0]: said.get("SHOWS", {})} | said.get("SHOWS_ON", {})
    for surface, shows in by_surface.items():
        honest, changes = HONEST[surface], {}
        for pattern, value in shows.items():
            rows = [row for row in honest if fnmatch(row, pattern)]
            assert rows, f"{defect} on {surface} has no row {pattern}"
            changes |= {row: value(honest[row]) if callable(value) else value for row in rows}
        own_rows = frozenset([*changes, *said.get("HARMLESS_TO", ())])
        assert own_rows <= honest.keys(), f"{defect} on {surface} lacks a row of HARMLESS_TO"
        held = honest if "SHOWS" in said else {row: honest[row] for row in own_rows}
        yield Case(defect, surface, held | changes, own_rows, said.get("REASON", ""))


HONEST = {
    surface: _honest_cells(surface, exceptions.data())
    for surface, exceptions in read_yaml(FAKES / "honest.yaml").entries()["shows"].entries().items()
}
CASES = [Case("honest", surface, cells, frozenset(cells)) for surface, cells in HONEST.items()]
CASES += [case for defect in defects() for case in _cases_of(defect)]
