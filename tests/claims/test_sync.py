import codecs
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import jsonschema
import pytest
import yaml
from agentspecs_files import harness_folder
from samples import saved, target
from truth_samples import mode

from capdrill.claims.specs import spec_sheets
from capdrill.claims.sync import plan_sync
from capdrill.truth.document import read_document
from capdrill.truth.lineage import AgeLimit
from capdrill.truth.records import Cell

SPEC = """\
# Café: resume is load.
id: alpha
acp:
  # how it starts
  command: npx
  args: ["alpha@1.0.0"]
  load_session: true  # as advertised
  native_session: none
capabilities:
  resume:   load   # not load alone
  fork_history: "replay"
  steering: no
  images: True
"""


@pytest.fixture
def sync(tmp_path):
    def plan(*targets, spec=SPEC, any_version=False):
        path = tmp_path / "alpha.yaml"
        path.write_bytes(spec if isinstance(spec, bytes) else spec.encode())
        results = read_document(saved(tmp_path, *targets)).targets
        (only,) = plan_sync(lambda _: results, path, AgeLimit(30), any_version)
        return only

    return plan


def edited(text, *pairs):
    for old, new in pairs:
        assert text.count(old) == 1
        text = text.replace(old, new)
    return text


def reason_for(plan, row):
    (reason,) = (left.reason for left in plan.left if left.row in (row, None))
    return reason


@pytest.mark.parametrize(
    ("cells", "pairs"),
    [
        ({"images": False}, [("images: True", "images: False")]),
        ({"steering": ["prompt"]}, [("steering: no", "steering: yes")]),
        ({"fork_history": ["fork", "rebuild"]}, [('"replay"', '"rebuild"')]),
        ({"vendor_id": ["meta", "session_id"]}, [("session: none", "session: meta")]),
        ({"resume": []}, [(":   load", ":   none"), ("session: true", "session: false")]),
        ({"resume": ["native", "resume"]}, [(":   load", ":   native")]),
        ({"resume": ["load", "native"], "fork_history": ["rebuild", "replay"]}, []),
    ],
)
def test_only_the_wrong_values_change(sync, cells, pairs):
    assert sync(target(cells=cells)).after == edited(SPEC, *pairs)


@pytest.mark.parametrize(
    ("mark", "encoding", "ending"),
    [
        (b"", "utf-8", "\r\n"),
        (b"", "utf-8", "\r"),
        (codecs.BOM_UTF8, "utf-8", "\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\n"),
    ],
)
def test_encoding_and_line_endings_stay(sync, mark, encoding, ending):
    def encoded(text):
        return mark + text.rstrip().replace("\n", ending).encode(encoding)

    old = edited(SPEC, ("  load_session: true  # as advertised\n", ""), (":   load", ":   none"))
    new = edited(old, (":   none", ":   load"), ("acp:\n", "acp:\n  load_session: true\n"))
    assert sync(target(cells={"resume": ["load"]}), spec=encoded(old)).content == encoded(new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("capabilities: {resume: none, images: no}", "capabilities: {resume: load, images: no}"),
        ("capabilities:\n  resume: &a !!str none", "capabilities:\n  resume: &a !!str load"),
        (
            "capabilities:\n  resume: >- # none\n   none",
            "capabilities:\n  resume: >- # none\n   load",
        ),
        ("# 🙂\nCapabilities:\n  Resume: 'None'", "# 🙂\nCapabilities:\n  Resume: 'load'"),
        (
            "acp: {command: a}\ncapabilities: {resume: none}",
            "acp: {load_session: true, command: a}\ncapabilities: {resume: load}",
        ),
    ],
)
def test_other_ways_to_write_yaml(sync, old, new):
    plan = sync(target(cells={"resume": ["load"]}), spec=f"id: alpha\n{old}\n")
    assert plan.after == f"id: alpha\n{new}\n"


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ("capabilities:\n  images: &a true\n  interrupt: *a", "anchor"),
        ("honours: {model: &a true}\ncapabilities:\n  images: *a", "anchor"),
        ("x-base: &a {images: true}\ncapabilities:\n  <<: *a", "anchor"),
        ("capabilities:\n  images: [true]", "not one plain word"),
    ],
)
def test_an_edit_that_is_not_plain_is_left(sync, spec, reason):
    plan = sync(target(cells={"images": False}), spec=f"id: alpha\n{spec}\n")
    assert plan.after == plan.before
    assert reason in reason_for(plan, "images")


