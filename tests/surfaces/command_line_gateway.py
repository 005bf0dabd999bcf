"""A gateway with a command line, before the honest fake's. It keeps each session in a file."""

import base64
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

agent, verb, name, *flags = sys.argv[1:]
file = Path.home() / f"{name}.json"


def keep(**more):
    file.write_text(json.dumps(session | more))


def take_turn(prompt):
    if prompt.startswith("{"):
        parts, picture = json.loads(prompt), Path.home() / "picture.png"
        picture.write_bytes(base64.b64decode(parts["png"]))
        prompt = parts["text"]
        flags.extend(["--image", str(picture)])
    which = ["--resume" if session["begun"] else "--session-id", name]
    turn = subprocess.Popen([agent, "run", *which, *session["mode"], *flags, "--", prompt])
    keep(begun=True, pid=turn.pid)
    status = turn.wait()
    if json.loads(file.read_text())["pid"]:
        sys.exit(status)
    print(json.dumps({"status": "cancelled"}))


session = {"begun": False, "mode": []} if verb == "new" else json.loads(file.read_text())
if verb == "new":
    keep()
elif verb == "mode":
    keep(mode=["--mode", *flags])
elif verb == "cancel":
    keep(pid=None)
    os.kill(session["pid"], signal.SIGINT)
else:
    take_turn(sys.stdin.read())
