"""A small agent with a screen: a first-run dialog, an input box, permissions, Esc and resume.

Words on its command line give it defects: deaf, amnesiac, lost.
"""

import http.client
import json
import os
import select
import subprocess
import sys
import threading
import tty
import uuid
from pathlib import Path

SHELL = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}
TOOLS = [{"type": "function", "function": {"name": "bash", "parameters": SHELL}}]


def draw(*lines):
    # Colours and queries as real agents send them, in two writes that cut a sequence in half.
    os.write(1, b"\x1b[2J\x1b[H\x1b[?4")
    os.write(1, ("m\x1b[>1u\x1b[4:3m" + "\r\n".join(lines)).encode())


def key():
    return os.read(0, 1).decode()


def ask_model(messages, replies):
    connection = http.client.HTTPConnection(os.environ["MODEL"].removeprefix("http://"))
    body = {"model": "small", "messages": messages, "tools": TOOLS}
    connection.request("POST", "/v1/chat/completions", json.dumps(body))
    replies.append(json.load(connection.getresponse())["choices"][0]["message"])


def turn(messages, shown):
    while True:
        draw(*shown, "esc to stop", "[]")
        replies = []
        threading.Thread(target=ask_model, args=(messages, replies), daemon=True).start()
        while not replies:
            if select.select([0], [], [], 0.05)[0] and key() == "\x1b" and "deaf" not in sys.argv:
                return
        messages += replies
        shown.append(f"* {replies[0]['content']}")
        if not (calls := replies[0].get("tool_calls")):
            return
        command, result = json.loads(calls[0]["function"]["arguments"])["command"], "denied"
        if asks := command.startswith("rm "):
            draw(*shown, f"Run {command}? y/n")
        if not asks or key() == "y":
            result = subprocess.run(command, shell=True, capture_output=True, text=True).stdout
        messages.append({"role": "tool", "tool_call_id": calls[0]["id"], "content": result})


def main():
    tty.setraw(0)
    os.write(1, b"\x1b[6n")
    while key() != "R":  # it does not start until the terminal says where the cursor is
        pass
    if not (trusted := Path.home() / "trusted").exists():
        draw("Something new" if "lost" in sys.argv else "Trust this folder?")
        if key() + key() + key() + key() != "\x1b[B\r":
            sys.exit(0)
        trusted.touch()
    resumed = sys.argv[sys.argv.index("--resume") + 1] if "--resume" in sys.argv else None
    session = resumed or str(uuid.uuid4())
    store, messages = Path.home() / f"{session}.json", [{"role": "system", "content": "Be small."}]
    if resumed and not store.exists():
        sys.exit("No such session")
    if resumed and "amnesiac" not in sys.argv:
        messages = json.loads(store.read_text())["messages"]
    # The old transcript is shown even where the model does not get it.
    shown, typed = json.loads(store.read_text())["shown"] if resumed else [], ""
    while typed != "/bye\r":
        if typed.endswith("\r"):
            messages.append({"role": "user", "content": typed.strip()})
            shown, typed = [*shown, f"> {typed.strip()}"], ""
            turn(messages, shown)
            store.write_text(json.dumps({"id": session, "messages": messages, "shown": shown}))
        draw(*shown, f"[{typed}]")
        typed += os.read(0, 4096).decode()


main()
