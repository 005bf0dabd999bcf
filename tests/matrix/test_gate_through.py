"""`gate --through` judges what works through a gateway, and says whose each fault is."""

import json
import re
from dataclasses import replace

import pytest
from samples import saved, target
from stores import store_of

from capdrill.matrix.store_lists import RegistryListing, StoreLists
from capdrill.matrix.walked import Walked
from capdrill.truth.records import Cell, JudgedClaim, Verdict

NO_FORK = {"fork_history": "it has no way to fork"}
ALONE = {"images": True, "interrupt": False, "fork_history": ["fork"], "resume": ["load", "resume"]}
RELAYED = {"images": False, "interrupt": False, "resume": Cell(["load"], untried=("resume",))}
DIRECT = target("codex", cells=ALONE)
THROUGH = target("codex", cells=RELAYED, through="my-gw@1.0.0", not_offered=NO_FORK)
OWN_FILE = ("codex@1.0.0", "--through", "my gw.yaml")
WAIVER = "waivers: [{target: codex, row: images, versions: '*', expires: 2999-01-01, reason: r}]"


def in_release(version, **cells):
    return target("codex", cells=RELAYED | cells, through=f"my-gw@{version}", not_offered=NO_FORK)


@pytest.fixture
def gate(capdrill, tmp_path):
    """Runs the gate on these results. `claims` is what a table says of codex."""
    (tmp_path / "my gw.yaml").write_text("id: my-gw\nbehind: acp\nacp: {command: my-gw}")

    def gate(*words, on=(DIRECT, THROUGH), claims=None, policy=None, through="my-gw"):
        words = [*words, *(["--through", through] if through else [])]
        if claims:
            table = ["agent", *claims], ["codex", *map(str, claims.values())]
            (tmp_path / "claims.csv").write_text("\n".join(map(",".join, table)))
            words.append("--claims=claims.csv")
        if policy:
            (tmp_path / "policy.yaml").write_text(policy)
            words.append("--policy=policy.yaml")
        source = saved(tmp_path / "out", *on) if isinstance(on, tuple) else on
        return capdrill("gate", source, *words, cwd=tmp_path)

    return gate


def stops(done, *keys):
    findings = (each for each in json.loads(done.stdout)["findings"] if each["exit"])
    return [tuple(each[key] for key in keys) for each in findings]


@pytest.mark.parametrize(
    "asked",
    [{"claims": {"images": True, "interrupt": True}}, {"policy": "require: [images, interrupt]"}],
)
def test_a_fault_is_the_gateways_only_if_the_agent_alone_does_not_have_it(gate, asked):
    done = gate("--json", **asked)
    assert done.returncode == 1
    assert stops(done, "row", "blame") == [("images", "gateway"), ("interrupt", "agent")]


@pytest.mark.parametrize("layout", ["text", "markdown"])
def test_people_are_told_whose_fault_it_is(gate, layout):
    text = gate(f"--format={layout}", claims={"images": True, "interrupt": True}).stdout
    assert re.findall(r"the (GATEWAY|AGENT)'s", text) == ["GATEWAY", "AGENT"]
    assert "Checked 1 target through my-gw," in text


@pytest.mark.parametrize(
    "others",
    [
        (),
        (target("codex", cells={"images": None}),),
        (replace(DIRECT, engine="codex 9"),),
        (replace(DIRECT, version="2.0.0"),),
    ],
    ids=["no direct result", "unknown", "another engine", "another version"],
)
def test_nobody_is_blamed_without_a_like_direct_result(gate, others):
    done = gate("--json", on=(THROUGH, *others), claims={"images": True})
    assert stops(done, "kind", "blame") == [("overclaim", "unknown")]


def test_what_the_gateway_repairs_holds(gate):
    on = DIRECT, in_release("1.0.0", interrupt=True)
    assert gate(on=on, claims={"interrupt": True}).returncode == 0
    assert gate(on=on, claims={"interrupt": True}, through=None).returncode == 1


def test_without_the_option_the_gateway_is_said_not_to_be_judged(gate):
    done = gate(claims={"images": True}, through=None)
    assert done.returncode == 0
    assert "the results through my-gw were not judged: add --through my-gw" in done.stdout


