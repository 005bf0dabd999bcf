"""Installs of an earlier day, against an npm registry of the test's own on loopback."""

import json
from dataclasses import replace

import pytest
from drilling import entries
from install.npm_registry import BREAK_IMAGES, Registry

from capdrill.core.errors import InputError
from capdrill.install import registries
from capdrill.install.days import day_of, typed_day
from capdrill.install.registries import Published, newer_engine_day, published
from capdrill.install.spec import AS_RELEASED, Engine, Install, Package
from capdrill.matrix.diff import Pair
from capdrill.matrix.merge import merge
from capdrill.runner.job import Job, RunOptions
from capdrill.runner.plan import RunRequest, plan
from capdrill.runner.subjects import locate, with_exact_version
from capdrill.sandbox.cache import NoDates
from capdrill.sandbox.isolation import choose
from capdrill.targets.catalog import find_setup
from capdrill.truth.records import Cell, TargetResult
from capdrill.truth.results import Results

ENGINE = {"engine": {"name": "core", "package": "core"}}
ADAPTER = Install("npm", (Package("agent"),), engine=Engine("core", "core"))


@pytest.fixture
def registry(tmp_path, monkeypatch):
    with Registry(tmp_path, {}, install=ENGINE) as server:
        server.publish("1.0.0", "", "2024-03-01T00:10:00.000Z", dependencies={"core": "^1.0.0"})
        server.publish("1.1.0", BREAK_IMAGES, "2024-04-01", dependencies={"core": "1.0.0"})
        server.publish("1.0.0", "", "2024-02-01", "core")
        part = {"part": "1.0.0"}
        server.publish("1.1.0", "", "2024-03-01T23:58:00+00:00", "core", optionalDependencies=part)
        server.publish("1.2.0", "", "2024-03-02T00:00:00+00:00", "core")
        server.publish("2.0.0", "", "2024-05-01", "core")
        server.publish("1.0.0", "", "2024-03-02T00:03:00.000Z", "part")
        for name, value in server.settings.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.mark.sandbox
def test_a_release_gets_its_own_day_whole_and_then_needs_no_registry(registry):
    setup = find_setup(f"{registry.target}@1.0.0")
    found = locate(setup, choose(), as_of=AS_RELEASED).installed
    assert (found.as_of, found.engine) == ("2024-03-01", "core 1.1.0")
    assert found.package_of("part") == "part 1.0.0", "it came out after midnight"
    registry.go_down()
    assert locate(setup, choose(), as_of=AS_RELEASED).installed == found


@pytest.mark.wide
def test_a_gap_in_the_registry_moves_the_day_and_says_so(registry, capsys):
    registry.publish("1.2.0", "", "2024-04-20", dependencies={"core": ">=2.0.0 <3"})
    found = locate(find_setup(f"{registry.target}@1.2.0"), choose(), as_of=AS_RELEASED).installed
    assert (found.as_of, found.engine) == ("2024-05-01", "core 2.0.0")
    assert "only from 2024-05-01" in capsys.readouterr().err


@pytest.mark.thorough
def test_one_run_has_each_version_as_of_its_own_day(registry, capdrill, tmp_path):
    both = [f"{registry.target}@{version}" for version in ("1.0.0", "1.1.0")]
    done = capdrill("run", *both, "--as-released", *registry.run("a")[1:], env=registry.env)
    seen = [
        (e["as_of"], e["engine"], e["cells"]["images"]["value"]) for e in entries(tmp_path / "a")
    ]
    assert seen == [("2024-03-01", "core 1.1.0", True), ("2024-04-01", "core 1.0.0", False)], done
    files = list((tmp_path / "a").glob("evidence/*/images/observations.json"))
    assert ["--as-released" in file.read_text() for file in files] == [True, True]


@pytest.mark.wide
def test_an_engine_without_dates_is_not_passed_off_as_old(registry):
    registry.publish("1.3.0", "", None, "core")
    with pytest.raises(NoDates, match=r"when core 1\.3\.0 was released"):
        locate(find_setup(str(registry.target)), choose(), as_of=AS_RELEASED)


@pytest.mark.wide
def test_the_listing_has_days_and_a_pinned_engine_costs_no_call(registry):
    registry.publish("1.1.0-post1")
    found = published(ADAPTER)
    assert found.versions == ["1.0.0", "1.1.0-post1", "1.1.0"]
    assert found.days == {"1.0.0": "2024-03-01", "1.1.0": "2024-04-01"}
    assert (newer_engine_day(ADAPTER, found, "1.1.0"), registry.asked) == (None, ["agent"])
    assert newer_engine_day(ADAPTER, found, "1.0.0") == "2024-03-02"
    assert registry.asked == ["agent", "core"]


