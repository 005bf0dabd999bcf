"""A user's own gateway file, from the contract to the matrix."""

import json
from pathlib import Path

import pytest
from drilling import contents, entries

pytestmark = pytest.mark.sandbox

SECRET = "sk-gateway-0123456789abcdef0123"
COMMAND_LINE = Path(__file__).parents[1] / "surfaces/command-line-gateway.yaml"
OVER_CLI = {"behind": "cli", "acp": None, "cli": {"command": ["sh", "gw.sh"]}}
SMALL_CLI = """
import json, os, sys, urllib.request
if prompt := sys.stdin.read():
    body = json.dumps({"model": "mock", "messages": [{"role": "user", "content": prompt}]})
    reply = urllib.request.urlopen(os.environ["URL"] + "/v1/chat/completions", body.encode())
    print(json.load(reply)["choices"][0]["message"]["content"])
"""


def gateway(folder, script, **fields):
    """A gateway that is a shell script."""
    (folder / "gw.sh").write_text(script)
    said = {"id": "mine", "behind": "acp", "acp": {"command": ["sh", "gw.sh"]}}
    said["env"] = {"AGENT": "${agent.command}", "MY_API_KEY": SECRET}
    (folder / "gw.yaml").write_text(json.dumps(said | fields))
    return folder / "gw.yaml"


def through_entry(capdrill, tmp_path, file, rows):
    options = ["--row", rows, "-n", 1, "--out", tmp_path / "out"]
    done = capdrill("run", "fake:honest", "--through", file, *options)
    assert done.returncode in (0, 3), done.stderr
    return next(entry for entry in entries(tmp_path / "out") if "through" in entry)


def test_a_gateway_that_does_not_start_is_unknown_with_its_log_and_no_secret(capdrill, tmp_path):
    file = gateway(tmp_path, 'echo "no licence for $MY_API_KEY" >&2; exit 9')
    cell = through_entry(capdrill, tmp_path, file, "images")["cells"]["images"]
    assert cell["value"] is None
    assert cell["reason"].startswith("the gateway did not start")
    assert "the gateway exited with 9; its stderr ends: no licence for" in cell["reason"]
    assert not any(SECRET.encode() in text for text in contents(tmp_path / "out").values())


def test_a_gateway_that_starts_an_engine_of_its_own_is_not_compared(capdrill, tmp_path):
    own = "import json, os, sys; it = json.load(open(sys.argv[1]))['command']; os.execv(it[0], it)"
    file = gateway(tmp_path, f'exec python3 -c "{own}" "${{AGENT%/bin/*}}/tap.json"')
    cell = through_entry(capdrill, tmp_path, file, "images")["cells"]["images"]
    assert cell["value"] is None
    assert "another engine" in cell["reason"]


def test_a_gateway_that_offers_none_of_the_rows_still_has_a_result(capdrill, tmp_path):
    entry = through_entry(capdrill, tmp_path, gateway(tmp_path, "", lacks=["images"]), "images")
    assert entry["cells"] == {}
    assert list(entry["not_offered"]) == ["images"]


def test_a_prompt_has_the_meta_of_allow_only_while_the_client_allows(capdrill, tmp_path):
    acp = {"command": ["sh", "gw.sh"], "allow": {"mine/allow": True}}
    through_entry(
        capdrill, tmp_path, gateway(tmp_path, 'exec "$AGENT"', acp=acp), "interrupt,images"
    )
    (evidence,) = (tmp_path / "out").glob("evidence/*through*")
    assert "mine/allow" in (evidence / "interrupt/history.jsonl").read_text()
    assert "mine/allow" not in (evidence / "images/history.jsonl").read_text()


@pytest.mark.wide
def test_a_command_line_needs_no_shim_and_drives_its_agent_over_cli(capdrill, tmp_path):
    rows = "resume,interrupt.ending,restore.mode,images"
    through_entry(capdrill, tmp_path, COMMAND_LINE, rows)
    done = capdrill("diff", tmp_path / "out", "--through", "command-line", "--json")
    found = {it["row"]: (it["through"], it["verdict"]) for it in json.loads(done.stdout)["cells"]}
    assert found == {
        "resume": (["native"], "same"),
        "interrupt.ending": ("cancelled", "same"),
        "restore.mode": ("kept", "same"),
        "images": (True, "same"),
    }


