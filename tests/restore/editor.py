"""A client that runs the small agent through the tap."""

import json
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

AGENT = [sys.executable, str(Path(__file__).with_name("small_agent.py"))]


def tapped(log, *command):
    return [sys.executable, "-m", "capdrill", "record", "--to", str(log), "--", *command]


class Editor:
    def __init__(self, log, folder, session=None, **options):
        pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        self.tap = subprocess.Popen(tapped(log, *AGENT), cwd=folder, text=True, **pipes, **options)
        self.call("initialize", protocolVersion=1, clientInfo={"name": "editor"})
        method = "session/load" if session else "session/new"
        known = {"sessionId": session} if session else {}
        self.session = self.call(method, cwd=str(folder), **known).get("sessionId", session)

    def send(self, method, **params):
        print(json.dumps({"id": 1, "method": method, "params": params}), file=self.tap.stdin)
        self.tap.stdin.flush()

    def call(self, method, **params):
        self.send(method, **params)
        return next(m["result"] for m in map(_parsed, self.tap.stdout) if "result" in m)

    def ask(self, text):
        self.call("session/prompt", sessionId=self.session, prompt=[{"text": text}])
        return self

    def close(self):
        _, self.complaints = self.tap.communicate(timeout=20)
        return self


def _parsed(line):
    return json.loads(line) if line.startswith("{") else {}
