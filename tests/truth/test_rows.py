"""The declarations of rows."""

from dataclasses import replace

import pytest

from capdrill.drill.suite import load_suite
from capdrill.truth.rows import ROWS, Row, Shape, choice, flag, ways

EACH_ROW = pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)


@EACH_ROW
def test_each_word_and_hazard_of_a_shipped_row_has_a_sentence(row):
    for word in (*row.words, *row.hazards):
        assert row.sentence(word).endswith("."), word
        assert row.sentence(word)[0].isupper(), word


def test_the_shipped_drills_observe_exactly_the_shipped_rows():
    assert {row for drill in load_suite().drills for row in drill.rows} == set(ROWS)


def test_a_row_is_read_with_a_shipped_one():
    assert {row.traits.read_with for row in ROWS.values()} <= {"", *ROWS}


def test_sentences_and_titles_are_no_part_of_a_description():
    bare = choice("acme.notes", "Kept?", "kept", ["lost", "cut"])
    told = choice(
        "acme.notes", "Kept?", {"kept": "It is kept."}, {"lost": "", "cut": ""}, titles=["Memos"]
    )
    assert told == bare
    assert told.description() == bare.description()
    assert told.sentence("kept") == "It is kept."


def test_a_later_releases_description_leaves_a_row_its_sentences():
    shipped = ROWS["restore.mode"]
    later = Row(shipped.name, Shape.CHOICE, words=("kept", "partly", "reset"))
    joined = shipped.joined(replace(later, ranks=(("kept",), ("partly",), ("reset",))))
    assert joined.rank("partly") == 1
    assert joined.sentence("reset") == shipped.sentence("reset")


@pytest.mark.parametrize(
    ("sentence", "clause"), [("A turn hangs.", "a turn hangs"), ("MCP fails.", "MCP fails")]
)
def test_a_clause_keeps_the_capitals_of_a_name(sentence, clause):
    assert flag("acme.notes", "Kept?", worse=sentence).clause(False) == clause


@pytest.mark.parametrize(
    ("words", "traits", "fault"),
    [
        ("short", {"titles": "Memos"}, "titles must be a list"),
        ("short", {"way_titles": {"long": ["Essays"]}}, "not among its words"),
        ({"short": 3}, {}, "sentence must be a text"),
    ],
)
def test_a_slip_in_a_declaration_is_named(words, traits, fault):
    with pytest.raises(ValueError, match=fault):
        ways("acme.notes", "Which?", words, **traits)
