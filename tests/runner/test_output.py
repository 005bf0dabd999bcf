"""A run that knows less than the matrix in its folder does not replace it."""

import pytest
from samples import saved, target

from capdrill.results.matrix import Cell, Matrix
from capdrill.results.matrix_file import load_matrix
from capdrill.runner.output import Output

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
            output.publish(Matrix.of([target(name, version, {"auto_run": value})]), {}, {})
    assert load_matrix(tmp_path).targets[0].version == ("2.0.0" if replaced else "1.0.0")
    assert (tmp_path / "failed-run/matrix.json").exists() != replaced


def test_narrower_runs_do_not_destroy_a_whole_one(tmp_path):
    whole = {"images": Cell(True, evidence="evidence/a/images"), "interrupt": True}
    (tmp_path / "evidence/a/images").mkdir(parents=True)
    saved(tmp_path, target(cells=whole))
    for cells in ({"images": False}, {"interrupt": False}):
        with Output(tmp_path) as output:
            output.publish(Matrix.of([target(cells=cells)]), {}, {})
    assert set(load_matrix(tmp_path).targets[0].cells) == {"interrupt"}
    assert set(load_matrix(tmp_path / "previous").targets[0].cells) == set(whole)
    assert (tmp_path / "previous/evidence/a/images").is_dir()


def test_runs_of_other_agents_do_not_push_an_earlier_one_out(tmp_path):
    for name in ("a", "b", "c"):
        with Output(tmp_path) as output:
            output.publish(Matrix.of([target(name, cells={"images": True})]), {}, {})
    kept = (load_matrix(tmp_path / name).targets[0].id for name in ("previous", "previous-2", ""))
    assert list(kept) == ["a", "b", "c"]
