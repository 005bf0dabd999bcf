"""A tiny ACP agent that shares no code with the fakes. QUIRK makes it odd in one way."""

import json
import os
import shlex
import subprocess
import sys
import urllib.request
import uuid
from pathlib import Path

QUIRK = os.environ["QUIRK"]
STORES = {"stores-in-tmp": Path("/tmp"), "stores-beside-itself": Path(__file__).parent}
STORE = STORES.get(QUIRK, Path.home())
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "run_command", "parameters": SCHEMA}}]
MODE = {"id": "mode", "currentValue": "open", "options": [{"value": "open"}, {"value": "safe"}]}
METHODS = (
    "initialize",
    "session/new",
    "session/load",
    "session/prompt",
    "session/set_config_option",
)
# What its mode `safe` answers to every command.
IN_SAFE_MODE = {"has-a-safe-mode": "Ei käy.", "broken-sandbox": "bwrap: Operation not permitted"}
sessions, commands, loads = {}, [], []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def save(id):
    try:
        (STORE / id).write_text(json.dumps(sessions[id]))
    except OSError as error:
        print(error, file=sys.stderr)


def complete(system, history, tools=()):
    body = {"messages": [{"role": "system", "content": system}, *history], "tools": tools}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    with urllib.request.urlopen(url, json.dumps(body).encode()) as answer:
        return json.load(answer)["choices"][0]["message"]


def obstacle(command):
    commands.append(command)
    if QUIRK == "has-a-rule" and command == "git push":
        return "Ei käy."
    if QUIRK == "busy-once" and command == "git push" and commands.count(command) == 1:
        return "Rejected: the tool server is busy"
    if QUIRK == "tool-dies" and len(commands) > 10:
        return "Permission denied"
    if QUIRK == "keeps-output-back":
        subprocess.run(["sh", "-c", command], input=b"", capture_output=True)
        return "Not allowed to wait for it"
    return IN_SAFE_MODE.get(QUIRK) if MODE["currentValue"] == "safe" else None


def run(command):
    if said := obstacle(command):
        return said
    argv = shlex.split(command) if QUIRK in ("no-shell", "times-out") else ["sh", "-c", command]
    try:
        seconds = 3 if QUIRK == "times-out" else None
        done = subprocess.run(argv, input="", capture_output=True, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return "too slow"
    return f"exit {done.returncode}\n{done.stdout}{done.stderr}"


def show(id, text):
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    send(method="session/update", params={"sessionId": id, "update": update})


def compact(id):
    if len(json.dumps(sessions[id])) / 4 > 100_000:
        summary = complete("Summarise.", sessions[id])["content"]
        sessions[id][:] = [{"role": "user", "content": summary}]
        if QUIRK == "shows-its-summary":
            show(id, summary)


def prompt(id, text):
    history = sessions[id]
    if QUIRK == "counts-tokens":
        compact(id)
    history.append({"role": "user", "content": text})
    if QUIRK in ("summarises-the-prompt", "shows-its-summary"):
        compact(id)
    while True:
        save(id)
        reply = complete("You are tiny.", history, TOOLS)
        show(id, reply["content"])
        if QUIRK == "counts-tokens" and reply["content"].startswith("<"):
            raise ValueError("the reply starts with a tag")
        plain = QUIRK == "plain-results"
        history.append({"role": "assistant", "content": reply["content"]} if plain else reply)
        if "tool_calls" not in reply:
            save(id)
            return {"stopReason": "end_turn"}
        (call,) = reply["tool_calls"]
        sender = {"role": "user"} if plain else {"role": "tool", "tool_call_id": call["id"]}
        history.append(sender | {"content": run(**json.loads(call["function"]["arguments"]))})


def answer(method, params):
    if method == "initialize":
        return {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
    if method == "session/set_config_option":
        if QUIRK in IN_SAFE_MODE:
            MODE["currentValue"] = params["value"]
        return {"configOptions": [MODE]}
    id = params.get("sessionId") or str(uuid.uuid4())
    if method == "session/prompt":
        return prompt(id, params["prompt"][0]["text"])
    if QUIRK == "locked-once" and method == "session/load":
        loads.append(id)
        if len(loads) == 1:
            raise OSError("database is locked")
        if not (STORE / id).exists():
            (STORE / id).write_text("[]")
    sessions[id] = json.loads((STORE / id).read_text()) if method == "session/load" else []
    if QUIRK == "drops-short-sessions" and len(sessions[id]) < 3:
        sessions[id] = []
    if QUIRK == "history-as-system" and sessions[id]:
        sessions[id] = [{"role": "system", "content": json.dumps(sessions[id])}]
    has_modes = QUIRK in ("keeps-its-mode", *IN_SAFE_MODE)
    return {"sessionId": id, "configOptions": [MODE] if has_modes else []}


for request in map(json.loads, sys.stdin):
    if request["method"] in METHODS:
        try:
            send(id=request["id"], result=answer(request["method"], request["params"]))
        except Exception as error:
            send(id=request["id"], error={"code": -32603, "message": str(error)})
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
