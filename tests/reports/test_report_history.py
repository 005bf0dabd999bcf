"""Reports of stores, and of several matrices."""

import re
from dataclasses import replace

import pytest
from report_samples import DAY, HOSTILE, claimed, saved_run, saved_store
from samples import runs_in, saved
from stores import run_of, store_of

from capdrill.reports import overview
from capdrill.reports.cases import matrix_cases
from capdrill.reports.markdown import matrix_markdown
from capdrill.reports.page import matrix as matrix_page
from capdrill.reports.page.matrix import matrix_html
from capdrill.reports.page.strips import Axis


def drawn(paths, row):
    """A letter a slot: drilled, inferred, unknown, or a dot for not known."""
    (line,) = overview.Overview(runs_in(paths)).lines
    axis = Axis(line.history)
    strip = axis.strip(next(each for each in line.past() if each.row == row))
    marks = [(slot, ".") for slots in strip.not_known for slot in slots]
    for each in strip.stretches:
        marks += [(slot, "U" if each.span.unknown else "D") for slot in each.drilled]
        marks += [(slot, "i") for slots in each.inferred for slot in slots]
    assert sorted(slot for slot, _ in marks) == list(range(len(axis.slots)))
    return "".join(letter for _, letter in sorted(marks))


def matrices(folder, *results):
    return [saved(folder / str(n), each) for n, each in enumerate(results)]


@pytest.mark.parametrize(
    ("row", "strip"),
    [("images", "DiiDDU.D.."), ("restore.mode", "D......D.."), ("interrupt", "DiiD......")],
)
def test_only_what_lies_between_two_that_agree_is_inferred(tmp_path, row, strip):
    assert drawn([saved_store(tmp_path)], row) == strip


def test_versions_are_no_neighbours_without_a_list_of_releases(tmp_path):
    values = [True, True, False, None, None]
    runs = [run_of(f"1.{n}", {"images": value}) for n, value in enumerate(values)]
    assert drawn(matrices(tmp_path, *runs), "images") == "DiD.D.U.U"


def test_a_store_as_markdown(tmp_path, snapshot):
    assert matrix_markdown(runs_in([saved_store(tmp_path)])) == snapshot


def test_a_cell_keeps_the_version_in_which_it_was_drilled(tmp_path):
    runs = runs_in([saved_store(tmp_path)])
    assert {case.name: case.message.partition(":")[0] for case in matrix_cases(runs)} == {
        "images": "codex@1.7.0",
        "restore.mode": "codex@1.7.0",
        "interrupt": "codex@1.3.0",
        "compaction": "codex@1.0.0",
    }
    page = matrix_html(runs)
    assert re.findall("last drilled in ([^<]*)", page) == ["1.3.0", "1.0.0"]
    assert "<code>interrupt</code> of codex@1.3.0" in page


def test_a_store_does_not_hide_the_claims_of_a_matrix(tmp_path):
    run = run_of("1.0.0", {"images": claimed(False, True, "overclaimed")})
    later = run_of("1.0.0", {"images": False}, observed_on="2026-12-28")
    runs = runs_in([saved(tmp_path, run), store_of(tmp_path / "store", later)])
    assert [case.outcome for case in matrix_cases(runs)] == ["failed"]


def test_an_overclaim_of_an_older_version_in_the_same_run_is_listed(tmp_path):
    old = run_of("1.0.0", {"images": claimed(False, True, "overclaimed")})
    runs = runs_in([saved(tmp_path, old, run_of("2.0.0", {"images": True}))])
    assert "| **overclaimed** | `codex@1.0.0` |" in matrix_markdown(runs)
    assert [(case.suite, case.name, case.outcome) for case in matrix_cases(runs)] == [
        ("codex", "images@1.0.0", "failed"),
        ("codex", "images", "passed"),
    ]


def test_a_run_that_is_given_twice_is_no_repeat(tmp_path):
    sides = [run_of("1", {"images": True}), run_of("2", {"images": False})]
    once = [*matrices(tmp_path, *sides, *sides), store_of(tmp_path / "store", *sides)]
    again = matrices(tmp_path / "later", *(replace(it, observed_on="2026-12-26") for it in sides))
    for paths, repeated in ((once, False), (once + again, True)):
        (shift,) = runs_in(paths).histories[0].shifts("images")
        assert shift.repeated is repeated


def test_a_change_of_the_target_file_is_told(tmp_path):
    old = run_of("1", {"images": True}, recipe="a", observed_on="2026-12-01")
    runs = runs_in(matrices(tmp_path, old, run_of("1", {"images": False}, recipe="b")))
    for text in (matrix_markdown(runs), matrix_html(runs)):
        assert f"within 1, from 2026-12-01 to {DAY}" in text
        assert "so did the target file" in text


def test_a_row_that_flaps_is_cut_short_and_keeps_its_newest_change(tmp_path):
    runs = [run_of(f"1.{n}", {"restore.mode": ("reset", "kept")[n % 2]}) for n in range(30)]
    text = matrix_markdown(runs_in([store_of(tmp_path, *runs)]))
    assert text.count("**changed**") == overview.MOST_CHANGES
    assert "by 1.29 |" in text
    assert "`restore.mode` changed 29 times in all." in text


def test_a_full_page_keeps_every_cells_proof_and_no_dead_link(tmp_path, monkeypatch):
    runs = runs_in([saved_run(tmp_path), saved_store(tmp_path / "store")])
    roomy = matrix_html(runs)
    monkeypatch.setattr(matrix_page, "FOLDED_BYTES", 0)
    tight = matrix_html(runs)
    for dropped in ('class="timeline"', "It saw the picture."):
        assert dropped in roomy
        assert dropped not in tight
    assert "the model was sent the earlier reply" in tight
    for page in (roomy, tight):
        linked = set(re.findall(r'href="#([^"!]*:[^"!]*)', page))
        assert linked == set(re.findall('id="panel-([^"]*:[^"]*)', page))


def test_hostile_text_stays_text_in_a_history(tmp_path):
    old = run_of("1" + HOSTILE, {"initial_mode": "a"}, engine=HOSTILE)
    runs = runs_in(matrices(tmp_path, old, run_of("2" + HOSTILE, {"initial_mode": HOSTILE})))
    page = matrix_html(runs)
    assert 'class="changes"' in page
    assert "<img" not in page
    assert "\n# heading" not in matrix_markdown(runs)


def test_the_command_takes_a_mix_and_spares_the_store(capdrill, tmp_path):
    store = saved_store(tmp_path / "store")
    done = capdrill("report", saved_run(tmp_path), store, "--format", "markdown")
    assert "`alpha@1.0.0`" in done.stdout
    assert "| `images` | in 1.4.0, after 1.3.0 |" in done.stdout
    over = capdrill("report", store, "--format", "html", "--out", store / "store.json")
    assert over.returncode == 2