BLIND = target(cells={"images": False})


@pytest.mark.parametrize(
    ("targets", "row", "reason"),
    [
        ([target(cells={"images": None})], "images", "it hung"),
        ([replace(BLIND, version="2.0.0")], "images", "version 1.0.0, only with 2.0.0"),
        ([replace(BLIND, kind="fake")], "images", "from a fake"),
        ([replace(BLIND, model="live")], "images", "only with live"),
        ([replace(BLIND, surface="cli")], "images", "only with cli"),
        ([replace(BLIND, profile="text")], "images", "only with text"),
        ([replace(BLIND, observed_on="2020-01-01")], "images", "stale"),
        ([BLIND, target(cells={"images": True}, platform="macos")], "images", "results differ"),
        (
            [target(cells={"resume": []}), target(cells={"resume": ["native"]}, platform="macos")],
            "resume",
            "results differ on the right value",
        ),
        ([target(cells={"resume": Cell([], untried=("load",))})], "resume", "could not be tried"),
        ([target(cells={"resume": Cell([], untried=("native",))})], "resume", "native could not"),
        (
            [target(cells={"fork_history": Cell([], untried=("fork",))})],
            "fork_history",
            "not known",
        ),
        (
            [BLIND, replace(BLIND, platform="macos", observed_on="2020-01-01")],
            "images",
            "stale",
        ),
        ([target(cells={"resume": ["resume"]})], "resume", "cannot express"),
        ([target(cells={"vendor_id": ["session_id"]})], "vendor_id", "cannot express"),
        ([target(cells={"auto_run": {"default": {"ls": "ran"}}})], "auto_run", "`ls`"),
    ],
)
def test_what_is_left_and_why(sync, targets, row, reason):
    plan = sync(*targets)
    assert plan.after == SPEC
    assert reason in reason_for(plan, row)


def test_the_observed_allowlist_is_proposed_and_never_written(capdrill, tmp_path):
    grid = {"default": {"ls": "ran", "git status": "ran", "git push": "asked"}}
    matrix, spec = saved(tmp_path, target(cells={"auto_run": grid})), tmp_path / "alpha.yaml"
    spec.write_text(text := "id: alpha\ncapabilities:\n  auto_run:\n      - '^git status'\n")
    said = capdrill("sync", matrix, spec, "--write").stdout
    assert spec.read_text() == text
    proposed = [line for line in said.splitlines() if line.lstrip().startswith("- ")]
    assert proposed == ["      - '^git status'", r"      - '^ls(\s|$)'"]
    spec.write_text(text + proposed[1])
    assert capdrill("gate", matrix, "--claims", spec).returncode == 0


def test_native_is_not_bought_with_a_false_load_session(sync):
    spec = edited(SPEC, (":   load", ":   none"), ("session: true", "session: false"))
    plan = sync(target(cells={"resume": ["native"]}), spec=spec)
    assert plan.after == spec
    assert "load did not work" in reason_for(plan, "resume")


def test_another_version_counts_only_if_the_pinned_one_was_not_drilled(sync):
    other = replace(BLIND, version="2.0.0")
    assert "images: False" in sync(other, any_version=True).after
    assert sync(other, target(cells={"images": True}), any_version=True).after == SPEC


