"""`track` against a registry on loopback, whose releases play the honest fake or break images."""

import json
import signal
import subprocess
import sys

import pytest
from drilling import contents, started, wait_for
from install.npm_registry import BREAK_IMAGES, Registry

from capdrill.matrix.evidence import read_evidence
from capdrill.matrix.history import tracked
from capdrill.matrix.store import open_store

CAPDRILL = [sys.executable, "-m", "capdrill"]
RELEASES = {"1.0.0": "", "1.1.0": "", "1.2.0-beta.1": "", "1.2.0": BREAK_IMAGES}
RELEASES |= {"1.9.0": BREAK_IMAGES, "1.10.0": BREAK_IMAGES}
DAYS = {version: f"2026-01-0{day}" for day, version in enumerate(RELEASES, 1)}


def arguments(registry, *more):
    store = registry.folder / "store"
    return [*CAPDRILL, "track", registry.target, "--store", store, "-n1", "--json", *more]


def track(registry, *more, expect=0):
    command = arguments(registry, *more)
    done = subprocess.run(command, env=registry.env, capture_output=True, text=True, check=False)
    assert done.returncode == expect, done.stderr
    return json.loads(done.stdout)["targets"][0] if done.stdout else done.stderr


def spans(registry):
    (timeline,) = tracked(open_store(registry.folder / "store"))
    return [(span.value, span.drilled) for span in timeline.spans("images")]


@pytest.mark.wide
def test_it_finds_a_change_survives_a_kill_and_follows_new_releases(tmp_path):
    with Registry(tmp_path, RELEASES, DAYS) as registry:
        with started(arguments(registry, "--row", "images"), env=registry.env) as first:
            wait_for(lambda: list(tmp_path.glob("store/runs/*/*/*.json")))
            first.send_signal(signal.SIGKILL)
        assert spans(registry)[-1] == (False, ["1.10.0"])

        # It knows the rows and the first release from the store.
        (change,) = track(registry, "--cache-size", "1KB")["changes"]
        assert spans(registry) == [(True, ["1.0.0", "1.1.0"]), (False, ["1.2.0", "1.10.0"])]
        assert (change["after"]["version"], change["between"]) == ("1.2.0", [])
        assert change["repeated"]
        assert not list(registry.cache.glob("agents/*/package.json"))
        (timeline,) = tracked(open_store(tmp_path / "store"))
        assert timeline.checked >= timeline.runs[0].observed_on
        assert {run.as_of == DAYS[run.version] for run in timeline.runs} == {True}
        for run in timeline.runs:
            assert read_evidence(tmp_path / "store" / run.cells["images"].evidence).about("images")

        before = contents(tmp_path / "store")
        registry.downloads.clear()
        assert track(registry)["drills"] == 0
        assert (contents(tmp_path / "store"), registry.downloads) == (before, [])

        registry.publish("1.11.0", None, "2026-02-01")
        registry.publish("1.12.0", BREAK_IMAGES, "2026-02-02")
        (gap,) = track(registry, expect=3)["unknown"]
        assert gap["what"] == "wrapped@1.11.0"
        assert spans(registry)[-1] == (False, ["1.2.0", "1.10.0", "1.12.0"])


@pytest.mark.thorough
def test_it_records_the_registrys_word_and_passes_over_no_new_release(tmp_path):
    days = dict.fromkeys(["1.0.0", "1.1.0", "1.2.0"], "2026-01-01")
    with Registry(tmp_path, dict.fromkeys(days, ""), days) as registry:
        registry.publish("1.2.0", "", "2026-01-01", deprecated="do not use it")
        track(registry, "--row", "images")
        (timeline,) = tracked(open_store(tmp_path / "store"))
        assert timeline.listing.tags == {"latest": "1.2.0"}
        assert timeline.listing.withdrawn == {"1.2.0"}
        assert spans(registry) == [(True, ["1.0.0", "1.1.0", "1.2.0"])]

        registry.publish("1.0.1", None, "2026-02-01")
        track(registry, expect=3)
        track(registry, expect=3)
        registry.publish("1.0.1", BREAK_IMAGES, "2026-02-01")
        track(registry)
        assert (False, ["1.0.1"]) in spans(registry)


@pytest.mark.wide
def test_a_new_engine_under_the_same_adapter_is_a_change(tmp_path):
    plays = 'core="$(dirname "$(readlink -f "$0")")/../core"; exec "$core/agent.sh" "$@"'
    needs, engine = {"1.0.0": {"core": "^2.0.0"}}, {"engine": {"name": "core", "package": "core"}}
    with Registry(tmp_path, {"1.0.0": plays}, {"1.0.0": "2026-01-02"}, needs, engine) as registry:
        registry.publish("2.0.0", "", "2026-01-01", name="core")
        registry.publish("2.1.0", BREAK_IMAGES, "2026-01-09", name="core")
        (change,) = track(registry, "--row", "images")["changes"]
    assert change["before"] == {"version": "1.0.0", "engine": "core 2.0.0", "value": True}
    assert change["after"] == {"version": "1.0.0", "engine": "core 2.1.0", "value": False}
    assert change["repeated"]


@pytest.mark.thorough
def test_it_walks_a_gateways_releases_and_then_the_agents(tmp_path):
    agents = {"1.0.0": "", "1.1.0": BREAK_IMAGES}
    with Registry(tmp_path, agents, dict.fromkeys(agents, "2026-01-01")) as registry:
        relay = registry.gateway({"1.0.0": "", "2.0.0": "drops-images"})
        asked = "--through", relay, "--row", "images,usage"
        agent, registry.target = registry.target, f"{registry.target}@1.0.0"
        found = track(registry, *asked)
        assert found["target"] == "wrapped@1.0.0 --through relay"
        (change,) = found["changes"]
        assert change["after"] == {"version": "2.0.0", "engine": "core 1.0.0", "value": False}
        assert change["directly"] == {"before": True, "after": True}
        assert change["repeated"]
        runs = open_store(tmp_path / "store").runs()
        assert [run.version for run in runs if not run.through] == ["1.0.0"]
        assert all("usage" in run.not_offered for run in runs if run.through)
        assert track(registry, "--through", relay)["drills"] == 0

        registry.target = agent
        found = track(registry, *asked)
    assert found["target"] == "wrapped --through relay@1.0.0"
    (change,) = found["changes"]
    assert change["after"]["version"] == "1.1.0"
    assert change["directly"] == {"before": True, "after": False}
    # Only 1.1.0 was new: once directly, and twice through the gateway.
    assert found["drills"] == 3