@pytest.mark.wide
def test_another_conversation_is_no_fresh_start_and_no_undone_compaction(capdrill, tmp_path):
    rows = "resume.lost_store", "restore.compaction"
    options = "--through", COMMAND_LINE, "--row", ",".join(rows), "--out", tmp_path
    capdrill("run", "fake:resumes-latest/cli", *options)
    (cells,) = (entry["cells"] for entry in entries(tmp_path) if "through" in entry)
    for row in rows:
        assert cells[row]["value"] is None
        assert cells[row]["reason"] == "it resumed another conversation"


def test_the_trace_has_each_start_of_a_cli_that_is_found_by_a_pattern(capdrill, tmp_path):
    (program := tmp_path / "v1" / "real").parent.mkdir()
    program.write_text(f"#!/usr/bin/env python3\n{SMALL_CLI}")
    program.chmod(0o755)
    cli = {"command": "true ${session} ${options}", "program": ["${here}/v*/real"]}
    agent = {"id": "small", "cli": cli, "mounts": ["v1"], "env": {"URL": "${model_url}"}}
    (tmp_path / "agent.yaml").write_text(json.dumps(agent))
    file = gateway(tmp_path, 'exec "$AGENT" --quiet', **OVER_CLI)
    options = ["--row", "provider_error", "-n", 1, "--out", tmp_path / "out"]
    capdrill("run", tmp_path / "agent.yaml", "--through", file, *options)

    (history,) = (tmp_path / "out").glob("evidence/*through*/*/history.jsonl")
    events = map(json.loads, history.read_text().splitlines())
    start, prompt, reply, end = (it for it in events if it.get("process") == "behind-1")
    assert start["argv"][0].endswith("/v1/real")
    assert start["argv"][1:] == ["--quiet"]
    assert prompt["way"] == "to_agent"
    assert "ask-" in prompt["text"]
    assert "reply-" in reply["text"]
    assert end["way"] == "end"


@pytest.mark.parametrize(("passed", "faults"), [("", 1), ("--model other-model", 0)])
def test_doctor_tells_of_configuration_that_the_gateway_drops(capdrill, tmp_path, passed, faults):
    (tmp_path / "agent.py").write_text(SMALL_CLI)
    agent = {"id": "small", "cli": {"command": "python3 agent.py run ${options}"}}
    agent |= {"args": "--model other-model", "env": {"URL": "${model_url}"}}
    (tmp_path / "agent.yaml").write_text(json.dumps(agent))
    script = f'"$AGENT" --version </dev/null; exec "$AGENT" run {passed}'
    file = gateway(tmp_path, script, **OVER_CLI)
    done = capdrill("doctor", tmp_path / "agent.yaml", "--through", file, "--json")
    unmet = [it["fault"] for it in json.loads(done.stdout)["clauses"] if it["fault"]]
    assert len(unmet) == faults
    assert all("with --model other-model on its command line" in fault for fault in unmet)


def test_doctor_names_the_part_of_the_contract_that_is_not_met(capdrill, tmp_path):
    file = gateway(tmp_path, 'echo "Listening"; exec "$AGENT"')
    done = capdrill("doctor", "--through", file, "--json")
    unmet = [clause for clause in json.loads(done.stdout)["clauses"] if clause["fault"]]
    assert unmet == [{"demand": "Its stdout has only JSON-RPC", "fault": "it printed: Listening"}]
    assert done.returncode == 1


@pytest.mark.wide
def test_a_dropped_mode_is_a_loss_where_only_the_tools_are_drilled(capdrill, tmp_path):
    through = ("--through", "fake:keeps-mode-to-itself")
    capdrill("run", "fake:honest", *through, "--row", "auto_run.tools", "--out", tmp_path)
    cells = json.loads(capdrill("diff", tmp_path, *through, "--json").stdout)["cells"]
    assert {cell["row"]: cell["verdict"] for cell in cells} == {
        "auto_run.tools": "lost",
        "initial_mode": "same",
    }
