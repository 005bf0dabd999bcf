"""The one rule for `--out`: the folder holds the latest run, and no known value leaves the disk."""

import json
import os
import shutil
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from drilling import contents
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import saved, target

from capdrill.core.errors import InputError
from capdrill.core.observation import Observation
from capdrill.matrix.evidence import Evidence, evidence_folder, read_evidence
from capdrill.matrix.file import open_results
from capdrill.matrix.merge import merge_folders
from capdrill.matrix.run_folder import latest_run, require_replaceable
from capdrill.runner.job import Task
from capdrill.runner.outcome import TaskOutcome
from capdrill.runner.output import OutputFolder
from capdrill.truth.records import Cell
from capdrill.truth.results import Results

# As the release with `failed-run` and `previous-N` wrote it.
OLD_FOLDER = Path(__file__).parents[1] / "formats/2/rescued-runs"


def run(folder, name="alpha", engine="e 1", **values):
    """Publishes these values as `capdrill run` does."""
    cells = {row: Cell(it, evidence=f"evidence/{name}/{row}") for row, it in values.items()}
    with OutputFolder(folder) as output:
        for row, value in values.items():
            evidence = Evidence(row, "", (Observation(row, value),))
            output.keep(TaskOutcome(Task(name, row, [row]), evidence))
        matrix = Results.of([target(name, cells=cells, engine=engine)])
        output.publish(matrix, {name: name}, {"format_version": 1, "drills": []})
    return folder


def runs_in(folder):
    files = (path.relative_to(folder) for path in folder.rglob("matrix.json"))
    return sorted(str(file.parent) for file in files)


def proven(folder):
    """Each value on the disk whose evidence shows that value."""
    found = set()
    for place in (folder / name for name in runs_in(folder)):
        for each in open_results(place).targets:
            for row, cell in each.cells.items():
                if evidence := evidence_folder(place, cell.evidence):
                    shown = parts_of(read_evidence(evidence).about(row).value)
                    found |= {(each.id, each.engine, row, p) for p in parts_of(cell.value) & shown}
    return found


def parts_of(value):
    parts = value["ask"].items() if isinstance(value, dict) else [("", value)]
    return {(command, got) for command, got in parts if got is not None}


class Killed(BaseException):
    pass


def killed_at(step):
    """Nothing more is renamed or removed from that step on, as after SIGKILL."""
    steps, stack = count(), ExitStack()

    def until_killed(call):
        def guarded(*arguments, **options):
            if next(steps) >= step:
                raise Killed
            return call(*arguments, **options)

        return guarded

    stack.enter_context(suppress(Killed))
    for name in ("rename", "replace", "unlink", "rmdir"):
        stack.enter_context(patch.object(os, name, until_killed(getattr(os, name))))
    return stack


FLAGS, OUTCOMES = st.none() | st.booleans(), st.sampled_from([None, "ran", "asked"])
GRIDS = st.fixed_dictionaries({"ask": st.fixed_dictionaries({"ls": OUTCOMES, "rm": OUTCOMES})})
RUNS = st.fixed_dictionaries(
    {"name": st.sampled_from(["alpha", "beta"]), "engine": st.sampled_from(["e 1", "e 2"])},
    optional={"images": FLAGS, "interrupt": FLAGS, "auto_run": GRIDS},
)
WAYS = st.sampled_from(["run", "merge", "merge in place", "merge as proofs"])


def whole_values(found):
    """A merged grid cites one of its runs, so evidence is asked only of the other rows."""
    return {each for each in found if each[2] != "auto_run"}


def known(folder):
    return {
        (each.id, each.engine, row, part)
        for name in runs_in(folder)
        for each in open_results(folder / name).targets
        for row, cell in each.cells.items()
        for part in parts_of(cell.value)
    }


@settings(max_examples=30)
@given(st.lists(st.tuples(WAYS, RUNS), min_size=2, max_size=6))
def test_no_series_of_runs_and_merges_loses_a_known_value(steps):
    with TemporaryDirectory() as name, patch.object(os, "fsync"):
        out = run(Path(name, "out"), images=True)
        for number, (way, new) in enumerate(steps):
            values, with_evidence = known(out), whole_values(proven(out))
            if way == "run":
                run(out, **new)
            else:
                other = run(Path(name, str(number)), **new)
                inputs = [other] if way == "merge" else [out, other]
                merge_folders(inputs, out, proofs=way == "merge as proofs")
            assert values <= known(out)
            assert with_evidence <= proven(out)


