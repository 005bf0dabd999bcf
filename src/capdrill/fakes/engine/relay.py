"""The honest gateway behind every fake one. It knows of no fault: `defects` mixes those in.

It speaks ACP on stdio, starts its agent, and passes on all that either side says, in order. Signals
and the end of the input reach the agent too. The relay ends when the agent does, with its status.
"""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import TypeAlias

from capdrill.fakes.engine.defects import Overridable
from capdrill.fakes.engine.personality import Json

RpcMessage: TypeAlias = dict[str, Json]
# Takes a request, and the agent's answer to it.
AnswerHandler: TypeAlias = Callable[[RpcMessage, RpcMessage], None]

# A process that the agent leaves behind can hold its output open for ever.
LAST_WORDS_SECONDS = 1


class Relay(Overridable):
    def __init__(self, agent_command: str) -> None:
        self._agent_command = agent_command
        # The agent's id for each session that the client knows by another.
        self.agents_ids: dict[str, str] = {}
        self._waiting: dict[Json, tuple[RpcMessage, AnswerHandler]] = {}
        self._writing = threading.Lock()
        self.start_agent()

    def run(self) -> int:
        """Serve until the agent ends, and return its exit status."""
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda number, _: self.on_signal(number))
        _in_background(self._read_client)
        return self.serve_agent()

    def start_agent(self) -> None:
        """What an earlier agent has left unanswered fails."""
        pipe = subprocess.PIPE
        self.agent = subprocess.Popen(self._agent_command, stdin=pipe, stdout=pipe)
        # Writing has a thread of its own, so that an agent which does not read holds up nothing.
        self._for_agent: SimpleQueue[bytes] = SimpleQueue()
        while self._waiting:
            self.refuse(self._waiting.popitem()[1][0], -32603, "The agent has ended")

    def serve_agent(self) -> int:
        _in_background(self._write_agent)
        reader = _in_background(self._read_agent)
        status = self.agent.wait()
        reader.join(LAST_WORDS_SECONDS)
        return status if status >= 0 else 128 - status

    # From the client

    def on_request(self, request: RpcMessage) -> None:
        self.ask(request, self.on_answer)

    def on_notification(self, notification: RpcMessage) -> None:
        self.to_agent(notification)

    def on_decision(self, decision: RpcMessage) -> None:
        """The client has answered a question of the agent's."""
        self.to_agent(decision)

    def on_end_of_input(self) -> None:
        self._for_agent.put(b"")

    def on_signal(self, number: int) -> None:
        self.agent.send_signal(number)

    # From the agent

    def on_answer(self, request: RpcMessage, answer: RpcMessage) -> None:
        self.to_client(answer)

    def on_update(self, update: RpcMessage) -> None:
        self.to_client(update)

    def on_question(self, question: RpcMessage) -> None:
        self.to_client(question)

    def on_noise(self, line: bytes) -> None:
        """The agent has printed a line that is no message."""
        self._print(line)

    # To either

    def ask(self, request: RpcMessage, then: AnswerHandler) -> None:
        """Send the agent a request. Its id is free again once `then` is called."""
        self._waiting[request["id"]] = request, then
        self.to_agent(request)

    def to_agent(self, message: RpcMessage) -> None:
        self._for_agent.put(_line(_renamed(message, self.agents_ids)))

    def to_client(self, message: RpcMessage) -> None:
        clients_ids = {theirs: ours for ours, theirs in self.agents_ids.items()}
        self._print(_line(_renamed(message, clients_ids)))

    def refuse(self, request: RpcMessage, code: int, why: str) -> None:
        error = {"code": code, "message": why}
        self.to_client({"jsonrpc": "2.0", "id": request["id"], "error": error})

    def _read_client(self) -> None:
        # Python cannot exit while a thread is reading sys.stdin.
        with os.fdopen(os.dup(0), "rb") as lines:
            for line in lines:
                match _parsed(line):
                    case {"method": _, "id": _} as request:
                        self.on_request(request)
                    case {"method": _} as notification:
                        self.on_notification(notification)
                    case {"id": _} as decision:
                        self.on_decision(decision)
                    case _:
                        self._for_agent.put(line)
        self.on_end_of_input()

    def _read_agent(self) -> None:
        for line in self.agent.stdout or ():
            match _parsed(line):
                case {"method": _, "id": _} as question:
                    self.on_question(question)
                case {"method": _} as update:
                    self.on_update(update)
                case {"id": int() | str() as number} as answer if number in self._waiting:
                    request, then = self._waiting.pop(number)
                    then(request, answer)
                case _:
                    self.on_noise(line)

    def _write_agent(self) -> None:
        assert self.agent.stdin
        with suppress(BrokenPipeError), self.agent.stdin as stream:
            for line in iter(self._for_agent.get, b""):
                stream.write(line)
                stream.flush()

    def _print(self, line: bytes) -> None:
        with self._writing, suppress(BrokenPipeError), open(1, "wb", closefd=False) as stream:
            stream.write(line)


def _in_background(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _parsed(line: bytes) -> Json:
    try:
        return json.loads(line)
    except ValueError:
        return None


def _renamed(message: RpcMessage, ids: dict[str, str]) -> RpcMessage:
    match message:
        case {"params": {"sessionId": str(name)}} if name in ids:
            return message | {"params": message["params"] | {"sessionId": ids[name]}}
    return message


def _line(message: RpcMessage) -> bytes:
    """Characters stay unescaped, or the relay would shield an agent that trips over them."""
    return json.dumps(message, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