def test_a_gateways_results_do_not_stand_in_for_the_agents(gate):
    assert gate(on=(THROUGH,), claims={"resume": "load"}, through=None).returncode == 3


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"claims": {"resume": True, "fork_history": True}}, "not offered through the gateway"),
        ({"policy": "require: [fork_history]"}, "not offered through the gateway"),
        ({"claims": {"resume": "resume"}}, "resume could not be tried"),
    ],
)
def test_a_promise_of_what_is_not_offered_does_not_pass(gate, asked, said):
    done = gate(**asked)
    assert done.returncode == 3
    assert said in " ".join(done.stdout.split())


def test_what_is_not_offered_and_not_promised_passes(gate):
    assert gate().returncode == 0
    assert gate(claims={"resume": True, "fork_history": False}).returncode == 0


@pytest.mark.parametrize(
    ("row", "source", "status"),
    [("images", "t.md:3", 1), ("fork_history", "t.md:3", 3), ("images", "initialize", 0)],
)
def test_the_claims_that_a_run_was_given_are_judged_through_the_gateway(gate, row, source, status):
    cell = Cell(ALONE[row], claims=(JudgedClaim(source, True, Verdict.CONFIRMED),))
    assert gate(on=(target("codex", cells=ALONE | {row: cell}), THROUGH)).returncode == status


def test_a_waiver_holds_through_a_gateway(gate):
    assert gate(claims={"images": True}, policy=WAIVER).returncode == 0


def test_a_bare_name_is_the_surface_that_the_gateway_drives(gate):
    on = replace(DIRECT, surface="cli"), replace(THROUGH, surface="cli")
    asked = {"on": on, "claims": {"images": True}}
    assert stops(gate("--json", **asked, policy="targets: [codex]"), "blame") == [("gateway",)]
    assert gate(**asked, policy=WAIVER).returncode == 0


@pytest.mark.parametrize(
    ("baseline", "status"),
    [
        ((DIRECT, THROUGH), 0),
        ((in_release("0.9.0"),), 0),
        ((in_release("0.9.0", images=True),), 1),
        ((in_release("0.9.0", images=True), THROUGH, in_release("1.1.0", images=True)), 0),
        ((target("codex", cells=RELAYED | {"fork_history": ["fork"]}, through="my-gw"),), 1),
        ((target("codex", cells=RELAYED),), 3),
        ((target("codex", cells=RELAYED, through="other"),), 3),
    ],
    ids=["same", "older", "lost", "own release", "no longer offered", "direct", "another gateway"],
)
def test_a_baseline_is_compared_through_the_same_gateway(gate, tmp_path, baseline, status):
    old = saved(tmp_path / "old", *baseline)
    assert gate("--baseline", old, through="my-gw@1.0.0").returncode == status


def test_a_direct_gate_leaves_out_the_gateways_of_its_baseline(gate, tmp_path):
    old = saved(tmp_path / "old", DIRECT, THROUGH)
    assert gate("--baseline", old, on=(DIRECT,), through=None).returncode == 0


def test_of_a_store_the_newest_release_of_the_gateway_is_judged(gate, tmp_path):
    runs = DIRECT, in_release("1.9.0"), in_release("1.10.0", images=True)
    asked = {"on": store_of(tmp_path / "store", *runs), "policy": "require: [images]"}
    assert gate(**asked).returncode == 0
    assert stops(gate("--json", **asked, through="my-gw@1.9.0"), "blame") == [("gateway",)]


def test_a_fake_gateway_proves_nothing_of_a_real_one(gate):
    asked = {"on": (target("codex", cells=ALONE, through="fake:relay"),), "through": "fake:relay"}
    assert stops(gate("--json", **asked), "kind") == [("fake",)]
    assert gate("--allow-fakes", **asked).returncode == 0


@pytest.mark.parametrize("typed", ["my gw.yaml", "MY-GW", "my-gw@latest", "my-gw@1.0.0+default"])
def test_a_gateway_may_be_named_as_it_was_for_the_run(gate, typed):
    assert gate(claims={"images": True}, through=typed).returncode == 1


@pytest.mark.parametrize("typed", ["other", "my-gw@2.0.0", "my-gw+strict"])
def test_a_gateway_that_was_not_drilled_is_an_error(gate, typed):
    done = gate(through=typed)
    assert done.returncode == 2
    assert "It has: my-gw@1.0.0." in done.stderr