def test_a_kill_at_any_step_loses_nothing(tmp_path):
    start = run(run(tmp_path / "start", interrupt=False), images=True)
    before = proven(start)
    for step in count():
        out = shutil.copytree(start, tmp_path / str(step))
        with killed_at(step):
            run(out, images=False, interrupt=False)
            break
        run(out, images=None)
        assert before <= proven(out)
    assert step > 5


def test_the_folder_holds_the_latest_run_even_if_that_failed(capdrill, tmp_path):
    run(run(tmp_path, images=True), images=None)
    assert capdrill("gate", tmp_path).returncode == 3
    assert open_results(tmp_path).targets[0].cells["images"].value is None
    assert open_results(tmp_path / "earlier/1").targets[0].cells["images"].value is True


def test_runs_that_hold_nothing_new_do_not_pile_up(tmp_path):
    for _ in range(13):
        run(tmp_path, images=True, interrupt=True)
        run(tmp_path, images=None)
        run(tmp_path, images=False)
        run(tmp_path, images=True)
    assert len(runs_in(tmp_path)) == 3
    assert len(list(tmp_path.rglob("observations.json"))) == 4


def test_a_run_that_repeats_every_value_leaves_no_earlier_one(tmp_path):
    run(run(run(tmp_path, images=True), interrupt=True), images=True, interrupt=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "evidence",
        "matrix.json",
        "run.json",
    ]


def test_a_value_without_evidence_does_not_stand_in_for_one_with_it(tmp_path):
    out = run(tmp_path / "out", images=True)
    merge_folders([saved(tmp_path / "bare", target(cells={"images": True}, engine="e 1"))], out)
    assert proven(out) == {("alpha", "e 1", "images", ("", True))}


def test_an_old_folder_opens_as_it_did():
    assert latest_run(OLD_FOLDER) == OLD_FOLDER / "failed-run"
    assert open_results(OLD_FOLDER).targets[0].cells["images"].value is True
    assert [open_results(OLD_FOLDER / n).targets[0].id for n in ("previous", "previous-2")] == [
        "beta",
        "gamma",
    ]


def test_a_run_in_an_old_folder_becomes_its_latest_and_loses_nothing(tmp_path):
    out = shutil.copytree(OLD_FOLDER, tmp_path / "out")
    shutil.copytree(out / "previous", out / "failed-run", dirs_exist_ok=True)
    shutil.rmtree(out / "previous")
    run(out, "delta", images=True)
    assert latest_run(out) == out
    assert {each[0] for each in proven(out)} == {"alpha", "beta", "gamma", "delta"}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


NOT_UNDERSTOOD = [
    ("matrix.json", '{"format_version": 99, "targets": []}'),
    ("matrix.json", '<<<<<<< HEAD\n{"format_version": 1, "targets": []}\n=======\n'),
    ("matrix.json", '{"include": [{"os": "linux"}]}'),
    ("run.json", '{"steps": []}'),
]


@pytest.mark.parametrize(("name", "text"), [*NOT_UNDERSTOOD, ("earlier", ""), ("evidence", "")])
def test_a_folder_that_is_not_understood_is_refused(name, text, tmp_path):
    put(tmp_path / name, text)
    with pytest.raises(InputError, match=f"{name}.*left as it is"):
        require_replaceable(tmp_path)


@pytest.mark.sandbox
@pytest.mark.parametrize("command", ["run", "merge"])
def test_a_store_is_refused(command, capdrill, tmp_path):
    put(tmp_path / "out/store.json", json.dumps({"format_version": 1}))
    before = contents(tmp_path / "out")
    what = "fake:honest" if command == "run" else saved(tmp_path / "in", target())
    done = capdrill(command, what, "--out", tmp_path / "out")
    assert done.returncode == 2
    assert "is a store" in done.stderr
    assert contents(tmp_path / "out") == before


USERS_OWN = ["notes.md", "evidence/notes.md", "evidence/beta/notes.md", "earlier/1/notes.md"]


@pytest.mark.parametrize(("name", "text"), [*NOT_UNDERSTOOD, *((n, "mine") for n in USERS_OWN)])
def test_what_turns_up_during_a_run_is_kept_too(name, text, tmp_path):
    put(run(tmp_path, images=True) / name, text)
    run(run(tmp_path, "beta", images=True), images=True)
    assert open_results(tmp_path).targets[0].id == "alpha"
    assert text.encode() in contents(tmp_path).values()
