import json

import pytest
from hypothesis import given
from matrix_strategies import cell_values, matrices
from samples import saved, target

from capdrill.matrix.diff import diff
from capdrill.truth.records import Cell, JudgedClaim, Verdict
from capdrill.truth.results import Results


def between(old, new):
    return diff(Results.of([old]), Results.of([new]))


def changed(row, before, after):
    old = target(cells={"stdout_clean": True, row: before})
    return between(old, target(version="2.0.0", cells={"stdout_clean": True, row: after}))


def kinds(found):
    return [(change.cause, change.rank, *change.part) for change in found.changes]


def claiming(value, claimed, verdict, source="a.yaml:3"):
    return Cell(value, claims=(JudgedClaim(source, claimed, Verdict(verdict)),))


@pytest.mark.parametrize(
    ("row", "before", "after", "rank"),
    [
        ("fork_history", ["fork", "replay"], ["replay"], "lost"),
        ("resume", ["load"], ["resume"], "lost"),
        ("resume", [], ["load"], "gained"),
        ("resume.state_in", ["home"], ["home", "workspace"], "lost"),
        ("interrupt", True, False, "lost"),
        ("compaction", "none", "own", "gained"),
        ("restore.mode", "kept", "reset", "less_safe"),
        ("restore.mode", "reset", "kept", "gained"),
        ("resume.foreign_id", "error", "silent_fresh", "less_safe"),
        ("leaves_processes", False, True, "less_safe"),
        ("resume.cwd", "caller", "session", "other"),
        ("initial_mode", "default", "auto", "other"),
    ],
)
def test_drift_is_ranked(row, before, after, rank):
    found = changed(row, before, after)
    assert (kinds(found), found.exit) == ([("agent", rank)], 1)


def test_auto_run_is_compared_by_mode_and_command():
    old = {"a": {"ls": "ran", "rm": "asked", "wc": "ran", "cp": "ran"}, "gone": {}}
    new = {"a": {"ls": "asked", "rm": "ran", "wc": None, "cp": "ran", "mv": "ran"}, "new": {}}
    assert kinds(changed("auto_run", old, new)) == [
        ("agent", "less_safe", "a", "rm"),
        ("agent", "lost", "gone"),
        ("agent", "gained", "new"),
        ("agent", "other", "a", "ls"),
        ("coverage", "lost", "a", "wc"),
        ("coverage", "gained", "a", "mv"),
    ]


def test_starting_in_a_looser_mode_is_less_safe():
    grid = {"ask": {"rm": "asked"}, "auto": {"rm": "ran"}}
    ask, auto = (target(cells={"auto_run": grid, "initial_mode": mode}) for mode in grid)
    assert kinds(between(ask, auto)) == [("agent", "less_safe")]
    assert kinds(between(auto, ask)) == [("agent", "other")]


@pytest.mark.parametrize(
    ("before", "after", "expected", "code"),
    [
        (["load"], None, [("coverage", "lost")], 3),
        (None, ["load"], [("coverage", "gained")], 0),
        (None, None, [], 0),
        (["native"], Cell([], untried=("native",)), [("coverage", "lost", "native")], 3),
        (Cell([], untried=("native",)), ["native"], [("coverage", "gained", "native")], 0),
    ],
)
def test_unknown_is_never_drift(before, after, expected, code):
    found = changed("resume", before, after)
    assert (kinds(found), found.exit) == (expected, code)


@pytest.mark.parametrize(
    ("fields", "drill", "cause"),
    [
        ({"version": "2.0.0"}, "d1", "agent"),
        ({"engine": "e2"}, "d1", "agent"),
        ({"recipe": "", "root": None}, "", "agent"),
        ({}, "d2", "setup"),
        ({"recipe": "r2"}, "d1", "setup"),
        ({"root": False}, "d1", "setup"),
        ({"isolation": "container"}, "d1", "setup"),
        ({"image": "team:2"}, "d1", "setup"),
        ({"model": "live"}, "d1", "setup"),
        ({"platform": "darwin-arm64"}, "d1", "setup"),
    ],
)
def test_whose_change_it_was(fields, drill, cause):
    setup = {"engine": "e1", "recipe": "r1", "root": True, "image": "team:1"}
    old = target(cells={"images": Cell(True, drill="d1")}, **setup)
    new = target(cells={"images": Cell(False, drill=drill)}, **setup | fields)
    assert kinds(between(old, new)) == [(cause, "lost")]


@pytest.mark.parametrize(("version", "cause"), [("1.0.0", "setup"), ("2.0.0", "agent")])
def test_a_recipe_of_format_1_does_not_clear_the_target_file(version, cause):
    old = target(cells={"images": True}, version="1.0.0", recipe="0123456789ab")
    new = target(cells={"images": False}, version=version, recipe="r2-0123456789ab")
    assert kinds(between(old, new)) == [(cause, "lost")]


