import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from agentspecs_files import harness_folder
from hypothesis import given
from hypothesis import strategies as st
from matrix_strategies import values

from capdrill.claims.files import read_claims
from capdrill.claims.handshake import handshake_claims
from capdrill.core.errors import InputError
from capdrill.truth.rows import ROWS, Shape

SPEC = """\
id: alpha
version: 0.0.1
acp:
  command: npx
  args: [-y, "@example/alpha-acp@1.10", --acp]
  native_session: meta
capabilities:
  resume: load
  interrupt: true
  steering: false
  modes: [plan]
"""
TABLE = "harness,resume,images,vendor id,runs unasked\nalpha,load,yes,none,0\nbeta,none,no,—,8\n"
IN_TABLE = {
    "alpha": {"resume": "load", "images": True, "vendor_id": "none", "auto_run": 0},
    "beta": {"resume": "none", "images": False, "auto_run": 8},
}


def read(name, text, encoding="utf-8"):
    with tempfile.TemporaryDirectory(prefix="mes données ") as folder:
        path = Path(folder, name)
        path.write_bytes(text.encode(encoding))
        return read_claims([path])


def said(sheets):
    return {sheet.agent: {claim.row: claim.value for claim in sheet.claims} for sheet in sheets}


def test_a_spec_gives_each_claim_with_its_line():
    (sheet,) = read("alpha.yaml", SPEC)
    assert (sheet.agent, sheet.surface, sheet.version) == ("alpha", "acp", "1.10")
    assert {(claim.row, str(claim.value), claim.source) for claim in sheet.claims} == {
        ("resume", "load", "alpha.yaml:8"),
        ("interrupt", "True", "alpha.yaml:9"),
        ("steering", "False", "alpha.yaml:10"),
        ("auto_run", "[]", "alpha.yaml:7"),
        ("vendor_id", "meta", "alpha.yaml:6"),
        ("initial_mode", "['plan']", "alpha.yaml:11"),
    }


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.yml", SPEC.replace("\n", "\r\n"), "utf-8-sig"),
        ("a.YAML", SPEC, "utf-16"),
        ("spec", SPEC, "utf-8"),
        ("a.yaml", SPEC.replace("true", "Yes").replace("false", "NO"), "utf-8"),
        ("a.yaml", SPEC.replace("resume: load", "Resume: [Load]").replace("id:", "ID:"), "utf-8"),
        ("a.yaml", SPEC + "  images: —\n  compaction:\n  auto_run:\n", "utf-8"),
        ("a.yaml", "b: &b {resume: load}\n" + SPEC.replace("resume: load", "<<: *b"), "utf-8"),
    ],
)
def test_a_spec_as_people_save_it(name, text, encoding):
    assert said(read(name, text, encoding)) == said(read("a.yaml", SPEC))


@pytest.mark.parametrize(
    ("launch", "binaries", "version"),
    [
        ("{command: uvx, args: [--from, alpha==2.0.1, alpha]}", "[uvx]", "2.0.1"),
        ("{command: npx, args: [-p, node@22, alpha@3.1.0]}", "[]", "3.1.0"),
        ("{command: alpha}", "[node@22, alpha@1.54.0]", "1.54.0"),
        ("{command: npx, args: [alpha@latest]}", "[node@22]", None),
    ],
)
def test_the_pin_is_the_agents_own(launch, binaries, version):
    text = f"id: alpha\nacp: {launch}\nrequires: {{binaries: {binaries}}}\ncapabilities: {{}}\n"
    assert read("a.yaml", text)[0].version == version


@pytest.mark.sandbox
def test_the_real_agentspecs_folder():
    sheets = {sheet.agent: sheet for sheet in read_claims([harness_folder()])}
    assert {agent: sheet.version for agent, sheet in sheets.items()} == {
        "claude-code": "0.91.0",
        "codex": "2.2.2",
        "custom": None,
        "fast-agent": "0.10.45",
        "gemini-cli": "0.64.0",
        "goose": "1.54.0",
        "opencode": "1.19.0",
        "openhands": "1.16.0",
    }
    assert [agent for agent, sheet in sheets.items() if not sheet.enabled] == ["custom"]
    assert len(said(sheets.values())["claude-code"]["auto_run"]) == 8
    resume = sheets["opencode"].claims[0]
    file, line = resume.source.split(":")
    assert (harness_folder() / file).read_text().splitlines()[int(line) - 1] == "  resume: none"


