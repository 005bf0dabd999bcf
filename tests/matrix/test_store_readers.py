"""show, explain, diff, sync and restore-check on a store."""

import json
from contextlib import suppress
from datetime import date

import pytest
import typer
from stores import run_of, store_of

from capdrill.cli import diff, explain, show, sync
from capdrill.core.errors import InputError
from capdrill.matrix.file import open_results, save_matrix
from capdrill.restore.losses import known_losses
from capdrill.restore.records import Connection
from capdrill.truth.results import Results


def run(version, images, **setup):
    return run_of(version, {"images": images}, observed_on=str(date.today()), **setup)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    runs = run("1.2.0", False), run("1.9.0", True), run("1.10.0", True, engine="e 1")
    releases = ["1.2.0", "1.3.0", "1.9.0", "1.10.0", "2.0.0"]
    folder = tmp_path_factory.mktemp("store")
    return store_of(folder, *runs, run("1.10.0", False, engine="e 2"), releases=releases)


@pytest.fixture
def answer(capsys):
    def answer(module, *arguments, **options):
        with suppress(typer.Exit):
            module.command(*arguments, as_json=True, **options)
        printed = capsys.readouterr()
        return json.loads(printed.out), printed.err

    return answer


def test_explain_takes_an_engine_in_a_store_and_in_a_matrix(store, answer, tmp_path):
    assert answer(explain, store, "codex", "images")[0]["value"] is False
    save_matrix(Results.of([run("1.10.0", True, engine="e 1")]), tmp_path / "matrix.json")
    for source in (store, tmp_path):
        assert answer(explain, source, "codex", "images", engine="e 1")[0]["value"] is True
        with pytest.raises(InputError, match="codex was not drilled with e 3, only with"):
            answer(explain, source, "codex", "images", engine="e 3")


def test_show_has_the_newest_version_or_the_one_that_is_named(store, answer):
    for name, version in [(None, "1.10.0"), ("codex", "1.10.0"), ("codex@1.2", "1.2.0")]:
        (target,) = answer(show, store, name)[0]["targets"]
        assert target["version"] == version
        assert target["cells"]["images"]["value"] is False
    remarks = answer(show, store)[1]
    assert "2.0.0, was not drilled" in remarks
    assert "also drilled with e 1" in remarks
    with pytest.raises(InputError, match=r"did not drill codex@1\.3\.0\. It drilled 1\.2\.0, 1\.9"):
        answer(show, store, "codex@1.3.0")


def test_diff_compares_one_release_with_one(store, answer, tmp_path):
    save_matrix(Results.of([run("1.9.0", True)]), tmp_path / "matrix.json")
    same, _ = answer(diff, store, tmp_path)
    assert (same["exit"], same["cells_compared"], same["only_old"]) == (0, 1, [])
    later, _ = answer(diff, tmp_path, store)
    assert (later["exit"], later["cells_compared"], len(later["changes"])) == (1, 1, 1)


@pytest.mark.parametrize(
    ("pin", "left"),
    [
        ("@1.2.0", None),
        ("@~1.2.0", None),
        ("@1.10.0", "results differ"),
        ("@<1.9.0", "not drilled in 1.3.0"),
        ("", "not drilled in 2.0.0"),
    ],
)
def test_sync_corrects_by_the_release_that_the_gate_judges(store, answer, tmp_path, pin, left):
    command = f'acp: {{command: npx, args: ["codex-acp{pin}"]}}'
    (tmp_path / "codex.yaml").write_text(f"id: codex\n{command}\ncapabilities:\n  images: true\n")
    report, _ = answer(sync, store, tmp_path)
    assert [each["corrected"] for each in report["changes"]] == ([] if left else [False])
    assert not left or left in report["left"][0]["reason"]


def test_restore_check_counts_a_loss_with_any_engine_of_that_version(tmp_path):
    seen = [("1.0.0", "e 1", "reset"), ("1.0.0", "e 2", "kept"), ("1.1.0", "e 2", "kept")]
    runs = (run_of(version, {"restore.mode": mode}, engine=e) for version, e, mode in seen)
    matrix = open_results(store_of(tmp_path, *runs))
    for version, rows in [("1.0.0", ["restore.mode"]), ("1.1.0", [])]:
        agent = Connection("agent", package="codex", version=version, surface="acp")
        assert [loss["row"] for loss in known_losses(matrix, agent)["losses"]] == rows
