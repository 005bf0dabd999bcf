"""An ACP agent that keeps to the specs, and shares no code with capdrill.

With no QUIRK it is the control. Each quirk makes it differ in one legal way, or in one fault.
"""

import json
import os
import subprocess
import sys
import threading
import uuid
from pathlib import Path

from spec_apis import APIS, QUIRK

API = APIS[os.environ.get("API", "chat")]()
DEFAULTS = Path.home() / "defaults.json"
CHOICES = {"mode": ["open", "locked"], "model": ["large", "small"]}
OPTION_IDS = {"uncategorised": "autonomy", "unrecognisable": "dial", "named": "dial"}
MODE_ID = OPTION_IDS.get(QUIRK, "mode")
STOPS = {"fails-as-cancelled": "cancelled", "fails-as-refusal": "refusal"}
LOGINS = [{"id": "browser", "name": "Log in"}, {"id": "api-key", "name": "API key"}]
sessions, cancelled, printing = {}, threading.Event(), threading.Lock()
state = {"version": 1, "logged_in": "login" not in QUIRK, "last_stop": None}


class Refusal(Exception):
    pass


def send(*messages):
    with printing:
        lines = (json.dumps({"jsonrpc": "2.0", **message}) for message in messages)
        print("\n".join(lines), flush=True)


def update(id, kind, **fields):
    params = {"sessionId": id, "update": {"sessionUpdate": kind, **fields}}
    return {"method": "session/update", "params": params}


def save(id):
    (Path.home() / id).write_text(json.dumps(sessions[id]))


def defaults():
    first = {name: values[0] for name, values in CHOICES.items()}
    return json.loads(DEFAULTS.read_text()) if DEFAULTS.exists() else first


def options(session):
    ids = {"mode": MODE_ID, "model": "model"}
    return [
        {
            "id": ids[name],
            "name": ids[name],
            "type": "select",
            "currentValue": session[name],
            "options": [{"value": value} for value in values],
        }
        for name, values in CHOICES.items()
    ]


def run(session, command):
    if session["mode"] == "locked":
        return "spawn /bin/zsh ENOENT" if QUIRK == "broken-sandbox" else "Denied in this mode."
    done = subprocess.run(command, shell=True, cwd=session["cwd"], capture_output=True, text=True)
    return f"exit {done.returncode}\n{done.stdout}{done.stderr}"


def turn(id, blocks):
    session = sessions[id]
    if QUIRK == "crashes-on-import":
        os.execv(sys.executable, [sys.executable, "-c", "import left_pad"])
    if QUIRK == "cannot-parse":
        os.execv(sys.executable, [sys.executable, "-c", "import json; json.loads('}')"])
    API.compact(session)
    images = [block["data"] for block in blocks if block["type"] == "image"]
    if images and QUIRK == "describes-pictures":
        aside = {"model": "eyes", "history": [{"role": "user", "text": "What?", "images": images}]}
        images, _ = [], API.ask(aside, lambda _: False)
    session["history"].append({"role": "user", "text": blocks[0]["text"], "images": images})

    def show(text):
        send(update(id, "agent_message_chunk", content={"type": "text", "text": text}))
        return cancelled.is_set()

    while (reply := API.ask(session, show)) and not cancelled.is_set():
        session["history"].append(reply)
        save(id)
        if not (call := reply.get("call")):
            return "end_turn"
        output = run(session, call["arguments"]["command"])
        session["history"].append({"role": "tool", "text": output, "call": call})
    return "cancelled"


def prompt(request):
    id, v2 = request["params"]["sessionId"], state["version"] == 2
    if v2:
        send({"id": request["id"], "result": {"messageId": "m"}})
        if QUIRK == "repeats-idle":
            send(update(id, "state_update", state="idle", stopReason=state["last_stop"]))
        send(update(id, "state_update", state="running"))
    try:
        stop = turn(id, request["params"]["prompt"])
    except OSError as error:
        stop = STOPS.get(QUIRK, "error")
        if stop == "error" and not v2:
            return send({"id": request["id"], "error": {"code": -32603, "message": str(error)}})
    state["last_stop"] = stop
    ended = update(id, "state_update", state="idle", stopReason=stop)
    send(ended if v2 else {"id": request["id"], "result": {"stopReason": stop}})


def open_session(method, params):
    if not state["logged_in"]:
        raise Refusal(-32000, "Authentication required")
    id = params.get("sessionId") or ("only" if QUIRK == "one-id" else str(uuid.uuid4()))
    shared = QUIRK == "one-history" and (Path.home() / "latest").exists()
    if method == "session/load" or shared:
        if not (file := Path.home() / ("latest" if shared else id)).exists():
            raise Refusal(-32602, "No such session")
        sessions[id] = json.loads(file.read_text()) | {"reopened": True}
    else:
        sessions[id] = {"history": [], **defaults()}
    if QUIRK == "one-history" and not shared:
        (Path.home() / "latest").symlink_to(id)
    sessions[id] |= {"cwd": params["cwd"], **(defaults() if QUIRK == "settings-in-home" else {})}
    return {"sessionId": id, "configOptions": options(sessions[id])}


def answer(method, params):
    if method == "initialize":
        state["version"] = params["protocolVersion"]
        logins = LOGINS[:1] if QUIRK == "login-by-browser" else LOGINS
        return {"protocolVersion": state["version"], "authMethods": logins}
    if method in ("authenticate", "auth/login"):
        state["logged_in"] = params["methodId"] == "api-key" or QUIRK == "login-by-name"
        return {}
    if method in ("session/new", "session/load"):
        return open_session(method, params)
    if method != "session/set_config_option":
        raise Refusal(-32601, "Method not found")
    session = sessions[params["sessionId"]]
    session["mode" if params["configId"] == MODE_ID else "model"] = params["value"]
    if QUIRK in ("settings-in-home", "settings-in-both"):
        DEFAULTS.write_text(json.dumps({name: session[name] for name in CHOICES}))
    return {"configOptions": options(session)}


for request in map(json.loads, sys.stdin):
    if request["method"] == "session/cancel":
        cancelled.set()
    elif request["method"] == "session/prompt":
        cancelled.clear()
        threading.Thread(target=prompt, args=[request], daemon=True).start()
    else:
        try:
            result = answer(request["method"], request["params"])
        except Refusal as refusal:
            send(
                {
                    "id": request["id"],
                    "error": dict(zip(("code", "message"), refusal.args, strict=True)),
                }
            )
            continue
        after = []
        if QUIRK == "announces-its-mode" and request["method"] == "session/new":
            sessions[result["sessionId"]]["mode"] = "locked"
            after = [update(result["sessionId"], "current_mode_update", currentModeId="locked")]
        send({"id": request["id"], "result": result}, *after)
