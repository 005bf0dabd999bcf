"""A stand-in for your gateway. Replace it with your own, and change the calls in shim.py."""

import json
import subprocess
import threading
import uuid
from concurrent.futures import Future


class MyGatewayError(Exception):
    pass


class MyGateway:
    def __init__(self, agent_command):
        self._agent = subprocess.Popen(
            [agent_command], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._answers, self._listeners = {}, {}
        threading.Thread(target=self._read, daemon=True).start()
        self._call("initialize", protocolVersion=1, clientCapabilities={})

    def open(self, folder):
        return self._call("session/new", cwd=folder, mcpServers=[])["sessionId"]

    def ask(self, chat, text, on_text):
        self._listeners[chat] = on_text
        prompt = [{"type": "text", "text": text}]
        return self._call("session/prompt", sessionId=chat, prompt=prompt)["stopReason"]

    def interrupt(self, chat):
        self._write(method="session/cancel", params={"sessionId": chat})

    def close(self):
        self._agent.terminate()
        self._agent.wait()

    def _write(self, **message):
        self._agent.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._agent.stdin.flush()

    def _call(self, method, **params):
        name = str(uuid.uuid4())
        self._answers[name] = Future()
        self._write(id=name, method=method, params=params)
        answer = self._answers[name].result()
        if "error" in answer:
            raise MyGatewayError(answer["error"]["message"])
        return answer["result"]

    def _read(self):
        for message in map(json.loads, self._agent.stdout):
            params = message.get("params", {})
            if "method" not in message:
                self._answers[message["id"]].set_result(message)
            elif message["method"] == "session/request_permission":
                self._write(id=message["id"], result={"outcome": {"outcome": "cancelled"}})
            elif params.get("update", {}).get("sessionUpdate") == "agent_message_chunk":
                on_text = self._listeners.get(params["sessionId"], lambda text: None)
                on_text(params["update"]["content"].get("text", ""))
