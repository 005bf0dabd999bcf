"""The gate on a store, and the release to pin."""

import json
from datetime import date, timedelta

import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st
from stores import run_of, store_of

from capdrill.claims.claim import HANDSHAKE, Claim, ClaimSheet
from capdrill.cli import gate as gate_command
from capdrill.cli.layout import Layout
from capdrill.matrix.gate.decision import gate
from capdrill.matrix.gate.pin import newest_meeting
from capdrill.matrix.gate.policy import Policy, read_policy
from capdrill.matrix.history import tracked as timelines
from capdrill.matrix.store_lists import RegistryListing, StoreLists
from capdrill.reports.gate import pin_entries, pin_json
from capdrill.truth.records import Cell, JudgedClaim, Verdict
from capdrill.truth.results import Results

TODAY = date.today()
LONG_AGO = str(TODAY - timedelta(100))
RELEASES = ["1.0.0", "1.1.0", "1.2.0", "1.3.0", "1.4.0"]
GOOD = {"images": True, "restore.mode": "kept"}
RESET = GOOD | {"restore.mode": "reset"}
LIE = GOOD | {"images": Cell(False, claims=(JudgedClaim(HANDSHAKE, True, Verdict.OVERCLAIMED),))}
KEPT = "require: {restore.mode: kept}\n"


def run(version, rows=GOOD, **setup):
    return run_of(version, rows, **{"observed_on": str(TODAY)} | setup)


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    def tracked(*runs, releases=RELEASES, checked=False, **listed):
        folder = store_of(tmp_path_factory.mktemp("store"), *runs, releases=releases)
        lists = StoreLists(folder, "codex", "acp")
        if listed:
            lists.set_listing(RegistryListing(f"{TODAY}T09:00", "npm:codex", **listed))
        if listed or checked:
            lists.set_checked(str(TODAY))
        return Results.open(folder)

    return tracked


def claims(row="images", value=True, **pin):
    return [ClaimSheet("codex", "a.yaml:1", (Claim(row, value, "a.yaml:2"),), **pin)]


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    file = tmp_path_factory.mktemp("policy") / "policy.yaml"

    def policy(text):
        file.write_text(text)
        return read_policy(file) if text else Policy()

    return policy


@pytest.fixture
def decide(policy):
    def decide(source, text="", **options):
        decision = gate(source, policy(text), TODAY, **options)
        kinds = {each.kind for each in decision.findings if each.exit}
        return decision.exit, *(target.version for target in decision.targets), *sorted(kinds)

    return decide


def test_it_judges_the_pinned_release_and_otherwise_the_newest(tracked, decide):
    store = tracked(run("1.0.0", LIE), run("1.2.0"), run("1.4.0"))
    assert decide(store) == decide(store, "targets: [codex@latest]") == (0, "1.4.0")
    assert decide(store, "targets: [codex@1.0]") == (1, "1.0.0", "overclaim")
    assert decide(store, "targets: [codex, codex@1.2.0]") == (0, "1.2.0", "1.4.0")
    assert decide(store, "targets: [codex]", sheets=claims(version="1.2.0")) == (0, "1.2.0")
    assert decide(store, sheets=claims(version_range="<1.3.0")) == (0, "1.2.0")
    assert decide(store, sheets=claims(version="1.0.0", any_version=True)) == (0, "1.4.0")
    assert decide(store, "targets: [codex@1.2.0]", sheets=claims(version_range="^1.0.0")) == (
        0,
        "1.2.0",
    )


