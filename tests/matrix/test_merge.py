import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from matrix_strategies import matrices
from samples import saved, target

from capdrill.core.errors import InputError
from capdrill.matrix.file import open_results
from capdrill.matrix.merge import check_shards, merge, merge_folders
from capdrill.truth.folding import agree
from capdrill.truth.records import Cell, JudgedClaim, Verdict
from capdrill.truth.results import Results


def merged(*targets):
    return merge([Results.of([each]) for each in targets])


def test_repeats_that_disagree_are_unknown_with_the_tally():
    claim = JudgedClaim("a.yaml:1", "own", Verdict.CONFIRMED)
    own = Cell("own", claims=(claim,), evidence="e")
    assert agree([own, own]) == own
    cell = agree([own, own, Cell("none")])
    assert (cell.value, cell.reason) == (None, "3 repeats disagreed: own, own, none")
    assert [claim.verdict for claim in cell.claims] == ["unknown"]
    lists = agree([Cell(["load", "resume"]), Cell([]), Cell(None, "it hung")])
    assert lists.reason == "3 repeats disagreed: load+resume, none, unknown (it hung)"
    assert agree([Cell(None, "it hung")] * 2) == Cell(None, "it hung")


def test_in_a_grid_only_the_commands_that_disagree_are_unknown():
    cell = agree([Cell({"a": {"ls": "ran", "rm": got}}) for got in ("ran", "asked")])
    assert cell.value == {"a": {"ls": "ran", "rm": None}}
    assert cell.reason == "2 repeats disagreed: `rm` in a: ran, asked"


def test_a_caveat_on_a_value_survives():
    noted = Cell({"a": {"ls": "ran"}}, "the script rated each call as safe")
    result = merged(target(cells={"auto_run": noted}), target(cells={"images": True}))
    assert result.matrix.targets[0].cells["auto_run"] == noted


def test_a_conflict_becomes_unknown_and_a_gap_is_filled():
    first = {"images": True, "resume": None, "auto_run": {"a": {"ls": None, "rm": "ran"}}}
    second = {"images": False, "resume": ["load"], "auto_run": {"a": {"ls": "ran", "rm": None}}}
    result = merged(target(cells=first), target(cells=second))
    assert result.matrix.targets[0].cells == {
        "images": Cell(None, "2 runs disagreed: no, yes", disputed=True),
        "resume": Cell(["load"]),
        "auto_run": Cell({"a": {"ls": "ran", "rm": "ran"}}),
    }
    assert [conflict.row for conflict in result.conflicts] == ["images"]


@pytest.mark.parametrize(
    "other",
    [
        target(cells={"resume": []}, engine="e 2"),
        target(cells={"resume": []}, recipe="r2"),
        target(not_applicable={"images": "no way to send one"}),
    ],
)
def test_runs_that_contradict_each_other_give_no_value(other):
    result = merged(target(cells={"images": True}, engine="e 1", recipe="r1"), other)
    assert result.matrix.targets[0].cells["images"].value is None
    assert result.conflicts


def test_platforms_stay_apart():
    both = [target(cells={"images": p == "a"}, platform=p) for p in "ab"]
    assert merged(*both).matrix == Results.of(both)


def test_the_result_is_as_old_and_as_weakly_isolated_as_its_worst_part():
    weak = target(isolation="none", observed_on="2020-01-01")
    (result,) = merged(target(engine="e 1"), weak).matrix.targets
    assert result == replace(weak, engine="e 1")


def test_auto_run_is_judged_once_another_shard_tells_the_initial_mode():
    claim = JudgedClaim("a.yaml:1", [], Verdict.UNKNOWN, "the initial mode is not known")
    grid = Cell({"ask": {"rm": "asked"}, "auto": {"rm": "ran"}}, claims=(claim,))
    result = merged(target(cells={"auto_run": grid}), target(cells={"initial_mode": "auto"}))
    assert result.matrix.targets[0].cells["auto_run"].claims[0].verdict == "overclaimed"


def test_a_missing_shard_is_noticed_on_each_platform():
    def shard(index, *platforms):
        return Results.of([target(platform=platform) for platform in platforms], (index, 3))

    whole = [shard(1, "linux"), shard(2, "linux"), shard(3)]
    check_shards(whole)
    with pytest.raises(InputError, match=r"missing shard 2/3 of mac$"):
        check_shards([*whole, shard(1, "mac")])
    with pytest.raises(InputError, match=r"missing shard 2/3, 3/3 of linux$"):
        check_shards([whole[0], whole[0]])


@given(matrices, st.randoms())
def test_shards_merge_into_the_plain_run(matrix, random):
    shards = [[], [], []]
    for each in matrix.targets:
        home = {row: random.randrange(3) for row in each.cells}
        for n, shard in enumerate(shards):
            shard.append(replace(each, cells={r: c for r, c in each.cells.items() if home[r] == n}))
    assert merge([Results.of(shard) for shard in shards]).matrix == matrix


