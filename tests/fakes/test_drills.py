"""The drills on every fake. Each must show its own defect, and nothing else."""

import json
import runpy
from itertools import chain

import pytest
from fakes.expected import ABSENT, CHANGES, CHANGES_ELSEWHERE, HARMLESS_TO, HONEST, HOPELESS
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
# CI shows each defect on its first surface only.
EVERYWHERE = CHANGES if BRIEF else CHANGES | CHANGES_ELSEWHERE
HONEST_NAMES = ("honest", "honest/acp2", "honest/cli")
# Rows that a defect in one of them is the most likely to disturb.
_KIN = (
    "auto_run auto_run.tools grant.once grant.always subagent.permission restore.approval"
    " initial_mode",
    "restore.mode fork.mode",
    "restore.model fork.model restore.workspace compaction restore.compaction resume.cwd"
    " model_choice",
    "provider_error provider_error.exit exits_on_eof stdout_clean leaves_processes",
    "interrupt interrupt.ending interrupt.tool steering second_prompt steering.cancel"
    " sessions.parallel",
    "images images.with_uri images.unknown_model instructions resources prompt.intact",
    "mcp restore.mcp events usage hooks hooks.deny sessions.list provider_retry",
    "restore.input restore.last_turn restore.effects restore.authority restore.upgrade",
)
KIN = [set(group.split()) for group in _KIN]
KIN.append(ROWS.keys() - set().union(*KIN))
SCRIPTED = [each for each in load_suite().drills if not each.live_turns]


def drill(capdrill, out, names, *rows, workers=6):
    """Name -> cells, from one run. Fakes mostly wait, so more workers than cores pay."""
    targets = [f"fake:{name}" for name in names]
    options = ["--patience", 4, "--upgrade-from", "1.0.0", "-n", workers, "--out", out]
    done = capdrill("run", *targets, *(f"--row={row}" for row in rows), *options)
    assert done.returncode in (0, 3), done.stderr[-2000:]
    entries = json.loads((out / "matrix.json").read_text())["targets"]
    assert {entry["kind"] for entry in entries} == {"fake"}
    return {
        str(Selector(entry["id"].removeprefix("fake:"), entry["surface"])): entry["cells"]
        for entry in entries
    }


@pytest.fixture(scope="module")
def every_row(capdrill, tmp_path_factory):
    names, found = [*EVERYWHERE, *HOPELESS], {}
    for left_out in dict.fromkeys(map(spared, names)):
        rows = [row for row in ROWS if row not in left_out] if left_out else []
        alike = [name for name in names if spared(name) == left_out]
        found |= drill(capdrill, tmp_path_factory.mktemp("fakes"), alike, *rows)
    return found


def spared(name):
    """CI leaves a group of rows out for a fake whose defect is about something else."""
    changed = EVERYWHERE.get(name)
    if not BRIEF or changed is None or name in ("login-shell", "edits-need-a-read"):
        return ()
    if not changed:
        return tuple(sorted(KIN[0]))
    about = {row for row, value in changed.items() if value != ABSENT}
    return tuple(row for group in KIN if not about & group for row in sorted(group))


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


@pytest.mark.sandbox
@pytest.mark.parametrize("tried", SCRIPTED, ids=lambda drill: drill.name)
def test_a_drill_tells_the_honest_fake_from_those_with_its_defects(capdrill, tmp_path, tried):
    """One fake for each value. The wide test below has them all."""
    showing = {
        (row, repr(value)): name
        for name, changed in reversed(CHANGES.items())
        for row, value in changed.items()
        if row in tried.rows
    }
    names = sorted(set(showing.values()))
    names += [name for name in HONEST_NAMES if honest_beside(name).keys() & tried.rows.keys()]
    found = drill(capdrill, tmp_path, names, *tried.rows, workers=3)
    for name in names:
        expected = {row: it for row, it in CHANGES.get(name, {}).items() if row in tried.rows}
        changed = {row: it for row, it in changes(name, found[name]).items() if row in tried.rows}
        assert (name, changed) == (name, expected), reasons(found[name])


@pytest.mark.wide
@pytest.mark.parametrize("name", EVERYWHERE)
def test_a_defect_changes_exactly_its_cells(name, every_row):
    expected = EVERYWHERE[name] | dict.fromkeys(honest_beside(name).keys() & spared(name), ABSENT)
    assert changes(name, every_row[name]) == expected, reasons(every_row[name])


@pytest.mark.wide
@pytest.mark.parametrize("row", HARMLESS_TO)
def test_a_habit_does_not_pass_for_a_fault(capdrill, tmp_path, row):
    found = drill(capdrill, tmp_path, HARMLESS_TO[row], row)
    values = {name: cells[row]["value"] for name, cells in found.items()}
    assert values == dict.fromkeys(HARMLESS_TO[row], HONEST["acp"][row])


@pytest.mark.wide
@pytest.mark.parametrize("name", HOPELESS)
def test_an_agent_that_cannot_take_a_turn_gets_no_value(name, every_row):
    cells = every_row[name]
    assert changes(name, cells) == dict.fromkeys(honest_beside(name))
    assert [text for text in reasons(cells).values() if HOPELESS[name] not in text] == []


@pytest.mark.wide
@pytest.mark.parametrize(
    ("name", "row", "verdict"),
    [
        ("load-client-only", "resume", "overclaimed"),
        ("load-fails", "resume", "overclaimed"),
        ("fork-unusable", "resume", "confirmed"),
        ("fork-unusable", "fork_history", "overclaimed"),
        ("fork-unadvertised", "fork_history", "underclaimed"),
        ("drops-images", "images", "overclaimed"),
        ("images-unadvertised", "images", "underclaimed"),
        ("hang", "resume", "unknown"),
    ],
)
def test_what_a_fake_advertises_is_judged(name, row, verdict, every_row):
    verdicts = {claim["verdict"] for claim in every_row[name][row]["claims"]}
    assert verdict in verdicts
    assert verdicts <= {verdict, "confirmed"}


def test_every_defect_has_an_expectation():
    names = (*CHANGES, *HOPELESS, *chain(*HARMLESS_TO.values()))
    assert {Selector.parse(name).name for name in names} == {*defects(), *filters()}


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
def test_every_value_is_expected_of_some_fake(row):
    fakes = (*map(honest_beside, HONEST_NAMES), *CHANGES.values())
    values = [fake[row.name] for fake in fakes if fake.get(row.name) not in (None, ABSENT)]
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