@pytest.mark.parametrize(
    ("pin", "code", "version"),
    [
        ("codex", 1, "1.0.0"),
        ("codex@latest", 1, "1.0.0"),
        ("codex@^1.0.0", 1, "1.0.0"),
        ("codex@next", 0, "1.2.0"),
        ("codex@^1.1.0", 0, "1.2.0"),
        ("codex@beta", 3, "beta"),
    ],
)
def test_a_tag_or_a_range_is_the_release_that_npm_would_install(
    tracked, decide, pin, code, version
):
    runs = run("1.0.0", RESET), run("1.2.0"), run("1.3.0")
    tags = {"latest": "1.0.0", "next": "1.2.0"}
    store = tracked(*runs, tags=tags, withdrawn=frozenset(["1.3.0", "1.4.0"]))
    assert decide(store, f"{KEPT}targets: [{pin}]")[:2] == (code, version)


@pytest.mark.parametrize(("tag", "code"), [("latest", 1), ("next", 0), ("beta", 3)])
def test_claims_that_pin_a_tag_are_judged_on_its_release(tracked, decide, tag, code):
    tags = {"latest": "1.0.0", "next": "1.4.0"}
    store = tracked(run("1.0.0", RESET), run("1.4.0"), tags=tags)
    assert decide(store, sheets=claims("restore.mode", "kept", version_range=tag))[0] == code


def test_the_command_for_an_undrilled_release_names_that_release(tracked, policy):
    store = tracked(run("1.0.0", run_arguments=("my.yaml@1.0.0+strict", "--as-released")))
    (judged,) = gate(store, policy("targets: [codex@1.2.0]"), TODAY).targets
    assert judged.run_arguments == ("my.yaml@1.2.0+strict", "--as-released")


def test_a_withdrawn_release_is_never_the_pin(tracked, policy):
    store = tracked(run("1.3.0"), run("1.4.0"), withdrawn=frozenset(["1.4.0"]))
    (pin,) = newest_meeting(timelines(store), policy(KEPT), TODAY)
    assert pin.result.version == "1.3.0"
    assert [each.why for each in pin.newer] == ["deprecated or yanked"]


def test_a_release_that_was_not_drilled_does_not_pass_on_another(tracked, decide):
    store = tracked(run("1.0.0"), run("1.2.0"), run("1.3.0", {"images": True}))
    assert decide(store) == (3, "1.4.0", "missing")
    assert decide(store, "targets: [codex@1.3.0]") == (3, "1.3.0", "missing")
    assert decide(store, "targets: [codex@1.3.0]\nrows: [images]") == (0, "1.3.0")
    assert decide(store, "targets: [codex@^2]")[0] == 3
    for pin in ({"version": "1.1.0"}, {"version_range": "^1.0.0"}, {"version_range": "^2.0.0"}):
        assert decide(store, sheets=claims(**pin))[0] == 3
    assert decide(store, "targets: [codex]", sheets=claims(value=False))[0] == 3


@pytest.mark.parametrize(
    ("version", "infer", "code"),
    [
        *(("1.1.0", "true", 0), ("1.1.0", "[between]", 0), ("1.1.0", "carried", 3)),
        *(("1.1.0", "false", 3), ("1.3.0", "[carried]", 0), ("1.3.0", "between", 3)),
        *(("1.4.0", "true", 3), ("0.9.0", "true", 3)),
    ],
)
def test_inference_needs_the_policy(tracked, decide, version, infer, code):
    runs = run("1.0.0"), run("1.2.0")
    for source in (tracked(*runs), Results.of(runs)):
        assert decide(source, f"infer: {infer}\ntargets: [codex@{version}]")[0] == code
        assert decide(source, f"infer: {infer}", sheets=claims(version=version))[0] == code


def test_an_inferred_cell_is_judged_like_any(tracked, decide):
    pinned = "infer: true\ntargets: [codex@1.1.0]\n"
    assert decide(tracked(run("1.0.0"), run("1.2.0", RESET)), pinned) == (3, "1.1.0", "missing")
    store = tracked(run("1.0.0", RESET), run("1.2.0", RESET))
    assert decide(store, pinned + KEPT) == (1, "1.1.0", "unmet")
    assert decide(store, pinned, sheets=claims("restore.mode", "kept"))[0] == 1
    unknown = tracked(run("1.0.0"), run("1.1.0", {"images": None}), run("1.2.0"))
    assert decide(unknown, pinned) == (3, "1.1.0", "unknown")