@pytest.mark.parametrize(
    ("pin", "inside", "outside"),
    [
        ("@^0.70.0", ["0.70.0", "0.70.9"], ["0.69.9", "0.101.0", "0.70.1-rc.1", "unknown"]),
        ("@^1.2.3", ["1.9.0"], ["1.2.2", "2.0.0"]),
        ("@^0.0.3", ["0.0.3"], ["0.0.4"]),
        ("@~1.2.3", ["1.2.9"], ["1.2.2", "1.3.0"]),
        ("@~1", ["1.9.0"], ["2.0.0"]),
        ("@0.70.x", ["0.70.4"], ["0.701.0"]),
        ("@1.*", ["1.5.0"], ["2.0.0"]),
        ("@*", ["3.0.0"], []),
        ("@>1.2", ["1.3.0"], ["1.2.5"]),
        ("@>=1.0.0 <2", ["1.5.0"], ["0.9.0", "2.0.0"]),
        ("@1.0.0 - 1.2.0", ["1.1.0"], ["1.3.0"]),
        ("@1.0.0 || ^3.1", ["1.0.0", "3.2.0"], ["2.0.0"]),
        (">=1.2,<2", ["1.2.0"], ["2.0.0"]),
        ("[acp] >= 1.2, != 1.3.0", ["1.4.0"], ["1.3.0"]),
        ("~=1.2", ["1.9.0"], ["2.0.0"]),
        ("==1.2.*", ["1.2.7"], ["1.3.0"]),
        ("@latest", [], ["1.0.0"]),
        (" @ git+https://example.invalid/alpha", [], ["1.0.0"]),
    ],
)
def test_a_range_is_corrected_only_from_a_version_inside_it(sync, pin, inside, outside):
    spec = edited(SPEC, ("@1.0.0", pin))
    others = [target(version=version, cells={"images": True}) for version in outside]
    for version in inside:
        assert "images: False" in sync(replace(BLIND, version=version), *others, spec=spec).after
    for version in outside:
        plan = sync(replace(BLIND, version=version), spec=spec)
        assert plan.after == spec
        assert version in reason_for(plan, "images")
        assert sync(replace(BLIND, version=version), spec=spec, any_version=True).changes


@pytest.mark.parametrize(
    ("rest", "version", "version_range"),
    [
        ("acp: {args: [-p, node@22, '@acp/claude-agent-acp@^0.70.0']}", None, "^0.70.0"),
        ("acp: {args: [-p, tsx@latest, '@acp/claude-agent-acp@0.70.0']}", "0.70.0", None),
        ("acp: {command: npx -y adapter@0.70.x --acp}", None, "0.70.x"),
        ("acp: {command: npx adapter@1.0.0 ~/work 2>/dev/null}", "1.0.0", None),
        ("acp: {command: uvx --python >=3.12 --with rich>=1 --from=a==1.0 a}", "1.0", None),
        ("acp: {args: [/lib/@acp/adapter/cli.js, me@example.org, A=1]}", None, None),
        ("requires: {binaries: [node@^22, claude-code@~1.2]}", None, "~1.2"),
    ],
)
def test_a_range_is_never_the_version_to_install(tmp_path, rest, version, version_range):
    text = f"id: claude-code\n{rest}\ncapabilities: {{images: true}}\n"
    (sheet,) = spec_sheets(text, tmp_path / "a.yaml")
    assert (sheet.version, sheet.version_range) == (version, version_range)


@pytest.mark.parametrize(
    "claims",
    [
        "acp:\n  command: a\ncapabilities:\n  vendor_id: none",
        "capabilities:\n  Native-Session: none",
        "acp:\n  native_session: meta\ncapabilities:\n  vendor_id: none",
        "acp: {native_session: none}\ncapabilities: {vendor_id: none, native_session: none}",
    ],
)
def test_the_key_that_made_the_claim_is_corrected(sync, claims):
    drilled, spec = target(cells={"vendor_id": ["meta"]}), f"id: alpha\n{claims}\n"
    plan = sync(drilled, spec=spec)
    assert plan.after == spec.replace("none", "meta")
    again = sync(drilled, spec=plan.after)
    assert "vendor_id" not in [one.row for one in (*again.changes, *again.left)]


@pytest.mark.parametrize(
    ("written", "cells", "corrected"),
    [
        ("acp: {mcp: lend}", {"mcp": []}, "acp: {mcp: none}"),
        ("acp: {mcp: none}", {"mcp": ["http"]}, "acp: {mcp: lend}"),
        (
            "instructions_file: 'CLAUDE.md'",
            {"instructions": ["AGENTS.md", "GEMINI.md"]},
            "instructions_file: 'AGENTS.md'",
        ),
    ],
)
def test_servers_and_instructions_are_corrected(sync, written, cells, corrected):
    spec = "id: alpha\ncapabilities: {}\n"
    assert sync(target(cells=cells), spec=spec + written).after == spec + corrected


