"""The drills on every fake. Each must show its own defect, and nothing else."""

import json
import runpy

import pytest
from fakes.expected import ABSENT, CHANGES, CHANGES_ELSEWHERE, HONEST, HOPELESS
from real_runs import BRIEF

from capdrill.core.names import Selector
from capdrill.drill.suite import load_suite
from capdrill.targets.catalog import find_setup
from capdrill.targets.fakes import defects, filters
from capdrill.truth.rows import Shape
from capdrill.truth.table import ROWS as TABLE

ROWS = load_suite().rows
# A fake that is one file says in it what it shows.
CHANGES = CHANGES | {name: runpy.run_path(file)["SHOWS"] for name, file in filters().items()}


def drill(capdrill, out, names):
    """Name -> cells, from one run. Fakes mostly wait, so more workers than cores pay."""
    targets = [f"fake:{name}" for name in names]
    options = ["--patience", 4, "--upgrade-from", "1.0.0", "-n", 6, "--out", out]
    done = capdrill("run", *targets, *options)
    assert done.returncode in (0, 3), done.stderr[-2000:]
    entries = json.loads((out / "matrix.json").read_text())["targets"]
    assert {entry["kind"] for entry in entries} == {"fake"}
    return {
        str(Selector(entry["id"].removeprefix("fake:"), entry["surface"])): entry["cells"]
        for entry in entries
    }


@pytest.fixture(scope="module")
def cells(capdrill, tmp_path_factory):
    names = ["honest", "honest/acp2", "honest/cli", *CHANGES, *HOPELESS]
    return drill(capdrill, tmp_path_factory.mktemp("fakes"), names)


@pytest.fixture(scope="module")
def cells_elsewhere(capdrill, tmp_path_factory):
    return drill(capdrill, tmp_path_factory.mktemp("fakes"), CHANGES_ELSEWHERE)


def honest_beside(name):
    surface = Selector.parse(name).surface or "acp"
    features = find_setup(f"fake:honest/{surface}").features(upgrades=True, live=False)
    declared = (ROWS[row] for row in ROWS.keys() - TABLE.keys())
    applying = (row for row in declared if not load_suite().obstacle(row.name, features, False))
    return {row.name: best(row) for row in applying} | HONEST[surface]


def best(row):
    if row.shape is Shape.WAYS:
        return [] if row.burden else sorted(row.words)
    return row.ranks[0][0] if row.ranks else None


def changes(name, cells):
    honest = honest_beside(name)
    found = dict.fromkeys(honest, ABSENT) | {row: cell["value"] for row, cell in cells.items()}
    return {row: value for row, value in found.items() if value != honest.get(row, ABSENT)}


def reasons(cells):
    return {row: cell["reason"] for row, cell in cells.items() if cell.get("reason")}


@pytest.mark.parametrize("name", ["honest", "honest/acp2", "honest/cli"])
def test_the_honest_fake_keeps_every_promise(name, cells):
    assert changes(name, cells[name]) == {}, reasons(cells[name])


@pytest.mark.parametrize("name", CHANGES)
def test_a_defect_changes_exactly_its_cells(name, cells):
    assert changes(name, cells[name]) == CHANGES[name], reasons(cells[name])


@pytest.mark.wide
@pytest.mark.skipif(BRIEF, reason="the first surface of each defect is enough for CI")
@pytest.mark.parametrize("name", CHANGES_ELSEWHERE)
def test_a_defect_shows_on_its_other_surfaces(name, cells_elsewhere):
    found = cells_elsewhere[name]
    assert changes(name, found) == CHANGES_ELSEWHERE[name], reasons(found)


@pytest.mark.parametrize("name", HOPELESS)
def test_an_agent_that_cannot_take_a_turn_gets_no_value(name, cells):
    assert changes(name, cells[name]) == dict.fromkeys(honest_beside(name))
    assert [text for text in reasons(cells[name]).values() if HOPELESS[name] not in text] == []


@pytest.mark.parametrize(
    ("name", "row", "verdict"),
    [
        ("honest", "resume", "confirmed"),
        ("load-client-only", "resume", "overclaimed"),
        ("load-fails", "resume", "overclaimed"),
        ("fork-unusable", "fork_history", "overclaimed"),
        ("fork-unadvertised", "fork_history", "underclaimed"),
        ("drops-images", "images", "overclaimed"),
        ("images-unadvertised", "images", "underclaimed"),
        ("hang", "resume", "unknown"),
    ],
)
def test_what_a_fake_advertises_is_judged(name, row, verdict, cells):
    verdicts = {claim["verdict"] for claim in cells[name][row]["claims"]}
    assert verdict in verdicts
    assert verdicts <= {verdict, "confirmed"}


def test_every_defect_has_an_expectation():
    assert {Selector.parse(name).name for name in CHANGES | HOPELESS} == {*defects(), *filters()}


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_every_value_is_shown_by_some_fake(row, cells):
    found = (fake[row.name]["value"] for fake in cells.values() if row.name in fake)
    values = [value for value in found if value is not None]
    match row.shape:
        case Shape.FLAG:
            assert set(values) == {True, False}
        case Shape.CHOICE:
            assert set(values) == set(row.words)
        case Shape.TEXT:
            assert len(set(values)) > 1
        case Shape.WAYS:
            for word in row.words:
                assert {word in ways for ways in values} == {True, False}, word
        case Shape.GRID:
            modes = (mode for grid in values for mode in grid.values())
            assert {outcome for mode in modes for outcome in mode.values()} == set(row.words)
