"""small_agent.py serve|rpc MODEL_URL SWITCH: just enough of either protocol for one prompt."""

import json
import sys
import threading
import urllib.request
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SURFACE, MODEL, SWITCH = sys.argv[1:]


def model_says(text):
    """Nothing if it fails."""
    body = json.dumps({"model": "mock", "messages": [{"role": "user", "content": text}]})
    try:
        with urllib.request.urlopen(f"{MODEL}/v1/chat/completions", body.encode()) as reply:
            return [{"type": "text", "text": json.load(reply)["choices"][0]["message"]["content"]}]
    except OSError:
        return []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/event"):
            if self.reply('data: {"type": "server.connected"}\n\n', "text/event-stream"):
                threading.Event().wait()
        else:
            self.reply(json.dumps([] if self.path == "/agent" else {"providers": []}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/session":
            self.reply('{"id": "s"}')
        elif SWITCH == "web-page":
            self.reply("<html></html>", "text/html")
        else:
            parts = model_says(body["parts"][0]["text"])
            info = {} if parts else {"error": {"name": "APIError"}}
            self.reply(json.dumps({"info": info, "parts": parts}))

    def reply(self, text, kind="application/json"):
        known = self.headers["Authorization"] == f"Basic {b64encode(b'me:secret').decode()}"
        self.send_response(200 if known else 401)
        self.send_header("Content-Type", kind if known else "text/plain")
        self.end_headers()
        self.wfile.write(text.encode())
        return known


def say(kind, **fields):
    print(json.dumps({"type": kind, **fields}), flush=True)


if SURFACE == "serve":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
for command in map(json.loads, sys.stdin):
    say("response", id=command["id"], success=True, data={"sessionId": "s"})
    if command["type"] == "prompt":
        say("agent_start")
        failure = "upset" if SWITCH == "new-ending" else "error"
        parts = model_says(command["message"])
        reason = "stop" if parts else failure
        say("message_end", message={"role": "assistant", "content": parts, "stopReason": reason})
        say("agent_end")