def test_each_command_goes_through_the_gateway(gate):
    on = DIRECT, replace(THROUGH, run_arguments=OWN_FILE)
    claims = {"images": True, "compaction": True, "fork_history": True}
    done = gate("--json", on=on, claims=claims, policy="targets: [codex]")
    assert {command for (command,) in stops(done, "repeat")} == {
        "capdrill run codex@1.0.0 --through 'my gw.yaml' --row images",
        "capdrill run codex@1.0.0 --through 'my gw.yaml' --row compaction",
        None,
    }


def test_an_agent_that_was_not_drilled_is_to_be_drilled_through_the_gateway(gate):
    other = replace(THROUGH, id="opencode", run_arguments=("opencode", *OWN_FILE[1:]))
    done = gate(on=(other,), claims={"images": True})
    assert "capdrill run codex --through 'my gw.yaml' --row images" in done.stdout


def test_what_a_store_lacks_is_tracked_through_the_gateway(gate, tmp_path):
    store = store_of(tmp_path / "store", replace(THROUGH, run_arguments=OWN_FILE))
    done = gate("--json", on=store, policy="require: [compaction]")
    ((repeat,),) = stops(done, "repeat")
    assert repeat.startswith("capdrill track codex --through 'my gw.yaml' --store ")
    assert repeat.endswith(" --since 1.0.0 --until 1.0.0 --row compaction")


def test_a_gateways_latest_release_must_have_been_drilled(gate, tmp_path):
    store = store_of(tmp_path / "store", DIRECT, THROUGH)
    listing = RegistryListing("2026-12-25T00:00:00", "npm:my-gw", {"latest": "1.1.0"})
    StoreLists.of(store, THROUGH, Walked.GATEWAY).set_listing(listing)
    done = gate(on=store)
    assert done.returncode == 3
    assert "codex is judged through my-gw 1.0.0, and 1.1.0 is out" in done.stdout
    assert gate(on=store, through="my-gw@1.0.0").returncode == 0


@pytest.mark.parametrize(
    ("then", "now", "blame"),
    [
        ({"images": True}, {"images": True}, "gateway"),
        ({"images": True}, {"images": False}, "agent"),
        ({"images": False}, {"images": True}, "unknown"),
        ({"images": None}, {"images": True}, "unknown"),
        ({}, {"images": False}, "unknown"),
        (
            {"images": Cell(True, drill="images@1")},
            {"images": Cell(False, drill="images@2")},
            "unknown",
        ),
    ],
)
def test_drift_is_the_agents_only_if_it_shows_directly_too(gate, tmp_path, then, now, blame):
    old = saved(tmp_path / "old", target("codex", cells=then), in_release("0.9.0", images=True))
    done = gate("--baseline", old, "--json", on=(target("codex", cells=now), THROUGH))
    assert stops(done, "row", "blame") == [("images", blame)]


def test_a_gateway_that_alone_has_changed_is_bisected(gate, tmp_path):
    (tmp_path / "gw.yaml").write_text("extends: acpx\nid: my-gw")
    old = saved(tmp_path / "old", DIRECT, in_release("0.9.0", images=True))
    now = replace(THROUGH, run_arguments=("codex@1.0.0", "--through", "gw.yaml@1.0.0"))
    said = gate("--baseline", old, on=(DIRECT, now)).stdout
    assert "the GATEWAY's: the row has not changed" in said
    assert "capdrill bisect codex@1.0.0 images --good 0.9.0 --bad 1.0.0 --through gw.yaml\n" in said


@pytest.mark.parametrize(("release", "offered"), [("1.0.0", True), ("0.9.0", False)])
def test_the_agent_is_bisected_only_behind_the_same_gateway(gate, tmp_path, release, offered):
    old = saved(tmp_path / "old", replace(in_release(release, images=True), version="0.5.0"))
    done = gate("--baseline", old, on=(replace(THROUGH, run_arguments=OWN_FILE),))
    bisect = "capdrill bisect codex images --good 0.5.0 --bad 1.0.0 --through 'my gw.yaml'"
    assert done.returncode == 1
    assert (bisect in done.stdout) is offered


def test_no_command_is_offered_for_a_gateway_that_is_not_here(gate):
    done = gate("--json", claims={"images": True})
    assert stops(done, "repeat") == [(None,)]