@pytest.mark.parametrize(
    ("written", "row", "value", "reason"),
    [
        ("acp: {mcp: own}", "mcp", ["http"], "no drill tries mcp (own)"),
        ("acp: {mcp: lend}", "mcp", Cell([], untried=("http",)), "http could not be tried"),
        ("instructions_file: .hints", "instructions", ["AGENTS.md"], "no drill tries"),
        ("instructions_file: AGENTS.md", "instructions", [], "may read another"),
        ("acp: {modes: [plan]}", "initial_mode", "ask", "it offers ask"),
        ("  hooks: true", "hooks", [], "no such field"),
    ],
)
def test_what_the_schema_or_the_drills_cannot_settle_is_left(sync, written, row, value, reason):
    spec = f"id: alpha\ncapabilities:\n  images: true\n{written}\n"
    plan = sync(target(cells={row: value, "auto_run": {"ask": {"ls": "asked"}}}), spec=spec)
    assert plan.after == spec
    assert reason in reason_for(plan, row)


def test_nothing_is_written_without_the_flag_or_beside_a_bad_file(tmp_path, capdrill):
    matrix, spec = saved(tmp_path, BLIND), tmp_path / "alpha.yaml"
    spec.write_text(SPEC, encoding="utf-8")
    assert "-  images: True\n+  images: False\n" in capdrill("sync", matrix, spec).stdout
    (tmp_path / "beta.yaml").write_text("id: beta\ncapabilities:\n  images: maybe\n")
    failed = capdrill("sync", matrix, tmp_path, "--write")
    assert failed.returncode == 2
    assert "beta.yaml:3" in failed.stderr
    assert spec.read_text(encoding="utf-8") == SPEC
    other = capdrill("sync", matrix, matrix)
    assert other.returncode == 2
    assert "no agentspecs harness YAML" in other.stderr


# Made-up results under real names, so that each real file has something to correct.
ABLE = {
    "resume": ["load", "native"],
    "fork_history": ["fork", "rebuild"],
    "interrupt": True,
    "steering": ["extension"],
    "images": True,
    "compaction": "own",
    "vendor_id": ["session_id"],
    "auto_run": {"auto": mode("ran")},
    "initial_mode": "auto",
    "mcp": ["stdio"],
    "instructions": ["AGENTS.md"],
}
UNABLE = ABLE | {"resume": [], "fork_history": [], "interrupt": False, "steering": []}
UNABLE |= {"images": False, "compaction": "none", "vendor_id": ["meta"], "mcp": []}
AGENTS = ("claude-code", "codex", "opencode", "gemini-cli", "fast-agent", "goose", "openhands")
VALIDATE = """
import pathlib, sys
sys.path.insert(0, sys.argv[1])
from agentspecs.harnesses import load_harnesses
print(len(load_harnesses(pathlib.Path(sys.argv[2]))))
"""


@pytest.mark.sandbox
@pytest.mark.parametrize("cells", [ABLE, UNABLE])
def test_the_real_specs_stay_valid_and_the_gate_agrees(tmp_path, capdrill, cells):
    original = harness_folder()
    specs = shutil.copytree(original, tmp_path / "harnesses")
    matrix = saved(tmp_path, *(target(agent, cells=cells) for agent in AGENTS))
    command = ["sync", matrix, specs, "--any-version", "--write", "--json"]
    report = json.loads(capdrill(*command).stdout)

    validate = [sys.executable, "-c", VALIDATE, original.parents[1], specs]
    assert subprocess.check_output(validate, text=True).strip() == "8"
    schema = json.loads((original / "harness.schema.json").read_bytes())
    for agent in AGENTS:
        old, new = ((folder / f"{agent}.yaml").read_text("utf-8") for folder in (original, specs))
        jsonschema.validate(yaml.safe_load(new), schema)
        assert new != old
        value = re.compile(r"^(  [a-z_]+: )[a-z]+$|^instructions_file: \w+\.md$", re.M)
        assert value.sub(r"\1", new) == value.sub(r"\1", old)

    gate = capdrill("gate", matrix, "--claims", specs, "--any-version", "--json")
    findings = json.loads(gate.stdout)["findings"]
    wrong = {
        (claim["source"], finding["row"])
        for finding in findings
        if finding["kind"] in ("overclaim", "underclaim")
        for claim in finding["claims"]
    }
    assert wrong == {(x["source"], x["row"]) for x in report["left"] if x["verdict"] != "unknown"}
    assert {row for _, row in wrong} == {
        "auto_run",
        "initial_mode",
        *["vendor_id"] * (cells is ABLE),
    }
    assert json.loads(capdrill(*command).stdout)["changes"] == []
