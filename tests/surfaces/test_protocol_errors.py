"""A protocol that has moved on gives unknown cells, with the message. It never gives a "no"."""

import json
import shutil
from pathlib import Path

import pytest
from drilling import cells, wrapped_fake

CODEX, CLAUDE = "codex/app-server", "claude/stream-json"


def said(script):
    return f"{{}} | sed -u '{script}'"


def heard(script):
    return f"sed -u '{script}' | {{}}"


def drill(capdrill, file, row):
    capdrill("run", file, "--row", row, "--patience", 2, "-n", 1, "--out", file.parent / "out")
    return cells(file.parent / "out")[row]


@pytest.mark.parametrize(
    ("fake", "around", "row", "quoted"),
    [
        (CODEX, said("s/interrupted/halted/"), "interrupt", "halted"),
        (CODEX, said("/interrupted/s,turn/completed,turn/halted,"), "interrupt", "turn/halted"),
        (CODEX, heard("s,turn/interrupt,turn/halt,"), "interrupt", "unknown variant `turn/halt`"),
        (CODEX, heard("s,thread/resume,thread/back,"), "resume.unknown_id", "`thread/back`"),
        (CODEX, heard("s,turn/steer,turn/nudge,"), "steering", "`turn/nudge`"),
        (CODEX, said("s/requestApproval/requestLeave/"), "fork.mode", "requestLeave"),
        (CLAUDE, heard('s/"interrupt"/"halt"/'), "interrupt", "subtype: halt"),
        (CLAUDE, said('/aborted/s/"result"/"halted"/'), "interrupt", '"type": "halted"'),
        (CLAUDE, said("s/aborted_streaming/halted/"), "interrupt", "halted"),
        (CLAUDE, said("s/can_use_tool/may_use_tool/"), "interrupt.tool", "may_use_tool"),
        (CLAUDE, "{} ${1:+--unheard-of}", "resume.unknown_id", "--unheard-of"),
        (CLAUDE, heard("s/mcp_set_servers/mcp_add/"), "mcp", "mcp_set_servers"),
    ],
    ids=range(12),
)
@pytest.mark.wide
def test_the_cell_is_unknown_and_quotes_the_message(capdrill, tmp_path, fake, around, row, quoted):
    cell = drill(capdrill, wrapped_fake(tmp_path, name=fake, around=around), row)
    assert (cell["value"], quoted in cell["reason"]) == (None, True), cell


@pytest.mark.sandbox
def test_a_turn_that_is_named_late_is_still_the_one_addressed(capdrill, tmp_path):
    late = 'case $line in *result*inProgress*) sleep 0.3;; esac; printf "%s\\n" "$line"'
    file = wrapped_fake(tmp_path, name=CODEX, around=f"{{}} | while read -r line; do {late}; done")
    assert drill(capdrill, file, "steering")["value"] == ["extension", "prompt"]


@pytest.mark.sandbox
def test_a_new_message_that_comes_with_every_turn_hides_no_fault(capdrill, tmp_path):
    around = said('/"result"/i{"type": "weather"}')
    cell = drill(capdrill, wrapped_fake(tmp_path, name=CLAUDE, around=around), "restore.workspace")
    assert cell["value"] == "not_told", cell


@pytest.mark.sandbox
def test_an_acp_agent_whose_first_session_fails_within_it_is_asked_again(capdrill, tmp_path):
    around = heard("2s,session/new,session/old,") + " | sed -u s/-32601/-32603/"
    assert drill(capdrill, wrapped_fake(tmp_path, around=around), "initial_mode")["value"] == "ask"


def small_agent(folder, surface, *switches, **keys):
    shutil.copy(Path(__file__).with_name("small_agent.py"), folder)
    command = ["python3", "small_agent.py", surface, "${model_url}", *switches]
    target = {"id": "small", surface: {"command": command, **keys}}
    (folder / "small.yaml").write_text(json.dumps(target))
    return folder / "small.yaml"


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("surface", "switch", "keys", "value", "quoted"),
    [
        ("serve", "", {"login": "me:secret"}, "reported", ""),
        ("serve", "", {}, None, "HTTP 401"),
        ("serve", "web-page", {"login": "me:secret"}, None, "<html>"),
        # It is older than `agent_settled`.
        ("rpc", "", {}, "reported", ""),
        ("rpc", "new-ending", {}, None, "upset"),
    ],
)
def test_any_agent_can_be_put_on_a_protocol(
    capdrill, tmp_path, surface, switch, keys, value, quoted
):
    cell = drill(capdrill, small_agent(tmp_path, surface, switch, **keys), "provider_error")
    assert (cell["value"], quoted in cell.get("reason", "")) == (value, True), cell
