"""A store keeps every run, merges as files do, and its spans claim no more than was seen."""

import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from drilling import contents
from hypothesis import given
from hypothesis import strategies as st
from samples import saved
from stores import run_of, store_of

from capdrill.core.errors import InputError
from capdrill.core.places import DATA
from capdrill.matrix import store
from capdrill.matrix.evidence import read_evidence
from capdrill.matrix.history import Timeline, tracked
from capdrill.matrix.store import add, read_addition
from capdrill.matrix.store_lists import RegistryListing, StoreLists
from capdrill.truth import MatrixError
from capdrill.truth.records import Cell, JudgedClaim, Resumes, Verdict
from capdrill.truth.rows import choice, flag

FORMATS = Path(__file__).parents[1] / "formats"


def timelines_in(folder):
    return tracked(store.open_store(folder))


def spans(runs, row="images"):
    timeline = Timeline(tuple(runs), {}) if isinstance(runs, list) else timelines_in(runs)[0]
    return [(span.value, span.drilled) for span in timeline.spans(row)]


def images(*pairs, **setup):
    return [run_of(version, {"images": value}, **setup) for version, value in pairs]


def test_of_two_listings_that_were_merged_the_later_counts(tmp_path):
    earlier = RegistryListing(
        "2026-01-01T09:00", "npm:a", {"latest": "2", "next": "3"}, frozenset("1")
    )
    later = RegistryListing("2026-01-01T10:00", "npm:a", {"latest": "1"}, frozenset("2"))
    lists = StoreLists(tmp_path, "codex", "acp")
    lists.set_listing(later)
    with (tmp_path / "runs/codex/acp/registry.txt").open("a") as file:
        file.write("\n".join(earlier.lines()))
    assert lists.listing() == later
    lists.set_listing(earlier)
    assert lists.listing() == later


class TestAnotherTargetFile:
    @pytest.fixture
    def own(self, tmp_path):
        return store_of(tmp_path / "own", *images(("1.0.0", True), ("1.1.0", True), recipe="r2-a"))

    def addition(self, own, **setup):
        other = store_of(own.with_name("team"), *images(("1.0.0", False), recipe="r2-b", **setup))
        return read_addition(other)

    def test_its_runs_are_refused_and_nothing_is_written(self, own):
        before = contents(own)
        with pytest.raises(InputError, match="codex from another target file"):
            add(own, self.addition(own))
        assert contents(own) == before

    def test_they_may_be_of_another_profile(self, own):
        assert add(own, self.addition(own, profile="strict")) == 1

    def test_replacing_sets_every_earlier_run_aside_whole(self, own):
        before = sorted(file.read_bytes() for file in own.glob("runs/*/*/*.json"))
        add(own, self.addition(own), replacing=True)
        assert spans(own) == [(False, ["1.0.0"])]
        assert sorted(file.read_bytes() for file in own.glob("replaced/*/*/*.json")) == before


def test_a_store_of_format_1_opens():
    (timeline,) = timelines_in(FORMATS / "1/store")
    (shift,) = timeline.shifts("fork_history")
    assert shift.new.version == "0.71.0"
    assert shift.between == ()
    assert shift.repeated is True
    assert (shift.new.as_of, timeline.checked) == ("2026-09-01", "2026-12-29")


def test_the_committed_history_has_the_readmes_findings_with_their_proofs():
    folder = DATA / "reports/history"
    shifts = [s for each in timelines_in(folder) for row in each.rows for s in each.shifts(row)]
    worse = [shift for shift in shifts if shift.rank in ("less_safe", "lost") and shift.repeated]
    assert {(shift.new.full_label, shift.row) for shift in worse} >= {
        ("codex@1.7.0", "auto_run"),
        ("codex@2.3.0", "steering"),
        ("claude-code@0.71.0", "fork_history"),
        ("claude-code@0.71.0", "auto_run"),
        ("claude-code@0.101.0", "initial_mode"),
    }
    for shift in worse:
        assert read_evidence(folder / shift.new.cells[shift.row].evidence).about(shift.row).proofs


def test_the_reports_stay_small_enough_to_commit():
    assert sum(map(len, contents(DATA / "reports").values())) < 15_000_000


def test_a_span_ends_at_a_version_that_could_not_be_judged():
    runs = images(("1.0", True), ("1.1", None), ("1.2", True), ("1.10", True))
    assert spans(runs) == [(True, ["1.0"]), (None, ["1.1"]), (True, ["1.2", "1.10"])]
    assert not list(Timeline(tuple(runs), {}).shifts("images"))


def test_runs_that_contradict_each_other_leave_no_value_whatever_their_day():
    runs = images(("1.0", True), observed_on="2026-01-01") + images(("1.0", False), ("1.0", False))
    assert spans(runs) == [(None, ["1.0"])]


@pytest.mark.parametrize(
    "old", [{"recipe": "r2-old"}, {"cells": {"images": Cell(True, drill="a@0")}}]
)
def test_a_later_target_file_or_drill_replaces_an_earlier_one(old):
    earlier = replace(run_of("1.0", {"images": True}, observed_on="2026-01-01"), **old)
    assert spans([earlier, run_of("1.0", {"images": False})]) == [(False, ["1.0"])]