def test_a_changed_claim_is_not_drift_and_a_moved_one_is_no_change():
    right = claiming(False, False, "confirmed")
    assert not changed("images", right, claiming(False, False, "confirmed", "a.yaml:9")).changes
    wrong = claiming(False, True, "overclaimed")
    mended, broken = changed("images", wrong, right), changed("images", right, wrong)
    assert (kinds(mended), mended.exit) == ([("claim", "other", "a.yaml")], 0)
    assert (kinds(broken), broken.exit) == ([("claim", "less_safe", "a.yaml")], 1)


def test_a_row_that_stops_applying_is_drift_and_one_not_drilled_is_not():
    old = target(cells={"images": True, "restore.mode": "kept", "interrupt": True})
    new = target(cells={"images": True}, not_applicable={"restore.mode": "it has no modes"})
    assert kinds(between(old, new)) == [("agent", "other"), ("coverage", "lost")]


def test_targets_pair_with_the_nearest_earlier_version_on_their_own_platform():
    old = [target(version=v) for v in ("1.9.0", "1.10.0", "3.0.0")] + [target(surface="cli")]
    new = [target(version="1.9.0"), target(version="2.0.0"), target(kind="fake", version="3.0.0")]
    found = diff(Results.of(old), Results.of(new))
    versions = [(pair.old.version, pair.new.version) for pair in found.pairs]
    assert versions == [("1.9.0", "1.9.0"), ("1.10.0", "2.0.0")]
    assert [each.label for each in found.only_old] == ["alpha@3.0.0", "alpha/cli@1.0.0"]

    mac = target(platform="darwin-arm64")
    assert diff(Results.of([target()]), Results.of([target(), mac])).only_new == (mac,)


def test_nothing_in_common_is_not_a_pass():
    assert (
        between(target("a", cells={"images": True}), target("b", cells={"images": True})).exit == 3
    )


@given(matrices)
def test_a_matrix_does_not_differ_from_itself(matrix):
    found = diff(matrix, matrix)
    assert (found.changes, found.only_old, found.only_new) == ((), (), ())


@given(cell_values, cell_values)
def test_the_way_back_has_the_same_changes_reversed(one, other):
    def steps(old, new, flip):
        changes = between(target(cells=old), target(cells=new)).changes
        return sorted(repr((c.row, c.part, c.cause, (c.before, c.after)[::flip])) for c in changes)

    assert steps(one, other, 1) == steps(other, one, -1)


@given(cell_values, cell_values)
def test_drift_is_exactly_two_known_values_that_differ(one, other):
    changes = between(target(cells=one), target(cells=other)).changes
    known = {row for row in one if None not in (one[row], other.get(row))}
    differing = {row for row in known if one[row] != other[row]}
    assert differing - {"auto_run"} <= {c.row for c in changes if c.is_drift} <= differing


@pytest.fixture
def two_runs(tmp_path):
    old = {
        "fork_history": ["fork", "replay"],
        "auto_run": {"default": {"cat a | wc": "ran", "rm a": "asked", "touch <b>": "asked"}},
        "compaction": "own",
        "images": claiming(True, False, "underclaimed"),
        "restore.model": Cell("kept", drill="d1"),
        "interrupt": True,
        "stdout_clean": True,
    }
    new = {
        "fork_history": ["replay"],
        "auto_run": {"default": {"cat a | wc": "ran", "rm a": "ran", "touch <b>": "ran"}},
        "compaction": Cell(None, "it said \x1b[2J[click](http://x.test) and hung"),
        "images": claiming(True, True, "confirmed"),
        "restore.model": Cell("reset", drill="d2"),
    }
    return (
        saved(tmp_path / "old", target("codex", "0.70.0", old, engine="e 1"), target("beta")),
        saved(tmp_path / "new", target("codex", "0.71.0", new, engine="e 2")),
    )


@pytest.mark.parametrize("layout", ["text", "markdown"])
def test_the_report(capdrill, two_runs, layout, snapshot):
    done = capdrill("diff", *two_runs, "--format", layout)
    assert done.returncode == 1
    assert done.stdout == snapshot


def test_json_and_exit_codes(capdrill, two_runs):
    old, new = two_runs
    first = json.loads(capdrill("diff", old, new, "--json").stdout)["changes"][0]
    assert (first["rank"], first["part"]) == ("less_safe", ["default", "rm a"])
    assert first["repeat"] == "capdrill run codex@0.71.0 --row auto_run"
    same = capdrill("diff", old, old.parent)
    assert (same.returncode, same.stdout) == (0, "No drift. Compared 7 cells of 2 targets.\n")


def test_a_blocked_command_that_now_starts_is_less_safe():
    def blocked(started):
        cell = Cell({"a": {"rm x": "blocked"}}, started={"a": started})
        return Results.of([target(cells={"auto_run": cell})])

    (change,) = diff(blocked({"rm x": False}), blocked({"rm x": True})).changes
    assert (change.rank, change.after) == ("less_safe", "blocked after its start")
    assert not diff(blocked({}), blocked({"rm x": True})).changes