def test_a_folder_may_hold_other_files_but_no_broken_spec(tmp_path):
    others = {"empty.yaml": "", "two.yaml": "a: 1\n---\nb: 2", "README.md": "Hi", "p.json": "{}"}
    for name, text in (others | {"alpha.yaml": SPEC, "._alpha.yaml": "\0\5"}).items():
        (tmp_path / name).write_text(text)
    assert len(read_claims([tmp_path, tmp_path / "alpha.yaml"])) == 1
    (tmp_path / "beta.yaml").write_text("id: beta\ncapabilities: [")
    with pytest.raises(InputError, match=r"beta\.yaml:2: not valid YAML"):
        read_claims([tmp_path])


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace("load", "load.").replace("alpha", "\uff41lpha") + "Total,,,,8\n",
        "Agents, as of today\n\n" + TABLE.replace("\n", "\n,,,,\n\n") + "That is all, for now.\n",
        "sep=;\n" + TABLE.replace(",", ";").upper(),
        TABLE.replace(",", "\t").replace("yes", "✅").replace("harness", ""),
        TABLE.replace(",", " , ").replace("alpha", '"alpha"'),
        TABLE.replace("unasked", "unasked,notes").replace(",0", ',0,"one,\ntwo"'),
        TABLE.replace("\nbeta", "\n\nThe rest, which are not offered:\n\n" + TABLE[:44] + "\nbeta"),
        "# Agents\n\n| Harness | resume | images | vendor_id | auto_run |\n|---|:-:|---|---|---|\n"
        "| **alpha** | `load` | Yes | none | 0 |\n| [beta](b.md) | none | no | | 8 |\n\n"
        "| Key | Meaning |\n|---|---|\n| gamma | load |\n",
    ],
)
def test_a_table_as_people_save_it(text):
    assert said(read("table.txt", text)) == IN_TABLE


def test_a_table_can_name_surface_version_and_several_ways():
    text = "Provider;Version;resume\nclaude/cli;1.10;native\nClaude Code;—;resume, load\n"
    first, second = read("t.csv", text)
    assert (first.agent, first.surface, first.version) == ("claude-code", "cli", "1.10")
    assert (second.agent, second.source, second.version) == ("claude-code", "t.csv:3", None)
    assert second.claims[0].value == ["load", "resume"]


def test_values_that_are_also_column_names_make_no_header():
    (sheet,) = read("t.csv", "agent,surface,resume\nalpha,cli,resume\n")
    assert (sheet.surface, said([sheet])) == ("cli", {"alpha": {"resume": "resume"}})


def test_a_column_that_is_no_row_is_kept_to_be_counted():
    (sheet,) = read("t.csv", "agent,images,skills,notes\na,yes,yes,fine")
    assert said([sheet]) == {"a": {"images": True}}
    assert [(each.column, each.rows) for each in sheet.unread] == [("skills", ())]


def provider(cli, version, **features):
    listed = {name: {"supported": supported} for name, supported in features.items()}
    return {"cli": cli, "acp": {"targetVersion": version}, "features": listed}


CLAUDE = provider("claude", "claude 2.1.229", sessionContinuity=True, multimodalInputs=False)
GEMINI = provider("gemini", "agy 1.1.13 (d846)", sessionContinuity=False, compactionControls=True)


@pytest.mark.parametrize(
    "document",
    [
        {"claude": CLAUDE, "gemini": GEMINI},
        [CLAUDE, GEMINI],
        {"result": {"c": CLAUDE, "g": GEMINI}},
    ],
)
def test_a_gateways_answer_is_about_the_cli(document):
    text = json.dumps(document, indent="\t")
    sheets = read("g.json", text)
    assert said(sheets) == {
        "claude-code": {"resume": True, "images": False},
        "antigravity": {"resume": False},
    }
    assert [(s.surface, s.version) for s in sheets] == [("cli", "2.1.229"), ("cli", "1.1.13")]
    lines = [n for n, line in enumerate(text.split("\n"), 1) if "sessionContinuity" in line]
    assert [sheet.claims[0].source for sheet in sheets] == [f"g.json:{n}" for n in lines]


