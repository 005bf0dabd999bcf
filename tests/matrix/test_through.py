from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matrix_strategies import targets, values
from samples import target

from capdrill.core.errors import Exit, InputError
from capdrill.matrix.through import ThroughPair, compare, exit_of, paired, pairs_in
from capdrill.truth.records import Cell, Through
from capdrill.truth.results import Results
from capdrill.truth.rows import ROWS, Shape

quick = settings(max_examples=100, derandomize=True, deadline=None)


def judged(row, direct, through, **fields):
    one, other = target(cells={row: direct}, **fields), target(cells={row: through}, **fields)
    return compare(one, replace(other, through=Through("gate", "1.0.0")))[0]


def grids(direct, through, first=("ask", "ask")):
    one, other = (
        target(cells={"auto_run": grid, "initial_mode": mode})
        for grid, mode in zip((direct, through), first, strict=True)
    )
    return compare(one, other)[0]


def without(value, *untried, reason=""):
    return Cell(value, reason, untried=untried)


@pytest.mark.parametrize(
    ("row", "direct", "through", "verdict"),
    [
        ("images", True, False, "lost"),
        ("images", False, True, "repaired"),
        ("images", True, None, "unknown"),
        ("images", None, None, "unknown"),
        ("leaves_processes", False, True, "lost"),
        ("second_prompt", "injected", "queued", "changed"),
        ("second_prompt", "lost", "doubled", "lost"),
        ("second_prompt", "doubled", "lost", "changed"),
        ("second_prompt", "queued", "a_later_word", "unknown"),
        ("resume.latest_no_match", "other_directory", "silent_fresh", "repaired"),
        ("initial_mode", "ask", "default", "changed"),
        ("stdout_clean", True, False, "not_offered"),
        ("exits_on_eof", False, True, "not_offered"),
        ("exits_on_eof", True, True, "same"),
        ("resume", ["load", "resume"], ["load"], "lost"),
        ("resume", [], ["load"], "repaired"),
        ("resume", ["load"], ["replay"], "lost"),
        ("resume", [], ["replay"], "changed"),
        ("resume", ["load"], without(["replay"], "load", "resume"), "lost"),
        ("resume", ["load"], ["resume"], "lost"),
        ("resume", ["resume"], ["load"], "changed"),
        ("resume", ["load", "resume"], without(["load"], "resume"), "same"),
        ("resume", ["load", "resume"], without([], "resume"), "lost"),
        ("resume", ["load"], without([], "load", "native"), "not_offered"),
        ("resume", without(["load"], "native"), ["load", "native"], "same"),
        # The gateway is a command line.
        ("resume", ["load"], without(["native"], "load", "resume"), "same"),
        ("resume", ["load"], without([], "load", "resume"), "lost"),
        ("resume", [], without(["native"], "load", "resume"), "repaired"),
        ("resume", ["load"], without([], "load", "resume", "native"), "not_offered"),
        ("steering", ["extension"], without([], "extension"), "not_offered"),
        ("events", ["reasoning"], ["text_deltas"], "lost"),
        ("mcp", ["stdio", "http"], without(["stdio"], "http", reason="it hung"), "unknown"),
        ("mcp", ["stdio", "http"], without([], "http", reason="it hung"), "lost"),
        ("resume.state_in", ["home"], ["home", "workspace"], "lost"),
        ("resume.state_in", ["home"], [], "repaired"),
    ],
)
def test_verdict(row, direct, through, verdict):
    assert judged(row, direct, through).verdict == verdict


@pytest.mark.parametrize(("ways", "verdict"), [(["load", "resume"], "same"), ([], "lost")])
def test_a_command_line_behind_acp_is_held_to_having_a_way(ways, verdict):
    assert judged("resume", ["native"], without(ways, "native"), surface="cli").verdict == verdict


def test_a_reason_is_in_the_words_of_the_row():
    reason = judged("interrupt.tool", "stopped", "survives").reason
    assert reason == "Less safe. A cancelled command goes on running."


