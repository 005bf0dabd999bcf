"""Runs through the fake gateways. Each must be found out in the rows that it says, and no other.

Only the selected tests are drilled, so `-m wide -k NAME` checks one gateway.
"""

import runpy
from fnmatch import fnmatch
from functools import cache
from typing import NamedTuple

import pytest
from drilling import processes_with
from fakes.expected import HONEST
from real_runs import BRIEF

from capdrill.matrix.file import open_results
from capdrill.matrix.through import pairs_in
from capdrill.targets.fakes import GATEWAYS, defects

EVERY_ROW = tuple(HONEST["acp"])
# Between them: questions, cancels, signals, both kinds of restart, and the end of the input.
WHAT_A_RELAY_CARRIES = ("resume", "interrupt", "questions", "restore.last_turn", "exits_on_eof")
OPTIONS = ("--patience", 4, "--upgrade-from", "1.0.0", "-n", 4)

pytestmark = pytest.mark.timeout(7200)


class GatewayTrial(NamedTuple):
    gateway: str
    agent: str
    rows: tuple
    # The verdict on each of those rows.
    verdicts: dict


def trial(gateway, rows=None):
    """Without `rows`, a gateway is tried in the first row that it names."""
    said = runpy.run_path(defects(GATEWAYS)[gateway]) if gateway != "relay" else {"SHOWS": {}}
    verdicts = dict.fromkeys(EVERY_ROW, "same")
    for pattern, verdict in said["SHOWS"].items():
        named = [row for row in EVERY_ROW if fnmatch(row, pattern)]
        assert named, f"{gateway} names no row with {pattern}"
        verdicts |= dict.fromkeys(named, verdict)
        rows = rows or (named[0],)
    agent = said.get("AGENT", "honest")
    return GatewayTrial(gateway, agent, rows, {row: verdicts[row] for row in rows})


def name_of(tried):
    return tried.gateway


@pytest.fixture(scope="module")
def drilled(request, capdrill, tmp_path_factory):
    """Gives the folder of a trial. Those with one agent and the same rows share a run."""
    tests = (it for it in request.session.items if it.path == request.path)
    trials = [it.callspec.params["tried"] for it in tests if "drilled" in it.fixturenames]

    @cache
    def run(agent, rows):
        out = tmp_path_factory.mktemp("through")
        gateways = sorted({it.gateway for it in trials if (it.agent, it.rows) == (agent, rows)})
        options = [*OPTIONS, *(f"--through=fake:{name}" for name in gateways), "--out", out]
        done = capdrill("run", f"fake:{agent}", "--row", ",".join(rows), *options)
        assert done.returncode in (0, 3), done.stderr[-2000:]
        return out

    return lambda tried: run(tried.agent, tried.rows)


def compared(tried, drilled):
    [pair] = pairs_in(open_results(drilled(tried)), f"fake:{tried.gateway}")
    return pair.cells


def check(tried, drilled):
    cells = compared(tried, drilled)
    reasons = {row: cell.reason for row, cell in cells.items() if cell.reason}
    assert {row: cells[row].verdict for row in tried.rows} == tried.verdicts, reasons


def on_images(*gateways):
    trials = [trial(gateway, ("images",)) for gateway in gateways]
    return pytest.mark.parametrize("tried", trials, ids=name_of)


@pytest.mark.sandbox
@pytest.mark.parametrize("tried", [trial("relay", WHAT_A_RELAY_CARRIES)], ids=name_of)
def test_the_honest_relay_changes_no_row(tried, drilled):
    check(tried, drilled)


@pytest.mark.sandbox
@on_images("drops-images", "shim-fails", "hangs", "crashes")
def test_a_loss_is_told_from_a_gateway_that_cannot_be_judged(tried, drilled):
    check(tried, drilled)


@pytest.mark.sandbox
@on_images("hangs")
def test_a_gateway_that_will_not_end_leaves_no_process(tried, drilled):
    assert compared(tried, drilled)["images"].through is None
    # That is how the relay's command line ends.
    assert processes_with(f"/fake-agent\0{tried.gateway}\0") == []


@pytest.mark.sandbox
@on_images("drops-images")
def test_a_claim_that_holds_only_directly_fails_the_gate(tried, drilled, capdrill, tmp_path):
    (table := tmp_path / "README.md").write_text(
        "| Agent | Images |\n|---|---|\n| fake:honest | yes |\n"
    )
    gate = ("gate", drilled(tried), "--claims", table, "--allow-fakes")
    directly = capdrill(*gate)
    assert directly.returncode == 0, directly.stdout + directly.stderr
    through = capdrill(*gate, "--through", "fake:drops-images")
    assert through.returncode == 1, through.stdout + through.stderr
    assert "overclaimed" in through.stdout


@pytest.mark.wide
@pytest.mark.parametrize(
    "tried",
    [trial(name) for name in defects(GATEWAYS)]
    if BRIEF
    else [trial(name, EVERY_ROW) for name in ("relay", *defects(GATEWAYS))],
    ids=name_of,
)
def test_a_fake_gateway_has_exactly_its_verdicts(tried, drilled):
    check(tried, drilled)