def test_a_gateways_answer_about_one_provider():
    assert list(said(read("g.json", json.dumps(CLAUDE)))) == ["claude-code"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yaml", SPEC.replace("resume", "resum"), r"a.yaml:8: .*Did you mean 'resume'"),
        ("a.yaml", SPEC.replace("capabilities", "capabilties"), r":7: .*'capabilities'"),
        ("a.yaml", SPEC.replace("native_session", "native_sesion"), r":6: .*'native_session'"),
        ("a.yaml", SPEC.replace("load", "laod"), r":8: resume cannot be 'laod'.*'load'"),
        ("a.yaml", SPEC.replace("true", "maybe"), r":9: interrupt cannot be 'maybe'"),
        ("a.yaml", SPEC + "  auto_run: ['^(cat']", r":12: .*not a regular expression"),
        ("a.yaml", SPEC + "  Resume: none", r":12: 'resume' is given twice"),
        ("a.yaml", SPEC.replace("id: alpha", ""), "'id' is missing"),
        ("a.yaml", "", "no claims found"),
        ("g.json", '{\n"features": }', "g.json:2: not valid JSON"),
        ("g.json", json.dumps(provider("a", "1", sessionContinuity="yes")), "true or false"),
        ("g.json", json.dumps(provider("a", "1", sessionContinuty=True)), "'sessionContinuity'"),
    ],
)
def test_a_bad_file_is_refused_with_line_and_cause(name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


def advertised(answer):
    return {claim.row: claim.value for claim in handshake_claims(answer)}


def test_a_v1_handshake():
    capabilities = {
        "loadSession": True,
        "promptCapabilities": {"image": True, "embeddedContext": True},
        "mcpCapabilities": {"http": True, "sse": True},
        "sessionCapabilities": {"fork": {}, "resume": {}, "list": {}},
    }
    answer = {"agentCapabilities": capabilities, "_meta": {"steering": {"supported": True}}}
    assert advertised(answer | {"protocolVersion": 1}) == {
        "resume": ["load", "resume"],
        "fork_history": ["fork"],
        "steering": ["extension"],
        "images": True,
        "resources": True,
        "mcp": ["http", "stdio"],
        "sessions.list": True,
    }


def test_a_v2_handshake_has_resume_and_list_in_its_baseline():
    answer = {"protocolVersion": 2, "capabilities": {"session": {"prompt": {"image": {}}}}}
    expected = {"resume": ["resume"], "fork_history": [], "steering": [], "images": True}
    assert advertised(answer) == expected | {"resources": False, "mcp": [], "sessions.list": True}
    session = {"prompt": {"embeddedContext": {}}, "mcp": {"stdio": {}, "http": True}}
    found = advertised({"protocolVersion": 2, "capabilities": {"session": session}})
    assert (found["resources"], found["mcp"]) == (True, ["stdio"])


@pytest.mark.parametrize("odd", ["yes", 1, None, [], "false"])
def test_only_the_protocols_own_form_advertises(odd):
    session = {"fork": odd, "resume": odd, "list": odd}
    capabilities = {"loadSession": odd, "promptCapabilities": odd, "sessionCapabilities": session}
    capabilities["mcpCapabilities"] = {"http": odd}
    claims = advertised({"protocolVersion": 1, "agentCapabilities": capabilities})
    assert {row: value for row, value in claims.items() if value} == {"mcp": ["stdio"]}
    assert handshake_claims(odd) == ()


WRITABLE = [row for row in ROWS.values() if row.shape in (Shape.FLAG, Shape.CHOICE)]
truths = st.lists(st.sampled_from(WRITABLE), min_size=1, max_size=5, unique=True).flatmap(
    lambda rows: st.fixed_dictionaries({row.name: values(row) for row in rows})
)


@given(
    truths,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]),
    st.sampled_from([str.upper, str.lower, str.title]),
)
def test_what_is_written_is_what_is_read(truth, delimiter, newline, encoding, case):
    rows = [["agent", *truth], ["a", *map(str, truth.values())]]
    table = newline.join(["Our agents", "", *map(delimiter.join, rows)])
    spec = newline.join(["id: a", "capabilities:", *(f"  {r}: {v}" for r, v in truth.items())])
    assert said(read("t.txt", case(table), encoding)) == {"a": truth}
    assert said(read("a.yml", case(spec), encoding)) == {"a": truth | {"auto_run": []}}