def test_a_fault_with_any_engine_fails_and_the_newest_needs_every_row(tracked, decide):
    def engines(old, new):
        return tracked(run("1.4.0", old, engine="e 0.9.0"), run("1.4.0", new, engine="e 0.10.0"))

    assert decide(engines(RESET, GOOD), KEPT) == decide(engines(GOOD, RESET), KEPT)
    assert decide(engines(RESET, GOOD), KEPT) == (1, "1.4.0", "unmet")
    assert decide(engines(LIE, GOOD)) == (1, "1.4.0", "overclaim")
    assert decide(engines({"images": True}, GOOD)) == (0, "1.4.0")
    assert decide(engines(GOOD, {"images": True}), "infer: true") == (3, "1.4.0", "missing")


def test_another_machine_counts_where_it_drilled_that_version(tracked, decide):
    assert decide(tracked(run("1.4.0"), run("1.1.0", LIE, platform="mac"))) == (0, "1.4.0")
    assert decide(tracked(run("1.4.0"), run("1.4.0", LIE, platform="mac")))[0] == 1


def test_a_version_as_it_was_released_does_not_age(tracked, decide):
    old = {"observed_on": LONG_AGO, "as_of": LONG_AGO}
    store = tracked(run("1.0.0", **old), run("1.2.0", **old), releases=RELEASES[:3])
    assert decide(store, "targets: [codex@1.2.0]") == (0, "1.2.0")
    assert decide(store, "targets: [codex@1.1.0]\ninfer: true") == (0, "1.1.0")
    assert decide(store, "targets: [codex@1.3.0]\ninfer: true") == (3, "1.3.0", "stale")
    assert decide(store, "targets: [codex@1.2.0]\nmax_age_days: 30") == (3, "1.2.0", "stale")
    # Nothing shows that it is still the newest.
    assert decide(store) == decide(store, "targets: [codex@^1]") == (3, "1.2.0", "stale")
    assert decide(store, "max_age_days: 365") == (0, "1.2.0")
    assert decide(tracked(*store.runs(), releases=RELEASES[:3], checked=True)) == (0, "1.2.0")
    mixed = tracked(
        run("1.2.0", {"images": True}, **old),
        run("1.2.0", {"resources": True}, observed_on=LONG_AGO),
    )
    assert decide(mixed, "targets: [codex@1.2.0]") == (3, "1.2.0", "stale")
    assert decide(mixed, "targets: [codex@1.2.0]\nrows: [images]") == (0, "1.2.0")


def test_a_live_run_does_not_stand_in_for_the_scripted_one(tracked, decide):
    store = tracked(run("1.0.0"), run("1.1.0", model="live"), releases=RELEASES[:2])
    assert decide(store)[:2] == (3, "1.1.0")


def test_a_store_as_the_baseline(tracked, decide):
    store = tracked(run("1.0.0"), run("1.1.0", {"images": True}), run("1.2.0"), run("1.4.0", RESET))

    def against(version, rows, text=""):
        return decide(Results.of([run(version, rows)]), text, baseline=store)[::2]

    assert against("1.2.0", GOOD) == against("1.3.0", GOOD) == against("1.5.0", RESET) == (0,)
    assert against("1.3.0", RESET) == (1, "drift")
    assert against("1.1.0", GOOD) == (3, "uncompared")
    assert against("1.1.0", GOOD, "infer: true") == (0,)
    assert decide(store, baseline=Results.of([run("1.2.0")])) == (1, "1.4.0", "drift")


