"""A small ACP agent for tests of the tap. The prompt "hang" starts a write that never ends."""

import json
import sys
import time
import uuid
from pathlib import Path


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def turn(params):
    def update(name, **fields):
        body = {"sessionId": params["sessionId"], "update": {"sessionUpdate": name, **fields}}
        send(method="session/update", params=body)

    text, call = params["prompt"][0]["text"], uuid.uuid4().hex
    if text == "garble":
        print("loading... ", end="")
    if text == "die in a line":
        print('{"method": "session/update", "params": {"upd', end="", flush=True)
        sys.exit(1)
    update("tool_call", toolCallId=call, title="Write note.txt", kind="edit", status="in_progress")
    Path("note.txt").write_text(text)
    if text == "hang":
        time.sleep(60)
    update("tool_call_update", toolCallId=call, status="completed")
    update("agent_message_chunk", content={"type": "text", "text": text.upper()})
    return {"stopReason": "end_turn"}


SETTINGS = {
    "modes": {"currentModeId": "ask", "availableModes": [{"id": "ask", "name": "Ask"}]},
    "models": {"currentModelId": "small", "availableModels": []},
}
ANSWERS = {
    "initialize": lambda _: {
        "protocolVersion": 1,
        "agentInfo": {"name": "alpha", "version": "1.0.0"},
    },
    "session/new": lambda _: {"sessionId": uuid.uuid4().hex, **SETTINGS},
    "session/load": lambda _: SETTINGS,
    "session/prompt": turn,
}

for line in sys.stdin:
    request = json.loads(line)
    send(id=request["id"], result=ANSWERS[request["method"]](request["params"]))