@given(st.lists(matrices, min_size=2, max_size=3))
def test_order_does_not_matter_and_no_value_is_made_up(parts):
    result = merge(parts)
    assert merge(parts[::-1]) == result
    for each in result.matrix.targets:
        sources = [t for part in parts for t in part.targets if t.setup == each.setup]
        for row in each.cells.keys() - {"auto_run"}:
            seen = [t.cells[row].value for t in sources if row in t.cells]
            known = [value for value in seen if value is not None]
            unanimous = known and all(value == known[0] for value in known)
            assert each.cells[row].value == (known[0] if unanimous else None)


def run_folder(folder, value, evidence="evidence/alpha/look", shard=None, **fields):
    (folder / "evidence/alpha/look").mkdir(parents=True)
    (folder / "evidence/alpha/look/history.jsonl").write_text(folder.name)
    saved(folder, target(cells={"images": Cell(value, evidence=evidence)}, **fields), shard=shard)
    return folder


@pytest.mark.parametrize("out", ["all", "linux"])
def test_each_cell_keeps_its_own_evidence(tmp_path, out):
    runs = [run_folder(tmp_path / name, True, platform=name) for name in ("mac", "linux")]
    merge_folders(runs, tmp_path / out)
    for each in open_results(tmp_path / out).targets:
        history = tmp_path / out / each.cells["images"].evidence / "history.jsonl"
        assert history.read_text() == each.platform
    assert sorted(path.name for path in (tmp_path / out).iterdir()) == ["evidence", "matrix.json"]


def test_nothing_but_evidence_is_copied(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/key").write_text("secret")
    pointing = run_folder(tmp_path / "a", True, evidence="../private", platform="a")
    linking = run_folder(tmp_path / "b", True, platform="b")
    (linking / "evidence/alpha/look/key").symlink_to(tmp_path / "private/key")
    result = merge_folders([pointing, linking], tmp_path / "out")
    assert result.matrix.targets[0].cells["images"].evidence == ""
    assert not list((tmp_path / "out").rglob("key"))


def test_the_command(capdrill, tmp_path):
    one, two = (run_folder(tmp_path / str(n), n == 1, shard=(n, 2)) for n in (1, 2))
    lacking = capdrill("merge", one, "--out", tmp_path / "out")
    assert lacking.returncode == 2
    assert "missing shard 2/2" in lacking.stderr
    assert not (tmp_path / "out").exists()

    done = capdrill("merge", one, two, "--out", tmp_path / "out", "--json")
    assert done.returncode == 3
    assert [conflict["row"] for conflict in json.loads(done.stdout)["conflicts"]] == ["images"]
    assert capdrill("merge", tmp_path / "out", "--out", tmp_path / "again").returncode == 0


def test_one_more_run_does_not_settle_a_disagreement():
    yes, no = (target(cells={"images": Cell(value)}) for value in (True, False))
    (torn,) = merged(yes, no).matrix.targets
    flaky = target(cells={"images": agree([Cell(True), Cell(False)])})
    for doubted in (torn, flaky):
        result = merged(doubted, yes)
        assert result.matrix.targets[0].cells["images"].value is None
        assert "disagreed" in result.conflicts[0].reason


def test_in_a_grid_only_the_disputed_commands_stay_unknown():
    ran, asked = (Cell({"a": {"ls": "ran", "rm": got}}) for got in ("ran", "asked"))
    result = merged(*(target(cells={"auto_run": cell}) for cell in (agree([ran, asked]), ran)))
    assert result.matrix.targets[0].cells["auto_run"].value == {"a": {"ls": "ran", "rm": None}}


def test_shards_that_met_different_versions_do_not_complete_each_other():
    result = merged(
        target(version="1.0.0", cells={"images": True}, in_other_shards=("interrupt",)),
        target(version="1.0.1", cells={"interrupt": True}, in_other_shards=("images",)),
    )
    assert [(each.target, each.row) for each in result.conflicts] == [
        ("alpha@1.0.0", "interrupt"),
        ("alpha@1.0.1", "images"),
    ]
    assert result.matrix.targets[0].cells["interrupt"].value is None


def test_a_command_that_started_in_one_run_can_start(tmp_path):
    grid = {"a": {"rm": "blocked", "mv": "blocked"}}
    one, other = ({"a": {"rm": started, "mv": False}} for started in (False, True))
    result = merged(*(target(cells={"auto_run": Cell(grid, started=it)}) for it in (one, other)))
    (again,) = open_results(saved(tmp_path, *result.matrix.targets)).targets
    assert again.cells["auto_run"].started == other