def test_of_one_day_the_later_target_file_counts():
    runs = images(("1.0", False), recipe="r2-b", observed_at="09:00:00")
    assert spans(runs + images(("1.0", True), recipe="r2-a", observed_at="09:30:00")) == [
        (True, ["1.0"])
    ]


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("auto_run", [{"ask": {"ls": "ran", "rm": got}} for got in ("asked", None, "ran")]),
        ("resume", [["load", "resume"], Cell(["load"], untried=("resume",)), ["load"]]),
    ],
)
def test_a_change_shows_across_a_version_that_left_that_part_open(row, cells):
    runs = [run_of(f"1.{minor}", {row: cell}) for minor, cell in enumerate(cells)]
    (shift,) = Timeline(tuple(runs), dict.fromkeys(["1.0", "1.1", "1.2"], "")).shifts(row)
    assert (shift.old.version, shift.new.version, shift.between) == ("1.0", "1.2", ("1.1",))


def test_runs_that_disagree_on_whether_sessions_come_back_leave_those_rows_unknown():
    never = run_of("1.0", {"resume": []}, resumes=Resumes.NEVER)
    runs = [never, run_of("1.0", {"restore.mode": "kept"})]
    assert spans(runs, "resume") == spans(runs, "restore.mode") == [(None, ["1.0"])]


def test_a_row_cannot_change_its_shape(tmp_path):
    store_of(tmp_path, run_of("1.0", {"acme.x": True}, rows={"acme.x": flag("acme.x", "Is it?")}))
    worded = run_of("1.1", {"acme.x": "a"}, rows={"acme.x": choice("acme.x", "Which?", "a", "b")})
    with pytest.raises(InputError, match="Give the new row another name"):
        store_of(tmp_path, worded)
    assert spans(tmp_path, "acme.x") == [(True, ["1.0"])]


def test_engines_of_one_version_are_in_their_own_order():
    runs = images(("1.0", False), engine="core 2.10") + images(("1.0", True), engine="core 2.9")
    (shift,) = Timeline(tuple(runs), {}).shifts("images")
    assert (shift.old.engine, shift.new.engine, shift.between) == ("core 2.9", "core 2.10", ())


@given(st.permutations(images(("1", True), ("1", None), ("2", True), ("3", False), ("3", True))))
def test_the_order_of_the_runs_does_not_matter(runs):
    assert spans(runs) == [(True, ["1", "2"]), (None, ["3"])]


def test_two_clones_that_each_drilled_merge_in_git_without_a_conflict(tmp_path):
    def git(*words):
        who = ["-c", "user.name=A", "-c", "user.email=a@example.invalid"]
        subprocess.run(["git", *who, *words], cwd=tmp_path, check=True, capture_output=True)

    def commit(version, value, *releases):
        store_of(tmp_path, *images((version, value)), releases=releases)
        git("add", ".")
        git("commit", "-m", version)

    git("init", "-b", "main")
    commit("1.0", True, "1.0")
    git("checkout", "-b", "other")
    commit("1.2", False, "1.1", "1.2")
    git("checkout", "main")
    commit("1.1", True, "1.1", "1.3")
    git("merge", "other", "-m", "Merge")
    assert spans(tmp_path) == [(True, ["1.0", "1.1"]), (False, ["1.2"])]
    assert timelines_in(tmp_path)[0].versions == ["1.0", "1.1", "1.2", "1.3"]


def test_a_matrix_is_added_once_with_its_proof_and_without_the_users_claims(tmp_path):
    run = shutil.copytree(FORMATS / "1/run", tmp_path / "run")
    document = json.loads((run / "matrix.json").read_text())
    claim = vars(JudgedClaim("README.md:3", True, Verdict.CONFIRMED))
    document["targets"][0]["cells"]["interrupt"]["claims"] = [claim]
    (run / "matrix.json").write_text(json.dumps(document))
    folder = tmp_path / "store"
    assert [add(folder, read_addition(run)) for _ in range(2)] == [1, 0]
    cell = timelines_in(folder)[0].results[0].cells["interrupt"]
    assert cell.value is True
    assert cell.claims == ()
    assert read_evidence(folder / cell.evidence).about("interrupt").proofs

    assert add(tmp_path / "copy", read_addition(folder)) == 1
    assert contents(tmp_path / "copy") == contents(folder)


def test_what_was_never_observed_is_left_out(tmp_path):
    failed = run_of("2.0", {"images": Cell(None, "it could not be installed")})
    path = saved(tmp_path, failed, *images(("unknown", True), ("1.0", True)))
    addition = read_addition(path)
    assert [run.version for run in addition.runs.values()] == ["1.0"]
    assert len(addition.left_out) == 2


def test_no_name_in_a_matrix_leads_out_of_the_store(tmp_path):
    path = saved(tmp_path, run_of("1.0/../../x", {"images": True}, id="..", surface="../.."))
    add(tmp_path / "deep/store", read_addition(path))
    assert {file.name for file in tmp_path.iterdir()} == {"matrix.json", "deep"}
    assert [file.name for file in (tmp_path / "deep").iterdir()] == ["store"]
    assert spans(tmp_path / "deep/store") == [(True, ["1.0/../../x"])]


def test_a_folder_of_other_results_is_not_made_a_store(tmp_path):
    saved(tmp_path, *images(("1.0", True)))
    with pytest.raises(InputError, match=r"has no store\.json, but has matrix\.json"):
        store.create(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("store.json", '{"format_version": 3}', "format 3 is newer"),
        ("runs/*/*/*.json", '{"format_version": 1, "id": ', "not valid JSON"),
        ("runs/*/*/releases.txt", "1.0\n<<<<<<< HEAD\n", "releases.txt:2: a merge was left"),
    ],
)
def test_damage_is_named(tmp_path, name, text, says):
    store_of(tmp_path, *images(("1.0", True)), releases=["1.0"])
    next(tmp_path.glob(name)).write_text(text)
    with pytest.raises((InputError, MatrixError), match=says):
        timelines_in(tmp_path)
