"""The fakes as the vendors' own client and schema see them. Both come from their packages."""

import json
import shlex
import sys
from pathlib import Path

import jsonschema
import pytest

from capdrill.core.model import Reply, ToolCall
from capdrill.core.places import DATA
from capdrill.install.agents import run_isolated
from capdrill.model.server import ModelServer
from capdrill.model.shell_tool import find_shell_tool
from capdrill.runner.subjects import subject_for
from capdrill.sandbox.isolation import Level, choose
from capdrill.sandbox.sandbox import Sandbox

pytestmark = pytest.mark.wide

CAPDRILL = shlex.join([sys.executable, "-m", "capdrill"])
CLIENT = Path(__file__).with_name("claude_sdk.mjs")
RESPONSES = {
    "initialize": "v1/Initialize",
    "model/list": "v2/ModelList",
    **{f"thread/{verb}": f"v2/Thread{verb.title()}" for verb in ("start", "resume", "fork")},
    **{f"turn/{verb}": f"v2/Turn{verb.title()}" for verb in ("start", "steer", "interrupt")},
}


def answer(exchange):
    request = exchange.request
    if request.has("Make a file") and not any(each.calls for each in request.messages):
        shell = find_shell_tool(request.tools)
        if shell:
            return Reply("", call=ToolCall("c1", shell.name, shell.arguments("touch made.txt")))
    return Reply("I know of the walrus." if request.has("walrus") else "Done.")


@pytest.fixture
def box(request):
    """A shell in a sandbox with a target's install, and a model."""
    isolation = choose(Level.NAMESPACE)
    installed = subject_for(request.param, isolation).installed
    with (
        Sandbox(isolation, [*installed.mounts, DATA]) as sandbox,
        ModelServer(answer, listener=sandbox.listener) as model,
    ):

        def shell(script):
            setup = f"set -e; export ANTHROPIC_BASE_URL={model.url} ANTHROPIC_API_KEY=dummy"
            argv = ["sh", "-c", f"{setup} INSTALL={installed.folder}\n{script}"]
            process, output = run_isolated(
                sandbox, argv, installed.path, sandbox.inside(shell.home), patience=60
            )
            assert process.status == 0, (output, process.stderr)
            return output

        shell.home = sandbox.root / "home"
        yield shell


def sdk_turns(box, executable, *prompts):
    sdk = "$INSTALL/node_modules/@anthropic-ai/claude-agent-sdk/sdk.mjs"
    output = box(f"mkdir -p w; cd w; node {CLIENT} {sdk} $HOME/{executable} {shlex.join(prompts)}")
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("box", ["claude-code"], indirect=True)
def test_the_claude_agent_sdk_takes_a_turn_is_asked_and_resumes(box):
    box(f"{CAPDRILL} fakes install bin --model-url $ANTHROPIC_BASE_URL")
    first, second = sdk_turns(box, "bin/claude", "Make a file for the walrus", "What do you know?")
    assert first["asked"] == [["Bash", "touch made.txt"]]
    assert (box.home / "w/made.txt").exists()
    assert second == {"session": first["session"], "reply": "I know of the walrus.", "asked": []}


@pytest.mark.parametrize("box", ["claude-code"], indirect=True)
def test_the_claude_agent_sdk_is_recorded_with_the_real_claude(box):
    real = box("ls $INSTALL/node_modules/@anthropic-ai/claude-agent-sdk-*/claude").split()[0]
    tapped = box.home / "tapped"
    tapped.write_text(f'#!/bin/sh\nexec {CAPDRILL} record --to ~/log.jsonl -- {real} "$@"\n')
    tapped.chmod(0o755)
    box("git init -q w; git -C w -c user.name=t -c user.email=t@t commit -q --allow-empty -m One")
    (turn,) = sdk_turns(box, "tapped", "Make a file")

    packet = json.loads(box(f"{CAPDRILL} restore-check log.jsonl --json || true"))
    assert (packet["inspect"], packet["session"]) == ([], turn["session"])
    assert packet["workspace"]["then"]["dirty"] == ["made.txt"]
    (call,) = packet["calls"]["near_the_break"]
    assert (call["title"], call["status"]) == ("touch made.txt", "completed")


@pytest.mark.parametrize("box", ["codex/app-server"], indirect=True)
def test_both_ends_keep_to_the_schema_that_codex_generates(box, capdrill, tmp_path):
    box("codex app-server generate-json-schema --out schema")
    rows = "fork.mode,restore.model,steering.cancel,provider_error,images"
    capdrill("run", "fake:codex/app-server", "--row", rows, "--out", tmp_path)

    shapes, methods = {}, {}
    for history in tmp_path.rglob("history.jsonl"):
        for event in map(json.loads, history.read_text().splitlines()):
            message, from_client = event.get("message") or {}, event.get("kind") == "to_agent"
            if "method" in message:
                sender = "Client" if from_client else "Server"
                name = sender + ("Request" if "id" in message else "Notification")
                methods[from_client, event["process"], message.get("id")] = message["method"]
                shapes.setdefault(name, []).append(message)
            elif "result" in message:
                method = methods[not from_client, event["process"], message["id"]]
                name = "CommandExecutionRequestApproval" if from_client else RESPONSES[method]
                shapes.setdefault(f"{name}Response", []).append(message["result"])

    assert {f"{name}Response" for name in RESPONSES.values()} | {"ServerRequest"} <= shapes.keys()
    for name, messages in shapes.items():
        schema = jsonschema.Draft7Validator(
            json.loads((box.home / f"schema/{name}.json").read_text())
        )
        for message in messages:
            schema.validate(message)
