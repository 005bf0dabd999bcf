"""`capdrill history`: the spans as programs read them, and the drift report."""

import json
import re
import shlex

import pytest
from stores import run_of, store_of
from typer.testing import CliRunner

from capdrill.cli.app import build
from capdrill.core.errors import InputError
from capdrill.truth.records import Cell

ALL, SOME = ["fork", "rebuild", "replay"], ["rebuild", "replay"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    def run(version, engine, rows, day="2026-12-01"):
        return run_of(version, rows, engine=f"core {engine}", observed_on=day)

    sides = [
        run("1.1.0", "2.1", {"fork_history": ALL, "restore.mode": "kept"}),
        run("1.2.0", "2.2", {"fork_history": SOME}),
        run("1.4.0", "2.2", {"restore.mode": "reset"}, "2026-12-20"),
    ]
    others = [
        run("1.0.0", "2.0", {"fork_history": ALL, "images": False}),
        run("1.2.0", "2.2", {"restore.mode": Cell(None, "it <b>hung</b>")}),
        run("1.4.0", "2.2", {"fork_history": SOME, "images": True}, "2026-12-20"),
        run_of("0.5.0", {"images": True}, surface="cli"),
    ]
    releases = [f"1.{minor}.0" for minor in range(6)]
    folder = store_of(
        tmp_path_factory.mktemp("store"), *sides, *sides, *others[:3], releases=releases
    )
    return store_of(folder, others[3])


def history(store, *arguments):
    done = CliRunner().invoke(build("history"), ["history", str(store), *arguments])
    if done.exception:
        raise done.exception
    return done.stdout.replace(str(store), "STORE")


def test_the_spans_of_a_row(store):
    (target,) = json.loads(history(store, "codex", "fork_history", "--json"))["targets"]
    assert (target["id"], target["surface"], target["profile"]) == ("codex", "acp", "default")
    assert target["rows"] == {
        "fork_history": [
            {"first": "1.0.0", "last": "1.1.0", "value": ALL, "drilled": ["1.0.0", "1.1.0"]},
            {"first": "1.2.0", "last": "1.4.0", "value": SOME, "drilled": ["1.2.0", "1.4.0"]},
        ]
    }


def test_an_unknown_is_in_no_span_and_is_listed(store):
    (target,) = json.loads(history(store, "codex", "restore.mode", "--json"))["targets"]
    assert [span["drilled"] for span in target["rows"]["restore.mode"]] == [["1.1.0"], ["1.4.0"]]
    assert [each["version"] for each in target["unknown"]] == ["1.2.0"]
    assert [each["between"] for each in target["changes"]] == [["1.2.0", "1.3.0"]]


@pytest.mark.parametrize("arguments", [["--format", "markdown"], ["codex"]], ids=" ".join)
def test_the_report(store, arguments, snapshot):
    assert history(store, *arguments) == snapshot


@pytest.mark.parametrize("since", ["1.2.0", "2026-12-20"])
def test_since_leaves_out_earlier_changes(store, since):
    (target,) = json.loads(history(store, "codex", "--since", since, "--json"))["targets"]
    assert {each["row"] for each in target["changes"]} == {"images", "restore.mode"}


def test_it_names_the_release_to_pin(store, tmp_path):
    policy = tmp_path / "policy.yaml"
    rules = {"targets": ["codex"], "rows": ["fork_history"], "require": {"fork_history": "fork"}}
    policy.write_text(json.dumps(rules | {"max_age_days": 9999}))
    section = history(store, "--policy", str(policy)).partition("The release to pin\n")[2]
    assert "1.1.0" in section.splitlines()[0]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["codx"], "Did you mean 'codex'"),
        (["codex/tui"], "no target 'codex/tui'"),
        (["codex@1.0.0"], "takes no @version"),
        (["codex", "image"], "Did you mean 'images'"),
        (["--since", "yesterday"], "takes a version, or a day"),
    ],
)
def test_bad_input_is_named(store, arguments, says):
    with pytest.raises(InputError, match=says):
        history(store, *arguments)


def test_each_proof_command_shows_the_new_side_of_its_own_change(tmp_path, monkeypatch):
    runs = [
        run_of(version, {"initial_mode": f"{mode}-on-{platform}"}, engine=engine, platform=platform)
        for platform in ("linux", "mac")
        for version, engine, mode in [("1", "e 1", "a"), ("2", "e 2", "b"), ("2", "e 3", "c")]
    ]
    monkeypatch.chdir(tmp_path)
    store_of(tmp_path / "-my store", *runs)
    printed = CliRunner().invoke(build("history"), ["history", "--", "-my store"]).stdout
    shown = set()
    for command in re.findall(r"proof +capdrill (.*)", printed):
        told = CliRunner().invoke(build("explain"), shlex.split(command)).stdout
        shown.add(re.findall(r"\w-on-\w+", told)[0])
    assert shown == {"b-on-linux", "c-on-linux", "b-on-mac", "c-on-mac"}


def test_a_new_engine_shows_since_its_version_with_a_command_for_its_own_proof(tmp_path):
    values = {"core 1": True, "core 2": False, "core 3": True}
    runs = [run_of("1.0.0", {"images": it}, engine=engine) for engine, it in values.items()]
    store_of(tmp_path, *runs, run_of("1.0.0", {"images": True}, model="live"))
    proofs = re.findall(r"capdrill (explain .*)", history(tmp_path, "--since", "1.0.0"))
    commands = (shlex.split(each.replace("STORE", str(tmp_path))) for each in proofs)
    explained = (CliRunner().invoke(build("explain"), [*each, "--json"]) for each in commands)
    assert [json.loads(each.stdout)["value"] for each in explained] == [False, True]
