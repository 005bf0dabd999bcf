"""The drills on the fakes. Each fake must show its own defect, and nothing else.

Only the selected tests are drilled, so `-m wide -k NAME` checks one defect.
"""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

import pytest
from drilling import entries
from fakes.expected import ABSENT, CASES, HONEST, SUITE, Case
from real_runs import BRIEF

from capdrill.truth.rows import Shape

# Fakes mostly wait, so more at once than there are cores pays.
AT_ONCE = 4
USUAL_OPTIONS = ("--patience", 4, "--upgrade-from", "1.0.0")

DRILLS = [drill for drill in SUITE.drills if not drill.live_turns]
DRILL_OF = {row: drill.name for drill in DRILLS for row in drill.rows}

pytestmark = pytest.mark.timeout(7200)


class Trial(NamedTuple):
    case: Case
    drills: frozenset

    @property
    def expected(self):
        return {row: it for row, it in self.case.cells.items() if DRILL_OF[row] in self.drills}


def trial(case, rows):
    return Trial(case, frozenset(DRILL_OF[row] for row in rows))


def named(each):
    return each.case.label if isinstance(each, Trial) else None


def facts(row, value):
    """What a value proves that a drill can see. Of a list, that is also what it lacks."""
    if value in (None, ABSENT):
        return set()
    if row.shape is Shape.WAYS:
        return {(word, word in value) for word in row.words}
    return set(row.words_in(value)) if row.shape is Shape.GRID else {value}


def one_for_each_value():
    """The honest fake on its first surface, and each further fake where it shows something new."""
    seen = defaultdict(set)
    for case in CASES:
        shown = {row: facts(SUITE.rows[row], case.cells[row]) for row in case.own_rows}
        if rows := [row for row in shown if shown[row] - seen[row]]:
            yield trial(case, rows)
        for row in rows:
            seen[row] |= shown[row]


FEWEST = list(one_for_each_value())


def briefly():
    """Each fake in its own rows, less what `make test` has drilled.

    That a row no longer applies is no finding, so the first fake to say so stands for all.
    """
    done, absent = {it.case.label: it.drills for it in FEWEST}, set()
    for case in CASES:
        rows = {row for row in case.own_rows if case.cells[row] != ABSENT or row not in absent}
        absent |= {row for row in rows if case.cells[row] == ABSENT}
        if drills := trial(case, rows).drills.difference(done.get(case.label, ())):
            yield Trial(case, drills)


WIDEST = list(briefly()) if BRIEF else [trial(case, case.cells) for case in CASES]


@pytest.fixture(scope="module")
def found(request, capdrill, tmp_path_factory):
    """The cells of each case, for the trials of all the selected tests.

    A run costs as much to start as three drills do. So one run has the fakes that get every row,
    and each drill has one run for all the others.
    """
    tests = [it for it in request.session.items if it.path == request.path]
    trials = [it.callspec.params["tried"] for it in tests if "found" in it.fixturenames]
    folder = tmp_path_factory.mktemp("fakes")
    whole = {it.case.label for it in trials if it.expected.keys() == HONEST[it.case.surface].keys()}

    def run(labels, out, *options):
        if not labels:
            return []
        targets = [f"fake:{label}" for label in sorted(labels)]
        done = capdrill("run", *targets, *options, *USUAL_OPTIONS, "--out", folder / out)
        assert done.returncode in (0, 3), done.stderr[-2000:]
        return entries(folder / out)

    def run_drill(drill):
        labels = {it.case.label for it in trials if drill.name in it.drills} - whole
        return run(labels, drill.name, "-n", 0, "--row", ",".join(drill.rows))

    results = [run(whole, "every-row", "-n", AT_ONCE)]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        results += pool.map(run_drill, sorted(DRILLS, key=lambda drill: -drill.cost))
    cells = defaultdict(dict)
    for entry in chain(*results):
        assert entry["kind"] == "fake"
        cells[f"{entry['id'].removeprefix('fake:')}/{entry['surface']}"] |= entry["cells"]
    return cells


def check(tried, found):
    cells = found[tried.case.label]
    values = {row: cells[row]["value"] if row in cells else ABSENT for row in tried.expected}
    reasons = {row: cell["reason"] for row, cell in cells.items() if cell.get("reason")}
    assert values == tried.expected, reasons
    assert [text for text in reasons.values() if tried.case.reason not in text] == []


@pytest.mark.sandbox
@pytest.mark.parametrize("tried", FEWEST, ids=named)
def test_the_drills_tell_every_value_from_the_others(tried, found):
    check(tried, found)


@pytest.mark.wide
@pytest.mark.parametrize("tried", WIDEST, ids=named)
def test_a_fake_has_exactly_its_cells(tried, found):
    check(tried, found)


def on_acp(fake, row):
    return trial(next(case for case in CASES if case.label == f"{fake}/acp"), [row]), row


@pytest.mark.wide
@pytest.mark.parametrize(
    ("tried", "row", "verdict"),
    [
        (*on_acp("load-client-only", "resume"), "overclaimed"),
        (*on_acp("load-fails", "resume"), "overclaimed"),
        (*on_acp("fork-unusable", "resume"), "confirmed"),
        (*on_acp("fork-unusable", "fork_history"), "overclaimed"),
        (*on_acp("fork-unadvertised", "fork_history"), "underclaimed"),
        (*on_acp("drops-images", "images"), "overclaimed"),
        (*on_acp("images-unadvertised", "images"), "underclaimed"),
        (*on_acp("hang", "resume"), "unknown"),
    ],
    ids=named,
)
def test_what_a_fake_advertises_is_judged(tried, row, verdict, found):
    verdicts = {claim["verdict"] for claim in found[tried.case.label][row]["claims"]}
    assert verdict in verdicts
    assert verdicts <= {verdict, "confirmed"}


@pytest.mark.parametrize("row", SUITE.rows.values(), ids=SUITE.rows)
def test_every_value_is_shown_by_some_fake(row):
    values = [it.expected.get(row.name) for it in FEWEST]
    shown = set().union(*(facts(row, value) for value in values))
    match row.shape:
        case Shape.FLAG:
            assert shown == {True, False}
        case Shape.TEXT:
            assert len(shown) > 1
        case Shape.WAYS:
            assert shown == {(word, has) for word in row.words for has in (True, False)}
        case Shape.CHOICE | Shape.GRID:
            assert shown == set(row.words)
