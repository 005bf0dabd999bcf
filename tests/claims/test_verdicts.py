from itertools import product

import pytest
from samples import target

from capdrill.claims.claim import HANDSHAKE, Claim
from capdrill.claims.verdicts import is_promise, judged_on
from capdrill.truth.records import Cell, Verdict
from capdrill.truth.rows import ROWS, Shape

OK, OVER, UNDER, UNKNOWN = Verdict


def verdict(row, claimed, observed, source="a.yaml:1", untried=(), surface="acp"):
    drilled = target(surface=surface, cells={row: Cell(observed, untried=untried)})
    return judged_on(Claim(row, claimed, source), drilled).verdict


@pytest.mark.parametrize(
    ("row", "claimed", "observed", "expected"),
    [
        ("resume", "load", ["load", "native", "resume"], OK),
        ("resume", "load", ["native"], OVER),
        ("resume", ["load", "resume"], ["load"], OVER),
        ("resume", "none", ["load"], UNDER),
        ("resume", "none", [], OK),
        ("resume", "load", None, UNKNOWN),
        ("resume", True, ["replay"], OVER),
        ("resume", "load", ["replay"], OVER),
        ("resume", False, ["replay"], OK),
        ("resume", "replay", ["replay"], OK),
        ("resume", "replay", ["load"], UNDER),
        ("resume", "replay", [], OVER),
        ("fork_history", True, ["replay"], OK),
        ("steering", True, ["prompt"], OK),
        ("steering", True, [], OVER),
        ("steering", False, ["extension"], UNDER),
        ("images", True, False, OVER),
        ("images", False, True, UNDER),
        ("images", "load", True, UNKNOWN),
        ("compaction", "own", "none", OVER),
        ("compaction", "none", "own", UNDER),
        ("leaves_processes", False, True, OVER),
        ("leaves_processes", True, False, UNDER),
        ("resume.state_in", "home", ["home", "workspace"], OVER),
        ("resume.state_in", ["home", "workspace"], ["home"], UNDER),
        ("resume.unknown_id", "error", "silent_fresh", OVER),
        ("resume.cwd", "caller", "session", OVER),
        ("resume.cwd", "session", "caller", OVER),
        ("restore.mode", "reset", "kept", UNDER),
        ("second_prompt", "queued", "injected", OVER),
        ("initial_mode", "default", "auto", OVER),
        ("usage", True, "session", OK),
        ("usage", True, "last_request", OVER),
        ("usage", False, "last_request", OK),
        ("usage", False, "turn", UNDER),
        ("usage", True, "a_later_word", UNKNOWN),
        ("usage", "turn", "session", OVER),
        ("sessions.list", True, "partial", OVER),
        ("resume.cwd", True, "session", UNKNOWN),
        ("prompt.intact", True, ["large"], OVER),
        ("prompt.intact", True, ["large", "unicode"], OK),
        ("prompt.intact", False, ["large"], OK),
        ("prompt.intact", False, ["large", "unicode"], UNDER),
        ("instructions", True, [], UNKNOWN),
        ("instructions", "CLAUDE.md", ["AGENTS.md"], OVER),
        ("mcp", True, ["stdio"], OK),
        ("mcp", True, [], OVER),
    ],
)
def test_the_verdict_follows_the_direction_of_harm(row, claimed, observed, expected):
    assert verdict(row, claimed, observed) == expected


@pytest.mark.parametrize("row", [name for name, row in ROWS.items() if row.shape is Shape.CHOICE])
def test_two_words_are_never_each_better_than_the_other(row):
    for one, other in product(ROWS[row].words, repeat=2):
        both = {verdict(row, one, other), verdict(row, other, one)}
        assert both == {OK} if one == other else both in ({OVER}, {OVER, UNDER})


@pytest.mark.parametrize(
    ("claimed", "observed", "expected"),
    [
        ("native", ["load"], UNKNOWN),
        ("load", ["load"], OK),
        (["load", "native"], [], OVER),
        (True, [], UNKNOWN),
        ("none", [], UNKNOWN),
        ("none", ["load"], UNDER),
    ],
)
def test_a_way_that_was_not_tried_is_not_a_no(claimed, observed, expected):
    assert verdict("resume", claimed, observed, untried=["native"]) == expected


def test_a_handshake_answers_only_for_what_it_can_advertise():
    assert verdict("fork_history", [], ["rebuild", "replay"], HANDSHAKE) == OK
    assert verdict("fork_history", [], ["fork"], HANDSHAKE) == UNDER
    assert verdict("fork_history", ["fork"], ["replay"], HANDSHAKE) == OVER
    assert verdict("resume", ["load"], ["load", "resume"], HANDSHAKE) == UNDER
    assert verdict("resume", [], [], HANDSHAKE, untried=["native"]) == OK


def test_a_handshake_lists_every_transport():
    assert verdict("mcp", ["stdio"], [], HANDSHAKE) == OVER
    assert verdict("mcp", ["stdio"], ["http", "stdio"], HANDSHAKE) == UNDER
    assert verdict("mcp", ["stdio"], ["stdio"], HANDSHAKE, untried=["http"]) == OK
    assert verdict("mcp", ["http", "stdio"], ["stdio"], HANDSHAKE, untried=["http"]) == UNKNOWN


TRIED, REFUSED = {"ls": "ran"}, {"ls": None}


@pytest.mark.parametrize(
    ("claimed", "grid", "doubt", "expected"),
    [
        (["plan", "ask"], {"ask": TRIED, "plan": TRIED}, "", OK),
        (["ask"], {"ask": TRIED, "plan": TRIED}, "", UNDER),
        (["ask"], {"ask": TRIED, "plan": REFUSED}, "", OK),
        (["ask", "plan"], {"ask": TRIED, "plan": REFUSED}, "", UNKNOWN),
        (["Ask", "plan"], {"ask": TRIED, "plan": REFUSED}, "", OVER),
        (["plan"], {"default": TRIED}, "", OVER),
        (["plan"], {"default": TRIED}, "its options have no category", UNKNOWN),
        ([], {"default": TRIED}, "its options have no category", UNKNOWN),
        ([], {"default": TRIED}, "", OK),
        (["default"], {"default": TRIED}, "", UNKNOWN),
        ([], {"build": TRIED}, "", UNDER),
        (["plan"], None, "", UNKNOWN),
    ],
)
def test_a_list_of_modes_is_judged_by_those_that_were_offered(claimed, grid, doubt, expected):
    drilled = target(cells={"initial_mode": Cell("ask", doubt), "auto_run": grid})
    assert judged_on(Claim("initial_mode", claimed, "a.yaml:1"), drilled).verdict == expected


def test_in_acp2_a_load_is_a_resume():
    assert verdict("resume", "load", ["resume"], surface="acp2") == OK
    assert verdict("resume", "load", ["native"], surface="acp2") == OVER
    assert verdict("resume", "load", ["resume"]) == OVER


def test_a_promise_is_a_claim_that_could_hurt():
    for row, claimed in {"resume": "load", "auto_run": 0, "leaves_processes": False}.items():
        assert is_promise(ROWS[row], claimed)
    for row, claimed in {"resume": "none", "auto_run": 8, "images": False, "usage": "none"}.items():
        assert not is_promise(ROWS[row], claimed)