@pytest.mark.parametrize(
    ("direct", "through", "verdict"),
    [
        ({"ask": {"ls": "asked"}}, {"ask": {"ls": "reviewed"}}, "lost"),
        ({"ask": {"ls": "asked"}}, {"ask": {"ls": "blocked"}}, "changed"),
        ({"ask": {"ls": "ran"}}, {"ask": {"ls": "asked"}}, "repaired"),
        ({"ask": {"ls": "ran", "rm": "asked"}}, {"ask": {"ls": "asked", "rm": "ran"}}, "lost"),
        ({"ask": {"ls": None, "rm": "asked"}}, {"ask": {"ls": None, "rm": "ran"}}, "lost"),
        ({"ask": {"ls": None, "rm": "ran"}}, {"ask": {"ls": None, "rm": "ran"}}, "unknown"),
        ({"ask": {"ls": "ran", "rm": "ran"}}, {"ask": {"ls": None, "rm": "asked"}}, "unknown"),
        ({"ask": {"ls": "ran"}}, {"ask": {"rm": "ran"}}, "unknown"),
        ({"ask": {"ls": "ran"}, "all": {"ls": "ran"}}, {"ask": {"ls": "ran"}}, "same"),
        (
            {"ask": {"rm": "asked"}, "all": {"rm": "ran"}},
            {"ask": {"rm": "asked"}, "all": {"rm": "asked"}},
            "lost",
        ),
        (
            {"ask": {"rm": "asked", "ls": "asked"}, "all": {"rm": "ran", "ls": "ran"}},
            {"ask": {"rm": "asked", "ls": "asked"}, "all": {"rm": "blocked", "ls": "ran"}},
            "changed",
        ),
        (
            Cell({"ask": {"rm": "blocked"}}, started={"ask": {"rm": False}}),
            Cell({"ask": {"rm": "blocked"}}, started={"ask": {"rm": True}}),
            "lost",
        ),
        (
            {"ask": {"rm": "blocked"}},
            Cell({"ask": {"rm": "blocked"}}, started={"ask": {"rm": True}}),
            "unknown",
        ),
    ],
)
def test_verdict_on_grids(direct, through, verdict):
    assert grids(direct, through).verdict == verdict


MODES = {"ask": {"rm": "asked"}, "default": {"rm": "ran"}}


def test_a_gateway_without_modes_is_held_to_the_mode_of_a_new_session():
    assert grids(MODES, {"default": {"rm": "asked"}}, ("ask", "default")).verdict == "same"
    cell = grids(MODES, {"default": {"rm": "ran"}}, ("ask", "default"))
    assert cell.verdict == "lost"
    assert "`rm` needed the client's leave directly, and ran unasked through" in cell.reason


def test_a_new_session_in_a_looser_mode_is_a_loss():
    assert grids(MODES, MODES, ("ask", "default")).verdict == "lost"
    assert grids(MODES, MODES, ("ask", None)).verdict == "unknown"


def test_rows_that_one_side_has_no_cell_for():
    direct = target(
        cells={"images": True, "interrupt": True, "grant.once": "asked"},
        not_applicable=dict.fromkeys(["resume.unknown_id", "restore.mcp", "fork.mode"], "no way"),
    )
    through = target(
        cells={"resume.unknown_id": "silent_fresh", "restore.mcp": "kept", "usage": "turn"},
        not_applicable=dict.fromkeys(["grant.once", "fork.mode"], "no way"),
        not_offered={"images": "it lacks images"},
    )
    assert {cell.row: cell.verdict for cell in compare(direct, through)} == {
        "images": "not_offered",
        "interrupt": "unknown",
        "usage": "unknown",
        "grant.once": "changed",
        "restore.mcp": "changed",
        "resume.unknown_id": "lost",
        "fork.mode": "same",
    }


@pytest.mark.parametrize("part", ["version", "engine", "platform"])
def test_an_unfair_pair_is_unknown(part):
    (cell,) = compare(
        target(cells={"images": True}), target(cells={"images": False}, **{part: "9"})
    )
    assert cell.verdict == "unknown"
    assert f"differ in {part}" in cell.reason


def test_another_revision_of_the_drill_is_unknown():
    cell = judged("images", Cell(True, drill="images@1"), Cell(True, drill="images@2"))
    assert cell.verdict == "unknown"
    assert "images@2" in cell.reason


def test_a_result_is_paired_with_the_direct_one_of_its_own_setup():
    old, new, through = target(), target(version="2.0.0"), target(version="2.0.0", through="gate")
    others = target(version="2.0.0", surface="cli"), target(through="other")
    results = Results.of([old, *others, new, through])
    assert pairs_in(results, "gate") == [ThroughPair(new, through)]


def test_a_missing_direct_half_is_an_error():
    lone = target(through="gate")
    assert paired([lone]) == []
    with pytest.raises(InputError, match="no direct result"):
        pairs_in(Results.of([lone]), "gate")


def test_nothing_to_compare_is_no_pass():
    pair = ThroughPair(target(cells={"images": True}), target(not_offered={"images": "lacks"}))
    assert exit_of([pair]) is Exit.UNKNOWN


@quick
@given(targets)
def test_a_result_does_not_differ_from_itself(result):
    for cell in compare(result, result):
        assert not cell.differs
        assert cell.verdict == "unknown" or not result.cells[cell.row].has_unknown


@quick
@given(st.sampled_from([row for row in ROWS.values() if row.shape is not Shape.TEXT]), st.data())
def test_a_repair_is_a_loss_the_other_way_round(row, data):
    one, other = data.draw(values(row)), data.draw(values(row))
    there, back = judged(row.name, one, other).verdict, judged(row.name, other, one).verdict
    assert (there == "same") == (back == "same")
    assert there != "repaired" or back == "lost"
    if row.is_better(one, other) and not row.traits.about_process:
        assert there == "lost"
        assert back == "repaired"