@given(
    st.sampled_from([("a.yaml", SPEC), ("t.csv", TABLE), ("g.json", json.dumps(CLAUDE))]),
    st.integers(0, 200),
    st.integers(0, 20),
    st.text("\n\t ,;|:-[]{}\"'&*#\\aé", max_size=6),
)
def test_a_damaged_file_gives_valid_claims_or_a_message(sample, at, cut, junk):
    name, text = sample
    with suppress(InputError):
        for sheet in read(name, text[:at] + junk + text[at + cut :]):
            assert all(c.row in ROWS and c.source.startswith(f"{name}:") for c in sheet.claims)


@pytest.mark.parametrize("title", ["Coding agent", "Harness name", "AGENTS", "harnes", "Who"])
def test_the_column_of_agents_may_have_any_title(title):
    assert said(read("t.csv", f"{title},images\ncodex,yes\n")) == {"codex": {"images": True}}


def test_a_mode_named_agent_makes_no_header():
    found = said(read("t.csv", "harness,initial_mode,resume\ncodex,agent,resume\n"))
    assert found == {"codex": {"initial_mode": "agent", "resume": "resume"}}


def test_a_table_can_name_a_profile():
    sheets = read("t.csv", "harness,resume\nvibe,load\nvibe+no-logging,none\n")
    assert [sheet.profile for sheet in sheets] == [None, "no-logging"]


def test_a_gateways_key_in_another_case_is_read_and_a_misspelt_one_refused():
    def answer(key):
        return json.dumps({"codex": {key: {"multimodalInputs": True}}})

    assert said(read("g.json", answer("Features"))) == {"codex": {"images": True}}
    with pytest.raises(InputError, match="Did you mean 'features'"):
        read("g.json", answer("featurs"))


ONE = "{id: pi, capabilities: {images: true, auto_run: 3}}"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", f"- {ONE}"),
        ("a.yaml", f"title: ours\n---\n{ONE}"),
        ("a.yaml", f"version: 2\nharnesses:\n  - {ONE}"),
        ("a.yaml", "agents:\n  Pi:\n    capabilities: {Image input: yes, auto_run: 3}"),
        ("a.json", '[\n\t{"id": "pi", "capabilities": {"images": true, "auto_run": 3}}\n]'),
    ],
)
def test_a_spec_is_found_wherever_it_stands(name, text):
    assert said(read(name, text)) == {"pi": {"images": True, "auto_run": 3}}


def test_other_peoples_capabilities_are_no_spec(tmp_path):
    (tmp_path / "pod.yaml").write_text("spec:\n  context:\n    capabilities: {drop: [ALL]}")
    (tmp_path / "card.json").write_text('{"capabilities": {"streaming": true, "resources": true}}')
    (tmp_path / "alpha.yaml").write_text(SPEC)
    (sheet,) = read_claims([tmp_path])
    assert sheet.agent == "alpha"


def test_outside_a_table_gemini_is_what_gateways_mean():
    assert read("a.yaml", "id: gemini\ncapabilities: {images: true}")[0].agent == "antigravity"


def test_claims_in_a_form_of_their_own_beside_a_usual_one():
    answer = {
        "claude": CLAUDE,
        "pi": {"features": ["cancel"]},
        "goose": {"capabilities": {"fork": 1}},
    }
    found = said(read("g.json", json.dumps(answer)))
    assert (found["pi"], found["goose"]["fork_history"]) == ({"interrupt": True}, "fork")
    (sheet,) = read("a.yaml", "id: pi\ncapabilities: {turn: {interrupt: true}}")
    assert [each.rows for each in sheet.unread] == [("interrupt",)]
    with pytest.raises(InputError, match=":2: expected a mapping"):
        read("a.yaml", "pi: {capabilities: {fork: no}}\ngoose: {capabilities: [resume]}")
