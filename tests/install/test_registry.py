"""Installing and bisecting, against an npm registry of the test's own on loopback."""

import json

import pytest
from drilling import (
    RUN,
    cells,
    descendants,
    entries,
    is_alive,
    started,
    values,
    wait_for,
)
from install.npm_registry import BREAK_IMAGES, Registry


@pytest.fixture
def registry(tmp_path):
    with Registry(tmp_path) as server:
        yield server


@pytest.mark.wide
def test_two_runs_share_one_install_which_then_needs_no_registry(registry, capdrill, tmp_path):
    with (
        started([*RUN, *registry.run("a")], env=registry.env) as first,
        started([*RUN, *registry.run("b")], env=registry.env) as second,
    ):
        said = first.communicate()[1] + second.communicate()[1]
    assert values(tmp_path / "a") == values(tmp_path / "b") == {"images": True}, said
    assert (said.count("Installing agent 1.0.0"), registry.downloads) == (1, ["1.0.0"])
    listed = json.loads(capdrill("targets", registry.target, "--json", env=registry.env).stdout)
    assert listed["targets"][0]["surfaces"]["acp"]["state"] == "cached"

    registry.go_down()
    (script,) = {path.resolve() for path in registry.cache.glob("agents/*/node_modules/*/agent.sh")}
    script.write_text(script.read_text().replace("exec", f"{BREAK_IMAGES}\nexec"))
    capdrill("run", *registry.run("a"), "--reuse", tmp_path / "a", env=registry.env)
    assert values(tmp_path / "a") == {"images": False}, "an edited install must not be reused"


@pytest.mark.sandbox
def test_a_registry_that_is_down_makes_cells_unknown(registry, capdrill, tmp_path):
    registry.go_down()
    done = capdrill("run", f"{registry.target}@1.0.0", *registry.run("o")[1:], env=registry.env)
    assert done.returncode == 3
    assert "could not be installed" in cells(tmp_path / "o")["images"]["reason"]


@pytest.mark.sandbox
def test_a_version_that_was_never_published_is_bad_input(registry, capdrill):
    done = capdrill("run", f"{registry.target}@7.7.7", *registry.run("o")[1:], env=registry.env)
    assert (done.returncode, "agent has no version 7.7.7" in done.stderr) == (2, True)


@pytest.mark.wide
def test_an_install_that_was_killed_is_done_again(registry, capdrill, tmp_path):
    registry.may_answer.clear()
    env = registry.env | {"TMPDIR": str(tmp_path)}
    with started([*RUN, *registry.run("o")], env=env) as run:
        wait_for(lambda: registry.downloads)
        clients = descendants(run.pid)
        run.kill()
    assert clients
    wait_for(lambda: not any(map(is_alive, clients)), seconds=20)
    (half_built,) = registry.cache.glob("agents/*_*")

    registry.may_answer.set()
    assert capdrill("run", *registry.run("o"), env=env).returncode == 0
    assert not half_built.exists()


@pytest.mark.wide
def test_bisect_names_the_first_bad_version_and_those_it_skipped(registry, capdrill, tmp_path):
    ends = ["--good", "1.0.0", "--bad", "latest", "--out", tmp_path / "o"]
    done = capdrill("bisect", registry.target, "images", *ends, env=registry.env)
    assert done.returncode == 0, done.stderr
    assert "last good  1.0.0 (core 1.0.0): yes" in done.stdout
    assert "first bad  1.1.0 (core 1.1.0): no" in done.stdout
    assert "skipped    1.2.0: agent 1.2.0 could not be installed" in done.stdout
    assert "1.1.0-beta.1" not in registry.downloads
    assert list(entries(tmp_path / "o/1.1.0")[0]["cells"]) == ["images"]

    ends[1] = "1.1.0"
    done = capdrill("bisect", registry.target, "images", *ends, env=registry.env)
    assert (done.returncode, "do not differ" in done.stderr) == (2, True)


@pytest.mark.wide
def test_bisect_goes_through_a_gateway(registry, capdrill, tmp_path):
    ends = ["--good", "1.0.0", "--bad", "1.1.0", "--out", tmp_path / "o"]
    through = ["--through", "fake:relay"]
    done = capdrill("bisect", registry.target, "images", *through, *ends, env=registry.env)
    assert "first bad  wrapped 1.1.0 (core 1.1.0): no" in done.stdout, done.stderr
    assert ["through" in entry for entry in entries(tmp_path / "o/1.1.0")] == [False, True]


@pytest.mark.thorough
def test_bisect_searches_a_gateways_releases_before_one_agent(registry, capdrill, tmp_path):
    relay = registry.gateway({"1.0.0": "", "2.0.0": "drops-images", "3.0.0": "drops-images"})
    words = ["images", "--through", relay, "--good", "1.0.0", "--bad", "latest"]
    agent = f"{registry.target}@1.0.0"
    done = capdrill("bisect", agent, *words, "--out", tmp_path / "o", env=registry.env)
    assert done.stdout.startswith("wrapped@1.0.0 --through relay images"), done.stderr
    assert "first bad  relay 2.0.0 (core 1.0.0): no" in done.stdout
    drills = json.loads((tmp_path / "o/2.0.0/run.json").read_text())["drills"]
    assert [each["target"] for each in drills if each["reused"]] == ["wrapped@1.0.0"]
