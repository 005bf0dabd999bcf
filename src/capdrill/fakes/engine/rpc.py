"""JSON-RPC 2.0 in lines, on stdin and stdout."""

import json
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import count
from queue import SimpleQueue

from capdrill.fakes.engine.defects import Overridable
from capdrill.fakes.engine.personality import Json

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
AUTH_REQUIRED = -32000


class RpcError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class RpcAgent(Overridable, ABC):
    """The agent's end of the connection. A surface says how each message is handled."""

    def __init__(self, envelope: dict[str, str]) -> None:
        self._envelope = envelope
        self._writing = threading.Lock()
        self._numbers = count(1)
        self._waiting: dict[int, tuple[Json, SimpleQueue[Json]]] = {}

    @abstractmethod
    def handle(self, message: dict[str, Json]) -> None:
        """Act on a request or a notification."""

    @abstractmethod
    def shut_down(self) -> None:
        """Stop all work, as the input has ended or a signal has come."""

    def serve(self) -> None:
        try:
            for line in filter(bytes.strip, sys.stdin.buffer):
                self._receive(line)
        finally:
            self.shut_down()

    def _receive(self, line: bytes) -> None:
        try:
            message = dict(json.loads(line))
        except (ValueError, TypeError):
            self.refuse(None, RpcError(PARSE_ERROR, "Parse error"))
            return
        if "method" in message:
            self.handle(message)
        elif waiting := self._waiting.pop(message.get("id", 0), None):
            waiting[1].put(message.get("result"))

    def ask(self, method: str, params: Json) -> Json:
        """The client's result, or None for an error."""
        number = next(self._numbers)
        waiter: SimpleQueue[Json] = SimpleQueue()
        self._waiting[number] = params, waiter
        self.send({"id": number, "method": method, "params": params})
        return waiter.get()

    def withdraw(self, is_about: Callable[[Json], bool]) -> None:
        """Stop waiting for the answers to some questions."""
        for number, (params, _) in list(self._waiting.items()):
            if is_about(params) and (waiting := self._waiting.pop(number, None)):
                waiting[1].put(None)

    def notify(self, method: str, params: Json) -> None:
        self.send({"method": method, "params": params})

    def answer(self, request: Json, result: Json) -> None:
        self.send({"id": request, "result": result})

    def refuse(self, request: Json, error: RpcError) -> None:
        self.send({"id": request, "error": {"code": error.code, "message": str(error)}})

    def send(self, message: dict[str, Json]) -> None:
        with self._writing:
            print(json.dumps(self._envelope | message), flush=True)