@pytest.fixture
def beside(tmp_path, monkeypatch):
    """A target whose engine and helper are installed beside it. Only the listings exist."""
    days = {
        "agent": {"0.9.0": "2023-12-01", "1.0.0": "2024-03-01", "2.0.0": "2024-06-01"},
        "core": {"1.0.0": "2024-01-01", "2.0.0": "2024-03-01", "3.0.0": "2024-05-01"},
        "side": {"1.0.0": "2024-01-01", "2.0.0": "2024-04-01", "3.0.0": "2024-04-02"},
    }

    def listing(name):
        versions = [*days[name], *(["0.1.0"] if name == "agent" else [])]
        return Published(name, versions, [*days[name]], {"latest": max(versions)}, days[name])

    monkeypatch.setattr(registries, "_on_npm", listing)
    monkeypatch.setenv("CAPDRILL_CACHE", str(tmp_path / "cache"))
    install = ENGINE | {"npm": ["agent@1.0.0", "core@1.0.0", "side@2.0.0"]}
    target = tmp_path / "agent.yaml"
    target.write_text(json.dumps({"id": "agent", "install": install, "acp": {"command": ["a"]}}))
    return target


@pytest.mark.parametrize(
    ("typed", "as_of", "day", "versions"),
    [
        ("", AS_RELEASED, "2024-03-01", "1.0.0 2.0.0 1.0.0"),
        ("@latest", AS_RELEASED, "2024-06-01", "2.0.0 3.0.0 2.0.0"),
        ("@latest", "2024-04-15", "2024-04-15", "1.0.0 2.0.0 2.0.0"),
        ("@1.0.0,1.0.0", AS_RELEASED, "2024-03-01", "1.0.0 1.0.0 1.0.0"),
        ("@1.0.0,3.0.0", AS_RELEASED, "2024-05-01", "1.0.0 3.0.0 2.0.0"),
    ],
)
def test_what_is_installed_beside_is_of_that_day(typed, as_of, day, versions, beside, monkeypatch):
    def refuse(install, _):
        raise LookupError(install.as_of, " ".join(each.version for each in install.packages))

    monkeypatch.setattr("capdrill.runner.subjects.install_agent", refuse)
    sent_to_workers = with_exact_version(find_setup(f"{beside}{typed}"), as_of).argument
    with pytest.raises(LookupError) as asked:
        locate(find_setup(sent_to_workers), None, as_of=as_of)
    assert asked.value.args == (day, versions)


def test_an_engine_beside_is_newer_only_if_it_came_later(beside):
    install = find_setup(str(beside)).install
    found = published(install)
    assert [newer_engine_day(install, found, v) for v in ("1.0.0", "2.0.0")] == ["2024-05-01", None]


@pytest.mark.parametrize(
    ("target", "options", "said"),
    [
        ("{}@0.1.0", {}, "does not say when agent 0.1.0 was released.*no --as-released"),
        ("{}@0.9.0", {}, "no core from 2023-12-01 or before"),
        ("{}", {"as_of": "2024-02-01"}, "released on 2024-03-01, after 2024-02-01"),
        ("{}", {"installed": True}, "does not go with --installed"),
        ("{}", {"live": True}, "does not go with --live"),
        ("fake:honest", {}, "not installed from a registry"),
    ],
)
def test_what_cannot_be_dated_is_refused(target, options, said, beside):
    request = RunRequest(
        [target.format(beside)], options=RunOptions(**{"as_of": AS_RELEASED} | options)
    )
    with pytest.raises(InputError, match=said):
        plan(request)


@pytest.mark.parametrize(
    ("as_of", "flags"),
    [(AS_RELEASED, ["--as-released"]), ("2024-03-01", ["--as-of", "2024-03-01"])],
)
def test_the_day_reaches_workers_and_the_command_that_repeats(as_of, flags):
    assert Job.parse(Job(RunOptions(as_of=as_of), []).text()).options.flags() == flags


@pytest.mark.parametrize("text", ["", "released", "20240301", "2024-02-30", "3024-01-01"])
def test_a_bad_day_is_refused(text):
    with pytest.raises(InputError, match="--as-of"):
        typed_day(text, "--as-of")


def test_a_day_is_that_of_utc():
    times = ["2024-03-01T23:30:00-02:00", "2024-03-01T23:30:00.000Z", None, {"versions": []}]
    assert list(map(day_of, times)) == ["2024-03-02", "2024-03-01", None, None]


def test_a_merge_keeps_only_a_day_that_all_observations_share():
    seen = TargetResult("a", "acp", "1", as_of="2024-03-01", cells={"images": Cell(True)})
    undated = replace(seen, as_of="")
    failed = replace(undated, cells={"images": Cell(None, "it could not be installed")})
    merged = [merge([Results.of([it]), Results.of([seen])]).matrix for it in (failed, undated)]
    assert [matrix.targets[0].as_of for matrix in merged] == ["2024-03-01", ""]


def test_another_day_is_named_as_a_cause_only_if_nothing_else_changed():
    old = TargetResult("a", "acp", "1", as_of="2024-03-01")
    new = replace(old, as_of="2024-04-01")
    assert Pair(old, new).agent_changes == ["dependencies as of 2024-03-01 -> 2024-04-01"]
    assert Pair(old, replace(new, version="2")).agent_changes == ["version 1 -> 2"]
