"""A run that knows less than the matrix in its folder does not replace it."""

import pytest
from drilling import contents
from samples import saved, target

from capdrill.matrix.file import load_matrix
from capdrill.matrix.matrix import Matrix
from capdrill.runner.output import Output
from capdrill.truth.records import Cell

RECORD = {"format_version": 1, "drills": []}
WHOLE, GAPS = {"ask": {"ls": "ran", "rm": "asked"}}, {"ask": {"ls": "ran", "rm": None}}


@pytest.mark.parametrize(
    ("agent", "before", "now", "replaced"),
    [
        ("same", WHOLE, WHOLE, True),
        ("same", WHOLE, GAPS, False),
        ("same", GAPS, None, False),
        ("same", GAPS, GAPS, True),
        ("same", None, None, True),
        ("other", WHOLE, None, False),
        ("other", WHOLE, GAPS, True),
    ],
)
def test_which_matrix_stays(agent, before, now, replaced, tmp_path):
    for name, version, value in (("same", "1.0.0", before), (agent, "2.0.0", now)):
        with Output(tmp_path) as output:
            output.publish(Matrix.of([target(name, version, {"auto_run": value})]), {}, RECORD)
    assert load_matrix(tmp_path).targets[0].version == ("2.0.0" if replaced else "1.0.0")
    assert (tmp_path / "failed-run/matrix.json").exists() != replaced


def test_narrower_runs_do_not_destroy_a_whole_one(tmp_path):
    whole = {"images": Cell(True, evidence="evidence/a/images"), "interrupt": True}
    (tmp_path / "evidence/a/images").mkdir(parents=True)
    saved(tmp_path, target(cells=whole))
    for cells in ({"images": False}, {"interrupt": False}):
        with Output(tmp_path) as output:
            output.publish(Matrix.of([target(cells=cells)]), {}, RECORD)
    assert set(load_matrix(tmp_path).targets[0].cells) == {"interrupt"}
    assert set(load_matrix(tmp_path / "previous").targets[0].cells) == set(whole)
    assert (tmp_path / "previous/evidence/a/images").is_dir()


def test_runs_of_other_agents_do_not_push_an_earlier_one_out(tmp_path):
    for name in ("a", "b", "c"):
        with Output(tmp_path) as output:
            output.publish(Matrix.of([target(name, cells={"images": True})]), {}, RECORD)
    kept = (load_matrix(tmp_path / name).targets[0].id for name in ("previous", "previous-2", ""))
    assert list(kept) == ["a", "b", "c"]


@pytest.mark.parametrize("other", [{"version": "2.0.0"}, {"platform": "darwin-arm64"}])
def test_a_run_of_one_setup_keeps_the_other(other, tmp_path):
    one = target(cells={"images": True})
    saved(tmp_path, one, target(cells={"images": False}, **other))
    with Output(tmp_path) as output:
        output.publish(Matrix.of([one]), {}, RECORD)
    assert len(load_matrix(tmp_path / "previous").targets) == 2


NOT_UNDERSTOOD = [
    ("matrix.json", '{"format_version": 99, "targets": []}'),
    ("matrix.json", '<<<<<<< HEAD\n{"format_version": 1, "targets": []}\n=======\n'),
    ("matrix.json", '{"include": [{"os": "linux"}]}'),
    ("failed-run/matrix.json", '{"format_version": 99, "targets": []}'),
    ("run.json", '{"steps": []}'),
]


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize("command", ["run", "merge"])
@pytest.mark.parametrize(("name", "text"), NOT_UNDERSTOOD)
def test_a_folder_that_is_not_understood_is_refused(command, name, text, capdrill, tmp_path):
    put(tmp_path / "out" / name, text)
    before = contents(tmp_path / "out")
    what = "fake:honest" if command == "run" else saved(tmp_path / "in", target())
    done = capdrill(command, what, "--out", tmp_path / "out")
    assert (done.returncode, name in done.stderr) == (2, True)
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize(("name", "text"), [*NOT_UNDERSTOOD, ("previous/matrix.json", "mine")])
def test_what_turns_up_during_a_run_is_kept_too(name, text, tmp_path):
    saved(tmp_path, target("beta", cells={"images": True}))
    with Output(tmp_path) as output:
        put(tmp_path / name, text)
        output.publish(Matrix.of([target(cells={"images": True})]), {}, RECORD)
    assert load_matrix(tmp_path).targets[0].id == "alpha"
    assert text.encode() in contents(tmp_path).values()


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        *(("report", kind) for kind in ("html", "markdown", "junit")),
        *(("export", kind) for kind in ("typescript", "schema")),
    ],
)
def test_a_report_replaces_only_an_earlier_report(command, kind, capdrill, tmp_path):
    matrix, out = saved(tmp_path, target(cells={"images": True})), tmp_path / "out/file"
    put(out, "my notes on capdrill")
    for _ in range(2):
        assert capdrill(command, matrix, "--format", kind, "--out", out).returncode == 0
    assert sorted(path.name for path in out.parent.iterdir()) == ["file", "file.kept"]
    assert (out.parent / "file.kept").read_text() == "my notes on capdrill"