@pytest.fixture
def printed(tmp_path, capsys):
    runs = run("1.0.0"), run("1.2.0"), run("1.3.0", RESET), run("1.4.0", RESET)
    folder = store_of(tmp_path / "store", *runs, releases=RELEASES)

    def printed(text, **options):
        (tmp_path / "policy.yaml").write_text(text)
        with pytest.raises(typer.Exit):
            gate_command.command(folder, policy=[tmp_path / "policy.yaml"], **options)
        return " ".join(capsys.readouterr().out.split())

    return printed


def test_every_view_names_what_is_inferred(printed):
    pinned = "targets: [codex@1.1.0]\n"
    assert "With `infer: [between]`, the policy would accept inference" in printed(pinned)
    assert "--since 1.1.0 --until 1.1.0 --row images --row restore.mode" in printed(pinned)
    for layout in Layout:
        text = printed(pinned + "infer: true", layout=layout).replace("\\", "")
        assert "PASS. Checked 1 target, 2 cells (2 inferred)" in text
        assert "images, restore.mode: between 1.0.0 and 1.2.0" in text
    first, _ = json.loads(printed(pinned + "infer: true", as_json=True))["inferred"]
    assert (first["row"], first["basis"]) == ("images", "between")
    assert first["inferred_from"] == ["1.0.0", "1.2.0"]


def test_a_gate_that_fails_names_the_release_to_pin(printed):
    assert "pin: codex@1.2.0" in printed(KEPT)
    assert "1.3.0 to 1.4.0 (2 releases): restore.mode is reset" in printed(KEPT)
    assert json.loads(printed(KEPT, as_json=True))["pins"][0]["version"] == "1.2.0"


def test_a_tracked_target_without_results_is_not_passed_over(printed, tmp_path):
    assert printed("rows: [images]").startswith("PASS")
    StoreLists(tmp_path / "store", "pi", "acp").add_releases({"1.0.0": ""})
    assert "missing: pi is tracked, but" in printed("rows: [images]")
    assert printed("targets: [codex]").startswith("PASS")


def test_a_pin_is_for_the_targets_that_are_asked_about(tracked, policy):
    store = tracked(run("1.2.0"), run("1.3.0", LIE), run("1.4.0", RESET, id="pi"))
    codex, pi = newest_meeting(timelines(store), policy(f"{KEPT}rows: [images]"), TODAY)
    assert [(each.version, each.why) for each in codex.newer] == [
        ("1.4.0", "not drilled"),
        ("1.3.0", "images overclaimed"),
    ]
    assert [each["version"] for each in pin_json([codex, pi])] == ["1.2.0", None]
    assert [each.tag for each in pin_entries([codex, pi])] == ["pin", "nothing to pin"]
    (only,) = newest_meeting(timelines(store), Policy(), TODAY, claims(version="1.3.0"))
    assert only.result.label == "codex@1.2.0"
    (only,) = newest_meeting(timelines(store), policy("targets: [pi@1.0.0]"), TODAY)
    assert only.result.label == "pi@1.4.0"


ROWS = st.sampled_from([None, None, GOOD, RESET, LIE, {"images": True}, {"restore.mode": None}])


@settings(max_examples=30)
@given(st.lists(ROWS, min_size=5, max_size=5).filter(any), st.booleans(), st.booleans())
def test_the_pin_is_the_newest_release_that_passes_with_nothing_inferred(
    tracked, policy, drilled, infer, by_claims
):
    store = tracked(*(run(v, rows) for v, rows in zip(RELEASES, drilled, strict=True) if rows))
    text = "" if by_claims else KEPT
    sheets = claims("restore.mode", "kept") if by_claims else []
    passing = [
        version
        for version in RELEASES
        if not gate(store, policy(f"{text}targets: [codex@{version}]"), TODAY, sheets=sheets).exit
    ]
    (pin,) = newest_meeting(
        timelines(store), policy(f"{text}infer: {infer}\ntargets: [codex]"), TODAY, sheets
    )
    assert ([pin.result.version] if pin.result else []) == passing[-1:]
