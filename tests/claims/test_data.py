"""Claims as data, held against the committed matrix."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from capdrill.claims.files import read_claims
from capdrill.claims.names import Naming
from capdrill.core.errors import InputError
from capdrill.core.files.yamldoc import read_yaml
from capdrill.core.places import DATA

REPORTS = DATA / "reports"

# In each, the claim about pi's MCP is on the line that has `#`, or else on the last but one.
SHAPES = {
    "t.json": '{"codex": {"supportsImageInput": true},\n"pi": {\n"supports_mcp": true\n}}',
    "t.yaml": "codex:\n  images: yes\npi:\n  mcp: true #\n",
    "t.toml": '[codex]\nnotes = """\nmcp = true\n"""\nimages = true\n\n[pi]\nmcp = true #\n',
    "nested.toml": "[tool.gw.agents]\ncodex = {images = true}\npi.mcp = true #\n",
    "records.toml": '[[a]]\nid="codex"\nimages=true\nmcp="-"\n[[a]]\nid = "pi"\nmcp = true #\n',
    "records.yaml": "- {name: Codex, images: true}\n- name: Pi\n  mcp: true #\n",
    "turned.yaml": "images: {codex: true, pi: null}\nmcp:\n  pi: true #\n",
    "lists.yaml": "codex: [images]\npi:\n  - mcp #\n",
    "under.yaml": "version: 2\ncapabilities:\n  codex: {images: true}\n  pi: {mcp: true} #\n",
    "groups.yaml": "codex: {features: {images: true}}\npi:\n  mcp: {supported: true, note: a} #\n",
    "printed-by-node": "{\n  codex: { images: true },\n  pi: { mcp: true }\n}",
    "printed-by-python": "{'codex': {'images': True},\n 'pi': {'mcp': True}\n}",
    "toml-without-an-ending": "# Ours\n[codex]\nimages = true\n[pi]\nmcp = true #\n",
}


def said(path, text):
    path.write_text(text)
    sheets = read_claims([path])
    return [(sheet.agent, it.row, it.value) for sheet in sheets for it in sheet.claims]


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_gives_the_same_claims_and_names_the_false_one(capdrill, tmp_path, name):
    lines = SHAPES[name].splitlines()
    line = next((n for n, it in enumerate(lines, 1) if it.endswith("#")), len(lines) - 1)

    assert said(tmp_path / name, SHAPES[name]) == [("codex", "images", True), ("pi", "mcp", True)]
    done = capdrill("gate", REPORTS, "--claims", tmp_path / name)
    assert done.returncode == 1
    assert f"{name}:{line} says yes" in done.stdout


@pytest.mark.parametrize(("mcp", "status"), [(False, 0), (True, 1)])
def test_a_table_is_read_from_standard_input(capdrill, mcp, status):
    table = json.dumps({"pi": {"mcp": mcp, "supportsInterrupt": True}})
    done = capdrill("gate", REPORTS, "--claims", "-", input=table)
    assert done.returncode == status
    assert ("stdin:1 says yes" in done.stdout) == mcp


def test_keys_inside_a_column_are_part_of_its_title(tmp_path):
    text = "codex: {mcp: {stdio: true, http: false}, surface: cli, media: {images: true}}"
    assert said(tmp_path / "t.yaml", text) == [
        ("codex", "mcp", "stdio"),
        ("codex", "mcp", "no http"),
    ]
    [sheet] = read_claims([tmp_path / "t.yaml"])
    assert sheet.surface == "cli"
    assert [(it.column, it.rows) for it in sheet.unread] == [("media: images", ("images",))]


def test_a_table_beside_a_spec_loses_nothing(tmp_path):
    text = "codex: {capabilities: {images: true}, resume: true}\npi: {mcp: true}"
    found = said(tmp_path / "t.yaml", text)
    assert {("codex", "images", True), ("codex", "resume", True), ("pi", "mcp", True)} < {
        (agent, row, value is True) for agent, row, value in found
    }


def test_a_folders_other_files_hold_no_claims(tmp_path):
    others = {
        "package.json": '{"dependencies": {"codex": "^1", "mcp": "^2"}, "scripts": {"a": "b"}}',
        "policy.yaml": "agents: {Ours: codex}\ncolumns: {Resume: resume}\nrequire: {images: true}",
        "target.yaml": "id: mine\ncli: {command: a, resume: --resume x}\nenv: {A: b}",
        "broken.toml": "= =",
    }
    for name, text in {**others, "t.toml": "pi.images = true"}.items():
        (tmp_path / name).write_text(text)
    assert [sheet.source for sheet in read_claims([tmp_path])] == ["t.toml:1"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.json", '{"pi": {"mcp": true,}}', "t.json:1: not valid JSON"),
        ("t.json", '{"pi": {"mcp": true, "mcp": false}}', "given twice"),
        ("t.toml", "[pi]\nmcp = yes", "t.toml:2: not valid TOML"),
        ("t.yaml", "pi:\n  mcp: [", "t.yaml:2: not valid YAML"),
        ("t.json", '{"pi": {"mcp": ' + "[" * 99 + "]" * 99 + "}}", "nested more than"),
        ("t.ts", "", "pipe that into --claims -"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        said(tmp_path / name, text)


@pytest.mark.parametrize(
    "title", ["supportsImageInput", "supports_image_input", "SUPPORTS-IMAGES", "hasImageInput"]
)
def test_a_name_from_code_is_a_title(title):
    assert Naming().column(title).row == "images"


@pytest.mark.parametrize("title", ["supportsImageInputOnResume", "shell_tool_prompt", "Shell tool"])
def test_a_longer_or_shorter_name_is_not(title):
    assert Naming().column(title) is None


OURS = {
    "codex-native": {"resume": "warm_reattach", "canTakePictures": True, "imageInputs2": True},
    "zed": {"resume": "cold-only"},
}


def test_a_suggested_policy_counts_only_when_it_is_passed(capdrill, tmp_path):
    (tmp_path / "t.json").write_text(json.dumps(OURS))
    (tmp_path / "own.yaml").write_text("# Ours\nagents: {zed: none}\n")
    gate = ["gate", REPORTS, "--claims", "t.json", "--policy"]

    done = capdrill(*gate, "own.yaml", "--suggest-policy", "new.yaml", cwd=tmp_path)

    assert done.returncode == 3
    assert read_yaml(tmp_path / "new.yaml").data() == {
        "agents": {"zed": "none", "codex-native": "codex"},
        "columns": {"imageInputs2": "images"},
        "cells": {"resume": {"warm_reattach": "yes", "cold-only": "yes"}},
    }
    draft = (tmp_path / "new.yaml").read_text()
    assert "images # Does a PNG picture" in draft
    assert '#   "canTakePictures"' in draft
    assert capdrill(*gate, "new.yaml", cwd=tmp_path).returncode == 0
    again = capdrill(*gate, "own.yaml", "--suggest-policy", "new.yaml", cwd=tmp_path)
    assert again.returncode == 2
    assert (tmp_path / "new.yaml").read_text() == draft


def test_a_value_can_mean_one_thing_under_one_title(capdrill, tmp_path):
    (tmp_path / "t.yaml").write_text("pi: {resume: warm-reattach, mcp: warm-reattach}")
    (tmp_path / "p.yaml").write_text("cells: {Warm_Reattach: no, resume: {warm_reattach: load}}")
    done = capdrill("gate", REPORTS, "--claims", "t.yaml", "--policy", "p.yaml", cwd=tmp_path)
    assert done.stdout.startswith("PASS: judged 2 of your 2 claims")


@settings(max_examples=25)
@given(name=st.text(min_size=1, max_size=20))
def test_any_name_stays_text_in_a_suggested_policy(capdrill, tmp_path_factory, name):
    folder = tmp_path_factory.mktemp("draft")
    table = {"pi": {"images": True, f"x{name} resume": True, "mcp": f"x{name}"}}
    (folder / "t.json").write_text(json.dumps(table))
    (folder / "m.json").write_text(json.dumps({"format_version": 2, "targets": []}))
    capdrill("gate", "m.json", "--claims", "t.json", "--suggest-policy", "p.yaml", cwd=folder)
    assert read_yaml(folder / "p.yaml").data()["cells"] == {"mcp": {f"x{name}": "yes"}}


@pytest.mark.sandbox
@pytest.mark.parametrize("through", [[], ["--through", "fake:drops-images"]])
def test_a_run_can_drill_only_what_is_claimed(capdrill, tmp_path, through):
    table = json.dumps({"fake:honest": {"images": True}, "fake:no-fork": {"cancel": True}})
    run = ["run", "--claims", "-", "--claimed", "--out", tmp_path, "--json", *through]

    targets = json.loads(capdrill(*run, input=table).stdout)["targets"]

    assert {(it["id"], *it["cells"]) for it in targets} == {
        ("fake:honest", "images"),
        ("fake:no-fork", "interrupt"),
    }
    gate = capdrill("gate", tmp_path, "--claims", "-", "--allow-fakes", *through, input=table)
    assert gate.returncode == (1 if through else 0)
