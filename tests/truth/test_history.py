"""What the vectors cannot ask about a store."""

from datetime import date

import pytest
import typer
from history_samples import AS_RELEASED, HISTORY, images
from stores import DAY, store_of
from typer.testing import CliRunner

from capdrill import truth
from capdrill.cli.serve import command
from capdrill.export import mcp_server
from capdrill.export.mcp_tools import TOOLS
from capdrill.truth.lineage import Lineage, Unbacked

SPARSE = Lineage([run for run in HISTORY if run.id == "sparse"])


def test_a_big_store_is_read_agent_by_agent(tmp_path, monkeypatch):
    store_of(tmp_path, images("codex", "1.0.0", True), images("pi", "1.0.0", True))
    next(tmp_path.glob("runs/pi/*/*.json")).write_text("{")
    with pytest.raises(truth.MatrixError, match="not valid JSON"):
        truth.load(tmp_path)

    monkeypatch.setattr(truth.matrix, "READ_WHOLE", 1)
    matrix = truth.load(tmp_path / "store.json", today=date.fromisoformat(DAY))
    assert matrix.supports("codex", "images").yes
    for _ in range(2):
        with pytest.raises(truth.MatrixError, match="not valid JSON"):
            matrix.supports("pi", "images")


def test_an_answer_still_equals_one_that_is_built_without_a_basis(sources):
    answer = truth.load(sources["store"], max_age_days=None).supports("recipe", "images")
    assert answer.basis == "observed"
    assert answer == truth.Answer(truth.State.NO, answer.reason, False)


@pytest.mark.parametrize(
    ("version", "row", "expected"),
    [
        ("1.2", "images", ("observed", ["1.2.0"])),
        ("1.1.0", "images", ("between", ["1.0.0", "1.2.0"])),
        ("1.4.0", "restore.mode", ("between", ["1.0.0", "1.10.0"])),
        ("1.5.0", "images", ("carried", ["1.4.0"])),
    ],
)
def test_which_results_speak_for_a_whole_cell(version, row, expected):
    found = SPARSE.backing(version, row)
    assert (found.basis, [result.version for result in found.results]) == expected


@pytest.mark.parametrize(
    ("version", "row", "reason"),
    [
        ("1.4.0", "steering", "it changed between 1.0.0 and 1.10.0"),
        ("1.4.1", "usage", "is unknown in 1.4.0"),
        ("unknown", "images", "compared with"),
    ],
)
def test_why_no_result_speaks_for_a_whole_cell(version, row, reason):
    with pytest.raises(Unbacked, match=reason):
        SPARSE.backing(version, row)


def served(monkeypatch, *arguments):
    """What `capdrill serve` would answer from."""
    started = []

    async def serve(watched):
        started.append(watched)

    monkeypatch.setattr(mcp_server, "serve", serve)
    app = typer.Typer()
    app.command()(command)
    assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 0
    return started[0]


def asked(watched, version):
    watched.refresh()
    tool = TOOLS["supports"](agent="codex", row="images", version=version, infer=True)
    answer = tool.answer(watched.matrix)
    return answer["state"], answer["basis"], answer["inferred_from"], bool(watched.warning)


def test_the_server_follows_a_store(tmp_path, monkeypatch):
    store_of(tmp_path, *(images("codex", it, True, **AS_RELEASED) for it in ("1.0.0", "1.2.0")))
    watched = served(monkeypatch, tmp_path)
    assert asked(watched, "1.1.0") == ("yes", "between", ("1.0.0", "1.2.0"), False)
    store_of(tmp_path, images("codex", "1.1.0", False, **AS_RELEASED))
    assert asked(watched, "1.1.0") == ("no", "observed", (), False)
    assert asked(served(monkeypatch, tmp_path, "--max-age-days", 30), "1.1.0")[0] == "unknown"
    next(tmp_path.glob("runs/*/*/1.1.0*")).write_text("{")
    assert asked(watched, "1.1.0") == ("no", "observed", (), True)
